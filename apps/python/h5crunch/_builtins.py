"""Python's own functions of a sequence. They would take a long lazy row element by element."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _copies, _host
from ._array import Array

_SHORTEST_ROW = 64


def _extreme(of_numbers: Callable[[Array], Any], row: Array) -> Any:
    """No comparison replaces a NaN that comes first, and no later one is taken."""
    first: Any = row[0]
    return np.where(first != first, first, of_numbers(row))[()]


def _on_host(function: Any, row: Array) -> Any:
    return _host.call(function.__name__, lambda values: [function(values)], (row,), {}, may_write=False)[0]


_OF_ROWS: dict[Any, Callable[[Any], Any]] = {
    max: functools.partial(_extreme, np.nanmax),
    min: functools.partial(_extreme, np.nanmin),
    sum: lambda row: row.sum(dtype=np.result_type(0, row.dtype)),
    any: lambda row: bool(row.any()),
    all: lambda row: bool(row.all()),
    **{function: functools.partial(_on_host, function) for function in (sorted, set, frozenset)},
}


def _replacement(function: Any) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        row = args[0] if len(args) == 1 and not kwargs else None
        if type(row) is Array and row.ndim == 1 and len(row) >= _SHORTEST_ROW:
            return _OF_ROWS[function](row)
        # It may run a generator or a key, which may write to plain arrays.
        _copies.distrust()
        return function(*args, **kwargs)

    return call


#: By the ids of the functions that they stand for.
REPLACEMENTS = {id(function): _replacement(function) for function in _OF_ROWS}
