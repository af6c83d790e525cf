"""Which way a game's conditions usually go, seen in a few plain trials.

The compiler takes every branch for a toss-up unless told, and then spends its registers on paths
that are hardly ever taken. These hints change the speed, and never a result.
"""

import ast
import copy
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from cardlab.sims.cell import Cell
from cardlab.sims.table import Table
from cardlab.sims.trial import Outcomes

MOST_TRIALS, MOST_LOOKS = 30, 20_000
RARE = 0.2
Place = tuple[int, int, int | None]


class _Enough(Exception):
    pass


class Conditions(ast.NodeTransformer):
    """Replaces each test of an `if` or a `while`, and each side of an `and` or `or` in one."""

    def __init__(self, change: Callable[[Place, ast.expr], ast.expr]) -> None:
        self.change = change

    def _test(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BoolOp):
            node.values = [self._test(value) for value in node.values]
            return node
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot):
            return node  # Numba decides `x is None` by type, and must see it to do so
        return self.change((node.lineno, node.col_offset, node.end_col_offset), node)

    def visit_If(self, node: ast.If | ast.While) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.test, ast.Constant):
            node.test = self._test(node.test)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        return self.visit_If(node)


def usual_ways(cell: Cell, functions: Iterable[ast.FunctionDef]) -> dict[Place, bool]:
    """The conditions that nearly always came out the same, and how."""
    counts: Counter[tuple[Place, bool]] = Counter()
    looks = iter(range(MOST_LOOKS))

    def seen(place: Place, value: object) -> bool:
        if next(looks, None) is None:
            raise _Enough
        counts[place, bool(value)] += 1
        return bool(value)

    def counted(place: Place, test: ast.expr) -> ast.expr:
        return ast.Call(
            ast.Name("_seen", ast.Load()), [ast.parse(repr(place), mode="eval").body, test], []
        )

    body = [Conditions(counted).visit(copy.deepcopy(function)) for function in functions]
    names: dict[str, Any] = cell.game.names | {"_seen": seen}
    with suppress(Exception, SystemExit):  # a mistake is reported when the game is played
        exec(compile(ast.fix_missing_locations(ast.Module(body, [])), "", "exec"), names)
        for trial in range(MOST_TRIALS):
            names["play"](Table(cell, trial), cell.rules, Outcomes(cell.game.outcomes))
    return {
        place: way
        for (place, way), count in counts.items()
        if counts[place, not way] < RARE * (count + counts[place, not way])
    }
