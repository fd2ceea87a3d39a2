"""Brings values to the host, and runs there what the engine lacks."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _array, _copies, _engine, _layout, _operands
from ._array import Array
from ._core import InputError
from ._layout import UNKNOWN

#: How often values have been asked for.
questions = 0
#: By the script's line, the lazy truths of which each would have made a call raise, and with what.
_late_checks: dict[int, tuple[Exception, list[Any]]] = {}


def raise_if(truth: Any, error: Exception) -> None:
    """In a loop it waits for the next question or the script's end, so that all rounds share one pass."""
    if type(truth) is Array and _copies.open_loops and not _engine.is_guarded():
        _copies.note_change()
        _late_checks.setdefault(_engine.callers_frame().f_lineno, (error, []))[1].append(truth)
    elif truth:
        raise error


def make_late_checks() -> None:
    checks = list(_late_checks.items())
    _late_checks.clear()
    for line, (error, truths) in checks:
        if not _engine.is_explaining and np.stack(truths).any():
            raise type(error)(f"line {line}: {error}")


def compute(*arrays: Any) -> tuple[Any, ...]:
    """Computes several lazy arrays in one stream, and returns them as NumPy's. Anything else is passed on."""
    # What runs on the host next may write to plain arrays.
    _copies.distrust()
    lazy = _operands.lazy_among(arrays)
    if not lazy:
        return arrays
    make_late_checks()
    global questions
    questions += 1
    plain = _engine.session().compute([array._read() for array in lazy])
    # The engine's 64-bit integers arrive as `longlong`, whose elements are no instances of `np.int64`.
    plain = [values.astype(a.dtype, copy=False).view(a.dtype) for a, values in zip(lazy, plain, strict=True)]
    known = {id(a): values[()] if a._is_scalar else values for a, values in zip(lazy, plain, strict=True)}
    return _operands.replaced(arrays, lambda array: known[id(array)])


def computed(item: Any) -> Any:
    return compute(item)[0]


def with_numbers(item: Any) -> Any:
    """`item`, with its lazy arrays that have no axes computed."""
    single = [array for array in _operands.lazy_among(item) if not array.shape]
    known = dict(zip(map(id, single), compute(*single), strict=True))
    return _operands.replaced(item, lambda array: known[id(array)][()] if id(array) in known else array)


def stand_in(array: Array) -> Any:
    """Zeros of the same shape and type, which take no memory."""
    zero = array.dtype.type(0)
    return zero if array._is_scalar else np.broadcast_to(zero, array.shape)


def require_room(name: str, arrays: Sequence[Array], reason: str = "") -> None:
    needed, memory = sum(array.nbytes for array in arrays), _engine.session().memory
    if needed > memory:
        raise InputError(
            f"line {_engine.callers_frame().f_lineno}: {name} would run on the host, but its operands take "
            f"{needed / 2**20:,.1f} MiB and --memory is {memory / 2**20:,.1f} MiB"
            + (f". It can't be streamed: {reason}" if reason else "")
        )


def exported(array: Array, dtype: DTypeLike | None, *, is_copy: bool) -> NDArray[Any]:
    """For `__array__`. In a script, its caller is another library, which expects the array itself. So it must
    not write to what it gets, since the write would be lost."""
    is_host_call = _engine.is_running_script and array.ndim > 0
    if is_host_call:
        require_room("numpy.asarray", [array], "another library asks for all the values")
        _engine.session().note_host_call("numpy.asarray")
    plain = np.asarray(computed(array), dtype)
    if is_host_call and not is_copy and plain.dtype == array.dtype:
        plain.flags.writeable = False
    return plain


def text_of(array: Array, show: Callable[[Any], str]) -> str:
    """What NumPy prints. Of a large array that is only the edges, and only they are computed."""
    options = np.get_printoptions()
    if array.size <= options["threshold"]:
        return show(computed(array))
    edge, shape = options["edgeitems"], array.shape
    for axis, length in enumerate(array.shape):
        if length > 2 * edge + 1:
            array = array[(slice(None),) * axis + (np.r_[: edge + 1, length - edge : length],)]
    with np.printoptions(threshold=0):
        return show(computed(array)).replace(f"shape={array.shape}", f"shape={shape}")


def _digest(array: NDArray[Any]) -> bytes:
    import hashlib  # It takes milliseconds, and most scripts never get here.

    return hashlib.sha1(array.ravel("K").view(np.uint8).data, usedforsecurity=False).digest()


def call(
    name: str,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: dict[str, Any],
    reason: str = "",
    *,
    may_write: bool = True,
) -> Any:
    """Calls `function` with computed copies of its lazy operands. What it writes to them is written back."""
    arguments = (tuple(args), kwargs)
    lazy = _operands.lazy_among(arguments)
    require_room(name, lazy, reason)
    if lazy:
        _engine.session().note_host_call(name)
    copies = dict(zip(map(id, lazy), compute(*lazy), strict=True))
    pairs = [(array, copies[id(array)]) for array in lazy if not array._is_scalar]
    for array, copy in pairs:
        copy.flags.writeable = array._place.is_writeable
    before = [_digest(copy) for _, copy in pairs if may_write]
    plain_args, plain_kwargs = _operands.replaced(arguments, lambda array: copies[id(array)])
    result = function(*plain_args, **plain_kwargs)
    for (array, copy), digest in zip(pairs, before, strict=False):
        if _digest(copy) != digest:
            array._write(_engine.session().assign(array._read(), ..., _engine.from_host(copy)))
    plain = [item for item in (*args, *kwargs.values(), *_outputs(kwargs)) if isinstance(item, np.ndarray)]
    return _made_lazy(result, pairs, plain)


def _outputs(kwargs: dict[str, Any]) -> tuple[Any, ...]:
    return kwargs["out"] if type(kwargs.get("out")) is tuple else ()


def _made_lazy(result: Any, pairs: list[tuple[Array, NDArray[Any]]], plain: list[NDArray[Any]]) -> Any:
    """A result goes back into the graph, so that what follows it streams again."""
    if type(result) in (tuple, list) or (isinstance(result, tuple) and hasattr(result, "_make")):
        items = [_made_lazy(item, pairs, plain) for item in result]
        return getattr(result, "_make", type(result))(items)
    if not isinstance(result, np.ndarray):
        return result
    for array, copy in pairs:
        if result is copy:
            return array
    sources = [array for array, copy in pairs if np.may_share_memory(result, copy)]
    is_ours = type(result) is np.ndarray and _engine.has_type(result.dtype)
    if not is_ours or any(np.may_share_memory(result, item) for item in plain):
        # A write to it would not reach the lazy array whose view it should be.
        if sources:
            result.flags.writeable = False
        return result
    # The copies are dense and in C's order. If the operands are not, NumPy's result might lie otherwise.
    is_known = result.flags.c_contiguous and not sources and _operands.are_in_c_order(a for a, _ in pairs)
    lazy = _array.new(_engine.from_host(result), _layout.C_ORDER if is_known else UNKNOWN)
    for source in sources:
        lazy._place.memory.may_be(source._place.memory)
    return lazy


def fits(shape: Sequence[int], itemsize: int) -> bool:
    return math.prod(shape) * itemsize <= _engine.session().memory
