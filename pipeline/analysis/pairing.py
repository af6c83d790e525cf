"""Estimates from sums of products, and the differences between cells that played the same deals."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate, reach_of


def of_means(products: Sequence[Sequence[int]] | None, statistic: Callable[[Any], Any]) -> Estimate:
    """A smooth function of the series' means, with its error by the delta method."""
    if not products or products[0][0] < 2:
        return UNKNOWN
    n, sums = products[0][0], np.array(products[0][1:], object)
    spread = (n * np.array(products, object)[1:, 1:] - np.outer(sums, sums)) / (n * (n - 1))
    means = (sums / n).astype(float)
    with np.errstate(all="ignore"):
        value = float(statistic(means))
        slope = (
            np.array([statistic(means + 1e-20j * unit).imag for unit in np.eye(len(means))]) * 1e20
        )
        variance = slope @ spread.astype(float) @ slope
    if not math.isfinite(value):
        return UNKNOWN
    return Estimate(value, math.sqrt(max(variance, 0) / n), n, reach_of(n - 1))


def paired_gap(products: Sequence[Sequence[int]] | None, scale: int, other_scale: int) -> Estimate:
    """If the two cells never differed, they still may in 3.7 of n games, by one step at least."""
    gap = of_means(products, lambda m: m[1] / m[0] / scale - m[3] / m[2] / other_scale)
    if not products or not math.isfinite(gap.value):
        return gap
    least = 3.7 / gap.n / scale
    return gap.within(min(gap.low, gap.value - least), max(gap.high, gap.value + least))


@dataclass(frozen=True)
class Difference:
    cell: str
    baseline: str
    outcome: str
    estimate: Estimate

    def to_json(self) -> dict[str, Any]:
        return {
            "cell": self.cell,
            "baseline": self.baseline,
            "outcome": self.outcome,
        } | self.estimate.to_json()


def from_first(cells: Sequence[Counted]) -> Iterator[Difference]:
    """Each paired cell less the first, for every mean and probability that both have."""
    for cell in cells[1:]:
        for key, products in cell.tally.moments.items():
            kind, _, measure = key.partition(" ")
            name, _, word = measure.partition("=")
            never = word in ("endless", "capped") and not products[0][2] + products[0][4]
            if kind == "paired" and not never and name != "jokers":
                gap = paired_gap(
                    products, *(one.columns[name].moment_scale for one in (cell, cells[0]))
                )
                yield Difference(cell.label, cells[0].label, measure, gap)
