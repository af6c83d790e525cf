"""How near one setting comes to the wants."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate, Verdict
from cardlab.pipeline.studies.playtest.measures import Playtest
from cardlab.pipeline.studies.tune.wants import Want

MISSED = 100.0  # a loss above this is that of a setting which misses a want
MOST_UNFINISHED = 0.05  # of the games, past which a mean of the others meets no want
SHARP = 5  # standard errors in a want's unit, at which a setting is well enough known


def measured(name: str, cells: Sequence[Counted]) -> Estimate:
    outcome, _, word = name.partition(".")
    for cell in cells:
        if cell.has(outcome) and "guest" not in cell.params:
            return cell.probability(outcome, word) if word else cell.mean(outcome)
    measures = Playtest("", cells).measures
    return measures.get(name, measures.get(f"{name}_at_least", UNKNOWN))


def _unfinished(name: str, cells: Sequence[Counted]) -> float:
    """Labels count such games, and so does `stalemates`. Any other figure leaves them out."""
    column = next((cell.columns[name] for cell in cells if name in cell.columns), None)
    if "." in name or name == "stalemates" or (column and column.at_deal):
        return 0.0
    share = max(1 - cell.statuses["finished"] / cell.trials for cell in cells)
    is_censored = any(cell.has(name) and cell.is_censored(name) for cell in cells)
    return share if is_censored or share > MOST_UNFINISHED else 0.0


@dataclass(frozen=True)
class Standing:
    wants: Sequence[Want]
    found: Mapping[str, Estimate]
    # The share of games that each figure leaves out, where that matters.
    capped: Mapping[str, float] = field(default_factory=dict)

    @staticmethod
    def of(wants: Sequence[Want], cells: Sequence[Counted]) -> "Standing":
        found = {want.name: measured(want.name, cells) for want in wants}
        return Standing(wants, found, {want.name: _unfinished(want.name, cells) for want in wants})

    @property
    def is_measured(self) -> bool:
        return all(math.isfinite(e.high - e.low) for e in self.found.values())

    def _error(self, want: Want) -> float:
        estimate = self.found[want.name]
        return (estimate.high - estimate.low) / 4

    def miss(self, errors: float = 0) -> float:
        """The worst miss, with each estimate so many standard errors worse."""
        if any(math.isnan(e.value) for e in self.found.values()):
            return 1e9
        bounded = [want for want in self.wants if not want.direction]
        misses = (
            w.miss(self.found[w.name].value) + errors * self._error(w) / w.unit for w in bounded
        )
        lost = (self.capped[w.name] / MOST_UNFINISHED for w in self.wants if self.is_spoilt(w))
        return max([*misses, *lost], default=-1)

    def is_spoilt(self, want: Want) -> bool:
        return self.capped.get(want.name, 0) > 0

    def verdict(self, want: Want) -> Verdict:
        """By the 95% interval."""
        if self.is_spoilt(want) or math.isnan((found := self.found[want.name]).value):
            return "fails"
        if want.direction or (found.low == found.high and want.low <= found.value <= want.high):
            return "holds"
        slack = 1e-12  # a probability's interval may end at its bound, as with stalemates<=0.01
        return found.between(want.low - slack, want.high + slack)

    def games_to_settle(self, want: Want) -> float:
        """If the estimate stayed where it is."""
        found = self.found[want.name]
        room = min(abs(found.value - want.low), abs(found.value - want.high))
        return found.n * (1.5 * (found.high - found.low) / 2 / room) ** 2 if room else math.inf

    def loss(self, errors: float = 0) -> float:
        """Lower is better. Among settings that meet the rest, the wants of max and min decide.

        It is rounded, so that no last bit steers the search another way on another processor.
        """
        miss, aims = self.miss(errors), [want for want in self.wants if want.direction]
        if miss > 0 or not aims:
            return round(math.asinh(miss) + MISSED * (miss > 0), 9)
        reached = (w.direction * self.found[w.name].value - errors * self._error(w) for w in aims)
        return round(-sum(map(math.asinh, reached)), 9)

    @property
    def met(self) -> bool:
        return all(self.verdict(want) == "holds" for want in self.wants)

    @property
    def blur(self) -> float:
        """How many times as many games would make every estimate sharp."""
        units = [abs(self.found[w.name].value) / 50 if w.direction else w.unit for w in self.wants]
        ratios = (SHARP * self._error(w) / u for w, u in zip(self.wants, units, strict=True) if u)
        return max((ratio**2 for ratio in ratios if math.isfinite(ratio)), default=0)
