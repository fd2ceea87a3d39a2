"""What scripts do beside calling NumPy: Python's own functions, printing, and small loops."""

import numpy as np
import pytest
from program import noise, run

from scripts import command_for, compare, in_python

V, K = noise(80, "f8"), np.arange(80) * 7 % 5
HEAD = """
import collections, json, numpy as np
from scipy import optimize
Row = collections.namedtuple("Row", "low high")
"""


def test_a_script_prints_what_python_prints(capsys):
    lines = [
        "[v[0], v[:2]], {'k': k[:3]}, f'{k.sum()=}', np.unique(k, return_counts=True)",
        "(np.tile(k, (20, 1)),)",
        "type(v), type(k[0]), type('Made', (), {}).__name__, np.allclose(v, v) is True",
        "json.dumps(collections.defaultdict(list, a=[v[0]])), json.dumps(Row(v.min(), v.max()))",
        "max(v), min(k), sum(k.astype('u1') * 60), sum(v > 0), any(v > 9), all(k + 1), sorted(k)[40], set(k)",
        "max(np.r_[v, np.nan]), min(np.r_[np.nan, v]), max(v, key=abs), sum(k, 5), np.bincount(k.flat)",
    ]
    text = HEAD + "".join(f"print({line})\n" for line in lines)
    in_python(text, {"v": V, "k": K})
    assert run(command_for(text, {"v": V, "k": K}) + " --save v").stdout == capsys.readouterr().out


def test_pythons_reductions_of_a_long_row_stream():
    text = "y = [max(x), min(x), sum(x > 0), any(x > 9)]"
    assert compare(text, "y", "--memory 1M", x=noise(400_000, "f8")) == []


def test_solvers_and_tables_get_values():
    text = f"""{HEAD}
import pandas as pd
a = v.reshape(20, 4)
gradient = lambda p: 2 * a.T @ (a @ p - 1)
cost = lambda p: ((a @ p - 1) ** 2).sum()
fit = optimize.minimize(cost, np.zeros(4), jac=gradient, method="L-BFGS-B").x.round(3)
line = optimize.curve_fit(lambda t, p, q: p * t + q * a[:, 1], a[:, 0], a[:, 2])[0].round(3)
table = pd.DataFrame([Row(row.min(), row.max()) for row in a])
table["first"] = [row[0] for row in a]
picked = table[a[:, 0] > 0].to_numpy()
"""
    compare(text, "fit line picked", v=V)


def test_functions_that_are_made_of_others_stream():
    text = """
        import numpy as np
        tops, lows = np.maximum.accumulate(x), np.fmin.accumulate(x, axis=1)
        bits, columns = np.packbits(x > 0), np.packbits(x[:13] > 0, 0, "little")
        squares = np.einsum(x[:9], [0, 27], x[:9], [0, 1])
    """
    x = noise((3001, 21), "f8")
    x[2000, 3] = np.nan
    assert compare(text, "tops lows bits columns squares", "--memory 400K", x=x) == []


def test_extremes_by_places_take_more_values_than_fit_the_memory():
    text = """
        import numpy as np
        tops = np.full((5, 7), -np.inf)
        np.maximum.at(tops, (k % 5, -1 - k % 7), x)
    """
    compare(text, "tops", "--memory 1M", x=noise(200_000, "f8"), k=np.arange(200_000))


SMALL_LOOPS = {
    "a filter": """
        state, gain, out = np.zeros(3), np.eye(3) * x[0, 0], np.zeros((len(x), 3))
        for i, row in enumerate(x):
            state = np.tanh(state + gain.T @ (row - state))
            out[i] = state
        y = out + x""",
    "writes through views": """
        turned, flat = x.T, x.ravel()
        for i in range(1, len(x)):
            last = x[i - 1]
            x[i] += last / 2
            flat[3 * i] = turned[1, i]
        last[0] = 7
        y = turned * flat[-6]""",
    "a view that can't move back": """
        for i in range(1, len(x)):
            pair = (x[i], x[i - 1])
            pair[0][...] = np.maximum(*pair)
        pair[0][1] = 9
        x[-1, 2] = 8
        y = np.cumsum(x, 0) + pair[0]""",
    "branches and a break": """
        found, level = [], x[0, 0]
        for a, b in zip(x[:, 0], x.T[1]):
            level = level * 0.9 + (a if a > b else b)
            found.append(level)
            if len(found) == 580:
                break
        x[0] = level
        y = np.array(found) * x[:580, 0]""",
    "nested loops": """
        i = 1
        while i < 200:
            for j in range(3):
                x[i, j] = max(x[i, j], x[i - 1, j - 1] - 0.1)
            i += 1
        y = x.sum(0)""",
}


@pytest.mark.parametrize("name", SMALL_LOOPS)
def test_a_long_loop_over_a_few_numbers_runs_in_numpy(name):
    text = "        import numpy as np" + SMALL_LOOPS[name]
    assert compare(text, "y x", x=noise((600, 3), "f8") / 4)[0].startswith("the loop on line ")


def test_a_long_loop_over_many_numbers_does_not():
    text = "y = x[0]\nfor i in range(530):\n    y = y / 2 + x[i % 3]"
    assert compare(text, "y", x=noise((3, 300), "f8")) == []
