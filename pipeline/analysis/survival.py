"""Cox's proportional hazards for lengths, with Breslow's rule for ties.

statsmodels' PHReg takes no weights. But the same model is a Poisson GLM on the games at risk at
each length (Whitehead, 1980). Centring the terms among those games stands for the coefficient that
each length would have, so the GLM keeps its size however many lengths there are.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cardlab.pipeline.analysis.design import CannotFit, DesignMatrix
from cardlab.pipeline.analysis.lack_of_fit import Misses

if TYPE_CHECKING:
    from statsmodels.genmod.generalized_linear_model import GLM

MAX_VALUES, MOST_STEPS, SETTLED = 20_000_000, 30, 1e-8


@dataclass(frozen=True)
class RiskTable:
    """A group is the games of one cell that have the same terms. Lengths are those that ended a game."""

    cells: np.ndarray  # by group
    terms: np.ndarray  # by group and term
    lengths: np.ndarray
    at_risk: np.ndarray  # by group and length
    ended: np.ndarray

    @staticmethod
    def of(design: DesignMatrix) -> RiskTable:
        kept = [n for n, name in enumerate(design.terms) if name != "Intercept"]
        terms = np.vstack([x[:, kept] for _, x, _ in design])
        lengths, has_ended = (
            np.concatenate([y for _, _, y in design]),
            design.rows["_ended"].to_numpy(),
        )
        groups, group = np.unique(
            np.column_stack([design.cells, terms]), axis=0, return_inverse=True
        )
        ends = np.unique(lengths[has_ended])
        if not kept:
            raise CannotFit("a survival fit needs a term on its right side, such as a key")
        if not len(ends):
            raise CannotFit("there are no finished games in this group")
        if len(groups) * len(ends) * len(kept) > MAX_VALUES:
            raise CannotFit(f"{len(groups):,} kinds of game at {len(ends):,} lengths are too many")
        # Column n + 1 has the games that were last at risk at length n.
        place = (group.ravel(), np.searchsorted(ends, lengths, "right"))
        left, ended = np.zeros((2, len(groups), len(ends) + 1))
        np.add.at(left, place, design.weights)
        np.add.at(ended, place, design.weights * has_ended)
        at_risk = np.cumsum(left[:, ::-1], 1)[:, ::-1]
        return RiskTable(
            groups[:, 0].astype(int), groups[:, 1:], ends, at_risk[:, 1:], ended[:, 1:]
        )

    def model(self, terms: np.ndarray, params: np.ndarray) -> GLM:
        """The GLM whose score and information at `params` are those of Cox's partial likelihood."""
        from statsmodels.genmod.families import Poisson
        from statsmodels.genmod.generalized_linear_model import GLM

        risks = self.at_risk * np.exp((terms - terms.mean(0)) @ params)[:, None]
        shares = risks / risks.sum(0)
        group, length = np.nonzero(self.at_risk)
        centred = terms[group] - (shares.T @ terms)[length]
        offset = np.log((shares * self.ended.sum(0))[group, length]) - centred @ params
        return GLM(self.ended[group, length], centred, Poisson(), offset=offset, hasconst=False)


@dataclass
class Hazards:
    """`params` are logarithms of hazard ratios. `variances` are each cell's part of the squared `ses`."""

    table: RiskTable
    terms: list[str]
    params: np.ndarray
    ses: np.ndarray
    variances: np.ndarray
    expected: np.ndarray  # the games of each group that the fit would have ended
    condition: float

    def misses(self, design: DesignMatrix) -> Misses:
        """The log-rank test's: the games that ended, against those expected."""
        table = self.table
        cell = np.unique(table.cells, return_inverse=True)[1]
        expected = np.maximum(np.bincount(cell, self.expected), 1e-300)
        slopes = [np.bincount(cell, self.expected * term) / expected for term in table.terms.T]
        return Misses(
            means=np.bincount(cell, table.ended.sum(1)) / expected - 1,
            variances=1 / expected,
            freedoms=np.full(len(expected), np.inf),
            slopes=np.column_stack([np.ones(len(expected)), *slopes]),
            size=1.0,
        )


def proportional_hazards(design: DesignMatrix) -> Hazards:
    table = RiskTable.of(design)
    centred = table.terms - table.terms.mean(0)
    scale = np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    _, sizes, directions = np.linalg.svd(centred / scale, full_matrices=False)
    if len(sizes) < len(scale) or sizes[-1] <= 1e-11 * sizes[0]:
        raise CannotFit("one term follows from the others, or has only one value")
    basis = directions.T / sizes / scale[:, None] * np.sqrt(len(centred))
    params = np.zeros(len(basis))
    for _ in range(MOST_STEPS):
        model = table.model(centred @ basis, params)
        result = model.fit(params, maxiter=1)
        step = result.params - params
        params = params + step / max(1, abs(step).max())  # A long step could overshoot.
        if abs(step).max() < SETTLED:
            break
    else:
        raise CannotFit("the estimates do not settle: some games always outlast the others")
    group, covariance = np.nonzero(table.at_risk)[0], result.cov_params()
    pulls = model.exog @ covariance @ basis.T
    variances = np.zeros((table.cells.max() + 1, len(params)))
    np.add.at(variances, table.cells[group], result.mu[:, None] * pulls**2)
    return Hazards(
        table=table,
        terms=[name for name in design.terms if name != "Intercept"],
        params=basis @ params,
        ses=np.sqrt(np.diag(basis @ covariance @ basis.T)),
        variances=variances,
        expected=np.bincount(group, result.mu, len(centred)),
        condition=float(sizes[0] / sizes[-1] * scale.max() / scale.min()),
    )
