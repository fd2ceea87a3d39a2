#!/usr/bin/env python3
"""Times the Python package and `h5crunch run`. Start it with the Python that `run` uses.

    calls     recording one call, and computing a tiny graph
    dlpack    functions of a PyTorch or CuPy array, as a part of their kernel's speed in h5crunch-bench
    resident  phase retrieval of CuPy's arrays, beside JAX's jit
    eval      `run` beside `eval` of the same steps, and the time of the script's imports
    phase     phase retrieval, beside the same steps in CuPy or NumPy, in slabs
    channels  a polyphase channeliser that drops interference, likewise

Inputs come from the page cache. Each time is the median of the repeats.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from file_jobs.inputs import write_contiguous, write_diffraction
from file_jobs.races import RETRIEVAL

SIDE, CHANNELS, TAPS, BLOCK = 256, 1024, 4, 128
SPECTRUM = "import numpy as np\npower = np.mean(abs(np.fft.fft(x)) ** 2, axis=0)\n"
PHASE = """
g = np.fft.ifft2(size * np.exp(1j * guess)).real
misfits = []
for _ in range(25):
    spectrum = np.fft.fft2(g)
    misfits.append(np.linalg.norm(np.abs(spectrum) - size, axis=(1, 2)))
    projected = np.fft.ifft2(size * np.exp(1j * np.angle(spectrum))).real
    g = np.where(support & (projected >= 0), projected, g - 0.9 * projected)
result = g * support
misfit = np.stack(misfits)
"""
CHANNELISER = f"""
n, taps, m = {CHANNELS}, {TAPS}, {BLOCK}
weights = (np.sinc(np.arange(taps * n) / n - taps / 2) * np.hanning(taps * n)).reshape(taps, n)
frames = iq.reshape(-1, n)
count = (len(frames) - taps + 1) // m * m
summed = sum(frames[tap : tap + count] * weights[tap] for tap in range(taps))
power = (np.abs(np.fft.fftshift(np.fft.fft(summed), axes=1)) ** 2).reshape(-1, m, n)
first, second = power.sum(axis=1), (power**2).sum(axis=1)
kurtosis = (m + 1) / (m - 1) * (m * second / first**2 - 1)
first[np.abs(kurtosis - 1) > 6 / m**0.5] = np.nan
result = np.nansum(first, axis=0)
"""


def seconds_each(step: Callable[[], Any], count: int, finish: Callable[[], Any] = lambda: None) -> float:
    """The median of five batches, after one that warms up."""
    times = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(count):
            step()
        finish()
        times.append((time.perf_counter() - start) / count)
    return statistics.median(times[1:])


def peer(job: str, path: str, output: str, on_gpu: bool) -> None:
    """Runs the text of a job on slabs, and prints its seconds without those of the imports."""
    import peer as slabs

    xp = __import__("cupy") if on_gpu else np
    start = time.perf_counter()
    with h5py.File(path) as source, h5py.File(output, "w") as target:
        if job == "phase":
            support, misfits = xp.asarray(source["support"][()]), []

            def retrieve(size: Any, guess: Any) -> Any:
                names = {"np": xp, "size": size, "guess": guess, "support": support}
                exec(PHASE, names)
                misfits.append(names["misfit"])
                return names["result"]

            cut = slabs.Slabs(
                [source["size"], source["guess"]],
                target,
                slabs.GPU_SLAB_BYTES if on_gpu else slabs.CPU_SLAB_BYTES,
            )
            (slabs.stream_on_gpu if on_gpu else slabs.stream_on_cpu)(retrieve, cut)
        else:
            iq, margin, step = source["iq"], (TAPS - 1) * CHANNELS, CHANNELS * BLOCK
            on_cpu = ((first, iq[first : first + step + margin]) for first in range(0, len(iq), step))
            total: Any = 0
            for _, slab in slabs.each_slab_on_gpu(iq, margin) if on_gpu else on_cpu:
                if len(slab) >= step + margin:
                    names = {"np": xp, "iq": slab}
                    exec(CHANNELISER, names)
                    total += names["result"]
            target["result"] = total.get() if on_gpu else total
    with open(output, "rb") as written:
        os.fsync(written.fileno())
    print(time.perf_counter() - start)


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.program = arguments.program.resolve()
        self.size = int(arguments.size * 2**30)
        self.repeats = arguments.repeats
        self.folder, self.input, self.output = folder, folder / "in.h5", folder / "out.h5"
        sys.path.insert(0, str(self.program.with_name("python")))

    def time(self, *command: Any) -> tuple[float, str]:
        runs = []
        for _ in range(self.repeats):
            self.output.unlink(missing_ok=True)
            start = time.perf_counter()
            printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
            runs.append((time.perf_counter() - start, printed))
        return sorted(runs)[len(runs) // 2]

    def time_job(self, *words: Any) -> tuple[float, dict[str, Any]]:
        with h5py.File(self.input) as file:
            given = [f"{name}={self.input}:/{name}" for name in file]
        seconds, printed = self.time(self.program, *words, *given, "-o", self.output, "--json", "--quiet")
        return seconds, json.loads(printed)

    def script(self, text: str) -> Path:
        (self.folder / "job.py").write_text(text)
        return self.folder / "job.py"

    def imports(self) -> float:
        return self.time(sys.executable, "-c", "import numpy")[0]

    def calls(self) -> None:
        import h5crunch

        x = h5crunch.asarray(np.ones((16, 16), np.float32))
        steps: dict[str, Callable[[Any], Any]] = {
            "x + 1": lambda x: x + 1,
            "np.sin(x)": np.sin,
            "x[::-1]": lambda x: x[::-1],
            "np.fft.ifft(x)": np.fft.ifft,
            "x @ x": lambda x: x @ x,
            "x.sum(axis=0, keepdims=True)": lambda x: x.sum(axis=0, keepdims=True),
        }
        for name, step in steps.items():
            chain = [x]
            seconds = seconds_each(lambda: chain.append(step(chain.pop())), 500)  # noqa: B023
            print(f"recording {name:<30} {1e6 * seconds:6.1f} us")
        numbers = iter(range(10**6))
        seconds = seconds_each(lambda: float((np.abs(np.fft.fft(x + next(numbers))) ** 2).sum()), 200)
        print(f"computing float((abs(fft(x + i)) ** 2).sum()) {1e6 * seconds:6.1f} us")

    def dlpack(self) -> None:
        import cupy
        import h5crunch
        import torch

        def matrices(order: int) -> Any:
            a = torch.randn((1 << 26) // order**2, order, order, device="cuda")
            return a + a.mT + 4 * order * torch.eye(order, device="cuda")

        a, signals = matrices(32), torch.randn(8192, 4096, dtype=torch.complex64, device="cuda")
        b, recordings = torch.randn(len(a), 32, 1, device="cuda"), torch.randn(64, 1 << 20, device="cuda")
        cases: list[tuple[str, Callable[..., Any], list[Any]]] = [
            ("fft --type c64", lambda x: [h5crunch.fft.fft(x)], [signals]),
            (
                "psd --type f32 --segment 1024",
                lambda x: h5crunch.scipy.signal.welch(x, nperseg=1024)[1:],
                [recordings],
            ),
            ("solve --type f32", lambda a, b: [h5crunch.linalg.solve(a, b)], [a, b]),
            ("eigh --type f32", h5crunch.linalg.eigh, [a]),
            ("svd --type f32", h5crunch.linalg.svd, [torch.randn_like(a)]),
        ]
        for words, function, operands in cases:
            shape = ",".join(map(str, operands[0].shape))
            bench = [self.program.with_name("h5crunch-bench"), *words.split(), "--shape", shape]
            printed = subprocess.run(
                [*bench, "--no-peer", "--no-vkfft", "--json"], capture_output=True, check=True
            )
            kernel = json.loads(printed.stdout)["seconds"]
            line = f"{words.split()[0]:<6} kernel {1e3 * kernel:7.3f} ms"
            for library in (torch, cupy):
                own = [library.from_dlpack(operand) for operand in operands]

                def step() -> Any:
                    results = function(*map(h5crunch.asarray, own))  # noqa: B023
                    return [library.from_dlpack(result) for result in results]  # noqa: B023

                seconds = seconds_each(step, max(2, min(50, int(0.02 / kernel))), torch.cuda.synchronize)
                alone = seconds_each(step, 1, torch.cuda.synchronize)
                line += f"   {library.__name__} {kernel / seconds:.2f}, each awaited {kernel / alone:.2f}"
            print(line, flush=True)

    def resident(self) -> None:
        import cupy
        import h5crunch

        write_diffraction(self.input, 512)
        with h5py.File(self.input) as file:
            inputs = {name: cupy.asarray(file[name][()]) for name in file}
        functions = {name: getattr(np, name) for name in ("exp", "angle", "where", "stack")}
        functions |= {"fft2": np.fft.fft2, "ifft2": np.fft.ifft2, "norm": np.linalg.norm}
        program = compile(RETRIEVAL, "retrieval", "exec")

        def times() -> tuple[float, float]:
            start = time.perf_counter()
            names = functions | {name: h5crunch.asarray(array) for name, array in inputs.items()}
            exec(program, names)
            recorded = time.perf_counter()
            # The errors need all but the last steps of the image.
            for name in ("error", "image"):
                cupy.from_dlpack(names[name])
            cupy.cuda.Device().synchronize()
            return recorded - start, time.perf_counter() - recorded

        # The chains are compiled during the first rounds.
        recording, computing = np.median([times() for _ in range(10)][5:], axis=0)
        script = Path(__file__).with_name("peer_retrieval.py")
        jax = float(subprocess.check_output([sys.executable, script, self.input, "-o", self.output]))
        print(f"resident  recording {recording:.4f} s   computing {computing:.4f} s   JAX's jit {jax:.4f} s")

    def eval(self) -> None:
        write_contiguous(self.input, "x", (self.size // (8 * 4096), 4096), np.complex64)
        script = self.script(SPECTRUM)
        by_eval, by_run = self.time_job("eval", "-f", script)[0], self.time_job("run", script)[0]
        print(f"eval {by_eval:.3f} s   run {by_run:.3f} s   its imports {self.imports():.3f} s")

    def race(self, job: str, text: str, saved: str) -> None:
        imports = self.imports()
        seconds, report = self.time_job("run", self.script("import numpy as np" + text), "--save", saved)
        seconds -= imports
        theirs = self.folder / "theirs.h5"
        command = [sys.executable, __file__, "--peer", job, self.input, theirs, report["backend"]]
        # The first run fills CuPy's cache of kernels.
        times = [float(subprocess.check_output(command)) for _ in range(self.repeats + 1)]
        peers = statistics.median(times[1:])
        stages = "  ".join(f"{stage} {spent:.2f}" for stage, spent in report["seconds"].items())
        print(
            f"{job:<9} h5crunch {seconds:.2f} s   slabs {peers:.2f} s ({peers / seconds:.1f} times as long)"
        )
        print(f"{'':<9} {stages}; host calls: {report['host_calls']}; slabs: {report['slabs']}", flush=True)
        # Phase retrieval is chaotic, so the two images differ as soon as one rounding does.
        if job != "phase":
            diff = ["diff", f"{self.output}:/result", f"{theirs}:/result", "--norm-tol", "1e-5", "--quiet"]
            subprocess.run([self.program, *diff], check=True)

    def phase(self) -> None:
        for name in ("size", "guess"):
            write_contiguous(self.input, name, (self.size // (8 * SIDE**2), SIDE, SIDE), np.float32)
        with h5py.File(self.input, "a") as file:
            file["support"] = np.pad(np.ones((SIDE // 2, SIDE // 2), bool), SIDE // 4)
        self.race("phase", PHASE, "result,misfit")

    def channels(self) -> None:
        write_contiguous(self.input, "iq", (self.size // (8 * CHANNELS) * CHANNELS,), np.complex64)
        self.race("channels", CHANNELISER, "result")


def main() -> None:
    if sys.argv[1:2] == ["--peer"]:
        job, path, output, backend = sys.argv[2:]
        return peer(job, path, output, backend == "Cuda")
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).resolve().parents[1] / "build/h5crunch"
    )
    parser.add_argument("--jobs", default="calls,eval,phase,channels", help="dlpack and resident need a GPU")
    parser.add_argument("--size", type=float, default=4, help="of the inputs, in GiB")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", help="for the files")
    arguments = parser.parse_args()
    for job in arguments.jobs.split(","):
        if job not in ("calls", "dlpack", "resident", "eval", "phase", "channels"):
            parser.error(f"there is no job {job}")
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            getattr(Bench(arguments, Path(folder)), job)()


if __name__ == "__main__":
    main()
