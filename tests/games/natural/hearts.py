"""Hearts, with players who duck."""
from __future__ import annotations
from dataclasses import dataclass, field
from operator import attrgetter
from cardlab.kit import Count
OUTCOMES = {"worst": Count()}
ORDER = "23456789TJQKA"

def height(card):
    return ORDER.index(card.name[:-1].replace("10", "T"))

@dataclass(slots=True)
class Seat:
    hand: list
    taken: list = field(default_factory=list)

    @property
    def points(self) -> int:
        return sum(13 if c.name == "Qs" else c.suit == "hearts" for c in self.taken)

    def lay(self, trick):
        follow = [c for c in self.hand if trick and c.suit == trick[0].suit]
        card = min(follow, key=height) if follow else sorted(self.hand, key=height)[-1 if trick else 0]
        self.hand.remove(card)
        return card

def play(table, rules, out):
    seats = [Seat(list(hand)) for hand in table.deck().deal(4)]
    lead = next(n for n, s in enumerate(seats) if any(str(c) == "2c" for c in s.hand))
    while seats[0].hand:
        trick = []
        for seat in seats[lead:] + seats[:lead]:
            trick.append(seat.lay(trick))
        lead = (lead + max((height(c), n) for n, c in enumerate(trick) if c.suit == trick[0].suit)[1]) % 4
        seats[lead].taken += trick
    out.worst = max(seats, key=attrgetter("points")).points
