"""NumPy's functions that only assign to parts of an array, or that call a given function on parts."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _callees, _host, _making
from ._array import Array
from ._calls import rule
from ._core import Unsupported


def _require_lazy(array: Any) -> None:
    if type(array) is not Array:
        raise Unsupported("its result goes into a plain array")


def _as_values(values: Any, array: Array) -> Array:
    if type(values) in (Array, np.ndarray) and not np.can_cast(values.dtype, array.dtype):
        raise Unsupported("its values may not fit the array's type")
    return _making.asarray(values, array.dtype).ravel()


@rule("numpy.put")
def _put(a: Any, ind: Any, v: Any, mode: str = "raise") -> None:
    _require_lazy(a)
    places, values = (
        _making.asarray(ind) if type(ind) is Array else np.asarray(ind),
        _making.asarray(v, a.dtype),
    )
    if mode != "raise" or places.dtype.kind not in "iu" or values.size not in (1, places.size):
        raise Unsupported("it streams only with one value, or with one for each index")
    a.flat[places.ravel()] = values.ravel()


@rule("numpy.putmask")
def _putmask(a: Any, /, mask: Any, values: Any) -> None:
    _require_lazy(a)
    mask, values = _making.asarray(mask, bool), _as_values(values, a)
    if mask.size != a.size or values.size not in (1, a.size):
        raise Unsupported("it streams only with one value, or with one for each element")
    a[...] = np.where(mask.reshape(a.shape), values.reshape(a.shape if values.size > 1 else ()), a)


@rule("numpy.place")
def _place(arr: Any, mask: Any, vals: Any) -> None:
    _require_lazy(arr)
    mask, values = _making.asarray(mask, bool), _as_values(vals, arr)
    if mask.size != arr.size or (values.size != 1 and values.size != mask.sum()):
        raise Unsupported("it streams only with one value, or with one for each hit")
    arr[mask.reshape(arr.shape)] = values[0] if values.size == 1 else values


@rule("numpy.piecewise")
def _piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kwargs: Any) -> Any:
    x = _making.asarray(x)
    masks = [_making.asarray(mask, bool) for mask in condlist] if isinstance(condlist, (list, tuple)) else []
    if not x.shape or {mask.shape for mask in masks} != {x.shape} or len(funclist) - len(masks) not in (0, 1):
        raise Unsupported("it streams only with a list of masks in the array's shape")
    if len(funclist) > len(masks):
        masks.append(~_making.asarray(masks).any(axis=0))
    result = np.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (part := x[mask]).size > 0:
            result[mask] = _callees.callee(piece)(part, *args, **kwargs)
    return result


@rule("numpy.apply_along_axis")
def _apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    """As a loop, whose rounds become one call if they can."""
    arr = _making.asarray(arr)
    if _host.fits(arr.shape, arr.itemsize):
        raise Unsupported("NumPy calls a function on each line faster than h5crunch records it")
    axis = np.lib.array_utils.normalize_axis_index(axis, arr.ndim)
    lines = arr.transpose(*range(axis), *range(axis + 1, arr.ndim), axis)
    others = lines.shape[:-1]
    results = [
        _callees.callee(func1d)(line, *args, **kwargs) for line in lines.reshape(math.prod(others), -1)
    ]
    first = _making.asarray(results[0])
    joined = _making.asarray(results, first.dtype).reshape(others + first.shape)
    return joined.transpose(*range(axis), *range(len(others), joined.ndim), *range(axis, len(others)))
