#!/usr/bin/env python3
"""Writes made-up data for the scripts in examples/scripts. Each kind hides something for its script to find.

A large input repeats a block of a few MiB, so that it is written at the speed of the disk.
"""

import argparse
from typing import Any

import h5py
import numpy as np

#: Up to so many bytes, images are small too.
SMALL = 16 << 20


def write_repeated(file: h5py.File, name: str, block: Any, size: int) -> None:
    """As many whole blocks as take `size` bytes."""
    count = max(1, round(size / block.nbytes))
    dataset = file.create_dataset(name, (count * len(block), *block.shape[1:]), block.dtype)
    for first in range(0, len(dataset), len(block)):
        dataset[first : first + len(block)] = block


def ripples(file: h5py.File, size: int, random: np.random.Generator) -> None:
    """A slow rhythm in noise. In each second, one channel after the other has a burst at 200 Hz."""
    fs, seconds, channels = 1250, 16, 8 if size <= SMALL else 64
    time = np.arange(seconds * fs)[:, None] / fs
    lfp = 900 * np.sin(2 * np.pi * 8 * time) + 60 * random.standard_normal((len(time), channels))
    burst = 400 * np.exp(-(((time[:fs, 0] - 0.5) / 0.02) ** 2)) * np.sin(2 * np.pi * 200 * time[:fs, 0])
    for second in range(seconds):
        lfp[second * fs : (second + 1) * fs, second % channels] += burst
    write_repeated(file, "lfp", lfp.astype("i2"), size)


def powder(file: h5py.File, size: int, random: np.random.Generator) -> None:
    """Rings at a fifth and a third of the width, in Poisson counts. One pixel in a hundred is dead."""
    import hdf5plugin

    side, different = 128 if size <= SMALL else 1024, 4
    rows, columns = np.indices((side, side))
    radius = np.hypot(rows - 0.45 * side, columns - 0.5 * side)
    photons = 1 + sum(30 * np.exp(-((radius - side // part - 0.5) ** 2)) for part in (5, 3))
    gain = random.uniform(0.9, 1.1, radius.shape)
    file["gain"] = (gain * (random.random(gain.shape) > 0.01)).astype("f4")
    count = max(different, size // (2 * side**2))
    frames = file.create_dataset(
        "frames", (count, side, side), "u2", chunks=(1, side, side), **hdf5plugin.Bitshuffle(cname="lz4")
    )
    frames[:different] = random.poisson(photons / gain, (different, side, side))
    file.flush()
    chunks = [frames.id.read_direct_chunk((i, 0, 0))[1] for i in range(different)]
    for i in range(different, count):
        frames.id.write_direct_chunk((i, 0, 0), chunks[i % different])


def deconvolution(file: h5py.File, size: int, random: np.random.Generator) -> None:
    """Bright points on a dim ground, blurred over two pixels."""
    side = 64 if size <= SMALL else 512
    rows, columns = np.indices((side, side)) - side // 2
    psf = np.exp(-(rows**2 + columns**2) / 8)
    truth = 20 + 2e4 * (random.random((4, side, side)) < 0.005)
    light = np.fft.ifft2(np.fft.fft2(truth) * np.fft.fft2(np.fft.ifftshift(psf / psf.sum()))).real
    file["psf"], file["truth"] = psf.astype("f4"), truth
    write_repeated(file, "frames", random.poisson(light).astype("u2"), size)


def heat(file: h5py.File, size: int, random: np.random.Generator) -> None:
    """Forty years, which warm by 0.03 K each. A larger input has a finer grid."""
    years = 40
    rows = max(2, round((size / (years * 365 * 8)) ** 0.5))
    seasons = 285 + 10 * np.sin(2 * np.pi * np.arange(365) / 365)[:, None, None].astype("f4")
    weather = 3 * random.standard_normal((365 + years, rows, 2 * rows), "f4")
    tas = file.create_dataset("tas", (years * 365, rows, 2 * rows), "f4")
    for year in range(years):
        tas[year * 365 : (year + 1) * 365] = weather[year : year + 365] + (seasons + 0.03 * year)


def pulsar(file: h5py.File, size: int, random: np.random.Generator) -> None:
    """Noise with twice the power in the 30th of each 125 spectra, and later at lower frequencies."""
    channels, period, sweep = 1024, 125, 40
    lag = np.linspace(1, 1.2, channels) ** -2
    is_on = np.arange(period)[:, None] == 30 + np.rint(sweep * (lag - lag[-1]) / (lag[0] - lag[-1]))
    spectra = random.standard_normal((8, period, 2 * channels)).view(complex) * np.sqrt(1 + is_on)
    voltage = 20 * np.fft.ifft(np.fft.ifftshift(spectra, -1), norm="ortho")
    write_repeated(file, "iq", voltage.reshape(-1, 1).view(float).round().astype("i1"), size)


def protein(file: h5py.File, size: int, random: np.random.Generator) -> None:
    """A body that tumbles and drifts. The last tenth of its atoms shake five times as much as the others."""
    frames, atoms = 64, 200 if size <= SMALL else 5000
    shaking = np.where(np.arange(atoms) < 0.9 * atoms, 0.1, 0.5)[:, None]
    shapes = random.normal(0, [12, 9, 6], (atoms, 3)) + shaking * random.standard_normal((frames, atoms, 3))
    turns = np.linalg.qr(random.standard_normal((frames, 3, 3)))[0]
    turns *= np.linalg.det(turns)[:, None, None]
    write_repeated(file, "xyz", (shapes @ turns + random.normal(0, 20, (frames, 1, 3))).astype("f4"), size)


KINDS = {make.__name__: make for make in (ripples, powder, deconvolution, heat, pulsar, protein)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("output", help="a new HDF5 file")
    parser.add_argument("--size", type=float, default=0.5, help="of the main input in MiB, uncompressed")
    arguments = parser.parse_args()
    try:
        with h5py.File(arguments.output, "x") as file:
            KINDS[arguments.kind](file, int(arguments.size * 2**20), np.random.default_rng(0))
    except OSError as error:
        parser.exit(2, f"error: {arguments.output}: {error}\n")


if __name__ == "__main__":
    main()
