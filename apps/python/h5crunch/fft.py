"""`numpy.fft`, for lazy arrays."""

from ._namespace import mirror

__getattr__, __dir__ = mirror("numpy.fft", globals())
