"""The process's one session with the engine, and the way of Python's objects into it."""

import os
import sys
from types import FrameType
from typing import Any

import numpy as np

from . import _copies
from ._core import Session, Unsupported, Value

FOLDER = os.path.dirname(__file__) + os.sep
_NAMES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
DTYPES = {name: np.dtype(name) for name in _NAMES.split()}
_TYPES = frozenset(DTYPES.values())
#: The engine holds such an input as float32, and takes only views and conversions of it.
HALF = DTYPES["float16"] = np.dtype(np.float16)

_session: Session | None = None
#: Whether `h5crunch run` started this process.
is_running_script = False
#: Its words, without those that are the script's own.
command_line: list[str] = []
#: With `--explain`, a script that prints an array gets its repr.
is_explaining = False
#: By file, the lines within a `try` that would catch a LinAlgError or another error of a computation.
guarded_lines: dict[str, list[range]] = {}


def session() -> Session:
    return _session or start(Session())


def start(new: Session) -> Session:
    global _session
    _session = new
    return new


def has_started() -> bool:
    return _session is not None


def device() -> str:
    kind, number = session().device
    return "cpu" if kind == 1 else f"cuda:{number}"


def require_device(wanted: str | None) -> None:
    if wanted is not None and wanted != device():
        raise ValueError(f"this process's arrays are on {device()}, not on {wanted!r}")


def callers_frame() -> FrameType:
    """The innermost frame outside this package."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(FOLDER):
        frame = frame.f_back
    return frame


def at_callers_line() -> Session:
    """The session, which names its next calls after the line that made them."""
    current = session()
    current.set_line(callers_frame().f_lineno)
    return current


def is_guarded() -> bool:
    """Whether the script is ready to catch the failure of the call at hand."""
    frame: FrameType | None = sys._getframe() if guarded_lines else None
    while frame and not any(
        frame.f_lineno in lines for lines in guarded_lines.get(frame.f_code.co_filename, ())
    ):
        frame = frame.f_back
    return frame is not None


def fail_now_if_guarded(result: Any) -> None:
    """A call fails only when it is computed. If the script is ready to catch that, it is computed now."""
    if is_guarded():
        items = result.values() if type(result) is dict else result if type(result) is tuple else [result]
        session().keep([item for item in items if type(item) is Value])


def call(path: str, *args: Any, **kwargs: Any) -> Any:
    return session().call(path, args, kwargs)


def has_type(dtype: np.dtype[Any]) -> bool:
    return dtype in _TYPES


def from_host(array: Any) -> Value:
    """A copy of a plain array or number."""
    array = np.asarray(array)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if not has_type(array.dtype):
        raise Unsupported(f"h5crunch has no arrays of {array.dtype}")
    copy = session().from_host
    return _copies.kept(array, copy) if _copies.is_worth_keeping(array) else copy(array)


def converted(value: Value, dtype: np.dtype[Any]) -> Value:
    return value if DTYPES[value.dtype] == dtype else call("astype", value, dtype)
