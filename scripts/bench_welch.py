#!/usr/bin/python3
"""Times CuPy's welch beside the psd kernel, on resident arrays of the same shape and type."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import cupy
from cupyx.profiler import benchmark
from cupyx.scipy.signal import welch


def welch_seconds(case: dict[str, Any]) -> float:
    """The faster of one call, and a call for each array of channels."""
    is_complex = case["type"] == "c64"
    x = cupy.random.default_rng(0).random([*case["shape"], 1 + is_complex], cupy.float32)
    x = x.view(cupy.complex64 if is_complex else cupy.float32)[..., 0]

    def run(parts: Any) -> None:
        for part in parts:
            welch(part, nperseg=case["segment"], return_onesided=not is_complex)

    return min(benchmark(run, (parts,), n_repeat=3, n_warmup=1).gpu_times.min() for parts in ([x], x))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=Path(__file__).parent.parent / "build/h5crunch-bench")
    parser.add_argument("--suite", choices=["psd-powers", "psd-smooth", "psd-random"], default="psd-powers")
    arguments = parser.parse_args()
    command = [arguments.bench, "--suite", arguments.suite, "--json"]
    ratios = []
    for line in subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines():
        case = json.loads(line)
        ratios.append(welch_seconds(case) / case["seconds"])
        print(f"{case['type']}, segment {case['segment']}: {ratios[-1]:.1f} times welch", flush=True)
    print(f"mean: {geometric_mean(ratios):.1f}, at worst {min(ratios):.1f}")


if __name__ == "__main__":
    main()
