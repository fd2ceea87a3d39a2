"""Many files are joined by what their coordinates mean. xarray and cftime say what that is."""

import shutil
from pathlib import Path

import cftime
import h5py
import numpy as np
import pytest
import xarray as xr
from program import assert_same_bits, compute, load, noise, refused, run, save

LAT = np.array([10.1, 20.2, 30.3])
JOIN = "eval x 'x=f_*.nc:/x' --concat time"


def field(times, units="days since 2000-01-01", seed=0, **attributes):
    coords = {"time": ("time", times, {"units": units, **attributes}), "lat": LAT, "lon": LAT + 100}
    return xr.DataArray(
        noise((len(times), 3, 3), "f4", seed), coords, ("time", "lat", "lon"), "x", {"units": "K"}
    )


def write(**parts):
    for name, part in parts.items():
        part.to_netcdf(f"f_{name}.nc")


def result():
    return xr.load_dataset("out.h5", decode_times=False)["result"]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("command", [JOIN, "eval 'concatenate(x, \"time\")' 'x=f_*.nc:/x'"])
def test_a_pattern_is_joined_in_the_order_of_its_coordinates(sign, command):
    whole = field(sign * np.arange(9))
    write(jan=whole[:4], feb=whole[4:5], mar=whole[5:])
    assert_same_bits(compute(command), whole.values)
    assert result().time.values.tolist() == whole.time.values.tolist()
    assert load(name="result_files").tolist() == [b"f_jan.nc", b"f_feb.nc", b"f_mar.nc"]


def test_a_list_keeps_its_own_order():
    whole = field(np.arange(4))
    write(a=whole[:2], b=whole[2:])
    Path("list").write_text("f_b.nc\nf_a.nc\n")
    assert_same_bits(compute("eval x x=@list:/x --concat time"), whole.values[[2, 3, 0, 1]])


@pytest.mark.parametrize("second", [[2, 3, 4], [1, 2], [0, 1], [0.5, 7]])
def test_times_that_overlap_are_refused(second):
    write(a=field(np.arange(3)), b=field(second), c=field([10, 11]))
    refused(f"{JOIN} -o out.h5", "f_a.nc", "f_b.nc", "overlap", "--raw")
    assert len(compute(f"{JOIN} --by-position")) == 5 + len(second)


def test_files_that_all_have_the_same_times_are_joined_by_their_names():
    a, b = field(np.arange(3)), field(np.arange(3), seed=1)
    write(a=a, b=b)
    assert_same_bits(compute(JOIN), np.concatenate([a, b]))


@pytest.mark.parametrize("seed", range(24))
def test_times_in_other_units_epochs_and_types_become_one_axis(seed):
    rng = np.random.default_rng(seed)
    spellings = [
        ["standard", "gregorian"],
        ["noleap", "365_day"],
        ["360_day"],
        ["julian"],
        ["all_leap", "366_day"],
        ["proleptic_gregorian"],
    ][seed % 6]
    dates = cftime.num2date(6 * np.arange(12), f"hours since {rng.integers(1584, 2100)}-02-27", spellings[0])
    units = []
    for i, name in enumerate(rng.permutation(["a", "b", "c"])):
        time = rng.choice(["", " 6:00", "T12:00:00Z"])
        epoch = f"{dates[0].year - rng.choice([0, 1, 7, 500]):04}-{rng.integers(1, 10)}-3{time}"
        units.append(f"{rng.choice(['days', 'hours', 'seconds'])} since {epoch}")
        times = cftime.date2num(dates[4 * i : 4 * i + 4], units[-1], spellings[0])
        times = times if "seconds" in units[-1] else times.astype(rng.choice(["f4", "f8"]))
        write(**{name: field(times, units[-1], calendar=str(rng.choice(spellings)))})
    run(f"{JOIN} -o out.h5")
    assert result().time.attrs["units"] == units[0]
    assert result().time.values.tolist() == cftime.date2num(dates, units[0], spellings[0]).tolist()


def test_whole_nanoseconds_stay_exact_across_epochs():
    write(
        a=field([1, 2], "nanoseconds since 1970-01-01"),
        b=field([1, 3], "nanoseconds since 2024-01-01 01:00 +01:00"),
    )
    run(f"{JOIN} -o out.h5")
    assert result().time.values.tolist() == [1, 2, 1704067200 * 10**9 + 1, 1704067200 * 10**9 + 3]


@pytest.mark.parametrize(
    ("change", "word"),
    [
        (lambda x: x.transpose("time", "lon", "lat"), "different orders"),
        (lambda x: x.drop_vars(["lat", "lon"]).transpose("time", "lon", "lat"), "different orders"),
        (lambda x: x[:, ::-1], "axis lat"),
        (lambda x: x.assign_coords(lon=LAT), "axis lon"),
        (lambda x: x.assign_attrs(units="degC"), "degC"),
    ],
)
@pytest.mark.parametrize("is_joined", [False, True])
def test_files_that_contradict_each_other_are_refused_unless_they_are_taken_by_position(
    change, word, is_joined
):
    parts = [field(np.arange(3) + 3 * i * is_joined, seed=i) for i in range(3)]
    parts[2] = change(parts[2])
    write(a=parts[0], b=parts[1], c=parts[2])
    options = "--concat time" * is_joined
    refused(f"fft 'f_*.nc:/x' {options} -o out.h5", "f_c.nc", word, "--raw")
    assert "f_c.nc" in run(f"eval '2 * x' 'x=f_*.nc:/x' {options} -o out.h5", 2).stderr
    for flag in ["--raw", "--by-position"]:
        exact = (np.concatenate if is_joined else np.stack)([part.values for part in parts])
        assert_same_bits(compute(f"eval x 'x=f_*.nc:/x' {options} {flag}"), exact)


@pytest.mark.parametrize(
    "second",
    [field([5, 6], calendar="360_day"), field([5, 6], "m"), field([6, 5]), field([5, 6]).drop_vars("time")],
)
def test_files_that_cannot_be_put_in_order_are_refused(second):
    write(a=field([0, 1]), b=second)
    refused(f"{JOIN} -o out.h5", "f_b.nc", "time")


@pytest.mark.parametrize(
    ("one", "other"), [("K", "kelvin"), ("m/s", "m s-1"), ("kg m**-2", "kg/m^2"), ("1", "1.0")]
)
def test_spellings_of_one_unit_and_rounded_coordinates_agree(one, other):
    write(
        a=field([0]).assign_attrs(units=one),
        b=field([1]).assign_attrs(units=other).assign_coords(lat=np.float32(LAT)),
    )
    run(f"{JOIN} -o out.h5")
    assert (result().attrs["units"], result().lat.values.tolist()) == (one, LAT.tolist())


@pytest.mark.parametrize(
    ("one", "other"), [("m", "km"), ("mV", "MV"), ("m/s", "m s"), ("ms", "m"), ("1", "1e-3")]
)
def test_units_that_differ_do_not(one, other):
    write(a=field([0]).assign_attrs(units=one), b=field([1]).assign_attrs(units=other))
    refused(f"{JOIN} -o out.h5", "units")


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("types", "working"),
    [("i2 f4", "f4"), ("f4 f8", "f8"), ("u1 i4 f2", "f8"), ("f4 c8", "c8"), ("c8 f8 i2", "c16")],
)
@pytest.mark.parametrize("layout", [{}, {"chunks": (2, 3), "compression": 1}])
def test_files_of_several_types_have_the_type_that_holds_them_all(types, working, layout):
    parts = []
    for i, dtype in enumerate(types.split()):
        packing = {"scale_factor": np.float32(0.25), "_FillValue": np.int16(7)} if dtype == "i2" else {}
        stored = save(
            f"p{i}.h5",
            (np.arange(20).reshape(4, 5) + abs(noise((4, 5), dtype, i)) * (dtype[0] in "fc")).astype(dtype),
            attrs=packing,
            **layout,
        )
        parts.append(np.where(stored == 7, np.nan, stored / 4) if packing else stored)
    joined = compute("eval x 'x=p*.h5:/x' --concat 1")
    exact = np.concatenate(parts, 1).astype(working)
    assert joined.dtype == exact.dtype
    np.testing.assert_array_equal(joined, exact)


def test_files_that_differ_only_in_where_their_coordinates_lead_are_told_apart():
    Path("a").mkdir()
    with h5py.File("a/data.h5", "w") as file:
        layout = h5py.VirtualLayout((3,), "f8")
        layout[:] = h5py.VirtualSource("grid.h5", "lat", (3,))
        file.create_virtual_dataset("lat", layout).make_scale()
        file["x"] = noise(3, "f4")
        file["x"].dims[0].attach_scale(file["lat"])
    shutil.copytree("a", "b")
    save("a/grid.h5", LAT, "lat")
    refused("fft '?/data.h5:/x' -o out.h5", "b/data.h5", "grid.h5 is missing")
    save("b/grid.h5", LAT[::-1], "lat")
    refused("fft '?/data.h5:/x' -o out.h5", "b/data.h5", "lat")


def test_an_imaginary_part_must_lie_as_the_real_one_does():
    xr.Dataset({"re": field([0])[0], "im": field([0])[0].T}).to_netcdf("in.nc")
    refused("fft in.nc:/re --imag in.nc:/im -o out.h5", "different orders")


@pytest.mark.parametrize(
    ("command", "change"),
    [
        (
            "matmul in.nc:/a other.nc:/x",
            lambda a: a.rename(lat="k", lon="j").assign_coords(k=LAT[::-1] + 100),
        ),
        ("matmul in.nc:/a other.nc:/x --op-b t", lambda a: a[:, :, ::-1]),
        ("matmul in.nc:/a other.nc:/x --op-a t", lambda a: a[::-1]),
        ("gemv in.nc:/a other.nc:/x", lambda a: a[:, 0, ::-1]),
        ("solve in.nc:/a other.nc:/x --vectors", lambda a: a[:, ::-1, 0]),
        ("lstsq in.nc:/a other.nc:/x", lambda a: a[:, ::-1]),
        ("solve in.nc:/a other.nc:/x --column-major", lambda a: a[:, :, ::-1]),
    ],
)
def test_a_subcommands_operands_must_line_up_too(command, change):
    a = field(np.arange(4))
    a.rename("a").to_netcdf("in.nc")
    change(a).to_netcdf("other.nc")
    refused(f"{command} -o out.h5", "opposite directions", "--by-position")
    run(f"{command} --by-position -o out.h5")
