"""One game in plain Python, from choice to choice."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from cardlab.sims.engine.coroutine import Coroutine, wait
from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.engine.trial import Trial, play_with
from cardlab.sims.engine.witness import Witness
from cardlab.sims.kit.dealer import Options
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell


@dataclass(frozen=True)
class Turn:
    table: Table
    seat: int
    options: Sequence[object]
    advised: int


class _WaitingWitness(Witness):
    def pick_for(
        self, table: Table, seat: int, options: Options, secret: bool, advised: int
    ) -> int:
        if len(self.paths) < len(self.piles):
            self.name_piles()
        if not self.cell.bots.scripted[seat]:
            return PlainDealer.decide(self, table, seat, options, secret, advised)
        self.decisions += 1
        pick = wait(Turn(table, seat, list(options), advised))
        assert isinstance(pick, int)
        return pick


class Stepper:
    """It stops at each choice of a seat that is no rule and not random. `at` is where it stands."""

    def __init__(self, cell: Cell, trial: int, given: Sequence[Sequence[int]]) -> None:
        self.witness, self.picks = _WaitingWitness(cell, trial, given), 0
        self.thread = threading.get_ident()  # Only this one can go on with it.
        self._rules = Coroutine(partial(play_with, self.witness, trial))
        self._resume(None)

    def _resume(self, pick: int | None) -> None:
        reached = self._rules.resume(pick)
        assert isinstance(reached, Turn | Trial)
        self.at = reached

    def catch_up(self, picks: Sequence[int]) -> None:
        """With those that it has not made yet."""
        for pick in picks[self.picks :]:
            self._resume(pick)
            self.picks += 1
