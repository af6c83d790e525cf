"""Mistakes in a game's file that can be seen before it is played."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any

from cardlab.sims.compiler.frontend.syntax import may_only_talk
from cardlab.sims.errors import nearest
from cardlab.sims.kit.options import Choice, Option
from cardlab.sims.kit.outcomes import Label, Outcome

OTHER_RANDOMNESS = re.compile(
    r"(secrets$|secrets\.(choice|rand|token)\w*|uuid|os\.urandom|random\.SystemRandom)\b"
)
_CHANGES = {"draw", "draw_any", "take", "put_under", "put_on_top", "shuffle", "deal", "sort"}
_CHANGES |= {"reverse", "coin", "pick", "roll", "chance", "capped", "repeats", "deck"}
_CHANGES |= {"pull", "choice", "choices", "sample", "randint", "randrange", "random", "uniform"}
_CHANGES |= {"choose_some", "integers", "permutation"}
_CHANGES |= {"draw_set", "choose", "score", "show", "pop", "popleft", "append", "remove", "add"}


def calls_of(tree: ast.AST, names: set[str]) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if getattr(call.func, "attr", "") in names]


def defined_in(tree: ast.AST) -> set[str]:
    """The names of its own functions, methods and fields, which may be those of the kit too."""
    nodes = list(ast.walk(tree))
    fields = (n.attr for n in nodes if isinstance(n, ast.Attribute) and type(n.ctx) is ast.Store)
    return {node.name for node in nodes if isinstance(node, ast.FunctionDef)} | set(fields)


def _borrowed(tree: ast.Module) -> set[ast.AST]:
    """Uses of the names `rules` and `out` in functions where they are something else."""
    found: set[ast.AST] = set()
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
        called = (getattr(call, "func", None) for call in ast.walk(function))
        other = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        other |= {
            getattr(func.value, "id", "") for func in called if isinstance(func, ast.Attribute)
        }
        found |= {name for name in names if name.id in other}
    return found


def _owner(node: ast.AST) -> tuple[str, str]:
    """('rules', 'pickup') for `rules.pickup` or `rules.pickup[seat]`."""
    node = node.value if isinstance(node, ast.Subscript) else node
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return node.value.id, node.attr
    return "", ""


def _tested_words(node: ast.AST) -> Iterator[tuple[Any, str]]:
    """What is compared, and with which word, by `==`, `!=`, `in` or `match`."""
    pairs: list[Any] = []
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
        pairs = [(node.left, node.comparators[0]), (node.comparators[0], node.left)]
    elif isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn):
        pairs = [(node.left, item) for item in getattr(node.comparators[0], "elts", [])]
    elif isinstance(node, ast.Match):
        cases = (inner for case in node.cases for inner in ast.walk(case.pattern))
        pairs = [(node.subject, inner) for inner in cases]
    for side, word in pairs:
        if isinstance(word, ast.Constant) and isinstance(word.value, str):
            yield side, word.value


def _other_randomness(node: ast.AST) -> str | None:
    names = []
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        names = [f"{node.value.id}.{node.attr}"]
    if isinstance(node, ast.Import | ast.ImportFrom):
        module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        names = [module + alias.name for alias in node.names]
    if not any(map(OTHER_RANDOMNESS.match, names)):
        return None
    return (
        "Other randomness cannot be replayed. Write `import random`, and then random.shuffle(cards), "
        "random.sample(cards, 5), random.choice(cards), random.randint(1, 6) or random.random()."
    )


def lint(
    tree: ast.Module, options: Mapping[str, Option], outcomes: Mapping[str, Outcome]
) -> Iterator[tuple[int, str]]:
    """Faults with their lines."""
    known: dict[str, Mapping[str, object]] = {"rules": options, "out": outcomes}
    borrowed, own = _borrowed(tree), defined_in(tree)
    for node in ast.walk(tree):
        if fault := _other_randomness(node):
            yield node.lineno, fault  # type: ignore[attr-defined]
        if isinstance(node, ast.Attribute) and node.value not in borrowed:
            owner, name = _owner(node)
            if owner in known and name not in known[owner]:
                title = "OPTIONS" if owner == "rules" else "OUTCOMES"
                yield node.lineno, f"'{name}' is not in {title}. {nearest(name, known[owner])}"
            if owner == "rules" and isinstance(node.ctx, ast.Store):
                yield node.lineno, "Rules do not change during a game. Copy it to a variable."
        for side, word in _tested_words(node):
            owner, name = _owner(side)
            kind = known.get(owner, {}).get(name)
            if isinstance(kind, Choice | Label) and word not in kind.words:
                yield side.lineno, f"{name} is never '{word}'. {nearest(word, kind.words)}"
        if may_only_talk(node) and not own & {"note", "print"}:
            for call in calls_of(node, _CHANGES - own):
                yield call.lineno, "A note may not change the game. Do that on the line before."
    for call in calls_of(tree, {"repeats"} - own)[1:]:
        yield call.lineno, "Call table.repeats from one place, so that positions are comparable."


def compared_words(tree: ast.Module) -> Iterator[tuple[int, str, str]]:
    """(line, attribute, word) for each `x.attribute == "word"`, with `in` and `match` too."""
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    stored = (n for c in classes for n in ast.walk(c) if type(getattr(n, "ctx", 0)) is ast.Store)
    own = {getattr(node, "id", None) or getattr(node, "attr", None) for node in stored}
    for side, word in (pair for node in ast.walk(tree) for pair in _tested_words(node)):
        named = isinstance(side, ast.Attribute) and side.attr not in own
        if named and _owner(side)[0] not in ("rules", "out", "face", "f"):
            yield side.lineno, side.attr, word
