"""What a rewritten script calls. `_rewrite` shows where."""

import functools
import math
import operator
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from . import (
    _adoption,
    _calls,
    _copies,
    _engine,
    _host,
    _indexing,
    _late_imports,
    _making,
    _memory,
    _operands,
    _rewrite,
    _skipping,
    _ufuncs,
)
from ._array import Array
from ._core import InputError, Unsupported
from ._operands import has_lazy

#: Beside NumPy and SciPy, these are known to need values. Any other library gets the lazy arrays themselves.
_LIBRARIES = frozenset(
    """numpy scipy astropy h5py json librosa matplotlib mne obspy pandas PIL pywt seaborn skimage
    sklearn statistics""".split()  # noqa: SIM905
)

#: These write to no plain array, and call nothing that might.
_HARMLESS = frozenset(map(id, [abs, enumerate, float, int, len, range, zip]))
_HARMLESS_METHODS = frozenset(["astype", "conj", "copy", "flatten", "ravel", "reshape"])
_NUMBERS = frozenset([bool, int, float, complex, np.float64, np.int64])
_CONTAINERS = frozenset([Array, list, tuple, dict, range])

# Calls.


def callee(function: Any) -> Any:
    """`function`, or what lets it take lazy arrays if it belongs to one of the libraries above."""
    kind = type(function)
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
    elif function is map or function is functools.partial:
        _copies.distrust()
        return lambda first, /, *args, **kwargs: function(callee(first), *args, **kwargs)
    elif kind is not FunctionType and str(kind.__module__).startswith("numba."):
        _copies.distrust()
        return functools.partial(_call_compiled, function)
    else:
        module = "numpy" if kind is np.ufunc else getattr(function, "__module__", None)
    # An iterator would keep writing to a copy.
    if type(module) is str and module.partition(".")[0] in _LIBRARIES and function is not np.nditer:
        return functools.partial(_call, function)
    if id(function) not in _HARMLESS and _rewrite.HOOKS not in getattr(function, "__globals__", ()):
        _copies.distrust()
    return function


def late(path: str) -> Any:
    return _late_imports.Late(path, callee)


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


def _may_write(function: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """Whether a library's function may write to a plain array when it gets these plain arguments."""
    owner = getattr(function, "__self__", None)
    if type(owner) is np.ndarray:
        return function.__name__ not in _HARMLESS_METHODS
    is_function = type(function) in (FunctionType, np.ufunc) or type(owner) is ModuleType
    return not is_function or not _NUMBERS.issuperset(map(type, [*args, *kwargs.values()]))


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

# Subscripts and operators in place.


class _Plain(_adoption.Held):
    """A plain array that may meet a lazy subscript or a lazy value."""

    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        if type(key) is int or not has_lazy((key,)):
            return self.array[key]
        key = _host.with_numbers(key)
        if not has_lazy((key,)):
            return self.array[key]
        if _engine.has_type(self.array.dtype):
            return _indexing.get(_making.asarray(self.array), key)
        return _host.call("numpy.ndarray.__getitem__", operator.getitem, (self.array, key), {})

    def __setitem__(self, key: Any, value: Any) -> None:
        _copies.distrust()
        if has_lazy((key, value)) and type(self.array) is np.ndarray and self.array.dtype != object:
            key = _host.with_numbers(key)
            if has_lazy((key, value)):
                _adoption.adopt(self)
                if type(self.array) is np.ndarray:
                    reason = "something that h5crunch can't reach refers to the plain array"
                    _host.call(
                        "numpy.ndarray.__setitem__", operator.setitem, (self.array, key, value), {}, reason
                    )
                    return
        self.array[key] = value


def _updating(operation: Callable[[Any, Any], Any]) -> Callable[[_Plain, Any], Any]:
    def update(self: _Plain, value: Any) -> Any:
        _copies.distrust()
        if has_lazy((value,)):
            _adoption.adopt(self)
        return operation(self.array, value)

    return update


for _name in "iadd isub imul itruediv ifloordiv imod ipow imatmul iand ior ixor ilshift irshift".split():  # noqa: SIM905
    globals()[_name] = getattr(operator, _name)
    setattr(_Plain, f"__{_name}__", _updating(getattr(operator, _name)))


class _Joiner:
    """`numpy.r_` or `numpy.c_`."""

    def __init__(self, real: Any) -> None:
        self.real = real

    def __getitem__(self, key: Any) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        if not has_lazy(parts):
            return self.real[key]
        if any(isinstance(part, (str, slice)) for part in parts):
            return _host.call(
                "numpy.r_" if self.real is np.r_ else "numpy.c_", self.real.__getitem__, (key,), {}
            )
        arrays = [part if type(part) in (int, float, complex) else _making.asarray(part) for part in parts]
        dtype = np.result_type(*arrays)
        arrays = [_making.array(part, dtype, copy=None, ndmin=1) for part in arrays]
        if self.real is np.r_:
            return np.concatenate(arrays)
        return np.concatenate([part[:, None] if part.ndim == 1 else part for part in arrays], -1)  # type: ignore[index, union-attr]


_JOINERS = (type(np.r_), type(np.c_))


def held(thing: Any) -> Any:
    kind = type(thing)
    if kind is np.ndarray:
        return _Plain(thing)
    if kind is list or kind is dict:
        _copies.note_change()
    elif kind not in _CONTAINERS and kind not in _NUMBERS:
        _copies.distrust()
    return _Joiner(thing) if kind in _JOINERS else thing


def changed(thing: Any) -> Any:
    """The `a` of `a.b = v`."""
    _copies.distrust()
    return thing


def argument(thing: Any) -> Any:
    return _Plain(thing) if type(thing) is np.ndarray else thing


def writing(function: Any) -> Callable[..., Any]:
    """For `np.add.at(a, ...)` and `f(..., out=a)`. If lazy values go into a plain `a`, it is adopted."""

    def call(*args: Any, **kwargs: Any) -> Any:
        _copies.distrust()
        target = kwargs.get("out", kwargs.get("output", args[0] if args else None))
        arguments = [*args, *kwargs.values()]
        if type(target) is _Plain and callee(function) is not function and has_lazy(arguments):
            # The same array may be an operand too.
            for other in arguments:
                if type(other) is _Plain and other is not target:
                    other.outer, target.outer = target.outer, other
            _adoption.adopt(target)
        values = [item.array if type(item) is _Plain else item for item in arguments]
        return callee(function)(*values[: len(args)], **dict(zip(kwargs, values[len(args) :], strict=True)))

    return call


class updated_item:
    """The `a` of `a[k] += v`."""

    __slots__ = ("container",)

    def __init__(self, container: Any) -> None:
        self.container = held(container)

    def __getitem__(self, key: Any) -> Any:
        item = self.container[key]
        return _Plain(item, self.container) if type(item) is np.ndarray else item

    def __setitem__(self, key: Any, value: Any) -> None:
        self.container[key] = value


class updated_attribute:
    """The `a` of `a.b += v`."""

    __slots__ = ("owner",)

    def __init__(self, owner: Any) -> None:
        object.__setattr__(self, "owner", changed(owner))

    def __getattribute__(self, name: str) -> Any:
        item = getattr(object.__getattribute__(self, "owner"), name)
        return _Plain(item) if type(item) is np.ndarray else item

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(object.__getattribute__(self, "owner"), name, value)


# Loops.


def _is_tame(items: Any) -> bool:
    """Whether its items come without any code that might write to a plain array."""
    if type(items) in _TAME:
        return True
    if type(items) not in (enumerate, zip, map):
        return False
    parts = items.__reduce__()[1]
    if type(items) is map:
        return getattr(parts[0], "__func__", None) is Array.__getitem__
    return all(type(part) is int or _is_tame(part) for part in parts)


_TAME = _CONTAINERS | {np.ndarray, type(iter([0])), type(iter(())), type(iter(range(0)))}


def rounds(items: Any) -> Any:
    """What a `for` goes through."""
    return _copies.rounds_of(items) if _is_tame(items) else changed(items)


def regular(items: Any, kind: str) -> Any:
    """The same for a loop that `_regular_loops` has rewritten."""
    loop = _skipping.Loop(sys.modules[__name__])
    watched = _skipping.watched(loop, items, kind)
    return map(lambda item: (loop, item), rounds(items) if watched is None else _copies.rounds_of(watched))  # noqa: C417


# The top-level names, which decide the results.

top_level: dict[str, Any] = {}
#: Those that the script has not read since it last assigned to them, in that order.
unread: dict[str, None] = {}
#: What the command line gives, until the script reads it.
unused: dict[str, Any] = {}


def read(value: Any, name: str) -> Any:
    # A function may have a variable of its own by this name.
    if (name in unread or name in unused) and top_level.get(name) is value:
        unread.pop(name, None)
        unused.pop(name, None)
    return value


def finished(value: Any, name: str) -> Any:
    """For a variable that no later code names. The `name` is empty unless it is of the top level."""
    return None if type(value) is Array and name not in unread else value


def assigned(name: str) -> None:
    if name in unused and unused.pop(name) is not top_level.get(name):
        raise InputError(
            f"the command line gives {name}, but the script sets it here before it has used that; "
            "leave out one of the two"
        )
    unread[name] = None
