"""A cell's players, from Python: rows of whole trials, and the picks of one trial."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from cardlab.sims.agents import game_loop as loop
from cardlab.sims.agents.search import COUNTERS, FLAT, MCTS, PEEK
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.compiler.stdlib.primitives import word_number
from cardlab.sims.engine.link import HandedBack, Link
from cardlab.sims.engine.port import MAX_EVENTS
from cardlab.sims.engine.trial import play_trial
from cardlab.sims.errors import TrialFailed
from cardlab.sims.loading.bots import Bots
from cardlab.sims.loading.cell import Cell

METHODS = {"flat": FLAT, "mcts": MCTS, "peek": PEEK, "human": loop.HUMAN}
QUICK_BATCH = 256  # games for one call, where nobody searches
FALSE_FACT = (
    "a fact here depends on a card or a secret that the chooser has not seen. Leave it out, or "
    "show it first with table.show"
)


@dataclass(frozen=True)
class Advice:
    """For each option of a decision, its simulations and their mean result."""

    visits: Sequence[int]
    means: Sequence[float]


@dataclass(frozen=True)
class Script:
    """The picks of the seats that are no rule and not random, and the searches behind them."""

    picks: list[int]
    advice: dict[int, Advice]


class Players:
    """Without `code`, the game is played in plain Python. The players are compiled either way."""

    def __init__(
        self, cell: Cell, code: Runnable | None, given: Sequence[Sequence[int]] = ()
    ) -> None:
        self.cell, self.code, self.given = cell, code, given

    def _job(self, bots: Bots, first: int, count: int) -> np.ndarray:
        job = np.zeros(loop.JOB_SIZE, np.int64)
        job[[loop.FIRST, loop.COUNT, loop.MOST_PICKS]] = first, count, -1
        for seat, bot in enumerate(bots.seats):
            job[loop.METHODS + seat] = METHODS.get(bot.name, loop.BY_ITSELF)
            job[loop.BUDGETS + seat], job[loop.RULES + seat] = bot.budget, word_number(bot.rule)
        return job

    def _drive(
        self, code: Runnable | None, job: np.ndarray, *arrays: np.ndarray, backwards: bool = False
    ) -> None:
        link = Link(self.cell, code, self.given)
        link.drive(loop.play_games, loop.SINGLES, job, *arrays, backwards=backwards)
        if line := int(job[loop.FALSE_FACT]):
            trial = int(job[loop.FIRST] + job[loop.DONE])
            raise TrialFailed(trial, f"{self.cell.source.place(line)}\n{FALSE_FACT}")

    def _fill(
        self,
        code: Runnable | None,
        first: int,
        rows: np.ndarray,
        notices: Counter[str],
        backwards: bool = False,
    ) -> int:
        """Returns how many trials it has played, which is fewer if one was handed back."""
        job = self._job(self.cell.bots, first, rows.shape[1])
        job[[loop.WIDTH, loop.KEEPS_DIARY]] = rows.strides[0] // 8, self.cell.diary
        with suppress(HandedBack):
            self._drive(code, job, rows, job, job, backwards=backwards)
        notices.update(dict(zip(COUNTERS, job[loop.TOTALS :].tolist(), strict=True)))
        return int(job[loop.DONE])

    def fill(self, first: int, rows: np.ndarray, notices: Counter[str]) -> list[int]:
        """A column of `rows` for each trial. Returns the trials that plain Python played."""
        start, plainly = 0, []
        while start < rows.shape[1]:
            part = rows[:, start : start + (1 if self.cell.bots.search else QUICK_BATCH)]
            done = self._fill(self.code, first + start, part, notices) if self.code else 0
            if self.code and self.code.walks_through_sets:
                self._check_set_order(first + start, part[:, :done])
            start += done
            if done < part.shape[1]:
                self._fill(None, first + start, rows[:, start : start + 1], notices)
                notices["handed_back" if self.code else "plain"] += 1
                plainly.append(first + start)
                start += 1
        return plainly

    def _check_set_order(self, first: int, rows: np.ndarray) -> None:
        """Plain Python names the line, if the real game does depend on the order of a set."""
        other = np.empty_like(rows)
        done = self._fill(self.code, first, other, Counter(), backwards=True)
        for n in np.flatnonzero((other != rows)[:, :done].any(0)).tolist():
            play_trial(self.cell, first + n, script=self.script(first + n).picks)

    def script(
        self,
        trial: int,
        so_far: Sequence[int] = (),
        bots: Bots | None = None,
        most: int = MAX_EVENTS,
    ) -> Script:
        """Goes on from these picks to the end, to a human's turn, or until there are `most`."""
        picks, report = np.zeros(MAX_EVENTS + 1, np.int64), np.zeros(loop.REPORT_SIZE, np.int64)
        for code in dict.fromkeys([self.code, None]):
            job = self._job(bots or self.cell.bots, trial, 1)
            job[[loop.SCRIPTED, loop.MOST_PICKS, loop.WIDTH]] = len(so_far), most, 1
            picks[: len(so_far)] = so_far
            with suppress(HandedBack):
                self._drive(code, job, np.zeros(len(self.cell.columns), np.int64), picks, report)
                break
        advice, at = {}, 0
        while at < job[loop.REPORTED]:
            pairs = report[at + 2 : at + 2 + 2 * report[at + 1]]
            advice[int(report[at])] = Advice(pairs[::2].tolist(), pairs[1::2].view(float).tolist())
            at += 2 + len(pairs)
        return Script(picks[: job[loop.PICKS]].tolist(), advice)
