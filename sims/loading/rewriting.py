"""A game's code as plain Python runs it: the same lines, with what Python leaves open pinned down.

No loop runs for ever, sets are gone through in a known order, and floats are the same everywhere.
"""

import ast
import threading
from typing import Any

import numpy as np

from cardlab.sims.compiler.frontend.statements import MAX_PASSES
from cardlab.sims.compiler.frontend.syntax import is_note
from cardlab.sims.compiler.runtime.host import as_python
from cardlab.sims.compiler.stdlib import portable

# Calls whose result can depend on the order of a set that they are given.
_IN_ORDER = {
    *"list tuple iter enumerate zip map filter sum dict Counter deque join extend fromkeys".split(),
    *"combinations permutations product pairwise chain islice accumulate cycle reduce".split(),
    *"update extendleft subtract groupby takewhile from_iterable put_under put_on_top".split(),
    *"dropwhile filterfalse compress starmap zip_longest".split(),
}
_WITH_KEY = {"min", "max", "sorted", "nlargest", "nsmallest"}
_ARRAYS = {"zeros", "ones", "array", "full", "arange", "empty"}


class Spinning(Exception):
    """A loop went round more often than any game needs."""

    def __str__(self) -> str:
        return (
            f"this loop went round {MAX_PASSES:,} times. Does it ever end? To count such games, "
            "put `if table.capped(10_000): return` in it"
        )


class SetOrder(threading.local):
    """Each use of a set's order is noted, so that the trial can be played the other way round."""

    def __init__(self) -> None:
        self.uses: dict[tuple[str, int], None] = {}
        self.backwards: set[tuple[str, int]] = set()


set_order = SetOrder()


def _sort_key(item: Any) -> Any:
    if isinstance(item, tuple | frozenset):
        keys = list(map(_sort_key, item))
        return "tuple", keys if isinstance(item, tuple) else sorted(keys)
    if isinstance(item, int | float):
        return "number", item
    return type(item).__name__, item._index if hasattr(item, "_index") else repr(item)


def ordered(items: Any, file: str, line: int) -> Any:
    if not isinstance(items, set | frozenset) or len(items) < 2:
        return items
    set_order.uses[file, line] = None
    return _Unchanging(
        items, sorted(items, key=_sort_key, reverse=(file, line) in set_order.backwards)
    )


class _Unchanging(list[Any]):
    """A loop over it fails if the set changes meanwhile, as a loop over the set would."""

    def __init__(self, source: Any, items: list[Any]) -> None:
        super().__init__(items)
        self.source = source

    def __iter__(self) -> Any:
        for item in super().__iter__():
            yield item
            if len(self.source) != len(self):
                raise RuntimeError("Set changed size during iteration")


def popped(items: Any, file: str, line: int) -> Any:
    if not isinstance(items, set) or len(items) < 2:
        return items.pop()
    items.remove(first := ordered(items, file, line)[0])
    return first


class PlainArray(np.ndarray):
    """Its items are Python's numbers. Numpy's own wrap round, and add up True and True to True."""

    def __getitem__(self, index: Any) -> Any:
        return as_python(super().__getitem__(index))

    def argmax(self, *args: Any, **named: Any) -> Any:
        return as_python(super().argmax(*args, **named))

    def argmin(self, *args: Any, **named: Any) -> Any:
        return as_python(super().argmin(*args, **named))

    def __iter__(self) -> Any:
        return (self[n] for n in range(len(self)))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array.item() if return_scalar else super().__array_wrap__(array, context, False)


def plain_array(made: Any) -> Any:
    return made.view(PlainArray) if type(made) is np.ndarray else made


def points_of(owner: Any) -> Any:
    """`card.points` is a column of the deck unless it is called."""
    return owner._shown("points") if hasattr(type(owner), "_shown") else owner.points


HELPERS = {
    "_Spinning": Spinning,
    "_ordered": ordered,
    "_popped": popped,
    "_plain_array": plain_array,
    "_points_of": points_of,
    "_power": portable.power,
    "_talks": lambda owner: getattr(owner, "_notes", True) is not None,
    "pow": portable.power,
    "sum": portable.total,
}


def _helper(name: str, *args: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(args), []), args[0])


class _Rewrite(ast.NodeTransformer):
    def __init__(self, file: str) -> None:
        self.file = file

    def _in_order(self, items: ast.expr, helper: str = "_ordered") -> ast.expr:
        if isinstance(
            items, ast.Starred | ast.Constant | ast.Lambda | ast.Tuple | ast.GeneratorExp
        ):
            return items
        return _helper(helper, items, ast.Constant(self.file), ast.Constant(items.lineno))

    def _calling_in_order(self, function: ast.expr) -> ast.expr:
        """`list` as `lambda _items: list(_ordered(_items))`."""
        items = ast.copy_location(ast.Name("_items", ast.Load()), function)
        arguments = ast.arguments([], [ast.arg("_items")], None, [], [], None, [])
        made = ast.Lambda(arguments, ast.Call(function, [self._in_order(items)], []))
        return ast.copy_location(made, function)

    def visit_While(self, loop: ast.While | ast.For) -> list[ast.stmt]:
        self.generic_visit(loop)
        passes = f"_passes_{loop.lineno}"
        guard = f"{passes} = 0\n{passes} += 1\nif {passes} > {MAX_PASSES}: raise _Spinning"
        before, *inside = ast.parse(guard).body
        for node in (node for statement in (before, *inside) for node in ast.walk(statement)):
            ast.copy_location(node, loop)
        loop.body[:0] = inside
        return [before, loop]

    def visit_For(self, loop: ast.For) -> list[ast.stmt]:
        guarded = self.visit_While(loop)
        loop.iter = self._in_order(loop.iter)
        return guarded

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = self._in_order(node.iter)
        return node

    def visit_Starred(self, node: ast.Starred | ast.YieldFrom) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(getattr(node, "ctx", None), ast.Store):
            node.value = self._in_order(node.value)
        return node

    visit_YieldFrom = visit_Starred

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if all(isinstance(target, ast.Tuple | ast.List) for target in node.targets):
            node.value = self._in_order(node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        node.func._called = True  # type: ignore[attr-defined]
        self.generic_visit(node)
        if name == "pop" and isinstance(node.func, ast.Attribute) and not node.args:
            popping = self._in_order(node.func.value, "_popped")
            return node if popping is node.func.value else popping
        if name == "map" and node.args and getattr(node.args[0], "id", "") in ("list", "tuple"):
            node.args[0] = self._calling_in_order(node.args[0])
        if name in _IN_ORDER or (name in _WITH_KEY and any(k.arg == "key" for k in node.keywords)):
            node.args = [self._in_order(arg) for arg in node.args]
        return _helper("_plain_array", node) if name in _ARRAYS else node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        """A bare `except` must not catch what a search or Ctrl-C stops the game with."""
        node.type = node.type or ast.Name("Exception", ast.Load())
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        read = isinstance(node.ctx, ast.Load) and not hasattr(node, "_called")
        return _helper("_points_of", node.value) if node.attr == "points" and read else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return _helper("_power", node.left, node.right) if isinstance(node.op, ast.Pow) else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Add):
            node.value = self._in_order(node.value)
        if isinstance(node.op, ast.Pow) and isinstance(node.target, ast.Name):
            old = ast.copy_location(ast.Name(node.target.id, ast.Load()), node)
            return ast.copy_location(
                ast.Assign([node.target], _helper("_power", old, node.value)), node
            )
        return node

    def visit_Expr(self, node: Any) -> ast.AST:
        """A note that nobody reads is not worked out, just as in compiled code."""
        self.generic_visit(node)
        if is_note(node) and isinstance(node.value.func, ast.Attribute):
            node.value = ast.BoolOp(
                ast.And(), [_helper("_talks", node.value.func.value), node.value]
            )
        return node


def rewritten(tree: ast.Module, file: str) -> ast.Module:
    return ast.fix_missing_locations(_Rewrite(file).visit(tree))
