"""Booleans and integers keep their types and all their bits, from the input to the result."""

import json

import numpy as np
import pytest
from program import refused, report, run, save
from programs import by_python, command_for, refusal, results

INTEGERS = [np.dtype(code) for code in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]]
EXACT = [np.dtype(bool), *INTEGERS]
TIMES = 1700000000123456789 + 1000 * np.arange(4)
SAMPLES = np.arange(29990, 30000, dtype="i2")
BYTES = np.array([0, 1, 100, 200, 255], "u1")


def evaluated(text, options="", **inputs):
    run(f"{command_for(text, inputs)} {options} --verify -o out.h5 --force")
    found = results()
    return found.get("result", found)


def assert_same(actual, expected):
    expected = np.asarray(expected)
    assert (actual.dtype, actual.tolist()) == (expected.dtype, expected.tolist())


def any_values(dtype, shape):
    random = np.random.default_rng(0)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


@pytest.mark.gpu
def test_differences_of_nanoseconds_are_exact():
    assert_same(evaluated("t[1:] - t[:-1]", t=TIMES), [1000] * 3)


@pytest.mark.gpu
def test_a_sum_of_counts_is_exact():
    assert_same(evaluated("sum(x)", x=np.full(1001, 65535, "u2")), np.uint64(65600535))


def test_moments_of_short_integers_are_taken_in_double():
    assert_same(evaluated("mean(x**2.0) - mean(x)**2", x=SAMPLES), 8.25)


@pytest.mark.gpu
def test_a_stored_mask_can_be_negated():
    assert_same(evaluated("where(~m, x, 0)", m=SAMPLES % 3 == 0, x=SAMPLES), SAMPLES * (SAMPLES % 3 != 0))


def test_integers_have_no_negative_zero_and_a_remainder_by_zero():
    assert_same(evaluated("angle(-arange(3))[0]"), 0.0)
    assert_same(evaluated("arange(5) % 0"), [0] * 5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x + x", 2 * np.int64(BYTES)),
        ("x - 300", np.int64(BYTES) - 300),
        ("(-x) * x ** 2", -(np.int64(BYTES) ** 3)),
        ("x *= x; x", np.int64(BYTES) ** 2),
        ("x @ x", np.int64(BYTES) @ BYTES),
        ("sum(x[:2]) - sum(x)", -555),
        ("uint64(sum(x)) * 2**54", np.uint64(556 * 2**54)),
        ("add(x, x, dtype=uint8)", BYTES + BYTES),
        ("x <<= 1; x", BYTES << 1),
    ],
)
def test_arithmetic_never_wraps_below_64_bits_unless_it_is_told_to(text, expected):
    assert_same(evaluated(text, x=BYTES), expected)


@pytest.mark.parametrize(
    "text",
    [
        "x // 7; x >>= 1; x |= 0b101; x ^= 0xE+1; x &= 0o77; x %= 50; x //= 2; x",
        "(x < 300) & (x > -1) & (x != 2**70) & (300 >= x)",
        "1 << 2 + 1 & x | 2",
        "clip(x, -5, 300)",
        "clip(x, 1, 99.5)",
        "round(x, -1)",
        "round(t + [0, 211, 1211, 2211], -3) - 1700000000123456000 > 0",
        "round(x / 7, 2)",
        "x.sum(dtype=uint8)",
        "x.sum(dtype='f4')",
        "x[1:].prod()",
        "x.mean(dtype=float32)",
        "var(x, correction=1)",
        "divide(x, 3, dtype=float32)",
        "divmod(x, 7)[1]",
        "np.int16(x) // np.int8(-3)",
        "kind = np.int16; kind([1, -2])",
        "array([2**64 - 1, 1], dtype=uint64) >> 1",
        "array([2**64 - 1, 2**63])",
        "uint64(t) > -t",
        "uint64(t) == t + 1",
        "pad(t, 1, constant_values=2**62 + 1)",
        "concatenate([x, x > 1, int8(x)])",
        "ones(3, dtype='<u2') << 15",
        "arange(2**60, 2**60 + 5, 2)",
        "arange(5, dtype=uint8)",
        "x & iinfo(int8).max",
        "float32(x) + finfo(float32).eps",
        "zeros(2, result_type(x, int8, 1))",
        "float32(0.1) * 3",
        "float32(x) * np.sqrt(2)",
        "~int8(5) // 2",
        "argmax(t - 2**60)",
        "angle(-1.0 * x, deg=True)",
    ],
)
def test_types_and_values_are_numpys(text):
    inputs = {"x": BYTES, "t": TIMES}
    expected = by_python(text, {name: values.copy() for name, values in inputs.items()})["result"]
    assert_same(evaluated(text, **inputs), expected)


def test_pythons_round_gives_a_length():
    assert_same(evaluated("x[: round(2.5)]", x=BYTES), BYTES[:2])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x // 300", "300 is out of the range of uint8"),
        ("maximum(x, -1)", "-1 is out of the range of uint8"),
        ("where(x > 1, x, -1)", "-1 is out of the range of uint8"),
        ("x + 2**63", "out of the range of int64"),
        ("int8(128)", "128 is out of the range of int8"),
        ("array([1, 256], dtype=uint8)", "256 is out of the range of uint8"),
        ("int32(nan)", "out of the range of int32"),
        ("float32(1j)", "is complex"),
        ("x ** -1", "negative integer power"),
        ("x /= 2", "can't be stored in"),
        ("x -= mean(x)", "can't be stored in"),
        ("x << 1.0", "only booleans and integers"),
        ("x & 1.5", "only booleans and integers"),
        ("uint64(x) | int8(x)", "only booleans and integers"),
        ("~(x / 2)", "~ doesn't take"),
        ("sqrt(x, dtype=int32)", "dtype=int32"),
        ("mean(x, dtype=int32)", "floating dtype"),
        ("x.astype('float16')", "one of bool, int8"),
        ("1 << -1", "can't be negative"),
        ("0xfg", "not a number"),
    ],
)
def test_what_has_no_right_value_is_refused(text, words):
    assert words in refusal(text, {"x": BYTES})


@pytest.mark.parametrize("code", ["?", "u1", "i2", "i4"])
def test_transforms_spectra_and_algebra_have_the_types_of_numpy_and_scipy(code):
    x = np.random.default_rng(0).integers(0, 100, (6, 64)).astype(code)
    x[np.arange(6), np.arange(6)] = 0
    text = """
a = rfft(x); b = ifft(x); c = median(x, axis=1); d = std(x); e = norm(x); f = cov(x); g = svdvals(x)
h = welch(x, nperseg=16)[1]; i = stft(x, nperseg=16)[2]; j = hilbert(x); k = resample_poly(x, 2, 3, axis=1)
l = lfilter([0.5, 0.5], 1, x); m = upfirdn(float32([1, 2]), x); n = nanmean(x); o = inv(x[:, :6])
p = csd(x, x[::-1], nperseg=16)[1]; q = fftconvolve(x, x[:1, :5], axes=1); r = detrend(x)
"""
    expected = by_python(text, {"x": x})
    for name, actual in evaluated(text, x=x).items():
        assert actual.dtype == expected[name].dtype, name
        allowed = 1000 * np.finfo(actual.dtype).eps * np.abs(expected[name]).max()
        np.testing.assert_allclose(actual, expected[name], 0, allowed, err_msg=name)


def test_precision_sets_the_floating_results_and_leaves_integers_exact():
    text = "a = t - 1; b = sqrt(t); c = x / 3; d = mean(x); e = rfft(x); f = x * 0.5; g = sqrt(x); h = var(t)"
    for precision, real in [("single", "f4"), ("double", "f8")]:
        found = evaluated(text, f"--precision {precision}", t=TIMES, x=SAMPLES)
        assert_same(found.pop("a"), TIMES - 1)
        assert {values.real.dtype for values in found.values()} == {np.dtype(real)}
        assert found["h"] == pytest.approx(np.var(TIMES), 1e-6)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", EXACT)
def test_each_type_goes_through_slabs_and_kept_values(dtype):
    x = any_values(dtype, (301, 1003))
    text = """
a = roll(x.T[::-1], 5, axis=1); b = x == max(x, axis=0); c = sum(x, axis=0); d = argmin(x); e = min(x, axis=1)
f = prod(x | True, axis=0); g = concatenate([x, x[:3]]).reshape(-1, 59); h = any(x ^ x[0], axis=1)
"""
    expected = by_python(text, {"x": x})
    for name, actual in evaluated(text, "--memory 4M", x=x).items():
        assert_same(actual, expected[name])


@pytest.mark.parametrize("dtype", EXACT)
def test_each_type_is_sharded_merged_appended_and_listed(dtype):
    x = save("in.h5", any_values(dtype, (9, 33)))
    for shard in range(2):
        run(f"eval '~x' x=in.h5 --shard {shard}/2 -o part{shard}.h5")
    for options in ["", "--virtual", "--compress 1"]:
        run(f"merge part0.h5 part1.h5 {options} -o out.h5 --force")
        assert_same(results()["result"], ~x)
    name = "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"
    assert report("eval '~y' y=out.h5 -o out.h5:/back --append")["type"] == name
    assert f'"{name}"' in json.dumps(report("info out.h5:/back"))
    run("diff out.h5:/back in.h5:/x")
    run("diff out.h5:/result in.h5:/x", 1)


def test_verify_notices_the_last_bit_of_a_large_integer():
    save("in.h5", np.full(1024, 2**62 + 1))
    for text in ["x", "x + 2"]:
        command = f"eval '{text}' x=in.h5 --verify -o out.h5"
        refused(command, "--verify failed", code=1, fault="write 1 corrupt 0")


@pytest.mark.gpu
def test_any_byte_but_zero_is_true():
    save("in.h5", np.array([0, 1, 2, 255], "u1").view(bool))
    run("eval 'a = ~m; b = sum(m)' m=in.h5 --verify -o out.h5")
    assert_same(results()["a"], [True, False, False, False])
    assert_same(results()["b"], 3)


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        ({"dtype": ">i2"}, "", "i2"),
        ({"attrs": {"_Unsigned": "true"}}, "", "u2"),
        ({"attrs": {"scale_factor": np.float32(2)}}, "", "f4"),
        ({"attrs": {"_FillValue": np.int16(-1)}}, "", "f4"),
        ({"attrs": {"_FillValue": np.int16(-1)}}, "--raw", "i2"),
        ({"fillvalue": -1}, "--gaps nan", "f4"),
        ({"chunks": (3,), "compression": "gzip"}, "", "i2"),
    ],
)
def test_packed_integers_and_those_with_gaps_are_floating(stored, options, expected):
    save("in.h5", SAMPLES, **stored)
    run(f"eval x x=in.h5 {options} -o out.h5")
    assert results()["result"].dtype == expected


@pytest.mark.gpu
def test_the_fill_value_of_hdf5_is_counted_and_stays():
    save("in.h5", TIMES, fillvalue=TIMES[1])
    assert report("eval x x=in.h5 -o out.h5")["gaps"] == 1
    assert_same(results()["result"], TIMES)


@pytest.mark.parametrize(
    ("first", "second"), [("i8", "i4"), ("u1", "i1"), ("?", "u2"), ("?", "?"), ("u8", "i8")]
)
def test_joined_files_have_the_type_that_holds_both(first, second):
    parts = [save(f"in{i}.h5", any_values(np.dtype(code), (2, 5))) for i, code in enumerate([first, second])]
    run("eval x 'x=in?.h5:/x' --concat 0 --verify -o out.h5")
    assert_same(results()["result"], np.concatenate(parts))


def test_subcommands_keep_their_working_types():
    save("in.h5", SAMPLES)
    assert report("rfft in.h5 -o out.h5")["type"] == "c64"


@pytest.mark.gpu
def test_a_negative_power_of_integers_is_refused_wherever_it_lies():
    powers = np.arange(60, dtype="i2").reshape(3, 20)
    assert_same(evaluated("2 ** n", n=powers), 2 ** np.int64(powers))
    assert_same(evaluated("3 ** arange(4) + n[0, :4]", n=powers), [1, 4, 11, 30])
    powers[2, 7] = -1
    assert_same(evaluated("2.0 ** n[2, 7]", n=powers), 0.5)
    for text in ["2 ** n", "n ** -arange(20)"]:
        refused(f"{command_for(text, {'n': powers})} -o refused.h5", "line 1", "negative integer power")
