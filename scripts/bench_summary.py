#!/usr/bin/python3
"""Sums up the output of `h5crunch-bench --json --suite ...` as a Markdown table, and draws it as a chart."""

import argparse
import json
import math
import sys
from collections import defaultdict
from statistics import geometric_mean
from typing import Any

from matplotlib.figure import Figure

Cases = list[dict[str, Any]]
CHARTED = {
    "fft-powers": "FFT, powers of two",
    "fft-smooth": "FFT, factors to 13",
    "fft-random": "FFT, any length to 4096",
    "fft-long": "FFT, 2¹³ to 2²²",
    "psd-powers": "psd, powers of two",
    "psd-random": "psd, any length to 4096",
    "csd-powers": "csd, powers of two",
    "csd-random": "csd, any length to 4096",
    "gemv-small": "gemv, 3 to 64",
    "gemv-large": "gemv, 128 to 2048",
    "gram-small": "gram, 4 to 32",
    "matmul-small": "matmul, 3 to 32",
    "matmul-medium": "matmul, 33 to 128",
    "matmul-beyond": "matmul, 129 to 256",
    "cholesky-small": "cholesky, 3 to 32",
    "cholesky-beyond": "cholesky, 129 to 256",
    "solve-small": "solve, 3 to 32",
    "solve-beyond": "solve, 129 to 256",
    "qr-small": "qr, 1024 by 3 to 32",
}


def speeds(cases: Cases, baseline: str) -> list[float]:
    return [case[baseline] / case["seconds"] for case in cases if case.get(baseline)]


def print_table(suites: dict[str, Cases]) -> None:
    print("| Suite | Type | Cases | Of a copy | Peer | At worst | Second peer | At worst | KokkosKernels |")
    print("|---" * 9 + "|")
    for suite, cases in suites.items():
        by_type: dict[str, Cases] = defaultdict(list)
        for case in cases:
            # rfft counts with irfft.
            real_transform = case["operation"] == "rfft"
            by_type[{"f32": "c64", "f64": "c128"}[case["type"]] if real_transform else case["type"]].append(
                case
            )
        for name, own in by_type.items():
            kernels = speeds(own, "kokkoskernels_seconds")
            cells = [f"`{suite}`", name, str(len(own)), f"{geometric_mean(speeds(own, 'copy_seconds')):.2f}"]
            for peer in speeds(own, "peer_seconds"), speeds(own, "second_peer_seconds"):
                cells += [f"{geometric_mean(peer):.2f}", f"{min(peer):.2f}"] if peer else ["", ""]
            print("| " + " | ".join([*cells, f"{geometric_mean(kernels):.1f}" if kernels else ""]) + " |")


def draw_chart(suites: dict[str, Cases], path: str) -> None:
    figure = Figure(figsize=(7.5, 5.4), layout="constrained")
    axes = figure.subplots()
    names = [name for name in CHARTED if name in suites]
    for row, name in enumerate(names):
        values = [
            min(case["peer_seconds"], case.get("second_peer_seconds") or math.inf) / case["seconds"]
            for case in suites[name]
        ]
        axes.plot(values, [row] * len(values), ".", color="tab:blue", alpha=0.3)
        axes.plot(geometric_mean(values), row, "|", color="black", markersize=14, markeredgewidth=2)
    axes.axvline(1, color="grey", linewidth=1, zorder=0)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(range(len(names)), [CHARTED[name] for name in names])
    axes.invert_yaxis()
    axes.set_xlabel("Times the speed of the vendor's libraries: each case, and the geometric mean")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", metavar="PNG", help="where to draw the headline suites")
    arguments = parser.parse_args()
    suites: dict[str, Cases] = defaultdict(list)
    for case in map(json.loads, sys.stdin):
        suites[case["suite"]].append(case)
    print_table(suites)
    if arguments.chart:
        draw_chart(suites, arguments.chart)


if __name__ == "__main__":
    main()
