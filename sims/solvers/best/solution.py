"""What a solver has found, as a strategy that can be played, stored and reported."""

import numpy as np

from cardlab.sims.agents.strategies import Recipe, Strategy
from cardlab.sims.solvers.best import positions as g
from cardlab.sims.solvers.best.solving import Found, Solver

MOST_ROWS, MOST_MISTAKES = 3000, 5


def _rows_shown(found: Found, choices: np.ndarray) -> np.ndarray:
    """Of a large table, the slices in which the facts that come second and later are least."""
    built = found.built
    if len(choices) <= MOST_ROWS or not found.by_facts:
        return choices[:MOST_ROWS]
    starts = built.nodes[choices, g.FIRST_WORD]
    sizes = np.diff(np.append(built.nodes[:, g.FIRST_WORD], len(built.words)))[choices] // 3
    keep = built.nodes[choices, g.SEAT] == built.nodes[choices[0], g.SEAT]
    for fact in [*range(3, sizes.max()), 1, 2]:
        if keep.sum() > 2 * MOST_ROWS:
            values = np.where(
                sizes > fact,
                built.words[np.minimum(starts + 3 * fact + 2, len(built.words) - 1)],
                0,
            )
            keep &= values == values[keep].min()
    return choices[keep][: 2 * MOST_ROWS]


def solve(recipe: Recipe) -> Strategy:
    found = (solver := Solver(recipe.cell)).solve()
    built, counts = found.built, np.diff(found.built.firsts)
    choices = np.flatnonzero(counts > 1)
    order = choices[np.argsort(built.nodes[choices, g.KEY])]
    mistakes = {
        rule: [
            (row := solver.row(found, node))
            | {
                "rule_plays": row["options"][advised[node]] if advised[node] >= 0 else "any",
                "cost": float(costs[node]),
            }
            for node in np.argsort(-costs, kind="stable")[:MOST_MISTAKES].tolist()
            if costs[node] > 1e-9
        ]
        for rule, (advised, costs) in found.mistakes.items()
    }
    about = {
        "done": 1,
        "by_facts": found.by_facts,
        "method": found.method,
        "result": "wins" if recipe.cell.wants_wins else "score",
        "values": [found.value, solver.constant + solver.sign * found.value][: recipe.cell.seats],
        "exact": bool(found.is_exact),
        "exploitability": found.exploitability,
        "information_sets": len(choices),
        "exploitable": found.exploitable,
        "mistakes": mistakes,
        "strategy": [solver.row(found, node) for node in _rows_shown(found, choices).tolist()],
    }
    arrays = {
        "keys": built.nodes[order, g.KEY],
        "firsts": built.firsts[order],
        "chances": found.shares,
    }
    return Strategy(recipe.key, arrays, about)
