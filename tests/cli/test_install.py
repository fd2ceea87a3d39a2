import os
import subprocess

import pytest
from program import PROGRAM, ROOT, commands, noise, save


def call(*words):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def prefix(tmp_path):
    if not (PROGRAM.parent / "cmake_install.cmake").exists():
        pytest.skip("the program is not in its build folder")
    call("cmake", "--install", PROGRAM.parent, "--prefix", tmp_path / "prefix")
    return tmp_path / "prefix"


def test_the_installed_programs_run_a_job(prefix):
    program = prefix / "bin" / "h5crunch"
    call(program, "generate", "--shape", "2,4096", "--kind", "tones", "-o", "tones.h5")
    call(program, "psd", "tones.h5", "--verify", "-o", "power.h5")
    call(prefix / "bin" / "h5crunch-plot", "power.h5", "-o", "power.png")
    assert os.path.getsize("power.png") > 0
    for path in ["man/man1/h5crunch.1", "bash-completion/completions/h5crunch", "doc/h5crunch/commands.md"]:
        assert (prefix / "share" / path).is_file()


def test_the_example_builds_against_the_installed_kernels(prefix):
    call(
        "cmake",
        "-S",
        ROOT / "examples" / "band_covariance",
        "-B",
        "example",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    call("cmake", "--build", "example")
    assert call("example/band-covariance").endswith(": right\n")


def completions(line):
    script = 'source "$0"; COMP_LINE=$2 COMP_POINT=${#2}; _h5crunch "$1"; echo "${COMPREPLY[@]}"'
    return call("bash", "-c", script, ROOT / "scripts" / "h5crunch.bash", PROGRAM, line).split()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("h5crunch s", ["spectrogram", "solve"]),
        ("h5crunch psd in.h5 --o", ["--overlap", "--output"]),
        ("h5crunch fft in.h5 --ax", ["--axes", "--axis"]),
        ("h5crunch solve a b --assume ", ["general", "positive"]),
        ("h5crunch generate --type c", ["c64", "c128"]),
        ("h5crunch fft in.h5:/g", ["/group/x"]),
        ("h5crunch fft missing.h5:/", []),
        ("h5crunch fft in", []),
    ],
)
def test_bash_completes_options_choices_and_datasets_and_leaves_files_to_the_shell(line, words):
    save("in.h5", noise(4), "group/x")
    save("in.h5", noise(4))
    assert completions(line) == words


def test_bash_completes_every_command():
    assert completions("h5crunch ") == [*commands(), "--help", "--version", "--manual"]
