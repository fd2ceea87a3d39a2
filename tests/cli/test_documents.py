"""Runs the commands that the README, the docs and --help show, on stand-ins for the files that they name."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import HAS_MPI, PROGRAM, ROOT, commands, help_of, load, noise, run, save

STAND_INS = {
    "array.h5:/pressure": ((9000, 4), "f4"),
    "dark.h5:/x": ((3,), "u2"),
    "directions.h5:/a": ((129, 2, 3), "c8"),
    "eeg.h5:/x": ((2, 500), "f4"),
    "events.h5:/rows": ((30, 3), "f4"),
    "flow.h5:/vorticity": ((9, 9), "f4"),
    "frames.h5:/x": ((2, 3), "u2"),
    "geometry.h5:/x": ((4, 4), "?"),
    "mask.h5:/x": ((3,), "?"),
    "mel.h5:/power": ((2, 20), "f4"),
    "microphones.h5:/x": ((2, 1000), "f4"),
    "parts/1.h5:/x": ((2, 1500), "f4"),
    "probe.h5:/samples": ((50, 4), "f4"),
    "probe.nwb:/data": ((500, 2), "i2"),
    "radio.h5:/iq": ((5000, 1100), "i1"),
    "mouse.nwb:/acquisition/probe/data": ((50, 4), "f4"),
    "run.h5:/frames": ((9, 20, 3), "f4"),
    "run.h5:/pressure": ((5000, 4), "i2"),
    "run.h5:/samples": ((2, 50, 4), "f4"),
    "run.h5:/signal": ((32, 16), "c8"),
    "run.h5:/snapshots": ((10, 4), "c8"),
    "scan.h5:/frames": ((2, 4, 4), "f4"),
    "scan.h5:/kspace": ((2, 8, 6), "c8"),
    "steering.h5:/vectors": ((4,), "c8"),
    "weights.h5:/w": ((4, 3), "c8"),
}


def first_python_block(page):
    return re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def write_stand_ins(script):
    Path("parts").mkdir()
    for address, (shape, dtype) in STAND_INS.items():
        path, name = address.split(":")
        if path.split("/")[0] in script:
            save(path, noise(shape, dtype), name)
    save("events.h5", [0, 10, 30], "starts")
    readouts = np.empty(2, [("data", h5py.vlen_dtype("f4"))])
    readouts["data"][:] = [noise(8, "f4"), noise(12, "f4")]
    save("scan.h5", readouts, "dataset/data")
    Path("spikes.py").write_text("times = raw.argmin(axis=0)")
    Path("mvdr.py").write_text(first_python_block("docs/programs.md"))
    Path("data").symlink_to(ROOT / "data")
    Path("examples").symlink_to(ROOT / "examples")
    Path("bin").mkdir()
    Path("bin/h5crunch").symlink_to(PROGRAM)
    Path("bin/h5crunch-plot").symlink_to(ROOT / "scripts" / "plot")


def shell(script):
    variables = {
        "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        # For Open MPI 4, and for 5.
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    done = subprocess.run(["bash", "-c", script], env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}: {done.stderr}"
    return done.stdout


def run_in_order(lines):
    """Later commands may read what earlier ones wrote."""
    write_stand_ins("".join(lines))
    for line in lines:
        words = shlex.split(line, comments=True)
        if words[1] == "merge":
            for i in range(16):
                run(f"fft run.h5:/signal --shard {i}/16 --resume -o part-{i}.h5")
        if words[1] == "diff":
            shutil.copy(words[2], words[3])
        output = Path(words[words.index("-o") + 1].split(":")[0]) if "-o" in words else None
        if output:
            output.unlink(missing_ok=True)
        shell(line if HAS_MPI and words[0] == "mpirun" else line[line.index("h5crunch") :])
        assert not output or output.exists()


@pytest.mark.parametrize(
    "page",
    ["README.md"]
    + [f"docs/{name}.md" for name in ["commands", "clusters", "decompositions", "images", "order"]]
    + [f"docs/{name}.md" for name in ["programs", "python", "recursive-filters", "types"]],
)
def test_the_commands_of_a_page_run(page):
    lines = re.findall(
        r"^    ((?:[ms]\w*run .*)?h5crunch(?:-plot)? .*)$", (ROOT / page).read_text(), re.MULTILINE
    )
    # A synopsis has words in capitals.
    examples = [line for line in lines if not re.search(r"\b[A-Z]{4,}\b", line)]
    assert examples
    run_in_order(examples)


def test_the_example_in_each_help_runs():
    examples = {name: re.search(r"Example:\n  (.*)", help_of(name))[1] for name in commands()}
    assert all(example.startswith(f"h5crunch {name} ") for name, example in examples.items())
    run_in_order([examples["qr"], *examples.values()])


def test_the_worked_regression_script_passes():
    (script,) = re.findall(r"```bash\n(.*?)```", (ROOT / "docs" / "regression.md").read_text(), re.DOTALL)
    write_stand_ins(script)
    error, *verdicts = shell(script).splitlines()
    assert error.startswith("largest relative error of a row: ")
    assert verdicts == ["equal: 3 datasets", "equal: 1 dataset"]


def test_the_first_script_of_the_readme_follows_the_sweep_in_the_sample():
    page = (ROOT / "README.md").read_text()
    assert first_python_block("README.md") in (ROOT / "examples" / "pitch.py").read_text()
    write_stand_ins("")
    Path("build").symlink_to("bin")
    printed = shell(re.search(r"^    (build/h5crunch run .*)$", page, re.MULTILINE)[1])
    # The sweep of scripts/make_sample.py, to within one bin of 8000 / 256 Hz.
    time, pitch = load("build/pitch.h5", "t"), load("build/pitch.h5", "pitch")
    loud = abs(time - 2) < 1
    assert abs(pitch - (700 + 165 * time**2))[loud].max() < 31.25
    assert re.findall(r"(\d) s: \d+ Hz", printed) == ["1", "2", "3"]


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md", "--help"])
def test_the_beamformer_of_a_page_peaks_where_the_source_is(page):
    """A plane wave from 25 degrees, with a period of 8 samples, on sensors half a wavelength apart."""
    text = help_of("csd") + help_of("solve") if page == "--help" else (ROOT / page).read_text()
    csd, solve = (
        re.search(rf"^ +h5crunch ({name} .*)", text, re.MULTILINE)[1].split() for name in ["csd", "solve"]
    )
    angles = np.arange(-60, 61, 5)
    delays = 4 * np.outer(np.sin(np.radians(angles)), np.arange(6))
    heard = np.cos(2 * np.pi / 8 * (np.arange(16384)[:, None] - delays[angles == 25]))
    path, name = csd[1].split(":")
    save(path, heard + noise(heard.shape, "f8") / 10, name)
    run(shlex.join(csd))
    steering = np.exp(-2j * np.pi / 8 * delays)
    save("steering.h5", steering[:, None], "vectors")
    run(shlex.join(solve))
    weights = load(solve[-1])[:, int(csd[csd.index("--segment") + 1]) // 8]
    power = 1 / np.sum(steering.conj() * weights, -1).real
    assert angles[power.argmax()] == 25
    assert power[angles == 25] > 100 * power[angles == -25]


def test_every_link_leads_to_a_file_and_a_heading():
    def prose(page):
        return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)

    def anchors(page):
        headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_the_pages_name_every_option():
    text = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    options = {option for name in commands() for option in re.findall(r"--[a-z-]+", help_of(name))}
    assert {
        option for option in options - {"--output"} if not re.search(f"{option}(?![a-z-])", text)
    } == set()


def test_the_page_of_functions_is_the_one_that_the_table_gives():
    script = ROOT / "scripts" / "list_functions.py"
    page = subprocess.check_output([sys.executable, script, "--program", PROGRAM], text=True)
    assert page == (ROOT / "docs" / "functions.md").read_text(), f"renew it with {script.name}"


def test_the_man_page_is_the_one_that_the_program_writes():
    assert (ROOT / "docs" / "h5crunch.1").read_text() == run("--manual").stdout, (
        "run h5crunch --manual > docs/h5crunch.1"
    )
