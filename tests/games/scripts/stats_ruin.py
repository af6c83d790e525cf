"""A gambler's ruin with uneven stakes."""

import random
import statistics

import numpy as np

from cardlab.kit import Amount, Count, Real, YesNo

OPTIONS = {"p": Real(0.48, 0, 1)}
OUTCOMES = {"ruined": YesNo("ruin"), "hands": Count("hands"), "usual": Amount("the mean purse")}


def play(table, rules, out):
    purse, history = 10, []
    while 0 < purse < 20:
        stake = min(purse, np.random.choice([1, 2], p=[0.75, 0.25]))
        purse += stake if random.uniform(0, 1) < rules.p else -stake
        history.append(purse)
    out.ruined, out.hands, out.usual = purse <= 0, len(history), statistics.mean(history)
