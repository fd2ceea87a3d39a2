"""Takes a call of NumPy or SciPy to the engine's table, and to the host if the table refuses it."""

import functools
import importlib
import sys
from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _array, _engine, _host, _layout, _operands
from ._array import Array
from ._core import Unsupported, Value
from ._layout import C_ORDER, UNKNOWN, Order
from ._memory import HostMemory

#: What stands in for a function that the table alone doesn't give its meaning in Python. A rule has the
#: function's parameters, and may raise Unsupported.
RULES: dict[str, Callable[..., Any]] = {}

#: In NumPy, their results are in C's order if their operands are.
_KEEP_C_ORDER = frozenset(
    f"numpy.{name}"
    for name in """all angle any append argmax argmin around clip concatenate cumprod cumsum diff dot eye full
    full_like gradient hstack isclose max mean min nan_to_num nanmax nanmean nanmin nanstd nansum nanvar ones
    ones_like outer pad prod ptp repeat roll round sort stack std sum tensordot tile tril triu var vstack
    where zeros zeros_like linalg.cholesky linalg.inv linalg.norm linalg.solve""".split()  # noqa: SIM905
)
#: These give an array without axes where others give a scalar.
_GIVE_NO_SCALARS = frozenset(
    f"numpy.{name}" for name in ["where", "zeros", "ones", "full", "zeros_like", "ones_like", "full_like"]
)
#: Their operands are sizes and ends of ranges, so to compute those is no host call.
_MAKERS = frozenset(
    f"numpy.{name}"
    for name in "empty identity indices logspace geomspace hanning hamming blackman kaiser".split()  # noqa: SIM905
)
#: With `dtype=`, they convert their terms before anything else.
_CONVERT_FIRST = frozenset(f"numpy.{name}" for name in ["sum", "prod", "mean", "cumsum", "nansum", "nanmean"])
#: The starts of the names of those that raise for some values.
_MAY_FAIL = ("numpy.linalg.", "scipy.linalg.", "numpy.nanarg", "numpy.poly")
#: They change no value of a result.
_HINTS = ("workers", "check_finite", "overwrite_x", "overwrite_a", "overwrite_b", "overwrite_input")


def rule(*paths: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        RULES.update(dict.fromkeys(paths, function))
        return function

    return register


@functools.cache
def path_of(function: Any) -> str:
    """The public name of a function or a class, such as "scipy.signal.welch"."""
    name, module = function.__name__, str(getattr(function, "__module__", "scipy.special"))
    public = module.partition("._")[0]
    if getattr(sys.modules.get(public), name, None) is function:
        return f"{public}.{name}"
    # What `numpy.vectorize` makes of a script's own `mean` is not NumPy's.
    return (
        f"{module}.{name}" if public != module else f"{type(function).__module__}.{type(function).__name__}"
    )


def function_at(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(module), name)


def require_quiet_arithmetic() -> None:
    if "raise" in np.geterr().values():
        raise Unsupported("numpy.errstate asks for exceptions, which kernels don't raise")


def dispatch(path: str, args: Sequence[Any], kwargs: dict[str, Any], function: Any = None) -> Any:
    """`function` is the one at `path`, if the caller has it at hand."""
    if HostMemory.is_in_use and _operands.has_lazy((args, kwargs)):
        args, kwargs = _operands.on_host((args, kwargs))
        if not _operands.has_lazy((args, kwargs)):
            return (function or function_at(path))(*args, **kwargs)
    try:
        return by_rule(path, args, kwargs)
    except Unsupported as refusal:
        reason = str(refusal)
    lazy = _operands.lazy_among((tuple(args), kwargs))
    is_known = path in RULES or path in _MAKERS or _engine.session().has(path)
    if is_known and not all(array.shape for array in lazy):
        # The table may want a number, as for the shift of `roll` or the length of `zeros`.
        args, kwargs = _host.with_numbers((tuple(args), kwargs))
        if _operands.has_lazy((args, kwargs)):
            return dispatch(path, args, kwargs, function)
        return (function or function_at(path))(*args, **kwargs)
    return _host.call(
        path, function or function_at(path), args, kwargs, reason if is_known else "h5crunch lacks it"
    )


def by_rule(path: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    special = RULES.get(path)
    if special is None:
        return recorded(path, args, kwargs)
    try:
        return special(*args, **kwargs)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:
            raise
        raise Unsupported("h5crunch lacks one of these arguments") from None


def _without_output(kwargs: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The keywords that the table takes, and the array that the result goes into."""
    keywords = {name: item for name, item in kwargs.items() if name not in _HINTS and item is not np._NoValue}  # type: ignore[attr-defined]
    is_into_output = isinstance(keywords.get("output"), (Array, np.ndarray))
    out = keywords.pop("output" if is_into_output else "out", None)
    if is_into_output:
        keywords["output"] = out.dtype
    if keywords.get("dtype") is not None:
        keywords["dtype"] = np.dtype(keywords["dtype"])
    return keywords, out


def recorded(path: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """The table's function. Raises Unsupported."""
    require_quiet_arithmetic()
    keywords, out = _without_output(kwargs) if kwargs else (kwargs, None)
    is_summing = keywords.get("dtype") is not None and path in _CONVERT_FIRST
    if is_summing and args and type(args[0]) is Array and args[0].dtype == _engine.HALF:
        args = (args[0].astype(keywords["dtype"]), *args[1:])
    value = _engine.at_callers_line().call(
        path,
        list(map(_operands.lowered, args)),
        {name: _operands.lowered(item) for name, item in keywords.items()} if keywords else None,
    )
    if path.startswith(_MAY_FAIL):
        _engine.fail_now_if_guarded(value)
    if out is None:
        return _raised(path, value, _order_of_result(path, [*args, *keywords.values()], value))
    if (
        type(out) is not Array
        or type(value) is not Value
        or (out.shape, out.dtype) != (value.shape, value.dtype)
    ):
        raise Unsupported("its out= is no lazy array of the result's shape and type")
    out._write(value)
    return out


def _order_of_result(path: str, operands: Sequence[Any], value: Any) -> Order:
    keeps_order = path in _KEEP_C_ORDER or path.startswith(("numpy.fft.", "scipy.fft."))
    if keeps_order and _operands.are_in_c_order(operands):
        return C_ORDER
    if path.endswith("_like") and type(value) is Value:
        return _layout.common_order(_operands.layouts_of(operands[:1]), value.shape)
    return UNKNOWN


@functools.cache
def _tuple_with(fields: tuple[str, ...]) -> Any:
    kind = namedtuple("Result", fields)  # type: ignore[misc]
    _operands.look_into(kind)
    return kind


def _raised(path: str, value: Any, order: Order) -> Any:
    """What the engine gave, in Python's terms."""
    if type(value) is Value:
        order = order if len(value.shape) > 1 else C_ORDER
        return _array.new(value, order) if path in _GIVE_NO_SCALARS else _array.result(value, order)
    if type(value) is dict:
        return _tuple_with(tuple(value))(*(_raised(path, item, order) for item in value.values()))
    return (
        type(value)(_raised(path, item, order) for item in value) if type(value) in (tuple, list) else value
    )
