"""The slabs of a program repeat no work, and its memory doesn't grow with its length."""

import re

import numpy as np
import pytest
import scipy.fft
from program import assert_close, assert_same_bits, load, noise, refused, report, run, save
from programs import assert_agrees, command_for


def slab_count(facts):
    return sum(int(count) for count in re.findall(r"(\d+) of ", facts["slabs"]))


@pytest.mark.gpu
@pytest.mark.parametrize("rows", [300, 512, 701])
@pytest.mark.parametrize("text", ["x @ x.T", "cov(x)"])
def test_a_slab_covers_the_tiles_of_a_product_that_it_computes(text, rows):
    inputs = {"x": noise((rows, 2048), "f4")}
    tiles = (-(-rows // 100)) ** 2
    assert slab_count(assert_agrees(text, inputs)) <= 4 * tiles
    expected = load()
    run(f"{command_for(text, inputs)} --memory 6M -o out.h5 --force")
    assert_same_bits(load(), expected)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize(
    "text",
    [
        "a @ b",
        "b.conj().mT @ a.conj().mT",
        "a[0] @ a[0].T",
        "b.T @ b.conj()",
        "a @ b[:, 0].conj()",
        "a[0, 0].conj() @ b",
        "b[:40] @ b[:40].T[:, :1]",
        "ravel(b) @ ravel(b[::-1])",
    ],
)
def test_a_large_product_has_the_same_bits_however_it_is_cut(text, dtype):
    inputs = {"a": noise((2, 261, 4200), dtype), "b": noise((4200, 270), dtype, 1)}
    assert_agrees(text, inputs, "--verify")
    run(f"{command_for(text, inputs)} --memory 3M -o little.h5")
    assert_same_bits(load("little.h5"), load())


def test_kept_values_leave_the_slabs_the_memory_for_whole_tiles():
    command = command_for("cov(x)", {"x": noise((1000, 4096), "f4")})
    for memory in range(38, 60, 7):
        assert slab_count(report(f"{command} --memory {memory}M -o out.h5 --force")) < 300


@pytest.mark.gpu
def test_steps_that_share_a_plan_keep_their_own_direction_settings_and_sums():
    text = """
a = ifft(np.fft.fft(np.fft.fft(x, norm="ortho")))
b = ifft(ifft(a * x)) + np.fft.fft(a, axis=1)
c = sum(a, 0) * sum(b, 0) + sum(x * x, 0)
"""
    for memory in ("100K", "1G"):
        assert_agrees(text, {"x": noise((3000, 6, 6), "c16")}, f"--memory {memory} --verify")


def test_a_chain_of_equal_transforms_needs_the_memory_of_one_pair():
    def needed(pairs):
        command = command_for("x = ifft(np.fft.fft(x))\n" * pairs + "x", {"x": noise(100_000)})
        message = refused(f"{command} --memory 1K --explain", "needs --memory")
        return message.split()[-1]

    assert needed(50) == needed(2)
    facts = assert_agrees("x = ifft(np.fft.fft(x))\n" * 50 + "x", {"x": noise(100_000)}, "--memory 32M", 1e-4)
    assert facts["slabs"].startswith("1 of ")


@pytest.mark.gpu
def test_steps_that_differ_share_one_work_space():
    # Each of these transforms needs a megabyte of it.
    text = "".join(f"x = np.fft.irfft2(x, (400, {600 + 2 * i}))[..., :301] + 1j\n" for i in range(12))
    assert assert_agrees(text + "x", {"x": noise((3, 400, 301))}, "--memory 10M --verify")["passes"] == 1


@pytest.mark.parametrize("text", ["fft(x)", "solve(x[:, :500], x)", "median(x - mean(x), axis=1)"])
def test_explain_refuses_what_the_run_refuses(text):
    command = command_for(text, {"x": noise((500, 3000), "f4")}) + " --memory 8K"
    explained = refused(f"{command} --explain", "needs --memory")
    assert explained.split(";")[0] == refused(f"{command} -o out.h5").split(";")[0]


def test_a_chunk_that_is_too_large_is_named_with_the_memory_that_takes_it():
    save("small.h5", np.ones(1000, "f4"))
    save("in.h5", np.ones((20_000, 1000), "f4"), chunks=(20_000, 1000), compression=1)
    command = "eval 'sum(w * x, axis=1)' w=small.h5:/x x=in.h5:/x"
    for rest in ("--explain", "-o out.h5"):
        message = refused(f"{command} --memory 32M {rest}", "in.h5:/x", "chunk of the shape (20000, 1000)")
    run(f"{command} --memory {message.split()[-1]} -o out.h5")
    assert load().tolist() == [1000] * 20_000


@pytest.mark.gpu
def test_an_item_that_is_too_large_to_pin_crosses_the_bus_in_pieces():
    x = save(
        "in.h5", np.random.default_rng(0).random((4320, 8192), "f4").view("c8") - np.complex64(0.5 + 0.5j)
    )
    run("fft in.h5:/x --axes 0,1 --split -o out.h5")
    assert_close(load(name="result_real") + 1j * load(name="result_imag"), scipy.fft.fft2(x), axes=(0, 1))
