"""A played cell, as plain values that can be stored and read again."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypedDict

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.fit_result import FitResult
from cardlab.pipeline.analysis.fits import fit_cells
from cardlab.pipeline.analysis.summary import Column, columns_of
from cardlab.pipeline.config.formulas import Fit, read_fits
from cardlab.pipeline.config.ratios import read_ratios, written_ratios
from cardlab.pipeline.plan.plan import Point
from cardlab.sims.agents.registry import recipes_of
from cardlab.sims.agents.strategies import held
from cardlab.sims.engine.notation import write_deal
from cardlab.sims.errors import Failure, TrialFailed
from cardlab.sims.sampling.leaves import completed
from cardlab.sims.sampling.scales import to_hundredths
from cardlab.sims.sampling.tally import Tally
from cardlab.sims.solvers.chance.deals import stacked


# These three are read by key, as they are in the JSON.
class CellError(TypedDict):
    message: str
    trial: int | None


class PrecisionReached(TypedDict):
    target: str
    reached: bool
    needs: int | None


class NotableTrial(TypedDict):
    """The longest and shortest games also have their length, under the name of that outcome."""

    trial: int
    deal: str


@dataclass(frozen=True, eq=False, repr=False)
class CellResult(Counted):
    """One cell of a study. A cell that failed has an `error`, and no outcomes."""

    asked: tuple[Fit, ...] = ()
    played: int = 0
    precision: PrecisionReached | None = None
    records: dict[str, list[NotableTrial]] = field(default_factory=dict)
    error: CellError | None = None
    made: dict[str, Any] = field(default_factory=dict)  # what is known of each strategy, by its bot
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
        if cell.counting.way == "tree" and not error:
            try:
                tally = completed(cell, tally)
            except Failure as failure:
                tally, error = Tally(), failure
        tally, in_hundredths = to_hundredths(cell, tally)
        columns = columns_of(cell, in_hundredths)
        needs = int(tally.trials * shortfall**2) if 1 < shortfall < math.inf else None
        reached = PrecisionReached(target=str(point.precision), reached=shortfall <= 1, needs=needs)
        trial = error.trial if isinstance(error, TrialFailed) else None

        def record(kind: str, length: int, trial: int) -> NotableTrial:
            found: Any = {"trial": trial, "deal": write_deal(cell, trial, stacked(cell, trial))}
            return found | (
                {cell.length: columns[cell.length].number(length)}
                if kind in ("longest", "shortest")
                else {}
            )

        return CellResult(
            label=point.label,
            params=point.params,
            facts=point.facts,
            columns=columns,
            length=cell.length,
            stream="{:016x}{:016x}".format(*cell.stream_key),
            identity=cell.identity,
            tally=tally,
            purpose=point.purpose,
            asked_ratios=point.ratios,
            asked=point.fits,
            played=played,
            precision=reached if point.precision and not error else None,
            records={
                kind: [record(kind, *one) for one in kept]
                for kind, kept in vars(tally.records).items()
            },
            error=CellError(message=str(error), trial=trial) if error else None,
            made={
                str(recipe.bot): {**strategy.about, "key": recipe.key, "digest": strategy.digest}
                for recipe in recipes_of(cell)
                if (strategy := held(recipe.key))
            },
            point=point,
        )

    @cached_property
    def fits(self) -> list[FitResult]:
        own = [] if self.error else [fit for fit in self.asked if fit.scope == "cell"]
        return [result for fit in own for result in fit_cells(fit, [self])]

    @property
    def requested(self) -> list[Fit]:
        """The fits that the user has asked for, beside the game's own."""
        usual = read_fits(self.point.cell.game.fits) if self.point else []
        return [fit for fit in self.asked if fit not in usual]

    @property
    def compiled(self) -> bool:
        """False where the game was played in plain Python."""
        return not self.tally.notices.get("plain")

    def to_json(self) -> dict[str, Any]:
        return {
            "run_id": self.run_id,
            "label": self.label,
            "digest": self.digest,
            "params": self.params,
            "method": self.params["method"],
            "trials": self.trials,
            "played": self.played,
            "compiled": self.compiled,
            "notices": dict(self.tally.notices),
            "statuses": self.statuses,
            "precision": self.precision,
            "error": self.error,
            "outcomes": self.outcomes,
            "ratios": {name: found.to_json() for name, found in self.ratios.items()},
            "fits": [fit.to_json() for fit in self.fits],
            "records": self.records,
            "facts": self.facts,
            "length": self.length,
            "stream": self.stream,
            "identity": self.identity,
            "columns": {name: vars(column) for name, column in self.columns.items()},
            "made": self.made,
            "asked": [fit.to_json() for fit in self.asked],
            "asked_ratios": written_ratios(self.asked_ratios),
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
            asked_ratios=read_ratios(data.get("asked_ratios")),
            tally=tally,
            made=data.get("made", {}),
        )
