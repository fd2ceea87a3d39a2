#!/usr/bin/env python3
"""Times whole processes from file to file: h5crunch beside peer.py, dd and h5diff.

Inputs come from the page cache, and every side syncs its output. Each time is the median of the repeats.
The job "diff" needs h5diff, "memory" and "tiny-files" GNU time, "ranks" and "one-sum" mpirun,
and "retrieval" JAX. This leaves the disk out:

    scripts/bench_files.py --folder /dev/shm --jobs fft-planes,threads

Long programs are best compared with a plain sum of the same size:

    scripts/bench_files.py --size 2 --jobs sum,differences,stencil,rfftn,power
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from file_jobs import many_files, races, scaling
from file_jobs.bench import Bench
from file_jobs.inputs import JOBS

MEASURES: dict[str, Callable[[Bench], None]] = {
    **{job: partial(races.race_command, job=job) for job in JOBS},
    **{job: partial(races.race_program, job=job) for job in races.PROGRAMS},
    **{job: partial(races.ragged, job=job) for job in ("ragged", "ragged-loop")},
    "retrieval": races.retrieval,
    "diff": races.diff,
    "memory": scaling.memory,
    "small": scaling.small,
    "ranks": scaling.ranks,
    "one-sum": scaling.one_sum,
    "threads": scaling.threads,
    "files": many_files.files,
    "tiny-files": many_files.tiny_files,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=float, default=1, help="GiB of data in its working type (default: 1)")
    parser.add_argument("--folder", default=".", help="where the files go; it needs three times the size")
    parser.add_argument("--program", type=Path, default=races.SCRIPTS.parent / "build" / "h5crunch")
    parser.add_argument("--jobs", default=",".join(JOBS), help=f"of {', '.join(MEASURES)}")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--options", default="", help="for h5crunch, as in --options='--threads 1'")
    cores = len(os.sched_getaffinity(0))
    parser.add_argument(
        "--threads", type=int, default=cores, help='for the job "threads" (default: the cores)'
    )
    parser.add_argument("--ranks", default="2,4,8", help='for "ranks" and "one-sum" (default: 2,4,8)')
    parser.add_argument("--no-peer", action="store_true", help="leave out the script")
    arguments = parser.parse_args()
    jobs = arguments.jobs.split(",")
    if unknown := set(jobs) - set(MEASURES):
        parser.error(f"there is no job {unknown.pop()}")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        bench = Bench(arguments, Path(folder))
        for job in jobs:
            bench.clear()
            MEASURES[job](bench)


if __name__ == "__main__":
    main()
