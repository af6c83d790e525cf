"""A cribbage hand's count."""
from collections import Counter
from itertools import combinations
from math import comb, prod
from cardlab.kit import Count
OUTCOMES = {"points": Count()}

def play(table, rules, out):
    *hand, starter = cards = table.deck()[:5]
    counts = Counter(c.rank for c in cards)
    out.points += 2 * sum(sum(min(c.rank, 10) for c in part) == 15 for n in range(2, 6) for part in combinations(cards, n))
    out.points += sum(2 * comb(n, 2) for n in counts.values())
    for length in 5, 4, 3:
        if ways := sum(prod(counts[r] for r in range(low, low + length)) for low in counts):
            out.points += length * ways
            break
    if all(c.suit == hand[0].suit for c in hand):
        out.points += 4 + (starter.suit == hand[0].suit)
    out.points += any((c.rank, c.suit) == (11, starter.suit) for c in hand)
