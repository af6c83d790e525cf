"""Searching players from Python: whole trials, single decisions, and the check on options."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from traceback import walk_stack
from typing import Any

from cardlab.sims.agents.record import FRESH
from cardlab.sims.agents.search import COUNTERS, Search
from cardlab.sims.engine.trial import Trial, both_ways, play_at
from cardlab.sims.errors import TrialFailed
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.bots import Bots
from cardlab.sims.loading.cell import Cell

AUDIT_WORLDS = 12


@dataclass(frozen=True)
class Advice:
    """A searching player's pick, and for each option its simulations and their mean score."""

    pick: int
    visits: Sequence[int]
    means: Sequence[float]


Adviser = Callable[[int, Sequence[int]], Advice]  # from the trial, and the script so far


def _blamed(cell: Cell, trial: int, error: Exception) -> TrialFailed:
    return TrialFailed(
        trial, f"{cell.source.blame(error)}\n(This may be in a deal that a player imagined.)"
    )


def new_search(cell: Cell, trial: int, given: Sequence[Sequence[int]] = ()) -> Search:
    search = Search(cell, cell.game.play, cell.reported)
    search.given = given
    search.begin(trial)
    return search


def searched(cell: Cell, trial: int, notices: Counter[str]) -> list[int]:
    """A whole trial's row, and then its diary."""
    search = new_search(cell, trial)
    try:
        while not search.real_game_ends():
            search.decide()
    except Exception as error:
        raise _blamed(cell, trial, error) from error
    notices.update(dict(zip(COUNTERS, search.counters, strict=True)))
    return [*search.row, *(search.diary.row(search.scores) if cell.diary else ())]


def plain_adviser(cell: Cell, given: Sequence[Sequence[int]] = ()) -> Adviser:
    def advise(trial: int, script: Sequence[int]) -> Advice:
        search = new_search(cell, trial, given)
        search.script += script
        try:
            search.real_game_ends()
            search.decide()
        except Exception as error:
            raise _blamed(cell, trial, error) from error
        options = range(search.width)
        return Advice(
            search.script[-1],
            search.tree.visits[: search.width],
            list(map(search.tree.mean, options)),
        )

    return advise


class GuidedTable(Table):
    """The real game, played straight through. An adviser makes the picks of searching seats."""

    def __init__(
        self,
        cell: Cell,
        trial: int,
        adviser: Adviser,
        given: Sequence[Sequence[int]] = (),
        notes: bool = False,
    ) -> None:
        super().__init__(cell, trial, given, notes)
        self._trial, self._adviser, self._script, self._choices = trial, adviser, list[int](), 0

    def _draws(self) -> int:
        return super()._draws() + self._choices * self._cell.bots.search

    def _decide(self, seat: int, options: Any, secret: bool, advised: int) -> int:
        self._choices += 1
        advice = None
        if not self._cell.bots.scripted[seat]:
            pick = super()._decide(seat, options, secret, advised)
        elif len(options) == 1:
            pick = 0
        else:
            advice = (
                self._adviser(self._trial, self._script) if self._cell.bots.budgets[seat] else None
            )
            pick = advice.pick if advice else self._ask_human(seat, options)
            self._script.append(pick)
        self._decided(seat, options, secret, pick, advice)
        return pick

    def _ask_human(self, seat: int, options: Any) -> int:
        raise NotImplementedError

    def _decided(
        self, seat: int, options: Any, secret: bool, pick: int, advice: Advice | None
    ) -> None:
        pass


def guided_trial(cell: Cell, trial: int, adviser: Adviser, notes: bool = False) -> Trial:
    return both_ways(lambda: play_at(GuidedTable(cell, trial, adviser, notes=notes), trial), trial)


class _Audit(Search):
    place = ("", 0)

    def pause(self, seat: int, width: int, options_key: int) -> None:
        frame = next(f for f, _ in walk_stack(None) if "__source__" in f.f_globals)
        self.place = (frame.f_code.co_filename, frame.f_lineno)
        super().pause(seat, width, options_key)


def audit_options(cell: Cell, trial: int) -> None:
    """Raises where a seat's options would be others in a world that it cannot tell from this one."""
    cell = replace(cell, bots=Bots())
    search = _Audit(cell, cell.game.play, cell.reported)
    search.begin(trial)
    search.real_game_ends()
    events = len(search.record.trail)
    for search.audited in range(1, events + 1, 1 + events // 40):
        if search.real_game_ends():  # this event is no choice
            continue
        for _ in range(AUDIT_WORLDS):
            search.record.redeal(FRESH)
            search.try_world(False)
            search.walk(1)
        if search.options_differ:
            raise TrialFailed(
                trial,
                f"{cell.source.place(search.place[1], search.place[0])}\nThe options of seat "
                f"{search.waiting} depend on a card or a secret pick that it has not seen. If it "
                f"may see that, call table.show(cards, to={search.waiting}) or pile.face_up() before",
            )
