"""`array.view(dtype)`: between pairs of reals and complex numbers, and between integers of either sign."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from . import _engine
from ._array import Array
from ._calls import rule
from ._core import Unsupported, Value
from ._layout import Shadow
from ._memory import Step
from ._views import view


def _as_complex(value: Value) -> Value:
    pairs = _engine.call("numpy.reshape", value, (*value.shape[:-1], value.shape[-1] // 2, 2))
    return _engine.call("complex", *(_engine.session().subscript(pairs, (..., part)) for part in (0, 1)))


def _as_pairs(value: Value) -> Value:
    pairs = _engine.call(
        "numpy.stack", [_engine.call(f"numpy.{part}", value) for part in ("real", "imag")], -1
    )
    return _engine.call("numpy.reshape", pairs, (*value.shape[:-1], 2 * value.shape[-1]))


def _with_rows_scaled(shadow: Shadow, factor: float) -> Shadow:
    strides = [int(stride * factor) for stride in shadow.strides[:-1]]
    return as_strided(shadow, (*shadow.shape[:-1], int(shadow.shape[-1] * factor)), (*strides, 1))


def _step_to(wanted: np.dtype[Any], array: Array) -> Step | None:
    own = array.dtype
    if own.kind in "iu" and wanted.kind in "iu" and own.itemsize == wanted.itemsize:
        return Step(
            lambda value: _engine.converted(value, wanted),
            lambda shadow: shadow,
            lambda whole, part: _engine.converted(part, own),
            keeps_order=True,
        )
    if own.kind == "b" and wanted.kind in "iu" and wanted.itemsize == 1:
        # A boolean holds no byte but 0 and 1.
        return Step(lambda value: _engine.converted(value, wanted), lambda shadow: shadow, None, True, False)
    if not array.ndim or array._place.shadow().strides[-1] != 1 or own == _engine.HALF:
        return None
    if own.kind == "c" and wanted == np.finfo(own).dtype:
        return Step(
            _as_pairs, lambda shadow: _with_rows_scaled(shadow, 2), lambda _, part: _as_complex(part), True
        )
    if wanted.kind == "c" and own == np.finfo(wanted).dtype and array.shape[-1] % 2 == 0:
        return Step(
            _as_complex, lambda shadow: _with_rows_scaled(shadow, 0.5), lambda _, part: _as_pairs(part), True
        )
    return None


@rule("numpy.ndarray.view")
def _view(array: Array, dtype: Any = None) -> Array:
    if dtype is None or dtype is np.ndarray or np.dtype(dtype) == array.dtype:
        return array[...]
    step = _step_to(np.dtype(dtype), array) if _engine.has_type(np.dtype(dtype)) else None
    if step is None:
        raise Unsupported("h5crunch views only pairs of reals as complex, and integers with the other sign")
    return view(array, step)
