"""A fishing game: take a card of the same rank, or several that add up to it."""
import itertools
from typing import NamedTuple, Optional
from cardlab.kit import Count
OUTCOMES = {"sweeps": Count(), "taken": Count()}

class Move(NamedTuple):
    card: object
    catch: tuple = ()
    def worth(self):
        return len(self.catch) + 3 * any(c.name == "7d" for c in self.catch)

def moves(card, floor) -> list[Move]:
    sets = itertools.chain.from_iterable(itertools.combinations(floor, n) for n in range(1, 4))
    return [Move(card, s) for s in sets if sum(c.rank for c in s) == card.rank] or [Move(card)]

def play(table, rules, out):
    stock = table.deck()
    floor, piles = [stock.draw() for _ in range(4)], ([], [])
    while stock:
        hands = [list(h) for h in stock.deal(2, 3)]
        for _, seat in itertools.product(range(3), range(2)):
            card, catch = max((m for c in hands[seat] for m in moves(c, floor)), key=Move.worth)
            hands[seat].remove(card)
            if catch:
                floor[:] = [c for c in floor if c not in catch]
                piles[seat].extend([card, *catch])
                out.sweeps += not floor
            else:
                floor.append(card)
    out.taken = len(piles[0])
