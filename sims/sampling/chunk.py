"""A chunk is a range of one cell's trials. Playing it gives rows, and counting those a tally."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from cardlab.sims.agents import statistics
from cardlab.sims.agents.registry import kinds_among
from cardlab.sims.agents.seating import Players
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.engine.compiled.dialect import GameEntry
from cardlab.sims.engine.trial import Trial, play_trial
from cardlab.sims.errors import TrialFailed, TrialOverdue
from cardlab.sims.kit.outcomes import CAPPED, ENDLESS, FINISHED, UNDECIDED
from cardlab.sims.loading.bots import PERFECT
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling import formulas, leaves, moments
from cardlab.sims.sampling.state_checks import FIRST_CHECKED, astray, check_state, checked_trials
from cardlab.sims.sampling.tally import RECORDS_KEPT, Counts, Records, Tally, with_capped_apart
from cardlab.sims.solvers.chance import deals
from cardlab.sims.solvers.chance.compiled import WALKING

BLOCK = 1 << 17
FEW_TRIALS = 32  # are played and counted in less time than Numba takes to load
COMPILED_DIFFERS = (
    "the compiled game and the plain one differ. Does a note or a `print` change the game? "
    "If not, this is a fault of cardlab's: add plain=true"
)
NOT_REPEATABLE = (
    "played twice, it gave two results. Keep no state outside `play`, such as a cached list, "
    "and take all chance from `table`"
)


def entry_for(cell: Cell) -> GameEntry:
    if cell.counting.way:
        return WALKING if cell.counting.way == "tree" else kernel.STACKED
    if any(kind.NEEDS_KEYS for kind in kinds_among(cell.bots)):
        return kernel.KEYED
    return kernel.WATCHED if cell.watched else kernel.SAMPLE


class Kernels:
    """A cell's compiled code, each part made when it is first needed. Equal cells share it."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell

    def __hash__(self) -> int:
        return hash(self.cell.identity)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Kernels):
            return NotImplemented
        return (self.cell.identity, self.cell.plain) == (other.cell.identity, other.cell.plain)

    @cached_property
    def code(self) -> Runnable | None:
        return kernel.compiled(self.cell, entry_for(self.cell))

    @property
    def has_tuned(self) -> bool:
        cell = self.cell
        return not (cell.plain or cell.counting.way or cell.watched) and cell.game.has_companion(
            "tuned"
        )

    @cached_property
    def tuned(self) -> Callable[..., None] | None:
        module = self.cell.game.companion("tuned") if self.has_tuned else None
        return module.prepare(self.cell) if module else None

    @cached_property
    def players(self) -> Players:
        return Players(self.cell, self.code)

    def trial(self, number: int, notes: bool = False) -> Trial:
        """The real game in plain Python. Its players still think as quickly as they can."""
        script = self.players.script(number).picks if any(self.cell.bots.scripted) else None
        return play_trial(self.cell, number, deals.stacked(self.cell, number), notes, script)


_shared = lru_cache(maxsize=32)(lambda kernels: kernels)


def kernels_of(cell: Cell) -> Kernels:
    return _shared(Kernels(cell))


def _plain_row(cell: Cell, number: int) -> Sequence[int]:
    trial = play_trial(cell, number, deals.stacked(cell, number))
    return (UNDECIDED, *trial.row[1:]) if cell.counting.way and trial.used_chance else trial.row


def _stacked_decks(group: deals.Deals, first: int, count: int) -> np.ndarray:
    from cardlab.sims.sampling.native.counting import next_deals

    cards = np.concatenate(group.kinds).astype(np.int32)
    decks = np.empty((count, len(cards)), np.int32)
    next_deals(np.array(group.order(first)), cards, np.cumsum([0, *map(len, group.kinds)]), decks)
    return decks


def _fill(
    cell: Cell, first: int, rows: np.ndarray, group: deals.Deals | None, notices: Counter[str]
) -> list[int]:
    """Returns the trials that plain Python played."""
    kernels, played = kernels_of(cell), []

    def plainly(number: int) -> Sequence[int]:
        played.append(number)
        return _plain_row(cell, number)

    if cell.watched:
        return kernels.players.fill(first, rows, notices)
    if kernels.has_tuned and first + rows.shape[1] <= FEW_TRIALS:
        rows.T[:] = [plainly(first + n) for n in range(rows.shape[1])]
    elif kernels.tuned:
        kernels.tuned(first, rows)
        for n in (
            np.flatnonzero(rows[0] == UNDECIDED).tolist() if rows[0].min() == UNDECIDED else ()
        ):
            assert kernels.code is not None
            kernel.play_rows(
                cell, kernels.code, first + n, wide := np.empty((len(rows), 1), np.int64), plainly
            )
            rows[:, n] = wide[:, 0]
    elif kernels.code:
        decks = _stacked_decks(group, first, rows.shape[1]) if group else None
        notices["handed_back"] += kernel.play_rows(cell, kernels.code, first, rows, plainly, decks)
    else:
        for n in range(rows.shape[1]):
            rows[:, n] = plainly(first + n)
        notices["plain"] += rows.shape[1]
    return played


def _spot_check(cell: Cell, first: int, rows: np.ndarray, notices: Counter[str]) -> list[int]:
    """A user's game has no tests of its own, so some trials all through a run are played again."""
    kernels, numbers = kernels_of(cell), list(checked_trials(first, first + rows.shape[1]))
    if cell.bots.has(PERFECT):
        numbers = [n for n in numbers[:2] if rows[0, n - first] == FINISHED]
    if cell.bots.search:  # each is searched once more
        numbers = [n for n in numbers if n == 0 or (kernels.code and not n & (n - 1))]
    for number in numbers:
        try:
            trial = kernels.trial(number, notes=number < FIRST_CHECKED and bool(kernels.code))
        except TrialOverdue:  # it has ended once, so plain Python is only too slow for it
            break
        differs = trial.row != tuple(rows[: len(trial.row), number - first])
        if differs or number < 2:  # two trials may undo each other's changes
            check_state(cell, partial(_replay, [number]))
        if differs:
            repeats = kernels.code and kernels.trial(number).row == trial.row
            raise TrialFailed(number, COMPILED_DIFFERS if repeats else NOT_REPEATABLE)
        if fault := astray(trial):
            notices[fault[0]] += 1
        notices["checked"] += 1
    return numbers


def _replay(numbers: Sequence[int], cell: Cell) -> None:
    for number in numbers[:200]:
        _plain_row(cell, number)


def width_of(cell: Cell) -> int:
    return len(cell.columns) + (
        len(statistics.COLUMNS) + len(cell.deck) if cell.counting.statistics else 0
    )


def blocks(
    cell: Cell, start: int, stop: int, notices: Counter[str] | None = None
) -> Iterator[tuple[int, np.ndarray, int]]:
    """Blocks of (first trial, rows, weight of a trial). `rows[c, n]` is column c of a trial."""
    cell = cell.turns[0]
    notices, width = Counter() if notices is None else notices, width_of(cell)
    groups, most = (
        deals.all_deals(cell) if cell.counting.way == "deals" else [],
        BLOCK // (16 if cell.counting.statistics else 1),
    )
    space = np.empty(
        width * min(most, stop - start),
        np.int32 if stop > FEW_TRIALS and kernels_of(cell).tuned else np.int64,
    )
    while start < stop:
        group = next((group for group in groups if start < group.first + group.count), None)
        end = min(stop, start + most, group.first + group.count if group else stop)
        rows = space[: width * (end - start)].reshape(width, -1)
        played = _fill(cell, start, rows, group, notices)
        if group and rows[0].min() == UNDECIDED:
            raise TrialFailed(
                start + int(rows[0].argmin()), f"{deals.USES_CHANCE}. Use method=sample"
            )
        if not cell.source.built_in:
            check_state(cell, partial(_replay, played)) if played else None
            checked = _spot_check(cell, start, rows, notices)
            check_state(cell, partial(_replay, checked)) if checked else None
        yield start, rows, group.weight if group else 1
        start = end


def _walk_chunk(cell: Cell, start: int, stop: int) -> Tally:
    code, notices = kernels_of(cell).code, Counter[str]()
    walker = partial(code, False) if code else None
    chances = leaves.chances_in(cell, start, stop, walker, notices)
    again = partial(leaves.chances_in, cell, start, stop, notices=Counter())
    if code and code.walks_through_sets and chances != again(partial(code, True)):
        chances = again(None)  # names the line
    notices["plain"] += 0 if code else notices["leaves"]
    check_state(cell, lambda fresh: leaves.chances_in(fresh, start, start + 1, None, Counter()))
    return replace(leaves.tally_of(cell, chances, stop - start), notices=+notices)


def _count_plainly(rows: np.ndarray, views: list[list[int]]) -> list[Counts]:
    return [Counts.of(rows[view].T, np.ones(rows.shape[1], np.int64)) for view in views]


def play_chunk(cell: Cell, start: int, stop: int) -> Tally:
    """The tally of trials `start` up to `stop`."""
    if cell.counting.way == "solver":
        return formulas.solve(cell, cell.views)
    if cell.counting.way == "tree":
        return _walk_chunk(cell, start, stop)
    if cell.plain or stop <= FEW_TRIALS:
        count: Any = _count_plainly
    else:
        from cardlab.sims.sampling.native.counting import count
    parts, records, notices = [], Records(), Counter[str]()
    columns = [[0, *map(cell.columns.index, view)] for view in cell.views]
    played = [*cell.turns, *(cell.seating.baseline.turns if cell.seating.baseline else ())]
    together = zip(*(blocks(one, start, stop, notices) for one in played), strict=True)
    for (first, rows, weight), *others in together:
        sums = moments.of_play(cell, rows) if cell.counting.statistics else {}
        if cell.seating.guest:
            turns = [rows, *(other[1] for other in others)]
            sums |= moments.of_rotation(cell, turns[: len(cell.sides)], turns[len(cell.sides) :])
        elif cell.seating.baseline:
            sums |= moments.of_pair(cell, rows, cell.seating.baseline, others[0][1])
        tables = dict(zip(cell.views, count(rows, columns), strict=True))
        lengths = rows[cell.columns.index(cell.length)]
        records += _records(first, rows[0], lengths, tables[(cell.length,)], records)
        tables = {view: table.times(weight) for view, table in tables.items()}
        parts.append(Tally(rows.shape[1], tables, moments=sums))
        if len(parts) == 64:
            parts = [Tally.sum(parts)]
    return replace(with_capped_apart(cell, Tally.sum(parts)), records=records, notices=+notices)


def _records(
    first: int, status: np.ndarray, lengths: np.ndarray, table: Counts, best: Records
) -> Records:
    """The block's records. Its counts say which values to look for, and mostly there are none."""

    def earliest(found: np.ndarray, value: int) -> list[tuple[int, int]]:
        return [(value, first + n) for n in np.flatnonzero(found)[:RECORDS_KEPT].tolist()]

    values = table.finished().counted().keys[:, 1]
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
