"""Each function of a program means what it means in NumPy and SciPy."""

import re
from pathlib import Path

import numpy as np
import pytest
from program import noise, run
from programs import assert_agrees, command_for, results
from test_eval_composed import CASES as COMPOSED
from test_eval_promotion import BINARY, UNARY

CASES = {
    "images and cosines": """
        gaussian_filter(x, 1); gaussian_filter1d(x, 2); uniform_filter(x); uniform_filter1d(x, 4)
        minimum_filter(x, 2); minimum_filter1d(x, 3); maximum_filter(x, 2); maximum_filter1d(x, 3)
        median_filter(x, 3); rank_filter(x, 1, 2); percentile_filter(x, 30, 3); convolve1d(x, v)
        correlate1d(z, v); convolve(v, v); correlate(v, v[:3]); dct(x); idct(x); dst(x); idst(x); dctn(x)
        idctn(x); dstn(x); idstn(x); hfft(z); ihfft(x); hfft2(z); ihfft2(x); hfftn(z); ihfftn(x)
        resample(x, next_fast_len(13))
    """,
    "picking and finding": """
        take(z, [4, 0, 4, 2]); take_along_axis(x, argmax(x, -1, keepdims=True), -1); compress([0, 1], x, 0)
        extract(x > 0, x); x[ix_([1, 0], [0, 1])]; unravel_index(argmax(x), x.shape)[1]; nonzero(x > 1)[1]
        ravel_multi_index(([1, 0], [2, 1]), (2, 3)); argwhere(x < 0); flatnonzero(x > 0)
        searchsorted([0, 1], g)
    """,
    "elementwise": """
        abs(z); angle(z); conj(z); real(z); imag(z); sqrt(z); square(x); exp(z); log(abs(x)); log2(x)
        log10(x); sin(z); cos(x); tan(x / 4); arctan2(x, v); hypot(x, 2); sign(x); floor(x); ceil(x)
        minimum(x, v); maximum(g, 0); clip(x, -1, v); x.clip(max=0.5); where(x > 0, z, 1); isnan(g)
        isfinite(g); nan_to_num(g / (x > 0), nan=1, posinf=2, neginf=-3); nan_to_num(g * z)
        x.astype("int64"); x.astype(bool); 0 - x % 0.7; x ** 3; abs(z) ** 2; abs(x) ** 0.5; 2 ** x; 1j * x
        (x < v) & ~(x >= -1) | (x == 0); (x > 0) + (x > 1); (x > 0) * 2
        x * int(7 / 2) + float(len(x)) + 7 // -2 + -7 % 3 + 2 ** -1 - -2 ** 2
    """,
    "types": """
        (x > 0) & bool(1); int8(x); uint8(abs(x)); int16(x); uint16(abs(x)); int32(x); uint32(abs(x))
        int64(x); uint64(abs(x)); float32(int8(x)); float64(x); complex64(int8(x)); complex128(x)
        x.astype(dtype("i2")); zeros(3, result_type(x, 1j)); iinfo(int16).min; finfo(x.dtype).tiny
        divmod(x, 2)[0]; round(z, 1); prod(x, axis=0); nanprod(g, axis=1); x * complex(1, 2)
    """,
    "reductions": """
        sum(z); x.sum(axis=(0, 2), keepdims=True); sum(x > 0, 1); mean(z, -1); var(z, 0, ddof=1); std(x)
        min(x, 1); max(g, axis=(1, 2)); any(x > 1, 0); all(x > -1, axis=-1); norm(z); norm(x, 2, axis=1)
        norm(x, "fro", (0, 2), True); nansum(g, 1); nanmean(g, 0); nanvar(g, 0, ddof=1); nanstd(g)
        nanmin(g, 0); nanmax(g); argmin(x); argmax(x, 1, keepdims=True); x[:0].sum(0); any(x[:0] > 0)
    """,
    "shapes": """
        reshape(x, (10, -1)); x.reshape(3, 8, 5); ravel(z.T); transpose(x, (1, 2, 0)); x.transpose(2, 0, 1)
        swapaxes(x, 0, 2); moveaxis(x, (0, 1), (-1, 0)); squeeze(x[:1, :, None]); expand_dims(x, (0, -1))
        broadcast_to(v, (2, 3, 6)); concatenate([x, z[:, :2], x[:, :0]], 1); concatenate((x, v), None)
        stack([x, -x], axis=-1); flip(x); flip(z, 1); roll(x, 7); roll(x, (1, -2), (0, 2)); pad(x, 1)
        pad(v, (2, 0), constant_values=(3, 4)); pad(z[0], ((1, 0), (0, 2))); diagonal(x, 1)
        trace(z, -1, 1, 2); tril(x); triu(z, 1); sliding_window_view(x, 3, axis=-1)[..., ::2, :]
        sliding_window_view(x[0], (2, 3)); x[1, ::-2, -4:]; x[..., 0]; x[None, 2:1]; z.mT.real; x[3][4][5]
        x.shape[1:][0] * x.ndim * x.size
    """,
    "makers": """
        arange(5); arange(7, -3, -4); arange(0, 1, 0.3); linspace(-1, 2, 7)
        linspace(0, 1, 4, endpoint=False); zeros((2, 3)); ones(3, dtype=complex); eye(3, 4, k=1)
        array([[1, 2.5], [3j, 4]]); array([True, False]); fftfreq(7, 0.5); fftfreq(6); rfftfreq(9)
        get_window("hann", 8); get_window("blackman", 9, False); x * sqrt(2) + pi + np.sin(1)
        x * [1, 2, 3, 4, 5, 6]
    """,
    "transforms": """
        fft(z); ifft(x, 9, 0, "ortho"); rfft(x, axis=1); irfft(z); irfft(z, 7, norm="forward"); fft2(x)
        ifft2(z, (3, 8)); rfft2(x, axes=(0, 1)); irfft2(z); fftn(z); ifftn(z, axes=(0,)); rfftn(x, (4, 4))
        irfftn(z); fftshift(x); ifftshift(z, 1); np.fft.fft(x.T)[..., :2]; welch(x, 8, nperseg=4, nfft=6)[1]
        welch(z, 8, "hamming", 3, 1, axis=1, detrend=False, scaling="spectrum")[1]
        welch(z, 8, nperseg=5)[0]; csm(x[0], 2, nperseg=4)[1]
    """,
    "windows": """
        get_window("bartlett", 7); get_window("bartlett", 6, False); get_window("flattop", 9)
        get_window("blackmanharris", 8); get_window("nuttall", 5, False); get_window("tukey", 1)
        get_window(("tukey", 0.25), 33); get_window(("tukey", 0), 4); get_window(("tukey", 2), 6)
        get_window("tukey", 10, False); get_window(("kaiser", 14), 20); get_window(3.5, 7, False)
        get_window(("gaussian", 2.5), 12)
    """,
    "spectra": """
        welch(x.ravel(), nperseg=16, average="median", detrend="linear")[1]
        welch(z.reshape(-1, 2), 3, ("tukey", 0.5), 9, axis=0, average="median")[1]
        welch(x, nperseg=5, return_onesided=False)[1]; periodogram(x, 2)[1]; periodogram(z, nfft=3, axis=1)[1]
        periodogram(x, window="hann", nfft=9, scaling="spectrum")[1]
        csd(x, z[0], nperseg=4, return_onesided=False)[1]
        csd(x.ravel(), x[1].ravel(), 5, nperseg=8, nfft=11)[1]; csd(x, x[::-1] ** 2, nperseg=3, axis=1)[1]
        csd(x.ravel(), x.T.ravel(), nperseg=8, average="median")[1]; csd(x, v, 2, nperseg=4)[0]
        csd(z.ravel(), x.ravel(), nperseg=9, average="median")[1]
        coherence(x.reshape(2, -1), z.real.reshape(2, -1), nperseg=8, detrend="linear")[1]
        spectrogram(x.ravel(), 4, nperseg=16)[2]; spectrogram(x.ravel(), 4, nperseg=17)[1]
        spectrogram(z.reshape(30, 4), nperseg=8, axis=0, mode="complex")[2]
        spectrogram(x, nperseg=4, mode="magnitude", scaling="spectrum")[2]
        spectrogram(z, nperseg=4, mode="angle")[2]; stft(x.ravel(), 8, nperseg=16)[2]
        stft(x.ravel(), 8, nperseg=15)[1]
        stft(z.reshape(-1, 3), nperseg=7, nfft=10, axis=0, boundary="even")[2]
        stft(x.ravel(), nperseg=9, boundary=None, padded=False, scaling="psd")[2]
        stft(x.ravel(), 3, nperseg=9, boundary=None)[1]; stft(x, nperseg=4, boundary="constant")[2]
        stft(x, nperseg=5, boundary="odd", return_onesided=False)[2]; istft(z)[1]; istft(z[0], 5)[0]
        istft(z, 2, "hamming", 5, 3, 8, boundary=False, scaling="psd")[1]; istft(z, nperseg=9)[1]
        istft(z, window="boxcar", input_onesided=False, time_axis=0, freq_axis=2, noverlap=5)[1]
        istft(z, time_axis=1, freq_axis=0)[1]
    """,
    "scans": """
        cumsum(x); cumprod(z, 1); nancumsum(sqrt(x), 0); nancumprod(sqrt(x), -1); unwrap(x * 9, axis=1)
        cumulative_sum(v, include_initial=True); cumulative_prod(x, axis=2)
        sosfilt(butter(3, 0.4, output="sos"), z, 0); sosfiltfilt(cheby1(2, 1, 0.3, output="sos"), x, padlen=2)
        filtfilt([1, 2], [3, 1], x, padlen=4); decimate(x, 2, 2, zero_phase=False); iirnotch(0.3, 5)[1]
        lfilter_zi([1, 2], [3, 1]); sosfilt_zi([[1, 2, 3, 1, 0.5, 0.2]])
    """,
    "signals": """
        firwin(9, 0.3); firwin(12, [10, 20], pass_zero=False, fs=100, window=("kaiser", 4))
        firwin(11, [0.2, 0.4, 0.7], scale=False); firwin(7, 0.5, pass_zero="highpass"); lfilter(v, 1, x)
        lfilter([1, 2j], [2], x, 0); lfilter(v, [1.0, 0], z, axis=1); lfilter(v, v[:1], x)
        fftconvolve(v, x[0, 0]); fftconvolve(x, z[:2, :3, :4]); oaconvolve(x[0], x[1, :2, :3], "valid")
        fftconvolve(x[:2, :2], x, "same"); oaconvolve(x[:1, :, :3], z, "valid", axes=-1)
        fftconvolve(x[:1, :2], z, "same", axes=1); fftconvolve(x, x[:1, :1, :1]); upfirdn(v, x, 3, 2)
        upfirdn([1, 1], z, 4, axis=0); upfirdn(z[0, 0], v, down=5); resample_poly(x, 3, 2)
        resample_poly(z, 4, 6, -1, "hann"); resample_poly(x, 2, 2); resample_poly(v, 2, 3, window=x[0, 0, :5])
        detrend(x); detrend(z, 0, "constant"); detrend(z, axis=1); hilbert(x); hilbert(x, 9, 0); hilbert(v, 4)
        median(x); median(g, 1); median(x, (0, 2), keepdims=True); median(x > 0, 0)
        interp(g, [-1, 0, 0.5, 2], v[:4]); interp(x, arange(6) / 5, z[0, 0], left=2j, right=-1)
        interp(v, [0], [3])
    """,
    "algebra": """
        x @ v; v @ z.mT; v @ v; matmul(x, z[0].T); z @ z.conj().mT; z.conj().mT @ z; z.mT @ z
        z.mT @ z.conj(); z.conj() @ z.mT; z.conj() @ z.conj().mT; z.conj().mT @ x; x[..., :0] @ x[0, :0]
        einsum("abc,abd->acd", x, z); einsum("...i,i", z, v); einsum("aii->ai", x[..., :5])
        einsum("ab,cb,cd", x[0], z[1], x[2]); einsum("abc,abc->b", x, x); einsum("i,j", v, v); cov(z[0])
        cov(x[0], rowvar=False, bias=True); cov(v); corrcoef(z[1]); cholesky(z @ z.conj().mT + eye(5))
        solve(z[..., :5] + 6 * eye(5), x[0]); solve(x[..., :5] + 6 * eye(5), v[:5])
        inv(z[..., :5] + 6 * eye(5)); qr(z.mT)[0]; np.linalg.qr(x.mT, "r") ** 2
    """,
    "eigenproblems": """
        eigh(z[..., :5])[0]; abs(np.linalg.eigh(x[..., 1:], "U")[1]); eigvalsh(z[..., :5], UPLO="U")
        svd(z, False)[1]; abs(svd(x.mT, full_matrices=False)[0]); abs(svd(z[..., :5])[2]); svdvals(z)
        svd(x, compute_uv=False); pinv(z); pinv(x.mT, 0.3); lstsq(z[0].T, v)[0]; lstsq(z[0].T, v)[1]
        lstsq(x[0].T, z[1].T)[1]; lstsq(x[0], z[1], rcond=0.3)[0]; lstsq(x[0], z[1], 0.3)[2]
        lstsq(x[0], z[1])[3]
    """,
}


def arrays(dtype):
    x = noise((4, 5, 6), dtype)
    gappy = np.where(noise(x.shape, dtype, 3) > 0.8, np.nan, x)
    gappy[:, 0, 0] = np.nan
    return {"x": x, "z": noise(x.shape, np.result_type(dtype, "c8"), 1), "v": noise(6, dtype, 2), "g": gappy}


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=pytest.mark.gpu), "f8"])
@pytest.mark.parametrize("group", CASES)
def test_functions_agree_with_python(group, dtype):
    cases = re.split(r";|\n", CASES[group].strip())
    assert_agrees("\n".join(f"case_{i} = {case}" for i, case in enumerate(cases)), arrays(dtype), "--verify")
    assert len(results()) == len(cases)


def test_every_listed_function_has_a_case():
    listed = re.findall(r"^  (\w+)\(", run("eval --functions").stdout, re.MULTILINE)
    assert len(listed) > 90
    subjects = ["bins", "eval_matrices", "image_filters", "indexing", "order", "recursive_filters"]
    subjects.append("run_functions")
    own_files = [Path(__file__).with_name(f"test_{subject}.py").read_text() for subject in subjects]
    cases = "".join([*CASES.values(), *COMPOSED.values(), *own_files])
    untried = [name for name in listed if not re.search(rf"\b{name}\(", cases)]
    assert set(untried) <= {*UNARY, *BINARY}


@pytest.mark.parametrize(
    ("options", "expected"),
    [("", "f4 c8 f8 f8 f8 f4 i8 ? f8 f4 f8"), ("--precision single", "f4 c8 f4 f4 f4 f4 i8 ? f4 f4 f4")],
)
def test_types_are_those_of_numpy_2(options, expected):
    cases = "x * 2.5; x + 1j; x * sqrt(2); x * ones(6); x * arange(6); x * (x > 0);"
    cases += "argmax(x); x > 0; mean(x > 0); nanstd(x); cov(x)"
    text = "\n".join(f"c{i:02} = {case}" for i, case in enumerate(cases.split(";")))
    run(f"{command_for(text, {'x': noise((3, 6), 'f4')})} {options} -o out.h5")
    assert [value.dtype for value in results().values()] == [np.dtype(name) for name in expected.split()]


@pytest.mark.parametrize(("m", "k", "n"), [(300, 7, 3), (2, 2500, 3), (263, 1031, 270), (3, 5, 20000)])
def test_a_product_takes_any_shapes(m, k, n):
    assert_agrees("a @ b", {"a": noise((m, k), "f4"), "b": noise((2, k, n), "c8", 1)}, "--memory 8M")
