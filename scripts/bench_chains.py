#!/usr/bin/env python3
"""Times elementwise chains and single functions on one CPU thread, against NumPy.

    scripts/bench_chains.py build/h5crunch-bench

h5crunch-bench draws the cases and times our side. NumPy then gets arrays of the same shapes and the same
distribution. It is timed twice: as a script is written, and at its best, with every result written into an
array that exists already. It prints lines of JSON for bench_summary.py.
"""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
DTYPES = {"f32": np.float32, "f64": np.float64, "c64": np.complex64, "c128": np.complex128}


def median_seconds(run: Callable[[], object]) -> float:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def random_array(shape: list[int], dtype: type) -> Array:
    parts = np.random.default_rng(1).uniform(-1, 1, (2, *shape))
    array: Array = (
        parts[0] + 1j * parts[1] if np.issubdtype(dtype, np.complexfloating) else parts[0]
    ).astype(dtype)
    return array


class Chain:
    """Steps such as "operand (8, 1, 64); constant 0.5; multiply 0 1", whose numbers name earlier steps."""

    def __init__(self, text: str, dtype: type) -> None:
        self.dtype = dtype
        self.inputs: dict[int, Array | float] = {}
        self.calls: dict[int, tuple[str, list[int]]] = {}
        for number, step in enumerate(text.split("; ")):
            name, _, rest = step.partition(" ")
            if name == "operand":
                self.inputs[number] = random_array([int(n) for n in rest.strip("(,)").split(",")], dtype)
            elif name == "constant":
                self.inputs[number] = float(rest)
            else:
                self.calls[number] = (name, [int(n) for n in rest.split()])
        self.last_uses = {k: number for number, (_, arguments) in self.calls.items() for k in arguments}
        # Arrays whose values are no longer needed. The latest comes first, since it may still be in a cache.
        self.spare: list[Array] = []

    def call(self, name: str, arguments: list[Any], reuses: bool) -> Array:
        result: Array
        if name == "convert":
            result = np.asarray(arguments[0], self.dtype)
        elif name in ("where", "angle"):
            result = getattr(np, name)(*arguments)
        else:
            function = getattr(np, name)
            dtype = function(*(np.ones(1, a.dtype) if np.ndim(a) else a for a in arguments)).dtype
            shape = np.broadcast_shapes(*map(np.shape, arguments))
            fitting = [
                i for i, a in enumerate(self.spare) if reuses and a.dtype == dtype and a.shape == shape
            ]
            result = function(*arguments, out=self.spare.pop(fitting[-1]) if fitting else None)
        return result

    def run(self, reuses: bool) -> None:
        values: dict[int, Any] = dict(self.inputs)
        for number, (name, arguments) in self.calls.items():
            given = [values[k] for k in arguments]
            dead = [values.pop(k) for k in set(arguments) if k in self.calls and self.last_uses[k] == number]
            self.spare += dead if reuses else []
            values[number] = self.call(name, given, reuses)
        self.spare += [values[max(self.calls)]] if reuses else []


def compare(case: dict[str, Any], text: str) -> None:
    chain = Chain(text, DTYPES[case["type"]])
    plain = median_seconds(partial(chain.run, reuses=False))
    best = min(plain, median_seconds(partial(chain.run, reuses=True)))
    print(json.dumps(case | {"python_seconds": best, "plain_python_seconds": plain}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bench", help="h5crunch-bench, of a build for the CPU")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="for it, such as --seed 7 --bytes 64M")
    arguments = parser.parse_args()

    def measured(suite: str, type_name: str) -> list[dict[str, Any]]:
        command = [
            arguments.bench,
            "--suite",
            suite,
            "--type",
            type_name,
            "--threads",
            "1",
            "--json",
            *arguments.options,
        ]
        return [json.loads(line) for line in subprocess.check_output(command, text=True).splitlines()]

    np.seterr(all="ignore")
    for type_name in ("f32", "c64"):
        for case in measured("chains", type_name):
            compare(case, case["plan"])
    for type_name in ("f32", "f64"):
        for case in measured("elementwise-functions", type_name):
            if case["plan"] in ("exp", "log", "sin"):
                compare(case, f"operand {tuple(case['shape'])}; {case['plan']} 0")


if __name__ == "__main__":
    main()
