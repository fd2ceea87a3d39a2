"""The jobs that show how memory and time go with the size, the ranks and the threads."""

import json
import os
import subprocess
import sys
import time

import numpy as np

from .bench import Bench, peak_and_seconds
from .inputs import JOBS, write_contiguous, write_input


def memory(bench: Bench) -> None:
    """Peak resident memory, where the input is twenty times --memory."""
    for job in JOBS:
        bench.clear()
        command = bench.command(*write_input(job, bench.input, bench.size), "--memory", str(bench.size // 20))
        peak, seconds = peak_and_seconds(command)
        print(f"memory        {job}: {peak} MiB of {bench.size // 20 >> 20} MiB, {seconds} s")


def small(bench: Bench) -> None:
    seconds, _ = bench.time(bench.command(*write_input("fft", bench.input, 1 << 20)), bench.ours)
    print(f"small         fft of 1 MiB: {seconds:.3f} s")


def scale(bench: Bench, job: str, *words: str) -> None:
    command = bench.command(*words, "--threads", "1")
    alone, _ = bench.time(command, bench.ours)
    print(f"{job:<13} 1: {alone:.2f} s")
    for count in [n for n in bench.rank_counts if n <= len(os.sched_getaffinity(0))]:
        launcher = f"mpirun --allow-run-as-root --oversubscribe --bind-to none -n {count}".split()
        seconds, _ = bench.time(launcher + command, bench.ours)
        print(f"{job:<13} {count}: {seconds:.2f} s, efficiency {alone / count / seconds:.0%}", flush=True)


def ranks(bench: Bench) -> None:
    """A job that its arithmetic limits, on one rank and on several."""
    write_contiguous(bench.input, "x", (bench.size // (8 * 4096 * 512), 4096, 512), np.complex64)
    scale(bench, "ranks", "gram", f"{bench.input}:/x", "--precision", "double")


def one_sum(bench: Bench) -> None:
    """The same for the cross spectra of a single recording of 16 channels."""
    write_contiguous(bench.input, "x", (16, bench.size // (4 * 16)), np.float32)
    scale(bench, "one-sum", "csd", f"{bench.input}:/x", "--segment", "1024")


def side_by_side(bench: Bench, commands: list[list[str]]) -> tuple[float, float]:
    """The time until all have ended, and the longest time that one of them spent computing."""
    outputs = [bench.ours.with_name(f"part{i}.h5") for i in range(len(commands))]
    start = time.perf_counter()
    processes = [
        subprocess.Popen([*command, "-o", str(output), "--json", "--quiet"], stdout=subprocess.PIPE)
        for command, output in zip(commands, outputs, strict=True)
    ]
    printed = [process.communicate()[0] for process in processes]
    seconds = time.perf_counter() - start
    if any(process.returncode != 0 for process in processes):
        sys.exit(f"{' '.join(commands[0])} failed")
    for output in outputs:
        output.unlink()
    return seconds, max(json.loads(report)["seconds"]["compute"] for report in printed)


def threads(bench: Bench) -> None:
    """What T threads gain over one, beside what T processes of one thread gain with a shard each.

    The processes show what the cores, the memory and the file system allow. One thread is timed once.
    """
    count = bench.thread_count
    for job in ("fft", "psd", "csd", "gram", "solve"):
        bench.clear()
        command = [bench.program, *write_input(job, bench.input, bench.size, count), *bench.options]
        alone = side_by_side(bench, [[*command, "--threads", "1"]])
        one_process = [[*command, "--threads", str(count)]]
        shards = [[*command, "--threads", "1", "--shard", f"{i}/{count}"] for i in range(count)]
        runs = [[side_by_side(bench, way) for way in (one_process, shards)] for _ in range(bench.repeats)]
        for stage, one, threads, processes in zip(
            ("whole", "compute"), alone, *np.median(runs, 0), strict=True
        ):
            print(
                f"threads       {job:<5} {stage:<7} {one:6.2f} s on one; "
                f"{count} threads gain {one / threads:5.2f}, {count} processes {one / processes:5.2f}; "
                f"ratio {processes / threads:.2f}",
                flush=True,
            )
