"""Host calls whose operands don't fit the memory, but which need only a part or a summary at a time."""

import functools
import math
from typing import Any

import numpy as np

from . import _calls, _engine, _host, _making
from ._array import Array
from ._calls import rule
from ._core import Unsupported


def _require_large(*arrays: Array) -> None:
    if _host.fits([sum(array.nbytes for array in arrays)], 1):
        raise Unsupported("the host can take it whole")


def _on_host(path: str, *args: Any, **kwargs: Any) -> Any:
    return _host.call(path, _calls.function_at(path), args, kwargs, "even what it needs of them is too large")


@rule("scipy.signal.find_peaks")
def _find_peaks(x: Any, height: Any = None, *, distance: Any = None) -> tuple[Any, dict[str, Any]]:
    """SciPy gets the samples that reach the `height`, with their neighbours."""
    x, path = _making.asarray(x), "scipy.signal.find_peaks"
    _require_large(x)
    if x.ndim != 1 or height is None or isinstance(height, tuple) or np.ndim(height) != 0:
        raise Unsupported("it streams only with one number for its height")
    height = float(height)
    is_high = np.pad(x.astype(np.float64) >= height, 1)
    places = np.flatnonzero(is_high[:-2] | is_high[1:-1] | is_high[2:])
    found, properties = _host.computed(_on_host(path, x[places], height))
    peaks, heights = _host.computed(places[found]), properties["peak_heights"]
    if distance is not None and len(peaks) > 0:
        # The same peaks in a row that has no more room between them than matters.
        closer = np.cumsum(np.minimum(np.diff(peaks, prepend=0), math.ceil(distance) + 1))
        if not _host.fits([closer[-1]], 8):
            raise Unsupported("too many of its samples are high")
        row = np.full(closer[-1] + 2, -np.inf)
        row[closer] = heights
        chosen = np.searchsorted(closer, _calls.function_at(path)(row, distance=distance)[0])
        peaks, heights = peaks[chosen], heights[chosen]
    return peaks, {"peak_heights": heights}


@rule("scipy.stats.ttest_ind")
def _ttest_ind(
    a: Any, b: Any, *, axis: Any = 0, equal_var: bool = True, alternative: str = "two-sided"
) -> Any:
    samples = [_making.asarray(a), _making.asarray(b)]
    _require_large(*samples)
    summaries = [
        part
        for x in samples
        for part in (x.mean(axis), x.std(axis, ddof=1), x.size if axis is None else x.shape[axis])
    ]
    return _on_host("scipy.stats.ttest_ind_from_stats", *summaries, equal_var, alternative)


def _extremes_at(ufunc: np.ufunc, /, a: Any, indices: Any, b: Any) -> None:
    """NumPy gets the indices and their values piece by piece."""
    *key, values = rows = [
        _making.asarray(one) for one in (*(indices if type(indices) is tuple else [indices]), b)
    ]
    _require_large(*rows)
    if (
        len(key) != a.ndim
        or any(row.ndim != 1 or row.shape != values.shape for row in rows)
        or bool in [one.dtype for one in key]
    ):
        raise Unsupported("it streams only with a row of indices for each axis, and a row of values")
    step = _engine.session().memory // 2 // sum(row.itemsize for row in rows)
    rows = [row.copy() for row in rows]
    for start in range(0, len(values), step):
        *places, part = (row[start : start + step] for row in rows)
        _host.call(f"numpy.{ufunc.__name__}.at", ufunc.at, (a, tuple(places), part), {})


for _ufunc in (np.maximum, np.minimum, np.fmax, np.fmin):
    rule(f"numpy.{_ufunc.__name__}.at")(functools.partial(_extremes_at, _ufunc))
