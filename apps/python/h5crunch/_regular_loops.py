"""Finds the loops of a script whose rounds can differ only in the parts of lazy arrays that they take.

    for i in range(len(x)):                     for loop, i in regular(range(len(x)), "range"):
        f = x[i] - dark                             f = loop.source(0, x, [0])[i] - dark
        total += f                                  total += loop.term(1, total, f); loop.resume()
        peaks.append(f.max())                       loop.append(2, peaks, f.max()); loop.resume()
        out[i] = f[0]                               out[i] = loop.part(3, out, i, [0], f[0]); loop.resume()

Such a body sets each of its variables before it reads it. It has the counter only in subscripts, and only
linearly. What it leaves behind goes through those three kinds of statement, whose containers it names nowhere
else. `_skipping` checks the rest while the first rounds run.
"""

import ast
import copy
from collections import Counter
from collections.abc import Set
from typing import Any

LOOP = "__h5crunch_loop__"
#: Marks the calls and subscripts that are made here, which need no further hook.
HOOKED = "is_hooked"

_STEPS = (ast.Attribute, ast.BinOp, ast.BoolOp, ast.Call, ast.Compare, ast.IfExp, ast.Subscript, ast.UnaryOp)
_PARTS = (ast.Constant, ast.List, ast.Name, ast.Slice, ast.Tuple)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_SCOPES = (*_FUNCTIONS, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class _Irregular(Exception):
    pass


def _require(holds: object) -> None:
    if not holds:
        raise _Irregular


def _names_in(node: ast.AST | None) -> list[str]:
    return [part.id for part in ast.walk(node) if isinstance(part, ast.Name)] if node else []


def _hooked(node: Any) -> Any:
    setattr(node, HOOKED, True)
    return node


def _entries(key: ast.expr) -> list[ast.expr]:
    return key.elts if isinstance(key, ast.Tuple) else [key]


class _Body(ast.NodeTransformer):
    """Rewrites a copy of a loop's body. Raises _Irregular if the loop is not regular."""

    def __init__(self, target: ast.expr, items: ast.expr, body: list[Any], shared: Set[str]) -> None:
        self.kind = getattr(getattr(items, "func", None), "id", "")
        _require(all(isinstance(part, (ast.Name, ast.Tuple, ast.Store)) for part in ast.walk(target)))
        self.set_so_far = set(_names_in(target))
        _require(len(self.set_so_far) == len(_names_in(target)))
        counter = _entries(target)[0] if self.kind == "enumerate" else target
        _require(self.kind != "enumerate" or counter is not target)
        #: The counter, and the variables that are linear in it.
        self.moving = set(_names_in(counter)) if self.kind in ("range", "enumerate") else set()
        nodes = [node for statement in body for node in ast.walk(statement) if isinstance(node, ast.Name)]
        self.variables = self.set_so_far | {node.id for node in nodes if isinstance(node.ctx, ast.Store)}
        self.mentions = Counter(node.id for node in nodes)
        self.shared = shared
        _require(shared.isdisjoint(self.variables))
        self.sites = 0

    def hook(self, name: str, *args: ast.expr) -> ast.expr:
        self.sites += 1
        function = ast.Attribute(ast.Name(LOOP, ast.Load()), name, ast.Load())
        return ast.copy_location(_hooked(ast.Call(function, [ast.Constant(self.sites), *args], [])), args[-1])

    def moves(self, node: ast.AST | None) -> bool:
        return not self.moving.isdisjoint(_names_in(node))

    def is_linear(self, node: ast.expr | None) -> bool:
        if isinstance(node, ast.BinOp):
            has_one_factor = isinstance(node.op, ast.Mult) and not (
                self.moves(node.left) and self.moves(node.right)
            )
            is_sum = isinstance(node.op, (ast.Add, ast.Sub))
            if has_one_factor or is_sum:
                return self.is_linear(node.left) and self.is_linear(node.right)
        if isinstance(node, ast.Slice):
            return self.is_linear(node.lower) and self.is_linear(node.upper) and self.is_steady(node.step)
        return (isinstance(node, ast.Name) and node.id in self.moving) or self.is_steady(node)

    def is_steady(self, node: ast.expr | None) -> bool:
        """Whether it is the same in all rounds, and may be evaluated twice."""
        parts = ast.walk(node) if node else ()
        return self.variables.isdisjoint(_names_in(node)) and not any(
            isinstance(part, ast.Call) for part in parts
        )

    def moving_entries(self, key: ast.expr) -> ast.expr:
        _require(all(self.is_linear(entry) and not isinstance(entry, ast.Starred) for entry in _entries(key)))
        return ast.Constant(tuple(i for i, entry in enumerate(_entries(key)) if self.moves(entry)))  # type: ignore[arg-type]

    # Expressions.

    def generic_visit(self, node: ast.AST) -> ast.AST:
        _require(not isinstance(node, ast.expr) or isinstance(node, _STEPS + _PARTS))
        return super().generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        _require(node.id not in self.moving and (node.id in self.set_so_far or node.id not in self.variables))
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if not self.moves(node.slice):
            return self.generic_visit(node)
        node.value = self.hook("source", self.visit(node.value), self.moving_entries(node.slice))
        return _hooked(node)

    # Statements.

    def is_container(self, node: ast.expr) -> bool:
        return (
            isinstance(node, ast.Name)
            and self.mentions[node.id] == 1
            and node.id not in self.set_so_far | self.shared
        )

    def leaving(self, statement: ast.stmt) -> list[ast.stmt]:
        resume = ast.Attribute(ast.Name(LOOP, ast.Load()), "resume", ast.Load())
        return [statement, ast.copy_location(ast.Expr(_hooked(ast.Call(resume, [], []))), statement)]

    def statement(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.AugAssign(ast.Name(name) as total, ast.Add() | ast.Sub()) if self.is_container(total):
                node.value = self.hook("term", ast.Name(name, ast.Load()), self.visit(node.value))
                return self.leaving(node)
            case ast.Expr(ast.Call(ast.Attribute(items, "append"), [item], [])) if self.is_container(items):
                node.value = self.hook("append", items, self.visit(item))
                return self.leaving(node)
            case ast.Assign([ast.Subscript(whole, key)]) if self.is_container(whole):
                _require(
                    not any(isinstance(entry, ast.Slice) and self.moves(entry) for entry in _entries(key))
                )
                as_value = _hooked(ast.Subscript(ast.Name(LOOP, ast.Load()), copy.deepcopy(key), ast.Load()))
                node.value = self.hook(
                    "part", copy.copy(whole), as_value, self.moving_entries(key), self.visit(node.value)
                )
                return self.leaving(node)
            case ast.Assign([ast.Name(name)], value) if self.moves(value) and self.is_linear(value):
                _require(name not in self.set_so_far)
                self.moving.add(name)
                self.set_so_far.add(name)
                node.value = self.hook("place", value)
            case ast.Assign([ast.Name() | ast.Tuple() as target]):
                node.value = self.visit(node.value)
                _require(
                    all(isinstance(entry, ast.Name) for entry in _entries(target)) and not self.moves(target)
                )
                self.set_so_far.update(_names_in(target))
            case ast.Assign([ast.Subscript() as target]) | ast.AugAssign(target):
                _require(not self.moves(target) and not isinstance(target, ast.Attribute))
                self.generic_visit(node)
            case _:
                raise _Irregular
        return [node]


def _in_pairs(loop: Any, kind: str, hooks: str) -> None:
    """Lets a `for` statement or clause take the loop's own object with each item."""
    regular = ast.Attribute(ast.Name(hooks, ast.Load()), "regular", ast.Load())
    loop.target = ast.copy_location(
        ast.Tuple([ast.Name(LOOP, ast.Store()), loop.target], ast.Store()), loop.target
    )
    loop.iter = ast.copy_location(_hooked(ast.Call(regular, [loop.iter, ast.Constant(kind)], [])), loop.iter)


def shared_names(tree: ast.AST) -> set[str]:
    """Those that some function takes from outside, and through which it could tell the rounds apart."""

    def names_free_in(scope: ast.AST) -> set[str]:
        used, own, declared = set[str](), set[str](), set[str]()
        pending = list(ast.iter_child_nodes(scope))
        while pending:
            node = pending.pop()
            if isinstance(node, _SCOPES):
                used |= names_free_in(node)
                continue
            if isinstance(node, ast.Name):
                (own if isinstance(node.ctx, ast.Store) else used).add(node.id)
            own.update([node.arg] if isinstance(node, ast.arg) else [])
            declared.update(node.names if isinstance(node, (ast.Global, ast.Nonlocal)) else [])
            pending += ast.iter_child_nodes(node)
        return (used - own) | declared

    return {name for node in ast.walk(tree) if isinstance(node, _FUNCTIONS) for name in names_free_in(node)}


def rewrite_statement(loop: ast.For, hooks: str, shared: Set[str]) -> None:
    try:
        body = _Body(loop.target, loop.iter, loop.body, shared)
        loop.body = [new for statement in copy.deepcopy(loop.body) for new in body.statement(statement)]
    except _Irregular:
        return
    _in_pairs(loop, body.kind, hooks)


def rewrite_comprehension(node: ast.ListComp, hooks: str, shared: Set[str]) -> None:
    """`[f(a) for a in x]` becomes `[item for loop, a in regular(x) for item in loop.items(0, f(a))]`."""
    clause = node.generators[0]
    try:
        _require(len(node.generators) == 1 and not clause.ifs and not clause.is_async)
        body = _Body(clause.target, clause.iter, [node.elt], shared)
        items = body.hook("items", body.visit(copy.deepcopy(node.elt)))
    except _Irregular:
        return
    _in_pairs(clause, body.kind, hooks)
    node.generators.append(ast.comprehension(ast.Name(f"{LOOP}item__", ast.Store()), items, [], 0))
    node.elt = ast.copy_location(ast.Name(f"{LOOP}item__", ast.Load()), node.elt)
