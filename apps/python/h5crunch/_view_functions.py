"""NumPy's functions that give views, other than `reshape` and the parts of complex numbers."""

import functools
import math
import operator
import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _array, _calls, _engine, _host, _layout, _making, _operands
from ._array import Array
from ._calls import rule
from ._core import Unsupported
from ._layout import Shadow, Shape
from ._memory import Step
from ._views import is_dense, reshape, view


def _settled(item: Any, names: Sequence[str]) -> Any:
    """An argument that a view keeps: with numbers for the names of axes, and safe from later changes."""
    if isinstance(item, str):
        return names.index(item) if item and item in names else item
    if type(item) is Array or isinstance(item, np.ndarray):
        return _settled(item.tolist(), names)
    return tuple(_settled(part, names) for part in item) if isinstance(item, (tuple, list, range)) else item


def _by_table(path: str, is_writeable: bool, array: Any, /, *args: Any, **kwargs: Any) -> Array:
    array = array if type(array) is Array else _making.asarray(array)
    names = array._read().dims
    args, kwargs = _settled(args, names), {name: _settled(item, names) for name, item in kwargs.items()}
    kwargs.pop("subok", None)
    function = _calls.function_at(path)
    step = Step(
        lambda value: _engine.session().call(path, (value, *args), kwargs),
        lambda shadow: function(shadow, *args, **kwargs),
        is_writeable=is_writeable,
    )
    if array.shape:
        try:
            return view(array, step)
        except Unsupported:
            pass
    # Raises NumPy's own error, if the call is wrong.
    shadow = np.asarray(step.in_numpy(_layout.shadow_of(array.shape)))
    if array.shape:
        return view(array, step)
    return view(
        array, step._replace(forward=lambda value: _engine.call("numpy.broadcast_to", value, shadow.shape))
    )


for _name in ["transpose", "swapaxes", "moveaxis", "squeeze", "expand_dims", "flip"]:
    rule(f"numpy.{_name}")(functools.partial(_by_table, f"numpy.{_name}", True))
for _name in ["broadcast_to", "diagonal", "linalg.diagonal", "lib.stride_tricks.sliding_window_view"]:
    rule(f"numpy.{_name}")(functools.partial(_by_table, f"numpy.{_name}", False))


def part_at(array: Array, offset: int, shape: Shape, strides: Sequence[int]) -> Array | None:
    """The view with these strides, which count the elements of `array` in C's order."""
    if 0 in shape:
        return _making.filled(shape, array.dtype.type(0))
    selection = _layout.selection_of(array.shape, offset, shape, strides)
    if selection is None:
        return None
    return array[selection.key].transpose(selection.axes)[
        tuple(None if n == 1 else slice(None) for n in shape) or ...
    ]


def _by_shadow(function: Any, array: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For a function that only takes slices and transposes. NumPy's own shows which."""
    array = _making.asarray(array)
    args, kwargs = _host.computed((args, kwargs))

    def part_for(shadow: Shadow) -> Array | None:
        return part_at(array, _layout.offset_of(shadow), shadow.shape, shadow.strides)

    shadows = function(_layout.shadow_of(array.shape), *args, **kwargs)
    return part_for(shadows) if isinstance(shadows, np.ndarray) else type(shadows)(map(part_for, shadows))


for _name in ["split", "array_split", "hsplit", "vsplit", "dsplit", "rot90", "fliplr", "flipud", "rollaxis"]:
    rule(f"numpy.{_name}")(functools.partial(_by_shadow, getattr(np, _name)))


@rule("numpy.unstack")
def _unstack(x: Any, /, *, axis: int = 0) -> tuple[Array, ...]:
    return tuple(_by_table("numpy.moveaxis", True, x, axis, 0))


@rule("numpy.matrix_transpose", "numpy.linalg.matrix_transpose")
def _matrix_transpose(x: Any, /) -> Array:
    return _by_table("numpy.swapaxes", True, x, -1, -2)


def _at_least(function: Any, /, *arrays: Any) -> Any:
    def grown(item: Any) -> Any:
        if not _operands.has_lazy((item,)):
            return function(item)
        array = _making.asarray(item)
        shape = function(_layout.shadow_of(array.shape)).shape
        return array if shape == array.shape else reshape(array, shape)

    return grown(arrays[0]) if len(arrays) == 1 else tuple(map(grown, arrays))


for _name in ["atleast_1d", "atleast_2d", "atleast_3d"]:
    rule(f"numpy.{_name}")(functools.partial(_at_least, getattr(np, _name)))


@rule("numpy.broadcast_arrays")
def _broadcast_arrays(*args: Any, subok: bool = False) -> tuple[Any, ...]:
    arrays = [_making.asarray(item) if _operands.has_lazy((item,)) else np.asarray(item) for item in args]
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    return tuple(array if array.shape == shape else np.broadcast_to(array, shape) for array in arrays)


@rule("numpy.diag")
def _diag(v: Any, k: int = 0) -> Array:
    if np.ndim(v) == 2:
        return _by_table("numpy.diagonal", False, v, k)
    return _array.new(_calls.recorded("numpy.diag", (v, k), {})._read())


def _in_letters(arguments: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    """The subscripts and operands of `einsum(a, [0, 1], b, [1, 2], [0, 2])`."""
    # NumPy sorts the axes of an implicit result in this order.
    letters: dict[Any, str] = dict(enumerate(string.ascii_uppercase + string.ascii_lowercase))
    letters[...] = "..."
    pairs = len(arguments) // 2
    try:
        words = ["".join(letters[axis] for axis in axes) for axes in arguments[1::2] + arguments[2 * pairs :]]
    except (KeyError, TypeError):
        raise Unsupported("its axes must be numbers from 0 to 51") from None
    return "->".join([",".join(words[:pairs]), *words[pairs:]]), arguments[: 2 * pairs : 2]


@rule("numpy.einsum")
def _einsum(subscripts: Any, /, *operands: Any, **kwargs: Any) -> Array:
    if not isinstance(subscripts, str):
        subscripts, operands = _in_letters((subscripts, *operands))
    if len(operands) == 1 and type(operands[0]) is Array and not kwargs:
        step = Step(
            lambda value: _engine.call("numpy.einsum", subscripts, value),
            lambda shadow: np.einsum(subscripts, shadow),
        )
        try:
            is_view = step.in_numpy(_layout.shadow_of(operands[0].shape)).ndim > 0
        except TypeError:  # It would add elements, and those of a shadow are no numbers.
            is_view = False
        if is_view:
            return view(operands[0], step)
    return _calls.recorded("numpy.einsum", (subscripts, *operands), kwargs)


@rule("numpy.lib.stride_tricks.as_strided")
def _as_strided(
    x: Any, shape: Any = None, strides: Any = None, subok: bool = False, writeable: bool = True
) -> Array:
    """Each axis is taken from windows that are as long as the later axes reach."""
    x = _making.asarray(x)
    shape = x.shape if shape is None else tuple(map(operator.index, shape))
    steps = [stride / x.itemsize for stride in (x.strides if strides is None else strides)]
    reaches = [(length - 1) * step for length, step in zip(shape, steps, strict=True)]
    if not is_dense(x) or any(step < 1 or step % 1 for step in steps) or sum(reaches) >= x.size or 0 in shape:
        raise ValueError("h5crunch takes only positive strides that stay within a contiguous array")
    windows = reshape(x, -1)
    for axis, step in enumerate(steps):
        windows = np.lib.stride_tricks.sliding_window_view(windows, int(sum(reaches[axis + 1 :])) + 1, -1)  # type: ignore[assignment]
        windows = windows[..., : int(reaches[axis]) + 1 : int(step), :]
    return windows[..., 0]


def _overlap(function: Any, a: Any, b: Any, /, max_work: Any = None) -> bool:
    if type(a) is not Array or type(b) is not Array or a._is_scalar or b._is_scalar:
        return False
    memory = a._place.memory
    if b._place.memory is not memory:
        if b._place.memory in (memory.rivals or ()):
            raise ValueError("h5crunch can't tell whether these arrays would share their memory in NumPy")
        return False
    # Arrays of bytes at the shadows' addresses. Nothing reads them.
    first = np.zeros(1, np.uint8)
    span = np.lib.stride_tricks.as_strided(first, (4 * math.prod(n + 1 for n in memory.value.shape),), (1,))
    shadows = a._place.shadow(), b._place.shadow()
    return function(
        *(np.lib.stride_tricks.as_strided(span[_layout.offset_of(s) :], s.shape, s.strides) for s in shadows)
    )


rule("numpy.shares_memory")(functools.partial(_overlap, np.shares_memory))
rule("numpy.may_share_memory")(functools.partial(_overlap, np.may_share_memory))
