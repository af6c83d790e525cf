"""Which cards a game's text never tells apart, so that exact methods need no `symbol`.

Each place that reads a card is taken with the constants around it: `card.name == "Meadow"` sorts
the deck into two kinds, and not into one for each name. In doubt, cards are kept apart.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import methodcaller
from typing import Any

from cardlab.sims.kit.card import Card
from cardlab.sims.loading.cell import Cell

PURE = {f.__name__: f for f in (min, max, abs, int, bool, len, round)}
ABOUT_ONE = {"rank", "is_joker", "attributes", "has", "points"}
# These can reach a card's text, or its place in the deck, by ways that the syntax does not show.
OPAQUE = {
    *"getattr attrgetter methodcaller hasattr vars str repr format ascii hash id map eval".split(),
    *"related alike same sorted_deck repeats _index _face".split(),
}
DATA = (int, float, str, tuple, frozenset, list, dict, set)
Question = Callable[[Card], object]


def _is_talk(node: ast.AST, cell: Cell) -> bool:
    """A statement that only makes a note."""
    called = (
        node.value.func if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) else None
    )
    name = getattr(called, "attr", None) or getattr(called, "id", None)
    return name in ("note", "print") and name not in cell.game.own_names


def _walk(
    node: ast.AST, cell: Cell, above: tuple[ast.AST, ...] = ()
) -> Iterator[tuple[ast.AST, ...]]:
    """Each node of the rules, followed by those around it."""
    is_setup = (
        isinstance(node, ast.FunctionDef) and node.name in ("refuse", "symbol") and len(above) == 1
    )
    if not (_is_talk(node, cell) or (is_setup and not _is_used(node, cell))):
        yield (node, *above)
        for field, child in ast.iter_fields(node):
            for part in child if isinstance(child, list) else [child]:
                if isinstance(part, ast.AST) and field not in ("annotation", "returns"):
                    yield from _walk(part, cell, (node, *above))


def _is_used(function: Any, cell: Cell) -> bool:
    names = (
        n for tree in cell.game.trees.values() for n in ast.walk(tree) if isinstance(n, ast.Name)
    )
    return any(name.id == function.name for name in names)


def _constants(cell: Cell, tree: ast.Module) -> dict[str, Any]:
    """Names that mean one thing all through the game's own file."""
    if len(cell.game.trees) > 1:
        return {}
    nested = [part for part in tree.body if isinstance(part, ast.FunctionDef | ast.ClassDef)]
    inner = [node for part in nested for node in ast.walk(part)]
    stored = {n.id for n in inner if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    bound = stored | {node.arg for node in inner if isinstance(node, ast.arg)}
    known: dict[str, Any] = {n: f for n, f in PURE.items() if n not in cell.game.names}
    known |= {name: v for name, v in cell.game.names.items() if isinstance(v, DATA)}
    rules = cell.game.play.__code__.co_varnames[1]
    own = {} if rules in stored else {rules: cell.rules}
    return {name: value for name, value in known.items() if name not in bound} | own


def _question(path: tuple[ast.AST, ...], constants: dict[str, Any]) -> Question | None:
    """The widest expression around a card's attribute that depends on nothing else."""
    read: Any = path[0]
    own, found = {id(node) for node in ast.walk(read.value)}, None
    for node in path:
        names = (n for n in ast.walk(node) if isinstance(n, ast.Name) and id(n) not in own)
        if not isinstance(node, ast.expr) or any(name.id not in constants for name in names):
            break
        is_method = any(getattr(p, "func", None) is node for p in path)
        found = found if is_method or isinstance(node, ast.Starred | ast.Slice) else node
    if found is None:
        return None
    owner, read.value = read.value, ast.Name("_card", ast.Load())
    text, read.value = ast.unparse(found), owner
    code = compile(text, "<question>", "eval")
    return lambda card: eval(code, {**constants, "_card": card})


def _answer(question: Question, card: Card) -> str:
    with suppress(Exception):
        return repr(question(card))
    return f"fails on {card._face.name}"


def _is_opaque(node: ast.AST) -> bool:
    name = getattr(node, "attr", None) or getattr(node, "id", None)
    is_format = (
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Mod)
        and isinstance(getattr(node.left, "value", 0), str)
    )
    return name in OPAQUE or is_format or isinstance(node, ast.JoinedStr | ast.MatchClass)


def _keeps_order(path: tuple[ast.AST, ...]) -> bool:
    """A `draw_set` whose order may matter: all but one that is only summed or searched."""
    if getattr(path[0], "attr", None) != "draw_set":
        return False
    is_looped = len(path) > 4 and isinstance(path[2], ast.comprehension)
    return not is_looped or getattr(getattr(path[4], "func", None), "id", "") not in (
        "sum",
        "any",
        "all",
    )


def classes_of(cell: Cell) -> tuple[int, ...]:
    """For each card, the first that plays as it does. Empty if that is no more than `likeness`."""
    if cell.classes or cell.game.symbol:
        return cell.classes
    readable, questions = {*cell.deck.columns, *ABOUT_ONE}, list[Question]()
    for tree in (ast.parse(text) for text in cell.source.texts().values()):
        constants = _constants(cell, tree)
        for path in _walk(tree, cell):
            name = getattr(path[0], "attr", None)
            if _is_opaque(path[0]) or _keeps_order(path):
                return ()
            if name == "pull":
                word = getattr(next(iter(getattr(path[1], "args", ())), None), "value", None)
                if not isinstance(word, str):
                    return ()
                questions.append(methodcaller("has", word))
            if name == "sort":
                questions.append(lambda card: card.rank)
            if (
                name in readable
                and isinstance(path[0], ast.Attribute)
                and isinstance(path[0].ctx, ast.Load)
            ):
                if not (question := _question(path, constants)):
                    return ()
                questions.append(question)
    faces = cell.deck.faces
    first: dict[object, int] = {}
    answers = (
        (face.joker, *(_answer(q, Card(cell, n)) for q in questions))
        for n, face in enumerate(faces)
    )
    found = [first.setdefault(key, n) for n, key in enumerate(answers)]
    return () if found == cell.likeness else tuple(found)
