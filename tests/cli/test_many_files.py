"""Patterns and lists of files as one input."""

import os
import resource
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
from program import assert_same_bits, compute, load, noise, refused, report, run, save, seeds


def save_parts(parts, **options):
    for i, part in enumerate(parts):
        save(f"p{i}.h5", part, **options)
    return parts


def listed(path="out.h5", name="result_files"):
    return [text.decode() for text in load(path, name)]


def test_files_form_a_first_axis_in_the_order_in_which_people_count():
    files = ["r1 b.h5", "r2 a.h5", "r002 b.h5", "r10 a.h5", "r99999999999999999999 a.h5"]
    x = np.stack([save(file, noise((3, 8), seed=i)) for i, file in enumerate(files)])
    save("joined.h5", x)
    expected = compute("fft joined.h5")
    assert report("fft 'r*.h5:/x' -o out.h5 --force --verify")["files"] == files == listed()
    assert_same_bits(load(), expected)


def test_a_list_keeps_its_order_and_its_names_as_they_are():
    a, b = save("b*.h5", noise(4)), save("#a .h5", noise(4, seed=1))
    Path("list").write_bytes(b"\xef\xbb\xbfb*.h5\r\n\r\n#a .h5\nb*.h5")
    assert_same_bits(compute("eval x x=@list"), np.stack([a, b, a]))


@pytest.mark.parametrize("name", ["p*.h5", "p[01].h5", "@list"])
def test_an_existing_file_of_that_very_name_wins(name):
    save_parts([noise(4), noise(4)])
    Path("list").write_text("p0.h5\n")
    x = save(name, noise(7))
    assert_same_bits(compute(f"eval x 'x={name}:/x'"), x)


@pytest.mark.parametrize("seed", seeds(24, 2))
def test_joined_files_give_the_bits_of_one_file(seed):
    rng = np.random.default_rng(seed)
    shape, axis = rng.integers(2, 30, 3), rng.integers(-3, 3)
    dtype = rng.choice(["f4", ">f8", "c8", "i2"])
    parts = []
    for i in range(rng.integers(1, 9)):
        shape[axis] = rng.choice([0, 5, 5, 5, 41]) if i > 0 else 5
        layout = (
            {"chunks": True, "compression": rng.choice([None, "gzip"])}
            if shape[axis] and rng.random() < 0.5
            else {}
        )
        parts.append(
            save(f"p{i}.h5", (100 * noise(shape, "c8" if dtype == "c8" else "f8", i)).astype(dtype), **layout)
        )
    key = rng.choice(["", "[1:]", "[...,::2]"])
    save("joined.h5", np.concatenate([eval(f"part{key}") for part in parts], axis))
    operation = rng.choice(
        ["fft {} --axes 0", "gram {}", "psd {} --segment 1 --window boxcar --detrend none", "fft {}"]
    )
    expected = compute(operation.format("joined.h5"))
    options = f"--concat {axis} --memory {rng.choice(['1M', '1G'])} --threads {rng.integers(1, 5)}"
    assert_same_bits(compute(f"{operation.format(repr(f'p*.h5:/x{key}'))} {options}"), expected)


def test_a_program_joins_files_of_different_lengths():
    parts = save_parts([noise((3, n), seed=n) for n in (4, 9, 1)])
    assert_same_bits(compute("eval 'concatenate(x, -1)[:, 2:]' 'x=p*.h5'"), np.concatenate(parts, -1)[:, 2:])
    assert "p1.h5:/x has the shape (3, 9)" in run("eval 'x + 1' 'x=p*.h5' -o new.h5", 2).stderr


def test_a_program_may_have_files_both_stacked_and_joined():
    x = np.stack(save_parts([noise((3, 4), seed=i) for i in range(3)]))
    run("eval 'a = concatenate(x, 1); b = concatenate(x[::-1]); c = x[1]' 'x=p*.h5' -o out.h5")
    for name, exact in {"a": np.concatenate(x, 1), "b": np.concatenate(x[::-1]), "c": x[1]}.items():
        assert_same_bits(load(name=name), exact)


@pytest.mark.gpu
@pytest.mark.parametrize("gaps", ["nan", "zero"])
def test_each_file_is_unpacked_by_its_own_attributes(gaps):
    rules = [
        {"scale_factor": np.float32(0.1)},
        {"add_offset": np.float32(5), "_FillValue": np.int16(3)},
        {"valid_max": np.int16(1)},
    ]
    alone = []
    for i, attrs in enumerate(rules):
        save(f"p{i}.h5", np.arange(6, dtype="i2"), attrs=attrs)
        alone.append(compute(f"eval x x=p{i}.h5 --gaps {gaps}"))
    assert report(f"eval x 'x=p*.h5' --gaps {gaps} -o out.h5 --force")["gaps"] == 5
    assert_same_bits(load(), np.stack(alone))


def test_files_that_differ_only_in_an_attribute_are_not_taken_for_each_other():
    for i in range(9):
        save(f"p{i}.h5", np.ones(4, "i2"), attrs={"scale_factor": 1.0 + (i == 6)})
    assert compute("eval 'x[:, 0]' 'x=p*.h5'").tolist() == [1, 1, 1, 1, 1, 1, 2, 1, 1]


def test_the_real_and_the_imaginary_parts_may_each_be_many_files():
    x = noise((3, 5))
    for i, row in enumerate(x):
        save(f"p{i}.h5", row.real, "re")
        save(f"p{i}.h5", row.imag, "im")
    assert_same_bits(compute("eval 'concatenate(x)' 'x=p*.h5:/re' --imag 'p*.h5:/im'"), x.ravel())


@pytest.mark.parametrize(
    ("odd", "options", "words"),
    [
        (noise((3, 5)), "", ["p2.h5:/x", "(3, 5)", "--concat"]),
        (noise((3, 5)), "--concat 0", ["p2.h5:/x", "(3, 5)"]),
        (noise(4), "--concat 0", ["p2.h5:/x", "(4,)"]),
        (noise((3, 4)), "--concat 2", ["--concat", "no axis 2"]),
        (noise((3, 4)), "--concat time", ["--concat", "no axis 'time'"]),
    ],
)
def test_a_file_that_does_not_fit_is_named(odd, options, words):
    save_parts([noise((3, 4)), noise((3, 4)), odd])
    refused(f"fft 'p*.h5:/x' {options} -o out.h5", *words)


def test_what_names_no_file_or_a_wrong_one_is_refused():
    save_parts([noise(4), noise(4)])
    Path("empty").touch()
    Path("list").write_text("p0.h5\ngone.h5\n")
    refused("fft 'q*.h5:/x' -o out.h5", "q*.h5 matches no file")
    refused("fft @empty -o out.h5", "empty names no file")
    refused("fft @none -o out.h5", "none")
    refused("fft @p0.h5 -o out.h5", "p0.h5")
    refused("fft @list -o out.h5", "gone.h5")
    refused("fft 'p*.h5' -o p1.h5 --force", "p1.h5 is the input")
    Path("p2.h5").write_bytes(Path("p1.h5").read_bytes()[:-8])
    refused("fft 'p*.h5' -o out.h5", "p2.h5")


@pytest.mark.parametrize("layout", [{}, {"compression": "gzip"}])
def test_few_files_are_open_at_once(layout):
    x = np.stack(save_parts([noise(8, seed=i) for i in range(200)], **layout))
    result = compute(
        "eval x 'x=p*.h5'", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))
    )
    assert_same_bits(result, x)


def test_shards_of_many_files_merge_with_their_list():
    save_parts([noise(8, seed=i) for i in range(5)])
    for i in range(2):
        run(f"fft 'p*.h5' --shard {i}/2 -o s{i}.h5")
    run("merge 's*.h5' -o merged.h5")
    assert_same_bits(load("merged.h5"), compute("fft 'p*.h5'"))
    assert listed("merged.h5") == listed()
    with netCDF4.Dataset("merged.h5") as file:
        assert file["result"].dimensions[0] == "file"


def test_a_result_is_not_finished_once_its_pattern_matches_another_file():
    save_parts([noise(8), noise(8)])
    command = "fft 'p*.h5' --resume -o out.h5"
    run(command)
    assert report(command)["bytes_reused"] > 0
    save("p2.h5", noise(8))
    refused(command, "an input has changed")


def test_a_virtual_dataset_of_like_files_has_the_values_of_each():
    x = np.stack(save_parts([noise(8, seed=i) for i in range(40)]))
    os.remove("p20.h5")
    save("p20.h5", x[20], chunks=(3,))
    layout = h5py.VirtualLayout(x.shape, x.dtype)
    for i in range(len(x)):
        layout[len(x) - 1 - i] = h5py.VirtualSource(f"p{i}.h5", "x", (8,))
    with h5py.File("all.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    assert_same_bits(compute("eval x x=all.h5"), x[::-1])
