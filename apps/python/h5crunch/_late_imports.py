"""Puts off the import of a part of SciPy that a script only calls.

`from scipy import signal` takes up to a second, in which a GPU streams 30 GB. A script that only gives lazy
arrays to `signal.welch` needs nothing of that module. So the name gets a stand-in, which imports the module
when a call has to go there. Nothing can tell the difference, since the name is never more than a callee.
"""

import ast
from collections import Counter
from typing import Any

from . import _calls, _engine, _operands, _ufuncs

#: All that the table has of these are plain functions, and no ufuncs.
_MODULES = frozenset(f"scipy.{name}" for name in "fft integrate linalg ndimage signal stats".split())  # noqa: SIM905


class Late:
    """A module or a function of SciPy, by its path."""

    def __init__(self, path: str, callee: Any) -> None:
        self.__path, self.__callee = path, callee

    def __getattr__(self, name: str) -> "Late":
        return Late(f"{self.__path}.{name}", self.__callee)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _operands.has_lazy((args, kwargs)) and not any(map(_ufuncs.defers_to, args)):
            return _calls.dispatch(self.__path, args, kwargs)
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
