"""What a designer wants of a game, and the space of settings in which to look for it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.grid import Grid
from cardlab.pipeline.config.overrides import Interval, Setting
from cardlab.pipeline.plan.expansion import point_of
from cardlab.pipeline.plan.plan import Point
from cardlab.pipeline.studies.playtest.cells import PEEK, STRONG, USUAL, searchable
from cardlab.pipeline.studies.playtest.workload import Workload
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.outcomes import Label

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
WANT = re.compile(
    rf"(?P<name>[^<>=]+?) *(?P<how><=?|>=?|=) *"
    rf"(?:(?P<end>max|min)|(?P<value>{NUMBER})(?: *(?:\+-|\+/-|±) *(?P<room>{NUMBER}))?)"
)
# The playtest's measures, and the match that each needs. None is the game between equals.
MEASURES: dict[str, tuple[str, str] | None] = {
    "skill": (STRONG, "random"),
    "worth_of_secrets": (PEEK, USUAL),
    "skill_in_points": (STRONG, "random"),
    "worth_of_secrets_in_points": (PEEK, USUAL),
    "first_seat_advantage_in_points": None,
    **dict.fromkeys(("first_seat_advantage", *(f"seat_{n}_advantage" for n in range(2, 9)))),
    **dict.fromkeys("length stalemates decisions options choice_gap drama lateness".split()),
}
STEPS = 200  # into which an interval is cut


@dataclass(frozen=True)
class Want:
    """Met between `low` and `high`. With a `direction`, as far as can be that way."""

    text: str
    name: str
    low: float = -math.inf
    high: float = math.inf
    direction: int = 0

    @property
    def unit(self) -> float:
        """A miss of this size counts as one."""
        if math.isfinite(self.high - self.low):
            return (self.high - self.low) / 2
        return max(abs(min(self.low, self.high, key=abs)) / 50, 0.01)

    @property
    def room(self) -> str:
        if math.isfinite(self.high - self.low):
            return f"from {self.low:.6g} to {self.high:.6g}"
        return f"at least {self.low:g}" if math.isfinite(self.low) else f"at most {self.high:g}"

    def miss(self, value: float) -> float:
        """In units. At 0 or below, it is met."""
        return max(self.low - value, value - self.high) / self.unit


def read_want(text: object) -> Want:
    if not (found := WANT.fullmatch(str(text).strip())) or (
        found["how"] != "=" and (found["end"] or found["room"])
    ):
        raise BadInput(
            f"'{text}' is not a want. Write turns=30, turns=30+-2, 'turns<=30', "
            "winner.p1=0.5 or skill=max."
        )
    if found["end"]:
        return Want(found[0], found["name"], direction=1 if found["end"] == "max" else -1)
    value = float(found["value"])
    if found["how"] != "=":
        return Want(
            found[0], found["name"], *((value,) if ">" in found["how"] else (-math.inf, value))
        )
    room = abs(float(found["room"] or value / 100))
    if not room:
        raise BadInput(f"'{text}' leaves no room for error. Write {found['name']}={value:g}+-0.01.")
    return Want(found[0], found["name"], value - room, value + room)


def measurable(point: Point) -> list[str]:
    names = [ratio.name for ratio in point.ratios]
    for name, kind in point.cell.outcomes.items():
        names += [f"{name}.{word}" for word in kind.words] if isinstance(kind, Label) else [name]
    return names


def check_want(want: Want, point: Point) -> None:
    if want.name in measurable(point):
        return
    cell = point.cell
    if want.name not in MEASURES:
        known = [*measurable(point), *MEASURES]
        raise BadInput(f"'{want.text}' names no outcome or measure. {nearest(want.name, known)}")
    about_seats = "_advantage" in want.name
    if want.name.endswith("_advantage") and cell.winner and not cell.shape.scores:
        return
    if about_seats and not cell.shape.scores:
        raise BadInput(f"{want.name} needs scores, or a Label of the words p1, p2. Add either.")
    if not (about_seats or want.name in ("length", "stalemates") or searchable(cell)):
        raise BadInput(f"{want.name} needs a game with choices and scores. Remove that want.")
    if (about_seats or MEASURES[want.name]) and not Workload.of(cell).shares:
        raise BadInput(
            f"{want.name} compares shares of wins, which a solitaire or a game of partners does "
            "not have. Want a score instead, such as p1_score=max with bots=mcts."
        )


class Space:
    """The keys that have several values. A setting is a position along each."""

    def __init__(self, overrides: Sequence[str], config_dirs: Sequence[str | Path] = ()) -> None:
        self.grid = grid = Grid(overrides, config_dirs, searched=True)
        if len(grid.blocks) > 1:
            raise BadInput("A search takes one grid. Remove `also`.")
        self.steps = [list(step) for step in grid.blocks[0]]
        for step in self.steps:
            step[:] = [self._cut(setting) for setting in step]
        self.axes = [step for step in self.steps if len(step[0].values) > 1]
        if not self.axes:
            raise BadInput(
                "There is nothing to tune. Give a key some values: 'game.hand=range(3,9)'."
            )

    def _cut(self, setting: Setting) -> Setting:
        """An interval becomes its whole numbers if the key takes no others, or else even steps."""
        if not setting.values or not isinstance(span := setting.values[0], Interval):
            return setting
        whole = span.whole or self.grid.takes_whole(setting.key)
        ratios = [n / STEPS for n in range(STEPS + 1)]
        values = [
            span.low * (span.high / span.low) ** r
            if span.log
            else span.low + (span.high - span.low) * r
            for r in ratios
        ]
        cut = (round(value) if whole else float(f"{value:.6g}") for value in values)
        return Setting(setting.key, tuple(dict.fromkeys(cut)), setting.prefix)

    @property
    def size(self) -> int:
        return math.prod(len(step[0].values) for step in self.axes)

    def values(self, positions: Sequence[int]) -> Mapping[str, Any]:
        return {
            s.key: s.values[n] for step, n in zip(self.axes, positions, strict=True) for s in step
        }

    def tree(self, positions: Sequence[int]) -> dict[str, Any]:
        values = self.values(positions)
        given = [
            (s, values[s.key] if len(s.values) > 1 else next(iter(s.values), None))
            for step in self.steps
            for s in step
        ]
        return self.grid.resolve(self.grid.tree(given))

    def point(self, positions: Sequence[int]) -> Point:
        return point_of(self.grid, self.tree(positions))
