"""Writes the files that the jobs read."""

import zlib
from pathlib import Path
from typing import Any

import h5py
import numpy as np

CHUNK_BYTES = 1 << 20
LENGTH = 4096
MRI = "a = (-2, -1); sqrt(sum(abs(fftshift(ifft2(ifftshift(k, a)), a)) ** 2, axis=1))"
#: The jobs that `write_input` prepares, and that run by default.
JOBS = ["fft", "mri", "gram", "gemv", "psd", "psd-int16", "psd-interleaved"]
JOBS += ["fft-planes", "fft-int16", "fft-gzip", "fft-spanning"]


def noise(shape: tuple[int, ...], dtype: Any) -> Any:
    """Twelve-bit samples, as from a digitiser, so that gzip has something to do."""
    dtype = np.dtype(dtype)
    part = np.dtype(np.int16 if dtype.names else np.float32)
    samples = np.random.default_rng(0).normal(0, 500, int(np.prod(shape)) * dtype.itemsize // part.itemsize)
    return samples.round().astype(part).view(dtype).reshape(shape)


def write_diffraction(path: Path, frames: int) -> None:
    """The inputs of phase retrieval."""
    random = np.random.default_rng(0)
    shape = (frames, 256, 256)
    support = np.pad(np.ones((100, 100), bool), 78)
    with h5py.File(path, "w") as file:
        file["support"] = support
        file["mag"] = abs(np.fft.fft2(random.random(shape, np.float32) * support)).astype(np.float32)
        file["phase"] = random.random(shape, np.float32) * np.float32(2 * np.pi)


def write_contiguous(path: Path, name: str, shape: tuple[int, ...], dtype: Any) -> None:
    rows = max(1, min(shape[0], (16 << 20) // (int(np.prod(shape[1:])) * np.dtype(dtype).itemsize)))
    block = noise((rows, *shape[1:]), dtype)
    with h5py.File(path, "a") as file:
        dataset = file.create_dataset(name, shape, dtype)
        for first in range(0, shape[0], rows):
            dataset[first : first + rows] = block[: shape[0] - first]


def write_gzip(path: Path, shape: tuple[int, int], chunk: tuple[int, int]) -> None:
    stored = zlib.compress(noise(chunk, np.complex64).view(np.uint8).reshape(-1, 8).T.tobytes(), 4)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", shape, np.complex64, chunks=chunk, shuffle=True, compression=4)
        for row in range(0, shape[0], chunk[0]):
            for column in range(0, shape[1], chunk[1]):
                dataset.id.write_direct_chunk((row, column), stored)


def write_input(job: str, path: Path, size: int, recordings: int = 16) -> list[str]:
    """Returns the arguments of the job, for h5crunch and for the peer."""
    rows = size // (8 * LENGTH)
    if job == "gram":
        write_contiguous(path, "x", (size // (4 * 2048 * 32), 2048, 32), np.float32)
        return ["gram", f"{path}:/x"]
    if job in ("gemv", "solve"):
        n = 64 if job == "gemv" else 32
        write_contiguous(path, "a", (size // (4 * n * n), n, n), np.float32)
        write_contiguous(path, "x", (size // (4 * n * n), n), np.float32)
        return [job, f"{path}:/a", f"{path}:/x"]
    if job == "csd":
        write_contiguous(path, "x", (recordings, 8, size // (4 * 8 * recordings)), np.float32)
        return ["csd", f"{path}:/x", "--segment", "1024"]
    if job == "mri":
        write_contiguous(path, "k", (size // (8 * 16 * 320 * 320), 16, 320, 320), np.complex64)
        return ["eval", MRI, f"k={path}:/k"]
    if job == "fft-planes":
        write_contiguous(path, "x", (size // (8 * 320 * 320), 320, 320), np.complex64)
        return ["fft", f"{path}:/x", "--axes", "1,2"]
    if job == "psd-interleaved":
        write_contiguous(path, "x", (size // (4 * 16), 16), np.float32)
        return ["psd", f"{path}:/x", "--segment", "1024", "--axis", "0"]
    if job.startswith("psd"):
        write_contiguous(
            path, "x", (recordings, size // (4 * recordings)), np.int16 if job == "psd-int16" else np.float32
        )
        return ["psd", f"{path}:/x", "--segment", "1024"]
    if job == "fft-int16":
        write_contiguous(path, "x", (rows, LENGTH), [("r", "i2"), ("i", "i2")])
    elif job == "fft-gzip":
        write_gzip(path, (rows, LENGTH), (CHUNK_BYTES // (8 * LENGTH), LENGTH))
    elif job == "fft-spanning":
        write_gzip(path, (rows, LENGTH), (rows, max(1, CHUNK_BYTES // (8 * rows))))
    else:
        write_contiguous(path, "x", (rows, LENGTH), np.complex64)
    return ["fft", f"{path}:/x"]


def write_matrix(path: Path, shape: tuple[int, int]) -> None:
    """Its elements are positive, so a power iteration converges, and rounding doesn't grow."""
    random = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", shape, np.float32)
        for first in range(0, shape[0], 256):
            dataset[first : first + 256] = random.random((min(256, shape[0] - first), shape[1]), np.float32)
