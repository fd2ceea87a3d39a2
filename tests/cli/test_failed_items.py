import json
import os
import signal

import numpy as np
import pytest
from program import (
    assert_same_bits,
    compute,
    load,
    names,
    noise,
    norm,
    refused,
    report,
    run,
    save,
    transposed,
    wide,
)
from scipy import linalg

gpu = pytest.mark.gpu
COMMANDS = {
    "cholesky": "cholesky in.h5:/{}",
    "general": "solve in.h5:/{} in.h5:/b",
    "positive": "solve in.h5:/{} in.h5:/b --assume positive",
    "qr": "qr in.h5:/{}",
}
FAILED = [0, 5, 6, 77, 119]


def write_batch(n=8, dtype="c8", takes_singular=False):
    """/good is positive definite, and /a is that with the items FAILED spoiled."""
    root = noise((2, 60, 2 * n, n), dtype)
    a = save("in.h5", transposed(root).conj() @ root, "good").copy()
    flat = a.reshape(-1, n, n)
    flat[0, -1, 0] = np.nan
    flat[5] = 0
    flat[6, -1, -1] = np.inf
    flat[77, 1] = flat[77, :, 1] = 0
    flat[119, -1] = flat[119, :, -1] = 0
    if takes_singular:
        flat[[5, 77, 119], 0, [0, 1, -1]] = np.nan
    save("in.h5", a, "a")
    save("in.h5", noise((n,), dtype), "b")


def assert_fails(command, path="out.h5", **options):
    done = run(f"{command} -o {path} --json", 1, **options)
    assert f"{path}:/result has 5 items that could not be factored" in done.stderr
    assert load(path, "result_failed").tolist() == FAILED
    facts = json.loads(done.stdout)
    assert facts["failed"] == len(FAILED)
    return facts


@pytest.mark.parametrize(
    ("n", "dtype"), [pytest.param(3, "f4", marks=gpu), (8, "c16"), pytest.param(70, "c8", marks=gpu)]
)
@pytest.mark.parametrize("kind", COMMANDS)
def test_a_failed_item_is_nan_and_listed_and_its_neighbours_keep_their_bits(kind, n, dtype):
    write_batch(n, dtype, kind == "qr")
    assert report(COMMANDS[kind].format("good") + " -o good.h5")["failed"] == 0
    assert "result_failed" not in names("good.h5")
    assert_fails(COMMANDS[kind].format("a") + " --verify")
    for name in names("good.h5"):
        good, result = (load(path, name).reshape(120, -1) for path in ["good.h5", "out.h5"])
        assert np.isnan(result[FAILED]).all()
        assert_same_bits(np.delete(result, FAILED, 0), np.delete(good, FAILED, 0))


def test_an_indefinite_matrix_fails_only_where_it_must_be_positive():
    save("in.h5", [[1.0, 2], [2, 1]], "a")
    save("in.h5", [3.0, 3], "b")
    assert compute("solve in.h5:/a in.h5:/b").tolist() == [1, 1]
    for kind in ["cholesky", "positive"]:
        assert np.isnan(compute(COMMANDS[kind].format("a") + " --verify", code=1)).all()
        assert load(name="result_failed").tolist() == [0]


def test_a_right_hand_side_that_is_not_finite_fails_alone():
    save("in.h5", np.eye(2), "a")
    save("in.h5", [[1, 2], [np.inf, 2], [3, 4]], "b")
    x = compute("solve in.h5:/a in.h5:/b --vectors --verify", code=1)
    np.testing.assert_array_equal(x, [[1, 2], [np.nan, np.nan], [3, 4]])
    assert load(name="result_failed").tolist() == [1]


@pytest.mark.parametrize(("n", "dtype"), [pytest.param(5, "f4", marks=gpu), (40, "c16")])
@pytest.mark.parametrize("matrices", [1, 3])
@pytest.mark.parametrize("kind", ["general", "positive"])
def test_a_column_of_b_that_is_not_finite_spoils_no_other(kind, matrices, n, dtype):
    root = noise((matrices, 2 * n, n), dtype)
    save("in.h5", transposed(root).conj() @ root, "a")
    b = save("in.h5", noise((3, n, 4), dtype), "good").copy()
    b[1, 0, 1], b[1, -1, 3] = np.nan, -np.inf
    save("in.h5", b, "sides")
    expected = compute(f"solve in.h5:/a in.h5:/good --assume {kind}")
    expected[1, :, 1::2] = np.nan
    done = run(f"solve in.h5:/a in.h5:/sides --assume {kind} --verify -o out.h5 --force", 1)
    np.testing.assert_array_equal(load(), expected)
    assert load(name="result_failed").tolist() == [1]
    assert "could not be factored" not in done.stderr


def test_a_singular_matrix_that_is_shared_fails_every_item_that_uses_it():
    save("in.h5", np.array([np.eye(3), np.ones((3, 3))])[:, None], "a")
    save("in.h5", noise((4, 3), "f8"), "b")
    run("solve in.h5:/a in.h5:/b -o out.h5", 1)
    assert load(name="result_failed").tolist() == [4, 5, 6, 7]


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "c16"])
def test_qr_of_any_condition_does_not_fail(dtype):
    u, v = (np.linalg.qr(noise((60, rows, 6), "c16" if dtype == "c16" else "f8"))[0] for rows in (50, 6))
    a = (u * np.geomspace(1, np.geomspace(1, 1e-30, 60), 6).T[:, None] @ v).astype(dtype)
    a[-1, :, 5] = a[-1, :, 4]
    a[-2, :, 2] = 0
    save("in.h5", a)
    q, r = compute("qr in.h5"), load(name="result_r")
    bound = 20 * np.finfo(dtype).eps
    assert np.abs(transposed(q).conj() @ q - np.eye(6)).max() <= bound
    assert np.abs(q @ r - a).max() <= bound


@gpu
def test_a_system_with_no_correct_digit_fails_and_is_counted():
    tenths = np.arange(1, 10).reshape(3, 3) / 10
    save("in.h5", np.array([tenths, np.diag([1e-20, 1, 1]), tenths * [1, 1, 1e16], np.eye(3)]), "a")
    save("in.h5", [1.0, 0, 0], "b")
    for i in range(2):
        assert report(f"solve in.h5:/a in.h5:/b --shard {i}/2 -o part{i}.h5", code=1)["ill_conditioned"] == 1
    facts = report("merge part0.h5 part1.h5 -o out.h5", code=1)
    assert (facts["failed"], facts["ill_conditioned"]) == (2, 2)
    assert load(name="result_failed").tolist() == [0, 2]
    np.testing.assert_allclose(load(), [[np.nan] * 3, [1e20, 0, 0], [np.nan] * 3, [1, 0, 0]])
    for call in ["inv(a)", "solve(a, a)"]:
        result = compute(f"eval '{call}' a=in.h5:/a", code=1)
        assert np.isnan(result).all((1, 2)).tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    ("n", "dtype"),
    [
        (2, "f8"),
        pytest.param(9, "f4", marks=gpu),
        (50, "c8"),
        pytest.param(130, "c16", marks=gpu),
        (270, "f4"),
    ],
)
@pytest.mark.parametrize("kind", ["cholesky", "general", "positive"])
def test_a_matrix_of_deficient_rank_fails_and_one_that_is_badly_scaled_does_not(kind, n, dtype):
    count = 2 * (2 + 400 // n)
    root = wide(noise((count, n, 2 * n), dtype))
    root[::2, :, n - 1 :] = 0
    rows, columns = 10 ** np.random.default_rng(0).uniform(-7, 7, (2, count, n, 1))
    if kind == "general":
        a = root @ (transposed(root).conj() + transposed(noise(root.shape, dtype, 1)) / 4)
    else:
        a, columns = root @ transposed(root).conj(), rows
    a = save("in.h5", (rows * a * transposed(columns)).astype(dtype), "a")
    b = save("in.h5", (rows * noise((count, n, 1), dtype, 2)).astype(dtype), "b")
    result = compute(COMMANDS[kind].format("a"), code=1)
    assert load(name="result_failed").tolist() == list(range(0, count, 2))
    assert np.isnan(result[::2]).all()
    a, b, rows, columns = a[1::2], b[1::2], rows[1::2], columns[1::2]
    scaled = a / rows / transposed(columns)
    if kind == "cholesky":
        actual, exact = result[1::2] / rows, np.linalg.cholesky(scaled)
    else:
        actual, exact = result[1::2] * columns, np.linalg.solve(scaled, b / rows)
    assert np.all(norm(actual - exact) <= 1e5 * np.finfo(dtype).eps * norm(exact))


@pytest.mark.parametrize(("dtype", "solved", "lost"), [("f4", 5, 8), ("f8", 10, 13)])
@pytest.mark.parametrize("kind", ["cholesky", "general", "positive"])
def test_a_hilbert_matrix_fails_once_it_has_lost_its_digits(kind, dtype, solved, lost):
    a = [linalg.block_diag(linalg.hilbert(n), np.eye(20 - n)) for n in (solved, lost, 20)]
    save("in.h5", np.array(a, dtype), "a")
    save("in.h5", np.ones(20, dtype), "b")
    run(COMMANDS[kind].format("a") + " -o out.h5 --verify", 1)
    assert load(name="result_failed").tolist() == [1, 2]


def test_a_large_matrix_may_lose_its_digits_without_a_small_pivot():
    second = linalg.toeplitz([2, -1] + [0] * 398) / 3
    save("in.h5", np.array([second, second @ second], "f4"), "a")
    save("in.h5", np.ones(400, "f4"), "b")
    run("solve in.h5:/a in.h5:/b -o out.h5", 1)
    assert load(name="result_failed").tolist() == [1]


@pytest.mark.parametrize("how", ["", "--virtual", "--compress 1"])
@pytest.mark.parametrize("command", ["cholesky in.h5:/a", "qr in.h5:/a --split"])
def test_merge_lists_the_failed_items_of_all_shards(command, how):
    write_batch(takes_singular=command.startswith("qr"))
    assert_fails(f"{command} --memory 20K", "whole.h5")
    codes = [run(f"{command} --shard {i}/4 -o part{i}.h5", None).returncode for i in range(4)]
    assert codes == [1, 1, 0, 1]
    assert load("part1.h5", "result_failed").tolist() == [77]
    assert_fails(f"merge part3.h5 part2.h5 part1.h5 part0.h5 {how}")
    run("diff out.h5 whole.h5")


@gpu
def test_a_resumed_run_lists_what_failed_before_the_stop():
    write_batch(16)
    job = "cholesky in.h5:/a --threads 1 --resume"
    run(f"{job} --memory 50K -o out.h5", 75, fault=f"write 4 signal {signal.SIGTERM:d}")
    facts = assert_fails(f"{job} --memory 80K --verify")
    assert 0 < facts["bytes_reused"] < facts["bytes_out"]
    assert assert_fails(job)["bytes_reused"] == facts["bytes_out"]
    assert sorted(os.listdir()) == ["in.h5", "out.h5"]


def test_the_list_belongs_to_its_result():
    write_batch()
    assert_fails("cholesky in.h5:/a")
    run("cholesky in.h5:/good -o out.h5 --append --force")
    assert [entry["path"] for entry in report("info out.h5")["datasets"]] == ["/result"]
    save("out.h5", [1], "other_failed")
    refused("cholesky in.h5:/a -o out.h5:/other --append", "/other_failed exists")
