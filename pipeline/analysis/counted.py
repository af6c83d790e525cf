"""A cell's counts with their meaning: all that an estimate or a fit is made from."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate, freedom_of, proportion, reach_of
from cardlab.pipeline.analysis.summary import Column, shares, summarise
from cardlab.pipeline.plan.plan import Facts, Purpose, variables
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.outcomes import LEFT_OUT
from cardlab.sims.sampling.tally import Tally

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

    def _summary(self, outcome: str) -> dict[str, Any]:
        if outcome not in self.outcomes:
            raise BadInput(
                f"{self.label} has no outcome '{outcome}'. {nearest(outcome, self.outcomes)}"
            )
        return self.outcomes[outcome]

    def mean(self, outcome: str) -> Estimate:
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
        import pandas as pd

        stored = next((v for v in self.tally.tables if sorted(v) == sorted(outcomes)), outcomes)
        whole = self.tally.table(*stored)
        weights = shares(whole.counts) if self.exact else whole.counts
        known = all(self.columns[name].at_deal for name in outcomes)
        kept: Any = np.ones(len(weights), bool) if known else whole.keys[:, 0] == 0
        kept &= (whole.keys != LEFT_OUT).all(1)
        data = {}
        kept = slice(None) if kept.all() else kept
        wide = np.int64 if len(weights) < 10**6 else whole.keys.dtype
        for name, values in zip(
            stored, whole.keys[kept, 1:].T.astype(wide, copy=False), strict=True
        ):
            words = self.columns[name].words
            data[name] = (
                np.array(words, object)[values] if words else self.columns[name].number(values)
            )
        return pd.DataFrame(
            {**{name: data[name] for name in outcomes}, "_count": weights[kept]}, copy=False
        )
