import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from program import PROGRAM, ROOT, commands, help_of, noise, save

SCRIPT = ROOT / "scripts" / "h5crunch.bash"


def completions(line):
    script = 'source "$0"; COMP_LINE=$2 COMP_POINT=${#2}; _h5crunch "$1"; echo "${COMPREPLY[@]}"'
    return subprocess.check_output(["bash", "-c", script, SCRIPT, PROGRAM, line], text=True).split()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("h5crunch s", ["spectrogram", "solve", "svd"]),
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


@pytest.mark.parametrize("command", ["psd", "solve", "eval", "diff"])
def test_bash_completes_every_option_and_choice_of_the_help(command):
    options = re.findall(r"^  (?:-\w,)?(--\S+)(?: (\S+))?", help_of(command), re.MULTILINE)
    assert completions(f"h5crunch {command} --") == [
        name for names, _ in options for name in names.split(",")
    ]
    for name, choices in options:
        if "|" in choices and choices.islower():
            assert completions(f"h5crunch {command} {name} ") == choices.split("|")


def after_a_tab(lines):
    """Types each line, a tab and a return into an interactive bash, and gives the last words that it ran."""
    Path("rc").write_text(f"""
        source {shlex.quote(str(SCRIPT))}
        h5crunch() {{
          if [[ $1 == info ]]; then {shlex.quote(str(PROGRAM))} "$@"; else printf '%s\\0' "${{@:2}}" >>ran; fi
        }}""")
    ours, theirs = pty.openpty()
    os.write(ours, "".join(f"h5crunch fft {line}\t\n" for line in lines).encode() + b"exit\n")
    variables = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "TERM": "dumb", "LC_ALL": "C.UTF-8"}
    try:
        subprocess.run(
            ["bash", "--rcfile", "rc", "-i"],
            stdin=theirs,
            capture_output=True,
            env=variables,
            start_new_session=True,
            timeout=60,
        )
    finally:
        os.close(ours)
        os.close(theirs)
    return os.fsdecode(Path("ran").read_bytes()).split("\0")[:-1]


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_a_completed_name_reaches_the_program_as_it_is_stored(quote):
    names = [
        "$(touch X)",
        "`touch X`",
        "two  words",
        "it's'",
        '"a"!b!',
        "\\;*&",
        "line\nbreak\x1b",
        "é\udce9",
        "a:b=c@d",
    ]
    for letter, name in zip("abcdefghi", names, strict=True):
        save("my in.h5", noise(4), os.fsencode(letter + name))
    start = f"{quote}my in.h5:/" if quote else r"my\ in.h5:/"
    typed = [start + letter for letter in "abcdefghi"] + [start + "ia:b", start + "ia:b=c@"]
    wanted = [f"my in.h5:/{letter}{name}" for letter, name in zip("abcdefghi", names, strict=True)]
    assert after_a_tab(typed) == wanted + wanted[-1:] * 2
    assert not Path("X").exists()


def test_a_quote_may_open_inside_a_word_and_a_file_may_have_a_colon():
    save("12:30.h5", noise(4), "a'$(touch X)")
    assert after_a_tab(["12:30.h5:", "12:30.h5:/a'", '"12:30.h5":/a']) == ["12:30.h5:/a'$(touch X)"] * 3
    assert not Path("X").exists()
