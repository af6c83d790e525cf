"""The entries of compiled games. Python never runs this.

A loop stops at the first trial that fails, and leaves in `done` how many it played.
"""

from collections.abc import Callable, Sequence

from cardlab.sims.compiler.records import Array
from cardlab.sims.compiler.stdlib.primitives import attempt, peek, put_back, set_backwards
from cardlab.sims.engine.compiled.overrides import as_card, constants_that_change
from cardlab.sims.engine.dealers import StreamDealer
from cardlab.sims.engine.keyed import KeyedDealer
from cardlab.sims.engine.port import Port
from cardlab.sims.engine.trial import run_rules
from cardlab.sims.engine.watching import WatchingDealer, play_watched
from cardlab.sims.kit.outcomes import UNDECIDED
from cardlab.sims.kit.pile import Pile
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell


def _each_trial(trial: Callable[[int], None], backwards: int, count: int, done: Array[int]) -> None:
    set_backwards(backwards)
    span = constants_that_change()
    as_loaded = [] if span is None else [peek(word, "stack") for word in range(span[0], span[1])]
    for n in range(count):
        has_ended = attempt(lambda: trial(n), Exception)  # noqa: B023
        if span is not None:
            put_back(span[0], as_loaded)
        if not has_ended:
            return
        done[0] = n + 1


def _play_into(table: Table, rows: Array[int], width: int, n: int) -> None:
    for column, value in enumerate(run_rules(table)):
        rows[column * width + n] = value


def sample(
    cell: Cell,
    backwards: int,
    first: int,
    count: int,
    rows: Array[int],
    width: int,
    done: Array[int],
) -> None:
    def trial(n: int) -> None:
        _play_into(Table(cell, StreamDealer(cell, first + n)), rows, width, n)

    _each_trial(trial, backwards, count, done)


class StackedDealer(StreamDealer):
    """Its deck is given. A game that uses chance after that is UNDECIDED."""

    def __init__(self, cell: Cell, trial: int, decks: Sequence[int], start: int, size: int) -> None:
        StreamDealer.__init__(self, cell, trial)
        self.decks, self.start, self.size, self.took_any = decks, start, size, False

    def count_cards(self) -> int:
        return self.size

    def fill(self, stock: Pile, size: int) -> None:
        for n in range(self.size):
            stock._cards.append(as_card(self.decks[self.start + n]))

    def fill_sorted(self, stock: Pile, order: Sequence[int], size: int) -> None:
        self.fill(stock, size)
        self.took_any = True

    def any_of(self, pile: Pile) -> int:
        self.took_any = True
        return 0


def stacked(
    cell: Cell,
    backwards: int,
    first: int,
    count: int,
    rows: Array[int],
    width: int,
    done: Array[int],
    decks: Sequence[int],
    size: int,
) -> None:
    def trial(n: int) -> None:
        dealer = StackedDealer(cell, first + n, decks, n * size, size)
        _play_into(Table(cell, dealer), rows, width, n)
        if dealer.took_any or dealer.draws():
            rows[n] = UNDECIDED

    _each_trial(trial, backwards, count, done)


def watched(cell: Cell, port: Port) -> None:
    """One game, which suspends at each choice that its driver asks to be told of."""
    set_backwards(port.backwards)
    play_watched(WatchingDealer(StreamDealer(cell, port.trial), port))


def keyed(cell: Cell, port: Port) -> None:
    """The same, for a driver that wants to know a position again."""
    set_backwards(port.backwards)
    play_watched(KeyedDealer(StreamDealer(cell, port.trial), port), cell.won_column)
