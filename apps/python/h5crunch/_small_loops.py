"""Hands a long loop over a few numbers at a time to NumPy.

    for z in measured:
        state = state + gain * (z - state)

Each step would be a kernel for one number, which takes a hundred times as long as NumPy does. So a few rounds
are watched now and then. If all their steps are small and their arrays fit, the elements move to the host.
They are still lazy arrays to the script, but a call on such arrays alone is NumPy's, and gives plain results.
After the outermost loop they move back.
"""

import gc
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import prod
from typing import Any, cast

import numpy as np

from . import _adoption, _array, _engine, _host, _layout
from ._array import Array
from ._core import Value
from ._memory import HostMemory, Memory, View

_ROUNDS_BETWEEN = 512
_ROUNDS_WATCHED = 16
_MOST_ELEMENTS = 256
#: A round that asks for a value has to wait for its kernels too.
_MOST_WHILE_ASKING = 8192
_MOST_BYTES = 64 << 20
_VIEWS = frozenset(f"numpy.{name}" for name in ["reshape", "squeeze", "swapaxes", "transpose"])

#: How many loops are running, and their rounds since the outermost one began.
_depth = _rounds = 0
#: The large memories that are to move back when that one ends.
_moved: list["weakref.ref[Memory]"] = []


def _values_in(items: Iterable[Any]) -> Iterator[Value]:
    for item in items:
        if type(item) is Value:
            yield item
        elif type(item) in (tuple, list, dict):
            yield from _values_in(item.values() if type(item) is dict else item)


class _Census:
    """Stands for the session during a few rounds."""

    def __init__(self, session: Any) -> None:
        self.session = session
        #: By their ids, the operands and results of all steps.
        self.values: dict[int, Value] = {}
        #: The most elements of an operand or a result.
        self.largest = 0
        self.questions = _host.questions

    def end(self) -> None:
        _engine.start(self.session)

    def __getattr__(self, name: str) -> Any:
        method = getattr(self.session, name)
        if name not in ("call", "operate", "subscript", "assign"):
            return method

        def noted(*args: Any) -> Any:
            result = method(*args)
            # A large array may give or take a small part.
            work = {"subscript": (args[1], result), "assign": args[1:]}.get(name, (args, result))
            if name != "call" or args[0] not in _VIEWS:
                self.largest = max([self.largest, *(prod(value.shape) for value in _values_in(work))])
            if self.largest > _MOST_WHILE_ASKING:
                self.end()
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


def _decide(census: _Census) -> None:
    census.end()
    has_asked = _host.questions != census.questions
    if census.values and census.largest <= (_MOST_WHILE_ASKING if has_asked else _MOST_ELEMENTS):
        _moved.extend(_move_to_host(census.memories()))


def next_round(item: Any = None) -> Any:
    """Of any loop, so that the rounds of nested ones add up."""
    global _rounds
    _rounds += 1
    if _rounds > _ROUNDS_WATCHED and _rounds % _ROUNDS_BETWEEN in (0, _ROUNDS_WATCHED):
        session = _engine.session()
        if isinstance(session, _Census):
            _decide(session)
        elif _rounds % _ROUNDS_BETWEEN == 0 and threading.active_count() == 1:
            _engine.start(cast(Any, _Census(session)))
    return item


@contextmanager
def looping() -> Iterator[None]:
    global _depth, _rounds
    _depth += 1
    try:
        yield
    finally:
        _depth -= 1
        if _depth == 0:
            _rounds = 0
            if isinstance(session := _engine.session(), _Census):
                session.end()
    while _depth == 0 and _moved:
        if type(memory := _moved.pop()()) is HostMemory:
            _move_back(memory)


def watched(items: Any) -> Iterator[Any]:
    with looping():
        yield from map(next_round, items)
        # A `zip` holds its last items, which may be plain views by now.
        del items
