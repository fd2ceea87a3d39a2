"""Subscripts with arrays and masks, and the functions that pick or find, against NumPy."""

import signal

import h5py
import numpy as np
import pytest
from program import HAS_MPI, load, noise, report, run, save, seeds
from programs import assert_agrees, by_python, command_for, refusal, results

from scripts import compare, package

h5crunch = package()


def random_key(rng, shape):
    """Any kind of entry, with arrays that broadcast."""
    common = tuple(rng.integers(1, 4, rng.integers(1, 3)))
    hits = rng.choice([common[-1], 1])
    key, axis = [], 0
    while axis < len(shape) and (not key or rng.random() < 0.85):
        kind = rng.choice(["slice", "int", "array", "array", "mask", "none", "ellipsis", "truth"])
        length, taken = shape[axis], 1
        if kind == "slice":
            key.append(slice(rng.choice([None, 1]), None, rng.choice([1, 2, -1])))
        elif kind == "int":
            key.append(int(rng.integers(-length, length)))
        elif kind == "array":
            own = [n if rng.random() < 0.7 else 1 for n in common[rng.integers(len(common)) :]]
            key.append(rng.integers(-length, length, own).astype(rng.choice(["i1", "i4", "i8"])))
        elif kind == "mask":
            taken = rng.integers(1, len(shape) - axis + 1)
            mask = np.zeros(shape[axis : axis + taken], bool)
            mask.flat[rng.choice(mask.size, hits, replace=False)] = True
            key.append(mask)
        elif kind == "ellipsis" and not any(entry is ... for entry in key):
            key.append(...)
            taken = rng.integers(0, len(shape) - axis)
        else:
            key.append(True if kind == "truth" else None)
            taken = 0
        axis += taken
    if any(entry is ... for entry in key):
        key += [slice(None)] * (len(shape) - axis)
    return tuple(key)


@pytest.mark.parametrize("seed", seeds(4, on_gpu=1))
def test_any_subscript_reads_and_assigns_as_in_numpy(seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        shape = tuple(rng.integers(3, 6, rng.integers(1, 5)))
        x = rng.integers(0, 100, shape).astype(rng.choice(["u1", "i2", "f4", "f8", "c16"]))
        key = random_key(rng, shape)
        # A computed index is not known before the job runs.
        ours = tuple(
            h5crunch.asarray(entry) | False if isinstance(entry, np.ndarray) and rng.random() < 0.6 else entry
            for entry in key
        )
        lazy = h5crunch.asarray(x)
        np.testing.assert_array_equal(np.asarray(lazy[ours]), x[key], strict=True, err_msg=str(key))
        picked = np.shape(x[key])
        values = rng.integers(100, 200, [n if rng.random() < 0.7 else 1 for n in picked[rng.integers(2) :]])
        x[key] = values
        lazy[ours] = values
        np.testing.assert_array_equal(np.asarray(lazy), x, strict=True, err_msg=str(key))


SMALL = {
    "x": noise((6, 7, 8), np.float32),
    "i": np.array([[5, -1, 0], [2, 2, 3]], np.int16),
    "row": np.sort(np.round(noise(40, float) * 3)),
    "n": np.arange(24, dtype=np.uint8).reshape(4, 6),
}
PICKS = """
rows = x[i]; pairs = x[i, :, i[0]]; listed = x[:, [3, 0, 3, 6, 1]]; nested = x[..., [[0, 1], [7, 0]]]
hits = x[x > 0]; planes = x[x[:, 0, 0] > 0]; columns = x[:, x[0] > 1]; none = x[x > 99]
mesh = x[ix_([1, 4, 2], [0, 5])]
flat = take(x, i); wrapped = take(x, i * 9, 1, mode='wrap'); clipped = x.take(i * 9, 2, mode='clip')
best = take_along_axis(x, argmax(x, axis=1, keepdims=True), 1)
spread = take_along_axis(x[:1, :, 0], i, 1)
a, b, c = unravel_index(argmax(x) + arange(3) // 9, x.shape); d, e = unravel_index(abs(i), (2, 3), order='F')
again = ravel_multi_index((abs(i), 1), (6, 2)); p, q, r = nonzero(x > 1); s, t = where(n % 5)
found = argwhere(x < -1); places = flatnonzero(n); nowhere = argwhere(x > 99)
some = compress([1, 0, 1], x, 1)
large = extract(x > 1, x); left = searchsorted(row, round(x)); right = row.searchsorted(round(x), 'right')
single = searchsorted(row, 0.5); ends = searchsorted([1, 2, nan], [nan, inf, -inf, 2])
peak = x[argmax(x[:, 0, 0]), 2]
u = x.copy(); u[i] = x[:3] * 2; v = x.copy(); v[v > 0] = sqrt(v[v > 0]); w = x.copy(); w[:, x[0] > 1] += 1
y = n.copy(); y[[0, 2, 2, 0], [1, 3, 3, 1]] = [7, 8, 9, 10]; z = x.copy(); z[[4, 1, 4]] = x[:3]
"""


@pytest.mark.gpu
def test_the_functions_that_pick_and_find():
    assert assert_agrees(PICKS, SMALL, "--verify")["verify"]["values"] > 0


def test_the_same_in_a_script_makes_no_host_call():
    script = (
        "import numpy as np\nfrom numpy import *\n" + PICKS + "np.put_along_axis(z, i[:1, :, None], 5, 1)"
    )
    saved = "rows pairs hits columns mesh flat wrapped best b d again q t found left right peak u v w y z"
    assert compare(script, saved, **SMALL) == []


@pytest.mark.parametrize("dtype", ["f8", "i2"])
def test_pad_has_the_modes_of_numpy(dtype):
    modes = ["'edge'", "'wrap'", "'reflect'", "'symmetric'", "'maximum'", "'minimum'", "'mean'", "'median'"]
    modes += [
        "'reflect', reflect_type='odd'",
        "'symmetric', reflect_type='odd'",
        "'mean', stat_length=(2, 3)",
    ]
    modes += ["'linear_ramp', end_values=(5, -2)", "constant_values=((1, 2), (3, 4), (5, 6))"]
    text = "\n".join(
        f"a{number}_{turn} = pad(x, {widths}, {mode})"
        for number, mode in enumerate(modes)
        for turn, widths in enumerate(["2", "((11, 0), (1, 2), (3, 17))"])
    )
    assert_agrees(text, {"x": (noise((3, 1, 5), float) * 50).astype(dtype)})


@pytest.mark.gpu
@pytest.mark.parametrize("shapes", [((9,), (12,)), ((5, 9), (12,)), ((9,), (5, 12)), ((3, 5, 9), (3, 1, 12))])
def test_interp_takes_many_rows(shapes):
    x, xp, fp = (
        noise(shapes[0], float, 1),
        np.sort(noise(shapes[1], float, 2)),
        noise((3, 5, 12), np.float32, 3),
    )
    x[..., 0], x[..., 1], x[..., 2], fp[0, 0, 5] = np.nan, xp.flat[4], xp.flat[-1], np.inf
    run(command_for("interp(x, xp, fp, right=7)", {"x": x, "xp": xp, "fp": fp}) + " -o out.h5 --verify")
    by_rows = np.vectorize(lambda *row: np.interp(*row, right=7), signature="(m),(n),(n)->(m)")
    np.testing.assert_allclose(load(), by_rows(x, xp, fp), rtol=1e-14)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("line", "index", "length"),
    [
        ("y = x[i]", 70, 6),
        ("y = x[0, -i, 0]", -70, 7),
        ("y = x[i % 2, :, i]", 70, 8),
        ("y = take_along_axis(x, i[:, None, None], 0)", 70, 6),
        ("y = x.copy(); y[i] = 0", 70, 6),
        ("y, z = unravel_index(i, (5, 2))", 70, 10),
        ("y = x[i.max()]", 70, 6),
        ("y = x[[1, 9]]", 9, 6),
    ],
)
def test_an_index_out_of_range_is_an_error_with_its_value_and_its_line(line, index, length):
    message = refusal("x = x * 2\n" + line, {"x": SMALL["x"], "i": np.array([1, 70, 2])})
    assert f"line 2: the index {index} is outside an axis of length {length}" in message


def test_the_package_goes_on_after_an_index_out_of_range():
    x = h5crunch.asarray(np.arange(5.0))
    with pytest.raises(IndexError, match="index 7"):
        x[np.full(9999, 7)]
    with pytest.raises(IndexError, match="index 8"):
        np.asarray(x[h5crunch.asarray(np.array([0, 4])) * 2])
    assert np.asarray(x[h5crunch.asarray(np.array([0, 2])) * 2]).tolist() == [0, 4]


def test_a_place_out_of_range_that_is_no_subscript_is_a_value_error():
    places = h5crunch.asarray(np.array([0, 3])) * 2
    with pytest.raises(ValueError, match="index 6"):
        np.asarray(np.unravel_index(places, (2, 3))[0])
    with pytest.raises(ValueError, match="index 6"):
        np.asarray(np.ravel_multi_index((places, places), (2, 9)))


def test_the_largest_uint64_are_negative_places_and_an_empty_index_leaves_the_others_unchecked():
    text = """
        import numpy as np
        plain = np.array([2**64 - 1, 1], np.uint64)
        ends = x[plain] + x[far]
        x[plain] = 7
        none = x[:, :0][far[:0], [0]] + x[[], np.array([99])]
    """
    assert compare(text, "ends x none", x=noise((5, 2), "f8"), far=np.array([2**64 - 2, 0], "u8")) == []


def test_what_is_no_subscript_is_refused():
    assert "integers, and not float32" in refusal("x[x[0, 0]]", SMALL)
    assert "doesn't suit axes of the shape (6,)" in refusal("x[x[0, 0] > 0]", SMALL)
    assert "don't broadcast" in refusal("x[[0, 1], [0, 1, 2]]", SMALL)
    assert "doesn't broadcast" in refusal("x[x > 0] = x[0, 0]", SMALL)


@pytest.mark.parametrize(
    ("key", "depths"),
    [
        ("[7, 0, 1, 5, 5, 2]", [70, 0, 10, 50, 50, 20]),
        ("arange(9) % 4 < 2", [0, 10, 40, 50, 80]),
        ("arange(9) > 6, 0", [70, 80]),
    ],
)
def test_a_list_or_a_mask_keeps_the_coordinates_of_its_places(key, depths):
    with h5py.File("in.h5", "w") as file:
        file["x"], file["depth"] = noise((9, 2), float), np.arange(9) * 10.0
        file["depth"].make_scale()
        file["x"].dims[0].attach_scale(file["depth"])
    run(f"eval 'x[{key}]' x=in.h5:/x -o out.h5")
    assert load(name="depth").tolist() == depths


def recording():
    rng = np.random.default_rng(0)
    x = noise((200_000, 6), np.float32)
    x[50_000:150_000] *= 0.01
    return {"x": x, "t": np.sort(rng.integers(30, 199_900, 3000)), "p": rng.permutation(200_000)}


STREAMED = [
    "hits = x[x > -0.5]; rare = x[x > 3]; when, channel = nonzero((x[1:] > 2) & (x[:-1] <= 2))",
    "rows = x[x[:, 0] > 0]; across = x.T[x.T > 1]; total = sum(x[x > 0] > 1)",
    "y = x.copy(); y[y > 0] = y[y > 0] + 1; z = x.T.copy(); z[z < -1] = arange(sum(z < -1))",
    "epochs = x[t[:, None] + arange(-20, 40)]; spikes = x[t[:, None] + arange(-20, 40), (t % 6)[:, None]]",
    "windows = sliding_window_view(x, 50, axis=0)[t[::-1]]; turned = x.T[:, t - 200000]; "
    "far = x[stack([t, t[::-1]], 1)]",
    "shuffled = x[p]; single = take(x, p * 5); mean = x[p[:9000]].max(axis=0)",
    "y = x.copy(); y[p // 2] = x; z = x.copy(); z[t, t % 6] = 9; u = x.T.copy(); u[:, t] = x[t[::-1]].T",
    "clock = arange(200000) * 0.5 + x[:, 0] * 0; at = searchsorted(clock, t * 0.3); "
    "between = interp(t * 0.3, clock, x[:, 1])",
    "long = x[stack([p, p[::-1]])]; at = searchsorted(arange(200000) + x[:, 0] * 0, stack([p, p]) - 0.5)",
    "y = cumsum(x, 0, dtype=float64)[t[::40]]; z = lfilter([1, 2, 1], 1, x, axis=0)[t[:, None] + arange(4)]",
]


@pytest.mark.parametrize(
    "text", [pytest.param(STREAMED[i], marks=[pytest.mark.gpu] * (i in (0, 3))) for i in range(len(STREAMED))]
)
def test_they_stream_through_a_memory_smaller_than_the_recording(text):
    assert_agrees(text, recording(), "--memory 4M --verify")


@pytest.mark.parametrize("text", [STREAMED[0], STREAMED[3], "y = x[x > 1]", "y = x[p] * 2"])
def test_shards_share_a_mask_or_a_gather(text):
    inputs = recording()
    run(command_for(text, inputs) + " -o whole.h5")
    for shard in range(3):
        words = " ".join(f"{name}=in.h5:/{name}" for name in inputs)
        run(f"eval '{text}' {words} --memory 4M --shard {shard}/3 -o part{shard}.h5")
    run("merge part0.h5 part1.h5 part2.h5 -o out.h5")
    for name in [part.split(" =")[0].split(", ")[-1] for part in text.split("; ")]:
        np.testing.assert_array_equal(load(name=name), load("whole.h5", name))


def test_a_job_is_the_same_whether_or_not_its_memory_makes_it_ask_for_the_indices():
    command = command_for("x[t]", recording()) + " -o out.h5"
    run(command)
    assert report(f"{command} --memory 4M --resume")["bytes_reused"] == load().nbytes


@pytest.mark.skipif(not HAS_MPI, reason="this build has no MPI")
def test_ranks_share_them():
    text, inputs = f"{STREAMED[0]}; {STREAMED[2]}; shuffled = x[p]", recording()
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    run(command_for(text, inputs) + " --memory 4M -o out.h5", launcher=launcher)
    exact = by_python(text, inputs)
    for name, ours in results().items():
        np.testing.assert_array_equal(ours, exact[name], err_msg=name)


@pytest.mark.parametrize(("memory", "goes_on"), [("4M", True), ("64M", False)])
def test_a_stopped_selection_goes_on_only_with_the_same_runs(memory, goes_on):
    x = noise(1_000_000, np.float32)
    command = command_for("x[x > 0]", {"x": x}) + " --threads 1 -o out.h5"
    run(f"{command} --memory 4M", 75, fault=f"write 3 signal {signal.SIGTERM:d}")
    assert (report(f"{command} --memory {memory} --resume")["bytes_reused"] > 0) == goes_on
    np.testing.assert_array_equal(load(), x[x > 0])


@pytest.mark.parametrize("text", ["x[x > 0]", "flatnonzero(x > 0)", "x[argmax(x) // arange(1, 5000)]"])
def test_verify_finds_a_wrong_element(text):
    command = command_for(text, {"x": noise(5000, np.float32)})
    assert "--verify failed" in run(f"{command} --verify -o out.h5", 1, fault="write 1 corrupt -4").stderr


def test_a_mask_that_fits_the_memory_is_computed_once():
    x = noise(3_000_000, np.float32)
    assert assert_agrees("y = flatnonzero(x > 1)", {"x": x})["bytes_in"] < 1.5 * x.nbytes


def test_a_shuffle_of_more_than_the_memory_reads_the_rows_once():
    inputs = {"x": noise((30_000, 32), np.float64), "p": np.random.default_rng(0).permutation(30_000)}
    assert assert_agrees("y = x[p]", inputs, "--memory 4M --verify")["bytes_in"] < 1.2 * inputs["x"].nbytes


def test_unordered_windows_and_pairs_of_indices_go_through_the_source_once():
    rng = np.random.default_rng(0)
    inputs = {"x": noise((2, 600_000), np.float64), "p": rng.integers(0, 599_000, 40_000)}
    text = "y = x[p % 2, p]; z = x[(p % 2)[:, None], p[:, None] + arange(0, 64, 2)]; "
    text += "w = x[:, p[:, None] + arange(32)]"
    assert_agrees(text, inputs, "--memory 8M --verify")


@pytest.mark.parametrize("storage", [{}, {"chunks": (4096,), "compression": "lzf"}])
def test_a_gather_reads_only_the_parts_that_it_needs(storage):
    x = save("in.h5", np.arange(6_000_000, dtype=np.float32), **storage)
    starts = save("in.h5", np.random.default_rng(0).permutation(60) * 100_000, "starts")
    done = report("eval 'x[s[:, None] + arange(100)]' x=in.h5:/x s=in.h5:/starts -o out.h5")
    np.testing.assert_array_equal(load(), x[starts[:, None] + np.arange(100)])
    assert done["bytes_in"] < 2 * load().nbytes
    assert done["slabs"].startswith("60 of")
