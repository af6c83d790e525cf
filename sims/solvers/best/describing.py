"""The keys, facts and events of a solution, in the game's own words."""

import ast
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from cardlab.sims.agents.network.layout import layout_of
from cardlab.sims.compiler.records import bits_float
from cardlab.sims.compiler.stdlib.primitives import word_number
from cardlab.sims.engine.atoms import KEY_BITS, AtomKind, identity_of
from cardlab.sims.engine.events import Event, EventKind
from cardlab.sims.engine.streams import blend
from cardlab.sims.engine.witness import in_words
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.card import Card
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.best.graph import NONE, FactAtom
from cardlab.sims.solvers.best.solving import Found, first_actions, positions_of

MOST_ROWS, MOST_EVENTS = 3000, 200
MIXER = 0x1E3779B97F4A7C15
Facts = dict[str, object]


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
        things: list[object] = [*range(-20, 1000), *self.words.values(), None]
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

    def _atom(self, kind: AtomKind, value: int) -> object:
        if kind is AtomKind.CARD:
            return self.card(value)
        if kind is AtomKind.WORD:
            return self.words.get(value, None if value == 1 else "?")
        return bits_float(value) if kind is AtomKind.FRACTION else value

    def facts(self, atoms: list[FactAtom]) -> Facts:
        found: Facts = {}
        lists: dict[int, list[object]] = {}  # by the paths of their items
        for atom in atoms:
            part = self._atom(atom.kind, atom.value)
            if atom.kind is AtomKind.LENGTH:
                part = items = list[object]()
                lists |= {blend(atom.path, n): items for n in range(atom.value)}
            if atom.path in lists:
                lists[atom.path].append(part)
            else:
                found[self.fact_names.get(atom.path, f"fact {len(found) + 1}")] = part
        return found

    def history(self, events: list[Event]) -> Facts:
        """From the events that a seat has seen: its cards, and what has happened."""
        cards, story = list[str](), list[str]()
        for event in events:
            if event.kind in (EventKind.ARRIVES, EventKind.SHOWN):
                (story if event.is_public else cards).append(self.card(event.card))
            elif event.kind is EventKind.PICKED:
                story.append(self.option(event.key, event.value))
            elif event.kind is EventKind.DIE:
                story.append(f"{'a die' if event.size else 'chance'}: {event.size + event.value}")
            elif event.kind is EventKind.VALUE and event.atom is not AtomKind.LENGTH:
                story.append(str(self._atom(event.atom, event.value)))
        return {"cards": " ".join(cards), "so_far": ", ".join(story)}

    @cached_property
    def _ends(self) -> dict[object, str]:
        """The names of the lowest and the highest cards, with that said."""
        cell = self.cell
        ranks = {self.card(n): Card(cell, n).rank for n in cell.likeness if cell.deck.ordered}
        if len(set(ranks.values())) < 2:
            return {}
        ends = {min(ranks.values()): "lowest", max(ranks.values()): "highest"}
        return {name: f"{name} (the {ends[r]} card)" for name, r in ranks.items() if r in ends}

    def words_for(self, facts: Facts) -> Facts:
        """What the game's `name_facts` makes of them."""
        story = {name: facts[name] for name in ("cards", "so_far") if name in facts}
        if story.get("cards") in self._ends:
            story["cards"] = self._ends[story["cards"]]
        own, game = {n: v for n, v in facts.items() if n not in story}, self.cell.game
        if not game.name_facts or not own:
            return story | own
        try:
            return story | {str(n): str(v) for n, v in game.name_facts(**own).items()}
        except Exception as error:
            raise BadInput(
                f"name_facts fails on {own}: {error}. It takes the facts by name, and gives a dict."
            ) from None


class Describer:
    """Facts name positions. Those with one name, the same options and the same play are one situation."""

    def __init__(self, cell: Cell, found: Found) -> None:
        self.found, self.namer, self.graph = found, Namer(cell), found.built.graph
        self.positions, self.firsts = positions_of(found.built), first_actions(found.built)
        self.choices = np.flatnonzero(self.positions["seat"] >= 0)
        self.shares = found.stages[-1].shares
        self.worlds = self.graph.worlds.numpy(self.graph.world_count)

    @cached_property
    def _names(self) -> np.ndarray:
        """For each of `choices`, a key of its seat, facts and options."""
        worlds = self.worlds[self.positions["world"][self.choices]]
        keys = np.where(worlds["last_fact"] == NONE, self.choices, worlds["facts_key"])
        return (keys * MIXER + worlds["seat"]) * MIXER + worlds["options_key"]

    @cached_property
    def situations(self) -> np.ndarray:
        """For each of `choices`, the first position of its situation."""
        if not self.found.is_shared or not len(self.choices):
            return self.choices
        places = np.arange(len(self.shares)) - np.repeat(self.firsts[:-1], np.diff(self.firsts))
        marks = np.random.default_rng(0).integers(2**62, size=places.max() + 1)
        play = np.add.reduceat(np.where(self.shares > 0, marks[places], 0), self.firsts[:-1])
        keys = self._names * MIXER + play[self.choices]
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        return self.choices[firsts[groups]]

    @cached_property
    def _namesakes(self) -> set[int]:
        """The situations that facts and options do not tell from another."""
        if not self.found.is_shared:
            return set()
        names = self._names[self.situations == self.choices]
        _, groups, sizes = np.unique(names, return_inverse=True, return_counts=True)
        return set(self.representatives[sizes[groups] > 1].tolist())

    @cached_property
    def representatives(self) -> np.ndarray:
        return self.choices[self.situations == self.choices]

    @cached_property
    def _visits(self) -> np.ndarray:
        return np.bincount(self.situations, self.found.visits[self.choices], len(self.positions))

    def _fact_values(self, positions: np.ndarray) -> list[np.ndarray]:
        """A column for each part of the facts, the last first."""
        atoms = self.graph.facts.numpy(self.graph.fact_count)
        places, columns = self.worlds["last_fact"][self.positions["world"][positions]], []
        while (places != NONE).any():
            columns.append(np.where(places == NONE, 0, atoms["value"][places]))
            places = np.where(places == NONE, NONE, atoms["previous"][places])
        return columns

    def shown(self) -> list[int]:
        """Of a large table, the slices in which the facts that come second and later are least."""
        rows = self.representatives
        if len(rows) <= MOST_ROWS or not self.found.is_shared:
            return list(rows[:MOST_ROWS].tolist())
        keep = self.positions["seat"][rows] == self.positions["seat"][rows[0]]
        columns = self._fact_values(rows)[::-1]
        for values in [*columns[3:], *columns[1:3]]:
            if keep.sum() > 2 * MOST_ROWS:
                keep &= values == values[keep].min()
        return list(rows[keep][: 2 * MOST_ROWS].tolist())

    def _facts(self, number: int) -> Facts:
        atoms, place = [], self.graph.worlds[self.positions["world"][number].item()].last_fact
        while place != NONE:
            atoms.append(self.graph.facts[place])
            place = atoms[-1].previous
        if atoms and self.found.is_shared:
            return self.namer.facts(atoms[::-1])
        return self._history(number) | self.namer.facts(atoms[::-1])

    def _history(self, number: int) -> Facts:
        return self.namer.history(list(islice(self._story_backwards(number), MOST_EVENTS))[::-1])

    def _story_backwards(self, number: int) -> Iterator[Event]:
        """One way to the position."""
        built = self.found.built
        while number != NONE:
            position = built.positions[number]
            for place in reversed(range(position.first_told, position.end_told)):
                yield self.graph.events[built.story[place]]
            number = position.parent if self.found.is_shared else NONE

    def options(self, number: int) -> list[str]:
        world = self.graph.worlds[self.positions["world"][number].item()]
        keys = self.graph.option_keys.starting_at(world.first).numpy(world.count).tolist()
        return [self.namer.option(key, position) for position, key in enumerate(keys)]

    def row(self, number: int) -> dict[str, object]:
        names, play = self.options(number), dict[str, float]()
        first, end = self.firsts[number : number + 2]
        for name, share in zip(names, self.shares[first:end].tolist(), strict=True):
            play[name] = play.get(name, 0.0) + share
        return {
            "seat": int(self.positions["seat"][number]),
            "line": int(self.worlds["line"][self.positions["world"][number]]),
            "facts": (facts := self._facts(number)),
            "words": self.namer.words_for(facts),
            "example": self._history(number) if number in self._namesakes else {},
            "visits": float(self._visits[number]),
            "options": names,
            "play": {name: share for name, share in play.items() if share > 1e-6},
            "reached": bool(self._visits[number] > 0),
        }
