"""Runs scripts/slurm-shards with an sbatch that runs each job at once."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import PROGRAM, ROOT, assert_same_bits, compute, fault_variables, load, noise, save

SCRIPT = ROOT / "scripts" / "slurm-shards"
# In the name of a log it expands %%, %a and %j, as Slurm does. With RELEASED, a job runs although the one
# before it failed. BEFORE_MERGE is a command to run while the merge waits.
SBATCH = r"""#!/bin/bash
set -e
tasks=0
for (( ; ; )); do
  case $1 in
    --array=*) tasks=$(seq 0 "${1##*-}") ;;
    --output=*) pattern=${1#*=} ;;
    --cpus-per-task=*) [[ ! -e cpus ]] || echo "${1#*=}" >>cpus ;;
    --dependency=*) BEFORE_MERGE= bash -c "$BEFORE_MERGE" ;;
    -*) ;;
    *) break ;;
  esac
  shift
done
for task in $tasks; do
  log=$(sed "s/%%/\x01/g; s/%a/$task/g; s/%j/77/g; s/\x01/%/g" <<<"$pattern")
  SLURM_ARRAY_TASK_ID=$task "$@" </dev/null >>"$log" 2>&1 || [[ $RELEASED && $pattern != */merge.log ]]
done
echo 77
"""


@pytest.fixture(autouse=True)
def _sbatch(_in_an_empty_folder):
    Path("sbatch").write_text(SBATCH)
    Path("sbatch").chmod(0o755)
    save("in.h5", noise((5, 8)))


def submit(*words, stdin=b"", **variables):
    ours = {"H5CRUNCH": str(PROGRAM), "PATH": f"{os.getcwd()}:{os.environ['PATH']}"}
    return subprocess.run(
        [SCRIPT, *words], env=os.environ | ours | variables, input=stdin, capture_output=True
    )


@pytest.mark.parametrize(
    ("options", "variables", "cpus"),
    [([], {}, "8"), (["--threads", "3"], {}, "3"), (["--threads=3"], {"SBATCH_CPUS_PER_TASK": "5"}, "5")],
)
def test_the_shards_and_the_merge_ask_for_cpus(options, variables, cpus):
    Path("cpus").touch()
    assert submit("2", "o.h5", "fft", "in.h5", *options, **variables).returncode == 0
    assert Path("cpus").read_text().split() == [cpus, cpus]


PROGRAM_TEXT = '-x.real * 2  # $HOME `id` * "a,b"\n'


@pytest.mark.parametrize("words", [["--", PROGRAM_TEXT], ["-f", "-"], ["--file=-"]])
def test_a_program_and_a_pattern_arrive_intact(words):
    x = np.stack([save(f"part {i}.h5", noise((3, 8), seed=i)) for i in range(3)])
    assert submit("2", "o.h5", "eval", *words, "x=part *.h5:/x", stdin=PROGRAM_TEXT.encode()).returncode == 0
    assert_same_bits(load("o.h5"), -x.real * 2)
    with h5py.File("o.h5") as file:
        assert file["result"].attrs["program"] == PROGRAM_TEXT


def test_a_script_is_run_by_each_shard():
    x = save("own.h5", noise((6, 8), "f4"))
    Path("job.py").write_text("result = x * 2 if x.max() > 0 else x")
    assert submit("2", "o.h5", "run", "job.py", "x=own.h5").returncode == 0
    assert_same_bits(load("o.h5"), x * 2)


@pytest.mark.parametrize(
    ("output", "folder"),
    [
        ("-x.h5", "-x.h5.shards"),
        ("%j 100%.h5", "%j 100%.h5.shards"),
        ("$(touch X)*.h5", "$(touch X)*.h5.shards"),
        ("o.h5:/a/spec", "o.h5.a.spec.shards"),
    ],
)
def test_the_result_the_shards_and_the_logs_go_where_the_output_says(output, folder):
    assert submit("2", output, "fft", "in.h5").returncode == 0
    path, _, name = output.partition(":/")
    assert set(os.listdir()) == {"sbatch", "in.h5", path, folder}
    assert set(os.listdir(folder)) == {"0.h5", "1.h5", "0.log", "1.log", "merge.log"}
    assert_same_bits(load(path, name or "result"), compute("fft in.h5"))


def test_two_results_can_share_a_file():
    for name in ["fft", "ifft"]:
        assert submit("2", f"both.h5:/{name}", name, "in.h5", "--append").returncode == 0
    for name in ["fft", "ifft"]:
        assert_same_bits(load("both.h5", name), compute(f"{name} in.h5"))


def attribute(path, name):
    with h5py.File(path) as file:
        return file["result"].attrs.get(name)


@pytest.mark.parametrize("released", ["", "1"])
def test_the_old_shards_are_not_merged_in_place_of_those_that_fail_to_verify(released):
    save("big.h5", noise((2, 1024)))
    words = ["2", "o.h5", "fft", "big.h5", "--verify", "--force"]
    assert submit(*words).returncode == 0
    Path("o.h5").unlink()
    Path("big.h5").unlink()
    save("big.h5", noise((2, 1024), seed=1))
    assert submit(*words, RELEASED=released, **fault_variables("write 1 corrupt 3")).returncode != 0
    assert "--verify failed" in Path("o.h5.shards/0.log").read_text()
    assert not Path("o.h5").exists()
    assert submit(*words).returncode == 0
    assert_same_bits(load("o.h5"), compute("fft big.h5"))


def test_shards_that_another_submission_has_replaced_are_not_merged():
    other = f"'{SCRIPT}' 2 o.h5 ifft in.h5 --force"
    assert submit("2", "o.h5", "fft", "in.h5", "--force", BEFORE_MERGE=other).returncode != 0
    assert "another submission" in Path("o.h5.shards/merge.log").read_text()


def test_a_finished_shard_is_reused_only_if_it_is_of_this_version_and_was_verified_as_asked():
    def times():
        return [Path(f"o.h5.shards/{i}.h5").stat().st_mtime_ns for i in range(2)]

    words = ["2", "o.h5", "fft", "in.h5", "--force"]
    assert submit(*words).returncode == 0
    assert submit(*words, "--verify").returncode == 0
    assert [attribute(f"o.h5.shards/{i}.h5", "verify_items") > 0 for i in range(2)] == [True, True]
    with h5py.File("o.h5.shards/1.h5", "a") as file:
        file["result"][...] = 0
        file["result"].attrs["h5crunch_version"] = "0.1.0"
    before = times()
    assert submit(*words, "--verify").returncode == 0
    assert np.equal(times(), before).tolist() == [True, False]
    assert_same_bits(load("o.h5"), compute("fft in.h5"))


def test_failed_items_reach_the_merge_also_from_shards_that_are_reused():
    save("a.h5", np.eye(2) * [[[1]], [[0]], [[4]]])
    for _ in range(2):
        Path("o.h5").unlink(missing_ok=True)
        assert submit("2", "o.h5", "cholesky", "a.h5").returncode == 1
        assert load("o.h5", "result_failed").tolist() == [1]


@pytest.mark.parametrize("option", [["--compress", "4"], ["--compress=4"]])
def test_the_merge_compresses_and_reports(option):
    assert submit("7", "o.h5", "fft", *option, "in.h5", "--json", "--verify").returncode == 0
    with h5py.File("o.h5") as merged, h5py.File("o.h5.shards/0.h5") as shard:
        assert (merged["result"].compression_opts, shard["result"].compression) == (4, None)
    assert json.loads(Path("o.h5.shards/merge.log").read_text().splitlines()[-1])["shards"] == 7


@pytest.mark.parametrize(
    "words",
    [
        ["1+a[$(touch X)]", "o.h5", "fft", "in.h5"],
        ["--merge=1", "1+a[$(touch X)]", "o.h5"],
        ["2x", "o.h5", "fft", "in.h5"],
        ["0", "o.h5", "fft", "in.h5"],
        ["2", "a\\b.h5", "fft", "in.h5"],
        ["2", "o.h5"],
        ["2", "o.h5", "eval", "x", "x=in.h5", "--explain"],
        ["2", "o.h5", "fft", "in.h5", "--threads", "$(touch X)"],
        [],
    ],
)
def test_a_wrong_call_is_refused_before_anything_runs(words):
    done = submit(*words)
    assert (done.returncode, done.stderr[:7]) == (2, b"error: ")
    assert set(os.listdir()) == {"sbatch", "in.h5"}
