"""What later passes need stays in memory while it fits, and a run resumes all the same."""

import os
import signal

import numpy as np
import pytest
from program import assert_same_bits, load, noise, report, run, save
from programs import assert_agrees, command_for

# No step of it can begin before the one before has ended, and each keeps a large value.
MIXING = "y = x\n" + "y = np.fft.fft(np.fft.fft(y, norm='ortho').T, norm='ortho')\n" * 4 + "y"
POWER = "b = a[0]\n" + "b = a @ b\nb = b / norm(b)\n" * 5 + "b"


@pytest.mark.gpu
def test_a_power_iteration_reads_its_matrix_once_if_that_fits():
    a = abs(noise((4200, 4200), "f4"))
    facts = assert_agrees(POWER, {"a": a}, "--memory 200M")
    assert a.nbytes <= facts["bytes_in"] < 1.01 * a.nbytes
    # A run that is slow enough saves its vectors for a resume, but never the matrix.
    assert facts["bytes_spilled"] < 0.01 * a.nbytes
    expected = load()
    facts = assert_agrees(POWER, {"a": a}, "--memory 32M")
    assert facts["bytes_in"] >= 5 * a.nbytes
    assert_same_bits(load(), expected)


@pytest.mark.gpu
def test_values_go_to_the_disk_only_if_they_do_not_fit():
    inputs = {"x": noise((1100, 1000))}
    assert assert_agrees(MIXING, inputs, "--memory 2M")["bytes_spilled"] >= 4 * inputs["x"].nbytes
    expected = load()
    outcomes = []
    for memory in ("18M", "48M", "64M"):
        facts = report(f"{command_for(MIXING, inputs)} --memory {memory} --threads 1 -o out.h5 --force")
        assert_same_bits(load(), expected)
        outcomes.append((facts["passes"], facts["bytes_spilled"]))
    assert any(passes > 1 and spilled == 0 for passes, spilled in outcomes), outcomes


@pytest.mark.gpu
def test_values_that_stay_in_memory_are_verified_there():
    inputs = {"x": noise((1100, 1000))}
    in_memory = assert_agrees(MIXING, inputs, "--memory 48M --threads 1 --verify")
    on_disk = assert_agrees(MIXING, inputs, "--memory 2M --verify")
    assert (in_memory["passes"] > 1, in_memory["bytes_spilled"]) == (True, 0)
    assert in_memory["verify"]["items"] == on_disk["verify"]["items"]


@pytest.mark.gpu
@pytest.mark.parametrize(
    "text",
    [
        "x - nanmean(x)",
        "x[3:, 1:] - nanmean(x)",
        "x - nanmean(x[::2])",
        "x[::3] - nanmean(x[::3])",
        "x.T - nanmean(x[::-1])",
        "x.astype(float) - nanmean(x)",
    ],
)
def test_a_kept_input_is_unpacked_like_one_that_is_read_again(text):
    stored = np.random.default_rng(0).integers(-100, 100, (3000, 2000), "i2")
    save("in.h5", stored, attrs={"scale_factor": np.float32(0.5), "_FillValue": np.int16(7)})
    outcomes = []
    for memory in ("2M", "60M"):
        facts = report(f"eval '{text}' x=in.h5 --memory {memory} -o out.h5 --force")
        outcomes.append((facts["gaps"], load()))
    x = np.where(stored == 7, np.nan, stored * 0.5)
    np.testing.assert_allclose(outcomes[1][1], eval(text, {"x": x, "nanmean": np.nanmean}), atol=1e-4)
    # A slab of a slice with a step also counts the gaps between its rows.
    assert outcomes[0][0] == outcomes[1][0] or "::3" in text
    assert_same_bits(outcomes[0][1], outcomes[1][1])


@pytest.mark.gpu
@pytest.mark.parametrize(
    "text",
    [
        "x[2:, 2:] + x[:-2, :-2] + x[2:, :-2] + x[:-2, 2:]",
        "(x[1:] + x[:-1])[::-1]",
        "(x[2:, 1:] + x[:-2, :-1] + x[2:, :-1] + x[:-2, 1:])[::-1, ::-1].T",
        "ravel(x[:, :]) + 1",
    ],
)
def test_each_gap_counts_once_however_slabs_overlap(text):
    stored = np.random.default_rng(0).integers(0, 20, (60, 5000), "i2")
    save("in.h5", stored, attrs={"scale_factor": np.float32(0.5), "_FillValue": np.int16(7)})
    for memory in ("60K", "300K", "1G"):
        assert (
            report(f"eval '{text}' x=in.h5 --memory {memory} -o out.h5 --force")["gaps"]
            == (stored == 7).sum()
        )


@pytest.mark.gpu
@pytest.mark.parametrize("then", ["", "--verify"])
@pytest.mark.parametrize("at", ["read 2", "read 5", "write 2"])
def test_a_stop_saves_what_was_only_in_memory(at, then):
    command = command_for(MIXING, {"x": noise((1100, 1000))}) + " --memory 36M --threads 1 -o out.h5"
    run(command)
    expected = load()
    os.remove("out.h5")
    run(command, None, fault=f"{at} signal {signal.SIGTERM:d}")
    facts = report(f"{command} --resume --force {then}")
    # A GPU's slabs take more of the memory, so its first writes are of kept values, and not of the result.
    assert facts["bytes_reused"] > 0 or at != "write 2" or facts["backend"] == "Cuda"
    assert_same_bits(load(), expected)


def test_a_killed_run_goes_on_from_values_that_it_saved_on_the_way():
    x = noise((3000, 1000), "f4")
    command = command_for("y = x - mean(x); y / max(y)", {"x": x}) + " --memory 1M --threads 1 -o out.h5"
    run(command)
    expected = load()
    os.remove("out.h5")
    run(command, -signal.SIGKILL, fault=f"write 3 delay 150; write 16 signal {signal.SIGKILL:d}")
    assert report(f"{command} --resume")["bytes_reused"] > 0
    assert_same_bits(load(), expected)


def test_the_room_of_a_value_on_the_disk_is_freed_after_its_last_use():
    x = noise((1100, 1000))
    text = "y = x\n" + "y = np.fft.fft(y, norm='ortho').T\n" * 16 + "y"
    command = command_for(text, {"x": x}) + " --memory 4M -o out.h5"
    assert report(command)["bytes_spilled"] >= 14 * x.nbytes
    expected = load()
    os.remove("out.h5")
    run(command, 75, fault=f"sync 12 signal {signal.SIGTERM:d}")
    assert os.stat("out.h5.partial").st_blocks * 512 < 6 * x.nbytes
    run(f"{command} --resume")
    assert_same_bits(load(), expected)
