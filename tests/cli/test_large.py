"""One large matrix, which cuSOLVER and cuBLAS take, or LAPACK and BLAS."""

import numpy as np
import pytest
from program import assert_same_bits, compute, load, noise, norm, report, run, save, wide
from programs import assert_agrees

pytestmark = pytest.mark.gpu
N = 420


def positive(dtype, n=N):
    root = wide(noise((2 * n, n), dtype))
    return (root.conj().T @ root).astype(dtype)


def is_vendors(facts):
    return any(name in facts["plan"] for name in ["LAPACK", "cuSOLVER"])


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_factors_and_solutions_agree_with_numpy(dtype):
    inputs = {"p": positive(dtype), "a": np.roll(positive(dtype), 7, 0), "b": noise((3, N, 2), dtype)}
    assert_agrees(
        "l = cholesky(p); x = solve(a, b); y = inv(a); w = eigvalsh(p); s = svdvals(a)",
        inputs,
        "--save l,x,y,w,s --verify",
    )


@pytest.mark.parametrize(
    "command", ["cholesky {}", "solve {} {}", "solve {} {} --assume positive --ridge 0.5", "qr {}"]
)
def test_the_bits_do_not_depend_on_the_threads(command):
    a = positive("c8", 600)
    if "cholesky" in command or "positive" in command:
        a[np.triu_indices(600, 1)] = np.nan
    save("in.h5", a, "a")
    save("in.h5", noise((600, 300)), "b")
    job = command.format("in.h5:/a", "in.h5:/b")
    assert is_vendors(report(f"{job} --threads 1 --verify -o one.h5"))
    assert_same_bits(compute(f"{job} --threads 5"), load("one.h5"))


@pytest.mark.parametrize("command", ["cholesky {}", "solve {} {}", "solve {} {} --assume positive"])
def test_a_large_matrix_fails_as_a_small_one_does(command):
    a = np.array([positive("f8")] * 4)
    a[0, -1, 0] = np.nan
    a[1, 300] = a[1, :, 300] = 0
    a[2, 200], a[2, :, 200] = a[2, 100] / 3, a[2, :, 100] / 3
    a[2, 200, 200] = a[2, 100, 100] / 9
    scales = np.geomspace(1e-20, 1e20, N)
    a[3] *= scales * scales[:, None]
    save("in.h5", a, "a")
    save("in.h5", scales, "b")
    assert is_vendors(report(command.format("in.h5:/a", "in.h5:/b") + " --verify -o out.h5", code=1))
    assert load(name="result_failed").tolist() == [0, 1, 2]
    assert np.isnan(load()[:3]).all()
    assert np.isfinite(load()[3]).all()


@pytest.mark.parametrize("assume", ["general", "positive"])
def test_a_large_system_fails_only_if_it_would_have_no_correct_digit(assume):
    second = 2 * np.eye(N) - np.eye(N, k=1) - np.eye(N, k=-1)
    save("in.h5", np.array([second, second @ second], "f4"), "a")
    save("in.h5", np.ones(N, "f4"), "b")
    x = compute(f"solve in.h5:/a in.h5:/b --assume {assume}", code=1)
    assert load(name="result_failed").tolist() == [1]
    np.testing.assert_allclose(x[0], np.linalg.solve(second, np.ones(N)), 0.01)


def test_a_column_of_b_that_is_not_finite_spoils_no_other():
    save("in.h5", positive("f4"), "a")
    b = noise((N, 3), "f4")
    b[-1, 1] = np.inf
    save("in.h5", b, "b")
    x = compute("solve in.h5:/a in.h5:/b", code=1)
    assert np.isnan(x[:, 1]).all()
    assert np.isfinite(x[:, ::2]).all()


@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize("command", ["eigh", "svd"])
def test_vectors_have_our_phases_at_any_scale(command, dtype):
    a = positive(dtype, 300) * np.finfo(dtype).tiny * 1e6
    save("in.h5", np.array([a, a * np.nan]))
    run(f"{command} in.h5 --largest 9 --verify -o out.h5", 1)
    assert load(name="result_failed").tolist() == [1]
    vectors = load(name="result_vectors" if command == "eigh" else "result_u")[0]
    pivots = vectors[(abs(vectors) >= 0.99 * abs(vectors).max(0)).argmax(0), range(9)]
    assert (pivots.real > 0).all()
    assert (pivots.imag == 0).all()


def test_the_command_multiplies_large_matrices_that_are_stored_transposed():
    a, b = save("in.h5", noise((1100, 300)), "a"), save("in.h5", noise((1030, 300), seed=1), "b")
    stored = compute("matmul in.h5:/a in.h5:/b --op-a c --column-major --verify")
    assert norm(stored.T - a.conj() @ b.T) < 1e-7 * norm(a) * norm(b)


def test_a_product_has_the_same_bits_whether_its_tiles_are_copied_or_not():
    a, b = save("in.h5", noise((1100, 300), "f8"), "a"), save("in.h5", noise((300, 1028), "f8", 1), "b")
    job = "eval 'a @ b' a=in.h5:/a b=in.h5:/b"
    whole = compute(job)
    assert norm(whole - a @ b) < 1e-15 * norm(a) * norm(b)
    assert_same_bits(compute(f"{job} --memory 28M"), whole)


def test_a_product_has_the_same_bits_in_little_memory():
    a, b = save("in.h5", noise((1100, 300)), "a"), save("in.h5", noise((1030, 300), seed=1), "b")
    job = "eval 'a @ b.conj().T' a=in.h5:/a b=in.h5:/b"
    whole = compute(job)
    assert norm(whole - a @ b.conj().T) < 1e-7 * norm(a) * norm(b)
    assert_same_bits(compute(f"{job} --memory 28M --verify"), whole)
