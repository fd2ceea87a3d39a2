import os
import re
import subprocess

from program import PROGRAM, ROOT


def test_the_worked_regression_script_passes():
    (script,) = re.findall(r"```bash\n(.*?)```", (ROOT / "docs" / "regression.md").read_text(), re.DOTALL)
    path = {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", script], cwd=ROOT, env=os.environ | path, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "equal: 3 datasets\nequal: 1 dataset\n"), done.stderr
