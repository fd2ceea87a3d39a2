import os
import resource
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import assert_close, assert_same_bits, compute, load, noise, refused, run, save, wide

SOURCES = [{}, {"chunks": True, "compression": "gzip"}, {"chunks": True, "fletcher32": True}]


def join(layout, path="all.h5", **options):
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("x", layout, **options)


def join_by_hand(shape, mappings, largest=None):
    """Each mapping is the arguments of a hyperslab, a file, and the shape of its source."""
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    for hyperslab, name, source_shape in mappings:
        target = h5py.h5s.create_simple(shape, largest)
        target.select_hyperslab(*hyperslab)
        creation.set_virtual(target, name.encode(), b"x", h5py.h5s.create_simple(source_shape))
    with h5py.File("all.h5", "w") as file:
        h5py.h5d.create(
            file.id, b"x", h5py.h5t.NATIVE_FLOAT, h5py.h5s.create_simple(shape, largest), creation
        )


@pytest.fixture
def halves():
    Path("set").mkdir()
    x = noise((6, 16))
    layout = h5py.VirtualLayout(x.shape, x.dtype)
    for i in range(2):
        save(f"set/part{i}.h5", x[3 * i : 3 * i + 3], compression="gzip")
        layout[3 * i : 3 * i + 3] = h5py.VirtualSource(f"part{i}.h5", "x", (3, 16))
    join(layout, "set/all.h5")
    return x


def test_a_source_that_a_writer_holds_is_noticed(halves):
    with h5py.File("set/part1.h5", "a"):
        refused("fft set/all.h5 -o out.h5", "part1.h5 open")
        run("fft set/all.h5 --ignore-writer -o out.h5")
    assert_close(load(), np.fft.fft(wide(halves)))
    refused("fft set/all.h5 -o set/part0.h5 --force", "is the input")


@pytest.mark.parametrize("damage", ["no file", "no dataset", "shorter", "truncated", "renamed members"])
def test_a_bad_source_is_refused_unless_the_slice_does_without_it(damage, halves):
    source = Path("set/part1.h5")
    whole = source.read_bytes()
    source.unlink()
    if damage == "truncated":
        source.write_bytes(whole[:-100])
    elif damage == "renamed members":
        save(source, np.ones((3, 16), [("real", "f4"), ("imag", "f4")]))
    elif damage != "no file":
        save(source, noise((2, 16)), "y" if damage == "no dataset" else "x")
    refused("fft set/all.h5:/x -o out.h5", "virtual", "part1.h5")
    refused("fft set/all.h5:/x[::3] -o out.h5", "virtual", "part1.h5")
    assert_close(compute("fft set/all.h5[:3]"), np.fft.fft(wide(halves[:3])))


@pytest.mark.parametrize("seed", range(12))
def test_any_slices_of_any_sources_give_the_bits_that_the_library_reads(seed):
    """The mappings have steps, leave holes and overlap. One source is virtual itself."""
    rng = np.random.default_rng(seed)
    shape = (30, 7, 12)
    inner = h5py.VirtualLayout(shape, "f4")
    outer = h5py.VirtualLayout(shape, "f4")
    for i in range(6):
        if seed % 2:
            place = (slice(i, None, 6), slice(None), slice(None))
        else:
            place = tuple(slice(rng.integers(n // 2), None, rng.integers(1, 4)) for n in shape)
        counts = np.empty(shape)[place].shape
        values = noise((2, *(2 * n for n in counts)), rng.choice(["f4", "f4", "f4", ">f8"]), i)
        save(f"{i}.h5", values, **SOURCES[rng.integers(3)])
        part = (1, *(slice(1, None, 2) if rng.random() < 0.5 else slice(n) for n in counts))
        (inner if i == 0 else outer)[place] = h5py.VirtualSource(f"{i}.h5", "x", values.shape)[part]
        if i == 0:
            join(inner, "inner.h5", fillvalue=3)
            outer[place] = h5py.VirtualSource("inner.h5", "x", shape)[place]
    join(outer, fillvalue=-2)
    save("plain.h5", load("all.h5", "x"))
    for command in ["fft {}", "fft {}[1::4,2:,::5] --axes 0", "psd {} --axis 0 --segment 8"]:
        result = compute(command.format("all.h5:/x") + f" --gaps fill --memory 12K --threads {1 + seed % 3}")
        assert_same_bits(result, compute(command.format("plain.h5:/x")))
    is_hole = np.isin(load("plain.h5", "x"), [3, -2])
    assert np.array_equal(np.isnan(compute("eval x x=all.h5:/x --gaps nan")), is_hole)
    run("eval x x=all.h5:/x -o new.h5", 2 * int(is_hole.any()))


def test_mappings_that_are_not_slices_are_read_too():
    x = noise((2, 24), "f4")
    for i in range(2):
        save(f"{i}.h5", x[i])
    join_by_hand((8, 6), [(((2 * i, 0), (2, 1), (4, 6), (2, 6)), f"{i}.h5", (24,)) for i in range(2)])
    exact = np.fft.fft(wide(x.reshape(2, 2, 2, 6).swapaxes(0, 1).reshape(8, 6)))
    assert_close(compute("fft all.h5"), exact)
    os.remove("1.h5")
    assert_close(compute("fft all.h5:/x[::4]"), exact[::4])
    refused("fft all.h5:/x[1:3] -o new.h5", "1.h5 is missing")


def test_numbered_sources_are_read_as_far_as_they_go():
    x = noise((3, 2, 6), "f4")
    for i in range(3):
        save(f"{i}.h5", x[i])
    endless = h5py.h5s.UNLIMITED
    join_by_hand((2, 6), [(((0, 0), (endless, 1), (2, 1), (2, 6)), "%b.h5", (2, 6))], (endless, 6))
    assert_close(compute("fft all.h5"), np.fft.fft(wide(x.reshape(6, 6))))


@pytest.mark.parametrize("layout", SOURCES)
def test_there_may_be_more_sources_than_open_files(layout):
    x = save("0.h5", noise((6, 8), "f4"), **layout)
    joined = h5py.VirtualLayout((6, 200, 4), "f4")
    for i in range(200):
        shutil.copy("0.h5", f"copy{i}.h5")
        joined[:, i] = h5py.VirtualSource(f"copy{i}.h5", "x", (6, 8))[:, i % 5 : i % 5 + 4]
    join(joined)
    exact = np.fft.fft(wide(np.stack([x[:, i % 5 : i % 5 + 4] for i in range(200)], 1)))
    few_files = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))}
    assert_close(compute("fft all.h5:/x --memory 64K", **few_files), exact)


@pytest.mark.parametrize(
    ("intruder", "word"),
    [("ifft in.h5 --shard 1/2", "another job"), ("fft in.h5 --shard 0/2", "another shard")],
)
def test_a_merged_result_is_refused_once_a_shard_is_overwritten(intruder, word):
    x = save("in.h5", noise((4, 8)))
    for i in range(2):
        run(f"fft in.h5 --shard {i}/2 -o {i}.h5")
    run("merge 0.h5 1.h5 --virtual -o all.h5")
    run(f"{intruder} -o 1.h5 --force")
    refused("ifft all.h5 -o out.h5", "1.h5", word)
    assert word in run("info all.h5").stdout
    run("fft in.h5 --shard 1/2 -o 1.h5 --force")
    assert_close(compute("ifft all.h5"), wide(x))
