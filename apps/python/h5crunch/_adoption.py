"""Turns a plain array into a lazy one, when a script assigns a lazy value to a part of it.

    out = np.zeros(x.shape)
    inner = out[1:-1]
    inner[:] = x[2:] - x[:-2]

An ndarray can't hold what isn't computed yet. So wherever the script keeps `out` or a view of it, a lazy
array with the same contents takes its place. If the ndarray then dies, nobody can see its stale elements, and
the exchange stands. If anything still refers to it, all is put back, and the caller computes the value into
the ndarray.
"""

import functools
import math
import operator
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _array, _engine, _layout, _making, _rewrite, _view_functions
from ._array import Array

Setter = Callable[[Any], None]

#: Longer lists and dicts are taken to hold numbers.
_MOST_ITEMS = 10_000
_DEEPEST = 5

#: By their ids, the arrays that could not be adopted, so that a loop tries only once.
_refused: "weakref.WeakValueDictionary[int, NDArray[Any]]" = weakref.WeakValueDictionary()


class Held:
    """Holds a plain array in a statement that may write to it, in place of Python's own stack."""

    __slots__ = ("array", "outer")

    def __init__(self, array: Any, outer: Any = None) -> None:
        self.array = array
        #: In `a[k] += v`, what holds `a` while this holds `a[k]`. In a call, what holds the next argument.
        self.outer = outer


class _Window(NamedTuple):
    """Where a view lies in the array that owns its memory, in elements."""

    offset: int
    shape: _layout.Shape
    strides: _layout.Shape
    original: "weakref.ref[NDArray[Any]]"
    setters: list[Setter]


def _set_local(frame: FrameType, name: str, value: Any) -> None:
    frame.f_locals[name] = value
    if sys.version_info < (3, 13):
        import ctypes

        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))


def _is_the_scripts(thing: Any) -> bool:
    if type(thing) is SimpleNamespace:
        return True
    module = thing if type(thing) is ModuleType else sys.modules.get(type(thing).__module__)
    return module is not None and _rewrite.HOOKS in vars(module)


def _places_in(thing: Any, seen: set[int], depth: int = 0) -> Iterator[tuple[NDArray[Any], Setter]]:
    """The plain arrays in a list, a dict or an object of the script, each with the means to replace it."""
    if not isinstance(thing, (list, dict, tuple)):
        thing = getattr(thing, "__dict__", ()) if _is_the_scripts(thing) else ()
    if not 0 < len(thing) <= _MOST_ITEMS or depth > _DEEPEST or id(thing) in seen:
        return
    seen.add(id(thing))
    for key, item in list(thing.items() if isinstance(thing, dict) else enumerate(thing)):
        if type(item) is not np.ndarray:
            yield from _places_in(item, seen, depth + 1)
        elif not isinstance(thing, tuple):
            yield item, functools.partial(operator.setitem, thing, key)


def _places(held: Held | None) -> Iterator[tuple[NDArray[Any], Setter]]:
    while isinstance(held, Held):
        yield held.array, functools.partial(setattr, held, "array")
        held = held.outer
    seen: set[int] = set()
    for frame in _rewrite.scripts_frames(sys._getframe()):
        yield from _places_in(frame.f_globals, seen)
        for name, item in list(frame.f_locals.items()) if frame.f_locals is not frame.f_globals else ():
            if type(item) is np.ndarray:
                yield item, functools.partial(_set_local, frame, name)
            else:
                yield from _places_in(item, seen)


def _runs_alone() -> bool:
    """Whether no other thread runs the script's code. Such a thread could write to the lazy array just
    before the plain one is put back.
    """
    if threading.current_thread() is not threading.main_thread():
        return False
    others = [frame for thread, frame in sys._current_frames().items() if thread != threading.get_ident()]
    return not any(_rewrite.scripts_frames(frame) for frame in others)


def _owner_of(array: NDArray[Any]) -> Any:
    return array if array.base is None else array.base


def _windows_of(owner: NDArray[Any], held: Held) -> list[_Window]:
    windows: dict[int, _Window] = {}
    for array, setter in _places(held):
        if (
            type(array) is np.ndarray
            and _owner_of(array) is owner
            and array.dtype == owner.dtype
            and array.flags.writeable
        ):
            offset = (_layout.address_of(array) - _layout.address_of(owner)) // owner.itemsize
            strides = tuple(stride // owner.itemsize for stride in array.strides)
            window = _Window(offset, array.shape, strides, weakref.ref(array), [])
            windows.setdefault(id(array), window).setters.append(setter)
    return list(windows.values())


def _dense(owner: NDArray[Any]) -> NDArray[Any]:
    """`owner`, transposed so that its axes are in the order in which they lie in memory."""
    return owner.transpose(_layout.order_of(owner) or range(owner.ndim))


def _lazy_copy(dense: NDArray[Any]) -> Array:
    """A lazy copy of `dense`. If all its elements are equal, only one of them is stored and hashed."""
    flat = dense.reshape(-1)
    block = 1 << 14
    first = flat[:1].tobytes() * block
    if all(first.startswith(flat[start : start + block].tobytes()) for start in range(0, flat.size, block)):
        return _making.filled(dense.shape, flat[0])
    return _array.new(_engine.from_host(dense))


def _is_dense(window: _Window) -> bool:
    return _layout.is_dense(
        np.lib.stride_tricks.as_strided(_layout.shadow_of(()), window.shape, window.strides)
    )


def _lazy_view(whole: Array, window: _Window, others: list[_Window]) -> Array | None:
    if window.shape == whole.shape and _is_dense(window):
        return whole
    # After `np.arange(24).reshape(4, 6)` the owner has one axis, while the views are slices of two.
    shapes = [other.shape for other in others if math.prod(other.shape) == whole.size and _is_dense(other)]
    for source in (whole, *map(whole.reshape, shapes)):
        if (part := _view_functions.part_at(source, window.offset, window.shape, window.strides)) is not None:
            return part
    if _is_dense(window):
        return whole.reshape(-1)[window.offset :][: math.prod(window.shape)].reshape(window.shape)
    return None


def _put_back(owner: NDArray[Any], window: _Window) -> None:
    array = window.original()
    if array is None:
        strides = [stride * owner.itemsize for stride in window.strides]
        array = np.ndarray(window.shape, owner.dtype, _dense(owner), window.offset * owner.itemsize, strides)
    for setter in window.setters:
        setter(array)


def adopt(held: Held, whole: Array | None = None) -> None:
    """Makes `held.array` lazy, if that can be done. The caller may have a lazy copy of its `whole` memory."""
    owner = _owner_of(held.array)
    if type(owner) is not np.ndarray or not owner.flags.owndata or not owner.size or id(owner) in _refused:
        return
    if not _engine.has_type(owner.dtype) or not _runs_alone():
        return
    windows, whole = _windows_of(owner, held), _lazy_copy(_dense(owner)) if whole is None else whole
    survivor = weakref.ref(owner)
    del owner
    views = [_lazy_view(whole, window, windows) for window in windows]
    if all(view is not None for view in views):
        for window, view in zip(windows, views, strict=True):
            for setter in window.setters:
                setter(view)
    if (owner := survivor()) is not None:
        _refused[id(owner)] = owner
        for window in windows:
            _put_back(owner, window)
