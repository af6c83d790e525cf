"""Whether a fit across a grid suits its cells: the test of lack of fit, on the cells' means.

The statistic is the least weighted sum of squares of the cells' misses that any coefficients give.
Its p-value is Johansen's (1980), which allows for variances that rest on few games.
"""

import math
from dataclasses import dataclass

import numpy as np

from cardlab.pipeline.analysis.findings import finite

LEVEL = 0.01


@dataclass(frozen=True)
class Misses:
    """For each cell: how far its games lie from the fit on average, and how well that is known."""

    means: np.ndarray
    variances: np.ndarray
    freedoms: np.ndarray  # of the variances
    slopes: np.ndarray  # of its fitted mean, by each coefficient
    size: float  # of the fitted values, to tell a miss from rounding


@dataclass(frozen=True)
class LackOfFit:
    """Among exact cells any miss is certain: the statistic is infinite, and `worst` is the miss."""

    statistic: float
    df: int
    p: float
    worst: float  # the largest miss, in standard errors
    exact: bool = False

    @property
    def suits(self) -> bool:
        return self.p >= LEVEL

    def __str__(self) -> str:
        if self.exact:
            return "it is exact" if self.suits else f"it misses an exact cell by {self.worst:.3g}"
        p = "p < 1e-12" if self.p < 1e-12 else f"p = {self.p:.2g}"
        test = f"lack of fit {self.statistic:,.1f} on {self.df} degrees of freedom, {p}"
        return (
            test if self.suits else f"it misses one by {self.worst:,.0f} standard errors ({test})"
        )

    def to_json(self) -> dict[str, float | None]:
        return {"statistic": finite(self.statistic), "df": self.df, "p": self.p}


def tested(misses: Misses, exact: bool, are_paired: bool) -> LackOfFit | None:
    """None where the fit has a coefficient for each cell."""
    from scipy.special import fdtrc
    from statsmodels.regression.linear_model import OLS

    rounding = 1e-9 * (misses.size or 1)
    errors = np.ones(len(misses.means)) if exact else np.sqrt(misses.variances) + rounding
    norms = np.linalg.norm(misses.slopes, axis=0)
    directions, sizes, _ = np.linalg.svd(misses.slopes / np.maximum(norms, 1e-300), False)
    directions = directions[:, sizes > 1e-9 * sizes[0]]
    if (df := len(errors) - directions.shape[1]) < 1:
        return None
    columns = np.linalg.qr(directions / errors[:, None])[0]
    best, worst = OLS(misses.means / errors, columns).fit(), float(abs(misses.means / errors).max())
    if exact:
        is_missed = abs(best.resid).max() > 100 * rounding
        return LackOfFit(math.inf if is_missed else 0.0, df, float(not is_missed), worst, True)
    doubt = float(((1 - (columns**2).sum(1)) ** 2 / np.maximum(misses.freedoms, 1)).sum())
    ratio = best.ssr / (df + 2 * doubt - 6 * doubt / (df + 2))
    # Cells on the same deals may all err as one, and then their misses are a single chance event.
    p = fdtrc(1 if are_paired else df, df * (df + 2) / (3 * max(doubt, 1e-12)), ratio)
    return LackOfFit(float(best.ssr), df, float(p), worst)
