import h5py
import numpy as np
from program import noise, refused, report, run, save


def test_info_says_what_each_dataset_is():
    save("in.h5", noise((8, 4)), "a/z", chunks=(2, 4), shuffle=True, compression="gzip")
    save("in.h5", np.zeros(3, ">i2"), "big")
    save("in.h5", np.bytes_("note"), "text")
    z, big, text = report("info in.h5")["datasets"]
    storage = {"layout": "chunked", "chunks": [2, 4], "filters": ["shuffle", "gzip"]}
    assert z == {"path": "/a/z", "readable": True, "shape": [8, 4], "type": "c64"} | storage
    assert (big["type"], big["layout"]) == ("big-endian i16", "contiguous")
    assert "text" in text["problem"]
    assert run("info in.h5:/a").stdout.split()[:4] == ["/a/z", "(8,", "4)", "c64"]


def test_info_shows_the_report_of_a_result_once():
    save("in.h5", noise(600))
    run("spectrogram in.h5:/x -o in.h5:/a --append")
    run("spectrogram in.h5:/x -o in.h5:/b --append")
    shown = run("info in.h5").stdout
    assert (shown.count("h5crunch_version"), shown.count("h5crunch_axis")) == (2, 4)


def test_only_numbers_are_said_to_be_unreadable():
    save("in.h5", np.bytes_("note"), "a")
    save("in.h5", np.zeros(2, [("t", "f8"), ("at", [("x", "f4"), ("y", "f4")])]), "b")
    with h5py.File("in.h5", "a") as file:
        file["c"] = h5py.SoftLink("/gone")
    text, _, members, _, problem = run("info in.h5").stdout.splitlines()
    assert text.split() == ["/a", "()", "text", "contiguous"]
    assert members == "    members, for --field: t, at"
    assert problem.startswith("    cannot be read: it is behind a dangling link")
    assert report("info in.h5:/b")["datasets"][0]["members"] == ["t", "at.x", "at.y"]


def test_a_name_cannot_forge_a_line_and_print0_gives_it_as_stored():
    save("in.h5", [1], "a\n/b")
    assert [line.split()[0] for line in run("info in.h5").stdout.splitlines()] == [r"/a\n/b"]
    assert run("info in.h5 --print0").stdout == "/a\n/b\0"
    refused("info in.h5 --print0 --json", "--print0")


def test_attributes_of_every_type_are_shown_on_request():
    # As stored, in the text and in the JSON.
    cases = {
        "units": ("µV", "µV", "µV"),
        "digits": (np.bytes_("12"), "12", "12"),
        "names": (["a", "b"], "a, b", ["a", "b"]),
        "scale": (np.float32(0.01), "0.01", 0.01),
        "range": (np.array([-1.5, np.nan], ">f8"), "-1.5, nan", [-1.5, "nan"]),
        "large": (np.uint64(2**64 - 1), str(2**64 - 1), 2**64 - 1),
        "gain": (1 - 2j, "1-2j", "1-2j"),
        "matrix": (np.eye(2, dtype="i1"), "1, 0, 0, 1, in the shape (2, 2)", [[1, 0], [0, 1]]),
        "long": (np.arange(40), ", ".join(map(str, range(32))) + " and 8 more", list(range(40))),
        "none": (h5py.Empty("f4"), "(empty)", []),
        "record": (np.zeros((), [("a", "i1"), ("b", "S1")]), "(compound records)", None),
    }
    save("in.h5", [1], "g/x", attrs={name: case[0] for name, case in cases.items()})
    with h5py.File("in.h5", "a") as file:
        file.attrs["title"] = "A run"
        file["g/x"].attrs.create("array", np.array([[1, 2]], "i2"), dtype=np.dtype(("i2", (2,))))
    cases["array"] = (None, "1, 2, in the shape (1, 2)", [[1, 2]])
    assert "units" not in run("info in.h5").stdout
    assert "attributes" not in report("info in.h5")["datasets"][0]
    lines = [line.split(maxsplit=1) for line in run("info in.h5 --attributes").stdout.splitlines()]
    assert lines[:2] == [["/", "group"], ["title", "A run"]]
    assert dict(lines[3:]) == {name: case[1] for name, case in cases.items()}
    facts = report("info in.h5 --attributes")
    assert facts["datasets"][0]["attributes"] == {name: case[2] for name, case in cases.items()}
    assert facts["groups"] == [{"path": "/", "attributes": {"title": "A run"}}]


def test_the_dimensions_of_a_result_are_listed_only_by_name():
    save("in.h5", [1], "result", attrs={"h5crunch_result": "/result"})
    for name, attributes in [("result_row", {"h5crunch_result": "/result"}), ("station", {})]:
        save("in.h5", [0], name, attributes)
        with h5py.File("in.h5", "a") as file:
            file[name].make_scale("This is a netCDF dimension but not a netCDF variable.         1")
    assert [entry["path"] for entry in report("info in.h5")["datasets"]] == ["/result", "/station"]
    assert "result_row" not in run("info in.h5").stdout
    assert "netCDF dimension" in run("info in.h5:/result_row").stdout
