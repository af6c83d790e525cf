"""Slips of sight: places where a game most likely shows a seat more, or less, than was meant."""

import random
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cardlab.sims.engine.trial import play_with
from cardlab.sims.engine.variables import all_parts, users_variables
from cardlab.sims.engine.witness import Happening, Witness
from cardlab.sims.errors import TrialFailed
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.pile import EVERYONE, Pile
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.determinism import users_place

GAMES, MOST_CHOICES, EVENTS_IN_ALL = 12, 150, 60_000
HAND_NAMES = re.compile(r"hand|mine|my_|hold|held|player", re.IGNORECASE)
ROLE_NAMES = re.compile(r"\b\w*(spy|spies|traitor|role|mole|impost|wolf|secret|hidden)\w*\s*=[^=]")
HIDDEN_LATE = (
    "This hides cards from a seat that has just seen them, and it will remember. "
    'Say it when dealing: deal(…, seen_by="others") or seen_by="nobody".'
)
OPEN_PICK = (
    "All see this pick, though its card is then laid face down. To hide it, add secret=True; "
    "if it is open, lay it on a pile that is face_up()."
)
BLIND_OPTIONS = (
    "The chooser is offered cards that it cannot see, and so is shown them. "
    "For a blind pick, offer places: pile[table.choose(seat, range(len(pile)))]."
)
PASSED = (
    "A hand is used here by another seat than sees it. "
    "After hands are passed or swapped, call table.pass_hands(hands)."
)
OPEN_ROLES = (
    "All see this die, and it seems to deal a secret. Hide it with seen_by=(), "
    "and tell those who know with table.show(…, to=seat)."
)
NEVER_SHOWN = (
    "`{}` holds cards that nobody has been shown, so players choose without knowing them. "
    "Keep them in table.pile().seen_by(seat), or call table.show(cards, to=seat)."
)
FALSE = {
    "options": "the options depend on a card or a secret that the chooser has not seen, and so "
    "give it away. Show it first with table.show, or offer the same options either way",
    "facts": "a fact here depends on a card or a secret that the chooser has not seen. Leave it "
    "out, or show it first with table.show",
}


class Enough(BaseException):
    """Ends a game that has been watched for long enough."""


@dataclass(frozen=True)
class Slip:
    """A fault tells this seat too much, and makes `check` fail. Other slips may be meant."""

    place: tuple[str, int]
    text: str
    trial: int
    faulty_seat: int | None = None


class Twin(Witness):
    """A game that may differ from its trial: in which card is which, in what `blind` does not
    see of dice and picks, or in the public die that is event `turned_die`."""

    def __init__(self, cell: Cell, trial: int, most_choices: int = MOST_CHOICES) -> None:
        super().__init__(cell, trial)
        self.trial, self.most_choices = trial, most_choices
        self.swapped: dict[int, int] = {}
        self.blind = self.turned_die = -1
        self.luck = random.Random(trial)

    def card(self, index: int) -> Card:
        return super().card(self.swapped.get(index, index))

    def _other(self, seats: int) -> bool:
        hidden = self.blind >= 0 and seats and not seats >> self.blind & 1
        return len(self.events) == self.turned_die or bool(hidden and self.luck.random() < 0.5)

    def _number_below(self, n: int, seats: int) -> int:
        result = self.stream.below(n)
        return (result + 1) % n if self._other(seats or self._is_a_die()) else result

    def chance(self, probability: float, seats: int) -> bool:
        is_other = 0 < probability < 1 and self._other(seats or self._is_a_die())
        result = self.stream.chance(probability) != is_other
        self._thrown("Chance says", result, seats)
        return result

    def _is_a_die(self) -> int:
        """Where nobody sees it: a die of the rules, and not the pick of a random player."""
        return 0 if self.events and self.events[-1].kind == "facts" else 1 << 8

    def coin(self, seats: int) -> bool:
        return self.below(2, seats) == 1

    def decide(self, table: Table, seat: int, options: Any, secret: bool, advised: int) -> int:
        if len(self.made_decisions) == self.most_choices:
            raise Enough
        return super().decide(table, seat, options, secret, advised)

    def play(self) -> "Twin":
        with suppress(Enough, TrialFailed):  # the run will report a failure
            play_with(self, self.trial)
        return self

    def seen_by(self, seat: int) -> list[tuple[int, tuple[object, ...]]]:
        """Each event that the seat has noticed: its position, and all that the seat has of it."""
        likeness, found = self.cell.likeness, list[tuple[int, tuple[object, ...]]]()
        for n, event in enumerate(self.events):
            where = (event.kind, event.actor, event.pile is not None and event.pile._number)
            if event.seats >> seat & 1:
                found.append((n, (*where, event.text, [likeness[c._index] for c in event.cards])))
            elif event.kind == "arrives":
                found.append((n, where))
        return found

    def in_the_dark(self, seat: int, until: int) -> "Twin":
        """Not yet played: a game in which all that the seat has not seen by then is dealt anew."""
        known = [event for event in self.events[:until] if event.seats >> seat & 1]
        seen = {card._index for event in known for card in event.cards}
        unseen = [card._index for card in self.pack if card._index not in seen]
        twin = Twin(self.cell, self.trial, self.most_choices)
        twin.blind, twin.luck = seat, random.Random(self.luck.random())
        lots: dict[Pile | None, list[int]] = {None: unseen}
        if self.luck.random() < 0.5:  # A game that first sorts its cards needs them to stay sorted.
            lots = self._by_first_pile(unseen)
        for lot in lots.values():
            twin.swapped |= dict(zip(lot, self.luck.sample(lot, len(lot)), strict=True))
        return twin

    def _by_first_pile(self, cards: list[int]) -> dict[Pile | None, list[int]]:
        """Those that went straight to a hand, or nowhere, are one lot."""
        moves = (event for event in reversed(self.events) if event.kind == "arrives")
        first = {event.cards[0]._index: event.pile for event in moves}
        lots: dict[Pile | None, list[int]] = {}
        for card in cards:
            pile = first.get(card)
            lots.setdefault(pile if pile is not None and pile._owner < 0 else None, []).append(card)
        return lots


class _Inspector(Twin):
    """Finds the slips that one game shows by itself."""

    def __init__(self, cell: Cell, trial: int) -> None:
        super().__init__(cell, trial)
        self.at_choice = self._inspect
        self.slips: list[Slip] = []
        self.known: dict[Card, int] = {}  # the seats that have seen each card
        self.fresh: dict[Pile, int] = {}  # with their owners: those filled since the last pick
        self.covered: set[Pile] = set()  # by a call, and not by default
        self.picked: dict[Card, tuple[str, int]] = {}  # in the open, out of hiding

    def _slip(self, text: str, place: tuple[str, int] | None = None) -> None:
        self.slips.append(Slip(place or users_place(), text, self.trial))

    def _add(self, kind: Any, seats: int, text: str = "", **more: Any) -> None:
        super()._add(kind, seats, text, **more)
        event = self.events[-1]
        if kind == "pick":
            self.fresh.clear()
            hidden = [card for card in event.cards if self.known.get(card) != EVERYONE]
            self.picked = dict.fromkeys(hidden if seats == EVERYONE else (), event.place)
        for card in event.cards if kind != "options" else ():
            self.known[card] = self.known.get(card, 0) | seats

    def arrived(self, pile: Pile, position: int) -> None:
        super().arrived(pile, position)
        self.fresh[pile], place = pile._owner, self.picked.pop(pile._cards[position], None)
        if place and pile._seats != EVERYONE and self.cell.seats > 1 and self._seems_secret(pile):
            self._slip(OPEN_PICK, place)

    def _seems_secret(self, pile: Pile) -> bool:
        """A pile that is face down by default may be a discard pile, unless it was made for this."""
        return bool(pile._seats) or pile in self.covered or pile._line == users_place()[1]

    def exposed(self, pile: Pile, before: int) -> None:
        super().exposed(pile, before)
        if "face_down" in self.cell.source.place(users_place()[1], users_place()[0]):
            self.covered.add(pile)
        just_seen = pile and before != EVERYONE and self.fresh.get(pile) == pile._owner
        if just_seen and before & ~pile._seats & (2**self.cell.seats - 1):
            self._slip(HIDDEN_LATE)

    def _inspect(self, table: Table, seat: int, options: Any) -> None:
        offered = self.events[-2].cards
        for pile in (pile for pile in self.piles if not pile._seats >> seat & 1):
            if any(not self.known.get(c, 0) >> seat & 1 and c in pile._cards for c in offered):
                is_a_hand = pile._owner >= 0 and pile._seats == 1 << pile._owner
                self._slip(PASSED if is_a_hand and self._is_passed(pile) else BLIND_OPTIONS)
        for card in offered:
            self.known[card] = self.known.get(card, 0) | 1 << seat
        if len(self.made_decisions) > 40 and len(self.made_decisions) % 8:
            return
        for path, part in all_parts(variables := users_variables()):
            if _is_out_of_order(part):
                self._slip(PASSED)
            if isinstance(part, list | tuple) and part and all(type(c) is Card for c in part):
                outer = variables[str(path[0])]
                by_seat = (
                    len(path) > 1 and isinstance(outer, list) and len(outer) == self.cell.seats
                )
                is_a_hand = by_seat or any(HAND_NAMES.search(str(step)) for step in path)
                loose = not any(part[0] in pile._cards for pile in self.piles)
                ours = not by_seat or path[1] == seat
                if is_a_hand and ours and loose and not any(map(self.known.get, part)):
                    self._slip(NEVER_SHOWN.format(path[0]))

    def _is_passed(self, pile: Pile) -> bool:
        parts = (part for _, part in all_parts(users_variables()))
        return any(_is_out_of_order(part) and pile in part for part in parts)


def _is_out_of_order(thing: Any) -> bool:
    """Hands, one for each seat, that are no longer seen by the seats at whose places they lie."""
    if not isinstance(thing, list | tuple) or not all(type(part) is Pile for part in thing):
        return False
    seers, places = [pile._seats for pile in thing], [1 << n for n in range(len(thing))]
    as_made = [pile._seats for pile in sorted(thing, key=lambda pile: pile._number)]
    return as_made == places != seers


def _first_difference(game: Twin, twin: Twin, seat: int) -> Happening | None:
    pairs = zip(game.seen_by(seat), twin.seen_by(seat), strict=False)
    for (n, ours), (_, theirs) in pairs:
        if ours != theirs:
            return game.events[n] if ours[0] == theirs[0] else None
    return None


def _leaks(game: Twin) -> Iterator[Slip]:
    """What a seat first notices, when only things that it has not seen were changed."""
    moments = [n for n, event in enumerate(game.events) if event.kind == "options"]
    for at in dict.fromkeys([*moments[:2], *game.luck.sample(moments, min(len(moments), 2))]):
        seat = game.events[at].actor
        twin = game.in_the_dark(seat, at)
        twin.most_choices = moments.index(at) + 1
        event = _first_difference(game, twin.play(), seat)
        if event and (event.kind == "facts" or (event.kind == "options" and not event.cards)):
            yield Slip(event.place, FALSE[event.kind], game.trial, seat)


def _open_roles(game: Twin) -> Iterator[Slip]:
    """A public die before the first choice, which decides what single seats are then told."""
    start = next((n for n, e in enumerate(game.events) if e.kind == "options"), 0)
    dice = [n for n, e in enumerate(game.events[:start]) if e.kind == "die" and e.seats == EVERYONE]
    for at in dice[:4] if game.cell.seats > 1 else ():
        twin, place = Twin(game.cell, game.trial, 1), game.events[at].place
        twin.turned_die = at
        told = [
            [(e.seats, e.text) for e in one.events[:start] if _is_whispered(e)]
            for one in (game, twin.play())
        ]
        if told[0] != told[1] or ROLE_NAMES.search(game.cell.source.place(place[1], place[0])):
            yield Slip(place, OPEN_ROLES, game.trial)


def _is_whispered(event: Happening) -> bool:
    return event.kind == "shown" and event.seats != EVERYONE and not event.cards


def slips_of(cell: Cell, games: int = GAMES) -> list[Slip]:
    """From some random games. Each kind is told once for each line, and that of hands once."""
    cell, found, events = (
        cell.bare,
        dict[object, Slip](),
        0,
    )
    for trial in range(games if cell.shape.chooses else 0):
        (game := _Inspector(cell, trial)).play()
        for slip in (*game.slips, *_leaks(game), *_open_roles(game)):
            once = slip.text == PASSED or slip.text.startswith("`")
            found.setdefault((slip.text, once or slip.place), slip)
        if (events := events + 5 * len(game.events)) > EVENTS_IN_ALL * games // GAMES:
            break
    return list(found.values())


def worded(cell: Cell, slip: Slip) -> str:
    return f"{cell.source.place(slip.place[1], slip.place[0])}\n{slip.text}"
