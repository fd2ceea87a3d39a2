"""Whole programs stream, and have the same bits however they are cut."""

import os
import shlex
import signal

import h5py
import numpy as np
import pytest
import xarray
from program import HAS_MPI, assert_same_bits, load, noise, refused, report, run, save, seeds
from programs import CLIMATE, assert_agrees, command_for, results

MRI = """
axes = (-2, -1)
coils = fftshift(ifft2(ifftshift(k, axes)), axes)
sqrt(sum(abs(coils) ** 2, axis=1))
"""
BEAMFORMER = """
f, S = csm(x, fs, nperseg=32)
loaded = S + 1e-3 * trace(S, axis1=-2, axis2=-1).real[:, None, None] * eye(S.shape[-1])
delay_and_sum = einsum("fig,fij,fjg->fg", conj(a), S, a).real
mvdr = 1 / sum(conj(a) * solve(loaded, a), axis=1).real
w, v = eigh(S)
music = 1 / sum(abs(v[..., :-1].conj().mT @ a) ** 2, axis=1)
"""
CORRELATOR = """
frames = sliding_window_view(x, 256, axis=-1)[:, ::64] * h
spectra = fft(frames.reshape(len(x), -1, 4, 64).sum(axis=2)).transpose(2, 1, 0)
spectra.conj().mT @ spectra
"""
# The phase of a virtual coil is free.
COMPRESSION = """
flat = solve(cholesky(cov(noise)), k.reshape(k.shape[0], k.shape[1], -1))
w, v = eigh(flat @ flat.conj().mT)
abs(v[..., ::-1][..., :2].conj().mT @ flat).reshape(k.shape[0], 2, k.shape[2], k.shape[3])
"""
CENTRING = "x - mean(x, axis=0)"

JOBS = {
    "mri": (MRI, {"k": ((400, 4, 24, 18), "c8")}, "256K", 1),
    "beamformer": (
        BEAMFORMER,
        {"x": ((4, 1_000_000), "f4"), "a": ((17, 4, 900), "c8"), "fs": 48000},
        "800K",
        1,
    ),
    "correlator": (CORRELATOR, {"x": ((2, 1_500_000), "f4"), "h": ((256,), "f4")}, "24M", 1),
    "climate": (CLIMATE, {"x": ((6000, 5, 40), "f4")}, "4M", 3),
    "compression": (COMPRESSION, {"noise": ((4, 3000), "c8"), "k": ((600, 4, 10, 12), "c8")}, "512K", 1),
    "centring": (CENTRING, {"x": ((5000, 300), "f4")}, "1M", 2),
}


def job(name):
    text, shapes, memory, passes = JOBS[name]
    inputs = {
        key: noise(*value, seed=len(key)) if isinstance(value, tuple) else value
        for key, value in shapes.items()
    }
    if name == "beamformer":
        # Without a source, nothing would determine the first eigenvector.
        inputs["x"] += inputs["x"][0]
    return text, inputs, memory, passes


def assert_same_results(actual, expected):
    assert actual.keys() == expected.keys()
    for name in expected:
        assert_same_bits(actual[name], expected[name])


@pytest.mark.gpu
@pytest.mark.parametrize("name", JOBS)
def test_a_job_streams_in_little_memory_and_keeps_its_bits(name):
    text, inputs, memory, passes = job(name)
    facts = assert_agrees(text, inputs, f"--memory {memory} --verify", tolerance=2e-4)
    assert (facts["program"], facts["passes"]) == (text, passes)
    size = sum(value.nbytes for value in inputs.values() if np.ndim(value))
    assert size * (passes - 0.01) <= facts["bytes_in"] <= size * (passes + 0.1)
    little = results()
    run(f"{command_for(text, inputs)} --threads 1 -o out.h5 --force")
    assert_same_results(results(), little)
    assert sorted(os.listdir()) == ["in.h5", "out.h5"]


def random_program(rng):
    """Every value is 24 by 24 by 24, so that any can meet any other."""
    forms = [
        "{a} + {b}.T",
        "{a} * flip({b}, {i})",
        "{a} - roll({b}, {n}, {i})",
        "{a} - mean({b}, {i}, keepdims=True)",
        "{a} @ {b}.mT / 5",
        "{a} @ {a}.mT / 5",
        "fft({a}, axis={i}, norm='ortho').real",
        "abs(fftshift(fft(ifftshift({a}, {i}), axis={i}, norm='ortho'), {i}))",
        "roll(ifft2({a} * {b}[{n}, 0], norm='ortho'), {n}, {i}).imag",
        "sin({a}) / max(abs({b}))",
        "{a}.reshape(-1, 36)[::-1].reshape(24, 24, 24)",
        "where({a} > 0, {a}, 0) + swapaxes({b}, 0, {i})",
        "concatenate([{a}[{n}:], {b}[:{n}]])",
        "pad({a}[1:] - {a}[:-1], ((1, 0), (0, 0), (0, 0)))",
        "{a} + {b}[{n}] + diagonal({b})",
        "{a} / (1 + std({b}, {i}))",
    ]
    lines, values = [], ["x"]
    for step in range(rng.integers(2, 7)):
        picks = {"a": values[-1], "b": rng.choice(values), "i": rng.integers(3), "n": rng.integers(1, 24)}
        lines.append(f"v{step} = {rng.choice(forms).format(**picks)}")
        values.append(f"v{step}")
    return "\n".join([*lines, f"first, second = {values[-1]}, sum({rng.choice(values)} ** 2, 1)"])


@pytest.mark.parametrize("seed", seeds(40, on_gpu=8))
def test_a_random_program_agrees_with_python_in_any_memory(seed):
    text, inputs = random_program(np.random.default_rng(seed)), {"x": noise((24, 24, 24), "f8", seed)}
    assert_agrees(text, inputs, "--memory 48K", tolerance=1e-10)
    little = results()
    save("chunks.h5", inputs["x"], chunks=(5, 7, 24), compression="gzip")
    run(
        f"eval {shlex.quote(text)} x=chunks.h5 --memory {['100K', '1G'][seed % 2]} --verify -o out.h5 --force"
    )
    assert_same_results(results(), little)


@pytest.mark.parametrize(
    "text",
    [
        CENTRING,
        "y = x - x.max(); top = argmax(y, 1); is_low = y.T < -4; z = fft(y)",
        "roll(x[::-1], 7, 0) / norm(x)",
    ],
)
def test_shards_of_a_program_merge_whatever_memory_each_had(text):
    command = command_for(text, {"x": noise((3000, 40), "f4")})
    run(f"{command} -o whole.h5")
    for i, memory in enumerate(["200K", "1G", "1M"]):
        run(f"{command} --shard {i}/3 --memory {memory} -o part{i}.h5")
    run("merge part0.h5 part1.h5 part2.h5 -o out.h5")
    assert_same_results(results(), results("whole.h5"))


def test_a_long_axis_is_rolled_in_little_memory():
    assert_agrees("fftshift(x)", {"x": noise((300_001, 3), "f4")}, "--memory 256K")


@pytest.mark.parametrize("at", ["read 3", "write 3"])
def test_a_program_resumes_in_any_pass(at):
    command = command_for(CENTRING, job("centring")[1]) + " --memory 1M --threads 1 -o out.h5"
    run(command)
    expected = load()
    os.remove("out.h5")
    run(command, 75, fault=f"{at} signal {signal.SIGTERM:d}")
    assert (report(command + " --resume")["bytes_reused"] > 0) == at.startswith("write")
    assert_same_bits(load(), expected)


@pytest.mark.skipif(not HAS_MPI, reason="needs MPI")
def test_ranks_run_a_program_of_several_passes():
    command = command_for("y = x - mean(x, axis=0); t = fft(y.T).T", job("centring")[1]) + " --memory 1M"
    run(f"{command} -o whole.h5")
    run(f"{command} -o out.h5", launcher=["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3"])
    assert_same_results(results(), results("whole.h5"))


def test_unread_names_are_written_and_can_be_appended_and_opened():
    command = command_for(
        "_, a = 1, x * 2; b = a > 0; c = sum(a); d = argmax(a, 0)", {"x": noise((3, 3), "f4")}
    )
    run(f"{command} -o out.h5")
    assert list(results()) == ["b", "c", "d"]
    run(f"{command} --save a,x -o out.h5:/more --append")
    refused(f"{command} --save a -o out.h5:/more --append", "/more/a exists")
    # h5netcdf stumbles over the truth values that h5py writes, and so over ours.
    with xarray.open_dataset("out.h5", engine="netcdf4") as root:
        assert (set(root), root["b"].shape, root["d"].dtype) == ({"b", "c", "d"}, (3, 3), "i8")
    run(f"{command} --save c,d -o numbers.h5")
    with xarray.open_dataset("numbers.h5", engine="h5netcdf") as root:
        assert (set(root), root["d"].dtype) == ({"c", "d"}, "i8")
    assert_same_bits(load(name="more/a"), 2 * load("in.h5", "x"))


def test_a_matrix_that_cannot_be_factored_is_nan_and_its_call_is_named():
    x = np.tile(np.eye(2), (5, 1, 1))
    x[[1, 3]] *= -1
    result = run(command_for("y = x + 0\ncholesky(y)", {"x": x}) + " --verify -o out.h5", 1)
    assert "2 in cholesky on line 2" in result.stderr
    assert np.isnan(load()).all((1, 2)).tolist() == [False, True, False, True, False]


def test_items_of_one_length_are_rows_and_other_ragged_input_is_refused():
    rows = noise((3, 8), "f4")
    with h5py.File("in.h5", "w") as file:
        for name, lengths in {"even": [8, 8, 8], "ragged": [8, 2, 8]}.items():
            dataset = file.create_dataset(name, (3,), h5py.vlen_dtype("f4"))
            for i, length in enumerate(lengths):
                dataset[i] = rows[i, :length]
    run("eval 'x[1:, 2:].T' x=in.h5:/even -o out.h5")
    assert_same_bits(load(), rows[1:, 2:].T.copy())
    refused("eval x x=in.h5:/ragged -o new.h5", "different lengths", "fft")


def test_explain_needs_no_output_and_tells_shapes_and_passes():
    text = run(
        command_for("y = x * ones(300); y - mean(y, axis=0)", job("centring")[1]) + " --memory 1M --explain"
    ).stdout
    assert "y: (5000, 300) f64  (single widens to double)" in text
    assert all(
        line in text.splitlines() for line in ["passes: 2", "bytes read: 12000000", "bytes written: 12000000"]
    )
    assert os.listdir() == ["in.h5"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("p = 1 / (x $@ x)", "@ needs equal inner axes; the shapes are (3, 4) and (3, 4)"),
        ("$sqr(x)", "did you mean sqrt?"),
        ("x + $signl", "did you mean signal0?"),
        ("np.$sum(x, axes=0)", "the keyword axes of sum is not supported; did you mean axis?"),
        ("$sum(x, out=x)", "only out=None"),
        ("x.$sum(2)", "no axis 2"),
        ("x$[[0, 99]]", "the index 99 is outside"),
        ("$for i in x", "a program has no 'for'"),
        ("import $os", "only from numpy and scipy"),
        ("sum(x $x)", "')' is missing"),
        ("$a, b = x", "can't be unpacked into 2"),
        ("$welch(x, nperseg=2, noverlap=2)", "noverlap=2 must be less"),
    ],
)
def test_an_error_shows_its_place(line, message):
    save("in.h5", noise((3, 4)))
    text = shlex.quote("signal0 = 1  # a comment\n" + line.replace("$", ""))
    first, shown, caret = run(f"eval {text} x=in.h5 -o out.h5", 2).stderr.splitlines()
    assert first.startswith("error: line 2: ")
    assert message in first
    assert (shown, caret) == ("    " + line.replace("$", ""), " " * (4 + line.index("$")) + "^")
    assert os.listdir() == ["in.h5"]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("1" + " " * 2**25, "32 MiB"),
        ("(" * 200 + "1" + ")" * 200, "deeper"),
        ("ones(2)" + "+1" * 10**6, "million"),
    ],
    ids=["long", "deep", "many"],
)
def test_a_program_past_a_limit_is_refused(text, word):
    with open("program.py", "w") as file:
        file.write(text)
    assert word in run("eval -f program.py -o out.h5", 2).stderr
