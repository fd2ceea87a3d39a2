"""sosfilt and its kin in programs, in scripts, and as `filter`."""

import importlib

import h5py
import numpy as np
import pytest
import xarray as xr
from program import HAS_MPI, assert_same_bits, compute, load, noise, refused, report, run, save, seeds
from programs import assert_agrees, command_for, refusal, results
from scipy import signal

from scripts import compare, package

gpu = pytest.mark.gpu

FILTERS = {
    "low": signal.butter(8, 0.2, output="sos"),
    "odd": signal.butter(5, 0.01, output="sos"),
    "narrow": signal.butter(4, [0.3, 0.3005], "band", output="sos"),
    "narrow and low": signal.butter(8, [0.002, 0.003], "band", output="sos"),
    "drift": signal.butter(4, 2e-4, "high", output="sos"),
    "steep drift": signal.butter(16, 2e-4, "high", output="sos"),
    "elliptic": signal.ellip(12, 0.1, 90, 0.05, "high", output="sos"),
    "top": signal.cheby1(8, 0.5, 0.995, "high", output="sos"),
}


def errors(found, exact):
    """The root of the mean square of all samples, and the larger of that and the one near the ends."""
    squares = (found - exact).astype("f8") ** 2
    return np.sqrt([squares.mean(), max(squares.mean(), squares[:, np.r_[:300, -300:0]].mean())])


def precise_filtfilt(sos, x):
    """SciPy's steady state needs LAPACK, which has no long double."""
    sos = sos.astype(np.longdouble)
    edge = 3 * (2 * len(sos) + 1 - min((sos[:, 2] == 0).sum(), (sos[:, 5] == 0).sum()))
    x = np.concatenate([2 * x[:, :1] - x[:, edge:0:-1], x, 2 * x[:, -1:] - x[:, -2 : -edge - 2 : -1]], 1)
    gain = np.prod(sos[:, :3].sum(1) / sos[:, 3:].sum(1))
    x = x.astype(np.longdouble)
    for _ in range(2):
        x = (signal.sosfilt(sos, x - x[:, :1]) + gain * x[:, :1])[:, ::-1]
    return x[:, edge:-edge]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", [pytest.param(name, marks=[gpu] * ("drift" in name)) for name in FILTERS])
def test_sections_are_at_least_as_accurate_as_in_scipy(name, dtype):
    sos = FILTERS[name].astype(dtype)
    if np.abs([np.roots(row[3:].astype("f8")) for row in sos]).max() >= 1 or not sos[0, 0]:
        sos = FILTERS["low"].astype(dtype)
    x = noise((4, 40_000), dtype) + np.array([[0], [0], [1e4], [-3e3]], dtype)
    run(
        command_for("a = sosfilt(sos, x); b = sosfiltfilt(sos, x)", {"sos": sos, "x": x})
        + " --verify -o out.h5"
    )
    cases = {
        "a": (signal.sosfilt(sos, x), signal.sosfilt(sos.astype(np.longdouble), x)),
        "b": (signal.sosfiltfilt(sos, x), precise_filtfilt(sos, x)),
    }
    for key, (theirs, exact) in cases.items():
        ours = load(name=key)
        assert ours.dtype == theirs.dtype
        for rows in (slice(2), slice(2, 4)):
            assert np.all(errors(ours[rows], exact[rows]) <= errors(theirs[rows], exact[rows]))


@pytest.mark.parametrize("dtype", [pytest.param("f8", marks=gpu), "f4", "c16", "i2"])
def test_a_script_gets_what_scipy_gives(dtype):
    text = """
        import numpy as np
        from scipy import signal
        kind = np.float32 if x.dtype == np.float32 else np.float64
        sos = signal.butter(3, [0.2, 0.6], "band", output="sos").astype(kind)
        num, den = (part.astype(kind) for part in signal.butter(3, 0.4))
        taps = signal.firwin(9, 0.3).astype(kind)
        a, b = signal.sosfilt(sos, x, 1, np.ones((3, 2, 2, 3), kind))
        c, d = signal.lfilter(num, 2 * den, x, 1, x[:1, :3] + kind(1))
        e, f = signal.lfilter(taps, kind(2), x[:, :5], 1, np.ones((2, 8, 1), kind))
        g, h = signal.lfilter([1, 2, 3], [1, -0.5], x, 1, np.ones((2, 2, 3)))
        i, j = signal.lfilter([1], [1, -0.5], x, 1, np.ones((2, 1, 3)))
        k, l = signal.sosfiltfilt(sos, x, 1), signal.sosfiltfilt(sos, x, 1, "even", 2400)
        m, n = signal.filtfilt(num, den, x, 1, None), signal.filtfilt(num, den, x, 1, "constant")
        o, p = signal.filtfilt(taps, kind(1), x, 1), signal.filtfilt(taps, kind(1), x, 1, padlen=3)
        q, r = signal.decimate(x, 2, 3, axis=1), signal.decimate(x, 3, 2, axis=1, zero_phase=False)
        s, t = signal.decimate(x, 4, ftype="fir", axis=1), signal.decimate(x, 3, 8, "fir", 1, False)
        u, v = signal.lfilter(np.ones(30), [3, 1j], x, 1), signal.filtfilt(num * 1j, den + 0.1j, x, 1)
        w = signal.lfilter(num, den + x[0, 0, 0].real.astype(kind) * 0, x, 1)
    """
    x = (noise((2, 2500, 3), "c16" if dtype == "c16" else "f8") * 100).astype(dtype)
    assert compare(text, " ".join("abcdefghijklmnopqrstuvw"), "--verify", x=x) == []


@pytest.mark.parametrize("seed", seeds(3, on_gpu=0))
def test_designs_are_those_of_scipy(seed):
    rng = np.random.default_rng(seed)
    lines = [f"b, a = iirnotch({rng.uniform(1, 99)}, 30, 200); z = lfilter_zi(b, a)"]
    for i in range(24):
        kind = ["low", "high", "bandpass", "bandstop"][i % 4]
        cutoffs = np.sort(rng.uniform(1, 99, 2)).tolist()
        order = rng.integers(1, 10)
        start = f"butter({order}" if i % 8 < 4 else f"cheby1({order}, {rng.uniform(0.01, 3)}"
        call = f"{start}, {cutoffs if i % 4 > 1 else cutoffs[0]}, '{kind}', fs=200"
        lines.append(f"s{i} = {call}, output='sos'); b{i}, a{i} = {call})")
    assert_agrees("\n".join([*lines, "zs = sosfilt_zi(butter(4, 0.3, output='sos'))"]), {})
    assert len(results()) > 72


@pytest.mark.parametrize(
    ("text", "shape", "dtype"),
    [
        pytest.param(
            "sosfiltfilt(butter(4, [0.02, 0.4], 'band', output='sos'), x)", (700_001,), "f8", marks=gpu
        ),
        pytest.param("sosfiltfilt(butter(2, 0.2, output='sos'), x, 0)", (9001, 100), "f8", marks=gpu),
        pytest.param(
            "sosfilt(butter(4, 0.004, 'high', output='sos'), x, 1)", (2, 150_001, 2), "c16", marks=gpu
        ),
        pytest.param("filtfilt(butter(6, 0.3)[0], butter(6, 0.3)[1], x)", (2, 400_001), "f8", marks=gpu),
        ("decimate(x, 5)", (700_001,), "f8"),
        ("lfilter(firwin(101, 0.3), [2, -1], x)", (700_001,), "f8"),
    ],
)
def test_a_stable_filter_takes_one_pass_and_is_cut_anywhere(text, shape, dtype):
    inputs = {"x": noise(shape, dtype)}
    assert_agrees(text, inputs, "--verify", tolerance=1e-11)
    command = command_for(text, inputs)
    assert report(f"{command} --memory 3M --verify -o small.h5")["passes"] == 1
    assert_same_bits(load("small.h5"), load())
    read = [report(f"{command} --shard {i}/3 -o part{i}.h5")["bytes_in"] for i in range(3)]
    assert max(read) < 0.6 * inputs["x"].nbytes
    run("merge part0.h5 part1.h5 part2.h5 -o merged.h5")
    assert_same_bits(load("merged.h5"), load())


@pytest.mark.skipif(not HAS_MPI, reason="this build has no MPI")
@pytest.mark.parametrize(
    "text", ["sosfiltfilt(butter(4, 0.01, output='sos'), x)", "lfilter([1], [1, -1], cumsum(x))"]
)
def test_ranks_share_one_channel(text):
    command = command_for(text, {"x": noise((500_000,), "f8")})
    run(f"{command} -o one.h5")
    run(
        f"{command} --verify -o out.h5",
        launcher=["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3"],
    )
    assert_same_bits(load(), load("one.h5"))


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), pytest.param("f8", marks=gpu)])
def test_an_unstable_or_a_marginal_filter_has_the_bits_of_scipy(dtype):
    inputs = {
        "x": noise((2, 150_001), dtype),
        "sos": np.array([[1, 0.5, 0.2, 1, -1.9, 1], [0.3, 0.2, 0, 1, -1, 0]], dtype),
        "comb": np.array([1, *[0] * 19, -1], dtype),
        "one": np.array([1, -1], dtype),
        "wild": np.array([3, -5.7, 3.01], dtype),
        "zi": np.ones((2, 2), dtype),
    }
    text = "a = sosfilt(sos, x); b = lfilter(comb, one, x); c, d = lfilter(one, wild, x, zi=zi)"
    run(f"{command_for(text, inputs)} --memory 2M --verify -o out.h5")
    x, sos, comb, one, wild, zi = inputs.values()
    theirs = [signal.sosfilt(sos, x), signal.lfilter(comb, one, x), *signal.lfilter(one, wild, x, zi=zi)]
    for name, exact in zip("abcd", theirs, strict=True):
        np.testing.assert_array_equal(load(name=name), exact, strict=True)


@gpu
def test_a_nan_reaches_only_as_far_as_the_filter_remembers():
    x = noise((2, 40_000), "f8")
    clean = signal.sosfiltfilt(FILTERS["low"], x)
    x[0, 20_000] = np.nan
    save("in.h5", x)
    result = compute("filter in.h5 --butter 8 --band ,0.1 --zero-phase --verify")
    spoiled = np.isnan(result)
    assert spoiled[0, 19_700:20_300].all()
    assert spoiled.sum() == spoiled[0, 15_000:25_000].sum()
    np.testing.assert_allclose(result[~spoiled], clean[~spoiled], atol=1e-13)


def test_a_bank_of_notches_takes_one_pass():
    sos = np.array([np.concatenate(signal.iirnotch(f, f / 2, 5000)) for f in range(50, 2050, 50)])
    facts = assert_agrees("sosfiltfilt(sos, x)", {"sos": sos, "x": noise((100_000,), "f8")}, tolerance=1e-11)
    assert "40 sections" in facts["plan"]


def test_the_package_designs_plain_arrays_and_filters_lazily():
    h5crunch = package()
    ours = importlib.import_module("h5crunch.scipy.signal")
    sos, x = ours.butter(4, 0.1, output="sos"), noise((3, 500), "f8")
    y = ours.sosfiltfilt(sos, h5crunch.asarray(x))
    assert (type(sos), type(y)) == (np.ndarray, h5crunch.Array)
    np.testing.assert_allclose(np.asarray(y), signal.sosfiltfilt(sos, x), atol=1e-13)


def test_the_time_axis_keeps_its_name_and_coordinates():
    time = np.arange(400) / 8
    xr.Dataset({"x": (("time", "place"), noise((400, 2), "f8"))}, {"time": time}).to_netcdf("in.nc")
    text = (
        "a = decimate(x, 2, axis='time'); b = filtfilt([1, 2], 1, x, 'time');"
        "c = unwrap(cumprod(x, 'time'), axis=0);"
        "d = filtfilt([1], [1, 1], x, 0); e = lfilter([1], [2, 1], cumsum(x, 0), 'time', ones((1, 2)))[0]"
    )
    run(f'eval "{text}" x=in.nc:/x -o out.nc')
    with xr.open_dataset("out.nc") as file:
        for name, values in file.data_vars.items():
            assert values.dims[1] == "place", name
            np.testing.assert_array_equal(file[values.dims[0]], time[:: 2 if name == "a" else 1])


def test_the_command_chains_its_filters():
    x = save("in.h5", noise((9000, 3), "f4"), attrs={"units": "V"})
    own = save("sos.h5", FILTERS["odd"])
    band = signal.butter(3, [1, 40], "band", fs=500, output="sos")
    notch = np.concatenate(signal.iirnotch(50, 30, 500))[None]
    for options, exact in {
        "--sos sos.h5": signal.sosfilt(own, x, 0),
        "--sos sos.h5 --notch 0.1,30 --down 3": signal.sosfilt(np.vstack([own, notch]), x, 0)[::3],
        "--butter 2 --band 0.1,": signal.sosfilt(signal.butter(2, 0.2, "high", output="sos"), x, 0),
        "--butter 3 --band 1,40 --notch 50,30 --sample-rate 500 --zero-phase": signal.sosfiltfilt(
            np.vstack([band, notch]), x, 0
        ),
    }.items():
        result = compute(f"filter in.h5 --axis 0 {options} --verify")
        assert result.dtype == np.float32
        np.testing.assert_allclose(result, exact, atol=1e-6)
    with h5py.File("out.h5") as file:
        assert file["result"].attrs["units"] in ("V", b"V")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--butter 4", "--butter needs --band"),
        ("--butter 4 --band 0.1,0.5", "half the sample rate"),
        ("--butter 4 --band 0.2,0.1", "less than the second"),
        ("--butter 4 --band 0.1, --mode same", "--mode is for a FIR filter"),
        ("--butter 9 --band 0.1, --zero-phase", "more samples than the 30"),
        ("--notch 0.1", "F,Q"),
        ("--sos in.h5", "rows of 6"),
        ("--band 0.1, --order 4 --zero-phase", "--mode same"),
    ],
)
def test_wrong_options_are_refused(options, words):
    save("in.h5", noise((2, 30), "f4"))
    refused(f"filter in.h5 {options} -o out.h5", words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sosfilt([[1, 0, 0, 2, 0, 0]], x)", "must be 1"),
        ("sosfilt([1, 2], x)", "(sections, 6)"),
        ("sosfilt([1, 0, 0, 1, 0, 0], x, zi=ones((2, 2)))", "zi must have the shape (1, 2, 2)"),
        ("lfilter([1], [1, 0.5], x, zi=ones((2, 2)))", "zi must have the shape (2, 1)"),
        ("filtfilt([1], [1, -1], x)", "pole at 1"),
        ("butter(2, 0.1, 'band')", "two frequencies"),
    ],
)
def test_wrong_arguments_are_refused(text, words):
    assert words in refusal(text, {"x": np.ones((2, 30))})
