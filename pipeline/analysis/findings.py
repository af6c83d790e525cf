"""What a study module yields: findings, plots and sheets. And the estimates that they rest on."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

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
    bounds: tuple[float, float] | None = None  # an interval that is not so many standard errors
    stream: str = field(default="", compare=False, repr=False)  # the games that it rests on

    @property
    def low(self) -> float:
        return self.bounds[0] if self.bounds else self.value - self.reach * self.se

    @property
    def high(self) -> float:
        return self.bounds[1] if self.bounds else self.value + self.reach * self.se

    def within(self, low: float, high: float) -> Estimate:
        return replace(self, bounds=(float(low), float(high)))

    def __sub__(self, other: Estimate) -> Estimate:
        return total([self, other.scaled(-1)])

    def scaled(self, factor: float) -> Estimate:
        scaled = replace(self, value=self.value * factor, se=self.se * abs(factor))
        return (
            scaled.within(*sorted(end * factor for end in self.bounds)) if self.bounds else scaled
        )

    def differs_from(self, value: float, among: int = 1) -> bool:
        """By more than chance gives once in twenty times to any of `among` such estimates."""
        widen = -NormalDist().inv_cdf(0.025 / max(among, 1)) / Z95
        room = self.value - self.low if self.value > value else self.high - self.value
        return abs(self.value - value) > widen * room + 1e-12

    def between(self, low: float = -math.inf, high: float = math.inf) -> Verdict:
        """Whether the 95% interval lies inside these bounds, outside them, or across one."""
        if low < self.low and self.high < high:
            return "holds"
        return "fails" if self.high <= low or self.low >= high else "undecided"

    def __str__(self) -> str:
        """Rounded to two digits of the standard error."""
        if not math.isfinite(self.value):
            return "none"
        if not self.se and 0 < self.high - self.low < math.inf:
            low, high = (
                rounded(end, self.high - self.low) if end != self.value else f"{end:,.6g}"
                for end in (self.low, self.high)
            )
            return f"{self.value:,.6g} [{low}, {high}]"
        if not self.se or not math.isfinite(self.se):
            return f"{self.value:,.6g}" + (" ± ?" if self.se else "")
        return f"{rounded(self.value, self.se)} ± {rounded(self.se, self.se)}"

    def interval(self) -> str:
        """`12.3 (95% interval 11.9 to 12.7, n = 200)`"""
        step = self.se or (self.high - self.low) / 4
        if not step or not math.isfinite(step):
            return f"{self} (exact)" if self.se == 0 and not self.n else f"{self} (n = {self.n:,})"
        value, low, high = (rounded(x, step) for x in (self.value, self.low, self.high))
        return f"{value} (95% interval {low} to {high}, n = {self.n:,})"

    def to_json(self) -> dict[str, Any]:
        return {
            "estimate": finite(self.value),
            "se": finite(self.se),
            "n": int(self.n),
            "interval": [finite(self.low), finite(self.high)],
        }


UNKNOWN = Estimate(math.nan, math.nan)


def total(parts: Sequence[Estimate]) -> Estimate:
    """Their sum. Errors that rest on the same games are added outright, which allows for any
    correlation. The two sides of the interval are combined apart (Newcombe's method)."""
    streams: dict[object, list[Estimate]] = {}
    for n, part in enumerate(parts):
        streams.setdefault(part.stream or n, []).append(part)

    def joined(size: Callable[[Estimate], float]) -> float:
        return math.hypot(*(sum(map(size, alike)) for alike in streams.values()))

    value, n = sum(e.value for e in parts), sum(max(e.n for e in s) for s in streams.values())
    stream = parts[0].stream if len(streams) == 1 else ""
    return Estimate(value, joined(lambda e: e.se), n, stream=stream).within(
        value - joined(lambda e: e.value - e.low), value + joined(lambda e: e.high - e.value)
    )


def reach_of(freedom: float) -> float:
    """Student's t."""
    from scipy.special import stdtrit

    return float(stdtrit(max(freedom, 1), 0.975))


def freedom_of(deviations: np.ndarray, weights: np.ndarray, n: int) -> float:
    """Satterthwaite's: a variance that rests on a few wild games has few degrees of freedom."""
    second, fourth = (float(weights @ deviations**power) for power in (2, 4))
    return min(n - 1, 2 * n / max(fourth / second**2 - 1, 1e-9)) if second else n - 1


def share_bounds(seen: Any, n: float, confidence: float = 0.95) -> tuple[Any, Any]:
    """Clopper and Pearson's interval, which covers near 0 and 1 too. `seen` may be an array."""
    import numpy as np
    from scipy.special import betaincinv

    tail = (1 - confidence) / 2
    low, high = betaincinv(seen, n - seen + 1, tail), betaincinv(seen + 1, n - seen, 1 - tail)
    return np.where(seen > 0, low, 0.0), np.where(seen < n, high, 1.0)


def proportion(seen: int, n: int, stream: str = "") -> Estimate:
    if not n:
        return UNKNOWN
    se = math.sqrt(seen / n * (1 - seen / n) / n)
    return Estimate(seen / n, se, n, stream=stream).within(*share_bounds(seen, n))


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
        estimate = Estimate(numbers[0], numbers[1], data["n"]) if "n" in data else None
        if estimate and None not in data["interval"]:
            estimate = estimate.within(*data["interval"])
        return Finding(data["claim"], data["verdict"], data["evidence"], estimate)


@dataclass(frozen=True)
class Plot:
    """`draw` gets an empty matplotlib figure of `size` inches, when the plot is needed."""

    name: str
    caption: str
    draw: Callable[[Figure], object]
    size: tuple[float, float] = (8.0, 4.6)
    heading: str = ""  # with one, it is a section of the report, and its caption is folded away
    sentence: str = ""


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

        def parts(value: object, both: bool) -> list[Any]:
            if isinstance(value, Estimate):
                return [finite(value.value), finite(value.se)]
            value = value.item() if hasattr(value, "item") else value
            value = finite(value) if isinstance(value, float) else value
            value = value if isinstance(value, int | float | None) else str(value)
            return [value, None] if both else [value]

        rows = [
            [p for pair in zip(row, split, strict=True) for p in parts(*pair)] for row in self.rows
        ]
        return names, rows


def shown(value: object) -> str:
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


@dataclass(frozen=True)
class Answer:
    """The plain sentences that a report opens with, and any further fields of its JSON."""

    text: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    cell_fields: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by a cell's label


Item = Answer | Finding | Plot | Sheet
