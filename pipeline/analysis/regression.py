"""statsmodels' linear, logistic and Poisson fits on weighted rows, with guards round them.

statsmodels solves the columns as they are given, so it gets orthogonal ones. It warns only of
complete separation, so rows that separate are looked for first. It needs some twenty copies of a
design, so a large one is reduced to a few rows that have the same fit.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.design import CannotFit, DesignMatrix, triangle
from cardlab.pipeline.analysis.lack_of_fit import Misses
from cardlab.pipeline.config.formulas import COUNT, LINEAR, LOGISTIC

if TYPE_CHECKING:
    from statsmodels.genmod.families import Family
    from statsmodels.genmod.generalized_linear_model import GLMResults

WHOLE_VALUES = 1_000_000  # the largest design that statsmodels gets without a reduction
MAX_WORK = {LINEAR: 1e11, LOGISTIC: 4e9, COUNT: 4e9}  # rows times the square of the terms
ALONE = 0.333  # the leverage of one game among three
SEPARATING_STEPS, MOST_STEPS, SETTLED = 20, 200, 1e-8


@dataclass
class Regression:
    """`finite` is false for a term that has no finite estimate. `ses` are statsmodels' HC0 errors.

    `variances` are each cell's part of their squares. `hidden` is the variance that HC0 misses
    where a game nearly fixes a term alone, and so hides its own residual.
    """

    model: str
    terms: list[str]
    params: np.ndarray
    ses: np.ndarray
    finite: np.ndarray
    variances: np.ndarray
    hidden: np.ndarray
    response: np.ndarray = field(repr=False)
    fitted: np.ndarray = field(repr=False)
    r_squared: float | None
    deviance: float
    condition: float

    def misses(self, design: DesignMatrix) -> Misses:
        cell, weights = np.unique(design.cells, return_inverse=True)[1], design.weights
        games, family = np.bincount(cell, weights), family_of(self.model)

        def mean(values: np.ndarray) -> np.ndarray:
            return np.bincount(cell, weights * values) / games

        residuals = self.response - self.fitted
        means = mean(residuals)
        second, fourth = (mean((residuals - means[cell]) ** power) for power in (2, 4))
        freedoms = np.minimum(games - 1, 2 * games / np.fmax(fourth / second**2 - 1, 1e-9))
        variances = second / np.maximum(games - 1, 1)
        if self.model == LOGISTIC:
            variances, freedoms = mean(family.variance(self.fitted)) / games, np.inf * games
        else:  # A cell whose games were all alike may still have a rare game that is not.
            is_spread = second > (1e-9 * abs(self.fitted).max()) ** 2
            variances = np.where(is_spread, variances, np.fmax(means**2, second.mean()) / games)
        slopes = np.zeros((len(games), len(self.terms)))
        steepness = weights / family.link.deriv(self.fitted) / games[cell]
        for where, x, _ in design:
            np.add.at(slopes, cell[where], steepness[where, None] * x)
        return Misses(means, variances, freedoms, slopes, float(abs(self.fitted).max()))


def family_of(model: str) -> Family:
    from statsmodels.genmod import families

    return {LINEAR: families.Gaussian, LOGISTIC: families.Binomial, COUNT: families.Poisson}[
        model
    ]()


class _Orthogonal:
    """The used rows of a design, turned by `basis` into orthogonal columns of equal size."""

    def __init__(
        self, design: DesignMatrix, model: str, response: np.ndarray, used: np.ndarray
    ) -> None:
        self.design, self.model, self.response, self.used = design, model, response, used
        self.family = family_of(model)
        reduced = triangle(x[used[where]] for where, x, _ in design)
        scale = np.maximum(np.linalg.norm(reduced, axis=0), 1e-300)
        _, sizes, directions = np.linalg.svd(reduced / scale, full_matrices=False)
        directions = directions[sizes > 1e-11 * sizes[0]]
        self.determined = abs((directions**2).sum(0) - 1) < 1e-8
        self.basis = directions.T / sizes[: len(directions)] / scale[:, None] * np.sqrt(used.sum())
        self.condition = float(sizes[0] / sizes[-1] * scale.max() / scale.min())

    def predictor(self, result: GLMResults) -> np.ndarray:
        return self.design.times(self.basis @ result.params)

    def fit(self, weights: np.ndarray, steps: int, start: np.ndarray | None = None) -> GLMResults:
        """statsmodels' result, for the orthogonal columns."""
        from statsmodels.genmod.generalized_linear_model import GLM

        start = self._first_guess() if start is None else start
        if self.used.sum() * len(start) > WHOLE_VALUES:
            return self._fit_reduced(weights * self.used, steps, start)
        columns = np.vstack([x[self.used[where]] @ self.basis for where, x, _ in self.design])
        model = GLM(self.response[self.used], columns, self.family, freq_weights=weights[self.used])
        # Its usual test, on the deviance, is absolute, and so depends on the number of games.
        settled = {"tol_criterion": "params", "atol": SETTLED, "rtol": SETTLED}
        return model.fit(start, steps, scale=1.0, cov_type="HC0", **settled)

    def _first_guess(self) -> np.ndarray:
        """From 0, the first step on a logarithmic scale would overshoot."""
        if self.model != COUNT:
            return np.zeros(self.basis.shape[1])
        sums = [(np.log(y + 0.5) * self.used[where]) @ x for where, x, y in self.design]
        return np.sum(sums, axis=0) @ self.basis / self.used.sum()

    def _fit_reduced(self, weights: np.ndarray, steps: int, params: np.ndarray) -> GLMResults:
        """Each step of the GLM is a least-squares fit, which a triangle of rows can stand for."""
        from statsmodels.regression.linear_model import OLS

        for _ in range(steps):
            rows = triangle(self._working_rows(weights, params))
            before, params = params, OLS(rows[:, -1], rows[:, :-1]).fit().params
            if np.allclose(params, before, SETTLED, SETTLED):
                break
        residuals = self.response - self.family.fitted(self.design.times(self.basis @ params))
        sizes = np.sqrt(weights) * residuals
        scores = triangle(sizes[where, None] * (x @ self.basis) for where, x, _ in self.design)
        # Pairs of rows with opposite residuals, in the directions that make both the bread and the
        # meat of the sandwich diagonal, have the same coefficients and the same robust errors.
        bread = rows[: len(params), :-1]
        _, spreads, directions = np.linalg.svd(scores @ np.linalg.inv(bread))
        paired = np.vstack([directions @ bread] * 2) / np.sqrt(2)
        return OLS(paired @ params + np.hstack([spreads, -spreads]), paired).fit(cov_type="HC0")

    def _working_rows(self, weights: np.ndarray, params: np.ndarray) -> Any:
        for where, x, y in self.design:
            columns = x @ self.basis
            means = self.family.fitted(predictor := columns @ params)
            working = predictor + self.family.link.deriv(means) * (y - means)
            sizes = np.sqrt(weights[where] * self.family.weights(means))
            yield sizes[:, None] * np.column_stack([columns, working])

    def movement(self, result: GLMResults, weights: np.ndarray) -> np.ndarray:
        """How far one more step moves each row towards its own result."""
        further = self.fit(weights, 1, result.params)
        moved = self.predictor(further) - self.predictor(result)
        return np.where(self.response > 0, moved, -moved)


def _without_separated(columns: _Orthogonal) -> _Orthogonal:
    """Whether rows can be separated does not depend on their weights. Those that can never settle."""
    if columns.model == COUNT and (columns.response.min() < 0 or not columns.response.any()):
        raise CannotFit("a count fit needs a left side that is never negative, and not always 0")
    if columns.model == LOGISTIC and set(np.unique(columns.response)) != {0, 1}:
        raise CannotFit("a logistic fit needs a left side that is sometimes 0, and otherwise 1")
    equal = columns.used.astype(float)
    result = columns.fit(equal, SEPARATING_STEPS)
    kept = columns.used & (columns.movement(result, equal) < 0.01)
    if (kept == columns.used).all():
        return columns
    rest = (
        _Orthogonal(columns.design, columns.model, columns.response, kept) if kept.any() else None
    )
    if rest is None or not rest.determined.any():
        raise CannotFit("the terms separate the two results, so none has a finite estimate")
    return rest


def _null_deviance(columns: _Orthogonal, weights: np.ndarray) -> float:
    """As in statsmodels, a linear fit whose terms cannot make a constant has an uncentred R²."""
    rows = triangle(
        np.column_stack([x @ columns.basis, x[:, 0] * 0 + 1]) for _, x, _ in columns.design
    )
    has_constant = len(rows) < rows.shape[1] or abs(rows[-1, -1]) < 1e-7 * np.sqrt(len(weights))
    centred = has_constant or columns.model != LINEAR
    mean = np.average(columns.response, weights=weights) if centred else 0.0
    return float(columns.family.deviance(columns.response, mean, freq_weights=weights))


def regress(design: DesignMatrix, model: str) -> Regression:
    weights, cells = design.weights, design.cells
    size, response = len(design.terms), np.concatenate([y for _, _, y in design])
    if len(response) * size**2 > MAX_WORK[model]:
        raise CannotFit(
            f"{size} terms on {len(response):,} distinct rows are too many; use fewer terms"
        )
    every = _Orthogonal(design, model, response, weights > 0) if size else None
    if every is None or every.basis.shape[1] < size:
        raise CannotFit("one term follows from the others, or has only one value")
    columns = every if model == LINEAR else _without_separated(every)
    result = columns.fit(weights, 2 if model == LINEAR else MOST_STEPS)
    if model != LINEAR and abs(columns.movement(result, weights)[columns.used]).max() > 1e-5:
        raise CannotFit("the estimates do not settle; use fewer terms")
    fitted = np.where(columns.used, columns.family.fitted(columns.predictor(result)), response)
    deviance = float(columns.family.deviance(response, fitted, freq_weights=weights))
    bread = columns.basis @ result.normalized_cov_params
    variances, hidden = np.zeros((int(cells.max()) + 1, size)), np.zeros(size)
    for where, x, y in design:
        pull = (x @ columns.basis) @ bread.T
        squares = weights[where] * (y - fitted[where]) ** 2
        np.add.at(variances, cells[where], squares[:, None] * pull**2)
        if model == LINEAR:
            leverage = (pull * x).sum(1)
            hidden += (weights[where] * np.where(leverage > ALONE, leverage, 0)) @ pull**2
    null = _null_deviance(every, weights)
    return Regression(
        model=model,
        terms=design.terms,
        params=columns.basis @ result.params,
        ses=np.sqrt(np.maximum(np.diag(result.cov_params(r_matrix=columns.basis)), 0)),
        finite=columns.determined,
        variances=variances,
        hidden=hidden * deviance / weights.sum(),
        response=response,
        fitted=fitted,
        r_squared=1 - deviance / null if null else None,  # McFadden's, if logistic
        deviance=deviance,
        condition=every.condition,
    )
