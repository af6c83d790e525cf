"""`play` and `replay`: one trial in plain Python, move by move."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from cardlab.pipeline.cli.commands import Output, warn
from cardlab.pipeline.config.settings import MAX_TRIALS
from cardlab.pipeline.plan.expansion import make_plan
from cardlab.pipeline.plan.plan import Point, choose_cell
from cardlab.pipeline.plan.stored import from_config
from cardlab.pipeline.tracking.store import our_defaults
from cardlab.sims.agents.plain import Adviser, plain_adviser
from cardlab.sims.agents.seated import LeftTheTable, SeatedTable
from cardlab.sims.engine.notation import read_deal, write_deal
from cardlab.sims.engine.trial import play_at
from cardlab.sims.errors import BadInput, TrialFailed
from cardlab.sims.kit.options import Whole
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.chance.deals import stacked

RECORDS = ("longest", "shortest", "endless", "capped")


def _typed(prompt: str) -> str:
    print(prompt, end="", flush=True)
    if not (line := sys.stdin.readline()):
        raise LeftTheTable
    return line


def _adviser(cell: Cell, given: Sequence[Sequence[int]]) -> Adviser:
    if given or not cell.bots.search:
        return plain_adviser(cell, given)
    from cardlab.sims.sampling.chunk import kernels_of

    return kernels_of(cell).adviser


def _show(point: Point, number: int, given: Sequence[Sequence[int]], output: Output) -> None:
    cell = point.cell
    deal, human = write_deal(cell, number, given), cell.bots.human
    if not output.as_json:
        print(f"{cell.game.name} on {cell.deck.name}, seed {cell.seed}, trial {number}")
        print("" if human else f"Deal: {deal}\n")
    adviser = _adviser(cell, given)
    table = SeatedTable(cell, number, adviser, given, print, _typed)
    try:
        trial = play_at(table, number)
    except TrialFailed as failure:
        print(*failure.notes, sep="\n", flush=True)
        raise
    except LeftTheTable:
        print("\nThe input has ended, so the game is left unfinished.")
        return output.json({"status": "unfinished", "trial": number})
    if human:
        table.tell_news()
        print(f"\nThe game is over. This is how it went.\nDeal: {deal}")
    found: dict[str, Any] = {"outcomes": trial.outcomes, "status": trial.status}
    if trial.cycle:
        found |= {"lead_in": trial.cycle[0], "period": trial.cycle[1]}
    output.json(
        found | {"trial": number, "deal": deal, "moves": trial.notes, "decisions": table.decisions}
    )
    if output.as_json:
        return
    print(*trial.notes, "", sep="\n")
    if trial.cycle:
        print(
            f"Endless: after a lead-in of {trial.cycle[0]:,}, "
            f"it repeats with period {trial.cycle[1]:,}."
        )
    elif trial.status == "capped":
        print("Capped: the step limit came before the end, and before any proof of a cycle.")
    print(
        ", ".join(f"{name}={value}" for name, value in trial.outcomes.items() if value is not None)
    )


def _number(text: str, trials: int) -> int:
    return Whole(0, 0, trials - 1).read("--trial", text) or 0


def do_play(args: Namespace, output: Output) -> None:
    points = make_plan(args.overrides, args.config_dir).points
    point = points[choose_cell([point.label for point in points], args.cell)]
    enumerated = point.cell.way == "deals"
    number = _number(args.trial, point.trials if enumerated else MAX_TRIALS)
    if args.deal is None:
        return _show(point, number, stacked(point.cell, number) if enumerated else [], output)
    hands, overused = read_deal(point.cell, args.deal)
    if overused and point.cell.bots.search:
        raise BadInput(
            f"The deal has more of {', '.join(overused)} than the deck has. A player cannot search it."
        )
    if overused:
        warn(
            f"The deal has more of {', '.join(overused)} than the deck has. It is played as given."
        )
    try:
        _show(point, number, hands, output)
    except TrialFailed as failure:
        if not point.cell.source.built_in:
            raise
        reason = failure.reason.splitlines()[-1]
        raise BadInput(
            f"{point.cell.game.name} cannot be played from this deal: {reason}."
        ) from None


@our_defaults()
def do_replay(args: Namespace, output: Output) -> None:
    from cardlab.pipeline.tracking.loading import StoredRun

    run = StoredRun(args.run)
    config = run.config()
    which = choose_cell([cell["label"] for cell in config["cells"]], args.cell)
    stored = config["cells"][which]
    point = from_config(
        {**config, "cells": [stored], "study": None, "outcome": None}, args.trust_code
    ).points[0]
    if point.cell.way in ("solver", "tree"):
        raise BadInput(
            f"{point.label} was solved, so it has no trials. `cardlab play` shows a game."
        )
    trials, wanted = point.trials, args.trial
    if stored.get("digest") and (point.precision or wanted in RECORDS):
        cell = run.study().all_cells[which]
        trials = cell.trials
        if wanted in RECORDS and not cell.records[wanted]:
            raise BadInput(f"{point.label} has no {wanted} trial. Give a number below {trials:,}.")
        wanted = cell.records[wanted][0]["trial"] if wanted in RECORDS else wanted
    number = _number(wanted, trials)
    _show(point, number, stacked(point.cell, number), output)
