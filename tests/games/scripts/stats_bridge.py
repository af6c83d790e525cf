"""High-card points and voids at bridge. Right: a mean of 10, and a void in 5.1% of hands."""

import numpy as np
from numpy.random import default_rng

from cardlab.kit import Count, YesNo

OUTCOMES = {"points": Count("high-card points"), "void": YesNo("a void")}
HCP = np.array([0] * 9 + [1, 2, 3, 4])


def play(table, rules, out):
    rng = default_rng()
    hand = rng.permutation(52)[:13]
    out.points = int(HCP[hand % 13].sum())
    out.void = np.any(np.bincount(hand // 13, minlength=4) == 0)
