"""Long programs are planned at once, and neither read nor compute anything much more than once."""

import re

import h5py
import numpy as np
import pytest
import xarray
from program import assert_same_bits, load, noise, run, save, seeds
from programs import assert_agrees, command_for, results

DIFFERENCE = "x = x[1:] - x[:-1]\n"
STENCIL = "x = 4 * x[1:-1, 1:-1] - x[2:, 1:-1] - x[:-2, 1:-1] - x[1:-1, 2:] - x[1:-1, :-2]\n"
PERIODIC = "x = x + roll(x, 1, 0) - roll(x, -1, 0) + roll(x, 1, 1) - roll(x, -1, 1)\n"
PADDING = """
x = concatenate([x[:, :1], x, x[:, -1:]], axis=1)
x = concatenate([x[..., :1], x, x[..., -1:]], axis=2)
"""
POWER = "b = a @ b\nb = b / norm(b)\n"
COMPUTED = "most times that a large call is computed"
READ = "most times that a pass reads a value"
KEPT = "bytes kept between passes"


def counts(text, shapes, options=""):
    """What --explain counts for single-precision inputs, which take no room on the disk."""
    with h5py.File("shapes.h5", "w") as file:
        for name, shape in shapes.items():
            file.create_dataset(name, shape, "f4", chunks=(1,) * len(shape))
    with open("program.py", "w") as file:
        file.write(text)
    words = " ".join(f"{name}=shapes.h5:/{name}" for name in shapes)
    lines = run(f"eval -f program.py {words} {options} --explain").stdout.splitlines()
    pairs = [line.split(": ") for line in lines if line.startswith(("passes:", "bytes ", "most "))]
    return {name: float(value) for name, value in pairs}


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        (DIFFERENCE * 3, (20_000, 4000)),
        (DIFFERENCE * 12, (2**30,)),
        ("x = x[100:] - x[:-100]\n" * 5, (2**30,)),
        ("x = fft(x)\n" + DIFFERENCE * 12, (20_000, 4000)),
        (STENCIL * 2, (20_000, 4000)),
        (STENCIL * 20, (20_000, 4000)),
        (PERIODIC * 4, (400_000, 200)),
        (PERIODIC * 4, (8192, 8192)),
        (PADDING, (1000, 256, 256)),
        ("x = abs(fft2(x))" + PADDING, (1000, 256, 256)),
    ],
    ids=range(10),
)
def test_shifted_uses_of_a_value_share_one_read(text, shape):
    found = counts(text, {"x": shape})
    assert (found["passes"], found[KEPT]) == (1, 0)
    assert max(found[COMPUTED], found[READ]) <= 1.01


@pytest.mark.gpu
@pytest.mark.parametrize(
    "text",
    [DIFFERENCE * 12, STENCIL * 3, PERIODIC * 3, "x = fft(x).real\n" + STENCIL * 2 + "sum(x, 0)"],
    ids=range(4),
)
def test_margins_change_no_bit(text):
    inputs = {"x": noise((270_001, 9) if "roll" in text else (3000, 90), "f4")}
    assert_agrees(text, inputs, "--memory 400K --verify")
    little = results()
    run(f"{command_for(text, inputs)} -o out.h5 --force")
    for name, expected in results().items():
        assert_same_bits(little[name], expected)


def test_each_step_of_power_iteration_reads_the_matrix_once():
    found = counts(POWER * 100, {"a": (20_000, 20_000), "b": (20_000,)})
    assert found["bytes read"] <= 100 * 4 * 20_000**2 + 4 * 20_000
    assert found[KEPT] < 100 * 2 * 4 * 20_000
    assert_agrees(POWER * 12, {"a": noise((1100, 1100), "f8"), "b": noise((1100,), "f8")}, "--memory 8M")


def test_many_small_iterations_stay_in_one_pass():
    text = "b = a @ b\nb = b / norm(b, axis=1, keepdims=True)\n" * 100
    found = counts(text, {"a": (10**6, 16, 16), "b": (10**6, 16, 1)})
    assert (found["passes"], found[READ], found[KEPT]) == (1, 1, 0)


def test_a_chain_does_not_restart_from_its_input():
    text = "x = sin(x - mean(x, axis=0))\n"
    assert counts(text * 200, {"x": (2_000_000, 40)}, "--memory 64M")[COMPUTED] <= 6
    assert_agrees(text * 20, {"x": noise((5000, 40), "f8")}, "--memory 256K", tolerance=1e-10)


def test_ten_thousand_calls_make_one_pass():
    found = counts("x = sin(x) + 1\n" * 5000, {"x": (20_000, 4000)})
    assert (found["passes"], found[COMPUTED]) == (1, 1)


def test_coordinates_follow_a_long_chain_of_slices_and_too_many_rolls_are_refused():
    data = xarray.Dataset({"x": ("t", noise(6000, "f4"))}, {"t": np.arange(6000.0)})
    data.to_netcdf("in.nc")
    with open("program.py", "w") as file:
        file.write("x = -x[:0:-1]\n" * 5000)
    run("eval -f program.py x=in.nc:/x -o out.h5")
    expected = data["x"][2500:3500]
    with xarray.open_dataset("out.h5", engine="netcdf4") as written:
        assert written["x"].equals(expected)
    with open("program.py", "w") as file:
        file.write("x = roll(x, 1)\n" * 2001)
    assert "more than 2000 times" in run("eval -f program.py x=in.nc:/x -o new.h5", 2).stderr


@pytest.mark.parametrize("text", ["ravel(x)", "x.reshape(-1, 1000)", "ravel(2 * x[::-1])"])
def test_a_few_long_rows_are_merged_in_little_memory(text):
    inputs = {"x": noise((3, 1_100_000), "f4")}
    assert assert_agrees(text, inputs, "--memory 1M --verify")["bytes_in"] == inputs["x"].nbytes


def test_many_results_share_a_pass():
    text = "y = fft(x)\n" + "".join(f"r{i} = y * {i}\n" for i in range(900))
    found = counts(text, {"x": (20_000, 400)})
    assert (found["passes"], found[COMPUTED], found[KEPT]) == (1, 1, 0)


@pytest.mark.parametrize("text", ["fft2(x)", "fft2(x - mean(x, axis=0))", "x @ x[0]"])
def test_a_shard_of_swapped_axes_computes_its_own_part(text):
    found = counts(f"({text}).swapaxes(0, 1)", {"x": (400, 256, 256)}, "--shard 0/4")
    assert found["bytes read"] <= (1.26 if "mean" in text else 0.26) * 4 * 400 * 256**2
    assert found[KEPT] <= 4 * 256**2


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(32, 32, 32), (30, 37, 22), (21, 24, 35)])
@pytest.mark.parametrize(
    "text",
    [
        "rfftn(x)",
        "fftshift(rfftn(x, norm='ortho'), (0, 1))",
        "abs(fftn(x * x[0, 0], s=(40, 20, 33), axes=(1, 2, 0))) ** 2",
        "ifftn(ifftshift(x * x[:, :1, :1]))",
        "irfftn(x + 1j * x[::-1])",
    ],
)
def test_a_transform_larger_than_memory_has_the_bits_of_one_pass(text, shape):
    inputs = {"x": noise(shape, "f4")}
    assert assert_agrees(text, inputs, "--memory 64K --verify")["passes"] > 1
    run(f"{command_for(text, inputs)} -o whole.h5")
    assert_same_bits(load(), load("whole.h5"))


@pytest.mark.parametrize("batch", [(), (3,)])
def test_shards_of_a_transform_merge_whether_or_not_it_fitted(batch):
    save("in.h5", noise((*batch, 30, 32, 34), "f4"))
    command = "rfft in.h5 --axes -3,-2,-1 --window hann"
    run(f"{command} -o whole.h5")
    for i, memory in enumerate(["64K", "1G", "64K"]):
        run(f"{command} --shard {i}/3 --memory {memory} --verify -o part{i}.h5")
    run("merge part0.h5 part1.h5 part2.h5 -o out.h5")
    assert_same_bits(load(), load("whole.h5"))


SHIFTS = [
    "pad({a}[1:] - {a}[:-1], ((1, 0), (0, 0)))",
    "pad({a}[2:, 1:] + {b}[:-2, :-1], ((1, 1), (0, 1)))",
    "concatenate([{a}[:1], {a}[:-1]]) + {b}",
    "concatenate([{a}[:, {n}:], {b}[:, -{n}:]], axis=1) - {a}",
    "{a} - roll({b}, {n}, {i})",
    "{a} - roll({a}, -1, {i})",
    "sin({a}) * {b}",
    "fft({a}, norm='ortho').real",
]
BARRIERS = [
    "{a} - mean({b}, {i}, keepdims=True)",
    "{a} / max(abs({b}))",
    "fft({a}, axis=0, norm='ortho').real",
    "{a} + flip({b}, {i})",
    "{a}.reshape(-1)[::-1].reshape(x.shape) + {b}",
]


def drawn_program(rng, forms, steps):
    """Every value has the shape of x."""
    lines, values = [], ["x"]
    for step in range(steps):
        picks = {"a": values[-1], "b": rng.choice(values[-3:]), "i": rng.integers(2), "n": rng.integers(1, 4)}
        lines.append(f"v{step} = {rng.choice(forms).format(**picks)}")
        values.append(f"v{step}")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", seeds(30, on_gpu=0))
def test_no_work_is_multiplied_however_long_the_program(seed):
    rng = np.random.default_rng(seed)
    shape = (int(2 ** rng.uniform(12, 17)), int(2 ** rng.uniform(5, 11)))
    memory = int(2 ** rng.uniform(24, 32))
    has_barriers = seed % 2 == 1
    steps = int(rng.integers(3, 80))
    text = drawn_program(rng, SHIFTS + BARRIERS * has_barriers, steps)
    found = counts(text, {"x": shape}, f"--memory {memory}")
    # A flip needs a value at two places, and up to six passes may compute it before it is kept.
    assert found[COMPUTED] <= (12 if has_barriers else 2)
    assert found[READ] <= (4 if has_barriers else 2)
    assert found["passes"] <= (2 * steps if has_barriers else 1 + steps // 4)


@pytest.mark.parametrize("seed", seeds(16, on_gpu=4))
def test_a_drawn_program_of_shifts_has_the_same_bits_in_any_memory(seed):
    rng = np.random.default_rng(seed)
    text = drawn_program(rng, SHIFTS * 2 + BARRIERS, rng.integers(3, 30))
    inputs = {"x": noise((rng.integers(20, 300), rng.integers(8, 60)), "f8", seed)}
    assert_agrees(text, inputs, f"--memory {rng.integers(64, 400)}K --verify", tolerance=1e-9)
    run(f"{command_for(text, inputs)} -o whole.h5")
    for name, expected in results("whole.h5").items():
        assert_same_bits(results()[name], expected)


@pytest.mark.parametrize("shape", [(100, 2000, 2000), (4096, 1024, 1024), (30000, 512, 512)])
@pytest.mark.parametrize(("text", "readings"), [("sum(x)", 1), ("x.max()", 1), ("x.std()", 2)])
def test_a_total_of_frames_takes_small_slabs_though_large_ones_would_fit(shape, text, readings):
    with h5py.File("frames.h5", "w") as file:
        file.create_dataset("x", shape, "u2", chunks=(1, *shape[1:]))
    printed = run(f"eval '{text}' x=frames.h5:/x --explain --memory 60G").stdout
    assert f"bytes read: {readings * 2 * np.prod(shape)}\n" in printed
    assert re.search(r"memory: (\d+K|\d\d?M) for the smallest slab", printed)
