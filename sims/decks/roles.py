"""Which column is the copies, the name or the rank, and which ones hold tags."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cardlab.sims.decks.deck import as_numbers
from cardlab.sims.decks.listed import SPELLINGS, column_name, tidy
from cardlab.sims.errors import BadInput, nearest

KNOWN = {"name", "count", "rank", "suit", "colour", "kind", "type", "cost", "label", "title"}
KNOWN |= {"card name", "text"}
SURE = {
    "count": r"(item|card|deck)? ?(count|copies|quantity|qty|qnty)( in deck)?|"
    r"(number|num|no|nr|n)? ?(of )?(copies|cards)|in deck|multiplicity|how many",
    "name": r"(card|item)? ?(name|title|label)|card|nickname",
    "rank": r"(card)? ?rank",
}
MAYBE = {
    "count": r"num|number|no|nr|n|x|amount|amt|total|freq|frequency|repeat|repeats|times|",
    "rank": r"(card |face )?value|face|pips?|number|strength|power",
}
TAGS = r"tags?|keywords|traits|types|subtypes|icons|symbols|categories|colou?rs"
Rows = list[dict[str, Any]]


def _matches(pattern: str, column: str) -> bool:
    return bool(re.fullmatch(pattern, re.sub(r"[\W_]+", " ", column.casefold()).strip()))


def _values(rows: Rows, column: str) -> list[str]:
    return [text for row in rows if (text := tidy(row.get(column)))]


def columns_of(rows: Sequence[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def named_column(key: str, given: object, columns: Sequence[str]) -> str:
    for spelt in (lambda name: tidy(name).casefold(), column_name):
        for column in columns:
            if spelt(column) == spelt(given):
                return column
    raise BadInput(f"{key}: there is no column '{given}'. {nearest(given, columns)}")


def _column_for(role: str, columns: list[str], given: str | None) -> str | None:
    key = f"deck.{role}_column"
    if given:
        return None if given.casefold() == "none" else named_column(key, given, columns)
    found = [column for column in columns if column_name(column) == role]
    found = found or [column for column in columns if _matches(SURE[role], column)]
    if len(found) > 1 and role != "name":
        raise BadInput(
            f"The columns `{found[0]}` and `{found[1]}` could both be the {role}. "
            f"Choose one: '{key}={found[0]}'."
        )
    return next(iter(found), None)


def with_roles(rows: Rows, keys: Mapping[str, Any]) -> tuple[Rows, list[str], list[str]]:
    """The rows with `count`, `name` and `rank` columns, what was decided, and what is in doubt.

    A column that gives the name or the rank under another heading stays an attribute too.
    """
    columns = columns_of(rows)
    chosen = {role: _column_for(role, columns, keys[f"{role}_column"]) for role in SURE}
    kept = {
        column: f"{column} value" if column_name(column) in SURE else column
        for column in columns
        if column != chosen["count"] and chosen.get(column_name(column)) != column
    }
    cast = []
    for row in rows:
        card: dict[str, Any] = {}
        for column, value in row.items():
            card |= {role: value for role, source in chosen.items() if source == column}
            card |= {kept[column]: value} if column in kept else {}
        cast.append(card)
    words = {"count": "copies", "name": "names", "rank": "ranks"}
    said = [f"{words[role]} from `{c}`" for role, c in chosen.items() if c and c != "name"]
    open_ = [role for role in MAYBE if not chosen[role] and not keys[f"{role}_column"]]
    doubts = [
        f"`{column}` may be the {words[role]}, and was read as a plain number. "
        f"'deck.{role}_column={column}' says that it is, and deck.{role}_column=none that it is not."
        for role in open_
        for column in kept
        if _matches(MAYBE[role], column) and all(map(str.isdecimal, _values(rows, column)))
    ]
    return cast, said, doubts


def tag_columns(cards: Rows) -> list[str]:
    """Those with a few words between separators. A comma counts only under a heading for tags."""
    found = []
    for column in columns_of(cards):
        cells = _values(cards, column)
        separated = any(re.search("[;|,]" if _matches(TAGS, column) else "[;|]", c) for c in cells)
        short = all(len(part.split()) <= 3 and "." not in part
                    for cell in cells for part in re.split("[;|,]", cell))  # fmt: skip
        if separated and short and column not in (*SURE, *SPELLINGS, "kind"):
            found.append(column)
    return found


def number_columns(cards: Rows) -> list[str]:
    columns = (column for column in columns_of(cards) if column not in (*SURE, "kind"))
    return [c for c in columns if not isinstance(as_numbers([*_values(cards, c)])[0], str)]
