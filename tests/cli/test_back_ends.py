"""The launcher's choice of a back end. mock_gpu.cpp stands in for the driver and for the back ends."""

import os
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
from program import BACK_ENDS, HAS_MPI, PROGRAM, load, noise, refused, report, run, save

MOCK = PROGRAM.with_name("libcrunch-mock-gpu.so")
H100 = "0 90 13000"
NO_CARD = "100 0 0"


def install(*names):
    Path("driver").mkdir()
    shutil.copy(MOCK, "driver/libcuda.so.1")
    # The folder's name is no pattern.
    Path("a [b]").mkdir()
    shutil.copy(PROGRAM, "a [b]")
    for name in names:
        shutil.copy(MOCK, f"a [b]/libh5crunch-{name}.so")


def launch(command, card, code=0, **variables):
    variables |= {"MOCK_CARD": card, "LD_LIBRARY_PATH": "driver", "CUDA_VISIBLE_DEVICES": ""}
    environment = os.environ | {"H5CRUNCH_DEVICE": ""} | variables
    done = subprocess.run(
        ["a [b]/h5crunch", *command.split()], env=environment, capture_output=True, text=True
    )
    assert done.returncode == code, done.stderr
    return done


def chosen(command, card, **variables):
    return (
        launch(command, card, **variables).stdout.split()[-1].removeprefix("libh5crunch-").removesuffix(".so")
    )


def error(command, card, code=3, **variables):
    done = launch(command, card, code, **variables)
    assert "libh5crunch" not in done.stdout
    assert done.stderr.startswith("error: ")
    return done.stderr


def test_a_job_takes_the_gpu_if_there_is_one_and_else_the_cpu():
    install("cpu", "cuda13-sm90")
    assert chosen("fft x", H100) == "cuda13-sm90"
    assert chosen("fft x", NO_CARD) == "cpu"
    assert chosen("fft x", "34 0 0") == "cpu", "the toolkit's stub is no driver"
    Path("driver/libcuda.so.1").write_text("")
    assert chosen("fft x", H100) == "cpu"


def test_the_option_insists_and_the_variable_is_its_default():
    install("cpu", "cuda13-sm90")
    assert launch("fft x --device cpu", H100).stdout == "libh5crunch-cpu.so\n"
    assert chosen("fft x", H100, H5CRUNCH_DEVICE="cpu") == "cpu"
    assert chosen("fft --device=gpu x", H100, H5CRUNCH_DEVICE="cpu") == "cuda13-sm90"
    assert chosen("eval -- --device=cpu", H100) == "cuda13-sm90"
    assert "no GPU was found" in error("fft x --device gpu", NO_CARD)
    assert "no GPU was found" in error("fft x", NO_CARD, H5CRUNCH_DEVICE="gpu")
    assert "--device must be cpu or gpu" in error("fft x --device tpu", H100, 2)
    assert "--device must be" in error("fft x --device", H100, 2)
    assert "H5CRUNCH_DEVICE must be" in error("fft x", H100, 2, H5CRUNCH_DEVICE="cuda")


@pytest.mark.parametrize(
    ("card", "name"),
    [
        ("0 80 13000", "cuda13-sm80"),
        ("0 89 13000", "cuda13-sm86"),
        ("0 90 13020", "cuda13-sm90"),
        ("0 90 12040", "cuda12-sm90"),
        ("0 103 14000", "cuda13-sm100"),
    ],
)
def test_of_several_back_ends_a_card_gets_the_nearest_that_it_can_run(card, name):
    install("cpu", "cuda13-sm80", "cuda13-sm86", "cuda12-sm90", "cuda13-sm90", "cuda13-sm100")
    assert chosen("fft x", card) == name


@pytest.mark.parametrize(
    ("card", "words"),
    [
        ("0 90 12040", ["Mock card", "CUDA 12.4", "needs CUDA 13.0"]),
        ("0 80 13000", ["Mock card", "sm_80", "cuda13-sm90"]),
        ("0 120 13000", ["sm_120"]),
        ("803 90 13000", ["803", "the driver's own words"]),
    ],
)
def test_a_card_that_cannot_be_used_is_an_error_with_its_cause(card, words):
    install("cpu", "cuda13-sm90")
    message = error("fft x", card)
    assert all(word in message for word in [*words, "--device cpu"])
    assert all(word in launch("--version", card).stdout for word in words)
    assert chosen("fft x --device cpu", card) == "cpu"


def test_a_back_end_that_is_broken_or_of_another_version_is_an_error():
    install("cpu", "cuda13-sm90")
    assert "of version 0.0.1" in error("fft x", H100, MOCK_VERSION="0.0.1")
    Path("a [b]/libh5crunch-cuda13-sm90.so").write_text("")
    assert "cuda13-sm90 cannot be loaded" in error("fft x", H100)


def test_a_missing_back_end_is_named():
    install()
    assert "no back end (libh5crunch-*.so)" in error("info x", H100)
    shutil.copy(MOCK, "a [b]/libh5crunch-cpu.so")
    assert launch("fft x", H100).stdout == "libh5crunch-cpu.so\n"
    assert "no back end for a GPU" in error("fft x --device gpu", H100)
    os.rename("a [b]/libh5crunch-cpu.so", "a [b]/libh5crunch-cuda13-sm90.so")
    assert "no back end for this CPU" in error("fft x --device cpu", H100)
    assert "no GPU was found" in error("fft x", NO_CARD)


@pytest.mark.parametrize("command", ["info x", "diff x y", "merge x", "generate", "--help", "fft --help", ""])
def test_the_tools_never_start_cuda(command):
    install("cpu", "cuda13-sm90")
    assert launch(command, H100, H5CRUNCH_DEVICE="gpu").stdout == "libh5crunch-cpu.so\n"


def test_a_processor_with_avx2_gets_the_back_end_for_it():
    install("cpu", "cpu-avx2")
    assert chosen("fft x", NO_CARD) == ("cpu-avx2" if " avx2" in Path("/proc/cpuinfo").read_text() else "cpu")


def test_the_version_lists_the_back_ends_and_the_card():
    install("cpu", "cuda13-sm90")
    assert launch("--version", H100).stdout.splitlines()[2:] == [
        "back ends: cpu, cuda13-sm90",
        "card: Mock card, sm_90, with a driver for CUDA 13.0",
        "best here: cuda13-sm90",
    ]
    assert launch("--version", NO_CARD).stdout.endswith("card: none\nbest here: cpu\n")


@pytest.mark.parametrize("library", BACK_ENDS, ids=lambda path: path.name)
def test_a_back_end_exports_its_entry_alone(library):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True)
    assert symbols.split() == ["h5crunch_entry"]


@pytest.mark.gpu
def test_the_summary_names_the_device_and_insisting_on_it_changes_no_bit():
    save("in.h5", noise((4, 64)))
    device = "gpu" if report("fft in.h5 -o first.h5")["backend"] == "Cuda" else "cpu"
    assert f" on the {device.upper()};" in run(f"fft in.h5 --device {device} -o out.h5").stderr
    assert load().tobytes() == load("first.h5").tobytes()


def test_shards_of_a_cpu_and_a_gpu_merge_with_a_warning_and_a_report_of_both():
    save("in.h5", noise((4, 64)))
    own = [report(f"fft in.h5 --shard {i}/2 -o part-{i}.h5")["device"] for i in range(2)]
    with h5py.File("part-1.h5", "a") as file:
        file["result"].attrs["device"] = "Another card"
    warning = run("merge part-0.h5 part-1.h5 --quiet -o out.h5").stderr
    assert all(words in warning for words in ["part-0.h5", own[0], "part-1.h5", "Another card", "--device"])
    with h5py.File("out.h5") as file:
        assert file["result"].attrs["device"] == f"{own[0]}, Another card"


@pytest.mark.skipif(HAS_MPI, reason="this build has MPI")
@pytest.mark.parametrize(
    "variable", ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "PMIX_RANK"]
)
def test_an_installation_without_mpi_refuses_to_be_one_of_several_ranks(variable):
    save("in.h5", noise((4, 64)))
    refused("fft in.h5 -o out.h5", "--no-mpi", env={variable: "2"})
    run("fft in.h5 -o out.h5 --no-mpi", env={variable: "2"})
