"""What a game reports about one trial."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from cardlab.sims.errors import Mistake, nearest

# How a trial ended. Every tally counts this column, so no game is dropped in silence.
STATUS = "_status"
STATUSES = ("finished", "endless", "capped")
FINISHED, ENDLESS, CAPPED = map(STATUSES.index, ("finished", "endless", "capped"))
UNDECIDED = -1  # from a kernel that hands the trial back; never counted
UNSETTLED = -2  # from a search of a whole deal that has run out of room; counted as capped
MAX_COUNT = 10**9
# Amounts and scores are counted in parts that keep millionths, thirds, sevenths and ninths exact.
# A result whose values are all whole hundredths is stored in those.
FINE, HUNDREDTHS = 63_000_000, 100
LEFT_OUT = -(2**31) + 1  # counted for an outcome that a game has set to None


@dataclass(frozen=True)
class Count:
    """A whole number that starts at 0. `about` labels it on plots.

    It is final only in a game that finishes, unless it is already known `at_deal`. A capped game
    gives its value so far.
    """

    about: str = ""
    at_deal: bool = False

    @property
    def is_fine(self) -> bool:
        return False

    @property
    def scale(self) -> int:
        """What is counted is the value times this."""
        return 1

    def accepted(self, name: str, value: Any) -> Any:
        """The value as `out` keeps it. Compiled code calls this too."""
        if value is None:
            return None
        if not isinstance(value, Integral) and type(value).__name__ != "bool":
            raise Mistake(
                f"out.{name} is a whole number, and cannot be {value!r}. "
                "For a fraction, declare it as an Amount"
            )
        if not -MAX_COUNT <= int(value) <= MAX_COUNT:
            raise Mistake(f"out.{name} is {int(value):,}, past the limit of {MAX_COUNT:,}")
        return int(value)

    def counted(self, name: str, value: Any, status: int) -> int:
        if status == ENDLESS and not self.at_deal:
            return 0
        return LEFT_OUT if value is None else round(value * self.scale)


@dataclass(frozen=True)
class YesNo(Count):
    """True or False, counted as 1 or 0, so that its mean is a probability."""

    def accepted(self, name: str, value: Any) -> object:
        if value is None:
            return None
        if not 0 <= Count.accepted(self, name, value) <= 1:
            raise Mistake(
                f"out.{name} is a YesNo, and cannot be {value}. Set it with `=` or `|=`, "
                "or declare it as a Count"
            )
        return int(value)

    def counted(self, name: str, value: object, status: int) -> int:
        if status != FINISHED and not self.at_deal:
            return 0
        return Count.counted(self, name, value, status)


class Amount(Count):
    """A number with a fraction, of either sign. With `decimals` it is rounded to so many."""

    def __init__(self, about: str = "", decimals: int | None = None, at_deal: bool = False) -> None:
        if decimals is not None and decimals not in range(7):
            raise TypeError(f"an Amount has from 0 to 6 decimals, and not {decimals!r}")
        super().__init__(about, at_deal)
        self.decimals = decimals

    @property
    def is_fine(self) -> bool:
        return self.decimals is None

    @property
    def scale(self) -> int:
        return FINE if self.decimals is None else int(10**self.decimals)

    def accepted(self, name: str, value: object) -> Any:
        if value is None:
            return None
        most = MAX_COUNT / (HUNDREDTHS if self.is_fine else self.scale)
        if not isinstance(value, Real) or not -most <= float(value) <= most:
            raise Mistake(f"out.{name} is a number within ±{most:,.0f}, and cannot be {value!r}")
        return value

    def counted(self, name: str, value: object, status: int) -> int:
        parts = Count.counted(self, name, value, status)
        return parts + 1 if parts == LEFT_OUT and value is not None else parts


class Score(Amount):
    """Every game has it: one that is capped or endless counts with the scores that it had."""

    def __init__(self, about: str) -> None:
        super().__init__(about, at_deal=True)

    def accepted(self, name: str, value: Any) -> Any:
        if not -MAX_COUNT / HUNDREDTHS <= value <= MAX_COUNT / HUNDREDTHS:
            raise Mistake(f"{name} is {value}, past the limit of ±{MAX_COUNT // HUNDREDTHS:,}")
        return value


class TeamScore(Score):
    """The sum of the scores of a seat and its partners."""


class WinShare(Count):
    """1 for a win. A tie is split, in parts that are whole for up to eight seats."""

    def __init__(self, about: str) -> None:
        super().__init__(about, at_deal=True)

    @property
    def scale(self) -> int:
        return 840

    def accepted(self, name: str, value: object) -> Any:
        return value


def seat_words(words: Sequence[str]) -> list[str]:
    """Those that name a seat, such as `p1` or `player 2`, if there are several."""
    found = [word for word in words if re.fullmatch(r"(p|player ?)\d", word)]
    return sorted(found, key=lambda word: word[-1]) if len(found) > 1 else []


class Label:
    """One of a few words. An unfinished game gets `endless` or `capped` instead."""

    at_deal = True  # every trial has one
    scale, is_fine = 1, False

    def __init__(self, *words: str, about: str = "") -> None:
        self.declared = tuple(word for word in dict.fromkeys(words) if word not in STATUSES[1:])
        if not self.declared or not all(isinstance(word, str) for word in words):
            raise TypeError('a Label lists its words: Label("won", "lost")')
        self.words = (*self.declared, *STATUSES[1:])
        self.about = about

    def accepted(self, name: str, value: object) -> Any:
        if value is None:
            return ""  # since None is what it has before it is set
        if value not in self.declared:
            raise Mistake(f"out.{name} cannot be {value!r}. {nearest(value, self.declared)}")
        return value

    def counted(self, name: str, value: object, status: int) -> int:
        if status != FINISHED:
            return len(self.declared) - 1 + status
        if value is None:
            raise Mistake(f"the game ended without setting out.{name} to one of {self.declared}")
        return self.declared.index(value) if value else LEFT_OUT


Outcome = Count | Label


@dataclass(frozen=True, eq=False)
class Reported:
    """An outcome by name. For a score or a share of wins that cardlab adds, `seat` is whose."""

    name: str
    kind: Outcome
    seat: int | None = None
