#!/usr/bin/env python3
"""Times indexing and finding through the Python package, against NumPy on one thread or against CuPy.

    PYTHONPATH=build/python scripts/bench_indexing.py [--gpu]

Both sides get the same random f32 in memory, and make a new result. Our time has the recording, the
planning and the questions that a shape needs. The results are compared.
It prints lines of JSON for bench_summary.py.
"""

import argparse
import importlib
import json
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import h5crunch
import numpy as np


class Case(NamedTuple):
    name: str
    run: Callable[..., Any]
    operands: tuple[Any, ...]
    #: The peer's call, where it has no equal one.
    peer: Callable[..., Any] | None = None


def assigned(x: Any, key: Any, values: Any) -> Any:
    y = x.copy()
    y[key] = values
    return y


def cases(size: int) -> list[Case]:
    random = np.random.default_rng(0)
    x = random.random(size, dtype=np.float32)
    rows, table = x.reshape(-1, 1024), np.sort(x[:100_000])
    all_cases = [
        Case(
            f"rows of {n}",
            lambda a, i: np.take(a, i, 0),
            (x.reshape(-1, n), random.integers(0, size // n, size // n)),
        )
        for n in (1, 8, 64, 1024)
    ]
    for share in (0.01, 0.5, 0.99):
        all_cases.append(Case(f"x[mask], {share:.0%} hits", lambda a, mask: a[mask], (x, x < share)))
        all_cases.append(Case(f"flatnonzero, {share:.0%} hits", np.flatnonzero, (x < share,)))
    starts = random.integers(0, size - 61, size // 61)
    places = random.permutation(size // 64)[: size // 128]
    return [
        *all_cases,
        Case("windows of 61", lambda a, i, within: a[i[:, None] + within], (x, starts, np.arange(61))),
        Case(
            "take_along_axis",
            lambda a, i: np.take_along_axis(a, i, 1),
            (rows, random.integers(0, 1024, rows.shape)),
        ),
        Case("argwhere, 10% hits", np.argwhere, (rows < 0.1,)),
        Case("searchsorted in 10^5", np.searchsorted, (table, x[: size // 8])),
        Case(
            "interp of rows of 1024",
            np.interp,
            (np.linspace(0, 1, 1000), np.sort(random.random(1024)), rows[:4096]),
            lambda at, xp, fp: np.stack([np.interp(at, xp, row) for row in fp]),
        ),
        Case("assign by a mask", assigned, (x, x < 0.5, x[x < 0.5] + 1)),
        Case("assign rows of 64", assigned, (x.reshape(-1, 64), places, x[: size // 2].reshape(-1, 64))),
        Case("assign elements", assigned, (x, random.permutation(size)[: size // 8], x[: size // 8])),
    ]


def time_case(case: Case, peer: Any, wait: Callable[[], None]) -> tuple[float, float]:
    """The best of four times of ours, and of the peer's."""
    operands = [peer.asarray(operand) for operand in case.operands]
    ours, theirs = [], []
    for _ in range(4):
        # New lazy arrays, since a call on the same ones would be known already.
        lazy = [h5crunch.asarray(operand) for operand in operands]
        wait()
        start = time.perf_counter()
        result = peer.from_dlpack(case.run(*lazy))
        wait()
        middle = time.perf_counter()
        exact = (case.peer or case.run)(*operands)
        wait()
        theirs.append(time.perf_counter() - middle)
        ours.append(middle - start)
        if result.shape != exact.shape or not peer.allclose(result, exact, rtol=1e-12, atol=1e-12):
            raise SystemExit(f"{case.name}: the results differ")
        del lazy, result, exact
    return min(ours), min(theirs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--gpu", action="store_true", help="against CuPy, on 256 MiB in place of 64")
    is_gpu = parser.parse_args().gpu
    peer = importlib.import_module("cupy" if is_gpu else "numpy")
    h5crunch.configure(device="gpu" if is_gpu else "cpu", threads=None if is_gpu else 1)
    wait = peer.cuda.Device().synchronize if is_gpu else lambda: None
    for case in cases(1 << 26 if is_gpu else 1 << 24):
        ours, theirs = time_case(case, peer, wait)
        line = {"suite": "indexing-calls", "type": "f32", "function": case.name}
        print(json.dumps(line | {"seconds": ours, "python_seconds": theirs}), flush=True)


if __name__ == "__main__":
    main()
