"""Spares a script's loop the comparison of a large plain array with its copy in each round.

    for frame in frames:
        total += (frame - dark) * gain

The engine keeps one copy of `dark`, but it would have to read both through to see that they are still equal.
That takes longer than a GPU needs for the frame. So a copy stands for its array from one round to the next,
until anything runs that might write to a plain array: the hooks call `distrust` for each such assignment or
call. Only the operators and properties of other libraries pass no hook. So a copy that has stood for its
array is compared with it in full when it is dropped, and the script fails if they differ.
"""

import threading
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import Value

_LEAST_BYTES = 1 << 16
_MOST_COPIES = 16
_SAMPLED = 64

#: How many of those of `rounds_of` are running.
open_loops = 0
_is_trusting = False
_has_changed = False
#: By an array's address and layout.
_known: dict[tuple[Any, ...], "_Copy"] = {}
#: It stays, since Python ignores what is raised as a loop is left early.
_has_missed_a_write = False


class _Copy:
    def __init__(self, array: NDArray[Any], value: Value) -> None:
        #: It keeps its address taken.
        self.array = array
        self.value = value
        self.sample = _sample_of(array)
        #: What the array held when `value` was made. None while that hasn't stood for it.
        self.elements: bytes | None = None

    def drop(self) -> None:
        global _has_missed_a_write
        _has_missed_a_write |= self.elements is not None and self.elements != self.array.tobytes()


def _sample_of(array: NDArray[Any]) -> bytes:
    return array.flat[:: array.size // _SAMPLED | 1].tobytes()


def require_no_missed_write() -> None:
    if _has_missed_a_write:
        raise ValueError(
            "a property or an operator of another library has changed a plain array within a loop, where "
            "h5crunch had taken it to stay the same; give the lazy arrays a .copy() of it in each round"
        )


def _drop_all() -> None:
    while _known:
        _known.popitem()[1].drop()
    require_no_missed_write()


def distrust() -> None:
    """Notes that a plain array may have been written. No copy is reused until the next round begins."""
    global _is_trusting
    if _is_trusting:
        _is_trusting = False
        _drop_all()


def note_change() -> None:
    """Notes a change to a list or a dict. The copies stay good, but the next round may differ from this."""
    global _has_changed
    _has_changed = True


def has_changed_nothing() -> bool:
    return _is_trusting and not _has_changed


def _next_round(item: Any) -> Any:
    global _is_trusting, _has_changed
    _has_changed = False
    _is_trusting = threading.active_count() == 1
    return item


def rounds_of(items: Iterable[Any]) -> Iterator[Any]:
    """For a loop whose `items` come without any code that might write. It holds none of them, since that
    would keep a plain array from being adopted."""
    global open_loops
    open_loops += 1
    try:
        yield from map(_next_round, items)
    finally:
        open_loops -= 1
        distrust()


def is_worth_keeping(array: NDArray[Any]) -> bool:
    if not _is_trusting or array.nbytes < _LEAST_BYTES:
        return False
    # Another process may write to memory that NumPy doesn't own.
    owner = array if array.base is None else array.base
    return type(owner) is np.ndarray and owner.flags.owndata


def kept(array: NDArray[Any], copy: Any) -> Value:
    """What `copy(array)` gave in an earlier round, if that still holds."""
    key = (array.ctypes.data, array.shape, array.strides, array.dtype)
    last = _known.get(key)
    is_alike = last is not None and last.sample == _sample_of(array)
    if last and is_alike and last.elements is not None:
        return last.value
    if last:
        last.drop()
        require_no_missed_write()
    elif len(_known) >= _MOST_COPIES:
        _drop_all()
    new = _known[key] = _Copy(array, copy(array))
    # Most arrays are temporary, and a buffer that is filled anew has another sample in each round.
    new.elements = array.tobytes() if is_alike else None
    return new.value
