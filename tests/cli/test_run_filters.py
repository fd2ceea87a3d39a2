"""In a script, filters treat NaNs, the ends of integers and other corners as SciPy does."""

import importlib

import numpy as np
import pytest
import scipy.fft
import scipy.ndimage
from program import HAS_MPI, assert_same_bits, load, noise, run, save, seeds
from scipy import signal

from scripts import assert_like, command_for, package

h5crunch = package()
lazy_signal = importlib.import_module("h5crunch.scipy.signal")
gpu = pytest.mark.gpu
SOS, (B, A) = signal.butter(4, 0.2, output="sos"), signal.butter(3, 0.3)


def with_gaps(dtype="f8", length=30_000):
    """Lines that are clean, dead, and spoilt in the middle, at the start, at the end, and by long gaps."""
    x = noise((7, length), dtype)
    x[1], x[2, length // 2], x[3, 1], x[4, -1] = np.nan, np.nan, np.nan, np.nan
    x[5, length // 3 : -length // 3], x[6, length // 2 :] = np.nan, np.nan
    return x


def saved(results, x, **options):
    """Streams `results(signal, x)` from file to file, checks them against SciPy's, and returns the report."""
    path = f"in{len(x)}.h5"
    save(path, x)
    done = h5crunch.save("out.h5", results(lazy_signal, h5crunch.open(path)), force=True, **options)
    for name, exact in results(signal, x).items():
        assert_like(load(name=name), exact, name)
    return done


@pytest.mark.parametrize("options", [pytest.param({}, marks=gpu), {"memory": "8M", "verify": True}])
def test_a_nan_spoils_the_rest_of_its_line(options):
    def results(s, x):
        return {
            "forwards": s.sosfilt(SOS, x),
            "both": s.sosfiltfilt(SOS, x.T, axis=0),
            "direct": s.lfilter(B, A, x * 1j),
            "direct_both": s.filtfilt(B, A, x, padtype="even"),
            "zeros": s.lfilter(B, [1, 0], x),
            "slower": s.decimate(x, 5),
            "causal": s.decimate(x, 3, zero_phase=False),
            "started": s.lfilter(B, A, x[::-1], zi=x[:, :3])[0],
            "state": s.sosfilt(SOS, x, zi=np.ones((2, len(x), 2)))[1],
        }

    saved(results, with_gaps(), **options)


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "c16"])
def test_it_does_so_in_the_running_sums_of_uniform_filter(dtype):
    def results(s, x):
        ndimage = scipy.ndimage if s is signal else importlib.import_module("h5crunch.scipy.ndimage")
        return {
            "lines": ndimage.uniform_filter1d(x, 5),
            "planes": ndimage.uniform_filter(x[2:3].reshape(50, -1), (3, 4), mode="wrap"),
        }

    saved(results, with_gaps(dtype, 10_000), verify=True)


@pytest.mark.parametrize("seed", seeds(1, on_gpu=1))
def test_it_does_so_whichever_means_are_asked_for(seed):
    rng, lazy_ndimage = np.random.default_rng(seed), importlib.import_module("h5crunch.scipy.ndimage")
    for _ in range(40):
        x = noise((9, 12, 14), "f8")
        x[tuple(rng.integers(4, size=3))] = np.nan
        size, mode = rng.integers(1, 6, 3), rng.choice(["reflect", "mirror", "nearest", "constant", "wrap"])
        options = {
            "size": size.tolist(),
            "mode": str(mode),
            "origin": rng.integers(-(size // 2), (size + 1) // 2).tolist(),
        }
        key = tuple(slice(rng.choice([0, 0, 1, 2, 6]), None, rng.choice([1, 1, 1, 4])) for _ in range(3))
        h5crunch.save("out.h5", lazy_ndimage.uniform_filter(h5crunch.asarray(x), **options)[key], force=True)
        assert_like(load(), scipy.ndimage.uniform_filter(x, **options)[key], f"{options} {key}")


def test_it_does_so_in_the_rounds_of_a_loop():
    def results(s, x):
        return {
            "plain": np.stack([s.sosfiltfilt(SOS, row) for row in x]),
            "started": np.stack([s.lfilter(B, A, row, zi=row[:3])[0][-99:] for row in x]),
        }

    saved(results, np.tile(with_gaps(length=9000), (2, 1)))


@pytest.mark.parametrize("seed", seeds(2, on_gpu=1))
def test_it_does_so_whichever_outputs_are_asked_for(seed):
    rng, length = np.random.default_rng(seed), 100_000
    for turn in range(15):
        x = noise((2, length), "f8")
        start = rng.choice([0, rng.integers(length), length - 1])
        x[0, start : start + rng.choice([1, 1, 3000, length])] = rng.choice([np.nan, np.nan, np.inf])
        save(f"{turn}.h5", x)
        first, last = sorted(rng.integers(0, length, 2))
        picks = rng.integers(0, length, 5)
        key = [np.s_[first:last], np.s_[first::9000], np.s_[last::-7], picks, np.r_[:9, -9:0]][turn % 5]
        name = rng.choice(["sosfilt", "sosfiltfilt"])
        ours = getattr(lazy_signal, name)(SOS, h5crunch.open(f"{turn}.h5"))[:, key]
        with np.errstate(invalid="ignore"):
            exact = getattr(signal, name)(SOS, x)[:, key]
        np.testing.assert_array_equal(np.asarray(np.isfinite(ours)), np.isfinite(exact), f"{name} {key}")


def test_clean_and_dead_channels_take_one_pass_and_keep_their_bits_beside_others():
    def results(s, x):
        return {"y": s.sosfiltfilt(SOS, x), "slower": s.decimate(x, 4)}

    x = with_gaps(length=100_000)
    assert saved(results, x[:2], memory="8M")["bytes_in"] < 2.2 * x[:2].nbytes
    assert saved(lambda s, x: {"y": s.sosfiltfilt(SOS, x)}, x[:1])["passes"] == 1
    clean = load(name="y")[0]
    saved(results, x[:3])
    assert_same_bits(load(name="y")[0], clean)


def test_integers_wrap_in_the_extension_of_a_zero_phase_filter_as_in_scipy():
    def results(s, x):
        taps = np.float64([1, 2, 1])
        return {"a": s.sosfiltfilt(SOS, x), "b": s.filtfilt(taps, 1, x.T, 0), "c": s.decimate(x, 2)}

    saved(results, np.random.default_rng(0).integers(0, 256, (3, 5000), np.uint8))


def test_where_numpy_and_scipy_depart_from_their_own_rules_their_answer_counts():
    def results(ndimage, fft, x):
        return {
            "holes": ndimage.median_filter(x[0], footprint=np.array([1, 0, 0, 1, 1], bool)),
            "cosines": fft.dct(x * 1j, norm="ortho", orthogonalize=False),
            "quantiles": np.nanquantile(x, [[0.1, 0.3, 0.5]], axis=1),
        }

    x = noise((4, 13), "f8")
    ours = results(
        *(importlib.import_module(f"h5crunch.scipy.{name}") for name in ("ndimage", "fft")),
        h5crunch.asarray(x),
    )
    for name, exact in results(scipy.ndimage, scipy.fft, x).items():
        assert_like(ours[name], exact, name)


def test_a_shard_that_meets_one_says_what_to_do():
    with pytest.raises(ValueError, match=r"has met a NaN.*run without --shard"):
        saved(lambda s, x: {"y": s.sosfilt(SOS, x)}, with_gaps()[3], shard="0/2")


@pytest.mark.skipif(not HAS_MPI, reason="this build has no MPI")
def test_ranks_start_again_together():
    command = command_for(
        "from scipy.signal import sosfiltfilt\ny = sosfiltfilt(s, x)", {"x": with_gaps()[4], "s": SOS}
    )
    run(command, launcher=["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"])
    assert np.isnan(load(name="y")).all()


@gpu
@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_a_nan_also_meets_the_zeros_that_scipy_adds_to_the_taps(dtype):
    def results(s, x):
        all_of_them = {"slower": s.decimate(x, 4, ftype="fir"), "across": s.resample_poly(x.T, 3, 2)}
        for up, down in [(1, 3), (5, 1), (7, 4), (3, 10)]:
            all_of_them[f"poly{up}"] = s.resample_poly(x, up, down, axis=1)
            all_of_them[f"short{up}"] = s.resample_poly(x, up, down, 1, window=np.float32([1, 2]))
            all_of_them[f"plain{up}"] = s.upfirdn(np.arange(1, 12, dtype="f4"), x, up, down)
        return all_of_them

    x = with_gaps(dtype, 4001)
    x[0, ::997] = np.nan
    saved(results, x, memory="8M", verify=True)
