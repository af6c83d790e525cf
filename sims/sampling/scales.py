"""Amounts and scores are played in fine parts, and kept in hundredths where that loses nothing."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from cardlab.sims.kit.outcomes import FINE, HUNDREDTHS, LEFT_OUT, Score
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.moments import Moments
from cardlab.sims.sampling.tally import Counts, Records, Tally, narrow

STEP = FINE // HUNDREDTHS


def _rescaled(cell: Cell, tally: Tally, names: Collection[str], times: int, over: int) -> Tally:
    """Its tables and its records."""
    tables, so_far = dict(tally.tables), dict(tally.so_far)
    for kept in (tables, so_far):
        for view in (view for view in kept if set(view) & set(names)):
            keys = kept[view].keys.astype(np.int64)
            for column in (column for column, name in enumerate(view, 1) if name in names):
                values = keys[:, column]
                keys[:, column] = np.where(values == LEFT_OUT, LEFT_OUT, values * times // over)
            kept[view] = Counts.of(narrow(keys), kept[view].counts)
    records = tally.records
    if cell.length in names:
        kinds = vars(records).items()
        records = Records(**{k: tuple((n * times // over, t) for n, t in one) for k, one in kinds})
    return replace(tally, tables=tables, so_far=so_far, records=records)


def to_hundredths(cell: Cell, tally: Tally) -> tuple[Tally, list[str]]:
    """With the outcomes that are now in hundredths. Its sums of products stay as they are."""
    whole = [
        name
        for name, kind in cell.outcomes.items()
        if kind.is_fine
        and tally.tables
        and not (tally.table(name).counted().keys[:, 1] % STEP).any()
    ]
    return _rescaled(cell, tally, whole, 1, STEP), whole


def _series_of(cell: Cell, moment: str, size: int, names: Collection[str]) -> Iterable[int]:
    """Which series of these sums of products, as `moments` lays them out, are of those outcomes."""
    what, _, which = moment.partition(" ")
    if what == "paired":
        return (2, 4) if which in names else ()
    if "p1_score" not in names:
        return ()
    if what == "score":
        return 1, *range(size - cell.seats, size)
    return range(2, size, 2) if which == "score" else ()


def _once_in_hundredths(cell: Cell) -> list[str]:
    return [
        name
        for name, kind in cell.outcomes.items()
        if kind.is_fine and not (isinstance(kind, Score) and cell.shape.scores_finely)
    ]


def _factors(cell: Cell, moment: str, size: int) -> np.ndarray:
    factors = np.ones(size, object)
    factors[list(_series_of(cell, moment, size, _once_in_hundredths(cell)))] = STEP
    return np.outer(factors, factors)


def from_hundredths(cell: Cell, tally: Tally) -> Tally:
    """A tally as a checkpoint of format 1 or 2 has it, in fine parts."""
    moments = {
        name: (np.array(matrix, object) * _factors(cell, name, len(matrix))).tolist()
        for name, matrix in tally.moments.items()
    }
    return replace(_rescaled(cell, tally, _once_in_hundredths(cell), STEP, 1), moments=moments)


def moments_for_digest(cell: Cell, tally: Tally) -> Moments:
    """In hundredths where that loses nothing, so that their digest is the same in every format."""
    found = {}
    for name, matrix in tally.moments.items():
        sums, factors = np.array(matrix, object), _factors(cell, name, len(matrix))
        found[name] = matrix if (sums % factors).any() else (sums // factors).tolist()
    return found
