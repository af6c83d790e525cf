"""A full house by NumPy's generator. Right: 0.00144, and a pair 0.4226."""

import numpy as np

from cardlab.kit import YesNo

OUTCOMES = {"full": YesNo("a full house"), "pair": YesNo("one pair")}
rng = np.random.default_rng(2024)
deck = np.repeat(np.arange(13), 4)


def play(table, rules, out):
    hand = rng.choice(deck, size=5, replace=False)
    _, counts = np.unique(hand, return_counts=True)
    out.full = sorted(counts) == [2, 3]
    out.pair = np.sum(counts == 2) == 1 and counts.max() == 2
