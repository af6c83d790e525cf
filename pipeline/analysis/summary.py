"""One outcome's counts as numbers: n, mean, standard error, quantiles and the distribution."""

import bisect
import math
import re
from collections.abc import Container
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from cardlab.sims.kit.outcomes import HUNDREDTHS, Count, Label, YesNo
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.tally import Counts, Tally

QUANTILES = ("0.01", "0.05", "0.25", "0.5", "0.75", "0.95", "0.99")
LENGTHS = re.compile(r"(^|_)(turn|round|move|step|length)s?($|_)")
MOST_LISTED = 1_200_000  # distinct values in a distribution; the tally has them all


@dataclass(frozen=True)
class Column:
    """An outcome as stored results know it, so that reading them runs no game's code."""

    about: str
    words: tuple[str, ...] = ()
    at_deal: bool = False
    yes_or_no: bool = False
    scale: int = 1  # an amount is counted as whole parts of this size
    sum_scale: int = 0  # the same for the sums of products, where that differs
    is_length: bool = False  # whether it only grows, so that its value so far is a bound

    @property
    def moment_scale(self) -> int:
        return self.sum_scale or self.scale

    def number(self, counted: Any) -> Any:
        return counted if self.scale == 1 else counted / self.scale

    def word(self, counted: int) -> str:
        """A value as a key of the distribution."""
        return self.words[counted] if self.words else f"{self.number(counted):.12g}"


def columns_of(cell: Cell, in_hundredths: Container[str] = ()) -> dict[str, Column]:
    return {
        name: Column(
            kind.about or name.replace("_", " "),
            kind.words if isinstance(kind, Label) else (),
            kind.at_deal,
            isinstance(kind, YesNo),
            HUNDREDTHS if name in in_hundredths else kind.scale,
            kind.scale if name in in_hundredths else 0,
            type(kind) is Count
            and not kind.at_deal
            and (name == cell.length or bool(LENGTHS.search(name))),
        )
        for name, kind in cell.outcomes.items()
    }


def shares(counts: np.ndarray) -> np.ndarray:
    """Counts over their sum. Exact counts can be too large for a float."""
    return np.asarray(counts / counts.sum(), float) if len(counts) else np.zeros(0)


def summarise(tally: Tally, name: str, column: Column, exact: bool) -> dict[str, Any]:
    """In whole numbers until the last step, so that every machine gives the same figures."""
    values, counts = tally.values(name, column.at_deal)
    total = int(counts.sum())
    everyone = sum(tally.statuses.values()) if exact else 1
    summary: dict[str, Any] = {"n": tally.trials * total // everyone if exact else total}
    if not column.words:
        summary["covers"] = "all games" if column.at_deal else "finished games"
        summary |= _moments(values, counts, exact, column)
    if column.is_length and (capped := capped_counts(tally, name)) is not None:
        summary["at_least"] = _at_least(tally, name, capped, exact, column)
    if len(values) > MOST_LISTED:
        return summary | {"distribution": {}, "values_left_out": len(values)}
    words, numbers = list(map(column.word, values.tolist())), counts.tolist()
    summary["distribution"] = {word: n / total for word, n in zip(words, numbers, strict=True)}
    if column.words:
        summary["distribution_se"] = {
            word: 0.0 if exact else share_se(p, total)
            for word, p in summary["distribution"].items()
        }
    if exact:
        fractions = (str(Fraction(n, total)) for n in numbers)
        summary["fractions"] = dict(zip(words, fractions, strict=True))
    return summary


def capped_counts(tally: Tally, *names: str) -> Counts | None:
    """The capped games, with these outcomes so far."""
    found = tally.capped(*names)
    return found.counted() if found is not None and len(found.counted().counts) else None


def _at_least(
    tally: Tally, name: str, capped: Counts, exact: bool, column: Column
) -> dict[str, float | None]:
    """The mean with each capped game at its length so far."""
    finished = tally.table(name).counted().finished()
    if exact:
        finished, capped = (
            finished.times(sum(capped.counts)),
            capped.times(tally.statuses["capped"]),
        )
    both = Counts.sum([finished, capped]).columns(1)
    found = _moments(both.keys[:, 0], both.counts, exact, column)
    return {
        "estimate": found["mean"],
        "se": found["se"],
        "n": 0 if exact else int(sum(both.counts)),
    }


def share_se(share: float, n: int) -> float:
    return math.sqrt(share * (1 - share) / n)


def _moments(values: np.ndarray, counts: np.ndarray, exact: bool, column: Column) -> dict[str, Any]:
    n = int(counts.sum())
    if not n:
        return dict.fromkeys(("mean", "se", "sd", "min", "median", "max")) | {"quantiles": {}}
    first = second = 0
    for start in range(0, len(values), 100_000):
        some, times = (part[start : start + 100_000].astype(object) for part in (values, counts))
        first, second = first + some @ times, second + some**2 @ times
    spread = n * second - first**2
    sd = math.sqrt(spread / (n * n if exact else n * (n - 1))) if exact or n > 1 else None
    sd, shown = sd and sd / column.scale, column.number
    below = np.cumsum(counts)
    ranks = {q: -(-n * round(float(q) * 100) // 100) for q in QUANTILES}
    quantiles = {
        q: shown(int(values[bisect.bisect_left(below, rank)])) for q, rank in ranks.items()
    }
    return {
        "mean": first / (n * column.scale),
        "se": 0.0 if exact else sd / math.sqrt(n) if sd is not None else None,
        "sd": sd,
        "min": shown(int(values[0])),
        "median": quantiles["0.5"],
        "max": shown(int(values[-1])),
        "quantiles": quantiles,
    } | ({"mean_fraction": str(Fraction(first, n * column.scale))} if exact else {})
