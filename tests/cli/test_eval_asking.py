"""Programs whose shapes depend on values."""

import numpy as np
import pytest
from program import load, noise, refused, run
from programs import assert_agrees, command_for

PEAK = "y = sin(3 * x); i = argmax(y); turned = roll(y, -i); around = x[i - 2:i + 3]; peak = y[i:][0]"


@pytest.mark.gpu
@pytest.mark.parametrize("options", ["", "--verify", "--memory 1M"])
def test_a_computed_integer_is_a_shift_or_the_end_of_a_slice(options):
    assert_agrees(PEAK, {"x": noise(300_000, np.float64)}, options)


def test_a_picture_is_rolled_so_that_its_peak_comes_first():
    text = """
i, j = unravel_index(argmax(x), x.shape)
by_pair = roll(x, (-i, -j), (0, 1)); by_row = roll(x, -stack([i, j]), (0, 1))"""
    assert_agrees(text, {"x": noise((20, 30), float)})


def test_the_coordinates_of_a_peak_cost_one_pass():
    x = noise((1000, 1000), np.float32)
    done = assert_agrees("peak = x[unravel_index(argmax(x), x.shape)] * ones(1)", {"x": x})
    assert done["bytes_in"] < 1.1 * x.nbytes


def test_a_computed_integer_is_a_length():
    assert_agrees(
        "r = arange(sum(x > 0)); z = zeros((2, n.max()))", {"x": noise(50, float), "n": np.arange(4)}
    )


def test_explain_shows_the_shapes_that_were_computed():
    x = np.arange(10.0)
    assert "r: (7,) f64" in run(command_for("r = x[:sum(x > 2)]", {"x": x}) + " --explain").stdout


def test_a_result_that_exists_is_refused_and_shards_ask_alike():
    x = noise(1000, float)
    command = command_for("roll(x, argmax(x))", {"x": x})
    for shard in range(2):
        run(f"{command} --shard {shard}/2 -o part{shard}.h5")
    run("merge part0.h5 part1.h5 -o out.h5")
    np.testing.assert_array_equal(load(), np.roll(x, np.argmax(x)))
    refused(f"{command} -o out.h5", "exists")
