"""OUTPUT is always the old file or the whole new one, and the inputs never change."""

import errno
import os
import resource
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import (
    ROOT,
    assert_close,
    assert_same_bits,
    compute,
    folder_contents,
    load,
    names,
    noise,
    refused,
    report,
    run,
    save,
    start,
    wide,
)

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


@contextmanager
def suspended(command, at, fault=""):
    with start(command, fault=f"{at} signal {signal.SIGSTOP:d}" + fault) as process:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]), process.stderr.read()
        try:
            yield process
        finally:
            process.send_signal(signal.SIGCONT)
        process.errors = process.communicate()[1]


def without_locks(error=errno.ENOSYS):
    return f"flock 1 error {error}"


WITH_LOCKS = "flock 1 delay 0"


@pytest.mark.parametrize(
    ("first", "second"),
    [(WITH_LOCKS, WITH_LOCKS), (WITH_LOCKS, without_locks()), (without_locks(), WITH_LOCKS)]
    + [(without_locks(error),) * 2 for error in (errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOLCK)],
)
def test_of_two_runs_with_one_output_the_second_is_refused(expected, first, second):
    with suspended("fft in.h5 -o out.h5", "rename 1", f"; {first}") as process:
        refused("ifft in.h5 -o ./out.h5 --force", "another run", fault=second)
        refused("fft in.h5 -o out.h5 --resume", "another run", fault=second)
    assert process.returncode == 0
    assert_same_bits(load(), expected)
    assert sorted(os.listdir()) == ["in.h5", "out.h5"]


def test_without_locks_a_killed_run_is_resumed(expected):
    command = "fft in.h5 --memory 100K --threads 1 --resume -o out.h5"
    run(
        command,
        -signal.SIGKILL,
        fault=f"{without_locks()}; write 1 delay 300; sync 3 signal {signal.SIGKILL:d}",
    )
    assert report(command, fault=without_locks())["bytes_reused"] > 0
    assert_same_bits(load(), expected)
    assert sorted(os.listdir()) == ["in.h5", "out.h5"]


def test_without_locks_a_silent_run_on_another_machine_is_taken_over_and_publishes_nothing(expected):
    lock = Path("out.h5.partial-lock")
    with suspended(
        "ifft in.h5 --memory 100K --threads 1 -o out.h5 --force", "write 3", f"; {without_locks()}"
    ) as first:
        lock.write_text("elsewhere" + lock.read_text())
        refused("fft in.h5 -o out.h5", "another machine", fault=without_locks())
        os.utime(lock, (time.time() - 100,) * 2)
        with suspended("fft in.h5 -o out.h5", "rename 1", f"; {without_locks()}") as second:
            first.send_signal(signal.SIGCONT)
            assert first.wait() == 2
    assert "taken over" in first.errors
    assert second.returncode == 0
    assert_same_bits(load(), expected)


@pytest.mark.parametrize("command", ["fft in.h5", "generate --shape 3", "merge part.h5"])
@pytest.mark.usefixtures("expected")
def test_force_with_a_path_deletes_no_dataset_that_another_program_wrote(command):
    run("fft in.h5 --shard 0/1 -o part.h5")
    save("mine.h5", [1], "group/notes")
    refused(f"{command} -o mine.h5:/a --force", "/group/notes", "--append")
    run(f"{command} -o mine.h5:/a --append")
    refused(f"{command} -o mine.h5:/a --force", "/group/notes", "--append")
    Path("notes.txt").write_text("notes")
    refused(f"{command} -o notes.txt:/a --force", "remove it")
    Path("empty.h5").touch()
    for _ in range(2):
        run(f"{command} -o empty.h5:/a --force")


@pytest.mark.parametrize(
    "path",
    sorted((ROOT / "tests" / "released").glob("*/*.h5")),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_force_with_a_path_replaces_the_results_of_every_release(path):
    Path("out.h5").write_bytes(path.read_bytes())
    is_result = f" -o {path.name}" in (path.parent / "commands.txt").read_text()
    run("generate --shape 3 -o out.h5:/a --force", 0 if is_result else 2)
    assert (names() == ["a"]) == is_result


@pytest.mark.parametrize("at", ["read 5", "sync 2"])
@pytest.mark.parametrize("how", ["in place", "renamed"])
@pytest.mark.usefixtures("expected")
def test_nothing_is_published_if_an_input_is_rewritten_during_the_run(at, how):
    with suspended("fft in.h5 --memory 100K --threads 1 --resume -o out.h5", at) as process:
        if how == "renamed":
            save("new.h5", noise((64, 512), seed=1))
            os.rename("new.h5", "in.h5")
        else:
            with h5py.File("in.h5", "a") as file:
                file["x"][...] = 1
    assert (process.returncode, os.listdir()) == (2, ["in.h5"])
    assert "in.h5 changed" in process.errors


def test_a_swmr_input_may_grow_during_the_run():
    x = noise((64, 512))
    with h5py.File("in.h5", "w", libver=("v110", "v110")) as file:
        dataset = file.create_dataset("x", data=x, maxshape=(None, 512), chunks=(4, 512))
        file.swmr_mode = True
        with suspended("fft in.h5 --memory 200K --threads 1 -o out.h5", "write 2") as process:
            dataset.resize(80, 0)
            dataset[64:] = 1
            dataset.flush()
    assert process.returncode == 0
    assert_close(load(), np.fft.fft(wide(x)))


@pytest.mark.usefixtures("expected")
def test_nothing_is_published_if_a_shard_is_rewritten_during_the_merge():
    run("fft in.h5 --shard 0/1 -o part.h5")
    with suspended("merge part.h5 -o out.h5", "write 1") as process:
        run("ifft in.h5 --shard 0/1 -o part.h5 --force")
    assert (process.returncode, sorted(os.listdir())) == (2, ["in.h5", "part.h5"])
