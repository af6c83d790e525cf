"""A cell's players, from Python: rows of whole trials, and the picks of one trial."""

import inspect
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from cardlab.sims.agents import game_loop
from cardlab.sims.agents.job import (
    MOST_RATINGS,
    NO_LIMIT,
    NO_PLAYER,
    Audit,
    Job,
    Rating,
    SearchCounts,
    Stop,
)
from cardlab.sims.agents.network.network import Network, NoNetwork
from cardlab.sims.agents.network.weights import scratch
from cardlab.sims.agents.player import Player
from cardlab.sims.agents.registry import all_kinds, kind_of, kinds_among
from cardlab.sims.compiler.records import allocate, array_over
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.compiler.stdlib.primitives import word_number
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.engine.link import Driver, HandedBack, LinkedGame
from cardlab.sims.engine.port import MAX_EVENTS
from cardlab.sims.engine.trial import play_trial
from cardlab.sims.errors import FalseFact, TrialFailed
from cardlab.sims.kit.outcomes import CAPPED, UNSETTLED, Label
from cardlab.sims.loading.bots import Bot, Bots
from cardlab.sims.loading.cell import Cell

BATCH_GAMES, BATCH_SIMULATIONS = 256, 1000  # for one call, which nothing can interrupt
AUDITED_GAMES, AUDIT_WORK = 1000, 3_000_000  # The second is in events of replays.
UNSOLVED = "the solution lacks this position. That is a fault of cardlab's"


@dataclass(frozen=True)
class Advice:
    """For each option of a decision, its simulations and their mean result."""

    visits: Sequence[int]
    means: Sequence[float]
    gains: Sequence[tuple[float, float]]  # over the base's pick, each with its standard error


@dataclass(frozen=True)
class Script:
    """The picks of the seats that are no rule and not random, and the searches behind them."""

    picks: list[int]
    advice: dict[int, Advice]


@dataclass(frozen=True)
class Withheld:
    """The hints that no player gets, since they can give a secret away."""

    lines: bool = False
    scores: bool = False


@cache
def _driver(is_light: bool) -> Driver:
    kinds = _kinds(is_light)
    singles = (*game_loop.SINGLES, *(part for kind in kinds for part in kind.PARTS))
    constants = (kinds, (NoNetwork if is_light else Network,))
    return Driver(game_loop.play_games, singles, constants, "".join(map(inspect.getsource, kinds)))


def _kinds(is_light: bool) -> tuple[type[Player], ...]:
    return tuple(kind for kind in all_kinds() if kind.IS_LIGHT or not is_light)


_withheld: dict[str, Withheld] = {}
_auditing = threading.Lock()


def withheld_in(cell: Cell, is_light: bool = True) -> Withheld:
    """From random games, at whose choices a determinization must give the seat the same hints.

    Raises FalseFact. A game that does not compile is too slow for this, and gets no hints.
    """
    bare = cell.rules_alone
    with _auditing:
        if bare.identity not in _withheld:
            _withheld[bare.identity] = _audit(
                replace(bare, plain=False).with_seating(bots=Bots.of(Bot("flat", 1))), is_light
            )
        return _withheld[bare.identity]


def _audit(cell: Cell, is_light: bool) -> Withheld:
    if not (code := kernel.compiled(cell, kernel.WATCHED)):
        return Withheld(lines=True, scores=True)
    players, audit, first = Players(cell, code), Audit(work_left=AUDIT_WORK), 0
    players.is_audit, players.is_light = True, is_light
    while first < AUDITED_GAMES and audit.work_left > 0:
        job = players.job(cell.bots, first, AUDITED_GAMES - first)
        job.audit, job.gives_facts = audit, True
        with suppress(HandedBack):
            players.drive(code, job)
        first += job.done + 1
    return Withheld(audit.lines_tell, audit.scores_tell)


class Players:
    """Without `code`, the game is played in plain Python. The players are compiled either way."""

    def __init__(
        self,
        cell: Cell,
        code: Runnable | None,
        given: Sequence[Sequence[int]] = (),
        made: Mapping[Bot, object] | None = None,
    ) -> None:
        """`made` stands in for the strategies of bots that are still being made."""
        self.cell, self.code, self.given, self.made = cell, code, given, made or {}
        self.is_audit, self.repeats = False, 1
        self.is_light = all(kind.IS_LIGHT for kind in kinds_among(cell.bots))

    @cached_property
    def withheld(self) -> Withheld:
        """A false fact is refused, too, where nobody but a search would meet it."""
        bots = self.cell.bots
        has_facts = bots.search and not self.cell.source.built_in and self.cell.game.calls("facts")
        is_read = any(kind.READS_HINTS for kind in kinds_among(bots))
        if self.is_audit or not (is_read or has_facts):
            return Withheld()
        return withheld_in(self.cell, self.is_light)

    def job(self, bots: Bots, first: int, count: int) -> Job:
        job, cell = Job(first=first, count=count, most_picks=NO_LIMIT), self.cell
        job.repeats = self.repeats
        job.hears_all = cell.counting.statistics
        job.gives_facts = any(kind.READS_HINTS for kind in kinds_among(bots))
        job.hides_lines, job.hides_scores = self.withheld.lines, self.withheld.scores
        for number, bot in enumerate(bots.seats):
            seat, kind = job.seats[number], kind_of(bot)
            seat.player = _kinds(self.is_light).index(kind) if kind else NO_PLAYER
            seat.budget, seat.rule = bot.budget, word_number(bot.rule)
            if kind and number < cell.seats:
                job.hears_all |= kind.HEARS_ALL
                if equipment := kind.equip(cell, bot, seat, self.made.get(bot)):
                    seat.equipment = job.keep(equipment)
            if seat.model:
                job.model, job.inputs = seat.model, scratch.inputs
                job.vectors = scratch.vectors.ctypes.data
        return job

    def drive(self, code: Runnable | None, job: Job, backwards: bool = False) -> None:
        LinkedGame(self.cell, code, self.given).drive(_driver(self.is_light), job, backwards)
        if job.stop is Stop.FALSE_FACT:
            raise FalseFact(job.first + job.done, self.cell.source.place(job.line))
        if job.stop is Stop.UNSOLVED:
            raise TrialFailed(
                job.first + job.done, f"{self.cell.source.place(job.line)}\n{UNSOLVED}"
            )

    def _fill(
        self,
        code: Runnable | None,
        first: int,
        rows: np.ndarray,
        notices: Counter[str],
        backwards: bool = False,
    ) -> int:
        """Returns how many trials it has played, which is fewer if one was handed back."""
        job = self.job(self.cell.bots, first, rows.shape[1])
        job.rows, job.width = array_over(int, rows), rows.strides[0] // rows.itemsize
        job.keeps_statistics = self.cell.counting.statistics
        with suppress(HandedBack):
            self.drive(code, job, backwards)
        notices.update({name: getattr(job.counts, name) for name in SearchCounts.FIELDS})
        return job.done

    def fill(self, first: int, rows: np.ndarray, notices: Counter[str]) -> list[int]:
        """A column of `rows` for each trial. Returns the trials that plain Python played."""
        start, plainly = 0, []
        batch = max(
            1,
            min(
                BATCH_GAMES,
                BATCH_SIMULATIONS // (1 + sum(self.cell.bots.budgets[: self.cell.seats])),
            ),
        )
        while start < rows.shape[1]:
            part = rows[:, start : start + batch]
            done = self._fill(self.code, first + start, part, notices) if self.code else 0
            if self.code and self.code.walks_through_sets and not self.made:
                self._check_set_order(first + start, part[:, :done])
            start += done
            if done < part.shape[1]:
                self._fill(None, first + start, rows[:, start : start + 1], notices)
                notices["handed_back" if self.code else "plain"] += 1
                plainly.append(first + start)
                start += 1
        if (unsettled := rows[0] == UNSETTLED).any():
            self._count_as_capped(rows, unsettled)
            notices["unsettled"] += int(unsettled.sum())
        return plainly

    def _count_as_capped(self, rows: np.ndarray, which: np.ndarray) -> None:
        rows[0, which] = CAPPED
        for column, kind in enumerate(self.cell.outcomes.values(), 1):
            if isinstance(kind, Label) or not kind.at_deal:
                rows[column, which] = kind.counted("", 0, CAPPED)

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
        picks, ratings = np.zeros(MAX_EVENTS + 1, np.int64), allocate(Rating, MOST_RATINGS)
        for code in dict.fromkeys([self.code, None]):
            job = self.job(bots or self.cell.bots, trial, 1)
            picks[: len(so_far)] = so_far
            job.script, job.scripted, job.most_picks = array_over(int, picks), len(so_far), most
            job.ratings = ratings
            with suppress(HandedBack):
                self.drive(code, job)
                break
        rated = ratings.numpy(job.rated)
        numbers, starts = np.unique(rated["pick"], return_index=True)
        advice = {
            number: Advice(
                options["visits"].tolist(),
                options["mean"].tolist(),
                options[["gain", "gain_se"]].tolist(),
            )
            for number, options in zip(numbers.tolist(), np.split(rated, starts)[1:], strict=True)
        }
        return Script(picks[: job.picks].tolist(), advice)
