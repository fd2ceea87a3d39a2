import os
import re
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import (
    assert_close,
    assert_same_bits,
    compute,
    declare,
    load,
    noise,
    refused,
    report,
    run,
    save,
    wide,
)

LAYOUTS = [
    {},
    {"chunks": True},
    {"chunks": True, "compression": "gzip"},
    {"chunks": True, "compression": "gzip", "shuffle": True},
    {"chunks": True, "shuffle": True},
    {"chunks": True, "compression": "gzip", "fletcher32": True},
]


def random_slice(shape, rng):
    fields = []
    for n in shape[:-1]:
        start, step = rng.integers(-n, n // 2 + 1), rng.integers(1, 9)
        fields.append(rng.choice([":", f"{start}:", f"::{step}", f"{start}:{n + 3}:{step}", f"{start}"]))
    return "[" + ",".join([*fields, rng.choice(["...", "1:", "::3"])]) + "]"


@pytest.mark.parametrize("seed", range(72))
def test_any_slice_of_any_layout_gives_the_bits_of_a_plain_copy(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(4, 40, rng.integers(1, 4)))
    layout = dict(LAYOUTS[seed % len(LAYOUTS)])
    if "chunks" in layout:
        layout["chunks"] = tuple(rng.integers(1, n + 1) for n in shape)
    h5py.File(
        "in.h5", "w", userblock_size=512 * (seed % 5 == 0), libver=["earliest", "latest"][seed % 7 % 2]
    ).close()
    x = save(
        "in.h5",
        (noise(shape, "f8", seed) * 99).astype(rng.choice(["f4", "f8", "c8", "c16", "i2", ">f4"])),
        **layout,
    )
    text = random_slice(shape, rng)
    part = save("plain.h5", eval("x" + text, {"x": x}))
    options = f"--axes {rng.integers(part.ndim)}"
    result = compute(f"fft in.h5:/x{text} {options} --memory 48K --threads {rng.integers(1, 5)}")
    assert_same_bits(result, compute(f"fft plain.h5 {options}"))


@pytest.mark.parametrize("part", ["[[0,2]]", "[:,[0,2]]", "[(0,2),:]"])
def test_a_list_of_indices_is_named_as_such(part):
    save("in.h5", noise((4, 4)))
    refused(f"fft in.h5:/x{part} -o out.h5", f"in.h5:/x cannot be sliced as {part}", "list of indices")


def test_two_slices_are_named_as_such():
    save("in.h5", noise((4, 4)))
    refused("fft in.h5:/x[0][1:] -o out.h5", "several slices")


def test_chunks_that_span_the_batch_are_read_once_even_if_memory_cannot_hold_them():
    x = save(
        "in.h5",
        np.tile(noise((6000, 1)), 1024) + np.arange(1024, dtype="f4"),
        chunks=(6000, 16),
        compression=1,
    )
    save("plain.h5", x)
    # The fault allows one read of each of the 64 chunks. Reads from the spill file are too small to count.
    result = compute("fft in.h5 --memory 400K", fault="read 70 error 5")
    assert_same_bits(result, compute("fft plain.h5"))
    assert sorted(os.listdir()) == ["in.h5", "out.h5", "plain.h5"]


def test_a_chunk_may_have_skipped_its_filters():
    x = noise((2, 64), "f4")
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("x", x.shape, "f4", chunks=(1, 64), shuffle=True, compression="gzip")
        dataset.id.write_direct_chunk((0, 0), x[0].tobytes(), filter_mask=0b11)
        dataset.id.write_direct_chunk((1, 0), zlib.compress(x[1].tobytes()), filter_mask=0b01)
    assert_close(compute("fft in.h5"), np.fft.fft(wide(x)))


@pytest.mark.parametrize("chunks", [None, (2, 8)])
def test_what_was_never_written_reads_as_zero_if_it_is_told_to(chunks):
    with h5py.File("in.h5", "w", userblock_size=512) as file:
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
        if chunks:
            creation.set_chunk(chunks)
        h5py.h5d.create(file.id, b"x", h5py.h5t.NATIVE_FLOAT, h5py.h5s.create_simple((600, 8)), creation)
        if chunks:
            file["x"][:300] = 1
    refused("fft in.h5 -o out.h5", "never written")
    result = compute("fft in.h5 --memory 8K --gaps fill")
    assert np.array_equal(result[:, 0], [8 * bool(chunks)] * 300 + [0] * 300)


@pytest.mark.parametrize("shuffle", [False, True])
def test_lzf_needs_no_plugin(shuffle):
    """The rows give short and long repeats, some that overlap themselves, and chunks that don't shrink."""
    rows = [np.zeros(4096), np.tile(noise(32, "f4"), 128), noise(4096, "f4").round(), noise(4096, "f4")]
    x = save("in.h5", np.array(rows, "f4"), compression="lzf", shuffle=shuffle, chunks=(1, 4096))
    assert_same_bits(compute("eval x x=in.h5", env={"HDF5_PLUGIN_PATH": "none"}), x)


@pytest.mark.parametrize("chunk", [b"\x05ab", b"\x00a\x20\x01", b"\x00a\xe0\x01"])
def test_a_corrupt_lzf_chunk_is_refused(chunk):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", (64,), "f4", compression="lzf").id.write_direct_chunk((0,), chunk)
    refused("fft in.h5 -o out.h5", "in.h5")


INDICES = {
    "a tree of three levels": ("earliest", (70, 60), (1, 1), None),
    "a fixed array": ("v110", (9, 50), (2, 7), (20, 90)),
    "a fixed array in pages": ("v110", (70, 60), (1, 1), None),
    "an extensible array": ("v110", (70, 60), (1, 1), (None, 65)),
    "an extensible array along an inner axis": ("v110", (6, 300, 5), (2, 1, 3), (9, None, 7)),
    "an extensible array in pages": ("v110", (3, 4), (1, 1), (None, 70_000)),
    "a tree of version 2": ("v110", (30, 20), (1, 3), (None, None)),
    "a single chunk": ("v110", (30, 20), (30, 20), None),
}


@pytest.mark.parametrize("index", INDICES)
@pytest.mark.parametrize("compression", [None, "gzip"])
def test_chunks_are_found_in_every_kind_of_index(index, compression):
    version, shape, chunks, maxshape = INDICES[index]
    x = np.arange(np.prod(shape)).reshape(shape)
    with h5py.File("in.h5", "w", libver=(version, "v110"), userblock_size=1024) as file:
        file.create_dataset("x", data=x, chunks=chunks, maxshape=maxshape, compression=compression)
    assert_same_bits(compute("eval x x=in.h5"), x)
    assert_same_bits(compute("eval x x=in.h5:/x[2:,3::2]"), x[2:, 3::2])


def test_links_lead_to_other_files_and_may_dangle():
    Path("far").mkdir()
    save("far/data.h5", np.zeros(999), "padding")
    x = save("far/data.h5", noise((4, 16)))
    with h5py.File("far/in.h5", "w") as file:
        file["outer"] = h5py.ExternalLink("data.h5", "/x")
        file["soft"] = h5py.SoftLink("/outer")
        file["lost"] = h5py.SoftLink("/nothing")
        file["gone"] = h5py.ExternalLink("missing.h5", "/x")
        file["group/cycle"] = file["/"]
    assert_close(compute("fft far/in.h5:/group/cycle/soft"), np.fft.fft(wide(x)))
    refused("fft far/in.h5:/lost -o new.h5", "dangling", "/nothing")
    refused("fft far/in.h5:/gone -o new.h5", "dangling", "missing.h5")
    refused("fft far/in.h5:/soft -o far/data.h5 --force", "is the input")
    listed = {entry["path"]: entry["readable"] for entry in report("info far/in.h5")["datasets"]}
    assert listed == {"/gone": False, "/lost": False, "/outer": True, "/soft": True}


def test_external_storage_is_read_unless_it_is_short_or_missing():
    x = save("in.h5", noise((4, 16), "f4"), external=[("raw.bin", 0, h5py.h5f.UNLIMITED)])
    assert_close(compute("fft in.h5"), np.fft.fft(wide(x)))
    os.truncate("raw.bin", 200)
    refused("fft in.h5 -o new.h5", "raw.bin", "truncated")
    os.remove("raw.bin")
    refused("fft in.h5 -o new.h5", "raw.bin", "missing")


@pytest.mark.parametrize("layout", LAYOUTS[:3])
def test_a_truncated_file_is_refused(layout):
    save("in.h5", noise((64, 64)), **layout)
    os.truncate("in.h5", os.path.getsize("in.h5") - 1000)
    refused("fft in.h5:/x -o out.h5", "in.h5", "truncated")


@pytest.mark.parametrize("layout", [{"compression": "gzip"}, {"fletcher32": True}])
def test_a_corrupt_chunk_gives_no_result(layout):
    save("in.h5", noise((64, 64)), chunks=(8, 64), **layout)
    with h5py.File("in.h5") as file:
        offset = file["x"].id.get_chunk_info(6).byte_offset
    with open("in.h5", "r+b") as file:
        file.seek(offset + 500)
        file.write(b"damage")
    refused("fft in.h5 --memory 32K -o out.h5", "in.h5:/x", "corrupt")


def index_nodes(content):
    """The offset, level and number of children of each node of a chunk index."""
    starts = [match.start() for match in re.finditer(b"TREE\x01", content)]
    return [(at, content[at + 5], content[at + 6]) for at in starts]


@pytest.mark.parametrize("layout", [{}, {"compression": "gzip", "fletcher32": True, "track_order": True}])
def test_a_flipped_bit_in_the_keys_of_the_chunk_index_never_changes_the_result(layout):
    save("in.h5", noise((50, 16)), chunks=(1, 8), **layout)
    parts = ["", "[28:30]"]
    exact = [compute(f"fft in.h5:/x{part}") for part in parts]
    sound = Path("in.h5").read_bytes()
    nodes = index_nodes(sound)
    assert {level for _, level, _ in nodes} == {0, 1}
    rng = np.random.default_rng(0)
    refusals = 0
    for trial in range(24):
        at, _, count = nodes[trial % len(nodes)]
        # A node has 24 bytes before its first key. A key has 32, and the address after it 8.
        byte = at + 24 + 40 * rng.integers(count + 1) + rng.choice([0, 4, 8, 8, 8, 9, 16, 24])
        damaged = bytearray(sound)
        damaged[byte] ^= 1 << rng.integers(5)
        Path("in.h5").write_bytes(damaged)
        result = run(f"fft in.h5:/x{parts[trial % 2]} -o out.h5 --force", code=None)
        if result.returncode == 0:
            assert_same_bits(load(), exact[trial % 2])
        else:
            assert (result.returncode, "corrupt" in result.stderr) == (2, True)
            refusals += 1
    assert refusals >= 8


def test_a_slice_reads_only_its_own_part_of_the_chunk_index():
    x = save("in.h5", noise((200, 8)), chunks=(1, 8))
    content = bytearray(Path("in.h5").read_bytes())
    content[index_nodes(content)[-1][0] + 6] -= 1
    Path("in.h5").write_bytes(content)
    refused("fft in.h5:/x -o out.h5", "chunk index")
    assert_close(compute("fft in.h5:/x[0]"), np.fft.fft(wide(x[0])))


@pytest.mark.parametrize("seed", range(3))
def test_the_index_of_chunks_that_came_and_went_in_any_order_is_sound(seed):
    rng = np.random.default_rng(seed)
    with h5py.File("in.h5", "w", rdcc_nbytes=0) as file:
        dataset = file.create_dataset("x", (90, 30), "f4", chunks=(1, 2), maxshape=(None, None))
        for _ in range(4):
            dataset.resize((90, 30))
            for row, first in rng.integers([90, 30], size=(150, 2)):
                dataset[row, first : first + 9] = row
            dataset.resize(rng.integers([40, 5], [90, 30]))
        x = dataset[()]
    assert_close(compute("fft in.h5 --gaps fill"), np.fft.fft(wide(x)))


@pytest.mark.parametrize("message", [b"\x11\x20\x1f\x00\x04\x00", b"\x03\x02\x03"], ids=["type", "layout"])
def test_a_newer_format_is_not_called_corrupt(message):
    save("in.h5", np.ones((4, 4), "f4"), chunks=(2, 2))
    content = bytearray(Path("in.h5").read_bytes())
    content[content.index(message)] += 0xE0
    Path("in.h5").write_bytes(content)
    assert "corrupt" not in refused("fft in.h5:/x -o out.h5", "newer", "build h5crunch with", "libver")


@pytest.mark.parametrize(
    ("chunks", "field", "size"),
    [(None, 37, 8), (None, 37 * 64 * 8, 8), ((5, 64), 37, 8), ((5, 64), 5 * 64 * 8, 4)],
)
@pytest.mark.parametrize("change", [8, 2**24])
def test_a_corrupt_shape_or_size_gives_no_result(chunks, field, size, change):
    save("in.h5", noise((37, 64)), chunks=chunks)
    path = Path("in.h5")
    path.write_bytes(
        path.read_bytes().replace(
            field.to_bytes(size, "little"), (field + change).to_bytes(size, "little"), 1
        )
    )
    refused("fft in.h5:/x -o out.h5", "in.h5:/x", "corrupt")


@pytest.mark.parametrize(
    ("shape", "command", "words", "code"),
    [
        ((2**30, 2**30), "gram", ["2^48"], 2),
        ((2**62, 2**62, 4), "fft", ["2^48"], 2),
        ((2, 2**27 + 1), "fft", ["2^27"], 2),
        ((2**20, 2**27), "fft --memory 1G", ["--memory"], 2),
        ((2**40, 2), "fft --length 4096", ["2^48"], 2),
        ((2**36, 1024), "fft", ["disk space"], 3),
    ],
)
def test_a_tiny_file_with_a_huge_shape_is_refused_at_once(shape, command, words, code):
    declare("in.h5", shape, chunks=(1,) * (len(shape) - 1) + (2,))
    refused(f"{command} in.h5:/x -o out.h5", *words, code=code)


def test_the_memory_that_a_refusal_asks_for_is_enough():
    save("in.h5", noise((3, 20011)))
    needed = refused("fft in.h5 --memory 64K -o out.h5", "in.h5:/x").split("--memory ")[1].strip()
    run(f"fft in.h5 --memory {needed} -o out.h5")


def test_a_long_sum_over_large_frames_keeps_no_decoded_chunks():
    """They would pass --memory, and the fault allows no write but those of the result."""
    frame = np.arange(512 * 512, dtype="u2").reshape(1, 512, 512) % 7
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("x", (400, 512, 512), "u2", chunks=frame.shape, compression=1)
        dataset[:1] = frame
        file.flush()
        for i in range(1, 400):
            dataset.id.write_direct_chunk((i, 0, 0), dataset.id.read_direct_chunk((0, 0, 0))[1])
    total = compute("eval 'sum(x, axis=0)' x=in.h5 --memory 100M --threads 1", fault="write 40 error 28")
    assert np.array_equal(total, 400 * frame[0])
