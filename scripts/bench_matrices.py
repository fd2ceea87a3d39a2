#!/usr/bin/env python3
"""Times linear algebra of arrays in memory, through the Python package, beside CuPy or NumPy.

    narrow   qr, svd and lstsq of one tall matrix, with 2 to 32 columns
    wide     the same with 33 to 256 columns
    large    eigh, svd, solve, cholesky, qr and the product of one square matrix
    few      qr of a small batch
    products the product of square matrices of five fixed orders

Sizes are drawn from the seed. Each time is the least of the repeats, with the results complete on the device.
It prints lines of JSON for bench_summary.py.
"""

import argparse
import importlib
import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[..., Any]
CALLS: dict[str, Call] = {
    "qr": lambda xp, a: xp.linalg.qr(a),
    "svd": lambda xp, a: xp.linalg.svd(a, full_matrices=False),
    "lstsq": lambda xp, a, b: xp.linalg.lstsq(a, b, rcond=None)[:1],
    "eigh": lambda xp, a: xp.linalg.eigh(a),
    "solve": lambda xp, a, b: [xp.linalg.solve(a, b)],
    "cholesky": lambda xp, a: [xp.linalg.cholesky(a)],
    "product": lambda xp, a, b: [a @ b],
}
# The largest order of each, so that a case takes the peer at most about a second.
LARGEST = {"eigh": 4096, "svd": 1536, "solve": 8192, "cholesky": 8192, "qr": 4096, "product": 8192}
TYPE_NAMES = {"f4": "f32", "f8": "f64", "c8": "c64", "c16": "c128"}


def cases(
    suite: str, rng: np.random.Generator, size: int, scale: float
) -> Iterator[tuple[str, tuple[int, ...]]]:
    """One draw of each call of a suite, for elements of this size."""

    def between(least: float, most: float) -> int:
        return round(math.exp(rng.uniform(math.log(least), math.log(most))))

    if suite == "large":
        for name, most in LARGEST.items():
            n = round(between(most / 4, most) * math.sqrt(scale))
            yield name, (n, n)
    elif suite == "products":
        for order in (2100, 2900, 4200, 5199, 6500):
            yield "product", (round(order * math.sqrt(scale)),) * 2
    elif suite == "few":
        n = between(3, 256)
        yield "qr", (between(2, 64), between(n, 4096), n)
    else:
        for name in ["qr", "svd", "lstsq"]:
            n = between(2, 32) if suite == "narrow" else between(33, 256)
            rows = round(between(2**26, 2**29) * scale / (n * size))
            # cuSOLVER's svd refuses more rows than this.
            yield name, (rows if name == "qr" else min(rows, 2**21), n)


class Bench:
    def __init__(self, program: Path, device: str, repeats: int) -> None:
        sys.path.insert(0, str(program.resolve().with_name("python")))
        self.ours = importlib.import_module("h5crunch")
        self.ours.configure(device=device)
        self.on_gpu = device == "gpu"
        self.peer: Any = importlib.import_module("cupy") if self.on_gpu else np
        self.repeats = repeats

    def operands(self, name: str, shape: tuple[int, ...], dtype: str) -> list[Any]:
        def noise(*extents: int) -> Any:
            parts = self.peer.random.standard_normal((2 if dtype[0] == "c" else 1, *extents))
            return (parts[0] + 1j * parts[1] if dtype[0] == "c" else parts[0]).astype(dtype)

        a = noise(*shape)
        if name in ("eigh", "cholesky", "solve"):
            a = a + a.conj().T + (8 * len(a) ** 0.5 * self.peer.eye(len(a))).astype(dtype)
        return (
            [a, noise(*shape)]
            if name == "product"
            else [a, noise(len(a))]
            if name in ("solve", "lstsq")
            else [a]
        )

    def best(self, run: Callable[[], list[Any]]) -> tuple[float, list[Any]]:
        times = []
        for _ in range(self.repeats + 1):
            results = []
            start = time.perf_counter()
            results = run()
            if self.on_gpu:
                self.peer.cuda.Device().synchronize()
            times.append(time.perf_counter() - start)
            if len(times) > 1 and times[-1] > 0.1:
                break
        return min(times[1:]), results

    def measure(self, name: str, operands: list[Any]) -> tuple[float, float, float]:
        """Our seconds, the peer's, and how far the magnitudes of the results differ."""

        def run_ours() -> list[Any]:
            results = list(CALLS[name](self.ours, *map(self.ours.asarray, operands)))
            return [self.peer.from_dlpack(result) for result in results]

        theirs, exact = self.best(lambda: list(CALLS[name](self.peer, *operands)))
        ours, results = self.best(run_ours)
        which = 1 if name in ("qr", "svd") else 0
        return (
            ours,
            theirs,
            float(abs(abs(results[which]) - abs(exact[which])).max() / abs(exact[which]).max()),
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path)
    parser.add_argument("suites", nargs="*", default=["narrow", "wide", "large", "few", "products"])
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--types", default="f4,f8,c8,c16")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="times the usual number of elements")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    bench = Bench(arguments.program, arguments.device, arguments.repeats)
    rng = np.random.default_rng(arguments.seed)
    for suite in arguments.suites:
        for dtype in arguments.types.split(",") * (1 if suite == "products" else arguments.draws):
            for name, shape in cases(suite, rng, np.dtype(dtype).itemsize, arguments.scale):
                try:
                    ours, theirs, error = bench.measure(name, bench.operands(name, shape, dtype))
                except RuntimeError as refusal:
                    print(f"{name} of {shape} in {dtype}: {refusal!r}", file=sys.stderr)
                    continue
                case = {"suite": suite, "function": name, "type": TYPE_NAMES[dtype], "shape": shape}
                times = {"seconds": ours, "python_seconds": theirs, "error": error}
                print(json.dumps(case | times), flush=True)


if __name__ == "__main__":
    main()
