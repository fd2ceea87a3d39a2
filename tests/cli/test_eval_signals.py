"""The functions of programs that come from scipy.signal, on long recordings and with wrong arguments."""

import numpy as np
import pytest
from program import assert_same_bits, load, noise, run
from programs import assert_agrees, command_for

gpu = pytest.mark.gpu


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        pytest.param("lfilter(firwin(301, 0.2), 1, x)[:, ::5]", "f8", marks=gpu),
        ("welch(resample_poly(x, 2, 5, axis=1), nperseg=100)[1]", "c8"),
        ("abs(oaconvolve(x[:, ::-1], x[:1, :90], 'same', axes=1))", "c8"),
        pytest.param("stft(x)[2]", "f4", marks=gpu),
        pytest.param("stft(x, nperseg=1000, noverlap=300, boundary='odd')[2]", "c8", marks=gpu),
        pytest.param("stft(x, nperseg=131, detrend='linear')[2]", "f8", marks=gpu),
        pytest.param("istft(stft(x, nperseg=512, noverlap=400)[2], noverlap=400)[1]", "f4", marks=gpu),
        pytest.param("coherence(x[0], x[1] + x[0], nperseg=128)[1]", "f4", marks=gpu),
        pytest.param("welch(x, nperseg=64, average='median')[1]", "f4", marks=gpu),
        ("detrend(x + arange(x.shape[1]) / 1000)", "f8"),
        ("x * get_window(('kaiser', 9), x.shape[1])", "f8"),
    ],
)
def test_a_recording_larger_than_memory_gives_the_same_bits(text, dtype):
    inputs = {"x": noise((2, 300_001), dtype)}
    assert_agrees(text, inputs, "--verify")
    run(f"{command_for(text, inputs)} --memory 2M -o small.h5")
    assert_same_bits(load("small.h5"), load())


def test_the_inverse_gives_the_signal_back():
    x = noise((2, 1000), "f8")
    run(command_for("istft(stft(x, nperseg=60, noverlap=45)[2], noverlap=45)[1]", {"x": x}) + " -o out.h5")
    np.testing.assert_allclose(load()[:, :1000], x, atol=1e-14)


def test_interpolation_between_falling_places_is_nan():
    run(command_for("interp([1.5, 2.5], x, x)", {"x": np.array([3.0, 2, 1])}) + " -o out.h5")
    assert np.isnan(load()).tolist() == [True, True]


def test_a_window_that_loses_samples_is_refused():
    words = command_for("istft(x, noverlap=0)[1]", {"x": noise((5, 4))})
    assert "can't recover" in run(f"{words} -o out.h5", 2).stderr


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "f8"])
@pytest.mark.parametrize("axis", [0, 1, 2, (0, 2), None])
def test_the_median_is_exact(axis, dtype):
    x = noise((1500, 6, 31), dtype)
    run(command_for(f"median(x, {axis})", {"x": x}) + " --verify -o out.h5")
    assert_same_bits(np.asarray(load()), np.asarray(np.median(x, axis)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lfilter([1, 2], 0, x)", "must not be zero"),
        ("lfilter(x, 1, x)", "b must be one row"),
        ("upfirdn([1], x, 0)", "from 1 to 2^20"),
        ("fftconvolve(x, x[0])", "equally many axes"),
        ("fftconvolve(x, x.T, 'valid')", "at least as long"),
        ("fftconvolve(x, x[:2], axes=1)", "don't broadcast"),
        ("firwin(8, 0.5, pass_zero=False)", "odd number of taps"),
        ("firwin(9, 0.5, pass_zero='bandpass')", "doesn't go with"),
        ("get_window('kaiser', 8)", "needs its beta"),
        ("get_window(('hann', 2), 8)", "takes no parameter"),
        ("get_window('parzen', 8)", "is not one of"),
        ("median(x * 1j)", "no order"),
        ("hilbert(x * 1j)", "real signal"),
        ("interp(x, [1, 2], [1])", "equally long"),
        ("spectrogram(x, nperseg=4, mode='phase')", "not supported"),
        ("istft(x, nperseg=9)", "nperseg <= nfft"),
    ],
)
def test_what_is_not_supported_is_refused_with_the_reason(text, message):
    assert message in run(command_for(text, {"x": noise((3, 20), "f4")}) + " -o out.h5", 2).stderr
