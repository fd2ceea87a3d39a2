"""Views, and what depends on how NumPy would lay an array out: `reshape`, `ravel`, `flat` and `flags`."""

import functools
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _array, _engine, _layout, _making
from ._array import Array
from ._calls import rule
from ._core import Value
from ._layout import C_ORDER, UNKNOWN, Order, Shadow, Shape
from ._memory import Step, View


def view(array: Array, step: Step) -> Array:
    if not array._is_scalar:
        return Array(View(array._place, step))
    return _array.result(step.forward(array._read()))


def view_or_copy(array: Array, value: Value, order: Order = C_ORDER) -> Array:
    """For what is a view of `array` in some orders, where its order is unknown."""
    made = _array.new(value, order)
    made._place.memory.may_be(array._place.memory)
    return made


def known_shadow(array: Array) -> Shadow:
    if array._place.memory.order is UNKNOWN:
        raise ValueError(
            "h5crunch can't tell how NumPy would lay this array out in memory; use .copy() first"
        )
    return array._place.shadow()


def is_dense(array: Array) -> bool | None:
    """Whether NumPy's array would be contiguous in C's order. None if that is unknown."""
    return None if array._place.memory.order is UNKNOWN else _layout.is_dense(array._place.shadow())


def is_fortran(array: Array) -> bool:
    return _layout.is_dense(known_shadow(array).T) and not is_dense(array)


def _reshaping(shape: Shape) -> Step:
    return Step(
        lambda value: _engine.call("numpy.reshape", value, shape),
        lambda shadow: shadow.reshape(shape),
        lambda whole, part: _engine.call("numpy.reshape", part, whole.shape),
        keeps_order=True,
    )


@rule("numpy.reshape")
def reshape(a: Any, /, shape: Any, order: str = "C", *, copy: bool | None = None) -> Array:
    a = _making.asarray(a)
    shape = tuple(map(operator.index, shape)) if np.iterable(shape) else (operator.index(shape),)
    if order == "F" or (order == "A" and is_fortran(a)):
        return reshape(a.T, shape[::-1], copy=copy).T
    shape = _layout.shadow_of(a.shape).reshape(shape, order=order).shape  # type: ignore[call-overload]
    step, shadow = _reshaping(shape), a._place.shadow()
    try:
        if not copy:
            shadow.reshape(shape, copy=False)
            return view(a, step)
    except ValueError:
        if copy is False:
            raise
        if a._place.memory.order is UNKNOWN:
            return view_or_copy(a, step.forward(a._read()))
    return _array.new(step.forward(a._read()))


@rule("numpy.ravel")
def ravel(a: Any, order: str = "C") -> Array:
    a = _making.asarray(a)
    if order == "K":
        axes = _layout.order_of(known_shadow(a))
        if axes is UNKNOWN:
            raise ValueError("h5crunch can't ravel a broadcast array in the order 'K'")
        a = a.transpose(axes) if axes else a
    elif order == "F" or (order == "A" and is_fortran(a)):
        a = a.T
    dense = is_dense(a)
    if dense is None:
        return view_or_copy(a, _reshaping((a.size,)).forward(a._read()))
    return reshape(a, a.size, copy=not dense)


class Flat:
    """`array.flat`, which reads copies and writes in any order of the array."""

    def __init__(self, array: Array) -> None:
        self._elements = view(array, _reshaping((array.size,)))

    def __len__(self) -> int:
        return len(self._elements)

    def __iter__(self) -> Iterator[Array]:
        return iter(self._elements)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self._elements.__array__(dtype, copy)

    def __getitem__(self, key: Any) -> Array:
        return self._elements[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        self._elements[key] = value


class Flags:
    def __init__(self, array: Array) -> None:
        self._array = array

    @property
    def writeable(self) -> bool:
        return self._array._place.is_writeable and not self._array._is_scalar

    @writeable.setter
    def writeable(self, wanted: bool) -> None:
        if wanted and not self.writeable:
            raise ValueError("h5crunch can't make a read-only array writeable; use .copy()")
        if not wanted:
            self._array._place = _read_only(self._array)._place

    @property
    def c_contiguous(self) -> bool:
        return _layout.is_dense(known_shadow(self._array))

    @property
    def f_contiguous(self) -> bool:
        return _layout.is_dense(known_shadow(self._array).T)

    contiguous = c_contiguous

    def __getitem__(self, name: str) -> bool:
        return getattr(self, name.lower())


def _part(array: Array, name: str) -> Array:
    def backward(whole: Value, part: Value) -> Value:
        real, imag = (
            part if name == own else _engine.call(f"numpy.{own}", whole) for own in ("real", "imag")
        )
        return _engine.call("complex", real, imag)

    def in_numpy(shadow: Shadow) -> Shadow:
        return np.lib.stride_tricks.as_strided(
            shadow, shadow.shape, [2 * stride for stride in shadow.strides]
        )

    return view(array, Step(functools.partial(_engine.call, f"numpy.{name}"), in_numpy, backward, True))


@rule("numpy.real")
def real(val: Any) -> Array:
    val = val if type(val) is Array else _making.asarray(val)
    return _part(val, "real") if val.dtype.kind == "c" else val


@rule("numpy.imag")
def imag(val: Any) -> Array:
    val = val if type(val) is Array else _making.asarray(val)
    if val.dtype.kind == "c":
        return _part(val, "imag")
    zeros = _making.filled(val.shape, val.dtype.type(0))
    return _array.result(zeros._read()) if val._is_scalar else _read_only(zeros)


def _read_only(array: Array) -> Array:
    return view(array, Step(lambda value: value, lambda shadow: shadow, keeps_order=True, is_writeable=False))
