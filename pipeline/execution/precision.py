"""When a cell has played enough.

It is asked only at fixed numbers of trials, the rungs, and only of the trials below the rung. So
where a cell stops does not depend on the cluster. The rungs are part of the stored format.
"""

import bisect
import math
from statistics import NormalDist

import numpy as np

from cardlab.pipeline.analysis.findings import Z95, Estimate, share_bounds
from cardlab.pipeline.analysis.pairing import is_share, paired_gap
from cardlab.pipeline.analysis.ratios import ratio_of_means
from cardlab.pipeline.config.settings import Precision
from cardlab.sims.kit.outcomes import Label
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.tally import Tally

RUNGS = [
    step * 10**power
    for power in range(2, 15)
    for step in (10, 12, 15, 18, 22, 27, 33, 39, 47, 56, 68, 82)
]
# A normal interval is believed only once this many trials lie on each side: away from the commonest
# value for a mean, and with and without the event for a probability.
EVIDENCE = 30


def next_rung(trials: int) -> int:
    return RUNGS[bisect.bisect_right(RUNGS, trials)]


def _difference_shortfall(precision: Precision, cell: Cell, tally: Tally) -> float:
    """The first cell has no difference, and stops at once."""
    if not cell.seating.baseline:
        return 0.0
    name = precision.outcome
    measure = precision.ratio or name
    top, _, bottom = measure.partition("/")
    if isinstance(cell.outcomes[top], Label):
        measure = f"{name}={precision.value}"
    ours, theirs = (
        one.outcomes[top].scale / (one.outcomes[bottom].scale if bottom else 1)
        for one in (cell, cell.seating.baseline)
    )
    gap = paired_gap(tally.moments[f"paired {measure}"], ours, theirs, is_share(top))
    return _over_target(precision, gap, gap.high - gap.value)


def _ratio_shortfall(precision: Precision, cell: Cell, tally: Tally) -> float:
    names = str(precision.ratio).split("/")
    kinds, table = [cell.outcomes[name] for name in names], tally.table(*names).counted()
    table = table if all(kind.at_deal for kind in kinds) else table.finished()
    if table.counts.sum() - table.counts.max(initial=0) < EVIDENCE:
        return math.inf
    found = ratio_of_means(table, *(kind.scale for kind in kinds))
    return _over_target(precision, found, max(found.high - found.value, found.value - found.low))


def _over_target(precision: Precision, estimate: Estimate, half_width: float) -> float:
    target = precision.absolute or (precision.relative or 0) * abs(estimate.value)
    z = NormalDist().inv_cdf((1 + precision.confidence) / 2)
    return round(half_width * z / Z95 / target, 9) if target and estimate.n else math.inf


def shortfall(precision: Precision, cell: Cell, tally: Tally) -> float:
    """The interval's half-width over the wanted one. At 1 or less, the cell may stop."""
    measure = _ratio_shortfall if precision.ratio else _own_shortfall
    if precision.difference:
        measure = _difference_shortfall
    least = math.sqrt((precision.minimum or 0) / tally.trials)
    return max(measure(precision, cell, tally), least)


def _own_shortfall(precision: Precision, cell: Cell, tally: Tally) -> float:
    kind = cell.outcomes[precision.outcome]
    values, counts = tally.values(precision.outcome, kind.at_deal)
    n, numbers = int(counts.sum()), values / kind.scale
    if precision.value is not None:
        wanted = (
            kind.words.index(str(precision.value))
            if isinstance(kind, Label)
            else round(float(precision.value) * kind.scale)
        )
        if precision.exact_interval and n:
            seen = int(counts[values == wanted].sum())
            low, high = share_bounds(seen, n, precision.confidence)
            width = precision.absolute or (precision.relative or 0) * seen / n
            return (
                round(float(max(high - seen / n, seen / n - low)) / width, 9) if width else math.inf
            )
        numbers = (values == wanted).astype(float)
        unusual = min(counts[values == wanted].sum(), counts[values != wanted].sum())
    else:
        unusual = n - counts.max(initial=0)
    if unusual < EVIDENCE:
        return math.inf
    mean = float(np.dot(numbers, counts) / n)
    se = math.sqrt(np.dot((numbers - mean) ** 2, counts) / (n - 1) / n)
    target = precision.absolute or (precision.relative or 0) * abs(mean)
    z = NormalDist().inv_cdf((1 + precision.confidence) / 2)
    # Rounded, so that the last bit of a sum cannot decide differently on another processor.
    return round(z * se / target, 9) if target else math.inf


def covers(checked: Precision | None, wanted: Precision | None) -> bool:
    """Whether a prefix that had not met `checked` at any earlier rung has not met `wanted`."""
    if wanted is None or checked is None:
        return wanted is None
    watched = ("outcome", "value", "difference", "exact_interval", "ratio")
    same = all(getattr(checked, key) == getattr(wanted, key) for key in watched)
    same &= (checked.minimum or 0) <= (wanted.minimum or 0)
    widths = zip(
        (checked.absolute, checked.relative), (wanted.absolute, wanted.relative), strict=True
    )
    looser = any(old and new and old >= new for old, new in widths)
    return same and looser and checked.confidence <= wanted.confidence
