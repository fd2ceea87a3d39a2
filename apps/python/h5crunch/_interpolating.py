"""SciPy's `interp1d` between lazy values, as far as it is the table's `interp`."""

import functools
from typing import Any

import numpy as np

from . import _calls, _host, _making
from ._calls import rule
from ._core import Unsupported

_PATH = "scipy.interpolate.interp1d"


class _Linear:
    def __init__(self, x: Any, y: Any, axis: int, options: dict[str, Any]) -> None:
        self._x, self._y, self._axis, self._options = x, y, axis, options

    @functools.cached_property
    def _scipys(self) -> Any:
        return _host.call(
            _PATH, _calls.function_at(_PATH), (self._x, self._y, "linear", self._axis), self._options
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._scipys, name)

    def __call__(self, x: Any) -> Any:
        x, fill, may_leave = (
            _making.asarray(x),
            self._options["fill_value"],
            self._options["bounds_error"] is False,
        )
        if x.dtype != np.float64 or not (may_leave or ((self._x[0] <= x) & (x <= self._x[-1])).all()):
            return _host.call(_PATH, self._scipys, (x,), {})
        left, right = fill if isinstance(fill, tuple) else (fill, fill)
        rows = np.moveaxis(self._y, self._axis, -1)
        values = _calls.recorded("numpy.interp", (x.ravel(), self._x, rows, left, right), {})
        shape = self._y.shape
        return np.moveaxis(values, -1, self._axis).reshape(
            shape[: self._axis] + x.shape + shape[self._axis + 1 :]
        )


@rule(_PATH)
def _interp1d(
    x: Any,
    y: Any,
    kind: Any = "linear",
    axis: int = -1,
    copy: bool = True,
    bounds_error: bool | None = None,
    fill_value: Any = np.nan,
    assume_sorted: bool = False,
) -> _Linear:
    x, y = _making.copy(x), _making.copy(y)
    fills = fill_value if isinstance(fill_value, tuple) and len(fill_value) == 2 else [fill_value]
    if kind != "linear" or not copy or not all(isinstance(fill, (int, float)) for fill in fills):
        raise Unsupported("it streams only if it is linear, and its fill_value is a number")
    axis = np.lib.array_utils.normalize_axis_index(axis, y.ndim)
    if x.shape != y.shape[axis : axis + 1] or len(x) < 2 or y.dtype.kind == "c" or not (x[:-1] < x[1:]).all():
        raise Unsupported("it streams only for real values, and for an x that rises")
    return _Linear(x, y, axis, {"bounds_error": bounds_error, "fill_value": fill_value})
