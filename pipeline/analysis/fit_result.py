"""One regression's result, in numbers and in words."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.analysis.design import KEPT_VALUES, DesignMatrix, quietly
from cardlab.pipeline.analysis.findings import Z95, Estimate, rounded
from cardlab.pipeline.analysis.lack_of_fit import LackOfFit
from cardlab.pipeline.analysis.regression import Regression
from cardlab.pipeline.analysis.survival import Hazards
from cardlab.pipeline.config.formulas import COUNT, LINEAR, LOGISTIC, SURVIVAL, Fit
from cardlab.pipeline.config.overrides import written

if TYPE_CHECKING:
    from cardlab.pipeline.analysis.stock import ResultsOfGames

MAX_CONDITION = 1e7  # past which statsmodels, on the unscaled columns, is not to be believed
LEFT_SIDES = {
    LINEAR: "{}",
    LOGISTIC: "logit P({})",
    COUNT: "log mean {}",
    SURVIVAL: "log hazard ratio of the end of {}",
}


@dataclass(eq=False)
class FitResult:
    """One regression. One that cannot be made has an `error`."""

    fit: Fit
    where: dict[str, Any]
    n: int = 0
    exact: bool = False
    terms: dict[str, Estimate] = field(default_factory=dict)
    r_squared: float | None = None
    residual_sd: float | None = None
    error: str | None = None
    design: DesignMatrix | None = None
    solved: Regression | Hazards | None = None
    cov_type: str | None = None  # an exact fit has no errors
    is_of_finished: bool = False  # whether games that did not finish are left out
    censored: int = 0  # the games of a survival fit that did not finish
    lack_of_fit: LackOfFit | None = None
    instead: str | None = None  # a formula that suits the cells, where this one does not

    @property
    def infinite(self) -> list[str]:
        """The terms that have no finite estimate, since some group always has the same result."""
        return [name for name, term in self.terms.items() if math.isnan(term.value)]

    @cached_property
    def result(self) -> ResultsOfGames | None:
        """statsmodels' result in the formula's own terms. None where it is too large, or unsound."""
        from cardlab.pipeline.analysis import stock

        design, solved = self.design, self.solved
        if not design or not solved or self.infinite or solved.condition > MAX_CONDITION:
            return None
        if len(design.rows) * len(design.terms) > KEPT_VALUES / 2:
            return None
        with quietly():
            if isinstance(solved, Hazards):
                return stock.of_hazards(solved, self.fit, self.n)
            return stock.of_regression(design, solved, self.fit, self.n)

    def __repr__(self) -> str:
        return f"<fit {self.title}: {self.equation}>"

    @property
    def group(self) -> str:
        return ", ".join(f"{name}={written(value)}" for name, value in self.where.items())

    @property
    def title(self) -> str:
        return self.fit.formula + (f" [{self.group}]" if self.where else "")

    @property
    def equation(self) -> str:
        """`y = 0.12 + 0.500 x`, with each term rounded to its error."""
        if self.error:
            return f"cannot be fitted: {self.error}"
        parts = []
        for name, term in self.terms.items():
            size = abs(term.value)
            if name in self.infinite:
                parts += ["+", f"(no finite estimate) {name}"]
                continue
            error = (term.high - term.value) / Z95
            number = rounded(size, error) if error > 1e-9 else f"{round(size, 9):.5g}"
            parts += [
                "−" if term.value < 0 else "+",
                number + (f" {name}" if name != "Intercept" else ""),
            ]
        left = LEFT_SIDES[self.fit.model].format(self.fit.left)
        return f"{left} = {parts[0].strip('+')}{' '.join(parts[1:])}"

    @property
    def quality(self) -> str:
        share = "" if self.r_squared is None else f"R² = {self.r_squared:.4f}, "
        games = "exact" if self.exact else f"n = {self.n:,}"
        if self.is_of_finished:
            games += ", in finished games" if self.exact else " finished games"
        if self.censored:
            games += f", of which {self.censored:,} did not finish"
        scale = {COUNT: "on the log of the mean, ", SURVIVAL: "log hazard ratios, "}
        return scale.get(self.fit.model, "") + share + games

    @property
    def suitability(self) -> str:
        """Whether a fit across a grid suits its cells, in a sentence or two."""
        if not self.lack_of_fit:
            return ""
        if self.lack_of_fit.suits:
            return f"It suits the cells: {self.lack_of_fit}."
        other = f" {self.instead} does suit them." if self.instead else ""
        return (
            f"It does not suit the cells, so do not rely on its terms: {self.lack_of_fit}.{other}"
        )

    @property
    def summary(self) -> str:
        """Each term with its standard error."""
        terms = self.listed(", ")
        return self.equation if self.error else f"{terms} ({self.quality})"

    def listed(self, between: str) -> str:
        return between.join(
            f"{name} {'has no finite estimate' if name in self.infinite else term}"
            + (
                f" (rests on few games: ± {(term.high - term.value) / Z95:.2g})"
                if term.bounds
                else ""
            )
            for name, term in self.terms.items()
        )

    def to_json(self) -> dict[str, Any]:
        terms = {name: term.to_json() for name, term in self.terms.items()}
        return {
            "formula": self.fit.formula,
            "model": self.fit.model,
            "cov_type": self.cov_type,
            "where": self.where,
            "n": self.n,
            "r_squared": self.r_squared,
            "residual_sd": self.residual_sd,
            "terms": terms,
            "covers": "finished games" if self.is_of_finished else "all games",
            "lack_of_fit": self.lack_of_fit and self.lack_of_fit.to_json(),
            "suits": self.lack_of_fit and self.lack_of_fit.suits,
            "instead": self.instead,
            "equation": self.equation,
            "no_finite_estimate": self.infinite,
            "error": self.error,
        }
