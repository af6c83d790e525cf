"""Dials on any deck: a card's copies, a card's number, and the card that fills the deck up."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cardlab.sims.decks.face import Face
from cardlab.sims.decks.listed import column_name
from cardlab.sims.errors import BadInput, nearest

Cards = list[tuple[Face, int]]  # each different card, with its copies


def _positions(cards: Cards, key: str, word: str) -> list[int]:
    """The cards of this name, or else all that have this word, such as K or hearts."""
    spellings = {word.casefold(), word.casefold().replace("_", " ")}
    found = [n for n, (face, _) in enumerate(cards) if face.name.casefold() in spellings]
    found = found or [n for n, (face, _) in enumerate(cards) if spellings & face.words]
    if not found:
        known = (w for face, _ in cards for w in (face.name, *face.attributes.values()))
        raise BadInput(f"deck.{key}.{word} names no card. {nearest(word, dict.fromkeys(known))}")
    return found


def _deal_out(cards: Cards, positions: list[int], total: int) -> None:
    """Several cards share the total in the proportions that they had."""
    turns = [
        n
        for turn in range(max(cards[n][1] for n in positions))
        for n in positions
        if cards[n][1] > turn
    ]
    had = len(turns)
    dealt = list(itertools.islice(itertools.cycle(turns if had else positions), total))
    for position in positions:
        cards[position] = cards[position][0], dealt.count(position)


def changed(cards: Cards, keys: Mapping[str, Any], others: int) -> Cards:
    """`others` is the number of jokers, which count towards a filled deck."""
    cards = list(cards)
    for column, values in keys.get("numbers", {}).items():
        for word, value in values.items():
            for n in _positions(cards, column, word):
                face, copies = cards[n]
                attributes = {**face.attributes, column_name(column): f"{value:.14g}"}
                cards[n] = replace(face, attributes=attributes), copies
    taken: dict[int, str] = {}
    for key, word, number in (
        (k, w, n) for k in ("count", "fill") for w, n in keys.get(k, {}).items()
    ):
        if (key, word.casefold()) == ("count", "joker"):
            continue
        positions = _positions(cards, key, word)
        for n in positions:
            if n in taken and (number or keys[key].get(taken[n].rpartition(".")[2])):
                raise BadInput(
                    f"{taken[n]} and deck.{key}.{word} both set {cards[n][0].name}. Keep one."
                )
            taken[n] = f"deck.{key}.{word}"
        if key == "fill":
            rest = others + sum(copies for n, (_, copies) in enumerate(cards) if n not in positions)
            if rest > number:
                raise BadInput(
                    f"deck.fill.{word}={number} cannot be met: the other cards are {rest} already. "
                    "Give a larger size, or fewer of them."
                )
            number -= rest
        _deal_out(cards, positions, number)
    return cards
