"""The Python package, in a process that `run` didn't start."""

import copy
import pickle

import numpy as np
import pytest
import scipy.signal
import xarray as xr
from program import load, noise, save, seeds

from scripts import RandomScript, assert_like, package

h5crunch = package()
X = noise((6, 8), np.float64)


@pytest.fixture
def nothing_computed(monkeypatch):
    """Within it, to bring a value to the host is a failure."""

    def refuse(*arrays):
        assert not h5crunch._operands.lazy_among(arrays), "an array was computed"
        return arrays

    with monkeypatch.context() as patch:
        patch.setattr(h5crunch._host, "compute", refuse)
        yield patch


@pytest.mark.gpu
def test_a_file_is_opened_transformed_and_saved():
    x = save("in.h5", noise((8, 512), np.float32))
    lazy = h5crunch.open("in.h5:/x")
    power = np.mean(abs(np.fft.rfft(lazy.reshape(-1, 64))) ** 2, axis=0)
    _, psd = h5crunch.scipy.signal.welch(lazy, nperseg=64)
    h5crunch.save("out.h5", power=power, psd=psd, quiet=True)
    assert_like(load(name="power"), np.mean(abs(np.fft.rfft(x.reshape(-1, 64))) ** 2, axis=0))
    assert_like(load(name="psd"), scipy.signal.welch(x, nperseg=64)[1])
    with pytest.raises(h5crunch.InputError, match="exists"):
        h5crunch.save("out.h5", power)


@pytest.mark.gpu
def test_arrays_come_and_go_by_dlpack():
    a = X.T @ X
    result = h5crunch.linalg.eigh(h5crunch.asarray(a))
    w, v = h5crunch.compute(result.eigenvalues, result.eigenvectors)
    assert_like(v * w @ v.T, a)
    assert_like(np.from_dlpack(result[1], device="cpu"), v)
    assert_like(h5crunch.from_dlpack(result[1]), v)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_a_computed_array_has_numpys_usual_type_of_64_bits(dtype):
    assert type(np.asarray(h5crunch.asarray(abs(X)).astype(dtype))[0, 0]) is dtype


def test_shapes_types_and_repr_compute_nothing(nothing_computed):
    y = np.fft.fft(h5crunch.asarray(X))[1:, None]
    assert repr(y) == "h5crunch.Array(shape=(5, 1, 8), dtype=complex128)"
    assert (len(y), np.shape(y), y.nbytes, np.iscomplexobj(y)) == (5, (5, 1, 8), 640, True)
    assert [row.shape for row in y] == [(1, 8)] * 5
    assert np.result_type(y.real, np.float32) == np.float64
    assert np.vecdot(y, y, axis=0).shape == (1, 8)
    assert np.shares_memory(y[0], y[:2])
    assert not np.shares_memory(y[0], y[1])


@pytest.mark.parametrize(
    "expression",
    [
        "np.add.reduce(x), np.maximum.reduce(x, axis=None), np.subtract.outer(x[0], x[:, 1])",
        "np.add(x, 1, dtype='f4'), np.multiply(x, x[0], out=x, where=x > 0), x",
        "x.sum(1, out=x[:, 0]), x, divmod(x, 0.3), 2**x, -x // 0.7",
        "x[[4, -1, 0]], x[:, [[0, 1], [5, 2]]], x[x[:, 0] > 0, 1:], x[None][0, :, [1, 2]], x[x > 0], x[[]]",
        "x[[0, 1], [2, 3]], np.take(x, [3, 9]), x.take(2, axis=1), x[np.array(1)], x[True]",
        "np.split(x, [2, 2, 5], axis=1)[2], np.unstack(x)[1], np.rollaxis(x, 1), x.mT, np.atleast_3d(x[0])",
        "x.ravel('F'), x.T.ravel('K'), x.T.flatten('A'), x.flat[3:20:4], np.diag(x), np.einsum('ij->ji', x)",
        "x.item(9), x[0].tolist(), float(x[1, 1]), complex(x.sum()), 0.5 in x, hash(x[0, 0])",
        "int(x.argmax()), [0] * x.argmax(), range(x.argmin())[-1], round(x[0, 0], 2)",
        "np.lexsort(type('Keys', (list,), {})(x)), np.nan_to_num(x, False), x.T.view()",
        "copy.deepcopy(x), pickle.loads(pickle.dumps(x)), x.clip(max=0.1), x.view('i8'), x.astype('f2')",
        "np.fill_diagonal(x, 3) or np.copyto(x[1:], x[0], where=x[1:] < 0) or x.sort(0) or x",
    ],
)
def test_an_expression_gives_what_numpy_gives(expression):
    def flat(item):
        return [one for part in item for one in flat(part)] if isinstance(item, tuple) else [item]

    modules = {"np": np, "copy": copy, "pickle": pickle}
    ours, exact = (flat(eval(expression, modules | {"x": x})) for x in (h5crunch.asarray(X), X.copy()))
    for one, other in zip(ours, exact, strict=True):
        assert_like(one, other)


@pytest.mark.parametrize("seed", seeds(40, on_gpu=2))
def test_random_statements_give_what_numpy_gives(seed):
    script = RandomScript(1000 + seed).grow(25)
    names = {name: h5crunch.asarray(values) for name, values in script.inputs.items()}
    # Only `run` reaches the functions that NumPy doesn't dispatch.
    exec(script.text.replace("import numpy", "import h5crunch"), names)
    for name in script.arrays:
        assert_like(names[name], script.names[name], name)


@pytest.mark.parametrize("name", sorted(h5crunch._calls._KEEP_C_ORDER))
def test_results_that_we_take_to_be_in_c_order_are_so_in_numpy(name):
    x = noise((4, 4, 4), np.float64) + 9 * np.eye(4)
    function, results = h5crunch._calls.function_at(name), []
    for args in [
        (x,),
        (x, 1),
        (x, x),
        (x, x, x),
        ([x, x],),
        ([x, x], 1),
        (x, 2, 1),
        (x @ x.mT,),
        ((3, 4), 2),
        ((3, 4),),
        (3,),
    ]:
        try:
            results.append(function(*args))
        except (TypeError, ValueError, IndexError):
            continue
    assert results
    for result in results:
        parts = result if type(result) is tuple else [result]
        assert all(np.ndim(part) < 2 or part.flags.c_contiguous for part in parts)


@pytest.mark.parametrize(
    ("dtype", "value"), [("u1", 300), ("u8", -1), ("i4", np.nan), ("f8", 1j), ("f4", [1, 2])]
)
def test_an_element_that_does_not_fit_is_refused_as_in_numpy(dtype, value):
    with pytest.raises((OverflowError, TypeError, ValueError)) as exact:
        np.zeros(3, dtype)[1] = value
    with pytest.raises(exact.type):
        h5crunch.zeros(3, dtype)[1] = value


def test_the_namespace_has_the_keywords_of_the_standard():
    xp = h5crunch.asarray(X).__array_namespace__()
    x = xp.asarray([2, 5, 2, 7], device=xp.__array_namespace_info__().default_device())
    assert xp.sort(x, descending=True).tolist() == [7, 5, 2, 2]
    assert xp.argsort(x, descending=True).tolist() == [3, 1, 0, 2]
    assert_like(xp.fft.fftfreq(6, d=0.5, dtype=xp.float32), np.fft.fftfreq(6, 0.5).astype("f4"))
    assert "The Fourier transform" in xp.fft.fft.__doc__


def test_a_long_chain_of_views_needs_no_recursion():
    base = view = h5crunch.asarray(np.zeros(1500))
    for _ in range(1499):
        view = view[1:]
    base += 2
    assert float(view[0]) == 2


@pytest.mark.parametrize(
    "job",
    [
        lambda a: a.groupby("time.month").mean(),
        lambda a: a.groupby("time.month") - a.groupby("time.month").mean(),
        lambda a: a.rolling(time=5, center=True).mean(),
        lambda a: a.weighted(np.cos(a.lat)).mean(["lat", "lon"]),
        lambda a: a.where(a > 0).std("time").isel(lon=slice(1, None)).T,
    ],
)
def test_xarray_stays_lazy(job, nothing_computed):
    values = noise((36, 3, 4), np.float64)
    values[5, 1] = np.nan
    coordinates = {"time": xr.date_range("2000", periods=36, freq="MS"), "lat": [0.1, 0.5, 0.9]}
    ours, exact = (
        job(xr.DataArray(a, coordinates, ("time", "lat", "lon"))) for a in (h5crunch.asarray(values), values)
    )
    assert isinstance(ours.data, h5crunch.Array)
    nothing_computed.undo()
    assert_like(ours.values, exact.values)
