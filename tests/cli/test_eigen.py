"""eigh, svd and lstsq, against LAPACK through SciPy."""

import os
import signal
from itertools import product

import numpy as np
import pytest
from program import (
    TYPES,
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
    start,
    transposed,
    wide,
)
from programs import assert_agrees, command_for, results
from scipy import linalg


def adjoint(values):
    return transposed(values).conj()


def spectra(n, dtype):
    """Random, repeated, clustered, graded either way, of low rank, and zero."""
    epsilon, steps = np.finfo(dtype).eps, np.linspace(0, 1, n)
    yield noise(n, "f8", n)
    yield from [np.round(3 * steps), 1 + 10 * epsilon * np.arange(n), epsilon**steps, epsilon ** (3 * steps)]
    yield from [steps < 0.3, 0 * steps]


def awkward(rows, columns, dtype, is_hermitian=False):
    """A batch, and the exponent of each item. The last ones lie at the ends of the range."""
    n, limits = min(rows, columns), np.finfo(dtype)
    u = np.linalg.qr(wide(noise((rows, n), dtype)))[0]
    v = u if is_hermitian else np.linalg.qr(wide(noise((columns, n), dtype, 1)))[0]
    items = [(u * values) @ adjoint(v) for values in spectra(n, dtype)]
    i, j = np.indices((rows, columns))
    wilkinson = (abs(i - j) == 1) + (i == j) * abs(i - n // 2)
    grading = limits.eps ** ((i + j) / n)
    items += [wilkinson, 0 * i + 1, items[0] * grading, items[0] * grading[::-1, ::-1], i == j + 1]
    exponents = [0] * len(items) + [limits.maxexp - 4, limits.minexp + limits.nmant]
    return np.array([*items, items[0], items[0]], dtype), np.array(exponents)


def saved(rows, columns, dtype, is_hermitian=False):
    """Returns the batch without its exponents, and their powers."""
    a, exponents = awkward(rows, columns, dtype, is_hermitian)
    powers = np.ldexp(1.0, exponents)
    stored = save("in.h5", (a * powers[:, None, None]).astype(dtype))
    return (stored / powers[:, None, None]).astype(dtype), powers[:, None]


def errors(a, u, values, vh):
    """The residual and the two skews."""
    u, vh, identity = wide(u), wide(vh), np.eye(len(values))
    return [
        norm(u * values @ vh - a) / (norm(a) or 1),
        norm(adjoint(u) @ u - identity),
        norm(vh @ adjoint(vh) - identity),
    ]


def assert_like_lapack(ours, theirs, dtype):
    """LAPACK happens to be exact on some items, so each is held to its worst over the batch."""
    assert np.all(np.array(ours) <= 4 * np.maximum(np.max(theirs, 0), 2 * np.finfo(dtype).eps))


def assert_ruled_phases(vectors):
    sizes = abs(vectors)
    first = np.argmax(sizes >= 0.99 * sizes.max(-2, keepdims=True), -2)
    pivots = np.take_along_axis(vectors, first[..., None, :], -2)
    assert np.all((pivots.real > 0) & (pivots.imag == 0))


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("n", "dtype"), [*product([1, 2, 3, 5, 16, 33, 70], TYPES), (300, "f4"), (150, "c16")]
)
def test_eigh_is_as_accurate_as_lapack(n, dtype):
    a, powers = saved(n, n, dtype, is_hermitian=True)
    a = np.tril(a, -1) + adjoint(np.tril(a, -1)) + a.real * np.eye(n, dtype=a.real.dtype)
    values, vectors = compute("eigh in.h5 --verify"), load(name="result_vectors")
    assert (values.dtype, vectors.dtype) == (a.real.dtype, dtype)
    assert np.all(np.diff(values) >= 0)
    assert_ruled_phases(vectors)
    ours = [errors(m, v, w, adjoint(v)) for m, w, v in zip(a, values / powers, vectors, strict=True)]
    theirs = [
        errors(m, v, w, adjoint(v)) for m in a for w, v in [linalg.eigh(m, driver="evd" if n > 1 else "ev")]
    ]
    assert_like_lapack(ours, theirs, dtype)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        *product([(1, 6), (3, 3), (9, 4), (7, 20), (700, 12), (64, 65)], TYPES),
        ((300, 300), "f8"),
        ((9000, 3), "f4"),
        ((130, 170), "c8"),
    ],
)
def test_svd_is_as_accurate_as_lapack(shape, dtype):
    a, powers = saved(*shape, dtype)
    values, u, vh = compute("svd in.h5 --verify"), load(name="result_u"), load(name="result_vh")
    assert np.all(np.diff(values) <= 0)
    assert np.all(values >= 0)
    assert_ruled_phases(u)
    ours = [errors(*item) for item in zip(a, u, values / powers, vh, strict=True)]
    assert_like_lapack(ours, [errors(m, *linalg.svd(m, False)) for m in a], dtype)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    ("shape", "columns"),
    [((1, 1), 1), ((6, 6), 2), ((500, 9), 3), ((5, 12), 2), ((40, 7), 30), ((300, 130), 1)],
)
def test_lstsq_finds_lapacks_rank_and_solution(shape, columns, dtype):
    rows, n = shape
    ranks = [min(shape), min(shape) // 2, 0, min(shape), min(shape) - 1]
    a = [wide(noise((rows, rank), dtype, 1)) @ wide(noise((rank, n), dtype, 2)) for rank in ranks]
    b, limits = noise((5, rows, columns), dtype, 3), np.finfo(dtype)
    powers = np.ldexp(1.0, [0, 0, 0, limits.maxexp - 8, limits.minexp + limits.nmant])[:, None, None]
    save("in.h5", (a * powers).astype(dtype), "a")
    save("in.h5", (b * powers).astype(dtype), "b")
    x = compute(f"lstsq in.h5:/a in.h5:/b --rcond {limits.eps * max(shape)} --verify")
    assert load(name="result_rank").dtype == np.int64
    assert load(name="result_rank").tolist() == ranks
    for own, matrix, sides in zip(x, a, b, strict=True):
        exact, _, rank, values = linalg.lstsq(matrix, wide(sides), 1e-10)
        condition = values[0] / values[rank - 1] if rank else 0
        assert norm(own - exact) <= 8 * limits.eps * condition * (
            norm(exact) + condition * norm(sides) / (values[0] or 1)
        )


@pytest.mark.gpu
@pytest.mark.parametrize("command", ["eigh", "svd"])
@pytest.mark.parametrize("n", [6, 520])
def test_a_part_of_the_results_is_that_of_the_whole(command, n):
    save("in.h5", noise((2, n, n), "f4"))
    whole, vectors = compute(f"{command} in.h5"), load(name=names()[1])
    kept = slice(n - 2, n) if command == "eigh" else slice(2)
    assert_same_bits(compute(f"{command} in.h5 --largest 2 --verify"), whole[:, kept])
    assert_same_bits(load(name=names()[1]), vectors[..., kept])
    values = compute(f"{command} in.h5 --largest 2 --values-only --verify")
    assert names() == ["result"]
    np.testing.assert_allclose(values, whole[:, kept], rtol=1e-5)


@pytest.mark.parametrize("command", ["eigh in.h5:/a", "svd in.h5:/a", "lstsq in.h5:/a in.h5:/b"])
def test_column_major_transposes_every_matrix(command):
    a, b = save("in.h5", noise((3, 5, 5)), "a"), save("in.h5", noise((3, 5, 2)), "b")
    compute(command)
    usual = results()
    save("flipped.h5", transposed(a), "a")
    save("flipped.h5", transposed(b), "b")
    compute(command.replace("in.h5", "flipped.h5") + " --column-major")
    for name, values in results().items():
        assert_same_bits(transposed(values).copy() if values.ndim == 3 else values, usual[name])


@pytest.mark.gpu
@pytest.mark.parametrize("command", ["eigh in.h5:/a", "svd in.h5:/a", "lstsq in.h5:/a in.h5:/b"])
@pytest.mark.parametrize("n", [4, 513])
def test_an_item_that_is_not_finite_fails_alone(command, n):
    a = noise((3, n, n), "f4")
    a[1, 2, 0] = np.inf
    save("in.h5", a, "a")
    save("in.h5", noise((3, n), "f4"), "b")
    assert report(f"{command} --verify -o out.h5", code=1)["failed"] == 1
    found = results()
    assert found.pop("result_failed").tolist() == [1]
    assert found.pop("result_rank", [0, -1])[1] == -1
    for values in found.values():
        assert np.isnan(values[1]).all()
        assert np.isfinite(values[::2]).all()


def test_eigh_ignores_the_upper_triangle():
    a = save("in.h5", noise((3, 5, 5)))
    save("other.h5", np.where(np.tri(5, dtype=bool), a, np.nan))
    assert_same_bits(compute("eigh other.h5 --verify"), compute("eigh in.h5"))


@pytest.mark.gpu
@pytest.mark.parametrize(("batch", "columns"), [((4,), 3), ((), 3), ((4,), 300), ((), 20000)])
def test_a_masked_column_spoils_only_itself(batch, columns):
    a, b = noise((*batch, 30, 4), "f4"), noise((4, 30, columns), "f4")
    b[1, 7, 0], b[2, :, 2] = np.nan, np.inf
    expected = np.linalg.pinv(wide(a)) @ np.nan_to_num(b, posinf=0)
    expected[1, :, 0] = expected[2, :, 2] = np.nan
    program = command_for("lstsq(a, b)[0]", {"a": a, "b": b})
    for command in ["lstsq in.h5:/a in.h5:/b", program + " --memory 2M"]:
        assert report(f"{command} --verify -o out.h5 --force")["failed"] == 0
        np.testing.assert_allclose(np.where(np.isinf(load()), np.nan, load()), expected, atol=1e-6)


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=pytest.mark.gpu), "c8"])
@pytest.mark.parametrize(("batch", "columns"), [((), 1), ((3,), 2), ((), 40)])
@pytest.mark.parametrize("options", ["", "--precision single", "--rcond 1e-9"])
def test_lstsq_of_single_precision_finds_numpys_trend(options, batch, columns, dtype):
    t = 1980 + np.arange(480) / 12
    a = save("in.h5", np.stack([np.ones(480), t], 1).astype(dtype), "a")
    b = save(
        "in.h5", ((247.4 + 0.02 * t)[:, None] + noise((*batch, 480, columns), dtype) / 99).astype(dtype), "b"
    )
    x = compute(f"lstsq in.h5:/a in.h5:/b {options} --verify")
    assert x.dtype == dtype
    assert np.all(load(name="result_rank") == 2)
    for own, sides in zip(x.reshape(-1, 2, columns), b.reshape(-1, 480, columns), strict=True):
        np.testing.assert_allclose(own, np.linalg.lstsq(a, sides, rcond=None)[0], rtol=3e-7)


@pytest.mark.parametrize("command", ["solve", "lstsq"])
def test_a_b_that_may_hold_vectors_or_matrices_is_refused_until_it_is_said_which(command):
    a, b = save("in.h5", noise((3, 3, 3), "f8"), "a"), save("in.h5", noise((3, 3), "f8", 1), "b")
    job = f"{command} in.h5:/a in.h5:/b"
    refused(f"{job} -o out.h5", "--vectors", "--matrices")
    refused(f"{job} --vectors --matrices -o out.h5", "exclude")
    np.testing.assert_allclose(compute(f"{job} --vectors"), np.linalg.solve(a, b[..., None])[..., 0])
    np.testing.assert_allclose(compute(f"{job} --matrices"), np.linalg.solve(a, b[None]))


def test_rcond_cuts_small_singular_values_off():
    save("in.h5", np.diag([1, 1e-3, 1e-6]), "a")
    save("in.h5", np.ones(3), "b")
    for option, rank in [("", 3), ("--rcond 1e-5", 2), ("--rcond 0.5", 1), ("--rcond 1e99", 0)]:
        x = compute(f"lstsq in.h5:/a in.h5:/b {option} --verify")
        np.testing.assert_allclose(x, np.where(np.arange(3) < rank, [1, 1e3, 1e6], 0))
        assert load(name="result_rank") == rank


@pytest.mark.parametrize("command", ["eigh in.h5:/a", "svd in.h5:/a", "svd in.h5:/a --values-only"])
def test_subnormal_matrices_are_decomposed(command):
    a = save("in.h5", (noise((3, 4, 4), "f4") * 1e-41).astype("f4"), "a")
    exact = np.linalg.eigvalsh(wide(a)) if "eigh" in command else np.linalg.svd(wide(a))[1]
    np.testing.assert_allclose(compute(command + " --verify"), exact, atol=2e-45)


@pytest.mark.parametrize(("rows", "n"), [(0, 0), (3, 0), (0, 3)])
def test_matrices_may_be_empty(rows, n):
    save("in.h5", np.ones((2, rows, n)), "a")
    save("in.h5", np.ones((2, rows)), "b")
    assert compute("svd in.h5:/a --verify").shape == (2, 0)
    assert compute("lstsq in.h5:/a in.h5:/b --verify").tolist() == [[0] * n] * 2
    assert load(name="result_rank").tolist() == [0, 0]


@pytest.mark.parametrize("columns", [2, 300])
@pytest.mark.parametrize("scale", [1, 1e-305, 1e307])
def test_a_program_finds_the_rank_that_numpy_does(columns, scale):
    a, b = noise((9, 4), "f8"), noise((9, columns), "f8")
    a[:, 1] = a[:, 0]
    assert_agrees("x, _, rank, s = lstsq(a, b, rcond=None)\np = pinv(a)", {"a": a * scale, "b": b * scale})
    assert_agrees(
        "x, _, rank, s = lstsq(a, b, rcond=None)\np = pinv(a)", {"a": a.astype("f4"), "b": b.astype("f4")}
    )


def test_what_cannot_be_decomposed_is_refused():
    save("in.h5", noise((2, 5, 3)), "a")
    save("in.h5", noise((2, 4)), "b")
    refused("eigh in.h5:/a -o out.h5", "square")
    refused("svd in.h5:/a --largest 4 -o out.h5", "--largest can be at most 3")
    refused("svd in.h5:/a --largest 0 -o out.h5", "--largest")
    refused("lstsq in.h5:/a in.h5:/b --vectors -o out.h5", "vectors of length 5")
    refused("lstsq in.h5:/a in.h5:/a --rcond -1 -o out.h5", "--rcond")


def test_openblas_keeps_no_threads_and_changes_no_bit():
    save("in.h5", noise((2, 600, 600), "f4"))
    threads = {}
    for allowed in ("1", "4"):
        job = f"eigh in.h5:/x --threads 1 -o {allowed}.h5"
        halt = f"write 1 signal {signal.SIGSTOP:d}"
        with start(job, fault=halt, env={"OPENBLAS_NUM_THREADS": allowed}) as process:
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            threads[allowed] = len(os.listdir(f"/proc/{process.pid}/task"))
            process.send_signal(signal.SIGCONT)
            process.communicate(timeout=120)
        assert process.returncode == 0
    assert threads["4"] == threads["1"]
    assert_same_bits(load("4.h5", "result_vectors"), load("1.h5", "result_vectors"))


def test_equal_matrices_have_equal_bits_on_every_worker():
    """It takes an OpenBLAS on OpenMP, where each thread has its own limit, to get this wrong."""
    save("in.h5", np.tile(noise((300, 300), "f8"), (8, 1, 1)))
    run("eigh in.h5 --threads 4 -o out.h5", env={"OMP_NUM_THREADS": "2"})
    vectors = load(name="result_vectors")
    assert_same_bits(vectors, np.tile(vectors[0], (8, 1, 1)))
