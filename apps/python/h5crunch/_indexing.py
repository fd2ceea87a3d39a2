"""Subscripts, read and assigned.

Integers and slices give views, and arrays give copies. Whatever the engine refuses goes to the host.
"""

import operator
from typing import Any

import numpy as np

from . import _array, _elements, _engine, _host, _layout, _making, _operands, _selections
from ._array import Array
from ._calls import rule
from ._core import Unsupported, Value
from ._layout import C_ORDER, UNKNOWN
from ._memory import HostMemory, Step, View, turn

Key = tuple[Any, ...]


def _entry(item: Any) -> Any:
    """An int, a slice of ints, None, an ellipsis, or an array."""
    kind = type(item)
    if kind is int or item is None or item is ...:
        return item
    if kind is slice:
        return slice(
            *(end if end is None else operator.index(end) for end in (item.start, item.stop, item.step))
        )
    if kind is Array:
        return item if item.shape else _entry(_host.computed(item))
    if isinstance(item, np.ndarray):
        # NumPy takes the largest of these for negative ones.
        return item.astype(np.intp) if item.dtype == np.uint64 and item.ndim else item
    if not isinstance(item, (bool, np.bool_)) and hasattr(item, "__index__"):
        return operator.index(item)
    if _operands.has_lazy((item,)):
        return _making.asarray(item)
    places = np.asarray(item)
    return places if places.size else places.astype(np.intp)


def _normalised(key: Any) -> Key:
    return tuple(map(_entry, key)) if isinstance(key, tuple) else (_entry(key),)


def _is_array(entry: Any) -> bool:
    return type(entry) is Array or isinstance(entry, np.ndarray)


def _keeping_axes(key: Key) -> Key:
    """With this key, NumPy gives an array without axes in place of a scalar."""
    return key if any(entry is ... for entry in key) else (*key, ...)


def _subscript(array: Array, key: Key) -> Array:
    step = Step(
        lambda value: _engine.session().subscript(value, key),
        lambda shadow: shadow[_keeping_axes(key)],
        lambda whole, part: _engine.session().assign(whole, key, part),
        keeps_order=True,
        key=key,
    )
    try:
        return Array(View(_array.new(array._read())._place if array._is_scalar else array._place, step))
    except (Unsupported, IndexError) as refusal:
        reason = refusal
    _layout.shadow_of(array.shape)[key]
    raise reason


def get(array: Array, key: Any) -> Array:
    if HostMemory.is_in_use and not _operands.has_lazy(plain := _operands.on_host((array, key))):
        return operator.getitem(*plain)
    key = _normalised(key)
    if not any(map(_is_array, key)):
        if _engine.is_running_script and len(key) == array.ndim and all(type(entry) is int for entry in key):
            known = _elements.visit(array)
            if known is not None:
                return known[key]
        part = _subscript(array, key)
        return part if part.shape or ... in key else _array.result(part._read())
    try:
        return _gathered(array, key)
    except Unsupported as refusal:
        reason = str(refusal)
    return _host.call(
        "numpy.ndarray.__getitem__", operator.getitem, (array, key), {}, reason, may_write=False
    )


def put(array: Array, key: Any, value: Any) -> None:
    array._require_writeable()
    if HostMemory.is_in_use and type(plain := _operands.on_host(array)) is np.ndarray:
        key, value = _host.computed(_operands.on_host((key, value)))
        plain[key] = value
        return None
    key = _normalised(key)
    with turn:
        try:
            return (_scatter if any(map(_is_array, key)) else _assign)(array, key, value)
        except Unsupported as refusal:
            reason = str(refusal)
        _host.call("numpy.ndarray.__setitem__", operator.setitem, (array, key, value), {}, reason)


def _as_elements(value: Any, dtype: np.dtype[Any]) -> Value:
    if _operands.has_lazy((value,)) or _operands.is_foreign(value):
        return _making.asarray(value, dtype)._read()
    plain = np.empty(np.shape(value), dtype)
    plain[...] = value
    return _engine.from_host(plain)


def _fitted(value: Value, shape: _layout.Shape) -> Value:
    """Without the leading axes of length 1 that NumPy drops in an assignment."""
    own = value.shape
    while len(own) > len(shape) and own[0] == 1:
        own = own[1:]
    if len(own) > len(shape) or any(n not in (1, m) for n, m in zip(own[::-1], shape[::-1], strict=False)):
        raise ValueError(f"could not broadcast input array from shape {value.shape} into shape {shape}")
    return value if own == value.shape else _engine.call("numpy.reshape", value, own)


def _assign(array: Array, key: Key, value: Any) -> None:
    place = value._place if type(value) is Array else None
    # `x[key] += y` has written through the view before it assigns that to itself.
    if isinstance(place, View) and place.parent is array._place and place.step.key == key:
        return
    shape = _layout.shadow_of(array.shape)[_keeping_axes(key)].shape
    if type(value) in (int, float, complex):
        elements: Any = array.dtype.type(value)
    elif shape or ... in key or not _making.asarray(value).shape:
        elements = _fitted(_as_elements(value, array.dtype), shape)
    else:
        raise ValueError("setting an array element with a sequence.")
    array._write(_engine.at_callers_line().assign(array._read(), key, elements))


def _require_within(key: Key, shape: _layout.Shape) -> None:
    """A plain index is known, so it raises where it is used. A lazy one raises when it is computed."""
    if any(_is_array(entry) and entry.dtype != bool and not entry.size for entry in key):
        return
    taken = [
        entry.ndim
        if _is_array(entry) and entry.dtype == bool
        else int(entry is not None and entry is not ...)
        for entry in key
    ]
    axis, left_over = 0, len(shape) - sum(taken)
    for entry, count in zip(key, taken, strict=True) if left_over >= 0 else ():
        if isinstance(entry, np.ndarray) and entry.dtype.kind in "iu" and entry.size and axis < len(shape):
            for end in (int(entry.min()), int(entry.max())):
                if not -shape[axis] <= end < shape[axis]:
                    raise IndexError(f"index {end} is out of bounds for axis {axis} with size {shape[axis]}")
        axis += left_over if entry is ... else count


def _lowered(array: Array, key: Key) -> Key:
    _require_within(key, array.shape)
    return tuple(_operands.lowered(entry) if _is_array(entry) else entry for entry in key)


def lowered_key(array: Array, key: Any) -> Key:
    """A subscript as the script wrote it, in the engine's terms."""
    return _lowered(array, _normalised(key))


def _gathered(array: Array, key: Key) -> Array:
    if len(key) == 1 and (later := _selections.in_a_loop(array, key[0])) is not None:
        return later
    value = _engine.at_callers_line().subscript(array._read(), _lowered(array, key))
    picks_first = (_is_array(key[0]) or type(key[0]) is int) and _operands.are_in_c_order([array, *key])
    order = C_ORDER if len(value.shape) < 2 or picks_first else UNKNOWN
    return _array.new(value, order) if any(entry is ... for entry in key) else _array.result(value, order)


def _scatter(array: Array, key: Key, value: Any) -> None:
    elements, places = _as_elements(value, array.dtype), _lowered(array, key)
    array._write(_engine.at_callers_line().assign(array._read(), places, elements))


@rule("numpy.put_along_axis")
def _put_along_axis(arr: Any, indices: Any, values: Any, axis: int | None) -> None:
    if (
        type(arr) is not Array
        or axis is None
        or np.ndim(indices) != arr.ndim
        or indices.dtype.kind not in "iu"
    ):
        raise Unsupported("it streams only along an axis of a lazy array")
    key: list[Any] = list(np.indices(arr.shape, sparse=True))
    key[axis] = indices
    arr[tuple(key)] = values
