"""NWB, ODIM, NeXus and MATLAB say more about a dataset than its type and shape."""

import h5py
import numpy as np
import pytest
import xarray as xr
from program import assert_same_bits, compute, load, noise, refused, run, save

COUNTS = (1000 * noise((50, 6), "f4")).astype("i2")


def values(address, options=""):
    return compute(f"eval x 'x={address}' {options}")


@pytest.mark.gpu
@pytest.mark.parametrize("factors", [None, [3] * 6, [1, 2, 3, 4, 5, 0.5]])
@pytest.mark.parametrize("layout", [{}, {"chunks": (7, 4), "compression": 1}])
def test_nwb_numbers_are_converted_to_their_unit(factors, layout):
    save("in.nwb", COUNTS, "series/data", {"conversion": 1.95e-7, "offset": 1e-3, "unit": "volts"}, **layout)
    if factors:
        save("in.nwb", np.float32(factors), "series/channel_conversion", {"axis": 1})
    exact = COUNTS * 1.95e-7 * np.array(factors or 1) + 1e-3
    assert values("in.nwb:/series/data").dtype == np.float32
    np.testing.assert_allclose(load(), exact, rtol=1e-7)
    np.testing.assert_allclose(
        values("in.nwb:/series/data[3:,1::2]", "--precision double"), exact[3:, 1::2], rtol=1e-12
    )
    np.testing.assert_allclose(values("in.nwb:/series/data[:,4]"), exact[:, 4], rtol=1e-7)
    np.testing.assert_allclose(values("i?.nwb:/series/data")[0], exact, rtol=1e-7)
    np.testing.assert_array_equal(values("in.nwb:/series/data", "--raw"), COUNTS)


def test_nwb_factors_that_fit_no_axis_are_refused():
    save("in.nwb", COUNTS, "data", {"conversion": 1.0})
    save("in.nwb", np.ones(5), "channel_conversion")
    refused("fft in.nwb:/data -o out.h5", "channel_conversion", "--raw")


def test_an_offset_without_a_conversion_is_not_nwbs():
    save("in.h5", COUNTS, attrs={"offset": 5})
    np.testing.assert_array_equal(values("in.h5"), COUNTS)


@pytest.mark.parametrize("group", ["dataset1/data1/what", "dataset1/what"])
@pytest.mark.parametrize(("offset", "exact"), [(-40, [10, np.nan, np.nan]), (0, [50, np.nan, 0])])
def test_odim_numbers_are_converted_and_what_was_not_measured_is_a_gap(group, offset, exact):
    save("radar.h5", np.uint8([100, 255, 0]), "dataset1/data1/data")
    with h5py.File("radar.h5", "a") as file:
        file.create_group(group).attrs.update(gain=0.5, offset=float(offset), nodata=255.0, undetect=0.0)
    np.testing.assert_array_equal(values("radar.h5"), exact)
    np.testing.assert_array_equal(values("radar.h5", "--raw"), [100, 255, 0])


def write_nexus(group_attributes, signal_attributes=None, edges=0, entry="entry"):
    x = save("in.nxs", noise((3, 8), "f4"), f"{entry}/data/counts", signal_attributes)
    save("in.nxs", np.arange(3.0), f"{entry}/data/angle", {"axis": 2})
    save("in.nxs", np.arange(8 + edges) / 2, f"{entry}/data/t", {"units": "s", "axis": 1})
    with h5py.File("in.nxs", "a") as file:
        file[entry].attrs["NX_class"] = "NXentry"
        file[f"{entry}/data"].attrs.update({"NX_class": np.bytes_("NXdata"), **group_attributes})
    return x


@pytest.mark.parametrize(
    "attributes",
    [
        ({"signal": "counts", "axes": ["angle", "t"]},),
        ({"signal": np.array([b"counts"]), "axes": ["t", "angle"], "t_indices": 1, "angle_indices": [0]},),
        ({}, {"signal": 1, "axes": "angle:t"}),
        ({}, {"signal": "1"}),
    ],
)
@pytest.mark.parametrize("address", ["in.nxs", "in.nxs:/entry/data", "in.nxs:/entry/data/counts"])
def test_a_nexus_signal_has_its_axes(attributes, address):
    x = write_nexus(*attributes)
    assert_same_bits(values(address), x)
    result = xr.load_dataset("out.h5", decode_times=False)["result"]
    assert (result.dims, result.t.values.tolist()) == (("angle", "t"), list(np.arange(8) / 2))
    run(f"psd {address} --axis t --segment 4 -o out.h5 --force")
    assert load(name="result_frequency").tolist() == [0, 0.5, 1]


def test_the_edges_of_nexus_bins_give_their_centres():
    write_nexus({"signal": "counts", "axes": [".", "t"]}, edges=1)
    values("in.nxs[:,2:]")
    assert load(name="t").tolist() == list(np.arange(2, 8) / 2 + 0.25)


def test_of_several_nexus_entries_a_bare_name_means_the_default():
    for entry in ["one", "two"]:
        write_nexus({"signal": "counts"}, entry=entry)
    refused("fft in.nxs -o out.h5", "several datasets")
    with h5py.File("in.nxs", "a") as file:
        file.attrs["default"] = "two"
        file["two/data/counts"][...] = 2
    assert np.all(values("in.nxs") == 2)


@pytest.mark.parametrize(
    "command", ["matmul in.mat:/a in.mat:/b", "solve in.mat:/a in.mat:/b", "gram in.mat:/a", "svd in.mat:/a"]
)
def test_matlab_matrices_are_refused_until_the_command_says_how_to_take_them(command):
    for seed, name in enumerate("ab"):
        save("in.mat", noise((3, 3), "f8", seed).T, name, {"MATLAB_class": np.bytes_("double")})
    refused(f"{command} -o out.h5", "MATLAB", "--column-major", "--row-major")
    refused(f"{command} --column-major --row-major -o out.h5", "exclude")
    a, b = noise((3, 3), "f8", 0), noise((3, 3), "f8", 1)
    exact = {
        "matmul": np.matmul,
        "solve": np.linalg.solve,
        "gram": lambda a, _: a.T @ a,
        "svd": lambda a, _: np.linalg.svdvals(a),
    }[command.split()[0]]
    np.testing.assert_allclose(compute(f"{command} --column-major").T, exact(a, b))
    np.testing.assert_allclose(compute(f"{command} --row-major"), exact(a.T, b.T))
