#!/usr/bin/env python3
"""The scripts of examples/scripts, rewritten by slabs for CuPy or JAX, as bench_recipes.py times them.

A thread reads the next slab into a buffer that is reused, while the last one is computed. CuPy's buffers are
pinned, and JAX compiles each slab's steps as one. Where a library has a faster method than the script's, such
as transforms for a recursive filter, that is taken. With NumPy they run without a GPU.
"""

import argparse
import importlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import h5py
import numpy as np

SLAB_BYTES = 64 << 20

Step = Callable[..., Any]


class Library:
    xp: Any = np
    buffer: Any = staticmethod(np.empty)
    to_host: Any = staticmethod(np.asarray)
    is_trial = False

    def taken(self, slabs: Sequence[Any]) -> Sequence[Any]:
        """A trial has each shape that a slab may have."""
        return [*slabs[:2], *slabs[2:][-2:]] if self.is_trial else slabs

    def to_device(self, array: Any) -> Any:
        return self.xp.asarray(array)

    def compiled(self, step: Step) -> Step:
        return step

    def places_of(self, mask: Any) -> Any:
        return self.to_host(self.xp.flatnonzero(mask))

    def binning(self, bins: Any, weights: Any) -> Step:
        """What adds up the weighted columns of a matrix, by their bins."""
        sparse = importlib.import_module("scipy.sparse" if self.xp is np else "cupyx.scipy.sparse")
        entries = self.to_device(bins), self.xp.arange(len(bins))
        matrix = sparse.csr_matrix((self.to_device(weights.astype(float)), entries))
        return lambda rows: (matrix @ rows.T.astype(float)).T


class CuPy(Library):
    def __init__(self) -> None:
        import cupy
        import cupyx

        self.xp, self.buffer, self.to_host = cupy, cupyx.empty_pinned, cupy.asnumpy

    def to_device(self, array: Any) -> Any:
        copy = self.xp.empty(array.shape, array.dtype)
        copy.set(array)
        return copy


class Jax(Library):
    def __init__(self) -> None:
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax, self.xp = jax, jax.numpy

    def to_device(self, array: Any) -> Any:
        return self.jax.device_put(array, may_alias=False).block_until_ready()

    def compiled(self, step: Step) -> Step:
        return self.jax.jit(step)

    def places_of(self, mask: Any) -> Any:
        places = np.asarray(self.xp.flatnonzero(mask, size=1 << 14, fill_value=-1))
        return places[places >= 0] if places[-1] < 0 else np.flatnonzero(mask)

    def binning(self, bins: Any, weights: Any) -> Step:
        add, count = self.jax.ops.segment_sum, bins.max() + 1
        step = self.compiled(lambda rows, bins, weights: add((rows * weights).T.astype(float), bins, count).T)
        constants = self.to_device(bins), self.to_device(weights)
        return lambda rows: step(rows, *constants)


def prefetched(library: Library, dataset: Any, slabs: Sequence[Sequence[range]]) -> Iterator[Any]:
    """Yields each slab on the host. It is made of some runs of rows."""
    most = max(sum(map(len, runs)) for runs in slabs)
    buffers = [library.buffer((most, *dataset.shape[1:]), dataset.dtype) for _ in range(2)]

    def read(number: int) -> Any:
        buffer, filled = buffers[number % 2], 0
        for run in slabs[number]:
            dataset.read_direct(buffer[filled : filled + len(run)], np.s_[run.start : run.stop])
            filled += len(run)
        return buffer[:filled]

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(read, 0)
        for number in range(1, len(slabs) + 1):
            slab = coming.result()
            if number < len(slabs):
                coming = reader.submit(read, number)
            yield slab


def slabs_of(library: Library, dataset: Any, grain: int = 1) -> Iterator[Any]:
    """On the device."""
    rows = max(1, SLAB_BYTES // (dataset.nbytes // len(dataset)) // grain) * grain
    runs = [[range(len(dataset))[first : first + rows]] for first in range(0, len(dataset), rows)]
    return map(library.to_device, prefetched(library, dataset, library.taken(runs)))


def ripples(library: Library, source: h5py.File, target: h5py.File) -> None:
    from scipy import signal

    xp, lfp, fs, half, margin, length = library.xp, source["lfp"], 1250, 64, 1024, 1 << 17
    designs = (
        signal.butter(4, [150, 250], "bandpass", fs=fs, output="sos"),
        signal.butter(2, 25, fs=fs, output="sos"),
    )
    band, smooth = (
        xp.asarray(abs(signal.freqz_sos(sos, np.fft.rfftfreq(length), fs=1)[1]) ** 2) for sos in designs
    )

    @library.compiled
    def envelope_of(x: Any) -> Any:
        power = xp.fft.irfft(xp.fft.rfft(x.T.astype(float), length) * band) ** 2
        return xp.fft.irfft(xp.fft.rfft(power) * smooth).T

    @library.compiled
    def starts_in(envelope: Any, threshold: Any) -> Any:
        is_high = envelope[margin - 1 : -margin] > threshold
        return is_high[1:] & ~is_high[:-1]

    firsts = library.taken(range(0, len(lfp), length - 2 * margin))
    runs = [[range(len(lfp))[max(first - margin, 0) : first + length - margin]] for first in firsts]
    events, total = [], np.zeros(2 * half)
    for first, slab in zip(firsts, prefetched(library, lfp, runs), strict=True):
        if len(slab) < length or first == 0:
            slab = np.pad(slab, [(margin * (first == 0), margin), (0, 0)], "reflect", reflect_type="odd")[
                :length
            ]
        envelope = envelope_of(library.to_device(slab))
        if first == 0:
            threshold = 12 * xp.median(envelope[margin : margin + 10 * fs], axis=0)
        times, channels = np.divmod(library.places_of(starts_in(envelope, threshold)), lfp.shape[1])
        is_inside = (half <= first + times) & (first + times < len(lfp) - half)
        times, channels = times[is_inside], channels[is_inside]
        total += slab[margin + times[:, None] + np.arange(-half, half), channels[:, None]].sum(axis=0)
        events.append([first + times, channels])
    target["times"], target["channels"] = np.concatenate(events, axis=1)
    target["average"] = total / len(target["times"])


def powder(library: Library, source: h5py.File, target: h5py.File) -> None:
    import hdf5plugin  # noqa: F401

    gain = source["gain"][()]
    rows, columns = np.indices(gain.shape)
    ring = np.hypot(rows - 0.45 * gain.shape[0], columns - 0.5 * gain.shape[1]).astype(int).ravel()
    binned = library.binning(ring, gain.ravel())
    sums = [binned(slab.reshape(len(slab), -1)) for slab in slabs_of(library, source["frames"])]
    pixels = np.bincount(ring, weights=(gain > 0).ravel())
    target["profiles"] = np.concatenate(list(map(library.to_host, sums))) / np.maximum(pixels, 1)


def deconvolution(library: Library, source: h5py.File, target: h5py.File) -> None:
    xp, psf = library.xp, source["psf"][()]
    transfer = xp.asarray(np.fft.rfft2(np.fft.ifftshift(psf / psf.sum())))

    def blurred(images: Any, by: Any) -> Any:
        return xp.fft.irfft2(xp.fft.rfft2(images) * by, psf.shape)

    @library.compiled
    def sharpened(frames: Any) -> Any:
        sharp = counts = frames.astype(np.float32)
        for _ in range(10):
            sharp = sharp * blurred(counts / xp.maximum(blurred(sharp, transfer), 1e-3), transfer.conj())
        return sharp

    sharp, first = target.create_dataset("sharp", source["frames"].shape, np.float32), 0
    with ThreadPoolExecutor(1) as writer:
        written = writer.submit(int)
        for slab in slabs_of(library, source["frames"]):
            result = library.to_host(sharpened(slab))
            written.result()
            written = writer.submit(sharp.write_direct, result, None, np.s_[first : first + len(slab)])
            first += len(slab)
        written.result()


def heat(library: Library, source: h5py.File, target: h5py.File) -> None:
    """A slab has a few dates of all the years."""
    xp, tas = library.xp, source["tas"]
    count, grid = len(tas) // 365, tas.shape[1:]

    @library.compiled
    def sums_of(slab: Any) -> Any:
        years = slab.reshape(count, -1, *grid)
        return years.sum(axis=1, dtype=float), (years > xp.percentile(years, 90, axis=0)).sum(axis=1)

    days = max(1, SLAB_BYTES // (tas.nbytes // 365))
    dates = [range(365)[first : first + days] for first in range(0, 365, days)]
    runs = [[range(365 * year + own.start, 365 * year + own.stop) for year in range(count)] for own in dates]
    totals: Any = 0, 0
    for slab in prefetched(library, tas, library.taken(runs)):
        totals = [total + part for total, part in zip(totals, sums_of(library.to_device(slab)), strict=True)]
    sums, target["hot_days"] = map(library.to_host, totals)
    target["trend"] = np.polyfit(np.arange(count), sums.reshape(count, -1) / 365, 1)[0].reshape(grid)


def pulsar(library: Library, source: h5py.File, target: h5py.File) -> None:
    xp, channels, period, sweep = library.xp, 1024, 125, 40

    @library.compiled
    def power_of(iq: Any) -> Any:
        voltage = iq.astype(np.float32).view(np.complex64).reshape(-1, period, channels)
        return (abs(xp.fft.fft(voltage)) ** 2).sum(axis=0, dtype=float)

    total = sum(map(power_of, slabs_of(library, source["iq"], period * channels)))
    folded = np.fft.fftshift(library.to_host(total), -1)
    lag = np.linspace(1, 1.2, channels) ** -2
    delays = np.rint(sweep * (lag - lag[-1]) / (lag[0] - lag[-1])).astype(int)
    places = (np.arange(period)[:, None] + delays) % period
    target["pulse"] = pulse = np.take_along_axis(folded / np.median(folded, axis=0), places, axis=0)
    target["profile"] = pulse.mean(axis=1)


def protein(library: Library, source: h5py.File, target: h5py.File) -> None:
    xp, xyz = library.xp, source["xyz"]
    reference = xp.asarray(xyz[0] - xyz[0].mean(axis=0))

    @library.compiled
    def deviations(slab: Any) -> Any:
        centred = slab - slab.mean(axis=1, keepdims=True)
        u, _, vt = xp.linalg.svd(centred.swapaxes(1, 2) @ reference)
        signs = xp.where(xp.arange(3) == 2, xp.sign(xp.linalg.det(u @ vt))[:, None, None], 1)
        squares = ((centred @ ((u * signs) @ vt) - reference) ** 2).sum(axis=2)
        return squares.mean(axis=1), squares.sum(axis=0, dtype=float)

    of_frames, of_atoms = zip(*map(deviations, slabs_of(library, xyz)), strict=True)
    target["rmsd"] = np.sqrt(np.concatenate(list(map(library.to_host, of_frames))))
    target["rmsf"] = np.sqrt(library.to_host(sum(of_atoms)) / len(xyz))


def main() -> None:
    recipes = {job.__name__: job for job in (ripples, powder, deconvolution, heat, pulsar, protein)}
    libraries = {"numpy": Library, "cupy": CuPy, "jax": Jax}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("recipe", choices=recipes)
    parser.add_argument("library", choices=libraries)
    parser.add_argument("input")
    parser.add_argument("output")
    parser.add_argument(
        "--trial", action="store_true", help="takes only a few slabs, to fill the caches of kernels"
    )
    arguments = parser.parse_args()
    library = libraries[arguments.library]()
    library.is_trial = arguments.trial
    with h5py.File(arguments.input) as source, h5py.File(arguments.output, "w") as target:
        recipes[arguments.recipe](library, source, target)
    with open(arguments.output, "rb") as written:
        os.fsync(written.fileno())


if __name__ == "__main__":
    main()
