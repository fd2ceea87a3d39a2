"""SciPy as the oracle of psd, spectrogram and csd."""

import numpy as np
import scipy.signal
from program import norm, wide


def by_scipy(command, x, axis=-1, channel_axis=-2, **options):
    """The result in double, with its axes as h5crunch orders them, and its scales by name and axis."""
    axis %= x.ndim
    options = {"window": "hann", "nperseg": 256, "return_onesided": not np.iscomplexobj(x)} | options
    options.setdefault("noverlap", options["nperseg"] // 2)
    if command == "psd":
        frequency, power = scipy.signal.welch(wide(x), axis=axis, **options)
        return power, {("frequency", axis): frequency}
    if command == "spectrogram":
        frequency, time, power = scipy.signal.spectrogram(wide(x), axis=axis, **options)
        return np.moveaxis(power, -1, axis), {("time", axis): time, ("frequency", axis + 1): frequency}
    x = np.moveaxis(wide(x), (channel_axis, axis), (-2, -1))
    frequency, cross = scipy.signal.csd(x[..., :, None, :], x[..., None, :, :], **options)
    return np.moveaxis(cross, -1, -3).astype(complex), {("frequency", x.ndim - 2): frequency}


def assert_agrees(actual, exact, tolerance=None):
    assert actual.shape == exact.shape
    assert np.iscomplexobj(actual) == np.iscomplexobj(exact)
    tolerance = tolerance or (1e-5 if actual.real.dtype == np.float32 else 1e-12)
    assert norm(actual - exact, None) <= tolerance * norm(exact, None)
