"""The filters that are built in, against files that HDF5, h5py and hdf5plugin write and read."""

import itertools
import os
import struct

import h5py
import numpy as np
import pytest
from program import assert_same_bits, compute, declare, load, noise, refused, report, run, save, seeds

hdf5plugin = pytest.importorskip("hdf5plugin")
# If netCDF4 was imported first, h5py has found its plugins, which are built for another HDF5.
hdf5plugin.register(force=True)

NUMBERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8", "c8", "c16", "?"]
CODECS = {
    "gzip": {"compression": "gzip"},
    "lzf": {"compression": "lzf"},
    "lz4": hdf5plugin.LZ4(),
    "zstd": hdf5plugin.Zstd(),
    "blosc": hdf5plugin.Blosc(),
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle-lz4": hdf5plugin.Bitshuffle(cname="lz4"),
    "bitshuffle-zstd": hdf5plugin.Bitshuffle(cname="zstd"),
}


@pytest.fixture(autouse=True)
def _without_plugins(monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", "none")


def counts(shape, dtype, rng):
    """A third of the rows are zero, a third are small counts, and a third don't compress."""
    dtype = np.dtype(dtype)
    x = rng.poisson(3, shape).astype(dtype)
    if dtype.kind in "iu":
        x[2::3] = np.frombuffer(rng.bytes(x[2::3].nbytes), dtype).reshape(x[2::3].shape)
    elif dtype.kind != "b":
        x[2::3] = noise(x[2::3].shape, dtype)
    x[::3] = 0
    return x


def read(address="in.h5:/x", options=""):
    return compute(f"eval x 'x={address}' {options}")


def native(x):
    return x.astype(x.dtype.newbyteorder("="))


def drawn_codec(rng):
    block = int(rng.choice([0, 8, 24, 200, 4104, 65536]))
    choices = [
        *CODECS.values(),
        hdf5plugin.LZ4(nbytes=int(rng.choice([1, 13, 1000, 1 << 20]))),
        hdf5plugin.Zstd(clevel=int(rng.integers(1, 10))),
        *[hdf5plugin.Bitshuffle(nelems=block, cname=name) for name in ["none", "lz4", "zstd"] * 2],
        hdf5plugin.Blosc(rng.choice(["blosclz", "lz4hc", "zlib", "zstd", "snappy"]), 4, int(rng.integers(3))),
    ]
    return choices[rng.integers(len(choices))]


@pytest.mark.parametrize("codec", CODECS)
def test_every_type_is_read_with_every_codec(codec):
    rng = np.random.default_rng(0)
    arrays = {f"x{i}": counts((7, 3001), dtype, rng) for i, dtype in enumerate(NUMBERS)}
    for name, x in arrays.items():
        save("in.h5", x, name, chunks=(2, 2503), **CODECS[codec])
    program = "; ".join(f"y{name} = {name}" for name in arrays)
    run(f"eval '{program}' {' '.join(f'{name}=in.h5:/{name}' for name in arrays)} -o out.h5")
    for name, x in arrays.items():
        assert_same_bits(load(name=f"y{name}"), x)


@pytest.mark.parametrize("seed", seeds(60, on_gpu=3))
def test_drawn_blocks_chunks_and_slices_give_the_stored_bits(seed):
    rng = np.random.default_rng(seed)
    shape = (int(rng.integers(3, 30)), int(np.exp(rng.uniform(1, 10))))
    x = counts(shape, rng.choice(["<", ">"]) + rng.choice(NUMBERS), rng)
    chunks = (
        int(rng.integers(1, shape[0] + 1)),
        int(rng.choice([shape[1], rng.integers(shape[1]) // 2 + 2])),
    )
    extras = {"shuffle": bool(rng.integers(2)), "fletcher32": bool(rng.integers(2))}
    with h5py.File("in.h5", "w", libver=("v110" if seed % 2 else "earliest", "v110")) as file:
        file.create_dataset("x", data=x, chunks=chunks, **extras, **drawn_codec(rng))
    assert_same_bits(read(options=f"--threads {rng.integers(1, 5)} --memory 1M"), native(x))
    assert_same_bits(read("in.h5:/x[1::2,1:]"), native(x)[1::2, 1:])


def with_pipeline(x, chunks, steps):
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_chunk(chunks)
    of_library = {
        "shuffle": creation.set_shuffle,
        "sum": creation.set_fletcher32,
        "gzip": creation.set_deflate,
    }
    for step in steps:
        if step in of_library:
            of_library[step]()
        else:
            creation.set_filter(CODECS[step].filter_id, h5py.h5z.FLAG_OPTIONAL, CODECS[step].filter_options)
    with h5py.File("in.h5", "w") as file:
        space = h5py.h5s.create_simple(x.shape)
        h5py.h5d.create(file.id, b"x", h5py.h5t.py_create(x.dtype), space, creation)
        file["x"][...] = x


@pytest.mark.parametrize(
    "steps",
    [
        *itertools.permutations(["shuffle", "sum", "gzip"]),
        ("sum", "shuffle", "zstd"),
        ("bitshuffle", "lz4", "sum"),
        ("bitshuffle-lz4", "zstd"),
        ("shuffle", "blosc", "gzip", "sum"),
    ],
)
def test_filters_may_come_in_any_order(steps):
    """netCDF takes the checksum first, so that the shuffle has bytes left over."""
    x = counts((6, 333), "f8", np.random.default_rng(1))
    with_pipeline(x, (1, 201), steps)
    assert_same_bits(read(), x)


@pytest.mark.parametrize("length", [1, 2, 63, 64, 65, 16385, 200_001])
def test_a_checksum_may_have_the_byte_order_of_old_libraries(length):
    x = np.stack([np.zeros(length), np.full(length, 255), np.arange(length) * 7 % 251]).astype("u1")
    save("in.h5", x, chunks=(1, length), fletcher32=True)
    assert_same_bits(read(), x)
    with h5py.File("in.h5", "a") as file:
        chunk = file["x"].id.read_direct_chunk((2, 0))[1]
        file["x"].id.write_direct_chunk((2, 0), chunk[:-4] + bytes(chunk[i] for i in [-3, -4, -1, -2]))
    assert_same_bits(read(), x)


@pytest.mark.parametrize("codec", CODECS)
def test_a_chunk_may_have_skipped_its_codec(codec):
    x = counts((3, 500), "u2", np.random.default_rng(2))
    declare("in.h5", x.shape, x.dtype, chunks=(1, 500), **CODECS[codec])
    with h5py.File("in.h5", "a") as file:
        file["x"][::2] = x[::2]
        file["x"].id.write_direct_chunk((1, 0), x[1].tobytes(), filter_mask=1)
    assert_same_bits(read(), x)


def stored_chunk(x, codec):
    with h5py.File("chunk.h5", "w") as file:
        return file.create_dataset("x", data=x, chunks=x.shape, **codec).id.read_direct_chunk((0,) * x.ndim)[
            1
        ]


def replace_chunk(chunk, origin=(1, 0)):
    with h5py.File("in.h5", "a") as file:
        file["x"].id.write_direct_chunk(origin, chunk)


@pytest.mark.parametrize("codec", [name for name in CODECS if name != "bitshuffle"])
def test_a_short_long_or_cut_chunk_is_named(codec):
    x = save("in.h5", np.tile(np.arange(40, dtype="u2"), (2, 300)), chunks=(1, 12000), **CODECS[codec])
    whole = stored_chunk(x[:1], CODECS[codec])
    others = [stored_chunk(np.resize(x, (1, length)), CODECS[codec]) for length in [11992, 12008]]
    for chunk in [*others, whole[:-1], whole[: len(whole) // 2], whole[:3]]:
        replace_chunk(chunk)
        refused("eval x x=in.h5 -o out.h5", "in.h5:/x", "corrupt", "chunk at (1, 0)")


@pytest.mark.parametrize("codec", ["lz4", "bitshuffle-lz4", "bitshuffle-zstd"])
def test_no_length_in_a_frame_is_trusted(codec):
    x = save("in.h5", np.tile(np.arange(40, dtype="u2"), (2, 300)), chunks=(1, 12000), **CODECS[codec])
    whole = stored_chunk(x[:1], CODECS[codec])
    fields = [(0, ">Q", 2**63), (0, ">Q", 0), (8, ">I", 16), (12, ">I", 2**32 - 1), (12, ">I", 0)]
    lies = [whole[:at] + struct.pack(form, n) + whole[at + struct.calcsize(form) :] for at, form, n in fields]
    for chunk in [*lies, whole + b"\0"]:
        replace_chunk(chunk)
        refused("eval x x=in.h5 -o out.h5", "chunk at (1, 0)")


def test_a_wrong_checksum_is_named():
    save("in.h5", noise((2, 64)), chunks=(1, 64), fletcher32=True)
    replace_chunk(stored_chunk(noise((1, 64)), {})[:-1] + b"wrong")
    refused("eval x x=in.h5 -o out.h5", "chunk at (1, 0)", "checksum")


@pytest.mark.parametrize("layout", [{}, {"chunks": (70,), **CODECS["bitshuffle-lz4"]}])
@pytest.mark.parametrize("order", "<>")
def test_members_of_records_are_picked_and_swapped(layout, order):
    pair = np.dtype([("i", order + "f4"), ("r", order + "f4")])
    members = [("flag", "u1"), ("n", order + "i8"), ("z", pair, (2,)), ("trace", order + "u2", (3, 5))]
    x = np.zeros(30_000, members)
    rng = np.random.default_rng(3)
    x["n"], x["trace"] = rng.integers(-(2**62), 2**62, len(x)), rng.integers(2**16, size=(len(x), 3, 5))
    z = noise((len(x), 2))
    x["z"]["r"], x["z"]["i"] = z.real, z.imag
    save("in.h5", x, **layout)
    for field, expected in [("n", x["n"]), ("z", z), ("trace", x["trace"])]:
        assert_same_bits(read("in.h5:/x[5::3]", f"--field {field}"), native(expected)[5::3])


def test_many_files_may_differ_in_codec_block_and_byte_order():
    x = counts((48, 4, 100), "u2", np.random.default_rng(4))
    for i, frame in enumerate(x):
        codec = [*CODECS.values(), hdf5plugin.Bitshuffle(nelems=16, cname="none")][i % 9]
        save(f"part{i:02}.h5", frame.astype("<>"[i % 2] + "u2"), chunks=(1, 100), **codec)
    assert_same_bits(read("part*.h5:/x"), x)


@pytest.mark.parametrize("reshapes", [False, True])
def test_the_master_file_of_a_detector_is_read(reshapes):
    """A mapping that reshapes its source is the library's to read, with our codec."""
    x = counts((120, 8, 50), "u4", np.random.default_rng(5))
    layout = h5py.VirtualLayout((120, 400) if reshapes else x.shape, x.dtype)
    for i in range(40):
        save(f"data{i}.h5", x[3 * i : 3 * i + 3], chunks=(1, 8, 50), **CODECS["bitshuffle-lz4"])
        layout[3 * i : 3 * i + 3] = h5py.VirtualSource(f"data{i}.h5", "x", (3, 8, 50))
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    assert_same_bits(read().reshape(x.shape), x)
    with h5py.File("data7.h5", "a") as file:
        file["x"].id.write_direct_chunk((1, 0, 0), stored_chunk(x[:1, :7], CODECS["bitshuffle-lz4"]))
    refused("eval x x=in.h5 -o new.h5", "corrupt", "too short")


@pytest.mark.parametrize("codec", ["lzf", "lz4", "zstd"])
def test_what_only_the_library_reads_needs_no_plugin_either(codec):
    items = [np.arange(n, dtype="f4") for n in range(1, 40)]
    x = noise((500, 8), "f4")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("lists", (39,), h5py.vlen_dtype("f4"), **CODECS[codec])[:] = np.array(
            items, object
        )
        file["x"] = x
        file.create_dataset("time", data=np.arange(500.0), **CODECS[codec]).make_scale("time")
        file["x"].dims[0].attach_scale(file["time"])
        file.create_dataset("packed", data=np.arange(4000) // 9, scaleoffset=0, **CODECS[codec])
    assert np.allclose(compute("fft in.h5:/lists")[-1], np.fft.fft(items[-1]), atol=1e-3)
    assert np.array_equal(read("in.h5:/packed"), np.arange(4000) // 9)
    assert_same_bits(read(), x)
    assert np.array_equal(load(name="time"), np.arange(500.0))


def test_another_filter_is_left_to_its_plugin():
    x = save("in.h5", np.tile(noise(32, "f4"), (50, 4)), **hdf5plugin.BZip2())
    refused("eval x x=in.h5 -o out.h5", "bzip2", "307", "HDF5_PLUGIN_PATH", "hdf5plugin")
    assert_same_bits(compute("eval x x=in.h5", env={"HDF5_PLUGIN_PATH": hdf5plugin.PLUGIN_PATH}), x)


@pytest.mark.parametrize(
    ("codec", "filters"),
    [
        ("gzip", ["shuffle", "gzip"]),
        ("zstd", ["shuffle", "zstandard"]),
        ("ZSTD:9", ["shuffle", "zstandard"]),
        ("lz4", ["shuffle", "lz4"]),
        ("bitshuffle", ["bitshuffle"]),
    ],
)
@pytest.mark.parametrize("plugins", ["none", hdf5plugin.PLUGIN_PATH], ids=["alone", "with plugins"])
def test_a_result_is_compressed_as_its_plugin_reads_it(codec, filters, plugins):
    rng = np.random.default_rng(6)
    for shape, dtype in [((301, 3001), "u2"), ((3, 1), "?"), ((30, 37), "c16")]:
        name = f"in{shape[0]}.h5"
        x = save(name, counts(shape, dtype, rng))
        assert_same_bits(compute(f"eval x x={name} --compress {codec}", env={"HDF5_PLUGIN_PATH": plugins}), x)
        assert report("info out.h5:/result")["datasets"][0]["filters"] == filters
        run(f"diff {name}:/x out.h5:/result")
        assert x.nbytes < 1e6 or os.path.getsize("out.h5") < 0.8 * x.nbytes


@pytest.mark.parametrize(("codec", "word"), [("snappy", "zstd"), ("zstd:23", "22"), ("lz4:1", "no level")])
def test_a_codec_that_is_not_written_is_refused(codec, word):
    declare("in.h5", (4, 4))
    refused(f"fft in.h5 --compress {codec} -o out.h5", "--compress", word)
