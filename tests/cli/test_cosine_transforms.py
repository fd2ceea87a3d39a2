"""dct and dst, the other relatives of the Fourier transform, and convolutions, against NumPy and SciPy."""

import itertools

import numpy as np
import pytest
import scipy.fft
from program import assert_same_bits, load, noise, run
from programs import assert_agrees, by_python, command_for, refusal, results

from scripts import compare

gpu = pytest.mark.gpu
NORMS = [None, "ortho", "forward"]
MODES = ["full", "same", "valid"]


def assert_all_agree(cases, inputs, options="--verify"):
    text = "from scipy import fft, fftpack\n" + "\n".join(f"c{i:03} = {case}" for i, case in enumerate(cases))
    assert_agrees(text, inputs, options)
    expected = by_python(text, inputs)
    assert [(case, ours.dtype) for case, ours in zip(cases, results().values(), strict=True)] == [
        (case, expected[name].dtype) for case, name in zip(cases, results(), strict=True)
    ]


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "f8"])
@pytest.mark.parametrize("kind", [1, 2, 3, 4])
def test_every_transform_has_scipys_norms(kind, dtype):
    names = ["dct", "idct", "dst", "idst"]
    turns = enumerate(itertools.product(names, NORMS, [None, True, False]))
    cases = [
        f"fft.{name}(x, {kind}, axis={i % 4}, norm={norm!r}, orthogonalize={flag})"
        for i, (name, norm, flag) in turns
    ]
    cases += [f"fft.{name}n(x, {kind}, (4, -1, 9), (3, 0, 1), 'ortho')" for name in names]
    cases += [f"fftpack.{name}{n}(x, {kind})" for name in names for n in ("", "n")]
    cases += [
        f"fft.dctn(x + 1j * x[::-1], {kind}, (5, 6))",
        f"fft.dct(x, {kind}, 131)",
        f"fft.dst(x, {kind}, 1)",
    ]
    assert_all_agree(cases, {"x": noise((2, 7, 3, 12), dtype)})


@gpu
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_error_is_no_larger_than_scipys(dtype):
    """Against long double. The periods have small factors, primes that are summed, or larger primes."""
    drawn = np.random.default_rng(0).integers(40, 3000, 4).tolist()
    periods = [40, 243, 1001, 1024, 65_536, 47, 122, 262, 37 * 41, 8 * 127, 1031, 7664, 18_794, *drawn]
    x = noise(max(periods) + 1, dtype)
    calls = []
    for i, (period, kind) in enumerate(itertools.product(periods, [1, 2, 3, 4])):
        name = ["dct", "dst"][(i + i // 4) % 2]
        n = period if kind > 1 else period + 1 if name == "dct" else period - 1
        calls.append((name, kind, n, 1 + 7000 // n))
    text = "\n".join(
        f"c{i:03} = {name}(x[:{rows * n}].reshape(-1, {n}), {kind})"
        for i, (name, kind, n, rows) in enumerate(calls)
    )
    run(command_for(text, {"x": x}) + " -o out.h5")
    ratios = {}
    for (name, kind, n, rows), ours in zip(calls, results().values(), strict=True):
        lines = x[: rows * n].reshape(-1, n)
        exact = getattr(scipy.fft, name)(lines.astype(np.longdouble), kind)
        theirs = getattr(scipy.fft, name)(lines, kind)
        ratios[name, kind, n] = float(np.linalg.norm(ours - exact) / np.linalg.norm(theirs - exact))
    assert {call: ratio for call, ratio in ratios.items() if not ratio <= 1} == {}


@gpu
def test_large_primes_in_double_pass_verification_along_any_axis():
    cases = [
        f"fft.dct(x, {kind}, {n + (kind == 1)}, axis={axis})"
        for kind in (1, 2, 3, 4)
        for n, axis in [(74, 0), (37 * 41, 1), (2 * 431, 1), (61, 2)]
    ]
    assert_all_agree(cases, {"x": noise((3, 5, 2), "f8")})


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        pytest.param("dct(x, axis=0)", (640, 4001), marks=gpu),
        pytest.param("idst(x, norm='ortho')", (60, 40_009), marks=gpu),
        pytest.param("idctn(x)", (1440, 1800), marks=gpu),
        ("dct(x, 4, axis=0)", (300, 8000)),
    ],
)
def test_an_array_larger_than_memory_gives_the_same_bits(text, shape):
    inputs = {"x": noise(shape, "f4")}
    assert_agrees(f"from scipy.fft import *\n{text}", inputs, "--verify")
    run(f"{command_for(text, inputs)} --memory 8M -o small.h5")
    assert_same_bits(load("small.h5"), load())


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_hermitian_transforms(dtype):
    cases = [
        f"fft.{name}({x}, {n}, 0, {norm!r})"
        for name, x in [("hfft", "z"), ("ihfft", "x")]
        for n in (None, 7)
        for norm in NORMS
    ]
    cases += [
        "np.fft.hfft(x)",
        "fft.hfft2(z)",
        "fft.hfftn(z, (4, 9))",
        "fft.ihfft2(x)",
        "fft.ihfftn(x, axes=(1, 0))",
    ]
    assert_all_agree(cases, {"x": noise((5, 6), dtype), "z": noise((5, 6), np.result_type(dtype, "c8"))})


def test_fast_lengths():
    targets = [0, 1, 7, 13, 97, 1025, 93_059, 2**40 + 1]
    calls = ["fft.next_fast_len({})", "fft.next_fast_len({}, True)", "fftpack.next_fast_len({})"]
    lengths = ", ".join(call.format(target) for call in calls for target in targets)
    assert_all_agree([f"array([{lengths}]) + k[0]"], {"k": np.zeros(1, "i8")})


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "c8", "f8", "i2"])
def test_resampling(dtype):
    x = (noise((8, 9), np.result_type(dtype, "f4")) * 9).astype(dtype)
    cases = [f"signal.resample(x, {n}, axis={axis})" for n in (1, 2, 5, 6, 8, 9, 15, 20) for axis in (0, 1)]
    cases += [
        f"signal.resample(x, {n}, window={w}, axis=1)" for n in (4, 12) for w in ("'hann'", "arange(9.0)")
    ]
    cases += ["signal.resample(x, 6, window=('kaiser', 3))", "signal.resample(x + 0j, 12, domain='freq')"]
    assert_all_agree([*cases, "signal.resample(x, 5, arange(8) / 4)[1]"], {"x": x})


@pytest.mark.parametrize(
    "types",
    [pytest.param("f4 f4", marks=gpu), "f4 c16", "i2 f4", pytest.param("i8 i8", marks=gpu), "? ?", "? i8"],
)
def test_convolutions_keep_their_type(types):
    def draw(shape, dtype, seed):
        values = noise(shape, np.result_type(dtype, "f4"), seed)
        return values > 1 if dtype == "?" else (values * (2**40 if dtype == "i8" else 9)).astype(dtype)

    first, second = types.split()
    names = list(itertools.product(["convolve", "correlate"], MODES))
    cases = [
        f"np.{name}({pair}, {mode!r})"
        for name, mode in names
        for pair in ("a[0], b[0]", "b[0], a[0]", "b[0, 1:], a[0, :1]")
    ]
    # SciPy has no direct method for booleans.
    pairs = [] if second == "?" else ["a, b", "b, a", "a, b[:1]", "b[0], a[0]"]
    cases += [f"signal.{name}({pair}, {mode!r}, 'direct')" for name, mode in names for pair in pairs]
    cases += (
        ["signal.convolve(a[:, :1], b[:1])", "signal.correlate(a[:2], b.T, 'same', 'direct')"]
        if pairs
        else []
    )
    assert_all_agree(cases, {"a": draw((7, 10), first, 0), "b": draw((3, 4), second, 1)})


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("convolve(x, x[:300], 'same')", "f4"),
        ("correlate(x, x[:9])", "i8"),
        ("signal.convolve(x.reshape(600, -1), x[:12].reshape(3, 4))", "f4"),
    ],
)
def test_a_convolution_streams(text, dtype):
    inputs = {"x": (noise(600_000, "f4") * 99).astype(dtype)}
    assert_agrees(text, inputs, "--verify")
    run(f"{command_for(text, inputs)} --memory 2M -o small.h5")
    assert_same_bits(load("small.h5"), load())


@pytest.mark.parametrize("dtype", ["i4", "i8", "u8"])
def test_integers_with_all_their_bits_convolve_exactly(dtype):
    limits = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(limits.min, limits.max, 6000, dtype)
    k = np.arange(700).astype(dtype)
    text = """
        import numpy as np
        from scipy import signal
        a = np.convolve(x, k)
        b = np.correlate(x, k[:5], "same")
        c = signal.convolve(x.reshape(60, -1), k[:12].reshape(3, 4), "same", "direct")
    """
    assert compare(text, "a b c", x=x, k=k) == []


def test_a_script_needs_no_host():
    text = """
        import numpy as np
        from scipy import fft, fftpack, signal
        a = fftpack.dct(x, type=2, axis=1, norm="ortho")[:, :13]
        b = fft.idstn(x, workers=-1)
        c = np.convolve(x[0], np.ones(12) / 12, mode="valid")
        d = np.correlate(k, k[:40], "same")
        e = signal.correlate(x, np.ones((30, 30), "f4"), "same")
        f = signal.resample(x, fft.next_fast_len(53))
        g = np.fft.hfft(x)
        h = np.convolve(k.astype("u1"), np.ones(300, "u1"))
    """
    assert (
        compare(text, "a b c d e f g h", x=noise((31, 40), "f4"), k=np.arange(-900, 900, 3, dtype="i2")) == []
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dct(x, 5)", "type must be"),
        ("dct(x, n=0)", "from 1 to 2^27 points"),
        ("dct(x[:, :1], 1)", "at least 2 points"),
        ("dstn(x, s=(2, 3), axes=0)", "equally many"),
        ("idct(x, norm='unit')", "take one of"),
        ("next_fast_len(-1)", "target must be"),
        ("resample(x, 0)", "at least one sample"),
        ("resample(x, 5, window=x[0])", "one real weight for each sample"),
        ("convolve(x, x)", "must have one axis"),
        ("convolve(x[0], x[0, :0])", "no empty array"),
        ("signal.convolve(x, x.T, 'valid')", "at least as long"),
    ],
)
def test_wrong_arguments_are_refused_with_the_reason(text, message):
    assert message in refusal(text, {"x": noise((3, 20), "f4")})
