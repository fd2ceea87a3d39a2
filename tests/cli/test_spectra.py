import signal

import h5py
import numpy as np
import pytest
import scipy.signal
from program import TYPES, assert_same_bits, compute, declare, load, noise, refused, report, run, save, seeds
from spectra import assert_agrees, by_scipy

gpu = pytest.mark.gpu
COMMANDS = ["psd", "spectrogram", "csd"]


def assert_scales(scales, path="out.h5", name="result", parts=("",)):
    with h5py.File(path) as file:
        for part in parts:
            dimensions = file[name + part].dims
            assert all(len(dimension) == 1 for dimension in dimensions)
            assert sum(bool(dimension.label) for dimension in dimensions) == len(scales)
            for (label, axis), exact in scales.items():
                scale = dimensions[axis][label]
                assert (scale.name, scale.dtype, dimensions[axis].label) == (f"/{name}_{label}", "f8", label)
                np.testing.assert_allclose(scale[()], exact, rtol=1e-15)


@pytest.mark.parametrize("seed", seeds(24, on_gpu=8))
@pytest.mark.parametrize("command", COMMANDS)
def test_any_options_agree_with_scipy(command, seed):
    rng = np.random.default_rng(seed)
    segment = int(rng.choice([2, 7, 16, 64, 100, 131, 256, 1000, 1024]))
    options = {
        "nperseg": segment,
        "noverlap": int(rng.choice([0, segment // 2, rng.integers(segment), segment - 1])),
        "nfft": int(rng.choice([segment, segment, segment + 1, 3 * segment])),
        "window": ["hann", "hamming", "blackman", "boxcar"][rng.integers(4)],
        "fs": [1, 48000, 0.3][rng.integers(3)],
        "detrend": ["constant", False][rng.integers(2)],
        "scaling": ["density", "spectrum"][rng.integers(2)],
    }
    shape = list(rng.integers(1, 5, rng.integers(1 + (command == "csd"), 4)))
    axes = rng.permutation(len(shape))
    shape[axes[0]] = segment + rng.integers(90 * (segment - options["noverlap"]))
    x = save("in.h5", noise(shape, TYPES[seed % 4], seed) + 1)
    names = ["--segment", "--overlap", "--length", "--window", "--sample-rate", "--detrend", "--scaling"]
    words = " ".join(
        f"{name} {'none' if value is False else value}"
        for name, value in zip(names, options.values(), strict=True)
    )
    words += f" --axis {axes[0]}" + f" --channel-axis {axes[-1]}" * (command == "csd")
    result = compute(f"{command} in.h5 {words} --verify")
    exact, scales = by_scipy(command, x, axes[0], axes[-1], **options)
    assert result.real.dtype == x.real.dtype
    assert_agrees(result, exact)
    assert_scales(scales)


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "c16"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_linear_trend_is_taken_from_each_segment(command, dtype):
    x = save("in.h5", noise((3, 5000), dtype) + np.arange(5000, dtype=dtype) / 16)
    result = compute(f"{command} in.h5 --detrend linear --window tukey,0.25 --verify")
    assert_agrees(result, by_scipy(command, x, detrend="linear", window=("tukey", 0.25))[0])


@pytest.mark.parametrize(
    ("shape", "axis", "dtype"),
    [
        pytest.param((400_000,), 0, "f4", marks=gpu),
        ((3, 9000), 1, "c16"),
        ((9100, 2), 0, "f8"),
        ((300,), 0, "f8"),
    ],
)
def test_the_median_of_segments_is_welchs_however_the_job_is_cut(shape, axis, dtype):
    x = save("in.h5", noise(shape, dtype))
    command = f"psd in.h5 --axis {axis} --average median --sample-rate 50"
    whole = compute(f"{command} --verify")
    exact, scales = by_scipy("psd", x, axis, average="median", fs=50)
    assert_agrees(whole, exact)
    assert_scales(scales)
    for i in range(2):
        run(f"{command} --memory 1M --shard {i}/2 -o part{i}.h5")
    run("merge part0.h5 part1.h5 -o out.h5 --force")
    assert_same_bits(load(), whole)
    assert_scales(scales)


@pytest.mark.parametrize(
    ("window", "message"),
    [
        ("kaiser", "needs its beta"),
        ("hann,2", "takes no parameter"),
        ("tukey,x", "--window"),
        ("gaussian,0", "can't have 0"),
        ("gaussian,1e-9 --segment 7", "all zeros"),
    ],
)
def test_a_window_with_a_wrong_parameter_is_refused(window, message):
    save("in.h5", noise(300))
    refused(f"psd in.h5 --window {window} -o out.h5", message)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("command", COMMANDS)
def test_the_defaults_are_scipys_and_integers_work_in_single_precision(command, axis):
    x = save("in.h5", np.moveaxis(noise((3, 5000), "f8") * 500, 1, axis).astype("i2"))
    result = compute(f"{command} in.h5" + " --axis 0" * (axis == 0))
    assert result.real.dtype == np.float32
    assert_agrees(result, by_scipy(command, x, axis, 1 - axis)[0])


@pytest.mark.parametrize(
    ("segment", "dtype"),
    [
        (1, "f8"),
        (4096, "f4"),
        (8192, "c16"),
        pytest.param(10007, "f4", marks=gpu),
        pytest.param(1 << 16, "c8", marks=gpu),
        (100_000, "f8"),
    ],
)
@pytest.mark.parametrize("command", COMMANDS)
def test_segments_of_any_length_agree_with_scipy(command, segment, dtype):
    x = save("in.h5", noise((2, 3 * segment + 5), dtype))
    result = compute(f"{command} in.h5 --segment {segment} --verify" + " --detrend none" * (segment == 1))
    assert_agrees(result, by_scipy(command, x, nperseg=segment, detrend=segment > 1 and "constant")[0])


@pytest.mark.parametrize("channels", [1, 8, pytest.param(33, marks=gpu), pytest.param(64, marks=gpu)])
def test_a_cross_spectral_matrix_is_exactly_hermitian(channels):
    x = save("in.h5", noise((700, channels), "f4"))
    result = compute("csd in.h5 --axis 0 --segment 32 --verify")
    assert_agrees(result, by_scipy("csd", x, 0, 1, nperseg=32)[0])
    assert np.array_equal(result, result.conj().swapaxes(1, 2))


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "c8"])
@pytest.mark.parametrize("command", COMMANDS)
def test_an_offset_of_a_thousand_times_the_spread_is_taken_away(command, dtype):
    x = save("in.h5", noise((2, 20_000), dtype) + 1000)
    for segment in [256, 4000]:
        result = compute(f"{command} in.h5 --segment {segment} --verify")
        assert_agrees(result, by_scipy(command, x, nperseg=segment)[0], 1e-3)


@pytest.mark.parametrize("value", [0, 0.1])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_constant_signal_has_no_power(command, value):
    save("in.h5", np.full((2, 3000), value, "f4"))
    assert np.abs(compute(f"{command} in.h5 --segment 100 --verify")).max() < 1e-12


def test_a_nan_spoils_only_the_segments_that_hold_it():
    x = noise((3, 2000), "f4")
    save("in.h5", x, "clean")
    x[1, 1000] = np.nan
    save("in.h5", x)
    for command, spoiled in [("psd", [1]), ("spectrogram", (1, [6, 7]))]:
        clean, result = compute(f"{command} in.h5:/clean"), compute(f"{command} in.h5:/x --verify")
        assert np.isnan(result[spoiled]).all()
        result[spoiled] = clean[spoiled]
        assert_same_bits(result, clean)


@gpu
def test_a_recording_of_2_to_the_28_samples_loses_no_accuracy():
    """It repeats one chunk, so SciPy needs only one period and the segment that wraps around."""
    period, periods = 1 << 20, 1 << 8
    x = (noise(period, "f8") * 20 + 30 * np.sin(0.3 * np.arange(period))).astype("i1")
    with h5py.File("in.h5", "w") as file:
        file["period"] = x
        layout = h5py.VirtualLayout((periods * period,), "i1")
        for first in range(0, periods * period, period):
            layout[first : first + period] = h5py.VirtualSource(".", "period", x.shape)
        file.create_virtual_dataset("x", layout)
    power = by_scipy("spectrogram", np.append(x, x[:128]))[0]
    exact = (periods * power.sum(0) - power[-1]) / (periods * len(power) - 1)
    assert_agrees(compute("psd in.h5:/x --memory 16M"), exact)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_window_dataset_sets_the_segment(command):
    x = save("in.h5", noise((2, 2000), "f4"))
    window = save("in.h5", scipy.signal.windows.flattop(90), "w")
    result = compute(f"{command} in.h5:/x --window in.h5:/w --verify")
    assert result.real.dtype == np.float32
    assert_agrees(result, by_scipy(command, x, window=window, nperseg=90)[0])


@pytest.mark.parametrize("chunks", [None, (1000, 1), (1 << 14, 2), (300_000, 3)])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_recording_larger_than_the_memory_keeps_its_bits_and_counts_each_gap_once(command, chunks):
    x = (noise((300_032, 3), "f8") * 500).astype("i2")
    x[::64, 1] = 9999
    save("in.h5", x, chunks=chunks, compression=chunks and 1, attrs={"_FillValue": np.int16(9999)})
    job = f"{command} in.h5 --axis 0 --segment 16 --overlap 12 --gaps zero"
    whole = compute(job)
    for threads in [1, 4]:
        facts = report(f"{job} --memory 1M --threads {threads} -o out.h5 --force")
        assert int(facts["slabs"].split()[0]) > 3
        assert facts["gaps"] == (x == 9999).sum()
        assert_same_bits(load(), whole)


@pytest.mark.parametrize(
    "command", [pytest.param("psd", marks=gpu), "spectrogram", pytest.param("csd", marks=gpu)]
)
def test_one_recording_goes_on_from_the_middle(command):
    x = save("in.h5", noise((400_000, 2), "f4"))
    job = f"{command} in.h5 --axis 0 --segment 16"
    run(f"{job} -o whole.h5")
    run(
        f"{job} --memory 1M --threads 1 -o out.h5",
        75,
        fault=f"read 1 delay 300; read 4 signal {signal.SIGTERM:d}",
    )
    facts = report(f"{job} --memory 3M --resume --verify -o out.h5")
    assert 0 < facts["bytes_reused"] < facts["bytes_out"]
    run("diff out.h5 whole.h5")
    assert_scales(by_scipy(command, x, 0, 1, nperseg=16)[1])
    assert report(f"{job} --resume -o out.h5").keys() == facts.keys()


@pytest.mark.parametrize(
    ("command", "shape"),
    [
        ("psd", (5, 900)),
        ("psd", (900,)),
        ("spectrogram", (900,)),
        ("spectrogram", (6, 900)),
        ("spectrogram", (400,)),
        ("csd --split", (4, 2, 900)),
    ],
)
def test_scales_survive_shards_and_every_way_of_writing(command, shape):
    x = save("in.h5", noise(shape, "f4"))
    scales = by_scipy(command.split()[0], x, fs=50)[1]
    parts = ("_real", "_imag") if "--split" in command else ("",)
    job = f"{command} in.h5:/x --sample-rate 50"
    run(f"{job} -o whole.h5")
    for i in range(3):
        run(f"{job} --shard {i}/3 -o part{i}.h5")
    merge = "merge part2.h5 part0.h5 part1.h5"
    for writer in [f"{job} --compress 1", merge, f"{merge} --virtual", f"{merge} --compress 1"]:
        run(f"{writer} -o out.h5 --force")
        run("diff out.h5 whole.h5")
        assert_scales(scales, parts=parts)
    for writer in [job, f"{merge} --force", f"{job} --force --compress 1"]:
        run(f"{writer} -o out.h5:/a/b --append")
        assert_scales(scales, parts=parts)
        assert_scales(scales, name="a/b", parts=parts)


@pytest.mark.parametrize("command", COMMANDS)
def test_overlapping_slabs_of_sliced_pairs_agree_with_scipy(command):
    stored = (noise((2, 100_000, 2), "f8") * 100).astype("i2")
    stored[0, ::50, 0] = 9999
    save("in.h5", stored, chunks=(1, 7000, 2), attrs={"_FillValue": np.int16(9999)})
    facts = report(
        f"{command} in.h5:/x[:,2::3] --pairs --gaps zero --segment 32 --overlap 31 --memory 1M -o out.h5"
    )
    taken = stored[:, 2::3]
    assert int(facts["slabs"].split()[0]) > 3
    assert facts["gaps"] == (taken == 9999).sum()
    assert_agrees(
        load(), by_scipy(command, np.where(taken == 9999, 0, taken) @ [1, 1j], nperseg=32, noverlap=31)[0]
    )


def test_a_result_that_is_replaced_takes_its_scales_along():
    save("in.h5", noise(900))
    run("spectrogram in.h5:/x -o in.h5:/y --append")
    run("fft in.h5:/x -o in.h5:/y --append --force")
    assert [entry["path"] for entry in report("info in.h5")["datasets"]] == ["/x", "/y"]


@pytest.mark.parametrize(
    ("command", "shape", "result"),
    [
        ("psd", (0, 512), (0, 129)),
        ("spectrogram", (0, 512), (0, 3, 129)),
        ("csd", (0, 2, 512), (0, 129, 2, 2)),
        ("csd", (0, 512), (129, 0, 0)),
    ],
)
def test_an_empty_batch_gives_an_empty_result(command, shape, result):
    save("in.h5", noise(shape, "f4"))
    assert compute(f"{command} in.h5 --verify").shape == result
    assert len(load(name="result_frequency")) == 129


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("psd in.h5:/x --segment 301", ["in.h5:/x", "(3, 300)", "--segment"]),
        ("spectrogram in.h5:/x --axis 0", ["in.h5:/x", "--axis 1"]),
        ("psd in.h5:/x --axis 2", ["no axis 2"]),
        ("psd in.h5:/x --segment 0", ["--segment"]),
        ("psd in.h5:/x --overlap 256", ["--overlap", "256"]),
        ("psd in.h5:/x --overlap -1", ["--overlap"]),
        ("psd in.h5:/x --length 255", ["--length", "256"]),
        (f"psd in.h5:/x --length {2**27 + 1}", ["--length", str(2**27)]),
        ("psd in.h5:/x --sample-rate 0", ["--sample-rate", "positive"]),
        ("psd in.h5:/x --window parzen", ["parzen", "hann"]),
        ("psd in.h5:/x --window in.h5:/w --segment 8", ["in.h5:/w", "(4,)", "8"]),
        ("psd in.h5:/x --window in.h5:/x", ["window", "(3, 300)"]),
        ("psd in.h5:/x --window in.h5:/w", ["weight 3", "finite"]),
        ("psd in.h5:/x --window in.h5:/w[:1]", ["all zeros"]),
        ("psd in.h5:/x --window in.h5:/w[:3] --scaling spectrum", ["sums to zero"]),
        ("psd in.h5:/x --detrend cubic", ["constant, linear, none"]),
        ("psd in.h5:/x --split", ["real"]),
        ("psd in.h5:/x --channel-axis 0", ["--channel-axis"]),
        ("psd in.h5:/x --offsets in.h5:/w", ["--offsets"]),
        ("psd in.h5:/lists", ["in.h5:/lists", "ragged"]),
        ("psd in.h5:/x --memory 1K", ["needs --memory"]),
        ("csd in.h5:/x[0]", ["no axis of channels"]),
        ("csd in.h5:/x --channel-axis 1", ["both name axis 1"]),
        ("csd in.h5:/wide", ["16384", "--channel-axis"]),
    ],
)
def test_what_has_no_spectrum_is_refused(command, words):
    save("in.h5", noise((3, 300), "f4"))
    save("in.h5", [0, 1, -1, np.nan], "w")
    declare("in.h5", (2,), h5py.vlen_dtype("f4"), "lists")
    declare("in.h5", (16385, 256), name="wide", chunks=True)
    refused(f"{command} -o out.h5", *words)
