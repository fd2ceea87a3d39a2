"""The two promises to users: the release's files open in every later one, and its scripts keep working."""

import re
import shutil

import h5py
import numpy as np
import pytest
from program import ROOT, assert_close, assert_same_bits, compute, help_of, load, report, run, wide

RELEASED = ROOT / "tests" / "released"
COMMANDS = (RELEASED / "commands.txt").read_text().splitlines()
OUTPUTS = [command.split()[-1].split(":")[0] for command in COMMANDS if " -o " in command]


@pytest.fixture(autouse=True)
def _old_files(_in_an_empty_folder):
    for path in RELEASED.glob("*.h5"):
        shutil.copy(path, path.name)


def keys(value, path=""):
    """Such as `datasets.shape:int`, where lists are passed through."""
    if isinstance(value, dict):
        return {key for name, inner in value.items() for key in keys(inner, f"{path}.{name}")}
    if isinstance(value, list):
        return {key for inner in value for key in keys(inner, path)}
    return {f"{path[1:]}:{type(value).__name__}"}


def options(command):
    """Such as `-o`, `--norm` and `--norm=ortho`."""
    found = set()
    for names, value in re.findall(r"^  (-\S+)(?: (\S+))?", help_of(command), re.MULTILINE):
        found |= set(names.split(","))
        found |= {f"{names}={choice}" for choice in value.split("|") if "|" in value and choice.islower()}
    return found


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(
            lambda name, item: found.update({f"/{name}": item[()]} if hasattr(item, "shape") else {})
        )
    return found


@pytest.mark.parametrize(
    "line", (RELEASED / "options.txt").read_text().splitlines(), ids=lambda line: line.split()[0]
)
def test_every_released_command_has_its_options_and_choices(line):
    command, *released = line.split()
    assert set(released) - options(command) == set()


@pytest.mark.parametrize(
    ("command", "json_keys"),
    zip(COMMANDS, (RELEASED / "json.txt").read_text().splitlines(), strict=True),
    ids=COMMANDS,
)
def test_a_released_command_gives_the_same_exit_code_keys_and_values(command, json_keys):
    """`merge` and `info` get the files of the release."""
    code, *released = json_keys.split()
    assert set(released) - keys(report(command.replace(" -o ", " -o new-"), code=int(code))) == set()
    if " -o " in command:
        old = command.split()[-1].split(":")[0]
        run(f"diff {old} new-{old} --norm-tol 1e-5")
        run(f"diff new-{old} {old} --norm-tol 1e-5")
        assert [entry["path"] for entry in report(f"info new-{old}")["datasets"]] == sorted(datasets(old))


@pytest.mark.parametrize("path", OUTPUTS)
def test_an_old_result_opens_and_takes_an_append(path):
    before, listed = datasets(path), report(f"info {path}")["datasets"]
    assert [(entry["path"], entry["readable"]) for entry in listed] == [
        (name, True) for name in sorted(before)
    ]
    assert listed[0]["report"]["h5crunch_format"] == 1
    run(f"psd in.h5:/signals --segment 8 -o {path}:/then --append")
    assert_close(load(path, "then"), load("merged.h5"))
    assert report(f"info {path}")["datasets"][: len(listed)] == listed
    after = datasets(path)
    for name, values in before.items():
        for old, new in zip(values, after[name], strict=True):
            assert_same_bits(new, old)


@pytest.mark.parametrize("path", ["plain.h5", "compressed.h5", "spectrogram.h5", "cross.h5", "virtual.h5"])
def test_an_old_result_is_an_input(path):
    assert_close(compute(f"ifft {path}"), np.fft.ifft(wide(load(path))))


def test_old_split_and_ragged_results_are_inputs():
    signals = load("in.h5", "signals")
    assert_close(compute("irfft split.h5:/result_real --imag split.h5:/result_imag"), wide(signals))
    assert_close(compute("ifft offsets.h5 --offsets offsets.h5:/result_offsets"), signals[0] + 0j)
    assert_close(np.concatenate(compute("ifft lists.h5")), np.concatenate(load("in.h5", "lists")))


def test_old_shards_merge_with_their_failed_items():
    run("merge failed1.h5 failed0.h5 --compress 1 -o out.h5", 1)
    run("diff out.h5 failed.h5")
    assert load(name="result_failed").tolist() == [2]


@pytest.mark.parametrize("path", ["split.h5", "spectrogram.h5", "offsets.h5", "failed.h5"])
def test_an_old_result_is_replaced_with_all_its_datasets(path):
    run(f"fft in.h5:/signals -o {path} --append --force")
    assert [entry["path"] for entry in report(f"info {path}")["datasets"]] == ["/result"]
    run(f"diff {path} plain.h5 --norm-tol 1e-5")
