"""Results that are as asked for, but perhaps not as meant, come with a warning."""

import h5py
import numpy as np
import pytest
from program import assert_same_bits, compute, load, noise, refused, run, save


def warnings(command):
    return run(f"{command} -o out.h5 --force --quiet").stderr


@pytest.mark.parametrize("size", [1e-21, pytest.param(1e-27, marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    "command",
    ["psd in.h5", "csd in.h5", "spectrogram in.h5", "gram in.h5 --of rows", "rfft in.h5 --keep power"],
)
def test_squares_that_underflow_are_told(command, size):
    x = noise((4, 512), "f4")
    x[2] *= size
    save("in.h5", x)
    assert all(word in warnings(command) for word in ["underflowed", "--precision double"])
    assert warnings(command + " --precision double") == ""


def test_a_product_that_alpha_takes_out_of_range_is_told():
    save("in.h5", noise((50, 4), "f4"))
    assert "underflowed" in warnings("gram in.h5 --alpha 1e-60")


@pytest.mark.parametrize("command", ["psd in.h5", "gram in.h5 --of rows --triangle lower", "fft in.h5"])
def test_true_zeros_are_no_underflow(command):
    x = noise((4, 512), "f4")
    x[1], x[2] = 0, 5
    save("in.h5", x)
    assert warnings(command) == ""


def test_axis_zero_of_ragged_items_is_told_to_be_theirs():
    save("in.h5", np.array([noise(4), noise(6)], h5py.vlen_dtype("c8")))
    assert "the axis of items is not transformed" in warnings("ifft in.h5 --axes 0")
    along_zero = load()
    assert warnings("ifft in.h5 --axes -1") == ""
    assert_same_bits(along_zero[1], load()[1])


def test_a_right_hand_side_that_reads_two_ways_is_told():
    a, b = save("in.h5", noise((2, 2, 2), "f8"), "a"), save("in.h5", noise((2, 2), "f8", 1), "b")
    assert "NumPy 2" in warnings("solve in.h5:/a in.h5:/b")
    np.testing.assert_allclose(load(), np.linalg.solve(a, b[..., None])[..., 0])
    assert warnings("solve in.h5:/a in.h5:/b --vectors") == ""
    assert warnings("solve in.h5:/a in.h5:/b --matrices") == ""
    np.testing.assert_allclose(load(), np.linalg.solve(a, b[None]))
    refused("solve in.h5:/a in.h5:/b --vectors --matrices -o new.h5", "exclude")


@pytest.mark.parametrize("shape", [(3, 2), (3, 3)])
def test_a_right_hand_side_that_fits_only_as_a_matrix_is_one(shape):
    a, b = save("in.h5", noise((5, 3, 3), "f8"), "a"), save("in.h5", noise(shape, "f8", 1), "b")
    np.testing.assert_allclose(compute("solve in.h5:/a in.h5:/b"), np.linalg.solve(a, b[None]))
