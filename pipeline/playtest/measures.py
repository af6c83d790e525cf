"""The measures of a design, from the cells of one variant's playtest. docs/design.md defines them."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate, proportion
from cardlab.pipeline.analysis.pairing import of_means
from cardlab.pipeline.plan.playtest_cells import LADDER, PEEK, STRONG, USUAL, Match
from cardlab.sims.agents import diary
from cardlab.sims.kit.outcomes import seat_words

LENGTHS = "turn|round|move|step|length"
STRICTER = 5  # a playtest speaks of what chance would give once in a hundred times, not twenty


def is_clear(estimate: Estimate, among: int = 1) -> bool:
    return estimate.differs_from(0, among * STRICTER)


def _less(estimate: Estimate, amount: float) -> Estimate:
    return estimate - Estimate(amount, 0.0)


@dataclass(frozen=True, eq=False)
class Playtest:
    """`cells` may lack those that a wanted measure does not need."""

    label: str
    cells: Sequence[Counted]

    @cached_property
    def equal(self) -> Counted | None:
        return next((cell for cell in self.cells if "guest" not in cell.params), None)

    @cached_property
    def matches(self) -> dict[Match, Counted]:
        return {(c.params["guest"], c.params["bots"]): c for c in self.cells if "guest" in c.params}

    @cached_property
    def seats(self) -> int:
        return sum(bool(re.fullmatch(r"p\d_score", name)) for name in self.cells[0].columns)

    @property
    def by_shares(self) -> bool:
        """A solitaire or a game of partners is measured in points, against a match of equals."""
        return self.seats > 1 and not any(guest == hosts for guest, hosts in self.matches)

    @property
    def result(self) -> str:
        return "wins" if self.by_shares or not self.seats else "score"

    @cached_property
    def shares(self) -> list[Estimate]:
        """Each seat's share of wins: by the scores, or else by a label such as p1, p2 or tie."""
        if not (cell := self.equal):
            return []
        if self.seats:
            return [cell.mean(f"p{s + 1}_wins") for s in range(self.seats * self.by_shares)]
        for name, column in cell.columns.items():
            words = seat_words(column.words)
            seen = [round(cell.probability(name, w).value * cell.trials) for w in words]
            seen = seen[: cell.params.get("game.players", len(seen))]
            if len(seen) > 1:
                return [proportion(n, sum(seen)) for n in seen]
        return []

    @property
    def advantages(self) -> list[Estimate]:
        return [_less(share, 1 / len(self.shares)) for share in self.shares]

    def standing(self, guest: str, hosts: str) -> Estimate:
        """The guest's mean share of wins, or score, over all seats."""
        if not (cell := self.matches.get((guest, "random" if self.seats == 1 else hosts))):
            return UNKNOWN
        scale = cell.columns[f"p1_{self.result}"].scale
        return of_means(cell.tally.moments[f"guest {self.result}"], lambda m: m[1] / m[0] / scale)

    def gain(self, guest: str, hosts: str) -> Estimate:
        if self.by_shares:
            return _less(self.standing(guest, hosts), 1 / self.seats)
        ours, theirs = self.standing(guest, hosts), self.standing(hosts, hosts)
        return Estimate(ours.value - theirs.value, ours.se + theirs.se, min(ours.n, theirs.n))

    @property
    def rungs(self) -> dict[str, Estimate]:
        return {upper: self.gain(upper, lower) for lower, upper in itertools.pairwise(LADDER)}

    @property
    def depth(self) -> int:
        return sum(gain.value > 0 and gain.differs_from(0, 3) for gain in self.rungs.values())

    @cached_property
    def length(self) -> str | None:
        """The count that says how long a game is. Without one, its decisions are counted."""
        if not (cell := self.equal):
            return None
        counts = [
            name
            for name, column in cell.columns.items()
            if column.scale == 1 and not (column.words or column.yes_or_no or column.at_deal)
        ]
        named = [name for name in counts if re.search(LENGTHS, name)]
        return next(iter(named if self.matches else named or counts), None)

    def thought(self, name: str, per: str | None = None) -> Estimate:
        products = self.equal.tally.moments.get("diary") if self.equal else None
        if not products or not products[0][1]:  # nobody searched
            return UNKNOWN
        top, bottom = (diary.COLUMNS.index(column) for column in (name, per or name))
        return of_means(products, lambda m: m[top] / (m[bottom] if per else diary.SCALE))

    @property
    def options(self) -> list[Estimate]:
        return [self.thought(f"options_{phase}") for phase in range(diary.PHASES)]

    @cached_property
    def measures(self) -> dict[str, Estimate]:
        """Those that apply."""
        found = {"first_seat_advantage": (self.advantages or [UNKNOWN])[0]}
        found |= {f"seat_{n}_advantage": e for n, e in enumerate(self.advantages[1:], 2)}
        if cell := self.equal:
            name = self.length
            found["length"] = cell.mean(name) if name else self.thought("decisions")
            found["stalemates"] = proportion(cell.trials - cell.statuses["finished"], cell.trials)
        skill = self.gain(STRONG, "random")
        if self.by_shares:
            found["skill"] = skill.scaled(1 / (1 - 1 / self.seats))
        else:
            found["skill_in_points"] = skill
        found |= {f"gain_of_{rung.replace(':', '_')}": e for rung, e in self.rungs.items()}
        found |= {"decisions": self.thought("decisions"), "choice_gap": self.thought("gap")}
        found["options"] = self.thought("options", per="decisions")
        if self.seats > 1:
            found |= {"drama": self.thought("comeback"), "lateness": self.thought("lateness")}
        found["worth_of_secrets"] = self.gain(PEEK, USUAL)
        return {name: e for name, e in found.items() if math.isfinite(e.value)}

    @cached_property
    def worth(self) -> dict[str, dict[str, Estimate]]:
        return {kind: self._worth_by(kind) for kind in ("group", "card")}

    def _worth_by(self, kind: str) -> dict[str, Estimate]:
        """Strongest first: the slope of a seat's result on the copies dealt."""
        if not (cell := next((one for one in self.cells if "diary" in one.tally.moments), None)):
            return {}
        prefix = f"{self.result} {kind} "
        scale = cell.columns[f"p1_{self.result}"].scale if self.seats else 1

        def slope(m: Any) -> Any:
            held, results = m[2 : len(m) // 2 + 1], m[len(m) // 2 + 1 :]
            return (m[0] - held @ results) / (m[1] - held @ held) / scale

        dealt = {k: p for k, p in cell.tally.moments.items() if k.startswith(prefix)}
        found = {key.removeprefix(prefix): of_means(p, slope) for key, p in dealt.items()}
        known = [(name, e) for name, e in found.items() if math.isfinite(e.value)]
        return dict(sorted(known, key=lambda pair: -pair[1].value))
