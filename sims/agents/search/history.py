"""One seat's observation history, and the determinization that it has found for it so far."""

from enum import Enum, auto
from typing import NamedTuple

from cardlab.sims.agents.maths import Dice
from cardlab.sims.engine.atoms import NO_CARD
from cardlab.sims.engine.events import Event, EventKind
from cardlab.sims.engine.port import MAX_EVENTS, ChanceRecord, Knowledge
from cardlab.sims.engine.state import State
from cardlab.sims.kit.pile import MAX_SEATS

NO_PICK = -1


class Move(Enum):
    """Of the sampler's Markov chain."""

    ALL_ANEW = auto()
    UNSEEN_ANEW = auto()
    SWAP_UNSEEN = auto()
    SWAP_ANY = auto()
    ONE_SECRET = auto()


class Sighting(NamedTuple):
    """An event, as the seat had it."""

    key: int
    face: int  # the class of its card, or NO_CARD
    pick: int  # the key of its pick, or NO_PICK
    line: int  # only for an audit of the hints


class History:
    """This is all that a searching seat ever gets of the real game."""

    def __init__(self, seat: int, record: ChanceRecord) -> None:
        self.seat, self.record = seat, record
        self.sightings: list[Sighting] = []
        self.forgiven: list[bool] = []  # picks that no deal could explain by their seat's rule
        self.shuffles: list[int] = []  # the first slot of each that may still be dealt anew
        self.slots = self.known_dice = self.hidden_dice = 0  # the lengths of the record
        # Replays of a long game begin at a copy, and all that was settled before it stays.
        self.base = self.base_slots = self.base_hidden = self.base_pick = self.span = 0
        self.base_secrets = [0] * MAX_SEATS
        self.settled: list[int] = []  # the slots that were looked at since the base
        self.gains, self.tries = [0.0] * len(Move), [0.0] * len(Move)
        self.has_secrets = False  # whether it has seen what not all have

    def clear(self) -> None:
        self.sightings.clear()
        self.forgiven.clear()
        self.shuffles.clear()
        self.settled.clear()
        self.has_secrets = False
        self.slots = self.known_dice = self.hidden_dice = 0
        self.base = self.base_slots = self.base_hidden = self.base_pick = self.span = 0
        for move in range(len(Move)):
            self.gains[move] = self.tries[move] = 0.0

    def face_at(self, place: int) -> int:
        return self.sightings[place].face if place < len(self.sightings) else NO_CARD

    def add(self, state: State, dice: Dice, event: Event, sees: bool) -> None:
        key = event.key_for(self.seat, state.classes) if sees else event.key_for_others()
        if not key:
            return
        kind = event.kind
        slots = self.slots + (event.size if kind is EventKind.SHUFFLE else 0)
        if max(len(self.sightings), slots) >= MAX_EVENTS:
            raise MemoryError
        is_of_a_choice = kind in (EventKind.CHOICE, EventKind.OPTIONS, EventKind.PICKED)
        if sees and not event.is_public and not is_of_a_choice:
            self.has_secrets = True
        face = state.classes[event.card] if sees and event.has_card else NO_CARD
        pick = event.key if kind is EventKind.PICKED else NO_PICK
        self.sightings.append(Sighting(key, face, pick, event.line))
        self.forgiven.append(False)
        if kind is EventKind.DIE:
            self.record.known_dice[self.known_dice] = event.size + event.value
            self.known_dice += 1
        elif kind is EventKind.SHUFFLE:
            self._add_shuffle(event.size, dice)

    def _add_shuffle(self, size: int, dice: Dice) -> None:
        slots, first = self.record.slots, self.slots
        self.shuffles.append(first)
        self.slots += size
        for slot in range(first, first + size):
            other = first + dice.below(slot - first + 1)
            slots[slot].order = slots[other].order
            slots[other].order = slot
            slots[slot].first, slots[slot].knowledge = first, Knowledge.FREE
