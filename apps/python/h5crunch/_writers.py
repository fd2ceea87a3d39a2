"""Lets a script write a lazy array that doesn't fit the memory with NumPy or h5py, a slab at a time."""

import math
import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _datasets, _engine, _host, _operands
from ._array import Array
from ._calls import rule
from ._core import Unsupported

_LARGEST_SLAB = 256 << 20


def _is_large(item: Any) -> bool:
    return type(item) is Array and not _host.fits(item.shape, item.itemsize)


def _slabs(name: str, array: Array, chunks: Any = None) -> Iterator[tuple[tuple[slice, ...], NDArray[Any]]]:
    """Each with its place, in C's order. They end on the borders of `chunks` if they can."""
    _engine.session().note_host_call(name)
    room = min(_engine.session().memory // 4, _LARGEST_SLAB) // array.itemsize
    axis = next(axis for axis in range(array.ndim) if math.prod(array.shape[axis + 1 :]) <= room)
    step = room // math.prod(array.shape[axis + 1 :])
    if chunks and step > chunks[axis]:
        step -= step % chunks[axis]
    for outer in np.ndindex(array.shape[:axis]):
        for start in range(0, array.shape[axis], step):
            key = (*(slice(i, i + 1) for i in outer), slice(start, start + step))
            yield key, _host.computed(array[key])


# NumPy's files.


def _for_writing(file: Any, ending: str = "") -> Any:
    if hasattr(file, "write"):
        return nullcontext(file)
    return open(os.fspath(file).removesuffix(ending) + ending, "wb")


def _write_npy(name: str, file: Any, item: Any) -> None:
    if not _is_large(item):
        return np.lib.format.write_array(file, np.asanyarray(_host.computed(item)))
    header = {"descr": np.lib.format.dtype_to_descr(item.dtype), "fortran_order": False, "shape": item.shape}
    np.lib.format.write_array_header_1_0(file, header)
    for _, slab in _slabs(name, item):
        file.write(slab.data.cast("B") if slab.dtype.kind != "c" else slab.tobytes())


@rule("numpy.save")
def _save(file: Any, arr: Any, allow_pickle: bool = True) -> None:
    if not _is_large(arr):
        raise Unsupported("it streams only one lazy array")
    with _for_writing(file, ".npy") as opened:
        _write_npy("numpy.save", opened, arr)


def _save_several(name: str, compression: int, /, file: Any, *args: Any, **named: Any) -> None:
    items = named | {f"arr_{i}": item for i, item in enumerate(args)}
    needed = sum(array.nbytes for array in _operands.lazy_among(items))
    if _host.fits([needed], 1) or "allow_pickle" in named or len(items) < len(named) + len(args):
        raise Unsupported("it streams only with arrays as its arguments")
    _engine.session().note_host_call(name)
    with _for_writing(file, ".npz") as opened, zipfile.ZipFile(opened, "w", compression) as archive:
        for key, item in items.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                _write_npy(name, member, item)


rule("numpy.savez")(partial(_save_several, "numpy.savez", zipfile.ZIP_STORED))
rule("numpy.savez_compressed")(partial(_save_several, "numpy.savez_compressed", zipfile.ZIP_DEFLATED))


@rule("numpy.ndarray.tofile")
def _tofile(array: Array, fid: Any) -> None:
    if not _is_large(array):
        raise Unsupported("NumPy can take it whole")
    with _for_writing(fid) as opened:
        for _, slab in _slabs("numpy.ndarray.tofile", array):
            slab.tofile(opened)


# h5py's.


def _fill(name: str, dataset: Any, box: list[range], values: Array) -> None:
    for key, slab in _slabs(name, values, dataset.chunks):
        part = [one[own] for one, own in zip(box, key, strict=False)] + box[len(key) :]
        dataset[tuple(slice(one.start, one.stop, one.step) for one in part)] = slab


def create_dataset(
    group: Any, /, name: Any, shape: Any = None, dtype: Any = None, data: Any = None, **options: Any
) -> Any:
    path = f"h5py.{type(group).__name__}.create_dataset"
    if not _is_large(data):
        return _host.call(path, group.create_dataset, (name, shape, dtype, data), options, may_write=False)
    data = data if shape is None else data.reshape(shape)
    dataset = group.create_dataset(name, data.shape, data.dtype if dtype is None else dtype, **options)
    _fill(path, dataset, list(map(range, data.shape)), data)
    return dataset


def assign(target: Any, key: Any, value: Any) -> None:
    """`target[key] = value`, for a dataset, a group or attributes."""
    name = f"h5py.{type(target).__name__}.__setitem__"
    if _is_large(value) and isinstance(target, sys.modules["h5py"].Group):
        create_dataset(target, key, data=value)
    elif _is_large(value) and _datasets.is_dataset(target) and (box := _box_for(target, key, value)):
        _fill(name, target, box, value.reshape(tuple(map(len, box))))
    else:
        _host.call(name, target.__setitem__, (key, value), {}, may_write=False)


def _box_for(dataset: Any, key: Any, value: Array) -> list[range] | None:
    """None unless `value` fills it without broadcasting."""
    box, rest = _datasets.box_of(key, dataset.shape) or ([], ())
    shape = tuple(len(one) for one, entry in zip(box, rest, strict=True) if entry != 0)
    return box if shape == value.shape else None
