"""A function's syntax tree, with its names and where its variables are live."""

import ast
import builtins
from collections.abc import Container, Iterator
from functools import lru_cache
from types import FunctionType
from typing import Any

from cardlab.sims.compiler.frontend.desugaring import GENERATOR, Desugar, name_private_attributes
from cardlab.sims.compiler.frontend.searches import announce_searches
from cardlab.sims.compiler.ir.types import Unsupported
from cardlab.sims.compiler.stdlib import sequences

ASK_FOR_TYPE = (
    "isinstance",
    "hasattr",
    "type",
    "callable",
    "is_users_object",
    "_is_set",
    "_has_places",
)
Definition = ast.FunctionDef | ast.Lambda


def may_only_talk(node: ast.AST) -> bool:
    """A statement like `x.note(...)` or `print(...)`. Only the callee's type can say if it does."""
    if not isinstance(node, ast.Expr) or not isinstance(node.value, ast.Call):
        return False
    called = node.value.func
    if isinstance(called, ast.Attribute):
        return called.attr == "note" and len(node.value.args) + len(node.value.keywords) == 1
    return getattr(called, "id", "") == "print"


@lru_cache(maxsize=128)
def _functions(text: str) -> dict[int, list[Any]]:
    found: dict[int, list[Any]] = {}
    announce: Any = sequences.announce_search
    tree = announce_searches(ast.parse(text), ast.Constant(announce))
    for node in ast.walk(name_private_attributes(tree)):
        if isinstance(node, Definition):
            first = getattr(node, "decorator_list", None) or [node]
            found.setdefault(first[0].lineno, []).append(node)
    return found


@lru_cache(maxsize=4096)
def _simplified(node: Any, has_usual_sorted: bool) -> "Code":
    return Code(Desugar(has_usual_sorted).visit(node))


@lru_cache(maxsize=128)
def _only_calls_sorted(text: str) -> bool:
    """Any other use of the name may give it another meaning."""
    return text.count("sorted") == text.count("sorted(") and "def sorted(" not in text


def code_of(function: FunctionType, text: str) -> "Code":
    """`text` is that of the function's file."""
    code = function.__code__
    nodes = _functions(text).get(code.co_firstlineno, [])
    nodes = [node for node in nodes if getattr(node, "name", "<lambda>") == code.co_name]
    if len(nodes) > 1:  # lambdas on one line: the outermost whose body holds all of this code
        spans = [(a, c) for a, _, c, d in code.co_positions() if c or d]
        nodes = [
            node
            for node in nodes
            if (node.body.lineno, node.body.col_offset) <= min(spans)
            and max(spans) < (node.body.end_lineno, node.body.end_col_offset)
        ][-1:]
    if not nodes:
        raise Unsupported(f"{code.co_name}, whose source is not at hand", "Write it as a `def`.")
    return _simplified(nodes[0], _only_calls_sorted(text) and "sorted" not in function.__globals__)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Not what lies inside inner functions."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, Definition):
            yield from _own_nodes(child)


@lru_cache(maxsize=4096)
def stored_in(node: ast.AST) -> set[str]:
    names = set()
    for inner in _own_nodes(node):
        if isinstance(inner, ast.Name) and not isinstance(inner.ctx, ast.Load):
            names.add(inner.id)
        elif isinstance(inner, ast.ExceptHandler) and inner.name:
            names.add(inner.name)
        elif isinstance(inner, ast.FunctionDef):
            names |= set(inner.body[0].names) if inner.name == GENERATOR else {inner.name}  # type: ignore[attr-defined]
    return names


@lru_cache(maxsize=4096)
def _read_in(node: ast.AST) -> set[str]:
    found = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Load}
    for inner in ast.walk(node):
        if isinstance(inner, ast.AugAssign | ast.Delete | ast.Nonlocal):
            found |= {n.id for n in ast.walk(inner) if isinstance(n, ast.Name)}
    return found


class Code:
    """A function, with its names and with the variables that are live after each statement."""

    def __init__(self, node: Definition) -> None:
        self.node, self.name = node, getattr(node, "name", "lambda")
        single = isinstance(node, ast.Lambda)
        self.body: list[ast.stmt] = (
            [ast.copy_location(ast.Return(node.body), node)] if single else node.body  # type: ignore[arg-type,assignment]
        )
        own = list(_own_nodes(node))
        self.parameters = [a.arg for a in own if isinstance(a, ast.arg)]
        outer = {name for n in own if isinstance(n, ast.Nonlocal | ast.Global) for name in n.names}
        self.locals = (stored_in(node) | set(self.parameters)) - outer
        every = {n.id for n in ast.walk(node) if isinstance(n, ast.Name)}
        self.outer_names = every - self.locals
        self.has_defaults = bool(node.args.defaults or any(node.args.kw_defaults))
        self.yields = any(isinstance(n, ast.Yield | ast.YieldFrom) for n in own)
        inner = [n for n in ast.walk(node) if isinstance(n, ast.Nonlocal)]
        self.changed_inside = {name for n in inner for name in n.names}
        calls = (n for n in own if isinstance(n, ast.Call) and n.args)
        asks = (n.args[0] for n in calls if getattr(n.func, "id", "") in ASK_FOR_TYPE)
        self.typed = {getattr(first, "id", "") for first in asks}  # names whose type it asks for
        self.live_after: dict[ast.AST, set[str]] = {}
        self._captured = self._captures(own)
        self._caught: set[str] = set()  # what the handlers round the statement in hand may read
        self._live(self.body, set(), set(), set())
        self._inner: dict[ast.AST, Code] = {}

    @staticmethod
    def empty() -> "Code":
        return Code(ast.Lambda(ast.arguments([], [], None, [], [], None, []), ast.Constant(None)))

    def inner(self, node: Definition) -> "Code":
        if node not in self._inner:
            self._inner[node] = Code(node)
        return self._inner[node]

    @staticmethod
    def _captures(own: list[ast.AST]) -> dict[str, set[str]]:
        """For a name that may hold an inner function, the variables that a call of it may read."""
        found: dict[str, set[str]] = {}
        for node in own * 2:
            if isinstance(node, ast.FunctionDef):
                found.setdefault(node.name, set()).update(_read_in(node))
            elif isinstance(node, ast.Assign) and _may_hold_function(node.value, found):
                for name in stored_in(node):
                    found.setdefault(name, set()).update(_read_in(node))
        return found

    def uses(self, node: ast.AST) -> set[str]:
        names = _read_in(node)
        while more := {n for name in names for n in self._captured.get(name, ())} - names:
            names |= more
        return names

    def _live(self, body: list[Any], live: set[str], exit: set[str], again: set[str]) -> set[str]:
        """What is live before these statements. `exit` and `again` are for break and continue."""
        for node in reversed(body):
            self.live_after[node] = live = live | self._caught
            if isinstance(node, ast.Try):
                live = self._live_in_try(node, live, exit, again)
            elif isinstance(node, ast.If):
                yes, no = (self._live(side, live, exit, again) for side in (node.body, node.orelse))
                live = self.uses(node.test) | (yes - _set_if_true(node.test)) | no
            elif isinstance(node, ast.While | ast.For):
                live = self._live_in_loop(node, live, self._live(node.orelse, live, exit, again))
            elif isinstance(node, ast.Break | ast.Continue):
                live = exit if isinstance(node, ast.Break) else again
            elif isinstance(node, ast.Return | ast.Raise):
                live = self.uses(node)
            elif isinstance(node, ast.FunctionDef):
                live = live - {node.name} | self.uses(node.args)
            else:
                targets = getattr(node, "targets", []) if isinstance(node, ast.Assign) else []
                live = live - _sure(targets) | self.uses(node)
        return live | self._caught

    def _live_in_try(self, node: ast.Try, after: set[str], *jumps: set[str]) -> set[str]:
        outer, caught = self._caught, set(self._caught)
        for handler in node.handlers:
            self.live_after[handler] = after.union(*jumps)
            caught |= self._live(handler.body, after, *jumps) - {handler.name}
            caught |= self.uses(handler.type) if handler.type else set()
        self._live(node.finalbody, after, *jumps)
        otherwise, self._caught = self._live(node.orelse, after, *jumps), caught
        before, self._caught = self._live(node.body, otherwise, *jumps), outer
        return before

    def _live_in_loop(self, node: Any, after: set[str], otherwise: set[str]) -> set[str]:
        counts = isinstance(node, ast.For)
        head = otherwise | self.uses(node.iter if counts else node.test)
        if counts and not any(isinstance(n, Definition) for n in ast.walk(node.iter)):
            head = otherwise | self.uses(node.target) | (head - _read_in(node.iter))
            head |= self.uses(node.iter) & {n for names in self._captured.values() for n in names}
        for _ in range(2):
            inside = self._live(node.body, head, after, head)
            head = head | inside - (_sure([node.target]) if counts else _set_if_true(node.test))
        self.live_after[node.target if counts else node.test] = head
        return head | self.uses(node.iter) if counts else head


def _sure(targets: list[Any]) -> set[str]:
    names = (n for target in targets for n in ast.walk(target) if isinstance(n, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _set_if_true(test: ast.expr) -> set[str]:
    """The names that `:=` has surely bound, where the test holds."""
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return set().union(*map(_set_if_true, test.values))
    first = test.left if isinstance(test, ast.Compare) else test
    return {first.target.id} if isinstance(first, ast.NamedExpr) else set()


def _may_hold_function(node: ast.AST, holders: Container[str]) -> bool:
    """Or a generator. `holders` are the names that may hold one."""
    if isinstance(node, Definition) or (isinstance(node, ast.Name) and node.id in holders):
        return True
    inside = ast.iter_child_nodes(node)
    return not _is_eager(node) and any(_may_hold_function(part, holders) for part in inside)


def _is_eager(node: ast.AST) -> bool:
    """Whether this is a call that uses up its functions and generators, and keeps none."""
    called = getattr(node, "func", None)
    known = getattr(called, "value", None) if isinstance(called, ast.Constant) else None
    known = known or getattr(builtins, getattr(called, "id", ""), None)
    return known in (
        sequences.those_that_pass,
        list,
        set,
        dict,
        tuple,
        sum,
        min,
        max,
        sorted,
        any,
        all,
        len,
        next,
    )
