"""Where the table's bins take other arguments than NumPy's do."""

from typing import Any

import numpy as np

from . import _engine, _indexing, _operands
from ._array import Array
from ._calls import recorded, rule
from ._core import Unsupported


@rule("numpy.bincount")
def _bincount(x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    if np.ndim(weights) > 1:
        raise Unsupported("NumPy takes one axis of weights")
    return recorded("numpy.bincount", (x, weights, minlength), {})


@rule("numpy.add.at")
def _add_at(a: Any, indices: Any, b: Any, /) -> None:
    if type(a) is not Array:
        raise Unsupported("its result goes into a plain array")
    arguments = [a._read(), _indexing.lowered_key(a, indices), _operands.lowered(b)]
    a._write(_engine.at_callers_line().call("numpy.add.at", arguments))
