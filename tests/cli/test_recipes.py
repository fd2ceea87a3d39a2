"""Runs the lines at the top of each example, compares with NumPy, and looks for what the sample hides."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import ROOT, load, run, wide
from programs import by_python, results

PROGRAMS = ROOT / "examples" / "programs"


def recipe(name):
    """The results of the program, and those of the same text in Python."""
    Path("examples").symlink_to(ROOT / "examples")
    text = (PROGRAMS / f"{name}.py").read_text()
    sample, command, *pictures = (
        shlex.split(line) for line in re.findall(r"^#     (.*)", text, re.MULTILINE)
    )
    subprocess.run(sample, check=True)
    run(shlex.join(command[1:]))
    for picture in pictures:
        subprocess.run([ROOT / "scripts" / "plot", *picture[1:]], check=True)
    pairs = (word.split("=") for word in command if "=" in word)
    inputs = {key: wide(load(*value.split(":"))) if ":" in value else int(value) for key, value in pairs}
    return results(command[-1]), by_python(text, inputs)


def assert_near(actual, exact, tolerance):
    np.testing.assert_allclose(actual, exact, rtol=0, atol=tolerance * np.abs(exact).max())


def test_every_program_has_a_test_and_the_page_shows_their_text():
    page = (ROOT / "docs" / "recipes.md").read_text()
    texts = [path.read_text() for path in PROGRAMS.parent.glob("*/*.py")]
    assert all(f'recipe("{path.stem}")' in Path(__file__).read_text() for path in PROGRAMS.glob("*.py"))
    shown = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(shown) >= 3
    assert set(shown) <= set(texts)


def test_the_image_is_the_body():
    ours, python = recipe("mri")
    assert_near(ours["result"], python["result"], 1e-5)
    assert np.abs(ours["result"] - load("scan.h5", "truth")).max() < 0.05


def test_four_virtual_coils_keep_the_signal():
    ours, python = recipe("coil_compression")
    # The phase of a virtual coil is free.
    assert_near(abs(ours["result"]), abs(python["result"]), 1e-4)
    energies = (abs(ours["result"]) ** 2).sum((2, 3))
    assert (np.diff(energies) < 0).all()
    assert energies.sum() > 0.99 * (abs(python["flat"]) ** 2).sum()


def test_each_map_peaks_where_the_source_is():
    ours, python = recipe("beamformer")
    directions = load("array.h5", "direction")
    for name in ["delay_and_sum", "mvdr", "music"]:
        assert_near(ours[name][1:-1], python[name][1:-1], 5e-3 if name == "music" else 1e-4)
        assert set(directions[ours[name][48:120].argmax(1)]) == {25}


def test_the_trend_is_the_one_in_the_sample():
    ours, python = recipe("climate")
    for name in ["covariance", "trend"]:
        assert_near(ours[name], python[name], 1e-3)
    assert_near(ours["trend"], load("air.h5", "truth"), 0.12)


def test_the_phase_of_a_visibility_gives_the_delay():
    ours, python = recipe("correlator")
    assert_near(ours["result"], python["result"], 1e-5)
    assert [abs(np.fft.ifft(ours["result"][:, 0, j])).argmax() for j in range(4)] == [0, 3, 6, 9]


def test_the_matched_filter_finds_the_chirp():
    ours, python = recipe("matched_filter")
    assert_near(ours["snr"], python["snr"], 1e-9)
    assert (ours["peak"] > 12, round(float(ours["when"]), 2)) == (True, 19.5)


def test_the_leading_mode_is_the_travelling_wave():
    ours, python = recipe("spod")
    assert_near(ours["energy"], python["energy"], 1e-5)
    assert_near(abs(ours["leading"][8]), abs(python["leading"][8]), 1e-4)
    assert ours["energy"][:, 0].argmax() == 8
    assert ours["energy"][8, 0] > 20 * ours["energy"][8, 1]
    row = ours["leading"][8, 16]
    assert np.angle(np.vdot(row[:-1], row[1:])) == pytest.approx(-2 * np.pi / 16, abs=0.02)
