"""In tmpfs, several threads of a GPU's job copy each long run of a result into the file."""

import tempfile

import numpy as np
import pytest
from program import assert_same_bits, load, noise, run, save

pytestmark = pytest.mark.gpu


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as path:
        yield path


def test_each_byte_of_long_runs_reaches_its_place(folder):
    """No run begins or ends on a page, and each has another array's bytes beside it."""
    x = save("in.h5", noise((5, 1_300_003), "f4"))
    out = f"{folder}/out.h5"
    run(f"eval 'a = -x; b = x > 0; c = x[::-1, 1:] * 2' x=in.h5 --threads 8 -o {out}")
    run(f"eval 'astype(x, float64)' x=in.h5 --threads 8 --append -o {out}:/d")
    for name, exact in {"a": -x, "b": x > 0, "c": x[::-1, 1:] * 2, "d": x.astype(np.float64)}.items():
        assert_same_bits(load(out, name), exact)
