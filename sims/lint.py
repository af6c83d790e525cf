"""Mistakes in a game's file that can be seen, or fenced in, before it is played."""

import ast
from collections.abc import Iterator, Mapping

from cardlab.sims.errors import nearest
from cardlab.sims.options import Choice, Option
from cardlab.sims.outcomes import Label, Outcome

MAX_PASSES = 10_000_000
OWN_RANDOMNESS = {"random", "secrets", "uuid"}
_CHANGES = {"draw", "draw_any", "take", "put_under", "put_on_top", "shuffle", "deal", "sort"}
_CHANGES |= {"reverse", "coin", "pick", "roll", "chance", "capped", "repeats", "deck"}


class Spinning(Exception):
    """A loop went round more often than any game needs. The argument is its line."""

    def __str__(self) -> str:
        return (
            f"this loop went round {MAX_PASSES:,} times. Does it ever end? To count such games, "
            "put `if table.capped(10_000): return` in it"
        )


class _Guard(ast.NodeTransformer):
    def visit_While(self, loop: ast.While | ast.For) -> list[ast.stmt]:
        self.generic_visit(loop)
        passes = f"_passes_{loop.lineno}"
        before, *inside = ast.parse(
            f"{passes} = 0\n{passes} += 1\n"
            f"if {passes} > {MAX_PASSES}: raise _Spinning({loop.lineno})"
        ).body
        for node in (node for statement in (before, *inside) for node in ast.walk(statement)):
            ast.copy_location(node, loop)
        loop.body[:0] = inside
        return [before, loop]

    def visit_For(self, loop: ast.For) -> list[ast.stmt]:
        return self.visit_While(loop)


def guard_loops(tree: ast.Module) -> ast.Module:
    """The same code on the same lines, except that no loop can run for ever."""
    tree = _Guard().visit(tree)
    futures = [i for i, s in enumerate(tree.body) if getattr(s, "module", "") == "__future__"]
    start = futures[-1] + 1 if futures else int(ast.get_docstring(tree) is not None)
    tree.body[start:start] = ast.parse(f"from {__name__} import Spinning as _Spinning").body
    return tree


def is_note(node: ast.AST) -> bool:
    """A statement that only talks: `table.note(...)` or `print(...)`."""
    if not isinstance(node, ast.Expr) or not isinstance(node.value, ast.Call):
        return False
    called = node.value.func
    return getattr(called, "attr", "") == "note" or getattr(called, "id", "") == "print"


def _methods_called(tree: ast.AST, names: set[str]) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if getattr(call.func, "attr", "") in names]


def _owner(node: ast.AST) -> tuple[str, str]:
    """('rules', 'pickup') for `rules.pickup` or `rules.pickup[seat]`."""
    node = node.value if isinstance(node, ast.Subscript) else node
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return node.value.id, node.attr
    return "", ""


def lint(
    tree: ast.Module, options: Mapping[str, Option], outcomes: Mapping[str, Outcome]
) -> Iterator[tuple[int, str]]:
    """Faults with their lines."""
    known: dict[str, Mapping[str, object]] = {"rules": options, "out": outcomes}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom | ast.Attribute):
            paths = [getattr(node, "module", None) or getattr(node, "attr", "")]
            paths += [alias.name for alias in getattr(node, "names", [])]
            if OWN_RANDOMNESS & {part for path in paths for part in path.split(".")}:
                yield (
                    node.lineno,
                    (
                        "Other randomness cannot be replayed. Use table.coin(), table.roll(6), "
                        "table.pick(n), table.chance(p) or pile.shuffle()."
                    ),
                )
        if isinstance(node, ast.Global):
            yield node.lineno, "A global would carry one trial into the next. Use a local variable."
        if isinstance(node, ast.Attribute):
            owner, name = _owner(node)
            if owner in known and name not in known[owner]:
                title = "OPTIONS" if owner == "rules" else "OUTCOMES"
                yield node.lineno, f"'{name}' is not in {title}. {nearest(name, known[owner])}"
            if owner == "rules" and isinstance(node.ctx, ast.Store):
                yield node.lineno, "Rules do not change during a game. Copy it to a variable."
        if isinstance(node, ast.Compare):
            owner, name = _owner(node.left)
            kind = known.get(owner, {}).get(name)
            if isinstance(kind, Choice | Label):
                for word in (c.value for c in ast.walk(node) if isinstance(c, ast.Constant)):
                    if isinstance(word, str) and word not in kind.words:
                        yield node.lineno, f"{name} is never '{word}'. {nearest(word, kind.words)}"
        if is_note(node):
            for call in _methods_called(node, _CHANGES):
                yield call.lineno, "A note may not change the game. Do that on the line before."
    for call in _methods_called(tree, {"repeats"})[1:]:
        yield call.lineno, "Call table.repeats from one place, so that positions are comparable."
