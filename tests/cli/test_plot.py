"""Calls scripts/plot in this process, since starting matplotlib takes longer than drawing."""

import os
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import h5py
import matplotlib
import netCDF4
import numpy as np
import pytest
from program import ROOT, load, noise, run, save

PLOT = runpy.run_path(str(ROOT / "scripts" / "plot"))


def draw(command, slice_text="", **style):
    run(f"{command} -o out.h5 --force")
    with h5py.File("out.h5") as file:
        return PLOT["draw"](PLOT["Result"](file, "/result", slice_text), PLOT["Style"](**style)).axes


def picture(address, **style):
    return PLOT["draw_address"](address, PLOT["Style"](**style)).axes


def heights(address):
    return picture(address)[0].lines[0].get_ydata()


def cells(plot):
    mesh = plot.collections[0]
    return mesh.get_array().reshape(np.subtract(mesh.get_coordinates().shape[:2], 1))


def test_a_psd_is_lines_in_decibels_over_rising_frequencies():
    save("in.h5", noise((2000, 20)))
    (plot,) = draw("psd in.h5 --axis 0 --segment 64 --sample-rate 640", ":,3:")
    assert (plot.get_xlabel(), plot.get_ylabel(), len(plot.lines)) == ("frequency", "power (dB)", 8)
    x, y = plot.lines[1].get_data()
    assert plot.lines[1].get_label() == "item 4"
    np.testing.assert_allclose(x, np.arange(-320, 320, 10))
    np.testing.assert_allclose(y, 10 * np.log10(np.fft.fftshift(load()[:, 4])), rtol=1e-6)


def test_a_long_spectrogram_is_averaged_down_with_time_across():
    save("in.h5", noise((2, 16 * 2400), "f4"))
    plot, bar = draw("spectrogram in.h5 --segment 16 --overlap 0 --sample-rate 1", "1", decibels=False)
    assert (plot.get_xlabel(), plot.get_ylabel(), bar.get_ylabel()) == ("time", "frequency", "power")
    assert plot.get_xlim() == (0, 16 * 2400)
    np.testing.assert_allclose(cells(plot), load()[1].reshape(1200, 2, 9).mean(1).T, rtol=1e-6)


@pytest.mark.parametrize("option", ["", "--split"])
def test_cross_spectra_show_the_channels_that_share_a_tone(option):
    save("in.h5", noise((3, 5000), "f4") + np.outer([9, 0, 9], np.sin(np.pi / 2 * np.arange(5000))))
    powers, coherence, _ = draw(f"csd in.h5 --segment 32 {option}")
    assert (len(powers.lines), coherence.get_title()) == (3, "at frequency 0.25")
    assert cells(coherence).round().tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 1]]


def test_a_matrix_is_an_image_with_its_first_row_on_top():
    save("in.h5", noise((2, 9, 4), "f8"))
    plot, bar = draw("gram in.h5")
    assert (plot.yaxis_inverted(), plot.get_title(), bar.get_ylabel()) == (True, "item 0", "value")
    np.testing.assert_array_equal(cells(plot), load()[0])


@pytest.mark.parametrize(
    ("command", "label", "scale"), [("svd", "singular value", "log"), ("eigh", "eigenvalue", "linear")]
)
def test_values_are_a_line_for_each_matrix(command, label, scale):
    save("in.h5", noise((20, 12, 12)))
    (plot,) = draw(f"{command} in.h5")
    assert (plot.get_ylabel(), plot.get_yscale(), len(plot.lines)) == (label, scale, 8)
    np.testing.assert_array_equal(plot.lines[2].get_ydata(), load()[2])


def test_ragged_items_are_a_line_each():
    save("in.h5", noise(30))
    save("in.h5", [0, 10, 10, 30], "offsets")
    lists = np.array([noise(n) for n in (10, 0, 20)], h5py.vlen_dtype("c8"))
    save("in.h5", lists, "lists")
    for words in ["in.h5:/x --offsets in.h5:/offsets", "in.h5:/lists"]:
        assert [len(line.get_xdata()) for line in draw(f"fft {words}")[0].lines] == [10, 0, 20]


def save_map(latitudes):
    with h5py.File("in.h5", "w") as file:
        file["x"] = np.add.outer(np.zeros(12), latitudes)
        file["x"].attrs.update(long_name="warmth", units="K")
        for axis, (name, values) in enumerate({"lon": np.arange(12.0), "lat": latitudes}.items()):
            file[name] = values
            file[name].make_scale(name)
            file["x"].dims[axis].attach_scale(file[name])
        file["lat"].attrs["units"] = "degrees_north"


@pytest.mark.parametrize("step", [1, -1])
def test_north_is_up_however_a_map_is_stored(step):
    save_map(np.arange(0.0, 90, 10)[::step])
    stored, bar = picture("in.h5:/x")
    for plot in stored, draw("eval x x=in.h5:/x")[0]:
        assert (plot.get_xlabel(), plot.get_ylabel(), plot.get_ylim()) == (
            "lon",
            "lat (degrees_north)",
            (-5, 85),
        )
        assert cells(plot)[:, 0].tolist() == list(range(0, 90, 10))
    assert bar.get_ylabel() == "warmth (K)"


@pytest.mark.parametrize(
    "command", ["rfft", "fft", "fft --shift", "rfft --length 128", "fft --axes=-1 --keep power"]
)
def test_a_transform_has_a_frequency_axis(command):
    save("in.h5", 2 + np.cos(np.pi / 4 * np.arange(64)))
    (plot,) = draw(f"{command} in.h5", decibels=False)
    x, y = plot.lines[0].get_data()
    assert plot.get_xlabel() == "frequency (cycles per sample)"
    assert (x[y.argmax()], x[x > 0.1][y[x > 0.1].argmax()]) == (0, 0.125)


def test_a_transform_of_two_axes_has_zero_in_the_middle():
    save("in.h5", np.ones((2, 10, 12)))
    plot, _ = draw("fft in.h5 --axes -2,-1", decibels=False)
    assert (np.argwhere(cells(plot)).tolist(), plot.yaxis_inverted()) == ([[5, 6]], False)


def test_a_spectrum_of_a_wide_range_has_no_floor():
    save("in.h5", np.fft.irfft(np.logspace(0, -9, 257)))
    (plot,) = draw("rfft in.h5")
    np.testing.assert_allclose(plot.lines[0].get_ydata(), np.linspace(0, -180, 257), atol=1e-4)
    assert plot.get_ylim()[0] < -180


def test_phase_logarithms_and_limits(plot_main):
    save("in.h5", np.eye(16)[1])
    (plot,) = draw("rfft in.h5", phase=True, log="x", xlim=(0.1, None), ylim=(-4, 1))
    np.testing.assert_allclose(plot.lines[0].get_ydata()[:8], -np.pi / 8 * np.arange(8), atol=1e-12)
    assert (plot.get_xscale(), plot.get_xlim()[0], plot.get_ylim()) == ("log", 0.1, (-4, 1))
    save("in.h5", noise(2000, "f4"), "long")
    plot, _ = draw("spectrogram in.h5:/long --segment 64", log="y", clim=(-20, 0))
    assert (plot.get_ylim()[0], plot.collections[0].get_clim()) == (1 / 128, (-20, 0))
    plot_main("out.h5", "--clim", "-20,", "-o", "out.png")
    assert Path("out.png").exists()


@pytest.fixture
def plot_main(monkeypatch):
    def call(*words):
        monkeypatch.setattr(sys, "argv", ["h5crunch-plot", *words])
        PLOT["main"]()

    return call


def test_the_script_writes_a_png_with_the_python_of_the_system():
    save("in.h5", noise((4, 30, 20), "f4"), attrs={"scale_factor": 2, "valid_min": -1})
    subprocess.run([ROOT / "scripts" / "plot", "in.h5[1,::2]", "-o", "out.png"], check=True)
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("address", "word"),
    [
        ("in.h5", "name one of /x, /y"),
        ("in.h5:/text", "no numbers"),
        ("in.h5:/x[4]", "(4, 30, 20)"),
        ("in.h5:/x[:0]", "no line"),
        ("in.h5:/\x1b[2J\udce9", r"/\x1b[2J\xe9 is not a dataset"),
    ],
)
def test_the_script_says_why_it_cannot_draw(address, word, plot_main, capsys):
    save("in.h5", noise((4, 30, 20)))
    save("in.h5", noise(4), "y")
    save("in.h5", [b"a", b"b"], "text")
    with pytest.raises(SystemExit, match="2"):
        plot_main(address, "-o", "out.png")
    assert word in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "shown"), [("$a_$", "$a_$"), ("a[1]", "a[1]"), ("caf\udce9\x1b", r"caf\xe9\x1b")]
)
def test_names_of_files_datasets_and_axes_stay_text(name, shown):
    x = noise((3, 20), "f8")
    with h5py.File(name, "w") as file:
        file["a"], file["result"], file[os.fsencode(name)] = -x, 2 * x, x
        h5py.h5ds.set_label(file[os.fsencode(name)].id, 1, os.fsencode(name))
    for address, first in [
        (name, 2 * x[0]),
        (f"{name}[2]", 2 * x[2]),
        (f"{name}:/{name}[1]", x[1]),
        (f"{name}:/{name}", x[0]),
    ]:
        figure = PLOT["draw_address"](address, PLOT["Style"]())
        np.testing.assert_array_equal(figure.axes[0].lines[0].get_ydata(), first)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig("out.svg")
    assert {shown, f"{shown}:/{shown}"} <= set(ElementTree.parse("out.svg").getroot().itertext())


def test_a_title_stays_text(plot_main):
    save("in.h5", noise(5), "result")
    plot_main("in.h5", "--title", "from $5_$ \udce9", "-o", "out.svg")
    assert r"from $5_$ \xe9" in Path("out.svg").read_text()


def test_a_dimension_without_values_is_drawn_by_index():
    with h5py.File("in.h5", "w") as file:
        file["x"] = noise((2, 20), "f8")
        for axis, name in enumerate(["time", "sample"]):
            scale = file.create_dataset(name, file["x"].shape[axis : axis + 1], "f4")
            scale.make_scale("This is a netCDF dimension but not a netCDF variable.        20")
            file["x"].dims[axis].attach_scale(scale)
            file["x"].dims[axis].label = name
    (plot,) = picture("in.h5:/x")
    assert (plot.get_xlabel(), plot.lines[0].get_xdata().tolist()) == ("sample", list(range(20)))


@pytest.mark.parametrize(
    ("dtype", "fill", "attributes"),
    [
        ("i2", -32768, {"scale_factor": 0.01, "add_offset": 273.15}),
        ("i2", None, {"scale_factor": np.float32(0.5), "missing_value": np.int16([-100, 7])}),
        ("i2", None, {"add_offset": 10.0, "valid_range": np.int16([-1, 100])}),
        ("i1", -1, {"_Unsigned": "true", "scale_factor": 2.0, "valid_min": np.int8(7)}),
        ("f4", None, {"valid_max": np.float32(99)}),
        ("f4", -100, {}),
    ],
)
def test_packed_values_and_gaps_are_drawn_as_netcdf4_reads_them(dtype, fill, attributes):
    """The last value is never written."""
    with netCDF4.Dataset("in.nc", "w") as file:
        file.createDimension("time", 7)
        time = file.createVariable("time", "i2", "time")
        time.scale_factor = 0.25
        time[:] = np.arange(7) / 2
        x = file.createVariable("x", dtype, "time", fill_value=fill)
        x[:6] = [-100, -1, 0, 7, 100, 120]
        x.setncatts(attributes)
    with netCDF4.Dataset("in.nc") as file:
        expected = file["x"][:].astype(float).filled(np.nan)
    assert 0 < np.isnan(expected).sum() < 6
    np.testing.assert_allclose(picture("in.nc")[0].lines[0].get_data(), [np.arange(7) / 2, expected])


@pytest.mark.parametrize(
    ("stored", "attributes", "expected"),
    [
        (np.float32([1, -9999]), {"missing_value": "-9999"}, [1, np.nan]),
        (np.float32([0.1, 0.2]), {"valid_max": 0.1}, [0.1, np.nan]),
        (np.int16([500, 3000]), {"scale_factor": 0.1, "valid_range": np.float32([0, 100])}, [50, np.nan]),
        (np.int16([1000, 0]), {"conversion": 1.95e-7, "offset": 1e-3}, [1.195e-3, 1e-3]),
        (np.int16([1000, 0]), {"offset": 5}, [1000, 0]),
        (np.array([True, False]), {}, [1, 0]),
    ],
)
def test_attributes_mean_what_they_mean_to_h5crunch(stored, attributes, expected):
    save("in.h5", stored, attrs=attributes)
    np.testing.assert_allclose(heights("in.h5"), expected, rtol=1e-6)


def test_each_channel_of_nwb_has_its_own_conversion():
    x = save(
        "in.h5", np.arange(60, dtype="i2").reshape(20, 3), "s/data", {"conversion": 0.5, "unit": "volts"}
    )
    save("in.h5", np.float32([1, 2, 4]), "s/channel_conversion", {"axis": 1})
    (plot,) = picture("in.h5:/s/data[2:,1:]")
    assert plot.get_ylabel() == "value (volts)"
    np.testing.assert_array_equal([line.get_ydata() for line in plot.lines], (x * [0.5, 1, 2])[2:, 1:].T)


@pytest.mark.parametrize("what", ["dataset1/data1/what", "dataset1/what"])
def test_a_radar_sweep_is_unpacked_by_its_group(what):
    save("in.h5", np.uint8([100, 255]), "dataset1/data1/data")
    with h5py.File("in.h5", "a") as file:
        file.create_group(what).attrs.update(gain=0.5, offset=-40.0, nodata=255.0)
    np.testing.assert_array_equal(heights("in.h5"), [10, np.nan])


def test_gaps_do_not_grow_when_an_image_is_averaged_down():
    x = np.tile(np.int16([4, -1]), (10, 1200))
    x[:, :2] = -1
    save("in.h5", x, attrs={"_FillValue": np.int16(-1), "scale_factor": 0.5})
    np.testing.assert_array_equal(cells(picture("in.h5")[0]).filled(0), [[0] + [2] * 1199] * 10)


@pytest.mark.parametrize("points", [2, 3, 8, 9])
@pytest.mark.parametrize(
    ("dtype", "options"), [("i1", "--split"), ("f8", "--window in.h5:/w"), ("f4", "--axes 0,1")]
)
def test_an_rfft_ends_at_the_frequency_that_its_length_gives(points, dtype, options):
    save("in.h5", noise((3, points + 1), dtype))
    save("in.h5", np.ones(points), "w")
    (plot,) = draw(f"rfft in.h5:/x[:,1:] {options}", "0")
    np.testing.assert_allclose(plot.lines[0].get_xdata(), np.fft.rfftfreq(points))


def test_merged_shards_keep_their_frequencies_and_their_decibels():
    x = save("a --length 4.h5", noise((9, 3), "f8"))
    for i in range(2):
        run(f"rfft 'a --length 4.h5' --axis 0 --keep power --shard {i}/2 -o {i}.h5")
    (plot,) = draw("merge 0.h5 1.h5")
    expected = [np.fft.rfftfreq(9), 20 * np.log10(abs(np.fft.rfft(x[:, 0])))]
    np.testing.assert_allclose(plot.lines[0].get_data(), expected)


def test_an_rfft_of_unknown_lengths_is_drawn_by_bin():
    save("in.h5", noise(17, "f4"))
    save("in.h5", [0, 9, 17], "offsets")
    (plot,) = draw("rfft in.h5:/x --offsets in.h5:/offsets")
    assert (plot.get_xlabel(), plot.lines[0].get_xdata().tolist()) == ("bin", [0, 1, 2, 3, 4])


@pytest.mark.parametrize("command", ["fft in.h5:/x --split", "svd in.h5:/x", "eval 'y = 2 * x' x=in.h5:/x"])
def test_the_only_result_of_a_file_needs_no_name(command):
    save_map(np.arange(5.0))
    run(f"{command} -o in.h5:/a/b --append")
    named = "in.h5:/a/b/y" if "eval" in command else "in.h5:/a/b"
    np.testing.assert_array_equal(heights("in.h5"), heights(named))


def test_auxiliary_variables_are_not_taken_for_the_data():
    x = save("in.h5", noise(4, "f8"), attrs={"coordinates": "lat"})
    save("in.h5", np.arange(4.0), "lat", {"bounds": "lat_bounds"})
    save("in.h5", np.zeros((4, 2)), "lat_bounds")
    np.testing.assert_array_equal(heights("in.h5"), x)


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("address", ["in.h5[:,1::2]", "in.h5:/entry/data[:,1::2]"])
def test_a_nexus_signal_is_drawn_over_its_axes(address, is_old):
    marks = {"signal": "1", "axes": "angle:flight"} if is_old else {}
    x = save("in.h5", noise((10, 20), "f8"), "entry/data/counts", marks)
    save("in.h5", 10.0 * np.arange(10), "entry/data/angle", {"units": "degrees"})
    save("in.h5", np.arange(21.0), "entry/data/flight")
    with h5py.File("in.h5", "a") as file:
        marks = {} if is_old else {"signal": "counts", "axes": ["angle", "flight"]}
        file["entry/data"].attrs.update(marks, NX_class="NXdata")
    plot, _ = picture(address)
    assert (plot.get_xlabel(), plot.get_xlim()) == ("flight", (0.5, 20.5))
    assert (plot.get_ylabel(), plot.get_ylim()) == ("angle (degrees)", (-5, 95))
    np.testing.assert_array_equal(cells(plot), x[:, 1::2])


@pytest.mark.parametrize("command", ["spectrogram in.h5[0] --segment 16", "rfft in.h5 --axes 0,1"])
def test_an_image_with_a_logarithmic_axis_keeps_its_decibels(command):
    save("in.h5", noise((12, 200), "f4"))
    (linear, _), (plot, bar) = draw(command), draw(command, log="y")
    assert (plot.get_yscale(), bar.get_ylabel()[-4:]) == ("log", "(dB)")
    np.testing.assert_array_equal(cells(plot), cells(linear))


@pytest.mark.parametrize("which", ["x", "y"])
def test_a_square_matrix_with_a_logarithmic_axis_is_not_squeezed_to_a_line(which):
    save("in.h5", noise((5, 100), "f4"))
    plot, _ = draw("gram in.h5", log=which)
    assert min(plot.get_position().size) > 0.5
