"""Determinants, exponentials, triangular systems and the rest of `linalg`, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg
from program import TYPES, assert_same_bits, load, noise, norm, refused, run, transposed, wide
from programs import assert_agrees, command_for, refusal, results

from scripts import assert_like, compare, package


def evaluated(text, options="--verify", **inputs):
    run(f"{command_for(text, inputs)} {options} -o out.h5 --force")
    return results()


def eps(dtype):
    return np.finfo(dtype).eps


def adjoint(values):
    return transposed(values).conj()


def positive(shape, dtype, seed):
    factor = noise(shape, dtype, seed)
    return (factor @ adjoint(factor) / shape[-1] + np.eye(shape[-1])).astype(dtype)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", TYPES)
def test_determinants_of_every_method_agree_with_numpy(dtype):
    # This keeps them near 1.
    spread = np.e / (2 if np.dtype(dtype).kind == "c" else 1)
    inputs = {
        f"a{n}": noise((3 if n < 100 else 1, 7 if n < 100 else 1, n, n), dtype, n)
        / dtype(np.sqrt(n / spread))
        for n in (1, 3, 7, 16, 29, 40, 130, 520)
    }
    text = "\n".join(f"d{name} = det({name}); s{name}, l{name} = slogdet({name})" for name in inputs)
    found = evaluated(text, **inputs)
    for name, a in inputs.items():
        sign, logarithm = np.linalg.slogdet(wide(a))
        allowed = 4 * eps(dtype) * (np.linalg.cond(wide(a), "fro") + abs(logarithm))
        assert (found["d" + name].dtype, found["l" + name].dtype) == (a.dtype, a.real.dtype)
        assert np.all(abs(found["l" + name] - logarithm) <= allowed)
        assert np.all(abs(found["s" + name] - sign) <= allowed)
        exact = sign * np.exp(logarithm)
        assert np.all(abs(found["d" + name] - exact) <= allowed * abs(exact) + np.finfo(dtype).tiny)


def test_singular_matrices_are_no_failures_and_pivots_may_span_the_range():
    a = np.float32([[[3, 7, 1], [5, 2, 9], [3, 7, 1]], np.zeros((3, 3)), np.diag([1e30, 1e30, -1e-35])])
    found = evaluated(
        "d = det(a); s, l = slogdet(a); e = det(a[:, :0, :0]); w = scipy.linalg.det(a * 1e4)", a=a
    )
    np.testing.assert_allclose(found["d"], [0, 0, -1e25], rtol=1e-6)
    np.testing.assert_allclose(found["l"], [-np.inf, -np.inf, np.log(1e25)], rtol=1e-6)
    assert (found["s"].tolist(), found["e"].tolist(), found["w"].dtype) == ([0, 0, -1], [1, 1, 1], np.float64)


def test_a_matrix_with_an_infinity_has_no_finite_condition_number():
    a = noise((3, 4, 4), "f8")
    a[1, 2, 3] = np.inf
    found = evaluated("c = stack([cond(a, -1), cond(a, -inf), cond(a, 1)])", a=a)["c"]
    assert np.isfinite(found[:, ::2]).all()
    assert np.isposinf(found[:, 1]).all()


def test_the_determinant_of_a_triangle_is_exact_where_numpys_or_scipys_is():
    upper = np.triu(noise((2, 100, 100), "c16"))
    found = evaluated("n = det(upper); s = scipy.linalg.det(lower)", upper=upper, lower=upper.mT.copy())
    for name in "ns":
        np.testing.assert_allclose(found[name], np.diagonal(upper, 0, 1, 2).prod(1), rtol=1e-12)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", TYPES)
def test_exponentials_agree_with_scipy_at_any_norm(dtype):
    scales = np.array([0, 1e-9, 0.01, 0.3, 1, 4, 12])[:, None, None]
    inputs = {
        f"a{n}": (noise((7, n, n), dtype, n) * scales / n**0.5).astype(dtype) for n in (1, 3, 10, 24, 37)
    }
    found = evaluated("\n".join(f"e{name} = scipy.linalg.expm({name})" for name in inputs), **inputs)
    for name, a in inputs.items():
        exact = scipy.linalg.expm(wide(a))
        assert found["e" + name].dtype == dtype
        allowed = (8 * eps(dtype) + 1e-13) * np.maximum(norm(a), 1) * norm(exact)
        assert np.all(norm(found["e" + name] - exact) <= allowed)


@pytest.mark.parametrize("n", [3, 30])
def test_an_exponential_keeps_small_rates_beside_large_ones(n):
    rates = np.resize(np.float32([-1e8, -1, -30]), n)
    a = np.stack([np.diag(rates), np.diag(rates), np.full((n, n), np.nan, np.float32)])
    a[1, 0, 1] = 1e8
    found = evaluated("scipy.linalg.expm(a)", a=a)["result"]
    np.testing.assert_allclose(np.diagonal(found[:2], 0, 1, 2), [np.exp(rates)] * 2, rtol=3e-5)
    np.testing.assert_allclose(found[1, 0, 1], np.exp(-1), rtol=1e-5)
    assert np.isnan(found[2]).all()


@pytest.mark.gpu
@pytest.mark.parametrize(("dtype", "n"), list(zip(TYPES, [5, 70, 45, 9], strict=True)))
def test_triangular_systems_read_one_triangle(dtype, n):
    a = noise((3, 1, n, n), dtype) / n + np.eye(n, dtype=dtype) * 2
    text = """
        from scipy.linalg import solve_triangular
        upper = solve_triangular(a, b)
        lower = solve_triangular(a, b, lower=True, unit_diagonal=True)
        adjoint = solve_triangular(a, b[0], 'C', True)
        vector = solve_triangular(a[0, 0], b[0, :, 0].real, trans=1)
    """
    assert_agrees(text.replace("\n        ", "\n"), {"a": a, "b": noise((2, n, 19), dtype, 1)}, "--verify")


def test_a_zero_on_the_diagonal_fails_only_its_own_systems():
    a = np.stack([np.eye(3), np.diag([1.0, 0, 1])])
    run(command_for("scipy.linalg.solve_triangular(a, b)", {"a": a, "b": np.ones((3, 2))}) + " -o out.h5", 1)
    assert (load()[0] == 1).all()
    assert np.isnan(load()[1]).all()


@pytest.mark.gpu
def test_the_bits_dont_depend_on_the_slabs():
    inputs = {"a": noise((900, 6, 6)), "c": noise((40, 26, 26)) / 4, "b": noise((6, 30000))}
    text = "d = det(a); e = scipy.linalg.expm(a); f = scipy.linalg.expm(c); w = eigvals(c)\n"
    text += "x = scipy.linalg.solve_triangular(a[0], b)"
    whole, cut = (evaluated(text, options, **inputs) for options in ("", "--memory 1M"))
    for name, values in whole.items():
        assert_same_bits(cut[name], values)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize(("kind", "lower"), [(1, True), (1, False), (2, True), (3, False)])
def test_generalised_eigenproblems_have_scipys_normalisation(dtype, kind, lower):
    a, b = noise((4, 6, 6), dtype), positive((6, 6), dtype, 1)
    b += np.triu(a[0], 1) if lower else np.tril(a[0], -1)
    arguments = f"a, b, lower={lower}, type={kind}"
    text = f"w, v = scipy.linalg.eigh({arguments})\n"
    text += f"u = scipy.linalg.eigvalsh({arguments}, subset_by_index=[1, 3])"
    found = evaluated(text, a=a, b=b)
    values, vectors = scipy.linalg.eigh(wide(a), wide(b), lower=lower, type=kind)
    phases = (vectors.conj() * found["v"]).sum(-2, keepdims=True)
    np.testing.assert_allclose(found["w"], values, atol=200 * eps(dtype))
    np.testing.assert_allclose(found["u"], values[:, 1:4], atol=200 * eps(dtype))
    np.testing.assert_allclose(found["v"], vectors * phases / abs(phases), atol=500 * eps(dtype))


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", TYPES)
def test_eig_gives_complex_pairs(dtype):
    a = noise((5, 7, 7), dtype)
    found = evaluated("w, v = eig(a); u = eigvals(a)", a=a)
    assert found["w"].dtype == found["v"].dtype == np.result_type(dtype, np.complex64)
    np.testing.assert_allclose(a @ found["v"], found["v"] * found["w"][:, None], atol=100 * eps(dtype))
    np.testing.assert_allclose(norm(found["v"], -2), 1, atol=10 * eps(dtype))
    distances = abs(found["u"][:, None] - np.linalg.eigvals(a)[..., None])
    assert distances.min(-1).max() < 200 * eps(dtype)


def test_eig_fails_for_a_matrix_that_is_not_finite():
    run(command_for("eigvals(a)", {"a": np.array([np.eye(2), [[1, np.inf], [0, 1]]])}) + " -o out.h5", 1)
    np.testing.assert_array_equal(load().real, [[1, 1], [np.nan, np.nan]])


@pytest.mark.parametrize("dtype", [np.float32, np.complex128, np.int64])
def test_powers_ranks_and_condition_numbers_agree_with_numpy(dtype):
    a = (noise((6, 4, 4), dtype) + 6 * np.eye(4)).astype(dtype)
    low = np.round(noise((6, 7, 2), np.float32) * 4).astype(dtype) @ a[:, :2].real.round()
    lines = [f"p{i} = matrix_power(a, {n})" for i, n in enumerate([0, 1, 2, 3, 6, -1, -5])]
    orders = [None, 2, -2, 1, -1, "inf", "-inf", "'fro'", "'nuc'"]
    lines += [f"c{i} = cond(a, {p})" for i, p in enumerate(orders)]
    ranks = ["low", "low, 9.0", "a, a[:, 0, 0].real", "a, rtol=0.7", "low @ low.mT.conj(), hermitian=True"]
    lines += [f"r{i} = matrix_rank({arguments})" for i, arguments in enumerate([*ranks, "a[0, 0]"])]
    assert_agrees("\n".join(lines), {"a": a, "low": low}, "--verify")


def test_the_condition_of_a_singular_matrix_is_infinite():
    a = np.array([[[1, 2], [2, 4]], [[0, 0], [0, 0]], [[1e-30, 2e-30], [3, 4]], [[1, np.nan], [0, 1]]])
    found = evaluated("one = cond(a, 1); two = cond(a[1])", a=a)
    np.testing.assert_allclose(found["one"], np.linalg.cond(a, 1), rtol=1e-12)
    assert found["two"] == np.inf


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
@pytest.mark.parametrize(
    "text",
    [
        "det(a)",
        "slogdet(a)[0]",
        "slogdet(a)[1]",
        "eigvals(a)",
        "eig(a)[1]",
        "expm(a)",
        "solve_triangular(a, a)",
    ],
)
def test_verify_finds_one_wrong_value(text, dtype):
    program = f"from scipy.linalg import expm, solve_triangular\n{text}"
    command = command_for(program, {"a": noise((2000, 5, 5), dtype) + np.eye(5, dtype=dtype)})
    refused(f"{command} --verify -o out.h5", "--verify failed", code=1, fault="write 1 corrupt 3")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("det(a)", "det needs square matrices"),
        ("scipy.linalg.expm(a)", "expm needs square matrices"),
        ("matrix_power(a, 2)", "needs square matrices"),
        ("cond(a, 1)", "needs square matrices"),
        ("eig(a)", "must be square"),
        ("scipy.linalg.solve_triangular(a[:, :3], a.T)", "as many rows"),
        ("scipy.linalg.solve_triangular(a[:, :3], a, trans=3)", "take one of 0, 1, 2"),
        ("scipy.linalg.eigh(a[:, :3], a[:2, :2])", "of one order"),
        ("scipy.linalg.eigh(a[:, :3], subset_by_index=[1, 3])", "below 3"),
    ],
)
def test_misfits_are_refused(text, words):
    assert words in refusal(text, {"a": noise((3, 4))})


def test_scripts_stream_them_with_the_types_of_numpy_and_scipy():
    text = """
        import numpy as np, scipy.linalg as sl
        d, wide_d, logarithm = np.linalg.det(a), sl.det(k.astype(int)), np.linalg.slogdet(k).logabsdet
        e, p = sl.expm(k / 16), np.linalg.matrix_power(k, 9)
        rank, c = np.linalg.matrix_rank(a), np.linalg.cond(s, 1)
        x, y = sl.solve_triangular(k, k[0], lower=True), sl.solve_triangular(s, a[0], "T")
        w = sl.eigh(a[0], s[0], eigvals_only=True)
        short = sl.solve(k.astype(np.int16), k.astype(np.float32))
        real, turned = np.sort(np.linalg.eigvals(s)), np.linalg.eig(a[..., :2, :2] * 0 + [[0, 1], [-1, 0]])[0]
        try:
            sl.eigh(a[0], -s[0])
            caught = d * 0
        except np.linalg.LinAlgError:
            caught = d
    """
    inputs = {"a": noise((5, 3, 3), np.float32), "s": positive((5, 3, 3), np.float32, 1)}
    k = np.int16([[4, 1, 0], [2, 5, 1], [0, 3, 6]])
    saved = "d wide_d logarithm e p rank c x y w short real turned caught"
    assert set(compare(text, saved, k=k, **inputs)) <= {"numpy.sort"}


def test_systems_without_unknowns_or_without_right_hand_sides_have_empty_solutions():
    h5crunch = package()
    solve, a = h5crunch.linalg.solve, positive((2, 260, 260), np.complex64, 1)
    for matrices, sides in [(a[:, :0, :0], a[:, :0, :2]), (a[0], a[:, :, :0])]:
        # Memory that a failed system has left behind must not count as the outcome.
        with pytest.raises(np.linalg.LinAlgError):
            np.asarray(solve(h5crunch.asarray(a[0] * 0), h5crunch.asarray(a[..., :1])))
        assert np.asarray(solve(h5crunch.asarray(matrices), h5crunch.asarray(sides))).shape == sides.shape


def test_scipys_qr_takes_short_integers_in_single_precision():
    compare("import scipy.linalg; q, r = scipy.linalg.qr(k)", "q r", k=np.int16([[4, 1], [2, 5], [0, 3]]))


@pytest.mark.parametrize(("shape", "dtype"), [((3, 8), "f8"), ((8, 3), "f4")])
def test_a_least_squares_problem_never_gets_the_factors_of_another_of_its_shape(shape, dtype):
    a, b = noise((12, *shape), dtype, 1), noise((12, shape[0]), dtype, 2)
    expected = np.stack([np.linalg.lstsq(*system)[0] for system in zip(a, b, strict=True)])
    in_one_pass = evaluated("x = lstsq(a, b)[0] + lstsq(c, b)[0]", "", a=a[0], b=b[0], c=a[1])["x"]
    assert_like(in_one_pass, expected[0] + np.linalg.lstsq(a[1], b[0])[0])
    h5crunch = package()
    for matrix, side, x in zip(a[:2], b, expected, strict=False):
        assert_like(np.asarray(h5crunch.linalg.lstsq(h5crunch.asarray(matrix), side)[0]), x)
    loop = "import numpy as np; x = np.stack([np.linalg.lstsq(a[i], b[i])[0] for i in range(len(a))])"
    compare(loop, "x", a=a, b=b)
