"""Assignment to a part of an array means what it means in NumPy."""

import random

import numpy as np
import pytest
from program import assert_same_bits, load, noise, report, run
from programs import assert_agrees, command_for, refusal, results

ASSIGNMENTS = """
a = x + 0; a[1] = 2; a[:, ::-2] = v; a[..., None, 1:4] = x[0, 0, :3]; a[3, 4, 5] = -1; a[2:2] = 7
b = x + 0; b[1:] += b[:-1]; b[0, 0, 0] *= 3; b[...] = b[::-1]; b[0] = x[None, None, 1]
c = z + 0; c[::3] = x[:2]; c[1] = conj(c[2]); c[:, 0] = 2j; c[2, 1] = [1, 2, 3, 4, 5, 6]
d = arange(8); d[1::2] = 2.7; d[:3] = x[0, 0, :3] * 9; d[7] = True
e = x > 0; e[0] = x[1]; e[1, 2] = 0
f = x + 0; f[f > 0.5] = nan; f[x[:, :, 0] < -1] = v; f[..., v > 0] = 3; f[1, x[0, :, 0] > 0, 2:] = v[:4]
g = zeros((3, 6)); g[0], g[2] = v, -v; h = g[1:, ::2] + diagonal(g)
i = v + 0; i[0], i[1] = i[1], i[0]
"""


@pytest.mark.gpu
def test_assignments_agree_with_python():
    inputs = {"x": noise((4, 5, 6), "f4"), "z": noise((4, 5, 6), "c8", 1), "v": noise(6, "f4", 2)}
    assert_agrees(ASSIGNMENTS, inputs, "--verify --save a,b,c,d,e,f,g,h,i")


def random_key(chance, shape, counts):
    """Slices that pick these counts, or an integer where the count is None."""
    words = []
    for extent, count in zip(shape, counts, strict=True):
        if count is None:
            words.append(str(chance.randrange(-extent, extent)))
            continue
        step = chance.randint(1, min((extent - 1) // max(count - 1, 1), 6))
        first = chance.randrange(extent - (count - 1) * step)
        last = first + (count - 1) * step
        backwards = f"{last}:{first - 1 if first else ''}:{-step}"
        words.append(backwards if chance.random() < 0.3 else f"{first}:{last + 1}:{step}")
    return ", ".join(words)


def random_program(chance, shape, length):
    lines = ["a = x + 0"]
    for number in range(length):
        counts = [chance.choice([None, n, chance.randint(1, n), chance.randint(1, n // 3)]) for n in shape]
        here, there = (random_key(chance, shape, counts) for _ in range(2))
        choices = [f"a[{here}] = {number}", f"a[{here}] = x[{there}]", f"a[{here}] = a[{there}]"]
        choices += [f"a[{here}] -= x[{there}]", f"read_{number} = a[{here}] * 2"]
        lines.append(chance.choice(choices))
    return "\n".join([*lines, "all_of_it = a * 2"])


@pytest.mark.parametrize("seed", range(6))
def test_random_writes_and_reads_agree_with_python(seed):
    shape = [(41,), (13, 17), (7, 9, 12)][seed % 3]
    text = random_program(random.Random(seed), shape, 150)
    assert_agrees(text, {"x": noise(shape, "f8")}, "--verify" if seed < 3 else "")


@pytest.mark.parametrize("seed", range(3))
def test_slabs_may_cut_the_parts_anywhere(seed):
    shape = [(700_001,), (1201, 603), (89, 90, 91)][seed]
    text = random_program(random.Random(seed), shape, 14)
    assert_agrees(text, {"x": noise(shape, "f8")}, "--memory 3M")


def test_a_part_that_is_read_back_is_the_value_that_was_assigned():
    x = noise((300, 2000), "f4")
    rows = "".join(f"a[{i}] = x[{i}] * 2\n" for i in range(300))
    facts = report(command_for(f"a = zeros(x.shape, float32)\n{rows}a[7, 5:]", {"x": x}) + " -o out.h5")
    assert facts["bytes_in"] <= x[7].nbytes
    assert_same_bits(load(), x[7, 5:] * 2)


def test_rows_and_then_columns_are_filled_without_copying_the_array_each_time():
    rows = "".join(f"a[{i}] = x[{i}] * 2\n" for i in range(200))
    columns = "".join(f"a[:, {i}] -= 1\n" for i in range(200))
    facts = assert_agrees(f"a = zeros(x.shape)\n{rows}{columns}", {"x": noise((200, 200), "f8")})
    assert facts["passes"] <= 2
    assert list(results()) == ["a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x[0] = x[:2]", "doesn't broadcast"),
        ("x[3] = 1", "outside an axis"),
        ("x[0] = 1j", "real"),
        ("x[[0, 3]] = 1", "the index 3 is outside an axis"),
        ("x[x[0] > 0] = 1", "doesn't suit axes"),
        ("x[x > 0] = x[0]", "doesn't broadcast"),
        ("y = x[1:]; x[1] = 0; y * 2", "y shares its memory with x"),
        ("y = x[1:]; y[0] = 0; x * 2", "x shares its memory with y"),
        ("x[0], x[1] = x[1], x[0]", "the value shares its memory with x"),
        ("t = [x, x]; t[0] = 1", "only an array"),
    ],
)
def test_what_would_differ_from_python_is_refused(text, message):
    assert message in refusal(text, {"x": noise((3, 4), "f4")})


def test_an_assigned_input_is_not_changed_in_its_file():
    x = noise((3, 4), "f4")
    run(command_for("x[1] = 0", {"x": x}) + " -o out.h5")
    assert_same_bits(load("in.h5", "x"), x)
    assert_same_bits(results()["x"], x * np.float32([[1], [0], [1]]) + 0)
