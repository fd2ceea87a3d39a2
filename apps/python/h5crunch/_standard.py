"""The functions of the array API standard whose parameters or results differ from NumPy's."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _calls, _engine, _making
from ._array import Array


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """As `asarray`."""
    return _making.asarray(x, device=device, copy=copy)


def clip(x: Any, /, min: Any = None, max: Any = None) -> Array:
    """Kept within bounds."""
    return _making.asarray(x).clip(min, max)


def sort(x: Any, /, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Array:
    """In order along an axis."""
    rising = _calls.dispatch("numpy.sort", (_making.asarray(x), axis), {"stable": stable})
    return _calls.dispatch("numpy.flip", (rising, axis), {}) if descending else rising


def argsort(x: Any, /, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Array:
    """The places that would sort an axis."""
    x = _making.asarray(x)
    if not descending:
        return _calls.dispatch("numpy.argsort", (x, axis), {"stable": stable})
    # Equal elements keep their order.
    places = argsort(_calls.dispatch("numpy.flip", (x, axis), {}), axis, stable=stable)
    return x.shape[axis] - 1 - _calls.dispatch("numpy.flip", (places, axis), {})


def meshgrid(*arrays: Any, indexing: str = "xy") -> list[Array]:
    """The coordinates of a grid."""
    return list(_calls.dispatch("numpy.meshgrid", list(map(_making.asarray, arrays)), {"indexing": indexing}))


def broadcast_arrays(*arrays: Any) -> list[Array]:
    """All in one shape."""
    return list(_calls.dispatch("numpy.broadcast_arrays", list(map(_making.asarray, arrays)), {}))


def finfo(type: Any, /) -> SimpleNamespace:
    """The limits of a floating type, as Python's numbers."""
    info = _calls.dispatch("numpy.finfo", (type,), {})
    limits = {name: float(getattr(info, name)) for name in ("eps", "max", "min", "smallest_normal")}
    return SimpleNamespace(bits=info.bits, dtype=info.dtype, **limits)


def fftfreq(n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None) -> Array:
    """The frequencies of `fft`."""
    return _making.asarray(_calls.dispatch("numpy.fft.fftfreq", (n, d), {}), dtype, device=device)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Array:
    """The frequencies of `rfft`."""
    return _making.asarray(_calls.dispatch("numpy.fft.rfftfreq", (n, d), {}), dtype, device=device)


class Info:
    """NumPy's answers, but for the device."""

    def capabilities(self) -> Any:
        return np.__array_namespace_info__().capabilities()

    def default_device(self) -> str:
        return _engine.device()

    def devices(self) -> list[str]:
        return [_engine.device()]

    def default_dtypes(self, *, device: str | None = None) -> Any:
        _engine.require_device(device)
        return np.__array_namespace_info__().default_dtypes()

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> Any:
        _engine.require_device(device)
        return np.__array_namespace_info__().dtypes(kind=kind)
