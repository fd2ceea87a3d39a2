"""The formulas of functions neither underflow nor overflow before their results do."""

import numpy as np
import pytest
from program import load, noise, run
from programs import assert_agrees, by_python, command_for, refusal

SCALED = "std(x); std(z, 0, ddof=1); nanstd(g, 1); norm(x); norm(z, axis=1); abs(z); hypot(x, y); abs(fft(x))"
UNSCALED = "corrcoef(x); coherence(x, y + x, nperseg=64)[1]; coherence(x[0, :300], y[1], nperseg=64)[1]"


@pytest.mark.parametrize(
    ("dtype", "size"),
    [
        pytest.param("f4", 1e-23, marks=pytest.mark.gpu),
        ("f4", 1e23),
        ("f4", 1e-30),
        ("f8", 1e-170),
        pytest.param("f8", 1e170, marks=pytest.mark.gpu),
        ("f8", 1e-280),
        ("f8", 1e130),
    ],
)
def test_very_small_and_large_noise_has_the_right_spread(dtype, size):
    x, y = noise((3, 700), dtype), noise((3, 700), dtype, 1)
    ordinary = {"x": x, "y": y, "z": x + 1j * y, "g": np.where(y > 1, np.nan, x)}
    cases = [(case, size) for case in SCALED.split("; ")] + [(case, 1) for case in UNSCALED.split("; ")]
    text = "\n".join(f"r{i} = {case}" for i, (case, _) in enumerate(cases))
    run(command_for(text, {name: value * size for name, value in ordinary.items()}) + " -o out.h5")
    expected = by_python(text, ordinary)
    for i, (case, factor) in enumerate(cases):
        tolerance = 2e-5 if dtype == "f4" else 1e-12
        np.testing.assert_allclose(
            load(name=f"r{i}") / factor, expected[f"r{i}"], tolerance, tolerance, err_msg=case
        )


def test_a_variance_that_fits_is_found_though_its_sum_does_not():
    x = noise(5000, "f4") * 1e18
    run(command_for("var(x)", {"x": x}) + " -o out.h5")
    assert load() == pytest.approx(np.var(x, dtype="f8"), rel=1e-6)


def test_a_norm_takes_any_mixture_of_sizes():
    rows = [[3e-200, 4e-200], [0.6, 8], [3, 4], [1e-200, 1e200], [0, 0], [np.inf, 1], [np.nan, 1]]
    run(command_for("norm(x, axis=1)", {"x": np.array(rows)}) + " --verify -o out.h5")
    np.testing.assert_allclose(load(), np.hypot(*np.transpose(rows)), rtol=3e-16)


@pytest.mark.parametrize("function", ["csd", "coherence"])
@pytest.mark.parametrize("signals", ["x[:1024], x", "x[None], y[:, :700]", "z[:300], z"])
def test_signals_of_unequal_length_are_as_in_scipy(function, signals):
    inputs = {"x": noise(2048, "f8"), "y": noise((1, 2048), "f8", 1), "z": noise(1000, "c16")}
    assert_agrees(f"{function}({signals}, nperseg=128)[1]", inputs)


def test_a_coherence_needs_a_segment_of_each_signal():
    assert "shorter signal has 100" in refusal("coherence(x[:100], x)[1]", {"x": noise(999, "f8")})
