"""The types that `numpy.linalg` and `scipy.linalg` give, where the table's are others."""

import functools
from typing import Any

import numpy as np

from . import _making
from ._array import Array
from ._calls import recorded, rule
from ._core import Value
from ._memory import LateMemory


def _for_lapack(operand: Any) -> Any:
    """SciPy takes integers of up to 16 bits in single precision, and NumPy in double."""
    if operand is None:
        return None
    operand = _making.asarray(operand)
    return operand.astype(np.float32) if operand.itemsize <= 2 else operand


def _of_two_matrices(path: str, a: Any, b: Any = None, *args: Any, **kwargs: Any) -> Any:
    return recorded(path, (_for_lapack(a), _for_lapack(b), *args), kwargs)


for _name in ("eigh", "eigvalsh", "solve_triangular"):
    rule(f"scipy.linalg.{_name}")(functools.partial(_of_two_matrices, f"scipy.linalg.{_name}"))


@rule("scipy.linalg.solve")
def _solve(a: Any, b: Any, *args: Any, **kwargs: Any) -> Any:
    """Here SciPy takes short integers in single precision only beside an operand that has it."""
    a, b = _making.asarray(a), _making.asarray(b)
    if a.dtype.kind in "fc" or b.dtype.kind in "fc":
        a, b = _for_lapack(a), _for_lapack(b)
    return recorded("scipy.linalg.solve", (a, b, *args), kwargs)


def _real_if_all_are(a: Any, values: Any, part: Any) -> Any:
    """For a real `a`, NumPy's type depends on the values. They are computed only if `part` is used."""

    def chosen() -> Value:
        value: Value = (part if values.imag.any() else part.real)._read()
        return value

    return part if np.iscomplexobj(a) else Array(LateMemory(chosen))


@rule("numpy.linalg.eig")
def _eig(a: Any) -> Any:
    pairs = recorded("numpy.linalg.eig", (a,), {})
    return pairs._make(_real_if_all_are(a, pairs.eigenvalues, part) for part in pairs)


@rule("numpy.linalg.eigvals")
def _eigvals(a: Any) -> Any:
    values = recorded("numpy.linalg.eigvals", (a,), {})
    return _real_if_all_are(a, values, values)


@rule("numpy.linalg.matrix_power")
def _matrix_power(a: Any, n: Any) -> Any:
    """NumPy's first power is the array itself."""
    return (
        _making.asarray(a)
        if type(n) is int and n == 1 and _is_square(a)
        else recorded("numpy.linalg.matrix_power", (a, n), {})
    )


def _is_square(a: Any) -> bool:
    return np.ndim(a) >= 2 and np.shape(a)[-1] == np.shape(a)[-2]
