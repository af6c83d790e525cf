"""Sums of products of a few whole numbers that each game gives. They add exactly, as counts do.

They are kept where a table of joint counts would be too large: for paired cells, and playtests.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from cardlab.sims.agents import statistics
from cardlab.sims.kit.outcomes import FINE, FINISHED, HUNDREDTHS, LEFT_OUT, Label, seat_words
from cardlab.sims.loading.cell import Cell

Moments = dict[str, list[list[int]]]


def products(*series: np.ndarray) -> list[list[int]]:
    """Of 1 and each series, with each other. So the first entry is the number of games."""
    rows = np.vstack([np.ones(len(series[0]), np.int64), *series])
    # Fine parts would pass 64 bits, but most values are whole numbers of hundredths.
    step = FINE // HUNDREDTHS
    steps = np.where((rows % step).any(axis=1), 1, step)
    rows //= steps[:, None]
    exact = rows if int(abs(rows).max()) ** 2 * rows.shape[1] < 2**63 else rows.astype(object)
    return list(((exact @ exact.T).astype(object) * np.outer(steps, steps)).tolist())


def added(parts: Iterable[Mapping[str, list[list[int]]]]) -> Moments:
    total: dict[str, Any] = {}
    for part in parts:
        for name, matrix in part.items():
            total[name] = total.get(name, 0) + np.array(matrix, object)
    return {name: matrix.tolist() for name, matrix in total.items()}


def _measures(cell: Cell, rows: np.ndarray) -> Iterator[tuple[str, tuple[np.ndarray, np.ndarray]]]:
    """For each mean and each label's probability: whether a game has it, and its value."""
    for values, (name, kind) in zip(rows[1:], cell.outcomes.items(), strict=False):
        has = ((rows[0] == FINISHED) | kind.at_deal) & (values != LEFT_OUT)
        if isinstance(kind, Label):
            yield from ((f"{name}={w}", (has, values == n)) for n, w in enumerate(kind.words))
        else:
            yield name, (has, values * has)


def of_pair(cell: Cell, rows: np.ndarray, baseline: Cell, others: np.ndarray) -> Moments:
    theirs = dict(_measures(baseline, others))
    both = ((name, ours) for name, ours in _measures(cell, rows) if name in theirs)
    found = {f"paired {name}": products(*ours, *theirs[name]) for name, ours in both}
    own = dict(_measures(cell, rows)) if cell.counting.ratios else {}
    for ratio in (ratio for ratio in cell.counting.ratios if set(ratio) <= set(theirs)):
        series = [*_terms_of(ratio, own), *_terms_of(ratio, theirs)]
        found[f"paired {'/'.join(ratio)}"] = products(*series)
    return found


def _terms_of(
    ratio: tuple[str, str], measures: Mapping[str, tuple[np.ndarray, np.ndarray]]
) -> tuple[np.ndarray, np.ndarray]:
    """Its denominator and its numerator, in the games that have both."""
    (has_top, top), (has_bottom, bottom) = (measures[name] for name in ratio)
    return np.where(has_top, bottom, 0), np.where(has_bottom, top, 0)


def _by_seat(cell: Cell, rows: np.ndarray, what: str) -> np.ndarray:
    columns = [cell.columns.index(cell.result_of(seat, what)) for seat in range(cell.seats)]
    return rows[columns].astype(np.int64)


def _wins_by_label(cell: Cell, rows: np.ndarray) -> np.ndarray:
    words = cell.outcomes[str(cell.winner)].words  # type: ignore[union-attr]
    named = rows[cell.columns.index(str(cell.winner))]
    return np.array([named == words.index(word) for word in seat_words(words)], np.int64)


def _results(cell: Cell) -> list[str]:
    return ["score", "wins"] if cell.seats > 1 else ["score"]


def of_rotation(cell: Cell, turns: Sequence[np.ndarray], baseline: Sequence[np.ndarray]) -> Moments:
    """`turns[s]` has the guest on side s. The games of a trial, and the guest's results in them."""

    def series(tables: Sequence[np.ndarray], what: str) -> tuple[np.ndarray, np.ndarray]:
        seated = zip(cell.sides, tables, strict=True)
        results = [_by_seat(cell, rows, what)[side[0]] for side, rows in seated]
        return np.full(len(results[0]), len(tables)), np.sum(results, axis=0)

    found = {f"guest {what}": products(*series(turns, what)) for what in _results(cell)}
    for what in _results(cell) if baseline else ():
        found[f"loss {what}"] = products(*series(baseline, what), *series(turns, what))
    return found


def card_groups(cell: Cell) -> dict[str, list[int]]:
    """The copies of each card, and the cards of each rank or other small attribute."""
    groups: dict[str, list[int]] = {}
    shared = [
        a for a in cell.deck.attributes if len({f.attributes.get(a) for f in cell.deck.faces}) <= 20
    ]
    for index, face in enumerate(cell.deck.faces):
        groups.setdefault(f"card {face.name}", []).append(index)
        for attribute in (a for a in shared if a in face.attributes):
            groups.setdefault(f"group {attribute}={face.attributes[attribute]}", []).append(index)
    return groups


def of_play(cell: Cell, rows: np.ndarray) -> Moments:
    """Without scores, a game that has not finished has no winner, and is left out."""
    rows = rows if cell.counting.scored else rows[:, rows[0] == FINISHED]
    if not rows.shape[1]:
        return {}
    thoughts, holders = np.split(rows[len(cell.columns) :], [len(statistics.COLUMNS)])
    found = {"diary": products(*thoughts)}
    if cell.counting.scored:
        results = {what: _by_seat(cell, rows, what) for what in _results(cell)}
    else:
        results = {"wins": _wins_by_label(cell, rows)}
    seats = range(max(map(len, results.values())))
    for group, cards in card_groups(cell).items():
        held = np.array([(holders[cards] == seat).sum(0) for seat in seats])
        for what, result in results.items():
            found[f"{what} {group}"] = products(
                (held * result).sum(0), (held**2).sum(0), *held, *result
            )
    return found
