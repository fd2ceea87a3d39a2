"""Each function of a program means what it means in NumPy and SciPy."""

import re

import numpy as np
import pytest
from program import noise, run
from programs import assert_agrees, command_for, results

CASES = {
    "elementwise": """
        abs(z); angle(z); conj(z); real(z); imag(z); sqrt(z); square(x); exp(z); log(abs(x)); log2(x)
        log10(x); sin(z); cos(x); tan(x / 4); arctan2(x, v); hypot(x, 2); sign(x); floor(x); ceil(x)
        minimum(x, v); maximum(g, 0); clip(x, -1, v); x.clip(max=0.5); where(x > 0, z, 1); isnan(g)
        isfinite(g); nan_to_num(g / (x > 0), nan=1, posinf=2, neginf=-3); nan_to_num(g * z)
        x.astype("int64"); x.astype(bool); 0 - x % 0.7; x ** 3; abs(z) ** 2; abs(x) ** 0.5; 2 ** x; 1j * x
        (x < v) & ~(x >= -1) | (x == 0); (x > 0) + (x > 1); (x > 0) * 2
        x * int(7 / 2) + float(len(x)) + 7 // -2 + -7 % 3 + 2 ** -1 - -2 ** 2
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
    "algebra": """
        x @ v; v @ z.mT; v @ v; matmul(x, z[0].T); z @ z.conj().mT; z.conj().mT @ z; z.mT @ z
        z.mT @ z.conj(); z.conj() @ z.mT; z.conj() @ z.conj().mT; z.conj().mT @ x; x[..., :0] @ x[0, :0]
        einsum("abc,abd->acd", x, z); einsum("...i,i", z, v); einsum("aii->ai", x[..., :5])
        einsum("ab,cb,cd", x[0], z[1], x[2]); einsum("abc,abc->b", x, x); einsum("i,j", v, v); cov(z[0])
        cov(x[0], rowvar=False, bias=True); cov(v); corrcoef(z[1]); cholesky(z @ z.conj().mT + eye(5))
        solve(z[..., :5] + 6 * eye(5), x[0]); solve(x[..., :5] + 6 * eye(5), v[:5])
        inv(z[..., :5] + 6 * eye(5)); qr(z.mT)[0]; np.linalg.qr(x.mT, "r") ** 2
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
    assert [name for name in listed if not re.search(rf"\b{name}\(", "".join(CASES.values()))] == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [("", "f4 c8 f8 f8 f8 f4 i8 ? f8 f4 f8"), ("--precision single", "f4 c8 f4 f4 f8 f4 i8 ? f8 f4 f8")],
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
