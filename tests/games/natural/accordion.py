"""Accordion, and a long game of solitaire dice that makes a list at every throw."""
from functools import lru_cache
from cardlab.kit import Count, Whole
OPTIONS = {"throws": Whole(10, 0, 5_000_000)}
OUTCOMES = {"piles": Count(), "triples": Count()}

@lru_cache(maxsize=None)
def jumps(place):
    return tuple(step for step in (3, 1) if step <= place)

def play(table, rules, out):
    row, place = [[card] for card in table.deck()], 1
    while place < len(row):
        for step in jumps(place):
            a, b = row[place][-1], row[place - step][-1]
            if a.rank == b.rank or a.suit == b.suit:
                row[place - step] += row.pop(place)
                place = 1
                break
        else:
            place += 1
    out.piles = len(row)
    for _ in range(rules.throws):
        dice = sorted(table.roll(6) for _ in range(3))
        out.triples += len(set(dice)) == 1
