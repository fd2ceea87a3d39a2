#!/usr/bin/python3
"""Writes data/sample.h5, and data/expected.h5 with NumPy's results for it in double precision."""

from pathlib import Path

import h5py
import numpy as np


def recording(rng: np.random.Generator) -> np.ndarray:
    """Four seconds at 8 kHz, in 16 bits: a hum, a warbling tone and a rising sweep, in noise."""
    time = np.arange(32_000) / 8000
    hum = 0.3 * np.sin(2 * np.pi * 400 * time)
    warble = 0.1 * np.sin(2 * np.pi * 2900 * time + 300 * np.sin(2 * np.pi * time))
    sweep = np.sin(np.pi * time / 4) ** 2 * np.sin(2 * np.pi * (700 * time + 55 * time**3))
    return (8000 * (hum + warble + sweep + 0.01 * rng.standard_normal(time.size))).round().astype(np.int16)


def main() -> None:
    rng = np.random.default_rng(0)
    recordings, channels, samples = 3, 4, 256
    time = np.arange(samples)
    # Two plane waves that cross a line of sensors, in noise.
    delays = np.arange(channels)[:, None]
    waves = np.sin(0.4 * time + 0.9 * delays) + 0.5 * np.sin(1.3 * time - 2.0 * delays)
    signals = (waves + 0.1 * rng.standard_normal((recordings, channels, samples))).astype(np.float32)
    weights = np.sin(np.outer([0.4, 0.8, 1.3], time) + 0.5).astype(np.float32)

    folder = Path(__file__).resolve().parents[1] / "data"
    with h5py.File(folder / "sample.h5", "w") as file:
        file["signals"], file["weights"], file["recording"] = signals, weights, recording(rng)
    exact = signals.astype(np.float64)
    with h5py.File(folder / "expected.h5", "w") as file:
        file["fft"] = np.fft.fft(exact)
        file["gemv"] = exact @ weights.T
        file["gram"] = exact @ exact.swapaxes(1, 2)


if __name__ == "__main__":
    main()
