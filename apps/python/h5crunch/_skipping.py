"""Records only a few rounds of a regular loop, however many it has. `_regular_loops` calls it.

The first round runs as written, and the next three are watched. If they had no effect but through the hooks
here, and asked for no value, all later rounds would do the same with parts further on. The engine then makes
the results of them all from those three, and the loop jumps to its last round. That runs as written too, so
the loop's variables end as they would have, and its hooks hand over what the other rounds would have left.

At any doubt, the loop simply goes on round by round.
"""

import operator
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from . import _array, _copies, _engine, _layout, _memory
from ._array import Array
from ._core import Misaligned, Unsupported, Value
from ._memory import Memory

_FEWEST_ROUNDS = 48
_WATCHED = 3
_INTEGERS = (int, np.int64)


class _Doubt(Exception):
    pass


def _require(holds: object) -> None:
    if not holds:
        raise _Doubt


def _arrays_behind(items: Any) -> list[Array]:
    """Those that an array's new iterator goes through, or a `zip` of such."""
    if type(items) is Array and items.ndim > 0:
        return [items]
    _require(type(items) in (zip, map))
    parts = items.__reduce__()[1]
    if type(items) is map:
        _require(getattr(parts[0], "__func__", None) is Array.__getitem__)
        _require(operator.length_hint(parts[1]) == len(parts[0].__self__))
        return [parts[0].__self__]
    _require(len(parts) > 0 and all(type(part) is map for part in parts) and len(set(parts)) == len(parts))
    return [array for part in parts for array in _arrays_behind(part)]


def _advanced(items: Any, count: int) -> Iterator[Any]:
    """The iterator `items`, moved on by `count` without making the items that it passes over."""
    if type(items) is enumerate:
        parts: Any = items.__reduce__()[1]
        return enumerate(_advanced(parts[0], count), parts[1] + count)
    if type(items) in (zip, map):
        for inner in items.__reduce__()[1][type(items) is map :]:
            _advanced(inner, count)
    else:
        next(islice(items, count, count), None)
    return items


def _entries(key: Any) -> tuple[Any, ...]:
    return key if type(key) is tuple else (key,)


def _is_basic(key: Any) -> bool:
    return all(type(entry) in (*_INTEGERS, slice) or entry is ... for entry in _entries(key))


def _rounds_within(shape: tuple[int, ...], keys: list[Any], moving: tuple[int, ...]) -> float:
    """How many rounds, from the first of the `keys` on, take parts that neither wrap nor are cut off."""
    first, second = map(_entries, keys[:2])
    _require(_is_basic(first))
    count = float("inf")
    for place in moving:
        extent = shape[place - len(first) if ... in first[:place] else place]
        if type(first[place]) is slice:
            ends = [(key[place].start, key[place].stop) for key in (first, second)]
            _require(first[place].step is None or first[place].step > 0)
        else:
            ends = [(key[place], key[place] + 1) for key in (first, second)]
        (start, stop), (next_start, next_stop) = ends
        _require(all(type(end) in _INTEGERS for end in (start, stop)) and 0 <= start < stop <= extent)
        step = next_start - start
        _require(step == next_stop - stop != 0)
        count = min(count, 1 + (extent - stop if step > 0 else start) // abs(step))
    return count


class _Source:
    """Notes the subscript that follows."""

    def __init__(self, array: Array, keys: list[Any]) -> None:
        self.array, self.keys = array, keys

    def __getitem__(self, key: Any) -> Any:
        self.keys.append(key)
        part = self.array[key]
        if type(part) is not Array:
            _copies.note_change()
        return part


class Loop:
    """The state of one run of a regular loop. A loop that is never watched runs as written."""

    def __init__(self, hooks: Any) -> None:
        self._hooks = hooks
        self._is_watching = self._has_jumped = False
        #: By site, for the watched rounds: the keys of a subscript, and what a statement has left.
        self._keys: dict[int, list[Any]] = defaultdict(list)
        self._left: dict[int, list[Any]] = defaultdict(list)
        #: By site, the shape that is subscripted and the entries that move.
        self._subscripts: dict[int, tuple[tuple[int, ...], tuple[int, ...]]] = {}
        self._sources: list[Value] = []
        self._containers: dict[int, Any] = {}
        self._waiting: list[Any] = []
        #: By site, what the rounds from the first watched one to the one before the last would have left.
        self._all: dict[int, Value] = {}
        self._count = 0
        self._read: set[Memory] = set()
        self._written: list[set[Memory]] = []

    def rounds(self, items: Iterator[Any], count: int, arrays: list[Array]) -> Iterator[Any]:
        try:
            yield from islice(items, 1)
            questions, self._is_watching = _engine.session().questions, True
            for item in islice(items, _WATCHED):
                self._written.append(set())
                self.resume()
                self._sources += [array._read() for array in arrays]
                yield item
                self._is_watching &= _copies.has_changed_nothing()
            _memory.watcher = None
            may_jump, self._is_watching = self._is_watching, False
            if may_jump and self._make_all_rounds(count, questions):
                self._has_jumped = True
                items = _advanced(items, self._count - _WATCHED)
                yield next(items)
                self._has_jumped = False
            self._sources, self._left, self._all, self._containers = [], defaultdict(list), {}, {}
            self._read, self._written = set(), []
            yield from items
        finally:
            _memory.watcher = None
            self.__init__(self._hooks)  # type: ignore[misc]

    def _make_all_rounds(self, count: int, questions: int) -> bool:
        try:
            within = [
                _rounds_within(shape, self._keys[site], moving)
                for site, (shape, moving) in self._subscripts.items()
            ]
            self._count = int(min([count - 1, *within])) - 1
            _require(self._count >= _FEWEST_ROUNDS // 2)
            self._require_separate_rounds()
            lazy = {
                site: [item._read() for item in left]
                for site, left in self._left.items()
                if type(left[0]) is Array
            }
            session = _engine.session()
            _require(session.questions == questions and lazy)
            self._all = {
                site: session.continued(values, self._count, self._sources) for site, values in lazy.items()
            }
        except (_Doubt, Unsupported, Misaligned):
            return False
        return True

    def _require_separate_rounds(self) -> None:
        """No round has seen what another wrote, and what is put into a list shares no memory."""
        targets = [a._place.memory if type(a) is Array else a for a in self._containers.values()]
        written = [memory for memories in self._written for memory in memories]
        listed = [
            item._place.memory
            for site, left in self._left.items()
            if type(self._containers[site]) is list
            for item in left
        ]
        for memories in (targets + written, targets + listed):
            _require(len(set(map(id, memories))) == len(memories))
        _require(
            all(
                memory not in self._read and not memory.rivals
                for memory in targets
                if isinstance(memory, Memory)
            )
        )
        _require(not any(memory.rivals for memory in written + listed))

    def _note(self, memory: Memory, is_write: bool) -> None:
        (self._written[-1] if is_write else self._read).add(memory)

    def _leave(self, site: int, container: Any, value: Any, is_regular: bool) -> None:
        """Notes what a statement leaves in `container`. Its own reads and writes are not watched."""
        _memory.watcher = None
        self._is_watching &= is_regular
        if self._is_watching:
            self._containers[site] = container
            if type(value) is Array:
                self._read.add(value._place.memory)
                # A list sees what is written to its item later.
                value = value if type(container) is list else _array.new(value._read())
            self._left[site].append(value)

    def _each(self, site: int) -> list[Array]:
        model, session = self._left[site][0], _engine.session()
        is_plain = (
            isinstance(model._place, Memory) or model.ndim < 2 or _layout.is_dense(model._place.shadow())
        )
        order = model._place.order if is_plain else _layout.UNKNOWN
        return [
            Array(Memory(session.subscript(self._all[site], i), order), model._is_scalar)
            for i in range(self._count)
        ]

    # The hooks.

    def __getitem__(self, key: Any) -> Any:
        return key

    def resume(self) -> None:
        if self._is_watching:
            _memory.watcher = self._note

    def place(self, site: int, value: Any) -> Any:
        self._is_watching &= type(value) in _INTEGERS
        return value

    def source(self, site: int, array: Any, moving: tuple[int, ...]) -> Any:
        self._is_watching &= type(array) is Array
        if not self._is_watching:
            return self._hooks.held(array)
        self._subscripts[site] = array.shape, moving
        self._sources.append(array._read())
        return _Source(array, self._keys[site])

    def term(self, site: int, total: Any, value: Any) -> Any:
        if self._is_watching:
            # Any object stands for a total that can't be written to, and so has no other name.
            is_number = type(total) is int or (type(total) is Array and total._is_scalar)
            self._leave(
                site, object() if is_number else total, value, type(total) is type(value) in (Array, int)
            )
        if not self._has_jumped:
            return value
        if type(value) is int:
            return value * (1 + self._count - _WATCHED)
        wide = np.result_type(total.dtype, value.dtype)
        return value.astype(wide) + _array.new(self._all[site])[_WATCHED:].astype(wide).sum(
            axis=0, dtype=wide
        )

    def append(self, site: int, items: Any, value: Any) -> None:
        if self._is_watching:
            self._leave(
                site, items, value, type(items) is list and type(value) is Array and value._place.is_writeable
            )
        if self._has_jumped:
            items[-_WATCHED:] = self._each(site)
        (items.append if self._is_watching else self._hooks.callee(items.append))(value)

    def items(self, site: int, value: Any) -> list[Any]:
        """The items to give a comprehension now. Those of watched rounds wait, as they may be replaced."""
        self.append(site, self._waiting, value)
        if self._is_watching:
            self.resume()
            return []
        ready, self._waiting = self._waiting, []
        return ready

    def part(self, site: int, whole: Any, key: Any, moving: tuple[int, ...], value: Any) -> Any:
        if self._is_watching:
            self._leave(site, whole, value, type(whole) is type(value) is Array and len(moving) == 1)
        if self._is_watching:
            self._is_watching = (
                value.ndim <= _layout.shadow_of(whole.shape)[key].ndim if _is_basic(key) else False
            )
            self._keys[site].append(key)
            self._subscripts[site] = whole.shape, moving
        if self._has_jumped:
            place = moving[0]
            first, second = map(_entries, self._keys[site][:2])
            rounds = _layout.slice_of(first[place], self._count, second[place] - first[place])
            key_of_all = (*first[:place], rounds, *first[place + 1 :])
            parts = whole[key_of_all]
            slices = [i for i, entry in enumerate(key_of_all) if type(entry) is slice]
            axis = slices.index(place) - (len(slices) if ... in first[:place] else 0)
            values = _array.new(self._all[site])
            np.moveaxis(parts, axis, 0)[...] = values[(slice(None), *[None] * (parts.ndim - values.ndim))]
        return value


def watched(loop: Loop, items: Any, kind: str) -> Iterator[Any] | None:
    """The items of a long loop over a range or over lazy arrays, without those that it can skip. `kind` is
    the name of the function that the script calls for them."""
    if type(items) is range:
        is_long = kind == "range" and len(items[:_FEWEST_ROUNDS]) == _FEWEST_ROUNDS
        return loop.rounds(iter(items), len(items[: sys.maxsize]), []) if is_long else None
    try:
        is_counted = kind == "enumerate" and type(items) is enumerate
        arrays = _arrays_behind(items.__reduce__()[1][0] if is_counted else items)
    except _Doubt:
        return None
    count = min(map(len, arrays))
    return loop.rounds(iter(items), count, arrays) if count >= _FEWEST_ROUNDS else None
