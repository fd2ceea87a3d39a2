import os
import pty
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import (
    assert_close,
    assert_same_bits,
    compute,
    load,
    noise,
    refused,
    report,
    run,
    save,
    start,
    wide,
)


@pytest.mark.parametrize(
    ("command", "word"),
    [
        ("", "no command"),
        ("transform in.h5 -o out.h5", "no command 'transform'"),
        ("fft in.h5", "--output"),
        ("fft in.h5 in.h5 -o out.h5", "in.h5"),
        ("fft in.h5 -o out.h5 --unknown", "--unknown"),
        ("fft in.h5 -o out.h5 --axes 0 --axes 1", "--axes"),
        ("fft in.h5 -o out.h5 --axes 1.5", "integer"),
        ("fft in.h5 -o out.h5 --imag ''", "--imag"),
        ("fft in.h5 -o out.h5 --memory lots", "512M"),
        ("fft in.h5 -o out.h5 --threads 0", "--threads"),
        ("fft in.h5 -o out.h5 --compress 10", "--compress"),
        ("fft in.h5 -o out.h5 --shard 2/2", "--shard"),
        ("fft in.h5 -o out.h5 --precision half", "single"),
        ("fft in.h5 -o out.h5:/", "no dataset"),
        ("fft in.h5 -o out.h5:/x[0]", "slice"),
        ("fft in.h5 -o nowhere/out.h5", "folder"),
        ("fft in.h5 -o . --force", "not a regular file"),
        ("fft missing.h5 -o out.h5", "missing.h5: No such file"),
        ("fft . -o out.h5", "not a regular file"),
        ("fft in.h5:x -o out.h5", "in.h5:/x"),
        ("fft in.h5:/y -o out.h5", "in.h5:/y does not exist"),
        ("fft in.h5:/x/y -o out.h5", "does not exist"),
        ("fft in.h5:/ -o out.h5", "group"),
        ("fft in.h5:/x[::-1] -o out.h5", "positive"),
        ("fft in.h5:/x[4] -o out.h5", "outside"),
        ("fft in.h5:/x[0,0,0] -o out.h5", "too many"),
        ("generate --shape 4,-1 -o out.h5", "--shape"),
        ("generate --shape 4 --type i16 -o out.h5", "c128"),
        ("info in.h5:/y", "does not exist"),
    ],
)
def test_a_wrong_command_is_refused(command, word):
    save("in.h5", noise((4, 8)))
    refused(command, word)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("fft in.h5 --one 1 --two 'a b'", "unknown arguments: --one 1 --two 'a b'; see"),
        (
            "psd in.h5 --nperseg 4 --fs=8",
            "--nperseg 4 --fs=8; use --segment for --nperseg, --sample-rate for --fs",
        ),
        ("csd --noverlap 2 --NFFT 8 in.h5", "use --overlap for --noverlap, --length for --NFFT"),
        ("psd in.h5 --sample_rate 2 --axes 0", "use --sample-rate for --sample_rate, --axis for --axes"),
        ("rfft in.h5 -n 8 --workers 2", "use --length for -n, --threads for --workers"),
        ("solve in.h5 in.h5 --assume_a pos", "use --assume for --assume_a"),
        ("fft in.h5 --nperseg", "unknown argument: --nperseg; see h5crunch fft --help"),
    ],
)
def test_unknown_arguments_are_listed_in_order_and_scipys_names_point_to_ours(command, words):
    refused(f"{command} -o out.h5", words)


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (b"\x1b[2J\x07\r\t\x7f", r"\x1b[2J\x07\r\t\x7f"),
        ("\x9b2J \u202e é 音 🎵".encode(), r"\u009b2J \u202e é 音 🎵"),
        (b"\xe9 \x9b \xc0\x9b \xed\xa0\x80 \xe2\x82", r"\xe9 \x9b \xc0\x9b \xed\xa0\x80 \xe2\x82"),
    ],
)
def test_what_a_terminal_would_obey_is_spelt_out_wherever_it_is_printed(stored, shown):
    save("a.h5", [1.0, 2.0], stored)
    save("a.h5", [1.0], "x", attrs={stored: np.bytes_(stored)})
    save("e.h5", [1.0], "x")
    save("e.h5", np.bytes_("text"), b"y" + stored)
    assert run("info a.h5 --attributes").stdout.count(shown) == 3
    refused("fft a.h5 -o out.h5", shown)
    done = run("diff a.h5 e.h5", 1)
    assert f"/{shown}: it is missing" in done.stdout
    assert f"/y{shown}: it is missing" in done.stdout


@pytest.mark.parametrize(
    ("head", "word"),
    [(b"", "empty"), (b"1,2\n", "not an HDF5"), (b"MATLAB 5.0", "-v7.3"), (b"CDF\1", "nccopy")],
)
def test_a_file_of_another_kind_is_named_for_what_it_is(head, word):
    Path("in.dat").write_bytes(head)
    refused("fft in.dat -o out.h5", "in.dat", word)


def test_a_bare_file_means_its_result_or_its_only_numbers():
    save("in.h5", np.bytes_("a note"), "note")
    x = save("in.h5", noise((4, 8)), "group/x")
    assert_close(compute("fft in.h5[1:]"), np.fft.fft(wide(x[1:])))
    save("in.h5", x, "y")
    refused("fft in.h5 -o new.h5", "/group/x", "/y")
    save("in.h5", x[0], "result")
    assert compute("fft in.h5").shape == (8,)


def test_names_stay_as_the_user_wrote_them():
    x = save("12:30 {é}.h5", noise((4, 8)), "größe [m]")
    words = ["fft", "12:30 {é}.h5:/größe [m]", "-o", "it's %s.h5:/α/β"]  # noqa: RUF001
    facts = report(shlex.join(words))
    assert (facts["inputs"], facts["output"]) == ([words[1]], words[3])
    with h5py.File("it's %s.h5") as file:
        result = file[words[3].split(":")[1]]
        assert_close(result[()], np.fft.fft(wide(x)))
        assert shlex.split(result.attrs["command"]) == ["h5crunch", *words, "--json"]


@pytest.mark.gpu
def test_the_report_is_in_the_json_the_attributes_and_info():
    save("in.h5", noise((32, 64), "f4"))
    facts = report("fft in.h5 -o out.h5")
    wanted = {"operation": "fft", "output": "out.h5:/result", "shape": [32, 64], "type": "c64"}
    assert facts.items() >= (wanted | {"bytes_in": 8192, "bytes_out": 16384, "h5crunch_format": 1}).items()
    assert facts["seconds"].keys() == {"total", "startup", "read", "upload", "compute", "download", "write"}
    assert all(0 <= seconds <= facts["seconds"]["total"] for seconds in facts["seconds"].values())
    with h5py.File("out.h5") as file:
        attributes = dict(file["result"].attrs)
    assert attributes["seconds_compute"] == facts["seconds"]["compute"]
    assert attributes["h5crunch_version"] in run("--version").stdout
    assert all(attributes[name] == facts[name] != "" for name in ["backend", "device", "plan", "command"])
    assert facts.items() >= report("info out.h5")["datasets"][0]["report"].items()
    assert facts["plan"] in run("info out.h5").stdout


def test_the_summary_names_the_slowest_stage():
    save("in.h5", noise((32, 64)))
    # Starting a GPU takes far longer than starting a CPU, and the delay must outlast either.
    delay = 300 + round(2000 * report("fft in.h5 -o plain.h5")["seconds"]["total"])
    assert "read set the pace" in run("fft in.h5 -o out.h5", fault=f"read 1 delay {delay}").stderr
    assert report("fft in.h5 --compress 1 -o small.h5", fault=f"read 4 delay {delay}")["pace"] == "compress"
    quiet = run("fft in.h5 -o quiet.h5 --quiet")
    assert quiet.stdout + quiet.stderr == ""


def test_a_long_run_shows_its_progress_on_a_terminal():
    save("in.h5", noise((64, 1024)))
    ours, theirs = pty.openpty()
    assert (
        start(
            "fft in.h5 --memory 256K -o out.h5", fault="write 1 delay 50", stderr=theirs, stdout=None
        ).wait()
        == 0
    )
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert all(word in shown for word in ["%", "MB/s", "left"])


def test_generated_noise_is_gaussian_and_depends_on_the_seed_alone():
    x = compute("generate --shape 300,1000 --seed 5")
    assert x.dtype == np.complex64
    parts = x.view("f4").ravel()
    assert [parts.mean(), parts.var(), np.mean(parts**4) / 3] == pytest.approx([0, 1, 1], abs=0.02)
    assert_same_bits(compute("generate --shape 300,1000 --seed 5 --threads 1 --compress 1"), x)
    assert (
        abs(np.corrcoef(compute("generate --shape 300,1000 --seed 6").real.ravel(), x.real.ravel())[0, 1])
        < 0.01
    )


def test_generated_tones_stand_out_of_their_noise():
    run("generate --shape 2,256 --type f64 --kind tones -o tones.h5")
    for row in np.abs(np.fft.rfft(load("tones.h5"))):
        assert list(np.argsort(-row)[:3]) == [16, 48, 80]
