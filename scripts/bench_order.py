#!/usr/bin/env python3
"""Times the fastest call of CuPy and PyTorch, or of NumPy, beside the suites of sorts, quantiles and bins."""

import argparse
import importlib
import json
import subprocess
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from bench_signals import Calls, Peer

SUITES = ["sort", "sort-long", "argsort", "quantile", "histogram", "radial-sums", "many-bins"]


def rings_of(xp: Any, side: int, bins: int) -> Any:
    """As the benchmark draws them."""
    places = xp.arange(side) / side
    return (xp.hypot(places[:, None] - 0.51, places - 0.49) / 0.73 * bins).astype(int).ravel()


def numpy_calls(xp: Any, function: str, x: Any, bins: int) -> Calls:
    if function == "radial":
        rings = rings_of(xp, x.shape[1], bins)
        return {"bincount": lambda: [xp.bincount(rings, frame.ravel(), bins) for frame in x]}
    calls: Calls = {
        "sort": lambda: xp.sort(x),
        "argsort": lambda: xp.argsort(x, kind="stable"),
        "quantile": lambda: xp.quantile(x, 0.9, axis=-1),
        "histogram": lambda: xp.histogram(x, bins, (-1, 1)),
    }
    return {function: calls[function]}


def torch_calls(xp: Any, function: str, array: Any, bins: int) -> Calls:
    torch = importlib.import_module("torch")
    x = torch.from_dlpack(array)
    if function == "radial":
        rings = torch.from_dlpack(rings_of(xp, x.shape[1], bins))
        return {"index_add_": lambda: x.new_zeros(len(x), bins).index_add_(1, rings, x.flatten(1))}
    calls: Calls = {
        "sort": lambda: torch.sort(x),
        "argsort": lambda: torch.argsort(x, stable=True),
        # Its `quantile` refuses large arrays, and sorts.
        "quantile": lambda: torch.kthvalue(x, x.shape[-1] * 9 // 10),
        "histogram": lambda: torch.histc(x, bins, -1, 1),
    }
    return {"PyTorch": calls[function]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to h5crunch-bench.")
    parser.add_argument("--bench", type=Path, default=Path(__file__).parent.parent / "build/h5crunch-bench")
    parser.add_argument("--suite", choices=SUITES, action="append")
    parser.add_argument("--cpu", action="store_true", help="NumPy, against one thread of a CPU build")
    arguments, others = parser.parse_known_args()
    peer = Peer(not arguments.cpu)
    for suite in arguments.suite or SUITES:
        command = [
            arguments.bench.resolve(),
            "--suite",
            suite,
            "--json",
            *others,
            *["--threads", "1"] * arguments.cpu,
        ]
        of_copy, of_peer = [], []
        for line in subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines():
            case = json.loads(line)
            task = (
                peer.arrays,
                case["function"],
                2 * peer.noise(case["shape"], case["type"]) - 1,
                case["bins"],
            )
            calls = numpy_calls(*task) | ({} if arguments.cpu else torch_calls(*task))
            ratios = {name: peer.seconds(call) / case["seconds"] for name, call in calls.items()}
            of_copy.append(case["copy_seconds"] / case["seconds"])
            of_peer.append(min(ratios.values()))
            beside = ", ".join(f"{ratio:.2f} x {name}" for name, ratio in ratios.items())
            print(
                f"{case['type']} {case['shape']}: {of_copy[-1]:.3f} of copy, {beside}; {case['plan']}",
                flush=True,
            )
        print(
            f"mean of {suite}: {geometric_mean(of_copy):.3f} ({min(of_copy):.3f}) of copy, "
            f"{geometric_mean(of_peer):.2f} ({min(of_peer):.2f}) x the best peer"
        )


if __name__ == "__main__":
    main()
