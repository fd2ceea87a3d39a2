"""A script's loop over rows or frames becomes calls on all of them, with the loop's own results."""

import re

import numpy as np
import pytest
from program import noise, report, run, seeds

from scripts import assert_like, command_for, compare, in_python, package

FRAMES = noise((9, 6, 8), np.float64)
HEAD = """
import numpy as np
dark, bins, sos = x.mean(axis=0), np.arange(48) % 5, np.array([[0.1, 0.3, 0.1, 1, -0.7, 0.3]])
def changed(a):
    a[0, 1:] = a[1, :-1]
    a[a > 1] = 0
    return a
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
    "a + np.trapezoid(a, axis=0) + np.gradient(a)[1]",
    "a * np.corrcoef(a[0], a[1])[0, 1] + np.outer(a[:, 0], a[0])",
    "a + np.histogram(a, 8, (-2, 2))[0] + np.convolve(a[0], a[1], 'same')",
    "a + np.interp(a, np.linspace(-3, 3, 8), a[0]) + np.polyfit(np.arange(8.0), a[0], 1)[0]",
    "np.linalg.solve(a @ a.T + 9 * np.eye(6), a) + np.einsum('ij,ij', a, a)",
    "np.concatenate([a[2:], np.pad(a[:1], ((1, 0), (0, 0)))]) + x[i * i % 9]",
    "changed(a.copy())",
]
LOOPS = [
    "y = np.array([f(a, i) for i, a in enumerate(x)])",
    "y = np.stack([f(x[i], i).sum(0) for i in range(8, -1, -1)], axis=1)",
    "y = np.concatenate([f(x.reshape(-1, 8)[6 * i : 6 * i + 6], i) for i in range(9)])",
    "y = np.hstack([f(x.reshape(-1, 8)[2 * i : 2 * i + 6], i) for i in range(9)])",
    "y = np.ones((11, 6, 8))\nfor i in range(9):\n    y[i + 1] = f(x[i], i)\ny[3, 2] = 7",
    "y = np.zeros((6, 9), 'f4')\nfor i in range(9):\n    y[1:, i] = f(x[i], i)[1:, 2]",
    "y = np.zeros((6, 8))\nfor i in range(18):\n    y += f(x.reshape(-1, 8)[2 * i : 2 * i + 6], i % 9)",
    "y = np.concatenate([f(x[i], i)[: 3 if i == 8 else 6] for i in range(9)])",
]
#: Each leaves its result in y, and then says whether its rounds are made at once.
TOTALS = [
    ("y = sum(abs(np.fft.rfft(a)) ** 2 for a in x)", True),
    (
        "y = np.zeros(8, 'f4')\nfor i, a in enumerate(x):\n    y += a[0] * i\n    y -= a[1]\n"
        "y = (y + x[0]).astype('f4')",
        True,
    ),
    ("y = x[0].astype('u1')\nfor a in x:\n    y += (abs(a) * 50).astype('u1')", True),
    ("y = np.zeros((6, 8), bool)\nfor a in x:\n    y += a > 2", True),
    ("y = np.full((6, 8), -9.0)\nfor a in x:\n    y = np.maximum(y, a)\ny = np.minimum(y, 2) + y", True),
    ("y = 0\nfor a in x:\n    y = y + (a > 0).sum()\ny = y + 0.5 + x[0]", True),
    (
        "y = 0\nfor i in range(0, 1920, 50):\n    y += np.histogram(x.ravel()[i : i + 50], 5, (-2, 2))[0]",
        True,
    ),
    ("y = np.zeros((3, 6, 8))\nfor i in np.arange(30) ** 2 % 37:\n    y += x[i : i + 3]\ny += y", True),
    (
        "y = np.zeros(8)\nfor i, a in enumerate(x):\n    y += a[0] ** 2\n"
        "    if i == 19:\n        z = y.copy()\ny *= z",
        False,
    ),
    ("y = x[0]\nfor a in x:\n    y = y + np.sin(y) * a / 9", False),
    ("y = x[0].copy()\nfor i, a in enumerate(x):\n    y += a * a\n    if i == 30:\n        y[2] = 0", False),
]


def script_of(steps, loop):
    body = "".join(f"    a = {step}\n" for step in steps)
    imports = "from scipy import ndimage, signal\n" * ("signal" in body or "ndimage" in body)
    return f"{imports}{HEAD}def f(a, i):\n{body}    return a\n{loop}"


def kernels_of(text, x):
    shown = run(command_for(text, {"x": x}) + " --save y --explain").stdout
    return sum(map(int, re.findall(r"(\d+) kernels", shown)))


@pytest.mark.parametrize("step", STEPS)
def test_each_step_gives_the_loops_results(step):
    h5crunch = package()
    for loop in LOOPS[:4]:
        # Only `run` reaches the functions that NumPy doesn't dispatch.
        text = script_of([step], loop).replace("np.array(", "np.stack(")
        names = {"x": h5crunch.asarray(FRAMES)}
        exec(text.replace("from scipy import ndimage", "from h5crunch.scipy import ndimage"), names)
        assert_like(names["y"], in_python(text, {"x": FRAMES})["y"], loop)


@pytest.mark.parametrize("seed", seeds(8, on_gpu=2))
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
    # One round alone has some twenty, and the last one may differ from the others.
    assert kernels_of(text, FRAMES) < (70 if "i == 8" in loop else 50)


@pytest.mark.parametrize(("loop", "is_at_once"), TOTALS)
def test_a_running_total_becomes_a_reduction(loop, is_at_once):
    x, text = noise((40, 6, 8), np.float64), f"import numpy as np\n{loop}"
    compare(text, "y", "--verify", x=x)
    assert not is_at_once or kernels_of(text, x) < 20


@pytest.mark.gpu
def test_nodes_that_are_launched_for_each_round_take_rows_at_odd_addresses():
    text = """
        import numpy as np
        parts = lambda a: [np.histogram(a, 3, (-1, 1))[0], np.convolve(a[0], a[1]), np.cov(a).ravel()]
        y = np.array([np.concatenate([*parts(a), np.gradient(a[2])]) for a in x]).astype("f4")
    """
    compare(text, "y", "--verify", x=noise((70, 3, 37), np.float32))


def test_a_loop_over_groups_asks_for_no_lengths():
    text = """
        import numpy as np
        label, z, y = np.rint(x[:, 0, 0]), np.where(x > 2.5, np.nan, x), []
        for j in range(-2, 9):
            y += [z[label == j].mean(), z[z < j].std(ddof=1), z[label < j].sum(0)[1, 2], np.var(x[x > j], 0)]
            y += [(x > 0)[label == j].mean(axis=0).max(), x.astype("i1")[x > j].sum(dtype="f8")]
    """
    x = noise((4000, 6, 8), np.float64)
    compare(text, "y", x=x)
    assert report(command_for(text, {"x": x}) + " --save y --force --memory 1M")["bytes_in"] < 40 * x.nbytes
    later = """
        y = []
        for j in range(3):
            part = x[x > j]
            x += 1
            y.append(part.sum())
            part[0] = 7
            y += [part.sum(), len(part)]
    """
    compare(later, "y", x=FRAMES)


def test_frames_are_rolled_by_their_own_shifts_at_once():
    text = """
        import numpy as np
        y = 0
        for a in x:
            row, column = np.unravel_index(a.argmax(), a.shape)
            y += np.roll(a, (3 - row, -9 * column), axis=(0, -1))
    """
    x = noise((40, 6, 8), np.float64)
    compare(text, "y", "--verify", x=x)
    assert kernels_of(text, x) < 70


def test_the_windows_around_events_are_gathered():
    text = "import numpy as np\ny = np.array([x[i : i + 9, 1:] for i in np.arange(99) ** 2 % 190])"
    x = noise((200, 4), np.float32)
    compare(text, "y", x=x)
    assert kernels_of(text, x) < 9


@pytest.mark.parametrize(
    "write",
    [
        "flat[12_345] = i",
        "view += i",
        "view.fill(i)",
        "view.flat = i",
        "view.real += 1",
        "np.add(view, 1, view)",
        "np.copyto(view, i)",
        "operator.iadd(view, i)",
        "memoryview(view)[0] = float(i)",
        "flat[12_345:12_347].sort()",
        "next(writer)",
        "for _ in itertools.islice(writer, 1): pass",
        "(lambda _: view.put(0, i))([row[0, 0] * flat for _ in range(2)])",
    ],
)
def test_a_loop_sees_each_kind_of_write_to_a_large_plain_array(write):
    text = f"""
        import functools, itertools, operator, numpy as np
        flat, y = -np.arange(20_000.0), []
        view = flat[12_345:12_346]
        writer = map(view.__iadd__, itertools.count())
        for i, row in enumerate(x):
            y.append((row[0, 0] * flat)[12_345])
            if i == 5:
                {write}
        for _, row in zip(writer, x):
            y.append((row[0, 0] * flat)[12_345])
    """
    compare(text, "y", x=FRAMES)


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


@pytest.mark.parametrize("ending", ["pass", "if i == 7: break"])
def test_a_write_that_passes_no_hook_is_an_error(ending):
    text = f"""
        import operator, types, numpy as np
        flat, y = np.arange(20_000.0), 0
        write = types.MethodType(operator.methodcaller("put", 12_345, 7), flat)
        camera = type("Camera", (), {{"__pos__": write}})()
        for i, row in enumerate(x):
            y = y + row[0, 0] * flat
            if i == 5:
                +camera
            {ending}
    """
    assert "has changed a plain array within a loop" in run(command_for(text, {"x": FRAMES}), 2).stderr


def test_a_failed_matrix_in_a_loop_is_named_by_its_own_line():
    text = "import numpy as np\nrows = [np.linalg.cholesky(a) for a in x]\ny = np.array(rows)"
    assert "9 in cholesky on line 2" in run(command_for(text, {"x": np.zeros((9, 2, 2))}), 2).stderr
