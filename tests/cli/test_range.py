"""A step that loses most of its values to underflow or overflow fails the job, however that is cut."""

import os
import signal

import numpy as np
import pytest
from program import assert_close, compute, load, noise, refused, report, run, save, wide
from scipy.signal import welch

PRODUCTS = [
    pytest.param("psd in.h5", marks=pytest.mark.gpu),
    "psd in.h5 --average median",
    "csd in.h5",
    "spectrogram in.h5",
    "gram in.h5 --of rows --triangle lower",
    "matmul in.h5[:,:8] in.h5",
    "gemv in.h5 in.h5",
    "rfft in.h5 --keep power",
    "eval 'sqrt(welch(x)[1])' x=in.h5",
    "eval 'abs(fft(x * x[0] / x[1]))**2 + 1' x=in.h5",
    "eval 'abs(x)**2' x=in.h5",
    pytest.param("eval 'sum(x * x)' x=in.h5", marks=pytest.mark.gpu),
    "eval 'x**3 > 0' x=in.h5",
    "eval 'x @ x.T' x=in.h5",
]


@pytest.mark.parametrize(("size", "word"), [(1e-23, "underflowed"), (1e23, "overflowed")])
@pytest.mark.parametrize("command", PRODUCTS)
def test_a_step_that_leaves_the_range_fails_the_job_until_it_runs_in_double(command, size, word):
    save("in.h5", noise((8, 512), "f4") * np.float32(size))
    refused(f"{command} -o out.h5 --resume", word, "--precision double")
    assert run(f"{command} -o out.h5 --precision double --quiet").stderr == ""


def test_double_precision_gives_the_spectrum_of_tiny_noise():
    x = save("in.h5", noise((4, 2048), "f4") * np.float32(1e-23))
    result = compute("eval 'sqrt(welch(x)[1])' x=in.h5 --precision double")
    np.testing.assert_allclose(result, np.sqrt(welch(wide(x))[1]), 1e-9)


@pytest.mark.parametrize(
    ("command", "x", "word"),
    [
        ("psd in.h5", 1e-170 * noise(512, "f8"), "scale the input up"),
        ("eval 'x * x' x=in.h5", 1e170 * noise(512, "f8"), "scale the input down"),
        ("gram in.h5 --alpha 1e-60", noise((50, 4), "f4"), "underflowed"),
        ("gram in.h5 --alpha 1e18", noise((50, 4), "f4") * np.float32(1e-22), "underflowed"),
        ("fft in.h5", np.full((3, 4), 3e38, "f4"), "overflowed"),
        ("eval 'x * 1e-30 * 1e-30' x=in.h5", noise(99, "f4"), "multiply on line 1"),
        ("eval 'exp(x - 200)' x=in.h5", noise(99, "f4"), "underflowed"),
        ("eval 'x.astype(float32)' x=in.h5", 1e-60 * noise(99, "f8"), "underflowed"),
        ("eval 'x * x' x=in.h5", np.float32(1e-23) * (noise(999, "f4") > 1), "underflowed"),
    ],
)
def test_other_ways_out_of_the_range_fail_too(command, x, word):
    save("in.h5", x)
    refused(f"{command} -o out.h5", word)


def test_a_sample_rate_that_brings_a_tiny_spectrum_into_range_is_no_failure():
    x = save("in.h5", noise((4, 2048), "f4") * np.float32(1e-25))
    assert_close(compute("psd in.h5 --sample-rate 1e-18"), welch(wide(x), 1e-18)[1])


def test_only_the_part_of_a_step_that_is_used_counts():
    x = noise((2000, 256), "f4")
    x[:1999] *= np.float32(1e-23)
    save("in.h5", x)
    assert_close(compute("eval '(x * x)[-1]' x=in.h5"), wide(x[-1]) ** 2)
    refused("eval '(x * x)[77]' x=in.h5 -o new.h5", "underflowed")


@pytest.mark.parametrize("reach", [12, 26, 100, 1e4])
@pytest.mark.parametrize(
    "text", ["exp(-x**2)", "exp(-x**2)**2", "2**(-x**2) * x", "exp(-x**2 - x[:, None]**2)**2"]
)
def test_the_tails_of_a_gaussian_are_no_failure(text, reach):
    x = save("in.h5", np.linspace(-reach, reach, 301, dtype="f4"))
    expected = eval(text, {"exp": np.exp, "x": wide(x)})
    np.testing.assert_allclose(compute(f"eval '{text}' x=in.h5"), expected, 1e-4, 1e-37)


@pytest.mark.parametrize(
    "command", ["psd in.h5", "gram in.h5 --of rows", "eval 'x * x' x=in.h5", "eval '0 * x / 3' x=in.h5"]
)
@pytest.mark.parametrize("filling", [0, np.nan, np.inf])
def test_true_zeros_given_infinities_and_a_few_subnormal_values_are_no_failure(command, filling):
    x = noise((8, 512), "f4")
    x[:7] = filling
    x[7, ::50] = 1e-40
    save("in.h5", x)
    assert report(f"{command} -o out.h5")["underflowed"] <= 11


def cut_in_shards(command, code):
    for i in range(3):
        run(f"{command} --shard {i}/3 -o part{i}.h5 --force")
    return run("merge part0.h5 part1.h5 part2.h5 -o merged.h5", code).stderr


@pytest.mark.parametrize(("tiny_rows", "code"), [(12, 0), (20, 2)])
@pytest.mark.parametrize("command", ["psd in.h5 --segment 4096", "eval 'sqrt(x * x)' x=in.h5"])
def test_the_verdict_is_the_same_for_any_slabs_shards_or_stop(command, tiny_rows, code):
    x = noise((30, 8192), "f4")
    x[:tiny_rows] *= np.float32(1e-27)
    save("in.h5", x)
    small = f"{command} --memory 600K --threads 1 -o small.h5"
    run(small, 75, fault=f"write 3 signal {signal.SIGTERM:d}")
    messages = [
        run(f"{command} -o out.h5", code).stderr,
        run(f"{small} --resume", code).stderr,
        cut_in_shards(command, code),
    ]
    assert all("underflowed" in message for message in messages)
    assert [os.path.exists(name) for name in ["out.h5", "small.h5", "merged.h5"]] == [code == 0] * 3
    assert code != 0 or not load()[:tiny_rows].any()
