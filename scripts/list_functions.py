#!/usr/bin/env python3
"""Prints docs/functions.md, from a build's table of functions. Start it with the Python that `run` uses."""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

#: Where an entry may be whose name has no module.
MODULES = [
    "numpy",
    "numpy.fft",
    "numpy.linalg",
    "numpy.lib.stride_tricks",
    "scipy.fft",
    "scipy.ndimage",
    "scipy.signal",
]
HEAD = """\
# Functions

These functions of NumPy and SciPy stream, in a [program](programs.md) and in a [script](python.md),
with the parameters that they take. They are also methods and operators, where NumPy has those. In a script,
any other function or parameter is a [host call](python.md#host-calls).
[departures.md](departures.md) lists where they differ from NumPy and SciPy.

The page is made from the table that `h5crunch eval --functions` prints:

    build/venv/bin/python scripts/list_functions.py > docs/functions.md
"""


def paths_of(entry: str, entries: set[str], has: Callable[[str], bool]) -> list[str]:
    """The full names under which an entry of the table is found."""
    if "." in entry:
        return [entry if entry.startswith(("numpy.", "scipy.")) else f"numpy.{entry}"]
    paths = [f"{module}.{entry}" for module in MODULES]
    return [
        path for path in paths if has(path) and not {path, path.removeprefix("numpy.")} & entries - {entry}
    ]


def page(program: Path) -> str:
    sys.path.insert(0, str(program.with_name("python")))
    from h5crunch import _calls, _engine

    table = subprocess.check_output([program, "eval", "--functions"], text=True)
    entries, has = set(re.findall(r"^  (\S+?)\(", table, re.MULTILINE)), _engine.session().has
    lines = [HEAD]
    for chapter in table.split("\n\n"):
        lines += [f"## {chapter.splitlines()[0]}\n", "| Function | In | Gives |", "|---|---|---|"]
        for entry, parameters, text in re.findall(r"^  (\S+?)(\(.*)\n +(.*)", chapter, re.MULTILINE):
            name, paths = entry.rpartition(".")[2], paths_of(entry, entries, has)
            modules = ", ".join(path.rpartition(".")[0] for path in paths) or "programs only"
            plain = re.sub(r"([*|_<\\])", r"\\\1", text)
            lines.append(f"| `{name}{parameters}` | {modules} | {plain} |")
        lines.append("")
    only_in_python = ", ".join(f"`{path}`" for path in sorted(_calls.RULES) if not has(path))
    return "\n".join([*lines, "## Only in scripts\n", only_in_python])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).resolve().parents[1] / "build/h5crunch"
    )
    print(page(parser.parse_args().program.resolve()))


if __name__ == "__main__":
    main()
