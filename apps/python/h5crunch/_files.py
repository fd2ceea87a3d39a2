"""Opens and saves HDF5 datasets, with the options of the command."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _array, _engine, _making, _operands
from ._array import Array
from ._core import Session


def _words(options: Mapping[str, Any]) -> list[str]:
    """`by_position=True, concat="time"` becomes `--by-position --concat time`."""
    words = []
    for name, value in options.items():
        if value is not None and value is not False:
            words += ["--" + name.replace("_", "-")] + ([] if value is True else [str(value)])
    return words


def configure(
    *, memory: int | str | None = None, threads: int | None = None, device: str | None = None
) -> None:
    """Sets the command's `--memory`, `--threads` and `--device` for this process, before its first array."""
    if _engine.has_started():
        raise RuntimeError("h5crunch has started already; call configure before anything else of it")
    _engine.start(Session(_words({"memory": memory, "threads": threads, "device": device})))


def open(address: str | os.PathLike[str], **options: Any) -> Array:
    """The dataset at an address such as "run/*.h5:/pressure". No element is read yet.

    The options are those of the command for inputs, as in `concat="time"` or `raw=True`. Writing to the array
    never changes the file.
    """
    return _array.new(_engine.session().open(os.fspath(address), _words(options)))


def save(address: str | os.PathLike[str], result: Any = None, /, **named: Any) -> dict[str, Any]:
    """Computes arrays in one job, streams them into a file, and returns the job's report.

    `save("out.h5", a)` writes `/result`, and `save("out.h5", power=a, phase=b)` or a dict writes those names.
    A keyword that is no array is an option of the command, as in `force=True` or `shard="0/4"`.
    """
    import json

    def is_array(item: Any) -> bool:
        return (
            isinstance(item, (np.ndarray, np.generic, list))
            or type(item) is Array
            or _operands.is_foreign(item)
        )

    arrays = {name: item for name, item in named.items() if is_array(item)}
    words = _words({name: item for name, item in named.items() if name not in arrays})
    if result is None or isinstance(result, Mapping):
        results: Any = {name: _making.to_save(item) for name, item in {**(result or {}), **arrays}.items()}
    elif arrays:
        raise TypeError("save takes either one array, or arrays with names")
    else:
        results = _making.to_save(result)
    return json.loads(_engine.session().save(os.fspath(address), results, words))
