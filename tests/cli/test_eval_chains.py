"""Chains of elementwise steps, and filters in the frequency domain, are one kernel with the same bits."""

import re

import numpy as np
import pytest
from program import assert_same_bits, load, noise, refused, run, seeds
from programs import assert_agrees, command_for

INPUTS = {
    "x": noise((6, 9, 40), "f4"),
    "y": noise((6, 9, 40), "f4", 1),
    "z": noise((6, 9, 40), "c8", 2),
    "d": noise((9, 40), "f8", 3),
    "w": noise((40,), "f4", 4),
    "u": noise((6, 1, 1), "f4", 5),
    "h": noise((40,), "c8", 6),
    "n": (100 * noise((6, 9, 40), "f4", 7)).astype("i2"),
    "m": noise((9, 40), "f4", 8) > 0,
}


def inputs_of(text):
    return {name: value for name, value in INPUTS.items() if re.search(rf"\b{name}\b", text)}


def explained(text, options=""):
    return run(f"{command_for(text, inputs_of(text))} {options} --explain").stdout


def kernels_in(explanation):
    return sum(map(int, re.findall(r"(\d+) kernels", explanation)))


def assert_bits_of_separate_steps(text, options=""):
    """`text` has a step on each line, and a step that is saved is fused with no other."""
    command = command_for(text, inputs_of(text))
    run(f"{command} --save r {options} -o fused.h5 --force")
    saved = ",".join(re.findall(r"^(\w+) =", text, re.MULTILINE))
    run(f"{command} --save {saved} -o apart.h5 --force")
    fused, apart = (np.asarray(load(path, "r")) for path in ("fused.h5", "apart.h5"))
    # The sign and the payload of a NaN are not part of a result.
    assert_same_bits(
        *(
            np.where(np.isnan(a), a.dtype.type(np.nan), a) if a.dtype.kind in "fc" else a
            for a in (fused, apart)
        )
    )


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("text", "kernels"),
    [
        ("log(abs((x - w) / (y * y + 1)) + 2)", 1),
        ("t = x * y; where(m & (t > 0), t, x - 0.9 * t)", 1),
        ("z.conj() * x + n", 1),
        ("x[:, 1:-1, 1:-1] * 4 - x[:, 2:, 1:-1] - x[:, :-2, 1:-1] - x[:, 1:-1, 2:] - x[:, 1:-1, :-2]", 1),
        ("(x * y)[::2, ::-1, 3] + 1", 1),
        ("(x + y)[..., :7]", 1),
        ("x.transpose(1, 0, 2) * 2", 1),
        ("sum(abs(z - x), axis=1)", 1),
        ("argmax(x[:, 1:] * w, axis=2)", 1),
        ("sum(x > y, axis=0)", 1),
        # A transpose of the innermost axis keeps its own kernel.
        ("x.mT * 2 + 1", 2),
        # Work on a broadcast operand isn't repeated, and neither is a step that two kernels need.
        ("x * exp(w) + 1", 2),
        ("t = exp(x); t[1:] - t[:-1]", 2),
        ("t = exp(x); fft(t) * t", 3),
        ("ifft(fft(z) * h)", 1),
        ("ifft(h.conj() * fft(x, norm='ortho'), norm='forward')", 1),
        ("ifft(fft(z).conj() * z)", 1),
        ("irfft(rfft(x, 78) * h)", 1),
        ("irfft(rfft(x) * rfft(y).conj())", 2),
        ("abs(fftshift(ifft(fft(z) * h), -1))", 3),
        # The spectrum is needed twice or broadcast, the axis is not the last, or the lengths differ.
        ("t = fft(z); ifft(t * t.conj())", 3),
        ("ifft(fft(h) * z)", 3),
        ("ifft(fft(z, axis=1) * z, axis=1)", 3),
        ("ifft(fft(z) * h, 50)", 3),
    ],
)
def test_a_chain_is_one_kernel_unless_that_would_be_slower(text, kernels):
    assert_agrees(text, inputs_of(text), "--verify", tolerance=2e-5)
    assert kernels_in(explained(text)) == kernels


def test_explain_names_the_steps_of_each_fused_kernel():
    text = "z = ifft(fft(z * 2 + 1) * h); " * 3 + "z"
    assert "  fused into add on line 1: multiply, add (3 times)\n" in explained(text)
    assert "  fused into ifft on line 1: fft, multiply, ifft (3 times)\n" in explained(text)


def test_a_chain_of_any_length_is_cut_into_few_kernels():
    text = "".join(f"x = x * 0.5 + y[{i % 6}]\n" for i in range(1000)) + "x"
    assert_agrees(text, inputs_of(text), "--verify")
    assert kernels_in(explained(text)) < 100


def test_chains_that_differ_only_in_their_slices_keep_their_own_kernels():
    parts = ["x", "x[..., :20]", "x[..., 20:]", "x[..., ::2]", "x[..., ::-1]", "x[..., :20][..., ::-1]"]
    for order in (parts, parts[::-1]):
        text = f"stack([{', '.join(f'sum(abs({part}), -1) + argmax(-{part}, -1)' for part in order)}])"
        assert_agrees(text, inputs_of(text))


def random_program(rng):
    """Each line is one step. Operands are mostly the last value, so that chains grow long."""
    values = {name: INPUTS[name] for name in INPUTS}
    lines = []
    forms = "-A; abs(A); sin(A); sqrt(abs(A)); A.conj(); A.real; A * 0.3; 2 - A; A + B; A - B; A * B; B * A"
    forms += (
        "; A / (abs(B) + 1); A.real < B.real; where(B.real > 0, A, B); floor(A.real * 3); A.astype(complex64)"
    )
    forms += (
        "; A[::-1]; A[..., ::-1]; A[1:] - A[:-1]; A[..., 2:] + A[..., :-2]; A[..., ::2]; A.swapaxes(0, 1)"
    )
    forms += "; A.T; A[None]; A[..., 1:2]"
    endings = [
        "A * 1",
        "sum(A, axis=0)",
        "sum(A, axis=-1)",
        "max(A.real, axis=-2)",
        "argmin(A.real, axis=-1)",
    ]
    length = rng.integers(3, 40)
    last = "x"
    while len(lines) <= length:
        is_last = len(lines) == length
        form = rng.choice(endings if is_last else forms.split("; "))
        step = form.replace("A", last).replace("B", rng.choice(list(values)))
        try:
            with np.errstate(all="ignore"):
                value = eval(step, vars(np) | values)
        except (TypeError, ValueError):
            continue
        if is_last or (value.size > 20 and value.ndim < 6):
            last = "r" if is_last else f"t{len(lines)}"
            values[last] = value
            lines.append(f"{last} = {step}")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", seeds(40, on_gpu=10))
def test_random_chains_have_the_bits_of_their_separate_steps(seed):
    options = "--verify" if seed % 2 == 0 else "--memory 200K --threads 1"
    assert_bits_of_separate_steps(random_program(np.random.default_rng(seed)), options)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "steps",
    [
        "fft(z); a * h; ifft(b)",
        "fft(z, 256); fft(h, 256).conj() * a; abs(ifft(b))",
        "rfft(x, 512); a.conj() * rfft(y, 512); irfft(b)",
        "rfft(d, 90, norm='ortho'); a * rfft(w, 90); roll(irfft(b), -7, -1)",
    ],
)
def test_a_filter_in_the_frequency_domain_has_the_bits_of_its_three_steps(steps):
    text = "a = {}\nb = {}\nr = {}".format(*steps.split("; "))
    assert "multiply, i" in explained(text, "--save r")
    assert_bits_of_separate_steps(text, "--verify")


def test_verify_allows_for_cancellation_within_a_chain():
    text = "floor((exp(x) + 1000 - exp(x * 1.0000001) - 1000) * 1e5)"
    run(f"{command_for(text, inputs_of(text))} --verify -o out.h5")


def test_verify_allows_for_a_filter_that_stops_a_large_offset():
    inputs = {"x": noise((5, 4000), "f4") + 1e5, "h": (np.arange(2001) > 0).astype("c8")}
    run(f"{command_for('irfft(rfft(x) * h)', inputs)} --verify -o out.h5")


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a = x * 1e-25\nb = a * a\nb + 1", "multiply on line 2 underflowed"),
        ("a = (x[1:] - x[:-1]) * 1e25\nb = a**2\nminimum(b, 1)", "on line 2 overflowed"),
        ("a = where(m, n * x, x) * 1e-28\nb = a * a\nsum(b + y, axis=1)", "multiply on line 2 underflowed"),
        ("ifft(fft(z * 1e-25) * (h * 1e-25))", "underflowed"),
        ("ifft(fft(z * 1e25) * (h * 1e25))", "overflowed"),
        ("ifft(fft(abs(x) * 1e37 + 1e38) * (arange(40) == 3))", "overflowed"),
    ],
)
def test_a_step_that_leaves_the_range_within_a_fused_kernel_fails_the_job(text, words):
    refused(f"{command_for(text, inputs_of(text))} -o out.h5", words)
