"""The filters of scipy.ndimage, against SciPy."""

import math

import h5py
import numpy as np
import pytest
from program import assert_same_bits, load, noise, run
from programs import assert_agrees, by_python, command_for, refusal, results

from scripts import compare

gpu = pytest.mark.gpu
MODES = ["reflect", "constant", "nearest", "mirror", "wrap", "grid-wrap", "grid-constant", "grid-mirror"]


def program_of(cases):
    return "from scipy.ndimage import *\n" + "\n".join(f"c{i:03} = {case}" for i, case in enumerate(cases))


def samples(shape, dtype, seed=0):
    if np.dtype(dtype).kind in "fc":
        return noise(shape, dtype, seed)
    least = 0 if np.dtype(dtype).kind in "ub" else -100
    return np.random.default_rng(seed).integers(least, 2 if dtype == "?" else 100, shape).astype(dtype)


def assert_as_scipy(cases, inputs, options="--verify", ulps=0):
    """With the same types, and by default to the bit."""
    text = program_of(cases)
    run(f"{command_for(text, inputs)} {options} -o out.h5 --force")
    expected = by_python(text, inputs)
    assert len(results()) == len(cases)
    for case, (name, ours) in zip(cases, sorted(results().items()), strict=True):
        exact = expected[name]
        assert (case, ours.shape, ours.dtype) == (case, exact.shape, exact.dtype)
        if ulps and exact.dtype.kind in "fc":
            scale = max(abs(exact).max(initial=0), abs(inputs["x"]).max())
            allowed = ulps * np.finfo(exact.dtype).eps * scale
            np.testing.assert_allclose(ours, exact, rtol=0, atol=allowed, err_msg=case)
        else:
            np.testing.assert_array_equal(ours, exact, err_msg=case)


class RandomFilters:
    """Calls with every argument drawn."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def origin(self, size):
        return int(self.rng.integers(-(size // 2), (size - 1) // 2 + 1))

    def edges(self):
        return f"mode={self.pick(*MODES)!r}, cval={self.pick(0, 1, 1, 0.7)}"

    def box(self):
        axes = self.pick((0, 1, 2), (1, 2), (0, 2), (0, 1), (1,))
        shape = tuple(int(self.rng.integers(1, 6)) for _ in axes)
        return shape, f"origin={[self.origin(n) for n in shape]}, axes={axes}, {self.edges()}"

    def line(self):
        size = int(self.rng.integers(1, 9))
        return size, f"axis={self.rng.integers(-3, 3)}, origin={self.origin(size)}, {self.edges()}"

    def sums(self):
        for name in ("correlate", "convolve"):
            shape, rest = self.box()
            yield f"{name}(x, {(self.rng.integers(0, 4, shape) / 7 / np.prod(shape)).tolist()}, {rest})"
            size, rest = self.line()
            weights = self.rng.random(size) / size
            yield f"{name}1d(x, {self.pick(weights, (weights + weights[::-1]) / 2).tolist()}, {rest})"
        shape, rest = self.box()
        yield f"uniform_filter(x, {shape}, {rest.replace('0.7', '1')})"
        size, rest = self.line()
        yield f"uniform_filter1d(x, {size}, {rest.replace('0.7', '1')})"

    def gaussians(self):
        sigmas = [self.pick(0, 0.5, 1.3, 2) for _ in range(3)]
        modes = [self.pick(*MODES) for _ in range(3)]
        orders = [self.pick(0, 0, 1, 2) for _ in range(3)]
        yield f"gaussian_filter(x, {sigmas}, {orders}, mode={modes}, cval=0.3)"
        yield f"gaussian_filter(x, 1.5, axes=(2, 1), radius=(2, None), truncate=3, {self.edges()})"
        axis, order = self.rng.integers([3, 4])
        yield f"gaussian_filter1d(x, {self.pick(0.7, 9)}, {axis}, {order}, {self.edges()})"

    def orders(self):
        for name in ("minimum", "maximum", "median"):
            shape, rest = self.box()
            footprint = self.rng.random(shape) < 0.6
            footprint.flat[0] = True
            yield f"{name}_filter(x, {shape}, {rest})"
            yield f"{name}_filter(x, footprint={footprint.tolist()}, {rest})"
        for name in ("minimum", "maximum"):
            yield "{}_filter1d(x, {}, {})".format(name, *self.line())
        side = self.pick(3, 5, 7)
        yield f"median_filter(x, (1, {side}, {side}), {self.edges()})"
        yield f"rank_filter(x, {self.rng.integers(-8, 8)}, 2, {self.edges()})"
        yield f"percentile_filter(x, {self.rng.integers(-100, 101)}, (2, 1, 4), {self.edges()})"


@pytest.mark.parametrize(
    "dtype", [pytest.param("f4", marks=gpu), "f8", "c8", pytest.param("u2", marks=gpu), "i8"]
)
def test_sums_are_scipys(dtype):
    draw = RandomFilters(ord(dtype[0]))
    cases = [case for _ in range(4) for case in draw.sums()]
    assert_as_scipy(cases, {"x": samples((7, 11, 37), dtype)}, ulps=4)


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), pytest.param("f8", marks=gpu), "c16", "i2"])
def test_gaussians_are_scipys(dtype):
    draw = RandomFilters(ord(dtype[0]))
    cases = [case for _ in range(4) for case in draw.gaussians()]
    assert_as_scipy(cases, {"x": samples((7, 11, 37), dtype)}, ulps=4)


@pytest.mark.parametrize(
    "dtype", [pytest.param("f4", marks=gpu), pytest.param("f8", marks=gpu), "?", "i1", "u4", "u8"]
)
def test_order_statistics_are_scipys(dtype):
    draw = RandomFilters(ord(dtype[0]))
    cases = [case for _ in range(3) for case in draw.orders()]
    assert_as_scipy(cases, {"x": samples((7, 11, 37), dtype)})


def test_integers_are_truncated_after_each_axis_as_scipy_does():
    """The last bits of the weights decide that, and NumPy's exp rounds otherwise on some processors."""

    def has_our_weights(sigma):
        powers = -0.5 / sigma**2 * np.arange(4 * sigma + 1) ** 2
        return np.exp(powers).tolist() == [math.exp(power) for power in powers]

    flat = np.repeat(np.arange(256, dtype="u1"), 40).reshape(-1, 1, 40).repeat(3, axis=1)
    cases = [
        f"gaussian_filter(x, (0, {sigma}, {sigma}))" for sigma in (0.5, 1, 2, 4) if has_our_weights(sigma)
    ]
    cases += ["uniform_filter(x, (1, 3, 7))", "correlate1d(x, [-1, 0, 1], 0)", "convolve1d(x, [2, 3], 0)"]
    for x in (flat, flat.astype("i2") * -100, flat.astype("i4")):
        assert_as_scipy(cases, {"x": x})


def test_the_output_has_the_type_that_is_asked_for():
    cases = ["gaussian_filter(k, 1, output=np.float32)", "uniform_filter(x * 50, 3, output=np.int16)"]
    cases += ["median_filter(k, 3, output=np.float64)", "maximum_filter(x, 3, output=np.float32)"]
    cases += ["convolve(k, [[1j, 2], [3, 4]])", "correlate(x + 2j * x, w, cval=1 + 2j, mode='constant')"]
    cases += ["correlate1d(x, w[0], output=np.complex64)", "uniform_filter(x[:0], 3)", "uniform_filter(x, 1)"]
    inputs = {"k": samples((9, 12), "u2"), "x": noise((9, 12), "f8"), "w": noise((2, 3), "c16")}
    assert_as_scipy(cases, inputs, ulps=4)


@pytest.mark.parametrize(
    ("case", "shape", "dtype"),
    [
        pytest.param("gaussian_filter(x, 2)", (900, 1001), "f4", marks=gpu),
        pytest.param("median_filter(x, 5, mode='mirror', origin=(2, -1))", (3, 300_001), "f4", marks=gpu),
        pytest.param("uniform_filter1d(x, 501, mode='nearest')", (700_001,), "f4", marks=gpu),
        ("maximum_filter(x, (101, 1), mode='wrap')", (100_001, 7), "i2"),
        ("uniform_filter(x, (9, 1), mode='wrap')", (20_000, 30), "f4"),
        ("convolve(x, arange(15).reshape(3, 5), mode='wrap')", (700, 800), "f8"),
        ("median_filter(gaussian_filter(x, (1, 1, 0)), 3)", (500, 600, 3), "f4"),
    ],
)
def test_a_filtered_axis_may_be_longer_than_memory(case, shape, dtype):
    inputs = {"x": samples(shape, dtype)}
    assert_as_scipy([case], inputs, ulps=2)
    run(f"{command_for(program_of([case]), inputs)} --memory 2M -o small.h5")
    assert_same_bits(results("small.h5")["c000"], results()["c000"])


@pytest.mark.gpu
def test_nan_sorts_last_and_reaches_no_further_than_the_footprint():
    x = noise(200, "f4")
    x[[50, 52, 53, 120]] = [np.nan, -np.nan, np.nan, -np.inf]
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, 2, "symmetric"), 5)
    text = "stack([minimum_filter(x, 5), median_filter(x, 5), maximum_filter(x, 5), uniform_filter(x, 5)])"
    run(command_for(text, {"x": x}) + " --verify -o out.h5")
    np.testing.assert_array_equal(load()[:3], np.sort(windows).T[::2])
    np.testing.assert_allclose(load()[3], windows.mean(axis=1, dtype="f8"), rtol=1e-7)


def test_integers_of_64_bits_keep_all_their_digits():
    x = 2**62 + samples(50, "i8")
    run(command_for("median_filter(x, 3)", {"x": x}) + " --verify -o out.h5")
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, 1, "edge"), 3)
    assert load().tolist() == np.sort(windows)[:, 1].tolist()


def test_axes_keep_their_names_and_coordinates():
    with h5py.File("in.h5", "w") as file:
        file["x"], file["time"] = noise((70_000, 2), "f4"), np.arange(70_000.0) / 2
        file["time"].make_scale("time")
        file["x"].dims[0].attach_scale(file["time"])
    for mode in ("wrap", "reflect"):
        text = f"x - gaussian_filter1d(x, 2, 'time', mode='{mode}')"
        run(f'eval "{text}" x=in.h5:/x -o out.h5 --force')
        assert_same_bits(load(name="time"), np.arange(70_000.0) / 2)


def test_a_script_filters_without_the_host():
    text = """
        import numpy as np
        from scipy import ndimage
        kernel = np.ones((3, 5))
        kernel[1, 1:4] = 0
        a = ndimage.convolve(x, kernel / kernel.sum(), mode="wrap")
        b = ndimage.maximum_filter(x, footprint=kernel > 0)
        c = ndimage.gaussian_filter(x, np.array([1.0, 2.0]), output=np.float64)
        d = ndimage.correlate1d(x, x[0, :4], axis=0)
    """
    assert compare(text, "a b c d", x=noise((20, 30), "f4")) == []


def test_the_module_has_its_own_convolve():
    inputs = {"x": noise(9, "f8")}
    assert_agrees(
        "from scipy import ndimage\na = ndimage.convolve(x, [1, 2])\nb = convolve(x, [1, 2])", inputs
    )
    assert "not supported" in refusal("ndimage.median(x)", inputs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("median_filter(x)", "needs a size or a footprint"),
        ("median_filter(x, (3, 3, 3))", "one for each of 2 axes"),
        ("median_filter(x * 1j, 3)", "no order"),
        ("median_filter(x, 3, mode=['wrap', 'nearest'])", "only a separable filter"),
        ("median_filter(x, 5000)", "from 1 to 2^22 elements"),
        ("median_filter(x.astype('u1'), 3, mode='constant', cval=-1)", "is no uint8"),
        ("maximum_filter(x, footprint=[[0, 0]])", "no elements"),
        ("rank_filter(x, 9, 3)", "9 elements have no rank 9"),
        ("uniform_filter1d(x, 4, origin=2)", "from -2 to 1, not 2"),
        ("uniform_filter(x, mode='edge')", "take one of 'reflect'"),
        ("ndimage.convolve(x, [1, 2])", "needs 2 axes"),
        ("gaussian_filter1d(x, 0)", "sigma must be positive"),
        ("gaussian_filter(x, 1e30)", "radius must be"),
        ("gaussian_filter(x * 1j, 1, output=float)", "must be a complex type"),
    ],
)
def test_wrong_arguments_are_refused_with_the_reason(text, message):
    assert message in refusal(text, {"x": noise((3, 20), "f4")})
