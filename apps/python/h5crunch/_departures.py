"""Where a function of the table departs from NumPy's or SciPy's, these close the gap or refuse the call."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _calls, _engine, _host, _making, _operands
from ._array import Array
from ._calls import recorded, rule
from ._convolving import with_nan
from ._core import Unsupported, Value
from ._memory import LateMemory

_MOST_ROLLED_BY_PLACES = 1 << 20


def _passing_nan(path: str, a: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A matrix with a NaN fails in the table, while NumPy gives NaN for it. Gaps in a file make such ones."""
    is_suspect = _engine.is_running_script and np.ndim(a) >= 2 and np.shape(a)[-1] == np.shape(a)[-2] > 0
    if not is_suspect or type(a) is not Array or a.dtype.kind not in "fc":
        return recorded(path, (a, *args), kwargs)
    has_nan: Any = np.isnan(a).any((-2, -1))
    unit = recorded("numpy.eye", a.shape[-1:], {"dtype": a.dtype})
    x = recorded(path, (np.where(has_nan[..., None, None], unit, a), *args), kwargs)
    has_vector = any(np.ndim(b) == 1 for b in (*args, *kwargs.values()))
    return with_nan(x, has_nan[..., None] if has_vector else has_nan[..., None, None])


def _in_lapacks_type(path: str, a: Any, *args: Any, **kwargs: Any) -> Any:
    """SciPy takes integers of up to 16 bits in single precision, and NumPy in double."""
    a = _making.asarray(a)
    return recorded(path, (a.astype(np.float32) if a.itemsize <= 2 else a, *args), kwargs)


def _of_samples(path: str, x: Any, *args: Any, **kwargs: Any) -> Any:
    if type(x) is Array and x.size == 0:
        raise Unsupported("SciPy has shapes of its own for empty results")
    return recorded(path, (x, *args), kwargs)


for _name in ("numpy.linalg.inv", "numpy.linalg.solve"):
    rule(_name)(functools.partial(_passing_nan, _name))
for _name in ("cholesky", "inv", "qr", "svd", "svdvals"):
    rule(f"scipy.linalg.{_name}")(functools.partial(_in_lapacks_type, f"scipy.linalg.{_name}"))
for _name in ("welch", "periodogram", "spectrogram", "stft"):
    rule(f"scipy.signal.{_name}")(functools.partial(_of_samples, f"scipy.signal.{_name}"))


def _require_no_batch(*arrays: Any) -> None:
    if any(np.ndim(array) > 2 for array in arrays):
        raise Unsupported("NumPy takes no more than two axes here")


@rule("numpy.linalg.lstsq")
def _lstsq(a: Any, b: Any, rcond: Any = None) -> tuple[Any, ...]:
    _require_no_batch(a, b)
    x, squares, rank, values = recorded("numpy.linalg.lstsq", (a, b, rcond), {})
    rows, columns = np.shape(a)

    def residuals() -> Value:
        return squares.reshape(-1)[: None if rows > columns and rank == columns else 0]._read()

    return x, Array(LateMemory(residuals)), rank.astype(np.int32), values


def _of_one_matrix(path: str, m: Any, /, *args: Any, **kwargs: Any) -> Any:
    _require_no_batch(m)
    return recorded(path, (m, *args), kwargs)


for _name in ("numpy.cov", "numpy.corrcoef"):
    rule(_name)(functools.partial(_of_one_matrix, _name))


@rule("numpy.interp")
def _interp(x: Any, xp: Any, fp: Any, *args: Any, **kwargs: Any) -> Any:
    result = recorded("numpy.interp", (x, xp, fp, *args), kwargs)
    places = _making.asarray(xp) if _operands.has_lazy((xp,)) else np.asarray(xp)
    if (places[..., 1:] < places[..., :-1]).any():
        raise Unsupported("its xp falls")
    return result


@rule("numpy.average")
def _average(a: Any, axis: Any = None, weights: Any = None, returned: bool = False, **kwargs: Any) -> Any:
    """Where the weights sum to zero, the table gives NaN."""
    means, totals = recorded("numpy.average", (a, axis, weights, True), kwargs)
    is_lazy = _operands.has_lazy((weights,))
    if weights is not None and (not is_lazy or _engine.is_running_script):
        own_axis = axis if np.shape(weights) == np.shape(a) else None
        is_zero = (totals if is_lazy else np.sum(weights, own_axis, totals.dtype)) == 0
        _host.raise_if(is_zero.any(), ZeroDivisionError("Weights sum to zero, can't be normalized"))
    return (means, totals) if returned else means


def _truth(path: str, /, *args: Any, **kwargs: Any) -> Any:
    """NumPy gives Python's own `bool`."""
    truth = recorded(path, args, kwargs)
    return bool(truth) if _engine.is_running_script and not _engine.is_explaining else truth


for _name in ("numpy.allclose", "numpy.array_equal"):
    rule(_name)(functools.partial(_truth, _name))


@rule("numpy.roll")
def _roll(a: Any, shift: Any, axis: Any = None) -> Any:
    """The table needs the shifts as numbers. A loop that aligns frames would then wait for each of them."""
    shifts, axes = (item if isinstance(item, (tuple, list)) else [item] for item in (shift, axis))
    is_lazy = all(type(one) is Array and not one.shape and one.dtype == np.intp for one in shifts)
    if (
        not is_lazy
        or axis is None
        or len(shifts) != len(axes)
        or not 0 < np.size(a) <= _MOST_ROLLED_BY_PLACES
    ):
        return recorded("numpy.roll", (a, shift, axis), {})
    for one, along in zip(shifts, axes, strict=True):
        length = np.shape(a)[np.lib.array_utils.normalize_axis_index(along, np.ndim(a))]
        a = recorded("numpy.take", (a, (np.arange(length) - one) % length, along), {})
    return a


def _renaming_x(path: str) -> Callable[..., Any]:
    """The table names the first parameter as NumPy does."""
    return lambda x, *args, **kwargs: _calls.recorded(path, (x, *args), kwargs)


for _name in ("fft", "ifft", "rfft", "irfft"):
    for _suffix in ("", "2", "n"):
        rule(f"scipy.fft.{_name}{_suffix}")(_renaming_x(f"scipy.fft.{_name}{_suffix}"))


def _nan_quantiles(path: str, a: Any, q: Any, *args: Any, **kwargs: Any) -> Any:
    if np.ndim(q) > 1:
        raise Unsupported("NumPy may put the later axes of q last")
    return recorded(path, (a, q, *args), kwargs)


for _name in ("numpy.nanquantile", "numpy.nanpercentile"):
    rule(_name)(functools.partial(_nan_quantiles, _name))


@rule("scipy.ndimage.median_filter")
def _median_filter(input: Any, size: Any = None, footprint: Any = None, *args: Any, **kwargs: Any) -> Any:
    if np.ndim(input) == 1 and footprint is not None and not np.all(footprint):
        raise Unsupported("some versions of SciPy ignore the holes in the footprint of a single axis")
    return recorded("scipy.ndimage.median_filter", (input, size, footprint, *args), kwargs)


def _cosine(path: str, x: Any, *args: Any, orthogonalize: Any = None, **kwargs: Any) -> Any:
    if orthogonalize is not None and np.iscomplexobj(x):
        raise Unsupported("SciPy ignores orthogonalize for complex numbers")
    return recorded(path, (x, *args), {**kwargs, "orthogonalize": orthogonalize})


for _name in ("dct", "idct", "dst", "idst", "dctn", "idctn", "dstn", "idstn"):
    rule(f"scipy.fft.{_name}")(functools.partial(_cosine, f"scipy.fft.{_name}"))


@rule("scipy.fftpack.fft")
def _old_fft(x: Any, n: Any = None, axis: int = -1, overwrite_x: bool = False) -> Any:
    return recorded("scipy.fft.fft", (x, n, axis), {})


@rule("scipy.fftpack.ifft")
def _old_ifft(x: Any, n: Any = None, axis: int = -1, overwrite_x: bool = False) -> Any:
    return recorded("scipy.fft.ifft", (x, n, axis), {})
