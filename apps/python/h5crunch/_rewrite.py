"""Puts the hooks of `_hooks` into a script's syntax tree, where NumPy offers none of its own.

    f(x)        callee(f)(x)
    f(out=a)    writing(f)(out=argument(a))
    a[k]        held(a)[k]
    a[1:]       sliced(a)[1:]
    a[k] += v   updated_item(a)[k] += v
    a.b += v    updated_attribute(a).b += v
    a += v      a = iadd(held(a), v)
    a.b = v     changed(a).b = v
    for i in a  for i in rounds(a)
    while c     with looping(): while next_round(c)

Each hook returns its argument unless that is NumPy's or SciPy's, so the modules themselves are never
replaced, and it doesn't matter how a script imports them. Every node keeps its place, for tracebacks.
"""

import ast
from collections.abc import Iterator, Set
from types import CodeType, FrameType
from typing import Any

from . import _datasets, _engine, _late_imports, _lifetimes, _regular_loops

#: The name of `_hooks` in a rewritten module.
HOOKS = "__h5crunch__"

_IN_PLACE: dict[type, str] = {
    ast.Add: "iadd",
    ast.Sub: "isub",
    ast.Mult: "imul",
    ast.Div: "itruediv",
    ast.FloorDiv: "ifloordiv",
    ast.Mod: "imod",
    ast.Pow: "ipow",
    ast.MatMult: "imatmul",
    ast.BitAnd: "iand",
    ast.BitOr: "ior",
    ast.BitXor: "ixor",
    ast.LShift: "ilshift",
    ast.RShift: "irshift",
}
#: NumPy's functions of these names write to their first argument.
_WRITING = {"at", "copyto", "place", "put", "put_along_axis", "putmask"}
_CATCHING_FAILED_CALLS = {
    "LinAlgError",
    "ValueError",
    "ZeroDivisionError",
    "ArithmeticError",
    "Exception",
    "BaseException",
}
_FORKING = {"multiprocessing", "ProcessPoolExecutor", "fork"}


def _hook(name: str, first: ast.expr, *others: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load())
    return ast.copy_location(ast.Call(function, [first, *others], []), first)


def _is_hooked(node: ast.AST) -> bool:
    return hasattr(node, _regular_loops.HOOKED)


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", getattr(node, "attr", ""))


def _compiles(decorator: ast.expr) -> bool:
    """Whether it is one of Numba's, which would not understand a hook."""
    return _last_name(getattr(decorator, "func", decorator)) in ("jit", "njit", "vectorize", "guvectorize")


def _pauses(loop: ast.AST) -> bool:
    """Any code may run between the rounds of a loop that yields."""
    return any(isinstance(part, (ast.Yield, ast.YieldFrom, ast.Await)) for part in ast.walk(loop))


def _is_surely_basic(key: ast.expr) -> bool:
    if isinstance(key, ast.Tuple):
        return all(map(_is_surely_basic, key.elts))
    return isinstance(key, (ast.Constant, ast.Slice))


def _assigned_names(target: ast.expr) -> Iterator[str]:
    """`a, b[0] = ...` assigns to both."""
    if isinstance(target, (ast.Tuple, ast.List)):
        for item in target.elts:
            yield from _assigned_names(item)
    elif isinstance(target, ast.Name):
        yield target.id
    elif isinstance(target, (ast.Subscript, ast.Attribute)):
        yield from _assigned_names(target.value)


def _ending(name: str, after: ast.stmt, is_top_level: bool) -> ast.stmt:
    """The statement that lets go of the variable `name`, which may never have been assigned."""
    text = f"try: {name} = {HOOKS}.finished({name}, {name * is_top_level!r})\nexcept NameError: pass"
    statement = ast.parse(text).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, after)
    return statement


class _Rewriter(ast.NodeTransformer):
    def __init__(self, watched: Set[str], tree: ast.Module) -> None:
        #: The top-level names whose reads and assignments are reported.
        self.watched = watched
        #: Those of them that the function or class at hand has no variable for.
        self.assignable = watched
        self.guarded: list[range] = []
        #: The variables that must outlive their last use, or None for all.
        self.spared = _lifetimes.words_in_texts(tree)
        self.shared = _regular_loops.shared_names(tree)
        #: By the statements after which they come.
        self.endings: dict[ast.AST, list[ast.stmt]] = {}

    def plan_endings(self, scope: Any, spared: Set[str] = frozenset()) -> None:
        if self.spared is None:
            return
        for statement, names in _lifetimes.last_uses(scope, self.spared | spared).items():
            self.endings[statement] = [
                _ending(name, statement, isinstance(scope, ast.Module)) for name in names
            ]

    def visit(self, node: ast.AST) -> Any:
        new = super().visit(node)
        if node not in self.endings:
            return new
        return [*(new if isinstance(new, list) else [new]), *self.endings[node]]

    def generic_visit(self, node: Any) -> Any:
        # A pattern allows no call, and an annotation may be read as text.
        kept = {
            name: getattr(node, name) for name in ("pattern", "annotation", "returns") if hasattr(node, name)
        }
        for name in kept:
            setattr(node, name, None)
        super().generic_visit(node)
        for name, part in kept.items():
            setattr(node, name, part)
        return node

    def visit_FunctionDef(self, node: Any) -> Any:
        if any(map(_compiles, node.decorator_list)):
            return node
        if not isinstance(node, ast.ClassDef):
            self.plan_endings(node)
        outer = self.assignable
        declared = {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}
        own = bound_names(node) | {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
        self.assignable = (outer - own) | (self.watched & declared)
        self.generic_visit(node)
        self.assignable = outer
        if any(isinstance(part, (ast.Global, ast.Nonlocal)) for part in ast.walk(node)):
            change = ast.Expr(_hook("changed", ast.copy_location(ast.Constant(None), node.body[0])))
            node.body.insert(ast.get_docstring(node) is not None, ast.copy_location(change, node.body[0]))
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def visit_Try(self, node: Any) -> Any:
        for handler in node.handlers:
            parts = ast.walk(handler.type) if handler.type else [ast.Name("Exception")]
            if set(map(_last_name, parts)) & _CATCHING_FAILED_CALLS:
                self.guarded.append(range(node.lineno, node.body[-1].end_lineno + 1))
        return self.generic_visit(node)

    def visit_For(self, node: Any) -> Any:
        if self.spared is not None:
            _regular_loops.rewrite_statement(node, HOOKS, self.shared)
        self.generic_visit(node)
        if not _is_hooked(node.iter):
            node.iter = _hook("changed" if _pauses(node) else "rounds", node.iter)
        return node

    def visit_While(self, node: ast.While) -> ast.stmt:
        self.generic_visit(node)
        if _pauses(node):
            return node
        node.test = _hook("next_round", node.test)
        looping = ast.Call(ast.Attribute(ast.Name(HOOKS, ast.Load()), "looping", ast.Load()), [], [])
        return ast.copy_location(ast.With([ast.withitem(looping)], [node]), node)

    def visit_ListComp(self, node: Any) -> Any:
        if self.spared is not None and isinstance(node, ast.ListComp):
            _regular_loops.rewrite_comprehension(node, HOOKS, self.shared)
        self.generic_visit(node)
        for loop in node.generators:
            if not _is_hooked(loop.iter):
                loop.iter = _hook("changed" if loop.is_async else "rounds", loop.iter)
        return node

    visit_SetComp = visit_DictComp = visit_ListComp

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            node.value = _hook("changed", node.value)
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if isinstance(node.ctx, ast.Load) and node.id in self.watched:
            return _hook("read", node, ast.Constant(node.id))
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if _is_hooked(node):
            return node
        if _last_name(node.func) in _WRITING or any(
            keyword.arg in ("out", "output") for keyword in node.keywords
        ):
            node.func = _hook("writing", node.func)
            node.args = [
                item if isinstance(item, ast.Starred) else _hook("argument", item) for item in node.args
            ]
            for keyword in node.keywords:
                keyword.value = _hook("argument", keyword.value) if keyword.arg else keyword.value
        else:
            node.func = _hook("callee", node.func)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        needs_hook = isinstance(node.ctx, ast.Store) or not _is_surely_basic(node.slice)
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Del):
            node.value = _hook("changed", node.value)
        elif not _is_hooked(node):
            node.value = _hook("held" if needs_hook else "sliced", node.value)
        return node

    def _reports(self, targets: list[ast.expr]) -> list[ast.stmt]:
        return [
            ast.copy_location(
                ast.Expr(_hook("assigned", ast.copy_location(ast.Constant(name), target))), target
            )
            for target in targets
            for name in _assigned_names(target)
            if name in self.assignable
        ]

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        reports = self._reports(node.targets)
        return [self.generic_visit(node), *reports]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.stmt]:
        reports = self._reports([node.target] if node.value else [])
        return [self.generic_visit(node), *reports]

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        target, reports = node.target, self._reports([node.target])
        node.value = self.visit(node.value)
        if not isinstance(target, ast.Name):
            self.generic_visit(target)
            hook = "updated_item" if isinstance(target, ast.Subscript) else "updated_attribute"
            target.value = _hook(hook, target.value)
            return [node, *reports]
        before = self.visit(ast.copy_location(ast.Name(target.id, ast.Load()), target))
        after = ast.copy_location(_hook(_IN_PLACE[type(node.op)], _hook("held", before), node.value), node)
        return [ast.copy_location(ast.Assign([target], after), node), *reports]


def bound_names(tree: ast.AST) -> set[str]:
    """The names that are assigned in any scope within `tree`."""
    return {
        node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }


def _may_fork(tree: ast.AST) -> bool:
    names = (getattr(node, field, None) for node in ast.walk(tree) for field in ("attr", "name", "module"))
    return any(name.partition(".")[0] in _FORKING for name in names if name)


def compiled(
    tree: ast.Module, path: str, watched: Set[str] = frozenset(), saved: Set[str] | None = None
) -> CodeType:
    """Only the script itself has `saved` names. Others may import any variable of a module."""
    _datasets.may_fork |= _may_fork(tree)
    rewriter = _Rewriter(watched, tree)
    if saved is not None:
        rewriter.plan_endings(tree, saved)
    if saved is not None and rewriter.spared is not None:
        _late_imports.put_off(tree, HOOKS)
    tree = ast.fix_missing_locations(rewriter.visit(tree))
    if rewriter.guarded:
        _engine.guarded_lines[path] = rewriter.guarded
    return compile(tree, path, "exec", dont_inherit=True)


def scripts_frames(frame: FrameType | None) -> list[FrameType]:
    """Those from `frame` outwards that belong to a rewritten module."""
    frames = []
    while frame:
        if HOOKS in frame.f_globals:
            frames.append(frame)
        frame = frame.f_back
    return frames
