"""Random programs over all types, each step of which is checked against NumPy on the step's own operands."""

import operator
import warnings

import numpy as np
import pytest
from program import report
from programs import command_for, results

TYPES = [np.dtype(code) for code in "?bBhHiIlLfdFD"]
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": np.power,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def listed(text):
    return text.split()


UNARY = listed("""abs absolute acos acosh angle arccos arccosh arcsin arcsinh arctan arctanh around asin asinh
    atan atanh bitwise_invert bitwise_not cbrt ceil conj conjugate cos cosh exp exp2 expm1 fabs fix floor imag
    invert isfinite isinf isnan log log10 log1p log2 logical_not negative positive real reciprocal rint round
    sign signbit sin sinh sqrt square tan tanh trunc""")
BINARY = listed("""add arctan2 atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor
    copysign divide equal float_power floor_divide fmax fmin fmod greater greater_equal heaviside hypot
    left_shift less less_equal logaddexp logical_and logical_or logical_xor maximum minimum mod multiply
    nextafter not_equal pow power remainder right_shift subtract true_divide""")
REDUCTIONS = listed("sum prod min max any all argmin argmax mean")
# Of narrow integers, `eval` takes these in int64.
ARITHMETIC = listed("+ - * ** add subtract multiply power pow negative square")
ORDERED = listed("""< <= > >= less less_equal greater greater_equal minimum maximum fmin fmax min max argmin
    argmax""")
PYTHON_NUMBERS = [True, 0, 1, 2, 3, -1, -7, 100, 300, 70000, 2**40, 2**63, -(2**63), 0.5, -2.25, 3.0, 1.5j]
SHAPE = (4, 24)


def array_of(dtype, random):
    """Integers are small, of any size, or at the ends of their range."""
    if dtype.kind == "b":
        return random.random(SHAPE) < 0.5
    if dtype.kind in "fc":
        parts = random.normal(0, 3, (2, *SHAPE))
        values = (parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)
        if dtype.kind == "f":
            values[0, :7] = [0, -0.0, np.nan, np.inf, -np.inf, 2.5, -1]
        return values
    limits = np.iinfo(dtype)
    values = random.integers(max(limits.min, -9), 10, SHAPE, dtype)
    values[1, :16] = random.integers(limits.min, limits.max, 16, dtype, endpoint=True)
    values[2, :4] = [limits.min, limits.min + 1, limits.max - 1, limits.max]
    return random.permuted(values, axis=1)


def by_numpy(name, operands):
    """With the departures that docs/departures.md lists."""
    if name in REDUCTIONS:
        return getattr(np, name)(operands[0], axis=1, keepdims=True)
    if name == "astype":
        return operands[0].astype(operands[1])
    function = OPERATORS.get(name) or getattr(np, name)
    common = np.result_type(*operands)
    takes_bytes = common.kind == "b" and name in ("**", "power", "pow", "square")
    if name in ARITHMETIC and (takes_bytes or (common.kind in "iu" and common.itemsize < 8)):
        operands = [np.int64(one) for one in operands]
    result = function(*operands)
    if result.dtype == np.float16:
        return function(*[np.float32(one) for one in operands])
    return result


def is_defined(name, operands, result):
    """Where NumPy's result is the same on every machine, and not ill-conditioned."""
    defined = np.ones(result.shape, bool)
    if name == "astype" and result.dtype.kind in "iu" and operands[0].dtype.kind in "fc":
        limits = np.iinfo(result.dtype)
        return (operands[0].real > limits.min - 1.0) & (operands[0].real < limits.max + 1.0)
    if name == "reciprocal" and result.dtype.kind in "iu":
        return operands[0] != 0
    if name != "astype" and name not in REDUCTIONS and np.result_type(result, *operands).kind == "c":
        for one in operands:
            size = np.abs(np.complex128(one))
            defined &= (size > 1e-2) & (size < 30) & (np.imag(one) != 0 if np.iscomplexobj(one) else True)
    return defined & np.isfinite(result) if result.dtype.kind == "c" or name in ("prod", "mean") else defined


def is_refused(name, operands, result):
    """What NumPy takes and `eval` doesn't, and steps that leave the range of their type."""
    if name in ORDERED and any(np.iscomplexobj(one) for one in operands):
        return True
    if name == "where" and result.dtype.kind in "iu":
        limits = np.iinfo(result.dtype)
        return any(type(one) is int and not limits.min <= one <= limits.max for one in operands)
    if result.dtype.kind not in "fc":
        return False
    size = np.abs(result)
    return np.mean((size > 1e-20) & (size < 1e20)) < 0.6


def text_of(name, words):
    if name in OPERATORS:
        return f"({words[0]}) {name} ({words[1]})"
    return f"{name}({', '.join(words)}{', axis=1, keepdims=True' * (name in REDUCTIONS)})"


def draw_step(random, values):
    """The name of a function, and the text of each operand."""
    names = list(values)

    def array():
        return names[random.integers(len(TYPES) if random.random() < 0.7 else len(names))]

    def scalar():
        if random.random() < 0.6:
            return repr(PYTHON_NUMBERS[random.integers(len(PYTHON_NUMBERS))])
        return f"np.{random.choice(TYPES).name}({random.integers(0, 100)})"

    def pair():
        both = [array(), scalar() if random.random() < 0.4 else array()]
        return both[:: random.choice([1, -1])]

    match random.choice(6, p=[0.3, 0.25, 0.25, 0.08, 0.08, 0.04]):
        case 0:
            return random.choice(list(OPERATORS)), pair()
        case 1:
            return random.choice(UNARY), [array()]
        case 2:
            return random.choice(BINARY), pair()
        case 3:
            return random.choice(REDUCTIONS), [array()]
        case 4:
            return "astype", [array(), repr(random.choice(TYPES).name)]
        case _:
            return "where", [array(), *pair()]


def operands_of(words, values):
    return [eval(word, {"np": np}, values) for word in words]


def draw_program(random, inputs, length):
    """Steps that NumPy takes. Later ones also use the results of earlier ones."""
    values = dict(inputs)
    steps = {}
    while len(steps) < length:
        name, words = draw_step(random, values)
        operands = operands_of(words, values)
        try:
            result = by_numpy(name, operands)
        except (TypeError, ValueError, OverflowError):
            continue
        if is_refused(name, operands, result):
            continue
        steps[f"r{len(steps)}"] = (str(name), words)
        if name != "sum" and is_defined(name, operands, result).all():
            values[f"r{len(steps) - 1}"] = result
    return steps


def assert_step(name, words, values, actual):
    operands = operands_of(words, values)
    expected = by_numpy(name, operands)
    about = f"{text_of(name, words)} of {[getattr(one, 'dtype', one) for one in operands]}"
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), about
    defined = is_defined(name, operands, expected)
    actual, expected = actual[defined], expected[defined]
    if expected.dtype.kind in "biu":
        assert actual.tolist() == expected.tolist(), about
        return
    epsilon = np.finfo(expected.dtype).eps
    relative = (400 if expected.dtype.kind == "c" else 32 if name in REDUCTIONS else 8) * epsilon
    absolute = np.finfo(expected.dtype).tiny
    if name in ("sum", "mean", "logaddexp"):
        sizes = np.abs(np.complex128(operands[0]))
        absolute = relative * sizes[np.isfinite(sizes)].max(initial=1)
    np.testing.assert_allclose(actual, expected, relative, absolute, err_msg=about)


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.gpu), *range(1, 8)])
def test_random_programs_have_numpys_types_and_values(seed):
    random = np.random.default_rng(seed)
    inputs = {f"x_{dtype.name}": array_of(dtype, random) for dtype in TYPES}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        steps = draw_program(random, inputs, 400)
        text = "\n".join(f"{result} = {text_of(*step)}" for result, step in steps.items())
        facts = report(f"{command_for(text, inputs)} --save {','.join(steps)} --verify -o out.h5")
        assert facts["verify"]["values"] > len(steps)
        values = inputs | results()
        for result, step in steps.items():
            assert_step(*step, values, values[result])
