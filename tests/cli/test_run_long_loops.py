"""A regular loop records only a few of its rounds. Any other runs them all. Both give Python's results."""

import textwrap

import h5py
import numpy as np
import pytest
from program import load, noise, run

from scripts import assert_like, command_for, in_python

HEAD = """
import itertools, numpy as np
# No hook sees this count go up.
tick = type("Tick", (), {"__pos__": itertools.count().__next__})()
plain, notes, level = np.arange(60.0), [], 0
def scaled(b):
    b = b - b.mean()
    b[b > 1] = 0
    return b * plain[:4]
def noted(b):
    notes.append(1)
    return b * (len(notes) > 30)
def raised(b):
    global level
    level += 1
    return b * (level > 30)
def by_late(b):
    return b * (late > 30)
"""
REGULAR = """
y = np.array([scaled(a) * (+tick >= 0) for a in x])

y = [(x[3, :, 0] @ a + b).max() * (+tick >= 0) for a, b in zip(x, k)][::7]

y, n = np.zeros((3, 4)), 0
for a in x:
    _ = +tick
    square = a * a
    y += square
    square += 1
    n += 2
y = y / n + square + a

y, z = 0, []
for i, a in enumerate(k):
    _ = +tick
    y -= a[0] * x[i, 0, 0]
    z.append(np.fft.rfft(x[59 - i]))
z[9][0] = 5
y = y + abs(np.concatenate(z)) + i

y = np.zeros((3, 70, 4), "f4")
for i in range(58, 0, -1):
    _ = +tick
    y[:, i + 5] = x[i + 1, 0] - x[i - 1, 1]

y, flat = np.ones((2, 99)), x.ravel()
for i in range(99):
    _ = +tick
    start = 8 * i
    y[..., i] = abs(flat[start : start + 20]).sum()

y = np.zeros(4, "u1")
for a in k:
    _ = +tick
    y += (a * 50).astype("u1")
"""
IRREGULAR = """
y = [noted(a) for a in x]

y = [raised(a) for a in x]

y = []
for late in range(60):
    y.append(by_late(x[late]))

y = [x[i] * (i > 30) for i in range(60)]

y = [x[i] * plain[i] for i in range(60)]

y = [x[i * i // 60] for i in range(60)]

y = [x[i - 20] + 1 for i in range(60)]

y = [x[:i].sum() for i in range(60)]

y = [x[i] * np.random.default_rng(1).random() for i in range(60)]

y = [a * len(a[a > 2]) for a in x]

y = [a * np.unique(a > 2).size for a in x]

z = x.copy()
z[40] = 7
y = [a * 2 for a in z]

places = np.asarray([np.r_[:9, 3:54]] * 2).T + 0 * int(k[0, 0])
y = [x[row] + 1 for row in np.broadcast_arrays(places, k[:1, :2])[0]]

y = x.copy()
middle = y[30]
for i in range(60):
    y[i] = x[i] - 2 * middle

y = same = x.copy()
for i in range(10, 60):
    y[i] = same[i - 10] + 1

y, rows = x.copy(), []
for a in y:
    rows.append(a.T)
rows[30][0] = 9

y, z = x.copy(), 0
for a in y:
    a -= 1
    z += a

y, before = 0, x[0]
for a in x:
    y += a * before
    before = a

y = same = []
for a in x:
    y.append(a * (len(same) > 30))

y, z = [], []
for a in x:
    b = a + 1
    y.append(b)
    z.append(b)
z[30] += 1

y = [a + b for a, b in zip(*[iter(np.concatenate([x, x]))] * 2)]
"""


def rounds_run(cases):
    """Checks each against Python, and returns how many rounds of each have ticked."""
    cases = cases.strip().split("\n\n")
    inputs = {"x": noise((60, 3, 4), np.float64), "k": np.random.default_rng(0).integers(0, 5, (60, 4))}
    text = HEAD + "".join(f"{case}\ny{i}, ticks{i} = np.array(y), +tick\n" for i, case in enumerate(cases))
    saved = ",".join(f"y{i},ticks{i}" for i in range(len(cases)))
    run(f"{command_for(text, inputs)} --save {saved} --verify")
    exact = in_python(text, inputs)
    for i, case in enumerate(cases):
        assert_like(load(name=f"y{i}"), exact[f"y{i}"], case)
    return np.diff([-1] + [load(name=f"ticks{i}") for i in range(len(cases))]) - 1


@pytest.mark.gpu
def test_a_regular_loop_skips_its_middle_rounds():
    # The windows of one loop reach the end of their array 11 rounds before its last.
    assert rounds_run(REGULAR).tolist() == [5, 5, 5, 5, 5, 16, 5]


def test_a_loop_whose_later_rounds_differ_runs_them_all():
    rounds_run(IRREGULAR)


def test_a_loop_may_have_more_steps_than_a_graph_has_values():
    x = noise((150_000, 2), np.float64)
    run(command_for("y = 0\nfor a in x:\n    y += (abs(a + 1) * 2 - 3) ** 2 / 4 + a[0]", {"x": x}))
    np.testing.assert_allclose(load(name="y"), ((abs(x + 1) * 2 - 3) ** 2 / 4 + x[:, :1]).sum(axis=0))


def test_skipped_rounds_keep_their_coordinates():
    text = """
        import numpy as np
        y = np.concatenate([x[i : i + 2] * 2 for i in range(0, 120, 2)])
        z = np.array([row * 2 for row in x])
    """
    command = command_for(textwrap.dedent(text), {"x": noise((120, 3), np.float64)})
    with h5py.File("in.h5", "r+") as file:
        for axis, name in enumerate(["time", "depth"]):
            file[name] = np.arange(file["x"].shape[axis]) ** 2
            file[name].make_scale(name)
            file["x"].dims[axis].attach_scale(file[name])
    run(command)
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["y"].dims[0][0], np.arange(120) ** 2)
        np.testing.assert_array_equal(file["z"].dims[1][0], [0, 1, 4])
