"""`run` as a job: it has the shards, resuming, ranks, checks and outputs of `eval`."""

import os
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from program import HAS_MPI, PROGRAM, assert_same_bits, load, noise, refused, report, run, save

from scripts import assert_like, command_for, in_python

# It asks for values on its way, and has a host call and a plain array among its operands.
WHITENING = """
import numpy as np
y = x - x.mean(axis=0)
while float(np.abs(y).max()) > 1:
    y = y / 2
weights = np.roots(abs(x[0, :3]) * [1, 1, -1])
result = np.fft.rfft(y * np.linspace(*weights, 64).astype("f4"))
"""


@pytest.fixture
def command():
    return command_for(WHITENING, {"x": noise((20_000, 64), "f4")}).removesuffix(" -o out.h5")


@pytest.fixture
def whole(command):
    run(f"{command} -o whole.h5")
    return load("whole.h5")


@pytest.mark.gpu
def test_it_is_verified_and_names_its_host_calls(command, whole):
    assert_like(whole, in_python(WHITENING, {"x": load("in.h5", "x")})["result"])
    done = report(f"{command} -o out.h5 --verify --memory 1M")
    assert done["verify"]["values"] > 0
    assert done["host_calls"] == ["numpy.roots"]
    assert_same_bits(load(), whole)
    assert "on the host: numpy.roots" in run(f"{command} -o out.h5:/more --append").stderr
    assert_same_bits(load(name="more/result"), whole)


def test_shards_merge_whatever_memory_each_had(command, whole):
    for i, memory in enumerate(["300K", "1G"]):
        run(f"{command} --shard {i}/2 --memory {memory} -o part{i}.h5")
    assert report("merge part0.h5 part1.h5 -o out.h5")["host_calls"] == ["numpy.roots"]
    assert_same_bits(load(), whole)


def test_unseeded_random_numbers_are_noticed():
    command = command_for("import numpy as np\nresult = x * np.random.rand(4)", {"x": noise((6, 4))})
    for i in range(2):
        run(command.replace("out.h5", f"part{i}.h5 --shard {i}/2"))
    refused("merge part0.h5 part1.h5 -o out.h5", "part1.h5")
    refused(command.replace("out.h5", "part0.h5 --shard 0/2 --resume"), "--force")


def test_it_resumes(command, whole):
    command += " --memory 1M --threads 1 -o out.h5"
    Path("job.py").write_text(WHITENING.replace("while float(np.abs(y).max()) > 1:", "for _ in range(3):"))
    run(command, 75, fault=f"write 5 signal {signal.SIGTERM:d}")
    assert report(command + " --resume")["bytes_reused"] > 0
    assert_same_bits(load(), whole)
    assert "finished already" in run(command + " --resume").stderr


def test_a_signal_stops_it_while_the_script_asks(command):
    run(f"{command} --memory 1M -o out.h5", 75, fault=f"read 6 signal {signal.SIGTERM:d}")
    assert sorted(os.listdir()) == ["in.h5", "job.py"]


@pytest.mark.skipif(not HAS_MPI, reason="needs MPI")
def test_ranks_share_it(command, whole):
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    assert report(f"{command} -o out.h5", launcher=launcher)["ranks"] == 2
    assert_same_bits(load(), whole)


def test_explain_computes_only_what_the_script_asks_for():
    command = command_for("import numpy as np\nresult = np.fft.fft(x[: int(n)])", {"n": 5})
    with h5py.File("in.h5", "a") as file:
        file.create_dataset("x", (2**30, 64), "f4", chunks=(16, 64))
    printed = run(command.replace("-o out.h5", "x=in.h5:/x --explain")).stdout
    assert "result: (5, 64) c64" in printed
    assert "passes: 1" in printed


def test_many_files_keep_their_named_axes():
    parts = [
        xr.DataArray(noise((n, 3), "f8", n), {"time": n * 10.0 + np.arange(n), "site": [1, 2, 3]}, name="x")
        for n in (2, 4)
    ]
    for i, part in enumerate(parts):
        part.to_netcdf(f"part{i}.nc")
    Path("job.py").write_text("result = x - x.mean(axis=0) if x.max() > 0 else None")
    run("run job.py 'x=part?.nc:/x' --concat time -o out.h5")
    joined = xr.concat(parts, "time")
    with xr.open_dataset("out.h5", engine="h5netcdf") as out:
        xr.testing.assert_allclose(out["result"], joined - joined.mean("time"))


def test_the_report_covers_what_was_read_before_the_job():
    save("in.h5", np.array([1, -9, 3, -9], "f4"), attrs={"_FillValue": np.float32(-9)}, compression="lzf")
    Path("job.py").write_text("import numpy as np\nresult = np.nansum(x)\nprint(result)")
    done = report("run job.py x=in.h5 --save result -o out.h5")
    assert (load(), done["gaps"]) == (4, 2)
    assert done["bytes_in"] >= 16
    assert done["seconds"]["script"] > 0


def test_a_wrong_command_is_refused_before_the_script_runs():
    command = command_for("open('ran', 'w')\nresult = x", {"x": noise(3)})
    refused(command.replace("x=", "x=1 x="), "x is given twice")
    refused(command.replace("in.h5", "missing.h5"), "missing.h5")
    refused(command.removesuffix(" -o out.h5"), "--output is required")
    refused(command.replace("out.h5", "far/out.h5"), "folder does not exist")
    save("out.h5", noise(3))
    refused(command, "out.h5 exists")


def test_the_output_may_not_replace_an_input_that_only_decided_a_branch():
    command = command_for("import numpy as np\nresult = np.ones(3 if x.sum() else 2)", {"x": noise(3)})
    refused(command.replace("out.h5", "in.h5 --force"), "in.h5")


def test_files_that_the_script_leaves_open_are_closed():
    run(
        command_for(
            "def f(): pass\nlog = open('log', 'w')\nlog.write('kept')\nresult = x + 1", {"x": noise(3)}
        )
    )
    assert Path("log").read_text() == "kept"


def test_without_python_it_says_what_to_install():
    command = command_for("result = x", {"x": noise(3)})
    refused(command, "install python3", code=3, env={"H5CRUNCH_PYTHON": "./no-python"})
    shutil.copy(PROGRAM, "h5crunch")
    refused("", "python3-dev", code=3, launcher=["sh", "-c", f"exec ./h5crunch {command}"])


def test_an_old_numpy_is_named():
    Path("sitecustomize.py").write_text("import numpy\nnumpy.__version__ = '1.26.4'\n")
    command = command_for("result = x", {"x": noise(3)})
    variables = {"PYTHONPATH": ".", "PYTHONDONTWRITEBYTECODE": "1"}
    refused(command, "NumPy 2.1", "1.26.4", code=3, env=variables)


@pytest.mark.parametrize(
    "text", ["def f(x):\n    return x\nf(x)", "for i in x:\n    x = x + i", "if x:\n    x"]
)
def test_eval_points_to_it(text):
    Path("job.py").write_text(text)
    assert "h5crunch run" in run("eval -f job.py x=1 -o out.h5", 2).stderr
