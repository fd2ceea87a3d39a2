"""OUTPUT is always the old file or the whole new one, and the inputs never change."""

import errno
import os
import resource
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import assert_same_bits, compute, folder_contents, load, names, noise, refused, run, save, start

MODES = ["", "--force", "--append", "--force --compress 1", "--append --compress 1"]


@pytest.fixture
def expected():
    save("in.h5", noise((64, 512)))
    result = compute("fft in.h5")
    os.remove("out.h5")
    return result


def test_an_existing_file_is_replaced_only_by_force(expected):
    save("out.h5", [1], "old")
    os.chmod("out.h5", 0o640)
    refused("fft in.h5 -o out.h5", "out.h5 exists", "--force", "--append")
    assert_same_bits(compute("fft in.h5"), expected)
    assert (names(), os.stat("out.h5").st_mode & 0o777) == (["result"], 0o640)


@pytest.mark.parametrize("output", ["in.h5", "./in.h5:/y", "folder/../in.h5", "symbolic.h5", "hard.h5"])
def test_an_input_is_never_the_output(output):
    save("in.h5", noise((2, 4)))
    os.mkdir("folder")
    os.symlink("in.h5", "symbolic.h5")
    os.link("in.h5", "hard.h5")
    refused(f"fft in.h5 -o {output} --force", "is the input", "--append")


def test_a_window_and_a_partial_file_count_as_inputs():
    save("out.h5.partial", noise((2, 4)))
    save("window.h5", np.ones(4))
    refused("fft out.h5.partial -o out.h5", "is the input")
    refused("fft out.h5.partial --window window.h5 -o window.h5 --force", "is the input")


def test_append_keeps_the_file_and_may_write_into_an_input(expected):
    x = load("in.h5", "x")
    os.symlink("in.h5", "link.h5")
    run("fft in.h5:/x -o link.h5:/spectra/a --append")
    assert os.path.islink("link.h5")
    assert_same_bits(load("in.h5", "spectra/a"), expected)
    assert_same_bits(load("in.h5", "x"), x)
    refused("fft in.h5:/x -o in.h5:/spectra/a --append", "/spectra/a exists", "--force")
    refused("fft in.h5:/x -o in.h5:/spectra --append --force", "group")
    refused("fft in.h5:/x -o in.h5:/x/y --append --force", "not a group")
    run("fft in.h5:/x -o in.h5:/x --append --force")
    assert_same_bits(load("in.h5", "x"), expected)


def test_replacing_a_result_removes_its_companions_and_nothing_else(expected):
    with h5py.File("out.h5", "w", userblock_size=512) as file:
        file["result_notes"] = [1]
    run("fft in.h5 --split -o out.h5 --append")
    assert_same_bits(load(name="result_imag"), expected.imag)
    refused("fft in.h5 -o out.h5 --append", "exists")
    run("fft in.h5 -o out.h5 --append --force")
    assert names() == ["result", "result_notes"]


@pytest.mark.usefixtures("expected")
def test_append_writes_neither_through_a_link_nor_into_another_kind_of_file():
    with h5py.File("out.h5", "w") as file:
        file["far"] = h5py.ExternalLink("in.h5", "/")
    refused("fft in.h5 -o out.h5:/far/y --append", "another file")
    Path("notes.txt").write_text("notes")
    refused("fft in.h5 -o notes.txt --append", "not an HDF5 file")


@pytest.mark.parametrize(("shape", "dtype"), [((701, 500), "c8"), ((2, 150001), "c16"), ((5,), "f4")])
def test_a_compressed_result_has_the_same_bits(shape, dtype):
    save("in.h5", np.ones(shape, dtype))
    command = "fft in.h5" + " --keep abs" * (dtype == "f4")
    plain = compute(command)
    assert_same_bits(compute(command + " --compress 4"), plain)
    with h5py.File("out.h5") as file:
        result = file["result"]
        assert (result.compression, result.compression_opts, result.shuffle) == ("gzip", 4, True)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("call", ["write", "sync", "rename"])
@pytest.mark.parametrize("action", [f"signal {signal.SIGKILL:d}", f"error {errno.ENOSPC}"])
def test_a_kill_or_a_full_disk_at_any_call_leaves_the_old_file_or_the_new(expected, mode, call, action):
    if mode:
        save("out.h5", np.arange(2000), "old")
    before = folder_contents()
    for number in range(1, 100):
        result = run(f"fft in.h5 --memory 1M -o out.h5 {mode}", None, fault=f"{call} {number} {action}")
        after = folder_contents()
        assert after[Path("in.h5")] == before[Path("in.h5")]
        if action.startswith("error"):
            assert result.returncode == 0 or (result.returncode == 3 and "No space left" in result.stderr)
            assert after.keys() <= {Path("in.h5"), Path("out.h5")}
        if after.get(Path("out.h5")) != before.get(Path("out.h5")):
            break
        assert result.returncode != 0
    assert number > 1
    assert_same_bits(load(), expected)
    assert names() == ["old"] * ("--append" in mode) + ["result"]
    assert result.returncode != 0 or sorted(os.listdir()) == ["in.h5", "out.h5"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.usefixtures("expected")
def test_a_file_size_limit_changes_nothing(mode):
    if mode:
        save("out.h5", np.arange(20000), "old")
    limit = 300_000 if "--append" in mode else 100_000
    options = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))}
    refused(f"fft in.h5 -o out.h5 {mode}", "too large", code=3, **options)


@pytest.mark.parametrize("layout", [{}, {"chunks": (4, 512)}, {"dtype": ">c8"}])
def test_a_failed_read_changes_nothing(layout):
    save("in.h5", noise((64, 512)), **layout)
    save("out.h5", [1], "old")
    refused(
        "fft in.h5 --memory 200K -o out.h5 --force",
        "in.h5",
        "Input/output",
        code=3,
        fault=f"read 4 error {errno.EIO}",
    )


def test_of_two_runs_with_one_output_the_second_is_refused(expected):
    with start("fft in.h5 -o out.h5", fault=f"rename 1 signal {signal.SIGSTOP:d}") as first:
        os.waitpid(first.pid, os.WUNTRACED)
        try:
            refused("ifft in.h5 -o ./out.h5 --force", "another run")
            refused("fft in.h5 -o out.h5 --resume", "another run")
        finally:
            first.send_signal(signal.SIGCONT)
        assert first.wait() == 0
    assert_same_bits(load(), expected)
