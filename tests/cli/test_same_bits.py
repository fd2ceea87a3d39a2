import numpy as np
import pytest
from program import assert_same_bits, compute, load, noise, run, save

gpu = pytest.mark.gpu

# The command, the shapes of its inputs, their type, and a memory that cuts the job into many slabs.
JOBS = [
    pytest.param("fft in.h5:/a", [(1000, 256)], "c8", "300K", marks=gpu),
    ("fft in.h5:/a", [(301, 131)], "c16", "400K"),
    pytest.param("rfft in.h5:/a --axes 1,2", [(37, 24, 30, 5)], "f4", "300K", marks=gpu),
    ("ifft in.h5:/a --axes 1 --split", [(3, 60, 700)], "i2", "200K"),
    pytest.param("gemv in.h5:/a in.h5:/x", [(1000, 13, 21), (1000, 21)], "f4", "100K", marks=gpu),
    ("gemv in.h5:/a in.h5:/x --op c", [(40, 9), (1000, 40)], "c16", "100K"),
    ("gram in.h5:/a", [(1000, 50, 7)], "c8", "400K"),
    pytest.param("gram in.h5:/a", [(3, 100_001, 6)], "f4", "500K", marks=gpu),
    pytest.param("psd in.h5:/a --segment 64", [(5, 300_001)], "f4", "1M", marks=gpu),
    ("psd in.h5:/a --axis 1 --segment 100 --overlap 90", [(3, 50_000, 3)], "c16", "2M"),
    pytest.param("spectrogram in.h5:/a --segment 100", [(5, 20_001)], "f4", "200K", marks=gpu),
    pytest.param("csd in.h5:/a --axis 1 --segment 16", [(3, 100_001, 5)], "f4", "2M", marks=gpu),
    pytest.param(
        "eval 'ifft(fft(a) * h)' a=in.h5:/a h=in.h5:/x", [(1000, 120), (1000, 120)], "c8", "300K", marks=gpu
    ),
    ("matmul in.h5:/a in.h5:/x", [(1000, 5, 7), (1000, 7, 3)], "c8", "100K"),
    ("cholesky in.h5:/a", [(301, 30, 30)], "f8", "300K"),
    pytest.param("solve in.h5:/a in.h5:/x", [(1000, 9, 9), (1000, 9)], "f4", "100K", marks=gpu),
    pytest.param("qr in.h5:/a", [(101, 300, 6)], "c8", "400K", marks=gpu),
    pytest.param("eigh in.h5:/a", [(501, 7, 7)], "c8", "100K", marks=gpu),
    ("svd in.h5:/a", [(5, 210, 200)], "f4", "4M"),
    pytest.param("lstsq in.h5:/a in.h5:/x", [(501, 20, 4), (501, 20)], "f4", "100K", marks=gpu),
]


def write_inputs(command, shapes, dtype):
    for name, shape in zip("ax", shapes, strict=False):
        values = noise(shape, "c16" if dtype[0] == "c" else "f8") * 50 + 20
        if command.startswith("cholesky"):
            values += 1000 * np.eye(shape[-1])
        save("in.h5", values.astype(dtype), name)


def results(path="out.h5", split=False):
    return np.stack([load(path, "result_real"), load(path, "result_imag")], -1) if split else load(path)


@pytest.mark.parametrize(("command", "shapes", "dtype", "memory"), JOBS)
def test_an_item_has_the_same_bits_however_the_job_is_cut(command, shapes, dtype, memory):
    write_inputs(command, shapes, dtype)
    split = "--split" in command
    run(f"{command} -o whole.h5")
    whole = results("whole.h5", split)
    for options in [f"--memory {memory} --threads 1", f"--memory {memory} --threads 7"]:
        run(f"{command} {options} -o out.h5 --force")
        assert_same_bits(results(split=split), whole)
    for i in range(2):
        run(f"{command} --shard {i}/2 -o part{i}.h5")
    run("merge part1.h5 part0.h5 -o merged.h5")
    assert_same_bits(results("merged.h5", split), whole)


@pytest.mark.parametrize(
    ("command", "shapes", "dtype", "memory"), [job for job in JOBS if "--split" not in str(job)]
)
def test_an_item_has_the_same_bits_alone_and_in_any_place(command, shapes, dtype, memory):
    write_inputs(command, shapes, dtype)
    whole = compute(command)
    for part, place in [("[2]", 2), ("[1:2]", slice(1, 2)), ("[1::2]", slice(1, None, 2))]:
        if "--ax" in command and place == 2:
            continue
        sliced = command.replace(":/x", ":/x" + part)
        if len(shapes[0]) > 2 or not command.startswith("gemv"):
            sliced = sliced.replace(":/a", ":/a" + part)
        assert_same_bits(compute(sliced), whole[place])
