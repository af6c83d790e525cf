"""The overrides of `explore`, as the first view and as the words that no control stands for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cardlab.pipeline.config.compose import Tree
from cardlab.pipeline.config.grid import Grid
from cardlab.pipeline.config.overrides import typed, written
from cardlab.pipeline.config.settings import CONF
from cardlab.pipeline.explorer.view import SEAT, View
from cardlab.pipeline.plan.plan import Plan
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.decks.build import TYPES
from cardlab.sims.errors import BadInput
from cardlab.sims.textfiles import parse_yaml, read_text

DECK_CONTROLS = {name for keys in TYPES.values() for name in keys} - {"cards"}
NOT_ON_THE_PAGE = ("paired", "playtest", "together")


@dataclass(frozen=True)
class Opening:
    """`of_game` and `of_deck` hold as long as that game or deck is chosen."""

    view: View
    plan: Plan
    of_game: Sequence[str]
    of_deck: Sequence[str]
    always: Sequence[str]
    notes: Sequence[str]


def opening_of(overrides: Sequence[str], config_dirs: Sequence[str]) -> Opening:
    opens = CONF / "explorer.yaml"
    overrides = overrides or parse_yaml(read_text(opens), opens)["opens"]
    plan, grid = make_plan(overrides, config_dirs), Grid(overrides, config_dirs)
    if not plan.points:
        raise BadInput("The explorer needs a game. Add one, such as game=war.")
    tree, point = next(tree for _, tree in grid.trees() if tree.get("game")), plan.points[0]
    game, deck = _chosen(grid, tree, "game"), _chosen(grid, tree, "deck")
    plain = grid.files.compose({"game": game, "deck": deck})

    rules = {name: v for name, v in grid.game(tree)[1].items() if v != plain["game"].get(name)}
    values = {f"game.{name}": written(value) for name, value in rules.items()}
    if not tree["playtest"] and point.cell.bots.written != "random":
        values |= {f"{SEAT}{n}": str(bot) for n, bot in enumerate(point.cell.bots.seats, 1)}
    of_deck = [f"~deck.{key}" for key in plain["deck"] if key not in tree["deck"]]
    for key, value in _changes(tree["deck"], plain["deck"]):
        if key in DECK_CONTROLS or key.startswith("count."):
            values[f"deck.{key}"] = written(value)
        else:
            of_deck.append(f"deck.{key}={typed(value)}")

    of_game = [f"{key}={typed(tree[key])}" for key in ("fits", "+fits", "joint") if key in tree]
    of_game = [word for word in of_game if word not in ("joint=[]", "fits=null")]
    if plan.study and not tree["playtest"]:
        of_game.append(f"study={plan.study.name if plan.study.built_in else plan.study.filename}")
    always = [f"{key}={typed(tree[key])}" for key in ("seed", "plain") if tree[key]]
    always += [text for text in overrides if text.lstrip("+").startswith("cluster")]
    trials = point.trials if point.cell.counting.method == "sample" else int(float(tree["trials"]))
    view = View(game, deck, trials, values, outcome=plan.outcome or "")
    return Opening(view, plan, of_game, of_deck, always, [*_left_out(plan, tree)])


def _chosen(grid: Grid, tree: Tree, group: str) -> str:
    """As it was typed, or as an experiment's file has it."""
    for setting in grid.settings:
        if setting.key == group and setting.values:
            return str(setting.values[0])
    name = str(tree[group].get("name"))
    if group == "game":
        return name if name in grid.files.options("game") else grid.game(tree)[0].filename
    return name if name in grid.files.options("deck") else grid.files.compose({})["deck"]["name"]


def _changes(keys: Mapping[str, object], usual: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in keys.items():
        if isinstance(value, Mapping) and key != "relations":
            changed = _changes(value, usual.get(key) or {})
            yield from ((f"{key}.{card}", number) for card, number in changed)
        elif value != usual.get(key):
            yield key, value


def _left_out(plan: Plan, tree: Tree) -> Iterator[str]:
    point = plan.points[0]
    if plan.axes:
        yield f"The page shows one cell, so it opens on the first: {point.label}."
    keys = [key for key in NOT_ON_THE_PAGE if tree[key]]
    if point.precision:
        keys.append("precision")
    if keys:
        yield f"The page has no use for {' or '.join(keys)}. A slider sets the games."
    for fit in (fit for fit in point.fits if fit.scope == "grid"):
        yield f"The fit '{fit.formula}' needs a grid, so the page cannot show it."
