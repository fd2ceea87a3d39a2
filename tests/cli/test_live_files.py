"""Inputs that another program has open."""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import assert_close, load, noise, refused, run, save, wide

X = noise((6, 16))


def read(address, rows=6):
    """Returns the warnings."""
    warnings = run(f"fft {address} --quiet --force -o out.h5").stderr
    assert_close(load(), np.fft.fft(wide(X[:rows])))
    return warnings


@pytest.mark.parametrize("libver", ["earliest", "v108", "v110"])
def test_a_file_that_a_writer_holds_is_refused_until_it_is_asked_for(libver):
    with h5py.File("in.h5", "w", libver=(libver, "v110"), userblock_size=1024) as file:
        file.create_dataset("x", data=X, chunks=(2, 16))
        file.flush()
        file["unflushed"] = X
        refused("fft in.h5:/x -o new.h5", "a writer holds in.h5", "--ignore-writer")
        refused("fft 'i?.h5:/x' -o new.h5", "a writer holds in.h5", "--ignore-writer")
        assert "a writer holds in.h5" in read("in.h5:/x --ignore-writer")
        refused("fft in.h5:/unflushed -o new.h5", "a writer holds", "flush")
    assert read("in.h5:/x") == ""


def test_a_reader_draws_no_warning():
    save("in.h5", X)
    with h5py.File("in.h5", "r"):
        assert read("in.h5") == ""


def test_a_writer_without_locks_is_noticed_and_one_that_crashed_is_not():
    save("in.h5", X)
    script = "import h5py; file = h5py.File('in.h5', 'a'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        ["env", "HDF5_USE_FILE_LOCKING=FALSE", sys.executable, "-c", script], **pipes
    ) as writer:
        writer.stdout.readline()
        refused("fft in.h5 -o new.h5", "a writer holds")
        writer.kill()
    assert read("in.h5") == ""


def test_a_swmr_file_is_read_as_far_as_it_is_flushed_by_any_way_to_it():
    endless = h5py.h5s.UNLIMITED
    with h5py.File("master.h5", "w", libver=("v110", "v110")) as master:
        master["link"] = h5py.ExternalLink("live.h5", "/x")
        master["group"] = h5py.ExternalLink("live.h5", "/")
        layout = h5py.VirtualLayout((1, 16), X.dtype, maxshape=(None, 16))
        layout[:endless] = h5py.VirtualSource("live.h5", "x", (1, 16), maxshape=(None, 16))[:endless]
        master.create_virtual_dataset("virtual", layout)
    with h5py.File("live.h5", "w", libver=("v110", "v110")) as file:
        dataset = file.create_dataset(
            "x", (0, 16), X.dtype, maxshape=(None, 16), chunks=(4, 16), compression=1
        )
        file.swmr_mode = True
        for rows in [3, 6]:
            dataset.resize(rows, 0)
            dataset[:] = X[:rows]
            dataset.flush()
            before = Path("live.h5").read_bytes()
            for address in ["live.h5", "master.h5:/link", "master.h5:/group/x", "master.h5:/virtual"]:
                assert "live.h5 open" in read(address, rows)
            assert "cannot" not in run("info master.h5").stdout
            assert Path("live.h5").read_bytes() == before
