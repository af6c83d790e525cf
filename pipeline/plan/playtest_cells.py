"""The cells of a playtest. Their budgets count work and not seconds, so any machine plays the same."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from cardlab.pipeline.plan.plan import Point
from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.engine.trial import play_rules
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.bots import Bots, read_bots
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.chunk import kernels_of

LADDER = ("random", "mcts:8", "mcts:32", "mcts:128")
USUAL, STRONG, PEEK, FLAT = LADDER[2], LADDER[3], "peek:32", "flat:32"
WORK = 4e8  # decisions in playouts, for an effort of 1
PROBES, PLAIN_COST, FEWEST_GAMES, MOST_GAMES = 24, 200, 30, 200_000
Match = tuple[str, str]  # a guest, and the players at the other seats


@dataclass(frozen=True)
class Shape:
    """What some random games show."""

    decisions: float
    shares: bool  # whether each seat plays for itself, against others

    @staticmethod
    @lru_cache(maxsize=1)  # each want of a setting asks for it
    def of(cell: Cell) -> "Shape":
        cell = replace(cell, bots=Bots(), seed=0, shared_key=None)
        tables = [Table(cell, PlainDealer(cell, trial)) for trial in range(PROBES)]
        for table in tables:
            with suppress(Exception):  # the run will report it
                play_rules(table)
        by_seat = [[tuple(t._scores[s : s + 1]) for t in tables] for s in range(cell.seats)]
        partners = any(by_seat.count(one) > 1 and len(set(one)) > 1 for one in by_seat)
        decisions = sum(table._transcript.decisions for table in tables) / PROBES
        return Shape(max(decisions, 6), cell.seats > 1 and not partners)


def searchable(cell: Cell) -> bool:
    return cell.chooses and cell.scores


def among_equals(cell: Cell) -> Cell:
    """With the usual searching player in every seat, unless `bots` names others."""
    bots = read_bots(USUAL) if searchable(cell) and cell.bots == Bots() else cell.bots
    return replace(cell, bots=bots, scored=cell.scores, diary=cell.scores)


def match(cell: Cell, guest: str, hosts: str) -> Cell:
    visitor, others = (read_bots(name, cell.rules_of_thumb) for name in (guest, hosts))
    return replace(cell, bots=others, guest=visitor, scored=True)


def _matches(cell: Cell, shape: Shape) -> dict[Match, float]:
    """Each with its share of the work."""
    players = ["random", *cell.rules_of_thumb, FLAT, USUAL, PEEK]
    found = dict.fromkeys(
        itertools.permutations(players, 2), 0.25 / len(players) / (len(players) - 1)
    )
    found |= {(upper, lower): 0.05 for lower, upper in itertools.pairwise(LADDER)}
    found |= {(STRONG, USUAL): 0.12, (STRONG, "random"): 0.08, (PEEK, USUAL): 0.08}
    if cell.seats == 1:
        return {(guest, "random"): 0.08 for guest in dict.fromkeys([*players, *LADDER])}
    return found if shape.shares else found | {(hosts, hosts): 0.03 for _, hosts in found}


def _games(cell: Cell, shape: Shape, work: float) -> int:
    cost = (cell.simulations / max(cell.seats, 1) * shape.decisions + 20) * shape.decisions
    return max(FEWEST_GAMES, int(float(f"{work / cost:.1e}")))


def playtest_points(variants: Sequence[Point], effort: float) -> list[Point]:
    """All on the first variant's deals. Each variant gets the whole effort."""
    points = []
    for variant in variants:
        if variant.cell.way or variant.precision:
            raise BadInput("A playtest sets its own budgets. Remove method and precision.")
        cell = replace(variant.cell, shared_key=variants[0].cell.stream_key, baseline=None)
        slow = cell.plain or not (
            cell.source.built_in or kernels_of(replace(cell, bots=Bots())).code
        )
        shape, work = Shape.of(cell), WORK * effort / (PLAIN_COST if slow else 1)
        name = f"{variant.label}: " if len(variants) > 1 else ""
        cells = {f"{name}equal players": (among_equals(cell), 0.4)}
        for (guest, hosts), share in _matches(cell, shape).items() if searchable(cell) else ():
            cells[f"{name}{guest} among {hosts}"] = match(cell, guest, hosts), share
        if cell.winner and not cell.scores and cell.game.calls("deal", "seen_by"):
            cells[f"{name}cards dealt"] = replace(cell, diary=True), 0.05
        most = max(FEWEST_GAMES, int(MOST_GAMES * effort))
        points += [
            Point(one, min(_games(one, shape, work * share), most), label=label)
            for label, (one, share) in cells.items()
        ]
    return points
