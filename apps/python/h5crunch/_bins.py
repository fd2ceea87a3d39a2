"""Where the table's bins take other arguments than NumPy's do."""

from typing import Any

import numpy as np

from . import _engine, _host, _indexing, _making, _operands
from ._array import Array
from ._calls import recorded, rule
from ._core import Unsupported


@rule("numpy.bincount")
def _bincount(x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    if np.ndim(weights) > 1:
        raise Unsupported("NumPy takes one axis of weights")
    return recorded("numpy.bincount", (x, weights, minlength), {})


def _require_exact_in_double(a: Array, indices: Any, terms: Any) -> None:
    """NumPy adds uint64 and a signed integer in double precision, and the table as integers."""
    count = a[indices].size
    if count:
        least, most, least_term, most_term = map(
            int, _host.compute(a.min(), a.max(), terms.min(), terms.max())
        )
        limits = np.iinfo(a.dtype)
        lowest, highest = least + count * min(least_term, 0), most + count * max(most_term, 0)
        if lowest < max(limits.min, -(2**53)) or highest > min(limits.max, 2**53) or most_term > 2**53:
            raise Unsupported("NumPy rounds such sums of uint64 and signed integers; give both one type")


@rule("numpy.add.at")
def _add_at(a: Any, indices: Any, b: Any, /) -> None:
    if type(a) is not Array:
        raise Unsupported("its result goes into a plain array")
    # NumPy takes a number as an array here, so 1 is int64.
    terms = _making.asarray(b) if _operands.has_lazy((b,)) else np.asarray(b)
    if a.dtype.kind in "iu" and terms.dtype.kind in "iu" and np.result_type(a.dtype, terms.dtype).kind == "f":
        _require_exact_in_double(a, indices, terms)
    arguments = [a._read(), _indexing.lowered_key(a, indices), _operands.lowered(b)]
    a._write(_engine.at_callers_line().call("numpy.add.at", arguments))
