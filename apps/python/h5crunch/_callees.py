"""Lets the functions that a script calls take lazy arrays, where NumPy's own dispatch doesn't."""

import functools
import math
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from . import (
    _builtins,
    _calls,
    _copies,
    _datasets,
    _engine,
    _host,
    _late_imports,
    _memory,
    _operands,
    _rewrite,
    _ufuncs,
    _views,
    _writers,
)
from ._array import Array
from ._core import Unsupported
from ._operands import has_lazy

#: Beside NumPy and SciPy, these are known to need values. Any other library gets the lazy arrays themselves.
_LIBRARIES = frozenset(
    """numpy scipy astropy h5py json librosa matplotlib mne obspy pandas PIL pywt seaborn skimage
    sklearn statistics""".split()  # noqa: SIM905
)

_SOLVERS = ("scipy.optimize", "scipy.integrate", "scipy.sparse.linalg")

#: These write to no plain array, and call nothing that might.
_HARMLESS = frozenset(map(id, [abs, enumerate, float, int, len, range, zip]))
_HARMLESS_METHODS = frozenset(["astype", "conj", "copy", "flatten", "ravel", "reshape"])
NUMBERS = frozenset([bool, int, float, complex, np.float64, np.int64])
CONTAINERS = frozenset([Array, list, tuple, dict, range])


def callee(function: Any) -> Any:
    """`function`, or what lets it take lazy arrays if it belongs to one of the libraries above."""
    kind = type(function)
    if id(function) in _builtins.REPLACEMENTS:
        return _builtins.REPLACEMENTS[id(function)]
    if kind is BuiltinFunctionType or kind is MethodType:
        owner = function.__self__
        if function is isinstance:
            return _is_instance
        if function is len and _memory.watcher:
            return _length
        if type(owner) is list and function.__name__ == "append":
            _copies.note_change()
            return function
        if type(owner) is Array:
            return function
        is_free = owner is None or type(owner) is ModuleType or isinstance(owner, type)
        module = function.__module__ if is_free else type(owner).__module__
    elif kind is _late_imports.Late:
        return function.__call__
    elif function is type:
        return _type_of
    elif function is map or function is functools.partial:
        _copies.distrust()
        return lambda first, /, *args, **kwargs: function(callee(first), *args, **kwargs)
    elif kind is not FunctionType and str(kind.__module__).startswith("numba."):
        _copies.distrust()
        return functools.partial(_call_compiled, function)
    else:
        module = "numpy" if kind is np.ufunc else getattr(function, "__module__", None)
    # An iterator would keep writing to a copy.
    if (
        type(module) is str
        and (library := module.partition(".")[0]) in _LIBRARIES
        and function is not np.nditer
    ):
        caller = _call_solver if module.startswith(_SOLVERS) else _CALLERS.get(library, _call)
        return functools.partial(caller, function)
    if kind is type and hasattr(function, "_make"):
        _operands.look_into(function)
    if id(function) not in _HARMLESS and _rewrite.HOOKS not in getattr(function, "__globals__", ()):
        _copies.distrust()
    return function


def _call_compiled(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not has_lazy((args, kwargs)):
        return function(*args, **kwargs)
    return _host.call(function.__name__, function, args, kwargs, "Numba compiles it")


def _length(thing: Any) -> int:
    """`len`. The loop may append to a list, so a round that takes its length may differ from the next."""
    if type(thing) is list:
        _copies.note_change()
    return len(thing)


def _is_instance(thing: Any, kinds: Any) -> bool:
    return isinstance(thing, kinds) or (type(thing) is Array and isinstance(_host.stand_in(thing), kinds))


def _type_of(*args: Any, **kwargs: Any) -> type:
    if len(args) == 1:
        return type(_host.stand_in(args[0]) if type(args[0]) is Array else args[0])
    # A class takes its module from the frame that makes it.
    if len(args) == 3 and isinstance(args[2], dict):
        args = (*args[:2], {"__module__": _engine.callers_frame().f_globals.get("__name__"), **args[2]})
    return type(*args, **kwargs)


def _may_write(function: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """Whether a library's function may write to a plain array when it gets these plain arguments."""
    owner = getattr(function, "__self__", None)
    if type(owner) is np.ndarray:
        return function.__name__ not in _HARMLESS_METHODS
    is_function = type(function) in (FunctionType, np.ufunc) or type(owner) is ModuleType
    return not is_function or not NUMBERS.issuperset(map(type, [*args, *kwargs.values()]))


def _call_h5py(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    name = getattr(function, "__name__", "")
    if name == "File":
        _datasets.before_opening(*args, **kwargs)
    if name == "create_dataset" and has_lazy((args, kwargs)):
        return _writers.create_dataset(function.__self__, *args, **kwargs)
    return _call(function, *args, **kwargs)


def _call_numpy(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Or SciPy. Their first operand may be an array that isn't one of theirs or ours."""
    # A method, such as `shuffle`, may write to it.
    if args and type(args[0]) not in CONTAINERS and type(getattr(function, "__self__", sys)) is ModuleType:
        args = (args[0][:] if type(args[0]) is _views.Flat else _datasets.as_operand(args[0]), *args[1:])
    return _call(function, *args, **kwargs)


def _giving_values(item: Any) -> Any:
    if type(item) not in (FunctionType, MethodType) or _rewrite.HOOKS not in getattr(item, "__globals__", ()):
        return item
    return functools.wraps(item)(lambda *args, **kwargs: _host.computed(item(*args, **kwargs)))


def _call_solver(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It may call a function of the script, whose lazy results its compiled code wouldn't take."""
    named = {name: _giving_values(item) for name, item in kwargs.items()}
    return _call_numpy(function, *map(_giving_values, args), **named)


def _call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not has_lazy(args) and not (kwargs and has_lazy(kwargs.values())):
        if _may_write(function, args, kwargs):
            _copies.distrust()
        maker = _MAKERS.get(id(function))
        return maker(function, args, kwargs) if maker else function(*args, **kwargs)
    if any(map(_ufuncs.defers_to, args)):
        _copies.distrust()
        return function(*args, **kwargs)
    if isinstance(function, np.ufunc):
        return _ufuncs.call(function, "__call__", args, kwargs)
    if type(function) is np.poly1d and len(args) == 1:
        return _calls.dispatch("numpy.polyval", (function.coeffs, *args), {})
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):
        return _ufuncs.call(owner, function.__name__, args, kwargs)
    if isinstance(owner, (np.ndarray, np.generic)):
        if not any(array.shape for array in _operands.lazy_among((args, kwargs))):
            args, kwargs = _host.computed((args, kwargs))
            return function(*args, **kwargs)
        if function.__name__ in ("dot", "take", "searchsorted"):
            return _calls.dispatch(f"numpy.{function.__name__}", (owner, *args), kwargs)
    is_method = owner is not None and not isinstance(owner, ModuleType)
    if not is_method and hasattr(function, "__name__"):
        return _calls.dispatch(_calls.path_of(function), args, kwargs, function)
    distribution = getattr(owner, "name", None)
    if type(distribution) is str and getattr(sys.modules.get("scipy.stats"), distribution, None) is owner:
        return _calls.dispatch(f"scipy.stats.{distribution}.{function.__name__}", args, kwargs, function)
    kind: Any = type(function) if not is_method else owner if isinstance(owner, type) else type(owner)
    name = _calls.path_of(kind) + (f".{function.__name__}" if is_method else "")
    return _host.call(name, function, args, kwargs, "h5crunch lacks it")


_CALLERS = {"numpy": _call_numpy, "scipy": _call_numpy, "h5py": _call_h5py}


def _maker(size_of: Callable[..., float], replacement: Any = None) -> Callable[..., Any]:
    """An array that would not fit --memory is lazy from the start."""

    def make(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        function = replacement or function
        try:
            if size_of(*args, **kwargs) > _engine.session().memory:
                return _calls.recorded(_calls.path_of(function), args, kwargs)
        except (TypeError, ValueError, ZeroDivisionError, Unsupported):
            pass
        return function(*args, **kwargs)

    return make


def _bytes_of(shape: Any, dtype: Any = None) -> int:
    return math.prod(map(int, shape) if np.iterable(shape) else [int(shape)]) * np.dtype(dtype).itemsize


def _bytes_of_range(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> float:
    return float(start if stop is None else stop - start) / float(step) * np.dtype(dtype).itemsize


#: `empty` gives zeros, or else each shard and each resume would have a graph with other constants.
_MAKERS: dict[int, Callable[..., Any]] = {
    id(np.zeros): _maker(_bytes_of),
    id(np.ones): _maker(_bytes_of),
    id(np.empty): _maker(_bytes_of, np.zeros),
    id(np.empty_like): lambda _, args, kwargs: np.zeros_like(*args, **kwargs),
    id(np.full): _maker(lambda shape, fill_value, dtype=None: _bytes_of(shape, dtype)),
    id(np.arange): _maker(_bytes_of_range),
    id(np.linspace): _maker(lambda start, stop, num=50, endpoint=True, dtype=None: _bytes_of(num, dtype)),
}
