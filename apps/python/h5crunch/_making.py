"""The functions that make arrays, convert them, or only look at their shapes and types."""

import functools
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _array, _calls, _engine, _host, _layout, _operands, _views
from ._array import Array
from ._calls import rule
from ._core import Unsupported, Value
from ._layout import C_ORDER, Order

_SHORTEST_RUN = 64


def _assembled(item: Any, dtype: DTypeLike | None) -> Value:
    if type(item) is Array:
        return item._read()
    if _operands.is_foreign(item):
        return _engine.session().from_dlpack(item)
    if isinstance(item, (tuple, list, deque)) and _operands.has_lazy(item):
        # A loop that has moved to the host leaves a long run of plain items after the lazy ones.
        parts = list(item)
        count = len(parts)
        while not _operands.has_lazy((parts[count - 1],)):
            count -= 1
        count = count if len(parts) - count >= _SHORTEST_RUN else len(parts)
        layers = [_assembled(part, dtype) for part in parts[:count]]
        if dtype is not None:
            layers = [_engine.converted(layer, np.dtype(dtype)) for layer in layers]
        stack = _engine.at_callers_line().call("numpy.stack", [layers])
        return (
            _engine.call("numpy.concatenate", [stack, _assembled(parts[count:], dtype)])
            if parts[count:]
            else stack
        )
    return _engine.from_host(np.asarray(item, dtype))


def _order_for(array: Array, order: str | None) -> Order:
    """The order of axes that NumPy gives a copy of `array` with this `order` argument."""
    order = (order or "K").upper()
    if order == "A":
        order = "F" if _views.is_fortran(array) else "C"
    if order not in ("C", "F", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K' (got {order!r})")
    return array._place.order if order == "K" else _fixed_order(order, array.ndim)


def _fixed_order(order: str, rank: int) -> Order:
    return tuple(reversed(range(rank))) if order == "F" and rank > 1 else C_ORDER


@rule("numpy.copy")
def copy(a: Any, order: str = "K", subok: bool = False) -> Array:
    a = asarray(a)
    return _array.new(a._read(), _order_for(a, order))


def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
) -> Array:
    """A lazy array of an array of NumPy, CuPy, PyTorch, JAX or ours, a number, or nested lists of these.

    An array on the host is copied. One on the device is used where it lies, so don't change it while results
    that depend on it are still to be computed.
    """
    _engine.require_device(device)
    if _operands.is_foreign(a):
        a, copy = _array.new(_engine.session().from_dlpack(a)), None
        if dtype is None and order is None:
            return a
    elif type(a) is not Array:
        if copy is False:
            raise ValueError("only an array on the device can become a lazy array without a copy")
        plain_order = _layout.order_of(a) if isinstance(a, np.ndarray) else C_ORDER
        a, copy = _array.new(_assembled(a, dtype), plain_order), None
    wanted = a.dtype if dtype is None else np.dtype(dtype)
    if not _engine.has_type(wanted) and wanted != a.dtype:
        raise Unsupported(f"h5crunch has no arrays of {wanted}")
    must_copy = wanted != a.dtype or a._is_scalar
    if not must_copy and not copy:
        is_dense = order not in ("C", "F") or _views.is_dense(a if order == "C" else a.T)
        if is_dense:
            return a
        if is_dense is None:
            return _views.view_or_copy(a, a._read(), _order_for(a, order))
    if copy is False:
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    return _array.new(_engine.converted(a._read(), wanted), _order_for(a, order))


rule("numpy.asarray", "numpy.asanyarray")(asarray)


def to_save(item: Any) -> Value:
    """The value to write for `item`. float16 is saved as float32, which holds all its numbers."""
    return asarray(item, np.float32 if getattr(item, "dtype", None) == _engine.HALF else None)._read()


@rule("numpy.array")
def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: str = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> Array:
    made = asarray(object, dtype, order, copy=copy)
    if copy and type(object) is Array:
        # As in a program, the axes and units of such a copy are not compared with others.
        made._write(_engine.call("numpy.array", made._read()))
    return made[(None,) * (ndmin - made.ndim)] if ndmin > made.ndim else made


@rule("numpy.ascontiguousarray")
def _in_c_order(a: Any, dtype: DTypeLike | None = None) -> Array:
    return array(a, dtype, copy=None, order="C", ndmin=1)


@rule("numpy.asfortranarray")
def _in_fortran_order(a: Any, dtype: DTypeLike | None = None) -> Array:
    return array(a, dtype, copy=None, order="F", ndmin=1)


@rule("numpy.require")
def _require(a: Any, dtype: DTypeLike | None = None, requirements: Any = None) -> Array:
    wanted = {word.upper().removesuffix("_CONTIGUOUS") for word in requirements or ()}
    if not wanted <= {"C", "F", "A", "ALIGNED"} or {"C", "F"} <= wanted:
        raise Unsupported("h5crunch lacks one of these requirements")
    return asarray(a, dtype, "C" if "C" in wanted else "F" if "F" in wanted else None)


@rule("numpy.astype")
def astype(x: Any, dtype: DTypeLike, /, *, copy: bool = True, device: Any = None, order: str = "K") -> Array:
    if not _engine.has_type(np.dtype(dtype)):
        raise Unsupported(f"h5crunch has no arrays of {np.dtype(dtype)}")
    made = asarray(x, dtype, order, copy=copy or None)
    return _array.result(made._read()) if type(x) is Array and x._is_scalar else made


def _cast(x: Any, *, dtype: np.dtype[Any]) -> Array:
    """As in `numpy.float32(x)`."""
    made = asarray(x, dtype)
    return made if made.shape else _array.result(made._read())


for _dtype in filter(_engine.has_type, _engine.DTYPES.values()):
    rule(f"numpy.{_dtype.type.__name__}")(functools.partial(_cast, dtype=_dtype))


@rule("numpy.empty_like")
def _empty_like(prototype: Any, *args: Any, **kwargs: Any) -> Array:
    return _calls.recorded("numpy.zeros_like", (prototype, *args), kwargs)


@rule("numpy.copyto")
def _copy_to(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    if type(dst) is not Array:
        raise Unsupported("its result goes into a plain array")
    np.copyto(
        np.empty((), dst.dtype),
        src if type(src) in (int, float, complex) else np.zeros((), asarray(src).dtype),
        casting,
    )
    whole = copy(dst)
    whole[...] = src
    dst[...] = whole if where is True else np.where(where, whole, dst)


@rule("numpy.nan_to_num")
def _nan_to_num(x: Any, copy: bool = True, *args: Any, **kwargs: Any) -> Array:
    in_place = not copy and type(x) is Array and not x._is_scalar
    return _calls.recorded("numpy.nan_to_num", (x, True, *args), kwargs | {"out": x if in_place else None})


@rule("numpy.fill_diagonal")
def _fill_diagonal(a: Any, val: Any, wrap: bool = False) -> None:
    if type(a) is not Array or a.ndim != 2 or wrap or np.ndim(val) != 0:
        raise Unsupported("h5crunch fills only the diagonal of a lazy matrix, with one number")
    a[_calls.recorded("numpy.eye", a.shape, {"dtype": bool})] = val


def _without_values(function: Callable[..., Any]) -> Callable[..., Any]:
    def of_stand_ins(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = _operands.replaced((args, kwargs), _host.stand_in)
        return function(*args, **kwargs)

    return of_stand_ins


for _name in """shape ndim size isscalar iterable iscomplexobj isrealobj result_type can_cast common_type
        diag_indices_from tril_indices_from triu_indices_from""".split():  # noqa: SIM905
    rule(f"numpy.{_name}")(_without_values(getattr(np, _name)))


def _limits(function: Callable[[Any], Any], of: Any) -> Any:
    return function(of.dtype if type(of) is Array else of)


rule("numpy.finfo")(functools.partial(_limits, np.finfo))
rule("numpy.iinfo")(functools.partial(_limits, np.iinfo))


def filled(shape: _layout.Shape, element: Any, order: Order = C_ORDER) -> Array:
    """An array with `element` everywhere. It is a broadcast, and so takes no memory."""
    return _array.new(_engine.call("numpy.broadcast_to", _engine.from_host(element), shape), order)
