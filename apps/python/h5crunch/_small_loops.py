"""Hands a long loop over a few numbers at a time to NumPy.

    for z in measured:
        state = state + gain * (z - state)

Each step would be a kernel for one number, which takes a hundred times as long as NumPy does. So one round
of a long loop is watched. If all its steps are small and its arrays fit, their elements move to the host.
They are still lazy arrays to the script, but a call on such arrays alone is NumPy's, and gives plain results.
After the loop they move back.
"""

import gc
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, islice
from math import prod
from typing import Any

import numpy as np

from . import _adoption, _array, _engine, _host, _layout, _memory
from ._array import Array
from ._core import Value
from ._memory import HostMemory, Memory, View

_ROUNDS_BETWEEN = 256
_MOST_ELEMENTS = 256
_MOST_BYTES = 64 << 20
_VIEWS = frozenset(f"numpy.{name}" for name in ["reshape", "squeeze", "swapaxes", "transpose"])


def _values_in(items: Iterable[Any]) -> Iterator[Value]:
    for item in items:
        if type(item) is Value:
            yield item
        elif type(item) in (tuple, list, dict):
            yield from _values_in(item.values() if type(item) is dict else item)


class _Census:
    """Stands for the session during one round."""

    def __init__(self, session: Any) -> None:
        self.session = session
        #: By their ids, the operands and results of all steps.
        self.values: dict[int, Value] = {}
        self.is_small = True

    def __getattr__(self, name: str) -> Any:
        method = getattr(self.session, name)
        if name not in ("call", "operate", "subscript", "assign"):
            return method

        def noted(*args: Any) -> Any:
            result = method(*args)
            # A large array may give or take a small part.
            work = {"subscript": (args[1], result), "assign": args[1:]}.get(name, (args, result))
            is_view = name == "call" and args[0] in _VIEWS
            self.is_small &= is_view or all(prod(value.shape) <= _MOST_ELEMENTS for value in _values_in(work))
            self.values |= {id(value): value for value in _values_in((args, result))}
            return result

        return noted

    def memories(self) -> list[Memory]:
        places = (item for item in gc.get_objects() if type(item) in (Memory, View))
        touched = {place.memory: None for place in places if id(place.value) in self.values}
        return [memory for memory in touched if type(memory) is not HostMemory]


def _can_move(memory: Memory) -> bool:
    is_laid_out = memory.order is not _layout.UNKNOWN or prod(memory.value.shape) <= _MOST_ELEMENTS
    return type(memory) is Memory and is_laid_out and not memory.rivals and memory.value.dtype != "float16"


def _move_to_host(memories: list[Memory]) -> list["weakref.ref[Memory]"]:
    """Returns the large ones."""
    arrays = [Array(memory) for memory in memories]
    room = min(_MOST_BYTES, _engine.session().memory)
    if not memories or not all(map(_can_move, memories)) or sum(array.nbytes for array in arrays) > room:
        return []
    _engine.session().note_host_call(f"the loop on line {_engine.callers_frame().f_lineno}")
    for memory, elements in zip(memories, _host.compute(*arrays), strict=True):
        order = memory.order
        laid_out = (
            elements.transpose(order).copy().transpose(np.argsort(order)) if order else np.array(elements)
        )
        HostMemory.become(memory, laid_out)
    return [weakref.ref(array._place.memory) for array in arrays if array.size > _MOST_ELEMENTS]


def _move_back(memory: HostMemory) -> None:
    """The script may have plain views of the elements by now, which become lazy ones if they can."""
    value, held = memory.value, _adoption.Held(memory.elements)
    before = _host.computed(_array.new(value))
    # An array that is as it was keeps its axes and units.
    if before.tobytes() != held.array.tobytes():
        value = _engine.from_host(held.array)
    memory.leave(value)
    whole = Array(memory).transpose(memory.order) if memory.order else Array(memory)
    _adoption.adopt(held, whole)
    if type(held.array) is np.ndarray:
        HostMemory.become(memory, held.array)


def _watched_round(items: Iterator[Any]) -> Generator[Any, None, list["weakref.ref[Memory]"]]:
    session = _engine.session()
    if type(session) is _Census or threading.active_count() > 1:
        return []
    census: Any = _Census(session)
    try:
        _engine.start(census)
        yield from islice(items, 1)
    finally:
        _engine.start(session)
    is_worthwhile = census.is_small and census.values and not _memory.watcher
    return _move_to_host(census.memories()) if is_worthwhile else []


def _rounds(items: Iterator[Any]) -> Iterator[Any]:
    """It looks again now and then, since a rare branch may bring in another lazy array."""
    ended: list[bool] = []
    items = chain(items, iter(lambda: ended.append(True), None))
    moved = []
    yield from islice(items, _ROUNDS_BETWEEN)
    while not ended:
        moved += yield from _watched_round(items)
        yield from islice(items, _ROUNDS_BETWEEN)
    for reference in moved:
        if type(memory := reference()) is HostMemory:
            _move_back(memory)


def watched(items: Any) -> Any:
    """The same items."""
    is_short = (
        type(items) in (range, list, tuple) and not items[2 * _ROUNDS_BETWEEN : 2 * _ROUNDS_BETWEEN + 1]
    )
    return items if is_short else _rounds(iter(items))
