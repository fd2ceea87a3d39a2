"""Runs the lines at the top of each example script, compares with Python, and finds what the data hides."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import hdf5plugin  # noqa: F401
import numpy as np
import pytest
from program import PROGRAM, ROOT, load, report
from programs import results

from scripts import in_python

SCRIPTS = ROOT / "examples" / "scripts"


def recipe(name):
    """The results under `run`, which are Python's, and come without a host call."""
    Path("examples").symlink_to(ROOT / "examples")
    text = (SCRIPTS / f"{name}.py").read_text()
    sample, command = (shlex.split(line) for line in re.findall(r"^#     (.*)", text, re.MULTILINE))
    subprocess.run([sys.executable, *sample[1:]], check=True)
    assert report(shlex.join(command[1:]))["host_calls"] == []
    pairs = (word.split("=") for word in command if "=" in word)
    python, ours = (
        in_python(text, {key: load(*value.split(":")) for key, value in pairs}),
        results(command[-1]),
    )
    for key, values in ours.items():
        assert (key, values.shape, values.dtype) == (key, python[key].shape, python[key].dtype)
        tolerance = 1e-4 * abs(python[key]).max() * (values.dtype.kind == "f")
        np.testing.assert_allclose(values, python[key], rtol=0, atol=tolerance, err_msg=key)
    return ours


def test_every_script_has_a_test_and_is_on_the_page():
    for path in SCRIPTS.glob("*.py"):
        assert f'recipe("{path.stem}")' in Path(__file__).read_text()
        assert f"`{path.name}`" in (ROOT / "docs" / "recipes.md").read_text()


@pytest.mark.gpu
def test_each_burst_is_found_in_its_channel():
    found = recipe("ripples")
    assert found["channels"].tolist() == [second % 8 for second in range(len(found["times"]))]
    np.testing.assert_allclose(found["times"] / 1250, np.arange(32) + 0.48, atol=0.02)


@pytest.mark.gpu
def test_the_profiles_show_both_rings():
    profiles = recipe("powder")["profiles"]
    assert np.flatnonzero(profiles.min(axis=0) > 20).tolist() == [128 // 5, 128 // 3]


@pytest.mark.gpu
def test_deconvolution_brings_the_frames_nearer_to_the_truth():
    sharp, truth, frames = (
        recipe("deconvolution")["sharp"],
        load("cells.h5", "truth"),
        load("cells.h5", "frames"),
    )
    is_point = truth > 1e4
    assert np.median(sharp[:4][is_point] / frames[:4][is_point]) > 2


@pytest.mark.gpu
def test_hot_days_become_more_as_the_years_warm():
    found = recipe("heat")
    np.testing.assert_allclose(found["trend"], 0.03, atol=0.005)
    assert found["hot_days"][-10:].sum() > 1.3 * found["hot_days"][:10].sum()


@pytest.mark.gpu
def test_the_pulse_lies_in_one_spectrum():
    profile = recipe("pulsar")["profile"]
    assert np.flatnonzero(profile > 1.2).tolist() == [30]


@pytest.mark.gpu
def test_the_loose_atoms_stand_out():
    rmsf = recipe("protein")["rmsf"]
    assert np.median(rmsf[180:]) > 4 * np.median(rmsf[:180])


def test_the_benchmark_runs_and_its_peers_agree():
    bench = [sys.executable, ROOT / "scripts" / "bench_recipes.py", "--program", PROGRAM, "--repeats=1"]
    printed = subprocess.check_output(
        [*bench, "--recipes=protein", "--sides=run,python,numpy,sum", "--size=1e-3"]
    )
    assert b"python / run: " in printed
