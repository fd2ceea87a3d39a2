"""`numpy.linalg`, for lazy arrays."""

from ._namespace import mirror

__getattr__, __dir__ = mirror("numpy.linalg", globals())
