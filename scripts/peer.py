#!/usr/bin/env python3
"""The script that h5crunch is measured against: h5py with CuPy on a GPU, or with SciPy on all the cores.

It streams slabs of the first axis, with read_direct into buffers that it reuses. On a GPU those are pinned,
and one slab is read while the last is computed. On a CPU each thread takes slabs that fit its cache.
A job that needs all of its input at once loads that, and leaves the threads to the libraries.
"""

import argparse
import math
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# The matrices of a batch are too small for OpenBLAS's own threads, so the threads share the batch instead.
if not {"power", "product", "cov"} & set(sys.argv):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

import h5py
import numpy as np

# What SciPy's workers=-1 means, less the cores that this process may not use.
CORES = len(os.sched_getaffinity(0))
GPU_SLAB_BYTES = 64 << 20
CPU_SLAB_BYTES = 2 << 20

STREAMED = ["fft", "gemv", "gram", "psd", "mri"]
# The rows beyond its own that a slab of each of these sums needs.
MARGINS = {"sum": 0, "differences": 3, "stencil": 4}
WHOLE = ["rfftn", "power", "product", "cov"]

Job = Callable[..., Any]


def job_of(arguments: argparse.Namespace) -> Job:
    """A function of slabs. It imports only what it needs."""
    if arguments.operation == "gemv":
        return lambda a, x: (a @ x[..., None])[..., 0]
    if arguments.operation == "gram":
        return lambda a: (a.conj() if a.dtype.kind == "c" else a).swapaxes(-1, -2) @ a
    if arguments.operation == "psd":
        if arguments.gpu:
            from cupyx.scipy.signal import welch
        else:
            from scipy.signal import welch
        return lambda x: welch(x, nperseg=arguments.segment)[1]
    if arguments.gpu:
        from cupy import fft

        in_place = {}
    else:
        from scipy import fft

        in_place = {"overwrite_x": True}
    if arguments.operation == "fft":
        return lambda x: fft.fftn(x, axes=[int(axis) for axis in arguments.axes.split(",")], **in_place)

    def mri(k: Any) -> Any:
        """The last shift comes after the sum over the coils, where it is cheap."""
        coils = fft.ifft2(fft.ifftshift(k, (-2, -1)), **in_place)
        return fft.fftshift((abs(coils) ** 2).sum(axis=1) ** 0.5, (-2, -1))

    return mri


def as_working_type(slab: Any, stored: np.dtype[Any]) -> Any:
    if stored.names is not None:
        return slab.astype(np.float32).view(np.complex64)
    return slab.astype(np.float32) if stored.kind == "i" else slab


def numbers_of(slab: Any) -> Any:
    """Complex integers as plain ones, so that they cross the bus as they are stored."""
    return slab.view(slab.dtype[0]) if slab.dtype.names else slab


class Slabs:
    """Cuts the inputs along their first axis, and joins the results."""

    def __init__(self, inputs: list[Any], output: Any, slab_bytes: int) -> None:
        first = inputs[0]
        self.inputs, self.output, self.count = inputs, output, len(first)
        grain = first.chunks[0] if first.chunks else 1
        self.rows = max(1, slab_bytes // (first.nbytes // self.count) // grain) * grain
        self.starts = range(0, self.count, self.rows)

    def buffers(self, allocate: Callable[..., Any]) -> list[Any]:
        return [allocate((self.rows, *dataset.shape[1:]), dataset.dtype) for dataset in self.inputs]

    def read(self, start: int, buffers: list[Any]) -> list[Any]:
        rows = min(self.rows, self.count - start)
        for dataset, buffer in zip(self.inputs, buffers, strict=True):
            dataset.read_direct(buffer, np.s_[start : start + rows], np.s_[:rows])
        return [numbers_of(buffer[:rows]) for buffer in buffers]

    def compute(self, job: Job, slabs: list[Any]) -> Any:
        return job(*map(as_working_type, slabs, (dataset.dtype for dataset in self.inputs)))

    def write(self, start: int, result: Any) -> None:
        dataset = self.output.require_dataset("result", (self.count, *result.shape[1:]), result.dtype)
        dataset.write_direct(np.ascontiguousarray(result), dest_sel=np.s_[start : start + len(result)])


def stream_on_cpu(job: Job, slabs: Slabs) -> None:
    """NumPy and SciPy release the interpreter's lock while they compute."""

    def take_turns(thread: int) -> None:
        buffers = slabs.buffers(np.empty)
        for start in slabs.starts[thread::CORES]:
            slabs.write(start, slabs.compute(job, slabs.read(start, buffers)))

    with ThreadPoolExecutor(CORES) as threads:
        list(threads.map(take_turns, range(CORES)))


def stream_on_gpu(job: Job, slabs: Slabs) -> None:
    import cupy
    import cupyx

    def pinned(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return cupyx.empty_pinned(math.prod(shape) * dtype.itemsize, np.uint8).view(dtype).reshape(shape)

    def upload(slab: Any) -> Any:
        copy = cupy.empty(slab.shape, slab.dtype)
        copy.set(slab, stream)
        return copy

    turns = [slabs.buffers(pinned), slabs.buffers(pinned)]
    loaded = slabs.read(0, turns[0])
    landing = None
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for turn, start in enumerate(slabs.starts, 1):
            result = cupy.ascontiguousarray(slabs.compute(job, [upload(slab) for slab in loaded]))
            landing = pinned(result.shape, result.dtype) if landing is None else landing[: len(result)]
            result.get(stream, out=landing, blocking=False)
            if turn < len(slabs.starts):
                loaded = slabs.read(slabs.starts[turn], turns[turn % 2])
            stream.synchronize()
            slabs.write(start, landing)


def each_slab_on_gpu(dataset: Any, margin: int) -> Iterator[tuple[int, Any]]:
    """Yields each slab with its first row. The next is read while the work on this one runs."""
    import cupy
    import cupyx

    rows = max(1, GPU_SLAB_BYTES // (dataset.nbytes // len(dataset)))
    buffers = [cupyx.empty_pinned((rows + margin, *dataset.shape[1:]), dataset.dtype) for _ in range(2)]
    stream = cupy.cuda.get_current_stream()
    for turn, start in enumerate(range(0, len(dataset) - margin, rows)):
        loaded = buffers[turn % 2][: len(dataset) - start]
        dataset.read_direct(loaded, np.s_[start : start + len(loaded)])
        stream.synchronize()
        slab = cupy.empty(loaded.shape, loaded.dtype)
        slab.set(loaded, stream)
        yield start, slab
    stream.synchronize()


def summed(operation: str, dataset: Any, on_gpu: bool) -> Any:
    """The jobs of MARGINS. On a GPU, each stencil step is one fused kernel."""
    margin = MARGINS[operation]

    def average(a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
        return (a + b + c + d + e) / 5

    step: Job = average
    if on_gpu:
        import cupy

        step = cupy.fuse(average)

    def sum_of(x: Any) -> Any:
        for _ in range(3 if operation == "differences" else 0):
            x = x[1:] - x[:-1]
        for _ in range(2 if operation == "stencil" else 0):
            x = step(x[1:-1, 1:-1], x[:-2, 1:-1], x[2:, 1:-1], x[1:-1, :-2], x[1:-1, 2:])
        return (x if operation == "sum" else abs(x)).sum().astype(np.float64)

    if on_gpu:
        return np.float32(sum(sum_of(slab) for _, slab in each_slab_on_gpu(dataset, margin)).get())
    rows = max(1, CPU_SLAB_BYTES // (dataset.nbytes // len(dataset)))
    starts = range(0, len(dataset) - margin, rows)
    with ThreadPoolExecutor(CORES) as threads:
        return np.float32(sum(threads.map(lambda row: sum_of(dataset[row : row + rows + margin]), starts)))


def of_whole(operation: str, dataset: Any, on_gpu: bool) -> Any:
    """The jobs of WHOLE."""
    xp: Any = np
    if on_gpu:
        import cupy

        xp = cupy
        x = cupy.empty(dataset.shape, dataset.dtype)
        for start, slab in each_slab_on_gpu(dataset, 0):
            x[start : start + len(slab)] = slab
    else:
        x = dataset[()]
    if operation == "rfftn":
        if on_gpu:
            return abs(xp.fft.rfftn(x)).sum().get()
        import scipy.fft

        return abs(scipy.fft.rfftn(x, workers=CORES)).sum()
    if operation == "power":
        result = x[0]
        for _ in range(100):
            result = x @ result
            result /= xp.linalg.norm(result)
    else:
        result = x @ x.T if operation == "product" else xp.cov(x)
    return result.get() if on_gpu else result


def transform_each(signals: Any, output: Any) -> None:
    """Variable-length signals. Reading and writing them all at once is the fastest that h5py offers."""
    import scipy.fft

    spectra = np.empty(len(signals), h5py.vlen_dtype(np.complex64))
    for i, signal in enumerate(signals[()]):
        spectra[i] = scipy.fft.fft(signal, overwrite_x=True)
    output.create_dataset("result", spectra.shape, spectra.dtype).write_direct(spectra)


def transform_in_a_loop(signals: Any, output: Any) -> None:
    """The same, with a read and a write for each signal."""
    import scipy.fft

    spectra = output.create_dataset("result", signals.shape, h5py.vlen_dtype(np.complex64))
    for i, signal in enumerate(signals):
        spectra[i] = scipy.fft.fft(signal, overwrite_x=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("operation", choices=[*STREAMED, *MARGINS, *WHOLE, "ragged", "ragged-loop"])
    parser.add_argument("inputs", nargs="+", metavar="FILE:/dataset")
    parser.add_argument("-o", "--output", required=True)
    parser.add_argument("--segment", type=int, default=256, help="for psd")
    parser.add_argument("--axes", default="-1", help="for fft")
    parser.add_argument("--gpu", action="store_true")
    arguments = parser.parse_args()

    inputs = [h5py.File(path)[name] for path, name in (address.split(":", 1) for address in arguments.inputs)]
    with h5py.File(arguments.output, "w") as output:
        if arguments.operation.startswith("ragged"):
            (transform_each if arguments.operation == "ragged" else transform_in_a_loop)(inputs[0], output)
        elif arguments.operation not in STREAMED:
            compute = summed if arguments.operation in MARGINS else of_whole
            output["result"] = compute(arguments.operation, inputs[0], arguments.gpu)
        elif arguments.gpu:
            stream_on_gpu(job_of(arguments), Slabs(inputs, output, GPU_SLAB_BYTES))
        else:
            stream_on_cpu(job_of(arguments), Slabs(inputs, output, CPU_SLAB_BYTES))
    with open(arguments.output, "rb") as written:
        os.fsync(written.fileno())


if __name__ == "__main__":
    main()
