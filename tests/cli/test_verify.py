"""That --verify passes on right results is part of the tests of each operation."""

import numpy as np
import pytest
from program import noise, refused, report, save

COMMANDS = [
    "fft in.h5:/x",
    "irfft in.h5:/x",
    "gemv in.h5:/a in.h5:/x",
    "gram in.h5:/a",
    "gram in.h5:/a --split",
    "psd in.h5:/x --segment 9 --detrend none",
    "csd in.h5:/a --segment 2 --window boxcar --detrend none",
    "matmul in.h5:/a in.h5:/a",
    "cholesky in.h5:/positive",
    "solve in.h5:/a in.h5:/x",
    "qr in.h5:/a",
    "eigh in.h5:/a",
    "eigh in.h5:/a --values-only",
    "svd in.h5:/a",
    "svd in.h5:/a --values-only",
    "lstsq in.h5:/positive in.h5:/x",
    "eval 'fft(x * 3)' x=in.h5:/x",
]


@pytest.fixture(autouse=True)
def _inputs(_in_an_empty_folder):
    save("in.h5", noise((200, 9, 9)), "a")
    save("in.h5", noise((200, 9, 9)) + 20 * np.eye(9, dtype="f4"), "positive")
    save("in.h5", noise((200, 9)))


@pytest.mark.parametrize("command", COMMANDS)
def test_the_measured_error_is_in_the_report(command):
    verdict = report(f"{command} --verify -o out.h5")["verify"]
    assert 0 < verdict["error"] < 1e-6 < verdict["tolerance"]
    assert verdict["items"] == (32 if command.startswith("eval") else 16)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("byte", "item"), [(3, "(0,)"), (-5, "(199,)")])
def test_one_wrong_value_in_the_first_or_the_last_item_fails_the_run(command, byte, item):
    refused(
        f"{command} --verify --resume -o out.h5",
        "--verify failed",
        item,
        code=1,
        fault=f"write 1 corrupt {byte}",
    )


@pytest.mark.parametrize(
    ("command", "fault", "item"),
    [
        ("spectrogram in.h5:/x --segment 6", "write 1 corrupt 3", "(0, 0)"),
        ("spectrogram in.h5:/x --segment 6", "write 1 corrupt -1", "(199, 1)"),
        ("qr in.h5:/a", "write 2 corrupt 3", "(0,)"),
    ],
)
def test_one_wrong_value_in_a_segment_or_in_r_fails_the_run(command, fault, item):
    refused(f"{command} --verify -o out.h5", "--verify failed", item, code=1, fault=fault)


def test_an_overflow_fails_the_run():
    save("large.h5", np.full((2, 8), 3e38, "f4"))
    refused("fft large.h5 --verify -o out.h5", "--verify failed", code=1)


FUSED = ["sqrt(abs(x) + 1)", "sum(x[..., None] * x[:, None], axis=1)", "ifft(fft(x) * x)"]


@pytest.mark.parametrize("command", ["fft in.h5:/x", *(f"eval '{text}' x=in.h5:/x" for text in FUSED)])
@pytest.mark.parametrize("call", ["read 3", "write 1"])
def test_a_value_that_goes_wrong_on_its_way_from_or_to_the_disk_fails_the_run(command, call):
    """The first two reads are of the journal."""
    refused(f"{command} --verify -o out.h5", "--verify failed", code=1, fault=f"{call} corrupt 3")


def test_a_value_that_is_kept_between_passes_is_checked_as_it_lies_on_the_disk():
    save("tall.h5", noise((300, 2048)))
    command = "eval 'fft(fft(x), axis=0)' x=tall.h5 --memory 2M --threads 1 --verify -o out.h5"
    refused(command, "--verify failed", code=1, fault="write 1 corrupt 3")
    assert report(command)["passes"] == 2
