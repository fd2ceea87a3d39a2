"""Frequencies follow from the coordinates of the time axis."""

import h5py
import numpy as np
import pytest
import scipy.signal as sg
import xarray as xr
from program import compute, load, noise, refused, run


def record(times, units="s", path="in.nc", **attributes):
    x = noise(len(times), np.float64)
    coords = {"time": ("time", times, {"units": units, **attributes})}
    xr.DataArray(x, coords, "time", "x", {"units": "Pa"}).to_netcdf(path)
    return x


def frequencies(name="result_frequency"):
    with h5py.File("out.h5") as file:
        return file[name][()], file[name].attrs.get("units")


@pytest.mark.parametrize("step", [1e-3, -1e-3])
def test_a_spectrum_takes_its_rate_from_the_coordinates(step):
    x = record(5 + step * np.arange(2000))
    assert run("psd in.nc:/x --segment 100 -o out.h5 --quiet").stderr == ""
    exact_frequencies, exact = sg.welch(x, 1000, nperseg=100)
    np.testing.assert_allclose(load(), exact, rtol=1e-9)
    np.testing.assert_allclose(frequencies()[0], exact_frequencies, rtol=1e-9)
    assert frequencies()[1] == "Hz"


def test_a_spectrogram_has_its_times_in_the_unit_of_the_coordinates():
    record(6.0 * np.arange(64), "hours since 2001-01-01")
    run("spectrogram in.nc:/x --segment 16 --overlap 0 -o out.h5")
    assert frequencies()[1] == "1/hours"
    assert (frequencies("result_time")[0].tolist(), frequencies("result_time")[1]) == (
        [48, 144, 240, 336],
        "hours",
    )


def test_a_band_is_in_the_unit_of_the_coordinates_and_the_values_keep_theirs():
    x = record(np.arange(500) / 1000)
    np.testing.assert_allclose(
        compute("filter in.nc:/x --band ,100 --order 20"),
        sg.lfilter(sg.firwin(21, 100, fs=1000), 1, x),
        atol=1e-12,
    )
    assert xr.load_dataset("out.h5")["result"].attrs["units"] == "Pa"


@pytest.mark.parametrize(("unit", "per_day"), [("days", 1), ("hours", 24), ("seconds", 86400)])
@pytest.mark.parametrize("first", ["2001-01", "2001-03", "2003-08"])
def test_months_count_as_even(unit, per_day, first):
    days = (np.datetime64(first) + np.arange(50)).astype("M8[D]").astype(int)
    record(days * per_day, f"{unit} since 1970-01-01")
    run("psd in.nc:/x --segment 24 -o out.h5")
    np.testing.assert_allclose(frequencies()[0][2], 1 / 365.25 / per_day, rtol=2e-3)
    assert frequencies()[1] == ("Hz" if unit == "seconds" else f"1/{unit}")


@pytest.mark.parametrize(
    "times",
    [
        np.delete(np.arange(300.0), 150),
        np.delete(np.arange(300_000), np.s_[7000:7002]),
        np.delete((np.datetime64("2001-01") + np.arange(300)).astype("M8[D]").astype(int), 3),
        np.arange(300.0) ** 2,
    ],
)
@pytest.mark.parametrize("command", ["psd", "spectrogram", "filter --band ,0.1 --order 8"])
def test_a_missing_stretch_is_refused_until_a_rate_is_given(times, command):
    record(times, "days since 1970-01-01")
    refused(f"{command} in.nc:/x -o out.h5", "time", "not evenly spaced", "--sample-rate")
    run(f"{command} in.nc:/x --sample-rate 1 -o out.h5")


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (np.float32(1000 + np.arange(20000) / 1000), 1e-3),
        (np.round(np.arange(2000) * 1000 / 128).astype(int), 1000 / 128),
    ],
)
def test_coordinates_that_their_type_has_rounded_are_even(times, step):
    record(times)
    run("psd in.nc:/x -o out.h5")
    np.testing.assert_allclose(frequencies()[0], np.fft.rfftfreq(256, step), rtol=1e-4)


def test_a_given_rate_wins_and_has_a_unit_only_if_the_coordinates_agree():
    record(np.arange(300) / 4)
    run("psd in.nc:/x --sample-rate 4 -o out.h5")
    assert frequencies()[1] == "Hz"
    run("psd in.nc:/x --sample-rate 240 -o out.h5 --force")
    assert (frequencies()[0][-1], frequencies()[1]) == (120, None)


def test_without_coordinates_frequencies_say_that_they_count_samples():
    xr.DataArray(noise(300, "f4"), dims="time", name="x").to_netcdf("in.nc")
    for command in ["psd", "rfft"]:
        run(f"{command} in.nc:/x -o out.h5 --force")
        assert (frequencies()[0][-1], frequencies()[1]) == (0.5, "cycles per sample")


@pytest.mark.parametrize("step", [100, -100])
def test_nanoseconds_since_1970_give_their_exact_spacing(step):
    record(1700000000123456789 + step * np.arange(64), "nanoseconds since 1970-01-01")
    run("rfft in.nc:/x --axis time -o out.h5")
    np.testing.assert_allclose(frequencies()[0], np.fft.rfftfreq(64, 100), rtol=1e-15)
    assert frequencies()[1] == "1/nanoseconds"
