#!/usr/bin/python3
"""Writes made-up data for the programs in examples/programs. Each kind hides something for them to find."""

import argparse
from typing import Any

import h5py
import numpy as np

RANDOM = np.random.default_rng(0)


def complex_noise(*shape: int) -> Any:
    return RANDOM.standard_normal(shape) + 1j * RANDOM.standard_normal(shape)


def name_axis(dataset: h5py.Dataset, axis: int, name: str, values: Any, **attributes: str) -> None:
    scale = dataset.file.create_dataset(name, data=values)
    scale.make_scale(name)
    scale.attrs.update(attributes)
    dataset.dims[axis].attach_scale(scale)


def scan(file: h5py.File) -> None:
    """Eight coils around an ellipse with a hole and a bright spot. The coils share some of their noise."""
    x = np.linspace(-1, 1, 96)
    y = x[:, None]
    body = ((x / 0.65) ** 2 + (y / 0.85) ** 2 < 1) * 1.0
    body *= 1 - 0.8 * (np.hypot(x + 0.25, y + 0.2) < 0.2) + (np.hypot(x - 0.2, y - 0.4) < 0.1)
    angles = np.pi / 4 * np.arange(8)[:, None, None]
    coils = np.exp(1j * angles - ((x - np.cos(angles)) ** 2 + (y - np.sin(angles)) ** 2) / 3)
    coils /= np.linalg.norm(coils, axis=0)
    axes = (-2, -1)
    clean = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(body * coils, axes)), axes)
    mixing = 0.5 * (np.eye(8) + 0.3 * np.eye(8, k=-1))
    file["kspace"] = (clean + np.einsum("cd,sdyx->scyx", mixing, complex_noise(4, 8, 96, 96))).astype("c8")
    file["noise"] = (mixing @ complex_noise(8, 4000)).astype("c8")
    file["truth"] = body


def array(file: h5py.File) -> None:
    """Eight microphones in a row, 4 cm apart, hear noise from 25 degrees. They take 8000 samples a second."""
    samples = 1 << 15
    directions = np.arange(-90.0, 91)
    delays = np.outer(0.04 * np.arange(8), np.sin(np.radians(directions))) / 343
    turns = delays[:, directions == 25] * np.fft.rfftfreq(samples, 1 / 8000)
    heard = np.fft.irfft(np.fft.rfft(RANDOM.standard_normal(samples)) * np.exp(-2j * np.pi * turns))
    file["pressure"] = (heard + 0.3 * RANDOM.standard_normal(heard.shape)).astype("f4")
    file["steering"] = np.exp(-2j * np.pi * np.fft.rfftfreq(256, 1 / 8000)[:, None, None] * delays).astype(
        "c8"
    )
    name_axis(file["steering"], 2, "direction", directions, units="degrees")


def climate(file: h5py.File) -> None:
    """Forty years of months. The air warms near the ground, most in the north, and cools high up."""
    months, levels, latitudes = np.arange(480), np.linspace(1000, 50, 20), np.linspace(-88, 88, 45)
    file["truth"] = 2e-3 * (levels[:, None] / 1000 - 0.3) * (1 + np.clip(latitudes / 90, 0, 1) ** 2)
    usual = 220 + 0.06 * levels[:, None] * np.cos(np.radians(latitudes))
    weather = 0.2 * RANDOM.standard_normal((480, 20, 45))
    file["temperature"] = (usual + months[:, None, None] * file["truth"] + weather).astype("f4")
    name_axis(file["temperature"], 0, "time", months, units="months")
    name_axis(file["temperature"], 1, "pressure", levels, units="hPa", positive="down")
    name_axis(file["temperature"], 2, "lat", latitudes, units="degrees_north")


def antennas(file: h5py.File) -> None:
    """Four antennas. Each hears the sky three samples later than the one before."""
    sky = RANDOM.standard_normal(1 << 16)
    file["voltage"] = np.array(
        [np.roll(sky, 3 * i) + RANDOM.standard_normal(len(sky)) for i in range(4)], "f4"
    )
    file["taps"] = (np.sinc((np.arange(256) - 127.5) / 64) * np.hamming(256)).astype("f4")


def chirp(file: h5py.File) -> None:
    """A rising tone that ends at 19.5 s, in noise that is far louder at low frequencies."""
    before = 16 - np.arange(32 * 4096) / 4096
    left = np.clip(before, 0, None) + 0.02
    tone = (before >= 0) * np.exp(-2 * before) * np.exp(-500j * left**0.625)
    colour = 1 + 30 / (1 + (np.fft.rfftfreq(len(tone), 1 / 4096) / 15) ** 4)
    noise = np.fft.irfft(np.fft.rfft(RANDOM.standard_normal(len(tone))) * colour)
    file["strain"] = noise + np.roll(tone.real, int(3.5 * 4096))
    file["template"] = [tone.real, tone.imag]


def wake(file: h5py.File) -> None:
    """A wave that travels downstream, with a period of 8 snapshots and a length of 16 points, in noise."""
    time, y, x = np.ogrid[:1024, -12:12, :48]
    wave = y / 4 * np.exp(-((y / 6) ** 2)) * np.sin(np.pi * x / 48) * np.cos(2 * np.pi * (x / 16 - time / 8))
    file["velocity"] = (1 + wave + 0.5 * RANDOM.standard_normal(wave.shape)).astype("f4")


def main() -> None:
    kinds = {make.__name__: make for make in (scan, array, climate, antennas, chirp, wake)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("output", help="a new HDF5 file")
    arguments = parser.parse_args()
    try:
        with h5py.File(arguments.output, "x") as file:
            kinds[arguments.kind](file)
    except OSError as error:
        parser.exit(2, f"error: {arguments.output}: {error}\n")


if __name__ == "__main__":
    main()
