"""Puts off the import of a part of SciPy that a script only calls.

`from scipy import signal` takes up to a second, in which a GPU streams 30 GB. A script that only gives lazy
arrays to `signal.welch` needs nothing of that module. So the name gets a stand-in, which imports the module
when a call has to go there. Nothing can tell the difference, since the name is never more than a callee.

Most scripts that filter also design their filter, from plain numbers. The engine does that too where the
result is in second-order sections. Longer polynomials are left to SciPy, since their last bits can matter.
"""

import ast
import contextlib
import functools
from collections import Counter
from typing import Any

from . import _calls, _engine, _operands, _ufuncs
from ._core import InputError, Unsupported

#: All that the table has of these are plain functions, and no ufuncs.
_MODULES = frozenset(f"scipy.{name}" for name in "fft integrate linalg ndimage signal stats".split())  # noqa: SIM905


def _designs_sections(path: str, kwargs: dict[str, Any]) -> bool:
    if path in ("scipy.signal.butter", "scipy.signal.cheby1"):
        return kwargs.get("output") == "sos"
    return path == "scipy.signal.iirnotch"


def _plain(item: Any) -> Any:
    """An argument of a design, in a form that can be hashed. With other types, SciPy may round otherwise."""
    if type(item) in (list, tuple):
        return tuple(map(_plain, item))
    if type(item) in (int, str, type(None)):
        return item
    if isinstance(item, float):
        return float(item)
    raise Unsupported


@functools.lru_cache(typed=True)
def _design(path: str, /, *args: Any, **kwargs: Any) -> list[Any]:
    """The engine's design of a filter. It is cached, so that a loop's later rounds ask for no value."""
    made = _engine.call(path, *(list(item) if type(item) is tuple else item for item in args), **kwargs)
    values = made if type(made) is tuple else [made]
    if any(value.dtype != "float64" for value in values):
        raise Unsupported
    return _engine.session().compute(values)


class Late:
    """A module or a function of SciPy, by its path."""

    def __init__(self, path: str, callee: Any) -> None:
        self.__path, self.__callee = path, callee

    def __getattr__(self, name: str) -> "Late":
        return Late(f"{self.__path}.{name}", self.__callee)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _operands.has_lazy((args, kwargs)) and not any(map(_ufuncs.defers_to, args)):
            return _calls.dispatch(self.__path, args, kwargs)
        if _designs_sections(self.__path, kwargs):
            # What the engine refuses goes to SciPy, which may take it, or else has its own error.
            with contextlib.suppress(Unsupported, InputError, ValueError):
                named = {name: _plain(item) for name, item in kwargs.items()}
                arrays = [array.copy() for array in _design(self.__path, *_plain(args), **named)]
                return arrays[0] if len(arrays) == 1 else tuple(arrays)
        return self.__callee(_calls.function_at(self.__path))(*args, **kwargs)


def _path_of(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    if isinstance(statement, ast.Import):
        return alias.name if alias.asname else ""
    return "" if statement.level else f"{statement.module}.{alias.name}"


def put_off(tree: ast.Module, hooks: str) -> None:
    """Rewrites the imports at the top level of a script."""
    uses = Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    called = (ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call))
    callees = [text for text in called if all(map(str.isidentifier, text.split(".")))]

    def is_only_called(name: str, path: str) -> bool:
        paths = [path + callee.removeprefix(name) for callee in callees if callee.partition(".")[0] == name]
        is_known = all(own.rpartition(".")[0] in _MODULES and _engine.session().has(own) for own in paths)
        return len(paths) == uses[name] and is_known and (bool(paths) or path in _MODULES)

    body: list[ast.stmt] = []
    for statement in tree.body:
        if not isinstance(statement, (ast.Import, ast.ImportFrom)):
            body.append(statement)
            continue
        for alias in list(statement.names):
            name, path = alias.asname or alias.name, _path_of(statement, alias)
            if path.startswith("scipy.") and is_only_called(name, path):
                statement.names.remove(alias)
                body.append(ast.parse(f"{name} = {hooks}.late({path!r})").body[0])
                for node in ast.walk(body[-1]):
                    ast.copy_location(node, statement)
        body += [statement] * bool(statement.names)
    tree.body = body
