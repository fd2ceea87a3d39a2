#!/usr/bin/env python3
"""Runs the kernel suites with the settings of docs/performance.md, and prints a line of JSON for each case.

    scripts/bench_suites.py gpu build > gpu.jsonl
    scripts/bench_suites.py cpu build --part images > cpu.jsonl

On a GPU, compiling takes far longer than timing. So the cases that compile are first run once on all cores,
which fills the driver's and CuPy's caches. They are then timed by one process, while nothing else runs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

SCRIPTS = Path(__file__).resolve().parent
CORES = min(len(os.sched_getaffinity(0)), 16)
ALL_TYPES = "--type f32 --type f64 --type c64 --type c128"
SWEEP_ROUNDS = 32


class Suites(NamedTuple):
    """One run of h5crunch-bench."""

    names: str
    options: str
    compiles: bool = False
    #: Which of how many parts of the cases.
    part: tuple[int, int] = (0, 1)


class Peers(NamedTuple):
    """A script that times Python's libraries on the cases of these suites, which have been run before."""

    script: str
    names: str
    types: str = "f32 c64"
    compiles: bool = False


class Script(NamedTuple):
    """A script that times both sides. `{}` is the build's folder."""

    command: str


Step = Suites | Peers | Script


def each(prefixes: str, endings: str) -> str:
    return " ".join(f"{prefix}-{ending}" for prefix in prefixes.split() for ending in endings.split())


ORDER = "sort sort-long argsort quantile histogram radial-sums"
FRAMES = "gaussian median-3 median-5"
COSINES = each("dct", "powers powers-strided smooth smooth-strided long")
SCANS = "cumsum sosfilt sosfiltfilt sosfilt-slow"
FILTERS = "filter filter-long filter-down resample stft"
CHAINS = "chains chains-summed elementwise-functions reduce-counts"
DRAWN_LINES = each("fft", "smooth primes random smooth-long")

GPU: dict[str, list[Step]] = {
    "arrays": [
        Suites(f"{CHAINS} circular-smooth", "--bytes 512M --draws 12", compiles=True),
        Suites("circular-powers circular-own", f"--bytes 512M {ALL_TYPES}"),
        Suites(
            f"{each('gather', 'rows windows elements')} mask searchsorted {COSINES} "
            f"elementwise-broadcast {each('reduce', 'sum max argmax')} transpose",
            "--bytes 512M --draws 10",
        ),
        Suites(CHAINS, "--bytes 512M --draws 12 --interpret"),
    ],
    "factors": [
        Suites(each("matmul cholesky", "medium beyond large"), "--bytes 1G --draws 8"),
        Suites("gram-heights det-small", "--bytes 512M --draws 24"),
        Suites("svd-tall svd-drawn qr-few eigh-medium eigh-beyond", "--bytes 128M --draws 8"),
    ],
    "large": [
        Script("bench_matrices.py {}/h5crunch narrow wide few products --draws 2 --repeats 5"),
        Script("bench_matrices.py {}/h5crunch large --draws 1 --repeats 2"),
    ],
    "order": [Suites(f"{ORDER} many-bins", "--bytes 512M"), Peers("bench_order.py", ORDER)],
    "transforms": [
        Suites(
            f"{DRAWN_LINES} {each('fft', 'powers hardest two-primes primes-long long real strided')} "
            + each("fft", "small-planes multi usual-planes options"),
            "--bytes 512M --draws 8",
            compiles=True,
        ),
        Suites(
            f"{DRAWN_LINES} fft-hardest fft-two-primes fft-primes-long", "--bytes 512M --draws 8 --interpret"
        ),
        Suites("fft-ragged", "--bytes 512M --interpret --no-peer"),
    ],
    "signals": [
        Suites(f"{FRAMES} image-others median", "--bytes 512M --draws 4 --type f32"),
        Suites(
            f"{each('psd', 'powers interleaved smooth random random-interleaved')} csd-powers csd-random "
            f"{FILTERS} filter-random",
            "--bytes 512M --draws 8",
            compiles=True,
        ),
        Suites(SCANS, "--bytes 512M"),
        Peers("bench_signals.py", f"{FRAMES} psd-powers {FILTERS} cumsum sosfilt", "f32", compiles=True),
    ],
    "matrices": [
        Suites(
            f"{each('gemv', 'square small large extreme shared')} matmul-oblong "
            + each("gram", "powers small medium double tall ragged"),
            "--bytes 512M --draws 8",
        ),
        Suites(each("matmul cholesky solve", "small"), f"--bytes 512M {ALL_TYPES}"),
        Suites(
            f"{each('solve', 'medium beyond large')} qr-small "
            + each("solve_triangular expm", "small medium")
            + " det-medium",
            "--bytes 512M --draws 8",
        ),
        Suites(
            f"{each('eigh svd', 'small large')} lstsq-tall {each('qr', 'medium beyond large')}",
            "--bytes 128M --draws 8",
        ),
        # cuSOLVER refuses the peer's matrix of 2^23 rows that 512 MiB would give.
        Suites("qr-one", "--bytes 128M --draws 8"),
    ],
    "indexing": [Script("bench_indexing.py --gpu")],
    # Each round is a random draw of its own, so this part may be stopped at any time.
    "sweep": [
        Suites("fft-every-smooth-long fft-every", "--bytes 128M", compiles=True, part=(turn, SWEEP_ROUNDS))
        for turn in range(SWEEP_ROUNDS)
    ],
}

CPU: dict[str, list[Step]] = {
    "arrays": [
        Script("bench_chains.py {}/h5crunch-bench --bytes 32M --draws 8 --samples 3"),
        Script("bench_indexing.py"),
        Suites(ORDER, "--bytes 16M"),
        Peers("bench_order.py", ORDER),
    ],
    "signals": [
        Suites(f"{FRAMES} image-others", "--bytes 2M --draws 2 --type f32"),
        Suites(f"{COSINES} {SCANS}", "--bytes 8M --draws 10 --type f32"),
        Suites(f"{FILTERS} median", "--bytes 8M --no-peer"),
        Suites("psd-powers psd-interleaved", "--bytes 8M"),
        Peers("bench_signals.py", f"{FRAMES} image-others {COSINES} {SCANS} {FILTERS} median psd-powers"),
    ],
    "transforms": [Suites(each("fft", "cpu cpu-short options"), "--bytes 16M --draws 8")],
    "matrices": [
        Suites(
            "gemv-small " + each("gram matmul cholesky solve qr eigh svd lstsq", "cpu"),
            "--bytes 16M --draws 8",
        )
    ],
}


class Runner:
    def __init__(self, device: str, build: Path, caches: str) -> None:
        self.device = device
        self.build = build
        self.lines: list[str] = []
        self.environment = os.environ | {
            "PYTHONPATH": f"{build}/python:{os.environ.get('PYTHONPATH', '')}",
            "CUDA_CACHE_PATH": caches,
            "CUDA_CACHE_MAXSIZE": str(4 * 10**9),
            "CUPY_CACHE_DIR": caches,
            **({"OPENBLAS_NUM_THREADS": "1"} if device == "cpu" else {}),
        }

    def rehearse(self, jobs: list[tuple[list[str], str]]) -> None:
        """Runs commands with their inputs, all at once. One that fails leaves its compiling for later."""

        def run(job: tuple[list[str], str]) -> None:
            subprocess.run(job[0], input=job[1].encode(), env=self.environment, capture_output=True)

        with ThreadPoolExecutor(len(jobs)) as pool:
            list(pool.map(run, jobs))

    def measure(self, command: list[str], given: str = "") -> bool:
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=self.environment) as process:
            assert process.stdin
            assert process.stdout
            process.stdin.write(given)
            process.stdin.close()
            for line in process.stdout:
                self.lines.append(json.dumps(json.loads(line) | {"device": self.device}))
                print(self.lines[-1], flush=True)
        return process.returncode == 0

    def suites(self, step: Suites) -> bool:
        command = [f"{self.build}/h5crunch-bench", "--json", "--no-vkfft", "--threads", "1"]
        command += ["--suite", *step.names.split()]
        part, parts = step.part
        if step.compiles:
            shares = [f"{part + parts * core}/{parts * CORES}" for core in range(CORES)]
            # All processes must fit the card at once. A shorter batch has the same kernels.
            options = [*step.options.replace("512M", "128M").split(), "--samples", "0"]
            self.rehearse([([*command, *options, "--part", share], "") for share in shares])
        return self.measure([*command, *step.options.split(), "--samples", "3", "--part", f"{part}/{parts}"])

    def peers(self, step: Peers) -> bool:
        command = [sys.executable, str(SCRIPTS / step.script), *["--cpu"] * (self.device == "cpu")]
        cases = zip(self.lines, map(json.loads, self.lines), strict=True)
        names, types = step.names.split(), step.types.split()
        lines = [line for line, case in cases if case["suite"] in names and case["type"] in types]
        if step.compiles:
            self.rehearse([([*command, "--once"], "\n".join(lines[core::CORES])) for core in range(CORES)])
        return self.measure(command, "\n".join(lines))

    def run(self, step: Step) -> bool:
        if isinstance(step, Suites):
            return self.suites(step)
        if isinstance(step, Peers):
            return self.peers(step)
        script, *options = (word.format(self.build) for word in step.command.split())
        return self.measure([sys.executable, str(SCRIPTS / script), *options])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("device", choices=["gpu", "cpu"])
    parser.add_argument("build", type=Path, help="the folder of an optimised build for that device")
    parser.add_argument("--part", action="append", help=f"of {', '.join(GPU)}; on a CPU {', '.join(CPU)}")
    arguments = parser.parse_args()
    parts = GPU if arguments.device == "gpu" else CPU
    if unknown := set(arguments.part or []) - set(parts):
        parser.error(f"a {arguments.device} has no part {unknown.pop()}")
    failures = 0
    with tempfile.TemporaryDirectory() as caches:
        runner = Runner(arguments.device, arguments.build.resolve(), caches)
        for step in (step for name in arguments.part or parts for step in parts[name]):
            start = time.perf_counter()
            passed = runner.run(step)
            failures += not passed
            verdict = "ran" if passed else "FAILED"
            print(f"{verdict} in {time.perf_counter() - start:.1f} s: {step}", file=sys.stderr)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
