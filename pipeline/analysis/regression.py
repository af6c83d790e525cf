"""Least squares and logistic regression on weighted rows, a block at a time.

Handed the whole design, statsmodels needs some twenty copies of it, solves unscaled columns, and
does not notice a term that separates. So its design is solved here, in orthogonal columns.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

BLOCK_VALUES, KEPT_VALUES = 1_000_000, 4_000_000
MAX_WORK = {"linear": 1e11, "logistic": 4e9}  # rows times the square of the terms
ALONE = 0.333  # the leverage of one game among three
NOT_A_NUMBER = "a term is not a number in some games, such as log(0)"
Block = tuple[slice, np.ndarray, np.ndarray]


class CannotFit(Exception):
    pass


class Design:
    """The formula's response and terms for each row. `categories` keep their whole numbers."""

    def __init__(self, text: str, rows: pd.DataFrame, categories: set[str], names: Any) -> None:
        import patsy

        self.rows, self._categories = rows, categories

        def parts() -> Iterator[pd.DataFrame]:
            return map(self.frame, self._slices(100_000))

        scope, self._kept = patsy.EvalEnvironment([names]), None
        self._infos = patsy.incr_dbuilders(
            text, parts, scope, NA_action=patsy.NAAction(NA_types=[])
        )
        self.terms: list[str] = self._infos[1].column_names
        if len(rows) * len(self.terms) <= KEPT_VALUES:
            self._kept = list(self)

    def _slices(self, size: int) -> Iterator[slice]:
        return (slice(start, start + size) for start in range(0, len(self.rows), size))

    def frame(self, where: slice) -> pd.DataFrame:
        whole = (name for name, kind in self.rows.dtypes.items() if kind.kind == "i")
        return self.rows[where].astype({n: float for n in whole if n not in self._categories})

    def __iter__(self) -> Iterator[Block]:
        return iter(
            self._kept or map(self._block, self._slices(BLOCK_VALUES // (len(self.terms) + 4)))
        )

    def _block(self, where: slice) -> Block:
        import patsy

        keep_all = patsy.NAAction(NA_types=[])
        y, x = map(
            np.asarray, patsy.build_design_matrices(self._infos, self.frame(where), keep_all)
        )
        if not (np.isfinite(x).all() and np.isfinite(y).all()):
            raise CannotFit(NOT_A_NUMBER)
        return where, x, y[:, 0]


@dataclass
class Solution:
    """`finite` is false for a term that has no finite estimate. `variances` are by cell."""

    params: np.ndarray
    finite: np.ndarray
    variances: np.ndarray
    response: np.ndarray = field(repr=False)
    fitted: np.ndarray = field(repr=False)
    r_squared: float | None
    squares: float
    condition: float


def _triangle(blocks: Iterator[np.ndarray]) -> np.ndarray:
    """R of the QR decomposition of the blocks, stacked."""
    found: Any = None
    for block in blocks:
        found = np.linalg.qr(block if found is None else np.vstack([found, block]), "r")
    return np.asarray(found)


def _basis(design: Design, used: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """What turns the used rows' columns into orthogonal ones, and the terms that those rows fix."""
    triangle = _triangle(x[used[where]] for where, x, _ in design)
    scale = np.maximum(np.linalg.norm(triangle, axis=0), 1e-300)
    _, sizes, directions = np.linalg.svd(triangle / scale, full_matrices=False)
    directions = directions[sizes > 1e-11 * sizes[0]]
    fixed = abs((directions**2).sum(0) - 1) < 1e-8
    basis = directions.T / sizes[: len(directions)] / scale[:, None]
    return basis, fixed, float(sizes[0] / sizes[-1] * scale.max() / scale.min())


def _predictor(design: Design, params: np.ndarray) -> np.ndarray:
    return np.concatenate([x @ params for _, x, _ in design])


def _chance(predictor: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -predictor))


def _inverse_root(design: Design, basis: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """M, where M Mᵀ is the inverse of the weighted cross products."""
    scaled = (np.sqrt(weights[where])[:, None] * (x @ basis) for where, x, _ in design)
    return basis @ np.linalg.inv(_triangle(scaled))


def _step(design: Design, root: np.ndarray, pull: np.ndarray) -> np.ndarray:
    return root @ sum(pull[where] @ (x @ root) for where, x, _ in design)


def _newton(
    design: Design, basis: np.ndarray, sign: np.ndarray, weights: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """The logistic parameters, and how far the last step moved each row towards its own result."""
    params, margin = np.zeros(len(basis)), np.zeros(len(sign))
    for _ in range(steps):
        root = _inverse_root(design, basis, weights * _chance(margin) * _chance(-margin))
        step = _step(design, root, weights * sign * _chance(-margin))
        moved, loss = sign * _predictor(design, step), weights @ np.logaddexp(0, -margin)
        while weights @ np.logaddexp(0, -margin - moved) > loss * (1 + 1e-9):
            step, moved = step / 2, moved / 2
        params, margin = params + step, margin + moved
        if abs(moved[weights > 0]).max() < 1e-7:
            break
    return params, moved


def solve(design: Design, model: str, weights: np.ndarray, cells: np.ndarray) -> Solution:
    size, y = len(design.terms), np.concatenate([y for _, _, y in design])
    if len(y) * size**2 > MAX_WORK[model]:
        raise CannotFit(f"{size} terms on {len(y):,} distinct rows are too many; use fewer terms")
    used = weights > 0
    basis, finite, condition = _basis(design, used) if size else (np.zeros((0, 0)), used[:0], 0)
    if not size or basis.shape[1] < size:
        raise CannotFit("one term follows from the others, or has only one value")
    mean = np.average(y, weights=weights)
    if model == "linear":
        root = _inverse_root(design, basis, weights)
        params = _step(design, root, weights * y)
        params += _step(design, root, weights * (y - _predictor(design, params)))  # rounding
        fitted = _predictor(design, params)
        left, total = weights @ (y - fitted) ** 2, weights @ (y - mean) ** 2
    else:
        if set(np.unique(y)) != {0, 1}:
            raise CannotFit("a logistic fit needs a left side that is sometimes 0, and otherwise 1")
        # Whether rows can be separated does not depend on their weights. Those that can never settle.
        sign = 2 * y - 1
        used &= _newton(design, basis, sign, used.astype(float), 25)[1] < 0.01
        basis, finite, _ = _basis(design, used) if used.any() else (basis, ~finite, 0)
        if not finite.any():
            raise CannotFit("the terms separate the two results, so none has a finite estimate")
        params, moved = _newton(design, basis, sign, weights * used, 800)
        if abs(moved[used]).max() > 1e-5:
            raise CannotFit("the estimates do not settle; use fewer terms")
        margin = np.where(used, sign * _predictor(design, params), np.inf)
        fitted = _chance(sign * margin)
        root = _inverse_root(design, basis, weights * _chance(margin) * _chance(-margin))
        left, rare = (
            weights @ np.logaddexp(0, -margin),
            min(mean, np.average(1 - y, weights=weights)),
        )
        total = -weights.sum() * (rare * math.log(rare) + (1 - rare) * math.log1p(-rare))
    variances = np.zeros((int(cells.max()) + 1, size))
    for where, x, _ in design:  # robust: each row's influence on each term
        squares, turned = (y[where] - fitted[where]) ** 2, x @ root
        if model == "linear":  # a game that nearly fixes a term alone hides its own residual
            leverage = (turned**2).sum(1)
            squares += np.where(leverage > ALONE, leverage * left / weights.sum(), 0)
        pull = turned @ root.T
        np.add.at(variances, cells[where], (weights[where] * squares)[:, None] * pull**2)
    r_squared = float(1 - left / total) if total else None  # McFadden's, if logistic
    return Solution(params, finite, variances, y, fitted, r_squared, float(left), condition)
