"""The matching problem, and the place of the first ace. Right: 0.6321, a mean of 1, and 10.6."""

import numpy as np

from cardlab.kit import Count, Whole, YesNo

OPTIONS = {"n": Whole(13, 1, 100)}
OUTCOMES = {"any_match": YesNo("a match"), "matches": Count("matches"), "ace": Count("first ace")}
np.random.seed(1)
cards = np.array([1] * 4 + [0] * 48)


def play(table, rules, out):
    order = np.random.permutation(rules.n)
    out.matches = (order == np.arange(rules.n)).sum()
    out.any_match = out.matches > 0
    np.random.shuffle(cards)
    out.ace = np.where(cards == 1)[0][0] + 1
