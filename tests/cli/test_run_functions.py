"""Functions that scripts often have beside their main steps give Python's results without a host call."""

import re
from pathlib import Path

import numpy as np
import pytest
from program import load, noise, report, run
from scipy import special

from scripts import assert_like, command_for, compare, in_python

HEAD = """
import numpy as np
from numpy import *
from scipy import integrate, interpolate, ndimage, signal, special, stats
def changed(function, a, *args):
    a = a.copy()
    function(a, *args)
    return a
a, b, c = x.reshape(3, -1)
gappy = where(a > 1, nan, a)
"""
CASES = {
    "lookups": """
        digitize(gappy, [-1, 0, 0, 0.5]); digitize(n, [7, 3, -2], True); digitize(n, n[0, :1])
        digitize(n, [1, 3], True); isin(n, [1, 4]); isin(n, arange(-9, 60, 3), invert=True)
        isin(gappy, gappy[::2]); isin(n, []); isin(3, n); choose(n % 3, [n, 0.5, x[0]])
        choose(a > 0, x.reshape(3, -1)); n[0].repeat(abs(n[1])); repeat(x, [2, 0, 1], 0)
        unpackbits(n.astype("u1")); unpackbits(n.astype("u1"), 0, bitorder="little"); partition(x, 2)[..., 2]
        sort(argpartition(a, -3)[-3:]); ediff1d(x); ediff1d(n, [1, 2], 7); ediff1d(a, to_begin=0)
    """,
    "groups": """
        histogram2d(a, b)[0]; histogram2d(a, b, (3, 4))[2]
        histogram2d(gappy, b, 4, [[-1, 1], [0, 2]], weights=c)[0]
        histogram2d(a, b, [-2, 0, 1, 3], density=True)[0]
        histogram2d(a, n.ravel()[:1] + b, 3, [[0, 1], None])[1]
        histogram2d(a, b, 3, [[a.min(), a.max()], [0, 1]])[1]; histogram2d(n[0], n[1], [[0, 2, 8], 3])[0]
        histogramdd(x.reshape(-1, 3), 3)[0]; histogramdd((a, b, c), (2, 3, 4))[1][2]; histogramdd(a)[0]
        stats.binned_statistic(a, b).statistic
        stats.binned_statistic(a, x.reshape(3, -1), "std", [-1, 0, 0.1, 9])[0]
        stats.binned_statistic(n[0], n[1], "sum", 3, (0, 6))[0]; stats.binned_statistic(a, b, "count", 4)[2]
        stats.binned_statistic(a, b, "count", 4)[1]; stats.binned_statistic(a, b, "count", 40)[0]
        add.reduceat(x, [0, 2, 4], 2); add.reduceat(n, [1, 3]); add.reduceat(x, [0, 1, 4], 1)
        add.reduceat(a > 0, [3]); add.reduceat(n.astype("u1"), [1, 2, 5], axis=1)
        maximum.reduceat(gappy, [2, 3, 9, 20]); minimum.reduceat(n, [0, 1, 4])
        add.reduceat(tile(a, 999), cumsum(arange(5000) % 7 + 1)); ndimage.center_of_mass(x * x)
        ndimage.mean(x, abs(n), [1, 3, 77]); ndimage.sum_labels(n, n, arange(4))
        ndimage.sum(a, n.ravel(), [[2, 0]])
    """,
    "formulas": """
        average(x, 1, arange(5)); average(a, weights=b * b); special.erf(x); special.erfc(gappy)
        special.ndtr(n); stats.norm.cdf(x, 1, 2); stats.norm.sf(a, scale=b); stats.norm.pdf(n, x)
        stats.norm.logpdf(x, 0.5, 3); stats.entropy(x * x, axis=1); stats.entropy(abs(n), base=2)
        integrate.simpson(x); integrate.simpson(x, dx=0.1, axis=1); integrate.simpson(a[1:])
        integrate.simpson(n, axis=0); integrate.simpson(x, x=arange(6) ** 1.5)
        signal.savgol_filter(x, 5, 2, mode="mirror"); signal.savgol_filter(x, 3, 1, 1, axis=1, mode="nearest")
        signal.savgol_filter(a, 7, 2, mode="constant")
        interpolate.interp1d(arange(5), x, axis=1)([[0, 1.5], [4, 2.2]])
        interpolate.interp1d(sort(a), b)(0.1)
        interpolate.interp1d(arange(6.0), n, bounds_error=False, fill_value=(1, 2))(linspace(-1, 7, 9))
    """,
    "parts": """
        changed(put, x, [3, 50], [1, 2]); changed(put, n.T, abs(n[0]), 7); changed(putmask, x, x > 0, nan)
        changed(putmask, n, n > 2, -n); changed(place, a, a > 0, b[a > 0]); changed(place, n, n < 0, [0])
        piecewise(x, [x < -1, x > 0], [2, lambda y: y * y, sin]); piecewise(n, [n > 99], [abs])
        require(x.T, float, "C")
    """,
}


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=pytest.mark.gpu), "f8"])
@pytest.mark.parametrize("group", CASES)
def test_they_give_pythons_results(group, dtype):
    cases = [case.strip() for case in re.split(r";|\n", CASES[group].strip())]
    # Some of these results are double, but have only the digits of their operands.
    form = "case_{0} = asarray({1}); type_{0} = ones(1, case_{0}.dtype); case_{0} = case_{0}.astype(x.dtype)"
    text = HEAD + "\n".join(form.format(i, case) for i, case in enumerate(cases))
    saved = " ".join(f"case_{i} type_{i}" for i in range(len(cases)))
    whole = np.random.default_rng(0).integers(-4, 9, (5, 6))
    assert compare(text, saved, "--verify", x=noise((3, 5, 6), dtype), n=whole) == []


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_error_functions_keep_their_digits_near_zero_and_in_the_tail(dtype):
    x = np.r_[np.linspace(-6, 26 if dtype == "f8" else 9, 999), np.logspace(-30, 0, 99)].astype(dtype)
    run(command_for("from scipy.special import *\ny, z = erf(x), erfc(x)", {"x": x}))
    for name, exact in [("y", special.erf(x)), ("z", special.erfc(x))]:
        # The rounding of x * x shows in the tail, as it does in SciPy.
        assert (abs(load(name=name) - exact) <= (6 + x * x) * np.finfo(dtype).eps * abs(exact)).all()


def test_scipy_gets_only_what_it_needs_of_a_large_operand():
    text = """
        import numpy as np
        from scipy import signal, stats
        flat = np.rint(4 * x.ravel())
        flat[[0, 1, -1]], flat[500:504], flat[900] = 20, 15, np.nan
        peaks = signal.find_peaks(flat, 11)[0]
        apart, found = signal.find_peaks(flat, height=2.5 * flat[1000:].std(), distance=80.5)
        heights, none = found["peak_heights"], signal.find_peaks(flat, 99, distance=3)[0]
        t, p = stats.ttest_ind(x[:900], x[900:], equal_var=False)
    """
    calls = compare(text, "peaks apart heights none t p", "--memory 2M", x=noise((3000, 100), "f8"))
    assert calls == ["scipy.signal.find_peaks", "scipy.stats.ttest_ind_from_stats"]


def test_scipy_is_imported_only_when_a_call_needs_it():
    Path("beside.py").write_text("import sys\ndef has(name):\n    return name in sys.modules\n")
    text = """
        import scipy.ndimage as ndi
        from beside import has
        from scipy import fft, linalg, signal
        from scipy.stats import zscore as z
        y = z(ndi.sobel(signal.welch(fft.dct(x).copy(), nperseg=4)[1]))
        assert has("scipy.linalg") and not any(map(has, ["scipy.ndimage", "scipy.signal", "scipy.stats"]))
        y = y + fft.fftfreq(3) + linalg.norm(x) + list(map(linalg.det, [x[:2, :2]]))[0]
    """
    x = noise((5, 8), "f8")
    run(command_for(text, {"x": x}) + " --save y")
    assert_like(load(name="y"), in_python(re.sub("assert.*|from beside.*", "", text), {"x": x})["y"])


@pytest.mark.parametrize("precision", ["", "--precision single"])
def test_sections_are_designed_without_scipy_and_the_rest_by_it(precision):
    Path("beside.py").write_text("import sys\ndef has(name):\n    return name in sys.modules\n")
    text = f"""
        import numpy as np
        from beside import has
        from scipy import signal
        signal.butter(4, [150, 250], "bandpass", fs=1250, output="sos")[:] = 0
        a = signal.butter(4, [150, 250], "bandpass", fs=1250, output="sos")
        b = signal.cheby1(5, 1, Wn=(0.1, np.float64(0.3)), btype="stop", output="sos")
        c, d = signal.iirnotch(50, 30, 500)
        assert {bool(precision)} or not has("scipy.signal")
        e = signal.butter(2, 10, analog=True, output="sos")
        f = signal.butter(3, 0.2)[1]
        try:
            signal.butter(2, 1.5, output="sos")
        except ValueError as error:
            g = np.array([len(str(error)), a.flags.writeable, a.itemsize])
    """
    run(f"{command_for(text, {})} --save a,b,c,d,e,f,g {precision}")
    exact = in_python(re.sub("assert.*|from beside.*", "", text), {})
    for name in "abcdefg":
        np.testing.assert_allclose(load(name=name), exact[name], rtol=1e-6 if precision else 1e-13)


@pytest.mark.parametrize("weights", ["[1, -1, 0]", "np.ones((2, 3)) * [[0], [1]]", "x - x"])
def test_weights_that_sum_to_zero_raise(weights):
    text = f"import numpy as np\ny = np.average(x, 1, {weights})"
    assert "ZeroDivisionError" in run(command_for(text, {"x": np.ones((2, 3))}), 2).stderr


def test_lazy_weights_do_so_in_any_round_of_a_loop():
    text = "import numpy as np\ny = np.array([np.average(row, weights=row) for row in x])"
    x = np.arange(1.0, 301).reshape(100, 3)
    assert compare(text, "y", x=x) == []
    x[70] = [1, -1, 0]
    assert "ZeroDivisionError: line 2" in run(command_for(text, {"x": x}) + " --force", 2).stderr
    text = """
        import numpy as np
        y = np.zeros(len(x))
        for i, row in enumerate(x):
            try:
                y[i] = np.average(row, weights=row)
            except ZeroDivisionError:
                y[i] = -1
    """
    compare(text, "y", x=x[68:73])


def test_the_events_of_a_long_filtered_recording_take_one_reading_of_it():
    text = """
        import numpy as np
        from scipy import signal
        y = signal.sosfiltfilt(signal.butter(2, 0.04, output="sos").astype("f4"), x, axis=0)
        is_high = signal.sosfiltfilt(signal.butter(2, 0.04, output="sos"), y * y, axis=0) > 100
        starts = is_high[1:] & ~is_high[:-1]
        times = np.nonzero(starts)[0]
    """
    x = np.zeros((270_000, 64), "i1")
    x[9000:9100, 3] = 50
    assert report(command_for(text, {"x": x}))["bytes_in"] < 1.5 * x.nbytes
    assert len(load(name="times")) == 1


def test_they_stream_an_input_that_is_larger_than_the_memory():
    text = """
        import numpy as np
        a, b = x.T
        plane = np.histogram2d(a, b, 20)[0]
        counts = np.bincount(np.digitize(a, [-1, 0, 2]) + np.isin(np.rint(9 * b), np.arange(0, 40, 2)))
        sums = np.add.reduceat(x, [0, 5, 100_000, 400_000])
        rows = np.apply_along_axis(lambda row: row[:3] / np.ptp(row), 1, x.reshape(100, -1))
    """
    assert compare(text, "plane counts sums rows", "--memory 2M", x=noise((500_000, 2), "f8")) == []
