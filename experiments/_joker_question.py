"""The five parts of the hypothesis about jokers in War, each judged by a 95% interval.

Standard errors come from each statistic's influence function (the delta method), so they assume
neither normal residuals nor equal spread.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cardlab import CellResult, Estimate, Finding
from cardlab.pipeline.analysis.findings import UNKNOWN, Verdict, freedom_of, reach_of
from cardlab.pipeline.analysis.fits import independent
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.plan.plan import label_of

if TYPE_CHECKING:
    from statsmodels.regression.linear_model import RegressionResults

JOINT = [
    ("rounds", "p1_rounds_won", "jokers"),
    ("rounds", "wars", "jokers"),
    ("wars", "p1_wars_won", "jokers"),
]
CLAIMS = (
    "Rounds won grow linearly with the rounds played.",
    "Games with more wars are longer.",
    "Jokers shorten the game.",
    "Jokers raise the R² of the first fit.",
    "Jokers bring the points closer to the line.",
)
FEWEST_GAMES = 30  # below this the intervals are not to be believed
FEWEST_FOR_BEND = 1000  # nor that of the bend, which a few long games decide
STRAIGHT = 0.01  # a curve that adds less than this share to the line's rise counts as straight
POWER = 2.8  # standard errors between 0 and an effect that is found four times in five


class Line:
    """statsmodels' line of y on x, over distinct rows with weights. Both are centred."""

    def __init__(self, x: np.ndarray, y: np.ndarray, counts: np.ndarray, exact: bool) -> None:
        self.exact, self.n = exact, 0 if exact else int(counts.sum())
        self.usable = len(set(x)) > 2 and len(set(y)) > 1 and (exact or self.n >= FEWEST_GAMES)
        if self.usable:
            self.weights = counts / counts.sum()
            self.centre = self.mean(x)
            self.x, self.y = x - self.centre, y - self.mean(y)
            self.fit = self._regress(self.y, self.x)
            self.rise, self.residual = float(self.fit.params[1]), self.fit.resid

    def _regress(self, response: np.ndarray, *terms: np.ndarray) -> "RegressionResults":
        from statsmodels.regression.linear_model import WLS

        design = np.column_stack([np.ones(len(response)), *terms])
        return WLS(response, design, self.weights, hasconst=True).fit()

    def mean(self, values: np.ndarray) -> float:
        return float(np.dot(self.weights, values))

    def _estimate(self, value: float, influence: np.ndarray, more: object = 0) -> Estimate:
        """A game with leverage hides its own residual, so its influence is as if left out."""
        if self.exact:
            return Estimate(value, 0.0)
        leverage = (1 + self.x**2 / self.mean(self.x**2) + more) / self.n
        influence = influence / np.maximum(1 - leverage, 0.01)
        reach = reach_of(freedom_of(influence, self.weights, self.n))
        return Estimate(value, math.sqrt(self.mean(influence**2) / (self.n - 2)), self.n, reach)

    def mean_x(self) -> Estimate:
        return self._estimate(self.centre, self.x)

    def sd_x(self) -> Estimate:
        sd = math.sqrt(self.mean(self.x**2))
        return self._estimate(sd, (self.x**2 - sd**2) / (2 * sd))

    def slope(self) -> Estimate:
        return self._estimate(self.rise, self.x * self.residual / self.mean(self.x**2))

    def residual_sd(self) -> Estimate:
        sd = math.sqrt(self.mean(self.residual**2))
        return self._estimate(sd, (self.residual**2 - sd**2) / (2 * sd or 1))

    def r_squared(self) -> Estimate:
        left, total = self.mean(self.residual**2), self.mean(self.y**2)
        return self._estimate(
            float(self.fit.rsquared), (left / total * self.y**2 - self.residual**2) / total
        )

    def bend(self) -> Estimate:
        """The spread that a squared term adds, as a share of the spread along the line."""
        square = self._regress(self.x**2, self.x).resid
        square /= math.sqrt(self.mean(square**2))
        curve = self._regress(self.y, self.x, square)
        along = self.rise * math.sqrt(self.mean(self.x**2))
        if abs(along) < 1e-12:
            return UNKNOWN
        return self._estimate(
            float(curve.params[2]) / along, square * curve.resid / along, square**2
        )

    def get(self, statistic: str) -> Estimate:
        return getattr(self, statistic)() if self.usable else UNKNOWN


@dataclass(frozen=True, eq=False)
class Question:
    """Cells with the same rules. Their games are pooled, and split by whether they had jokers."""

    label: str
    cells: Sequence[CellResult]

    def _line(self, x: str, y: str, jokers: bool | None) -> Line:
        rows = np.concatenate([cell.counts(x, y, "jokers").to_numpy(float) for cell in self.cells])
        rows = rows if jokers is None else rows[(rows[:, 2] > 0) == jokers]
        return Line(rows[:, 0], rows[:, 1], rows[:, 3], self.cells[0].exact)

    @cached_property
    def lines(self) -> tuple[Line, Line, Line]:
        """Rounds won on rounds: without jokers, with them, and all games."""
        without, with_them, both = (
            self._line("rounds", "p1_rounds_won", j) for j in (False, True, None)
        )
        return without, with_them, both

    def sides(self, statistic: str) -> tuple[Estimate, Estimate]:
        return self.lines[0].get(statistic), self.lines[1].get(statistic)

    @cached_property
    def estimates(self) -> list[Estimate]:
        gaps = [b - a for a, b in map(self.sides, ("mean_x", "r_squared", "residual_sd"))]
        return [self.lines[2].get("bend"), self._line("wars", "rounds", None).get("slope"), *gaps]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        bend, slope, length, r_squared, distance = self.estimates
        straight = (
            bend.between(-STRAIGHT, STRAIGHT) if not 0 < bend.n < FEWEST_FOR_BEND else "undecided"
        )
        rising = self.lines[2].get("slope").between(0)
        return [
            straight if rising == "holds" else rising,
            slope.between(0),
            length.between(high=0),
            r_squared.between(0),
            distance.between(high=0),
        ]

    def findings(self) -> list[Finding]:
        bend, slope, length, r_squared, distance = self.estimates
        mean, spread, fit, sd = (
            "{} without jokers and {} with them".format(*self.sides(s))
            for s in ("mean_x", "sd_x", "r_squared", "residual_sd")
        )
        evidence = [
            f"Each round adds {self.lines[2].get('slope')} rounds won. A curve would add "
            f"{bend.scaled(100).interval()} per cent to the line's rise; within ±{STRAIGHT:.0%} "
            "counts as straight.",
            f"Each further war goes with {slope.interval()} more rounds.",
            f"The mean length is {mean}. Jokers change it by {length.interval()} rounds.",
            f"R² is {fit}, a change of {r_squared.interval()}. "
            "This is not the same as being closer "
            "to the line: R² is near 1 anyway, since rounds won are a part of rounds, and it also "
            f"rises when lengths spread out. Their sd is {spread}.",
            f"The residual sd, the usual distance from the line in rounds, is {sd}, a change of "
            f"{distance.interval()}.",
        ]
        few = f"This needs at least {FEWEST_GAMES} finished games of varied length"
        return [
            Finding(
                claim,
                verdict,
                text
                if math.isfinite(e.value)
                else few + (" with jokers, and as many without." if part > 1 else "."),
                e,
            )
            for part, (claim, verdict, text, e) in enumerate(
                zip(CLAIMS, self.verdicts, evidence, self.estimates, strict=True)
            )
        ]


def games_needed(estimate: Estimate) -> int | None:
    """To decide the sign four times in five, if the effect is as large as it now seems."""
    if not estimate.se > 0 or not estimate.value:
        return None
    games = estimate.n * (POWER * estimate.se / estimate.value) ** 2
    return max(int(float(f"{games:.2g}")), FEWEST_GAMES)


def questions(cells: Sequence[CellResult], axes: Sequence[str]) -> list[Question]:
    cells = independent([cell for cell in cells if "wars" in cell.columns])
    pooled = {"deck.joker_probability", "seed", "trials"}
    if len({cell.facts["jokers"] for cell in cells} - {0}) == 1:
        pooled.add("deck.jokers")
    if len({cell.stream for cell in cells}) < len(cells):  # paired cells cannot be pooled
        pooled = {"trials"}
    apart = [axis for axis in axes if axis not in pooled and not axis.startswith("precision")]
    groups: dict[tuple[str, ...], list[CellResult]] = {}
    for cell in cells:
        groups.setdefault(tuple(written(cell.params.get(axis)) for axis in apart), []).append(cell)
    return [Question(label_of(group[0].params, apart), group) for group in groups.values()]
