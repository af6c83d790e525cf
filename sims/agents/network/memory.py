"""A summary of the events of one game, so that no decision has to read them all again.

Each entry has the seats that saw it, as bits, and a seat's features come from those alone.
"""

from typing import NamedTuple

from cardlab.sims.agents.network.model import FIRST_NUMBER, Model, means_card, means_number
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.atoms import NO_CARD, AtomKind
from cardlab.sims.engine.events import NO_PILE, Event, EventKind
from cardlab.sims.engine.state import State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

MOST_ENTRIES, MOST_RECENT, MOST_NOTES, LONGEST_LIST = 256, 10, 96, 255
NOBODY = NO_PLACE = -1


class Pick(NamedTuple):
    """Or a card that was shown, whose actor is NOBODY."""

    seats: int
    actor: int
    line: int
    card: int  # its class, or NO_CARD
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


class Memory:
    def __init__(self) -> None:
        self.tallies: list[Pick] = []
        self.recent: list[Pick] = []
        self.numbers: list[PickedNumber] = []  # the last of each seat in each line
        self.shown: list[Note] = []  # the latest of each line
        self.facts: list[Note] = []
        self.turns = [0] * MAX_SEATS  # each seat's picks so far
        self.parent = self.length = self.place = 0  # of the list whose items are coming

    def clear(self) -> None:
        self.tallies.clear()
        self.recent.clear()
        self.numbers.clear()
        self.shown.clear()
        self.facts.clear()
        self.length = 0
        for seat in range(MAX_SEATS):
            self.turns[seat] = 0

    def become(self, other: "Memory", seat: int) -> None:
        """The part of the other that this seat has seen."""
        self.clear()
        self.tallies.extend(pick for pick in other.tallies if pick.seats & (1 << seat))
        self.recent.extend(pick for pick in other.recent if pick.seats & (1 << seat))
        self.numbers.extend(pick for pick in other.numbers if pick.seats & (1 << seat))
        self.shown.extend(note for note in other.shown if note.seats & (1 << seat))
        for n in range(MAX_SEATS):
            self.turns[n] = other.turns[n]

    @outlined
    def hear(self, state: State, model: Model) -> None:
        """The events since the last pick."""
        for event in state.events():
            kind, seats, line = event.kind, event.seats, event.line
            if kind is EventKind.PICKED:
                self.facts.clear()
                self.turns[event.actor] += 1
                if event.has_card:
                    self._picked(event, event.actor, state.classes[event.card])
                else:
                    self._picked(event, event.actor, model.meanings.get(event.key))
            elif kind is EventKind.SHOWN and event.pile == NO_PILE:
                self._picked(event, NOBODY, state.classes[event.card])
            elif kind is EventKind.FACT:
                self._note(self.facts, EVERYONE, event, event.atom, event.key)
            elif kind is EventKind.DIE and seats:
                self._forget(seats, line)
                self._note(self.shown, seats, event, AtomKind.NUMBER, line)
            elif kind is EventKind.VALUE and seats:
                if event.key == line:  # The path of a whole thing is its line.
                    self._forget(seats, line)
                self._note(self.shown, seats, event, event.atom, event.key)

    def _note(self, notes: list[Note], seats: int, event: Event, kind: AtomKind, path: int) -> None:
        is_item = self.place < self.length and path == blend(self.parent, self.place)
        if len(notes) < MOST_NOTES:
            if is_item and self.length <= LONGEST_LIST:
                where = (self.parent, self.place, self.length)
            else:
                where = (path, NO_PLACE, 0)
            notes.append(Note(seats, event.line, kind, *where, event.value))
        if is_item:
            self.place += 1
        if kind is AtomKind.LENGTH:
            self.parent, self.length, self.place = path, event.value, 0

    def _forget(self, seats: int, line: int) -> None:
        kept = 0
        for note in self.shown:
            if note.seats != seats or note.line != line:
                self.shown[kept] = note
                kept += 1
        del self.shown[kept:]

    def _picked(self, event: Event, actor: int, meaning: int) -> None:
        card, key = (meaning, meaning) if means_card(meaning) else (NO_CARD, event.key)
        seats, line = event.seats, event.line
        if len(self.recent) == MOST_RECENT:
            del self.recent[0]
        self.recent.append(Pick(seats, actor, line, card, key, 1))
        if means_number(meaning):
            self._keep_number(PickedNumber(seats, actor, line, meaning - FIRST_NUMBER))
        for at, old in enumerate(self.tallies):
            if (old.key, old.actor, old.line, old.seats) == (key, actor, line, seats):
                self.tallies[at] = Pick(seats, actor, line, card, key, old.times + 1)
                return
        if len(self.tallies) < MOST_ENTRIES:
            self.tallies.append(Pick(seats, actor, line, card, key, 1))

    def _keep_number(self, new: PickedNumber) -> None:
        for at, old in enumerate(self.numbers):
            if (old.seats, old.actor, old.line) == (new.seats, new.actor, new.line):
                self.numbers[at] = new
                return
        self.numbers.append(new)
