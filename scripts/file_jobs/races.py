"""The jobs that are timed beside a peer."""

import json
import math
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np

from .bench import Bench
from .inputs import LENGTH, noise, write_contiguous, write_diffraction, write_input, write_matrix

SCRIPTS = Path(__file__).resolve().parents[1]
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


def race(bench: Bench, job: str, words: list[str]) -> None:
    seconds, printed = bench.time(bench.command(*words), bench.ours)
    report = json.loads(printed)
    line = f"{job:<13} h5crunch {seconds:6.2f} s"
    if bench.has_peer and job not in ("fft-spanning", "psd-interleaved"):
        peer_words = [job, *words[1:]] if job.startswith("ragged") else words
        if words[0] == "eval":
            peer_words = [job, words[-1].split("=", 1)[1]]
        peer = [sys.executable, str(SCRIPTS / "peer.py"), *peer_words, "-o", str(bench.theirs)]
        theirs, _ = bench.time(peer + ["--gpu"] * (report["backend"] == "Cuda"), bench.theirs)
        line += f"   script {theirs:6.2f} s ({theirs / seconds:.1f} times as long)"
        results = [f"{bench.ours}:/result", f"{bench.theirs}:/result"]
        # The script adds up single-precision numbers in single precision.
        tolerance = "1e-3" if words[0] == "psd" or job in PROGRAMS else "1e-5"
        subprocess.run([bench.program, "diff", *results, "--norm-tol", tolerance, "--quiet"], check=True)
    if job == "fft":
        copy = ["dd", f"if={bench.input}", f"of={bench.theirs}", "bs=16M", "conv=fsync", "status=none"]
        line += f"   dd {bench.time(copy, bench.theirs)[0]:6.2f} s"
    stages = "  ".join(f"{stage} {spent:.2f}" for stage, spent in report["seconds"].items())
    print(f"{line}\n{'':<13} {stages}; slabs: {report['slabs']}", flush=True)


def race_command(bench: Bench, job: str) -> None:
    race(bench, job, write_input(job, bench.input, bench.size))


def race_program(bench: Bench, job: str) -> None:
    """The matrix of "power" has half the size. Those of "product" and "cov" have sizes of their own."""
    elements = bench.size // 4
    shapes = [(elements // LENGTH, LENGTH)]
    if job == "power":
        order = math.isqrt(elements // 2)
        shapes = [(order, order)]
    elif job in ("product", "cov"):
        shapes = [(rows, LENGTH) for rows in (300, 512, 2000)]
    for shape in shapes:
        bench.clear()
        if job == "rfftn":
            write_contiguous(bench.input, "x", (max(1, elements >> 20), 1024, 1024), np.float32)
        else:
            write_matrix(bench.input, shape)
        if len(shapes) > 1:
            print(f"{job:<13} of {shape}")
        race(bench, job, ["eval", PROGRAMS[job], f"x={bench.input}:/x"])


def retrieval(bench: Bench) -> None:
    """Twenty rounds of phase retrieval of 512 frames for each GiB of the size."""
    write_diffraction(bench.input, max(1, bench.size >> 21))
    inputs = [f"{name}={bench.input}:/{name}" for name in ("mag", "phase", "support")]
    seconds, printed = bench.time(bench.command("eval", RETRIEVAL, *inputs), bench.ours)
    report = json.loads(printed)
    line = f"retrieval     h5crunch {seconds:6.2f} s, computing {report['seconds']['compute']:.4f} s"
    if bench.has_peer:
        peer = [
            sys.executable,
            str(SCRIPTS / "peer_retrieval.py"),
            str(bench.input),
            "-o",
            str(bench.theirs),
        ]
        theirs = subprocess.run(peer, stdout=subprocess.PIPE, text=True, check=True).stdout
        line += f"   JAX's jit, computing {float(theirs):.4f} s"
        # A threshold in each round makes the images drift apart, and only the errors stay alike.
        errors = [f"{bench.ours}:/error", f"{bench.theirs}:/error"]
        subprocess.run([bench.program, "diff", *errors, "--norm-tol", "0.05", "--quiet"], check=True)
    print(f"{line}; slabs: {report['slabs']}", flush=True)


def ragged(bench: Bench, job: str) -> None:
    """Variable-length signals of 16 to 1024 points, in an eighth of the size."""
    lengths = np.random.default_rng(0).integers(16, 1025, bench.size // 8 // (8 * 520))
    samples = noise((1024,), np.complex64)
    signals = np.empty(len(lengths), h5py.vlen_dtype(np.complex64))
    for i, length in enumerate(lengths):
        signals[i] = samples[:length]
    with h5py.File(bench.input, "w") as file:
        file.create_dataset("x", signals.shape, signals.dtype).write_direct(signals)
    race(bench, job, ["fft", f"{bench.input}:/x"])


def diff(bench: Bench) -> None:
    """Two results that differ in their last bits, as after a change of compiler."""
    words = write_input("fft", bench.input, bench.size)
    subprocess.run([bench.program, *words, "-o", str(bench.ours), "--quiet"], check=True)
    subprocess.run([sys.executable, str(SCRIPTS / "peer.py"), *words, "-o", str(bench.theirs)], check=True)
    files = [str(bench.ours), str(bench.theirs)]
    ours, _ = bench.time([bench.program, "diff", *files, "--atol", "1", *bench.options])
    exclude = ["--exclude-attribute", "/result"]
    theirs, _ = bench.time(["h5diff", "-d", "1", *exclude, *files, "/result"], codes=(0, 1))
    print(f"diff          h5crunch {ours:.2f} s   h5diff {theirs:.2f} s ({theirs / ours:.0f} times as long)")
