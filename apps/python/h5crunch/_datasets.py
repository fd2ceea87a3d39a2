"""Streams the datasets that a script reads with h5py.

    with h5py.File("scan.h5") as file:
        frames = file["frames"][:]

A large read gives a lazy array of the stored numbers, and any other is left to h5py. In Python the script now
has a copy, and may overwrite or remove the file. So the engine copies the datasets before that happens.
"""

import os
import sys
from typing import Any

import numpy as np

from . import _array, _engine, _layout
from ._array import Array
from ._core import InputError, Value

#: NumPy is faster than planning kernels for less, as in a loop over single frames.
_LEAST_BYTES = 4 << 20
_MOST_REMEMBERED = 8
#: An address gives these a meaning.
_SPECIAL = frozenset("*?[]{}:\\")
#: By Python's audit events, how many of their first arguments are paths that change.
_CHANGING = {"open": 1, "os.remove": 1, "os.rename": 2, "os.truncate": 1, "shutil.rmtree": 1}

#: A forked process can't use the engine, so a script that may start some reads as it always did.
may_fork = False
#: Those that lazy arrays have come from.
_files: set[str] = set()
_is_auditing = False
#: The datasets that were read last, by address and version. A second read opens the whole of one.
_recent: dict[tuple[Any, ...], Value | None] = {}


def is_dataset(thing: Any) -> bool:
    return type(thing).__name__ == "Dataset" and type(thing).__module__.startswith("h5py.")


def _file_of(dataset: Any) -> str | None:
    """None unless the engine would read the same numbers from it as h5py."""
    file = dataset.file
    is_plain = file.mode == "r" and file.driver == "sec2" and not file.swmr_mode and not dataset.external
    is_reversed = "MATLAB_class" in dataset.attrs or "--column-major" in _engine.command_line
    if not is_plain or is_reversed or not dataset.name or not _engine.has_type(dataset.dtype):
        return None
    path = os.readlink(f"/proc/self/fd/{file.id.get_vfd_handle()}")
    return path if _SPECIAL.isdisjoint(path + dataset.name) else None


def box_of(key: Any, shape: _layout.Shape) -> tuple[list[range], tuple[Any, ...]] | None:
    """The places that a key of integers and slices takes along each axis, and the key that then drops the
    axes of the integers. None for any other key, and for one that h5py refuses."""
    entries = list(key) if type(key) is tuple else [key]
    if not all(
        entry is ... or type(entry) in (slice, int) or isinstance(entry, np.integer) for entry in entries
    ):
        return None
    at = entries.index(...) if ... in entries else len(entries)
    entries[at : at + 1] = [slice(None)] * (len(shape) - len(entries) + (at < len(entries)))
    try:
        picked = [range(length)[entry] for length, entry in zip(shape, entries, strict=True)]
    except (IndexError, TypeError, ValueError):
        return None
    box = [one if type(one) is range else range(one, one + 1) for one in picked]
    rest = tuple(slice(None) if type(one) is range else 0 for one in picked)
    return (box, rest) if all(one.step > 0 for one in box) else None


def _opened(address: str, shape: _layout.Shape) -> Value:
    value = _engine.session().open(address, ["--raw", "--gaps", "fill"])
    if value.shape != shape:
        raise InputError("netCDF gives it another shape")
    # The names and units of its axes mean nothing to h5py.
    return _engine.call("numpy.array", value)


def _part(path: str, dataset: Any, box: list[range]) -> Value:
    address, status = f"{path}:{dataset.name}", os.stat(path)
    version = (address, status.st_ino, status.st_size, status.st_mtime_ns)
    if version not in _recent:
        if len(_recent) == _MOST_REMEMBERED:
            del _recent[next(iter(_recent))]
        _recent[version] = None
        slices = ",".join(f"{one.start}:{one.stop}:{one.step}" for one in box)
        return _opened(f"{address}[{slices}]", tuple(map(len, box)))
    whole = _recent[version] = _recent[version] or _opened(address, dataset.shape)
    return _engine.session().subscript(whole, tuple(slice(one.start, one.stop, one.step) for one in box))


def lazily_read(dataset: Any, key: Any) -> Array | None:
    """`dataset[key]`, or None if that is better left to h5py."""
    if may_fork or not dataset.shape or dataset.nbytes < _LEAST_BYTES:
        return None
    box, rest = box_of(key, dataset.shape) or ([range(0)], ())
    if np.prod(list(map(len, box))) * dataset.dtype.itemsize < _LEAST_BYTES or not (
        path := _file_of(dataset)
    ):
        return None
    try:
        value = _part(path, dataset, box)
    except (InputError, OSError):
        return None
    if _engine.DTYPES[value.dtype].kind != dataset.dtype.kind:
        return None
    _watch(path)
    return _array.new(_engine.session().subscript(value, rest))


def as_operand(thing: Any) -> Any:
    """NumPy and SciPy read all of a dataset that they are given."""
    lazy = lazily_read(thing, ()) if is_dataset(thing) else None
    return thing if lazy is None else lazy


def _watch(path: str) -> None:
    global _is_auditing
    _files.add(path)
    if not _is_auditing:
        _is_auditing = True
        sys.addaudithook(_audit)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event in _CHANGING and (event != "open" or args[2] & (os.O_WRONLY | os.O_RDWR)):
        for path in args[: _CHANGING[event]]:
            before_change_of(path)


def before_change_of(path: Any) -> None:
    """Of a file, or of a folder with all that is in it."""
    if not _files or not isinstance(path, (str, bytes, os.PathLike)):
        return
    real = os.path.realpath(os.fsdecode(path))
    for file in [file for file in _files if file == real or file.startswith(real + os.sep)]:
        _files.remove(file)
        _recent.clear()
        _engine.session().let_go_of(file)


def before_opening(name: Any = None, mode: Any = "r", *args: Any, **kwargs: Any) -> None:
    """It has the arguments of `h5py.File`, which raises no audit event."""
    if mode != "r":
        before_change_of(name)
