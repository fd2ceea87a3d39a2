"""Files from other people's instruments and programs, in the folder that H5CRUNCH_REAL_DATA names."""

import os
import shlex
import shutil
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
from program import ROOT, assert_close, compute, load, refused, report, run, wide
from programs import CLIMATE, by_python
from spectra import assert_agrees, by_scipy

FOLDER = Path(os.environ.get("H5CRUNCH_REAL_DATA", "missing")).resolve()
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="H5CRUNCH_REAL_DATA names no folder")
gpu = pytest.mark.gpu


def values(address):
    file, name = address.split(":")
    x = load(FOLDER / file, name)
    return wide(x[x.dtype.names[0]]) + 1j * x[x.dtype.names[1]] if x.dtype.names else wide(x)


@pytest.mark.parametrize(
    ("address", "axis"),
    [
        pytest.param("hera-visibilities.uvh5:/Data/visdata", 1, marks=gpu),
        pytest.param("neutron-chopper.nxs:/entry/data/data", 1, marks=gpu),
        ("radio-iq.h5:/rf_data", 0),
        ("microphones.h5:/MicrophoneData/microphoneDataPa", 0),
        ("matlab-gzip.mat:/var1", 0),
        ("matlab-complex.mat:/imaginary", 0),
        ("matlab-small.mat:/a2x2x2", 2),
        *[(f"h5py-complex.h5:/{order}c{size}", 0) for order in ["", "<", ">"] for size in [8, 16]],
        *[
            (f"filters.h5:/{name}", 1)
            for name in [
                "all",
                "alloc_time_early",
                "chunked",
                "compact",
                "contiguous",
                "deflate",
                "fletcher32",
                "nbit",
                "scaleoffset",
                "shuffle",
                "szip",
            ]
        ],
    ],
)
def test_a_transform_agrees_with_numpy(address, axis):
    result = compute(f"fft '{FOLDER / address}' --axes {axis} --verify")
    assert_close(result, np.fft.fft(values(address), axis=axis), axis)


@gpu
def test_stray_values_overflow_a_gram_matrix_in_single_precision_alone():
    address = "ata-visibilities.uvh5:/Data/visdata"
    assert "--precision double" in run(f"gram {FOLDER / address} -o single.h5").stderr
    a = values(address)
    assert_close(
        compute(f"gram {FOLDER / address} --precision double --verify"), a.conj().swapaxes(1, 2) @ a, (1, 2)
    )


@gpu
def test_a_matlab_matrix_serves_a_batch_of_vectors():
    a, x = "matlab-gzip.mat:/var1", "matlab-gzip.mat:/var2"
    assert_close(compute(f"gemv {FOLDER / a} {FOLDER / x} --row-major --verify"), values(x) @ values(a).T)
    assert_close(compute(f"gemv {FOLDER / a} {FOLDER / x} --column-major"), values(x) @ values(a))


def test_split_complex_data_is_joined():
    real, imag = "microphones.h5:/CsmBuild/frfReal", "microphones.h5:/CsmBuild/frfImaginary"
    exact = np.fft.fft(values(real) + 1j * values(imag), axis=0)
    assert_close(compute(f"fft {FOLDER / real} --imag {FOLDER / imag} --axes 0"), exact, 0)


def test_the_gap_in_a_radio_recording_is_counted_and_can_be_zeroed():
    address = "radio-iq.h5:/rf_data"
    assert "1 gap" in run(f"fft {FOLDER / address} --axes 0 --gaps zero -o out.h5").stderr
    x = values(address)
    x[0] = 0
    assert_close(load(), np.fft.fft(x, axis=0), 0)


@gpu
def test_the_cross_spectra_of_a_microphone_array_agree_with_scipy():
    address = "microphones.h5:/MicrophoneData/microphoneDataPa"
    result = compute(f"csd {FOLDER / address} --axis 0 --segment 128 --sample-rate 48000")
    assert_agrees(result, by_scipy("csd", values(address), 0, 1, nperseg=128, fs=48000)[0])


@gpu
def test_the_power_of_a_radio_recording_agrees_with_scipy():
    address = "radio-iq.h5:/rf_data"
    x = values(address)
    x[0] = 0
    result = compute(f"psd {FOLDER / address} --axis 0 --segment 1000 --gaps zero")
    assert_agrees(result, by_scipy("psd", x, 0, nperseg=1000)[0])


def test_a_blosc_dataset_is_read():
    pytest.importorskip("hdf5plugin")
    assert_close(compute(f"fft {FOLDER}/blosc.h5"), np.fft.fft(values("blosc.h5:/dset")))


@pytest.mark.parametrize(
    ("address", "word"),
    [
        ("filters.h5:/myfilter", "HDF5_PLUGIN_PATH"),
        ("filters.h5:/external", "ext1.bin"),
        ("matlab-small.mat:/empty", "empty"),
        ("matlab-small.mat:/string", "text"),
        ("mri-ismrmrd.h5:/dataset/data", "--field"),
    ],
)
def test_what_cannot_be_read_is_explained(address, word):
    refused(f"fft {FOLDER / address} -o out.h5", address, word)
    assert word in run(f"info {FOLDER / address}").stdout


def test_native_complex_numbers_are_read_or_the_library_is_named():
    address = FOLDER / "native-complex.h5:/DatasetFloatComplex"
    if not report(f"info {address}")["datasets"][0]["readable"]:
        refused(f"fft {address} -o out.h5", "newer", "HDF5 2.0")
        return
    # This Python's h5py may be too old for the file. `h5dump -p` shows where the numbers are.
    x = np.fromfile(FOLDER / "native-complex.h5", ">c8", 100, offset=2048).reshape(10, 10)
    assert_close(compute(f"fft {address}"), np.fft.fft(wide(x)))


@pytest.mark.parametrize(("address", "gaps"), [("scatterometer.nc:/azi_angle_trip", 12)])
def test_gaps_are_those_that_netcdf4_masks(address, gaps):
    file, name = address.split(":")
    with netCDF4.Dataset(FOLDER / file) as opened:
        x = opened[name][:]
    assert np.ma.count_masked(x) >= gaps
    warning = run(f"fft {FOLDER / address} --axes -1 --gaps zero -o out.h5").stderr
    assert f"has {np.ma.count_masked(x)} gaps" in warning
    assert_close(load(), np.fft.fft(wide(x.filled(0))))


def test_info_lists_every_file():
    files = [path for path in FOLDER.iterdir() if path.suffix in {".h5", ".uvh5", ".nxs", ".mat"}]
    assert files
    for path in files:
        assert report(f"info {path}")["datasets"]


@gpu
def test_mri_readouts_are_ragged_pairs_in_a_field():
    run(f"ifft {FOLDER}/mri-ismrmrd.h5:/dataset/data --field data --pairs --centered --verify -o out.h5")
    with h5py.File(FOLDER / "mri-ismrmrd.h5") as file:
        readouts = file["dataset/data"]["data"]
    for result, readout in zip(load(), readouts, strict=True):
        assert_close(result, np.fft.fftshift(np.fft.ifft(np.fft.ifftshift(wide(readout.view("c8"))))))


@gpu
def test_a_program_makes_the_image_of_mri_readouts():
    text = "a = (0, 1); abs(fftshift(ifft2(ifftshift(k, a)), a))"
    run(f"eval '{text}' k={FOLDER}/mri-ismrmrd.h5:/dataset/data --field data --pairs --verify -o out.h5")
    with h5py.File(FOLDER / "mri-ismrmrd.h5") as file:
        k = np.stack(file["dataset/data"]["data"]).view("c8")
    assert_close(load(), by_python(text, {"k": wide(k)})["result"], axes=(0, 1))


@gpu
def test_a_climate_record_has_its_covariance_and_a_trend_wherever_it_has_no_gap():
    x = values("cmip6-nitrogen.nc:/noy")
    x[x > 1e19] = np.nan
    assert (
        report(f"eval {shlex.quote(CLIMATE)} x={FOLDER}/cmip6-nitrogen.nc:/noy --verify -o out.h5")["failed"]
        == 0
    )
    expected = by_python(CLIMATE, {"x": x})
    assert 0 < np.isnan(expected["trend"]).sum() < 200
    for name in ["covariance", "trend"]:
        np.testing.assert_allclose(
            load(name=name), expected[name], atol=1e-5 * np.nanmax(abs(expected[name]))
        )


def test_a_climate_file_keeps_its_variables_when_a_spectrum_is_appended():
    shutil.copyfile(FOLDER / "cmip6-nitrogen.nc", "a.nc")
    run("psd a.nc:/noy --axis 0 --segment 8 -o a.nc:/power --append")
    with netCDF4.Dataset(FOLDER / "cmip6-nitrogen.nc") as old, netCDF4.Dataset("a.nc") as new:
        assert set(new.variables) == {*old.variables, "power", "power_frequency"}
        assert all(new[name].dimensions == old[name].dimensions for name in old.variables)


MATCHED_FILTER = ROOT / "examples" / "programs" / "matched_filter.py"


@gpu
def test_a_matched_filter_finds_gw150914():
    inputs = f"x={FOLDER}/ligo-hanford.h5:/strain/Strain t={FOLDER}/ligo-template.h5:/template"
    run(f"eval -f {MATCHED_FILTER} {inputs} --precision double --verify -o out.h5")
    assert (round(load(name="peak"), 1), round(load(name="when"), 2)) == (18.8, 16.44)
    arrays = {"x": values("ligo-hanford.h5:/strain/Strain"), "t": values("ligo-template.h5:/template")}
    assert load(name="peak") == pytest.approx(by_python(MATCHED_FILTER.read_text(), arrays)["peak"], rel=1e-9)
