"""Shifts, windows and magnitudes beside a transform become its options, and mean what they did."""

import re

import pytest
from program import noise, run
from programs import assert_agrees, command_for

INPUTS = {
    "x": noise((3, 9, 12), "c8"),
    "r": noise((3, 9, 12), "f4"),
    "u": noise((9, 1), "f4"),
    "w": noise((12,), "f4", seed=1),
}


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("text", "kernels"),
    [
        ("a = (1, 2); abs(fftshift(ifft2(ifftshift(x, a)), a))", 1),
        ("fftshift(abs(fft(x * w, 20)) ** 2, -1)", 1),
        ("fft(ifftshift(roll(w * x, 5, -1), -1))", 1),
        ("roll(fft2(r * w, (7, 15), norm='ortho'), (2, -40), (1, 2))", 1),
        ("fftshift(abs(rfft2(ifftshift(r * w, 1))), 1)", 1),
        ("fftshift(irfft2(ifftshift(x, 1)), 1)", 1),
        # The column of weights is reshaped first.
        ("fft2(x * u * w)", 2),
        # The transform runs once, with what its uses share.
        ("y = fftshift(fft(x), -1); y * abs(y)", 2),
        ("y = fft(x); fftshift(y, -1) + roll(y, 1, -1)", 4),
        # None of these is an option.
        ("fft(ifftshift(x, -1), 20)", 2),
        ("fftshift(fft(x))", 2),
        ("fftshift(rfft(ifftshift(r, -1)), -1)", 3),
        ("abs(irfft(x))", 2),
        ("fft(r * u)", 2),
        ("fft(roll(r, 1, -1) * w)", 2),
        ("fft(r * w * w)", 2),
    ],
)
def test_what_stands_beside_a_transform_runs_inside_it(text, kernels):
    inputs = {name: value for name, value in INPUTS.items() if re.search(rf"\b{name}\b", text)}
    assert_agrees(text, inputs, "--verify")
    explained = run(command_for(text, inputs) + " --explain").stdout
    assert sum(map(int, re.findall(r"(\d+) kernels", explained))) == kernels


def test_a_shift_of_large_planes_runs_inside_the_transform_too():
    text, inputs = "fftshift(fft2(ifftshift(x)))", {"x": noise((601, 512), "c8")}
    assert_agrees(text, inputs, "--verify")
    assert ": 1 kernels" in run(command_for(text, inputs) + " --explain").stdout


def test_a_window_that_widens_the_signal_is_applied_in_double():
    assert_agrees("fft(x * w)", {"x": INPUTS["x"], "w": noise((12,), "f8")}, tolerance=1e-12)
