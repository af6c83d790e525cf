"""A cell's counts with their meaning: all that an estimate or a fit is made from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate, freedom_of, proportion, reach_of
from cardlab.pipeline.analysis.ratios import ratio_of_means
from cardlab.pipeline.analysis.summary import Column, capped_counts, shares, summarise
from cardlab.pipeline.config.ratios import Ratio
from cardlab.pipeline.plan.plan import Facts, Purpose, variables
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.outcomes import FINISHED, LEFT_OUT
from cardlab.sims.loading.bots import SEATS
from cardlab.sims.loading.cell import result_column
from cardlab.sims.sampling.tally import Counts, Tally

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Counted:
    label: str
    params: dict[str, Any]
    facts: Facts
    columns: dict[str, Column]
    length: str
    stream: str
    identity: str
    tally: Tally
    purpose: Purpose = Purpose()
    asked_ratios: tuple[Ratio, ...] = ()

    @property
    def exact(self) -> bool:
        return bool(self.params["method"] == "exact")

    @property
    def trials(self) -> int:
        return self.tally.trials

    @cached_property
    def digest(self) -> str | None:
        return self.tally.digest if self.tally.tables else None

    @cached_property
    def variables(self) -> dict[str, Any]:
        """Its keys, with and without their group, and the deck's `size` and `connection`."""
        return variables(self.params, self.facts)

    @cached_property
    def outcomes(self) -> dict[str, dict[str, Any]]:
        """Each outcome's summary, as in the JSON."""
        named = self.columns if self.tally.tables else {}
        return {name: summarise(self.tally, name, c, self.exact) for name, c in named.items()}

    @cached_property
    def statuses(self) -> dict[str, int]:
        """How many trials were finished, endless and capped."""
        counts = self.tally.statuses if self.tally.tables else {}
        return {word: self.trials * n // sum(counts.values()) for word, n in counts.items()}

    @property
    def sides(self) -> list[list[int]]:
        """The teams that play against each other, or else each seat that has a score."""
        seats = (seat for seat in range(SEATS) if f"p{seat + 1}_score" in self.columns)
        return self.facts.get("teams") or [[seat] for seat in seats]

    def result_of(self, seat: int, what: str) -> Estimate:
        """The mean `score` or `wins` of a seat. Where it has partners, that of its team."""
        return self.mean(result_column(self.columns, seat, what))

    @cached_property
    def ratios(self) -> dict[str, Estimate]:
        asked = self.asked_ratios if self.tally.tables else ()
        return {ratio.name: self._ratio(ratio) for ratio in asked}

    def _ratio(self, ratio: Ratio) -> Estimate:
        scales = [self.columns[name].scale for name in ratio.outcomes]
        table = self.tally.table(*ratio.outcomes).counted()
        found = ratio_of_means(
            table if self._is_final(ratio.outcomes) else table.finished(), *scales
        )
        if self.exact and math.isfinite(found.value):
            return Estimate(found.value, 0.0)
        return replace(found, stream=self.stream)

    def has(self, name: str) -> bool:
        """Whether it is an outcome or a ratio."""
        return name in self.columns or name in self.ratios

    def _outcomes_in(self, name: str) -> tuple[str, ...]:
        return next((r.outcomes for r in self.asked_ratios if r.name == name), (name,))

    def _is_final(self, outcomes: Sequence[str]) -> bool:
        return all(self.columns[name].at_deal for name in outcomes)

    def leaves_games_out(self, name: str) -> bool:
        """Whether the figure covers only the finished games, and others did not finish."""
        statuses = self.tally.statuses
        is_unfinished = statuses["capped"] or statuses["endless"]
        return bool(is_unfinished) and not self._is_final(self._outcomes_in(name))

    def capped_shift(self, outcome: str) -> float:
        """How far the capped games would move the mean, if each ended like the most unusual game."""
        column, statuses = self.columns[outcome], self.tally.statuses
        if column.at_deal or not statuses["capped"]:
            return 0.0
        summary, so_far = self.outcomes[outcome], capped_counts(self.tally, outcome)
        if summary["mean"] is None:
            return math.inf
        ends = [summary["min"], summary["max"]]
        if so_far is not None and not column.yes_or_no:
            ends += column.number(so_far.keys[[0, -1], 1]).tolist()
        furthest = max(1 / column.scale, *(abs(end - summary["mean"]) for end in ends))
        return furthest * (statuses["capped"] / (statuses["capped"] + statuses["finished"]))

    def is_censored(self, name: str) -> bool:
        """Whether the capped games could move the figure by more than its error."""
        outcomes = self._outcomes_in(name)
        return any(self.capped_shift(one) > (self.outcomes[one].get("se") or 0) for one in outcomes)

    def at_least(self, length: str) -> Estimate:
        """A bound on a mean length, with each capped game at its length so far."""
        if not (found := self._summary(length).get("at_least")):
            return UNKNOWN if self.tally.statuses["capped"] else self.mean(length)
        se = math.nan if found["se"] is None else found["se"]
        return Estimate(found["estimate"], se, found["n"], stream=self.stream)

    def _summary(self, outcome: str) -> dict[str, Any]:
        if outcome not in self.outcomes:
            raise BadInput(
                f"{self.label} has no outcome '{outcome}'. {nearest(outcome, self.outcomes)}"
            )
        return self.outcomes[outcome]

    def mean(self, outcome: str) -> Estimate:
        """Of an outcome; or a ratio of means, by its name."""
        if outcome in self.ratios:
            return self.ratios[outcome]
        summary = self._summary(outcome)
        if summary.get("mean") is None:
            return UNKNOWN
        if self.exact:
            return Estimate(summary["mean"], 0.0)
        se, n = math.nan if summary["se"] is None else summary["se"], summary["n"]
        if self.columns[outcome].yes_or_no:
            return replace(self.probability(outcome, 1), se=se)
        values, chances = self.distribution(outcome)
        reach = reach_of(freedom_of(values - summary["mean"], chances, n))
        return Estimate(summary["mean"], se, n, reach, stream=self.stream)

    def probability(self, outcome: str, value: str | float) -> Estimate:
        summary = self._summary(outcome)
        word = value if isinstance(value, str) else f"{value:.12g}"
        if (words := self.columns[outcome].words) and word not in words:
            raise BadInput(f"{outcome} is never '{word}'. {nearest(word, words)}")
        values, chances = self.distribution(outcome)
        if not len(values):
            return UNKNOWN
        share, n = summary["distribution"].get(word, 0.0), summary["n"]
        if not summary["distribution"]:
            share = float(chances[values == float(value)].sum())
        return Estimate(share, 0.0) if self.exact else proportion(round(share * n), n, self.stream)

    def distribution(self, outcome: str) -> tuple[np.ndarray, np.ndarray]:
        """The values of a count, in order, and their probabilities."""
        self._summary(outcome)
        values, counts = self.tally.values(outcome, self.columns[outcome].at_deal)
        return self.columns[outcome].number(values), shares(counts)

    def counts(self, *outcomes: str) -> pd.DataFrame:
        """The joint counts of outcomes, over the games that have them all.

        The last column is `_count`. In an exact cell it holds probabilities.
        """
        stored = next((v for v in self.tally.tables if sorted(v) == sorted(outcomes)), outcomes)
        whole = self.tally.table(*stored)
        weights = shares(whole.counts) if self.exact else whole.counts
        kept = (whole.keys != LEFT_OUT).all(1)
        if not self._is_final(outcomes):
            kept &= whole.keys[:, 0] == FINISHED
        table = Counts(whole.keys, weights)
        return self.frame_of(table if kept.all() else table.where(kept), stored, outcomes)

    def frame_of(self, table: Counts, view: Sequence[str], order: Sequence[str]) -> pd.DataFrame:
        """A table of these outcomes in the game's own numbers and words."""
        import pandas as pd

        wide = np.int64 if len(table.counts) < 10**6 else table.keys.dtype
        data = {}
        for name, values in zip(view, table.keys[:, 1:].T.astype(wide, copy=False), strict=True):
            column = self.columns[name]
            data[name] = (
                np.array(column.words, object)[values] if column.words else column.number(values)
            )
        return pd.DataFrame({**{n: data[n] for n in order}, "_count": table.counts}, copy=False)
