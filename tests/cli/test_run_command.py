"""`run` as a command: its results, its errors, and jobs larger than memory."""

import sys
from pathlib import Path

import numpy as np
import pytest
from program import assert_same_bits, compute, load, names, noise, refused, report, run

from scripts import command_for, compare

X = noise((12, 16), np.float32)


def failure_of(text, options="", x=X):
    stderr = run(f"{command_for(text, {'x': x})} {options}", code=2).stderr
    assert not list(Path().glob("out.h5*"))
    assert "h5crunch/_" not in stderr
    return stderr


def test_the_results_are_the_arrays_that_are_not_read_after_their_last_assignment():
    text = """
        import numpy as np
        def scaled(a):
            spare = a * gain
            return spare
        gain, count, _ = x.std(), 3, x + 2
        spare = x - 1
        g = x
        for i in range(count):
            g = scaled(g)
        filled = np.zeros(4)
        filled[1] = x[0, 0]
        plain, total = np.arange(3), x.sum()
    """
    run(command_for(text, {"x": X}))
    assert names() == ["filled", "g", "plain", "spare", "total"]


def test_an_exception_shows_the_scripts_own_traceback_and_publishes_nothing():
    stderr = failure_of("y = x + 1\ndef f(a):\n    return a[:, 16]\nz = f(y)\n")
    frames = [line.split(", ", 1)[1] for line in stderr.splitlines() if line.startswith("  File")]
    assert frames == ["line 4, in <module>", "line 3, in f"]
    assert "IndexError: index 16 is out of bounds for axis 1 with size 16\n" in stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y = x +", "SyntaxError"),
        ("y = x + x.T", "ValueError: operands could not be broadcast"),
        ("x += 1j", "Cannot cast ufunc 'add' output"),
        ("y = 2 ** x.astype(int)", "line 1: integers can't be raised to a negative integer power"),
        ("import numpy as np; y = np.nanargmax(x * np.nan, 0)", "all the values of a slice are NaN"),
        ("y = x[0]; y += x", "non-broadcastable output"),
        ("y = 1 if x else 2", "truth value of an array"),
        ("x.diagonal()[0] = 1", "read-only"),
        ("x.setflags(write=False); x[2:] += 1", "read-only"),
        ("x = 3; y = x", "the command line gives x"),
        ("y = x + 1; raise SystemExit('no good')", "no good"),
        ("y = x[:, [3, 1, 2]]; y.reshape(-1)[0] = 1; z = y + 1", "may share its memory"),
    ],
)
def test_a_wrong_script_fails_with_the_cause(text, words):
    assert words in failure_of(text)


def test_a_host_call_that_does_not_fit_is_an_error_with_its_line():
    text = "from scipy.special import j0\n\ny = j0(x)\n"
    stderr = failure_of(text, "--memory 1M", x=np.zeros(1 << 19, "f4"))
    assert "line 3: scipy.special.j0 would run on the host" in stderr
    assert "--memory" in stderr


def test_a_matrix_that_fails_while_the_script_asks_is_an_exception():
    text = "import numpy as np\ny = np.linalg.inv(x)\nprint(y)"
    assert "LinAlgError" in failure_of(text, x=np.zeros((3, 3)))


def test_a_matrix_that_fails_in_the_final_job_publishes_nothing():
    x = np.stack([np.eye(3), np.zeros((3, 3))])
    assert "(1 in inv on line 2)" in failure_of("import numpy as np\ny = np.linalg.inv(x)", "--resume", x)


def test_float16_streams_once_it_is_converted():
    x = np.tile(X.astype("f2"), (4096, 1))
    assert ".astype(np.float32)" in failure_of("y = x * 3", "--memory 1M", x)
    assert compare("y = x[::2].T.astype('f4') * 3", "y", "--memory 1M", x=x) == []
    assert (
        report(command_for("y = x * 3", {"x": x}) + " --memory 1M --precision single --force")["type"]
        == "f32"
    )


def test_missing_scripts_and_results_are_refused():
    command = command_for("y = x + 1\nword = 'a'", {"x": X})
    refused(command.replace("job.py", "none.py"), "none.py")
    refused(command + " --save z", "no such name")
    refused(command + " --save word", "word can't be saved")


def test_the_report_is_alone_on_stdout():
    assert report(command_for("print(x.shape)\ny = x + 1", {"x": X}))["host_calls"] == []


def test_explain_computes_nothing_for_print():
    shown = run(command_for("y = x + 1\nprint(y, f'{y.max():.2f}')\nz = -y", {"x": X}) + " --explain").stdout
    assert shown.startswith("h5crunch.Array(shape=(12, 16), dtype=float32) h5crunch.Array(shape=(), ")


def peak_of(command):
    """In MiB. A process starts with its parent's peak, so a small one stands between."""
    measure = "import resource as r, subprocess, sys; subprocess.check_call(sys.argv[1:]); "
    measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return int(run(command, launcher=[sys.executable, "-c", measure]).stdout) / 1024


@pytest.mark.gpu
def test_an_input_of_twenty_times_the_memory_streams_with_the_bits_of_eval():
    text = """
        import numpy as np
        def power(a):
            return abs(np.fft.rfft(a - a.mean(axis=1, keepdims=True))) ** 2
        spectrum = power(x).mean(axis=0)
        steps = np.zeros(x.shape, np.float32)
        steps[1:] = x[1:] - x[:-1]
        steps[1:] *= 2
    """
    small = peak_of(command_for(text, {"x": X}) + " --memory 8M")
    x = np.tile(noise((1024, 1024), np.float32), (40, 1))
    large = peak_of(command_for(text, {"x": x}) + " --memory 8M --force")
    assert large - small < 80
    spectrum, steps = load(name="spectrum"), load(name="steps")
    program = "mean(abs(rfft(x - mean(x, axis=1, keepdims=True))) ** 2, axis=0)"
    assert_same_bits(spectrum, compute(f"eval '{program}' x=in.h5:/x"))
    assert_same_bits(steps, 2 * np.diff(x, axis=0, prepend=x[:1]))
