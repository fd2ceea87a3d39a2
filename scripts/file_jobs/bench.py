"""Runs and times whole processes."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path


def peak_and_seconds(command: list[str]) -> tuple[int, str]:
    """In MiB. A child's peak starts at its parent's size, so GNU time stands between us and the program."""
    done = subprocess.run(["time", "-f", "%M %e", *command], capture_output=True, text=True, check=True)
    peak, seconds = done.stderr.split()[-2:]
    return int(peak) >> 10, seconds


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.program = str(arguments.program)
        self.size = int(arguments.size * 2**30)
        self.repeats = arguments.repeats
        self.options = arguments.options.split()
        self.thread_count = arguments.threads
        self.rank_counts = [int(count) for count in arguments.ranks.split(",")]
        self.has_peer = not arguments.no_peer
        self.input, self.ours, self.theirs = folder / "in.h5", folder / "ours.h5", folder / "theirs.h5"

    def time(
        self, command: list[str], output: Path | None = None, codes: tuple[int, ...] = (0,)
    ) -> tuple[float, str]:
        """The median time, and what that run printed."""
        runs = []
        for _ in range(self.repeats):
            if output:
                output.unlink(missing_ok=True)
            os.sync()
            start = time.perf_counter()
            done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
            runs.append((time.perf_counter() - start, done.stdout))
            if done.returncode not in codes:
                sys.exit(f"{' '.join(command)} exited with {done.returncode}")
        return sorted(runs)[len(runs) // 2]

    def command(self, *words: str) -> list[str]:
        return [self.program, *words, *self.options, "-o", str(self.ours), "--json", "--quiet"]

    def clear(self) -> None:
        for path in (self.input, self.ours, self.theirs):
            path.unlink(missing_ok=True)
