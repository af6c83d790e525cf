"""What a solver has found, as a strategy that can be played, stored and reported."""

import numpy as np

from cardlab.sims.agents.strategies import Recipe, Strategy
from cardlab.sims.engine.port import HORIZON
from cardlab.sims.solvers.best.describing import Describer
from cardlab.sims.solvers.best.relation import first_team
from cardlab.sims.solvers.best.solving import Found, Solver, positions_of

MOST_MISTAKES = 5


def _automaton(found: Found) -> dict[str, np.ndarray]:
    """The arrays of a `Solution`. In a tree, an option for each seat's start comes first."""
    built, positions = found.built, positions_of(found.built)
    shares, firsts = np.array([stage.shares for stage in found.stages]), positions["first_option"]
    if found.is_shared:
        arcs = built.arcs.numpy(built.link_count)
        labels, targets = arcs["label"], arcs["target"]
        first_ways = np.append(built.actions.numpy(built.action_count)["first_edge"], len(arcs))
    else:
        shares, firsts = np.insert(shares, 0, 1.0, axis=1), firsts + 1
        sources = np.where(positions["parent"] > 0, positions["parent"] + 1, positions["seat"])
        targets = np.argsort(sources, kind="stable")
        labels = positions["label"][targets]
        first_ways = np.searchsorted(sources[targets], np.arange(shares.shape[1] + 1))
    return {
        "seats": positions["seat"].astype(np.int8),
        "limits": positions["limit"][positions["seat"] == HORIZON],
        "first_options": firsts.astype(np.int32),
        "first_ways": first_ways.astype(np.int32),
        "labels": built.labels.numpy(built.label_places.count).copy(),
        "way_labels": labels.astype(np.int32),
        "targets": targets.astype(np.int32),
        "shares": shares,
        "stage_starts": np.array([stage.steps for stage in found.stages], np.int64),
    }


def _costliest(
    describer: Describer, advised: np.ndarray, costs: np.ndarray
) -> list[dict[str, object]]:
    """Positions that are one situation, and get one piece of advice, are one mistake."""
    positions = describer.choices
    keys = np.column_stack([describer.situations, advised[positions]])
    _, firsts, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    totals, rows = np.bincount(groups.ravel(), costs[positions]), []
    for group in np.argsort(-totals, kind="stable")[:MOST_MISTAKES].tolist():
        if totals[group] > 1e-9 * totals.max(initial=1e-3):
            position = int(positions[firsts[group]])
            options, pick = describer.options(position), advised[position]
            played = {
                "rule_plays": options[pick] if pick >= 0 else "any",
                "cost": float(totals[group]),
            }
            rows.append(describer.row(position) | played)
    return rows


def solve(recipe: Recipe) -> Strategy:
    cell = recipe.cell
    found = Solver(cell).solve()
    describer = Describer(cell, found)
    about = {
        "done": 1,
        "is_shared": found.is_shared,
        "among_several": found.is_shared and found.built.among_several,
        "are_rivals": min(found.sides.signs) < 0,
        "team": [0] if cell.wants_wins else first_team(cell),
        "method": found.method,
        "result": "wins" if cell.wants_wins else "score",
        "values": found.sides.values(found.value),
        "exact": found.is_exact,
        "bounds": list(found.bounds),
        "exploitability": max(0.0, (found.bounds[1] - found.bounds[0]) / 2),
        "information_sets": len(describer.representatives),
        "minds_the_cap": len(found.stages) > 1,
        "exploitable": found.exploitable,
        "unjudged": [
            n for n in ("random", *cell.shape.rules_of_thumb) if n not in found.exploitable
        ],
        "mistakes": {rule: _costliest(describer, *one) for rule, one in found.mistakes.items()},
        "strategy": [describer.row(position) for position in describer.shown()],
    }
    return Strategy(recipe.key, _automaton(found), about)
