"""Results for each item and sums over all items are sharded together, and `merge` finishes the sums."""

import os
import signal

import h5py
import numpy as np
import pytest
import xarray
from program import HAS_MPI, assert_same_bits, noise, refused, report, run
from programs import command_for, results

BOTH = "each = x.sum(axis=(1, 2)); all = x.mean(axis=0)"


def run_shards(command, count, options=("",)):
    """Returns their reports. The shards take turns at the `options`."""
    run(f"{command} -o whole.h5")
    return [
        report(f"{command} --shard {i}/{count} {options[i % len(options)]} -o part{i}.h5")
        for i in range(count)
    ]


def assert_merged_like_whole(options=""):
    for name in {"in.h5", "in.nc"} & set(os.listdir()):
        os.remove(name)
    run(f"merge 'part*.h5' {options} -o out.h5")
    expected = results("whole.h5")
    assert list(results()) == list(expected)
    for name, actual in results().items():
        assert_same_bits(actual, expected[name])
    assert not [name for name in os.listdir() if "partial" in name]


@pytest.mark.gpu
@pytest.mark.parametrize(("frames", "count"), [(5000, 3), (1000, 4), (130, 3), (300, 7), (40, 4), (3, 5)])
def test_a_mean_over_all_items_merges_to_the_bits_of_a_single_run(frames, count):
    x = noise((frames, 12, 10), "f4")
    shards = run_shards(command_for(BOTH, {"x": x}), count, ("--verify", "--memory 100K"))
    # Each result reads the input once.
    assert sum(facts["bytes_in"] for facts in shards) <= 2 * x.nbytes
    assert_merged_like_whole()


def test_shards_of_compressed_frames_hold_pieces_and_read_only_their_own():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=noise((2000, 16, 16), "f4"), chunks=(1, 16, 16), compression=1)
    run_shards(f"eval '{BOTH}' x=in.h5", 4)
    with h5py.File("part1.h5") as file:
        roles = {dataset.attrs.get("shard_role"): dataset for dataset in file.values()}
        assert roles["pieces"].shape[1:3] == (16, 16)
        assert np.isnan(roles["total"][()]).all()
    assert_merged_like_whole("--virtual")


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("each = x * 2; total = sum(x); top = argmax(max(x, (1, 2))); n = len(x)", "f8"),
        (
            "each = abs(x).max((1, 2)); p = sqrt(mean(abs(fft(x)) ** 2, 0) * k); mid = fft2(x.mean(0) * w)",
            "c8",
        ),
        ("each = mean(x, 2); spread = std(x, 0); peak = x.max(0); known = nanmean(x, 0)[0]", "f4"),
        ("each = x[:, 0, 0]; counts = sum(x, 0); all = mean(x, 0); ratio = sum(x, 0) / 3", "i2"),
        ("each = x[:, 0]; rows = x.reshape(-1, 8); gram = rows.T @ rows; del_rows = rows[0]", "f4"),
        ("norm(ravel(x)) + median(x[:, 0, 0])", "f4"),
    ],
    ids=range(6),
)
def test_totals_of_any_kind_merge(text, dtype):
    x = (noise((700, 9, 8), "f4") * 1000).astype(dtype) if dtype == "i2" else noise((700, 9, 8), dtype)
    run_shards(command_for(text, {"x": x, "w": noise((9, 8), "f4", 1), "k": 3}), 3, ("--verify", ""))
    assert_merged_like_whole()


def test_a_total_keeps_its_axes_its_units_and_its_count_of_nans():
    x = noise((900, 6, 12), "f4")
    x[500, 2, 3] = np.nan
    coordinates = {"time": np.arange(900.0), "lat": np.arange(6.0) * 10}
    xarray.Dataset({"x": (("time", "lat", "lon"), x, {"units": "K"})}, coordinates).to_netcdf("in.nc")
    run_shards("""eval 'each = nanmean(x, ("lat", "lon")); all = mean(x, "time")' x=in.nc:/x""", 3)
    assert_merged_like_whole()
    with xarray.open_dataset("out.h5", engine="netcdf4") as merged:
        assert (merged["all"].dims, merged["each"].dims) == (("lat", "lon"), ("time",))
        assert merged["lat"].values.tolist() == coordinates["lat"].tolist()
        assert (merged["all"].attrs["units"], merged["all"].attrs["non_finite"]) == ("K", 1)


def test_a_shard_resumes_in_the_middle_of_its_pieces():
    command = command_for(BOTH, {"x": noise((9000, 8, 8), "f4")})
    run_shards(command, 2)
    os.remove("part1.h5")
    second = f"{command} --shard 1/2 --memory 200K --threads 1 -o part1.h5"
    run(second, 75, fault=f"read 9 delay 300; read 12 signal {signal.SIGTERM:d}")
    run(f"{second} --resume")
    assert_merged_like_whole()


@pytest.mark.skipif(not HAS_MPI, reason="needs MPI")
def test_ranks_share_a_shard_with_pieces():
    command = command_for(BOTH, {"x": noise((3000, 8, 8), "f4")})
    run_shards(command, 2)
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    run(f"{command} --shard 1/2 -o part1.h5 --force", launcher=launcher)
    assert_merged_like_whole()


def test_a_single_number_that_no_shard_can_help_with_is_refused():
    command = command_for("each = x * 2; eighth = sort(x)[7]", {"x": noise((5000,), "f4")})
    refused(f"{command} --shard 0/2 -o out.h5", "single number")
