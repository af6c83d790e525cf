"""The stored config: all that a study needs to be played again, with no reference to conf/."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import yaml

import cardlab
from cardlab.pipeline.config.designs import GRID
from cardlab.pipeline.config.formulas import read_fits
from cardlab.pipeline.config.overrides import MAX_CELLS, too_many_cells
from cardlab.pipeline.config.ratios import read_ratios, written_ratios
from cardlab.pipeline.config.settings import CELL, STUDY, group_of, read_precision, read_tags
from cardlab.pipeline.plan.plan import Plan, Point, Purpose, against, study_source, with_fits
from cardlab.sims.agents.registry import read_bots
from cardlab.sims.checks.validation import make_cell
from cardlab.sims.decks.build import deck_keys
from cardlab.sims.engine.compiled.kernel import WATCHED
from cardlab.sims.engine.equivalence import classes_of
from cardlab.sims.errors import BadInput, first_line
from cardlab.sims.kit.options import Whole, read_keys
from cardlab.sims.loading.game import GOAL, built_in, load_game
from cardlab.sims.loading.source import Source
from cardlab.sims.loading.versions import VERSIONS
from cardlab.sims.solvers.chance.sizing import solvable
from cardlab.sims.textfiles import AsStored, parse_yaml, read_text

FORMAT = 4
MAX_BYTES = 100_000_000


def check_format(content: object, what: str) -> None:
    """Every stored file carries `format`. docs/formats.md has the keys of each."""
    found = content.get("format") if isinstance(content, Mapping) else None
    if not isinstance(found, int):
        raise BadInput(
            f"{what} was not stored by cardlab: it has no `format`. "
            "To run an experiment file, use `cardlab run experiment=FILE`."
        )
    if found > FORMAT:
        raise BadInput(f"{what} has format {found}, from a later release. Upgrade cardlab.")


def source_to_json(source: Source) -> dict[str, Any]:
    code = {} if source.built_in else {"file": Path(source.filename).name, "source": source.text}
    files = {"files": {name: _as_text(data) for name, data in source.files}} if source.files else {}
    return {"name": source.name, **code, **files}


def _as_text(data: bytes) -> str | bytes:
    """Text where it is UTF-8, so that whoever is asked to trust a helper module can read it."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def _place(table: list[Any], item: Any) -> int:
    if item not in table:
        table.append(item)
    return table.index(item)


def to_config(plan: Plan) -> dict[str, Any]:
    """Cells name their game, deck and fits by position. The digests are added once they are known."""
    games: list[Source] = []
    fits: list[Any] = []
    decks: dict[str, tuple[int, Any]] = {repr(keys): (n, keys) for n, keys in enumerate(plan.decks)}
    cells = []
    for point in plan.points:
        cell = point.cell
        cells.append(
            {
                "label": point.label,
                "game": _place(games, cell.source),
                "rules": dict(cell.options),
                "deck": decks.setdefault(repr(cell.deck_keys), (len(decks), cell.deck_keys))[0],
                "seed": cell.seed,
                "method": point.cell.counting.method,
                "way": cell.counting.way,
                "bots": cell.bots.written,
                "goal": cell.given_goal,
                "purpose": asdict(point.purpose),
                "stream": "{:016x}{:016x}".format(*cell.seating.stream)
                if cell.seating.stream
                else None,
                "paired": bool(cell.seating.baseline and not cell.seating.guest),
                "guest": cell.seating.guest and cell.seating.guest.written,
                "diary": cell.counting.statistics,
                "explained": cell.counting.explained,
                "classes": bool(cell.classes),
                "baseline_guest": cell.seating.guest
                and cell.seating.baseline
                and cell.seating.baseline.seating.guest
                and cell.seating.baseline.seating.guest.written,
                "scored": cell.counting.scored,
                "by_team": cell.counting.by_team,
                "ratios": written_ratios(point.ratios),
                "trials": point.trials,
                "precision": vars(point.precision) if point.precision else None,
                "fits": [_place(fits, fit) for fit in point.fits],
                "joint": [list(view) for view in point.cell.counting.joint],
            }
        )
    return {
        "format": FORMAT,
        "cardlab": cardlab.__version__,
        "name": plan.name,
        "command": plan.command,
        "digest": None,
        "question": plan.question,
        "outcome": plan.outcome,
        "plain": any(point.cell.plain for point in plan.points),
        "versions": dict(VERSIONS),
        "axes": list(plan.axes),
        "design": plan.design,
        "paired_by": list(plan.paired_by),
        "tags": dict(plan.tags),
        "search": dict(plan.search),
        "study": source_to_json(plan.study) if plan.study else None,
        "games": [source_to_json(game) | {"version": load_game(game).version} for game in games],
        "decks": [dict(keys) for _, keys in decks.values()],
        "fits": [fit.to_json() for fit in fits],
        "cells": cells,
    }


def of_one_cell(config: Mapping[str, Any], position: int) -> dict[str, Any]:
    """The config of a cell that stands for itself, apart from its grid."""
    cell = config["cells"][position]
    alone = {"game": 0, "deck": 0, "fits": list(range(len(cell["fits"])))}
    return {
        **config,
        "name": cell["label"],
        "question": None,
        "axes": [],
        "design": GRID,
        "paired_by": [],
        "search": {},
        "study": None,
        "games": [config["games"][cell["game"]]],
        "decks": [config["decks"][cell["deck"]]],
        "fits": [config["fits"][n] for n in cell["fits"]],
        "cells": [cell | alone],
    }


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(
    str,
    lambda d, text: d.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else ""),
)
_Dumper.add_multi_representer(dict, lambda dumper, data: dumper.represent_dict(data))


def dump_config(config: Mapping[str, object]) -> str:
    options: dict[str, Any] = {
        "sort_keys": False,
        "allow_unicode": True,
        "default_flow_style": None,
    }
    return yaml.dump(dict(config), Dumper=_Dumper, width=100, **options)


def read_config(path: Path) -> dict[str, Any]:
    config = parse_yaml(read_text(path, MAX_BYTES), path, AsStored)
    check_format(config, str(path))
    return config


def has_code(config: Mapping[str, Any]) -> bool:
    return any("source" in (entry or {}) for entry in [*config["games"], config["study"]])


def source_of(entry: Mapping[str, Any], trust_code: bool, find: Any = built_in) -> Source:
    if "source" not in entry:
        if not str(entry["name"]).isidentifier():  # a path here would run a file unasked
            raise BadInput(
                f"The stored config names '{entry['name']}', and holds no source for it."
            )
        return find(entry["name"])
    if not trust_code:
        raise BadInput(
            f"This run holds Python code ({entry['file']}), which would run on this machine. "
            "Read it in the run's config.yaml, and add --trust-code if you trust it."
        )
    files = tuple(
        (n, d.encode() if isinstance(d, str) else d) for n, d in entry.get("files", {}).items()
    )
    return Source(
        entry["name"], f"<stored>/{Path(entry['file']).name}", entry["source"], files=files
    )


def from_config(config: Mapping[str, Any], trust_code: bool = False, command: str = "") -> Plan:
    """A stored config may come from anyone, so all is checked again, and its command is not used."""
    try:
        for stored in config["cells"]:
            if not isinstance(stored.get("joint_digests", {}), dict):
                raise TypeError("joint_digests is no mapping")
        for entry in config["games"]:
            Whole(1, 1).read("version", entry.get("version", 1))
        if len(config["cells"]) > MAX_CELLS:
            raise too_many_cells(len(config["cells"]))
        games = [source_of(entry, trust_code) for entry in config["games"]]
        study = config["study"] and source_of(config["study"], trust_code, study_source)
        points = [_point(config, cell, games[cell["game"]]) for cell in config["cells"]]
        pairs = zip(points, config["cells"], strict=True)
        firsts = {point.cell.stream_key: point for point in reversed(points)}
        keys = read_keys("", STUDY, {key: config[key] for key in ("name", "question", "outcome")})
        if config["cells"] and keys["outcome"] not in (
            None,
            *(n for p in points for n in p.cell.outcomes),
            *(ratio.name for p in points for ratio in p.ratios),
        ):
            raise BadInput(
                f"The stored config leads with '{keys['outcome']}', which is no outcome."
            )
        if not isinstance(config["axes"], list) or not (points or study):
            raise TypeError("it needs a list of axes, and cells or a study")
        return Plan(
            name=keys["name"] or "unnamed",
            command=command,
            points=[
                against(p, firsts[p.cell.stream_key]) if cell.get("paired") else p
                for p, cell in pairs
            ],
            search=dict(config.get("search", {})),
            axes=[str(axis) for axis in config["axes"]],
            decks=[] if config["cells"] else [deck_keys(keys) for keys in config["decks"]],
            question=keys["question"],
            study=study,
            outcome=keys["outcome"],
            design=STUDY["design"].read("design", config.get("design", GRID)),
            paired_by=STUDY["paired_by"].read("paired_by", config.get("paired_by")),
            tags=read_tags(group_of(config, "tags")),
        )
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        raise BadInput(
            f"The stored config is incomplete ({type(error).__name__}: {first_line(error)}). "
            "Take config.yaml from the run's artifacts again."
        ) from None


def _point(config: Mapping[str, Any], stored: Mapping[str, Any], game: Source) -> Point:
    exact = stored["method"] == "exact"
    given = {key: stored[key] for key in ("seed", "method", *([] if exact else ["trials"]))}
    keys = read_keys("", CELL, given)
    deck, bots = config["decks"][stored["deck"]], stored.get("bots", "random")
    cell = make_cell(game, stored["rules"], deck, keys["seed"], bots)
    cell = replace(cell, plain=bool(config["plain"])).with_counting(method=keys["method"])
    if goal := stored.get("goal"):
        cell = replace(cell, given_goal=GOAL.read("goal", goal))
    if "scored" in stored:
        cell = cell.with_counting(
            scored=bool(stored["scored"]), by_team=bool(stored.get("by_team"))
        )
    trials = keys.get("trials", 0)
    if exact:
        by_classes = bool(stored.get("classes"))
        cell, trials = solvable(cell, stored.get("way", "deals") == "deals", by_classes)
    elif stored.get("classes"):
        cell = replace(cell, classes=classes_of(cell, WATCHED))
    if stream := stored.get("stream"):
        cell = cell.with_seating(stream=(int(stream[:16], 16), int(stream[16:32], 16)))
    cell = cell.with_counting(
        statistics=bool(stored.get("diary")), explained=bool(stored.get("explained"))
    )
    rules = cell.shape.rules_of_thumb
    if guest := stored.get("guest"):
        cell = cell.with_seating(guest=read_bots(guest, rules))
    if guest := stored.get("baseline_guest"):
        cell = cell.with_seating(baseline=cell.with_seating(guest=read_bots(guest, rules)))
    wanted = dict(stored["precision"] or {})
    exact_interval = bool(wanted.pop("exact_interval", False))
    wanted.pop("ratio", None)
    ratios = read_ratios(stored.get("ratios"))
    precision = read_precision(wanted, cell, ratios)
    precision = precision and replace(precision, exact_interval=exact_interval)
    purpose = Purpose(**stored.get("purpose", {}))
    point = Point(
        cell, trials, precision, label=str(stored["label"]), purpose=purpose, ratios=ratios
    )
    for fault in (fault for ratio in ratios for fault in ratio.faults(point.words)):
        raise BadInput(f"The stored config has a ratio that cannot be made: {fault}")
    return with_fits(point, read_fits([config["fits"][n] for n in stored["fits"]]), stored["joint"])


def stored_versions(config: Mapping[str, object]) -> dict[str, int]:
    """Formats 1 to 3 had the first version of each part, but for the players."""
    versions = config.get("versions", {"players": config.get("players_version", 1)})
    if not isinstance(versions, Mapping):
        raise BadInput(
            "The stored config's `versions` is no mapping. Take config.yaml from the run again."
        )
    return {part: Whole(1, 1).read(part, version) or 1 for part, version in versions.items()}
