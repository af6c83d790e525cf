"""A summary of the events of one game, so that no decision has to read them all again.

Each entry has the seats that saw it, as bits, and a seat's features come from those alone.
"""

from typing import NamedTuple

from cardlab.sims.agents.network.model import FIRST_NUMBER, Layout, means_card, means_number
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.atoms import NO_CARD, AtomKind
from cardlab.sims.engine.events import NO_PILE, PICKED_SO_FAR, Event, EventKind
from cardlab.sims.engine.state import State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

MOST_ENTRIES, MOST_RECENT, MOST_NOTES, MOST_PARTS = 256, 10, 96, 8
OLDEST_SHOW = 2  # of one line. What came before lives on in the links.
NOBODY = NO_PLACE = -1


class Pick(NamedTuple):
    """Or a card that was shown, whose actor is NOBODY."""

    seats: int
    actor: int
    line: int
    meaning: int
    key: int
    times: int


class PickedNumber(NamedTuple):
    seats: int
    actor: int
    line: int
    number: int


class Note(NamedTuple):
    """A part of a fact, or of what was shown, or a die."""

    seats: int
    line: int
    kind: AtomKind
    path: int  # for an item of a list, that of the list
    place: int  # in that list, or NO_PLACE
    length: int  # of that list
    value: int
    row: int  # the place of that list in a list of lists, or NO_PLACE
    rows: int
    age: int  # how often its line has shown something since


class Link(NamedTuple):
    """How often something was shown after a pick that named a seat, such as a team that failed."""

    seats: int
    named: int
    shown: int
    times: int


class Cursor:
    """In a list whose items are coming."""

    def __init__(self) -> None:
        self.path = self.length = self.place = 0

    def expects(self, path: int) -> bool:
        return self.place < self.length and path == blend(self.path, self.place)

    def move_to(self, path: int, length: int, place: int) -> None:
        self.path, self.length, self.place = path, length, place


class Memory:
    def __init__(self) -> None:
        self.tallies: list[Pick] = []
        self.recent: list[Pick] = []
        self.numbers: list[PickedNumber] = []  # the last of each seat in each line
        self.shown: list[Note] = []
        self.facts: list[Note] = []
        self.links: list[Link] = []
        self.named: list[int] = []  # the seats that the latest open pick may have named
        self.chosen: list[int] = []  # the meanings of the picks so far, in a choice of several
        self.turns = [0] * MAX_SEATS  # each seat's picks so far
        self.outer, self.inner = Cursor(), Cursor()  # a list of lists, and the list in hand
        self.last = Pick(0, NOBODY, 0, NO_CARD, 0, 0)
        self.facts_are_old = False

    def clear(self) -> None:
        self.tallies.clear()
        self.recent.clear()
        self.numbers.clear()
        self.shown.clear()
        self.facts.clear()
        self.links.clear()
        self.named.clear()
        self.chosen.clear()
        self.outer.length = self.inner.length = 0
        for seat in range(MAX_SEATS):
            self.turns[seat] = 0

    def become(self, other: "Memory", seat: int) -> None:
        """The part of the other that this seat has seen, at one of its own choices."""
        self.clear()
        self.tallies.extend(pick for pick in other.tallies if pick.seats & (1 << seat))
        self.recent.extend(pick for pick in other.recent if pick.seats & (1 << seat))
        self.numbers.extend(pick for pick in other.numbers if pick.seats & (1 << seat))
        self.shown.extend(note for note in other.shown if note.seats & (1 << seat))
        self.links.extend(link for link in other.links if link.seats & (1 << seat))
        self.named.extend(other.named)
        self.facts.extend(other.facts)
        self.chosen.extend(other.chosen)
        self.facts_are_old = False
        for n in range(MAX_SEATS):
            self.turns[n] = other.turns[n]

    @outlined
    def hear(self, state: State, layout: Layout) -> None:
        """The events since the last pick."""
        for event in state.events():
            kind, seats = event.kind, event.seats
            if kind is EventKind.PICKED:
                card = state.classes[event.card] if event.has_card else NO_CARD
                meaning = layout.meanings.get(event.key) if card == NO_CARD else card
                self._picked(event, meaning, state.seats)
            elif kind is EventKind.CHOICE:
                self._drop_old_facts()
            elif kind is EventKind.PART:
                self._part(event, state)
            elif kind is EventKind.SHOWN and event.pile == NO_PILE:
                card = state.classes[event.card]
                self._remember(Pick(seats, NOBODY, event.line, card, card, 1))
            elif kind is EventKind.FACT:
                self._fact(event)
            elif kind is EventKind.DIE and seats:
                self._age(seats, event.line, 0)
                self._note(self.shown, seats, event, AtomKind.NUMBER, event.line)
            elif kind is EventKind.VALUE and seats:
                self._value(event)

    def _drop_old_facts(self) -> None:
        if self.facts_are_old:
            self.facts.clear()
            self.chosen.clear()
            self.facts_are_old = False

    def _fact(self, event: Event) -> None:
        if event.key == PICKED_SO_FAR:
            self.facts_are_old = False
            self.chosen.append(self.last.meaning)
        else:
            self._drop_old_facts()
            self._note(self.facts, EVERYONE, event, event.atom, event.key)

    def _value(self, event: Event) -> None:
        if event.key == event.line:  # The path of a whole thing is its line.
            self._age(event.seats, event.line, OLDEST_SHOW)
            for seat in self.named if event.atom is not AtomKind.LENGTH else ():
                self._link(event.seats, seat, blend(event.line, event.value))
        self._note(self.shown, event.seats, event, event.atom, event.key)

    def _link(self, seats: int, named: int, shown: int) -> None:
        for at, old in enumerate(self.links):
            if (old.seats, old.named, old.shown) == (seats, named, shown):
                self.links[at] = Link(seats, named, shown, old.times + 1)
                return
        if len(self.links) < MOST_NOTES:
            self.links.append(Link(seats, named, shown, 1))

    def _note(self, notes: list[Note], seats: int, event: Event, kind: AtomKind, path: int) -> None:
        outer, inner = self.outer, self.inner
        is_row = kind is AtomKind.LENGTH and (inner.expects(path) or outer.expects(path))
        if is_row and inner.expects(path):
            outer.move_to(inner.path, inner.length, inner.place)
        if is_row:
            outer.place += 1
        elif not inner.expects(path):
            outer.length = 0
        where, place, length, row = path, NO_PLACE, 0, NO_PLACE
        if outer.length:
            where, row = outer.path, outer.place - 1
        if kind is not AtomKind.LENGTH and inner.expects(path):
            where, place, length = (
                outer.path if outer.length else inner.path,
                inner.place,
                inner.length,
            )
            inner.place += 1
        if len(notes) < MOST_NOTES:
            notes.append(
                Note(
                    seats, event.line, kind, where, place, length, event.value, row, outer.length, 0
                )
            )
        if kind is AtomKind.LENGTH:
            inner.move_to(path, event.value, 0)

    def _age(self, seats: int, line: int, oldest: int) -> None:
        kept = 0
        for note in self.shown:
            age = note.age + 1 if note.seats == seats and note.line == line else note.age
            if age == note.age or age <= oldest:
                seen, at, kind, path, place, length, value, row, rows, _ = note
                self.shown[kept] = Note(seen, at, kind, path, place, length, value, row, rows, age)
                kept += 1
        del self.shown[kept:]

    def _picked(self, event: Event, meaning: int, seats: int) -> None:
        self.facts_are_old = True
        self.turns[event.actor] += 1
        key = meaning if means_card(meaning) else event.key
        self.last = Pick(event.seats, event.actor, event.line, meaning, key, 1)
        self._remember(self.last)
        if event.is_public:
            self.named.clear()
        if means_number(meaning):
            number = meaning - FIRST_NUMBER
            self._keep_number(PickedNumber(event.seats, event.actor, event.line, number))
            if event.is_public and 0 <= number < seats:
                self.named.append(number)

    def _part(self, event: Event, state: State) -> None:
        may_be_seat = event.atom is AtomKind.NUMBER and 0 <= event.value < state.seats
        if may_be_seat and self.last.seats == EVERYONE and len(self.named) < MOST_PARTS:
            self.named.append(event.value)

    def _remember(self, new: Pick) -> None:
        if len(self.recent) == MOST_RECENT:
            del self.recent[0]
        self.recent.append(new)
        seats, actor, line, meaning, key, _ = new
        for at, old in enumerate(self.tallies):
            if (old.key, old.actor, old.line, old.seats) == (key, actor, line, seats):
                self.tallies[at] = Pick(seats, actor, line, meaning, key, old.times + 1)
                return
        if len(self.tallies) < MOST_ENTRIES:
            self.tallies.append(new)

    def _keep_number(self, new: PickedNumber) -> None:
        for at, old in enumerate(self.numbers):
            if (old.seats, old.actor, old.line) == (new.seats, new.actor, new.line):
                self.numbers[at] = new
                return
        self.numbers.append(new)
