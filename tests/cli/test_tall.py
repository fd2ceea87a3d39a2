"""qr in every mode, and tall or wide matrices that stream through qr, svd and lstsq."""

import numpy as np
import pytest
import xarray
from program import HAS_MPI, assert_same_bits, compute, load, names, noise, norm, report, run, save, wide
from programs import assert_agrees

import scripts

gpu = pytest.mark.gpu
MPI = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3"]


def assert_orthonormal(q):
    assert abs(wide(q).conj().mT @ wide(q) - np.eye(q.shape[-1])).max() < 40 * np.finfo(q.dtype).eps


def assert_product(factors, a):
    product = np.linalg.multi_dot([wide(factor) for factor in factors])
    assert norm(product - a) < 40 * np.finfo(a.dtype).eps * norm(a)


def of_rank(rank, shape, dtype):
    return (noise((shape[0], rank), dtype) @ noise((rank, shape[1]), dtype, 1)).astype(dtype)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((2, 7, 4), "c16"),
        ((5, 5), "f8"),
        ((3, 8), "c8"),
        pytest.param((1100, 3), "f4", marks=gpu),
        ((4, 0), "f8"),
    ],
)
def test_every_mode_of_qr_is_numpys_or_scipys(shape, dtype):
    text = """
        import numpy as np
        import scipy.linalg
        q, r = np.linalg.qr(a)
        whole_q, whole_r = np.linalg.qr(a, "complete")
        alone = np.linalg.qr(a, "r")
        h, tau = np.linalg.qr(a, "raw")
        one = a[0] if a.ndim > 2 else a
        full_q, full_r = scipy.linalg.qr(one)
        thin_q, thin_r = scipy.linalg.qr(one, mode="economic")
        (tall_r,) = scipy.linalg.qr(one, mode="r")
        (packed, factors), top = scipy.linalg.qr(one, mode="raw")
    """
    saved = "q r whole_q whole_r alone h tau full_q full_r thin_q thin_r tall_r packed factors top"
    assert not scripts.compare(text, saved, "--verify", a=noise(shape, dtype))


@pytest.mark.parametrize("rows", [6, pytest.param(40_000, marks=gpu)])
def test_qr_has_lapacks_signs_where_elements_are_exactly_zero(rows):
    t = np.arange(rows) / rows
    a = np.stack(
        [np.vander(t, 4), np.eye(rows, 4), -np.eye(rows, 4), noise((rows, 4), "f8"), np.zeros((rows, 4))]
    )
    a[3, :, 1] = 0
    assert_agrees("q, r = qr(a)", {"a": a}, "--verify")


@pytest.mark.parametrize("shape", [(600, 300), pytest.param((4200, 260), marks=gpu)])
def test_a_library_factors_many_columns_to_the_same_signs(shape):
    assert_agrees("q, r = qr(a)", {"a": noise(shape, "c16")}, "--verify")


@pytest.mark.parametrize("layout", ["", "--column-major"])
@pytest.mark.parametrize(
    "shape",
    [pytest.param((30_000, 12), marks=gpu), pytest.param((9001, 40), marks=gpu), (12, 30_000), (50, 12)],
)
def test_the_commands_factor_a_matrix_of_low_rank(shape, layout):
    a = of_rank(5, shape, "c8")
    save("in.h5", a.T if layout else a)

    def factor(name):
        return load(name=name).T if layout else load(name=name)

    compute(f"qr in.h5 {layout} --verify")
    q, r = factor("result"), factor("result_r")
    assert_orthonormal(q)
    assert_product([q, r], a)
    assert (np.tril(r, -1) == 0).all()
    assert (r.diagonal().real >= 0).all()
    assert (r.diagonal().imag == 0).all()

    s = compute(f"svd in.h5 {layout} --verify")
    u, vh = factor("result_u"), factor("result_vh")
    assert_orthonormal(u)
    assert_orthonormal(vh.T)
    assert_product([u, np.diag(s), vh], a)
    pivots = u[(abs(u) >= 0.99 * abs(u).max(0)).argmax(0), range(len(s))]
    assert (pivots.real > 0).all()
    assert (pivots.imag == 0).all()
    assert_same_bits(compute(f"svd in.h5 {layout} --largest 3"), s[:3])
    assert_same_bits(factor("result_u"), u[:, :3])


@pytest.mark.parametrize("shape", [pytest.param((40_000, 6), marks=gpu), (6, 40_000)])
@pytest.mark.parametrize("sides", [(), (3,), (20,)])
def test_least_squares_of_a_long_matrix_of_low_rank(shape, sides):
    a, b = of_rank(4, shape, "f8"), noise((shape[0], *sides), "f8", 2)
    assert_agrees("x, _, rank, s = lstsq(a, b)", {"a": a, "b": b}, "--save x,s --verify", 1e-11)
    x = compute("lstsq in.h5:/a in.h5:/b --verify")
    np.testing.assert_allclose(x, np.linalg.lstsq(a, b)[0], rtol=0, atol=1e-11 * abs(x).max())
    assert load(name="result_rank") == 4


def test_a_column_of_b_that_is_not_finite_spoils_no_other():
    save("in.h5", noise((40_000, 6), "f4"), "a")
    b = save("in.h5", noise((40_000, 3), "f4", 1), "good").copy()
    b[31_000, 1] = np.nan
    save("in.h5", b, "b")
    x, good = (compute(f"lstsq in.h5:/a in.h5:/{name}") for name in ["b", "good"])
    assert np.isnan(x[:, 1]).all()
    assert_same_bits(x[:, ::2], good[:, ::2])


@pytest.mark.parametrize("command", ["qr in.h5", "svd in.h5", "lstsq in.h5 in.h5:/x[:,:,0]"])
def test_a_long_matrix_that_is_not_finite_fails_alone(command):
    a = noise((3, 40_000, 4), "f4")
    a[1, 39_000, 2] = np.inf
    save("in.h5", a)
    result = compute(command, code=1)
    assert load(name="result_failed").tolist() == [1]
    assert np.isnan(result[1]).all()
    assert np.isfinite(result[::2]).all()


@pytest.mark.parametrize("shape", [(9, 4), (2, 3, 7), pytest.param((1300, 5), marks=gpu)])
def test_svd_completes_its_bases(shape):
    a = save("in.h5", noise(shape, "c16"))
    run("eval 'u, s, vh = svd(a)' a=in.h5 --verify -o out.h5")
    u, s, vh = (load(name=name) for name in ["u", "s", "vh"])
    assert (u.shape, vh.shape) == tuple(factor.shape for factor in np.linalg.svd(a)[::2])
    assert_orthonormal(u)
    assert_orthonormal(vh)
    side = s.shape[-1]
    np.testing.assert_allclose(u[..., :side] * s[..., None, :] @ vh[..., :side, :], a, atol=1e-13)


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("qr in.h5:/a", marks=gpu),
        "svd in.h5:/a",
        "svd in.h5:/a --column-major",
        "lstsq in.h5:/a in.h5:/b",
    ],
)
def test_a_matrix_larger_than_memory_has_the_same_bits_however_it_is_cut(command):
    a = save("in.h5", noise((250_001, 20), "f4"), "a")
    save("in.h5", a.sum(1), "b")
    run(f"{command} -o whole.h5")
    for launcher in [(), MPI][: 1 + HAS_MPI]:
        run(f"{command} --memory {a.nbytes // 10} --threads 3 -o out.h5 --force", launcher=launcher)
        for name in names("whole.h5"):
            assert_same_bits(load(name=name), load("whole.h5", name))


@gpu
def test_many_columns_stream_too():
    """A GPU keeps the Q of each block of such a matrix. Here one block has a lower rank."""
    a = noise((100_001, 36), "f8")
    a[5000:12_000, 7] = 0
    assert_agrees("q, r = qr(a)", {"a": a})
    run("eval 'q, r = qr(a)' a=in.h5:/a --memory 20M -o cut.h5")
    for name in "qr":
        assert_same_bits(load("cut.h5", name), load(name=name))


@pytest.mark.parametrize("shape", [(3, 20_000, 8), (3, 4500, 33)])
@pytest.mark.parametrize("command", ["qr in.h5", "svd in.h5"])
def test_shards_divide_a_batch_of_long_matrices(command, shape):
    save("in.h5", noise(shape, "f4"))
    run(f"{command} -o whole.h5")
    for i in range(2):
        run(f"{command} --shard {i}/2 -o part{i}.h5")
    run("merge part0.h5 part1.h5 -o out.h5")
    run("diff out.h5 whole.h5")


@pytest.mark.parametrize("shape", [(40_000, 4), (4, 40_000), (5000, 33)])
def test_the_factors_of_a_long_matrix_keep_its_axes(shape):
    xarray.Dataset({"a": (("row", "column"), noise(shape, "f4"))}).to_netcdf("in.nc")
    for command, left, right in [("qr", "result", "result_r"), ("svd", "result_u", "result_vh")]:
        run(f"{command} in.nc:/a -o {command}.nc")
        with xarray.open_dataset(f"{command}.nc") as factors:
            assert (factors[left].dims[0], factors[right].dims[1][:6]) == ("row", "column")


def test_the_singular_values_of_a_tall_matrix_take_one_reading():
    a = save("in.h5", noise((250_000, 20), "f4"))
    assert report("svd in.h5 --values-only --memory 2M -o out.h5")["bytes_in"] < 1.1 * a.nbytes
    np.testing.assert_allclose(load(), np.linalg.svdvals(wide(a)), 2e-6)
