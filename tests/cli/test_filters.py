"""filter and resample, against SciPy."""

import numpy as np
import pytest
from program import TYPES, assert_same_bits, compute, load, noise, refused, report, run, save, seeds, wide
from scipy import ndimage, signal
from spectra import assert_agrees

gpu = pytest.mark.gpu
MODES = ["causal", "same", "full", "valid"]


def filtered(x, h, mode="causal", axis=-1, down=1):
    """For one row of taps."""

    def of_row(row):
        return signal.lfilter(wide(h), 1, row) if mode == "causal" else signal.oaconvolve(row, wide(h), mode)

    return np.apply_along_axis(lambda row: of_row(row)[::down], axis, wide(x))


@pytest.mark.parametrize("seed", seeds(48, on_gpu=12))
def test_any_filter_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    shape = list(rng.integers(1, 4, rng.integers(1, 4)))
    axis = rng.integers(len(shape))
    shape[axis] = int(20_000 ** rng.random()) + 1
    x = save("in.h5", noise(shape, TYPES[rng.integers(4)], seed))
    h = save("in.h5", noise(int(9000 ** rng.random()) + 1, TYPES[rng.integers(4)], seed + 1), "h")
    mode, down = MODES[seed % 4], rng.choice([1, 1, 2, 7, 100])
    result = compute(f"filter in.h5:/x --taps in.h5:/h --axis {axis} --mode {mode} --down {down} --verify")
    assert result.dtype == np.result_type(x, h)
    assert_agrees(result, filtered(x, h, mode, axis, down))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("samples", "taps"), [(1, 1), (1, 4), (5, 1), (6, 6), (6, 9), (7, 200), (300, 301)])
def test_a_filter_may_be_as_long_as_the_signal_or_longer(mode, samples, taps):
    x, h = save("in.h5", noise(samples, "f8")), save("in.h5", noise(taps, "f8", 1), "h")
    exact = np.convolve(x, h)
    first, count = {
        "causal": (0, samples),
        "same": ((taps - 1) // 2, samples),
        "full": (0, len(exact)),
        "valid": (min(samples, taps) - 1, abs(samples - taps) + 1),
    }[mode]
    assert_agrees(compute(f"filter in.h5:/x --taps in.h5:/h --mode {mode}"), exact[first : first + count])


@pytest.mark.parametrize("taps", [9, pytest.param(400, marks=gpu)])
@pytest.mark.parametrize(
    ("x_shape", "h_shape", "axis"),
    [((-1,), (3, -1), -1), ((4, -1), (4, -1), 1), ((2, -1), (3, 1, -1), -1), ((-1, 3), (-1, 3), 0)],
)
def test_a_bank_of_filters_broadcasts(x_shape, h_shape, axis, taps):
    x = save("in.h5", noise([5000 if n < 0 else n for n in x_shape], "f4"))
    h = save("in.h5", noise([taps if n < 0 else n for n in h_shape], "f4", 1), "h")
    exact = signal.fftconvolve(wide(x)[(None,) * (h.ndim - x.ndim)], wide(h), axes=axis)
    assert_agrees(compute(f"filter in.h5:/x --taps in.h5:/h --axis {axis} --mode full --verify"), exact)


@pytest.mark.parametrize(
    ("words", "cutoff", "options"),
    [
        (",100 --order 31", 100, {"numtaps": 32}),
        ("100, --order 300", 100, {"numtaps": 301, "pass_zero": False}),
        (
            "50,120.5 --order 64 --window kaiser,8",
            [50, 120.5],
            {"numtaps": 65, "pass_zero": False, "window": ("kaiser", 8)},
        ),
    ],
)
def test_a_band_has_the_taps_of_firwin(words, cutoff, options):
    x = save("in.h5", (noise((2, 3000), "f8") * 500).astype("i2"))
    result = compute(f"filter in.h5 --sample-rate 1000 --band {words} --down 2 --verify")
    assert result.dtype == np.float32
    assert_agrees(result, filtered(x, signal.firwin(cutoff=cutoff, fs=1000, **options), down=2))


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "c16"])
@pytest.mark.parametrize(("up", "down"), [(1, 8), (3, 1), (147, 160), (6, 4), (5, 5), (1, 500), (700, 3)])
def test_resampling_agrees_with_scipy(up, down, dtype):
    axis = up % 2
    x = save("in.h5", np.moveaxis(noise((2, 4001 if up < 500 else 30), dtype), 1, axis))
    result = compute(f"resample in.h5 --up {up} --down {down} --axis {axis} --verify")
    assert result.dtype == x.dtype
    assert_agrees(result, signal.resample_poly(wide(x), up, down, axis))


@pytest.mark.parametrize(
    "command",
    [
        "filter in.h5 --band ,0.1 --order 20 --mode full",
        pytest.param("filter in.h5 --band ,0.1 --order 700 --mode same --down 3", marks=gpu),
        "resample in.h5 --up 3 --down 7",
    ],
)
def test_one_recording_is_cut_along_time_with_the_same_bits_and_gaps(command):
    x = noise(600_001, "f4")
    x[::40_009] = -9
    save("in.h5", x, attrs={"_FillValue": np.float32(-9)})
    facts = report(f"{command} --gaps nan -o whole.h5")
    whole = load("whole.h5")
    assert 0 < np.isnan(whole).mean() < 0.5
    assert report(f"{command} --gaps nan --memory 1M -o out.h5")["gaps"] == facts["gaps"] == 15
    np.testing.assert_array_equal(load(), whole)
    for i in range(3):
        run(f"{command} --gaps nan --shard {i}/3 -o part{i}.h5")
        assert abs(len(load(f"part{i}.h5")) - len(whole) / 3) < 1
    run("merge part0.h5 part1.h5 part2.h5 -o merged.h5")
    np.testing.assert_array_equal(load("merged.h5"), whole)


def summed_directly(x, h, up=1, down=1):
    """The full convolution. Unlike `upfirdn`, it pads no taps with zeros, which a NaN would meet."""
    result = np.zeros((len(x) - 1) * up + len(h), np.result_type(wide(x), h))
    for phase in range(up):
        result[phase::up] = np.convolve(wide(x), wide(h[phase::up]))
    return result[::down]


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "f8", "c8"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(("taps", "down"), [(32, 1), (65, 1), (501, 1), (2001, 3)])
def test_a_sample_that_is_not_finite_spoils_only_the_outputs_whose_taps_meet_it(taps, down, value, dtype):
    x = noise((2, 20_000), dtype)
    x[0, 10_000] = x[1, [0, 5_000, -1]] = value
    save("in.h5", x)
    h = save("in.h5", noise((2, taps), dtype, 1), "h")
    result = compute(f"filter in.h5:/x --taps in.h5:/h --mode full --down {down} --verify")
    exact = np.array([summed_directly(*pair, down=down) for pair in zip(x, h, strict=True)])
    is_good = np.isfinite(exact)
    np.testing.assert_array_equal(np.isfinite(result), is_good)
    assert_agrees(result[is_good], exact[is_good])


def test_a_nan_in_a_program_spoils_as_many_outputs_as_there_are_taps():
    x = noise(20_000, "f8")
    x[10_000] = np.nan
    save("in.h5", x)
    result = compute("eval 'lfilter(firwin(65, 0.2), 1, x)' x=in.h5")
    assert np.isnan(result).sum() == 65
    np.testing.assert_allclose(result, signal.lfilter(signal.firwin(65, 0.2), 1, x), atol=1e-14)


def test_a_nan_in_a_long_resampling_filter_spoils_only_the_outputs_whose_taps_meet_it():
    x = noise(30_000, "f8")
    x[9_000] = np.nan
    h = noise(3001, "f8", 1)
    save("in.h5", x)
    save("in.h5", h, "h")
    result = compute("eval 'upfirdn(h, x, 3, 2)' x=in.h5:/x h=in.h5:/h")
    np.testing.assert_allclose(result, summed_directly(x, h, 3, 2), atol=1e-11)


@pytest.mark.parametrize(("order", "down"), [pytest.param(100, 1, marks=gpu), (1000, 1), (1000, 4)])
@pytest.mark.parametrize("kind", ["spike", "step", "burst", "fill value"])
def test_quiet_outputs_beside_loud_samples_are_as_accurate_as_any(kind, order, down):
    x = noise(200_000, "f4") * np.float32(1e-3)
    if kind == "step":
        x[70_000:130_000] += 100
    elif kind == "burst":
        x[:70_000] = x[70_500:] = 0
    else:
        x[70_000] = 1e6 if kind == "spike" else 9e36
    save("in.h5", x)
    command = f"filter in.h5 --band ,0.1 --order {order} --down {down}"
    result = compute(f"{command} --verify")
    exact = signal.lfilter(signal.firwin(order + 1, 0.2), 1, wide(x))[::down]
    peaks = ndimage.maximum_filter1d(abs(x), order + 1, origin=order // 2)[::down]
    assert np.all(abs(result - exact) <= 2e-5 * peaks)
    assert_same_bits(compute(f"{command} --memory 1M"), result)


def test_many_channels_with_time_first_are_not_read_many_times():
    x = save("in.h5", noise((20_000, 300), "f4"))
    facts = report("filter in.h5 --axis 0 --band ,0.1 --order 300 --memory 8M -o out.h5")
    assert int(facts["slabs"].split()[0]) < 200
    save("one.h5", x[:, 7])
    run("filter one.h5 --band ,0.1 --order 300 -o alone.h5")
    assert_same_bits(load()[:, 7], load("alone.h5"))


@pytest.mark.parametrize(("shape", "expected"), [((0, 9), (0, 11)), ((3, 0), (3, 0))])
def test_an_empty_input_gives_an_empty_result(shape, expected):
    save("in.h5", np.zeros(shape, "f4"))
    assert compute("filter in.h5 --band ,0.1 --order 2 --mode full --verify").shape == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("filter in.h5:/x", "either --taps or --band"),
        ("filter in.h5:/x --taps in.h5:/h --band ,1", "either --taps or --band"),
        ("filter in.h5:/x --taps in.h5:/h --order 4", "--order is for --band"),
        ("filter in.h5:/x --taps in.h5:/h[:0]", "from 1 to 2^26 taps"),
        ("filter in.h5:/x --taps in.h5:/x[0,:3]", "don't broadcast"),
        ("filter in.h5:/x --taps in.h5:/x[0] --axis 0", "must be one row"),
        ("filter in.h5:/x --taps in.h5:/h --down 0", "--down"),
        ("filter in.h5:/x --band ,0.1", "needs --order"),
        ("filter in.h5:/x --band 0.1 --order 4", "is not LOW,HIGH"),
        ("filter in.h5:/x --band ,50 --order 4", "between 0 and 0.5"),
        ("filter in.h5:/x --band 0.2,0.1 --order 4", "must rise"),
        ("filter in.h5:/x --band 0.2, --order 5", "even order"),
        ("filter in.h5:/x --band ,0.2 --order 1 --window hann", "passes nothing"),
        ("resample in.h5:/x", "--up"),
        ("resample in.h5:/x --up 2000003", "at most 2^20"),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(words, message):
    save("in.h5", noise((2, 4, 50)))
    save("in.h5", noise(5), "h")
    refused(f"{words} -o out.h5", message)


@pytest.mark.parametrize("order", [4, 400])
def test_one_wrong_output_fails_the_verification(order):
    save("in.h5", noise(3000))
    command = f"filter in.h5 --band ,0.2 --order {order} --mode same --verify -o out.h5"
    refused(command, "--verify failed", "(2999,)", code=1, fault="write 1 corrupt -1")
