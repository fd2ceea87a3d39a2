#!/usr/bin/env python3
"""Times the start: the launcher alone, and a tiny job on each device beside an empty CUDA program.

The programs take turns, and each time is the median of the repeats. The GPU's part needs nvcc.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

EMPTY_PROGRAM = "int main() { return cudaFree(nullptr); }\n"


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def race(commands: dict[str, list[str]], repeats: int) -> None:
    rounds = [[seconds_of(command) for command in commands.values()] for _ in range(repeats)]
    for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"{name:<40} {1e3 * statistics.median(times):7.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build" / "h5crunch")
    parser.add_argument("--devices", default="cpu,gpu")
    parser.add_argument("--repeats", type=int, default=11)
    arguments = parser.parse_args()
    program, devices = str(arguments.program.resolve()), arguments.devices.split(",")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run([program, "generate", "--shape", "4,64", "--quiet", "-o", "in.h5"], check=True)
        job = [program, "fft", "in.h5", "--quiet", "--force", "-o", "out.h5"]
        commands = {f"a tiny job on the {name.upper()}": [*job, "--device", name] for name in devices}
        if "gpu" in devices:
            Path("empty.cu").write_text(EMPTY_PROGRAM)
            subprocess.run(["nvcc", "empty.cu", "-o", "empty"], check=True)
            commands["an empty CUDA program"] = ["./empty"]
            commands["the same, with one connection"] = ["env", "CUDA_DEVICE_MAX_CONNECTIONS=1", "./empty"]
        else:
            # Without a card, this is all the launcher's work but the loading of the engine.
            commands |= {"the launcher, in --version": [program, "--version"], "true": ["true"]}
        race(commands, arguments.repeats)


if __name__ == "__main__":
    main()
