"""`scipy.linalg`, for lazy arrays."""

from .._namespace import mirror

__getattr__, __dir__ = mirror("scipy.linalg", globals())
