"""Finds the lazy arrays among a call's arguments, and puts the arguments into the engine's terms."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from . import _copies, _engine, _layout
from ._array import Array
from ._core import Unsupported
from ._layout import C_ORDER, Order, Shape
from ._memory import HostMemory

_AS_THEY_ARE = frozenset([bool, int, float, complex, str, type(None), type(...)])
_NOT_FOREIGN = (Array, np.ndarray, type)
_DICTS = (dict, defaultdict, OrderedDict)
_WORTH_A_LOOK: set[type] = {Array, tuple, list, deque, slice, *_DICTS}


def look_into(kind: type) -> None:
    """From now on, if it is a named tuple."""
    if kind.__bases__ == (tuple,):
        _WORTH_A_LOOK.add(kind)


def _parts(item: Any) -> Iterable[Any]:
    kind = type(item)
    return item.values() if kind in _DICTS else (item.start, item.stop, item.step) if kind is slice else item


def has_lazy(items: Any, depth: int = 0) -> bool:
    """Looks into tuples, lists and dicts. A long list of numbers is passed over at the speed of C."""
    if depth > 32 or (len(items) > 8 and _WORTH_A_LOOK.isdisjoint(map(type, items))):
        return False
    for item in items:
        kind = type(item)
        if kind in _WORTH_A_LOOK and (kind is Array or has_lazy(_parts(item), depth + 1)):
            return True
    return False


def replaced(item: Any, replace: Callable[[Array], Any]) -> Any:
    """`item`, with each lazy array in it replaced. What holds none stays the same object."""
    kind = type(item)
    if kind is Array:
        return replace(item)
    if kind not in _WORTH_A_LOOK or not has_lazy(_parts(item)):
        return item
    parts = [replaced(part, replace) for part in _parts(item)]
    if kind in _DICTS:
        return item | dict(zip(item, parts, strict=True))
    return slice(*parts) if kind is slice else getattr(kind, "_make", kind)(parts)


def lazy_among(item: Any) -> list[Array]:
    """The lazy arrays in `item` and in its tuples, lists and dicts, each of them once."""
    found: dict[int, Array] = {}
    replaced(item, lambda array: found.setdefault(id(array), array))
    return list(found.values())


def _plain_form(array: Array) -> Any:
    memory = array._place.memory
    plain = memory.seen_through(array._place) if type(memory) is HostMemory else None
    return array if plain is None else plain[()] if array._is_scalar else plain


def on_host(item: Any) -> Any:
    """`item`, with plain views in place of the lazy arrays whose elements a loop has moved to the host."""
    return replaced(item, _plain_form) if HostMemory.is_in_use else item


def is_foreign(item: Any) -> bool:
    """Whether it is an array of another library, such as CuPy."""
    return type(item) is not Array and hasattr(item, "__dlpack__") and not isinstance(item, _NOT_FOREIGN)


def lowered(item: Any) -> Any:
    kind = type(item)
    if kind is Array:
        return item._place.read()
    if kind in _AS_THEY_ARE or isinstance(item, np.dtype):
        return item
    if kind in (list, deque, range):
        return [lowered(part) for part in item]
    if isinstance(item, tuple):
        return tuple(lowered(part) for part in item)
    if kind is np.ndarray or kind is np.memmap or isinstance(item, np.generic):
        is_plain = _engine.has_type(item.dtype) and not _copies.is_worth_keeping(item)
        return item if is_plain else _engine.from_host(item)
    if isinstance(item, type):
        return np.dtype(item)
    if is_foreign(item):
        return _engine.session().from_dlpack(item)
    raise Unsupported(f"h5crunch takes no {kind.__name__} here")


def layouts_of(items: Iterable[Any]) -> list[tuple[Shape, Order]]:
    """The shape and the order of axes of each array among `items`."""
    layouts = []
    for item in items:
        if type(item) is Array:
            layouts.append((item.shape, item._place.order))
        elif isinstance(item, np.ndarray):
            layouts.append((item.shape, C_ORDER if item.flags.c_contiguous else _layout.order_of(item)))
        elif isinstance(item, (tuple, list)):
            layouts += layouts_of(item)
    return layouts


def are_in_c_order(items: Iterable[Any]) -> bool:
    for item in items:
        if type(item) is Array:
            if item._place.order != C_ORDER:
                return False
        elif type(item) not in _AS_THEY_ARE and any(order != C_ORDER for _, order in layouts_of([item])):
            return False
    return True
