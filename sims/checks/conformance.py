"""The test that every game must pass, built in or not."""

from collections.abc import Iterator

import numpy as np

from cardlab.sims.checks.validation import make_cell
from cardlab.sims.engine.trial import Trial, play_trial
from cardlab.sims.errors import BadInput, TrialFailed
from cardlab.sims.kit.options import Choice, Flag
from cardlab.sims.loading.bots import Bots
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.chunk import COMPILED_DIFFERS, NOT_REPEATABLE, blocks
from cardlab.sims.sampling.state_checks import astray, check_state

CHECKS = (
    "deterministic",
    "no card lost or doubled",
    "alike cards play alike",
    "compiled equals plain",
    "options and facts depend only on what was seen",
)


def variations(cell: Cell) -> Iterator[tuple[str, Cell]]:
    """The cell, and the cell with each other value of each Choice and Flag."""
    yield "as given", cell
    for name, option in cell.game.options.items():
        values = (
            option.words
            if isinstance(option, Choice)
            else (False, True)
            if isinstance(option, Flag)
            else ()
        )
        for value in values:
            if value != cell.options[name]:
                try:
                    options = {**cell.options, name: value}
                    yield (
                        f"game.{name}={value}",
                        make_cell(cell.source, options, cell.deck_keys, cell.seed),
                    )
                except BadInput:
                    continue  # the game itself refuses this one


def check(cell: Cell, trials: int) -> None:
    """Raises TrialFailed at the first trial that breaks one of CHECKS."""
    cell = cell.with_seating(bots=Bots()).with_counting(way="", method="sample")
    compiled = np.hstack([rows.copy() for _, rows, _ in blocks(cell, 0, trials)])
    played = [play_trial(cell, n).row for n in range(trials)]
    check_state(cell, lambda fresh: [play_trial(fresh, n) for n in range(trials)])
    for n in reversed(range(trials)):
        again = play_trial(cell, n, notes=True)
        if again.row != played[n]:
            raise TrialFailed(n, NOT_REPEATABLE)
        if fault := astray(again):
            raise TrialFailed(n, fault[1])
        if again.row != tuple(compiled[:, n]):
            raise TrialFailed(n, COMPILED_DIFFERS)
        if cell.game.symbol and _twin(cell, n, 1).row != _twin(cell, n, -1).row:
            raise TrialFailed(n, "cards with the same `symbol` played differently. Tell them apart")


def _twin(cell: Cell, trial: int, direction: int) -> Trial:
    """A stacked deck, with the cards of each symbol handed out in one direction or the other."""
    order = np.random.default_rng(trial).permutation(cell.likeness).tolist()
    cards = {
        kind: iter(np.flatnonzero(np.equal(cell.likeness, kind))[::direction].tolist())
        for kind in order
    }
    return play_trial(cell, trial, [[next(cards[kind]) for kind in order]])
