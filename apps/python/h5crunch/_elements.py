"""Speeds up a script that goes through a small array element by element, and asks about each.

    for peak in peaks:
        if heights[peak] > 3: ...

After a few rounds the whole array is computed, and its further elements are NumPy's own scalars.
"""

from typing import Any

from numpy.typing import NDArray

from . import _engine, _host
from ._array import Array

_ROUNDS = 3
_MOST_BYTES = 1 << 23


class Visits:
    """Counts how often a script has taken single elements of an array since it was last written."""

    def __init__(self, version: int) -> None:
        self.version = version
        self.questions = _host.questions
        self.rounds = 0
        self.known: NDArray[Any] | None = None


def visit(array: Array) -> NDArray[Any] | None:
    """Notes that an element is taken, and returns all of them once that has become worth it."""
    version, visits = array._place.memory.version, array._visits
    if visits is None or visits.version != version:
        visits = array._visits = Visits(version)
    elif visits.known is None and visits.questions != _host.questions:
        visits.questions = _host.questions
        visits.rounds += 1
        if visits.rounds == _ROUNDS and array.nbytes <= min(_MOST_BYTES, _engine.session().memory // 4):
            visits.known = _host.computed(array)
    return visits.known
