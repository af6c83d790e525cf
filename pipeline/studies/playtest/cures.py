"""A design's flaws, the changes that may cure them, and what came of trying those."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate
from cardlab.pipeline.config.overrides import typed
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.studies.playtest.measures import Playtest
from cardlab.pipeline.studies.playtest.standings import shunned_in
from cardlab.sims.kit.options import Choice, Flag, PerSeat, Real, Whole
from cardlab.sims.loading.cell import Cell

MOST_CHANGES, MOST_CARD_CHANGES, MOST_STALEMATES, STANDS_OUT = 10, 3, 0.01, 3.0
AS_IT_IS = "no change"
SEAT_COUNTS = ("players", "seats")  # another number of players is another game


@dataclass(frozen=True)
class Flaw:
    kind: Literal["seat", "stalemates", "strong", "weak"]
    pick: str | None = None

    def size(self, test: Playtest) -> Estimate:
        """The nearer to 0 the better, but for a weak pick."""
        if self.kind == "seat":
            return max(test.edges, key=lambda edge: edge.value, default=UNKNOWN)
        return (
            test.needs.get(self.pick, UNKNOWN)
            if self.pick
            else test.measures.get(self.kind, UNKNOWN)
        )

    def gain(self, before: Playtest, after: Playtest) -> Estimate:
        return (self.size(before) - self.size(after)).scaled(-1 if self.kind == "weak" else 1)

    def is_mostly_gone(self, before: Playtest, after: Playtest) -> bool:
        """Whether surely less than half of it is left. A weak pick must now be worth having."""
        if not (gain := self.gain(before, after)).value > 0 or not gain.differs_from(0):
            return False
        if self.kind == "weak":
            return self.size(after).low > before.tolerance
        return self.size(after).high < self.size(before).value / 2


def flaws_of(test: Playtest) -> Iterator[Flaw]:
    if test.favoured is not None and test.edges[test.favoured].low > test.tolerance:
        yield Flaw("seat")
    if test.measures.get("stalemates", UNKNOWN).low > MOST_STALEMATES:
        yield Flaw("stalemates")
    if test.overrated:
        return  # what a poor player needs is no flaw of the game
    needs = list(test.needs.items())
    if test.needed and len(needs) > 2 and needs[0][1].low > STANDS_OUT * needs[1][1].high:
        yield Flaw("strong", needs[0][0])
    yield from (Flaw("weak", name) for name in test.never_worth[:1])


def _of_options(cell: Cell) -> Iterator[list[str]]:
    """For each option its other values, the nearest first."""
    for name, option in cell.game.options.items():
        now, values = cell.options[name], list[object]()
        if isinstance(option, Flag):
            values = [not now]
        elif isinstance(option, Choice) and not isinstance(option, PerSeat):
            values = [word for word in option.words if word != now]
        elif isinstance(option, Whole | Real) and now is not None and name not in SEAT_COUNTS:
            step = (
                max(1, round(abs(now) / 8))
                if isinstance(option, Whole)
                else (abs(now) or option.high) / 8
            )
            near = (round(now + n * step, 6) for n in (1, -1, 2, -2, 3, -3, 5, -5, 8, -8))
            values = [value for value in near if option.low <= value <= option.high]
        yield [f"game.{name}={typed(value)}" for value in values]


def _of_card(cell: Cell, name: str, is_strong: bool) -> Iterator[list[str]]:
    """Its cost, its other numbers, and its copies."""
    places = [n for n, face in enumerate(cell.deck.faces) if face.name == name]
    word = name.replace(" ", "_")
    if not places or not re.fullmatch(r"\w+", word):
        return
    numbers = {c: values[places[0]] for c, values in cell.deck.columns.items() if c != "rank"}
    for column in sorted(numbers, key=lambda column: "cost" not in column):
        if type(now := numbers[column]) in (int, float) and now:
            way = 1 if is_strong == ("cost" in column or "price" in column) else -1
            steps = (max(1, round(abs(now) / 2)), 1) if way < 0 else (max(1, round(abs(now) / 3)),)
            yield [f"deck.{column}.{word}={now + way * step:g}" for step in dict.fromkeys(steps)]
    yield [f"deck.count.{word}={len(places) // 2}"] * is_strong


def changes_for(flaw: Flaw, cell: Cell) -> list[str]:
    if flaw.pick:
        groups = list(_of_card(cell, flaw.pick, flaw.kind == "strong"))
        named = [g for g in _of_options(cell) if g and flaw.pick.casefold() in g[0].casefold()]
        groups = [*named, *groups] or list(_of_options(cell))
    else:
        groups = list(_of_options(cell))
        names = list(dict.fromkeys(face.name for face in cell.deck.faces))
        groups += [
            [c for g in _of_card(cell, n, True) for c in g][-1:]
            for n in names[: 8 * (len(names) <= 12)]
        ]
    turns = (change for row in itertools.zip_longest(*groups) for change in row if change)
    return list(turns)[: MOST_CARD_CHANGES if flaw.pick else MOST_CHANGES]


@dataclass(frozen=True)
class Cure:
    """`change` is None where nothing that was tried has removed most of the flaw."""

    flaw: Flaw
    tried: Sequence[str]
    change: str | None = None
    after: Playtest | None = None

    def command(self, request: Request, effort: float) -> str:
        change = self.change or f"playtest={4 * effort:g}"
        return request.without(change.partition("=")[0]).adding(change).command("playtest")


def cures_of(test: Playtest, trials: Sequence[Counted]) -> Iterator[Cure]:
    """A change counts only if it removes most of the flaw, for the same player as well."""
    for flaw in flaws_of(test):
        cells = [cell for cell in trials if shunned_in(cell) == flaw.pick]
        tried = {c.purpose.change: Playtest("", [c], like=test) for c in cells}
        control = tried.pop(AS_IT_IS, test)
        cured = [
            change
            for change, one in tried.items()
            if flaw.is_mostly_gone(test, one) and flaw.is_mostly_gone(control, one)
        ]
        best = max(cured, key=lambda change: flaw.gain(test, tried[change]).value, default=None)
        yield Cure(flaw, list(tried), best, tried.get(best or ""))
