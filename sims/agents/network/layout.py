"""What some plain games show of a game's parts: its piles, cards, facts and picks, with their names."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from cardlab.sims.agents.network import model as m
from cardlab.sims.compiler.hash_table import entries_of, fixed_table
from cardlab.sims.compiler.records import array_over
from cardlab.sims.compiler.stdlib.primitives import word_number
from cardlab.sims.decks.deck import MAX_CARDS, Deck
from cardlab.sims.engine.atoms import KEY_BITS, identity_of
from cardlab.sims.engine.trial import play_with, team_score
from cardlab.sims.engine.variables import Path
from cardlab.sims.engine.witness import Witness, cards_in, option_in_words
from cardlab.sims.errors import BadInput, TrialFailed, nearest
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.dealer import Options
from cardlab.sims.kit.pile import Pile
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
    """Compiled code reads the `layout`. The rest has the names of its numbers, for people."""

    layout: m.Layout = field(default_factory=m.Layout)
    columns: list[str] = field(default_factory=list)
    roles: dict[int, str] = field(default_factory=dict)
    facts: dict[int, str] = field(default_factory=dict)
    option_facts: list[str] = field(default_factory=list)
    suit_fact: str = ""
    picks: dict[int, str] = field(default_factory=dict)  # by identity
    named: dict[int, str] = field(default_factory=dict)  # those that are a card or a word
    questions: dict[int, str] = field(default_factory=dict)  # by line, for each that has a choice
    yes_or_no: set[str] = field(default_factory=set)  # the facts that are true or false
    card_lines: set[int] = field(default_factory=set)  # those whose options are all cards
    is_one_side: bool = True  # whether all seats had the same score, in every game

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


def _watch(cell: Cell, trial: int, parts: GameParts, roles: dict[int, set[Role]]) -> None:
    faces = {face.name: cell.likeness[n] for n, face in enumerate(cell.deck.faces)}
    suits = {word for column in _words_of(cell.deck)[:1] for word in column}

    def at_choice(table: Table, seat: int, options: Options) -> None:
        if len(witness.made_decisions) == MOST_DECISIONS:
            raise _Enough
        if len(witness.paths) < len(witness.piles):
            witness.name_piles()
        line = users_place()[1]
        if len(options) > 1:
            parts.questions[line] = parts.questions.get(line) or witness.question
        if all(isinstance(option, Card) for option in options):
            parts.card_lines.add(line)
        parts.facts |= {word_number(name) & KEY_BITS: name for name in witness.facts}
        of_suits = (
            n for n, fact in witness.facts.items() if isinstance(fact, str) and fact in suits
        )
        parts.suit_fact = parts.suit_fact or next(of_suits, "")
        parts.option_facts += [n for n in witness.option_facts if n not in parts.option_facts]
        parts.yes_or_no |= {name for name, fact in witness.facts.items() if isinstance(fact, bool)}
        parts.yes_or_no |= {
            n for n, told in witness.option_facts.items() if {*told} <= {"yes", "no"}
        }
        for option in list(options)[:MOST_OPTIONS]:
            cards, key = cards_in(option), identity_of(option, cell.likeness)[0]
            face = faces.get(option) if isinstance(option, str) else None
            face = cell.likeness[cards[0]._index] if cards else face
            parts.picks[key] = option_in_words(option)
            if len(options) > 1 and (face is not None or isinstance(option, str)):
                named = str(option) if face is None else cell.deck.faces[face].name
                parts.named[key if face is None else face] = named

    witness = Witness(cell, trial, at_choice=at_choice)
    with suppress(_Enough, TrialFailed):  # the run will report a failure
        table = play_with(witness, trial).table
        parts.is_one_side &= len({team_score(table, seat) for seat in range(cell.seats)}) == 1
    lengths: dict[str, int] = {}
    for path in (p for p in witness.paths.values() if len(p) > 1 and isinstance(p[1], int)):
        lengths[str(path[0])] = max(lengths.get(str(path[0]), 0), int(path[1]) + 1)
    for pile in witness.piles:
        role = _role(cell, pile, witness.paths.get(pile, ()), lengths)
        roles.setdefault(pile._number, set()).add(role)


def _words_of(deck: Deck) -> Sequence[Sequence[object]]:
    """The columns of words that several cards share, with the suits first."""
    texts = [
        a for a in deck.attributes if all(type(v) in (str, type(None)) for v in deck.columns[a])
    ]
    columns = (deck.columns[name] for name in sorted(texts, key=lambda name: name != "suit"))
    return [one for one in columns if 1 < len(set(one)) <= m.MOST_SUITS][: m.MOST_WORDS]


def _ranks_of(deck: Deck, columns: list[str]) -> list[int]:
    """In a deck without an order, a single column of small whole numbers stands for one."""
    if deck.ordered:
        return [min(max(face.rank, 1), m.TOP_RANK) for face in deck.faces]
    values = deck.columns[columns[0]] if len(columns) == 1 else [None]
    is_a_rank = _words_of(deck) and all(type(v) is int and 0 < v <= m.TOP_RANK for v in values)
    return [int(str(value)) for value in values] if is_a_rank else [0] * len(deck)


def _describe_cards(cell: Cell, parts: GameParts) -> None:
    deck, layout, words = cell.deck, parts.layout, _words_of(cell.deck)
    if cell.game.symbol and cell.has_twins:  # The game may not tell its suits apart.
        words = [one for one in words if all(one[n] == one[k] for n, k in enumerate(cell.likeness))]
    ranks = _ranks_of(deck, parts.columns)
    suits = list(dict.fromkeys(words[0] if words else [None]))
    layout.columns, layout.suits = len(parts.columns), len(suits)
    layout.has_copies = len(set(cell.likeness)) < len(deck) or not ranks[0]
    layout.cards = array_over(m.Traits, np.zeros(len(deck) * m.Traits.WORDS, np.int64))
    meant: list[tuple[object, int]] = [(n, m.FIRST_NUMBER + n) for n in range(-20, 200)]
    for n, first in enumerate(cell.likeness):
        card = layout.cards[n]
        card.suit = suits.index(words[0][n]) if words else 0
        card.rank, card.is_lowest = ranks[first], ranks[first] == min(ranks)
        layout.ranks[card.suit] |= 1 << card.rank
        for place, column in enumerate(words):
            card.words[place] = word_number(str(column[n]))
        for place, name in enumerate(parts.columns):
            card.numbers[place] = round(max(-1e6, min(deck.columns[name][first] or 0, 1e6)))
        meant += [(column[n], m.FIRST_SUIT + n) for column in words[:1]]
    meant += [(face.name, cell.likeness[n]) for n, face in enumerate(deck.faces)]
    meant += [(Card(cell, n), first) for n, first in enumerate(cell.likeness)]
    found = {identity_of(option, cell.likeness)[0]: meaning for option, meaning in meant}
    keys, meanings = np.array(list(found.items())).T
    layout.meanings = fixed_table(entries_of(keys, meanings, 2 << len(found).bit_length()))


@lru_cache(maxsize=16)
def _layout(rules: "_Rules") -> GameParts:
    cell, parts, deck = rules.cell, GameParts(), rules.cell.deck
    roles: dict[int, set[Role]] = {}
    players = [
        Bots(),
        *(Bots.of(Bot(name, is_rule=True)) for name in cell.shape.rules_of_thumb[:4]),
    ]
    for bots, trial in itertools.product(players, range(GAMES)):
        _watch(cell.with_seating(bots=bots), trial, parts, roles)
    for number, found in roles.items():
        (line, name, owner), *others = sorted(found)
        is_stack = len({(other[0], other[1]) for other in found}) > 1 and others[-1][0] == line
        pile = parts.layout.piles[number]
        pile.role = m.A_STACK if is_stack else word_number(name) & KEY_BITS
        pile.line, pile.owner, parts.roles[pile.role] = line, -1 if others else owner, name
    parts.layout.suit_fact = word_number(parts.suit_fact) & KEY_BITS
    del parts.option_facts[m.MOST_OPTION_FACTS :]
    for place, name in enumerate(parts.option_facts):
        parts.layout.option_facts[place] = word_number(name) & KEY_BITS
    numeric = (a for a in deck.attributes if any(type(v) in (int, float) for v in deck.columns[a]))
    parts.columns = [name for name in numeric if name != "rank"][: m.MOST_COLUMNS]
    parts.columns = [a for a in parts.columns if str not in map(type, deck.columns[a])]
    parts.picks |= {first: deck.faces[first].name for first in cell.likeness}
    _describe_cards(cell, parts)
    return parts


@dataclass(frozen=True)
class _Rules:
    identity: str
    cell: Cell = field(compare=False)


def layout_of(cell: Cell) -> GameParts:
    """The same for all cells with these rules and this deck."""
    bare = cell.rules_alone
    return _layout(_Rules(bare.identity, bare))
