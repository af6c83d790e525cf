"""How often intervals cover the truth, and how often a search finds what is wanted."""

import itertools
from collections.abc import Iterator

import numpy as np

import cardlab
from cardlab.experiments._joker_question import Question
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.wanted import SHARP
from cardlab.pipeline.config.planning import make_plan
from cardlab.sims.chunk import play_chunk

STUDIES, TRUTH = 1000, 6_000_000
PARTS = ("bend", "rounds a war", "change in length", "change in R²", "change in residual sd")
WANTS = {"dealt": (31.5, 0.3), "emptied": (0.133, 0.01)}


def coverage() -> Iterator[str]:
    """The truth is a large run, which shares no trial with the small ones."""
    words = "game=war deck.jokers=2 deck.joker_probability=0.5 study=war_jokers"
    (point,) = make_plan(words.split()).points

    def estimates(start: int, games: int) -> list[cardlab.Estimate]:
        cell = CellResult.of(point, play_chunk(point.cell, start, start + games))
        return [*Question("", [cell]).estimates, cell.mean("rounds")]

    truth = estimates(10**9, TRUTH)
    for games in (200, 2000):
        found = [estimates(n * games, games) for n in range(STUDIES)]
        for n, part in enumerate((*PARTS, "mean length")):
            share = np.mean([one[n].low <= truth[n].value <= one[n].high for one in found])
            yield f"| Coverage of the {part}, {games:,} games | **{share:.1%}** | {STUDIES:,} studies |"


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
