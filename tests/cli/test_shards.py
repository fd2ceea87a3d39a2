import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import assert_close, assert_same_bits, compute, load, noise, refused, report, run, save, wide


def run_shards(command, count, folder="."):
    parts = [f"{folder}/part%{i}.h5" for i in range(count)]
    reports = [report(f"{command} --shard {i}/{count} --verify -o {part}") for i, part in enumerate(parts)]
    return parts, reports


@pytest.mark.parametrize(
    ("shape", "command", "count"),
    [
        ((10, 16), "fft", 3),
        ((2, 16), "fft", 4),
        ((16,), "fft", 2),
        ((0, 16), "fft", 2),
        ((2, 9, 16), "fft", 3),
        ((16, 7), "fft --axes 0", 2),
        ((50, 4), "gram", 2),
    ],
)
@pytest.mark.parametrize("how", ["", "--virtual", "--compress 1"])
def test_merged_shards_have_the_bits_of_a_single_run(shape, command, count, how):
    save("in.h5", noise(shape))
    expected = compute(f"{command} in.h5")
    parts, reports = run_shards(f"{command} in.h5", count)
    assert sum(facts["bytes_in"] for facts in reports) == 8 * np.prod(shape)
    assert_same_bits(compute(f"merge {' '.join(reversed(parts))} {how}"), expected)
    run(f"{command} in.h5 --resume --verify -o out.h5")


@pytest.mark.parametrize("rows", [20, 200_000])
@pytest.mark.parametrize("how", ["", "--virtual"])
def test_the_first_shard_solves_a_single_least_squares_problem(rows, how):
    a, b = noise((rows, 4), "f8"), noise((rows, 2), "f8") ** 2
    save("a.h5", a)
    save("b.h5", b)
    parts, reports = run_shards("lstsq a.h5 b.h5", 3)
    assert [facts["bytes_in"] > 0 for facts in reports] == [True, False, False]
    run(f"merge {' '.join(parts)} {how} -o merged.h5")
    with h5py.File("merged.h5") as file:
        assert file["result_rank"].shape == ()
        assert file["result_rank"][()] == 4
        assert_same_bits(file["result"][()], compute("lstsq a.h5 b.h5"))


def test_a_shard_reads_only_its_share():
    save("in.h5", noise((8, 64)), chunks=(1, 64), compression="gzip")
    with h5py.File("in.h5", "a") as file:
        for row in [0, 1, 2, 3, 6, 7]:
            file["x"].id.write_direct_chunk((row, 0), b"not gzip")
    run("fft in.h5 --shard 2/4 -o out.h5")
    assert load().shape == (2, 64)
    refused("fft in.h5 --shard 1/4 -o other.h5", "corrupt")


def test_a_virtual_result_opens_after_its_folder_is_moved():
    save("in.h5", noise((10, 16)))
    expected = compute("fft in.h5")
    os.makedirs("set/parts")
    parts, _ = run_shards("fft in.h5", 2, "set/parts")
    run(f"merge {' '.join(parts)} --virtual -o set/all.h5")
    os.rename("set", "moved")
    assert_same_bits(load("moved/all.h5"), expected)
    run("diff moved/all.h5 out.h5")


def test_a_missing_repeated_or_foreign_shard_is_refused():
    save("in.h5", noise((10, 16)))
    (a, b, c), _ = run_shards("fft in.h5", 3)
    run("ifft in.h5 --shard 1/3 -o foreign.h5")
    run("fft in.h5 --shard 1/2 -o half.h5")
    shutil.copy(b, "copy.h5")
    refused(f"merge {a} {c} -o out.h5", "1/3 is missing")
    refused(f"merge {a} {b} -o out.h5", "2/3 is missing")
    refused(f"merge {a} {b} {c} copy.h5 -o out.h5", "1/3 is repeated")
    refused(f"merge {a} foreign.h5 {c} -o out.h5", "foreign.h5", "another job")
    refused(f"merge {a} half.h5 {c} -o out.h5", "half.h5", "another job")
    refused(f"merge {a} in.h5 -o out.h5", "in.h5 is not a shard")
    refused(f"merge {a} {b} {c} -o {a} --force", "is the input")
    refused(f"merge {a} {b} {c} -o out.h5 --virtual --compress 1", "--compress")


def test_merge_repeats_the_warning_about_values_that_are_not_finite():
    save("in.h5", np.full((4, 8), np.nan))
    parts, _ = run_shards("fft in.h5", 2)
    assert "32 NaN" in run(f"merge {' '.join(parts)} -o out.h5").stderr


@pytest.mark.parametrize("command", ["fft in.h5", "eval 'fft(x) + 1' x=in.h5"])
@pytest.mark.parametrize(
    ("shape", "chunks", "part"), [((4, 6, 8), None, (2, 6, 8)), ((4, 6, 8), (4, 1, 8), (4, 3, 8))]
)
def test_subcommands_and_programs_cut_the_axis_that_spreads_the_chunks(command, shape, chunks, part):
    save("in.h5", noise(shape), chunks=chunks)
    assert compute(f"{command} --shard 1/2").shape == part


def test_a_program_of_one_item_is_computed_by_the_first_shard():
    save("in.h5", noise(16))
    parts, _ = run_shards("eval 'fft(x)' x=in.h5", 2)
    assert_same_bits(compute(f"merge {' '.join(parts)}"), compute("fft in.h5"))


def test_shards_that_overlap_are_refused():
    save("in.h5", noise((10, 16)))
    parts, _ = run_shards("fft in.h5", 2)
    with h5py.File(parts[1], "a") as file:
        file["result"].attrs["shard_start"] = [0, 0]
    refused(f"merge {' '.join(parts)} -o out.h5", "don't add up")


def test_a_list_may_have_blanks_comments_and_the_marks_of_windows():
    names = ["a.h5", "b c.h5", " d.h5", "#e.h5", "f #1.h5", "g#2.h5"]
    parts = [save(name, noise(8, seed=seed)) for seed, name in enumerate(names)]
    text = "\ufeff# runs\r\n  a.h5\t\r\n\r\nb c.h5 # good # one\n"
    text += " d.h5\n#e.h5\n  # old.h5\nf #1.h5  # last but one\ng#2.h5"
    Path("list").write_bytes(text.encode())
    assert_close(compute("fft @list:/x"), np.fft.fft(wide(parts)))


def test_merge_keeps_the_units():
    save("in.h5", noise((4, 8), "f4"), attrs={"units": "K"})
    parts, _ = run_shards("eval 'mean(x, 1)' x=in.h5", 2)
    run(f"merge {' '.join(parts)} -o out.h5")
    with h5py.File("out.h5") as file:
        assert file["result"].attrs["units"] == "K"
