"""matmul, cholesky, solve and qr: their values. test_failed_items.py has the items that fail."""

import numpy as np
import pytest
import scipy.linalg
from program import (
    TYPES,
    assert_close,
    assert_same_bits,
    broadcastable,
    compute,
    declare,
    load,
    noise,
    norm,
    refused,
    run,
    save,
    seeds,
    transposed,
    wide,
)

gpu = pytest.mark.gpu
ORDERS = [1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 24, 31, 32, 33, 48, 64, 65, 100, 127, 129, 200, 300]
SIZES = [
    pytest.param(n, TYPES[(i + shift) % 4], marks=[gpu] * (shift == 0 and n in {3, 17, 32, 100, 129, 300}))
    for i, n in enumerate(ORDERS)
    for shift in (0, 3)
]


def adjoint(a):
    return transposed(a).conj()


def eps(values):
    return np.finfo(values.dtype).eps


def conditioned(shape, dtype, condition, positive=False):
    """Matrices whose singular values fall evenly, on a log scale, from 1 to 1 / condition."""
    n = shape[-1]
    u = np.linalg.qr(wide(noise(shape, dtype, 1)))[0]
    v = u if positive else np.linalg.qr(wide(noise((*shape[:-2], n, n), dtype, 2)))[0]
    return (u * np.geomspace(1, 1 / condition, n) @ adjoint(v)).astype(dtype)


def hermitian(a):
    """What the lower triangle stands for."""
    below = np.tril(wide(a), -1)
    return below + adjoint(below) + np.where(np.eye(a.shape[-1]), a.real, 0)


def with_junk_above(a):
    return np.where(np.tri(a.shape[-1]), a, np.nan).astype(a.dtype)


def assert_solves(a, x, b):
    assert np.all(norm(wide(a) @ x - b) <= 8 * eps(x) * norm(a) * norm(x))


def assert_factors(a, q, r):
    assert (q.shape, q.dtype, r.dtype) == (a.shape, a.dtype, a.dtype)
    assert np.linalg.norm(adjoint(wide(q)) @ q - np.eye(a.shape[-1]), 2, (-2, -1)).max() <= 100 * eps(q) / 2
    assert np.all(norm(wide(q) @ r - a) <= 20 * eps(q) * norm(a))
    diagonal = np.diagonal(r, 0, -2, -1)
    assert not np.tril(r, -1).any()
    assert not diagonal.imag.any()
    assert np.all(diagonal.real > 0)


@pytest.mark.parametrize("seed", seeds(36, on_gpu=6))
def test_matmul_agrees_with_numpy(seed):
    rng = np.random.default_rng(seed)
    dtype, op_a, op_b, column_major = (
        TYPES[seed % 4],
        "ntc"[seed % 3],
        "ntc"[seed // 3 % 3],
        rng.random() < 0.3,
    )
    rows, inner, columns = rng.integers(1, rng.choice([6, 70]), 3)
    batch = tuple(rng.integers(1, 6, rng.integers(0, 4)))
    a = noise((*broadcastable(batch, rng), rows, inner), dtype, seed)
    b = noise((*broadcastable(batch, rng), inner, columns), rng.choice([dtype, np.float32]), seed + 1)
    flip = transposed if column_major else np.asarray
    for name, values, op in [("a", a, op_a), ("b", b, op_b)]:
        save("in.h5", flip({"n": values, "t": transposed(values), "c": adjoint(values)}[op]), name)
    options = f"--op-a {op_a} --op-b {op_b} --memory 400K" + " --column-major" * column_major
    result = flip(compute(f"matmul in.h5:/a in.h5:/b {options} --verify"))
    assert result.dtype == dtype
    assert_close(result, wide(a) @ b, (-2, -1), norm(a) * norm(b))


@pytest.mark.parametrize(("n", "dtype"), SIZES[::2])
def test_matmul_of_every_order(n, dtype):
    a = save("in.h5", noise((3, n, n), dtype))
    assert_close(compute("matmul in.h5 in.h5"), wide(a) @ a, (-2, -1), norm(a) ** 2)


def test_a_long_product_is_summed_without_loss():
    save("in.h5", np.ones((1 << 25, 1), "i1"), chunks=(1 << 20, 1))
    assert compute("matmul in.h5 in.h5 --op-a t") == 1 << 25


@pytest.mark.parametrize(("n", "dtype"), SIZES)
def test_cholesky_agrees_with_numpy_and_reads_only_the_lower_triangle(n, dtype):
    a = save("in.h5", with_junk_above(conditioned((3, n, n), dtype, 10, positive=True)))
    factor = compute("cholesky in.h5 --verify")
    exact = np.linalg.cholesky(hermitian(a))
    assert factor.dtype == dtype
    assert np.all(norm(factor - exact) <= 20 * eps(a) * norm(exact))
    assert not np.triu(factor, 1).any()
    assert not np.diagonal(factor, 0, 1, 2).imag.any()


@pytest.mark.parametrize(("n", "dtype"), SIZES)
def test_solve_agrees_with_scipy(n, dtype):
    a = save("in.h5", conditioned((3, n, n), dtype, 10), "a")
    positive = save("in.h5", with_junk_above(conditioned((3, n, n), dtype, 10, positive=True)), "p")
    b = save("in.h5", noise((3, n, [1, 2, 5, 40][n % 4]), dtype), "b")
    for matrices, words in [(wide(a), "in.h5:/a"), (hermitian(positive), "in.h5:/p --assume positive")]:
        x = compute(f"solve {words} in.h5:/b --verify")
        exact = np.array([scipy.linalg.solve(*system) for system in zip(matrices, wide(b), strict=True)])
        assert (x.shape, x.dtype) == (b.shape, dtype)
        assert_solves(matrices, x, b)
        assert np.all(norm(x - exact) <= 300 * eps(x) * norm(exact))


@pytest.mark.parametrize(("n", "dtype"), SIZES)
def test_qr_agrees_with_numpy(n, dtype):
    a = save("in.h5", conditioned((2, [n, 2 * n + 3, 1024][n % 3], n), dtype, 10))
    q = compute("qr in.h5 --verify")
    r = load(name="result_r")
    assert_factors(a, q, r)
    exact = np.linalg.qr(wide(a), "r")
    exact *= np.sign(np.diagonal(exact, 0, 1, 2).real)[..., None]
    assert np.all(norm(r - exact) <= 100 * eps(r) * norm(exact))


@pytest.mark.parametrize(
    "shape", [(20, 3, 3), (20, 40, 8), pytest.param((6, 1024, 32), marks=gpu), (1, 20_000, 5), (1, 400, 300)]
)
@pytest.mark.parametrize("dtype", TYPES)
def test_q_is_orthonormal_up_to_the_promised_condition(shape, dtype):
    most = 1e4 if np.finfo(dtype).bits == 32 else 1e12
    a = save("in.h5", np.stack([conditioned(shape, dtype, most**power) for power in (0.3, 0.6, 1)]))
    assert_factors(a, compute("qr in.h5 --verify"), load(name="result_r"))


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_matrices_whose_squares_leave_the_range_are_factored(scale):
    a = save("in.h5", conditioned((4, 6, 6), "c8", 10, positive=True) * np.float32(scale))
    assert_factors(a, compute("qr in.h5 --verify"), load(name="result_r"))
    assert_solves(a, compute("solve in.h5 in.h5 --verify"), a)
    factor = wide(compute("cholesky in.h5 --verify"))
    assert np.all(norm(factor @ adjoint(factor) - a) <= 8 * eps(a) * norm(a))


@pytest.mark.parametrize("n", [4, 30, 150])
@pytest.mark.parametrize("dtype", TYPES)
def test_ill_conditioned_batches_have_small_residuals(n, dtype):
    condition = 1e5 if np.finfo(dtype).bits == 32 else 1e13
    a = save("in.h5", conditioned((5, n, n), dtype, condition), "a")
    positive = hermitian(save("in.h5", conditioned((5, n, n), dtype, condition, positive=True), "p"))
    b = save("in.h5", noise((5, n, 2), dtype), "b")
    assert_solves(a, compute("solve in.h5:/a in.h5:/b --verify"), b)
    assert_solves(positive, compute("solve in.h5:/p in.h5:/b --assume positive --verify"), b)
    factor = wide(compute("cholesky in.h5:/p --verify"))
    assert np.all(norm(factor @ adjoint(factor) - positive) <= 8 * eps(a) * norm(positive))


@pytest.mark.parametrize("n", [2, pytest.param(20, marks=gpu), 260])
@pytest.mark.parametrize("first", [0, 1e-20])
def test_solve_pivots_past_a_zero_in_the_first_place(n, first):
    a = noise((3, n, n), "f4")
    a[:, 0, 0] = first
    a[2] = np.eye(n)[::-1]
    save("in.h5", a, "a")
    b = save("in.h5", noise((n, 1), "f4"), "b")
    x = compute("solve in.h5:/a in.h5:/b[:,0] --verify")[..., None]
    assert_solves(a, x, b)
    assert_same_bits(x[2], b[::-1])


@pytest.mark.parametrize("seed", seeds(24, on_gpu=4))
def test_solve_broadcasts_matrices_and_vectors(seed):
    rng = np.random.default_rng(seed)
    n, holds_vectors, column_major = rng.integers(1, 20), seed % 3 > 0, rng.random() < 0.4
    batch = tuple(rng.integers(1, 6, rng.integers(1, 4)))
    a = noise((*broadcastable(batch, rng), n, n), TYPES[seed % 4], seed)
    b = noise((*(broadcastable(batch, rng) if holds_vectors else batch), n, 1 if holds_vectors else 3), "f4")
    flip = transposed if column_major else np.asarray
    save("in.h5", flip(a), "a")
    stored = save("in.h5", b[..., 0] if holds_vectors else flip(b), "b")
    is_unclear = stored.ndim >= a.ndim or column_major or stored.shape[-2:] == (n, n)
    options = " --vectors" * (holds_vectors and is_unclear) + " --column-major" * column_major
    x = compute(f"solve in.h5:/a in.h5:/b {options} --memory 100K --verify")
    x = x[..., None] if holds_vectors else flip(x)
    assert (x.shape, x.dtype) == ((a @ b).shape, a.dtype)
    assert_solves(a, x, b)


@pytest.mark.parametrize("n", [pytest.param(6, marks=gpu), 150])
@pytest.mark.parametrize("assume", ["general", "positive"])
def test_a_shared_matrix_gives_the_bits_of_its_copies(n, assume):
    a = save("in.h5", conditioned((n, n), "c8", 100, positive=True), "a")
    save("in.h5", np.tile(a, (20, 1, 1)), "copies")
    save("in.h5", noise((20, n)), "b")
    shared, copied = (
        compute(f"solve in.h5:/{name} in.h5:/b --vectors --assume {assume}") for name in ["a", "copies"]
    )
    assert_same_bits(shared, copied)


@pytest.mark.parametrize(
    ("dtype", "n"), [pytest.param("c8", 12, marks=gpu), ("f8", 12), pytest.param("f8", 150, marks=gpu)]
)
def test_a_ridge_makes_a_covariance_of_low_rank_usable(dtype, n):
    samples = noise((5, 3, n), dtype)
    a = save("in.h5", adjoint(samples) @ samples, "a")
    b = save("in.h5", noise((5, n, 2), dtype), "b")
    loaded = hermitian(a) + 0.01 * np.trace(a, 0, 1, 2).real[:, None, None] / n * np.eye(n)
    run("cholesky in.h5:/a -o failed.h5", 1)
    factor = wide(compute("cholesky in.h5:/a --ridge 0.01 --verify"))
    assert np.all(norm(factor @ adjoint(factor) - loaded) <= 8 * eps(a) * norm(loaded))
    for assume in ["general", "positive"]:
        assert_solves(loaded, compute(f"solve in.h5:/a in.h5:/b --ridge 0.01 --assume {assume} --verify"), b)


@pytest.mark.parametrize(
    ("command", "rows", "names"), [("cholesky", 7, [""]), pytest.param("qr", 30, ["", "_r"], marks=gpu)]
)
def test_column_major_transposes_the_input_and_every_result(command, rows, names):
    a = save("in.h5", conditioned((4, rows, 7), "c8", 10, positive=rows == 7), "a")
    save("in.h5", transposed(a), "t")
    run(f"{command} in.h5:/a -o plain.h5")
    run(f"{command} in.h5:/t --column-major --split --verify -o out.h5")
    for name in names:
        result = load(name=f"result{name}_real") + 1j * load(name=f"result{name}_imag")
        assert_close(transposed(result), load("plain.h5", f"result{name}"), (-2, -1))


@pytest.mark.parametrize(
    ("command", "a", "b", "result"),
    [
        ("matmul", (2, 3, 0), (0, 4), (2, 3, 4)),
        ("matmul", (0, 3, 2), (2, 4), (0, 3, 4)),
        ("matmul", (0, 2), (2, 4), (0, 4)),
        ("solve", (0, 3, 3), (3,), (0, 3)),
        ("solve", (0, 0), (0, 2), (0, 2)),
        ("solve", (3, 3), (3, 0), (3, 0)),
        ("cholesky", (0, 3, 3), None, (0, 3, 3)),
        ("cholesky", (2, 0, 0), None, (2, 0, 0)),
        ("qr", (0, 5, 3), None, (0, 5, 3)),
        ("qr", (2, 5, 0), None, (2, 5, 0)),
    ],
)
def test_empty_operands_give_numpys_shapes(command, a, b, result):
    save("in.h5", noise(a, "f4"), "a")
    save("in.h5", noise(b or 1, "f4"), "b")
    assert_same_bits(
        compute(f"{command} in.h5:/a {'in.h5:/b' if b else ''} --verify"), np.zeros(result, "f4")
    )


@gpu
def test_every_one_of_very_many_items_is_computed():
    a = save("in.h5", noise((70_000, 2, 2), "f4") / 10 + np.eye(2, dtype="f4"))
    assert_close(compute("matmul in.h5 in.h5"), wide(a) @ a, (-2, -1))
    assert_close(compute("cholesky in.h5"), np.linalg.cholesky(hermitian(a)), (-2, -1))
    assert_solves(a, compute("solve in.h5 in.h5"), a)
    assert_factors(a, compute("qr in.h5"), load(name="result_r"))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("matmul in.h5:/tall in.h5:/tall", ["(2, 5, 3)", "3 columns", "5 rows", "--op-a"]),
        ("matmul in.h5:/tall in.h5:/square", ["broadcast", "(2, 5, 3)", "(4, 3, 3)"]),
        ("matmul in.h5:/square in.h5:/square[0,0]", ["two axes"]),
        ("matmul in.h5:/square in.h5:/huge[:3]", ["in.h5:/huge", "16384"]),
        ("matmul in.h5:/square in.h5:/square --op-b h", ["--op-b", "n, t, c"]),
        ("cholesky in.h5:/tall", ["in.h5:/tall", "square"]),
        ("cholesky in.h5:/huge", ["16384"]),
        ("cholesky in.h5:/huge[:999,:999] --memory 1M", ["needs --memory"]),
        ("cholesky in.h5:/square --ridge -1", ["--ridge", "negative"]),
        ("cholesky in.h5:/square --ridge nan", ["--ridge"]),
        ("solve in.h5:/tall in.h5:/tall", ["square"]),
        ("solve in.h5:/square[0] in.h5:/tall[0]", ["matrices of 3 rows", "--vectors"]),
        ("solve in.h5:/square in.h5:/tall[...,0]", ["vectors of length 3", "(2, 5)"]),
        ("solve in.h5:/square in.h5:/tall[0]", ["broadcast"]),
        ("solve in.h5:/square in.h5:/square --assume symmetric", ["general, positive"]),
        ("qr in.h5:/huge", ["16384"]),
        ("qr in.h5:/tall --ridge 1", ["--ridge"]),
    ],
)
def test_operands_that_do_not_fit_are_refused(command, words):
    save("in.h5", noise((2, 5, 3)), "tall")
    save("in.h5", noise((4, 3, 3)), "square")
    declare("in.h5", (16385, 16385), name="huge", chunks=True)
    refused(f"{command} -o out.h5", *words)
