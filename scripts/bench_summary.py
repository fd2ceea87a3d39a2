#!/usr/bin/python3
"""Sums up the lines of JSON that bench_suites.py, the scripts that it runs, or `h5crunch-bench --json` print.

    cat gpu.jsonl cpu.jsonl | scripts/bench_summary.py --page docs/performance.md --chart docs/speed.png

It prints a table of all suites, or with --page it fills the last cells of that page's tables. A comment above
a table chooses the cases, first for the whole table and then for each of those columns:

    <!-- cells: against=peer | type=c64 | type=c128 -->

The code words of a row's first cell name its suites, and a comment there may choose more. A choice is a key
of the JSON with patterns, as in `type=f32,c*`, or with a range, as in `length=2..64`. `against=copy` divides
`copy_seconds` by our time.
"""

import argparse
import json
import math
import re
import sys
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from matplotlib.figure import Figure

Case = dict[str, Any]
Cases = list[Case]
BASELINES = ["copy", "peer", "second_peer", "python", "kokkoskernels", "plain"]
CHARTED = {
    "fft-powers": "FFT, powers of two",
    "fft-smooth": "FFT, factors to 13",
    "fft-random": "FFT, any length to 4096",
    "fft-long": "FFT, 2¹³ to 2²²",
    "psd-powers": "psd, powers of two",
    "psd-random": "psd, any length to 4096",
    "csd-powers": "csd, powers of two",
    "csd-random": "csd, any length to 4096",
    "filter": "filter, 16 to 1024 taps",
    "circular-powers": "ifft(fft(x) * h), powers of two",
    "gemv-small": "gemv, 3 to 64",
    "gemv-large": "gemv, 128 to 2048",
    "gram-small": "gram, 4 to 32",
    "matmul-small": "matmul, 3 to 32",
    "matmul-medium": "matmul, 33 to 128",
    "matmul-beyond": "matmul, 129 to 256",
    "cholesky-small": "cholesky, 3 to 32",
    "cholesky-beyond": "cholesky, 129 to 256",
    "solve-small": "solve, 3 to 32",
    "solve-beyond": "solve, 129 to 256",
    "qr-small": "qr, 1024 by 3 to 32",
    "eigh-small": "eigh, 3 to 32",
    "svd-small": "svd, 3 to 32",
}


def largest_prime(n: int) -> int:
    factor = next((k for k in range(2, math.isqrt(n) + 1) if n % k == 0), None)
    return largest_prime(n // factor) if factor else n


def read_cases() -> Cases:
    """A case that comes again, with its time in Python added, counts once."""
    cases: dict[str, Case] = {}
    for case in (json.loads(line) for line in sys.stdin if line.startswith("{")):
        length = case.get("shape", [1])[-1]
        key = str([case.get(name) for name in ("suite", "type", "shape", "function", "seconds")])
        cases[key] = {
            "device": "",
            "interpreted": False,
            "length": length,
            "prime": largest_prime(length),
        } | case
    return list(cases.values())


def number(value: float, rounded_down: bool = False) -> str:
    digits = 3 if value < 0.1 else 2 if value < 10 else 1 if value < 100 else 0
    return f"{math.floor(value * 10**digits) / 10**digits if rounded_down else value:.{digits}f}"


def cell(cases: Cases, baseline: str) -> str:
    """The geometric mean of our speed over the baseline's, and in brackets the worst case."""
    if baseline == "count":
        return str(len(cases))
    key = f"{baseline}_seconds"
    speeds = [case[key] / case["seconds"] for case in cases if case.get(key)]
    if len(speeds) < 2:
        return "".join(map(number, speeds))
    return f"{number(geometric_mean(speeds))} ({number(min(speeds), rounded_down=True)})"


def print_table(cases: Cases) -> None:
    groups: dict[tuple[str, str], Cases] = defaultdict(list)
    for case in cases:
        kind = f"{case['type']} {case['device']}" + " interpreted" * case["interpreted"]
        groups[case["suite"], kind.strip()].append(case)
    columns = ["count", *(name for name in BASELINES if cell(cases, name))]
    print("| " + " | ".join(["suite", "type", *columns]) + " |")
    print("|---" * (2 + len(columns)) + "|")
    for names, own in groups.items():
        print("| " + " | ".join([*names, *(cell(own, name) for name in columns)]) + " |")


def matches(value: Any, choice: str) -> bool:
    if ".." in choice:
        least, most = map(int, choice.split(".."))
        return value is not None and least <= value <= most
    return any(fnmatchcase(str(value), pattern) for pattern in choice.split(","))


def chosen_cell(cases: Cases, choices: str) -> str:
    """Of two choices for one key, the later counts."""
    chosen = {"device": "gpu", "interpreted": "False"} | dict(re.findall(r"(\w+)=(\S+)", choices))
    baseline = chosen.pop("against")
    return cell([case for case in cases if all(matches(case.get(k), v) for k, v in chosen.items())], baseline)


def filled_row(row: str, cases: Cases, table: str, columns: list[str]) -> str:
    cells = [text.strip() for text in row.split("|")[1:-1]]
    suites = ",".join(re.findall(r"`([\w-]+)`", cells[0]))
    own = " ".join(re.findall(r"<!--(.*?)-->", row))
    figures = [chosen_cell(cases, f"suite={suites} {table} {own} {column}") for column in columns]
    if not any(figures):
        print(f"warning: no case was measured for {cells[0]}", file=sys.stderr)
    return "|" + "|".join(f" {text} " if text else " " for text in cells[: -len(columns)] + figures) + "|"


def fill_page(cases: Cases, page: Path) -> None:
    def filled(found: re.Match[str]) -> str:
        table, *columns = found["choices"].split("|")
        rows = (filled_row(row, cases, table, columns) + "\n" for row in found["rows"].splitlines())
        return found["head"] + "".join(rows)

    tables = r"(?P<head><!-- cells:(?P<choices>.*)-->\n\n.*\n\|---.*\n)(?P<rows>(\|.*\n)+)"
    page.write_text(re.sub(tables, filled, page.read_text()))


def draw_chart(cases: Cases, path: str) -> None:
    suites: dict[str, Cases] = defaultdict(list)
    for case in cases:
        if case["device"] != "cpu" and not case["interpreted"]:
            suites[case["suite"]].append(case)
    figure = Figure(figsize=(7.5, 6.2), layout="constrained")
    axes = figure.subplots()
    names = [name for name in CHARTED if name in suites]
    for row, name in enumerate(names):
        values = [
            min(case["peer_seconds"], case.get("second_peer_seconds") or math.inf) / case["seconds"]
            for case in suites[name]
        ]
        axes.plot(values, [row] * len(values), ".", color="tab:blue", alpha=0.3)
        axes.plot(geometric_mean(values), row, "|", color="black", markersize=14, markeredgewidth=2)
    axes.axvline(1, color="grey", linewidth=1, zorder=0)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(range(len(names)), [CHARTED[name] for name in names])
    axes.invert_yaxis()
    axes.set_xlabel("Times the speed of the vendor's libraries: each case, and the geometric mean")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--page", type=Path, help="a page whose tables are to be filled")
    parser.add_argument("--chart", metavar="PNG", help="where to draw the headline suites")
    arguments = parser.parse_args()
    cases = read_cases()
    if arguments.page:
        fill_page(cases, arguments.page)
    else:
        print_table(cases)
    if arguments.chart:
        draw_chart(cases, arguments.chart)


if __name__ == "__main__":
    main()
