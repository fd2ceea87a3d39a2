#!/usr/bin/env python3
"""Times the fastest call of CuPy or SciPy beside a suite of kernels, on resident arrays of one shape.

It prints h5crunch-bench's lines of JSON with the peer's time added, for bench_summary.py.
"""

import argparse
import importlib
import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

SUITES = [
    "psd-powers",
    "psd-smooth",
    "psd-random",
    "stft",
    "filter",
    "filter-long",
    "filter-down",
    "resample",
    "median",
    "cumsum",
    "sosfilt",
    "sosfilt-slow",
    "sosfiltfilt",
    *["gaussian", "median-3", "median-5", "image-others", "dct-long"],
    *[f"dct-{lengths}{way}" for lengths in ("powers", "smooth") for way in ("", "-strided")],
]
Calls = dict[str, Callable[[], Any]]


class Peer:
    def __init__(self, on_gpu: bool) -> None:
        self.arrays = importlib.import_module("cupy" if on_gpu else "numpy")
        self.scipy = "cupyx.scipy" if on_gpu else "scipy"
        self.wait = self.arrays.cuda.Device().synchronize if on_gpu else lambda: None
        self.slow_seconds = 0.02 if on_gpu else 0.1

    @cached_property
    def signal(self) -> Any:
        return importlib.import_module(f"{self.scipy}.signal")

    @cached_property
    def ndimage(self) -> Any:
        return importlib.import_module(f"{self.scipy}.ndimage")

    @cached_property
    def fft(self) -> Any:
        return importlib.import_module(f"{self.scipy}.fft")

    def noise(self, shape: list[int], name: str) -> Any:
        real = {"f32": "f4", "c64": "f4"}.get(name, "f8")
        values = self.arrays.random.default_rng(0).random([*shape, 1 + (name[0] == "c")], real)
        return values.view({"c64": "c8", "c128": "c16"}.get(name, real))[..., 0]

    def filters(self, case: dict[str, Any], x: Any) -> Calls:
        h = self.noise([case["taps"]], case["type"]).real.copy()
        up, down = case["up"], case["down"]
        calls: Calls = {}
        # Direct sums of long filters take minutes, and never win.
        if up * down > 1 or len(h) <= 128:
            calls["upfirdn"] = lambda: self.signal.upfirdn(h, x, up, down)
        if up * down == 1 and len(h) <= 128:
            calls["lfilter"] = lambda: self.signal.lfilter(h, self.arrays.ones(1, h.dtype), x)
            calls["convolve1d"] = lambda: self.ndimage.convolve1d(x, h, mode="constant")
        if up == 1:
            calls["oaconvolve"] = lambda: self.signal.oaconvolve(x, h[None], axes=-1)[:, ::down]
            calls["fftconvolve"] = lambda: self.signal.fftconvolve(x, h[None], axes=-1)[:, ::down]
        return calls

    def image_filter(self, name: str, x: Any, window: list[int]) -> Callable[[], Any]:
        out = self.arrays.empty_like(x)
        if name == "correlate":
            weights = self.noise(window, "f32")
            return lambda: self.ndimage.correlate(x, weights, out)
        sizes = [(size - 1) / 8 for size in window] if name == "gaussian" else window
        return lambda: getattr(self.ndimage, f"{name}_filter")(x, sizes, output=out)

    def calls(self, case: dict[str, Any]) -> Calls:
        x = self.noise(case["shape"], case["type"])
        if case["operation"] == "filter":
            return self.filters(case, x)
        if case["operation"] == "cumsum":
            return {"cumsum": lambda: self.arrays.cumsum(x, case["axis"])}
        if "sections" in case:
            sos = self.arrays.asarray(case["sections"], x.dtype).reshape(-1, 6)
            return {case["operation"]: lambda: getattr(self.signal, case["operation"])(sos, x, case["axis"])}
        if case["operation"] == "ndimage":
            return {case["function"]: self.image_filter(case["function"], x, case["window"])}
        if case["operation"] == "cosine":
            # In place, which is SciPy's fastest. This norm keeps the values in range.
            transform = getattr(self.fft, case["function"])
            return {case["function"]: lambda: transform(x, axis=1, norm="ortho", overwrite_x=True)}
        if case["operation"] == "median":
            return {"median": lambda: self.arrays.median(x, case["axis"])}
        options = {"nperseg": case["segment"], "return_onesided": case["type"][0] == "f"}
        if case["operation"] == "stft":
            return {"stft": lambda: self.signal.stft(x, boundary=None, padded=False, **options)}
        return {
            "welch": lambda: self.signal.welch(x, **options),
            "welch of each array": lambda: [self.signal.welch(part, **options) for part in x],
        }

    def seconds(self, call: Callable[[], Any]) -> float:
        """The best of three runs, or of two if they are slow. The first also compiles and plans."""
        times: list[float] = []
        while len(times) < (2 if times and times[-1] > self.slow_seconds else 3):
            self.wait()
            start = time.perf_counter()
            call()
            self.wait()
            times.append(time.perf_counter() - start)
        return min(times)


def time_peers(
    description: str, suites: list[str], calls_of: Callable[[Peer, dict[str, Any]], Calls]
) -> None:
    parser = argparse.ArgumentParser(description=description, epilog="Other options go to h5crunch-bench.")
    parser.add_argument("--bench", type=Path, default=Path(__file__).parent.parent / "build/h5crunch-bench")
    parser.add_argument("--suite", choices=suites, action="append", help="without it, the cases are on stdin")
    parser.add_argument("--cpu", action="store_true", help="against one thread of a CPU build")
    parser.add_argument("--once", action="store_true", help="only let CuPy compile, on a short batch")
    arguments, others = parser.parse_known_args()
    if arguments.suite:
        command = [
            arguments.bench.resolve(),
            "--json",
            "--threads",
            "1",
            "--suite",
            *arguments.suite,
            *others,
        ]
        lines = subprocess.check_output(command, text=True)
    else:
        lines = sys.stdin.read()
    peer = Peer(not arguments.cpu)
    for case in map(json.loads, lines.splitlines()):
        if arguments.once:
            batch, *item = case["shape"]
            for call in calls_of(peer, case | {"shape": [batch // 16 + 2, *item]}).values():
                call()
            continue
        calls = calls_of(peer, case)
        seconds, name = min((peer.seconds(call), name) for name, call in calls.items())
        print(json.dumps(case | {"python": name, "python_seconds": seconds}), flush=True)


if __name__ == "__main__":
    time_peers(__doc__, SUITES, Peer.calls)
