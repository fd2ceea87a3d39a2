"""Operators and NumPy's ufuncs, with their keywords and methods."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _array, _calls, _engine, _host, _layout, _making, _operands
from ._array import Array
from ._core import Unsupported, Value
from ._layout import C_ORDER, UNKNOWN, Order
from ._memory import HostMemory

_SYMBOLS = {
    np.add: "+",
    np.subtract: "-",
    np.multiply: "*",
    np.divide: "/",
    np.floor_divide: "//",
    np.remainder: "%",
    np.power: "**",
    np.matmul: "@",
    np.less: "<",
    np.less_equal: "<=",
    np.greater: ">",
    np.greater_equal: ">=",
    np.equal: "==",
    np.not_equal: "!=",
}
#: The functions that are these methods, but for their default axis.
_FUNCTIONS = {
    (np.add, "reduce"): "numpy.sum",
    (np.multiply, "reduce"): "numpy.prod",
    (np.maximum, "reduce"): "numpy.max",
    (np.minimum, "reduce"): "numpy.min",
    (np.fmax, "reduce"): "numpy.nanmax",
    (np.fmin, "reduce"): "numpy.nanmin",
    (np.logical_and, "reduce"): "numpy.all",
    (np.logical_or, "reduce"): "numpy.any",
    (np.add, "accumulate"): "numpy.cumsum",
    (np.multiply, "accumulate"): "numpy.cumprod",
}
_WEAK = (int, float, complex)


def defers_to(other: Any) -> bool:
    """Whether `other` wraps arrays, as xarray's and pandas's do, and so knows better what to do."""
    if type(other) is Array or type(other) in _WEAK or isinstance(other, np.ndarray):
        return False
    return hasattr(other, "__array_ufunc__") and not _operands.is_foreign(other)


def yields_to(other: Any) -> bool:
    """Whether an operator leaves the work to `other`, as NumPy's does for a sparse or a masked array."""
    if type(other) is Array or type(other) in _WEAK or type(other) is np.ndarray:
        return False
    return defers_to(other) or (
        getattr(other, "__array_priority__", 0) > 0 and not _operands.is_foreign(other)
    )


def call(ufunc: Any, method: str, inputs: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """With the arguments as a caller writes them."""
    if "out" in kwargs and type(kwargs["out"]) is not tuple:
        kwargs = kwargs | {"out": (kwargs["out"],)}
    if method == "__call__":
        outputs = tuple(inputs[ufunc.nin :])
        return apply(ufunc, inputs[: ufunc.nin], kwargs | {"out": outputs} if outputs else kwargs)
    if method in ("reduce", "accumulate") and len(inputs) == 2:
        inputs, kwargs = inputs[:1], kwargs | {"axis": inputs[1]}
    path, reason = f"{_calls.path_of(ufunc)}.{method}", ""
    try:
        if method == "outer":
            a, b = (_making.asarray(item) for item in inputs)
            return apply(ufunc, (a[(...,) + (None,) * b.ndim], b), kwargs)
        if (ufunc, method) in _FUNCTIONS and len(inputs) == 1:
            given = {name: value for name, value in kwargs.items() if value is not None or name == "axis"}
            if "out" in given:
                given["out"] = given["out"][0]
            return _calls.recorded(_FUNCTIONS[ufunc, method], [_making.asarray(*inputs)], {"axis": 0} | given)
        if path in _calls.RULES:
            return _calls.by_rule(path, inputs, kwargs)
        if method == "reduceat" and _engine.session().has(path):
            return _calls.recorded(path, inputs, kwargs)
        if method == "at" and type(inputs[0]) is Array and _engine.session().has(path):
            return inputs[0]._write(_calls.recorded(path, inputs, kwargs)._read())
    except Unsupported as refusal:
        reason = str(refusal)
    return _host.call(path, getattr(ufunc, method), inputs, kwargs, reason)


def apply(ufunc: np.ufunc, inputs: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if HostMemory.is_in_use and _operands.has_lazy((inputs, kwargs)):
        inputs, kwargs = _operands.on_host((inputs, kwargs))
        if not _operands.has_lazy((inputs, kwargs)):
            return ufunc(*inputs, **kwargs)
    try:
        return _recorded(ufunc, inputs, **kwargs)
    except Unsupported as refusal:
        reason = str(refusal)
    return _host.call(_calls.path_of(ufunc), ufunc, inputs, kwargs, reason, may_write="out" in kwargs)


def _operand(item: Any) -> Any:
    kind = type(item)
    if kind is Array or kind in _WEAK or isinstance(item, (np.ndarray, np.generic)):
        return item
    if kind in (bool, list, tuple, range) and not _operands.has_lazy((item,)):
        return np.asarray(item)
    if kind in (list, tuple) or _operands.is_foreign(item):
        return _making.asarray(item)
    raise Unsupported(f"h5crunch takes no {kind.__name__} here")


def _has_half(types: Sequence[Any]) -> bool:
    return any(kind is _engine.HALF for kind in types)


@functools.cache
def _loop_types(ufunc: np.ufunc, given: tuple[Any, ...], dtype: Any, casting: Any) -> tuple[Any, ...]:
    """The types in which NumPy takes the inputs and gives the result. Raises NumPy's error if it can't."""
    if not all(kind is None or isinstance(kind, type) or kind.kind in "biufc" for kind in given):
        raise Unsupported("h5crunch has only arrays of numbers")
    fixed: dict[str, Any] = {} if dtype is None else {"signature": (None,) * ufunc.nin + (np.dtype(dtype),)}
    types = ufunc.resolve_dtypes(given, casting=casting, **fixed)
    if not _engine.has_type(types[-1]):
        raise Unsupported(
            f"its result is {types[-1]}, which h5crunch lacks; convert with .astype(np.float32) first"
        )
    return types


def _recorded(
    ufunc: np.ufunc,
    inputs: Sequence[Any],
    out: tuple[Any, ...] = (None,),
    where: Any = True,
    dtype: Any = None,
    casting: str = "same_kind",
    **others: Any,
) -> Array:
    target = out[0]
    if ufunc is np.vecdot and others.keys() == {"axis"} and target is None and dtype is None:
        return _calls.recorded("numpy.vecdot", inputs, others)
    if others:
        raise Unsupported(f"h5crunch lacks its keyword {next(iter(others))}")
    if ufunc.nout > 1:
        if any(item is not None for item in out) or where is not True or dtype is not None:
            raise Unsupported("h5crunch lacks its keywords")
        inputs = [_operand(item) for item in inputs]
        given = [type(item) if type(item) in _WEAK else item.dtype for item in inputs]
        _loop_types(ufunc, (*given, *[None] * ufunc.nout), None, casting)
        return _calls.recorded(_calls.path_of(ufunc), inputs, {})
    if target is not None and type(target) is not Array:
        raise Unsupported("its result goes into a plain array")
    _calls.require_quiet_arithmetic()
    inputs = [_operand(item) for item in inputs]
    given = [type(item) if type(item) in _WEAK else item.dtype for item in inputs]
    types = _loop_types(ufunc, (*given, None if target is None else target.dtype), dtype, casting)
    if dtype is not None or _has_half(given) or not _calls.path_of(ufunc).startswith("numpy."):
        inputs = [_making.asarray(item, wanted) for item, wanted in zip(inputs, types, strict=False)]
    session, operands = _engine.at_callers_line(), [_operands.lowered(item) for item in inputs]
    symbol = _SYMBOLS.get(ufunc)
    value = session.operate(symbol, *operands) if symbol else session.call(_calls.path_of(ufunc), operands)
    if ufunc is np.power and types[-1].kind == "i":
        _engine.fail_now_if_guarded(value)
    if type(value) is not Value:
        value = _engine.from_host(np.asarray(value, types[-1]))
    if target is None:
        # NumPy leaves arbitrary values where `where` is false, so these are as good as any.
        if where is not True and np.broadcast_shapes(np.shape(where), value.shape) != value.shape:
            raise Unsupported("its where= is larger than its operands")
        return _array.result(value, _order_of_result(ufunc, inputs, value))
    _store(target, value, where, may_broadcast=ufunc.signature is None)
    return target


def _order_of_result(ufunc: np.ufunc, inputs: Sequence[Any], value: Value) -> Order:
    shape = value.shape
    if len(shape) < 2 or _operands.are_in_c_order(inputs):
        return C_ORDER
    if ufunc.signature:
        return C_ORDER if len(shape) == 2 and ufunc is np.matmul else UNKNOWN
    return _layout.common_order(_operands.layouts_of(inputs), shape)


def _store(target: Array, value: Value, where: Any, *, may_broadcast: bool) -> None:
    shape = target.shape
    if value.shape != shape:
        if not may_broadcast or np.broadcast_shapes(value.shape, shape) != shape:
            raise ValueError(
                f"non-broadcastable output operand with shape {shape} doesn't match the broadcast shape "
                f"{value.shape}"
            )
        value = _engine.call("numpy.broadcast_to", value, shape)
    value = _engine.converted(value, target.dtype)
    if where is not True:
        mask = _making.asarray(where)
        if mask.dtype != bool or np.broadcast_shapes(mask.shape, shape) != shape:
            raise Unsupported("its where= is no mask of the result")
        value = _engine.call("numpy.where", mask._read(), value, target._read())
    target._write(value)
