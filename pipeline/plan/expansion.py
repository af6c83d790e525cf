"""From overrides to a plan: every cell of the grid is built and checked here."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cardlab.pipeline.config.compose import Tree, beside
from cardlab.pipeline.config.designs import GRID
from cardlab.pipeline.config.formulas import Fit, faults, read_fits
from cardlab.pipeline.config.grid import Grid
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.config.ratios import Ratio, read_ratios
from cardlab.pipeline.config.settings import group_of, read_cluster, read_precision, read_tags
from cardlab.pipeline.config.surfaces import formula_name, quadratic
from cardlab.pipeline.plan.plan import (
    Plan,
    Point,
    against,
    deck_params,
    labels_of,
    load_study,
    study_source,
    variables,
    views_for,
    with_fits,
)
from cardlab.pipeline.plan.request import Request, top_level
from cardlab.sims.checks.sight import slips_of, worded
from cardlab.sims.checks.validation import make_cell, unknown_words
from cardlab.sims.decks.build import deck_keys
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.loading.bots import PERFECT, Bots
from cardlab.sims.loading.cell import Cell, digest_of
from cardlab.sims.loading.game import GOAL
from cardlab.sims.loading.source import Source
from cardlab.sims.solvers.chance.sizing import solvable

MAX_FAULTS, MOST_INSPECTED = 4, 12
SIMULATIONS, FEWEST_TRIALS = 1_000_000, 20
PLAIN_COST = 200  # of a game in plain Python, against a compiled one


def point_of(grid: Grid, tree: Tree) -> Point:
    keys, (source, rules) = top_level(grid, tree), grid.game(tree)
    deck, decks = grid.decks(tree, keys["decks"])
    cell = make_cell(source, rules, deck, keys["seed"], keys["bots"], decks)
    cell = replace(cell, plain=keys["plain"], given_goal=keys["goal"])
    cell = cell.with_counting(method=keys["method"])
    if cell.given_goal:
        cell = replace(cell, given_goal=GOAL.read("goal", cell.given_goal))
    words = Point(cell, 0).words
    ratios = tuple(
        ratio for ratio in read_ratios(tree.get("ratios")) if not any(ratio.faults(words))
    )
    cell = cell.with_counting(joint=views_for(words, (), ratios))
    precision = read_precision(group_of(tree, "precision"), cell, ratios)
    if cell.counting.method == "exact":
        return Point(*solvable(cell, by_classes=not cell.source.built_in), ratios=ratios)
    fitted = (
        (cell.bots.search or cell.bots.has(PERFECT)) and not precision and not grid.sets("trials")
    )
    trials = affordable_trials(cell) if fitted else keys["trials"]
    return Point(cell, trials, precision, ratios=ratios)


def check_ratios(asked: Iterable[Ratio], cells: Sequence[Mapping[str, tuple[str, ...]]]) -> None:
    """In a grid of several games, a ratio goes to the cells that have its outcomes."""
    for ratio in asked:
        if cells and all(any(ratio.faults(words)) for words in cells):
            raise BadInput(
                f"ratios.{ratio.name}={ratio} cannot be made: {next(ratio.faults(cells[0]))}"
            )


def affordable_trials(cell: Cell) -> int:
    """The default where players search: about the same work for any budget, on any machine."""
    simulations = cell.simulations or (SIMULATIONS // 1000 if cell.bots.has(PERFECT) else 0)
    if cell.plain:
        simulations *= PLAIN_COST
    return max(FEWEST_TRIALS, min(int(float(f"{SIMULATIONS / max(simulations, 1):.1g}")), 20_000))


def _notes(points: Sequence[Point]) -> Iterator[str]:
    cells = {(point.cell.game, point.cell.deck.name): point for point in points}
    for point in cells.values():
        yield from (fault for fault, _ in unknown_words(point.cell))
        for call in point.cell.game.calls("seed")[:1]:
            place = point.cell.source.place(call.lineno)
            yield f"{place}\nrandom.seed does nothing here. Each trial has its own stream: use seed=N."
        if point.cell.shape.idle:
            seats = [str(n + 1) for n in range(point.cell.seats) if point.cell.shape.idle >> n & 1]
            yield (
                f"In {point.cell.game.name}, player{'s' * (len(seats) > 1)} {' and '.join(seats)} never "
                "chose or scored, and so cannot win. If seats play as partners, say so: table.team(0, 2)."
            )
    watched = [
        p.cell
        for p in points
        if (p.cell.watched or p.cell.bots != Bots()) and not p.cell.source.built_in
    ]
    rules = {(cell.game, repr(cell.options)): cell for cell in reversed(watched)}
    for cell in list(rules.values())[:MOST_INSPECTED]:
        for slip in slips_of(cell):
            if slip.faulty_seat is None or cell.bots.scripted[slip.faulty_seat]:
                yield worded(cell, slip)


def with_notes(plan: Plan) -> Plan:
    """With what the games and their players give cause to say."""
    return replace(plan, notes=list(dict.fromkeys([*plan.notes, *_notes(plan.points)])))


def _each_cell(grid: Grid) -> tuple[list[Point], list[dict[str, Any]], Tree]:
    """Faults are reported together, each once, with the first cell that has it."""
    points, decks = [], []
    first: Tree = {}
    found: dict[str, str] = {}
    for words, tree in grid.trees():
        first = first or tree
        try:
            if tree.get("game"):
                points.append(point_of(grid, tree))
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


def _outcome_names(points: Sequence[Point]) -> set[frozenset[str]]:
    return {frozenset(point.cell.outcomes) for point in points}


def check_joint(joint: Iterable[object], outcomes: Collection[frozenset[str]]) -> None:
    for view in joint:
        if not isinstance(view, list) or not any({*map(str, view)} <= names for names in outcomes):
            raise BadInput(
                f"joint has {view}. Give lists of one game's outcomes: [[rounds, wars]]."
            )


def check_needs(
    study: Source | None, module: Mapping[str, Any], outcomes: Collection[frozenset[str]]
) -> None:
    needed = {*module.get("NEEDS", []), *itertools.chain(*module.get("JOINT", []))}
    if study and needed and not any(needed <= names for names in outcomes):
        raise BadInput(
            f"study={study.name} needs a game with the outcomes {', '.join(sorted(needed))}. "
            "Choose such a game, or add study=null."
        )


def _add_fits(points: list[Point], tree: Tree, joint: list[Any], usual: list[Fit]) -> list[Point]:
    """In a grid of several games, a fit goes to the cells that have its columns."""
    replaced = tree.get("fits") is not None
    asked = read_fits(tree["fits"] if replaced else []) + read_fits(tree.get("+fits", []))
    games, named = dict.fromkeys(point.cell.game for point in points), _outcome_names(points)
    own = {game: [] if replaced else read_fits(game.fits) for game in games}
    asked += [] if replaced or asked else usual
    check_joint(joint, named)
    fitted, unused = [], dict.fromkeys(asked)
    for point in points:
        game, keys = point.cell.game, variables(point.params, point.facts)
        carried = [fit for fit in asked if not any(faults(fit, point.words, keys))]
        fitted.append(with_fits(point, own[game] + carried, joint))
        unused = {fit: None for fit in unused if fit not in carried}
    if points:
        with_fits(points[0], unused)  # raises, with the reason
    return fitted


def _surface(points: Sequence[Point], axes: Sequence[str], outcome: str | None) -> list[Fit]:
    """The fit that suits scattered points: a quadratic in the axes that are numbers."""
    name = outcome or points[0].cell.length
    if not all(name in point.words for point in points):
        return []
    words = points[0].words[name]
    left = f"{name} == {words[0]!r}" if words else name
    known = [variables(point.params, point.facts) for point in points]
    names = [formula_name(axis, known[0], points[0].words) for axis in axes if axis != "seed"]
    return read_fits(quadratic(left, [name for name in names if name], known))


def _labelled(points: list[Point], axes: list[str]) -> list[Point]:
    used: dict[str, int] = {}
    labelled = []
    for point, label in zip(points, labels_of([p.params for p in points], axes), strict=True):
        used[label] = used.get(label, 0) + 1
        labelled.append(
            replace(point, label=f"{label} ({used[label]})" if used[label] > 1 else label)
        )
    return labelled


def _paired(points: list[Point], paired: bool, by: list[str]) -> list[Point]:
    if not paired and not by:
        if any(point.precision and point.precision.difference for point in points):
            raise BadInput("precision.difference needs paired cells. Add paired=true.")
        return points
    if len(points) < 2:
        raise BadInput("paired=true needs a grid of two cells or more, such as game.stand=16,17.")
    if any(point.cell.counting.way or point.cell.seed != points[0].cell.seed for point in points):
        raise BadInput("paired=true needs one seed, and method=sample. Remove one or the other.")
    known = list(dict.fromkeys(key for point in points for key in point.params))
    for key in (key for key in by if key not in known):
        raise BadInput(f"paired_by names {key}, which no cell has. {nearest(str(key), known)}")
    firsts: dict[str, Point] = {}
    return [against(p, firsts.setdefault(str([p.params.get(k) for k in by]), p)) for p in points]


def _axes(grid: Grid, params: list[dict[str, object]]) -> list[str]:
    """The keys that were set to different values, and that do differ once resolved."""
    further = (setting.key for block in grid.also for setting in block)
    named = [*grid.swept, *(key for key in further if key != "trials")]
    keys = dict.fromkeys(
        key if any(key in p for p in params) else ".".join(key.split(".")[:2]) for key in named
    )
    return [key for key in keys if len({written(p[key]) for p in params if key in p}) > 1]


def study_module(request: Request) -> Source | None:
    name = request.keys["study"]
    if not name:
        return None
    return request.grid.study(name) or study_source(beside(request.grid.folder, name))


def expand(request: Request, title: str = "") -> Plan:
    """A point for each cell of the grid. Raises BadInput if any is wrong. `title` leads its name."""
    grid = request.grid
    named, named_decks, tree = _each_cell(grid)
    keys, cluster = top_level(grid, tree), read_cluster(group_of(tree, "cluster"))
    unique: dict[object, Point] = {}
    for point in named:
        deck = point.cell.deck.name  # two decks with the same cards are still two rows of a table
        unique.setdefault(
            (point.cell.identity, deck, point.cell.counting.method, point.trials, point.precision),
            point,
        )
    points, decks = list(unique.values()), list({digest_of(d): d for d in named_decks}.values())
    twice = len(named) - len(points)
    points = _paired(points, keys["paired"], keys["paired_by"])
    repeats = f"{twice:,} of the cells named are repeats, and run once."
    axes = _axes(grid, [point.params for point in points] or list(map(deck_params, decks)))
    study = study_module(request)
    module = load_study(study) if study else {}
    if not points and not study:
        raise BadInput("There is no game and no study. Add one, such as game=war.")
    games = dict.fromkeys(point.cell.game for point in points)
    check_needs(study, module, _outcome_names(points))
    ratios = read_ratios(tree.get("ratios"))
    check_ratios(ratios, [point.words for point in points])
    outcomes = [
        *{name: None for point in points for name in point.words},
        *(r.name for r in ratios),
    ]
    if keys["outcome"] not in (None, *outcomes):
        raise BadInput(
            f"outcome={keys['outcome']} is unknown. {nearest(keys['outcome'], outcomes)}"
        )
    joint = [*keys["joint"], *map(list, module.get("JOINT", []))]
    about = title + (" and ".join(game.name for game in games) or keys["study"])
    usual = _surface(points, axes, keys["outcome"]) if points and keys["design"] != GRID else []
    points = _labelled(_add_fits(points, tree, joint, usual), axes)
    return Plan(
        name=keys["name"] or (f"{about} by {', '.join(axes)}" if axes else about)[:200],
        command=request.command(request.verb),
        replay=None if request.origin else request.command("play"),
        points=points,
        axes=axes,
        decks=decks,
        question=keys["question"] or question_of(module),
        study=study,
        outcome=keys["outcome"],
        design=keys["design"],
        paired_by=keys["paired_by"],
        tags=read_tags(group_of(tree, "tags")),
        cluster=cluster,
        log=keys["log"],
        resume=keys["resume"],
        patience=keys["patience"],
        notes=[*grid.files.notices, *([repeats] if twice else [])],
    )


def question_of(module: Mapping[str, Any]) -> str | None:
    return (module.get("__doc__") or "").strip().split("\n\n")[0] or None
