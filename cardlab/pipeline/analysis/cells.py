"""A played cell, as plain values that can be stored and read again."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate
from cardlab.pipeline.analysis.fits import FitResult, fit_cells
from cardlab.pipeline.analysis.summary import (
    Column,
    columns_of,
    share_se,
    shares,
    summarise,
    values_of,
)
from cardlab.pipeline.config.formulas import Fit, read_fits
from cardlab.pipeline.config.plan import Point, variables
from cardlab.sims.errors import BadInput, TrialFailed, nearest
from cardlab.sims.notation import write_deal
from cardlab.sims.tally import Tally

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False)
class CellResult:
    """One cell of a study. A cell that failed has an `error`, and no outcomes."""

    label: str
    params: dict[str, Any]
    facts: dict[str, Any]
    columns: dict[str, Column]
    length: str
    stream: str
    identity: str
    tally: Tally
    asked: tuple[Fit, ...] = ()
    played: int = 0
    precision: dict[str, Any] | None = None
    records: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    error: dict[str, Any] | None = None
    run_id: str | None = None
    point: Point | None = None  # None in a loaded study whose code is not trusted

    def __repr__(self) -> str:
        return f"<cell {self.label}: {self.trials:,} trials>"

    @staticmethod
    def of(
        point: Point,
        tally: Tally,
        played: int = 0,
        error: Exception | None = None,
        shortfall: float = math.inf,
    ) -> CellResult:
        cell, tally = point.cell, Tally() if error else tally
        result = CellResult(
            label=point.label,
            params=point.params,
            facts=point.facts,
            columns=columns_of(cell.game),
            length=cell.game.length,
            stream="{:016x}{:016x}".format(*cell.stream_key),
            identity=cell.identity,
            tally=tally,
            asked=point.fits,
            played=played,
            point=point,
        )
        if error:
            trial = error.trial if isinstance(error, TrialFailed) else None
            result.error = {"message": str(error), "trial": trial}
        elif point.precision:
            needed = int(tally.trials * shortfall**2) if 1 < shortfall < math.inf else None
            result.precision = {
                "target": str(point.precision),
                "reached": shortfall <= 1,
                "needs": needed,
            }
        for kind, kept in vars(tally.records).items():
            result.records[kind] = [
                {"trial": n, "deal": write_deal(cell, n, point.work.given(n))}
                | ({cell.game.length: length} if kind in ("longest", "shortest") else {})
                for length, n in kept
            ]
        return result

    @property
    def exact(self) -> bool:
        return bool(self.params["method"] == "exact")

    @property
    def trials(self) -> int:
        return self.tally.trials

    @cached_property
    def digest(self) -> str | None:
        return None if self.error else self.tally.digest

    @cached_property
    def variables(self) -> dict[str, Any]:
        """Its keys, with and without their group, and the deck's `size` and `connection`."""
        return variables(self.params, self.facts)

    @cached_property
    def outcomes(self) -> dict[str, dict[str, Any]]:
        """Each outcome's summary, as in the JSON."""
        named = {} if self.error else self.columns
        return {name: summarise(self.tally, name, c, self.exact) for name, c in named.items()}

    @cached_property
    def statuses(self) -> dict[str, int]:
        """How many trials were finished, endless and capped."""
        counts = {} if self.error else self.tally.statuses
        return {word: self.trials * n // sum(counts.values()) for word, n in counts.items()}

    @cached_property
    def fits(self) -> list[FitResult]:
        own = [] if self.error else [fit for fit in self.asked if fit.scope == "cell"]
        return [result for fit in own for result in fit_cells(fit, [self])]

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
        se = math.nan if summary["se"] is None else summary["se"]
        return Estimate(summary["mean"], se, 0 if self.exact else summary["n"])

    def probability(self, outcome: str, value: str | int) -> Estimate:
        summary = self._summary(outcome)
        word = str(int(value) if isinstance(value, bool) else value)
        if (words := self.columns[outcome].words) and word not in words:
            raise BadInput(f"{outcome} is never '{word}'. {nearest(word, words)}")
        if not summary["distribution"]:
            return UNKNOWN
        share, n = summary["distribution"].get(word, 0.0), summary["n"]
        return Estimate(share, 0.0) if self.exact else Estimate(share, share_se(share, n), n)

    def distribution(self, outcome: str) -> tuple[np.ndarray, np.ndarray]:
        """The values of a count, in order, and their probabilities."""
        self._summary(outcome)
        values, counts = values_of(self.tally, outcome, self.columns[outcome])
        return values, shares(counts)

    def counts(self, *outcomes: str) -> pd.DataFrame:
        """The joint counts of outcomes, over the games that have them all.

        The last column is `_count`. In an exact cell it holds probabilities.
        """
        import pandas as pd

        whole = self.tally.table(*outcomes)
        weights = shares(whole.counts) if self.exact else whole.counts
        known = all(self.columns[name].at_deal for name in outcomes)
        kept = np.ones(len(weights), bool) if known else whole.keys[:, 0] == 0
        data = {}
        for name, values in zip(outcomes, whole.keys[kept, 1:].T.astype(np.int64), strict=True):
            words = self.columns[name].words
            data[name] = np.array(words, object)[values] if words else values
        return pd.DataFrame({**data, "_count": weights[kept]})

    def to_json(self) -> dict[str, Any]:
        return {
            "run_id": self.run_id,
            "label": self.label,
            "digest": self.digest,
            "params": self.params,
            "method": self.params["method"],
            "trials": self.trials,
            "played": self.played,
            "statuses": self.statuses,
            "precision": self.precision,
            "error": self.error,
            "outcomes": self.outcomes,
            "fits": [fit.to_json() for fit in self.fits],
            "records": self.records,
            "facts": self.facts,
            "length": self.length,
            "stream": self.stream,
            "identity": self.identity,
            "columns": {name: vars(column) for name, column in self.columns.items()},
            "asked": [fit.to_json() for fit in self.asked],
        }

    @staticmethod
    def from_json(data: Mapping[str, Any], tally: Tally) -> CellResult:
        plain = "label params facts length stream identity played precision records error run_id"
        return CellResult(
            **{key: data[key] for key in plain.split()},
            columns={
                n: Column(**{**c, "words": tuple(c["words"])}) for n, c in data["columns"].items()
            },
            asked=tuple(read_fits(data["asked"])),
            tally=tally,
        )
