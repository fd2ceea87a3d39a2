import json
import os

import h5py
import numpy as np
import pytest
from program import noise, refused, run, save

NAN, INF = np.nan, np.inf


def verdict(actual, expected, options="", **layout):
    for path, values in [("a.h5", actual), ("e.h5", expected)]:
        h5py.File(path, "w").close()
        save(path, values, **layout)
        layout = {}
    result = run(f"diff a.h5 e.h5 --json {options}", None)
    facts = json.loads(result.stdout)
    assert result.returncode == (0 if facts["equal"] else 1)
    return facts["datasets"][0]


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        (np.zeros((4, 6)), np.zeros((6, 4)), ""),
        (np.zeros((0, 6)), np.zeros((0, 4)), ""),
        ([1.0], [1 + 0j], ""),
        ([1e-20], [5e-20], "--rtol 1e-6"),
        ([1e-200], [5e-200], "--norm-tol 1e-6"),
        ([1e200], [5e200], "--norm-tol 1e-6"),
        ([INF], [1.0], "--rtol 1e-6"),
        ([INF], [-INF], "--atol 1e300"),
        ([INF, 1], [INF, 2], "--norm-tol 1e-6"),
        ([NAN], [1.0], "--norm-tol 10"),
        ([complex(NAN, 1)], [complex(NAN, 2)], ""),
        ([1e308], [-1e308], "--rtol 1"),
        ([2**63 - 1], [2**63 - 2], ""),
        ([2**53 + 1], [2.0**53], "--atol 0.5"),
        (np.array([2**64 - 1], "u8"), [-1], ""),
        (np.float32(0.1), 0.1, ""),
    ],
)
def test_these_differ_in_either_order(first, second, options):
    assert not verdict(first, second, options)["equal"]
    assert not verdict(second, first, options)["equal"]


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        ([NAN, INF, 0.0], [-NAN, INF, -0.0], ""),
        ([NAN, 0.0], [NAN, 0.0], "--norm-tol 0"),
        (np.array([1, -2], ">i2"), np.array([1, -2], "f2"), ""),
        (np.array([(1, 2)], [("real", "i1"), ("imag", "i1")]), [1 + 2j], ""),
        ([2**63 - 1], [2**63 - 2], "--atol 1"),
        ([3 + 4j], [0j], "--atol 5"),
    ],
)
def test_these_are_equal(first, second, options):
    assert verdict(first, second, options)["equal"]


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_elements_are_judged_as_by_isclose(dtype):
    expected = noise((700, 1001), dtype)
    actual = expected + noise(expected.shape, dtype, 1) / 1000
    found = verdict(actual, expected, "--rtol 2e-3 --atol 1e-3", chunks=(700, 50))
    a, e = actual.astype("c16"), expected.astype("c16")
    far = ~np.isclose(a, e, rtol=2e-3, atol=1e-3)
    worst = np.unravel_index(np.argmax(np.abs(a - e) * far), far.shape)
    assert (found["compared"], found["differing"], tuple(found["worst"]["place"])) == (
        a.size,
        far.sum(),
        worst,
    )
    assert (
        np.array(complex(found["worst"]["actual"]), "c16").astype(np.result_type(dtype, "c8"))
        == actual[worst]
    )


@pytest.mark.parametrize("shape", [(3000, 200), (3, 600_001)])
def test_rows_are_judged_by_their_norms(shape):
    expected = noise(shape, "f8")
    actual = expected + noise(shape, "f8", 1) / 1000
    errors = np.linalg.norm(actual - expected, axis=1) / np.linalg.norm(expected, axis=1)
    tolerance = np.sort(errors)[-2:].mean()
    found = verdict(actual, expected, f"--norm-tol {tolerance:.17g}")
    assert (found["compared"], found["differing"], found["worst"]["place"][0]) == (
        shape[0],
        1,
        errors.argmax(),
    )
    assert found["worst"]["error"] == pytest.approx(errors.max())


def test_two_files_are_compared_by_path_and_without_attributes():
    for path, scale in [("a.h5", 1), ("e.h5", 2)]:
        save(path, [1, 2], "group/x", attrs={"scale_factor": scale})
        save(path, np.bytes_(path), "note")
    assert "/note" in run("diff a.h5 e.h5").stderr
    save("e.h5", [1, 5], "y")
    assert "/y: it is missing from a.h5" in run("diff a.h5 e.h5", 1).stdout
    assert "/y: it is missing from a.h5" in run("diff e.h5 a.h5", 1).stdout
    assert "1 of 2 values differ; the worst is at (1,): 2 where 5" in run("diff a.h5 e.h5:/y", 1).stdout
    run("diff a.h5:/group/x[0] e.h5:/y[0]")


def test_what_cannot_be_compared_is_never_equal():
    save("text.h5", np.bytes_("note"))
    refused("diff text.h5 text.h5", "nothing to compare")
    refused("diff text.h5:/x text.h5:/x", "text")
    save("a.h5", noise(4000))
    refused("diff a.h5 missing.h5", "missing.h5")
    refused("diff a.h5 a.h5 --rtol -1", "negative")
    refused("diff a.h5 a.h5 --rtol 1 --norm-tol 1", "one kind")
    with h5py.File("a.h5", "a") as file:
        file["gone"] = h5py.ExternalLink("missing.h5", "/x")
    refused("diff a.h5 a.h5", "dangling")
    os.truncate("a.h5", 20000)
    refused("diff a.h5 a.h5", "truncated")
