#!/usr/bin/python3
"""The script that h5crunch is measured against: h5py with CuPy on a GPU, or with SciPy on all the cores."""

import argparse
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# The matrices are too small for OpenBLAS's own threads, so the threads share the batch instead.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import h5py

# What SciPy's workers=-1 means, less the cores that this process may not use.
CORES = len(os.sched_getaffinity(0))


def in_pieces(compute: Callable[..., Any], pieces: int, *batches: Any) -> Any:
    """NumPy and SciPy release the interpreter's lock while they compute."""
    import numpy as np

    with ThreadPoolExecutor(CORES) as threads:
        return np.concatenate(list(threads.map(compute, *(np.array_split(b, pieces) for b in batches))))


def gemv(a: Any, x: Any) -> Any:
    return (a @ x[..., None])[..., 0]


def gram(a: Any) -> Any:
    return (a.conj() if a.dtype.kind == "c" else a).swapaxes(-1, -2) @ a


def transform_each(address: str, output: str) -> None:
    """Variable-length signals. Reading and writing them all at once is the fastest that h5py offers."""
    import numpy as np
    import scipy.fft

    path, name = address.split(":", 1)
    with h5py.File(path, "r") as file:
        signals = file[name][()]
    spectra = np.empty(len(signals), h5py.vlen_dtype(np.complex64))
    for i, signal in enumerate(signals):
        spectra[i] = scipy.fft.fft(signal, overwrite_x=True)
    with h5py.File(output, "w") as file:
        file.create_dataset("result", spectra.shape, spectra.dtype).write_direct(spectra)


def transform_in_a_loop(address: str, output: str) -> None:
    """The same, with a read and a write for each signal."""
    import numpy as np
    import scipy.fft

    path, name = address.split(":", 1)
    with h5py.File(path, "r") as file, h5py.File(output, "w") as out:
        signals = file[name]
        spectra = out.create_dataset("result", signals.shape, h5py.vlen_dtype(np.complex64))
        for i, signal in enumerate(signals):
            spectra[i] = scipy.fft.fft(signal, overwrite_x=True)


def welch(signals: Any, segment: int, on_gpu: bool) -> Any:
    """A recording at a time for each thread, since segments take many times the memory of their samples."""
    if on_gpu:
        import cupy
        import cupyx.scipy.signal

        return cupy.stack([cupyx.scipy.signal.welch(row, nperseg=segment)[1] for row in signals])
    import scipy.signal

    return in_pieces(lambda row: scipy.signal.welch(row, nperseg=segment)[1], len(signals), signals)


def sync(path: str) -> None:
    with open(path, "rb") as written:
        os.fsync(written.fileno())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operation", choices=["fft", "gemv", "gram", "psd", "ragged", "ragged-loop"])
    parser.add_argument("inputs", nargs="+", metavar="FILE:/dataset")
    parser.add_argument("-o", "--output", required=True)
    parser.add_argument("--segment", type=int, default=256, help="for psd")
    parser.add_argument("--axes", default="-1", help="for fft")
    parser.add_argument("--gpu", action="store_true")
    arguments = parser.parse_args()

    if arguments.operation.startswith("ragged"):
        transform = transform_each if arguments.operation == "ragged" else transform_in_a_loop
        transform(arguments.inputs[0], arguments.output)
        sync(arguments.output)
        return
    if arguments.gpu:
        import cupy as xp
    else:
        import numpy as xp  # type: ignore[no-redef]

    def read(address: str) -> Any:
        path, name = address.split(":", 1)
        with h5py.File(path, "r") as file:
            stored = file[name][()]
        if stored.dtype.names is None:
            return xp.asarray(stored)
        # Complex integers cross the bus as they are stored.
        return xp.asarray(stored.view(stored.dtype[0])).astype(xp.float32).view(xp.complex64)

    a = read(arguments.inputs[0])
    axes = [int(axis) for axis in arguments.axes.split(",")]
    products: dict[str, Callable[..., Any]] = {"gemv": gemv, "gram": gram}
    if product := products.get(arguments.operation):
        operands = [a, *map(read, arguments.inputs[1:])]
        result = product(*operands) if arguments.gpu else in_pieces(product, CORES, *operands)
    elif arguments.operation == "psd":
        result = welch(a, arguments.segment, arguments.gpu)
    elif arguments.gpu:
        result = xp.fft.fftn(a, axes=axes)
    else:
        import scipy.fft

        result = scipy.fft.fftn(a, axes=axes, overwrite_x=True, workers=CORES)

    with h5py.File(arguments.output, "w") as file:
        file["result"] = xp.asnumpy(result) if arguments.gpu else result
    sync(arguments.output)


if __name__ == "__main__":
    main()
