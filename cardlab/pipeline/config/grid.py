"""From overrides to a plan: every cell of the grid is built and checked here."""

import itertools
import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cardlab.pipeline.config import overrides as grammar
from cardlab.pipeline.config.compose import Files, Tree, beside, resolve
from cardlab.pipeline.config.formulas import faults, read_fits
from cardlab.pipeline.config.overrides import GROUPS, MAX_CELLS, Setting
from cardlab.pipeline.config.plan import (
    Plan,
    Point,
    deck_params,
    labels_of,
    load_study,
    study_source,
    users_file,
    variables,
    with_fits,
    written,
)
from cardlab.pipeline.config.settings import CELL, STUDY, group_of, read_cluster, read_precision
from cardlab.sims.cell import digest_of, make_cell
from cardlab.sims.chunk import Work
from cardlab.sims.decks.build import deck_keys
from cardlab.sims.decks.files import read_cards
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.exact import deals_to_play
from cardlab.sims.game import Source, built_in, load_game
from cardlab.sims.options import read_keys

_STRUCTURE = ("game", "deck", "cluster", "precision", "fits", "grid", "also", "hydra", "folder")
MAX_FAULTS = 4


class Additions(dict[str, Any]):
    """Entries for a mapping whose other entries are the game's defaults."""


def apply(tree: Tree, setting: Setting, value: Any) -> None:
    *parents, last = setting.key.split(".", 2)
    node = tree
    for depth, name in enumerate(parents):
        inner = node.get(name)
        if inner is not None and not isinstance(inner, dict):
            raise BadInput(f"{setting.key} is not a key: {name} has no keys of its own.")
        node[name] = type(inner)(inner) if inner is not None else Additions() if depth else {}
        node = node[name]
    old = node.get(last)
    if not setting.values and len(parents) == 2 and parents[0] == "game":
        node[last] = 0  # a card's points: without an entry, the game's default would come back
    elif not setting.values:
        node.pop(last, None)
    elif setting.adds and last == "fits":
        node["+fits"] = [*node.get("+fits", []), *(value if isinstance(value, list) else [value])]
    elif setting.adds and isinstance(value, dict):
        node[last] = type(old)(old | value) if isinstance(old, dict) else Additions(value)
    else:
        node[last] = value


class Grid:
    """The trees of a launch, one a cell, before any is checked."""

    def __init__(self, overrides: Sequence[str], config_dirs: Sequence[str | Path] = ()) -> None:
        self.files = files = Files(config_dirs)
        parsed = [grammar.parse(text, files.options) for text in overrides]
        self.typed = typed = [one for one in parsed if not one.key.startswith("hydra.")]
        self.fixed = {s.key: self._only(s) for s in typed if s.key in ("experiment", "cluster")}
        self.base = files.compose(self.fixed)
        self.folder: Path = self.base.get("folder", Path())
        hydra = group_of(self.base, "hydra")
        sweeper = hydra.get("sweeper.params") or group_of(hydra, "sweeper").get("params") or {}
        listed = self._read(sweeper) + self._read(self.base.get("grid") or {})
        kept = {s.key: s for s in listed} | {s.key: s for s in typed if not s.adds}
        self.settings = [*kept.values(), *(s for s in typed if s.adds)]
        for setting in self.settings:
            if setting.key.partition(".")[0] not in ("game", "deck", "precision", *CELL):
                self._only(setting)
        shared = [s for s in typed if s.key.partition(".")[0] not in ("game", "deck")]
        also = self.base.get("also") or []
        self.also = [
            [*shared, *self._read(g)] for g in (also if isinstance(also, list) else [also])
        ]
        cells = sum(math.prod(len(s.values) or 1 for s in b) for b in [self.settings, *self.also])
        if cells > MAX_CELLS:
            raise grammar.too_many_cells(cells)

    def _read(self, grid: Any) -> list[Setting]:
        return [
            replace(setting, values=tuple(beside(self.folder, value) for value in setting.values))
            for setting in grammar.read_grid(grid, self.files.options)
        ]

    @staticmethod
    def _only(setting: Setting) -> Any:
        if len(setting.values) > 1:
            known = [*STUDY, *CELL, *GROUPS, *_STRUCTURE[:5]]
            if setting.key.partition(".")[0] not in known:
                raise BadInput(f"{setting.key} is not a key. {nearest(setting.key, known)}")
            raise BadInput(
                f"{setting.key} is the same for a whole study, so it cannot be swept. "
                "Give one value, and launch once for each."
            )
        return setting.values[0] if setting.values else None

    @property
    def swept(self) -> list[str]:
        settings = itertools.chain(self.settings, *self.also)
        return list(dict.fromkeys(s.key for s in settings if len(s.values) > 1))

    def trees(self) -> Iterator[tuple[str, Tree]]:
        """Each cell's tree, with the words that tell it from the others."""
        for block in [self.settings, *self.also]:
            for values in itertools.product(*(setting.values or [None] for setting in block)):
                given = list(zip(block, values, strict=True))
                choices = {s.key: value for s, value in given if s.key in ("game", "deck")}
                tree = self.files.compose(self.fixed | choices)
                if block is not self.settings:  # takes no game or deck keys from the experiment
                    bare = self.files.compose(choices)
                    tree |= {"game": bare.get("game"), "deck": bare["deck"]}
                for setting, value in given:
                    if setting.key not in GROUPS:
                        apply(tree, setting, value)
                swept = (f"{s.key}={written(value)}" for s, value in given if len(s.values) > 1)
                yield " ".join(swept), resolve(tree)

    def deck(self, tree: Tree) -> dict[str, Any]:
        keys = group_of(tree, "deck")
        if isinstance(keys.get("cards"), str):
            keys["cards"] = read_cards(Path(beside(self.folder, keys["cards"])).expanduser())
        return keys


def _top_level(tree: Tree) -> dict[str, Any]:
    given = {key: value for key, value in tree.items() if key.lstrip("+") not in _STRUCTURE}
    for key in set(given) - {*CELL, *STUDY}:
        inner = [f"game.{name}" for name in _options(tree)] + [f"deck.{k}" for k in _deck(tree)]
        close = [name for name in inner if name.endswith(f".{key}")]
        known = close or [*CELL, *STUDY, *GROUPS, "precision", "fits", "grid"]
        raise BadInput(f"{key} is not a key. {nearest(close[0] if close else key, known)}")
    return read_keys("", CELL | STUDY, given)


def _options(tree: Tree) -> Mapping[str, Any]:
    name = str(group_of(tree, "game").get("name"))
    return load_game(game_source(name)).options if tree.get("game") else {}


def _deck(tree: Tree) -> Mapping[str, Any]:
    return deck_keys(group_of(tree, "deck"))


def game_source(name: str) -> Source:
    return users_file(name) if name.lower().endswith(".py") else built_in(name)


def _point(grid: Grid, tree: Tree, sources: dict[str, Source]) -> Point:
    keys, rules = _top_level(tree), group_of(tree, "game")
    if "name" not in rules:
        raise BadInput("No game is named. Add game=war, or `name: war` in a game's YAML file.")
    name = str(beside(grid.folder, rules.pop("name")))
    source = sources.get(name) or sources.setdefault(name, game_source(name))
    game = load_game(source)
    for key, value in rules.items():
        default = getattr(game.options.get(key), "default", None)
        if isinstance(value, Additions) and isinstance(default, Mapping):
            rules[key] = {**default, **value}
    cell = make_cell(source, rules, grid.deck(tree), keys["seed"])
    work = Work(cell, method=keys["method"], plain=keys["plain"])
    precision = read_precision(group_of(tree, "precision"), game)
    if work.method == "exact":
        return Point(work, deals_to_play(cell))
    return Point(work, keys["trials"], precision)


def _each_cell(grid: Grid) -> tuple[list[Point], list[dict[str, Any]], Tree]:
    """Faults are reported together, each once, with the first cell that has it."""
    points, decks = [], []
    first: Tree = {}
    sources: dict[str, Source] = {}
    found: dict[str, str] = {}
    for words, tree in grid.trees():
        first = first or tree
        try:
            if tree.get("game"):
                points.append(_point(grid, tree, sources))
            else:
                decks.append(deck_keys(grid.deck(tree)))
        except BadInput as fault:
            found.setdefault(str(fault), words)
            if len(found) == MAX_FAULTS:
                break
    if found:
        lines = (f"{fault} (In the cell {at}.)" if at else fault for fault, at in found.items())
        raise BadInput("\n".join(lines))
    return points, decks, first


def _add_fits(points: list[Point], tree: Tree, joint: list[Any]) -> list[Point]:
    """In a grid of several games, a fit goes to the cells that have its columns."""
    replaced = tree.get("fits") is not None
    asked = read_fits(tree["fits"] if replaced else []) + read_fits(tree.get("+fits", []))
    games = dict.fromkeys(point.cell.game for point in points)
    own = {game: [] if replaced else read_fits(game.names.get("FITS", [])) for game in games}
    for view in joint:
        if not isinstance(view, list) or not any({*map(str, view)} <= {*g.outcomes} for g in games):
            raise BadInput(
                f"joint has {view}. Give lists of one game's outcomes: [[rounds, wars]]."
            )
    fitted, unused = [], dict.fromkeys(asked)
    for point in points:
        game, keys = point.cell.game, variables(point.params, point.facts)
        carried = [fit for fit in asked if not any(faults(fit, game.outcomes, keys))]
        fitted.append(with_fits(point, own[game] + carried, joint))
        unused = {fit: None for fit in unused if fit not in carried}
    if points:
        with_fits(points[0], unused)  # raises, with the reason
    return fitted


def _labelled(points: list[Point], axes: list[str]) -> list[Point]:
    used: dict[str, int] = {}
    labelled = []
    for point, label in zip(points, labels_of([p.params for p in points], axes), strict=True):
        used[label] = used.get(label, 0) + 1
        labelled.append(
            replace(point, label=f"{label} ({used[label]})" if used[label] > 1 else label)
        )
    return labelled


def _axes(grid: Grid, params: list[dict[str, Any]]) -> list[str]:
    """The keys that were set to different values, and that do differ once resolved."""
    named = [*grid.swept, *(setting.key for block in grid.also for setting in block)]
    keys = dict.fromkeys(".".join(key.split(".")[:2]) for key in named)
    return [key for key in keys if len({written(p[key]) for p in params if key in p}) > 1]


def make_plan(overrides: Sequence[str], config_dirs: Sequence[str | Path] = ()) -> Plan:
    """Raises BadInput if any cell of the grid is wrong."""
    grid = Grid(overrides, config_dirs)
    named, named_decks, tree = _each_cell(grid)
    keys, cluster = _top_level(tree), read_cluster(group_of(tree, "cluster"))
    unique: dict[object, Point] = {}
    for point in named:
        work = point.work
        deck = point.cell.deck.name  # two decks with the same cards are still two rows of a table
        unique.setdefault(
            (work.cell.identity, deck, work.method, point.trials, point.precision), point
        )
    points, decks = list(unique.values()), list({digest_of(d): d for d in named_decks}.values())
    twice = len(named) - len(points)
    axes = _axes(grid, [point.params for point in points] or list(map(deck_params, decks)))
    study = study_source(beside(grid.folder, keys["study"])) if keys["study"] else None
    module = load_study(study) if study else {}
    if not points and not study:
        raise BadInput("There is no game and no study. Add one, such as game=war.")
    games = dict.fromkeys(point.cell.game for point in points)
    needed = {*module.get("NEEDS", []), *itertools.chain(*module.get("JOINT", []))}
    if needed and not any(needed <= set(game.outcomes) for game in games):
        raise BadInput(
            f"study={keys['study']} needs a game with the outcomes {', '.join(sorted(needed))}. "
            "Choose such a game, or add study=null."
        )
    outcomes = {name: None for game in games for name in game.outcomes}
    if keys["outcome"] not in (None, *outcomes):
        raise BadInput(
            f"outcome={keys['outcome']} is unknown. {nearest(keys['outcome'], outcomes)}"
        )
    joint = [*keys["joint"], *map(list, module.get("JOINT", []))]
    flags = [word for folder in config_dirs for word in ("--config-dir", str(folder))]
    about = " and ".join(game.name for game in games) or keys["study"]
    return Plan(
        name=keys["name"] or (f"{about} by {', '.join(axes)}" if axes else about)[:200],
        command=shlex.join(["cardlab", "run", *overrides, *flags]),
        points=_labelled(_add_fits(points, tree, joint), axes),
        axes=axes,
        decks=decks,
        question=keys["question"] or (module.get("__doc__") or "").strip().split("\n\n")[0] or None,
        study=study,
        outcome=keys["outcome"],
        cluster=cluster,
        resume=keys["resume"],
        patience=keys["patience"],
        notes=[f"{twice:,} of the cells named are repeats, and run once."] if twice else [],
    )
