import errno
import json
import os
import signal

import numpy as np
import pytest
from program import HAS_MPI, assert_same_bits, compute, fault_variables, load, noise, refused, run, save

pytestmark = pytest.mark.skipif(not HAS_MPI, reason="this build has no MPI")


def mpirun(ranks, command, code=0, fault=None):
    """A fault strikes the last rank."""
    variables = fault_variables(fault) | {"FAULT_RANK": ranks - 1} if fault else {}
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks), "env"]
    return run(command, code, launcher=launcher + [f"{name}={value}" for name, value in variables.items()])


@pytest.fixture
def expected():
    save("in.h5", noise((99, 32, 32)))
    result = compute("fft in.h5")
    os.remove("out.h5")
    return result


@pytest.mark.gpu
def test_ranks_make_one_output_with_the_bits_of_a_single_run(expected):
    result = mpirun(4, "fft in.h5 --verify --json -o out.h5")
    facts = json.loads(result.stdout)
    assert (facts["ranks"], facts["bytes_out"], facts["verify"]["items"]) == (4, expected.nbytes, 64)
    assert result.stderr.count("set the pace") == 1
    assert_same_bits(load(), expected)
    assert sorted(os.listdir()) == ["in.h5", "out.h5"]


@pytest.mark.gpu
def test_each_rank_reads_its_part_of_a_matrix_once():
    a = save("in.h5", abs(noise((1500, 1500), "f4")))
    command = "eval 'b = a[0]" + "; b = a @ b; b = b / max(b)" * 4 + "; b' a=in.h5 --memory 16M"
    run(f"{command} -o whole.h5")
    facts = json.loads(mpirun(3, f"{command} --verify --json -o out.h5").stdout)
    assert a.nbytes <= facts["bytes_in"] < 1.1 * a.nbytes
    assert_same_bits(load(), load("whole.h5"))


def test_ranks_free_the_room_of_kept_values_and_resume():
    x = save("in.h5", noise((1100, 1000)))
    command = "eval 'y = x" + '; y = fft(y, norm="ortho").T' * 24 + "; y' x=in.h5 --memory 4M"
    run(f"{command} -o whole.h5")
    mpirun(2, f"{command} -o out.h5", 75, fault=f"sync 18 signal {signal.SIGTERM:d}")
    assert os.stat("out.h5.partial").st_blocks * 512 < 7 * x.nbytes
    mpirun(2, f"{command} -o out.h5 --resume")
    assert_same_bits(load(), load("whole.h5"))


SUMS = {
    "gram": ((70_000, 5), np.float32, "gram in.h5 --memory 300K"),
    "gram of a batch that slabs cut": ((2, 30_000, 3), np.complex64, "gram in.h5 --memory 120K --threads 1"),
    "psd with three levels": ((2, 300_000), np.float32, "psd in.h5 --segment 8 --memory 1M"),
    "csd": ((3, 150_001), np.float32, "csd in.h5 --segment 16 --verify"),
    "csd of interleaved channels": ((40_000, 2, 3), np.complex128, "csd in.h5 --segment 16 --axis 0"),
    "two passes": ((2_500_000,), np.float32, "eval 'std(x)' x=in.h5 --memory 2M"),
    "a fused chain": ((50_000,), np.float32, "eval 'sum(x[1:] * x[:-1])' x=in.h5 --verify"),
    "unlike sums": ((90_000, 2), np.float64, "eval 'sum(x**2) * (x.T @ x)' x=in.h5 --memory 1M"),
}


@pytest.mark.parametrize(
    ("case", "ranks"),
    [pytest.param(case, 3 + i % 3, marks=[pytest.mark.gpu] * (i in (0, 3))) for i, case in enumerate(SUMS)],
)
def test_ranks_share_one_sum_and_keep_its_bits(case, ranks):
    shape, dtype, command = SUMS[case]
    x = noise(shape, dtype) * 10 ** noise(shape, np.float32, 1)
    save("in.h5", x)
    expected = compute(command)
    assert json.loads(mpirun(ranks, f"{command} --json -o ranks.h5").stdout)["shared_sums"] > 0
    assert_same_bits(load("ranks.h5"), expected)


def test_ranks_that_share_a_sum_count_each_gap_once():
    x = noise(60_000, np.float32)
    x[::7] = -9
    save("in.h5", x, attrs={"_FillValue": np.float32(-9)})
    facts = json.loads(mpirun(3, "psd in.h5 --segment 16 --gaps zero --json -o out.h5").stdout)
    assert (facts["shared_sums"], facts["gaps"]) == (1, len(x[::7]))


@pytest.mark.parametrize("options", ["'max(x) + sum(x)'", "'sum(concatenate([x, x]))' --verify"])
def test_what_ranks_cannot_share_one_of_them_computes(options):
    save("in.h5", noise(50_000, np.float32))
    expected = compute(f"eval {options} x=in.h5")
    assert json.loads(mpirun(2, f"eval {options} x=in.h5 --json -o ranks.h5").stdout)["shared_sums"] == 0
    assert_same_bits(load("ranks.h5"), expected)


@pytest.mark.parametrize(("items", "memory"), [(1, "300K"), (3, "300K"), (3, "1G")])
def test_a_stopped_sum_goes_on_with_the_pieces_that_it_has(items, memory):
    save("in.h5", noise((items, 200_000, 4)))
    expected = compute("gram in.h5")
    command = "gram in.h5 --threads 1 --resume --json -o ranks.h5"
    mpirun(2, f"{command} --memory 300K", 75, f"read 1 delay 60; read 9 signal {signal.SIGUSR1:d}")
    command += f" --memory {memory}"
    facts = json.loads(mpirun(2, command).stdout)
    assert facts["shared_sums"] == 1
    assert 0 < facts["bytes_reused"] < facts["bytes_out"]
    assert_same_bits(load("ranks.h5"), expected)


@pytest.mark.gpu
def test_two_ranks_on_many_files_give_the_bits_of_one_process_on_the_joined_file():
    os.mkdir("parts")
    parts = [save(f"parts/{i}.h5", noise((4, 90_000 + 77 * i), np.float32, i)) for i in range(11)]
    save("in.h5", np.concatenate(parts, -1))
    result = mpirun(2, "csd 'parts/*.h5:/x' --concat -1 --segment 1024 -o cross.h5 --json")
    assert json.loads(result.stdout)["shared_sums"] == 1
    assert_same_bits(load("cross.h5"), compute("csd in.h5 --segment 1024"))


def test_a_launcher_that_names_no_number_of_ranks_is_recognised(expected):
    launcher = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "-n",
        "2",
        "env",
        "-u",
        "OMPI_COMM_WORLD_SIZE",
    ]
    assert json.loads(run("fft in.h5 --json -o out.h5", launcher=launcher).stdout)["ranks"] == 2
    assert_same_bits(load(), expected)


@pytest.mark.parametrize("command", ["filter in.h5 --band ,0.1 --order 500", "psd in.h5 --average median"])
def test_ranks_cut_one_recording_along_time(command):
    save("in.h5", noise(300_001, "f4"))
    expected = compute(command)
    mpirun(3, f"{command} --memory 1M --verify -o ranks.h5")
    assert_same_bits(load("ranks.h5"), expected)


def test_there_may_be_more_ranks_than_items():
    save("in.h5", noise((300, 5)))
    expected = compute("gram in.h5")
    mpirun(3, "gram in.h5 --compress 1 -o ranks.h5")
    assert_same_bits(load("ranks.h5"), expected)


@pytest.mark.parametrize(
    ("options", "fault", "code", "word"),
    [
        ("--unknown", None, 2, "--unknown"),
        ("--axes 7", None, 2, "no axis 7"),
        ("--memory 100K", f"write 2 error {errno.ENOSPC}", 3, "rank 2"),
        ("--verify", "write 1 corrupt 3", 1, "--verify failed"),
    ],
)
@pytest.mark.usefixtures("expected")
def test_a_failure_on_any_rank_gives_one_message_and_no_output(options, fault, code, word):
    message = mpirun(3, f"fft in.h5 {options} -o out.h5", code, fault).stderr
    assert message.count("error:") == 1
    assert word in message
    assert os.listdir() == ["in.h5"]


def test_a_stopped_job_goes_on_with_all_its_ranks(expected):
    command = "fft in.h5 --memory 100K --threads 1 --resume --json -o out.h5"
    mpirun(2, command, 75, f"write 4 signal {signal.SIGUSR1:d}")
    facts = json.loads(mpirun(2, command).stdout)
    assert 0 < facts["bytes_reused"] < facts["bytes_out"]
    assert_same_bits(load(), expected)


@pytest.mark.usefixtures("expected")
def test_ranks_with_commands_of_their_own_must_say_so():
    def each_its_own(options, code):
        script = f'exec "$0" fft in.h5 --shard $OMPI_COMM_WORLD_RANK/2 -o $OMPI_COMM_WORLD_RANK.h5 {options}'
        return run(
            "",
            code,
            launcher=["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", "sh", "-c", script],
        )

    assert "--no-mpi" in each_its_own("", 2).stderr
    each_its_own("--no-mpi", 0)
    run("merge 0.h5 1.h5 -o out.h5")


@pytest.mark.usefixtures("expected")
def test_srun_without_a_process_manager_is_explained():
    refused("fft in.h5 -o out.h5", "--mpi=pmix", env={"SLURM_STEP_NUM_TASKS": "2"})
    assert "cannot join them" in run("fft in.h5 -o out.h5", 2, env={"PMIX_RANK": "1"}).stderr


def test_ranks_list_their_failed_items_together():
    a = np.tile(np.eye(3), (9, 1, 1))
    a[[4, 8]] = 0
    save("in.h5", a)
    assert mpirun(3, "cholesky in.h5 --verify -o out.h5", 1).stderr.count("2 items") == 1
    assert load(name="result_failed").tolist() == [4, 8]
    assert np.isnan(load()).all((1, 2)).nonzero()[0].tolist() == [4, 8]


def test_ranks_share_the_segments_of_one_recording():
    save("in.h5", noise(5000))
    run("spectrogram in.h5 -o alone.h5")
    mpirun(3, "spectrogram in.h5 --verify -o ranks.h5")
    run("diff ranks.h5 alone.h5")


def test_ranks_share_a_ragged_batch():
    save("in.h5", noise(500))
    save("in.h5", [3, 10, 10, 200, 201, 499], "offsets")
    run("fft in.h5:/x --offsets in.h5:/offsets -o alone.h5")
    mpirun(3, "fft in.h5:/x --offsets in.h5:/offsets --verify -o ranks.h5")
    run("diff ranks.h5 alone.h5")


def test_ranks_that_share_a_sum_find_that_it_underflowed():
    save("in.h5", noise(60_000, np.float32) * np.float32(1e-27))
    assert mpirun(3, "psd in.h5 --segment 16 -o out.h5", 2).stderr.count("underflowed") == 1
    assert os.listdir() == ["in.h5"]
