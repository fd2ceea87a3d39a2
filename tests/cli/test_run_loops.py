"""A script's loop over rows or frames becomes calls on all of them, with the loop's own results."""

import re

import numpy as np
import pytest
from program import noise, run, seeds

from scripts import assert_like, command_for, compare, in_python, package

FRAMES = noise((9, 6, 8), np.float64)
HEAD = """
import numpy as np
dark, bins, sos = x.mean(axis=0), np.arange(48) % 5, np.array([[0.1, 0.3, 0.1, 1, -0.7, 0.3]])
"""
STEPS = [
    "a - dark",
    "a * (i + 0.5) + 1",
    "a / a.max()",
    "a - a.mean(axis=1, keepdims=True)",
    "a - np.median(a, axis=0)",
    "a * a.std(0) - a[0]",
    "a[::-1] + a.T[::-1].T",
    "a - x[0]",
    "a - x[i - 1]",
    "a * x[8 - i, 2, 3]",
    "np.where(a > 0, a, dark[0])",
    "np.clip(a, -1, a[:, :1] ** 2)",
    "np.modf(a)[0] + np.argmax(a, axis=0)",
    "np.fft.irfft2(np.fft.rfft2(a) * np.fft.rfft2(dark).conj())",
    "np.fft.fftshift(np.fft.fftn(a).conj()).imag",
    "a.reshape(8, 6).T",
    "a.reshape(8, 6, order='F').T",
    "np.cumsum(a, 0) + np.sort(a)",
    "np.cumsum(a).reshape(6, 8)",
    "a @ a.T @ a / np.linalg.norm(a) ** 2",
    "a * (dark @ a[0])[:, None] + np.dot(a[1], a[2]) + a[:, 0] @ dark",
    "a + np.linalg.eigvalsh(a @ a.T)[:, None]",
    "a - np.percentile(a, 30) + np.percentile(a, [10, 90], axis=0)[1]",
    "a + np.sum(a, where=dark > 0) + a[dark > 0].sum() + a[[0, 3]].min()",
    "a + np.where(a == a.max())[1]",
    "a + np.bincount(bins, a.ravel())[2]",
    "ndimage.gaussian_filter(a, (1, 2)) - ndimage.median_filter(a, 3)",
    "signal.sosfilt(sos, a, axis=0) + signal.welch(a.ravel(), nperseg=14)[1]",
    "np.roll(a, 3)",
]
LOOPS = [
    "y = np.array([f(a, i) for i, a in enumerate(x)])",
    "y = np.stack([f(x[i], i).sum(0) for i in range(8, -1, -1)], axis=1)",
    "y = np.concatenate([f(x.reshape(-1, 8)[6 * i : 6 * i + 6], i) for i in range(9)])",
    "y = np.hstack([f(x.reshape(-1, 8)[2 * i : 2 * i + 6], i) for i in range(9)])",
    "y = np.ones((11, 6, 8))\nfor i in range(9):\n    y[i + 1] = f(x[i], i)\ny[3, 2] = 7",
    "y = np.zeros((6, 9), 'f4')\nfor i in range(9):\n    y[1:, i] = f(x[i], i)[1:, 2]",
]


def script_of(steps, loop):
    body = "".join(f"    a = {step}\n" for step in steps)
    imports = "from scipy import ndimage, signal\n" * ("signal" in body or "ndimage" in body)
    return f"{imports}{HEAD}def f(a, i):\n{body}    return a\n{loop}"


@pytest.mark.parametrize("step", STEPS)
def test_each_step_gives_the_loops_results(step):
    h5crunch = package()
    for loop in LOOPS[:4]:
        # Only `run` reaches the functions that NumPy doesn't dispatch.
        text = script_of([step], loop).replace("np.array(", "np.stack(")
        names = {"x": h5crunch.asarray(FRAMES)}
        exec(text.replace("from scipy import ndimage", "from h5crunch.scipy import ndimage"), names)
        assert_like(names["y"], in_python(text, {"x": FRAMES})["y"], loop)


@pytest.mark.parametrize("seed", seeds(6, on_gpu=2))
def test_random_loops_give_what_python_gives(seed):
    steps = np.random.default_rng(seed).choice(STEPS, 3)
    compare(script_of(steps, LOOPS[seed % len(LOOPS)]), "y", "--verify", x=FRAMES)


@pytest.mark.parametrize("loop", LOOPS)
def test_no_round_has_kernels_of_its_own(loop):
    steps = [
        "a * (i + 0.5) - dark",
        "np.fft.fft(a).real",
        "a + np.bincount(bins, a.ravel())[2] / a[dark > 0].std()",
    ]
    text = script_of(steps, loop)
    shown = run(command_for(text, {"x": FRAMES}) + " --save y --explain").stdout
    # One round alone has some twenty.
    assert sum(map(int, re.findall(r"(\d+) kernels", shown))) < 50


@pytest.mark.gpu
def test_a_large_plain_array_is_seen_to_change_between_rounds():
    text = """
        import numpy as np
        flat, sums = np.arange(20_000.0), []
        for i, row in enumerate(x):
            flat[12_345] += i == 5
            sums.append(float((row[0, 0] * flat).sum()))
        y = np.array(sums)
    """
    compare(text, "y", x=FRAMES)


def test_a_failed_matrix_in_a_loop_is_named_by_its_own_line():
    text = "import numpy as np\nrows = [np.linalg.cholesky(a) for a in x]\ny = np.array(rows)"
    assert "9 in cholesky on line 2" in run(command_for(text, {"x": np.zeros((9, 2, 2))}), 2).stderr
