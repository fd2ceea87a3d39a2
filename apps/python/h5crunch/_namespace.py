"""Gives the package's modules the functions of NumPy and SciPy, for lazy arrays."""

import functools
import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from . import _array, _calls, _engine, _making, _operands, _ufuncs

#: The table has them for programs. Here they stay SciPy's, whose plain arrays any of its functions takes.
_DESIGNS = frozenset(
    f"scipy.signal.{name}" for name in ("butter", "cheby1", "iirnotch", "lfilter_zi", "sosfilt_zi")
)


@functools.cache
def _is_the_engines(path: str) -> bool:
    return _engine.session().has(path) and path not in _DESIGNS


def _table_entry(path: str) -> str | None:
    """The signature and the help of a function that the engine has."""
    session = _engine.session()
    if not _is_the_engines(path):
        return None
    entries = {name: f"{signature}\n\n{text}." for name, signature, text in session.functions()}
    return (
        entries.get(path) or entries.get(path.removeprefix("numpy.")) or entries.get(path.rpartition(".")[2])
    )


def _lazy(item: Any) -> Any:
    if type(item) is _array.Array:
        return item
    if isinstance(item, tuple) and not hasattr(item, "_fields"):
        return tuple(map(_lazy, item))
    if not isinstance(item, (np.ndarray, np.generic)) or not _engine.has_type(item.dtype):
        return item
    made = _making.asarray(item)
    return made if isinstance(item, np.ndarray) else _array.result(made._read())


def _function(path: str, real: Any) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        if "device" in kwargs:
            _engine.require_device(kwargs.pop("device"))
        if any(map(_operands.is_foreign, args)):
            args = tuple(_making.asarray(item) if _operands.is_foreign(item) else item for item in args)
        if isinstance(real, np.ufunc):
            return _lazy(_ufuncs.call(real, "__call__", args, kwargs))
        if path.startswith("numpy."):
            return _lazy(_calls.dispatch(path, args, kwargs, real))
        # Designs of filters and the like stay SciPy's plain arrays.
        if _is_the_engines(path) or _operands.has_lazy((args, kwargs)):
            return _calls.dispatch(path, args, kwargs, real)
        return real(*args, **kwargs)

    function.__name__ = function.__qualname__ = path.rpartition(".")[2]
    function.__doc__ = _table_entry(path) if _engine.has_started() else None
    function.__doc__ = function.__doc__ or f"{path}, for lazy arrays."
    if real is not None:
        function.__wrapped__ = real  # type: ignore[attr-defined]
    return function


def mirror(source: str, names: dict[str, Any]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a module like `source`. `names` are the module's globals.

    SciPy is imported only for what the engine lacks.
    """

    def attribute(name: str) -> Any:
        path = f"{source}.{name}"
        if name.startswith("_"):
            raise AttributeError(f"module {names['__name__']!r} has no attribute {name!r}")
        if source != "numpy" and _is_the_engines(path):
            found = _function(path, getattr(_calls.function_at(source), name) if "numpy" in source else None)
        else:
            found = getattr(importlib.import_module(source), name)
            if (
                callable(found)
                and not isinstance(found, ModuleType)
                and (name.endswith("info") or not isinstance(found, type))
            ):
                _engine.session()
                found = _function(_calls.path_of(found), found)
        names[name] = found
        return found

    def listed() -> list[str]:
        return sorted({*names, *importlib.import_module(source).__all__})

    return attribute, listed
