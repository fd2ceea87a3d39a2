"""The functions that are made of others have NumPy's and SciPy's values and types."""

import re

import numpy as np
import pytest
from program import assert_same_bits, load, noise, run
from programs import assert_agrees, by_python, command_for, refusal, results

from scripts import compare

CASES = {
    "formulas": """
        deg2rad(x); radians(n); rad2deg(x); degrees(v); x * deg2rad(30); sinc(x); sinc(z); sinc(n - 1)
        isposinf(x / (x > 0)); isneginf(x / (x > 0)); isreal(z * (x > 0)); iscomplex(z * (x > 0)); isreal(n)
        polyval([1, -2, 0.5], x); polyval(v, z); polyval([2, 1], n); select([x > 1, x > 0], [x, v], -1)
        select([v > 0], [n]); isclose(x, x + 1e-5 * v); isclose(g, g); isclose(g, g, equal_nan=True)
        isclose(z, x, 0.5, v); isclose(n, 3, atol=1); isclose([inf, inf, 1], [inf, -inf, inf])
        allclose(x, x + 1e-9); allclose(x, v); array_equal(x, x + 0); array_equal(x, v); array_equal(g, g)
        array_equal(g, g, equal_nan=True)
    """,
    "parts": """
        modf(x * 9)[0]; modf(x / (x > 0))[0]; modf(n)[1]; ldexp(x, n); ldexp(n, -3); nanargmax(g, 2)
        nanargmin(g); nanargmin(g, 1, keepdims=True); nanargmax(n, 0); multi_dot([x[0], z[1].T, n, v])
        multi_dot([v, n.T, x[0], x[1].T]); multi_dot([x, v]); insert(v, 0, 7); insert(x, -1, v[:5], 2)
        insert(x[0], 5, n[:2], 0); insert(n, 1, [1, 2, 3, 4, 5], 1); insert(n, 30, 2.5)
    """,
    "images": """
        scipy.ndimage.sobel(x); scipy.ndimage.sobel(n, 0, float32, "wrap"); scipy.ndimage.laplace(n)
        scipy.ndimage.prewitt(x, 1, mode="constant", cval=2); scipy.ndimage.laplace(z, mode="nearest")
        scipy.ndimage.gaussian_laplace(x, (1, 0.5, 2)); scipy.ndimage.binary_erosion(x > -1)
        scipy.ndimage.gaussian_gradient_magnitude(x[0], 1, truncate=2); scipy.ndimage.binary_opening(n)
        scipy.ndimage.binary_dilation(n > 6, [[1, 1, 0], [0, 0, 0], [0, 1, 0]], 2, border_value=1)
        scipy.ndimage.binary_closing(x[0] > 1, ones((3, 3))); scipy.ndimage.grey_erosion(x, (1, 3, 5))
        scipy.ndimage.grey_dilation(n, 3, mode="constant"); scipy.ndimage.grey_opening(x, size=3)
        scipy.ndimage.grey_closing(v, 3); scipy.ndimage.white_tophat(n, 3); signal.medfilt(v)
        signal.medfilt(x, (3, 1, 5)); signal.convolve2d(x[0], x[1, :2, :3]); signal.convolve2d(n, n, "valid")
        signal.convolve2d(x[0], z[1, :4, :2], "same", "symm")
        signal.correlate2d(n, n[:3, :2], "full", "wrap")
        signal.correlate2d(z[0], z[1, :4, :2], "same"); signal.correlate2d(x[0], x[1, :2], "valid")
    """,
    "unique": """
        sort(unique_values(n)); unique_inverse(n)[0]; unique_inverse(n)[1]
    """,
    "polynomials": """
        polyfit(v, x[0, 0], 2); polyfit(arange(5), x[0], 1); polyfit(v, z[0].T, 3, w=v * v + 1)
        polyfit([1, 1, 2], [1, 2, 3], 2); polyfit(arange(4) + 2000, g.reshape(4, -1), 1)
        np.polynomial.polynomial.polyfit(v, x[0].T, 2); np.polynomial.polynomial.polyval(x, v)
    """,
    "special": """
        scipy.special.expit(x * 50); scipy.special.logit(x); scipy.special.entr(g * (x < 1))
        scipy.special.xlogy(x * (x > 0), g); scipy.special.xlog1py(v, x); scipy.special.softmax(x * 99, 1)
        scipy.special.softmax(v); scipy.special.log_softmax(g, (0, 1)); scipy.special.logsumexp(x * 999)
        scipy.special.logsumexp(g, 1, keepdims=True); scipy.special.logsumexp([0.0, -40])
        scipy.special.logsumexp(x / (x < 1), 2); scipy.special.logsumexp([-inf, -inf])
        scipy.spatial.distance.cdist(x[0], n[:3]); scipy.spatial.distance.cdist(x[0], x[1], "sqeuclidean")
        scipy.spatial.distance.cdist(n, x[1], "cityblock"); scipy.stats.moment(x, 3, 1)
        scipy.stats.median_abs_deviation(g, 1); scipy.stats.median_abs_deviation(n, None, scale="normal")
        scipy.stats.iqr(x); scipy.stats.iqr(g, 1, (90, 20), nan_policy="omit", keepdims=True)
        scipy.integrate.cumulative_trapezoid(x, v); scipy.integrate.cumulative_trapezoid(n, None, 2, 0, 0)
    """,
    "statistics": """
        ptp(x); ptp(g, 1); ptp(n, (0, 1), keepdims=True); count_nonzero(n); count_nonzero(z * (x > 0), 1)
        count_nonzero(g, (0, 2), keepdims=True); average(x); average(n, 1, returned=True)[1]
        average(z, -1, v * v); average(x, (2, 1), abs(x[0].T), keepdims=True); average(n, weights=n * n)
        average(x, 2, [1, 2, 3, 4, 5, 6], True)[1]; average(x > 0, 0, x[:, 0, 0] ** 2)
        cov(x[0], x[1]); cov(v, z[0, 0]); cov(x[0], x[1, :, 0], rowvar=False); corrcoef(v, x[0, 0])
    """,
    "scipy": """
        scipy.stats.zscore(x); scipy.stats.zscore(g, None, 1, "omit"); scipy.stats.zscore(n, -1)
        scipy.stats.zscore(ones_like(x)); scipy.stats.sem(x, 1); scipy.stats.skew(x, (0, 1), keepdims=True)
        scipy.stats.skew(g, -1, False); scipy.stats.kurtosis(n, None)
        scipy.stats.kurtosis(x, 2, False, False)
        scipy.integrate.trapezoid(x, v); signal.savgol_filter(x.ravel(), 21, 3); signal.savgol_filter(n, 3, 1)
        signal.savgol_filter(x, 5, 2, 1, 0.5, 1)
        signal.savgol_filter(x.reshape(-1, 2), 11, 4, deriv=2, axis=0)
        signal.savgol_filter(v, 1, 0); signal.savgol_filter(v, 5, 1, 2); savgol_filter(x[:1], 5, 4)
    """,
    "masked": """
        sum(x, 1, where=x > 0); sum(n, initial=5, where=v > 0); prod(x, 0, initial=2, where=v > 0)
        mean(g, 2, where=~isnan(g)); mean(n, 0, where=n > 2); var(x, 1, where=x > -1)
        std(z, ddof=1, where=v > 0)
        std(n, 1, where=n > 0); amin(x, 0, initial=0); amax(n, 1, initial=-9, where=n < 0)
        max(x[:0], 0, initial=1); any(x > 1, 1, where=v > 0); all(x, where=x > 0)
    """,
    "norms": """
        norm(v, 1); norm(z, inf, 1); norm(x, -inf, 0, True); norm(x * (x > 0), 0, -1); norm(z, 3, 0)
        norm(v, -1); norm(v, 0.5); norm(n, 1, 1); norm(z[0], 1); norm(x, -1, (2, 0))
        norm(x, inf, (2, 0), True)
        norm(z[0], -inf); norm(z, 2, (1, 2)); norm(x, -2, (0, 1), True); norm(z[1], "nuc"); norm(v[:0], inf)
        vector_norm(z); vector_norm(x, axis=(0, 2), ord=1, keepdims=True); np.linalg.vector_norm(x, ord=inf)
        matrix_norm(z); matrix_norm(x, ord="nuc", keepdims=True); matrix_norm(x[:, :0], ord=2)
        scipy.linalg.norm(x[0], 1, 0, check_finite=False)
    """,
    "differences": """
        diff(x); diff(z, 2, 0); diff(x, 0); diff(x, 9); diff(x > 0, 2); diff(n, prepend=0); diff(x, prepend=0)
        diff(x, 1, 1, x[:, :2], v[0]); gradient(v); gradient(x)[1]; gradient(z, 0.5, axis=-1)
        gradient(n, 2)[0]
        gradient(x, 2, 3, axis=(0, 2), edge_order=2)[1]; gradient(x, v[0], axis=0); gradient(v[:2], [1, 3])
        gradient(x, arange(5) ** 2, axis=1); gradient(z, [0, 1, 3, 7], axis=0, edge_order=2)
        gradient(g, arange(6) * 2, axis=2); gradient(x[0], 2, 0.5 ** arange(6), edge_order=2)[1]
        trapezoid(x); trapezoid(z, v); trapezoid(x, dx=0.5, axis=0); trapezoid(x, x * x, axis=1); trapezoid(n)
        trapezoid(x, [0, 1, 3, 7], axis=0); trapezoid(v[:1]); trapezoid(v, x)
    """,
    "products": """
        dot(v, v); dot(x, v); dot(v, z.mT); x.dot(z[0].T); dot(x, z.mT); dot(x, 2); dot(n, v); vdot(z, x)
        vdot(z[0], z[1].T); inner(x, z[0]); inner(v, v); inner(v, 2); outer(v, z[0]); np.linalg.outer(v, n[0])
        tensordot(x, z[0]); tensordot(x, z, ([0, 2], [0, 2])); tensordot(v, x, (0, -1)); tensordot(v, v, 0)
        np.linalg.tensordot(x, z.T, axes=1); vecdot(z, v); vecdot(z, x[:1], axis=1); np.linalg.vecdot(z, z)
        matvec(z, x[:, 0]); vecmat(z[..., 0], x); cross(x[..., :3], v[3:]); cross(x[:3], z[1:], axis=0)
        cross(x[:3, 0], x[0, :3].T, 0, 1, 0)
        np.linalg.cross(n[:, :3], n[:, 3:]); kron(x[0], z[1, :2]); kron(v, x)
        np.linalg.cholesky(z @ z.conj().mT + eye(5), upper=True)
    """,
    "joining": """
        concat([x, z], axis=1); append(v, 1); append(x, x[:1], 0); stack(x, 1); vstack([v, x[0]]); vstack(x)
        hstack([v, 1, v]); hstack((x, x)); hstack(x); hstack(x[0]); column_stack([v, x[0].T])
        column_stack(x[0])
        dstack([v, v]); dstack([x[0], z[1]]); dstack(x); atleast_1d(2); atleast_2d(v); atleast_3d(v, x[0])[1]
        atleast_3d(v); split(x, 2)[1]; split(x, [1, -2, 9], 2)[1]; split(v, [4, 2])[2]; array_split(v, 4)[1]
        array_split(v, 4)[2]; array_split(v, 9)[8]; vsplit(x, 2)[0]; hsplit(v, 3)[2]; hsplit(x, [2])[1]
        dsplit(x, 3)[1]; unstack(z, axis=1)[3]; tile(v, 3); tile(x, (2, 1)); tile(n, (2, 1, 3)); tile(v, 0)
        repeat(x, 2); repeat(z, 3, 1); v.repeat([2]); repeat(3, 4); repeat(x, 0, -1)
        delete(x, 1, 0); delete(x, [5, 0, -1, 2], -1); delete(z, 7); delete(v, []); block([v, 1, v])
        block([[x[0], n], [x[1], z[0]]]); block([[v], [v]]); block([x, x])
    """,
    "views": """
        permute_dims(x, (2, 0, 1)); matrix_transpose(z); flipud(x); fliplr(x); rot90(x); rot90(x, -1, (2, 0))
        rot90(n, 6); x.flatten(); ravel(x, "F"); x.reshape((10, -1), order="F"); copy(x); z.copy()
        broadcast_arrays(v, x[..., :1])[0]; broadcast_shapes((3, 1), 4, ()); shape(x); ndim(x); size(x)
        size(x, 1); asarray(n, float32); asarray([1, 2]); ascontiguousarray(v[0]); array(v, ndmin=3)
    """,
    "filled": """
        full((2, 3), 7); full(3, 2.5, int16); full((2, 6), v); full(2, 1j); zeros_like(z); ones_like(n)
        ones_like(x, bool, shape=(2, 1)); full_like(x, nan); full_like(n, 2.7); full_like(z, v)
        empty(3)[:0]; empty_like(n)[:0]; identity(3); tri(3, 4, -1); tri(2, dtype=bool); diag(v)
        diag(z[0, 0], 2)
        diag(n[0], -1); diag(x[0], 1); diagflat(x[0, :2, :2]); meshgrid(v, n[:, 0])[0]
        meshgrid(v, n[:, 0])[1]
        meshgrid(v, [1, 2], x[0, :1], indexing="ij")[2]; meshgrid(v, v[:2], v[:3], sparse=True)[0]
        indices((2, 3)); indices((2, 3), float32, True)[0]; logspace(-1, 2, 5); logspace(0, 3, 3, False, 2)
        geomspace(3, 700, 6); geomspace(-1, -8, 3, False); linspace(1, 2, 5, retstep=True)[1]
        hanning(9); hamming(8); blackman(7); bartlett(6); kaiser(9, 4); hanning(1); hanning(0)
        signal.windows.hann(8, sym=False); signal.windows.tukey(9); scipy.signal.windows.gaussian(7, std=2)
    """,
    "windows": """
        welch(x.ravel(), 8, hanning(16))[1]; welch(x.ravel(), 8, hamming(16))[1]
        welch(x, window=[1, 2, 3])[1]
        welch(x.ravel(), 2, v, 6, 1, 9, "linear")[1]
        welch(z.reshape(-1, 3), 1, v, axis=0, scaling="spectrum")[1]
        welch(x.ravel(), window=v * v, average="median", detrend=False)[1]; periodogram(x, window=v)[1]
        csd(x.ravel(), z.ravel(), window=v, return_onesided=False)[1]
        csd(x.ravel(), x.T.ravel(), window=v, average="median")[1]
        coherence(x.ravel(), z.real.ravel(), window=v)[1]; csm(x.reshape(3, -1), 2, v)[1]
        spectrogram(x.ravel(), 4, v, noverlap=4)[2]; spectrogram(x.ravel(), 4, v, noverlap=4)[1]
        spectrogram(z.ravel(), 1, blackman(9), mode="complex")[2]; stft(x.ravel(), 2, v, 6)[2]
        stft(z.reshape(-1, 2), 2, n[0], 6, 2, axis=0, scaling="psd")[2]; istft(z[:, :4], 2, v + 4)[1]
        stft(x, 1, [-1, -2, 0.5], 3)[2]; istft(z, 3, hamming(8), scaling="psd")[1]
        istft(z[:, :4], 3, v + 4, scaling="psd")[1]
    """,
}


def arrays(dtype):
    x = noise((4, 5, 6), dtype)
    gappy = np.where(noise(x.shape, dtype, 3) > 0.8, np.nan, x)
    whole = np.random.default_rng(0).integers(-4, 9, (5, 6))
    z = noise(x.shape, np.result_type(dtype, "c8"), 1)
    return {"x": x, "z": z, "v": noise(6, dtype, 2), "g": gappy, "n": whole}


def assert_cases_agree(cases, inputs, options="--verify"):
    cases = re.split(r";|\n", cases.strip())
    text = "\n".join(f"case_{i} = {case}" for i, case in enumerate(cases))
    assert_agrees(text, inputs, options)
    expected = by_python(text, inputs)
    types = {case: np.asarray(expected[f"case_{i}"]).dtype for i, case in enumerate(cases)}
    ours = results()
    assert {case: ours[f"case_{i}"].dtype for i, case in enumerate(cases)} == types


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=pytest.mark.gpu), "f8"])
@pytest.mark.parametrize("group", CASES)
def test_functions_agree_with_python(group, dtype):
    assert_cases_agree(CASES[group], arrays(dtype))


def test_the_cross_product_in_a_plane_is_a_number():
    run(command_for("cross(x, x[::-1])", {"x": np.array([[1, 2], [3, 5]])}) + " -o out.h5")
    assert load().tolist() == [-1, 1]


INTEGER_PRODUCTS = """
    a @ b; a.T @ a; a @ a.T; a[:3] @ b; a @ b[:, 0]; dot(a[0], b[:, 0]); vdot(a, a); tensordot(a, b, 1)
    einsum("ij,jk,k", a, b, b[0]); einsum("ij->j", a); einsum("ij,k", a, b[0]); inner(a, b.T)
    a[:, :0] @ b[:0]
"""


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u2", "i4", "u4", pytest.param("i8", marks=pytest.mark.gpu), "u8"]
)
def test_products_of_integers_are_exact(dtype):
    chance = np.random.default_rng(1)

    def drawn(shape):
        if dtype == "?":
            return chance.random(shape) < 0.03
        return chance.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)

    inputs = {"a": drawn((20, 1100)), "b": drawn((1100, 11))}
    text = "\n".join(f"c{i} = {case}" for i, case in enumerate(re.split(r";|\n", INTEGER_PRODUCTS.strip())))
    run(command_for(text, inputs) + " -o out.h5")
    # In a program, narrow integers give int64.
    wide = dtype if dtype in ("?", "u8") else "i8"
    expected = by_python(text, {name: value.astype(wide) for name, value in inputs.items()})
    assert len(results()) == 13
    for name, actual in results().items():
        np.testing.assert_array_equal(actual, expected[name], name, strict=True)


@pytest.mark.parametrize(
    "text",
    [
        "gradient(x, axis=1) + gradient(x, arange(x.shape[1]) ** 1.5, axis=1, edge_order=2)",
        "diff(x, 2, prepend=0, append=1)",
        "trapezoid(x, x[0]) + average(x, 1, x[1] ** 2) + vecdot(x, x[0]) + norm(x, 1, 1) + ptp(x, 1)",
        "tile(x, (2, 2)) + repeat(repeat(x, 2, 1), 2, 0)",
        "welch(x, window=x[0, :200] ** 2, detrend='linear')[1]",
        "spectrogram(x, window=x[0, :128], noverlap=100)[2]",
        "(x[0] > 0).astype(int32).reshape(-1, 10).T @ (x[1] * 1e12).astype(int64).reshape(-1, 10)",
    ],
)
def test_an_array_larger_than_memory_gives_the_same_bits(text):
    inputs = {"x": noise((2, 300_000), "f8")}
    assert_agrees(text, inputs, tolerance=1e-10)
    run(f"{command_for(text, inputs)} --memory 2M -o small.h5")
    assert_same_bits(load("small.h5"), load())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("average(x, weights=x[0])", "the weights need the array's shape"),
        ("gradient(x, 1, 2, 3)", "one spacing for all axes"),
        ("gradient(x, x[0], axis=0)", "can't have coordinates"),
        ("gradient(x[:2], edge_order=2)", "at least edge_order + 1"),
        ("norm(x, 3)", "matrices have no norm of the order 3"),
        ("norm(x[0], 'nuc')", "vectors have no norm"),
        ("tensordot(x, x[:, :1], (1, 1))", "equally long"),
        ("vecdot(x, x[:, :1])", "equally long"),
        ("cross(x, x)", "3 components"),
        ("split(x, 2)", "2 equal parts"),
        ("array_split(x, 2**40)", "more than a million"),
        ("repeat(x, [1, 2], 0)", "one for each place"),
        ("tile(x, (2**40, 2**40))", "past the limit"),
        ("full(3, 300, uint8)", "uint8"),
        ("welch(x, window=x[0, :4], nperseg=3)", "needs that nperseg"),
        ("welch(x, window=x)", "one row of real weights"),
        ("welch(x, window=[0.0, 0.0])", "all zeros"),
        ("a, b = split(x, [2]); x[0] = 1; a * 2", "a shares its memory with x"),
        (
            "y = x + 1; a, b = broadcast_arrays(x, y); y[0] = 1; c = a * 2; b * 2",
            "b shares its memory with y",
        ),
    ],
)
def test_wrong_arguments_are_refused_with_the_reason(text, message):
    assert message in refusal(text, {"x": noise((3, 20), "f4")})


def test_a_script_streams_them_and_its_window_runs_inside_the_kernel():
    text = """
        import numpy as np
        from scipy import signal, stats
        power = signal.welch(x, window=np.blackman(64))[1]
        smooth = signal.savgol_filter(stats.zscore(np.delete(x, [1], axis=0), axis=1), 9, 2)
        wrapped = n @ n.T + np.diff(n)[:, :3]
    """
    inputs = {"x": noise((3, 500), "f4"), "n": np.arange(600).astype("u1").reshape(3, 200)}
    assert compare(text, "power smooth wrapped", **inputs) == []
    power = load(name="power")
    run("eval 'welch(x, window=blackman(64))[1]' x=in.h5:/x -o fused.h5")
    assert_same_bits(power, load("fused.h5"))
