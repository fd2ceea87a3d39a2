"""What CF files keep beside their dimensions comes along. xarray is the oracle."""

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from program import noise, refused, run


def stations(start=0, epoch=1):
    days = np.arange(start, start + 6.0) - (epoch - 1)
    time = {"units": f"days since 2000-01-{epoch:02}", "bounds": "time_bnds", "ancillary_variables": "flag"}
    return xr.Dataset(
        {"x": (("time", "y", "site"), noise((6, 4, 5), "f8", start), {"units": "K"})},
        {
            "time": ("time", days, time),
            "time_bnds": (("time", "nv"), np.stack([days, days + 1], 1)),
            "lat": ("site", np.float32([1, 3, 2, 5, 4]), {"units": "degrees_north", "bounds": "lat_bnds"}),
            "lat_bnds": (("site", "nv"), noise((5, 2), "f4")),
            "name": ("site", ["Ås", "b", "c", "long name", "e"]),
            "depth": (("site", "y"), noise((5, 4), "f4", 1)),
        },
    )


def opened(path="out.h5"):
    """Also checks that no attribute names a variable which is not there."""
    with netCDF4.Dataset(path) as file:
        for variable in file.variables.values():
            for name in {"coordinates", "bounds", "ancillary_variables"} & set(variable.ncattrs()):
                assert set(variable.getncattr(name).split()) <= set(file.variables)
    return xr.load_dataset(path, decode_times=False)


def assert_has_coordinates_of(actual, expected, name="result"):
    assert set(actual[name].coords) == set(expected.x.coords)
    for key in expected.coords:
        assert actual[key].dims == expected[key].dims
        assert actual[key].values.tolist() == expected[key].values.tolist()
    for key in {"time", "lat"} & set(expected.coords):
        assert actual[key].attrs["bounds"] == f"{key}_bnds"


@pytest.fixture
def data():
    stations().to_netcdf("in.nc")
    return stations()


@pytest.mark.parametrize(
    ("command", "oracle"),
    [
        ("eval 'mean(x, axis=\"time\")' x=in.nc:/x", "d.isel(time=0).drop_vars(['time', 'time_bnds'])"),
        ("eval 'sum(x, axis=1)' x=in.nc:/x", "d.isel(y=0).drop_vars('depth')"),
        (
            "eval 'x[4::-2, ::-1, 1:].T' x=in.nc:/x",
            "d.isel(time=[4, 2, 0], y=[3, 2, 1, 0], site=slice(1, None))",
        ),
        ("eval 'roll(x, (1, 2), (1, 2))' x=in.nc:/x", "d.roll(y=1, site=2, roll_coords=True)"),
        ("eval x 'x=in.nc:/x[1:,2,::2]'", "d.isel(time=slice(1, None), y=2, site=[0, 2, 4])"),
        ("resample in.nc:/x --axis time --down 2", "d.isel(time=[0, 2, 4])"),
    ],
)
def test_they_follow_their_axes(data, command, oracle):
    run(f"{command} -o out.h5")
    assert_has_coordinates_of(opened(), eval(oracle, {"d": data}))
    assert opened()["result"].attrs["units"] == "K"


@pytest.mark.usefixtures("data")
def test_a_transformed_axis_loses_its_own():
    run("rfft in.nc --axis site --keep abs -o out.h5")
    assert set(opened().variables) == {"result", "result_frequency", "time", "time_bnds"}
    assert "units" not in opened()["result"].attrs


def test_those_of_joined_files_are_joined_and_converted():
    stations(6, epoch=5).to_netcdf("a.nc")
    stations().to_netcdf("b.nc")
    run("eval x 'x=?.nc:/x' --concat time -o out.h5")
    assert_has_coordinates_of(
        opened(),
        xr.concat([stations(), stations(6)], "time", coords="minimal", compat="override", data_vars="all"),
    )


@pytest.mark.parametrize("name", ["lat", "depth"])
def test_files_that_differ_in_them_are_refused(name):
    stations().to_netcdf("a.nc")
    stations(6).assign_coords({name: stations()[name] + 1}).to_netcdf("b.nc")
    refused("eval x 'x=?.nc:/x' --concat time -o out.h5", "b.nc", name)
    run("eval x 'x=?.nc:/x' --concat time --by-position -o out.h5")
    assert name not in opened().variables


@pytest.mark.parametrize("how", ["", "--virtual"])
@pytest.mark.parametrize("count", [3, 7])
def test_they_survive_shards(data, how, count):
    for i in range(count):
        run(f"eval 'mean(x, axis=0)' x=in.nc:/x --shard {i}/{count} -o s{i}.h5")
    run(f"merge 's*.h5' {how} -o out.h5")
    assert_has_coordinates_of(opened(), data.isel(time=0).drop_vars(["time", "time_bnds"]))
    assert opened()["result"].attrs["units"] == "K"


def test_results_share_them_only_where_they_are_the_same(data):
    run("eval 'a = x[..., :2]; b = 2 * a; c = x[..., 2:4]; d = a + 0' x=in.nc:/x --save a,b,c -o out.h5")
    with netCDF4.Dataset("out.h5") as file:
        assert [sorted(file[name].coordinates.split()) for name in "abc"] == [
            ["depth", "lat", "name"],
            ["depth", "lat", "name"],
            ["c_depth", "c_lat", "c_name"],
        ]
        assert file["c_lat"][:].tolist() == data.lat[2:4].values.tolist()
    run("eval c c=out.h5:/c -o again.h5")
    assert_has_coordinates_of(opened("again.h5"), data.isel(site=[2, 3]))


def test_a_result_in_its_inputs_file_takes_those_that_are_there_and_leaves_none_behind(data):
    with h5py.File("in.nc", "a") as file:
        del file["time"].attrs["ancillary_variables"]

    def append(program):
        run(f"eval '{program}' x=in.nc:/x -o in.nc:/r --append --force")
        return set(opened("in.nc").variables) - set(data.variables)

    assert append("2 * x") == {"r"}
    assert {"r_time", "r_time_bnds", "r_lat", "r_lat_bnds"} <= append("x[1:, :, 1:]")
    assert append("3 * x") == {"r"}
    assert_has_coordinates_of(opened("in.nc"), data, "r")


@pytest.mark.usefixtures("data")
def test_they_go_with_the_last_result_that_has_them():
    run("eval x x=in.nc:/x -o out.h5")
    run("eval 'sum(x)' x=in.nc:/x -o out.h5 --append --force")
    with h5py.File("out.h5") as file:
        assert set(file) == {"result"}
