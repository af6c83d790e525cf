"""A game's code as plain Python runs it: the same lines, with what Python leaves open pinned down.

No loop runs for ever, sets are gone through in a known order, and floats are the same everywhere.
"""

import ast
import builtins
from typing import Any

from cardlab.sims.compiler.frontend.searches import announce_searches
from cardlab.sims.compiler.frontend.statements import MAX_PASSES
from cardlab.sims.compiler.frontend.syntax import may_only_talk
from cardlab.sims.compiler.runtime.clock import OVERDUE
from cardlab.sims.compiler.stdlib import portable, sequences
from cardlab.sims.kit.arrays import plain_array
from cardlab.sims.kit.table import Table
from cardlab.sims.kit.transcript import in_play
from cardlab.sims.loading import determinism, guards

_CONSUMERS = {
    "sum",
    "min",
    "max",
    "any",
    "all",
    "list",
    "tuple",
    "sorted",
    "set",
    "deque",
    "Counter",
}
_ORDER_FREE = {"min", "max", "sorted", "any", "all"}  # without a key
_ARRAYS = {"zeros", "ones", "array", "full", "arange", "empty", "repeat", "tile", "concatenate"}
_ARRAYS |= {
    "sort",
    "unique",
    "where",
    "nonzero",
    "flatnonzero",
    "bincount",
    "count_nonzero",
    "sum",
    "mean",
    "min",
    "max",
    "any",
    "all",
}
_ON_TIME = "not _overdue or _check_clock()"


def print_as_note(*values: Any, sep: str | None = " ", **options: Any) -> None:
    """During a trial, `print` is `table.note`."""
    if in_play.transcript is None:
        print(*values, sep=sep, **options)
    else:
        in_play.transcript.note((" " if sep is None else sep).join(map(str, values)))


print_as_note.STANDS_FOR = print  # type: ignore[attr-defined]


def if_heard(function: object) -> Any:
    """The function, unless it only talks and nobody listens."""
    talks = function is print_as_note or getattr(function, "__func__", None) is Table.note
    return None if talks and in_play.transcript and not in_play.transcript.listens else function


def points_of(owner: Any) -> Any:
    """`card.points` is a column of the deck unless it is called."""
    return owner._shown("points") if hasattr(type(owner), "_shown") else owner.points


HELPERS = {
    "_Spinning": guards.Spinning,
    "_overdue": OVERDUE,
    "_check_clock": guards.check_clock,
    "_watched": guards.watched,
    "_own_set": determinism.own_set,
    "_unordered": determinism.unordered,
    "_plain_array": plain_array,
    "_points_of": points_of,
    "_power": portable.power,
    "_announce_search": sequences.announce_search,
    "_if_heard": if_heard,
    "hash": determinism.stable_hash,
    "pow": portable.power,
    "print": print_as_note,
    "sum": portable.total,
    **{base.__name__: own for base, own in determinism.OWN_SETS.items()},
}


def _helper(name: str, *args: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(args), []), args[0])


def _parsed(code: str, place: ast.AST) -> list[Any]:
    body = ast.parse(code).body
    for node in (node for statement in body for node in ast.walk(statement)):
        ast.copy_location(node, place)
    return body


class _Rewrite(ast.NodeTransformer):
    def __init__(self, tree: ast.Module) -> None:
        self.defined = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}

    def visit_While(self, loop: ast.While) -> list[ast.stmt]:
        self.generic_visit(loop)
        passes = f"_passes_{loop.lineno}"
        guard = f"{passes} = 0\n{passes} += 1\nif {passes} > {MAX_PASSES}: raise _Spinning"
        before, *inside = _parsed(f"{guard}\n{_ON_TIME}", loop)
        loop.body[:0] = inside
        return [before, loop]

    def visit_For(self, node: ast.For | ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        has_docstring = isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None
        node.body[has_docstring:has_docstring] = _parsed(_ON_TIME, node)
        return node

    visit_FunctionDef = visit_For

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs.insert(0, _parsed(_ON_TIME, node.target)[0].value)
        return node

    def visit_Set(self, node: ast.expr) -> ast.AST:
        return _helper("_own_set", self.generic_visit(node))  # type: ignore[arg-type]

    visit_SetComp = visit_Set

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        node.func._called = True  # type: ignore[attr-defined]
        self.generic_visit(node)
        built_in = isinstance(node.func, ast.Name) and name not in self.defined
        if (
            built_in
            and len(node.args) == 1
            and not isinstance(node.args[0], ast.Starred | ast.GeneratorExp)
        ):
            if name in _ORDER_FREE and all(keyword.arg != "key" for keyword in node.keywords):
                node.args[0] = _helper("_unordered", node.args[0])
            if name in _CONSUMERS:
                node.args[0] = _helper("_watched", node.args[0])
        is_numpys = name in _ARRAYS and not (built_in and name in vars(builtins))
        return _helper("_plain_array", node) if is_numpys else node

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
        if isinstance(node.op, ast.BitAnd | ast.BitOr | ast.BitXor | ast.Sub):
            return _helper("_own_set", node)  # the keys of dictionaries combine into sets
        return _helper("_power", node.left, node.right) if isinstance(node.op, ast.Pow) else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow) and isinstance(node.target, ast.Name):
            old = ast.copy_location(ast.Name(node.target.id, ast.Load()), node)
            return ast.copy_location(
                ast.Assign([node.target], _helper("_power", old, node.value)), node
            )
        return node

    def visit_Expr(self, node: Any) -> ast.AST:
        """A note that nobody reads is not worked out, just as in compiled code."""
        talks = may_only_talk(node)
        self.generic_visit(node)
        if talks:
            call, held = node.value, ast.Name("_heard", ast.Store())
            asked = ast.NamedExpr(held, _helper("_if_heard", call.func))
            call.func = ast.Name("_heard", ast.Load())
            node.value = ast.BoolOp(
                ast.And(), [ast.Compare(asked, [ast.IsNot()], [ast.Constant(None)]), call]
            )
        return node


def rewritten(tree: ast.Module) -> ast.Module:
    tree = announce_searches(tree, ast.Name("_announce_search", ast.Load()))
    return ast.fix_missing_locations(_Rewrite(tree).visit(tree))
