"""A database of cards gives a list its attributes, by name. Only the cards in use are kept."""

import csv
import itertools
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from cardlab.sims.decks.listed import MAX_ATTRIBUTES, column_name, tidy
from cardlab.sims.decks.roles import KNOWN
from cardlab.sims.decks.sheets import ERRORS, TITLE_ROWS, WORKBOOKS, csv_reader, workbook_rows
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.textfiles import read_text

MAX_BYTES, LONGEST = 200 * 2**20, 80  # a longer value is prose or an address
NAMES, NUMBERS = ("name", "card name", "title"), ("id", "passcode", "password", "code")
RESERVED = {"count", "kind", "rank", "section", "tags"}
TYPES = ("type", "types", "type_line", "type line")
Record = Mapping[str, Any]


def _from_json(content: object, name: str | None = None) -> Iterator[Record]:
    """A list of cards, or cards by name; either may lie under a key such as `data`."""
    if isinstance(content, list):
        for item in content:
            yield from _from_json(item, name)
    elif isinstance(content, dict):
        if any(column_name(key) in NAMES and isinstance(content[key], str) for key in content):
            yield from (
                _from_json(content["cards"])
                if isinstance(content.get("cards"), list)
                else [content]
            )
        elif name and not all(isinstance(value, list | dict) for value in content.values()):
            yield {"name": name, **content}
        else:
            for key, value in content.items():
                yield from _from_json(value, key)


def _records(path: Path, doubts: list[str]) -> Iterator[Record]:
    if path.suffix.lower() in WORKBOOKS:
        rows, more = workbook_rows(path, None, MAX_BYTES)
        doubts += more
        return _under_header(cells for _, cells in rows)
    text = read_text(path, MAX_BYTES, doubts=doubts)
    if path.suffix.lower() == ".json":
        return _from_json(json.loads(text))
    return _under_header(filter(any, csv_reader(text)))


def _under_header(rows: Iterator[list[str]]) -> Iterator[Record]:
    """Titles may stand above the header, which is the first row that has a column of names."""
    heads = (
        row for row in itertools.islice(rows, TITLE_ROWS) if set(map(column_name, row)) & {*NAMES}
    )
    if not (header := next(heads, None)):
        return iter([{}])
    return (dict(itertools.zip_longest(header, cells[: len(header)])) for cells in rows)


def _key(name: object) -> str:
    return tidy(name).casefold().replace("’", "'").lstrip("0")


def _printings(path: Path, wanted: set[str], doubts: list[str]) -> dict[str, list[Record]]:
    """By each wanted name, number or front face. Other names get an empty list."""
    found: dict[str, list[Record]] = {}
    naming: dict[tuple[str, ...], list[str]] = {}
    try:
        for record in _records(path, doubts):
            if (columns := tuple(record)) not in naming:
                naming[columns] = [
                    c for role in (*NAMES, *NUMBERS) for c in columns if column_name(c) == role
                ]
            if not naming[columns] or column_name(naming[columns][0]) not in NAMES:
                raise BadInput(
                    f"{path} has no column `name`. Head the column of the cards' names so."
                )
            name, *numbers = (record[column] for column in naming[columns])
            found.setdefault(tidy(name), [])
            for key in wanted.intersection(
                map(_key, {name, str(name).partition(" // ")[0], *numbers})
            ):
                found.setdefault(f"\0{key}", []).append({**record, naming[columns][0]: name})
    except (ValueError, RecursionError, csv.Error) as error:
        raise BadInput(f"{path} cannot be read: {error}. Export it again.") from None
    return found


def _readings(name: object) -> Iterator[tuple[str, str]]:
    """A key, and a value that the card must have: `Cast (red)`, `Cast - Red`, `AB1-002 Otter`."""
    yield _key(name), ""
    if found := re.fullmatch(r"(.+) \((.+)\)|(.+) - (.+)", tidy(name)):
        yield _key(found[1] or found[3]), found[2] or found[4]
    if found := re.fullmatch(r"(\w+-\w+) (.+)", tidy(name)):
        yield _key(found[2]), found[1]


def _printings_of(name: object, found: Mapping[str, list[Record]]) -> list[Record]:
    """Cards that share a name in the database keep the fuller one that the list gives them."""
    for key, value in _readings(name):
        records = found.get(f"\0{key}", [])
        if value:
            records = [one for one in records if _key(value) in map(_key, one.values())]
            records = [
                {c: name if column_name(c) in NAMES else v for c, v in one.items()}
                for one in records
            ]
        if records:
            return records
    return []


def _shared(printings: list[Record]) -> tuple[dict[str, str], set[str]]:
    """The short values on which all printings agree, and the other columns."""
    values: dict[str, set[str]] = {}
    for column, value in (pair for record in printings for pair in record.items() if pair[0]):
        is_words = isinstance(value, list) and not any(isinstance(v, list | dict) for v in value)
        text = ";".join(map(tidy, value)) if is_words else tidy(value)
        name = "name" if column_name(column) in NAMES else column_name(column)
        usable = (is_words or not isinstance(value, list | dict)) and (
            len(text) <= LONGEST or name == "name"
        )
        values.setdefault(name, set()).update([text] if usable and "://" not in text else ["", "?"])
    agreed = {column: next(iter(texts)) for column, texts in values.items() if len(texts) == 1}
    return agreed, set(values) - set(agreed)


def with_database(rows: list[dict[str, Any]], places: list[str], path: Path) -> list[str]:
    """Adds to each row the columns that it lacks. Returns what there is to say."""
    said: list[str] = []
    wanted = {key for row in rows for key, _ in _readings(row.get("name"))}
    found = _printings(path, wanted, said)
    known, left_out = [], set[str]()
    for row, place in zip(rows, places, strict=True):
        printings = _printings_of(row.get("name"), found)
        if not printings and str(row.get("count")) != "0":
            hint = nearest(row.get("name"), [name for name in found if name[:1] not in "\0"])
            raise BadInput(f"{place}: '{row.get('name')}' is not in {path.name}. {hint}")
        agreed, others = _shared(printings)
        for column in (column for column, value in agreed.items() if value in ERRORS):
            raise BadInput(
                f"{path} has the error {agreed[column]} for the {column} of {row.get('name')}. "
                "Mend its formula, or empty the cell."
            )
        known.append(agreed)
        left_out |= others if str(row.get("count")) != "0" else set()
    columns = dict.fromkeys(
        c for one in known for c, value in one.items() if value and c not in left_out
    )
    room = MAX_ATTRIBUTES - 1 - len({column for row in rows for column in row})
    useful = sorted(
        columns,
        key=lambda c: (
            c not in KNOWN and not re.search("type|cost|cmc|mana|colo|power", c),
            c.endswith("id"),
        ),
    )
    left_out |= set(useful[room:])
    for row, agreed in zip(rows, known, strict=True):
        own = set(map(column_name, row)) - {"name"}
        for column in (c for c in columns if c in agreed and c not in left_out):
            name = f"{column} value" if column in RESERVED else column
            row |= {} if name in own else {name: agreed[column]}
        kinds = [word for column in TYPES for word in re.findall(r"\w+", agreed.get(column, ""))]
        if len(kinds) > 1:  # so that a "Basic Land — Meadow" has the word "land"
            row["tags"] = ";".join([*filter(None, [row.get("tags")]), *kinds])
    if left_out:
        said.append(
            f"Left out of {path.name}, since they differ between printings, are long, or pass "
            f"{MAX_ATTRIBUTES} columns: {', '.join(sorted(left_out))}."
        )
    return said
