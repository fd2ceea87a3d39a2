"""Scripts that read and write their files themselves, with h5py and NumPy."""

import textwrap
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import assert_same_bits, load, noise, refused, run, save

from scripts import assert_like, compare

X = noise((40, 128, 512), "f4")
HEAD = """
import os, shutil, h5py, h5crunch, numpy as np
def is_lazy(array):
    return array.__class__ is h5crunch.Array
"""


def run_alone(text, options=""):
    Path("job.py").write_text(HEAD + textwrap.dedent(text))
    return run(f"run job.py {options}")


def test_a_script_needs_no_output_and_gets_the_words_after_two_dashes():
    done = run_alone("import sys; left = np.ones(3); print(sys.argv)", "-- --json -o 'a b' --")
    assert done.stdout == "['job.py', '--json', '-o', 'a b', '--']\n"
    assert done.stderr.startswith("run: job.py in ")
    assert [path.name for path in Path().iterdir()] == ["job.py"]


def test_options_for_its_results_still_need_an_output():
    Path("job.py").write_text("y = 1")
    refused("run job.py --save y", "--output is required")


def test_a_large_read_is_lazy_and_has_h5pys_numbers():
    """h5py knows nothing of packing, gaps or units."""
    attributes = {"scale_factor": 2.0, "_FillValue": np.int16(3), "units": "m"}
    save("scan.h5", (X * 9).astype("i2"), "counts", attributes, chunks=(4, 128, 512))
    save("scan.h5", X, "x", {"units": "s"})
    save("scan.h5", X.astype(">f4"), "swapped")
    text = """
        with h5py.File("scan.h5") as file:
            x, every = file["x"], slice(None, None, 2)
            lazy = [x[:], x[()], x[..., 1:], x[np.int64(-30):], x[every], np.array(x)]
            lazy.append(file["counts"][...] + x[:])
            plain = [x[3], x[:4], x[[*range(30)]], file["swapped"][:]]
            assert all(map(is_lazy, lazy)) and not any(map(is_lazy, plain))
            try:
                x[::-1]
            except ValueError:
                np.savez("all.npz", *lazy)
    """
    run_alone(text)
    exact = [X, X, X[..., 1:], X[-30:], X[::2], X, (X * 9).astype("i2") + X]
    for ours, one in zip(np.load("all.npz").values(), exact, strict=True):
        assert_same_bits(ours, one)


@pytest.mark.parametrize(
    "change",
    [
        'with h5py.File("scan.h5", "r+") as file: file["x"][...] = 0',
        'h5py.File("./scan.h5", mode="w").close()',
        'shutil.copy("job.py", "scan.h5")',
        'os.rename("scan.h5", "done.h5")',
    ],
)
def test_what_was_read_outlives_a_change_of_its_file(change):
    save("scan.h5", X)
    text = f"""
        with h5py.File("scan.h5") as file:
            first, second = file["x"][:20], file["x"][20:]
        {change}
        result = (first - second).max(0)
    """
    run_alone(text, "--memory 2M --verify -o out.h5")
    assert_same_bits(load(), (X[:20] - X[20:]).max(0))


def test_a_file_that_another_program_has_replaced_is_read_anew():
    save("scan.h5", X[:16])
    save("next.h5", X[16:32])
    text = """
        def top():
            with h5py.File("scan.h5") as file:
                return file["x"][:].max(0).tolist()
        top(), top(), top(), os.system("mv next.h5 scan.h5")
        result = np.array(top(), "f4")
    """
    run_alone(text, "-o out.h5")
    assert_same_bits(load(), X[16:32].max(0))


def test_forked_processes_read_with_h5py():
    save("scan.h5", X)
    text = """
        from multiprocessing import Pool
        def top(start):
            return h5py.File("scan.h5")["x"][start : start + 20].max()
        with Pool(2) as pool:
            result = np.array(pool.map(top, [0, 20]))
    """
    run_alone(text, "-o out.h5")
    assert_same_bits(load(), X.reshape(2, -1).max(1))


@pytest.mark.gpu
def test_arrays_larger_than_the_memory_are_written_in_slabs():
    save("scan.h5", X)
    text = """
        x = h5py.File("scan.h5")["x"][:]
        y = x - x.mean(0)
        np.save("y", y)
        np.savez("several", np.fft.rfft(x, axis=0), small=x[0, 0], word="text")
        (y > 0).tofile("signs.bin")
        with h5py.File("own.h5", "w") as file:
            file.create_dataset("wide", data=y, dtype="f8", chunks=(3, 64, 512)).attrs["top"] = y.max()
            file["one"] = y[None]
            file.create_dataset("part", (2, 81, 128, 512), "f4")[1, 1::2] = y
    """
    assert "numpy.save, numpy.savez, numpy.ndarray.tofile, h5py." in run_alone(text, "--memory 2M").stderr
    y, several = np.load("y.npy"), np.load("several.npz")
    assert_like(y, X - X.mean(0))
    assert_like(several["arr_0"], np.fft.rfft(X, axis=0))
    assert (several["small"].tolist(), several["word"]) == (X[0, 0].tolist(), "text")
    assert_same_bits(np.fromfile("signs.bin", bool), (y > 0).ravel())
    part = np.zeros((2, 81, 128, 512), "f4")
    part[1, 1::2] = y
    for name, exact in {"wide": y.astype("f8"), "one": y[None], "part": part}.items():
        assert_same_bits(load("own.h5", name), exact)
    with h5py.File("own.h5") as file:
        assert (file["wide"].chunks, file["wide"].attrs["top"]) == ((3, 64, 512), y.max())


def test_small_arrays_reach_h5py_with_lazy_places():
    text = """
        import h5py, numpy as np
        with h5py.File("own.h5", "w") as file:
            file["a"] = x
            file["a"][x[:, 0].argmax()] += x[0]
            y = file["a"][x[:, 1] > 0]
    """
    compare(text, "y", x=X[0, :9, :5])
