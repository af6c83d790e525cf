"""The ratio of two means, from their joint counts."""

import math

import numpy as np

from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate, freedom_of, reach_of
from cardlab.pipeline.analysis.summary import shares
from cardlab.sims.sampling.tally import Counts


def ratio_of_means(table: Counts, top_scale: int, bottom_scale: int) -> Estimate:
    """Its error is the delta method's, and its interval Fieller's (1954).

    That interval has no ends while the mean below could be 0.
    """
    counts = table.counts.astype(object)
    above, below = (int(table.keys[:, n].astype(object) @ counts) for n in (1, 2))
    if not below:
        return UNKNOWN
    value, n = above * bottom_scale / (below * top_scale), int(counts.sum())
    if not 1 < n < 2**62:
        return Estimate(value, math.nan, min(n, 1))
    weights, bottoms = shares(table.counts), table.keys[:, 2] / bottom_scale
    mean = below / (n * bottom_scale)
    residuals, spreads = table.keys[:, 1] / top_scale - value * bottoms, bottoms - mean

    def covariance(one: np.ndarray, other: np.ndarray) -> float:
        return math.fsum(weights * one * other) / (n - 1) / mean**2

    variance, reach = covariance(residuals, residuals), reach_of(freedom_of(residuals, weights, n))
    found = Estimate(value, math.sqrt(variance), n, reach)
    room, skew = (
        1 - reach**2 * covariance(spreads, spreads),
        reach**2 * covariance(residuals, spreads),
    )
    if room <= 0:
        return found.within(-math.inf, math.inf)
    half = math.sqrt(skew**2 + room * reach**2 * variance)
    return found.within(value - (skew + half) / room, value - (skew - half) / room)
