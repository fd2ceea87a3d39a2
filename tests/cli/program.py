"""Runs the program under test in the current folder, and moves arrays in and out of its files."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("H5CRUNCH", ROOT / "build" / "h5crunch")).resolve()
BACK_ENDS = sorted(PROGRAM.parent.glob("libh5crunch-*.so"))
HAS_MPI = bool(shutil.which("mpirun")) and any(b"MPI_Init_thread" in path.read_bytes() for path in BACK_ENDS)
TYPES = [np.float32, np.float64, np.complex64, np.complex128]


def fault_variables(fault):
    """`fault` is one that faults.cpp describes."""
    library = str(PROGRAM.with_name("libcrunch-faults.so"))
    return {"LD_PRELOAD": library, "FAULT": fault, "ASAN_OPTIONS": "verify_asan_link_order=0"}


def start(command, fault=None, launcher=(), env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    words = [*launcher, PROGRAM, *shlex.split(command)]
    variables = os.environ | (env or {}) | (fault_variables(fault) if fault else {})
    return subprocess.Popen(words, env=variables, text=True, **options)


def run(command, code=0, **options):
    """Runs a command to its end, and checks its exit code unless `code` is None."""
    with start(command, **options) as process:
        try:
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    assert code is None or process.returncode == code, f"{command}: exit {process.returncode}: {err}"
    assert "HDF5-DIAG" not in err
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def report(command, **options):
    return json.loads(run(command + " --json", **options).stdout)


@functools.cache
def help_of(command=""):
    return run(f"{command} --help").stdout


def commands():
    names = re.findall(r"^  ([a-z]+)  ", help_of(), re.MULTILINE)
    assert {"fft", "diff"} < set(names)
    return names


def folder_contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(command, *words, code=2, **options):
    """Checks that a command fails with a short message that holds `words`, and changes no file."""
    before = folder_contents()
    result = run(command, code, **options)
    assert result.stderr.startswith("error: ")
    assert len(result.stderr.splitlines()) <= 2
    for word in words:
        assert word in result.stderr
    assert result.stdout == ""
    assert folder_contents() == before
    return result.stderr


def save(path, values, name="x", attrs=None, **options):
    with h5py.File(path, "a") as file:
        file.create_dataset(name, data=values, **options).attrs.update(attrs or {})
    return values


def declare(path, shape, dtype="f4", name="x", **options):
    """A dataset of which nothing is written."""
    with h5py.File(path, "a") as file:
        file.create_dataset(name, shape, dtype, **options)


def load(path="out.h5", name="result"):
    with h5py.File(path, "r") as file:
        return file[name][()]


def names(path="out.h5"):
    """The datasets at the root of a file, without the dimensions and types that netCDF needs."""
    with h5py.File(path) as file:
        datasets = {name: item for name, item in file.items() if isinstance(item, h5py.Dataset)}
        return sorted(
            name for name, item in datasets.items() if b"netCDF dimension" not in item.attrs.get("NAME", b"")
        )


def compute(command, **options):
    run(f"{command} -o out.h5 --force", **options)
    return load()


def noise(shape, dtype=np.complex64, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def wide(values):
    return np.asarray(values, np.complex128 if np.iscomplexobj(values) else np.float64)


def norm(values, axes=(-2, -1)):
    return np.sqrt((np.abs(wide(values)) ** 2).sum(axes))


def transposed(values):
    return np.swapaxes(values, -1, -2)


def broadcastable(batch, rng):
    """A batch shape that broadcasts to `batch`."""
    return tuple(1 if rng.random() < 0.3 else n for n in batch[rng.integers(len(batch) + 1) // 2 :])


def seeds(count, on_gpu):
    return [pytest.param(seed, marks=[pytest.mark.gpu] * (seed < on_gpu)) for seed in range(count)]


def assert_close(actual, exact, axes=-1, scale=None):
    """Each item along `axes` is within rounding of `exact`, relative to `scale` or else to its own norm."""
    assert actual.shape == exact.shape
    assert np.iscomplexobj(actual) == np.iscomplexobj(exact)
    tolerance = 1e-6 if actual.real.dtype == np.float32 else 2e-15
    assert np.all(norm(actual - exact, axes) <= tolerance * (norm(exact, axes) if scale is None else scale))


def assert_same_bits(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    same = actual.tobytes() == expected.tobytes()
    assert same
