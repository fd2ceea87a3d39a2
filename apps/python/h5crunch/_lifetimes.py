"""Lets go of a script's lazy arrays after the last statement that names them.

    power = signal.sosfiltfilt(band, x) ** 2
    times = np.nonzero(power > 9)

The second line computes `power` on its way. As long as that name holds it, the engine would keep all of it in
case the script comes back to it. So each statement is followed by `name = finished(name, "name")` for the
names that no later code has, and that hook gives None for a lazy array that is no result.
"""

import ast
import re
from collections.abc import Iterator
from typing import Any

#: With these, a script can reach a variable without naming it.
_REFLECTING = frozenset(
    """globals locals vars dir eval exec breakpoint set_trace embed currentframe _getframe modules
    __main__""".split()  # noqa: SIM905
)
#: Their code may run after any later statement.
_DEFERRED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.GeneratorExp)


def words_in_texts(tree: ast.AST) -> set[str] | None:
    """Libraries such as numexpr look such names up themselves. None if any variable may be reached."""
    words: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            words.update(re.findall(r"\w+", node.value))
        elif any(getattr(node, field, None) in _REFLECTING for field in ("id", "attr", "name", "module")):
            return None
    return words


def _straight_blocks(block: list[ast.stmt]) -> Iterator[list[ast.stmt]]:
    """Those whose statements run at most once, and in their order. The inner ones come first."""
    for statement in block:
        if isinstance(statement, (ast.If, ast.With)):
            yield from _straight_blocks(statement.body)
            yield from _straight_blocks(getattr(statement, "orelse", []))
    yield block


def last_uses(scope: Any, spared: set[str]) -> dict[ast.stmt, list[str]]:
    """The variables of a module or a function, by the statements after which they are finished."""
    own = (
        {node.arg for node in ast.walk(scope.args) if isinstance(node, ast.arg)}
        if hasattr(scope, "args")
        else set()
    )
    spared = set(spared)
    last: dict[str, tuple[int, int]] = {}
    pending: list[tuple[ast.AST, bool]] = [(statement, False) for statement in scope.body]
    while pending:
        node, is_deferred = pending.pop()
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            spared.update(node.names)
        elif isinstance(node, ast.Name) and is_deferred:
            spared.add(node.id)
        elif isinstance(node, ast.Name):
            last[node.id] = max(last.get(node.id, (0, 0)), (node.lineno, node.col_offset))
            own.update([node.id] if isinstance(node.ctx, ast.Store) else [])
        elif isinstance(node, ast.comprehension):
            # Its variables are not the scope's.
            pending.append((node.target, True))
        pending += [(part, is_deferred or isinstance(node, _DEFERRED)) for part in ast.iter_child_nodes(node)]
    waiting = sorted((own - spared) & last.keys())
    finished: dict[ast.stmt, list[str]] = {}
    for block in _straight_blocks(scope.body):
        for statement in block:
            start, end = (
                (statement.lineno, statement.col_offset),
                (statement.end_lineno, statement.end_col_offset),
            )
            if names := [name for name in waiting if start <= last[name] <= end]:  # type: ignore[operator]
                finished[statement] = names
                waiting = [name for name in waiting if name not in names]
    finished.pop(scope.body[-1] if scope.body else None, None)  # type: ignore[arg-type]
    return finished
