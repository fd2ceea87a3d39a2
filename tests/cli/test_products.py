import numpy as np
import pytest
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


@pytest.mark.parametrize("seed", seeds(60, on_gpu=12))
def test_gemv_agrees_with_numpy(seed):
    rng = np.random.default_rng(seed)
    dtype, op, column_major = TYPES[seed % 4], "ntc"[seed % 3], rng.random() < 0.3
    rows, columns = rng.integers(1, 70, 2)
    batch = tuple(rng.integers(1, 6, rng.integers(0, 4)))
    a = noise((*broadcastable(batch, rng), rows, columns), dtype, seed)
    x = save("in.h5", noise((*broadcastable(batch, rng), columns), rng.choice([dtype, np.float32]), seed + 1))
    y = save("in.h5", noise((*broadcastable(batch, rng), rows), dtype, seed + 2), "y")
    stored = {"n": a, "t": transposed(a), "c": transposed(a).conj()}[op]
    save("in.h5", transposed(stored) if column_major else stored, "a")
    alpha, beta = [(1, 0), (-0.5, 1), (2, -3), (1 - 2j, 0.5j)][rng.integers(4)]
    options = f"--op {op} --alpha {alpha} --memory 200K" + " --column-major" * column_major
    exact = alpha * (wide(a) @ x[..., None])[..., 0]
    scale = abs(alpha) * norm(a, (-2, -1)) * norm(x, -1)
    if beta:
        options += " --y in.h5:/y" + f" --beta {beta}" * (beta != 1)
        exact, scale = exact + beta * wide(y), scale + abs(beta) * norm(y, -1)
    result = compute(f"gemv in.h5:/a in.h5:/x {options} --verify")
    assert result.real.dtype == np.finfo(dtype).dtype
    assert_close(result, exact, scale=scale)


def gram_by_numpy(a, of, conjugate, triangle, alpha, beta, c):
    other = transposed(a).conj() if conjugate else transposed(a)
    full = alpha * (other @ a if of == "columns" else a @ other) + beta * c
    if conjugate:
        full = np.where(np.eye(full.shape[-1]), full.real, full)
    if triangle == "full":
        below = np.tril(full, -1)
        return np.tril(full) + transposed(below.conj() if conjugate else below)
    return np.tril(full) + np.triu(c, 1) if triangle == "lower" else np.triu(full) + np.tril(c, -1)


@pytest.mark.parametrize("seed", seeds(60, on_gpu=12))
def test_gram_agrees_with_numpy(seed):
    rng = np.random.default_rng(seed)
    dtype, triangle = TYPES[seed % 4], ["full", "lower", "upper"][seed % 3]
    of, conjugate, column_major = rng.choice(["columns", "rows"]), rng.random() < 0.7, rng.random() < 0.3
    k, n = rng.choice([1, 17, 300, 5000]), rng.integers(1, 40)
    batch = tuple(rng.integers(1, 4, rng.integers(0, 3)))
    a = noise((*batch, *((k, n) if of == "columns" else (n, k))), dtype, seed)
    c = noise((*broadcastable(batch, rng), n, n), dtype, seed + 1)
    axes = rng.permutation(a.ndim)[:2]
    save("in.h5", np.moveaxis(transposed(a) if column_major else a, (-2, -1), axes), "a")
    save("in.h5", transposed(c) if column_major else c, "c")
    alpha, beta = [(1, 0), (0.5, 1), (2, -3), (1 - 2j, 0.5j)][rng.integers(3 if conjugate else 4)]
    options = f"--of {of} --triangle {triangle} --axes {axes[0]},{axes[1]} --alpha {alpha} --beta {beta}"
    options += " --c in.h5:/c" * (beta != 0) + " --no-conjugate" * (not conjugate)
    result = compute(f"gram in.h5:/a {options} --memory 6M --verify" + " --column-major" * column_major)
    exact = gram_by_numpy(wide(a), of, conjugate, triangle, alpha, beta, wide(c) * (beta != 0))
    scale = abs(alpha) * norm(a, (-2, -1)) ** 2 + abs(beta) * norm(c, (-2, -1))
    assert_close(transposed(result) if column_major else result, exact, (-2, -1), scale)


@pytest.mark.parametrize("n", [31, 32, 33, 65, 127, 129, 300])
def test_a_full_gram_matrix_is_exactly_hermitian(n):
    a = wide(save("in.h5", noise((2, 50, n))))
    result = compute("gram in.h5 --verify")
    assert_close(result, transposed(a).conj() @ a, (1, 2))
    assert np.array_equal(result, transposed(result).conj())


def test_beta_zero_ignores_nan_in_what_is_added():
    a, x = save("in.h5", noise((3, 4, 4)), "a"), save("in.h5", noise((3, 4), seed=1))
    save("in.h5", np.full((4, 4), np.nan, np.float32), "nan")
    exact = (wide(a) @ x[..., None])[..., 0]
    assert_close(compute("gemv in.h5:/a in.h5:/x --y in.h5:/nan[0] --beta 0 --verify"), exact)
    exact = np.tril(transposed(wide(a)).conj() @ a)
    assert_close(compute("gram in.h5:/a --c in.h5:/nan --beta 0 --triangle lower --verify"), exact, (1, 2))


@gpu
def test_a_sum_of_nothing_leaves_beta_times_what_is_added():
    save("in.h5", np.ones((3, 4, 0)), "a")
    save("in.h5", np.ones((3, 0)))
    c = save("in.h5", np.eye(4) + 1, "c")
    assert np.array_equal(compute("gemv in.h5:/a in.h5:/x --y in.h5:/c[:3] --beta 2 --verify"), 2 * c[:3])
    assert np.array_equal(compute("gram in.h5:/a --of rows --c in.h5:/c --beta 2 --verify"), [2 * c] * 3)
    assert compute("gram in.h5:/a --verify").shape == (3, 0, 0)


@gpu
def test_one_matrix_serves_many_vectors_and_keeps_all_bits_of_float32():
    save("in.h5", np.eye(3, dtype=np.float32) * 1024.5, "a")
    x = save("in.h5", np.arange(3 * 70000, dtype=np.float32).reshape(-1, 3) % 5)
    assert np.array_equal(compute("gemv in.h5:/a in.h5:/x"), 1024.5 * x)


@gpu
def test_a_matrix_far_taller_than_memory_is_summed_exactly():
    declare("in.h5", (2**25, 2), chunks=(2**18, 2), fillvalue=1)
    assert np.array_equal(compute("gram in.h5 --memory 8M --gaps fill"), np.full((2, 2), 2**25))


def test_the_widest_operand_decides_the_type():
    a = save("in.h5", np.arange(6, dtype=np.int16).reshape(2, 3), "a")
    x = save("in.h5", np.arange(3, dtype=np.int32))
    assert compute("gram in.h5:/a").dtype == np.float32
    assert compute("gemv in.h5:/a in.h5:/x").dtype == np.float64
    run("gemv in.h5:/a in.h5:/x --alpha 2j --precision single --split -o parts.h5")
    assert load("parts.h5", "result_imag").dtype == np.float32
    assert np.array_equal(load("parts.h5", "result_real") + 1j * load("parts.h5", "result_imag"), 2j * a @ x)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("gemv in.h5:/a in.h5:/x --op t", ["(2, 3, 4)", "(2, 4)"]),
        ("gemv in.h5:/a in.h5:/x --y in.h5:/x", ["(2, 3, 4)", "length 3"]),
        ("gemv in.h5:/a in.h5:/a[0]", ["broadcast", "(2, 3, 4)", "(3, 4)"]),
        ("gemv in.h5:/x[0] in.h5:/x", ["two axes"]),
        ("gemv in.h5:/a in.h5:/x --beta 2", ["--y"]),
        ("gemv in.h5:/a in.h5:/x --alpha 1+i", ["--alpha", "1-2j"]),
        ("gemv in.h5:/a in.h5:/x --alpha nan", ["--alpha"]),
        ("gemv in.h5:/a", ["X"]),
        ("gram in.h5:/a --c in.h5:/x", ["(4, 4)", "(2, 4)"]),
        ("gram in.h5:/a --alpha 2j", ["real", "--no-conjugate"]),
        ("gram in.h5:/a --axes 1", ["ROW,COLUMN"]),
        ("gram in.h5:/a --axes 1,-2", ["repeated"]),
        ("gram in.h5:/a --op t", ["--op"]),
        ("gram in.h5:/wide", ["16385", "16384"]),
    ],
)
def test_a_product_that_makes_no_sense_is_refused(command, words):
    save("in.h5", noise((2, 3, 4)), "a")
    save("in.h5", noise((2, 4)))
    declare("in.h5", (2, 16385), name="wide")
    refused(command + " -o out.h5", *words)


# The size of A's elements, alpha, the size of the addend's, and beta. Most products are out of range too.
BEYOND_SINGLE = [
    (1e15, 1e-50, 0, 0),
    (1e22, 1e-42, 1, 1),
    (1e-25, 1e50, 0, 0),
    (1e-11, 1, 1e30, 1e-50),
    (1e10, 1, 1e-30, 1e50),
]


@pytest.mark.parametrize(("dtype", "rows"), [("f4", 5), pytest.param("c8", 4500, marks=gpu)])
@pytest.mark.parametrize(("size", "alpha", "added", "beta"), BEYOND_SINGLE)
def test_scalars_beyond_single_precision_give_a_result_within_it(size, alpha, added, beta, dtype, rows):
    a = wide(save("in.h5", (size * wide(noise((2, rows, 3), dtype))).astype(dtype), "a"))
    c = wide(save("in.h5", (added * wide(noise((2, 3, 3), dtype, 1))).astype(dtype), "c"))
    save("in.h5", a[..., 0].astype(dtype), "x")
    save("in.h5", c[..., 0].astype(dtype), "y")
    scalars = f"--alpha {alpha} --beta {beta} --verify"
    scale = alpha * norm(a) ** 2 + beta * norm(c)

    result = compute(f"gram in.h5:/a --c in.h5:/c {scalars} --memory 400K")
    assert result.dtype == dtype
    assert_close(result, gram_by_numpy(a, "columns", True, "full", alpha, beta, c), (-2, -1), scale)
    exact = alpha * transposed(a).conj() @ a + beta * c
    result = compute(f"gemv in.h5:/a in.h5:/x --op c --y in.h5:/y {scalars}")
    assert_close(result, exact[..., 0], scale=scale)


@pytest.mark.parametrize("command", ["gram in.h5:/a", "gemv in.h5:/a in.h5:/x --op t"])
def test_no_bit_of_one_tall_matrix_depends_on_the_threads(command):
    save("in.h5", save("in.h5", noise((100000, 24), "f4"), "a")[:, 0], "x")
    assert_same_bits(compute(f"{command} --threads 4"), compute(f"{command} --threads 1"))


@pytest.mark.parametrize("triangle", ["full", "lower"])
def test_verify_finds_an_error_beside_a_large_c_with_a_small_beta(triangle):
    save("in.h5", noise((200, 9, 9), "f4"), "a")
    save("in.h5", 1e30 * noise((9, 9), "f4"), "c")
    job = f"gram in.h5:/a --c in.h5:/c --beta 1e-50 --triangle {triangle} --verify -o out.h5"
    refused(job, "--verify failed", code=1, fault="write 1 corrupt 3")
    run(job)
