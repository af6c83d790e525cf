"""A plan is a checked study that has not been played: plain values, made before any work starts."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from cardlab.pipeline.config.designs import GRID
from cardlab.pipeline.config.formulas import Fit, faults
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.config.ratios import Ratio
from cardlab.pipeline.config.settings import Cluster, Precision, read_cluster
from cardlab.sims.decks.seated import SEATED
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import Relation
from cardlab.sims.kit.outcomes import Label
from cardlab.sims.loading.bots import PERFECT
from cardlab.sims.loading.cell import Cell, View, digest_of
from cardlab.sims.loading.game import users_file
from cardlab.sims.loading.source import Source

EXPERIMENTS = Path(str(files("cardlab.experiments")))
STUDIES = Path(__file__).parents[1] / "studies"


class Facts(TypedDict):
    size: int
    connection: float
    jokers: int
    about: dict[str, str]
    won: NotRequired[str]  # the outcome that says that a patience came out
    teams: NotRequired[list[list[int]]]  # those that play against each other, with seats from 0


@dataclass(frozen=True)
class Purpose:
    """What a point is for, to the study that has asked for it."""

    subject: str = ""  # what it measures: a cell of the user's grid, a setting, or a side
    rival: str = ""  # the side that it plays against
    change: str = ""  # an override that it tries on its subject
    is_companion: bool = False  # whether it is played only to be compared with its subject


@dataclass(frozen=True, eq=False)
class Point:
    """A cell with its budget and its fits. For an exact answer, `trials` counts units of work."""

    cell: Cell
    trials: int
    precision: Precision | None = None
    fits: tuple[Fit, ...] = ()
    label: str = ""
    purpose: Purpose = Purpose()
    ratios: tuple[Ratio, ...] = ()

    @cached_property
    def params(self) -> dict[str, Any]:
        cell = self.cell
        rules = {
            f"game.{name}": getattr(cell.rules, name) if isinstance(kind, Relation) else value
            for (name, kind), value in zip(
                cell.game.options.items(), cell.options.values(), strict=True
            )
        }
        deck = deck_params({**cell.deck_keys, "relation": cell.deck.default_relation})
        trials = 0 if cell.counting.way == "tree" else self.trials
        budget: dict[str, Any] = {
            "seed": cell.seed,
            "method": cell.counting.method,
            "trials": trials,
        }
        if cell.shape.chooses:
            budget["bots"] = cell.bots.written
        if cell.given_goal or (
            cell.goal == "wins"
            and (cell.seating.guest or cell.counting.statistics or cell.seating.stream)
        ):
            budget["goal"] = cell.goal
        if cell.seating.guest:
            budget["guest"] = cell.seating.guest.written
        if cell.seating.stream:
            budget["paired"] = True
        if self.precision:
            budget |= {f"precision.{k}": v for k, v in self.precision.keys.items()}
        return {"game": cell.game.name, **rules, **deck, **budget}

    @cached_property
    def facts(self) -> Facts:
        """What a formula can know about the deck besides its keys, and the rules in words."""
        cell = self.cell
        chosen = [name for name, kind in cell.game.options.items() if isinstance(kind, Relation)]
        connection = cell.deck.connection(cell.options[chosen[0]] if chosen else None)
        about = {name: option.about for name, option in cell.game.options.items()}
        facts: Facts = {
            "size": len(cell.deck),
            "connection": connection,
            "jokers": cell.deck.jokers,
            "about": about,
        }
        if cell.won_column and cell.bots.has(PERFECT):
            facts["won"] = cell.columns[cell.won_column]
        if len(cell.sides) < cell.seats:
            facts["teams"] = list(map(list, cell.sides))
        return facts

    @property
    def words(self) -> dict[str, tuple[str, ...]]:
        """Each outcome, with its words if it is a label."""
        outcomes = self.cell.outcomes.items()
        return {name: kind.words if isinstance(kind, Label) else () for name, kind in outcomes}


@dataclass(frozen=True, eq=False)
class Plan:
    """A study of decks alone has `decks`, as their keys, and no points."""

    name: str
    command: str
    points: Sequence[Point]
    axes: Sequence[str] = ()
    decks: Sequence[Mapping[str, Any]] = ()
    question: str | None = None
    study: Source | None = None
    outcome: str | None = None
    design: str = GRID
    paired_by: Sequence[str] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    cluster: Cluster = field(default_factory=lambda: read_cluster({}))
    log: bool = True
    resume: bool = True
    patience: float = 600.0
    notes: Sequence[str] = ()
    tips: Sequence[str] = ()  # notes that only a launch shows
    search: Mapping[str, Any] = field(default_factory=dict)  # what a study keeps for its report
    replay: str | None = None  # the command that shows one trial of a point

    @property
    def key(self) -> str:
        """The same for two launches that would play the same games."""
        return digest_of(sorted({point.cell.identity for point in self.points}))[:16]


def against(point: Point, first: Point) -> Point:
    """On the first cell's deals and dice, with its differences from that cell counted."""
    baseline = None if point is first else first.cell
    cell = point.cell.with_seating(stream=first.cell.stream_key, baseline=baseline)
    ratios = tuple(ratio.outcomes for ratio in point.ratios) if baseline else ()
    return replace(point, cell=cell.with_counting(ratios=ratios))


def deck_params(keys: Mapping[str, Any]) -> dict[str, Any]:
    params = {"deck": keys["name"]} | {f"deck.{k}": v for k, v in keys.items() if k != "name"}
    if keys["type"] == SEATED:
        common = params.pop("deck.common")
        params |= {"deck.common": common["name"]} if common else {}
        params["deck.cards"] = digest_of([common, keys["decks"]])[:8]
        params["decks"] = [one["name"] for one in params.pop("deck.decks")]
    by_card = {key: params.pop(f"deck.{key}", {}) for key in ("count", "fill")}
    for key, values in (by_card | params.pop("deck.numbers", {})).items():
        params |= {f"deck.{key}.{card}": value for card, value in values.items()}
    if "cards" in keys:
        params["deck.cards"] = f"{len(keys['cards'])} rows, {digest_of(keys['cards'])[:8]}"
    return params


def variables(params: Mapping[str, object], facts: Facts) -> dict[str, Any]:
    """The keys that a formula can name: `game.start`, or just `start`."""
    short = {key.partition(".")[2]: params[key] for key in reversed(list(params)) if "." in key}
    cards = {re.sub(r"[^\w.]+", "_", key): v for key, v in params.items() if key.count(".") > 1}
    ends = [key.split(".", 2)[2] for key in cards]
    short = {
        end: v for end, v in zip(ends, cards.values(), strict=True) if ends.count(end) == 1
    } | short
    short |= cards
    return {"size": facts["size"], "connection": facts["connection"], **short, **params}


def short_name(key: str) -> str:
    return key.removeprefix("game.").removeprefix("deck.")


def label_of(params: Mapping[str, Any], axes: Iterable[str]) -> str:
    """`start=6`, or `new_deck players=3`."""
    parts = [
        written(params[key])
        if key in ("game", "deck", "decks")
        else f"{short_name(key)}={written(params[key])}"
        for key in axes
        if key in params
    ]
    return " ".join(parts) or params.get("game") or params["deck"]


def labels_of(cells: Sequence[Mapping[str, object]], axes: Sequence[str]) -> list[str]:
    """Each cell's game and deck, and the keys that tell it from others with the same two."""
    groups = [key for key in ("game", "deck", "decks") if key in axes]
    seen: dict[tuple[Any, ...], set[str]] = {}
    for params, axis in itertools.product(cells, axes):
        place = (params.get("game"), params["deck"], axis)
        seen.setdefault(place, set()).add(written(params.get(axis)))
    return [
        label_of(p, groups + [a for a in axes if len(seen[p.get("game"), p["deck"], a]) > 1])
        for p in cells
    ]


def with_fits(point: Point, fits: Iterable[Fit], joint: Iterable[Sequence[str]] = ()) -> Point:
    """The point, set to count together the outcomes that its fits and ratios need. Checks the fits."""
    scoped = checked_fits(fits, point.words, variables(point.params, point.facts))
    views = views_for(point.words, scoped, point.ratios, joint)
    return replace(point, cell=point.cell.with_counting(joint=views), fits=scoped)


def checked_fits(
    fits: Iterable[Fit], words: Mapping[str, tuple[str, ...]], keys: Mapping[str, object]
) -> tuple[Fit, ...]:
    """One that names a key is a fit across the grid."""
    scoped = []
    for fit in fits:
        for fault in faults(fit, words, keys):
            raise BadInput(f"The fit '{fit.formula}' cannot be made on {keys['game']}: {fault}")
        scoped.append(fit if set(fit.names) <= set(words) else replace(fit, scope="grid"))
    return tuple(dict.fromkeys(scoped))


def views_for(
    outcomes: Collection[str],
    fits: Iterable[Fit],
    ratios: Iterable[Ratio],
    joint: Iterable[Sequence[str]] = (),
) -> tuple[View, ...]:
    """The outcomes that must be counted together."""
    views = [view for view in joint if set(view) <= set(outcomes)]
    views += [*(fit.names for fit in fits), *(ratio.outcomes for ratio in ratios)]
    ordered = (tuple(name for name in outcomes if name in view) for view in views)
    return tuple(dict.fromkeys(view for view in ordered if len(view) > 1))


def built_in_studies() -> dict[str, Path]:
    """The study modules of particular games, and the report of each kind of study."""
    reports = {path.parent.name: path for path in STUDIES.glob("*/report.py")}
    return dict(sorted((reports | {p.stem: p for p in EXPERIMENTS.glob("[a-z]*.py")}).items()))


def study_source(name: str) -> Source:
    if name.lower().endswith(".py"):
        return users_file(name)
    if not (path := built_in_studies().get(name)):
        raise BadInput(f"There is no study '{name}'. {nearest(name, built_in_studies())}")
    return Source(name, str(path), path.read_text("utf-8"), built_in=True)


def load_study(source: Source) -> dict[str, Any]:
    names = source.execute()
    if not callable(names.get("analyse")):
        raise BadInput(f"{Path(source.filename).name} needs `def analyse(study):`.")
    return names


def choose_cell(labels: Sequence[str], wanted: str | None) -> int:
    """The position of the cell that `--cell` names: by its number, or by words of its name."""
    if not labels:
        raise BadInput("This study is about decks alone, and has no games. Choose one with a game.")
    if wanted is not None and wanted.isdecimal() and int(wanted) < len(labels):
        return int(wanted)
    words = {short_name(word) for word in (wanted or "").split()}
    found = [n for n, label in enumerate(labels) if label == wanted]
    found = found or [n for n, label in enumerate(labels) if words <= set(label.split())]
    if len(found) == 1:
        return found[0]
    listed = [f"  --cell {n}  {labels[n]}" for n in found or range(len(labels))]
    problem = f"There are {len(found):,} cells" if found else f"There is no cell '{wanted}'"
    raise BadInput(
        "\n".join(
            [f"{problem}. Choose one:", *listed[:20], *(["  ..."] if len(listed) > 20 else [])]
        )
    )
