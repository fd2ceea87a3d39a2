"""Spares a script's loop the comparison of a large plain array with its copy in each round.

    for frame in frames:
        total += (frame - dark) * gain

The engine keeps one copy of `dark`, but it would have to read both through to see that they are still equal.
That takes longer than a GPU needs for the frame. So a copy stands for its array from one round to the next,
until anything runs that might write to a plain array: the hooks call `distrust` for each such assignment or
call. Only the operators and properties of other libraries pass no hook, and a sample of the elements watches
for those.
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
#: By an array's address and layout: the array, which keeps that address taken, its sample and its copy.
_known: dict[tuple[Any, ...], tuple[NDArray[Any], bytes, Value]] = {}


def distrust() -> None:
    """Holds until the next round begins."""
    global _is_trusting
    if _is_trusting:
        _is_trusting = False
        _known.clear()


def note_change() -> None:
    """To a list or a dict. That leaves the copies good, but the next round may differ from this one."""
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
    sample = array.flat[:: array.size // _SAMPLED | 1].tobytes()
    if key not in _known or _known[key][1] != sample:
        if len(_known) >= _MOST_COPIES:
            _known.clear()
        _known[key] = array, sample, copy(array)
    return _known[key][2]
