"""The deadwood of a gin rummy hand."""
from itertools import combinations, groupby, pairwise
from cardlab.kit import Count
OUTCOMES = {"deadwood": Count()}

def melds(hand):
    for size in (3, 4):
        for cards in combinations(sorted(hand, key=lambda c: c.rank), size):
            if len({c.rank for c in cards}) == 1:
                yield frozenset(cards)
            elif len({c.suit for c in cards}) == 1 and all(b.rank - a.rank == 1 for a, b in pairwise(cards)):
                yield frozenset(cards)

def play(table, rules, out):
    hand = table.deck()[:10]
    found, least = list(melds(hand)), 1000
    def search(left, start=0):
        nonlocal least
        least = min(least, sum(min(c.rank, 10) for c in left))
        for n in range(start, len(found)):
            if found[n] <= left:
                search(left - found[n], n + 1)
    search(set(hand))
    out.deadwood = least
