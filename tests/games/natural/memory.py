"""Memory, by a player who forgets nothing."""
import numpy as np
from cardlab.kit import Count
OUTCOMES = {"turns": Count(), "most_known": Count()}

def play(table, rules, out):
    unseen, known = table.deck(), {}
    pairs = np.zeros(14, dtype=int)
    while unseen:
        out.turns += 1
        first = unseen.draw()
        second = known.pop(first.rank, None) or unseen.draw()
        if first.rank == second.rank:
            pairs[first.rank] += 1
            continue
        known[first.rank] = first
        if second.rank in known:
            del known[second.rank]
            pairs[second.rank] += 1
            out.turns += 1
        else:
            known[second.rank] = second
        out.most_known = max(out.most_known, len(known))
    assert pairs.sum() == 26
