"""How often intervals cover the truth, and how often a search finds what is wanted."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import cardlab
from cardlab.experiments._joker_question import questions
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.reports.study_result import StudyResult, analysed
from cardlab.pipeline.studies.registry import make_plan
from cardlab.pipeline.studies.tune.standing import SHARP
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Records

COVERED = [  # each with its number of studies, and the games of a cell that stand for the truth
    ("experiment=war_question name=war_jokers", 2000, 6_000_000),
    ("experiment=war_rules", 1000, 1_500_000),
    ("experiment=beggar_lengths", 2000, 6_000_000),
    ("experiment=deck_variants deck=standard,new_deck", 1000, 1_000_000),
    ("experiment=ride_the_bus", 2000, 20_000_000),
]
PARTS = ("bend", "rounds a war", "change in length", "change in R²", "change in residual sd")
WANTS = {"dealt": (31.5, 0.3), "emptied": (0.133, 0.01)}


def _intervals(study: StudyResult) -> dict[str, cardlab.Estimate]:
    """All that decide a finding. Those of war_rules are the joker study's, under each rule."""
    if study.name == "war_rules":
        asked = questions(study.cells, study.axes)
        return {
            f"{part}|{q.label}": e
            for q in asked
            for part, e in zip(PARTS, q.estimates, strict=True)
        }
    if study.name == "ride_the_bus":  # its other findings are exact, or a test
        return {"A larger start deals more cards.": study.fits[0].terms["start"]}
    return {f.claim: f.estimate for f in analysed(study).findings if f.estimate}


def _coverage(words: str, studies: int, truth_games: int) -> Iterator[str]:
    """The truth is a large run, which shares no trial with the small ones."""
    plan = make_plan(words.split())
    points = [p for p in plan.points if not p.cell.counting.way and not p.cell.bots.search]

    def estimates(start: int, games: int) -> dict[str, cardlab.Estimate]:
        tallies = (play_chunk(point.cell, start, start + games) for point in points)
        counted = (replace(tally, records=Records()) for tally in tallies)
        return _intervals(StudyResult.of(plan, list(map(CellResult.of, points, counted))))

    truth, shares = estimates(10**9, truth_games), defaultdict(list)
    for games in (200, 2000):
        covers = defaultdict(list)
        for n in range(studies):
            for name, e in estimates(n * games, games).items():
                if math.isfinite(e.high - e.low):  # or else the finding is undecided
                    covers[name].append(e.low <= truth[name].value <= e.high)
        for part in dict.fromkeys(name.partition("|")[0] for name in truth):
            rules = [np.mean(c) for name, c in covers.items() if name.partition("|")[0] == part]
            worst = f" (least {min(rules):.1%})" if rules[1:] else ""
            shares[part].append(f"{np.mean(rules):.1%}{worst}" if rules else "undecided")
    for part, (few, many) in shares.items():
        yield f"| `{plan.name}`: {part} | {few} | {many} |"


def coverage() -> Iterator[str]:
    for words, studies, truth_games in COVERED:
        yield from _coverage(words, studies, truth_games)


def _solved(*overrides: str) -> CellResult:
    (point,) = make_plan([*overrides, "method=exact"]).points
    return CellResult.of(point, play_chunk(point.cell, 0, 0))


def tuning() -> Iterator[str]:
    """A seed counts only if the exact answer of its winner meets the wants."""
    space = {"game.start": range(2, 22), "deck.ranks": range(13, 18)}
    space |= {"game.draws.A": range(1, 7), "game.draws.K": range(1, 7), "game.draws.Q": range(4)}
    words = [f"{key}=range({r.start},{r.stop})" for key, r in space.items()]
    wants = [f"{name}={value}+-{room}" for name, (value, room) in WANTS.items()]
    met, games = 0, []
    for seed in range(20):
        found = cardlab.tune(
            "game=ride_the_bus", words, f"seed={seed}", want=wants, log=False
        ).extras
        best = _solved(
            "game=ride_the_bus", *(f"{k}={v}" for k, v in found["best"]["params"].items())
        )
        met += all(abs(best.mean(n).value - value) <= room for n, (value, room) in WANTS.items())
        games.append(found["games"])
    settings, needs = list(itertools.product(*space.values())), []
    for values in settings[::37]:
        cell = _solved("game=ride_the_bus", *map("{}={}".format, space, values))
        needs.append(max((SHARP * cell.outcomes[n]["sd"] / r) ** 2 for n, (_, r) in WANTS.items()))
    grid = np.mean(needs) * len(settings)
    yield f"| Seeds in which `tune` met the wants | **{met} of 20** | {len(settings):,} settings |"
    yield f"| The grid's games, to the worst seed's | **{grid / max(games):.0f}** | {max(games):,} games |"
