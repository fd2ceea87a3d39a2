import signal

import h5py
import numpy as np
import pytest
import scipy.signal
from program import assert_close, assert_same_bits, load, noise, refused, report, run, save, wide

gpu = pytest.mark.gpu
LENGTHS = [5, 0, 64, 1, 131, 0, 0, 64, 3000, 17, 0]


def save_ragged(form, lengths=LENGTHS, dtype="c8", row=()):
    """Returns the items, and the words that name them in a command."""
    offsets = np.cumsum([2, *lengths])
    values = noise((offsets[-1] + 3, *row), dtype)
    items = np.split(values, offsets)[1:-1]
    if form == "offsets":
        save("in.h5", values)
        save("in.h5", offsets, "offsets")
        return items, "in.h5:/x --offsets in.h5:/offsets"
    save_lists("in.h5", items)
    return items, "in.h5:/x"


def save_lists(path, items):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", (len(items),), h5py.vlen_dtype(items[0].dtype))
        for i, item in enumerate(items):
            if len(item):
                dataset[i] = item


def load_items(path="out.h5"):
    with h5py.File(path) as file:
        if "result_offsets" in file:
            offsets = file["result_offsets"][()]
            assert (offsets[0], offsets[-1]) == (0, len(file["result"]))
            return np.split(file["result"][()], offsets[1:-1])
        return list(file["result"][()])


def assert_items(results, items, exact):
    for result, item in zip(results, items, strict=True):
        if len(item):
            assert_close(result, exact(wide(item)))
        else:
            assert len(result) == 0


@gpu
@pytest.mark.parametrize("form", ["lists", "offsets"])
@pytest.mark.parametrize(("command", "dtype"), [("fft", "c8"), ("ifft", "f8"), ("rfft", "f4")])
def test_each_signal_is_transformed_at_its_own_length(form, command, dtype):
    items, words = save_ragged(form, dtype=dtype)
    run(f"{command} {words} --verify -o out.h5")
    assert_items(load_items(), items, getattr(np.fft, command))
    assert len(report("info out.h5")["datasets"]) == (2 if form == "offsets" else 1)


def test_a_window_and_a_shift_fit_each_signal():
    items, words = save_ragged("offsets")
    run(f"fft {words} --window hamming --shift --keep abs --verify -o out.h5")
    assert_items(
        load_items(),
        items,
        lambda x: abs(np.fft.fftshift(np.fft.fft(x * scipy.signal.get_window("hamming", len(x))))),
    )


@pytest.mark.parametrize("form", ["lists", "offsets"])
def test_with_a_length_the_result_is_dense(form):
    items, words = save_ragged(form)
    run(f"fft {words} --length 40 --verify -o out.h5")
    assert_close(load(), np.fft.fft([np.pad(wide(item), (0, 40))[:40] for item in items]))


def test_a_slice_picks_items_whose_values_may_be_pairs():
    items, _ = save_ragged("lists", [4, 6, 2, 10, 3], "f4")
    run("fft in.h5:/x[1:4:2] --pairs -o out.h5")
    assert_items(load_items(), [item.view("c8") for item in items[1:4:2]], np.fft.fft)
    refused("fft in.h5 --pairs -o odd.h5", "item 4", "even")


@gpu
@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_gram_gives_a_matrix_for_each_item(dtype):
    items, words = save_ragged("offsets", dtype=dtype, row=(7,))
    c = save("in.h5", np.ones((len(items), 7, 7), "f4"), "c")
    run(f"gram {words} --c in.h5:/c --beta 2 --verify -o out.h5")
    assert_close(load(), np.array([wide(a).conj().T @ a for a in items]) + 2 * c, (1, 2))


@gpu
@pytest.mark.parametrize("shared", [False, True])
def test_gemv_gives_a_value_for_each_row(shared):
    items, words = save_ragged("offsets", dtype="f8", row=(7,))
    x = save("in.h5", noise(7 if shared else (len(items), 7), "f8", 1), "v")
    save("in.h5", np.ones(len(load("in.h5", "x"))), "y")
    run(f"gemv {words} in.h5:/v --y in.h5:/y --verify -o out.h5")
    exact = [a @ v + 1 for a, v in zip(items, np.broadcast_to(x, (len(items), 7)), strict=True)]
    assert [len(item) for item in load_items()] == LENGTHS
    assert_close(load(), np.concatenate(exact))


@pytest.mark.parametrize("form", ["lists", pytest.param("offsets", marks=gpu)])
def test_memory_shards_and_a_resume_keep_the_bits(form):
    _, words = save_ragged(form, np.random.default_rng(0).integers(0, 300, 4000))
    run(f"fft {words} -o whole.h5")
    command = f"fft {words} --memory 2M --threads 1 --resume -o out.h5"
    run(command, 75, fault=f"write 5 signal {signal.SIGTERM:d}")
    assert report(command)["bytes_reused"] > 0
    for i in range(2):
        run(f"fft {words} --shard {i}/2 --verify -o {i}.h5")
    run("merge 1.h5 0.h5 -o merged.h5" + " --virtual" * (form == "offsets"))
    for path in ["out.h5", "merged.h5"]:
        run(f"diff {path} whole.h5")
        assert_same_bits(*(np.concatenate([x for x in load_items(p) if len(x)]) for p in [path, "whole.h5"]))


def test_shares_may_be_empty():
    items, words = save_ragged("lists", [3, 0])
    for i in range(3):
        run(f"fft {words} --shard {i}/3 -o {i}.h5")
    run("merge 0.h5 1.h5 2.h5 -o out.h5")
    assert_items(load_items(), items, np.fft.fft)


def test_replacing_a_ragged_result_removes_its_offsets():
    _, words = save_ragged("offsets")
    run(f"fft {words} --split --compress 1 -o out.h5")
    run("fft in.h5:/x -o out.h5 --append --force")
    assert [entry["path"] for entry in report("info out.h5")["datasets"]] == ["/result"]


def test_an_item_that_is_too_long_gets_the_memory_it_needs():
    _, words = save_ragged("offsets")
    needed = refused(f"fft {words} --memory 20K -o out.h5").split("--memory ")[1]
    run(f"fft {words} --memory {needed} --verify -o out.h5")


@pytest.mark.parametrize(
    ("offsets", "words"),
    [
        ([0, 5, 4, 3], ["offset 2", "falls"]),
        ([-1, 4], ["offset 0", "negative"]),
        ([0, 3, 10], ["offset 2", "past the end"]),
        ([0, 1.5], ["offset 1", "whole"]),
        ([[0, 1]], ["(1, 2)"]),
    ],
)
def test_the_first_bad_offset_is_named(offsets, words):
    save("in.h5", noise(9))
    save("in.h5", offsets, "offsets")
    refused("fft in.h5:/x --offsets in.h5:/offsets -o out.h5", *words)


@pytest.mark.parametrize(
    ("command", "word"),
    [
        ("irfft in.h5:/x", "irfft"),
        ("gram in.h5:/x", "--offsets"),
        ("gemv in.h5:/a in.h5:/x", "first input"),
        ("fft in.h5:/x --compress 1", "--compress"),
        ("fft in.h5:/x --offsets in.h5:/o", "already"),
        ("fft in.h5:/a --offsets in.h5:/o", "[rows]"),
        ("gram in.h5:/a --offsets in.h5:/o --of rows", "--of"),
        ("gemv in.h5:/a in.h5:/a --offsets in.h5:/o", "2 items"),
    ],
)
def test_what_ragged_items_cannot_do_is_refused(command, word):
    save_ragged("lists")
    save("in.h5", np.ones((4, 4)), "a")
    save("in.h5", [0, 1, 4], "o")
    refused(command + " -o out.h5", word)


def test_diff_judges_lengths_and_each_item():
    for path, items in {
        "a.h5": [[1e9], [], [1.0, 2]],
        "b.h5": [[1e9], [], [1.0, 3]],
        "c.h5": [[1e9], [1.0], [2.0]],
    }.items():
        save_lists(path, [np.array(item) for item in items])
    assert "1 of 3 rows differ; the worst is at (2, 1)" in run("diff a.h5 b.h5 --norm-tol 1e-3", 1).stdout
    assert "item 1 has length 0" in run("diff a.h5 c.h5", 1).stdout
    assert "variable-length f64" in run("info a.h5").stdout


@pytest.mark.parametrize("form", ["lists", "offsets"])
def test_all_items_may_be_empty(form):
    items, words = save_ragged(form, [0, 0])
    run(f"fft {words} --verify -o out.h5")
    assert_items(load_items(), items, np.fft.fft)
    run(f"fft {words} --length 4 --window hann --centered --verify -o dense.h5")
    assert np.array_equal(load("dense.h5"), np.zeros((2, 4)))


def test_lists_may_be_chunked_integers_and_partly_unwritten():
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("x", (9,), h5py.vlen_dtype("i2"), chunks=(2,), compression="gzip")
        dataset[4] = [1, -2, 3]
    run("fft in.h5 --verify -o out.h5")
    assert_items(load_items(), [[]] * 4 + [[1, -2, 3]] + [[]] * 4, np.fft.fft)
    run("fft in.h5:/x[:0] --verify -o none.h5")
    assert load("none.h5").shape == (0,)


@gpu
@pytest.mark.parametrize(("size", "alpha"), [(1e22, 1e-50), (1e-25, 1e50)])
def test_an_alpha_beyond_single_precision_gives_a_result_within_it(size, alpha):
    a = wide(save("in.h5", (size * noise((2500, 3), "f8")).astype("f4")))
    save("in.h5", a[0].astype("f4"), "v")
    items = np.split(a, save("in.h5", [0, 7, 7, 2500], "offsets"))[1:-1]
    options = f"--offsets in.h5:/offsets --alpha {alpha} --verify -o out.h5 --force"
    run(f"gram in.h5:/x {options}")
    assert_close(load(), np.array([alpha * item.T @ item for item in items]), (-2, -1))
    run(f"gemv in.h5:/x in.h5:/v {options}")
    assert_close(load(), alpha * a @ a[0])


@pytest.mark.parametrize("command", ["fft in.h5:/s --window hann", "gram in.h5:/x", "gemv in.h5:/x in.h5:/v"])
def test_no_bit_depends_on_the_threads_that_take_the_items(command):
    """Short items go to a thread each, and the long ones to all."""
    offsets = save("in.h5", np.cumsum([0, *range(1, 300, 3), 2500, 70000, *[256] * 200]), "offsets")
    save("in.h5", save("in.h5", noise((offsets[-1], 8)))[:, 0], "s")
    save("in.h5", noise((8,)), "v")
    for threads in (1, 4):
        run(f"{command} --offsets in.h5:/offsets --threads {threads} --verify -o {threads}.h5")
    assert_same_bits(load("4.h5"), load("1.h5"))
