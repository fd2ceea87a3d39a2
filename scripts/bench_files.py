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
import io
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

SCRIPTS = Path(__file__).resolve().parent
CHUNK_BYTES = 1 << 20
LENGTH = 4096
MRI = "a = (-2, -1); sqrt(sum(abs(fftshift(ifft2(ifftshift(k, a)), a)) ** 2, axis=1))"
JOBS = ["fft", "mri", "gram", "gemv", "psd", "psd-int16", "psd-interleaved"]
JOBS += ["fft-planes", "fft-int16", "fft-gzip", "fft-spanning"]
STENCIL_STEP = "x = (x[1:-1, 1:-1] + x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]) / 5\n"
PROGRAMS = {
    "sum": "sum(x)",
    "differences": "x = x[1:] - x[:-1]\n" * 3 + "sum(abs(x))",
    "stencil": STENCIL_STEP * 2 + "sum(abs(x))",
    "rfftn": "sum(abs(rfftn(x)))",
    "power": "b = x[0]\n" + "b = x @ b\nb = b / norm(b)\n" * 100 + "b",
    "product": "x @ x.T",
    "cov": "cov(x)",
}
RETRIEVAL_ROUND = """
spectrum = fft2(g)
errors = errors + [norm(abs(spectrum) - mag, axis=(1, 2))]
projected = ifft2(mag * exp(1j * angle(spectrum))).real
g = where(support & (projected >= 0), projected, g - 0.9 * projected)
"""
RETRIEVAL = f"""g = ifft2(mag * exp(1j * phase)).real; errors = []
{RETRIEVAL_ROUND * 20}
image = g * support; error = stack(errors)"""
MORE_JOBS = [
    *PROGRAMS,
    "retrieval",
    "ragged",
    "ragged-loop",
    "diff",
    "memory",
    "small",
    "ranks",
    "one-sum",
    "threads",
    "files",
    "tiny-files",
]


def noise(shape: tuple[int, ...], dtype: Any) -> Any:
    """Twelve-bit samples, as from a digitiser, so that gzip has something to do."""
    dtype = np.dtype(dtype)
    part = np.dtype(np.int16 if dtype.names else np.float32)
    samples = np.random.default_rng(0).normal(0, 500, int(np.prod(shape)) * dtype.itemsize // part.itemsize)
    return samples.round().astype(part).view(dtype).reshape(shape)


def write_contiguous(path: Path, name: str, shape: tuple[int, ...], dtype: Any) -> None:
    rows = max(1, min(shape[0], (16 << 20) // (int(np.prod(shape[1:])) * np.dtype(dtype).itemsize)))
    block = noise((rows, *shape[1:]), dtype)
    with h5py.File(path, "a") as file:
        dataset = file.create_dataset(name, shape, dtype)
        for first in range(0, shape[0], rows):
            dataset[first : first + rows] = block[: shape[0] - first]


def write_gzip(path: Path, shape: tuple[int, int], chunk: tuple[int, int]) -> None:
    stored = zlib.compress(noise(chunk, np.complex64).view(np.uint8).reshape(-1, 8).T.tobytes(), 4)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", shape, np.complex64, chunks=chunk, shuffle=True, compression=4)
        for row in range(0, shape[0], chunk[0]):
            for column in range(0, shape[1], chunk[1]):
                dataset.id.write_direct_chunk((row, column), stored)


def write_input(job: str, path: Path, size: int, recordings: int = 16) -> list[str]:
    """Returns the arguments of the job, for h5crunch and for the peer."""
    rows = size // (8 * LENGTH)
    if job == "gram":
        write_contiguous(path, "x", (size // (4 * 2048 * 32), 2048, 32), np.float32)
        return ["gram", f"{path}:/x"]
    if job in ("gemv", "solve"):
        n = 64 if job == "gemv" else 32
        write_contiguous(path, "a", (size // (4 * n * n), n, n), np.float32)
        write_contiguous(path, "x", (size // (4 * n * n), n), np.float32)
        return [job, f"{path}:/a", f"{path}:/x"]
    if job == "csd":
        write_contiguous(path, "x", (recordings, 8, size // (4 * 8 * recordings)), np.float32)
        return ["csd", f"{path}:/x", "--segment", "1024"]
    if job == "mri":
        write_contiguous(path, "k", (size // (8 * 16 * 320 * 320), 16, 320, 320), np.complex64)
        return ["eval", MRI, f"k={path}:/k"]
    if job == "fft-planes":
        write_contiguous(path, "x", (size // (8 * 320 * 320), 320, 320), np.complex64)
        return ["fft", f"{path}:/x", "--axes", "1,2"]
    if job == "psd-interleaved":
        write_contiguous(path, "x", (size // (4 * 16), 16), np.float32)
        return ["psd", f"{path}:/x", "--segment", "1024", "--axis", "0"]
    if job.startswith("psd"):
        write_contiguous(
            path, "x", (recordings, size // (4 * recordings)), np.int16 if job == "psd-int16" else np.float32
        )
        return ["psd", f"{path}:/x", "--segment", "1024"]
    if job == "fft-int16":
        write_contiguous(path, "x", (rows, LENGTH), [("r", "i2"), ("i", "i2")])
    elif job == "fft-gzip":
        write_gzip(path, (rows, LENGTH), (CHUNK_BYTES // (8 * LENGTH), LENGTH))
    elif job == "fft-spanning":
        write_gzip(path, (rows, LENGTH), (rows, max(1, CHUNK_BYTES // (8 * rows))))
    else:
        write_contiguous(path, "x", (rows, LENGTH), np.complex64)
    return ["fft", f"{path}:/x"]


def write_matrix(path: Path, shape: tuple[int, int]) -> None:
    """Its elements are positive, so a power iteration converges, and rounding doesn't grow."""
    random = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", shape, np.float32)
        for first in range(0, shape[0], 256):
            dataset[first : first + 256] = random.random((min(256, shape[0] - first), shape[1]), np.float32)


def write_parts(folder: Path, count: int, shape: tuple[int, ...], stamped: bool) -> None:
    """Stamped files each have a number of their own in an attribute, so that their metadata differs."""
    mark = np.int64(0x0123456789ABCDEF)
    with h5py.File(image := io.BytesIO(), "w") as file:
        file.create_dataset("x", data=noise(shape, np.float32)).attrs["stamp"] = mark
    before, after = image.getvalue().split(mark.tobytes())
    folder.mkdir(exist_ok=True)
    for i in range(count):
        (folder / f"{i}.h5").write_bytes(before + np.int64(i * stamped).tobytes() + after)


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

    def race(self, job: str, words: list[str]) -> None:
        seconds, printed = self.time(self.command(*words), self.ours)
        report = json.loads(printed)
        line = f"{job:<13} h5crunch {seconds:6.2f} s"
        if self.has_peer and job not in ("fft-spanning", "psd-interleaved"):
            peer_words = [job, *words[1:]] if job.startswith("ragged") else words
            if words[0] == "eval":
                peer_words = [job, words[-1].split("=", 1)[1]]
            peer = [sys.executable, str(SCRIPTS / "peer.py"), *peer_words, "-o", str(self.theirs)]
            theirs, _ = self.time(peer + ["--gpu"] * (report["backend"] == "Cuda"), self.theirs)
            line += f"   script {theirs:6.2f} s ({theirs / seconds:.1f} times as long)"
            results = [f"{self.ours}:/result", f"{self.theirs}:/result"]
            # The script adds up single-precision numbers in single precision.
            tolerance = "1e-3" if words[0] == "psd" or job in PROGRAMS else "1e-5"
            subprocess.run([self.program, "diff", *results, "--norm-tol", tolerance, "--quiet"], check=True)
        if job == "fft":
            copy = ["dd", f"if={self.input}", f"of={self.theirs}", "bs=16M", "conv=fsync", "status=none"]
            line += f"   dd {self.time(copy, self.theirs)[0]:6.2f} s"
        stages = "  ".join(f"{stage} {spent:.2f}" for stage, spent in report["seconds"].items())
        print(f"{line}\n{'':<13} {stages}; slabs: {report['slabs']}", flush=True)

    def race_program(self, job: str) -> None:
        """The matrix of "power" has half the size. Those of "product" and "cov" have sizes of their own."""
        elements = self.size // 4
        shapes = [(elements // LENGTH, LENGTH)]
        if job == "power":
            order = math.isqrt(elements // 2)
            shapes = [(order, order)]
        elif job in ("product", "cov"):
            shapes = [(rows, LENGTH) for rows in (300, 512, 2000)]
        for shape in shapes:
            self.clear()
            if job == "rfftn":
                write_contiguous(self.input, "x", (max(1, elements >> 20), 1024, 1024), np.float32)
            else:
                write_matrix(self.input, shape)
            if len(shapes) > 1:
                print(f"{job:<13} of {shape}")
            self.race(job, ["eval", PROGRAMS[job], f"x={self.input}:/x"])

    def retrieval(self) -> None:
        """Twenty rounds of phase retrieval of 512 frames for each GiB of the size."""
        random = np.random.default_rng(0)
        shape = (max(1, self.size >> 21), 256, 256)
        support = np.pad(np.ones((100, 100), bool), 78)
        with h5py.File(self.input, "w") as file:
            file["support"] = support
            file["mag"] = abs(np.fft.fft2(random.random(shape, np.float32) * support)).astype(np.float32)
            file["phase"] = random.random(shape, np.float32) * np.float32(2 * np.pi)
        inputs = [f"{name}={self.input}:/{name}" for name in ("mag", "phase", "support")]
        seconds, printed = self.time(self.command("eval", RETRIEVAL, *inputs), self.ours)
        report = json.loads(printed)
        line = f"retrieval     h5crunch {seconds:6.2f} s, computing {report['seconds']['compute']:.4f} s"
        if self.has_peer:
            peer = [
                sys.executable,
                str(SCRIPTS / "peer_retrieval.py"),
                str(self.input),
                "-o",
                str(self.theirs),
            ]
            theirs = subprocess.run(peer, stdout=subprocess.PIPE, text=True, check=True).stdout
            line += f"   JAX's jit, computing {float(theirs):.4f} s"
            # A threshold in each round makes the images drift apart, and only the errors stay alike.
            errors = [f"{self.ours}:/error", f"{self.theirs}:/error"]
            subprocess.run([self.program, "diff", *errors, "--norm-tol", "0.05", "--quiet"], check=True)
        print(f"{line}; slabs: {report['slabs']}", flush=True)

    def ragged(self, job: str) -> None:
        """Variable-length signals of 16 to 1024 points, in an eighth of the size."""
        lengths = np.random.default_rng(0).integers(16, 1025, self.size // 8 // (8 * 520))
        samples = noise((1024,), np.complex64)
        signals = np.empty(len(lengths), h5py.vlen_dtype(np.complex64))
        for i, length in enumerate(lengths):
            signals[i] = samples[:length]
        with h5py.File(self.input, "w") as file:
            file.create_dataset("x", signals.shape, signals.dtype).write_direct(signals)
        self.race(job, ["fft", f"{self.input}:/x"])

    def diff(self) -> None:
        """Two results that differ in their last bits, as after a change of compiler."""
        words = write_input("fft", self.input, self.size)
        subprocess.run([self.program, *words, "-o", str(self.ours), "--quiet"], check=True)
        subprocess.run([sys.executable, str(SCRIPTS / "peer.py"), *words, "-o", str(self.theirs)], check=True)
        files = [str(self.ours), str(self.theirs)]
        ours, _ = self.time([self.program, "diff", *files, "--atol", "1", *self.options])
        exclude = ["--exclude-attribute", "/result"]
        theirs, _ = self.time(["h5diff", "-d", "1", *exclude, *files, "/result"], codes=(0, 1))
        print(
            f"diff          h5crunch {ours:.2f} s   h5diff {theirs:.2f} s ({theirs / ours:.0f} times as long)"
        )

    def memory(self) -> None:
        """Peak resident memory, where the input is twenty times --memory."""
        for job in JOBS:
            self.clear()
            command = self.command(*write_input(job, self.input, self.size), "--memory", str(self.size // 20))
            peak, seconds = peak_and_seconds(command)
            print(f"memory        {job}: {peak} MiB of {self.size // 20 >> 20} MiB, {seconds} s")

    def files(self) -> None:
        """Files of 4 MiB, by a pattern and by a virtual dataset, beside one file that holds them all."""
        count, shape = self.size >> 22, (8, 1 << 17)
        parts = self.input.with_name("parts")
        for kind in ("like", "stamped"):
            write_parts(parts, count, shape, kind == "stamped")
            layout = h5py.VirtualLayout((count, *shape), np.float32)
            for i in range(count):
                layout[i] = h5py.VirtualSource(parts / f"{i}.h5", "x", shape)
            with h5py.File(self.theirs, "w") as file:
                file.create_virtual_dataset("x", layout)
            if kind == "like":
                write_contiguous(self.input, "x", layout.shape, np.float32)
            for job in (["psd", "--segment", "1024"], ["gram", "--of", "rows"]):
                one, pattern, virtual = (
                    self.time(self.command(*job, f"{path}:/x"), self.ours)[0]
                    for path in (self.input, parts / "*.h5", self.theirs)
                )
                print(
                    f"files         {job[0]:<4} one file {one:.2f} s; {count} {kind} files take "
                    f"{pattern / one:.2f} times as long, and {virtual / one:.2f} as a virtual dataset",
                    flush=True,
                )
        shutil.rmtree(parts)

    def tiny_files(self) -> None:
        parts = self.input.with_name("parts")
        for kind in ("like", "stamped"):
            self.clear()
            write_parts(parts, 100_000, (64,), kind == "stamped")
            peak, seconds = peak_and_seconds(self.command("rfft", f"{parts}/*.h5:/x", "--memory", "16M"))
            print(f"tiny-files    100000 {kind} files: {peak} MiB with --memory 16M, {seconds} s")
        shutil.rmtree(parts)

    def small(self) -> None:
        seconds, _ = self.time(self.command(*write_input("fft", self.input, 1 << 20)), self.ours)
        print(f"small         fft of 1 MiB: {seconds:.3f} s")

    def ranks(self) -> None:
        """A job that its arithmetic limits, on one rank and on several."""
        write_contiguous(self.input, "x", (self.size // (8 * 4096 * 512), 4096, 512), np.complex64)
        self.scale("ranks", "gram", f"{self.input}:/x", "--precision", "double")

    def one_sum(self) -> None:
        """The same for the cross spectra of a single recording of 16 channels."""
        write_contiguous(self.input, "x", (16, self.size // (4 * 16)), np.float32)
        self.scale("one-sum", "csd", f"{self.input}:/x", "--segment", "1024")

    def scale(self, job: str, *words: str) -> None:
        command = self.command(*words, "--threads", "1")
        alone, _ = self.time(command, self.ours)
        print(f"{job:<13} 1: {alone:.2f} s")
        for count in [n for n in self.rank_counts if n <= len(os.sched_getaffinity(0))]:
            launcher = f"mpirun --allow-run-as-root --oversubscribe --bind-to none -n {count}".split()
            seconds, _ = self.time(launcher + command, self.ours)
            print(f"{job:<13} {count}: {seconds:.2f} s, efficiency {alone / count / seconds:.0%}", flush=True)

    def side_by_side(self, commands: list[list[str]]) -> tuple[float, float]:
        """The time until all have ended, and the longest time that one of them spent computing."""
        outputs = [self.ours.with_name(f"part{i}.h5") for i in range(len(commands))]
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

    def threads(self) -> None:
        """What T threads gain over one, beside what T processes of one thread gain with a shard each.

        The processes show what the cores, the memory and the file system allow. One thread is timed once.
        """
        count = self.thread_count
        for job in ("fft", "psd", "csd", "gram", "solve"):
            self.clear()
            command = [self.program, *write_input(job, self.input, self.size, count), *self.options]
            alone = self.side_by_side([[*command, "--threads", "1"]])
            one_process = [[*command, "--threads", str(count)]]
            shards = [[*command, "--threads", "1", "--shard", f"{i}/{count}"] for i in range(count)]
            runs = [[self.side_by_side(way) for way in (one_process, shards)] for _ in range(self.repeats)]
            for stage, one, threads, processes in zip(
                ("whole", "compute"), alone, *np.median(runs, 0), strict=True
            ):
                print(
                    f"threads       {job:<5} {stage:<7} {one:6.2f} s on one; "
                    f"{count} threads gain {one / threads:5.2f}, {count} processes {one / processes:5.2f}; "
                    f"ratio {processes / threads:.2f}",
                    flush=True,
                )

    def clear(self) -> None:
        for path in (self.input, self.ours, self.theirs):
            path.unlink(missing_ok=True)

    def run(self, job: str) -> None:
        self.clear()
        if job in JOBS:
            self.race(job, write_input(job, self.input, self.size))
        elif job in PROGRAMS:
            self.race_program(job)
        elif job.startswith("ragged"):
            self.ragged(job)
        else:
            measure: Callable[[], None] = getattr(self, job.replace("-", "_"))
            measure()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=float, default=1, help="GiB of data in its working type (default: 1)")
    parser.add_argument("--folder", default=".", help="where the files go; it needs three times the size")
    parser.add_argument("--program", type=Path, default=SCRIPTS.parent / "build" / "h5crunch")
    parser.add_argument("--jobs", default=",".join(JOBS), help=f"of {', '.join(JOBS + MORE_JOBS)}")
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
    if unknown := set(jobs) - {*JOBS, *MORE_JOBS}:
        parser.error(f"there is no job {unknown.pop()}")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        bench = Bench(arguments, Path(folder))
        for job in jobs:
            bench.run(job)


if __name__ == "__main__":
    main()
