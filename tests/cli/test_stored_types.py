"""A transform of length 1 is the identity, so it shows exactly what was read."""

import h5py
import numpy as np
import pytest
from program import assert_same_bits, compute, load, noise, refused, run, save

gpu = pytest.mark.gpu
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]


def as_read(address, options=""):
    return compute(f"fft {address} --axes -1 {options}")[..., 0]


def column(values, dtype=None):
    return np.array(values, dtype)[:, None]


def records(dtype, **members):
    values = np.zeros(len(next(iter(members.values()))), dtype)
    for name, member in members.items():
        values[name] = member
    return values[:, None]


@pytest.mark.parametrize(
    "dtype", [pytest.param(order + name, marks=[gpu] * (order == "<")) for order in "<>" for name in INTEGERS]
)
def test_integers_keep_their_extremes(dtype):
    x = save("in.h5", column([np.iinfo(dtype).min, 0, 1, np.iinfo(dtype).max], dtype))
    result = as_read("in.h5")
    assert result.dtype == (np.complex64 if x.itemsize <= 2 else np.complex128)
    assert np.array_equal(result, x[:, 0].astype(result.dtype))


@pytest.mark.parametrize("dtype", [pytest.param("<f2", marks=gpu), ">f2"])
def test_every_float16_is_read(dtype):
    x = save("in.h5", column(np.arange(2**16, dtype="u2").view("f2").astype(dtype)))
    assert np.array_equal(as_read("in.h5").real, x[:, 0].astype("f4"), equal_nan=True)


@pytest.mark.parametrize(("dtype", "working"), [(">f4", "c8"), (">f8", "c16"), ("g", "c16"), ("?", "c8")])
def test_rarer_types_are_read(dtype, working):
    x = save("in.h5", column([0, 1.5, -3], dtype))
    result = as_read("in.h5")
    assert result.dtype == working
    assert np.array_equal(result, x[:, 0])


@pytest.mark.parametrize(
    ("real", "imag", "part"),
    [
        pytest.param("r", "i", "<i2", marks=gpu),
        pytest.param("real", "imag", "<f2", marks=gpu),
        ("r", "i", "i1"),
        ("r", "i", ">i4"),
        ("real", "imag", "<f8"),
        ("re", "im", ">f4"),
        ("Real", "Imaginary", "<f4"),
        ("RE", "IM", ">f2"),
    ],
)
@pytest.mark.parametrize("swapped", [False, True])
def test_every_complex_convention_is_read(real, imag, part, swapped):
    members = [(real, part), (imag, part)]
    save("in.h5", records(members[::-1] if swapped else members, **{real: [1, -2], imag: [3, 4]}))
    assert np.array_equal(as_read("in.h5"), [1 + 3j, -2 + 4j])


@pytest.mark.skipif(h5py.version.hdf5_version_tuple < (2,), reason="h5py's HDF5 has no complex class")
@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize(("name", "part"), [("F32LE", "<f4"), ("F32BE", ">f4"), ("F64LE", "<f8")])
def test_the_complex_class_of_hdf5_2_is_read_or_refused_by_an_older_library(name, part, is_compressed):
    with h5py.File("in.h5", "w", libver="latest") as file:
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        if is_compressed:
            creation.set_chunk((2, 1))
            creation.set_shuffle()
            creation.set_deflate(1)
        stored = getattr(h5py.h5t, f"COMPLEX_IEEE_{name}")
        dataset = h5py.h5d.create(file.id, b"x", stored, h5py.h5s.create_simple((2, 1)), creation)
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([1, 3, -2, 4], part), stored)
    if "this build's HDF5 1." in run("fft in.h5:/x -o probe.h5", code=None).stderr:
        refused("fft in.h5:/x -o out.h5", "complex class", "a newer HDF5")
    else:
        assert np.array_equal(as_read("in.h5:/x"), [1 + 3j, -2 + 4j])


def test_padded_and_unequal_members_are_read():
    dtype = np.dtype({"names": ["r", "i"], "formats": ["i2", "f4"], "offsets": [0, 8], "itemsize": 16})
    save("in.h5", records(dtype, r=[1, 2], i=[0.5, -4]), chunks=(1, 1))
    assert np.array_equal(as_read("in.h5"), [1 + 0.5j, 2 - 4j])


def test_marked_pairs_are_complex_without_being_told():
    save("in.h5", np.array([[[1.0, 2]], [[3, 4]]]), attrs={"__complex__": "1"})
    assert np.array_equal(as_read("in.h5"), [1 + 2j, 3 + 4j])
    assert np.array_equal(as_read("in.h5:/x[...,1]"), [2, 4])


def test_a_field_is_taken_from_records():
    dtype = [("time", ">f8"), ("name", "S4"), ("value", "c8")]
    save("in.h5", records(dtype, time=[1, 2], value=[1j, 2 + 3j]))
    assert np.array_equal(as_read("in.h5:/x", "--field time"), [1, 2])
    assert np.array_equal(as_read("in.h5:/x", "--field value"), [1j, 2 + 3j])
    refused("fft in.h5:/x -o new.h5", "time, name, value", "--field")
    refused("fft in.h5:/x --field size -o new.h5", "no field 'size'")
    refused("fft in.h5:/x --field name -o new.h5", "text")


@pytest.mark.parametrize("chunks", [None, (2,)])
@pytest.mark.parametrize("text", ["S3", h5py.string_dtype()])
def test_a_field_is_taken_from_records_that_hold_an_array_of_strings(text, chunks):
    x = np.zeros(5, [("names", text, (2,)), ("value", "f4")])
    x["names"], x["value"] = "abc", range(5)
    save("in.h5", x, chunks=chunks)
    assert np.allclose(compute("fft in.h5:/x --field value"), np.fft.fft(range(5)), atol=1e-5)


@pytest.mark.parametrize("layout", [{}, {"chunks": (7, 2), "compression": "gzip", "shuffle": True}])
@pytest.mark.parametrize(("dtype", "field"), [("f8", False), (">i2", False), ("c8", False), ("f4", True)])
def test_the_arrays_that_are_elements_are_further_axes(dtype, field, layout):
    x = (noise((40, 3, 4, 5), "f8") * 99).astype(dtype)
    if field:
        table = np.zeros((40, 3), [("index", "i8"), ("block", dtype, (4, 5))])
        table["block"] = x
        save("in.h5", table, **layout)
    else:
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("x", (40, 3), np.dtype((dtype, (4, 5))), **layout)[...] = x
    save("plain.h5", x)
    for part, axis in [("", 3), ("[8:,1,::3,1:]", 0)]:
        options = f"--axes {axis} --memory 8K"
        result = compute(f"fft in.h5:/x{part} {options}" + " --field block" * field)
        assert_same_bits(result, compute(f"fft plain.h5:/x{part} {options}"))


def test_an_array_element_of_two_numbers_can_be_a_pair():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", (2, 1), np.dtype(("f4", (2,))))[...] = np.array([[[1, 2]], [[3, 4]]], "f4")
    assert np.array_equal(as_read("in.h5", "--pairs"), [1 + 2j, 3 + 4j])


@gpu
def test_netcdf_packing_is_undone_and_gaps_are_counted():
    attrs = {"scale_factor": [0.5], "add_offset": np.float32(10), "_FillValue": np.int16(-99)}
    save("in.h5", column([2, -99, 4, -99], "i2"), attrs=attrs, fillvalue=-99)
    warnings = run("fft in.h5 --axes 1 --quiet --verify -o out.h5").stderr
    assert "2 gaps" in warnings
    assert "2 NaN" in warnings
    assert np.array_equal(load()[:, 0].real, [11, np.nan, 12, np.nan], equal_nan=True)
    assert np.array_equal(as_read("in.h5", "--gaps zero"), [11, 0, 12, 0])
    assert np.array_equal(as_read("in.h5", "--raw"), [2, -99, 4, -99])


@pytest.mark.parametrize(
    ("values", "mark", "exact"),
    [
        (column([1, 1e20], "f4"), 1e20, [1, 0]),
        (column([1, np.nan], "f8"), np.nan, [1, 0]),
        (column([2**62, 2**62 + 1], "i8"), 2**62 + 1, [2**62, 0]),
        (column([255, 1], "u1"), 9999, [255, 1]),
    ],
)
def test_a_gap_is_what_equals_the_mark_as_stored(values, mark, exact):
    save("in.h5", values, attrs={"_FillValue": mark})
    assert np.array_equal(as_read("in.h5", "--gaps zero"), exact)


@pytest.mark.parametrize(
    ("dtype", "spelling", "exact"),
    [
        ("i1", "true", 200),
        ("i1", "True", 200),
        ("i1", np.bytes_("TRUE "), 200),
        ("i1", ["true"], 200),
        ("i1", np.array([b"true"]), 200),
        ("i1", True, 200),
        ("i1", "false", -56),
        ("u1", "false", -56),
        ("u1", "true", 200),
    ],
)
def test_every_spelling_of_unsigned_is_understood(dtype, spelling, exact):
    save("in.h5", column([200, 5], "u1").view(dtype), attrs={"_Unsigned": spelling})
    assert np.array_equal(as_read("in.h5"), [exact, 5])


@pytest.mark.parametrize("mark", [np.int8(-1), np.uint8(255), 255])
def test_the_mark_of_unsigned_bytes_may_have_either_sign(mark):
    save("in.h5", column([-1, -2, 127], "i1"), attrs={"_Unsigned": "true", "_FillValue": mark})
    assert np.array_equal(as_read("in.h5", "--gaps zero"), [0, 254, 127])


def test_a_written_value_that_equals_the_hdf5_fill_value_stays_unless_told_but_is_counted():
    save("in.h5", column([7 + 1j, 7 + 7j, 7 + 7j, 7 + 7j], "c8"), fillvalue=7 + 7j)
    assert "3 gaps" in run("fft in.h5 --axes 1 -o out.h5").stderr
    assert np.array_equal(load()[:, 0], [7 + 1j, 7 + 7j, 7 + 7j, 7 + 7j])
    assert np.array_equal(np.isnan(as_read("in.h5", "--gaps nan")), [False, True, True, True])


def test_the_gaps_of_a_broadcast_operand_are_counted_once():
    save("in.h5", np.array([[1, -1], [2, 3]], "f4"), "a", attrs={"_FillValue": -1})
    save("in.h5", noise((5000, 2), "f4"))
    assert "has 1 gap;" in run("gemv in.h5:/a in.h5:/x --gaps zero --memory 20K -o out.h5").stderr


@pytest.mark.parametrize(
    ("values", "attrs", "word"),
    [
        (np.array([b"a", b"b"]), {}, "text"),
        (np.array(["a"], h5py.string_dtype()), {}, "text"),
        (np.zeros(3, [("x", "f4"), ("y", "f4")]), {}, "not complex"),
        (h5py.Empty("f4"), {}, "no values"),
        (np.zeros(2, "u8"), {"MATLAB_empty": 1}, "empty MATLAB"),
        (np.zeros(2, "u2"), {"MATLAB_class": np.bytes_("char")}, "text"),
        (np.zeros(2), {"scale_factor": [1, 2]}, "scale_factor"),
        (np.zeros(2), {"missing_value": np.arange(17.0)}, "missing_value"),
        (np.zeros(2), {"add_offset": "one"}, "add_offset"),
    ],
)
def test_what_is_not_an_array_of_numbers_is_refused(values, attrs, word):
    save("in.h5", values, attrs=attrs)
    refused("fft in.h5:/x -o out.h5", "in.h5:/x", word)
