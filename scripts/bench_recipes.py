#!/usr/bin/env python3
"""Times the scripts of examples/scripts from file to file. Start it with the Python that `run` uses.

    run      h5crunch run, on the device that it finds
    cpu      the same with --device cpu
    python   the script itself, with its inputs loaded whole. Beyond --python-size, its time is scaled up
    cupy     peer_recipes.py, in slabs; likewise jax and numpy
    sum      h5crunch eval 'sum(x)' of the main input, for the scripts that only reduce it

Each time is that of a whole process, with its imports, and the median of the repeats. A side is not repeated
once it has taken three seconds. Inputs come from the page cache and have been read before, and every side
syncs its output. CuPy and JAX first fill their caches of kernels, on a few slabs and untimed. All results are
compared with those of the first side.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
RECIPES = sorted(path.stem for path in (ROOT / "examples/scripts").glob("*.py"))
SIDES = ["run", "cpu", "python", "cupy", "jax", "numpy", "sum"]
#: These read their input once or twice, and write little.
REDUCING = ["heat", "powder", "protein", "pulsar"]
#: Plain Python takes ten times as long over these, and so gets a quarter of --python-size.
SLOW = ["deconvolution", "ripples"]
ENOUGH_SECONDS = 3
#: It prints the seconds that grow with the input.
IN_PYTHON = """
import os, sys, time, h5py, hdf5plugin
script, imports, source, target, given, saved = sys.argv[1:]
exec(imports)
start = time.perf_counter()
with h5py.File(source) as file:
    names = {name: file[name][()] for name in given.split(",")}
exec(open(script).read(), names)
with h5py.File(target, "w") as file:
    file.update({name: names[name] for name in saved.split(",")})
os.fsync(os.open(target, os.O_RDONLY))
print(time.perf_counter() - start)
"""


class Race:
    """Of one recipe. The command at the top of its script names its inputs and results."""

    def __init__(self, recipe: str, arguments: argparse.Namespace, folder: Path) -> None:
        self.recipe, self.arguments, self.folder = recipe, arguments, folder
        self.script = ROOT / "examples/scripts" / f"{recipe}.py"
        text = self.script.read_text()
        self.given = re.findall(r" (\w+)=\w+\.h5:", text)
        self.saved = re.findall(r"--save (\S+)", text)[0]
        self.imports = "\n".join(re.findall(r"^(?:import|from) .*", text, re.MULTILINE))
        self.input = folder / "in.h5"
        self.python_size = arguments.python_size / (4 if recipe in SLOW else 1)
        self.python_input = folder / "smaller.h5" if self.python_size < arguments.size else self.input
        self.expected: Path | None = None
        self.differences: list[str] = []

    def write_input(self, path: Path, size: float) -> None:
        maker = ROOT / "examples/recipe_data.py"
        subprocess.run([sys.executable, maker, self.recipe, path, f"--size={size * 1024}"], check=True)

    def bytes_in(self, path: Path) -> int:
        with h5py.File(path) as file:
            return file[self.given[0]].nbytes

    def command(self, side: str) -> list[Any]:
        output = self.folder / f"{side}.h5"
        program, ending = self.arguments.program, ["-o", output, "--json", "--quiet"]
        if side in ("run", "cpu"):
            given = [f"{name}={self.input}:/{name}" for name in self.given]
            device = ["--device", "cpu"] * (side == "cpu")
            return [program, "run", self.script, *given, "--save", self.saved, *device, *ending]
        if side == "sum":
            return [program, "eval", "sum(x)", f"x={self.input}:/{self.given[0]}", *ending]
        if side == "python":
            words = [self.script, self.imports, self.python_input, output, ",".join(self.given), self.saved]
            return [sys.executable, "-c", IN_PYTHON, *words]
        return [sys.executable, ROOT / "scripts/peer_recipes.py", self.recipe, side, self.input, output]

    def prepare(self, sides: list[str]) -> None:
        """Writes the inputs, and fills the caches of kernels and of byte code. All races do so at once."""
        self.folder.mkdir()
        self.write_input(self.input, self.arguments.size)
        folder = str(self.arguments.program.with_name("python"))
        commands = [
            [sys.executable, "-c", f"import sys; sys.path.append({folder!r}); import h5crunch._script"],
            [sys.executable, "-c", f"import h5py, hdf5plugin\n{self.imports}"],
            *([*self.command(side), "--trial"] for side in sides if side in ("cupy", "jax")),
        ]
        sharing_the_card = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        trials = [subprocess.Popen(command, env=sharing_the_card) for command in commands]
        if "python" in sides and self.python_input != self.input:
            self.write_input(self.python_input, self.python_size)
        # The first side would otherwise wait for the disk, and for the system to mark the pages as in use.
        with self.input.open("rb", buffering=0) as file:
            os.fsync(file.fileno())
            while file.read(1 << 20):
                pass
        if any([trial.wait() for trial in trials]):  # noqa: C419
            sys.exit(f"{self.recipe}: a trial has failed")

    def seconds(self, side: str) -> float:
        output = self.folder / f"{side}.h5"
        runs: list[tuple[float, bytes]] = []
        while len(runs) < self.arguments.repeats and sum(spent for spent, _ in runs) < ENOUGH_SECONDS:
            output.unlink(missing_ok=True)
            start = time.perf_counter()
            printed = subprocess.check_output(self.command(side))
            runs.append((time.perf_counter() - start, printed))
        median = statistics.median(spent for spent, _ in runs)
        note = ""
        if side in ("run", "cpu"):
            report = json.loads(printed)
            stages = "  ".join(f"{stage} {spent:.2f}" for stage, spent in report["seconds"].items())
            note = f"{stages}; passes {report['passes']}; host calls {report['host_calls']}"
        if side == "python" and self.python_input != self.input:
            more = self.bytes_in(self.input) / self.bytes_in(self.python_input) - 1
            median += more * statistics.median(float(printed) for _, printed in runs)
            note = f"scaled up from {self.python_size} GiB, apart from its start and its imports"
        elif side != "sum":
            self.compare(output)
        each = " ".join(f"{spent:.2f}" for spent, _ in runs)
        print(f"  {side:6} {median:7.2f} s  ({each})  {note}", flush=True)
        return median

    def compare(self, output: Path) -> None:
        if self.expected is None:
            self.expected = output
            return
        with h5py.File(output) as file, h5py.File(self.expected) as expected:
            for name in self.saved.split(","):
                # Some 64 MiB, from all along the result.
                step = 1 + expected[name].nbytes // 2**26
                ours, theirs = expected[name][::step], file[name][::step]
                if ours.shape != theirs.shape or not np.linalg.norm(ours - theirs) <= 1e-3 * np.linalg.norm(
                    ours
                ):
                    self.differences.append(f"{self.recipe}: {name} of {output.stem} differs")
                    print(f"  {self.differences[-1]}")
        output.unlink()


def run_races(races: list[Race], sides: list[str], folder: str) -> dict[str, dict[str, float]]:
    # Some installations have no byte code, and each process would then compile its libraries.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", folder)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    os.environ["JAX_COMPILATION_CACHE_DIR"] = f"{folder}/jax"
    with ThreadPoolExecutor(len(races)) as pool:
        list(pool.map(lambda race: race.prepare(sides), races))
    times = {}
    # The one with a large output comes when the other inputs are gone.
    for race in sorted(races, key=lambda race: race.recipe == "deconvolution"):
        print(f"{race.recipe}, {race.bytes_in(race.input) / 2**30:.2f} GiB", flush=True)
        own = [side for side in sides if side != "sum" or race.recipe in REDUCING]
        times[race.recipe] = {side: race.seconds(side) for side in own}
        shutil.rmtree(race.folder)
    return times


def summarise(times: dict[str, dict[str, float]]) -> None:
    """Each line is the time of the fastest of some sides, over that of another."""
    for slower, faster in [
        (["python"], "run"),
        (["python"], "cpu"),
        (["cupy", "jax"], "run"),
        (["run"], "sum"),
    ]:
        ratios = {
            recipe: min(own[side] for side in slower if side in own) / own[faster]
            for recipe, own in times.items()
            if faster in own and own.keys() & slower
        }
        if ratios:
            each = ", ".join(f"{recipe} {ratio:.2f}" for recipe, ratio in ratios.items())
            print(
                f"{' or '.join(slower)} / {faster}: {statistics.geometric_mean(ratios.values()):.2f} ({each})"
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", type=Path, default=ROOT / "build/h5crunch")
    parser.add_argument("--recipes", default=",".join(RECIPES))
    parser.add_argument("--sides", default="run,sum,cupy,jax,python,cpu")
    parser.add_argument("--size", type=float, default=8, help="of each input, in GiB")
    parser.add_argument(
        "--python-size", type=float, default=0.25, help="the most that plain Python gets, in GiB"
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", help="for the files, which take up to six times --size")
    arguments = parser.parse_args()
    recipes, sides = arguments.recipes.split(","), arguments.sides.split(",")
    if unknown := set(recipes) - set(RECIPES) | set(sides) - set(SIDES):
        parser.error(f"there is no {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        races = [Race(recipe, arguments, Path(folder) / recipe) for recipe in recipes]
        summarise(run_races(races, sides, folder))
    if differences := [line for race in races for line in race.differences]:
        sys.exit("\n".join(differences))


if __name__ == "__main__":
    main()
