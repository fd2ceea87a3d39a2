"""A program's text means what it means in Python, however it was typed or saved, or it is refused."""

from pathlib import Path

import numpy as np
import pytest
import scipy
from program import load, noise, run
from programs import assert_agrees, command_for, refusal, results


def inputs():
    a = noise((4, 4), "c16", 2)
    return {"x": noise((3, 8), "f8"), "y": noise((3, 8), "f8", 1), "a": a @ a.conj().T + np.eye(4)}


def from_file(data, code=0):
    Path("program.py").write_bytes(data)
    words = command_for("-f", inputs()).replace("-f", "-f program.py")
    return run(f"{words} -o out.h5", code).stderr


@pytest.mark.parametrize(
    "text",
    [
        '"""A "docstring",\n    indented, with a \\\\."""\nb = x * 2\nr\'\'\'More\'\'\'',
        "import numpy as n, scipy.signal\nfrom scipy import signal as sg, fft as sf\n"
        "from numpy.fft import (rfft as forward,\n    irfft,)\nimport numpy.linalg as la\n"
        "b = n.abs(irfft(forward(x))) * n.e + sg.detrend(y); c = la.inv(a)\n"
        "d = sf.fft(scipy.signal.hilbert(x))",
        "from numpy import sum, max\nb = sum([x, y]) + max([x, y])",
        "from scipy.linalg import *\nb = cholesky(a + triu(a, 1) / 9); c = cholesky(a, lower=True)\n"
        "d = solve(a, a[0]) + inv(a) + norm(a) + eigvalsh(a) + eigh(a)[0] + svdvals(a) + svd(a)[1]",
        "λ = std(x); Δt_1 = 0.5; 振幅 = x / λ * Δt_1",
        "b = (x * 2\n    - mean(x))\nc = x \\\n    - y\n   # An indented comment\n  \nd = y + 1",
        "b = x * 2; c = x * 2; b -= y; b **= 2; b /= 1 + 2; b += c; n = 7; n //= 2; d = b * n; a @= a",
        "b = x.astype(float32); b *= y; m = x > 0; m &= y > 0; s = sum(x); t = s; t += 1; u = s + t",
        "b, c, _ = x * 1; b -= c; c *= 2; d = b + c",
        "b = x.reshape(6, -1, order='C'); c = fft2(x, s=(-1, 2)); d = irfft2(a, (-1, -1))",
        "b = welch(x, nperseg=4, detrend=None)[1]; c = norm(x[0], 2.0); d = upfirdn([1], x, cval=0.0)",
        "b = eigh(a).eigenvalues; c = abs(eigh(a).eigenvectors); r = svd(a); d = r.U * r.S @ r.Vh\n"
        "e = np.linalg.qr(a).Q @ np.linalg.qr(a).R",
    ],
)
def test_a_text_means_what_it_means_in_python(text):
    assert_agrees(text, inputs(), tolerance=1e-6)


def test_a_program_in_brackets_stays_one_word():
    assert_agrees("[1, 2] + x[0, [0, 1][1]]", {"x": np.eye(2)})


def test_an_augmented_assignment_keeps_the_type():
    run(command_for("x *= y", {"x": noise(3, "f4"), "y": noise(3, "f8")}) + " -o out.h5")
    assert load(name="x").dtype == "f4"


def test_min_max_and_sum_of_single_numbers_are_pythons():
    text = "b = x[:, : min(len(x), 256)]; c = ones(max(x.shape)) * sum([1, 2], 10)\n"
    text += "d = max(x[0, 0], y[0, 0], -9)"
    run(command_for(text, inputs()) + " -o out.h5")
    expected = inputs() | {"ones": np.ones}
    exec(text, expected)
    for name in "bcd":
        np.testing.assert_array_equal(load(name=name), expected[name], strict=True)


def test_the_command_line_takes_any_name_that_a_program_does():
    run(command_for("τ = τ * 2; ψ * τ", {"ψ": np.arange(3.0), "τ": 2}) + " -o out.h5")
    assert load().tolist() == [0, 4, 8]


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("indent", [b"", b"\t"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_lines_end_as_on_any_system(mark, indent, end):
    lines = [b"b = x  # in \xb5V", b"b = b + \\", b"  y", b"", b"c = b * 2"]
    from_file(mark + b"".join(indent + line + end for line in lines))
    assert list(results()) == ["c"]
    np.testing.assert_array_equal(load(name="c"), (inputs()["x"] + inputs()["y"]) * 2)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("x + y".encode("utf-16"), "UTF-16"),
        ("x + y".encode("utf-16-be"), "UTF-16"),
        ("\xb5 = x".encode("latin-1"), "not UTF-8"),
        ("x +\u00a0y".encode(), "no-break space"),
        ("x\u200b + y".encode(), "invisible"),
        ("x \u2212 y".encode(), "type -"),
        ("sum(x, \u2018time\u2019)".encode(), "typographic quote"),
        (b"x + \\ \n y", "no blank after it"),
        (b"b = x\r\n\r  - y", "line 3: this line is indented"),
    ],
)
def test_a_text_that_was_saved_or_pasted_badly_is_refused_with_the_cause(data, message):
    assert message in from_file(data, 2)


def test_the_caret_counts_characters():
    assert refusal("λ = x; λ + zzz", inputs()).splitlines()[1:] == ["    λ = x; λ + zzz", " " * 15 + "^"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("b = x * 2\n    - mean(x)", "indented"),
        ("b = x * 2\n\tc = b", "indented"),
        ("scipy.linalg.qr(a, pivoting=True)", "pivoting"),
        ("scipy.linalg.lstsq(a, a)[0]", "numpy.linalg.lstsq, which differs"),
        ("scipy.linalg.eigh(a, subset_by_value=(0, 1))[0]", "only subset_by_value=None"),
        ("scipy.linalg.hilbert(x)", "not supported"),
        ("signal.square(x)", "scipy.signal.square is not supported"),
        ("from scipy.signal import *\nsquare(x)", "scipy.signal.square is not supported"),
        ("signal.fft(x)", "scipy.signal has no fft; there is numpy.fft.fft"),
        ("np.welch(x)", "there is scipy.signal.welch"),
        ("np.fft(x)", "is a module"),
        ("signal.pi * x", "has no pi"),
        ("from scipy.fftpack import rfft\nrfft(x)", "scipy.fftpack.rfft is not supported"),
        ("import h5py\nx", "only from numpy and scipy"),
        ("sum([x, y])", "axis=0"),
        ("sum((x, y), 1)", "axis=0"),
        ("max(x, y)", "maximum(a, b)"),
        ("min(0, x)", "minimum(a, b)"),
        ("clip(x, 2, 3, max=10)", "has both"),
        ("x.clip(2, min=1)", "has both"),
        ("pinv(a, 0.1, rtol=1e-15)", "exclude each other"),
        ("y = 2\nx * y", "the command line gives y"),
        ("b, y = x, 2", "the command line gives y"),
        ("import numpy as y\nx", "the command line gives y"),
        ("b = x; b -= 1; x + b", "x shares its memory with b"),
        ("b = x[1:].T; x *= 2", "b shares its memory with x"),
        ("b = (x.reshape(-1), 1); x += 1; b[0]", "b shares its memory with x"),
        ("b = c = [1]; b += [2]; ones(c)", "c shares its memory with b"),
        ("x *= 1j", "can't be stored"),
        ("b = arange(3); b /= 2", "can't be stored"),
        ("b = x[0]; b += y", "can't be stored"),
        ("x.T[0] += 1", "only a name, or one subscript of a name"),
        ("welch(x, nperseg=500/2)[1]", "not 250.0; divide with //"),
        ("eigh(a).values", "its fields are eigenvalues, eigenvectors"),
    ],
)
def test_what_would_differ_from_python_is_refused(text, message):
    assert message in refusal(text, inputs())


@pytest.mark.parametrize(
    "text", ["lexsort(x)", "np.poly(x)", "roots(x)", "x.sort()", "x.flat", "i0(x)", "sem(x)", "e * x"]
)
def test_there_is_no_guess_for_a_name_that_numpy_or_scipy_has(text):
    name = text.replace("np.", "").replace("x.", "").split("(")[0].split()[0]
    assert any(hasattr(owner, name) for owner in (np, np.ndarray, scipy.stats))
    assert "did you mean" not in refusal(text, inputs())
