"""The lazy array."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _engine
from ._core import Value
from ._layout import C_ORDER, Order, Shape
from ._memory import Memory, Place


def _method(name: str) -> Callable[..., Any]:
    """Makes a method that calls NumPy's function of the same name."""

    def method(self: "Array", *args: Any, **kwargs: Any) -> Any:
        return _calls.dispatch(f"numpy.{name}", (self, *args), kwargs)

    method.__name__ = name
    return method


def _host_method(name: str) -> Callable[..., Any]:
    def method(self: "Array", *args: Any, **kwargs: Any) -> Any:
        return _host.call(f"numpy.ndarray.{name}", getattr(np.ndarray, name), (self, *args), kwargs)

    method.__name__ = name
    return method


def _unary(ufunc: np.ufunc) -> Callable[["Array"], "Array"]:
    return lambda self: _ufuncs.apply(ufunc, (self,), {})


def _binary(ufunc: np.ufunc) -> Callable[["Array", Any], "Array"]:
    return (
        lambda self, other: NotImplemented
        if _ufuncs.yields_to(other)
        else _ufuncs.apply(ufunc, (self, other), {})
    )


def _reflected(ufunc: np.ufunc) -> Callable[["Array", Any], "Array"]:
    return lambda self, other: _ufuncs.apply(ufunc, (other, self), {})


def _in_place(ufunc: np.ufunc) -> Callable[["Array", Any], "Array"]:
    return lambda self, other: _ufuncs.apply(
        ufunc, (self, other), {} if self._is_scalar else {"out": (self,)}
    )


def _operators(ufunc: np.ufunc) -> tuple[Callable[["Array", Any], "Array"], ...]:
    return _binary(ufunc), _reflected(ufunc), _in_place(ufunc)


def _repeating_sequences(multiply: Callable[["Array", Any], "Array"]) -> Callable[["Array", Any], Any]:
    """`[0] * n` is a longer list, also if `n` is one of NumPy's integers."""

    def method(self: "Array", other: Any) -> Any:
        if self._is_scalar and isinstance(other, (list, tuple, str)):
            return other * operator.index(self)
        return multiply(self, other)

    return method


class Array:
    """An array that records what is done to it, and is computed when its values are asked for.

    It behaves as a `numpy.ndarray`, or as one of NumPy's scalars where NumPy would give one.
    `h5crunch.open` and `h5crunch.asarray` make one.
    """

    __slots__ = ("__weakref__", "_is_scalar", "_place", "_visits")
    __module__ = "h5crunch"

    def __init__(self, place: Place, is_scalar: bool = False) -> None:
        self._place = place
        self._is_scalar = is_scalar
        self._visits: _elements.Visits | None = None

    def _read(self) -> Value:
        return self._place.read()

    def _require_writeable(self) -> None:
        if self._is_scalar:
            raise TypeError(f"'numpy.{self.dtype}' object does not support item assignment")
        if not self._place.is_writeable:
            raise ValueError("assignment destination is read-only")

    def _write(self, value: Value) -> None:
        self._require_writeable()
        self._place.write(value)

    # What is known without computing.

    @property
    def shape(self) -> Shape:
        return self._place.value.shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        reshaped = self.reshape(shape)
        if reshaped._place.memory is not self._place.memory:
            raise AttributeError("Incompatible shape for in-place modification. Use `.reshape()`.")
        self._place, self._visits = reshaped._place, None

    @property
    def dtype(self) -> np.dtype[Any]:
        return _engine.DTYPES[self._place.value.dtype]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def strides(self) -> Shape:
        return tuple(stride * self.itemsize for stride in _views.known_shadow(self).strides)

    @property
    def flags(self) -> "_views.Flags":
        return _views.Flags(self)

    @property
    def device(self) -> str:
        return _engine.device()

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __repr__(self) -> str:
        # A script that prints a list or a tuple of arrays wants to see their values.
        if _engine.is_running_script and not _engine.is_explaining:
            return _host.text_of(self, repr)
        value = self._place.value
        names = f", axes={value.dims}" if any(value.dims) else ""
        units = f", units={value.units!r}" if value.units else ""
        return f"h5crunch.Array(shape={value.shape}, dtype={value.dtype}{names}{units})"

    # Views and copies.

    @property
    def T(self) -> "Array":
        return self.transpose()

    @property
    def mT(self) -> "Array":
        return _calls.dispatch("numpy.matrix_transpose", (self,), {})

    @property
    def real(self) -> "Array":
        return _views.real(self)

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> "Array":
        return _views.imag(self)

    @imag.setter
    def imag(self, value: Any) -> None:
        self.imag[...] = value

    @property
    def flat(self) -> "_views.Flat":
        return _views.Flat(self)

    @flat.setter
    def flat(self, value: Any) -> None:
        self.flat[:] = value

    def __getitem__(self, key: Any) -> "Array":
        return _indexing.get(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        _indexing.put(self, key, value)

    def __iter__(self) -> Iterator["Array"]:
        if not self.shape:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> "Array":
        return _views.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    def transpose(self, *axes: Any) -> "Array":
        return _calls.dispatch("numpy.transpose", (self, axes) if len(axes) > 1 else (self, *axes), {})

    def flatten(self, order: str = "C") -> "Array":
        return _views.ravel(self, order).copy()

    def copy(self, order: str = "C") -> "Array":
        return self if self._is_scalar else _making.copy(self, order)

    def __copy__(self) -> "Array":
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> "Array":
        return self.copy("K")

    def astype(
        self,
        dtype: DTypeLike,
        order: str = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> "Array":
        np.empty(0, self.dtype).astype(dtype, casting=casting)
        keywords = {"copy": copy, "order": order}
        return _calls.dispatch(
            "numpy.astype", (self, dtype), keywords, lambda a, *rest, **named: a.astype(*rest, **named)
        )

    def view(self, *args: Any, **kwargs: Any) -> "Array":
        return _calls.dispatch("numpy.ndarray.view", (self, *args), kwargs, np.ndarray.view)

    def conj(self) -> "Array":
        return _ufuncs.apply(np.conjugate, (self,), {}) if self.dtype.kind == "c" else self

    conjugate = conj

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, axis: int = -1, *args: Any, **kwargs: Any) -> None:
        self[...] = _calls.dispatch("numpy.sort", (self, operator.index(axis), *args), kwargs)

    def compress(self, condition: Any, *args: Any, **kwargs: Any) -> "Array":
        return _calls.dispatch("numpy.compress", (condition, self, *args), kwargs)

    def clip(self, min: Any = None, max: Any = None, *args: Any, **kwargs: Any) -> "Array":
        return _calls.dispatch("numpy.clip", (self, min, max, *args), kwargs)

    def to_device(self, device: str, /, *, stream: Any = None) -> "Array":
        _engine.require_device(device)
        return self

    all, any, argmax, argmin, max, min = map(_method, ["all", "any", "argmax", "argmin", "max", "min"])
    sum, prod, mean, std, var, trace = map(_method, ["sum", "prod", "mean", "std", "var", "trace"])
    cumsum, cumprod, dot, round, repeat = map(_method, ["cumsum", "cumprod", "dot", "round", "repeat"])
    ravel, squeeze, swapaxes, diagonal = map(_method, ["ravel", "squeeze", "swapaxes", "diagonal"])
    argsort, argpartition, searchsorted = map(_method, ["argsort", "argpartition", "searchsorted"])
    nonzero, take, put, choose = map(_method, ["nonzero", "take", "put", "choose"])
    partition, byteswap, tobytes = map(_host_method, ["partition", "byteswap", "tobytes"])

    def tofile(self, *args: Any, **kwargs: Any) -> None:
        _calls.dispatch("numpy.ndarray.tofile", (self, *args), kwargs, np.ndarray.tofile)

    def setflags(self, write: bool | None = None) -> None:
        if write is not None:
            self.flags.writeable = write

    def is_integer(self) -> bool:
        return self._single().is_integer()

    def as_integer_ratio(self) -> tuple[int, int]:
        return self.item().as_integer_ratio()

    # Operators.

    __neg__, __pos__, __abs__, __invert__ = map(_unary, [np.negative, np.positive, np.absolute, np.invert])
    __add__, __radd__, __iadd__ = _operators(np.add)
    __sub__, __rsub__, __isub__ = _operators(np.subtract)
    __mul__, __rmul__, __imul__ = map(_repeating_sequences, _operators(np.multiply))
    __truediv__, __rtruediv__, __itruediv__ = _operators(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(np.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(np.remainder)
    __pow__, __rpow__, __ipow__ = _operators(np.power)
    __matmul__, __rmatmul__, __imatmul__ = _operators(np.matmul)
    __and__, __rand__, __iand__ = _operators(np.bitwise_and)
    __or__, __ror__, __ior__ = _operators(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(np.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _operators(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _operators(np.right_shift)
    __lt__, __le__, __gt__, __ge__ = map(_binary, [np.less, np.less_equal, np.greater, np.greater_equal])
    __eq__, __ne__ = map(_binary, [np.equal, np.not_equal])  # type: ignore[assignment]

    def __divmod__(self, other: Any) -> tuple["Array", "Array"]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple["Array", "Array"]:
        return other // self, other % self

    # These compute.

    def _single(self) -> Any:
        """Computed if it has one element. Otherwise a stand-in, for which NumPy raises its error."""
        return _host.computed(self) if self.size == 1 else _host.stand_in(self)

    def __bool__(self) -> bool:
        return bool(self._single())

    def __int__(self) -> int:
        return int(self._single())

    def __float__(self) -> float:
        return float(self._single())

    def __complex__(self) -> complex:
        return complex(self._single())

    def __index__(self) -> int:
        operator.index(_host.stand_in(self))
        return operator.index(self._single())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._single(), digits)

    def __trunc__(self) -> int:
        return math.trunc(self.item())

    def __hash__(self) -> int:
        if not self._is_scalar:
            raise TypeError("unhashable type: 'h5crunch.Array'")
        return hash(self._single())

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __str__(self) -> str:
        return repr(self) if _engine.is_explaining else _host.text_of(self, str)

    def __format__(self, spec: str) -> str:
        if _engine.is_explaining or (self.shape and not spec):
            return str(self)
        return format(self._single(), spec)

    def item(self, *place: Any) -> Any:
        if not place:
            return self._single().item()
        key = place[0] if len(place) == 1 else place
        return (self if isinstance(key, tuple) else self.flat)[key].item()

    def tolist(self) -> Any:
        return _host.computed(self).tolist()

    def __reduce__(self) -> Any:
        return _host.computed(self).__reduce__()

    # Protocols.

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a lazy array can't become an ndarray without a copy")
        return _host.exported(self, dtype, is_copy=bool(copy))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if any(map(_ufuncs.defers_to, (*inputs, *kwargs.get("out", ())))):
            return NotImplemented
        return _ufuncs.call(ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        # On the host it must not come back here, for lazy arrays in a container that we don't look into.
        return _calls.dispatch(
            _calls.path_of(function), args, kwargs, getattr(function, "_implementation", function)
        )

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        np.empty(0).__array_namespace__(api_version=api_version)  # type: ignore[arg-type]
        return __import__("h5crunch")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _engine.session().device

    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device is None or tuple(dl_device) == self.__dlpack_device__():
            return _engine.session().to_dlpack(self._read(), stream)
        if tuple(dl_device) != (1, 0) or copy is False:
            raise BufferError(f"this array is on {self.device}, and can only be copied to the host")
        return np.asarray(_host.computed(self)).__dlpack__(max_version=max_version)


def new(value: Value, order: Order = C_ORDER) -> Array:
    """An array with a memory of its own, even if it has no axes."""
    return Array(Memory(value, order))


def result(value: Value, order: Order = C_ORDER) -> Array:
    """The same, but without axes it is a scalar, as the results of NumPy's functions are."""
    return Array(Memory(value, order), not value.shape)


# These need the class, and its methods need them.
from . import _calls, _elements, _host, _indexing, _making, _ufuncs, _views  # noqa: E402
