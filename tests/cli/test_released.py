"""The two promises to users: a release's files open in every later one, and its scripts keep working."""

import re
import shutil
from pathlib import Path

import h5py
import hdf5plugin  # noqa: F401
import numpy as np
import pytest
import scipy.signal
import xarray
from program import ROOT, assert_close, assert_same_bits, compute, help_of, load, report, run, wide

RELEASED = ROOT / "tests" / "released"
RELEASES = ["0.1", "0.2", "0.3"]


def lines(release, name):
    return (RELEASED / release / name).read_text().splitlines()


def output_of(command):
    return command.split()[-1].split(":")[0]


def copy_files_of(release):
    for path in [*(RELEASED / release).glob("*.h5"), *(RELEASED / release).glob("*.py")]:
        shutil.copy(path, path.name)


def paths(file):
    return [entry["path"] for entry in report(f"info {file}")["datasets"]]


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


@pytest.mark.parametrize("release", RELEASES)
def test_every_released_command_has_its_options_and_choices(release):
    for command, *released in map(str.split, lines(release, "options.txt")):
        assert set(released) - options(command) == set(), command


@pytest.mark.parametrize(
    ("release", "command", "json_keys"),
    [
        pytest.param(release, command, json_keys, id=f"{release} {command}")
        for release in RELEASES
        for command, json_keys in zip(lines(release, "commands.txt"), lines(release, "json.txt"), strict=True)
    ],
)
def test_a_released_command_gives_the_same_exit_code_keys_and_values(release, command, json_keys):
    """`merge` and `info` get the files of the release."""
    copy_files_of(release)
    code, *released = json_keys.split()
    assert set(released) - keys(report(command.replace(" -o ", " -o new-"), code=int(code))) == set()
    if " -o " in command:
        old = output_of(command)
        run(f"diff {old} new-{old} --norm-tol 1e-5")
        run(f"diff new-{old} {old} --norm-tol 1e-5")
        assert paths(f"new-{old}") == paths(old)


@pytest.mark.parametrize(
    ("release", "path"),
    [(r, output_of(command)) for r in RELEASES for command in lines(r, "commands.txt") if " -o " in command],
)
def test_an_old_result_opens_and_takes_an_append(release, path):
    copy_files_of(release)
    before, listed = datasets(path), report(f"info {path}")["datasets"]
    assert {entry["path"] for entry in listed if entry["readable"]} == {
        name for name in before if not re.search(r"(_axis\d|_files|/file)$", name)
    }
    formats = {entry.get("report", {}).get("h5crunch_format") for entry in listed} - {None}
    assert formats == {2 if any("for-merge" in name for name in before) else 1}
    run(f"psd in.h5:/signals --segment 8 -o {path}:/then --append")
    assert_close(load(path, "then"), scipy.signal.welch(wide(load("in.h5", "signals")), nperseg=8)[1])
    assert [entry for entry in report(f"info {path}")["datasets"] if "/then" not in entry["path"]] == listed
    after = datasets(path)
    for name, values in before.items():
        for old, new in zip(np.atleast_1d(values), np.atleast_1d(after[name]), strict=True):
            assert_same_bits(np.asarray(new), np.asarray(old))


@pytest.mark.parametrize("path", ["plain.h5", "compressed.h5", "spectrogram.h5", "cross.h5", "virtual.h5"])
def test_an_old_result_is_an_input(path):
    copy_files_of("0.1")
    assert_close(compute(f"ifft {path}"), np.fft.ifft(wide(load(path))))


def test_old_split_and_ragged_results_are_inputs():
    copy_files_of("0.1")
    signals = load("in.h5", "signals")
    assert_close(compute("irfft split.h5:/result_real --imag split.h5:/result_imag"), wide(signals))
    assert_close(compute("ifft offsets.h5 --offsets offsets.h5:/result_offsets"), signals[0] + 0j)
    assert_close(np.concatenate(compute("ifft lists.h5")), np.concatenate(load("in.h5", "lists")))


def test_old_shards_merge_with_their_failed_items():
    copy_files_of("0.1")
    run("merge failed1.h5 failed0.h5 --compress 1 -o out.h5", 1)
    run("diff out.h5 failed.h5")
    assert load(name="result_failed").tolist() == [2]


@pytest.mark.parametrize("path", ["split.h5", "spectrogram.h5", "offsets.h5", "failed.h5"])
def test_an_old_result_is_replaced_with_all_its_datasets(path):
    copy_files_of("0.1")
    run(f"fft in.h5:/signals -o {path} --append --force")
    assert paths(path) == ["/result"]
    run(f"diff {path} plain.h5 --norm-tol 1e-5")


def test_old_results_of_programs_are_inputs_of_programs():
    copy_files_of("0.2")
    x = wide(load("in.h5", "field"))
    assert_close(compute("eval 'sqrt(p)' p=names.h5:/power"), np.abs(np.fft.rfft(x)))
    chosen = compute("eval 'sum(m > 0, axis=\"lat\") + n' m=names.h5:/loud n=names.h5:/count")
    np.testing.assert_array_equal(chosen, 2 * (x > 0).sum(0))
    chosen = compute("eval 'where(m > 0, n, -n)' m=group.h5:/stats/warm n=group.h5:/stats/days")
    np.testing.assert_array_equal(chosen, np.where(x.mean(1) > 0, 1, -1) * (x > 0).sum(1))


@pytest.mark.parametrize("options", ["-o out.h5", "--virtual -o out.h5", "-o in.h5:/all --append"])
def test_old_shards_of_a_program_merge_with_their_types_and_axes(options):
    copy_files_of("0.2")
    x = load("in.h5", "field")
    run(f"merge program1.h5 program0.h5 {options}")
    with h5py.File("in.h5" if "--append" in options else "out.h5") as file:
        group = file.get("all", file)
        for name, expected in {"twice": 2 * x, "loud": x > 0, "count": (x > 0).sum(-1)}.items():
            assert_same_bits(group[name][()], expected)
            assert group[name].dims[0][0][()].tolist() == [-30, 0, 30]


def test_old_shards_with_named_axes_merge_and_share_their_dimensions_with_an_append():
    copy_files_of("0.2")
    x = wide(load("in.h5", "field"))
    run("merge named0.h5 named1.h5 -o out.h5")
    run("eval 'mean(x, axis=\"time\")' x=in.h5:/field -o out.h5:/average --append")
    frequencies, power = scipy.signal.welch(x, fs=2, nperseg=8)
    with xarray.open_dataset("out.h5", engine="netcdf4") as out:
        assert (out["result"].dims, out["average"].dims) == (("lat", "result_frequency"), ("lat",))
        assert out["lat"].values.tolist() == [-30, 0, 30]
        np.testing.assert_array_equal(out["result_frequency"], frequencies)
        assert_close(out["result"].values, power)
        np.testing.assert_allclose(out["average"], x.mean(1), atol=1e-6)


def test_the_axes_of_an_old_result_are_known_by_name():
    copy_files_of("0.2")
    assert_close(compute("irfft named.h5 --axis frequency"), wide(load("in.h5", "field")))


def test_old_shards_of_many_files_merge_with_their_list():
    copy_files_of("0.2")
    files = [f"part{i}.h5" for i in range(3)]
    assert_close(compute("merge 'files?.h5'"), np.fft.fft(wide([load(file, "x") for file in files])))
    assert load(name="result_files").tolist() == [file.encode() for file in files]


def test_old_decompositions_merge_and_multiply_back():
    copy_files_of("0.2")
    a = load("in.h5", "symmetric")
    values, vectors = compute("merge eigh0.h5 eigh1.h5"), load(name="result_vectors")
    np.testing.assert_allclose(values, np.linalg.eigvalsh(a), atol=1e-14)
    np.testing.assert_allclose(a @ vectors, vectors * values[:, None], atol=1e-14)
    product = compute("eval '(u * s[:, None]) @ vh' u=svd.h5:/result_u s=svd.h5 vh=svd.h5:/result_vh")
    np.testing.assert_allclose(product, load("in.h5", "matrices"), atol=1e-14)


@pytest.mark.parametrize("path", ["named.h5", "files.h5", "svd.h5", "lstsq.h5", "names.h5", "group.h5"])
def test_an_old_file_of_several_datasets_is_known_as_ours_and_replaced(path):
    copy_files_of("0.2")
    run(f"fft in.h5:/signals -o {path}:/new --force")
    assert paths(path) == ["/new"]


@pytest.mark.parametrize("options", ["", "--virtual"])
def test_old_shards_of_totals_are_finished_without_their_input(options):
    copy_files_of("0.3")
    counts, field = load("in.h5", "counts"), load("in.h5", "field")
    Path("in.h5").unlink()
    run(f"merge totals1.h5 totals0.h5 {options} -o out.h5")
    assert_close(load(name="average"), 0.5 * counts.mean(0))
    np.testing.assert_allclose(load(name="spread"), counts.sum(1).std(), rtol=1e-6)
    assert load(name="top") == counts.sum(1).argmax()
    run(f"merge sums0.h5 sums1.h5 {options} -o sums.h5")
    np.testing.assert_allclose(load("sums.h5", "each"), wide(field).sum(1), atol=1e-5)
    np.testing.assert_allclose(load("sums.h5", "total"), wide(field).sum(), atol=1e-5)


def test_old_shards_of_a_script_merge_with_their_types():
    copy_files_of("0.3")
    x, counts = load("in.h5", "field"), load("in.h5", "counts")
    run("merge script0.h5 script1.h5 -o out.h5")
    for name, expected in {"peak": x.argmax(1), "warm": x > 0, "wrapped": counts[:3] * 2}.items():
        assert_same_bits(load(name=name), expected)
        assert_same_bits(load("script.h5", name), expected)


def test_old_integers_and_booleans_are_read_exactly():
    copy_files_of("0.3")
    x = load("in.h5", "counts")[:2, :8]
    for name, expected in {
        "small": x.astype("i1"),
        "short": x.astype("u2") << 8,
        "medium": -x.astype("i4"),
        "large": x.astype("u8") << 56 | 1,
        "odd": x % 2 == 1,
    }.items():
        assert_same_bits(compute(f"eval x x=types.h5:/{name}"), expected)


def test_old_results_of_each_codec_are_inputs():
    copy_files_of("0.3")
    x, field = wide(load("in.h5", "signals")), wide(load("in.h5", "field"))
    sections = scipy.signal.butter(2, 0.2, fs=1, output="sos")
    assert_close(compute("eval x x=zstd.h5"), scipy.signal.sosfiltfilt(sections, x))
    assert_close(compute("eval x x=lz4.h5"), scipy.signal.welch(field, fs=2, nperseg=8)[1])
    assert_close(compute("irfft bitshuffle.h5"), x)


def test_an_old_result_hands_on_its_units_and_auxiliary_coordinates():
    copy_files_of("0.3")
    run("eval 'x[1:]' x=auxiliary.h5 -o out.h5")
    with xarray.open_dataset("out.h5", engine="netcdf4") as out:
        assert (out["result"].units, out["result"]["height"].values.tolist()) == ("K", [20, 40])


def test_old_shards_of_a_single_item_merge_with_its_single_number():
    copy_files_of("0.3")
    expected = np.linalg.lstsq(wide(load("in.h5", "field")[:, :2]), load("in.h5", "lat"))[0]
    np.testing.assert_allclose(compute("merge single1.h5 single0.h5"), expected, rtol=1e-12)
    assert load(name="result_rank") == 2
