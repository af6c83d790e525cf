"""The study of `cardlab matchups`: each side against each, in both seats and on the same deals."""

import itertools
from dataclasses import replace
from pathlib import Path

from cardlab.pipeline.config.grid import Grid
from cardlab.pipeline.config.overrides import typed, written
from cardlab.pipeline.plan.expansion import expand, with_notes
from cardlab.pipeline.plan.plan import Plan, Point, Purpose, study_source
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.studies.playtest.cells import searchable
from cardlab.pipeline.studies.playtest.workload import Workload
from cardlab.pipeline.study import Study
from cardlab.sims.checks.validation import with_bots
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import Choice, Flag, Whole
from cardlab.sims.loading.bots import Bots
from cardlab.sims.loading.game import load_game

MOST_SIDES, TRAINING_SECONDS, PLAYING_SECONDS, MOST_GAMES = 24, 6.0, 1.5, 20_000


def _values(grid: Grid, keys: list[str]) -> list[object]:
    """Those that are given for either key, or else all that the option can have."""
    options = load_game(grid.game(next(grid.trees())[1])[0]).options
    known = [f"game.{name}" for name in options]
    if len(keys) != 2 or keys[0] == keys[1] or not set(keys) <= set(known):
        hint = nearest(next((key for key in keys if key not in known), ""), known)
        raise BadInput(
            f"--sides names two options of the game, as in game.first,game.second. {hint}"
        )
    if given := [v for s in grid.settings if s.key in keys and len(s.values) > 1 for v in s.values]:
        return list(dict.fromkeys(given))
    option = options[keys[0].removeprefix("game.")]
    if isinstance(option, Choice | Flag):
        return list(option.words if isinstance(option, Choice) else (False, True))
    if isinstance(option, Whole) and option.high - option.low < MOST_SIDES:
        return list(range(option.low, option.high + 1))
    raise BadInput(f"{keys[0]} has too many values. Name the sides: {keys[0]}=1,2,3.")


def _with_players(point: Point, own_trials: bool) -> Point:
    cell = point.cell.with_results()
    if len(cell.sides) != 2 or not cell.shape.scores:
        raise BadInput(
            f"Matchups need two seats or two teams with scores, and game={cell.game.name} has "
            f"{len(cell.sides) if cell.shape.scores else 0}. "
            "Call table.score for both, or set game.players=2."
        )
    if searchable(cell) and cell.bots == Bots():
        cell = with_bots(cell, Workload.of(cell).learner(TRAINING_SECONDS))
    seconds = 5 * PLAYING_SECONDS if cell.searches else PLAYING_SECONDS
    sized = Workload.of(point.cell).point(cell, seconds, MOST_GAMES)
    return replace(point, cell=cell, trials=point.trials if own_trials else sized.trials)


def _plan(request: Request, sides: str | None) -> Plan:
    grid, keys = request.grid, [key.strip() for key in sides.split(",")] if sides else []
    values = _values(grid, keys) if keys else request.keys["decks"]
    names = [written(value) if keys else Path(str(value)).stem for value in values]
    if not 2 <= len(set(names)) == len(names) <= MOST_SIDES:
        raise BadInput(
            f"Matchups need from 2 to {MOST_SIDES} sides with different names: "
            "'decks=[./red.csv,./blue.csv]', or --sides game.first,game.second."
        )
    for axis in set(grid.swept) - set(keys):
        raise BadInput(f"Matchups take one value of {axis}. Launch once for each.")
    common = request.without(*keys or ["decks"])
    plans = {}
    for (a, first), (b, second) in itertools.product(zip(names, values, strict=True), repeat=2):
        pair = [f"{key}={typed(value)}" for key, value in zip(keys, (first, second), strict=False)]
        try:
            plans[a, b] = with_notes(
                expand(common.adding(*pair or [f"decks={typed([first, second])}"]))
            )
        except BadInput:
            if a != b:  # a game may refuse a side against itself
                raise
    whole = next(iter(plans.values()))
    stream, points = whole.points[0].cell.stream_key, []
    for (a, b), plan in plans.items():
        point = _with_players(plan.points[0], grid.sets("trials"))
        cell = point.cell.with_seating(stream=stream)
        points.append(replace(point, cell=cell, label=f"{a} v {b}", purpose=Purpose(a, rival=b)))
    return replace(
        whole,
        name=f"matchups of {points[0].cell.game.name}",
        command=(request.adding("--sides", sides) if sides else request).command("matchups"),
        replay=None,
        points=points,
        axes=keys or ["decks"],
        question="Which side beats which?",
        study=study_source("matchups"),
        notes=list(dict.fromkeys(n for plan in plans.values() for n in plan.notes)),
        search={"sides": names},
    )


class MatchupsStudy(Study):
    def __init__(self, request: Request, sides: str | None = None) -> None:
        super().__init__(_plan(request, sides))
