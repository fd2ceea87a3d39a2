"""Runs a script in plain Python and under `h5crunch run`, and makes random ones."""

import importlib
import sys
import textwrap
import warnings
from pathlib import Path

import h5py
import numpy as np
from program import PROGRAM, load, report


def package():
    """The one that was built with the program under test."""
    folder = str(PROGRAM.with_name("python"))
    if folder not in sys.path:
        sys.path.insert(0, folder)
    return importlib.import_module("h5crunch")


def command_for(text, inputs):
    Path("job.py").write_text(textwrap.dedent(text))
    with h5py.File("in.h5", "w") as file:
        file.update(inputs)
    return "run job.py " + " ".join(f"{name}=in.h5:/{name}" for name in inputs) + " -o out.h5"


def in_python(text, inputs):
    names = {name: values.copy() for name, values in inputs.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(textwrap.dedent(text), names)
    return names


def assert_like(ours, exact, name=""):
    ours, exact = np.asarray(ours), np.asarray(exact)
    assert (name, ours.shape, ours.dtype) == (name, exact.shape, exact.dtype)
    if exact.dtype.kind in "fc":
        tolerance = 200 * np.finfo(exact.dtype).eps * np.abs(exact[np.isfinite(exact)]).max(initial=0)
        np.testing.assert_allclose(ours, exact, rtol=0, atol=tolerance, err_msg=name)
    else:
        np.testing.assert_array_equal(ours, exact, err_msg=name)


def compare(text, saved, options="", **inputs):
    """Checks the names `saved` against Python's, and returns the host calls."""
    done = report(f"{command_for(text, inputs)} --force --save {','.join(saved.split())} {options}")
    exact = in_python(text, inputs)
    for name in saved.split():
        assert_like(load(name=name), exact[name], name)
    return done["host_calls"]


class RandomScript:
    """Statements that take views, write through them, and branch on values. All numbers stay small and whole,
    so every order of arithmetic gives the same bits, and the same branches."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        shapes = {"x": (4, 6), "y": (2, 3, 4), "z": (6, 4), "k": (3, 4)}
        types = {"x": "f8", "y": "f4", "z": "c16", "k": "i4"}
        self.inputs = {name: self.rng.integers(-9, 9, shapes[name]).astype(types[name]) for name in shapes}
        self.inputs["z"] += 1j * self.rng.integers(-9, 9, (6, 4))
        self.lines = ["import numpy as np", "p = np.zeros((4, 6))", "q = np.arange(24.0).reshape(6, 4)"]
        self.names = in_python("\n".join(self.lines), self.inputs)

    @property
    def arrays(self):
        return [name for name, item in self.names.items() if isinstance(item, (np.ndarray, np.generic))]

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def key(self, shape):
        def entry(length):
            start, stop = (self.pick("", self.rng.integers(-length, length + 1)) for _ in range(2))
            return self.pick(
                ":",
                ":",
                f"{start}:{stop}:{self.pick(1, 1, 2, -1, -2)}",
                str(self.rng.integers(-length, length)),
            )

        entries = [entry(length) for length in shape]
        return ", ".join(self.pick(entries, entries[:1], ["...", *entries[-1:]], ["None", *entries])) or "..."

    def picking_key(self, name, shape):
        places = self.rng.integers(-shape[-1], shape[-1], 3).tolist()
        return self.pick(
            f"..., {places}", f"{name}.real > 2", f"..., np.arange({shape[-1]}) % 3 == 0", f"0, ..., {places}"
        )

    def view(self, name):
        shape = np.shape(self.names[name])
        axes = tuple(self.rng.permutation(len(shape)).tolist())
        subscript = f"{name}[{self.key(shape)}]"
        return self.pick(
            *[subscript] * 4,
            *(f"{name}{end}" for end in ["", ".T", ".real", ".imag", ".ravel()", ".conj()", ".squeeze()"]),
            *(f"{name}.reshape({new})" for new in ["-1", "2, -1", "-1, 3", "2, -1, 2", "-1, 2, order='F'"]),
            f"{name}.transpose({axes})",
            *(
                f"np.{call}({name})"
                for call in ["flip", "rot90", "asarray", "ascontiguousarray", "atleast_3d"]
            ),
            f"np.moveaxis({name}, 0, -1)",
            f"np.array_split({name}, 2, -1)[1]",
            f"np.diagonal({name})",
        )

    def fresh(self, name):
        shape = np.shape(self.names[name])
        return self.pick(
            *(
                f"{name}{end}"
                for end in [" * 2", ".T + 1", ".copy()", ".flatten()", ".sum(0)", ".astype('c16')"]
            ),
            *(f"np.{call}({name})" for call in ["array", "copy", "zeros_like"]),
            f"np.array([{name}, {name} - 1])",
            f"{name}[{self.picking_key(name, shape)}]" if shape else name,
            f"{name} + {self.value(shape)}",
        )

    def value(self, shape):
        """Something that broadcasts to `shape`."""
        name = self.pick(*self.arrays)
        size = int(np.prod(shape))
        # NumPy assigns one row to another in place, even where they overlap with different steps.
        copied = ".copy()" * (len(shape) == 1)
        return self.pick(
            str(self.rng.integers(-3, 4)),
            f"{name}.real.max()",
            *[f"{name}.reshape(-1)[:{size}].reshape({shape}){copied}"] * 3,
            f"np.arange({shape[-1] if shape else 1})",
        )

    def statement(self):
        name, new = self.pick(*self.arrays), f"v{len(self.lines)}"
        shape = np.shape(self.names[name])
        key = self.key(shape)
        part = np.shape(eval(f"{name}[{key}]", self.names))
        sign = self.pick("+", "-")
        return self.pick(
            *[f"{new} = {self.view(name)}"] * 5,
            *[f"{new} = {self.fresh(name)}"] * 2,
            *[f"{name}[{key}] {self.pick('', '', sign)}= {self.value(part)}"] * 3,
            f"{name} {sign}= {self.value(shape)}",
            f"{name}[{self.picking_key(name, shape or (1,))}] {self.pick('', sign)}= {self.value(())}",
            f"np.subtract({name}, 1, out={name}, where={name}.real > 0)",
            f"while {name}.real.max() > 5 and {name}.ndim:\n    {name} -= 3",
            f"{new} = {name} + 1 if {name}.real.sum() > 0 else {name}[...]",
        )

    def grow(self, count):
        """Keeps the statements that NumPy takes."""
        while len(self.lines) < count:
            try:
                line = self.statement()
                with warnings.catch_warnings():
                    warnings.simplefilter("error")
                    exec(line, self.names)
            except (ValueError, IndexError, TypeError, Warning):
                line = None
            arrays = [self.names[name] for name in self.arrays]
            if line and all(0 < array.size < 200 and abs(array).max() < 1e4 for array in arrays):
                self.lines.append(line)
            else:
                self.names = in_python(self.text, self.inputs)
        return self

    @property
    def text(self):
        return "\n".join(self.lines) + "\n"
