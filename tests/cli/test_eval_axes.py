"""Operands must agree in their axes and units, as far as their files tell."""

import shlex

import h5py
import numpy as np
import pytest
import xarray as xr
from program import load, noise, run, save
from programs import CLIMATE, by_python

LAT, LON = np.array([10.1, 20.1, 30.1, 40.1]), np.array([0.0, 90, 180, 270])


def field(seed=0, units="K"):
    return xr.DataArray(noise((4, 4), "f8", seed), {"lat": LAT, "lon": LON}, attrs={"units": units})


FIELDS = {
    "a": field(),
    "b": field(1),
    "swapped": field().T,
    "falling": field()[::-1],
    "shifted": field().assign_coords(lat=LAT + 1),
    "rounded": field(1).assign_coords(lat=np.float32(LAT)),
    "renamed": field(1).rename(lat="latitude", lon="longitude"),
    "renamed_falling": field()[::-1].rename(lat="latitude"),
    "renamed_swapped": field().T.rename(lat="latitude", lon="longitude"),
    "bare": field().drop_vars(["lat", "lon"]),
    "bare_swapped": field().T.drop_vars(["lat", "lon"]),
    "row": field()[:1].assign_coords(lat=[-5.0]),
    "celsius": field(1, "degC"),
    "kelvin": field(1, "Kelvin"),
    "u": field(0, "m/s"),
    "v": field(1, "m s**-1"),
    "long": xr.DataArray(noise((30, 5, 4), "f4"), {"time": range(30), "level": range(5), "lat": LAT}),
}


def evaluate(text, options="", code=0):
    """Gives the program those of the fields that it names."""
    used = [name for name in FIELDS if name in compile(text, "program", "exec").co_names]
    for name in used:
        FIELDS[name].to_dataset(name="x").to_netcdf(f"{name}.nc")
    words = " ".join(f"{name}={name}.nc:/x" for name in used)
    return run(f"eval {shlex.quote(text)} {words} {options} -o out.h5 --force", code).stderr


def assert_is_numpys(text):
    expected = by_python(text, {name: array.values for name, array in FIELDS.items()})["result"]
    np.testing.assert_allclose(load(), expected, atol=1e-11)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "a - swapped",
            "the axis lat of (lat, lon) would be paired with the axis lon of (lon, lat); transpose",
        ),
        ("bare * sin(bare_swapped)", "transpose"),
        ("a[1:, 1:] - swapped[1:, 1:]", "transpose"),
        ("a.ravel() - swapped.ravel()", "transpose"),
        ("fft2(a) * fft2(swapped)", "transpose"),
        ("a - falling", "flip(..., 'lat')"),
        ("a.T - falling.T", "flip(..., 'lat')"),
        ("a[:, 1:] - falling[:, 1:]", "flip(..., 'lat')"),
        ("a - renamed_falling", "flip(..., 'latitude')"),
        ("a - renamed_swapped", "along lat and longitude"),
        ("a < shifted", "different coordinates along lat"),
        ("a - mean(a, axis='lon')", "keepdims"),
        ("bare / std(bare, axis=1)", "keepdims"),
        ("t = a.T; t - t.mean('lat')", "keepdims"),
        ("a - mean(a, axis='lat')[:, None]", "the axis lat"),
        ("where(a > 0, 1, swapped)", "transpose"),
        ("stack([a, b, falling])", "lat"),
        ("concatenate([a, shifted], 1)", "lat"),
        ("a @ b", "the axis lon"),
        ("a.T @ falling", "lat"),
        ("a[..., None, None] @ swapped[..., None, None]", "transpose"),
        ("einsum('ij,ij', bare, bare_swapped)", "transpose"),
        ("einsum('ij,ik', a, falling)", "lat"),
        ("solve(a, falling)", "lat"),
        ("lstsq(a, falling[:, 0])[0]", "lat"),
        ("coherence(a, falling, nperseg=2)[1]", "lat"),
        ("fftconvolve(a, falling, axes=1)", "lat"),
        ("average(a, 0, falling[:, 0])", "lat"),
        ("trapezoid(a, falling[:, 0], axis='lat')", "lat"),
        ("gradient(a, falling[:, 0], axis='lat')", "lat"),
        ("vdot(a, swapped)", "transpose"),
        ("tensordot(a, falling, ('lat', 'lat'))", "lat"),
        ("a[...] = falling", "lat"),
        ("a - celsius", "the units 'K' and 'degC'"),
        ("mean(a) > max(celsius)", "'degC'"),
        ("where(a > 0, a, celsius)", "'degC'"),
        ("concatenate([a, celsius], 'lat')", "'degC'"),
    ],
)
def test_operands_that_do_not_line_up_are_refused_unless_they_go_by_position(text, words):
    assert words in evaluate(text, code=2)
    evaluate(text, "--by-position")


@pytest.mark.parametrize(
    "text",
    [
        "a + a.T + (a - swapped.T) + (a - flip(falling, 0)) + roll(a, 1, 0) + (a - array(shifted))",
        "(a[1:] - a[:-1]) * (a[::-1] - a)[1:] * (concatenate([a[1:], a[:1]]) - a)[1:]",
        "a[0][:, None] * a[0][None, :] + sum(a[:, :1] * a[:1])",
        "a - rounded + renamed + bare + row + ones((4, 4))",
        "a - mean(a, 1, keepdims=True) - mean(a, 0) - mean(a, 1)[:, None]",
        "c = a.T @ a; c / diagonal(c) + c.T + c @ c + (c - mean(c, 1)) + corrcoef(a.T)",
        "bare @ bare + inv(bare) + einsum('ij,ji->ij', bare, bare) + bare / sum(bare, 1)[None, :]",
        "a @ swapped @ a @ solve(a, b)",
        "ifft(fft(a, axis=0) * fft(shifted, axis=0), axis=0)",
        "concatenate([a, shifted])",
        "stack([a, celsius]) + (a - (celsius + 273.15)) + (a - array(celsius)) + a * celsius",
    ],
)
def test_what_the_program_arranges_or_the_files_agree_on_is_taken(text):
    evaluate(text)
    assert_is_numpys(text)


def test_a_slice_in_an_address_is_the_users_choice():
    evaluate("a - falling", "--raw")
    run("eval 'p - q' 'p=a.nc:/x[...,1:]' 'q=a.nc:/x[:,:-1]' -o out.h5 --force")
    np.testing.assert_allclose(load(), np.diff(field().values))
    assert "lat" in run("eval 'p - q' 'p=a.nc:/x[:,1:]' 'q=falling.nc:/x[:,:-1]' -o new.h5", 2).stderr


def test_units_come_along_where_the_operation_keeps_them():
    kept = """a; a.T[1:]; -abs(a).real; mean(a, 0); sum(a); a.max(1); median(a); std(a)
        nanmean(a); nanstd(a, 0)
        nanmin(a); where(a > 0, a, nan); clip(a, 0, b); nan_to_num(a); a - b; a + kelvin; a.ravel(); pad(a, 1)
        stack([a, b]); roll(a, 1); a.astype(float32); norm(a); a - mean(a)"""
    lost = """a + 1; a * 2; a * b; a / b; var(a); argmax(a); a > b; fft(a); a @ swapped; sqrt(a); a ** 2
        a + ones(4); stack([a, celsius]); a - array(celsius); nanvar(a); any(a); sign(a); cov(a)"""
    cases = [(case.strip(), "K") for case in kept.replace("\n", ";").split(";")] + [("hypot(u, v)", "m/s")]
    cases += [(case.strip(), None) for case in lost.replace("\n", ";").split(";")]
    evaluate("\n".join(f"r{i} = {case}" for i, (case, _) in enumerate(cases)))
    with xr.open_dataset("out.h5") as file:
        assert [(case, file[f"r{i}"].attrs.get("units")) for i, (case, _) in enumerate(cases)] == cases


def test_composed_functions_and_assignments_keep_axes_and_units():
    text = """
filled = zeros_like(a); filled[1:] = b[:-1]; shifted_part = filled[1:] + 0; other = ones_like(shifted)
rows = zeros((2, 4)); rows[0] = a[0]; rows[1] = b[1]; changed = a.copy(); changed[0] = 0; changed[a > 1] = 1
slope = gradient(a, axis='lat'); steps = diff(a, axis='lon'); area = trapezoid(a, a[0], axis='lon')
weighted = average(a, 'lat', b[:, 0]); spread = ptp(a, 'lon'); longest = norm(a, inf, 'lat')
pairs = tensordot(a, swapped, ('lon', 'lon')); dots = vecdot(long, a[:, 0], axis='lat')
grid = outer(a[:, 0], a[0])
"""
    expected = {
        "filled": (["lat", "lon"], None),
        "changed": (["lat", "lon"], "K"),
        "slope": (["lat", "lon"], None),
        "area": (["lat"], None),
        "weighted": (["lon"], "K"),
        "spread": (["lat"], "K"),
        "longest": (["lon"], "K"),
        "pairs": (["lat", "lat_2"], None),
        "dots": (["time", "level"], None),
        "grid": (["lat", "lon"], None),
    }
    evaluate(text, f"--save {','.join(expected)},shifted_part,other,rows,steps")
    with xr.open_dataset("out.h5") as file:
        assert {name: (list(file[name].dims), file[name].attrs.get("units")) for name in expected} == expected
        places = {name: [file[dim].values for dim in file[name].dims] for name in file}
    np.testing.assert_equal(places["filled"], [LAT, LON])
    np.testing.assert_equal(places["shifted_part"], [LAT[1:], LON])
    np.testing.assert_equal(places["other"], [LAT + 1, LON])
    np.testing.assert_equal(places["rows"][1], LON)
    np.testing.assert_equal(places["steps"], [LAT, LON[1:]])


def test_a_spectrum_without_a_rate_counts_in_samples():
    text = "f, p = welch(long, nperseg=8, axis=0); _, t, z = stft(long, nperseg=8, axis=0)"
    assert "warning" not in evaluate(text + "; q = welch(long, 5, nperseg=8, axis=0)[1]")
    with xr.open_dataset("out.h5") as file:
        units = {name: file[file[name].dims[0]].attrs.get("units") for name in "pzq"}
        assert units == {"p": "cycles per sample", "z": "cycles per sample", "q": None}
        assert (file["t"].units, file[file["z"].dims[-1]].units) == ("samples", "samples")
        assert file["f"].values.tolist() == np.fft.rfftfreq(8).tolist()


@pytest.mark.parametrize(
    ("text", "dims"),
    [
        (CLIMATE.replace("x", "long").replace("alongis", "axis") + "trend", ("level", "lat")),
        ("(2 * long.ravel()).reshape(long.shape)", ("time", "level", "lat")),
        ("long.reshape(30, -1).sum(0).reshape(5, 4)", ("level", "lat")),
        ("long.reshape(-1, 4).reshape(30, -1).T.reshape(5, 4, 30)", ("level", "lat", "time")),
        ("lstsq(ones((4, 1)), long.reshape(-1, 4).T)[0].reshape(30, 5)", ("time", "level")),
        ("einsum('tvl,l->vt', long, ones(4))", ("level", "time")),
        ("long.reshape(30, -1).reshape(30, 4, 5)", ("time",)),
        ("long.reshape(30, -1)[:, ::-1].reshape(30, 5, 4)", ("time",)),
        ("roll(long.reshape(30, -1), 1, 1).reshape(30, 5, 4)", ("time",)),
        ("fft(long.reshape(30, -1)).real.reshape(30, 5, 4)", ("time",)),
    ],
)
def test_a_merged_axis_gets_its_names_back_if_it_is_split_as_it_was(text, dims):
    evaluate(text)
    result = xr.load_dataset("out.h5")["result"]
    assert (result.dims[: len(dims)], set(result.coords)) == (dims, set(dims))
    for name in dims:
        assert result[name].values.tolist() == FIELDS["long"][name].values.tolist()


def from_matlab(text, options="", code=0):
    """A and B are as MATLAB shows them."""
    shown = {"A": noise((3, 3), "f8"), "B": noise((3, 3), "f8", 1)}
    h5py.File("in.mat", "w").close()
    for name, matrix in shown.items():
        save("in.mat", matrix.T, name, {"MATLAB_class": "double"})
    command = f"eval {shlex.quote(text)} A=in.mat:/A B=in.mat:/B {options} -o out.h5 --force"
    return shown, run(command, code).stderr


@pytest.mark.parametrize(
    "text",
    [
        "A @ B",
        "matmul(2 * A[:2].conj(), ones(3))",
        "einsum('ij,jk', A, abs(B))",
        "solve(A + eye(3), B)",
        "lstsq(A, B[0])[0]",
        "cholesky(A * A.T + 9 * eye(3))",
        "qr(A)[1]",
        "abs(svd(A)[0])",
        "abs(eigh(A + A.T)[1])",
        "cov(A)",
    ],
)
def test_matrices_from_matlab_are_refused_until_the_command_says_how_to_take_them(text):
    shown, message = from_matlab(text, code=2)
    assert "--column-major" in message
    from_matlab(text, "--column-major")
    np.testing.assert_allclose(load().T, by_python(text, shown)["result"], atol=1e-12)
    from_matlab(text, "--row-major")
    stored = {name: matrix.T for name, matrix in shown.items()}
    np.testing.assert_allclose(load(), by_python(text, stored)["result"], atol=1e-12)


def test_what_does_not_depend_on_the_layout_needs_no_option():
    text = "A * B + inv(A) + pinv(B) + norm(A) + sum(svdvals(A)) + einsum('ij,ij', A, B)"
    shown, _ = from_matlab(text)
    np.testing.assert_allclose(load().T, by_python(text, shown)["result"], atol=1e-12)


def test_files_of_columns_are_joined_as_the_program_sees_them():
    parts = [save(f"p{i}.h5", noise((length, 3), "f8", i)).T for i, length in enumerate([2, 5])]
    run("eval 'concatenate(x, 1)[:2]' 'x=p*.h5' --column-major -o out.h5")
    np.testing.assert_array_equal(load().T, np.concatenate(parts, 1)[:2])
