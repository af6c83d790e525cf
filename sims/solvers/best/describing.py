"""The keys, facts and events of a solution, in the game's own words."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from cardlab.sims.agents.learned.layout import layout_of
from cardlab.sims.compiler.stdlib.primitives import bits_float, word_number
from cardlab.sims.engine import port as p
from cardlab.sims.engine.leaves import KEY_BITS, identity_of
from cardlab.sims.engine.streams import blend
from cardlab.sims.engine.trial import play_with
from cardlab.sims.engine.variables import users_variables
from cardlab.sims.engine.witness import Witness, in_words
from cardlab.sims.errors import TrialFailed
from cardlab.sims.kit.card import Card
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.determinism import users_place

SEARCHED_GAMES = 1500


class Namer:
    def __init__(self, cell: Cell) -> None:
        self.cell, self.layout = cell, layout_of(cell)

    @cached_property
    def words(self) -> dict[int, str]:
        nodes = [node for tree in self.cell.game.trees.values() for node in ast.walk(tree)]
        texts = [getattr(node, field, None) for node in nodes for field in ("value", "arg", "id")]
        texts += [value for column in self.cell.deck.columns.values() for value in column]
        return {word_number(text): text for text in texts if isinstance(text, str)}

    @cached_property
    def fact_names(self) -> dict[int, str]:
        return {number & KEY_BITS: text for number, text in self.words.items()}

    @cached_property
    def options(self) -> dict[int, str]:
        cell = self.cell
        things: list[Any] = [*range(-20, 1000), *self.words.values(), None]
        known = {identity_of(thing, cell.likeness)[0]: in_words(thing) for thing in things}
        cards = {identity_of(Card(cell, n), cell.likeness)[0]: self.card(n) for n in cell.likeness}
        return known | self.layout.picks | cards

    def option(self, key: int, position: int) -> str:
        return self.options.get(key, f"option {position + 1}")

    def card(self, index: int) -> str:
        """A class of cards is named by what they share."""
        cell, first = self.cell, self.cell.likeness[index]
        faces = [face for n, face in enumerate(cell.deck.faces) if cell.likeness[n] == first]
        shared = [
            v
            for a, v in faces[0].attributes.items()
            if all(f.attributes.get(a) == v for f in faces)
        ]
        if cell.game.symbol or len({face.name for face in faces}) == 1:
            return cell.symbols[first]
        return " ".join(shared) or f"{faces[0].name} or the like"

    def _leaf(self, tag: int, value: int) -> Any:
        if tag == p.A_CARD:
            return self.card(value)
        if tag == p.A_WORD:
            return self.words.get(value, None if value == 1 else "?")
        return bits_float(value) if tag == p.A_FRACTION else [] if tag == p.A_LENGTH else value

    def facts(self, words: Sequence[int]) -> dict[str, Any]:
        """From triples of tag, path and value."""
        found: dict[str, Any] = {}
        lists: dict[int, list[Any]] = {}  # by the paths of their items
        for tag, path, value in zip(words[::3], words[1::3], words[2::3], strict=True):
            leaf = self._leaf(tag, value)
            if path in lists:
                lists[path].append(leaf)
            else:
                found[self.fact_names.get(path, f"fact {len(found) + 1}")] = leaf
            lists |= {blend(path, n): leaf for n in range(value * (tag == p.A_LENGTH))}
        return found

    def history(self, words: Sequence[int]) -> dict[str, Any]:
        """From the events that a seat has seen: its cards, what has happened, and the last facts."""
        cards, story, facts = list[str](), list[str](), list[int]()
        for head, first, second in zip(words[::3], words[1::3], words[2::3], strict=True):
            kind, is_public = head & 255, head >> 8 & 255 == 255
            if kind in (p.ARRIVES, p.CARD):
                (story if is_public else cards).append(self.card(second))
            elif kind == p.PICKED:
                story.append(self.option(first, 0))
            elif kind == p.DIE or (kind == p.VALUE and head >> 16 & 255 != p.A_LENGTH):
                leaf = (
                    second + (first > 0) if kind == p.DIE else self._leaf(head >> 16 & 255, second)
                )
                story.append(f"{'a die: side ' * (kind == p.DIE and first > 0)}{leaf}")
            if kind == p.FACT:
                facts += head >> 16 & 255, first, second
            elif kind == p.PICKED:
                facts = []
        return {"cards": " ".join(cards), "so_far": ", ".join(story), **self.facts(facts)}


def two_that_differ(cell: Cell, line: int, facts: dict[str, Any]) -> list[str]:
    """The other variables of two plain games that have these facts at this line."""
    found: list[dict[str, str]] = []

    def as_listed(value: Any) -> Any:
        return list(map(as_listed, value)) if isinstance(value, tuple | list) else value

    def at_choice(*_: Any) -> None:
        ours = {n: as_listed(v) for n, v in witness.facts.items() if not isinstance(v, Card)}
        if users_place()[1] == line and all(facts.get(n) == v for n, v in ours.items()):
            plain = (int, float, str, list, tuple)
            variables = users_variables().items()
            found.append({n: in_words(v)[:60] for n, v in variables if isinstance(v, plain)})

    for trial in range(SEARCHED_GAMES):
        with suppress(TrialFailed):
            play_with(witness := Witness(cell, trial, at_choice=at_choice), trial)
        if len(found) > 20:
            break

    def differing(other: dict[str, str]) -> list[str]:
        return [name for name in other if found[0].get(name, other[name]) != other[name]]

    if not found or not (
        names := differing(other := max(found, key=lambda one: len(differing(one))))
    ):
        return []
    return ["; ".join(f"{name} = {one[name]}" for name in names) for one in (found[0], other)]
