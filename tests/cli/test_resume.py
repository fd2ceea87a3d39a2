import errno
import os
import signal

import h5py
import pytest
from program import assert_same_bits, compute, load, noise, refused, report, run, save

JOB = "fft in.h5 --memory 256K --threads 1 -o out.h5"


def stop(command=JOB, number=signal.SIGTERM, at="write 4"):
    stopped = run(command, 75, fault=f"{at} signal {number:d}")
    assert "--resume" in stopped.stderr
    assert not os.path.exists("out.h5")


@pytest.fixture
def expected():
    x = noise((6, 40, 512))
    x[0, 0, 0] = float("nan")
    save("in.h5", x)
    result = compute("fft in.h5")
    os.remove("out.h5")
    return result


def assert_resumes(expected, command=JOB):
    facts = report(command + " --resume")
    assert 0 < facts["bytes_reused"] < facts["bytes_out"]
    assert_same_bits(load(), expected)
    assert sorted(os.listdir()) == ["in.h5", "out.h5"]
    return facts


@pytest.mark.parametrize(
    "number", [pytest.param(signal.SIGTERM, marks=pytest.mark.gpu), signal.SIGINT, signal.SIGUSR1]
)
def test_a_stopped_run_goes_on_and_still_counts_what_it_saw(expected, number):
    stop(number=number)
    assert assert_resumes(expected)["non_finite"] == 512


def test_a_run_may_stop_again_and_go_on_with_other_slabs(expected):
    stop()
    stop("fft ./in.h5:/x --memory 100K --threads 1 --resume -o out.h5", at="write 7")
    assert_resumes(expected, "fft in.h5 --memory 700K --compress 1 --verify -o out.h5")


def test_a_killed_run_goes_on_from_its_last_checkpoint(expected):
    run(JOB, -signal.SIGKILL, fault=f"write 1 delay 300; sync 2 signal {signal.SIGKILL:d}")
    assert_resumes(expected)


@pytest.mark.parametrize("memory", [pytest.param("300K", marks=pytest.mark.gpu), "2M"])
def test_one_tall_matrix_goes_on_from_the_middle(memory):
    save("in.h5", noise((200_000, 4)))
    expected = compute("gram in.h5")
    os.remove("out.h5")
    run(
        "gram in.h5 --memory 300K --threads 1 -o out.h5",
        75,
        fault=f"read 1 delay 60; read 12 signal {signal.SIGTERM:d}",
    )
    assert_resumes(expected, f"gram in.h5 --memory {memory} -o out.h5")


def test_a_run_that_is_stuck_stops_all_the_same(expected):
    run(JOB, 75, fault=f"write 3 signal {signal.SIGTERM:d}; write 3 delay 600000")
    run(JOB + " --resume")
    assert_same_bits(load(), expected)


def test_a_failed_run_keeps_its_work_only_with_resume(expected):
    refused(JOB, code=3, fault=f"rename 1 error {errno.EIO}")
    run(JOB + " --resume", 3, fault=f"write 1 delay 300; write 7 error {errno.ENOSPC}")
    assert_resumes(expected)


@pytest.mark.parametrize(
    "change", ["--norm ortho", "--axes 1", "--precision double", "--shard 1/2", "input", "garbage"]
)
@pytest.mark.usefixtures("expected")
def test_the_partial_file_of_another_job_is_never_continued(change):
    stop()
    if change == "input":
        with h5py.File("in.h5", "a") as file:
            file["x"][0] = 1
    if change == "garbage":
        os.truncate("out.h5.partial", 500_000)
    options = change if change.startswith("--") else ""
    assert report(f"{JOB} {options} --resume")["bytes_reused"] == 0
    resumed = load()
    assert_same_bits(resumed, compute(f"fft in.h5 {options}"))


@pytest.mark.usefixtures("expected")
def test_a_finished_job_is_left_alone():
    run(JOB + " --resume")
    before = os.stat("out.h5").st_mtime_ns
    facts = report(JOB + " --resume")
    assert facts["bytes_reused"] == facts["bytes_out"]
    assert os.stat("out.h5").st_mtime_ns == before
    refused(JOB + " --norm ortho --resume", "exists")
    refused(JOB + " --shard 0/2 --resume", "exists")


@pytest.mark.usefixtures("expected")
def test_verify_never_passes_a_result_that_it_has_not_checked():
    run(JOB)
    refused(JOB + " --resume --verify", "without --verify", "--force")
    assert report(JOB + " --resume --verify --force")["bytes_reused"] == 0
    assert report(JOB + " --resume --verify")["verify"]["values"] > 0


@pytest.mark.usefixtures("expected")
def test_a_result_of_another_version_is_not_finished():
    run(JOB)
    with h5py.File("out.h5", "a") as file:
        file["result"].attrs["h5crunch_version"] = "0.2.0"
    refused(JOB + " --resume", "another version", "--force")
    assert report(JOB + " --resume --force")["bytes_reused"] == 0
    assert report(JOB + " --resume")["bytes_reused"] > 0


@pytest.mark.usefixtures("expected")
def test_a_result_that_an_earlier_release_published_from_a_changing_input_is_not_finished():
    run(JOB)
    with h5py.File("out.h5", "a") as file:
        file["result"].attrs["input_changed"] = 1
    refused(JOB + " --resume", "while it was being made", "--force")
    assert report(JOB + " --resume --force")["input_changed"] == 0
