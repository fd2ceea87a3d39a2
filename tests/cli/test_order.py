import os
import signal

import numpy as np
import pytest
from program import HAS_MPI, assert_same_bits, compute, load, noise, refused, report, run
from programs import assert_agrees, by_python, command_for, refusal, results

import scripts

gpu = pytest.mark.gpu
METHODS = [
    "linear",
    "lower",
    "higher",
    "nearest",
    "midpoint",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3"]


def awkward(shape, dtype, seed=0):
    """With repeated values, and for a floating type with NaNs, infinities and both zeros."""
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "b":
        return rng.random(shape) < 0.5
    if np.dtype(dtype).kind in "iu":
        info = np.iinfo(dtype)
        return rng.choice(rng.integers(info.min, info.max, 300, dtype, endpoint=True), shape)
    special = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0], dtype)
    return rng.choice(np.concatenate([special, noise(300, dtype)]), shape)


def with_gaps(shape, dtype="f4"):
    x = noise(shape, dtype)
    x[noise(shape, "f4", 1) > 1] = np.nan
    return x


def assert_exact(text, inputs, options="--verify"):
    facts = report(f"{command_for(text, inputs)} {options} -o out.h5 --force")
    expected = by_python(text, inputs)
    assert results()
    for name, actual in results().items():
        np.testing.assert_array_equal(actual, expected[name], err_msg=name, strict=True)
    return facts


@pytest.mark.parametrize(
    "dtype", [pytest.param("f4", marks=gpu), "f8", "?", "i2", "u4", pytest.param("i8", marks=gpu)]
)
def test_sorts_are_numpys_stable_ones(dtype):
    text = """a = sort(x); b = sort(x, 0); c = sort(x, axis=None); d = x.argsort(kind="stable")
e = argsort(x, 1, stable=True); f = argsort(x[::-1], None, "stable"); g = sort(x[:, :0], 1)"""
    assert_exact(text, {"x": awkward((3, 70, 45), dtype)})


@gpu
def test_rows_are_sorted_slab_by_slab():
    assert_exact(
        "a = sort(x); b = argsort(x, 0, 'stable')", {"x": awkward((40, 9001), "f4")}, "--memory 1M --verify"
    )


@pytest.mark.parametrize("function", ["quantile", "nanquantile"])
def test_every_method_of_quantiles_is_numpys(function):
    text = "\n".join(
        f"m{i} = {function}(x, [0, 0.03, 0.25, 0.5, 0.7, 0.99, 1], 1, method='{method}')"
        for i, method in enumerate(METHODS)
    )
    x = with_gaps((9, 12), "f8")
    x[:3] = noise((3, 12), "f8")
    x[3] = np.nan
    assert_agrees(text, {"x": x}, "--verify")


@gpu
@pytest.mark.parametrize("terms", [1, 7, 100, 1500, 5000])
def test_quantiles_have_numpys_bits(terms):
    text = """a = percentile(x, 90, axis=0); b = quantile(x.T, 0.31, 1, keepdims=True)
c = nanpercentile(g, 12.5, 0); d = nanmedian(g, 0); e = median(g, 0)
f = percentile(g, 10, 0); h = nanmedian(g); i = quantile(x, 1, (1, 0))"""
    assert_exact(text, {"x": noise((terms, 6), "f4"), "g": with_gaps((terms, 6))})


def test_a_script_gets_numpys_types_and_no_host_call():
    text = """
        import numpy as np
        a = np.percentile(x, [5, 50], axis=(0, 2), keepdims=True)
        b = np.quantile(x, np.linspace(0, 1, 6).reshape(2, 3), axis=1)
        c = np.percentile(k, 30)
        d = np.nanquantile(k, 0.3, axis=0, method="nearest")
        e = np.quantile(x, np.float32(0.5), axis=-1)
        f = np.nanmedian(k, axis=1)
        g = np.quantile(x, (x > 0).mean())
        h = x.copy()
        h.sort(axis=1)
        i = k.argsort(kind="stable")
    """
    inputs = {"x": noise((4, 70, 5), "f4"), "k": awkward((9, 8), "i2") // 4}
    assert scripts.compare(text, "a b c d e f g h i", **inputs) == []


@pytest.mark.parametrize(("dtype", "reads"), [pytest.param("f4", 3, marks=gpu), ("i2", 3), ("f8", 6)])
def test_a_median_longer_than_memory_takes_a_few_reads_and_no_disk(dtype, reads):
    x = (1000 * noise((600_000, 4), "f8")).astype(dtype)
    command = command_for("median(abs(x), axis=0)", {"x": x})
    limit = ["prlimit", "--fsize=1000000"]
    facts = report(f"{command} --memory 1100K -o out.h5", launcher=limit)
    np.testing.assert_array_equal(load(), np.median(abs(x), axis=0))
    assert facts["bytes_in"] <= reads * x.nbytes


@pytest.mark.parametrize("memory", ["600K", pytest.param("3M", marks=gpu)])
def test_long_quantiles_are_exact_and_verified(memory):
    text = """a = nanpercentile(g, 99.9, axis=0); b = median(g, 0)
c = quantile(k, [0, 0.2, 1], method="lower"); d = nanmedian(g[::-1])"""
    g = with_gaps((150_000, 3))
    g[:, 1], g[:, 2] = np.nan, np.round(noise(150_000, "f4"))
    assert_exact(text, {"g": g, "k": awkward(70_000, "i8")}, f"--memory {memory} --verify")


@pytest.mark.parametrize(
    "cut",
    ["a stop", pytest.param("ranks", marks=pytest.mark.skipif(not HAS_MPI, reason="this build has no MPI"))],
)
def test_a_long_quantile_survives_being_cut(cut):
    command = command_for("percentile(x, [10, 50], axis=0)", {"x": noise((400_000, 2), "f4")})
    expected = compute(command)
    os.remove("out.h5")
    command += " --memory 1M --threads 1 -o out.h5"
    if cut == "ranks":
        run(f"{command} --verify", launcher=MPIRUN)
    else:
        run(command, 75, fault=f"read 1 delay 20; read 14 signal {signal.SIGTERM:d}")
        run(f"{command} --resume")
    assert_same_bits(load(), expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sort(x * 1j)", "no order"),
        ("sort(x, 2)", "axis 2"),
        ("sort(x, kind='best')", "'stable'"),
        ("percentile(x, 101)", "from 0 to 100, not 101"),
        ("quantile(x, [0.5, nan])", "from 0 to 1, not nan"),
        ("quantile(x[:0], 0.5)", "empty"),
        ("quantile(x, 0.5, method='best')", "'linear'"),
        ("quantile(x, 0.5, weights=x)", "weights=None"),
    ],
)
def test_what_has_no_order_is_refused(text, words):
    assert words in refusal(text, {"x": noise((3, 4), "f4")})


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "?", "i2", "i4", "u8"])
def test_unique_is_numpys(dtype):
    text = """a = unique(x); b, c, d, e = unique(x, True, True, True); f, g = unique(x, return_counts=True)
h, i, j = unique(x[:0], return_inverse=True, return_counts=True); k = unique(x[1, 1])
l, m, n, o = unique_all(x); p = unique_counts(x).counts; q = unique(x, equal_nan=False)"""
    assert_exact(text, {"x": awkward((60, 90), dtype)})


def test_integers_of_a_small_range_are_counted_beyond_the_memory():
    x = 10**12 + awkward((2000, 300), "i2").astype("i8")
    assert_exact("values, counts = unique(x, return_counts=True)", {"x": x}, "--memory 4M")


@pytest.mark.parametrize(
    ("text", "write", "call"),
    [
        ("sort(x)", 1, "sort"),
        ("argsort(x)", 1, "sort"),
        ("bincount(k)", 1, "bincount"),
        ("bincount(k, x)", 1, "bins"),
        ("bincount(k, x)", 4, "bincount"),
    ],
)
def test_verify_finds_one_wrong_value(text, write, call):
    """The first writes of weighted bins are the copies of their entries that --verify makes."""
    command = command_for(text, {"x": noise((2, 2000), "f8"), "k": np.arange(2000) % 900})
    fault = f"write {write} corrupt 6"
    refused(f"{command} --verify -o out.h5", "--verify failed", f"of {call} ", code=1, fault=fault)


@pytest.mark.parametrize("text", ["median(x)", "nanpercentile(x, 30)"])
def test_shards_merge_to_a_quantile_of_all_their_items(text):
    inputs = {"x": noise(50_000, "f4")}
    command = command_for(f"each = x * 2; middle = {text}", inputs)
    for shard, options in enumerate(["--verify", "--memory 500K", ""]):
        run(f"{command} --shard {shard}/3 {options} -o part{shard}.h5")
    run("merge 'part*.h5' -o out.h5")
    assert load(name="middle") == by_python(text, inputs)["result"]


def test_nanpercentile_of_nothing_has_the_shape_of_a_mean():
    text = "a = nanpercentile(x, [5, 50], axis=0); b = nanquantile(x, [0.1, 0.2], 1, keepdims=True)"
    assert_agrees(text, {"x": np.zeros((0, 3), np.int16)})
