"""What some plain games show of a game's parts: its piles, cards, facts and picks, with their names."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from cardlab.sims.agents.network import model as m
from cardlab.sims.compiler.hash_table import ABSENT, fixed_table
from cardlab.sims.compiler.records import array_over
from cardlab.sims.compiler.stdlib.primitives import word_number
from cardlab.sims.decks.deck import MAX_CARDS
from cardlab.sims.engine.atoms import KEY_BITS, identity_of
from cardlab.sims.engine.trial import play_with
from cardlab.sims.engine.variables import Path
from cardlab.sims.engine.witness import Witness, cards_in, option_in_words
from cardlab.sims.errors import BadInput, TrialFailed, nearest
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.dealer import Options
from cardlab.sims.kit.pile import MAX_PILES, Pile
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.bots import Bot, Bots
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.determinism import users_place

GAMES, MOST_OPTIONS, MOST_DECISIONS = 6, 200, 400
Role = tuple[int, str, int]  # a pile's line, its name without its owner, and its owner or -1


class _Enough(BaseException):
    pass


@dataclass
class GameParts:
    """`words` are a Layout, which compiled code reads. The rest has the names of its numbers, for people."""

    words: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    columns: list[str] = field(default_factory=list)
    roles: dict[int, str] = field(default_factory=dict)
    facts: dict[int, str] = field(default_factory=dict)
    picks: dict[int, str] = field(default_factory=dict)  # by identity
    named: dict[int, str] = field(default_factory=dict)  # those that are a card or a word
    questions: dict[int, str] = field(default_factory=dict)  # by line
    decisions: float = 0.0  # in a game, with two options or more
    events: dict[str, float] = field(default_factory=dict)  # in a game, by who plays it

    @cached_property
    def amounts(self) -> list[list[int]]:
        """For each card, the words of its Traits."""
        end = array_over(m.Layout, self.words)[0].meanings_at
        return list(self.words[m.Layout.WORDS : end].reshape(-1, m.Traits.WORDS).tolist())

    def identity_of(self, name: str) -> int:
        for key, known in (self.picks | self.named).items():
            if known.casefold() == name.casefold() and key in (*self.named, *range(MAX_CARDS)):
                return key
        raise BadInput(
            f"No card or word '{name}' can be picked. {nearest(name, self.named.values())}"
        )


def _role(cell: Cell, pile: Pile, path: Path, lengths: dict[str, int]) -> Role:
    """A pile in a list with a place for each seat is taken for that seat's."""
    steps, owner = list(path), pile._owner
    places = [n for n, step in enumerate(steps) if isinstance(step, int)]
    by_seat = places and lengths.get(str(path[0])) == cell.seats > 1 and places[0] == 1
    if places and (by_seat or owner >= 0):
        index = int(steps.pop(places[0]))
        owner = index if owner < 0 else owner
        steps = steps[1:] or steps
    name = " ".join(str(s + 1) if isinstance(s, int) else s for s in steps)
    return pile._line, pile._name or name or f"pile of line {pile._line}", owner


def _watch(cell: Cell, trial: int, layout: GameParts, roles: dict[int, set[Role]]) -> int:
    faces = {face.name: cell.likeness[n] for n, face in enumerate(cell.deck.faces)}

    def at_choice(table: Table, seat: int, options: Options) -> None:
        if len(witness.made_decisions) == MOST_DECISIONS:
            raise _Enough
        if len(witness.paths) < len(witness.piles):
            witness.name_piles()
        if witness.question:
            layout.questions.setdefault(users_place()[1], witness.question)
        layout.facts |= {word_number(name) & KEY_BITS: name for name in witness.facts}
        for option in list(options)[:MOST_OPTIONS]:
            cards, key = cards_in(option), identity_of(option, cell.likeness)[0]
            face = faces.get(option) if isinstance(option, str) else None
            face = cell.likeness[cards[0]._index] if cards else face
            layout.picks[key] = option_in_words(option)
            if len(options) > 1 and (face is not None or isinstance(option, str)):
                named = str(option) if face is None else cell.deck.faces[face].name
                layout.named[key if face is None else face] = named

    witness = Witness(cell, trial, at_choice=at_choice)
    with suppress(_Enough, TrialFailed):  # the run will report a failure
        play_with(witness, trial)
    lengths: dict[str, int] = {}
    for path in (p for p in witness.paths.values() if len(p) > 1 and isinstance(p[1], int)):
        lengths[str(path[0])] = max(lengths.get(str(path[0]), 0), int(path[1]) + 1)
    for pile in witness.piles:
        role = _role(cell, pile, witness.paths.get(pile, ()), lengths)
        roles.setdefault(pile._number, set()).add(role)
    name = str(cell.bots.written)
    layout.events[name] = layout.events.get(name, 0) + len(witness.events) / GAMES
    return sum(len(one.options) > 1 for one in witness.made_decisions)


def _faces(cell: Cell, columns: list[str]) -> Iterator[int]:
    deck = cell.deck
    texts = [
        a for a in deck.attributes if all(type(v) in (str, type(None)) for v in deck.columns[a])
    ]
    word = deck.columns["suit" if "suit" in texts else texts[0]] if texts else [None] * len(deck)
    lowest = min(face.rank for face in deck.faces)
    for n, face in enumerate(deck.faces):
        numbers = [round(max(-1e6, min(deck.columns[name][n] or 0, 1e6))) for name in columns]
        row = [word_number(word[n] or ""), face.rank if deck.ordered else 0, face.rank == lowest]
        row += numbers
        yield from row + [0] * (m.Traits.WORDS - len(row))


def _meanings(cell: Cell) -> list[int]:
    meant: list[tuple[object, int]] = [(n, m.FIRST_NUMBER + n) for n in range(-20, 200)]
    meant += [(face.name, cell.likeness[n]) for n, face in enumerate(cell.deck.faces)]
    meant += [(Card(cell, n), first) for n, first in enumerate(cell.likeness)]
    table = fixed_table(entries := np.full((2 << len(meant).bit_length(), 2), ABSENT, np.int64))
    for key, meaning in {identity_of(o, cell.likeness)[0]: one for o, one in meant}.items():
        table.put(key, meaning)
    return list(entries.ravel().tolist())


@lru_cache(maxsize=16)
def _layout(rules: "_Rules") -> GameParts:
    cell, layout, deck = rules.cell, GameParts(), rules.cell.deck
    roles: dict[int, set[Role]] = {}
    players = [
        Bots(),
        *(Bots.of(Bot(rule, is_rule=True)) for rule in cell.shape.rules_of_thumb[:4]),
    ]
    games = [(cell.with_seating(bots=bots), n) for bots in players for n in range(GAMES)]
    layout.decisions = sum(_watch(one, n, layout, roles) for one, n in games) / len(games)
    piles = [0] * 3 * MAX_PILES
    for number, found in roles.items():
        (line, name, owner), *others = sorted(found)
        is_stack = len({(other[0], other[1]) for other in found}) > 1 and others[-1][0] == line
        role = m.A_STACK if is_stack else word_number(name) & KEY_BITS
        layout.roles[role] = name
        piles[3 * number : 3 * number + 3] = line, role, -1 if others else owner
    numeric = (a for a in deck.attributes if any(type(v) in (int, float) for v in deck.columns[a]))
    layout.columns = [name for name in numeric if name != "rank"][: m.MOST_COLUMNS]
    layout.columns = [a for a in layout.columns if str not in map(type, deck.columns[a])]
    layout.picks |= {first: deck.faces[first].name for first in cell.likeness}
    faces, meanings = list(_faces(cell, layout.columns)), _meanings(cell)
    head = [len(layout.columns), m.Layout.WORDS + len(faces), len(meanings) // 2]
    layout.words = np.array([*head, *piles, *faces, *meanings], np.int64)
    return layout


@dataclass(frozen=True)
class _Rules:
    identity: str
    cell: Cell = field(compare=False)


def layout_of(cell: Cell) -> GameParts:
    """The same for all cells with these rules and this deck."""
    bare = replace(cell.bare, seed=0)
    return _layout(_Rules(bare.identity, bare))
