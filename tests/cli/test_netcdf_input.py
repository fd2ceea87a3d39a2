"""The netCDF4 package says what its files hold, and a transform of length 1 shows what was read."""

import h5py
import netCDF4
import numpy as np
import pytest
from program import assert_close, compute, load, noise, refused, run, save, wide

NUMBERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def write(values, dtype="f4", fill_value=None, **attributes):
    with netCDF4.Dataset("in.nc", "w") as file:
        file.createDimension("time", len(values))
        file.createDimension("one", 1)
        variable = file.createVariable("x", dtype, ("time", "one"), fill_value=fill_value)
        variable[:] = np.array(values, dtype)[:, None]
        variable.setncatts(attributes)


def assert_read_as_netcdf4_reads(gaps, name="x", part=slice(None)):
    """Returns the warnings."""
    with netCDF4.Dataset("in.nc") as file:
        expected = file[name][part]
    assert np.ma.count_masked(expected) == gaps
    text = f"[{part.start or ''}::{part.step or ''}]"
    warnings = run(f"fft in.nc:/{name}{text} --axes -1 --quiet --force -o out.h5").stderr
    assert (f"has {gaps} gap" in warnings) == (gaps > 0)
    assert load().shape == expected.shape
    assert np.allclose(load().real, expected.astype("f8").filled(np.nan), rtol=1e-7, atol=0, equal_nan=True)
    return warnings


@pytest.mark.parametrize("dtype", ["i2", pytest.param("f4", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    ("attributes", "gaps", "word"),
    [
        ({"missing_value": -9999}, 1, "missing_value"),
        ({"missing_value": [-9999, 2, 77]}, 2, "missing_value"),
        ({"valid_min": 2}, 2, "valid range"),
        ({"valid_max": 4}, 1, "valid range"),
        ({"valid_range": [2, 4], "valid_min": 4}, 3, "valid range"),
        ({"valid_min": 0, "missing_value": 4, "fill_value": 50}, 3, "_FillValue or"),
    ],
)
def test_gaps_are_found_in_the_packed_numbers(attributes, gaps, word, dtype):
    typed = {name: np.array(value, dtype) for name, value in attributes.items()}
    write([1, 2, -9999, 4, 50], dtype, scale_factor=np.float32(2), **typed)
    assert word in assert_read_as_netcdf4_reads(gaps)
    assert np.array_equal(compute("fft in.nc --axes -1 --raw")[:, 0], [1, 2, -9999, 4, 50])


def test_the_limits_of_unsigned_numbers_are_unsigned():
    # With NumPy 2, netCDF4 can't make its default fill value unsigned.
    write([1, 100, -56, -3], "i1", 0, _Unsigned="true", valid_range=np.array([2, -6], "i1"))
    assert_read_as_netcdf4_reads(2)


NAN = np.nan


@pytest.mark.parametrize(
    ("dtype", "stored", "attributes", "exact"),
    [
        ("i2", [1, 2, 3], {"valid_range": [1.5, 2.5]}, [NAN, 2, NAN]),
        ("i2", [1, 2, 32767], {"missing_value": 1e9, "valid_max": 10**6}, [1, 2, 32767]),
        ("i2", [1, 2, 3], {"valid_min": "2", "missing_value": "none"}, [NAN, 2, 3]),
        ("i2", [1, 2, 3], {"valid_range": "1, 2"}, [1, 2, NAN]),
        ("f4", [0.05, 0.1, 0.2], {"valid_max": 0.1}, [0.05, 0.1, NAN]),
        ("f4", [1, -9999, 1e20], {"missing_value": "-9999", "valid_max": 1e300}, [1, NAN, 1e20]),
        ("f4", [1, 1e20, 2], {"missing_value": "1.e+20", "scale_factor": "2"}, [2, NAN, 4]),
        ("i2", [1, 300, 1001], {"scale_factor": 0.1, "valid_range": [0.0, 100.0]}, [0.1, 30, NAN]),
        (
            "i2",
            [-32766, -7766, 0],
            {
                "scale_factor": np.float32(0.01),
                "add_offset": np.float32(477.66),
                "valid_range": np.float32([150, 400]),
            },
            [150, 400, NAN],
        ),
        ("i2", [-5, 5, 30], {"scale_factor": -0.5, "valid_range": [-10.0, 0.0]}, [NAN, -2.5, NAN]),
        ("i2", [-1, 10000, 10001], {"scale_factor": 1e-4, "valid_range": [0.0, 10000.0]}, [NAN, 1, NAN]),
        ("i2", [1, -999, 2], {"scale_factor": 0.1, "missing_value": -99.9}, [0.1, NAN, 0.2]),
    ],
)
def test_marks_and_limits_apply_whatever_their_own_type(dtype, stored, attributes, exact):
    write(stored, dtype, **attributes)
    np.testing.assert_allclose(compute("eval x x=in.nc:/x")[:, 0], exact, rtol=1e-6)


@pytest.mark.parametrize(
    "attributes",
    [
        {"valid_range": "small"},
        {"valid_range": [1, 2, 3]},
        {"valid_min": 10**6},
        {"missing_value": "9 or 99"},
    ],
)
def test_marks_and_limits_that_make_no_sense_are_refused(attributes):
    write([1, 2], "i2", **attributes)
    refused("fft in.nc:/x --axes 0 -o out.h5", "--raw")


@pytest.mark.parametrize(
    ("dtype", "is_filled"), [*((d, True) for d in NUMBERS), ("u1", False), ("f4", False)]
)
def test_the_default_fill_value_is_a_gap(dtype, is_filled):
    write([1, netCDF4.default_fillvals[dtype]], dtype, fill_value=None if is_filled else False)
    assert_read_as_netcdf4_reads(int(dtype not in ("i1", "u1")))


def test_the_default_fill_value_is_data_beside_another_and_outside_netcdf():
    write([1, -32767], "i2", fill_value=7)
    assert_read_as_netcdf4_reads(0)
    x = save("in.h5", np.array([[1], [-32767]], "i2"))
    assert np.array_equal(compute("fft in.h5 --axes -1"), x)


def test_a_file_from_before_netcdf_signed_them_is_known_by_its_dimensions():
    write([1, -32767], "i2")
    with h5py.File("in.nc", "a") as file:
        del file.attrs["_NCProperties"]
        file["x"].attrs.pop("_Netcdf4Coordinates", None)
    assert_read_as_netcdf4_reads(1)


@pytest.mark.parametrize("fill_value", [None, -1])
@pytest.mark.parametrize("longest", ["time", "y", "group/y"])
def test_a_variable_is_as_long_as_its_unlimited_dimension(longest, fill_value):
    with netCDF4.Dataset("in.nc", "w") as file:
        file.createDimension("time", None)
        file.createDimension("one", 1)
        file.createVariable("x", "f4", ("time", "one"), fill_value=fill_value)[:5] = np.arange(5.0)[:, None]
        file.createVariable("unwritten", "i2", ("time", "one"))
        file.createVariable(longest, "f8", ("time",))[:8] = np.arange(8)
    assert_read_as_netcdf4_reads(3)
    assert_read_as_netcdf4_reads(2, part=slice(-7, None, 2))
    assert_read_as_netcdf4_reads(8, "unwritten")
    assert compute("fft in.nc:/x --axes -1 --raw").shape == (5, 1)


def test_any_axis_may_be_short_and_so_may_the_coordinates():
    x = noise((3, 5))
    with netCDF4.Dataset("in.nc", "w") as file:
        for name in "ab":
            file.createDimension(name, None)
        file.createVariable("b", "f4", ("b",))[:2] = [1, 2]
        file.createVariable("x", "f4", ("a", "b"))[:3, :5] = x.real
        file.createVariable("y", "f4", ("b", "a"))[:9, :4] = np.ones((9, 4))
    padded = np.pad(wide(x.real), [(0, 1), (0, 4)])
    assert_close(compute("fft in.nc:/x --gaps zero --memory 2K"), np.fft.fft(padded))
    assert_close(compute("fft in.nc:/b --gaps zero"), np.fft.fft([1, 2], 9))


@pytest.mark.parametrize(
    ("dtype", "packing", "working"),
    [("i2", "f4", "c8"), ("i2", "f8", "c16"), ("f4", "f8", "c16"), ("i4", "f4", "c16")],
)
def test_packed_numbers_work_in_the_type_of_their_attributes(dtype, packing, working):
    write([1, 2], dtype, add_offset=np.array(101325, packing))
    assert compute("fft in.nc --axes -1").dtype == working


def test_small_noise_on_a_large_offset_survives():
    write(noise(64, "f8") * 10, "i2", scale_factor=1e-3, add_offset=101325.0)
    with netCDF4.Dataset("in.nc") as file:
        exact = np.fft.rfft(file["x"][:], axis=0)
    assert np.allclose(compute("rfft in.nc --axis 0"), exact, rtol=0, atol=1e-8)


def test_a_variable_may_have_the_name_of_a_dimension():
    x = noise((3, 4), "f4")
    with netCDF4.Dataset("in.nc", "w") as file:
        for group in [file, file.createGroup("inner")]:
            group.createDimension("x", 3)
            group.createDimension("z", 4)
            group.createVariable("z", "f4", ("x", "z"))[:] = x
    assert_close(compute("fft in.nc:/z"), np.fft.fft(wide(x)))
    assert_close(compute("fft in.nc:/inner/z[1]"), np.fft.fft(wide(x[1])))
    refused("fft in.nc:/x -o new.h5", "dimension without values")


def test_a_bare_name_stands_for_the_only_data_variable():
    write([1, 2])
    assert np.array_equal(compute("fft in.nc --axes -1"), [[1], [2]])
    with netCDF4.Dataset("in.nc", "a") as file:
        file.createVariable("time", "f8", ("time",))[:] = [5, 6]
    assert np.array_equal(compute("fft in.nc --axes -1"), [[1], [2]])
    with netCDF4.Dataset("in.nc", "a") as file:
        file.createVariable("y", "f8", ("time",))[:] = [5, 6]
    refused("fft in.nc -o new.h5", "several datasets")
