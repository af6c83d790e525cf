"""The difference between two cells, outcome by outcome."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Estimate
from cardlab.pipeline.config.overrides import written

Pair = tuple[CellResult, CellResult]


def changed_keys(a: CellResult, b: CellResult) -> dict[str, list[Any]]:
    keys = dict.fromkeys([*a.params, *b.params])
    changed = {
        k: [a.params.get(k), b.params.get(k)] for k in keys if a.params.get(k) != b.params.get(k)
    }
    if a.identity != b.identity and not set(changed) - {"trials", "method"}:
        changed["code"] = [a.identity[:8], b.identity[:8]]
    if a.asked != b.asked:
        changed["fits"] = [[fit.formula for fit in cell.asked] for cell in (a, b)]
    return changed


def shared_trials(a: CellResult, b: CellResult) -> int:
    """Cells with one stream were dealt the same first games."""
    return min(a.trials, b.trials) if a.stream == b.stream and not a.exact and not b.exact else 0


def pair_up(
    first: Sequence[CellResult], second: Sequence[CellResult], axes: Sequence[str]
) -> list[Pair]:
    """One cell goes with each of the other run's. Grids are matched along their shared axes."""
    if len(first) == 1 or len(second) == 1:
        return [(a, b) for a in first for b in second]
    if not axes:
        return []
    places: dict[tuple[str, ...], list[CellResult]] = {}
    for cell in second:
        places.setdefault(tuple(written(cell.params.get(axis)) for axis in axes), []).append(cell)
    return [
        (a, b) for a in first for b in places.get(tuple(written(a.params.get(x)) for x in axes), [])
    ]


def _difference(x: Estimate, y: Estimate, a: CellResult, b: CellResult) -> Estimate:
    if not shared_trials(a, b) or a.identity != b.identity:
        return y - x
    small, large = sorted((x, y), key=lambda e: e.n)  # one sample is the start of the other
    se = large.se * math.sqrt(large.n / small.n - 1) if small.n else math.nan
    return Estimate(y.value - x.value, se, large.n)


def differences(a: CellResult, b: CellResult) -> Iterator[tuple[str, Estimate, Estimate, Estimate]]:
    """(name, first, second, second minus first) for each figure that both have.

    One that capped games have moved is left out.
    """
    for name in (name for name in a.ratios if name in b.ratios):
        yield from _of_means(name, a, b)
    for name, column in a.columns.items():
        other = b.columns.get(name)
        if other is None or bool(other.words) != bool(column.words):
            continue
        seen = {*a.outcomes[name]["distribution"], *b.outcomes[name]["distribution"]}
        words = [word for word in column.words if word in seen and word in other.words]
        for word in words:
            x, y = a.probability(name, word), b.probability(name, word)
            yield f"{name}={word}", x, y, _difference(x, y, a, b)
        if not column.words:
            yield from _of_means(name, a, b)


def _of_means(
    name: str, a: CellResult, b: CellResult
) -> Iterator[tuple[str, Estimate, Estimate, Estimate]]:
    if not (a.is_censored(name) or b.is_censored(name)):
        yield name, a.mean(name), b.mean(name), _difference(a.mean(name), b.mean(name), a, b)


def left_out(a: CellResult, b: CellResult) -> list[str]:
    both = (name for name in (*a.columns, *a.ratios) if b.has(name))
    return [name for name in both if a.is_censored(name) or b.is_censored(name)]
