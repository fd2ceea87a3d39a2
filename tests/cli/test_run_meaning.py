"""A script under `run` means what it means in Python."""

from pathlib import Path

import numpy as np
import pytest
from program import assert_same_bits, load, noise, run, seeds

from scripts import RandomScript, command_for, compare

X = noise((12, 16), np.float64)


@pytest.mark.parametrize("seed", seeds(12, on_gpu=2))
def test_random_scripts_give_what_numpy_gives(seed):
    script = RandomScript(seed).grow(50)
    compare(script.text, " ".join(script.arrays), **script.inputs)


@pytest.mark.gpu
def test_numpy_and_scipy_take_lazy_arrays_however_they_are_reached():
    Path("beside.py").write_text("from numpy import *\ndef pair(a):\n    return asarray([a, 2 * a])\n")
    text = """
        import collections, functools, importlib, sys
        import numpy, scipy.signal
        from numpy import array as make
        from scipy import fft
        sys.path.append(".")
        from beside import pair
        a = make([[x[0, 0], 1.5], [x[1].sum(), x.max()]])
        b = pair(x)
        c = importlib.import_module("scipy.fft").rfft(x=x, workers=2)
        d = functools.partial(scipy.signal.welch, nperseg=8)(x)[1]
        e = numpy.stack(list(map(fft.fft, x[:2])))
        f = numpy.maximum.reduce([x, -x, x * x])
        g = numpy.float32(x)
        h = numpy.r_[x[0], 0, x[1]] @ numpy.c_[numpy.r_[x[0], 0, x[1]], numpy.ones(33)]
        i = numpy.ones(12).dot(x) + numpy.multiply.outer(x[0], x[1])
        j = numpy.roll(x, numpy.argmax(x[0]), axis=1)[: int(x[0, 0] > 0) + 2]
        k = numpy.lib.stride_tricks.as_strided(x[1], (4, 5), (24, 8))
        m = numpy.mean(collections.deque(x, 3), axis=0)
        assert isinstance(x, numpy.ndarray) and isinstance(x.sum(), float) and numpy.isscalar(x[0, 0])
        assert numpy.zeros(3).__class__ is numpy.ndarray and numpy is sys.modules["numpy"]
    """
    assert compare(text, "a b c d e f g h i j k m", x=X) == []


def test_plain_arrays_take_lazy_values_without_computing():
    text = """
        import numpy as np
        class Box: pass
        def fill(out, rows):
            own = np.ones(16)
            for i, row in enumerate(rows):
                own *= row
                out[i] = own
        a = np.zeros(x.shape)
        fill(a, x)
        b = np.arange(24.0).reshape(4, 6)
        alias, corner = b, b[2:, ::2].T
        corner += x[:3, :2]
        box, table = Box(), {"sum": np.zeros(16, np.float32), "rows": [np.empty((2, 16))]}
        box.total = np.zeros(16)
        for row in x:
            box.total += row
            table["sum"] -= row
        table["rows"][0][0], table["rows"][0][1][:] = x[3], x[4]
        c, d, e = box.total, table["sum"], table["rows"][0]
        f = np.ones((12, 16), order="F")
        f[x > 0] = 7
        g = np.arange(12)[x[:, 0] > 0]
        h, i = np.ones((2, 16)), np.zeros(16)
        np.maximum(h[0], x[0], out=h[0])
        np.copyto(i, x[1], where=x[2] > 0)
        np.add.at(i, x.argmax(axis=1), x[:, 0])
    """
    assert compare(text, "a b alias corner c d e f g h i", x=X) == []


def test_a_plain_array_that_something_else_holds_is_written_on_the_host():
    text = """
        import numpy as np
        a = np.zeros((3, 16))
        hidden, column = (a, a[1]), a[:, 2]
        a[1] = x[0]
        a += x[:3]
        b, c = hidden
        for row in (d := np.zeros((2, 16))):
            row[:] = x[5]
    """
    assert compare(text, "a b c d column", x=X) == ["numpy.ndarray.__setitem__", "numpy.add"]


def test_a_plain_array_may_change_after_it_has_entered_the_graph():
    text = """
        import numpy as np
        window, axes, rows = np.ones(16), [1, 0], []
        turned = np.transpose(x, axes)
        axes.reverse()
        for i in range(3):
            rows.append(x[i] * window)
            window[i:] += 1
        x[0] = window
        window[:] = 0
        a = np.array(rows)
    """
    assert compare(text, "a x turned", x=X) == []


def test_what_we_lack_runs_on_the_host_and_is_named():
    text = """
        import numpy as np
        from scipy import integrate, interpolate, special
        a = integrate.romb(x[:, :9]) + 1
        b = special.j0(x)
        c = interpolate.interp1d(np.arange(16), x, "cubic")(np.linspace(0, 15, 7))
        d = x.copy()
        np.random.default_rng(0).shuffle(d[2:])
        e = np.sqrt(bytes_).astype("f4")
    """
    calls = compare(text, "a b c d e", x=X, bytes_=np.arange(200, dtype="u1"))
    assert calls == [
        "scipy.integrate.romb",
        "scipy.special.j0",
        "scipy.interpolate.interp1d",
        "numpy.random.Generator.shuffle",
        "numpy.sqrt",
    ]


def test_a_lazy_array_is_let_go_after_its_last_use_and_no_sooner():
    text = """
        import weakref, numpy as np
        def twice(a):
            b = a + 1
            seen = weakref.ref(b)
            c = b * 2
            assert seen() is None or c.__class__ is np.ndarray
            later = lambda: c
            for _ in range(2):
                a = a + c
            if a.max() > 99:
                unset = a
            return a + later()
        if __name__:
            gone = x + 1
            seen = weakref.ref(gone)
            y = twice(gone)
            assert seen() is None or x.__class__ is np.ndarray
        shared, waiting = x * 3, x * 4
        def use():
            return shared
        rows = (waiting[i] for i in range(2))
        z = use() + sum(rows)
    """
    compare(text, "y z", x=X)
    compare("a = x + 1\nb = a * 2\ny = b + globals()[chr(97)]", "y", x=X)


def test_other_libraries_get_values():
    text = """
        import array, json, operator, h5py, numpy as np
        with h5py.File("side.h5", "w") as file:
            file.create_dataset("a", data=x * 2)
            file["b"] = x + 1
            operator.setitem(file["b"], 0, x[1])
            a, b = file["a"][()], file["b"][()]
        c = np.array(json.loads(json.dumps([x.max(), x[1, 1]])))
        d = np.array(array.array("d", x[0]))
    """
    assert compare(text, "a b c d", x=X) == [
        "h5py.File.create_dataset",
        "h5py.File.__setitem__",
        "numpy.asarray",
        "json.dumps",
    ]


def test_threads_that_write_different_parts_lose_nothing():
    text = """
        import sys, numpy as np
        from concurrent.futures import ThreadPoolExecutor
        def fill(i):
            for j in range(16):
                plain[i, j] = x[i, j]
                lazy[i, j] = x[i, j]
                lazy[i, j:] += 1
        plain, lazy, usual = np.zeros(x.shape), np.zeros_like(x), sys.getswitchinterval()
        sys.setswitchinterval(1e-5)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(fill, range(12)))
        sys.setswitchinterval(usual)
    """
    compare(text, "plain lazy", x=X)


def test_the_departures_of_programs_do_not_reach_a_script():
    text = """
        import numpy as np
        from scipy import linalg, signal
        holed = x.copy()
        holed[3, 5] = np.nan
        a = signal.fftconvolve(holed, np.ones((1, 3)), "same", axes=1)
        b = np.interp(x[0], x[1], x[2])
        c, d, e, f = np.linalg.lstsq(x.T, x[0] ** 2)
        g = np.linalg.lstsq(x, x[:, 0])[1]
        h = np.linalg.lstsq(x.T[:, [0, 0]], x[1])[1]
        i = abs(np.linalg.svd(x)[2][:12])
        j = small * small + small
        n = linalg.svdvals(small.reshape(10, 20))
        try:
            k = np.linalg.cholesky(-x @ x.T)
        except np.linalg.LinAlgError:
            k = x[0]
        try:
            with np.errstate(divide="raise"):
                m = x / (x - x)
        except FloatingPointError:
            m = x[1]
    """
    compare(text, "a b c d e f g h i j k m n", x=X, small=np.arange(200, dtype="u1"))


def test_a_nan_spoils_what_it_spoils_in_scipys_convolutions():
    text = """
        import numpy as np
        from scipy.signal import convolve, correlate, oaconvolve
        x[1, 300], x[20, 7] = np.nan, np.nan
        a = oaconvolve(x, np.ones((1, 9)), axes=1)
        b = oaconvolve(x, x[:3, :12], "same")
        c = oaconvolve(np.ones(20), x[1], "valid")
        d = oaconvolve(x[1], np.ones(400))
        e = oaconvolve(x[1, 295:305], x[0], "same")
        f = convolve(x[1], np.ones(5))
        g = correlate(x.ravel(), np.ones(4000), "valid")
        h = convolve(x[:2], np.ones((1, 3)), "same", "fft")
    """
    assert compare(text, "a b c d e f g h", x=noise((40, 700), np.float64)) == []


def test_a_float16_input_is_rounded_as_in_numpy():
    text = """
        import numpy as np
        assert x.dtype == x[1:].T.reshape(-1).dtype == x[0, 0].dtype == np.float16
        a = (x * 3 + 0.1).astype("f4")
        b = x > 0.3
        c = x[::2] * np.float32(3)
        d = x.sum(axis=0, dtype="f8")
        e = np.asarray(np.asarray(x)[:, [3, 1]], float)
    """
    assert compare(text, "a b c d e", x=X.astype("f2")) == ["numpy.multiply", "numpy.greater"]


def test_views_of_another_type_share_the_memory():
    text = """
        import numpy as np
        z = x[1:].view(np.complex128)
        z[0] *= 1j
        parts = z[::2].view(float)
        parts[1, 3] = 7
        signed = counts.view(dtype="i2")
        signed[:2] -= 40
        a, b = (x > 0).view(np.uint8), counts.astype("f4").view("c8")
    """
    assert compare(text, "x z parts counts signed a b", x=X, counts=np.arange(10, dtype="u2") * 7000) == []


def test_ldexp_is_exact_over_the_whole_range():
    powers = np.arange(-2200, 2200, 7)[:, None]
    for dtype in "f4", "f8":
        x = np.r_[X[0], 0, np.inf, np.finfo(dtype).smallest_subnormal * 3, np.finfo(dtype).max].astype(dtype)
        run(command_for("import numpy as np\ny = np.ldexp(x, n)", {"x": x, "n": powers}) + " --force")
        with np.errstate(over="ignore"):
            assert_same_bits(load(name="y"), np.ldexp(x, powers))


def test_a_matrix_with_a_nan_is_solved_as_nan():
    text = """
        import numpy as np
        x[1, 2, 0] = np.nan
        a, b, c = np.linalg.inv(x), np.linalg.solve(x, np.ones(4)), np.linalg.solve(x, b=x[0])
    """
    assert compare(text, "a b c", x=X.reshape(12, 4, 4) + 5 * np.eye(4)) == []


def test_a_script_can_catch_what_only_values_show():
    text = """
        import numpy as np
        caught, nans = [], x[:, :12] * np.nan
        for wrong in [lambda: 2 ** x.astype(int), lambda: np.nanargmin(nans), lambda: np.linalg.eigh(nans)]:
            try:
                wrong()
            except ValueError:
                caught.append(1)
        a = np.array(caught) + x[0, 0]
    """
    assert compare(text, "a", x=X) == []


def test_operators_leave_the_work_to_matrices_of_other_kinds():
    text = """
        import numpy as np
        from scipy import sparse
        a = x @ sparse.eye_array(16, k=1)
        b = np.asarray(x * np.matrix(np.tri(16)))
        c = (x / np.ma.array(np.arange(16.0))).filled(7)
    """
    compare(text, "a b c", x=X)


def test_a_loop_over_elements_sees_what_was_written_meanwhile():
    text = """
        import numpy as np
        row, kept = x[0], []
        for i, element in enumerate(row):
            if element > 0:
                kept.append(x[1, i] * element)
            if i == 8:
                x[0, 9:] *= -1
        a = np.array(kept)
    """
    assert compare(text, "a", x=X) == []


def test_a_loop_of_scattered_subscripts_makes_no_host_call():
    text = """
        import numpy as np
        a = np.array([row[row > 0].sum() for row in x])
    """
    x = noise((30, 1000), np.float64)
    assert compare(text, "a", x=x[:2]) == []
    assert compare(text, "a", x=x) == []


def test_print_and_format_show_what_numpy_shows():
    text = """
        print(x[0, :3], x.sum(), f"{x.mean():.3f} {len(x)}", "%d" % x[1, 1], round(x.std(), 2))
        print(x)
        y = x + 1
    """
    x = np.arange(2000.0).reshape(40, 50)
    expected = f"{x[0, :3]} {x.sum()} {x.mean():.3f} 40 51 {round(x.std(), 2)}\n{x}\n"
    assert run(command_for(text, {"x": x})).stdout == expected


def test_the_hooks_leave_the_rest_of_python_alone():
    text = """
        import dataclasses, typing
        import numpy as np

        @dataclasses.dataclass
        class Base:
            count: typing.ClassVar[int] = 0
            scale: float = 2.0
            def of(self, a):
                self.__calls = getattr(self, "_Base__calls", 0)
                self.__calls += 1
                return a * self.scale * self.__calls

        class Child(Base):
            def of(self, a):
                return super().of(a) + eval("a")

        rows, counts = [], {"n": 0}
        same = rows
        rows += [Child(3.0).of(row) for row in x]
        counts["n"] += len(same)
        match counts:
            case {"n": np.inf}: a = None
            case {"n": n}: a = np.array(same) / n
    """
    assert compare(text, "a", x=X) == []
