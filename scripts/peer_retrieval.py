#!/usr/bin/env python3
"""Phase retrieval under JAX's jit, for the job "retrieval" of bench_files.py.

It prints the seconds of computing alone, with the data resident and the compilation done. The rounds are
compiled both unrolled and as a loop, and the faster counts.
"""

import argparse
import functools
import statistics
import time
from typing import Any

import h5py
import jax
import jax.numpy as jnp


def retrieve(mag: Any, phase: Any, support: Any, rounds: int, unroll: bool) -> tuple[Any, Any]:
    def one_round(g: Any, _: None) -> tuple[Any, Any]:
        spectrum = jnp.fft.fft2(g)
        error = jnp.linalg.norm(abs(spectrum) - mag, axis=(1, 2))
        projected = jnp.fft.ifft2(mag * jnp.exp(1j * jnp.angle(spectrum))).real
        return jnp.where(support & (projected >= 0), projected, g - 0.9 * projected), error

    start = jnp.fft.ifft2(mag * jnp.exp(1j * phase)).real
    g, errors = jax.lax.scan(one_round, start, length=rounds, unroll=unroll)
    return g * support, errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", help="a file with mag, phase and support")
    parser.add_argument("-o", "--output", required=True)
    parser.add_argument("--rounds", type=int, default=20)
    arguments = parser.parse_args()

    with h5py.File(arguments.input) as file:
        inputs = [jnp.asarray(file[name][()]) for name in ("mag", "phase", "support")]
    medians = []
    for unroll in (False, True):
        compiled = jax.jit(functools.partial(retrieve, rounds=arguments.rounds, unroll=unroll))
        image, errors = jax.block_until_ready(compiled(*inputs))
        seconds = []
        for _ in range(5):
            start = time.perf_counter()
            jax.block_until_ready(compiled(*inputs))
            seconds.append(time.perf_counter() - start)
        medians.append(statistics.median(seconds))
    with h5py.File(arguments.output, "w") as file:
        file["image"], file["error"] = image, errors
    print(min(medians))


if __name__ == "__main__":
    main()
