"""Results that are as asked for, but perhaps not as meant, come with a warning."""

import json
import signal

import h5py
import numpy as np
import pytest
from program import assert_same_bits, compute, load, noise, run, save


def warnings(command):
    return run(f"{command} -o out.h5 --force --quiet").stderr


@pytest.mark.parametrize("size", [1e-23, pytest.param(1e-27, marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    "command",
    [
        "psd in.h5",
        "csd in.h5",
        "spectrogram in.h5",
        "gram in.h5 --of rows",
        "rfft in.h5 --keep power",
        "eval 'sqrt(welch(x)[1])' x=in.h5",
    ],
)
def test_a_minority_of_squares_that_underflow_is_told(command, size):
    x = noise((4, 512), "f4")
    x[2] *= size
    save("in.h5", x)
    assert all(word in warnings(command) for word in ["underflowed", "--precision double"])
    assert warnings(command + " --precision double") == ""


COUNTED = "eval 'b = log(x - 100); a = x + 1; c = x * x' x=in.h5"


@pytest.mark.parametrize("how", ["plain", "finished", "stopped", "merged", "in its input"])
def test_each_result_of_a_program_has_its_own_counts(how):
    x = noise((40, 512), "f4")
    x[::10], x[1::10] = 1e-20, 1e-30
    save("in.h5", x)
    command, file = f"{COUNTED} -o out.h5 --resume --memory 200K --threads 1", "out.h5"
    if how == "in its input":
        command, file = f"{COUNTED}:/x -o in.h5 --append --resume", "in.h5"
    if how in ("finished", "in its input"):
        run(command)
    if how == "stopped":
        run(command, 75, fault=f"write 4 signal {signal.SIGTERM:d}")
    if how == "merged":
        run(f"{COUNTED} --shard 0/2 -o 0.h5")
        run(f"{COUNTED} --shard 1/2 -o 1.h5")
        command = "merge 0.h5 1.h5 -o out.h5"
    done = run(command + " --json")
    facts = json.loads(done.stdout)
    expected = {"b": (x.size, 0), "a": (0, 0), "c": (0, np.count_nonzero(x * x < np.finfo("f4").tiny))}
    assert [(own["output"], own["non_finite"], own["underflowed"]) for own in facts["results"]] == [
        (f"{file}:/{name}", *counts) for name, counts in expected.items()
    ]
    assert (facts["non_finite"], facts["underflowed"]) == (x.size, expected["c"][1])
    with h5py.File(file) as result:
        assert {
            name: (result[name].attrs["non_finite"], result[name].attrs["underflowed"]) for name in "abc"
        } == expected
    nans, underflows, summary = done.stderr.splitlines()
    assert f"{file}:/b has {x.size} NaN" in nans
    assert f"{file}:/c has values that underflowed" in underflows
    assert all(f"{file}:/{name} (40, 512) f32" in summary for name in "abc")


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


@pytest.mark.parametrize("shape", [(3, 2), (3, 3)])
def test_a_right_hand_side_that_fits_only_as_a_matrix_is_one(shape):
    a, b = save("in.h5", noise((5, 3, 3), "f8"), "a"), save("in.h5", noise(shape, "f8", 1), "b")
    np.testing.assert_allclose(compute("solve in.h5:/a in.h5:/b"), np.linalg.solve(a, b[None]))
