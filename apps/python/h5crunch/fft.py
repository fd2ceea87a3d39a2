"""`numpy.fft`, for lazy arrays."""

from ._namespace import mirror
from ._standard import fftfreq, rfftfreq

__all__ = ["fftfreq", "rfftfreq"]
__getattr__, __dir__ = mirror("numpy.fft", globals())
