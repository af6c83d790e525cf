"""A formula's design matrix, built by patsy a block of rows at a time."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.config.formulas import FUNCTIONS, Formula, Spline, identifier

if TYPE_CHECKING:
    import pandas as pd

BLOCK_VALUES, KEPT_VALUES = 1_000_000, 4_000_000
NOT_A_NUMBER = "a term is not a number in some games, such as log(0)"
EXACT_WEIGHT = 1e9  # statsmodels takes weights for counts, so probabilities are scaled up
Block = tuple[slice, np.ndarray, np.ndarray]
_lock = threading.RLock()  # silencing warnings is global


@contextmanager
def quietly() -> Iterator[None]:
    import_module("statsmodels.tools.sm_exceptions")  # its import turns its warnings on
    with _lock, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def _quantiles(values: np.ndarray, weights: np.ndarray, count: int) -> list[float]:
    """Evenly spaced ones, as NumPy would give them for one row a game."""
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    ranks = np.linspace(0, below[-1] - 1, count + 2)[1:-1]
    low, high = (
        values[order][np.searchsorted(below, rank, "right").clip(max=len(values) - 1)]
        for rank in (np.floor(ranks), np.ceil(ranks))
    )
    return list((low + (high - low) * (ranks % 1)).tolist())


class CannotFit(Exception):
    pass


class DesignMatrix:
    """The formula's response and terms for each row."""

    names = {name: getattr(np, name) for name in (*FUNCTIONS[2:], "asarray")}

    def __init__(self, formula: Formula, rows: pd.DataFrame, exact: bool) -> None:
        import patsy

        self.rows, self._categories = rows, set(map(identifier, formula.categories))
        self.weights = rows["_count"].to_numpy(float) * (EXACT_WEIGHT if exact else 1)
        self.cells = rows["_cell"].to_numpy()
        self.text, has_intercept = formula.text, " ~ 1" in formula.text
        splines = {str(one): self._for_patsy(one, has_intercept) for one in formula.splines}
        for as_asked, code in splines.items():
            self.text = self.text.replace(as_asked, code)

        def parts() -> Iterator[pd.DataFrame]:
            return map(self.frame, self._slices(100_000))

        scope, self._kept = patsy.EvalEnvironment([self.names]), None
        self._infos = patsy.incr_dbuilders(
            self.text, parts, scope, NA_action=patsy.NAAction(NA_types=[])
        )
        self.terms: list[str] = self._infos[1].column_names
        for as_asked, code in splines.items():
            self.terms = [
                term.replace(patsy.EvalFactor(code).code, as_asked) for term in self.terms
            ]
        if len(rows) * len(self.terms) <= KEPT_VALUES:
            self._kept = list(self)

    def _for_patsy(self, spline: Spline, has_intercept: bool) -> str:
        """patsy would put knots at the quantiles of the distinct rows, and not of the games.

        A natural spline's terms add up to 1, so beside an intercept its first is left out.
        """
        import patsy

        if spline.kind == "cr":
            of_array = replace(spline, of=f"asarray({spline.of})")
            return f"{of_array}[:, 1:]" if has_intercept else str(spline)
        if spline.df is None:
            return str(spline)
        scope, degree = patsy.EvalEnvironment([self.names]), spline.degree or 3
        values = np.asarray(scope.eval(spline.of, inner_namespace=self.frame(slice(None))), float)
        knots = _quantiles(values, self.weights, spline.df - degree)
        return f"bs({spline.of}, knots={knots}, degree={degree})"

    def _slices(self, size: int) -> Iterator[slice]:
        return (slice(start, start + size) for start in range(0, len(self.rows), size))

    def frame(self, where: slice) -> pd.DataFrame:
        """Categories keep their whole numbers."""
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

    def times(self, params: np.ndarray) -> np.ndarray:
        return np.concatenate([x @ params for _, x, _ in self])


def triangle(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """R of the QR decomposition of the stacked blocks: a few rows with the same cross products."""
    found: Any = None
    for block in blocks:
        found = np.linalg.qr(block if found is None else np.vstack([found, block]), "r")
    return np.asarray(found)
