import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from program import PROGRAM, ROOT


def call(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


# Stands before the compiler, and takes each object from the build under test if that has it.
COMPILER_CACHE = """#!/bin/bash
for word; do
  [[ $before != -o || ! -f $BUILT/$word ]] || exec ln -sf "$BUILT/$word" "$word"
  before=$word
done
exec "$@"
"""


@pytest.fixture
def prefix(tmp_path):
    if not (PROGRAM.parent / "cmake_install.cmake").exists():
        pytest.skip("the program is not in its build folder")
    call("cmake", "--install", PROGRAM.parent, "--prefix", tmp_path / "prefix")
    return tmp_path / "prefix"


def test_the_commands_of_the_manual_install_programs_that_run_a_job_from_a_fresh_checkout(tmp_path):
    if not (PROGRAM.parent / "kokkos-root").exists():
        pytest.skip("scripts/setup did not build the program")
    shutil.copytree(ROOT, "checkout", ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    Path("cache").write_text(COMPILER_CACHE)
    Path("cache").chmod(0o755)
    variables = {
        "HOME": str(tmp_path),
        "BUILT": str(PROGRAM.parent),
        "CMAKE_CXX_COMPILER_LAUNCHER": str(tmp_path / "cache"),
        "Kokkos_ROOT": (PROGRAM.parent / "kokkos-root").read_text().strip(),
    }
    page = (ROOT / "docs" / "installing.md").read_text()
    commands = re.search(r"## Into a folder\n\n((?:    .*\n)+)", page)[1]
    call("bash", "-ec", commands, cwd="checkout", env=os.environ | variables)
    assert not Path("checkout/build/crunch-kernel-tests").exists()
    assert not Path("checkout/build/venv/bin/pytest").exists()

    prefix = tmp_path / ".local"
    assert list(prefix.rglob("libcrunch_calls.a"))
    program = prefix / "bin" / "h5crunch"
    call(program, "generate", "--shape", "2,4096", "--kind", "tones", "-o", "tones.h5")
    call(program, "psd", "tones.h5", "--verify", "-o", "power.h5")
    call(prefix / "bin" / "h5crunch-plot", "power.h5", "-o", "power.png")
    assert os.path.getsize("power.png") > 0
    for path in ["man/man1/h5crunch.1", "bash-completion/completions/h5crunch", "doc/h5crunch/commands.md"]:
        assert (prefix / "share" / path).is_file()


def build(example, prefix):
    """Returns the compiler's command."""
    source = ROOT / "examples" / example
    call("cmake", "-S", source, "-B", "example", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    return call("cmake", "--build", "example", "--verbose")


def test_a_kernel_of_a_user_builds_against_the_installed_kernels_of_any_version(prefix):
    assert "-ffp-contract=off" in build("band_covariance", prefix)
    assert call("example/band-covariance").endswith(": right\n")


def test_the_calls_on_views_force_no_flags_on_a_user(prefix):
    command = build("principal_tone", prefix)
    assert not any(flag in command for flag in ["-march", "-ffp-contract", "--fmad"])
    assert call("example/principal-tone") == "the strongest mode is in bin 37, and has 100% of its power\n"


LIBRARY_PAGE = (ROOT / "docs" / "library.md").read_text()
SHOWN_HEADERS = set(re.findall(r"crunch/[\w/]+\.hpp", LIBRARY_PAGE))


def test_the_installed_headers_are_those_of_the_manual_and_what_they_include(prefix):
    folder = prefix / "include"
    installed = {str(path.relative_to(folder)) for path in folder.rglob("*.hpp")}
    included = {
        name for header in installed for name in re.findall(r'#include "(.*)"', (folder / header).read_text())
    }
    assert installed == SHOWN_HEADERS | included
    private = re.compile(r"/(core|detail|cpu|gpu)/")
    assert {header for header in installed - SHOWN_HEADERS if not private.search(header)} == set()


def test_the_headers_of_the_manual_declare_the_names_in_its_tables(prefix):
    first_cells = re.findall(r"^\| (`\w+[<(`].*?) \|", LIBRARY_PAGE, re.MULTILINE)
    names = {name for cell in first_cells for name in re.findall(r"`(\w+)", cell)}
    names |= set(re.findall(r"`((?:plan|ragged|team)_\w+|\w+(?:Plan|Tables|Item|Policy))\b", LIBRARY_PAGE))
    assert {"irfft", "Lstsq", "team_gram", "plan_qr", "FixedPlan", "launch_teams"} < names
    lines = [f'#include "{header}"' for header in sorted(SHOWN_HEADERS)]
    lines += [f"using crunch::{name};" for name in sorted(names)]
    shutil.copytree(ROOT / "examples" / "band_covariance", "names")
    Path("names/main.cpp").write_text("\n".join([*lines, "int main() {}", ""]))
    build(Path("names").resolve(), prefix)
