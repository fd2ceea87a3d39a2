"""scripts/bench_summary.py writes the figures of docs/performance.md."""

import json
import subprocess
import sys

from program import ROOT

SCRIPT = ROOT / "scripts" / "bench_summary.py"
PAGE = """\
<!-- cells: against=peer | type=c64 | type=c128 -->

| Suite | Cases | c64 | c128 |
|---|---|---|---|
| `lines` | All | {} | {} |
| `lines` <!-- prime=2..13 against=python --> | Smooth | {} | {} |
"""


def test_a_cell_has_the_mean_and_the_worst_of_its_own_cases(tmp_path):
    base = {"suite": "lines", "device": "gpu", "type": "c64", "seconds": 1}
    smooth = base | {"shape": [5, 26], "peer_seconds": 0.849}
    cases = [
        smooth,
        base | {"shape": [5, 34], "peer_seconds": 4 / 0.849, "python_seconds": 7},
        base | {"shape": [5, 8], "peer_seconds": 9, "interpreted": True},
        base | {"shape": [5, 9], "peer_seconds": 9, "device": "cpu"},
        smooth | {"python_seconds": 30},
    ]
    page = tmp_path / "page.md"
    page.write_text(PAGE.format("old", "old", "old", "old"))
    lines = "\n".join(map(json.dumps, cases))
    subprocess.run([sys.executable, SCRIPT, "--page", page], input=lines, text=True, check=True)
    assert page.read_text() == PAGE.format("2.00 (0.84)", "", "30.0", "").replace("  ", " ")
