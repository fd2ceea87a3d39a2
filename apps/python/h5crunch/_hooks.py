"""What a rewritten script calls. `_rewrite` shows where."""

import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import (
    _adoption,
    _copies,
    _datasets,
    _engine,
    _host,
    _indexing,
    _late_imports,
    _making,
    _operands,
    _skipping,
    _small_loops,
    _subscripted,
)
from ._array import Array
from ._callees import CONTAINERS, NUMBERS, callee
from ._core import InputError
from ._operands import has_lazy


def late(path: str) -> Any:
    return _late_imports.Late(path, callee)


# Subscripts and operators in place.


class _Plain(_adoption.Held):
    """A plain array that may meet a lazy subscript or a lazy value."""

    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        if type(key) is int or not has_lazy((key,)):
            return self.array[key]
        key = _host.with_numbers(_operands.on_host(key))
        if not has_lazy((key,)):
            return self.array[key]
        if _engine.has_type(self.array.dtype):
            return _indexing.get(_making.asarray(self.array), key)
        return _host.call("numpy.ndarray.__getitem__", operator.getitem, (self.array, key), {})

    def __setitem__(self, key: Any, value: Any) -> None:
        _copies.distrust()
        key, value = _operands.on_host((key, value))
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
        if has_lazy((value := _operands.on_host(value),)):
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


def sliced(thing: Any) -> Any:
    """The `a` of `a[k]`, where `k` is surely no array."""
    return (
        thing
        if type(thing) is np.ndarray or not _datasets.is_dataset(thing)
        else _subscripted.stand_in(thing)
    )


def held(thing: Any) -> Any:
    kind = type(thing)
    if kind is np.ndarray:
        return _Plain(thing)
    if kind is list or kind is dict:
        _copies.note_change()
    elif kind not in CONTAINERS and kind not in NUMBERS:
        _copies.distrust()
        return _Joiner(thing) if kind in _JOINERS else _subscripted.stand_in(thing)
    return thing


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


_TAME = CONTAINERS | {np.ndarray, type(iter([0])), type(iter(())), type(iter(range(0)))}


def rounds(items: Any) -> Any:
    """What a `for` goes through."""
    watched = _small_loops.watched(items)
    return _copies.rounds_of(watched) if _is_tame(items) else changed(watched)


looping, next_round = _small_loops.looping, _small_loops.next_round


def regular(items: Any, kind: str) -> Any:
    """The same for a loop that `_regular_loops` has rewritten."""
    loop = _skipping.Loop(sys.modules[__name__])
    watched = _skipping.watched(loop, items, kind)
    items = rounds(items) if watched is None else _copies.rounds_of(_small_loops.watched(watched))
    return map(lambda item: (loop, item), items)  # noqa: C417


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
