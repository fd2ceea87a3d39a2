"""Names and coordinates of axes, with xarray as the oracle."""

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from program import assert_same_bits, compute, load, noise, refused, run, save

TIME = {"units": "seconds since 2020-01-01", "calendar": "noleap"}


def weather(start=0, steps=32):
    coords = {
        "time": ("time", 0.25 * np.arange(start, start + steps), TIME),
        "lat": (
            "lat",
            np.float32([50, 40, 30, 20, 10]),
            {"units": "degrees_north", "valid_range": np.float32([-90, 90])},
        ),
        "site": ("site", ["Ås", "b", "long name"]),
    }
    return xr.DataArray(
        noise((steps, 5, 3, 2), np.float64, start), coords, ("time", "lat", "site", "level"), "x"
    )


@pytest.fixture
def x():
    array = weather()
    array.to_netcdf("in.nc")
    return array


def opened(path="out.h5", name="result", **options):
    return xr.load_dataset(path, decode_times=False, **options)[name]


def assert_same_axes(actual, expected):
    assert actual.dims == expected.dims
    assert set(actual.coords) == set(expected.coords)
    for name, exact in expected.coords.items():
        assert actual[name].values.tolist() == exact.values.tolist()
        assert exact.dtype.kind == "U" or actual[name].dtype == exact.dtype
        np.testing.assert_equal({key: actual[name].attrs[key] for key in exact.attrs}, exact.attrs)


@pytest.mark.parametrize(
    ("program", "oracle"),
    [
        ("std(x, axis='time')", "x.std('time')"),
        ("x - x.mean(axis=('lat', 'level'), keepdims=True)", "x - x.mean(['lat', 'level'])"),
        ("x[20:3:-4, 1, 2:]", "x[20:3:-4, 1, 2:].drop_vars('lat')"),
        ("x.transpose('site', 'level', 0, 'lat')", "x.transpose('site', 'level', 'time', 'lat')"),
        ("roll(flip(x, 'site'), 2, 'lat')", "x[:, :, ::-1].roll(lat=2, roll_coords=True)"),
        ("concatenate([x[9:], x[:2]], 'time')", "xr.concat([x[9:], x[:2]], 'time')"),
        ("einsum('tlsk->kt', x)", "x.sum(['lat', 'site']).T"),
        (
            "x[:, :, 0, 0] @ x[0, :, :, 0]",
            "(x[:, :, 0, 0].drop_vars('site') * x[0, :, :, 0].drop_vars('time')).sum('lat')",
        ),
        ("fftshift(ifft(fft(ifftshift(x[:7], 0), axis=0), axis=0), 0).real", "x[:7]"),
        ("ifft(fft(roll(x, 3, 0), axis=0), axis=0).real", "x.roll(time=3, roll_coords=True)"),
        ("irfft(rfft(x, axis='time'), axis='frequency')", "x"),
        ("ifft2(ifftshift(fftshift(fft2(x, axes=(0, 1)))), axes=(0, 1)).real", "x"),
    ],
)
def test_a_program_keeps_the_axes_that_come_through(x, program, oracle):
    run(f'eval "{program}" x=in.nc:/x -o out.h5')
    expected = eval(oracle, {"x": x, "xr": xr})
    assert_same_axes(opened(), expected)
    np.testing.assert_allclose(opened(), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("command", "dims"),
    [
        ("gram in.nc:/x --axes time,lat", "site level lat lat_2"),
        (
            "csd in.nc:/x --axis time --channel-axis site --segment 8",
            "lat level result_frequency site site_2",
        ),
        ("spectrogram in.nc:/x --axis time --segment 8", "result_time result_frequency lat site level"),
        ("matmul in.nc:/x in.nc:/x --op-a t", "time lat level level_2"),
        ("gemv in.nc:/x 'in.nc:/x[:,:,0]'", "time lat site"),
        ("qr in.nc:/x", "time lat site level"),
        ("solve 'in.nc:/x[:,:,:2]' 'in.nc:/x[:,:,1:,0]' --vectors", "time lat level"),
        ("lstsq in.nc:/x 'in.nc:/x[...,0]' --vectors", "time lat level"),
        ("psd in.nc:/x --axis time --segment 8 --average median", "result_frequency lat site level"),
        ("filter in.nc:/x --axis time --band ,0.2 --order 4", "time lat site level"),
        ("rfft in.nc:/x --axes lat,time --keep abs", "result_time_frequency result_lat_frequency site level"),
    ],
)
def test_an_operation_keeps_the_axes_that_come_through(x, command, dims):
    run(f"{command} -o out.h5")
    result = opened()
    assert result.dims == tuple(dims.split())
    for name in {"time", "lat", "site", "lat_2", "site_2"} & set(result.dims):
        assert result[name].values.tolist() == x[name.removesuffix("_2")].values.tolist()


def test_filters_and_segments_have_the_times_of_their_outputs(x):
    run("resample in.nc:/x --axis time --down 3 -o out.h5")
    assert_same_axes(opened(), x[::3])
    run("resample in.nc:/x --axis time --up 3 -o out.h5 --force")
    assert (opened().dims, set(opened().coords)) == (x.dims, {"lat", "site"})
    run("eval 'f, t, z = stft(x, 4, nperseg=8, axis=\"time\")' x=in.nc:/x -o out.h5 --force")
    assert load(name="z_time").tolist() == load(name="t").tolist() == list(range(9))
    assert load(name="z_frequency").tolist() == load(name="f").tolist()


def test_a_product_that_is_cut_into_tiles_keeps_its_axes():
    x = xr.DataArray(
        noise((300, 7), np.float64), {"a": np.arange(300) + 2**60, "b": np.arange(7)}, ("a", "b"), "x"
    )
    x.to_netcdf("in.nc")
    run("eval 'x @ (x.T @ x)' x=in.nc:/x -o out.h5")
    assert_same_axes(opened(), x.rename(b="b_2"))


@pytest.mark.parametrize(
    ("command", "exact"),
    [
        ("rfft in.nc:/x --axis time --length 50", np.fft.rfftfreq(50, 0.25)),
        ("fft 'in.nc:/x[:21:3]' --axis time --shift", np.fft.fftshift(np.fft.fftfreq(7, 0.75))),
        ("fft 'in.nc:/x[:7]' --axis time --centered", np.fft.fftshift(np.fft.fftfreq(7, 0.25))),
        ("eval 'abs(fftshift(fft(x[:7], axis=0), 0))' x=in.nc:/x", np.fft.fftshift(np.fft.fftfreq(7, 0.25))),
        ("eval 'ifftshift(fft(x[:7], axis=0), 0)' x=in.nc:/x", np.fft.ifftshift(np.fft.fftfreq(7, 0.25))),
        ("eval 'rfft(x, axis=0)[2:5]' x=in.nc:/x", np.fft.rfftfreq(32, 0.25)[2:5]),
    ],
)
@pytest.mark.usefixtures("x")
def test_a_transformed_axis_gets_frequencies(command, exact):
    run(f"{command} -o out.h5")
    with h5py.File("out.h5") as file:
        scale = file["result"].dims[0]["frequency"]
        assert (scale.name, scale.attrs["units"]) == ("/result_frequency", "Hz")
        np.testing.assert_allclose(scale, exact, rtol=1e-15)


@pytest.mark.usefixtures("x")
def test_an_unknown_name_is_refused_with_those_that_there_are():
    refused("fft in.nc:/x --axis depth -o out.h5", "no axis 'depth'", "time, lat, site, level")
    assert "its axes are lat, site, level" in run("eval \"x[0].sum('time')\" x=in.nc:/x -o out.h5", 2).stderr


@pytest.mark.parametrize(("options", "count"), [("", 3), ("--virtual", 2), ("--compress 1", 7)])
def test_shards_and_their_merge_keep_the_axes(x, options, count):
    command = "eval 'a = x[:5, ::2].sum(axis=-1); b = abs(fft(x[:5], axis=1))' x=in.nc:/x"
    for i in range(count):
        run(f"{command} --shard {i}/{count} -o s{i}.h5")
    run(f"merge 's*.h5' {options} -o merged.h5")
    run(f"{command} -o out.h5")
    assert_same_axes(opened(name="a"), x[:5, ::2].sum("level"))
    for name in "ab":
        xr.testing.assert_equal(opened("merged.h5", name), opened(name=name))
    assert opened("merged.h5", "b")["time"].attrs["calendar"] == "noleap"


def test_files_are_joined_along_a_named_axis_with_its_coordinates():
    parts = [weather(0, 3), weather(3, 5000), weather(5003, 2)]
    for i, part in enumerate(parts):
        part.to_netcdf(f"p{i}.nc", unlimited_dims=["time"])
    for command in ["x 'x=p*.nc:/x' --concat time", "'concatenate(x, \"time\")' 'x=p*.nc:/x'"]:
        assert "warning" not in run(f"eval {command} -o out.h5 --force").stderr
        assert_same_bits(load(), xr.concat(parts, "time").values)
        assert_same_axes(opened(), xr.concat(parts, "time"))


def test_coordinates_on_which_files_disagree_are_left_out_if_they_are_taken_by_position():
    weather().to_netcdf("p0.nc")
    other = weather().assign_coords(lat=np.arange(5))
    other.time.attrs["calendar"] = "360_day"
    other.to_netcdf("p1.nc")
    run("eval x 'x=p*.nc:/x' --concat time --by-position -o out.h5")
    assert (opened().dims, set(opened().coords)) == (other.dims, {"site"})


def test_results_in_one_file_share_a_dimension_only_if_it_is_the_same(x):
    run("eval 'a = x[:4]; b = 2 * x[:4]; c = x[4:8]; lat = x[0]' x=in.nc:/x -o out.h5")
    assert [opened(name=name).dims[0] for name in ("a", "b", "c", "lat")] == [
        "time",
        "time",
        "c_time",
        "lat_lat",
    ]
    run("eval 'sum(c, axis=\"lat\")' c=out.h5:/c -o again.h5")
    assert_same_axes(opened("again.h5"), x[4:8].sum("lat"))


def test_a_result_in_its_inputs_file_takes_the_dimensions_that_are_there(x):
    for program, first in [("2 * x", "time"), ("x[1:]", "y_time"), ("3 * x", "time")]:
        run(f"eval '{program}' x=in.nc:/x -o in.nc:/y --append --force")
        assert opened("in.nc", "y").dims == (first, "lat", "site", "level")
    assert_same_axes(opened("in.nc", "x"), x)
    with netCDF4.Dataset("in.nc") as file:
        assert set(file.dimensions) == set(x.dims)


def test_a_dimension_goes_with_the_last_result_that_has_it(x):
    def append(name, key):
        run(f"eval 'x[{key}]' x=in.nc:/x -o out.h5:/{name} --append --force")
        return opened(name=name)

    append("a", ":4")
    assert_same_axes(append("a", ":6"), x[:6])
    append("b", ":6")
    assert append("a", ":8").dims[0] == "a_time"
    assert_same_axes(opened(name="b"), x[:6])


def test_the_labels_and_scales_of_h5py_are_names_too():
    x = save("in.h5", noise((4, 6), np.float64))
    with h5py.File("in.h5", "a") as file:
        file["axes/t"] = np.arange(6, dtype=">i2")
        file["axes/t"].make_scale("seconds")
        file["x"].dims[1].attach_scale(file["axes/t"])
        file["x"].dims[0].label, file["x"].dims[1].label = "m/s", "delay"
    for name in ["t", "seconds", "delay"]:
        assert_same_bits(compute(f"eval 'flip(x, \"{name}\")' x=in.h5:/x"), x[:, ::-1])
    with h5py.File("out.h5") as file:
        dims = file["result"].dims
        assert [(dim.label, dim[0].name) for dim in dims] == [("m/s", "/m_s"), ("delay", "/t")]
        assert dims[1][0][()].tolist() == [5, 4, 3, 2, 1, 0]
