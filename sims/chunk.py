"""A chunk is a range of one cell's trials. Playing it gives rows, and counting those a tally."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from cardlab.sims import exact
from cardlab.sims.cell import Cell
from cardlab.sims.errors import TrialFailed
from cardlab.sims.outcomes import CAPPED, ENDLESS, FINISHED, UNDECIDED
from cardlab.sims.tally import RECORDS_KEPT, Counts, Records, Tally
from cardlab.sims.trial import play_trial

BLOCK = 1 << 17
SPOT_CHECKS = 20


class _Kernels:
    """A cell's compiled kernels, each made when it is first needed. Equal cells share them."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell

    def __hash__(self) -> int:
        return hash(self.cell.identity)

    def __eq__(self, other: Any) -> bool:
        return bool(self.cell.identity == other.cell.identity)

    @cached_property
    def readable(self) -> Callable[..., None]:
        from cardlab.sims.native.runner import Runner

        return Runner(self.cell)

    @cached_property
    def tuned(self) -> Callable[..., None] | None:
        module = self.cell.game.companion("tuned")
        return module.prepare(self.cell) if module else None

    def sample(self, first: int, rows: np.ndarray) -> None:
        (self.tuned or self.readable)(first, rows)
        if rows[0].min() == UNDECIDED:
            for n in np.flatnonzero(rows[0] == UNDECIDED).tolist():
                self.readable(first + n, rows[:, n : n + 1])

    def enumerate(self, first: int, rows: np.ndarray, deals: exact.Deals) -> None:
        from cardlab.sims.native.counting import next_deals
        from cardlab.sims.native.runner import card_codes

        codes = card_codes(self.cell)[np.concatenate(deals.kinds)]
        starts = np.cumsum([0, *map(len, deals.kinds)])
        decks = np.empty((rows.shape[1], len(codes)), np.int32)
        next_deals(np.array(deals.order(first)), codes, starts, decks)
        self.readable(first, rows, decks)


_shared = lru_cache(maxsize=32)(lambda kernels: kernels)


def blocks(cell: Cell, start: int, stop: int) -> Iterator[tuple[int, np.ndarray, int]]:
    """Blocks of (first trial, rows, weight of a trial). `rows[c, n]` is column c of a trial."""
    kernels, width = _shared(_Kernels(cell)), len(cell.columns)
    groups = exact.all_deals(cell) if cell.method == "exact" else []
    space = np.empty(width * min(BLOCK, stop - start), np.int32)
    while start < stop:
        deals = next((group for group in groups if start < group.first + group.count), None)
        end = min(stop, start + BLOCK, deals.first + deals.count if deals else stop)
        rows = space[: width * (end - start)].reshape(width, -1)
        if cell.plain:
            for n in range(end - start):
                trial = play_trial(cell, start + n, exact.stacked(cell, start + n))
                rows[:, n] = (
                    (UNDECIDED, *trial.row[1:]) if deals and trial.used_chance else trial.row
                )
        elif deals:
            kernels.enumerate(start, rows, deals)
        else:
            kernels.sample(start, rows)
        if deals and rows[0].min() == UNDECIDED:
            raise TrialFailed(
                start + int(rows[0].argmin()), f"{exact.USES_CHANCE}. Use method=sample"
            )
        if not cell.plain and not cell.source.built_in:
            _spot_check(cell, start, rows)
        yield start, rows, deals.weight if deals else 1
        start = end


def _spot_check(cell: Cell, first: int, rows: np.ndarray) -> None:
    """A user's game has no tests of its own, so its first trials are played both ways."""
    for trial in range(first, min(SPOT_CHECKS, first + rows.shape[1])):
        if play_trial(cell, trial, exact.stacked(cell, trial)).row != tuple(rows[:, trial - first]):
            raise TrialFailed(trial, COMPILED_DIFFERS)


COMPILED_DIFFERS = (
    "the compiled game and the plain one differ. Compiled numbers have 64 bits, and compiled "
    "words can only be compared and assigned. Change that, or add plain=true"
)


def _count_plainly(rows: np.ndarray, views: list[list[int]]) -> list[Counts]:
    return [Counts.of(rows[view].T, np.ones(rows.shape[1], np.int64)) for view in views]


def play_chunk(cell: Cell, start: int, stop: int) -> Tally:
    """The tally of trials `start` up to `stop`. An empty range asks the game's solver."""
    if cell.method == "exact" and start == stop:
        return exact.solve(cell, cell.views)
    if cell.plain:
        count: Any = _count_plainly
    else:
        from cardlab.sims.native.counting import count
    parts, records = [], Records()
    columns = [[0, *map(cell.columns.index, view)] for view in cell.views]
    for first, rows, weight in blocks(cell, start, stop):
        tables = dict(zip(cell.views, count(rows, columns), strict=True))
        lengths = rows[cell.columns.index(cell.game.length)]
        records += _records(first, rows[0], lengths, tables[(cell.game.length,)], records)
        parts.append(Tally(rows.shape[1], {v: t.times(weight) for v, t in tables.items()}))
        if len(parts) == 64:
            parts = [Tally.sum(parts)]
    total = Tally.sum(parts)
    return Tally(total.trials, total.tables, records)


def _records(
    first: int, status: np.ndarray, lengths: np.ndarray, table: Counts, best: Records
) -> Records:
    """The block's records. Its counts say which values to look for, and mostly there are none."""

    def earliest(found: np.ndarray, value: int) -> list[tuple[int, int]]:
        return [(value, first + n) for n in np.flatnonzero(found)[:RECORDS_KEPT].tolist()]

    values = table.finished().keys[:, 1]
    kept: dict[str, list[tuple[int, int]]] = {
        "longest": [],
        "shortest": [],
        "endless": [],
        "capped": [],
    }
    for kind, sign in (("longest", -1), ("shortest", 1)):
        so_far = getattr(best, kind)
        for value in values[::sign][:RECORDS_KEPT].tolist():
            beats = len(so_far) < RECORDS_KEPT or sign * value < sign * so_far[-1][0]
            if beats and len(kept[kind]) < RECORDS_KEPT:
                kept[kind] += earliest((lengths == value) & (status == FINISHED), value)
    for kind, code in (("endless", ENDLESS), ("capped", CAPPED)):
        if len(getattr(best, kind)) < RECORDS_KEPT and code in table.keys[:, 0]:
            kept[kind] = earliest(status == code, 0)
    return Records(**{kind: tuple(found) for kind, found in kept.items()})
