import numpy as np
import pytest
import scipy.signal
from program import TYPES, assert_close, assert_same_bits, compute, load, noise, refused, run, save, wide

gpu = pytest.mark.gpu


@gpu
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("command", ["fft", "ifft"])
def test_the_last_axis_is_the_default(command, dtype):
    x = save("in.h5", noise((7, 3, 120), dtype))
    result = compute(f"{command} in.h5 --verify")
    assert result.dtype == np.result_type(dtype, np.complex64)
    assert_close(result, getattr(np.fft, command)(wide(x)))


def random_case(seed):
    rng = np.random.default_rng(seed)
    command = ["fft", "ifft", "rfft", "irfft"][seed % 4]
    shape = tuple(rng.integers(2, 24, rng.integers(1, 5)))
    axes = [int(axis) for axis in rng.permutation(len(shape))[: rng.integers(1, len(shape) + 1)]]
    lengths = [int(n) for n in rng.integers(1, 30, len(axes))] if rng.random() < 0.5 else None
    dtype = TYPES[rng.integers(2 if command == "rfft" else 4)]
    return command, shape, axes, lengths, rng.choice(["backward", "ortho", "forward"]), dtype


@pytest.mark.parametrize("seed", [pytest.param(seed, marks=[gpu] * (seed < 12)) for seed in range(80)])
def test_any_axes_lengths_and_norm_agree_with_numpy(seed):
    command, shape, axes, lengths, norm, dtype = random_case(seed)
    x = save("in.h5", noise(shape, dtype, seed))
    options = f"--axes {','.join(str(axis - len(shape) * (seed % 3 == 0)) for axis in axes)} --norm {norm}"
    if lengths:
        options += f" --length {','.join(map(str, lengths))}"
    exact = getattr(np.fft, command + "n")(wide(x), lengths, axes, norm)
    result = compute(f"{command} {options} in.h5 --verify")
    assert_close(result, exact, axes=None)


@pytest.mark.parametrize(
    ("shape", "axes", "dtype"),
    [((2, n), "-1", np.complex64) for n in (51187, 3999, 4369, 6140)]
    + [((2, n), "-1", np.complex128) for n in (143, 1331, 51187)]
    + [((4096, 3), "0", np.complex64), ((5, 1, 7), "0,1,2", np.complex64)],
)
def test_awkward_lengths_and_shapes_are_right(shape, axes, dtype):
    x = save("in.h5", noise(shape, dtype))
    listed = tuple(map(int, axes.split(",")))
    assert_close(compute(f"fft in.h5 --axes={axes} --verify"), np.fft.fftn(wide(x), axes=listed), listed)


@pytest.mark.parametrize("length", [16, 8192])
def test_irfft_ignores_the_imaginary_parts_of_dc_and_nyquist(length):
    x = save("in.h5", noise((3, length // 2 + 1)))
    assert_close(compute("irfft in.h5 --verify"), np.fft.irfft(wide(x)))


@pytest.mark.parametrize("command", ["fft", "rfft"])
@pytest.mark.parametrize("stray", [np.nan, 1e30])
def test_a_stray_row_leaves_the_bits_of_the_others(command, stray):
    x = save("in.h5", noise((9, 64), np.float32) * np.float32(1e-6))
    x[4] = stray
    save("stray.h5", x)
    clean, dirty = compute(f"{command} in.h5"), compute(f"{command} stray.h5 --verify")
    assert_same_bits(np.delete(dirty, 4, 0), np.delete(clean, 4, 0))


def test_an_empty_batch_gives_an_empty_result():
    save("in.h5", noise((0, 64), np.float32))
    assert compute("fft in.h5 --verify").shape == (0, 64)
    assert compute("rfft in.h5 --compress 1").shape == (0, 33)


@pytest.mark.parametrize("shape", [(3, 9, 7), (3, 8, 5)])
def test_centered_shifts_both_sides_and_ifft_undoes_it(shape):
    x = save("in.h5", noise(shape, np.complex128))
    run("fft in.h5 --axes 1,2 --centered --verify -o k.h5")
    axes = (1, 2)
    assert_close(load("k.h5"), np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(x, axes)), axes), axes)
    assert_close(compute("ifft k.h5 --axes 1,2 --centered --verify"), x, axes)


@pytest.mark.parametrize(("stored", "length"), [(7, 12), (8, 11), (12, 5), (9, 4)])
def test_centered_pads_and_crops_about_the_centre(stored, length):
    x = save("in.h5", noise((2, stored)))
    padded = np.pad(wide(x), ((0, 0), (20, 20)))
    first = 20 + stored // 2 - length // 2
    exact = np.fft.fftshift(np.fft.fft(np.fft.ifftshift(padded[:, first : first + length], 1)), 1)
    assert_close(compute(f"fft in.h5 --centered --length {length} --verify"), exact)


@pytest.mark.parametrize("name", [pytest.param("hann", marks=gpu), "hamming", "blackman", "boxcar"])
def test_named_windows_are_periodic_and_come_before_padding(name):
    x = save("in.h5", noise((6, 10, 15), np.float64))
    taper = np.outer(scipy.signal.get_window(name, 10), scipy.signal.get_window(name, 15))
    result = compute(f"rfft in.h5 --window {name} --length 12,20 --verify")
    assert_close(result, np.fft.rfft2(x * taper, (12, 20)), (1, 2))


def test_a_window_may_be_a_dataset_and_has_no_say_in_the_precision():
    x = save("in.h5", noise((4, 30)))
    window = save("in.h5", np.kaiser(30, 5), "w")
    result = compute("fft in.h5:/x --window in.h5:/w --verify")
    assert result.dtype == np.complex64
    assert_close(result, np.fft.fft(x * window))


@gpu
@pytest.mark.parametrize(("keep", "power"), [("abs", 1), ("power", 2)])
def test_shift_and_keep_write_a_real_centred_spectrum(keep, power):
    x = save("in.h5", noise((5, 45)))
    exact = np.abs(np.fft.fftshift(np.fft.fft(wide(x)), 1)) ** power
    assert_close(compute(f"fft in.h5 --shift --keep {keep} --verify"), exact)


@gpu
def test_split_storage_goes_in_and_out():
    real, imag = save("in.h5", noise((50, 64), np.float32), "re"), noise((50, 64), np.float32, 1)
    imag = save("in.h5", (imag * 100).astype(np.int16), "im")
    run("fft in.h5:/re --imag in.h5:/im --split --memory 40K --verify -o out.h5:/a/b")
    assert_close(load(name="a/b_real") + 1j * load(name="a/b_imag"), np.fft.fft(wide(real) + 1j * imag))


def test_with_pairs_the_axes_are_those_of_the_complex_array():
    x = save("in.h5", noise((12, 5, 2), np.float32))
    assert_close(compute("fft in.h5 --pairs --axes -2 --verify"), np.fft.fft(wide(x) @ [1, 1j], axis=0), 0)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("fft in.h5:/x --axes 4", ["in.h5:/x has no axis 4", "(4, 6)"]),
        ("fft in.h5:/x --axes 1,-1", ["repeated"]),
        ("fft in.h5:/x --axes 0 --length 3,4", ["--length"]),
        ("fft in.h5:/x --length 0", ["in.h5:/x"]),
        ("fft in.h5:/x --length -3", ["in.h5:/x"]),
        ("fft in.h5:/x --length 134217729", ["in.h5:/x"]),
        ("fft in.h5:/none", ["(4, 0)", "no points"]),
        ("fft in.h5:/scalar", ["no axis"]),
        ("fft in.h5:/column", ["column vector", "--axes 0"]),
        ("rfft in.h5:/x", ["complex"]),
        ("rfft in.h5:/column --centered", ["--centered"]),
        ("ifft in.h5:/x --shift", ["--shift"]),
        ("fft in.h5:/x --shift --centered", ["--shift"]),
        ("fft in.h5:/x --keep abs --split", ["--split", "real"]),
        ("fft in.h5:/x --norm none", ["--norm", "ortho"]),
        ("fft in.h5:/x --window hanning", ["hanning", "hann,"]),
        ("fft in.h5:/x --window in.h5:/column", ["(9, 1)", "length 6"]),
        ("fft in.h5:/x --pairs", ["complex already"]),
        ("fft in.h5:/column --pairs", ["length 2"]),
        ("fft in.h5:/column --imag in.h5:/none", ["(9, 1)", "(4, 0)"]),
        ("fft in.h5:/x --imag in.h5:/x", ["complex"]),
    ],
)
def test_a_transform_that_makes_no_sense_is_refused(command, words):
    save("in.h5", noise((4, 6)))
    for name, shape in {"none": (4, 0), "scalar": (), "column": (9, 1)}.items():
        save("in.h5", np.ones(shape), name)
    refused(command + " -o out.h5", *words)
