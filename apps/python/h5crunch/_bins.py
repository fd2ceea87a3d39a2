"""Where the table's bins take more than NumPy's do."""

from typing import Any

import numpy as np

from ._calls import recorded, rule
from ._core import Unsupported


@rule("numpy.bincount")
def _bincount(x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    if np.ndim(weights) > 1:
        raise Unsupported("NumPy takes one axis of weights")
    return recorded("numpy.bincount", (x, weights, minlength), {})
