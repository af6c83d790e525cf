"""What a person at the table sees at a glance: a sorted hand, the present trick, and who is who."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from cardlab.sims.kit.card import Card
from cardlab.sims.loading.game import Game


def as_hand(cards: Iterable[Card]) -> list[str]:
    """By suit and rank, where the cards have them, and else by name."""

    def place(card: Card) -> tuple[str, int, str]:
        return str(getattr(card, "suit", "")), getattr(card, "rank", 0) or 0, repr(card)

    return list(map(repr, sorted(cards, key=place)))


def present_trick(layers: Sequence[int], to_play: int) -> int | None:
    """Its cards, from the seats that laid each card of a pile. None unless they came in tricks."""
    tricks: list[list[int]] = [[]]
    for seat in layers:
        if seat in tricks[-1]:
            tricks.append([])
        tricks[-1].append(seat)
    if to_play in tricks[-1]:
        tricks.append([])
    sizes = {len(trick) for trick in tricks[:-1]}
    return len(tricks[-1]) if layers and len(sizes) <= 1 and 1 not in sizes else None


def _copies(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """The names on both sides of each `a = b`."""
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Assign)):
        lefts, rights = (getattr(side, "elts", [side]) for side in (node.targets[0], node.value))
        for left, right in zip(lefts, rights, strict=False):
            if isinstance(left, ast.Name) and isinstance(right, ast.Name):
                yield left.id, right.id


@lru_cache(maxsize=16)
def seat_facts(game: Game) -> set[str]:
    """The facts whose value is always a variable that the game also uses as a seat."""
    calls = [call for call in (*game.choices, *game.surely_calls("score")) if call.args]
    seats = {call.args[0].id for call in calls if isinstance(call.args[0], ast.Name)}
    copies = [pair for tree in game.trees.values() for pair in _copies(tree)]
    while more := {left for left, right in copies if right in seats} - seats:
        seats |= more
    facts = [fact for call in game.calls("facts") for fact in call.keywords]
    others = {fact.arg for fact in facts if getattr(fact.value, "id", None) not in seats}
    return {fact.arg for fact in facts if fact.arg and fact.arg not in others}
