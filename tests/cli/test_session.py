"""What a session keeps between the values that it is asked for, seen through h5crunch._core."""

import importlib
import os
import pty
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from program import PROGRAM, assert_same_bits, compute, load, noise, save, seeds

from scripts import package


@pytest.fixture
def core():
    return importlib.import_module(package().__name__ + "._core")


def session_with(core, memory="1G"):
    return core.Session(["--memory", memory, "--quiet"])


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def printed_by(text):
    variables = os.environ | {"PYTHONPATH": str(PROGRAM.with_name("python"))}
    return subprocess.check_output([sys.executable, "-c", text], env=variables, text=True, timeout=60)


def value_of(session, value):
    return session.compute([value])[0]


@pytest.mark.gpu
@pytest.mark.parametrize("memory", ["300K", "1G"])
@pytest.mark.parametrize("is_copied", [False, True])
def test_values_have_the_bits_of_eval_wherever_they_are_cut(core, memory, is_copied):
    x = save("in.h5", noise((900, 256), "f4"))
    window = save("in.h5", np.hanning(256).astype("f4"), "w")
    expected = compute("eval 'mean(abs(fft(x * w)) ** 2, axis=0)' x=in.h5:/x w=in.h5:/w")
    session = session_with(core, memory)
    steps = [
        lambda v: session.operate("*", v, window),
        lambda v: session.call("numpy.fft.fft", [v]),
        lambda v: session.call("numpy.abs", [v]),
        lambda v: session.operate("**", v, 2),
        lambda v: session.call("numpy.mean", [v], {"axis": 0}),
    ]
    for cut in steps:
        value = session.from_host(x) if is_copied else session.open("in.h5:/x")
        for step in steps:
            value = step(value)
            if step is cut:
                session.keep([value])
        assert_same_bits(value_of(session, value), expected)


@pytest.mark.gpu
@pytest.mark.parametrize("memory", ["1M", "1G"])
def test_a_loop_that_asks_in_each_round_does_not_go_back_to_its_input(core, memory):
    """With 1M, each round's array goes to the disk, and is read from there."""
    exact = save("in.h5", noise((3000, 512), "f8"))
    session = session_with(core, memory)
    x = session.open("in.h5")
    for turn in range(12):
        x = session.call("numpy.fft.irfft", [session.call("numpy.fft.rfft", [session.operate("*", x, 0.5)])])
        exact = exact * 0.5
        assert value_of(session, session.call("numpy.max", [x])) == pytest.approx(exact.max())
        if turn == 2:
            # The session refuses an input that has changed.
            os.utime("in.h5", ns=(0, 0))
    np.testing.assert_allclose(value_of(session, x), exact, atol=1e-15)


@pytest.mark.parametrize("seed", seeds(9, on_gpu=3))
def test_random_steps_asks_and_drops_give_what_numpy_gives(core, seed):
    """Three of these arrays fill the least memory, so values often move to the disk."""
    rng = np.random.default_rng(seed)
    session = session_with(core, rng.choice(["1M", "12M", "1G"]))
    x = save("in.h5", rng.integers(-9, 9, (600, 600)))
    held = [(session.open("in.h5"), x)]

    def step(a, p, b, q):
        n, sign = int(rng.integers(1, 600)), rng.choice(["+", "-", "^"])
        fresh = np.broadcast_to(rng.integers(-9, 9, (600, 1)), p.shape).copy()
        return [
            lambda: (session.operate(sign, a, b), eval(f"p {sign} q", {"p": p, "q": q})),
            lambda: (session.operate("*", a, n), p * n),
            lambda: (session.operate("+", a, fresh), p + fresh),
            lambda: (session.call("numpy.transpose", [a]), p.T),
            lambda: (session.call("numpy.roll", [a, n, 0]), np.roll(p, n, 0)),
            lambda: (session.operate("-", a, session.call("numpy.max", [b, 0])), p - q.max(0)),
            lambda: (session.assign(a, slice(n), session.subscript(b, slice(n))), np.vstack([q[:n], p[n:]])),
        ][rng.integers(7)]()

    for _ in range(30):
        held.append(step(*held[rng.integers(len(held))], *held[-1]))
        if len(held) > 4 or rng.random() < 0.3:
            del held[rng.integers(len(held) - 1)]
        value, exact = held[rng.integers(len(held))]
        if (ask := rng.integers(6)) == 0:
            np.testing.assert_array_equal(value_of(session, value), exact)
        elif ask == 1:
            assert value_of(session, session.call("numpy.sum", [value])) == exact.sum()
        elif ask == 2:
            np.testing.assert_array_equal(value_of(session, session.subscript(value, 7)), exact[7])
    session.save("out.h5", {f"v{i}": value for i, (value, _) in enumerate(held)})
    for i, (_, exact) in enumerate(held):
        np.testing.assert_array_equal(load(name=f"v{i}"), exact)


def test_integers_that_differ_only_past_double_precision_are_told_apart(core):
    session = session_with(core)
    x = session.from_host(np.arange(20_000))
    for constant in (2**60, 2**60 + 1):
        total = session.operate("-", session.operate("+", x, constant), 1)
        np.testing.assert_array_equal(value_of(session, total), np.arange(20_000) + constant - 1)


def test_a_changed_input_is_refused(core):
    save("in.h5", noise((900, 512), "f4"))
    session = session_with(core)
    total = session.call("numpy.sum", [session.open("in.h5")])
    os.utime("in.h5", ns=(0, 0))
    with pytest.raises(core.InputError, match=r"in\.h5 has changed"):
        session.keep([total])


def test_one_row_of_a_large_value_is_computed_from_one_row(core):
    x = save("in.h5", noise((4000, 512)))
    session = session_with(core, "1M")
    y = session.call("numpy.fft.fft", [session.open("in.h5")])
    session.keep([session.subscript(y, 0)])
    before = bytes_read()
    for row in (5, 7, 3999):
        np.testing.assert_allclose(
            value_of(session, session.subscript(y, row)), np.fft.fft(x[row]), atol=1e-3
        )
    assert bytes_read() - before < x.nbytes / 20


@pytest.mark.gpu
def test_arrays_larger_than_the_memory_are_copied_in_any_layout(core):
    session = session_with(core, "1M")
    x = np.arange(3_000_000).reshape(1500, 2000)
    for array in (x.T, x[::-1, ::3], x.astype(">i4"), np.broadcast_to(x[0], (7, 2000)), x[:0]):
        value = session.from_host(array)
        expected = array + 1
        x += 1
        np.testing.assert_array_equal(value_of(session, session.operate("+", value, 1)), expected)


def bytes_on_disk():
    links = [
        path
        for path in Path("/proc/self/fd").iterdir()
        if f"{Path.cwd()}/h5crunch-kept" in str(path.resolve())
    ]
    assert len(links) == 1
    return links[0].stat().st_blocks * 512


def test_a_sum_that_is_never_asked_for_does_not_keep_all_its_terms(core, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    session = session_with(core, "1M")
    total = term = session.from_host(np.zeros(1_500_000))
    for _ in range(16):
        term = session.operate("+", term, 1)
        total = session.operate("+", total, term)
        session.keep([term])
        assert bytes_on_disk() < 9 * 12_000_000
    assert (value_of(session, total) == sum(range(17))).all()


def test_the_disk_is_given_back(core, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    session = session_with(core, "1M")
    x = session.from_host(np.zeros(1_500_000))
    for _ in range(10):
        x = session.assign(x, slice(1, None), session.operate("+", session.subscript(x, slice(1, None)), 1))
        session.keep([x])
    assert value_of(session, session.call("numpy.sum", [x])) == 10 * 1_499_999
    assert bytes_on_disk() < 5 * 12_000_000
    del x
    assert bytes_on_disk() < 1_000_000
    assert not list(Path().iterdir())


def test_thousands_of_assignments_keep_their_values(core):
    session = session_with(core)
    out = session.call("numpy.zeros", [(2000, 3)])
    for row in range(2000):
        out = session.assign(out, row, np.arange(3.0) + row)
        if row % 700 == 0:
            assert value_of(session, session.subscript(out, (row, 1))) == row + 1
    np.testing.assert_array_equal(value_of(session, out), np.arange(3.0) + np.arange(2000)[:, None])


@pytest.mark.parametrize("seed", seeds(3, on_gpu=1))
def test_assignments_that_go_round_a_few_rows_keep_the_latest(core, seed):
    session, random = session_with(core), np.random.default_rng(seed)
    exact = np.arange(48.0).reshape(12, 4)
    out = session.from_host(exact)
    for turn in range(400):
        key = (slice(first := int(random.integers(9)), first + 2), slice(int(random.integers(3)), None, 2))
        exact[key] = value = np.arange(2.0)[:, None] + turn
        out = session.assign(out, key, value)
        if turn % 150 == 149:
            np.testing.assert_array_equal(value_of(session, session.subscript(out, 3)), exact[3])
    np.testing.assert_array_equal(value_of(session, out), exact)


def test_a_magnitude_is_squared_after_its_operand_was_dropped(core):
    session = session_with(core)
    z = noise(100_000)
    size = session.call("numpy.abs", [session.from_host(z)])
    session.keep([size])
    np.testing.assert_allclose(value_of(session, session.operate("**", size, 2)), abs(z) ** 2, rtol=1e-6)


def test_each_error_has_its_class_and_the_session_goes_on(core):
    session = session_with(core)
    x = session.from_host(np.zeros((2, 3, 3)))
    with pytest.raises(core.Unsupported, match="out"):
        session.call("numpy.sum", [x], {"out": 1})
    with pytest.raises(core.Unsupported):
        session.from_host(np.zeros(3, "f2"))
    with pytest.raises(core.InputError, match=r"missing\.h5"):
        session.open("missing.h5")
    with pytest.raises(core.InputError, match="another session"):
        session_with(core).keep([x])
    with pytest.raises(np.linalg.LinAlgError, match="could not be factored"):
        session.keep([session.call("numpy.linalg.inv", [x])])
    save("in.h5", np.ones(3), "t", {"units": "K"})
    save("in.h5", np.ones(3), "c", {"units": "degC"})
    with pytest.raises(core.Misaligned):
        session.operate("+", session.open("in.h5:/t"), session.open("in.h5:/c"))
    assert value_of(session, session.call("numpy.sum", [session.operate("+", x, 1)])) == 18


def test_an_array_that_is_handed_over_outlives_its_session(core):
    class Lender:
        def __dlpack__(self, **_):
            return session.to_dlpack(x)

    session = core.Session(["--device", "cpu"])
    x = session.operate("+", session.from_dlpack(np.arange(5.0)), 1)
    pending = session.operate("*", x, 2)
    copy = np.from_dlpack(Lender())
    del pending
    shared = [np.from_dlpack(Lender()), np.from_dlpack(Lender())]
    assert np.shares_memory(*shared)
    assert not np.shares_memory(copy, shared[0])
    np.testing.assert_array_equal(value_of(session, x), [1, 2, 3, 4, 5])
    x = session = None
    np.testing.assert_array_equal([copy, *shared], [[1, 2, 3, 4, 5]] * 3)


def test_threads_take_turns(core):
    session = session_with(core)
    x = session.from_host(np.ones((300, 3000)))

    def total(number):
        return value_of(session, session.call("numpy.sum", [session.operate("+", x, number)]))

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(total, range(40))) == [900_000 * (1 + number) for number in range(40)]


@pytest.mark.gpu
@pytest.mark.parametrize("ending", ["session.keep([total])", "session.save('out.h5', total)"])
def test_ctrl_c_stops_a_long_job_and_the_session_works_afterwards(ending):
    """The job would take hours, and the thread that interrupts it needs the GIL."""
    text = f"""
import os, signal, threading
from h5crunch._core import Session
signal.signal(signal.SIGINT, signal.default_int_handler)
session = Session()
total = session.call("numpy.sum", [session.call("numpy.sin", [session.call("numpy.arange", [2.0**47])])])
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {ending}
except KeyboardInterrupt:
    print(session.compute([session.call("numpy.sum", [session.call("numpy.arange", [10**6])])])[0])
"""
    assert printed_by(text) == "499999500000\n"
    assert not Path("out.h5").exists()


def test_a_long_computation_shows_its_progress_on_a_terminal():
    text = """
import h5crunch, numpy as np
float(np.sin(h5crunch.arange(2.0**40)[:, None] * np.arange(16)).sum())
"""
    ours, theirs = pty.openpty()
    variables = os.environ | {"PYTHONPATH": str(PROGRAM.with_name("python"))}
    with subprocess.Popen([sys.executable, "-c", text], env=variables, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        try:
            while b"left" not in shown:
                shown += os.read(ours, 4096)
        finally:
            process.kill()
            os.close(ours)
    assert b"%" in shown


def test_a_forked_child_is_refused_and_leaves_the_parents_values_alone():
    text = """
import os, numpy as np
from h5crunch._core import Session
session = Session(["--memory", "1M"])
x = session.from_host(np.ones(2_000_000))
if os.fork() == 0:
    try:
        session.keep([x])
    except OSError as error:
        print(error, flush=True)
    del x, session
    os._exit(0)
os.wait()
print(session.compute([x])[0].sum())
"""
    refusal, total = printed_by(text).splitlines()
    assert "spawn" in refusal
    assert total == "2000000.0"
