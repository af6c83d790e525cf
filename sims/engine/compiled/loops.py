"""The entries of compiled games. Python never runs this.

A loop stops at the first trial that fails, and leaves in `done` how many it played.
"""

from typing import Any

from cardlab.sims.compiler.stdlib.primitives import attempt, set_backwards
from cardlab.sims.engine import port as p
from cardlab.sims.engine.compiled.overrides import as_card
from cardlab.sims.engine.dealers import StreamDealer
from cardlab.sims.engine.trial import run_rules
from cardlab.sims.engine.watching import WatchingDealer, play_watched
from cardlab.sims.kit.outcomes import UNDECIDED
from cardlab.sims.kit.table import Table


def _each_trial(trial: Any, backwards: int, count: int, done: Any) -> None:
    set_backwards(backwards)
    for n in range(count):
        if not attempt(lambda: trial(n), Exception):  # noqa: B023
            return
        done[0] = n + 1


def _play_into(table: Table, rows: Any, width: int, n: int) -> None:
    for column, value in enumerate(run_rules(table)):
        rows[column * width + n] = value


def sample(
    cell: Any, backwards: int, first: int, count: int, rows: Any, width: int, done: Any
) -> None:
    def trial(n: int) -> None:
        _play_into(Table(cell, StreamDealer(cell, first + n)), rows, width, n)

    _each_trial(trial, backwards, count, done)


class StackedDealer(StreamDealer):
    """Its deck is given. A game that uses chance after that is UNDECIDED."""

    def __init__(self, cell: Any, trial: int, decks: Any, start: int, size: int) -> None:
        StreamDealer.__init__(self, cell, trial)
        self.decks, self.start, self.size, self.took_any = decks, start, size, False

    def count_cards(self) -> int:
        return self.size

    def fill(self, stock: Any, size: int) -> None:
        for n in range(self.size):
            stock._cards.append(as_card(self.decks[self.start + n]))

    def fill_sorted(self, stock: Any, order: Any, size: int) -> None:
        self.fill(stock, size)
        self.took_any = True

    def any_of(self, pile: Any) -> int:
        self.took_any = True
        return 0


def stacked(
    cell: Any,
    backwards: int,
    first: int,
    count: int,
    rows: Any,
    width: int,
    done: Any,
    decks: Any,
    size: int,
) -> None:
    def trial(n: int) -> None:
        dealer = StackedDealer(cell, first + n, decks, n * size, size)
        _play_into(Table(cell, dealer), rows, width, n)
        if dealer.took_any or dealer.draws():
            rows[n] = UNDECIDED

    _each_trial(trial, backwards, count, done)


def watched(cell: Any, port: Any) -> None:
    """One game, which suspends at each choice that its driver asks to be told of."""
    set_backwards(port[p.BACKWARDS])
    play_watched(WatchingDealer(StreamDealer(cell, port[p.TRIAL]), port))
