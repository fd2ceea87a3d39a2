"""SciPy's functions for lazy arrays, in programs that `h5crunch run` doesn't start."""

from . import fft, linalg, ndimage, signal

__all__ = ["fft", "linalg", "ndimage", "signal"]
