"""Whether a game changes its module, and whether a script meant that change to carry on.

A list that is shuffled before each deal, or a table that is filled on first use, gives the same games
if each trial starts from the module as it was loaded. A counter, or a shoe that is dealt through, does
not. So each of some trials is played twice in a row, and must go alike and leave the same behind.
"""

from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import NoReturn

import numpy as np

from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.engine.trial import play_by
from cardlab.sims.errors import Failure
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.game import Game
from cardlab.sims.loading.guards import Overdue
from cardlab.sims.loading.module_state import ModuleCopy, may_change, own_names
from cardlab.sims.loading.snapshot import fingerprint
from cardlab.sims.sampling.state_checks import OUTLIVES, line_that_changes

FIRST_LOOK, CLOSE_LOOK = 3, 25  # trials: for any change, and then for one that carries


class _OutOfOrder:
    """Stands for a card of a list that the last trial left shuffled, until it is shuffled again."""

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError

    def __bool__(self) -> NoReturn:
        raise TypeError


class _Prober:
    def __init__(self, cell: Cell, module: ModuleCopy) -> None:
        self.cell, self.module = cell, module
        self.shuffled: list[tuple[object, list[object]]] = []

    def _sort(self, items: object) -> None:
        """A shuffle forgets the order that came before it, so that may as well be the first."""
        for holder, loaded in self.module.loaded:
            if holder is items and isinstance(holder, list | np.ndarray):
                is_blank = all(isinstance(item, _OutOfOrder) for item in holder)
                name = id if isinstance(holder, list) else repr
                now = holder if isinstance(holder, list) else holder.ravel().tolist()
                if len(now) == len(loaded) and (
                    is_blank or Counter(map(name, now)) == Counter(map(name, loaded))
                ):
                    holder[:] = (
                        loaded if isinstance(holder, list) else np.reshape(loaded, holder.shape)
                    )
                    self.shuffled.append((holder, loaded))

    def blank_what_was_shuffled(self) -> None:
        for holder, loaded in self.shuffled:
            if isinstance(holder, list) and len(holder) == len(loaded):
                holder[:] = [_OutOfOrder() for _ in loaded]

    def play(self, trial: int) -> object:
        """Its outcomes and scores, or None if it fails."""
        table = Table(self.cell, PlainDealer(self.cell, trial))
        table._transcript.before_shuffle, self.shuffled = self._sort, []
        with suppress(Exception, SystemExit, Overdue):
            return repr(play_by(self.module.names["play"], table)), table._scores
        return None

    def fingerprints(self) -> dict[str, int]:
        found = own_names(self.module.names)
        return {name: fingerprint(value) for name, value in found.items()}

    def refuse(self, trial: int, names: list[str]) -> NoReturn:
        """At the line that changes what these names hold. Data is a better clue than code."""
        held = self.module.names
        names = [name for name in names if not callable(held.get(name))] or names

        def prints() -> list[int]:
            return [fingerprint(held.get(name)) for name in names]

        self.module.restore()
        before = prints()
        place = line_that_changes(
            self.cell.source, lambda: self.play(trial), lambda: prints() != before
        )
        raise Failure(f"{place}\n{OUTLIVES}")

    def check(self, trial: int) -> None:
        self.module.restore()
        loaded, first, left = self.fingerprints(), self.play(trial), self.fingerprints()
        if first is not None:  # else the run will report it
            self.blank_what_was_shuffled()
            again, left_again = self.play(trial), self.fingerprints()
            if again != first or left_again != left:
                other = left_again if again is not None and left_again != left else loaded
                self.refuse(trial, [name for name in left if left[name] != other.get(name)])
            self.blank_what_was_shuffled()
            following = self.play(trial + 1)
            self.module.restore()
            if following != self.play(trial + 1):
                self.refuse(trial, [name for name in left if left[name] != loaded.get(name)])


@lru_cache(maxsize=64)
def _verdicts(game: Game) -> list[bool]:
    return [] if may_change(game.names) else [False]


def changes_its_module(cell: Cell) -> bool:
    """By the first cell of its game. Raises Failure if one trial is meant to lead on to the next."""
    if cell.source.built_in:
        return False
    if not (known := _verdicts(cell.game)):
        with cell.game.copies.borrowed() as module:
            prober, changes = _Prober(cell, module), False
            for trial in range(FIRST_LOOK):
                changes = changes or (prober.play(trial) is not None and bool(module.changed()))
            for trial in range(CLOSE_LOOK if changes else 0):
                prober.check(trial)
        known.append(changes)
    return known[0]
