"""`play` and `replay`: one trial in plain Python, move by move."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from cardlab.pipeline.cli.commands import Output, warn
from cardlab.pipeline.config.settings import MAX_TRIALS
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.strategies import make_strategies
from cardlab.pipeline.plan.plan import Point, choose_cell
from cardlab.pipeline.plan.stored import from_config
from cardlab.pipeline.studies.registry import make_plan
from cardlab.pipeline.tracking.store import our_defaults
from cardlab.sims.agents.seating import Players, Script, withheld_in
from cardlab.sims.agents.terminal import LeftTheTable, Sitting, described, rated, without_hints
from cardlab.sims.engine.notation import read_deal, write_deal
from cardlab.sims.engine.trial import play_with
from cardlab.sims.engine.witness import Witness
from cardlab.sims.errors import BadInput, TrialFailed
from cardlab.sims.kit.observation import Observation
from cardlab.sims.kit.options import Whole
from cardlab.sims.kit.pile import MAX_SEATS
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.chunk import kernels_of
from cardlab.sims.solvers.chance.deals import stacked

Hands = Sequence[Sequence[int]]
RECORDS = ("longest", "shortest", "endless", "capped")


def _typed(prompt: str) -> str:
    print(prompt, end="", flush=True)
    if not (line := sys.stdin.readline()):
        raise LeftTheTable
    return line


class _Commentator(Witness):
    """Notes each decision, with what a search made of its options."""

    def __init__(self, cell: Cell, trial: int, given: Hands, script: Script) -> None:
        super().__init__(cell, trial, given, script.picks)
        self.advice, self.scripted, self.json = script.advice, 0, list[dict[str, Any]]()

    def decide(self, table: Table, seat: int, options: object, secret: bool, advised: int) -> int:
        pick = super().decide(table, seat, options, secret, advised)
        names = self.made_decisions[-1].options
        self.json.append({"seat": seat, "options": names, "pick": names[pick]})
        if len(names) == 1:
            return pick
        rest = f" of {', '.join(names)}"
        if self.cell.bots.scripted[seat]:
            if advice := self.advice.get(self.scripted):
                means = [m if n else None for n, m in zip(advice.visits, advice.means, strict=True)]
                self.json[-1] |= {"estimates": means, "simulations": list(advice.visits)}
                rest = f", expecting {', '.join(rated(names, advice))}"
            self.scripted += 1
        table.note(f"Player {seat + 1} chooses {names[pick]}{rest}")
        return pick


def _script(cell: Cell, number: int, given: Hands) -> Script:
    if not any(cell.bots.scripted):
        return Script([], {})
    make_strategies(cell)
    with Progress().if_slow("Compiling the game and its players."):
        players = Players(cell, None, given) if given else kernels_of(cell).players
        players.script(number, most=0)
    if cell.bots.human:
        return Sitting(players, number, print, _typed).play()
    with Progress().if_slow("The players are thinking. On first use, they are compiled."):
        return players.script(number)


def _show_as_seen(cell: Cell, number: int, seat: int, output: Output) -> None:
    seen, since, withheld = list[Observation](), [0], withheld_in(cell)

    def at_choice(table: Table, chooser: int, options: object) -> None:
        witness.name_piles()
        if chooser == seat:
            seen.append(
                without_hints(witness.observation(table, seat, options, since[-1]), withheld)
            )
            since.append(len(witness.events))

    given = stacked(cell, number)
    witness = Witness(cell, number, given, _script(cell, number, given).picks, at_choice)
    play_with(witness, number)
    last = list(witness.story(seat, since[-1]))
    output.json({"trial": number, "observations": list(map(asdict, seen)), "last_events": last})
    if not output.as_json:
        print(f"{cell.game.name}, trial {number}, as player {seat + 1} saw it")
        print(*(line for one in seen for line in described(one)), sep="\n")
        print(*(f"  {line}" for line in last), "The game is over.", sep="\n")


def _show(point: Point, number: int, given: Hands, output: Output) -> None:
    cell = point.cell.turns[0]
    deal, human = write_deal(cell, number, given), cell.bots.human
    if not output.as_json:
        print(f"{cell.game.name} on {cell.deck.name}, seed {cell.seed}, trial {number}")
        print(f"Deal: {deal}\n" if deal and not human else "")
    try:
        commentator = _Commentator(cell, number, given, _script(cell, number, given))
        trial = play_with(commentator, number, notes=True)
    except TrialFailed as failure:
        print(*failure.notes, sep="\n", flush=True)
        raise
    except LeftTheTable:
        print("\nThe input has ended, so the game is left unfinished.")
        return output.json({"status": "unfinished", "trial": number})
    if human:
        print(f"\nThe game is over. This is how it went.\nDeal: {deal}")
    found: dict[str, Any] = {"outcomes": trial.outcomes, "status": trial.status}
    if trial.cycle:
        found |= {"lead_in": trial.cycle[0], "period": trial.cycle[1]}
    output.json(
        found | {"trial": number, "deal": deal, "moves": trial.notes, "decisions": commentator.json}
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
    shown = {n: v for n, v in trial.outcomes.items() if n != "jokers" or v or cell.deck.jokers}
    print(", ".join(f"{name}={value}" for name, value in shown.items() if value is not None))


def _number(text: str, trials: int) -> int:
    return Whole(0, 0, trials - 1).read("--trial", text) or 0


def do_play(args: Namespace, output: Output) -> None:
    plan = make_plan(args.overrides, args.config_dir)
    for note in plan.notes:
        warn(note)
    points = plan.points
    point = points[choose_cell([point.label for point in points], args.cell)]
    enumerated = point.cell.counting.way == "deals"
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
    if point.cell.counting.way in ("solver", "tree"):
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
    if args.seat is not None:
        seat = Whole(1, 1, point.cell.seats or MAX_SEATS).read("--seat", args.seat) or 1
        return _show_as_seen(point.cell.turns[0], number, seat - 1, output)
    _show(point, number, stacked(point.cell, number), output)
