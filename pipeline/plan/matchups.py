"""The cells of `cardlab matchups`: each side against each, in both seats and on the same deals."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cardlab.pipeline.config.grid import Grid
from cardlab.pipeline.config.overrides import typed, written
from cardlab.pipeline.plan.expansion import command_line, make_plan, top_level
from cardlab.pipeline.plan.plan import Plan, Point, study_source
from cardlab.pipeline.plan.playtest_cells import Shape, searchable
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
    cell = point.cell
    if cell.seats != 2 or not cell.scores:
        raise BadInput(
            f"Matchups need two seats with scores, and game={cell.game.name} has "
            f"{cell.seats * cell.scores}. Call table.score for both, or set game.players=2."
        )
    if searchable(cell) and cell.bots == Bots():
        cell = with_bots(cell, Shape.of(cell).learner(TRAINING_SECONDS))
    cell = replace(cell, scored=True)
    sized = Shape.of(point.cell).point(
        cell, PLAYING_SECONDS * (1 + 4 * cell.searches), "", MOST_GAMES
    )
    return replace(point, cell=cell, trials=point.trials if own_trials else sized.trials)


def matchups_plan(
    overrides: Sequence[str], sides: str | None, folders: Sequence[str | Path] = ()
) -> Plan:
    grid, keys = (
        Grid(overrides, folders),
        [key.strip() for key in sides.split(",")] if sides else [],
    )
    values = _values(grid, keys) if keys else top_level(grid, next(grid.trees())[1])["decks"]
    names = [written(value) if keys else Path(str(value)).stem for value in values]
    if not 2 <= len(set(names)) == len(names) <= MOST_SIDES:
        raise BadInput(
            f"Matchups need from 2 to {MOST_SIDES} sides with different names: "
            "'decks=[./red.csv,./blue.csv]', or --sides game.first,game.second."
        )
    for axis in set(grid.swept) - set(keys):
        raise BadInput(f"Matchups take one value of {axis}. Launch once for each.")
    kept = [
        text for text in overrides if text.partition("=")[0] not in (*keys, "decks" * (not keys))
    ]
    plans = {}
    for (a, first), (b, second) in itertools.product(zip(names, values, strict=True), repeat=2):
        pair = [f"{key}={typed(value)}" for key, value in zip(keys, (first, second), strict=False)]
        try:
            plans[a, b] = make_plan(
                [*kept, *(pair or [f"decks={typed([first, second])}"])], folders
            )
        except BadInput:
            if a != b:  # a game may refuse a side against itself
                raise
    whole = next(iter(plans.values()))
    stream, points = whole.points[0].cell.stream_key, []
    for (a, b), plan in plans.items():
        point = _with_players(plan.points[0], grid.sets("trials"))
        points.append(
            replace(point, cell=replace(point.cell, shared_key=stream), label=f"{a} v {b}")
        )
    return replace(
        whole,
        name=f"matchups of {points[0].cell.game.name}",
        command=command_line(
            "matchups", [*overrides, *(["--sides", sides] if sides else [])], folders
        ),
        points=points,
        axes=keys or ["decks"],
        question="Which side beats which?",
        study=study_source("matchups"),
        notes=list(
            dict.fromkeys(
                n for plan in plans.values() for n in plan.notes if not n.startswith("The exact")
            )
        ),
        search={"sides": names},
    )
