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
    assert verdict["items"] == 16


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
