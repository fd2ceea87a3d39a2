"""NumPy's and SciPy's functions on arrays that stream from HDF5, through a GPU or a CPU.

    x = h5crunch.open("run/*.h5:/pressure", concat="time")
    power = np.mean(abs(np.fft.rfft(x.reshape(-1, 4096))) ** 2, axis=0)
    h5crunch.save("power.h5", power=power)

This module is also the array's namespace, and has NumPy's names.
"""

import numpy as _numpy

from ._array import Array  # isort: skip
from . import (  # noqa: F401
    _bins,
    _compositions,
    _condensing,
    _departures,
    _in_parts,
    _interpolating,
    _linalg,
    _namespace,
    _reinterpreting,
    _standard,
    _view_functions,
    _writers,
    fft,
    linalg,
    scipy,
)
from ._core import InputError, Misaligned, Unsupported
from ._files import configure, open, save
from ._host import compute
from ._making import asarray
from ._standard import argsort, broadcast_arrays, clip, finfo, from_dlpack, meshgrid, sort

if _numpy.lib.NumpyVersion(_numpy.__version__) < "2.1.0":
    raise ImportError(f"h5crunch needs NumPy 2.1 or later, but this is {_numpy.__version__}")

__all__ = [
    "Array",
    "InputError",
    "Misaligned",
    "Unsupported",
    "argsort",
    "asarray",
    "broadcast_arrays",
    "clip",
    "compute",
    "configure",
    "fft",
    "finfo",
    "from_dlpack",
    "linalg",
    "meshgrid",
    "open",
    "save",
    "scipy",
    "sort",
]
__array_api_version__ = "2024.12"
__array_namespace_info__ = _standard.Info
__getattr__, __dir__ = _namespace.mirror("numpy", globals())
