"""What a study module yields: findings, plots and sheets. And the estimates that they rest on."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Z95 = 1.959963984540054
Verdict = Literal["holds", "fails", "undecided"]


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error and its n. An exact one has a standard error of 0."""

    value: float
    se: float
    n: int = 0
    reach: float = Z95  # standard errors in the 95% interval; more, where n is small

    @property
    def low(self) -> float:
        return self.value - self.reach * self.se

    @property
    def high(self) -> float:
        return self.value + self.reach * self.se

    def __sub__(self, other: Estimate) -> Estimate:
        """For independent estimates."""
        return Estimate(self.value - other.value, math.hypot(self.se, other.se), self.n + other.n)

    def scaled(self, factor: float) -> Estimate:
        return Estimate(self.value * factor, self.se * abs(factor), self.n, self.reach)

    def between(self, low: float = -math.inf, high: float = math.inf) -> Verdict:
        """Whether the 95% interval lies inside these bounds, outside them, or across one."""
        if low < self.low and self.high < high:
            return "holds"
        return "fails" if self.high <= low or self.low >= high else "undecided"

    def __str__(self) -> str:
        """Rounded to two digits of the standard error."""
        if not math.isfinite(self.value):
            return "none"
        if not self.se or not math.isfinite(self.se):
            return f"{self.value:,.6g}" + (" ± ?" if self.se else "")
        return f"{rounded(self.value, self.se)} ± {rounded(self.se, self.se)}"

    def interval(self) -> str:
        """`12.3 (95% interval 11.9 to 12.7, n = 200)`"""
        if not self.se or not math.isfinite(self.se):
            return f"{self} (exact)" if self.se == 0 and not self.n else f"{self} (n = {self.n:,})"
        value, low, high = (rounded(x, self.se) for x in (self.value, self.low, self.high))
        return f"{value} (95% interval {low} to {high}, n = {self.n:,})"

    def to_json(self) -> dict[str, Any]:
        return {
            "estimate": finite(self.value),
            "se": finite(self.se),
            "n": int(self.n),
            "interval": [finite(self.low), finite(self.high)],
        }


UNKNOWN = Estimate(math.nan, math.nan)


def rounded(value: float, se: float) -> str:
    places = min(1 - math.floor(math.log10(float(f"{se:.1e}"))), 12)
    return f"{round(value, places) + 0.0:,.{max(places, 0)}f}"


def finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


@dataclass(frozen=True)
class Finding:
    """A claim, the evidence in plain words, and a verdict. `estimate` is what decided it."""

    claim: str
    verdict: Verdict
    evidence: str = ""
    estimate: Estimate | None = None

    def __post_init__(self) -> None:
        if self.verdict not in ("holds", "fails", "undecided"):
            raise ValueError(f"a verdict is 'holds', 'fails' or 'undecided', not {self.verdict!r}")

    def to_json(self) -> dict[str, Any]:
        found = {"claim": self.claim, "verdict": self.verdict, "evidence": self.evidence}
        return found | self.estimate.to_json() if self.estimate else found

    @staticmethod
    def from_json(data: dict[str, Any]) -> Finding:
        numbers = [math.nan if data.get(key) is None else data[key] for key in ("estimate", "se")]
        reach = (data["interval"][1] - numbers[0]) / numbers[1] if data.get("se") else Z95
        estimate = Estimate(numbers[0], numbers[1], data["n"], reach) if "n" in data else None
        return Finding(data["claim"], data["verdict"], data["evidence"], estimate)


@dataclass(frozen=True)
class Plot:
    """`draw` gets an empty matplotlib figure of `size` inches, when the plot is needed."""

    name: str
    caption: str
    draw: Callable[[Figure], object]
    size: tuple[float, float] = (8.0, 4.6)


@dataclass(frozen=True)
class Sheet:
    """A table. A value is text, a number, an Estimate or None."""

    name: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def flat(self) -> tuple[list[str], list[list[Any]]]:
        """For files and frames: a column of estimates becomes a value and a standard error."""
        split = [
            any(isinstance(row[n], Estimate) for row in self.rows) for n in range(len(self.columns))
        ]
        names = [
            name
            for column, both in zip(self.columns, split, strict=True)
            for name in ([column, f"{column} se"] if both else [column])
        ]

        def parts(value: Any, both: bool) -> list[Any]:
            if isinstance(value, Estimate):
                return [finite(value.value), finite(value.se)]
            value = value.item() if hasattr(value, "item") else value
            value = finite(value) if isinstance(value, float) else value
            return [value if isinstance(value, int | float | None) else str(value)] + [None] * both

        rows = [
            [p for pair in zip(row, split, strict=True) for p in parts(*pair)] for row in self.rows
        ]
        return names, rows


def shown(value: Any) -> str:
    """A value of a sheet, for people."""
    if isinstance(value, bool) or value is None:
        return {True: "yes", False: "no", None: ""}[value]
    if isinstance(value, int):
        return f"{value:,}"
    return (
        (f"{value:,.4g}" if abs(value) < 1000 else f"{value:,.0f}")
        if isinstance(value, float)
        else str(value)
    )


Item = Finding | Plot | Sheet
