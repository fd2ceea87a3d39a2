"""cumsum, cumprod and unwrap."""

import signal

import numpy as np
import pytest
from program import assert_same_bits, load, noise, run
from programs import assert_agrees, command_for, refusal

from scripts import compare

gpu = pytest.mark.gpu


@pytest.mark.parametrize(
    "dtype", [pytest.param("f4", marks=gpu), "f8", pytest.param("c16", marks=gpu), "i2", "u1", "?"]
)
def test_scans_have_the_values_and_types_of_numpy(dtype):
    x = noise((3, 4, 5), dtype) if dtype[0] in "fc" else (abs(noise((3, 4, 5), "f8")) * 3).astype(dtype)
    text = """
        import numpy as np
        a, b, c, d = np.cumsum(x), x.cumsum(1), np.cumprod(x, -1), np.multiply.accumulate(x)
        e = np.cumulative_sum(x, axis=0, include_initial=True)
        f = np.cumulative_prod(x[0, 0], include_initial=True)
        g, h, i = np.cumsum(x[:0], 1), np.cumprod(x[:, :0], 1), np.cumsum(x[0, 0, 0])
        j, k = np.cumsum(abs(x) * 60, 2, dtype="u1"), np.cumsum(x != 0, 0, dtype=bool)
        l, m = np.nancumsum(x / x, 1), np.nancumprod(x / x, 1)
    """
    saved = "a b c d e f g h i j k" + " l m" * (dtype[0] in "fc")
    assert compare(text, saved, "--verify", x=x) == []


@pytest.mark.parametrize(
    ("text", "shape", "dtype"),
    [
        pytest.param("cumsum(x)", (1_000_003,), "f8", marks=gpu),
        pytest.param("cumsum(x, 0)", (5001, 300), "f8", marks=gpu),
        pytest.param("cumsum(x[:, ::-1], 1)[:, ::3]", (2, 200_001, 3), "c16", marks=gpu),
        ("cumsum(x * 100 > 3, 1).sum(0)", (3, 400_001), "f4"),
        pytest.param("cumprod(1 + x / 1000, 0)", (400_001, 2), "f8", marks=gpu),
        pytest.param("unwrap(angle(x))", (2, 300_001), "c16", marks=gpu),
    ],
)
def test_a_line_larger_than_memory_has_the_same_bits_in_slabs_and_shards(text, shape, dtype):
    inputs = {"x": noise(shape, dtype)}
    assert_agrees(text, inputs, "--verify", tolerance=1e-11)
    command = command_for(text, inputs)
    run(f"{command} --memory 4M --verify -o small.h5")
    assert_same_bits(load("small.h5"), load())
    for i in range(2):
        run(f"{command} --shard {i}/2 -o part{i}.h5")
    run("merge part0.h5 part1.h5 -o merged.h5")
    assert_same_bits(load("merged.h5"), load())


@gpu
def test_a_sum_in_single_precision_is_rounded_once():
    x = noise((300_000,), "f4") + 1000
    run(command_for("cumsum(x)", {"x": x}) + " -o out.h5")
    np.testing.assert_allclose(load(), np.cumsum(x, dtype=np.longdouble), rtol=6.1e-8)


@gpu
def test_a_product_overflows_and_vanishes_just_where_that_of_numpy_does():
    x = np.full((2, 100_000), 10.0)
    x[0, 3] = 0
    x[1, ::2] = 0.1
    run(command_for("cumprod(x, 1)", {"x": x}) + " --verify -o out.h5")
    assert_same_bits(load(), np.cumprod(x, 1))


@gpu
@pytest.mark.parametrize("name", ["cumsum", "cumprod"])
def test_a_stopped_scan_goes_on_from_the_middle_of_a_line(name):
    command = command_for(f"{name}(x)", {"x": 1 + noise((2_000_000,), "f8") / 1000})
    run(f"{command} -o whole.h5")
    run(
        f"{command} --memory 3M --threads 1 -o out.h5",
        75,
        fault=f"read 1 delay 60; read 9 signal {signal.SIGTERM:d}",
    )
    run(f"{command} --memory 5M --resume -o out.h5")
    assert_same_bits(load(), load("whole.h5"))


def test_unwrap_means_what_it_does_in_numpy():
    x = noise((4, 50), "f4") * 4
    x[1, 0], x[2, 9] = np.inf, np.nan
    text = """
        import numpy as np
        a, b, c = np.unwrap(x), np.unwrap(x, 5, 0), np.unwrap(x.astype(float), period=3)
        d, e, f = np.unwrap(n), np.unwrap(n, period=4), np.unwrap(n, axis=0, period=5)
        g, h = np.unwrap(x[:, :1]), np.unwrap(n * np.pi)
    """
    assert compare(text, "a b c d e f g h", x=x, n=(noise((4, 50), "f8") * 5).astype("i2")) == []


def test_the_standard_names_want_an_axis():
    assert "needs the argument axis" in refusal("cumulative_sum(x)", {"x": np.ones((2, 2))})
