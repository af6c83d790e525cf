"""Overrides in Hydra's grammar, as plain values. A sweep is a setting with several values."""

import glob
import json
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import (
    ChoiceSweep,
    Glob,
    IntervalSweep,
    QuotedString,
    RangeSweep,
)
from hydra.errors import HydraException

from cardlab.sims.errors import BadInput, first_line

MAX_CELLS = 10_000
GROUPS = ("experiment", "game", "deck", "cluster")
FREE_TEXT = ("name", "question", "deck.name", "cluster.walltime")
Options = Callable[[str], list[str]]


@dataclass(frozen=True)
class Setting:
    """A key with its values, and Hydra's prefix: `+` adds, `++` adds or replaces, `~` deletes."""

    key: str
    values: tuple[Any, ...]
    prefix: str = ""
    deletes_only: Any = None  # the value in `~key=value`


@dataclass(frozen=True)
class Interval:
    """Every number between two, which only a search or a sample can use."""

    low: float
    high: float
    whole: bool
    log: bool


def written(value: object) -> str:
    """A value as it is typed in an override."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(written, value)) + "]"
    if isinstance(value, float):
        return f"{value:.14g}"
    return (
        "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )


def typed(value: Any) -> str:
    """A value as an override reads it again."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{typed(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(typed, value)) + "]"
    bare = isinstance(value, str) and re.fullmatch(r"[\w./:-]+", value)
    return value if bare else json.dumps(value, ensure_ascii=False)


@cache
def parser() -> OverridesParser:
    return OverridesParser.create()


def parse(text: str, options: Options) -> Setting:
    written, _, raw = (part.strip() for part in text.partition("="))
    key = written.lstrip("+~")
    prefix = written.removesuffix(key)
    if "=" not in text and not written.startswith("~"):
        raise BadInput(
            f"'{text}' is not an override. Write key=value with no spaces, such as game=war, "
            "game.start=6,9 or experiment=ride_the_bus."
        )
    if not key.startswith("tags."):
        _refuse_separators(key, raw)
    is_formula = key == "fits" and raw[:1] not in "[{" and "~" in raw
    if key in GROUPS and (
        pattern := re.fullmatch(r"""glob\(['"]?([^'",]*[./][^'",]*)['"]?\)""", raw)
    ):
        return Setting(key, _files(pattern[1]), prefix)
    is_text = (key in FREE_TEXT or key.startswith(("tags.", "ratios."))) and prefix != "~"
    if is_text or is_formula or (key in (*GROUPS, "study") and _is_file(raw)):
        return Setting(key, (re.sub(r"""^(['"])([^'"]*)\1$""", r"\2", raw),), prefix)
    spoken = (
        f"{prefix}card" if re.match(r"deck\..+\.", key) else written
    )  # any name may be a card's
    try:
        override = parser().parse_overrides([f"{spoken}={raw}" if "=" in text else spoken])[0]
    except (HydraException, RecursionError) as error:
        raise BadInput(
            f"{text} cannot be read: {first_line(error)}.\nWrite a sweep as 6,9,12 or "
            """'key=range(6,14)', and put text with symbols in inner quotes: 'key="a ~ b"'."""
        ) from None
    if override.is_delete():
        return Setting(key, (), prefix, override.value())
    values = _values(text, override.value(), options(key) if key in GROUPS else [])
    if not values:
        raise BadInput(f"{text} is an empty sweep. A range stops before its end: range(6,14).")
    return Setting(key, tuple(values), prefix)


def _files(pattern: str) -> tuple[str, ...]:
    if found := sorted(filter(_is_file, glob.glob(os.path.expanduser(pattern), recursive=True))):
        return tuple(found)
    raise BadInput(f"glob({pattern}) matches no file. Check the folder and the pattern.")


def _is_file(text: str) -> bool:
    try:
        return "." in text and Path(text).expanduser().is_file()
    except (OSError, RuntimeError):
        return False


def _refuse_separators(key: str, raw: str) -> None:
    """To Hydra, 1,000,000 is the sweep 1, 0, 0."""
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", raw) and (
        ",0" in raw or (key == "trials" and raw.index(",") < 3)
    ):
        raise BadInput(
            f"{key}={raw} would be a sweep, since commas separate values. For one number, write "
            f"{key}={raw.replace(',', '_')}. For a sweep, write '{key}=choice(10,500)'."
        )


def _values(text: str, value: Any, options: list[str]) -> list[Any]:
    if isinstance(value, Glob):
        return value.filter(options)
    if isinstance(value, ChoiceSweep):
        return list(map(_unquoted, value.list))
    if isinstance(value, RangeSweep):
        return _range(text, (value.start, value.stop, value.step))
    if isinstance(value, IntervalSweep):
        log, low, high = "log" in value.tags, value.start or 0.0, value.end or 0.0
        if not math.isfinite(high - low) or (log and min(low, high) <= 0):
            raise BadInput(f"{text} needs finite ends, and on a log scale positive ones.")
        return [Interval(low, high, isinstance(value.start, int), log)]
    return [value]


def _unquoted(value: object) -> Any:
    if isinstance(value, list):
        return list(map(_unquoted, value))
    if isinstance(value, dict):
        return {_unquoted(key): _unquoted(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def _range(text: str, bounds: Sequence[object]) -> list[Any]:
    """In decimal, so that rounding never lets a range include its end."""
    start, stop, step = (Decimal(str(bound)) for bound in bounds)
    if not step or not all(bound.is_finite() for bound in (start, stop, step)):
        raise BadInput(f"{text} never ends. Give finite bounds, and a step other than 0.")
    count = math.ceil((stop - start) / step)
    if count > MAX_CELLS:
        raise too_many_cells(count, text)
    kind = int if all(isinstance(bound, int) for bound in bounds) else float
    return [kind(start + n * step) for n in range(count)]


def too_many_cells(count: int, what: str = "The grid") -> BadInput:
    return BadInput(
        f"{what} makes {count:,} cells, and the limit is {MAX_CELLS:,}. "
        "Use fewer values, split the study, or sample it with design=sobol."
    )


def read_grid(grid: object, options: Options) -> list[Setting]:
    """An experiment's grid. A list is a sweep, and text is read as on the command line."""
    if not isinstance(grid, Mapping):
        raise BadInput(f"grid must be lines such as `game.start: range(6,14)`, not {grid}.")
    settings = []
    for key, value in _dotted(grid):
        if value == []:
            raise BadInput(f"grid: {key} is an empty list. Give it at least one value.")
        if isinstance(value, str):
            settings.append(parse(f"{key}={value}", options))
        else:
            values = tuple(value) if isinstance(value, list) else (value,)
            name = key.lstrip("+")
            settings.append(Setting(name, values, key.removesuffix(name)))
    return settings


def _dotted(grid: Mapping[object, object]) -> Iterator[tuple[str, Any]]:
    for key, value in grid.items():
        if key in (*GROUPS, "precision") and isinstance(value, Mapping):
            yield from _dotted({f"{key}.{inner}": item for inner, item in value.items()})
        elif key in ("deck.count", "deck.fill") and isinstance(value, Mapping):
            yield from ((f"{key}.{card}", item) for card, item in value.items())
        else:
            yield str(key), value
