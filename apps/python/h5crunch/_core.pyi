"""The engine: a graph that grows call by call, and is asked for values now and then."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, final

from numpy.typing import NDArray

class Unsupported(ValueError):
    """The table didn't take a call. Either we lack the function, a keyword or a value, or NumPy would refuse
    the call too."""

class Misaligned(ValueError):
    """The operands' named axes, coordinates or units show that the call would pair different things."""

class InputError(ValueError):
    """A file, an address or an option is wrong, or a job doesn't fit the memory."""

@final
class Value:
    """An array of the graph. It never changes. What was computed of it is kept while a Value refers to it."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str:
        """NumPy's name of its type, such as "float32". One of "float16" is computed and saved as float32."""
    @property
    def dims(self) -> tuple[str, ...]:
        """The name of each axis, or "" for one without."""
    @property
    def units(self) -> str: ...

@final
class Session:
    """One graph, and the values that are known of it. Threads take turns at it.

    An argument is None, Ellipsis, a number of Python or NumPy, a str, a slice, a `numpy.dtype`, a Value, an
    ndarray (which is copied), or a tuple or list of these. A result is a Value, a number, a str, None, a
    tuple of results, or a dict where NumPy gives a named tuple.

    Recording raises Unsupported or Misaligned. Reading and computing raise InputError, OSError, MemoryError,
    or KeyboardInterrupt after Ctrl-C, and `numpy.linalg.LinAlgError` if a matrix can't be factored. The
    session works after each of them.
    """

    def __init__(self, options: Sequence[str] = ()) -> None:
        """Loads the back end. `options` are the command's, such as ["--memory", "2G", "--threads", "4"]."""

    @property
    def memory(self) -> int:
        """The bytes of --memory."""
    @property
    def device(self) -> tuple[int, int]:
        """DLPack's type and number of the device: (1, 0) for a CPU, and (2, n) for a CUDA card."""

    def open(self, address: str, options: Sequence[str] = ()) -> Value:
        """`options` are those of the command that concern inputs, such as ["--concat", "time"]."""
    def let_go_of(self, file: str) -> None:
        """Copies the datasets that were opened in this file, so that it may change."""
    def from_host(self, array: NDArray[Any]) -> Value:
        """Copies an array of any size, order and strides. Raises Unsupported for a type that we lack."""
    def from_dlpack(self, array: Any) -> Value:
        """Takes an object with `__dlpack__`. One in the device's memory is used where it lies, so its owner
        must not change it while the Value is in use. Any other is copied."""

    def call(self, path: str, args: Sequence[Any], kwargs: Mapping[str, Any] | None = None) -> Any:
        """Calls a function of the table by its full name, such as "numpy.fft.rfft" or "scipy.signal.welch",
        or by the table's own, such as "astype"."""
    def operate(self, symbol: str, a: Any, b: Any) -> Any:
        """A binary operator of Python, such as "+", "<=" or "@"."""
    def subscript(self, array: Value, key: Any) -> Value:
        """`array[key]`"""
    def assign(self, array: Value, key: Any, value: Any) -> Value:
        """What `array` would be after `array[key] = value`."""
    def continued(self, rounds: list[Value], count: int, sources: list[Value]) -> Value:
        """The results of so many rounds of a loop that begins with these, along a new first axis. Each round
        must take its parts of the `sources` one step further on, and within them. Raises Unsupported unless
        the rounds are alike, and all parts of those sources are."""
    @property
    def questions(self) -> int:
        """How many different values have been computed on request."""
    def set_line(self, line: int) -> None:
        """The line of the script, for the names of later calls in messages. Zero for none."""

    def compute(self, values: Sequence[Value]) -> list[NDArray[Any]]:
        """Computes them in one stream, keeps them, and returns new arrays that the caller owns."""
    def keep(self, values: Sequence[Value]) -> None:
        """The same, without the copies."""
    def to_dlpack(self, value: Value, stream: int | None = None) -> Any:
        """Computes it, and returns a capsule of its elements on the device, for use on `stream`. Unless
        something else needs those elements, they aren't copied, and the Value shares them with the
        receiver."""
    def save(self, address: str, results: Value | Mapping[str, Value], options: Sequence[str] = ()) -> str:
        """Runs a job as `eval` does, and returns its report as JSON. `options` are such as ["--force"]."""
    def note_host_call(self, name: str) -> None:
        """Adds a name such as "scipy.integrate.simpson" to the report's `host_calls`."""

    def has(self, path: str) -> bool:
        """Whether `call` knows this name."""
    def functions(self) -> list[tuple[str, str, str]]:
        """The table: each function's name, its signature, and its help. In a signature, a parameter with "!"
        takes only its default."""

@final
class Script:
    """What the command line of `h5crunch run` says."""

    @property
    def session(self) -> Session: ...
    @property
    def path(self) -> str: ...
    @property
    def given(self) -> dict[str, Any]:
        """Each NAME=ADDRESS as a Value, and each NAME=NUMBER as a number."""
    @property
    def saved(self) -> list[str]:
        """The names of --save."""
    @property
    def has_results(self) -> bool:
        """False if the script is run only for what it prints and writes itself."""

def load_early(argv: Sequence[str]) -> bool:
    """Loads the back end that `main` will need, and has it start the GPU.

    It releases the GIL. If it fails, `main` will say why.
    """

def main(argv: Sequence[str], run: Callable[[Script], Mapping[str, Value] | int]) -> int:
    """Is the program h5crunch for the words `argv`, which begin with "run", and returns its exit code.

    `run` executes the script, and returns its results by name. If the script fails, `run` prints why, and
    returns the exit code.
    """
