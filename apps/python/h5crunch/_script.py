"""Executes the script of `h5crunch run`, and finds its results."""

import ast
import builtins
import contextlib
import importlib.machinery
import os
import sys
import warnings
from collections.abc import Sequence
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from . import _array, _copies, _engine, _hooks, _host, _making, _rewrite
from ._array import Array
from ._core import InputError, Script, Unsupported, Value

_BAD_INPUT, _SYSTEM_FAULT, _STOPPED = 2, 3, 75


class _Loader(importlib.machinery.SourceFileLoader):
    """It leaves the cached byte code alone, which a plain Python may use too."""

    def get_code(self, fullname: str) -> CodeType:
        return _rewrite.compiled(ast.parse(self.get_data(self.path), self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        setattr(module, _rewrite.HOOKS, _hooks)
        super().exec_module(module)


class _Finder:
    """Gives the modules and packages beside the script the same hooks."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> Any:
        top = os.path.join(self.folder, name.partition(".")[0])
        if not os.path.isdir(top) and not os.path.isfile(top + ".py"):
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if not spec or type(spec.loader) is not importlib.machinery.SourceFileLoader:
            return None
        if not str(spec.origin).startswith((top + ".py", top + os.sep)):
            return None
        spec.loader = _Loader(name, str(spec.origin))
        return spec


def _is_ours(path: str) -> bool:
    return path.startswith((_engine.FOLDER, "<frozen importlib")) or path == ast.__file__


def _show_traceback(error: BaseException) -> None:
    import traceback

    whole = traceback.TracebackException.from_exception(error)
    pending: list[Any] = [whole]
    while pending:
        one = pending.pop()
        one.stack[:] = [frame for frame in one.stack if not _is_ours(frame.filename)]
        pending += filter(None, [one.__cause__, one.__context__, *(getattr(one, "exceptions", None) or ())])
    sys.stderr.write("".join(whole.format()))


def _show_warnings_at_the_scripts_lines() -> None:
    """NumPy names its caller, which may be a hook."""
    show = warnings.showwarning

    def show_moved(message: Any, category: Any, filename: str, lineno: int, *rest: Any, **named: Any) -> None:
        if _is_ours(filename) and (frames := _rewrite.scripts_frames(sys._getframe())):
            filename, lineno = frames[0].f_code.co_filename, frames[0].f_lineno
        show(message, category, filename, lineno, *rest, **named)

    warnings.showwarning = show_moved


def _execute(script: Script, arguments: list[str]) -> dict[str, Any]:
    """Runs the script, and returns its top-level names."""
    path = os.path.abspath(script.path)
    try:
        with open(path, "rb") as file:
            text = file.read()
    except (FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"can't read the script {script.path}: {error.strerror}") from None
    tree = ast.parse(text, path)
    given = {name: _array.new(item) if type(item) is Value else item for name, item in script.given.items()}
    code = _rewrite.compiled(
        tree, path, given.keys() | (set() if script.saved else _rewrite.bound_names(tree)), set(script.saved)
    )

    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(given | {_rewrite.HOOKS: _hooks}, __file__=path, __builtins__=builtins)
    _hooks.top_level = vars(module)
    _hooks.unused.update(given)
    del given
    folder = os.path.dirname(os.path.realpath(path))
    sys.path.insert(0, folder)
    sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), _Finder(folder))
    sys.argv = [script.path, *arguments]
    _show_warnings_at_the_scripts_lines()
    try:
        exec(code, vars(module))
    except SystemExit as leaving:
        if leaving.code not in (None, 0):
            raise
    _copies.require_no_missed_write()
    _host.make_late_checks()
    return vars(module)


def _is_array(item: Any) -> bool:
    return type(item) is Array or (isinstance(item, (np.ndarray, np.generic)) and item.dtype.kind in "biufc")


def _results(names: dict[str, Any], saved: Sequence[str]) -> dict[str, Value]:
    results = {}
    for name in saved or [name for name in _hooks.unread if name != "_" and _is_array(names.get(name))]:
        if name not in names:
            raise InputError(f"--save names {name}, but the script has no such name at its top level")
        item = names[name]
        if "numpy.ma" in sys.modules and isinstance(item, np.ma.MaskedArray):
            raise InputError(f"{name} is a masked array, and its mask would be lost; save {name}.filled(...)")
        try:
            # One of xarray's holds ours as its data.
            results[name] = _making.to_save(item.data if hasattr(item, "dims") else item)
        except (Unsupported, ValueError) as error:
            raise InputError(f"{name} can't be saved: {error}") from None
    return results


def run(script: Script) -> dict[str, Value] | int:
    """The script's results by name, or the exit code if it has failed."""
    _engine.start(script.session)
    _engine.is_running_script = True
    dashes = [*sys.argv, "--"].index("--")
    _engine.command_line, arguments = sys.argv[:dashes], sys.argv[dashes + 1 :]
    _engine.is_explaining = "--explain" in _engine.command_line
    names = None
    try:
        # The report must be alone on stdout.
        with contextlib.redirect_stdout(sys.stderr if "--json" in _engine.command_line else sys.stdout):
            names = _execute(script, arguments)
        sys.stdout.flush()
        return _results(names, script.saved) if script.has_results else {}
    except SystemExit as leaving:
        if isinstance(leaving.code, int):
            return leaving.code
        print(leaving.code, file=sys.stderr)
        return _BAD_INPUT
    except BaseException as error:
        sys.stdout.flush()
        if isinstance(error, InputError) and (names is not None or not _hooks.top_level):
            print(f"error: {error}", file=sys.stderr)
        else:
            _show_traceback(error)
        if isinstance(error, KeyboardInterrupt):
            return _STOPPED
        return _SYSTEM_FAULT if isinstance(error, (OSError, MemoryError)) else _BAD_INPUT
