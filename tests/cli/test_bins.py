import os
import signal

import numpy as np
import pytest
from program import HAS_MPI, assert_same_bits, load, noise, report, run
from programs import assert_agrees, command_for, refusal, results

import scripts

gpu = pytest.mark.gpu
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3"]


def numbers(shape, count, dtype="i8"):
    return np.random.default_rng(2).integers(0, count, shape).astype(dtype)


@gpu
@pytest.mark.parametrize(("count", "dtype"), [(2, "?"), (200, "u1"), (3000, "i4"), (50_000, "i8")])
def test_bincount_is_numpys(count, dtype):
    text = """a = bincount(k); b = bincount(k, w); c = bincount(k[:7], minlength=300); d = bincount(k, k, 5)
e = bincount(k[:0], minlength=2); f = bincount(k[:0])"""
    assert_agrees(text, {"k": numbers(70_001, count, dtype), "w": noise(70_001, "f8")}, "--verify")


@gpu
def test_rows_of_weights_share_their_bins():
    k, w = numbers(40_000, 90), noise((2, 9, 40_000), "f4")
    run(f"{command_for('bincount(k, w)', {'k': k, 'w': w})} --memory 2M --verify -o out.h5")
    exact = [[np.bincount(k, row) for row in rows] for rows in w]
    np.testing.assert_allclose(load(), exact, rtol=1e-6)


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=gpu), "f8", "i2", "i8"])
def test_histograms_are_numpys(dtype):
    text = """
        import numpy as np
        a, ea = np.histogram(x)
        b, eb = np.histogram(x, 50, (-50, 50))
        c, ec = np.histogram(x, [-np.inf, -3, 0, 0, 0.1, 7, 7])
        d, ed = np.histogram(x, 7, (-9.5, 12), density=True)
        e, ee = np.histogram(x, np.arange(-20, 21), weights=w)
        f, ef = np.histogram(x, 4000, (x.min(), x.max()), weights=k)
        g, eg = np.histogram(x[:1, :1], 3)
        h, eh = np.histogram(x[:0], 3)
        i = np.histogram(x, 5, weights=w * 1j + 1)[0]
        j = np.histogram_bin_edges(x, 9)
    """
    x = np.round(10 * noise((300, 70), "f8"), 1).astype(dtype)
    saved = "a ea b eb c ec d ed e ee f ef g eg h eh i j"
    inputs = {"x": x, "w": noise(x.shape, "f8", 1), "k": numbers(x.shape, 1000)}
    assert scripts.compare(text, saved, "--verify", **inputs) == []


def test_values_on_and_beside_the_edges_fall_as_in_numpy():
    edges = np.histogram_bin_edges(np.zeros(1, "f4"), 77, (-0.3, 1.1))
    x = np.concatenate(
        [edges, np.nextafter(edges, 9), np.nextafter(edges, -9), np.float32([np.nan, np.inf, -np.inf])]
    )
    assert_agrees("histogram(x, 77, (-0.3, 1.1))[0]", {"x": x}, "--verify")


@pytest.mark.parametrize(
    "cut",
    [
        pytest.param("slabs", marks=gpu),
        "a stop",
        pytest.param("ranks", marks=pytest.mark.skipif(not HAS_MPI, reason="this build has no MPI")),
    ],
)
def test_bins_have_the_same_bits_however_the_job_is_cut(cut):
    text = """a = histogram(x, 40, (-3, 3))[0]; b = histogram(x, 40, (-3, 3), weights=w)[0]
c = histogram(x, 4000, (-3, 3), weights=w)[0]"""
    command = command_for(text, {"x": noise(1_300_000, "f4"), "w": noise(1_300_000, "f8", 1) ** 9})
    assert report(f"{command} -o whole.h5")["bytes_in"] == 1_300_000 * 12
    command += " --memory 3M --threads 1 -o out.h5"
    if cut == "a stop":
        run(command, 75, fault=f"read 1 delay 20; read 14 signal {signal.SIGTERM:d}")
        assert not os.path.exists("out.h5")
    run(
        f"{command} {'--resume' if cut == 'a stop' else '--verify'}",
        launcher=MPIRUN if cut == "ranks" else (),
    )
    for name, expected in results("whole.h5").items():
        assert_same_bits(load(name=name), expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("bincount(k - 3)", "line 1: bincount has no bin -3"),
        ("bincount(k + 2**40)", "past the limit"),
        ("bincount(x)", "integers"),
        ("bincount(k, x[1:])", "last axis of 20"),
        ("np.add.at(x, k + 5, 1)", "line 1: the index 20"),
        ("np.add.at(k, k, x)", "can't add float32"),
        ("np.add.at(x[1:], k, 1)", "the name of an array"),
        ("histogram(x / 0)", "finite"),
        ("histogram(x, 0)", "from 1 to"),
        ("histogram(x, [1, 3, 2])", "must not fall"),
        ("histogram(x, 'auto')", "not supported"),
        ("histogram(x, 1000, (1, 1.00001))", "distinct bins"),
    ],
)
def test_bins_that_make_no_sense_are_refused(text, words):
    assert words in refusal(text, {"x": noise(20, "f4"), "k": np.arange(20)})


@pytest.mark.parametrize("dtype", [pytest.param("f8", marks=gpu), "c16", "i8", "u1", "?"])
def test_add_at_is_numpys(dtype):
    text = """
        import numpy as np
        a, b, c, d, e = x[:, 0].copy(), x.copy(), x.copy(), x.copy(), x.copy()
        np.add.at(a, k, w[:, 0])
        np.add.at(b, k - 40, w)
        np.add.at(c, (k, k % 3), w[0, 0])
        np.add.at(d, (slice(1, None, 2), [0, 2, 0]), w[0])
        np.add.at(e, x[:, 0] != 0, True)
    """
    values = (
        noise((5040, 3), dtype)
        if dtype in ("f8", "c16")
        else (numbers((5040, 3), 2**62) * 3 if dtype != "?" else numbers((5040, 3), 300) == 0).astype(dtype)
    )
    inputs = {"x": values[:40], "w": values[40:], "k": numbers(5000, 40)}
    assert scripts.compare(text, "a b c d e", "--verify", **inputs) == []


@pytest.mark.parametrize(("start", "host_calls"), [(5, []), (2**62 + 1, ["numpy.add.at"])])
def test_add_at_of_uint64_and_signed_integers_rounds_as_numpys(start, host_calls):
    text = "import numpy as np\nnp.add.at(a, k, 300)\nnp.add.at(b, k, (k + 1).astype(a.dtype))"
    inputs = {"a": np.array([start, 9], "u8"), "b": np.array([1, -2]), "k": np.array([0, 0, 1])}
    assert scripts.compare(text, "a b", **inputs) == host_calls


def test_add_at_changes_its_argument_in_a_program():
    text = "a = zeros(9); np.add.at(a, k, w); add.at(a, [0, 0, -1], 0.5); b = 2 * a"
    assert_agrees(text, {"k": numbers(100, 9), "w": noise(100, "f8")})


@pytest.mark.parametrize("pixels", ["[good]", ".ravel()"])
def test_a_loop_over_frames_sorts_its_bins_once_and_keeps_no_frame(pixels):
    text = f"""
        import numpy as np
        rings = np.hypot(*np.indices(mask.shape)).astype(int)
        good = ~mask
        profiles = np.array([np.bincount(rings{pixels}, frame{pixels}) for frame in frames])
    """
    inputs = {"frames": noise((60, 200, 200), "f4"), "mask": noise((200, 200), "f4") > 2}
    inputs["frames"][:, inputs["mask"]] = np.nan
    assert scripts.compare(text, "profiles", "--memory 4M --verify", **inputs) == []
    plan = run(f"{scripts.command_for(text, inputs)} --save profiles --memory 4M --explain").stdout
    assert "most times that a large call is computed: 1.00" in plan
    assert int(plan.split("bytes kept between passes: ")[1].split()[0]) < inputs["frames"].nbytes / 8


def test_large_indices_that_differ_in_one_element_stay_apart():
    text = """
        import numpy as np
        k = np.arange(len(w)) % 7
        a = np.bincount(k, w)
        k[5] = 0
        b = np.bincount(k, w)
    """
    assert scripts.compare(text, "a b", w=noise(30_000, "f8")) == []


def test_the_sums_of_no_weights_are_integers():
    assert_agrees("bincount(n, w, 3)", {"n": np.zeros(0, int), "w": np.zeros(0)})
