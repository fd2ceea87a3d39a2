"""The bins of a real signal that symmetry makes real: a negative one has the angle pi, never -pi."""

import numpy as np
import pytest
from program import compute, noise, run, save
from programs import command_for, results

pytestmark = pytest.mark.gpu


def assert_plus_zero(parts):
    assert parts.size > 0
    assert not parts.any()
    assert not np.signbit(parts).any()


@pytest.mark.parametrize("length", [8, 250, 1024, 2 * 1021])
def test_the_angles_of_the_first_and_the_last_bin_are_those_of_numpy(length):
    x = noise((40, length), np.float64)
    run(command_for("y = angle(rfft(x))", {"x": x}) + " -o out.h5")
    np.testing.assert_array_equal(results()["y"][:, [0, -1]], np.angle(np.fft.rfft(x))[:, [0, -1]])


@pytest.mark.parametrize("shape", [(16, 32), (30, 12)])
def test_a_plane_has_four_real_bins(shape):
    save("in.h5", noise((20, *shape), np.float32))
    bins = compute("rfft in.h5 --axis 1,2")
    assert_plus_zero(bins[:, :: shape[0] // 2, :: shape[1] // 2].imag)


@pytest.mark.parametrize("detrend", ["False", "'constant'"])
@pytest.mark.parametrize("length", [100, 256])
def test_each_segment_has_two_real_bins(length, detrend):
    text = f"y = stft(x, nperseg={length}, detrend={detrend})[2]"
    run(command_for(text, {"x": noise((3, 4000), np.float32)}) + " -o out.h5")
    assert_plus_zero(results()["y"][:, [0, -1]].imag)
