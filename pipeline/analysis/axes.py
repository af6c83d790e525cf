"""A grid seen along its axes: what its leading outcome is, and which axes move it most."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from cardlab.pipeline.analysis.anova import shares_of_variation
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate, total
from cardlab.pipeline.analysis.phrases import phrase_for
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.analysis.summary import Column
from cardlab.pipeline.config.designs import GRID
from cardlab.pipeline.config.overrides import written


def average(estimates: Iterable[Estimate]) -> Estimate:
    """Each has the same weight."""
    known = [e for e in estimates if math.isfinite(e.value)]
    return total(known).scaled(1 / len(known)) if known else UNKNOWN


def level_of(cell: CellResult, axis: str) -> str:
    return written(cell.params[axis]) if axis in cell.params else "none"


@dataclass(frozen=True, eq=False)
class Group:
    """Cells that lead with the same outcome, and the axes along which they differ."""

    cells: Sequence[CellResult]
    outcome: str  # or the name of a ratio
    axes: Sequence[str]
    is_scattered: bool = False  # whether the cells are a sample of the grid

    @cached_property
    def column(self) -> Column:
        cell = self.cells[0]
        for ratio in (ratio for ratio in cell.asked_ratios if ratio.name == self.outcome):
            return Column(f"{ratio.name} ({ratio.top} over {ratio.bottom})")
        return cell.columns[self.outcome]

    @property
    def is_ratio(self) -> bool:
        return self.outcome in self.cells[0].ratios

    @cached_property
    def is_censored(self) -> bool:
        return any(cell.is_censored(self.outcome) for cell in self.cells)

    @cached_property
    def is_bound(self) -> bool:
        """Whether the values are lower bounds on a length, since the cap has cut games short."""
        if not (self.is_censored and self.column.is_length):
            return False
        return all(math.isfinite(cell.at_least(self.outcome).value) for cell in self.cells)

    @property
    def measure(self) -> str:
        """What is estimated, as a phrase that can follow `the`."""
        return self.column.about if self.is_ratio else phrase_for(self.outcome, self.column)

    @property
    def title(self) -> str:
        if self.is_bound:
            return f"lower bound on the {self.measure}"
        if any(cell.leaves_games_out(self.outcome) for cell in self.cells):
            return f"{self.measure} in finished games"
        return self.measure

    @cached_property
    def values(self) -> dict[CellResult, Estimate]:
        name = self.outcome
        if self.column.words:
            return {
                cell: cell.probability(name, cell.columns[name].words[0]) for cell in self.cells
            }
        return {c: c.at_least(name) if self.is_bound else c.mean(name) for c in self.cells}

    @property
    def is_chance(self) -> bool:
        return bool(self.column.words) or self.column.yes_or_no

    @cached_property
    def varies(self) -> bool:
        """Whether the cells differ by more than sampling error."""
        known = sorted(
            (e for e in self.values.values() if math.isfinite(e.value)), key=lambda e: e.value
        )
        apart = len(known) > 1 and (known[-1] - known[0]).differs_from(
            0, 2 * math.comb(len(known), 2)
        )
        return apart or not self.is_scattered and any(effect.clear for effect in effects(self))

    @cached_property
    def shares(self) -> tuple[dict[str, float], float]:
        """Of the variation between cells: what each axis alone explains, and what several share."""
        known = {cell: e.value for cell, e in self.values.items() if math.isfinite(e.value)}
        levels = tuple(
            tuple(cell.params[axis] for cell in known)
            if self.is_scattered and self.is_numeric(axis)
            else tuple(level_of(cell, axis) for cell in known)
            for axis in self.axes
        )
        own, shared = shares_of_variation(tuple(known.values()), levels)
        return dict(zip(self.axes, own, strict=True)), shared

    def is_numeric(self, axis: str) -> bool:
        return axis != "seed" and all(type(c.params.get(axis)) in (int, float) for c in self.cells)

    def levels(self, axis: str) -> list[str]:
        found = list(dict.fromkeys(level_of(cell, axis) for cell in self.cells))
        return sorted(found, key=float) if self.is_numeric(axis) else found

    def averages(self, *axes: str) -> dict[tuple[str, ...], Estimate]:
        """For each combination of these axes, the average over all others."""
        parts: dict[tuple[str, ...], list[Estimate]] = {}
        for cell, value in self.values.items():
            parts.setdefault(tuple(level_of(cell, axis) for axis in axes), []).append(value)
        return {levels: average(values) for levels, values in parts.items()}


def lead_of(cell: CellResult, wanted: str | None) -> str:
    """The outcome that leads: the wanted one if the cell has it, or else the game's length."""
    return wanted if wanted and wanted in cell.columns else cell.length


def _what_varies(cells: Sequence[CellResult]) -> str | None:
    """The length, or else the first outcome that is not the same in all these games."""
    for name in (cells[0].length, *cells[0].columns):
        seen = {
            word for cell in cells for word in cell.outcomes.get(name, {}).get("distribution", ())
        }
        if len(seen) != 1:
            return name
    return (
        next((name for name in cells[0].columns if name != "jokers"), None)
        if cells[0].length == "jokers"
        else None
    )


def lead_groups(study: Results) -> list[Group]:
    games = dict.fromkeys(cell.params["game"] for cell in study.cells)
    leads = {g: _what_varies([c for c in study.cells if c.params["game"] == g]) for g in games}
    found: dict[tuple[str, bool], list[CellResult]] = {}
    for cell in study.cells:
        for name in (name for name in cell.ratios if study.outcome in (None, name)):
            found.setdefault((name, False), []).append(cell)
        if study.outcome not in cell.ratios:
            outcome = lead_of(cell, study.outcome or leads[cell.params["game"]])
            found.setdefault((outcome, bool(cell.columns[outcome].words)), []).append(cell)
    groups = []
    for (outcome, _), cells in found.items():
        axes = [axis for axis in study.axes if len({level_of(cell, axis) for cell in cells}) > 1]
        groups.append(Group(cells, outcome, axes, study.design != GRID and len(axes) > 1))
    return groups


@dataclass(frozen=True)
class Effect:
    """`share` is the part of the variation between cells that no other axis can explain."""

    axis: str
    share: float
    lowest: str
    highest: str
    gap: Estimate
    clear: bool  # whether the gap is more than sampling error
    confounded: (
        bool  # whether its levels go with those of another axis, so the gap may be that one's
    )

    @property
    def share_in_words(self) -> str:
        return f"{self.share:.1%}" if self.clear or self.confounded else "within noise"

    def leads(self, other: "Effect") -> bool:
        return (
            not self.confounded
            and self.gap.low > other.gap.value
            and self.gap.value > other.gap.high
        )


def effects(group: Group) -> list[Effect]:
    """The strongest first."""
    known = [cell for cell, e in group.values.items() if math.isfinite(e.value)]
    found = []
    for axis in group.axes if known and not group.is_scattered else ():
        means = {key[0]: e for key, e in group.averages(axis).items() if math.isfinite(e.value)}
        low, high = (pick(means, key=lambda level: means[level].value) for pick in (min, max))
        gap = means[high] - means[low]
        clear = gap.differs_from(0, 2 * len(group.axes) * math.comb(len(means), 2))
        crossed = all(_are_crossed(known, axis, other) for other in group.axes if other != axis)
        found.append(Effect(axis, group.shares[0][axis], low, high, gap, clear, not crossed))
    return sorted(found, key=lambda effect: -effect.share)


def _are_crossed(cells: Sequence[CellResult], one: str, other: str) -> bool:
    """Whether each level of one axis meets the levels of the other in the same proportions."""
    pairs = Counter((level_of(cell, one), level_of(cell, other)) for cell in cells)
    ones, others = (Counter(level_of(cell, axis) for cell in cells) for axis in (one, other))
    return all(n * len(cells) == ones[a] * others[b] for (a, b), n in pairs.items())
