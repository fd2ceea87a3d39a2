#!/usr/bin/env python3
"""Times the fastest call of CuPy and PyTorch, or of NumPy, beside the suites of sorts, quantiles and bins."""

import importlib
from typing import Any

from bench_signals import Calls, Peer, time_peers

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


def all_calls(peer: Peer, case: dict[str, Any]) -> Calls:
    task = (peer.arrays, case["function"], 2 * peer.noise(case["shape"], case["type"]) - 1, case["bins"])
    return numpy_calls(*task) | (torch_calls(*task) if peer.arrays.__name__ == "cupy" else {})


if __name__ == "__main__":
    time_peers(__doc__, SUITES, all_calls)
