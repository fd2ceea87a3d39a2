"""Elements that nothing was written to are no zeros."""

import h5py
import netCDF4
import numpy as np
import pytest
from program import compute, declare, noise, refused, save, seeds


def assert_gaps(address, exact, is_written, fill, options=""):
    command = f"eval x 'x={address}' {options}"
    if is_written.all():
        np.testing.assert_array_equal(compute(command), exact)
    else:
        refused(f"{command} -o new.h5", "never written", "--gaps")
    for word, number in [("nan", np.nan), ("zero", 0), ("fill", fill)]:
        np.testing.assert_array_equal(
            compute(f"{command} --gaps {word}"), np.where(is_written, exact, number)
        )


@pytest.mark.parametrize("seed", seeds(20, on_gpu=3))
def test_a_slice_that_meets_a_missing_chunk_is_refused_until_it_is_said_what_that_becomes(seed):
    rng = np.random.default_rng(seed)
    shape, chunk = rng.integers(4, 12, 2), rng.integers(1, 5, 2)
    dtype, fill = rng.choice(["f4", "i2", ">f8", "c8"]), rng.choice([0, -9999])
    x = rng.integers(0, 3, shape).astype(dtype)
    is_written = np.zeros(shape, bool)
    with h5py.File("in.h5", "w", libver=(["earliest", "v110"][seed % 2], "v110")) as file:
        layout = {"compression": 1} if seed % 3 and dtype != "c8" else {}
        dataset = file.create_dataset(
            "x", shape, dtype, chunks=tuple(chunk), fillvalue=x.dtype.type(fill), **layout
        )
        for part in dataset.iter_chunks():
            if rng.random() < 0.8:
                dataset[part], is_written[part] = x[part], True
    for _ in range(2):
        part = tuple(slice(rng.integers(n), None, rng.integers(1, 6)) for n in shape)
        text = ",".join(f"{s.start}::{s.step}" for s in part)
        assert_gaps(f"in.h5:/x[{text}]", x[part], is_written[part], fill)


def test_a_program_may_slice_them_away():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", (8, 4), "f4", chunks=(2, 4))[:6] = 1
    assert compute("eval 'sum(x[:6])' x=in.h5") == 24
    refused("eval 'sum(x[:7])' x=in.h5 -o new.h5", "never written")


def test_a_dataset_without_storage_was_never_written():
    declare("in.h5", (3, 4))
    assert_gaps("in.h5", np.zeros((3, 4)), np.zeros((3, 4), bool), 0)


def test_one_of_many_files_may_be_the_aborted_one():
    x = noise((3, 4, 2), "f4")
    for i in range(3):
        with h5py.File(f"p{i}.h5", "w") as file:
            file.create_dataset("x", (4, 2), "f4", chunks=(2, 2))[: 4 - 2 * (i == 1)] = x[
                i, : 4 - 2 * (i == 1)
            ]
    is_written = np.ones(x.shape, bool)
    is_written[1, 2:] = False
    assert_gaps("p*.h5:/x", x, is_written, 0)
    refused("fft 'p*.h5:/x' -o new.h5", "p1.h5")


def test_a_virtual_dataset_has_them_where_it_has_no_source_and_where_a_source_has():
    x = noise((6, 4), "f4")
    save("a.h5", x[:2])
    with h5py.File("b.h5", "w") as file:
        file.create_dataset("x", (2, 4), "f4", chunks=(1, 4))[0] = x[4]
    layout = h5py.VirtualLayout(x.shape, "f4")
    layout[:2], layout[4:] = h5py.VirtualSource("a.h5", "x", (2, 4)), h5py.VirtualSource("b.h5", "x", (2, 4))
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    is_written = np.repeat(np.bool([1, 1, 0, 0, 1, 0])[:, None], 4, 1)
    for text, rows in [(":", np.s_[:]), (":2", np.s_[:2]), ("4:", np.s_[4:]), ("::4", np.s_[::4])]:
        assert_gaps(f"in.h5:/x[{text}]", x[rows], is_written[rows], 0)


@pytest.mark.parametrize("fill_value", [None, -9999, False])
def test_in_netcdf_they_are_gaps_unless_filling_is_off(fill_value):
    with netCDF4.Dataset("in.nc", "w") as file:
        file.createDimension("time", 4)
        file.createVariable("x", "f4", "time", chunksizes=[2], fill_value=fill_value)[:2] = 1
    if fill_value is False:
        refused("eval x x=in.nc:/x -o out.h5", "never written")
    else:
        np.testing.assert_array_equal(compute("eval x x=in.nc:/x"), [1, 1, np.nan, np.nan])
