"""Reductions of `x[mask]`, whose length takes a pass over the mask to find out.

`x[label == j].mean()` is `mean(x, where=label == j)`, which needs no length. So a loop over j makes one pass
in all, and not one for each round.
"""

import functools
from typing import Any

from . import _array, _copies, _engine, _operands
from ._array import Array
from ._calls import recorded, rule
from ._memory import Selection


def in_a_loop(array: Array, mask: Any) -> Array | None:
    """`array[mask]` with an open length. Outside a loop, a script has the steps and the bits of a program."""
    if not _copies.open_loops or type(mask) is not Array or mask.dtype != bool or array.dtype == _engine.HALF:
        return None
    if mask.shape != array.shape[: mask.ndim] or not _operands.are_in_c_order([array, mask]):
        return None
    return Array(Selection(array._read(), mask._read()))


def _reduced(path: str, a: Any, *args: Any, **kwargs: Any) -> Any:
    place = getattr(a, "_place", None)
    if (
        type(place) is Selection
        and place.parts
        and len(args) < 2
        and kwargs.keys() <= {"axis", "dtype", "ddof"}
    ):
        array, mask = map(_array.new, place.parts)
        named = dict(zip(["axis"], args, strict=False), **kwargs)
        axis = named.get("axis")
        if len(named) == len(args) + len(kwargs) and (axis is None or (type(axis) is int and axis == 0)):
            named["axis"] = None if axis is None else tuple(range(mask.ndim))
            return recorded(
                path, (array,), named | {"where": mask[(...,) + (None,) * (array.ndim - mask.ndim)]}
            )
    return recorded(path, (a, *args), kwargs)


for _name in ("sum", "mean", "var", "std"):
    rule(f"numpy.{_name}")(functools.partial(_reduced, f"numpy.{_name}"))
