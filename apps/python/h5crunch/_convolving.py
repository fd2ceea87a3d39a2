"""SciPy's convolutions by transforms spread a NaN or an infinity beyond the taps, and so do these."""

import functools
import math
from typing import Any

import numpy as np

from . import _making, _operands
from ._array import Array
from ._calls import recorded, rule
from ._core import Unsupported


def with_nan(x: Any, where: Any) -> Any:
    return np.where(where, complex(np.nan, np.nan) if x.dtype.kind == "c" else np.nan, x)


def _step_of_blocks(samples: int, taps: int) -> int:
    """How many of the `samples` oaconvolve transforms at once. Its length has the least cost for each."""
    if 2 * taps >= samples:
        return samples
    from scipy import fft, special

    overlap = taps - 1
    length = fft.next_fast_len(math.ceil(-overlap * special.lambertw(-0.5 / math.e / overlap, -1).real))
    return length - overlap if length < samples else samples


def _padded(flags: Any, axis: int, before: int, after: int) -> Any:
    return np.pad(flags, [(before, after) if own == axis else (0, 0) for own in range(flags.ndim)])


def _spoilt(operand: Any, steps: dict[int, int], other: Any, result: Array) -> Any:
    """Which outputs come from a block of `operand` that isn't finite. Such a block has `steps` samples along
    the convolved axes, and reaches as far as the `other` operand's taps."""
    flags = ~np.isfinite(operand)
    for axis, step in steps.items():
        flags = _padded(flags, axis, 0, -flags.shape[axis] % step)
        flags = flags.reshape(*flags.shape[:axis], -1, step, *flags.shape[axis + 1 :]).any(axis + 1)
    for axis, step in steps.items():
        if step < operand.shape[axis]:
            flags, reach = np.repeat(flags, step, axis), other.shape[axis] - 1
            flags = _padded(flags, axis, 0, reach) | _padded(flags, axis, reach, 0)
            first = (operand.shape[axis] + reach - result.shape[axis]) // 2
            flags = flags[(slice(None),) * axis + (slice(first, first + result.shape[axis]),)]
    if np.broadcast_shapes(flags.shape, result.shape) != result.shape:
        raise Unsupported("its mode cuts an axis that is not convolved")
    return flags


def _spread(result: Any, a: Any, b: Any, along: list[int], *, is_in_blocks: bool = False) -> Any:
    for operand, other in [(a, b), (b, a)] if along else ():
        if operand.dtype.kind in "fc" and (type(operand) is Array or not np.isfinite(operand).all()):
            steps = {axis: operand.shape[axis] for axis in along}
            if is_in_blocks:
                steps = {axis: _step_of_blocks(operand.shape[axis], other.shape[axis]) for axis in along}
            result = with_nan(result, _spoilt(operand, steps, other, result))
    return result


def _arrays(*operands: Any) -> list[Any]:
    return [_making.asarray(item) if _operands.has_lazy((item,)) else np.asarray(item) for item in operands]


def _convolved(path: str, /, in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Any:
    result = recorded(path, (in1, in2, mode, axes), {})
    a, b = _arrays(in1, in2)
    if result.size == 0 or result.ndim == 0 or isinstance(axes, str):
        return result
    named = np.lib.array_utils.normalize_axis_tuple(range(result.ndim) if axes is None else axes, result.ndim)
    along = [axis for axis in named if a.shape[axis] > 1 and b.shape[axis] > 1]
    is_in_blocks = path.endswith("oaconvolve")
    if is_in_blocks and len(along) > 1:
        # Over several axes, our transforms are longer than the blocks.
        result = recorded(
            path, [*(np.nan_to_num(item, posinf=0, neginf=0) for item in (a, b)), mode, axes], {}
        )
    return _spread(result, a, b, along, is_in_blocks=is_in_blocks)


def _by_method(path: str, /, in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
    result = recorded(path, (in1, in2, mode, method), {})
    if result.dtype.kind not in "fc" or result.ndim == 0:
        return result
    a, b = _arrays(in1, in2)
    if method == "auto":
        from scipy import signal

        zeros = (np.broadcast_to(result.dtype.type(0), item.shape) for item in (a, b))
        method = signal.choose_conv_method(*zeros, mode)
    if method == "direct":
        return recorded(path, (in1, in2, mode, method), {})
    return _spread(result, a, b, [axis for axis in range(a.ndim) if a.shape[axis] > 1 and b.shape[axis] > 1])


for _name in ("fftconvolve", "oaconvolve"):
    rule(f"scipy.signal.{_name}")(functools.partial(_convolved, f"scipy.signal.{_name}"))
for _name in ("convolve", "correlate"):
    rule(f"scipy.signal.{_name}")(functools.partial(_by_method, f"scipy.signal.{_name}"))
