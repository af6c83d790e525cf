"""Typed keys with defaults and bounds: the schema of every game, deck and cluster."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

from cardlab.sims.errors import BadInput, nearest

COURT = {"ace": "A", "jack": "J", "queen": "Q", "king": "K"}


class Option:
    """One key. `read` returns the value in its one canonical form, or raises BadInput."""

    default: Any
    about: str

    def read(self, key: str, value: object) -> Any:
        raise NotImplementedError

    def allowed(self) -> str:
        raise NotImplementedError

    def refuse(self, key: str, value: Any, hint: str = "") -> BadInput:
        return BadInput(f"{key}={value} is not allowed. {hint or f'Give {self.allowed()}.'}")


@dataclass(frozen=True)
class Whole(Option):
    """A whole number from `low` to `high`. `1e6` and `1_000_000` are whole numbers."""

    default: int | None
    low: int = 0
    high: int = 1_000_000
    about: str = ""

    def allowed(self) -> str:
        return f"a whole number from {self.low:_} to {self.high:_}"

    def read(self, key: str, value: object) -> int | None:
        if value is None and self.default is None:
            return None
        try:
            number = Decimal(str(value))
            if self.low <= number <= self.high and number == int(number):
                return int(number)
        except InvalidOperation:
            pass
        raise self.refuse(key, value)


@dataclass(frozen=True)
class Real(Option):
    """Any number from `low` to `high`."""

    default: float | None
    low: float = 0.0
    high: float = 1.0
    about: str = ""

    def allowed(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"

    def read(self, key: str, value: object) -> float | None:
        if value is None and self.default is None:
            return None
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not self.low <= number <= self.high:
            raise self.refuse(key, value)
        # So that 0.1 + 0.2 from a range and a typed 0.3 are the same cell.
        return float(f"{number:.14g}") + 0.0


@dataclass(frozen=True)
class Flag(Option):
    """On or off."""

    default: bool
    about: str = ""

    def allowed(self) -> str:
        return "true or false"

    def read(self, key: str, value: object) -> bool:
        word = str(value).strip().lower()
        if word not in ("true", "on", "yes", "1", "false", "off", "no", "0"):
            raise self.refuse(key, value)
        return word in ("true", "on", "yes", "1")


class Choice(Option):
    """One of a few words. The first is the default."""

    def __init__(self, *words: str, about: str = "") -> None:
        if not words or not all(isinstance(word, str) for word in words):
            raise TypeError('a Choice lists words, the default first: Choice("low", "high")')
        self.words, self.default, self.about = words, words[0], about

    def allowed(self) -> str:
        return " | ".join(self.words)

    def read(self, key: str, value: object) -> Any:
        for word in self.words:
            if word.casefold() == str(value).strip().casefold():
                return word
        raise self.refuse(key, value, nearest(value, self.words))


def shortest_by_seat(words: Sequence[str]) -> list[str]:
    """The last word fills the later seats, so its repeats are left off."""
    kept = list(words)
    while len(kept) > 1 and kept[-1] == kept[-2]:
        kept.pop()
    return kept


class PerSeat(Choice):
    """A word for each seat: `rules.strategy[seat]`. The last word given fills the later seats."""

    def __init__(self, *words: str, seats: int, about: str = "") -> None:
        super().__init__(*words, about=about)
        self.seats = seats

    def allowed(self) -> str:
        return f"{super().allowed()}, or a list by seat such as [{self.words[-1]},{self.default}]"

    def read(self, key: str, value: object) -> str | list[str]:
        given = list(value) if isinstance(value, list | tuple) else [value]
        if not 1 <= len(given) <= self.seats:
            raise self.refuse(key, value, f"Give from 1 to {self.seats} words.")
        words = shortest_by_seat([Choice.read(self, key, word) for word in given])
        return words if len(words) > 1 else words[0]

    def by_seat(self, value: str | list[str]) -> tuple[str, ...]:
        words = [value] if isinstance(value, str) else value
        return tuple(words + words[-1:] * (self.seats - len(words)))


@dataclass(frozen=True)
class Text(Option):
    """Free text, or nothing."""

    default: str | None = None
    about: str = ""

    def allowed(self) -> str:
        return "text"

    def read(self, key: str, value: object) -> str | None:
        if isinstance(value, list | dict):
            raise self.refuse(key, value)
        return self.default if value is None else str(value).strip()


@dataclass(frozen=True)
class Words(Option):
    """A word or a list of them, which whatever uses them checks."""

    default: str
    about: str = ""

    def allowed(self) -> str:
        return "a word, or a list such as [mcts:1000,random]"

    def read(self, key: str, value: object) -> Any:
        return self.default if value is None else value


class Names(Option):
    """A name, or a list of them."""

    def __init__(self, about: str) -> None:
        self.default, self.about = [], about

    def allowed(self) -> str:
        return "a list of names, such as [suit,cost]"

    def read(self, key: str, value: object) -> list[str]:
        names = value if isinstance(value, list) else [] if value is None else [value]
        if any(isinstance(name, list | dict) for name in names):
            raise self.refuse(key, value)
        return [str(name) for name in names]


@dataclass(frozen=True)
class Relation(Text):
    """The name of one of the deck's relations, for `card.related`. The deck has a default."""

    def allowed(self) -> str:
        return "a relation of the deck"


@dataclass(frozen=True)
class Points(Option):
    """Points by card name or attribute, for `card.points`. A card adds up all that it matches."""

    default: Mapping[str, int]
    low: int = 0
    high: int = 1000
    about: str = ""

    def allowed(self) -> str:
        return "names with whole numbers, such as {A:4,Joker:5}"

    def read(self, key: str, value: object) -> dict[str, int]:
        if not isinstance(value, Mapping):
            raise self.refuse(key, value)
        points: dict[str, Any] = {}
        for name, amount in value.items():
            word = str(name).strip().casefold()
            word = word.upper() if word.upper() in COURT.values() else COURT.get(word, word)
            points[word] = Whole(0, self.low, self.high).read(f"{key}.{name}", amount)
        return {word: amount for word, amount in sorted(points.items()) if amount}


@dataclass(frozen=True)
class Data(Option):
    """A list or mapping whose content is checked by whatever uses it."""

    default: Any = field(default_factory=dict)
    about: str = ""

    def allowed(self) -> str:
        return "a list" if isinstance(self.default, list) else "a mapping"

    def read(self, key: str, value: object) -> Any:
        if value in (None, ""):
            return self.default
        if not isinstance(value, type(self.default)):
            raise self.refuse(key, value)
        return value


def read_keys(
    group: str, schema: Mapping[str, Option], given: Mapping[str, object]
) -> dict[str, Any]:
    """Every key of the schema, checked, with defaults filled in. Faults are reported together."""
    prefix = f"{group}." if group else ""
    faults = [
        f"{prefix}{key} is not a key. {nearest(f'{prefix}{key}', (prefix + k for k in schema))}"
        for key in given
        if key not in schema
    ]
    values = {}
    for key, option in schema.items():
        try:
            values[key] = option.read(prefix + key, given.get(key, option.default))
        except BadInput as fault:
            faults.append(str(fault))
    if faults:
        raise BadInput("\n".join(faults))
    return values
