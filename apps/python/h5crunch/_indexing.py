"""Subscripts, read and assigned.

Integers and slices give views. One array of places, or one mask, is taken apart into slices if they are few.
Whatever else the engine refuses goes to the host.
"""

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _array, _elements, _engine, _host, _layout, _making, _operands, _views
from ._array import Array
from ._calls import rule
from ._core import Unsupported, Value
from ._layout import C_ORDER, UNKNOWN
from ._memory import Step, View, turn

Key = tuple[Any, ...]

_MOST_SLICES = 1024
#: Each slice is a step of the graph. A script that keeps taking small ones is much faster on the host.
_SMALL_SLICE_BYTES, _FEW_SLICES, _MOST_SMALL_SLICES = 1 << 16, 8, 4096
_small_slices = 0
_ALL = slice(None)
_REASON = "h5crunch streams only a subscript with one array, whose places form few slices"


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
        return item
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
    except Unsupported as refusal:
        reason = refusal
    _layout.shadow_of(array.shape)[key]
    raise reason


def get(array: Array, key: Any) -> Array:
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
    except Unsupported:
        pass
    return _host.call(
        "numpy.ndarray.__getitem__", operator.getitem, (array, key), {}, _REASON, may_write=False
    )


def put(array: Array, key: Any, value: Any) -> None:
    array._require_writeable()
    key = _normalised(key)
    with turn:
        try:
            return (_scatter if any(map(_is_array, key)) else _assign)(array, key, value)
        except Unsupported:
            pass
        _host.call("numpy.ndarray.__setitem__", operator.setitem, (array, key, value), {}, _REASON)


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


class _Pick(NamedTuple):
    """A subscript with one array."""

    #: The view that the rest of the subscript gives.
    source: Array
    array: Any
    #: The first axis of `source` that the array takes, and how many.
    axis: int
    rank: int
    #: Whether NumPy puts the array's axes first, because a slice stands between it and an integer.
    comes_first: bool

    @property
    def taken(self) -> _layout.Shape:
        return self.source.shape[self.axis : self.axis + self.rank]

    def shape_with(self, *middle: int) -> _layout.Shape:
        return (*self.source.shape[: self.axis], *middle, *self.source.shape[self.axis + self.rank :])


def _pick_of(array: Array, key: Key) -> _Pick:
    arrays = [place for place, entry in enumerate(key) if _is_array(entry)]
    index = key[arrays[0]]
    if len(arrays) > 1 or index.dtype.kind not in "biu" or index.ndim == 0:
        raise Unsupported(_REASON)
    count = index.ndim if index.dtype == bool else 1
    before, after = key[: arrays[0]], key[arrays[0] + 1 :]
    source = _subscript(array, (*before, *(_ALL,) * count, *after))
    if ... in before:
        axis = source.ndim - count - sum(type(entry) is not int for entry in after)
    else:
        axis = sum(type(entry) is not int for entry in before)
    advanced = [place for place, entry in enumerate(key) if type(entry) is int or entry is index]
    pick = _Pick(source, index, axis, count, advanced[-1] - advanced[0] >= len(advanced))
    if index.dtype == bool and index.shape != pick.taken:
        raise IndexError(f"boolean index of shape {index.shape} did not match the indexed axes {pick.taken}")
    return pick


def _places_of(pick: _Pick) -> NDArray[np.intp]:
    """Along the taken axes, once those are merged."""
    if type(pick.array) is Array:
        _host.require_room("indexing by an array", [pick.array])
    index, length = _host.computed(pick.array), math.prod(pick.taken)
    if index.dtype == bool:
        if not _host.fits([int(np.count_nonzero(index))], np.dtype(np.intp).itemsize):
            raise Unsupported("the places of its mask don't fit the memory either")
        return np.flatnonzero(index)
    places = index.astype(np.intp)
    for end in (places.min(), places.max()) if places.size else ():
        if not -length <= end < length:
            raise IndexError(f"index {end} is out of bounds for axis {pick.axis} with size {length}")
    return np.where(places < 0, places + length, places)


def _slices_of(places: NDArray[np.intp], most: int) -> list[tuple[slice, slice]]:
    """The runs with even steps: where each lies in `places`, and what it takes."""
    steps = np.diff(places)
    bends = np.flatnonzero(np.diff(steps)) + 1
    runs: list[tuple[slice, slice]] = []
    first = 0
    while first < len(places):
        if len(runs) == most:
            raise Unsupported(_REASON)
        step = int(steps[first]) if first < len(steps) else 0
        bend = np.searchsorted(bends, first, "right")
        count = 1 if step == 0 else int(bends[bend] if bend < len(bends) else len(steps)) - first + 1
        runs.append((slice(first, first + count), _layout.slice_of(int(places[first]), count, step or 1)))
        first += count
    return runs or [(slice(0, 0), slice(0, 0))]


def _affordable_slices(pick: _Pick, places: NDArray[np.intp]) -> list[tuple[slice, slice]]:
    global _small_slices
    array = pick.source
    is_small = array.nbytes < _SMALL_SLICE_BYTES * _MOST_SLICES and _host.fits(
        array.shape, 2 * array.itemsize
    )
    if not (is_small and _engine.is_running_script):
        return _slices_of(places, _MOST_SLICES)
    is_spent = _small_slices > _MOST_SMALL_SLICES
    runs = _slices_of(
        places, max(_FEW_SLICES, array.nbytes // _SMALL_SLICE_BYTES) if is_spent else _MOST_SLICES
    )
    _small_slices += len(runs)
    return runs


def _merged(pick: _Pick) -> Value:
    value = pick.source._read()
    return (
        value
        if pick.rank == 1
        else _engine.call("numpy.reshape", value, pick.shape_with(math.prod(pick.taken)))
    )


def _gathered(array: Array, key: Key) -> Array:
    pick = _pick_of(array, key)
    places = _places_of(pick)
    session, source, before = _engine.at_callers_line(), _merged(pick), (_ALL,) * pick.axis
    parts = [
        session.subscript(source, (*before, taken)) for _, taken in _affordable_slices(pick, places.ravel())
    ]
    value = parts[0] if len(parts) == 1 else session.call("numpy.concatenate", (parts, pick.axis))
    if places.ndim > 1:
        value = _engine.call("numpy.reshape", value, pick.shape_with(*places.shape))
    if pick.comes_first:
        own = list(range(places.ndim))
        value = _engine.call("numpy.moveaxis", value, [pick.axis + axis for axis in own], own)
    is_plain = len(value.shape) < 2 or (pick.axis == 0 and _operands.are_in_c_order([array, pick.array]))
    return _array.new(value, C_ORDER if is_plain else UNKNOWN)


def _scatter(array: Array, key: Key, value: Any) -> None:
    pick = _pick_of(array, key)
    elements, source = _as_elements(value, array.dtype), pick.source
    later = source.shape[pick.axis + pick.rank :]
    if pick.array.dtype == bool and len(elements.shape) <= (
        0 if pick.comes_first and pick.axis else len(later)
    ):
        # Every picked place gets the same, so the mask need not be known.
        mask = _making.asarray(pick.array)[(...,) + (None,) * len(later)]._read()
        source._write(
            _engine.at_callers_line().call("numpy.where", (mask, _fitted(elements, later), source._read()))
        )
        return
    places = _places_of(pick)
    if places.ndim > 1 or (pick.comes_first and pick.axis):
        raise Unsupported(_REASON)
    shape, runs = pick.shape_with(len(places)), _affordable_slices(pick, places)
    elements = _engine.call("numpy.broadcast_to", _fitted(elements, shape), shape)
    session, target, before = _engine.at_callers_line(), _merged(pick), (_ALL,) * pick.axis
    for own, taken in runs:
        target = session.assign(target, (*before, taken), session.subscript(elements, (*before, own)))
    source._write(target if pick.rank == 1 else _engine.call("numpy.reshape", target, source.shape))


@rule("numpy.take")
def _take(a: Any, indices: Any, axis: int | None = None) -> Array:
    a = _making.asarray(a)
    index = _entry(list(indices) if isinstance(indices, tuple) else indices)
    if _is_array(index) and index.dtype == bool:
        raise Unsupported("its places are booleans")
    if axis is None:
        a, axis = _views.ravel(a), 0
    return a[(_ALL,) * np.lib.array_utils.normalize_axis_index(axis, a.ndim) + (index,)].copy()
