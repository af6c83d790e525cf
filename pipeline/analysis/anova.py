"""statsmodels' analysis of variance over a grid's cells, which need not be balanced."""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from statsmodels.regression.linear_model import RegressionResults

MOST_LEVELS = 200  # of one axis; past that, neighbouring levels are pooled


@lru_cache(maxsize=32)
def shares_of_variation(
    values: tuple[float, ...], levels: tuple[tuple[str, ...] | tuple[float, ...], ...]
) -> tuple[list[float], float]:
    """Each axis's own share, and the share that the axes explain but that belongs to no one of them.

    An axis's own is its sum of squares after all others (type II), or after the earlier ones
    (type I) where that is less. So the shares never add up to more than the whole. An axis that
    is given as numbers has a cubic, since scattered points would each be a level of their own.
    """
    spread = float(np.var(values)) * len(values)
    if not spread or len(levels) < 2:
        return [float(bool(spread))] * len(levels), 0.0
    from statsmodels.regression.linear_model import OLS
    from statsmodels.stats.anova import anova_lm

    def fitted(axes: Sequence[np.ndarray]) -> "RegressionResults":
        return OLS(np.array(values), np.column_stack([np.ones(len(values)), *axes])).fit()

    def gains(*models: object) -> np.ndarray:
        return np.maximum(anova_lm(*models)["ss_diff"].to_numpy()[1:], 0) / spread

    columns = [_indicators(one) if isinstance(one[0], str) else _cubic(one) for one in levels]
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        nested = [fitted(columns[:count]) for count in range(len(columns) + 1)]
        in_turn = gains(*nested)
        last = [
            gains(fitted(columns[:n] + columns[n + 1 :]), nested[-1])[0]
            for n in range(len(columns))
        ]
    own = np.minimum(in_turn, last)
    return own.tolist(), float(in_turn.sum() - own.sum())


def _cubic(levels: Sequence[object]) -> np.ndarray:
    numbers = np.array(levels, float)
    scaled = (numbers - numbers.mean()) / (numbers.std() or 1)
    degree = min(3, max(1, len(set(levels)) - 1), max(1, len(levels) // 8))
    return np.vander(scaled, degree + 1)[:, :-1]


def _indicators(levels: Sequence[object]) -> np.ndarray:
    places = {level: n for n, level in enumerate(dict.fromkeys(levels))}
    count = min(len(places), MOST_LEVELS)
    codes = np.array([places[level] * count // len(places) for level in levels])
    return np.eye(count)[codes, 1:]
