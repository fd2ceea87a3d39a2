"""Functions that the table lacks, as a few calls of those that it has."""

import functools
import itertools
from typing import Any

import numpy as np

from . import _host, _making
from ._calls import rule
from ._core import Unsupported


@rule("numpy.packbits")
def _packbits(a: Any, /, axis: Any = None, bitorder: str = "big") -> Any:
    if a.dtype.kind not in "biu" or bitorder not in ("big", "little") or not a.size or not a.ndim:
        raise Unsupported("it packs booleans and integers")
    bits = np.moveaxis(a.ravel() if axis is None else a, axis or 0, -1) != 0
    bits = np.pad(bits, [(0, 0)] * (bits.ndim - 1) + [(0, -bits.shape[-1] % 8)])
    weights = 1 << np.arange(8, dtype=np.uint8)[:: 1 if bitorder == "little" else -1]
    packed = (bits.reshape(*bits.shape[:-1], -1, 8) * weights).sum(-1, dtype=np.uint8)
    return np.moveaxis(packed, -1, axis or 0).copy()


def _running_extremes(ufunc: np.ufunc, lines: Any) -> Any:
    """Along the first axis. Each block is scanned by itself, and then takes in the earlier ones."""
    length, block = len(lines), min(len(lines), 8)
    padded = np.concatenate([lines, *[lines[-1:]] * (-length % block)])
    columns = list(itertools.accumulate((padded[i::block] for i in range(block)), ufunc))
    if length > block:
        ends = _running_extremes(ufunc, columns[-1])
        before = np.concatenate([lines[:1], ends[:-1]])
        columns = [ufunc(before, column) for column in columns]
    return np.stack(columns, 1).reshape(-1, *lines.shape[1:])[:length]


def _accumulate(ufunc: np.ufunc, /, array: Any, axis: int = 0) -> Any:
    array = _making.asarray(array)
    if _host.fits(array.shape, array.itemsize):
        raise Unsupported("NumPy is faster, as it can take it whole")
    return np.moveaxis(_running_extremes(ufunc, np.moveaxis(array, axis, 0)), 0, axis).copy()


for _ufunc in (np.maximum, np.minimum, np.fmax, np.fmin):
    rule(f"numpy.{_ufunc.__name__}.accumulate")(functools.partial(_accumulate, _ufunc))
