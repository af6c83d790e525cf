"""A formula's design matrix, built by patsy a block of rows at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

BLOCK_VALUES, KEPT_VALUES = 1_000_000, 4_000_000
NOT_A_NUMBER = "a term is not a number in some games, such as log(0)"
Block = tuple[slice, np.ndarray, np.ndarray]


class CannotFit(Exception):
    pass


class DesignMatrix:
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

    def times(self, params: np.ndarray) -> np.ndarray:
        return np.concatenate([x @ params for _, x, _ in self])


def triangle(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """R of the QR decomposition of the stacked blocks: a few rows with the same cross products."""
    found: Any = None
    for block in blocks:
        found = np.linalg.qr(block if found is None else np.vstack([found, block]), "r")
    return np.asarray(found)
