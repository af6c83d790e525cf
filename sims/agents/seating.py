"""A cell's players, from Python: rows of whole trials, and the picks of one trial."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cardlab.sims.agents import game_loop
from cardlab.sims.agents import job as j
from cardlab.sims.agents.equipment import Equipment, equipment_of, scratch
from cardlab.sims.agents.learned.layout import layout_of
from cardlab.sims.agents.search import COUNTERS, FLAT, MCTS, PEEK
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.compiler.stdlib.primitives import word_number
from cardlab.sims.engine.link import HandedBack, Link
from cardlab.sims.engine.port import MAX_EVENTS
from cardlab.sims.engine.trial import play_trial
from cardlab.sims.errors import TrialFailed
from cardlab.sims.kit.outcomes import CAPPED, Label
from cardlab.sims.loading.bots import MADE, PERFECT, Bot, Bots
from cardlab.sims.loading.cell import Cell

METHODS = {"flat": FLAT, "mcts": MCTS, "peek": PEEK, "human": j.HUMAN}
METHODS |= {name: getattr(j, name.upper()) for name in MADE}
QUICK_BATCH = 256  # games for one call, where nobody searches
FALSE_FACT = (
    "a fact here depends on a card or a secret that the chooser has not seen. Leave it out, or "
    "show it first with table.show"
)
UNSOLVED = "the solution lacks this position, so the facts here leave out something that matters"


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
        self,
        cell: Cell,
        code: Runnable | None,
        given: Sequence[Sequence[int]] = (),
        own: Mapping[Bot, Equipment] | None = None,
    ) -> None:
        """`own` has the equipment of bots whose strategies are still being made."""
        self.cell, self.code, self.given, self.own = cell, code, given, own or {}

    @cached_property
    def equipment(self) -> dict[Bot, Equipment]:
        bots = dict.fromkeys(self.cell.bots.seats[: self.cell.seats])
        return {bot: self.own.get(bot) or equipment_of(self.cell, bot) for bot in bots}

    def _job(self, bots: Bots, first: int, count: int) -> np.ndarray:
        job, cell = np.zeros(j.JOB_SIZE, np.int64), self.cell
        job[[j.FIRST, j.COUNT, j.MOST_PICKS, j.WON]] = first, count, -1, cell.won_column
        for seat, bot in enumerate(bots.seats):
            job[j.METHODS + seat] = METHODS[bot.name] if bot.is_a(*METHODS) else j.BY_ITSELF
            job[j.BUDGETS + seat], job[j.RULES + seat] = bot.budget, word_number(bot.rule)
            job[j.BANNED + seat] = layout_of(cell).identity_of(bot.without) if bot.without else -1
            kit = self.equipment.get(bot, Equipment())
            if kit.weights:
                job[j.NETWORKS + seat], job[j.LAYOUT] = (
                    kit.weights.address,
                    kit.weights.layout.ctypes.data,
                )
                job[[j.INPUTS, j.VECTORS]] = scratch.inputs.ctypes.data, scratch.vectors.ctypes.data
            if kit.optimiser and seat < cell.seats:
                job[j.OPTIMISER] = kit.optimiser.address
                job[j.LEARNERS] |= 1 << seat
            if (
                table := scratch.positions(bot.budget) if bot.is_a(PERFECT) else kit.table
            ) is not None:
                job[j.TABLES + seat] = table.ctypes.data
        return job

    def _drive(
        self, code: Runnable | None, job: np.ndarray, *arrays: np.ndarray, backwards: bool = False
    ) -> None:
        link = Link(self.cell, code, self.given)
        link.drive(game_loop.play_games, game_loop.SINGLES, job, *arrays, backwards=backwards)
        for word, fault in ((j.FALSE_FACT, FALSE_FACT), (j.UNSOLVED, UNSOLVED)):
            if line := int(job[word]):
                trial = int(job[j.FIRST] + job[j.DONE])
                raise TrialFailed(trial, f"{self.cell.source.place(line)}\n{fault}")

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
        job[[j.WIDTH, j.KEEPS_DIARY]] = rows.strides[0] // 8, self.cell.diary
        with suppress(HandedBack):
            self._drive(code, job, rows, job, job, backwards=backwards)
        notices.update(dict(zip(COUNTERS, job[j.TOTALS :].tolist(), strict=True)))
        return int(job[j.DONE])

    def fill(self, first: int, rows: np.ndarray, notices: Counter[str]) -> list[int]:
        """A column of `rows` for each trial. Returns the trials that plain Python played."""
        start, plainly = 0, []
        while start < rows.shape[1]:
            part = rows[:, start : start + (1 if self.cell.bots.search else QUICK_BATCH)]
            done = self._fill(self.code, first + start, part, notices) if self.code else 0
            if self.code and self.code.walks_through_sets and not self.own:
                self._check_set_order(first + start, part[:, :done])
            start += done
            if done < part.shape[1]:
                self._fill(None, first + start, rows[:, start : start + 1], notices)
                notices["handed_back" if self.code else "plain"] += 1
                plainly.append(first + start)
                start += 1
        if (unsettled := rows[0] == j.UNSETTLED).any():
            self._count_as_capped(rows, unsettled)
            notices["unsettled"] += int(unsettled.sum())
        return plainly

    def _count_as_capped(self, rows: np.ndarray, which: np.ndarray) -> None:
        rows[0, which] = CAPPED
        for column, kind in enumerate(self.cell.outcomes.values(), 1):
            if isinstance(kind, Label) or not kind.at_deal:
                rows[column, which] = kind.counted("", 0, CAPPED)

    def log(self, first: int, count: int) -> np.ndarray:
        """The decisions of learned players, as `rule_list.log_decision` writes them."""
        log = np.zeros(j.REPORT_SIZE, np.int64)
        for code in dict.fromkeys([self.code, None]):
            job = self._job(self.cell.bots, first, count)
            job[[j.WIDTH, j.LOGS_DECISIONS]] = count, 1
            with suppress(HandedBack):
                self._drive(code, job, np.zeros(len(self.cell.columns) * count, np.int64), job, log)
                break
        return log[: job[j.REPORTED]]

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
        picks, report = np.zeros(MAX_EVENTS + 1, np.int64), np.zeros(j.REPORT_SIZE, np.int64)
        for code in dict.fromkeys([self.code, None]):
            job = self._job(bots or self.cell.bots, trial, 1)
            job[[j.SCRIPTED, j.MOST_PICKS, j.WIDTH]] = len(so_far), most, 1
            picks[: len(so_far)] = so_far
            with suppress(HandedBack):
                self._drive(code, job, np.zeros(len(self.cell.columns), np.int64), picks, report)
                break
        advice, at = {}, 0
        while at < job[j.REPORTED]:
            pairs = report[at + 2 : at + 2 + 2 * report[at + 1]]
            advice[int(report[at])] = Advice(pairs[::2].tolist(), pairs[1::2].view(float).tolist())
            at += 2 + len(pairs)
        return Script(picks[: job[j.PICKS]].tolist(), advice)
