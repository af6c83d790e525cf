"""What happens in a game, and what each seat has of it. That is its observation history."""

from enum import Enum, auto

from cardlab.sims.compiler.records import Array, Record
from cardlab.sims.compiler.stdlib.primitives import number_of
from cardlab.sims.engine.atoms import NO_CARD, AtomKind, atom_key
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import EVERYONE

NO_PILE = NO_SLOT = -1
PICKED_SO_FAR = 1  # the path of the fact that says that a choice of several goes on
UNSEEN = 0  # in place of the key of an event


class EventKind(Enum):
    """Each comment names the fields that the kind has, beside `seats` and `line`."""

    SHUFFLE = auto()  # pile, size, and its first slot or NO_SLOT
    SETTLED = auto()  # slot, card. Nobody sees this
    ARRIVES = auto()  # pile, card. All see that a card arrives
    LEAVES = auto()  # pile, card. All see that a card leaves
    SHOWN = auto()  # pile or NO_PILE, card
    OFFERED = auto()  # card: an option that lies in none of the chooser's own piles
    VALUE = auto()  # atom, key as its path, value: a part of what is shown
    DIE = auto()  # value from 0, size as its lowest face, probability
    CHOICE = auto()  # actor, key as a hash of the piles' sizes, value as a hash of the scores
    OPTIONS = auto()  # actor, key as their hash, size
    PICKED = auto()  # actor, key, its first card if it has one, value as its position
    FACT = auto()  # as VALUE. It is a claim about what the next chooser knows, and no evidence
    PART = auto()  # as VALUE: a part of the pick before it, for those who have seen that


class Event(Record):
    kind: EventKind
    seats: int  # those that see it, as bits
    line: int
    card: int  # or NO_CARD
    actor: int
    pile: int
    size: int
    slot: int
    atom: AtomKind
    key: int
    value: int
    probability: float

    def is_seen_by(self, seat: int) -> bool:
        return self.seats & (1 << seat) != 0

    @property
    def is_public(self) -> bool:
        return self.seats == EVERYONE

    @property
    def is_move(self) -> bool:
        return self.kind is EventKind.ARRIVES or self.kind is EventKind.LEAVES

    @property
    def has_card(self) -> bool:
        return self.card != NO_CARD

    def key_for(self, seat: int, classes: Array[int]) -> int:
        """All that the seat has of it, or UNSEEN.

        The line, a die's odds and the scores are no part of that, since they can give a secret away.
        """
        if not self.is_seen_by(seat):
            return self.key_for_others()
        kind = self.kind
        if kind is EventKind.SHUFFLE:
            content = blend(self.pile, self.size)
        elif kind is EventKind.VALUE:
            content = atom_key(self.atom, 0, self.value, classes)
        elif kind is EventKind.DIE:
            content = self.size + self.value
        elif kind is EventKind.CHOICE or kind is EventKind.OPTIONS or kind is EventKind.PICKED:
            content = self.key + self.actor
        else:
            content = blend(self.pile, classes[self.card])
        return blend(number_of(kind) * (EVERYONE + 1) + self.seats, content) | 1

    def key_for_others(self) -> int:
        """For a seat that does not see it."""
        return blend(-number_of(self.kind), self.pile) | 1 if self.is_move else UNSEEN

    def fact_key(self, classes: Array[int]) -> int:
        return atom_key(self.atom, self.key, self.value, classes)
