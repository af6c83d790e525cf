"""Estimates from sums of products, and the differences between cells that played the same deals."""

import math
import re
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


def paired_gap(
    products: Sequence[Sequence[int]] | None,
    scale: float,
    other_scale: float,
    is_share: bool = False,
) -> Estimate:
    """If the two cells never differed, they still may in 3.7 of n games, by a usual step.

    That is 1 for a count or a share of wins, and the usual size of its values for an amount.
    """
    gap = of_means(products, lambda m: m[1] / m[0] / scale - m[3] / m[2] / other_scale)
    if not products or not math.isfinite(gap.value):
        return gap
    step = 1.0
    if scale != 1 and not is_share:
        step = math.sqrt(products[2][2] / products[1][1]) / abs(scale) or step
    least = 3.7 / gap.n * step
    return gap.within(min(gap.low, gap.value - least), max(gap.high, gap.value + least))


def is_share(outcome: str) -> bool:
    return bool(re.fullmatch(r"p\d_wins", outcome))


def difference_in(measure: str, cell: Counted, first: Counted) -> Estimate:
    """Of an outcome, of OUTCOME=WORD or of TOP/BOTTOM, in a cell that is paired with the first."""
    top, _, bottom = measure.partition("=")[0].partition("/")
    scales = [
        one.columns[top].moment_scale / (one.columns[bottom].moment_scale if bottom else 1)
        for one in (cell, first)
    ]
    return paired_gap(
        cell.tally.moments.get(f"paired {measure}"), scales[0], scales[1], is_share(top)
    )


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
    """Each paired cell less the first on its deals, in every common figure that no cap has moved."""
    firsts = {cell.stream: cell for cell in reversed(cells)}
    for cell in (cell for cell in cells if firsts[cell.stream] is not cell):
        first = firsts[cell.stream]
        ratios = {str(ratio): ratio.name for ratio in cell.asked_ratios}
        for key, products in cell.tally.moments.items():
            kind, _, measure = key.partition(" ")
            name, _, word = ratios.get(measure, measure).partition("=")
            never = word in ("endless", "capped") and not products[0][2] + products[0][4]
            if kind != "paired" or never or name == "jokers" or not cell.has(name):
                continue
            if not any(one.has(name) and one.is_censored(name) for one in (cell, first)):
                gap = difference_in(measure, cell, first)
                yield Difference(cell.label, first.label, ratios.get(measure, measure), gap)
