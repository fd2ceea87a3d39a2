"""Where NumPy would keep an array's elements. That decides whether `reshape` gives a view or a copy.

A *shadow* is an ndarray whose elements have no bytes, and whose strides count elements. NumPy takes any
view of it at no cost, and raises its own errors for a wrong one.

An *order* lists the axes from the slowest in memory to the fastest.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

Shape = tuple[int, ...]
Shadow = NDArray[Any]
Order = tuple[int, ...] | None

C_ORDER: Order = ()
#: For results such as SciPy's, whose order is an accident of how they were computed.
UNKNOWN: Order = None

_ORIGIN = np.empty(0, "V0")


@functools.lru_cache(maxsize=1024)
def shadow_of(shape: Shape, order: Order = C_ORDER) -> Shadow:
    """The shadow of a new array. In an unknown order its rows have gaps, so no two axes can be merged."""
    strides, stride = [0] * len(shape), 1
    for axis in reversed(order or range(len(shape))):
        strides[axis] = stride
        stride *= max(shape[axis], 1) + (order is UNKNOWN and shape[axis] > 1)
    return as_strided(_ORIGIN, shape, strides)


def address_of(array: NDArray[Any]) -> int:
    return array.__array_interface__["data"][0]


def offset_of(shadow: Shadow) -> int:
    return address_of(shadow) - address_of(_ORIGIN)


def order_of(array: NDArray[Any]) -> Order:
    """The order of a copy of `array`, which may be a shadow."""
    long_axes = [axis for axis, length in enumerate(array.shape) if length > 1]
    strides = [abs(array.strides[axis]) for axis in long_axes]
    if len(long_axes) < 2 or array.size == 0:
        return C_ORDER
    if 0 in strides:
        return UNKNOWN
    if strides == sorted(strides, reverse=True):
        return C_ORDER
    short_axes = [axis for axis in range(array.ndim) if axis not in long_axes]
    return (*short_axes, *sorted(long_axes, key=lambda axis: -abs(array.strides[axis])))


def common_order(operands: Iterable[tuple[Shape, Order]], shape: Shape) -> Order:
    """The order of an elementwise result. Where operands disagree, NumPy's choice depends on their size."""
    deciding = {(own, order) for own, order in operands if sum(length > 1 for length in own) > 1}
    if all(order == C_ORDER for _, order in deciding):
        return C_ORDER
    own, order = deciding.pop()
    return order if own == shape and not deciding else UNKNOWN


def is_dense(shadow: Shadow) -> bool:
    """Whether it is contiguous in C's order."""
    dense = shadow_of(shadow.shape).strides
    return shadow.size == 0 or all(
        a == b or n == 1 for a, b, n in zip(shadow.strides, dense, shadow.shape, strict=True)
    )


class Selection(NamedTuple):
    """`whole[key].transpose(axes)` is the part, without its axes of length 1."""

    key: tuple[Any, ...]
    axes: list[int]


def selection_of(whole: Shape, offset: int, shape: Shape, strides: Sequence[int]) -> Selection | None:
    """Finds the slices that give a part of a dense array, which is not empty. For example, the part of (4, 6)
    at offset 7 with shape (3, 2) and strides (2, 6) is `whole[1:3, 1:6:2].T`. A diagonal has none."""
    first = [int(place) for place in np.unravel_index(offset, whole)]
    key: list[Any] = list(first)
    taken = []
    for length, stride in zip(shape, strides, strict=True):
        if length == 1:
            continue
        steps = [int(b) - a for a, b in zip(first, np.unravel_index(offset + stride, whole), strict=True)]
        moving = [axis for axis, step in enumerate(steps) if step]
        if len(moving) != 1 or moving[0] in taken:
            return None
        axis = moving[0]
        if not 0 <= first[axis] + steps[axis] * (length - 1) < whole[axis]:
            return None
        key[axis] = slice_of(first[axis], length, steps[axis])
        taken.append(axis)
    return Selection((*key, ...), [sorted(taken).index(axis) for axis in taken])


def slice_of(first: int, count: int, step: int) -> slice:
    stop = first + count * step
    return slice(first, stop if stop >= 0 else None, step)
