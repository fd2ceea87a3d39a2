"""Calls scripts/plot in this process, since starting matplotlib takes longer than drawing."""

import os
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from program import ROOT, load, noise, run, save

matplotlib = pytest.importorskip("matplotlib")
PLOT = runpy.run_path(str(ROOT / "scripts" / "plot"))


def draw(command, slice_text="", **style):
    run(f"{command} -o out.h5 --force")
    with h5py.File("out.h5") as file:
        return PLOT["draw"](PLOT["Result"](file, "/result", slice_text), PLOT["Style"](**style)).axes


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
    plot, bar = draw("spectrogram in.h5 --segment 16 --overlap 0", "1", decibels=False)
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
    stored, bar = PLOT["draw_address"]("in.h5:/x", PLOT["Style"]()).axes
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


def test_the_script_writes_a_png():
    save("in.h5", noise((4, 30, 20)))
    subprocess.run([ROOT / "scripts" / "plot", "in.h5:/x[1,::2]", "-o", "out.png"], check=True)
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("address", "word"),
    [
        ("in.h5", "/result is not a dataset"),
        ("in.h5:/x[4]", "(4, 30, 20)"),
        ("in.h5:/x[:0]", "no line"),
        ("in.h5:/\x1b[2J\udce9", r"/\x1b[2J\xe9 is not a dataset"),
    ],
)
def test_the_script_says_why_it_cannot_draw(address, word, plot_main, capsys):
    save("in.h5", noise((4, 30, 20)))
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
    (plot,) = PLOT["draw_address"]("in.h5:/x", PLOT["Style"]()).axes
    assert (plot.get_xlabel(), plot.lines[0].get_xdata().tolist()) == ("sample", list(range(20)))
