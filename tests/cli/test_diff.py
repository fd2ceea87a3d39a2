import json
import os

import h5py
import numpy as np
import pytest
from program import noise, refused, report, run, save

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


def test_two_files_are_compared_by_path_and_without_the_attributes_that_change_no_value():
    for path in ["a.h5", "e.h5"]:
        save(path, [1, 2], "group/x", attrs={"history": path})
    run("diff a.h5 e.h5")
    save("e.h5", [1, 5], "y")
    assert "/y: it is missing from a.h5" in run("diff a.h5 e.h5", 1).stdout
    assert "/y: it is missing from a.h5" in run("diff e.h5 a.h5", 1).stdout
    assert "1 of 2 values differ; the worst is at (1,): 2 where 5" in run("diff a.h5 e.h5:/y", 1).stdout
    run("diff a.h5:/group/x[0] e.h5:/y[0]")


def test_what_cannot_be_compared_is_never_equal():
    h5py.File("empty.h5", "w").close()
    refused("diff empty.h5 empty.h5", "nothing to compare")
    with h5py.File("regions.h5", "w") as file:
        file["x"] = [1, 2]
        file.create_dataset("part", (1,), h5py.regionref_dtype)[0] = file["x"].regionref[:1]
    refused("diff regions.h5 regions.h5", "/part", "can't be compared")
    save("a.h5", noise(4000))
    refused("diff a.h5 missing.h5", "missing.h5")
    refused("diff a.h5 a.h5 --rtol -1", "negative")
    refused("diff a.h5 a.h5 --rtol 1 --norm-tol 1", "one kind")
    with h5py.File("a.h5", "a") as file:
        file["gone"] = h5py.ExternalLink("missing.h5", "/x")
    refused("diff a.h5 a.h5", "dangling")
    os.truncate("a.h5", 20000)
    refused("diff a.h5 a.h5", "truncated")


@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize("shape", [(70, 1001), (2, 600_001)])
def test_a_diff_that_passes_says_how_large_the_error_was(shape, dtype):
    e = noise(shape, dtype)
    e[0, 0] = 0
    a = e + noise(shape, dtype, 1) / 1000
    for path, values in [("a.h5", a), ("e.h5", e)]:
        save(path, values)
        save(path, [1, 2], "same")
    a, e = a.astype("c16"), e.astype("c16")
    absolute, relative = np.abs(a - e).max(), (np.abs(a - e)[e != 0] / np.abs(e[e != 0])).max()
    of_a_row = (np.linalg.norm(a - e, axis=1) / np.linalg.norm(e, axis=1)).max()
    for options, errors in [("--atol 1", [absolute, relative]), ("--norm-tol 1", [of_a_row] * 2)]:
        facts = report(f"diff a.h5 e.h5 {options}")
        same, x = facts["datasets"]
        for place, wanted in [(facts, errors), (x, errors), (same, [0, 0])]:
            assert [place["largest_error"], place["largest_relative_error"]] == pytest.approx(wanted, 1e-12)
    assert run("diff a.h5 e.h5 --atol 1").stdout.splitlines() == [
        f"largest absolute error: {absolute:.3g}, in /x",
        f"largest relative error: {relative:.3g}, in /x",
        "equal: 2 datasets",
    ]
    assert f"of a row: {of_a_row:.3g}, in /x\n" in run("diff a.h5 e.h5 --norm-tol 1").stdout
    assert run("diff a.h5 e.h5 --norm-tol 1 --quiet").stdout == ""


POINT = [("x", "f4"), ("label", "S2"), ("y", ">i8")]
RECORD = np.dtype(
    [("t", "f8"), ("z", "c8"), ("note", "S4"), ("v", "i2", (2, 3)), ("at", POINT), ("path", POINT, (2,))]
)


@pytest.mark.parametrize(
    ("member", "place"),
    [("t", [3]), ("z", [0]), ("v", [1, 1, 2]), ("at.x", [2]), ("at.y", [4]), ("path.y", [3, 1])],
)
def test_each_numeric_member_of_a_table_is_compared(member, place):
    table = np.zeros(5, RECORD)
    save("e.h5", table)
    column = table
    for name in member.split("."):
        column = column[name]
    column[tuple(place)] = 7
    save("a.h5", table, chunks=(2,), compression="gzip")
    facts = report("diff a.h5 e.h5", code=1)
    (found,) = [dataset for dataset in facts["datasets"] if not dataset["equal"]]
    assert (found["name"], found["member"]) == (f"/x.{member}", member.split("."))
    assert (found["compared"], found["differing"], found["worst"]["place"]) == (column.size, 1, place)
    last_line = "10 table members\n"
    assert run("diff a.h5:/x e.h5:/x", 1).stdout.endswith("different: 1 of " + last_line)
    assert run("diff a.h5 e.h5 --atol 7").stdout.endswith("equal: " + last_line)


def test_tables_are_matched_by_the_names_of_their_members():
    save("a.h5", np.array([(1, 2), (3, 4)], [("t", "f8"), ("v", "i4")]))
    save("e.h5", np.array([(2, 1), (4, 0)], [("v", "f4"), ("t", "u1")]))
    save("more.h5", np.array([(1, 2, 0), (3, 4, 0)], [("t", "f8"), ("v", "i4"), ("w", "i4")]))
    assert run("diff a.h5:/x[0] e.h5:/x[0]").stdout == "equal: 2 table members\n"
    assert run("diff a.h5 e.h5", 1).stdout.startswith("/x.t: 1 of 2 values differ")
    for files in ["a.h5 more.h5", "more.h5 a.h5"]:
        assert "/x.w: it is missing from a.h5" in run(f"diff {files}", 1).stdout


def test_a_variable_length_member_is_compared():
    for path, last in [("a.h5", 3), ("e.h5", 4)]:
        table = np.zeros(2, [("id", "i4"), ("data", h5py.vlen_dtype("f4"))])
        table["data"][:] = [np.array([1], "f4"), np.array([2, last], "f4")]
        save(path, table)
    assert "/x.data: 1 of 3 values differ; the worst is at (1, 1)" in run("diff a.h5 e.h5", 1).stdout


def test_a_dimension_scale_counts_only_if_both_files_have_it():
    mere = "This is a netCDF dimension but not a netCDF variable.         2"
    files = {
        "bare": None,
        "mere": ([7, 8], mere),
        "longer": ([1, 2, 3], mere),
        "a": ([1, 2], "t"),
        "b": ([1, 3], "t"),
    }
    for name, scale in files.items():
        with h5py.File(f"{name}.h5", "w") as file:
            file["x"] = [5, 6]
            if scale:
                file.create_dataset("t", data=scale[0]).make_scale(scale[1])
    for pair in ["bare.h5 mere.h5", "mere.h5 bare.h5", "mere.h5 longer.h5"]:
        done = run(f"diff {pair}")
        assert (done.stdout, done.stderr) == ("equal: 1 dataset\n", "")
    for pair in ["bare.h5 a.h5", "a.h5 bare.h5", "mere.h5 a.h5"]:
        assert run(f"diff {pair}").stdout.endswith("; left out: 1 dimension scale that only one file has\n")
        assert report(f"diff {pair}")["unmatched_scales"] == ["/t"]
    assert run("diff a.h5 b.h5", 1).stdout.startswith("/t: 1 of 2 values differ")
    refused("diff mere.h5:/t mere.h5:/t", "without values")


def test_a_file_that_a_writer_holds_is_refused_or_draws_one_warning():
    save("e.h5", [1, 2])
    save("e.h5", [3], "y")
    with h5py.File("a.h5", "w") as file:
        file["x"], file["y"] = [1, 2], [3]
        file.flush()
        refused("diff a.h5 e.h5", "--ignore-writer")
        (warning,) = run("diff a.h5 e.h5 --ignore-writer").stderr.splitlines()
    assert all(word in warning for word in ["warning: ", "a.h5", "writ"])


def packed(path, values, dtype="i2", **attrs):
    h5py.File(path, "w").close()
    save(path, np.array(values, dtype), attrs=attrs)


@pytest.mark.parametrize(
    ("values", "dtype", "attrs"),
    [
        ([1, 2, 3], "i2", {"scale_factor": 100}),
        ([1, 2, 3], "i2", {"add_offset": 0.5}),
        ([1, 2, 3], "i2", {"_FillValue": np.int16(2)}),
        ([1, 2, 3], "i2", {"valid_max": np.int16(2)}),
        ([1, 2, 3], "f4", {"units": "degC"}),
    ],
)
@pytest.mark.parametrize("address", ["", ":/x"])
def test_equal_numbers_that_mean_other_things_differ_unless_they_are_taken_raw(values, dtype, attrs, address):
    packed("a.h5", values, dtype, **attrs)
    packed("e.h5", values, dtype, scale_factor=1, units="K")
    for files in [f"a.h5{address} e.h5{address}", f"e.h5{address} a.h5{address}"]:
        run(f"diff {files}", 1)
        run(f"diff {files} --raw")


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_other_numbers_that_mean_the_same_are_equal(precision):
    scale = precision(0.01)
    packed("a.h5", [7, -99, 12345], scale_factor=scale, _FillValue=np.int16(-99), units="K")
    packed("e.h5", np.array([7, NAN, 12345]) * float(scale), precision, units="kelvin")
    run("diff a.h5 e.h5")
    run("diff a.h5 e.h5 --raw", 1)
    packed("e.h5", [7, 5, 12345], scale_factor=scale)
    assert "nan where 0.0" in run("diff a.h5 e.h5", 1).stdout


@pytest.mark.parametrize("attrs", [{"_FillValue": -1}, {"scale_factor": 0.1}, {"add_offset": -(2.0**62)}])
def test_large_integers_stay_exact_when_they_are_unpacked(attrs):
    packed("a.h5", [2**62 + 1, -1], "i8", **attrs)
    packed("e.h5", [2**62 + 2, -1], "i8", **attrs)
    assert report("diff a.h5 e.h5", code=1)["datasets"][0]["differing"] == 1


def field(path, **axes):
    with h5py.File(path, "w") as file:
        file["x"] = np.ones((3, 3))
        for axis, (name, coordinates) in enumerate(axes.items()):
            file.create_dataset(name, data=coordinates).make_scale(name)
            file["x"].dims[axis].attach_scale(file[name])


@pytest.mark.parametrize(
    ("axes", "word"),
    [
        ({"lat": [0.3, 0.2, 0.1], "lon": [4, 5, 6]}, "lat"),
        ({"y": [0.3, 0.2, 0.1], "lon": [4, 5, 6]}, "axis y"),
        ({"lon": [4, 5, 6], "lat": [0.1, 0.2, 0.3]}, "(lon, lat)"),
    ],
)
@pytest.mark.parametrize("address", ["", ":/x"])
def test_equal_numbers_at_other_places_differ(axes, word, address):
    field("e.h5", lat=[0.1, 0.2, 0.3], lon=[4, 5, 6])
    field("a.h5", **axes)
    assert word in run(f"diff a.h5{address} e.h5{address}", 1).stdout
    run("diff a.h5:/x e.h5:/x --raw")
    field("a.h5", y=np.float32([0.1, 0.2, 0.3]))
    run(f"diff a.h5{address} e.h5{address}")


@pytest.mark.parametrize("places", [np.array([0.1, 0.2]), np.array(["a", "b"], "S1")])
def test_auxiliary_coordinates_of_two_addresses_must_agree(places):
    for path, step in [("a.h5", 1), ("same.h5", 1), ("other.h5", -1)]:
        save(path, [5, 5], attrs={"coordinates": "site"})
        save(path, places[::step], "site")
    run("diff a.h5:/x same.h5:/x")
    assert "coordinates site differ" in run("diff a.h5:/x other.h5:/x", 1).stdout
    run("diff a.h5:/x other.h5:/x --by-position")


def lists(*items):
    values = np.empty(len(items), h5py.vlen_dtype("S2"))
    values[:] = [np.array(item, "S2") for item in items]
    return values


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        (np.bytes_("note"), "note", "nope"),
        (
            np.array([["a", "bc"]], "S5"),
            np.array([["a", "bc"]], h5py.string_dtype()),
            np.array([["a", "b"]], "S1"),
        ),
        (
            np.array([(1, "a")], [("n", "i4"), ("s", "S3")]),
            np.array([("a", 1)], [("s", h5py.string_dtype()), ("n", "f4")]),
            np.array([(1, "b")], [("n", "i4"), ("s", "S3")]),
        ),
        (np.array([([(1, "a", 2), (1, "b", 2)],)], [("p", POINT, (2,))]),) * 2
        + (np.array([([(1, "a", 2), (1, "c", 2)],)], [("p", POINT, (2,))]),),
        (np.void(b"ab"), np.void(b"ab"), np.void(b"ac")),
        (lists(["a"], ["b", "c"]), lists(["a"], ["b", "c"]), lists(["a", "b"], ["c"])),
        (h5py.Empty("f4"), h5py.Empty("f4"), np.bytes_("note")),
    ],
)
@pytest.mark.parametrize("address", ["", ":/x"])
def test_texts_are_compared_however_they_are_stored(first, same, other, address):
    for path, values in [("a.h5", first), ("same.h5", same), ("other.h5", other)]:
        save(path, values)
    assert run(f"diff a.h5{address} same.h5{address}").stdout.startswith("equal")
    assert "/x" in run(f"diff a.h5{address} other.h5{address} --atol 9", 1).stdout


def test_references_are_compared_by_their_targets_and_a_text_that_one_file_lacks_differs():
    for path, target in [("a.h5", "x"), ("same.h5", "x"), ("other.h5", "y")]:
        with h5py.File(path, "w") as file:
            file["x"], file["y"] = [1], [1]
            file.create_dataset("link", (2,), h5py.ref_dtype)[1] = file[target].ref
    run("diff a.h5 same.h5")
    assert "the first is at (1,): /x where /y" in run("diff a.h5 other.h5", 1).stdout
    save("same.h5", "note", "text")
    assert "/text: it is missing from a.h5" in run("diff a.h5 same.h5", 1).stdout


def test_results_are_equal_although_their_reports_and_lists_of_files_differ():
    x = save("a0.h5", noise(8))
    save("b0.h5", x)
    save("c.h5", x[None])
    for name, address in [("a", "'a?.h5:/x'"), ("b", "'b?.h5:/x'"), ("c", "c.h5")]:
        run(f"fft {address} -o out-{name}.h5")
    for other in "bc":
        assert (
            run(f"diff out-a.h5 out-{other}.h5").stdout
            == "equal: 1 dataset; left out: 1 list of input files\n"
        )
