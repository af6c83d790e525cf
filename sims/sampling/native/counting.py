"""From a block of rows to counts, and from one deal to the next, without the GIL."""

import math
from collections.abc import Sequence

import numpy as np

from cardlab.sims.compiler.runtime.jit import kernel
from cardlab.sims.sampling.scales import STEP
from cardlab.sims.sampling.tally import Counts, narrow

DENSE = 1 << 15


@kernel
def _bounds(rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    for column in range(len(rows)):
        values = rows[column]
        least = most = values[0]
        for n in range(len(values)):
            least, most = min(least, values[n]), max(most, values[n])
        low[column], high[column] = least, most


@kernel
def _pack(
    rows: np.ndarray, columns: np.ndarray, low: np.ndarray, spans: np.ndarray, packed: np.ndarray
) -> None:
    packed[:] = 0
    for column in columns:
        values, least, span = rows[column], low[column], spans[column]
        if span > 1:
            for n in range(len(packed)):
                packed[n] = packed[n] * span + (values[n] - least)


@kernel
def _histogram(values: np.ndarray, least: int, bins: np.ndarray) -> None:
    # Four sets of bins, so that a run of equal values does not wait on one counter.
    whole = len(values) // 4 * 4
    for n in range(0, whole, 4):
        for lane in range(4):
            bins[np.uint64((values[np.uint64(n + lane)] - least) * 4 + lane)] += 1
    for n in range(whole, len(values)):
        bins[(values[n] - least) * 4] += 1


@kernel
def _in_hundredths(values: np.ndarray, hundredths: np.ndarray) -> bool:
    """Whether these fine parts are all whole hundredths, which span far fewer values."""
    rest = 0
    for n in range(len(values)):
        hundredths[n] = values[n] // STEP
        rest |= values[n] - hundredths[n] * STEP
    return rest == 0


def count(rows: np.ndarray, views: Sequence[Sequence[int]]) -> list[Counts]:
    """The joint counts of each list of columns."""
    low, high, size = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64), rows.shape[1]
    _bounds(rows, low, high)
    steps, tables, columns = np.ones(len(rows), np.int64), [], rows
    for column in np.flatnonzero(high - low >= STEP).tolist():
        rows = rows.copy() if rows is columns else rows
        if _in_hundredths(columns[column], rows[column]):
            steps[column] = STEP
        else:
            rows[column] = columns[column]
    low, high = low // steps, high // steps
    spans = high - low + 1
    for view in map(list, views):
        shape = spans[view].tolist()
        cells, varied = math.prod(shape), [column for column in view if spans[column] > 1]
        if cells >= 2**62:
            tables.append(Counts.of(columns[view].T, np.ones(size, np.int64)))
            continue
        if len(varied) > 1 or cells > DENSE:
            values, least = np.empty(size, np.int64), 0
            _pack(rows, np.array(view), low, spans, values)
        elif varied:
            values, least = rows[varied[0]], int(low[varied[0]])
        if not varied:
            seen, counts = np.zeros(1, np.int64), np.array([size])
        elif cells <= DENSE:
            bins = np.zeros(4 * cells, np.int32)
            _histogram(values, least, bins)
            counts = bins[0::4] + bins[1::4] + bins[2::4] + bins[3::4]
            seen = np.flatnonzero(counts)
            counts = counts[seen]
        else:
            seen, counts = np.unique(values, return_counts=True)
        keys = (np.array(np.unravel_index(seen, shape)).T + low[view]) * steps[view]
        tables.append(Counts(narrow(keys), counts.astype(np.int64)))
    return tables


@kernel
def next_deals(order: np.ndarray, codes: np.ndarray, starts: np.ndarray, decks: np.ndarray) -> None:
    """Write decks for `order` and the next orders. `codes[starts[k]:]` are the cards of kind k."""
    size, used = len(order), starts.copy()
    for deck in decks:
        for kind in range(len(starts)):
            used[kind] = starts[kind]
        for n in range(size):
            deck[n] = codes[used[order[n]]]
            used[order[n]] += 1
        left, right = size - 2, size - 1
        while left >= 0 and order[left] >= order[left + 1]:
            left -= 1
        if left < 0:
            return
        while order[right] <= order[left]:
            right -= 1
        order[left], order[right] = order[right], order[left]
        for n in range((size - 1 - left) // 2):
            order[left + 1 + n], order[size - 1 - n] = order[size - 1 - n], order[left + 1 + n]
