"""The test that every game must pass, built in or not."""

from collections.abc import Iterator

import numpy as np

from cardlab.sims.cell import Cell, make_cell
from cardlab.sims.chunk import COMPILED_DIFFERS, blocks
from cardlab.sims.errors import BadInput, TrialFailed
from cardlab.sims.options import Choice, Flag
from cardlab.sims.trial import Trial, play_trial

CHECKS = (
    "deterministic",
    "no card lost or doubled",
    "alike cards play alike",
    "compiled equals plain",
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
    compiled = np.hstack([rows.copy() for _, rows, _ in blocks(cell, 0, trials)])
    played = [play_trial(cell, n).row for n in range(trials)]
    for n in reversed(range(trials)):
        again = play_trial(cell, n, notes=True)
        if again.row != played[n]:
            raise TrialFailed(n, "played twice, it gave two results. Keep no state outside `play`")
        lost, doubled = again.lost_and_doubled()
        if doubled:
            raise TrialFailed(
                n, f"{' '.join(doubled[:8])} ended in two places. Draw a card to move it"
            )
        if lost:
            raise TrialFailed(
                n, f"{' '.join(lost[:8])} ended in no pile. Put drawn cards on a pile"
            )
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
