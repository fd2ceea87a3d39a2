"""Runs one text as a program and as Python, and compares what they give."""

import ast
import shlex
import warnings

import h5py
import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.spatial
import scipy.stats
from program import names, report, run
from scipy import signal

CLIMATE = """
anomaly = nan_to_num(x - nanmean(x, axis=0))
rows = moveaxis(anomaly, 1, -1).reshape(-1, x.shape[1])
covariance = rows.T @ rows / (len(rows) - 1)
design = stack([ones(len(x)), arange(len(x))], axis=1)
trend = lstsq(design, x.reshape(len(x), -1))[0][1].reshape(x.shape[1:])
"""
PACKED = {"int": int, "len": len, "float": float, "complex": complex, "bool": bool}
FROM_SIGNAL = """coherence csd detrend fftconvolve firwin get_window hilbert istft lfilter oaconvolve
    butter cheby1 decimate filtfilt iirnotch lfilter_zi sosfilt sosfilt_zi sosfiltfilt
    periodogram resample_poly savgol_filter spectrogram stft upfirdn welch"""
FROM_SCIPY = {
    name: getattr(scipy.ndimage, name) for name in scipy.ndimage.__all__ if "_filter" in name or "1d" in name
}
FROM_SCIPY |= {name: getattr(scipy.fft, name) for name in scipy.fft.__all__ if not hasattr(np.fft, name)}
FROM_SCIPY |= {"ndimage": scipy.ndimage, "resample": signal.resample}


def csm(x, fs=1.0, *rest, **keywords):
    return signal.csd(x[None], x[:, None], fs, *rest, **keywords)[0], np.moveaxis(
        signal.csd(x[None], x[:, None], fs, *rest, **keywords)[1], -1, 0
    )


def namespace():
    ours = {
        "csm": csm,
        "scipy": scipy,
    } | {name: getattr(signal, name) for name in FROM_SIGNAL.split()}
    windows = {"sliding_window_view": np.lib.stride_tricks.sliding_window_view, "np": np, "signal": signal}
    return (
        vars(np.linalg)
        | vars(np.fft)
        | vars(np)
        | {"fft": np.fft.fft}
        | {"abs": np.abs, "min": np.min, "max": np.max}
        | FROM_SCIPY
        | ours
        | windows
        | PACKED
    )


def by_python(text, inputs):
    """Every name of the program, and its last expression as `result`."""
    tree = ast.parse(text)
    if isinstance(tree.body[-1], ast.Expr):
        tree.body[-1] = ast.Assign([ast.Name("result", ast.Store())], tree.body[-1].value)
    variables = namespace() | inputs
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(compile(ast.fix_missing_locations(tree), "program", "exec"), variables)
    return variables


def command_for(text, inputs):
    with h5py.File("in.h5", "w") as file:
        for name, value in inputs.items():
            file[name] = value
    words = [
        f"{name}=in.h5:/{name}" if np.ndim(value) else f"{name}={value}" for name, value in inputs.items()
    ]
    return f"eval {shlex.quote(text)} {' '.join(words)}"


def refusal(text, inputs):
    """The message with which a program is refused."""
    return run(f"{command_for(text, inputs)} -o out.h5", 2).stderr


def results(path="out.h5"):
    with h5py.File(path) as file:
        return {
            name: np.asarray(file[name][()]) for name in names(path) if not h5py.h5ds.is_scale(file[name].id)
        }


def assert_agrees(text, inputs, options="", tolerance=None):
    """Returns the report."""
    facts = report(f"{command_for(text, inputs)} {options} -o out.h5 --force")
    expected = by_python(text, inputs)
    is_single = any(np.asarray(value).real.dtype == np.float32 for value in inputs.values())
    assert results()
    for name, actual in results().items():
        exact = np.asarray(expected[name])
        assert (actual.shape, actual.dtype.kind) == (exact.shape, exact.dtype.kind), name
        if actual.dtype.kind in "biu":
            assert actual.tolist() == exact.tolist(), name
            continue
        scale = np.abs(exact[np.isfinite(exact)]).max(initial=0)
        allowed = tolerance or (2e-5 if is_single else 1e-12)
        np.testing.assert_allclose(actual, exact, rtol=0, atol=allowed * scale, err_msg=name)
    return facts
