"""The loops that play a range of trials. Python never runs this.

Each stops at the first trial that fails, and leaves in `done` how many it played.
"""

from typing import Any

from cardlab.sims.agents.search import Search
from cardlab.sims.compiler.stdlib.primitives import attempt, replaces, set_backwards
from cardlab.sims.engine.compiled.overrides import Out, as_card
from cardlab.sims.engine.trial import new_outcomes, row_of
from cardlab.sims.kit.outcomes import UNDECIDED, Label
from cardlab.sims.kit.table import Table
from cardlab.sims.solvers.chance.walk import Walk

MOST_REPORTED = 10_000  # options of one decision


@replaces(new_outcomes)
def _new_outcomes(cell: Any, reported: Any) -> Out:
    out = Out()
    for one in reported:
        if one.seat is None:
            setattr(out, one.name, None if isinstance(one.kind, Label) else 0)
    return out


def write_row(row: Any, rows: Any, width: int, n: int) -> None:
    for column, value in enumerate(row):
        rows[column * width + n] = value


def sample(
    cell: Any,
    play: Any,
    reported: Any,
    backwards: int,
    first: int,
    count: int,
    rows: Any,
    width: int,
    done: Any,
) -> None:
    def trial() -> None:
        table, out = Table(cell, first + n), new_outcomes(cell, reported)
        play(table, cell.rules, out)
        write_row(row_of(table, out, reported), rows, width, n)

    set_backwards(backwards)
    for n in range(count):
        if not attempt(trial, Exception):
            return
        done[0] = n + 1


class StackedTable(Table):
    """Its deck is given. A game that uses chance after that is UNDECIDED."""

    def __init__(self, cell: Any, trial: int, decks: Any, start: int, size: int) -> None:
        Table.__init__(self, cell, trial)
        self._decks, self._start, self._size, self._took_any = decks, start, size, False

    def _fill(self, stock: Any) -> None:
        for n in range(self._size):
            stock._cards.append(as_card(self._decks[self._start + n]))

    def _fill_sorted(self, stock: Any, order: Any) -> None:
        self._fill(stock)
        self._took_any = True

    def _any_of(self, pile: Any) -> int:
        self._took_any = True
        return 0


def stacked(
    cell: Any,
    play: Any,
    reported: Any,
    backwards: int,
    first: int,
    count: int,
    rows: Any,
    width: int,
    done: Any,
    decks: Any,
    size: int,
) -> None:
    def trial() -> None:
        table, out = (
            StackedTable(cell, first + n, decks, n * size, size),
            new_outcomes(cell, reported),
        )
        play(table, cell.rules, out)
        write_row(row_of(table, out, reported), rows, width, n)
        if table._took_any or table._draws():
            rows[n] = UNDECIDED

    set_backwards(backwards)
    for n in range(count):
        if not attempt(trial, Exception):
            return
        done[0] = n + 1


def searching(
    cell: Any,
    play: Any,
    reported: Any,
    backwards: int,
    first: int,
    count: int,
    rows: Any,
    width: int,
    done: Any,
    counters: Any,
    script: Any,
) -> None:
    """With `script[0]` of 0 or more, that many picks follow, and just one decision is made. Then
    `counters` gets the pick, and each option's visits and mean in millionths."""

    def trial() -> None:
        search.begin(first + n)
        for place in range(script[0]):
            search.script.append(script[place + 1])
        while not search.real_game_ends():
            search.decide()
            if script[0] >= 0:
                counters[0], counters[1] = search.script[-1], min(search.width, MOST_REPORTED)
                for option in range(counters[1]):
                    counters[2 + 2 * option] = search.tree.visits[option]
                    counters[3 + 2 * option] = round(1e6 * max(search.tree.mean(option), -1e12))
                return
        if cell.diary:
            search.row.extend(search.diary.row(search.scores))
        write_row(search.row, rows, width, n)
        for place in range(0 if backwards else len(search.counters)):
            counters[place] += search.counters[place]

    set_backwards(backwards)
    search = Search(cell, play, reported)
    for n in range(count):
        if not attempt(trial, Exception):
            return
        done[0] = n + 1


def walking(cell: Any, play: Any, reported: Any, backwards: int, state: Any, found: Any) -> None:
    set_backwards(backwards)
    Walk(cell, play, reported).count_leaves(state, found)
