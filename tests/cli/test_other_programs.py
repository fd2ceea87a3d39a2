"""Results where they meet other programs: a notebook that holds the file, netCDF and xarray."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import h5py
import netCDF4
import numpy as np
import pytest
import xarray
from program import assert_same_bits, load, noise, refused, report, run, save, start

WRITER = (
    "import h5py, sys; f = h5py.File('a.h5', sys.argv[1]); print(flush=True); sys.stdin.read();"
    "f.mode == 'r' or f.create_dataset('note', data=[7]); f.close()"
)


@contextmanager
def notebook(mode):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, mode], **pipes) as process:
        process.stdout.readline()
        yield


@contextmanager
def paused(command, at):
    """Runs the body while the command waits at that call, and then lets it finish."""
    with start(command, fault=f"{at} signal {signal.SIGSTOP:d}") as process:
        os.waitpid(process.pid, os.WUNTRACED)
        try:
            yield process
        finally:
            process.send_signal(signal.SIGCONT)
        process.output = process.communicate()


def test_append_is_refused_while_a_writer_holds_the_file_but_not_for_a_reader():
    save("a.h5", noise((2, 8)))
    with notebook("a"):
        refused("fft a.h5:/x -o a.h5:/y --append", "a writer holds")
        refused("fft a.h5:/x -o a.h5:/y --append --ignore-writer", "open for writing")
    assert load("a.h5", "note").tolist() == [7]
    with notebook("r"):
        run("fft a.h5:/x -o a.h5:/y --append")


@pytest.mark.parametrize("at", ["sync 1", "sync 3"])
def test_append_keeps_what_was_written_to_the_file_meanwhile(at):
    save("in.h5", noise((2, 8)))
    save("a.h5", [1], "old")
    with paused("fft in.h5 -o a.h5:/y --append", at) as process:
        save("a.h5", [7], "note")
    assert (process.returncode, "changed" in process.output[1]) == (2, True)
    assert load("a.h5", "note").tolist() == [7]
    assert sorted(os.listdir()) == ["a.h5", "in.h5"]


@pytest.mark.parametrize(
    "command",
    [
        "fft a.h5:/x -o a.h5:/x --force",
        "rfft a.h5:/x -o a.h5:/x --force",
        "fft a.h5:/x --split -o a.h5:/y",
        "fft a.h5 --window w.h5 -o a.h5 --force",
    ],
)
def test_a_resumed_append_to_its_own_input_is_applied_once(command):
    save("a.h5", noise((2, 8), "f4"))
    save("w.h5", np.ones(8))
    first = report(f"{command} --append --resume")
    run("generate --shape 3 -o a.h5:/later --append")
    before = os.stat("a.h5")
    again = report(f"{command.replace(' a.h5', ' ./a.h5')} --append --resume --threads 1")
    assert (again["bytes_reused"], again["shape"], again["type"]) == (
        first["bytes_out"],
        first["shape"],
        "c64",
    )
    assert os.stat("a.h5").st_mtime_ns == before.st_mtime_ns


def test_resume_trusts_no_result_whose_own_file_another_program_changed():
    x = save("a.h5", noise((2, 8)))
    run("fft a.h5:/x -o a.h5:/y --append --resume")
    with h5py.File("a.h5", "a") as file:
        file["x"][...] = 2 * x
    refused("fft a.h5:/x -o a.h5:/y --append --resume", "an input has changed", "--force")
    run("fft a.h5:/x -o a.h5:/y --append --resume --force")
    np.testing.assert_allclose(load("a.h5", "y"), np.fft.fft(2 * x), atol=1e-5)
    run("fft a.h5:/x -o a.h5:/x --append --resume --force")
    refused("fft a.h5:/x -o a.h5:/y --append --resume", "an input has changed")
    save("a.h5", [1], "note")
    refused("fft a.h5:/x -o a.h5:/x --append --resume --force", "result already", "leave out --resume")


def test_a_result_is_not_finished_once_its_input_has_changed():
    save("in.h5", noise((64, 512)))
    run("fft in.h5:/x -o out.h5 --resume")
    status = os.stat("in.h5")
    os.utime("in.h5", ns=(status.st_atime_ns, status.st_mtime_ns + 10**9))
    refused("fft in.h5:/x -o out.h5 --resume", "an input has changed since")


def test_force_replaces_no_dataset_of_the_users_that_it_was_not_told_to():
    save("a.h5", noise((2, 4, 3)))
    save("a.h5", [7], "q_failed")
    save("a.h5", [8], "p_r")
    for _ in range(2):
        run("qr a.h5:/x -o a.h5:/q --append --force")
    refused("qr a.h5:/x -o a.h5:/p --append --force", "/p_r exists", "another name")
    save("a.h5", np.full((4, 3), np.nan), "nan")
    refused("qr a.h5:/nan -o a.h5:/q --append --force", "/q_failed exists")
    assert load("a.h5", "q_failed").tolist() == [7]


def test_no_file_is_ever_more_open_than_the_one_that_it_replaces():
    save("a.h5", noise((2, 8)))
    os.chmod("a.h5", 0o600)
    owner = 1234 if os.getuid() == 0 else os.getuid()
    os.chown("a.h5", owner, -1)
    with paused("fft a.h5:/x -o a.h5:/y --append", "sync 2"):
        during = [os.stat(name) for name in ["a.h5.partial", "a.h5.partial-copy"]]
    assert {(s.st_mode & 0o777, s.st_uid) for s in [*during, os.stat("a.h5")]} == {(0o600, owner)}


def test_the_lock_is_on_a_file_of_its_own():
    save("in.h5", noise((2, 8)))
    with paused("fft in.h5 -o out.h5", "sync 1"):
        held = [
            subprocess.run(["flock", "-n", f"out.h5.{end}", "true"]).returncode
            for end in ["partial", "partial-lock"]
        ]
    assert held == [0, 1]


def test_a_dangling_link_gets_its_target_written():
    save("in.h5", noise((2, 8)))
    os.makedirs("a/b")
    os.symlink("b/real.h5", "a/second.h5")
    os.symlink("a/second.h5", "out.h5")
    run("fft in.h5 -o out.h5")
    assert os.path.islink("out.h5")
    assert load("a/b/real.h5").shape == (2, 8)
    os.symlink("loop.h5", "loop.h5")
    assert "loop" in run("fft in.h5 -o loop.h5", 2).stderr


KINDS = [
    "fft in.h5:/x",
    "fft in.h5:/x --split",
    "rfft in.h5:/x --keep abs --compress 1",
    "psd in.h5:/x --segment 8",
    "psd in.h5:/x[0,0] --segment 8",
    "spectrogram in.h5:/x --segment 8",
    "csd in.h5:/x --segment 8 --precision double",
    "csd in.h5:/x --segment 8 --shard 1/2",
    "gram in.h5:/x --of rows",
    "qr in.h5:/square",
    "cholesky in.h5:/square",
    "gemv in.h5:/square in.h5:/square[0,0]",
    "fft in.h5:/x[0,0] --offsets in.h5:/offsets",
    "generate --shape 3,3",
]


def assert_opens(path, group=None):
    with h5py.File(path) as file:
        items = file[group or "/"].items()
        arrays = {name: item[()] for name, item in items if "job" in item.attrs or name == "Result"}
    assert arrays
    for engine in ["netcdf4", "h5netcdf"]:
        with xarray.open_dataset(path, engine=engine, group=group) as dataset:
            for name, values in arrays.items():
                variable = dataset[name]
                assert len(set(variable.dims)) == values.ndim
                assert not any("phony" in dimension for dimension in variable.dims)
                assert variable.values.tobytes() == values.tobytes()


@pytest.mark.parametrize("command", KINDS)
def test_every_kind_of_result_opens_in_xarray(command):
    save("in.h5", noise((3, 3, 32), "f4"))
    save("in.h5", noise((3, 3, 3), "f4"), "square")
    save("in.h5", [0, 5, 32], "offsets")
    run(f"{command} -o out.nc:/Result", code=int("cholesky" in command))
    assert_opens("out.nc")


@pytest.mark.parametrize("how", ["", "--virtual"])
def test_merged_shards_open_in_xarray(how):
    save("in.h5", noise((4, 3, 32), "f4"))
    for i in range(2):
        run(f"csd in.h5 --segment 8 --shard {i}/2 -o part{i}.h5")
    run(f"merge part0.h5 part1.h5 {how} -o out.nc:/spectra/all")
    assert_opens("out.nc", "spectra")


def test_a_variable_length_result_opens_in_xarray():
    items = [noise(n, "f4") for n in (3, 5)]
    save("in.h5", np.array(items, h5py.vlen_dtype("f4")))
    run("fft in.h5 --keep abs -o out.nc")
    with xarray.open_dataset("out.nc", engine="netcdf4") as dataset:
        assert_same_bits(dataset["result"].values[1], load("out.nc")[1])


def test_a_netcdf_file_keeps_its_variables_when_results_are_appended_and_replaced():
    x = noise((16, 3), "f4")
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("time", None)
        file.createDimension("place", 3)
        file.createVariable("time", "f8", ["time"])[:] = np.arange(16)
        for name in "xv":
            file.createVariable(name, "f4", ["time", "place"])[:] = x
        group = file.createGroup("more")
        group.createDimension("level", 2)
        group.createVariable("height", "f4", ["level", "place"])[:] = 1
    run("psd a.nc:/x --axis 0 --segment 8 -o a.nc:/power --append")
    run("psd a.nc:/x --axis 0 --segment 4 -o a.nc:/power --append --force")
    run("fft a.nc:/v --axis 0 -o a.nc:/v --append --force")
    refused("fft a.nc:/time -o a.nc:/time --append --force", "is a dimension of")
    assert_opens("a.nc")
    with netCDF4.Dataset("a.nc", "a") as file:
        assert file["x"].dimensions == ("time", "place")
        assert file["more/height"].dimensions == ("level", "place")
        assert file["power"].dimensions == ("power_frequency", "place")
        assert_same_bits(file["x"][:].data, x)
    with h5py.File("a.nc") as file:
        assert [file[reference].name for reference, _ in file["time"].attrs["REFERENCE_LIST"]] == ["/x"]


def test_a_file_of_the_classic_model_keeps_its_dimensions_numbered_without_holes():
    with netCDF4.Dataset("a.nc", "w", format="NETCDF4_CLASSIC") as file:
        for name, length in {"time": 16, "level": 2, "band": 3}.items():
            file.createDimension(name, length)
        file.createVariable("x", "f4", ["time", "level", "band"])[:] = noise((16, 2, 3), "f4")
    for address, name in [("x", "first"), ("x", "second"), ("x[:,0,0]", "first")]:
        run(f"psd a.nc:/{address} --axis 0 --segment 8 -o a.nc:/{name} --append --force")
        assert_opens("a.nc")
    with netCDF4.Dataset("a.nc") as file:
        assert (file["x"].shape, file["first"].shape, file["second"].shape) == ((16, 2, 3), (5,), (5, 2, 3))
