"""A user's deck file, YAML or CSV, becomes deck keys that hold the cards themselves."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from cardlab.sims.decks.listed import clean_cards, column_name, tidy
from cardlab.sims.errors import BadInput
from cardlab.sims.textfiles import AllText, parse_yaml, read_text

TABLES = (".csv", ".tsv", ".txt")
SUFFIXES = (".yaml", ".yml", ".xlsx", ".xls", ".ods", *TABLES)
_KNOWN = {"name", "count", "rank", "suit", "colour", "kind"}
Row = tuple[int, list[str]]


def read_deck_file(path: Path) -> dict[str, Any]:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return {"name": path.stem, "cards": read_cards(path)}
    content = parse_yaml(read_text(path), path, AllText)
    keys = {str(key).strip().casefold(): value for key, value in content.items()}
    if not keys:
        raise BadInput(f"{path} is empty. Give it `cards:`, or keys such as `ranks: 8`.")
    if isinstance(keys.get("cards"), str):
        keys["cards"] = read_cards(path.parent / keys["cards"])
    return keys | {"name": keys.get("name") or path.stem}


def read_cards(path: Path) -> list[dict[str, Any]]:
    rows = _rows(path)
    if len(rows) < 2:
        raise BadInput(f"{path} needs a row of column names, and then a row for each card.")
    start = _header_row(path, rows)
    line, header = rows[start][0], [column_name(cell) for cell in rows[start][1]]
    for name in header:
        if name and (header.count(name) > 1 or name.isdecimal()):
            raise BadInput(
                f"{path}, row {line}: '{name}' cannot be a column name here. The first row of "
                "the table names each column once, in words, such as name,colour,count."
            )
    cards, places = [], []
    for line, cells in rows[start + 1 :]:
        place = f"{path}, row {line}"
        if [column_name(cell) for cell in cells] == header:
            continue  # the header again, from joining two sheets
        for column, cell in enumerate(cells):
            if cell and (column >= len(header) or not header[column]):
                raise BadInput(
                    f"{place} has '{cell}' in column {column + 1}, which has no name. "
                    "Name the column, or put quotes round a value that holds the separator."
                )
        first = next(filter(None, cells))
        cut_short = len(cells) < len([n for n in header if n and n != "count"])
        if cut_short or re.fullmatch(r"(grand |sub)?totals?:?|sum", first, re.I):
            raise BadInput(
                f"{place} ('{first}') may be a card, a note or a total. Remove it, "
                "or give it a cell, even an empty one, for every column."
            )
        cards.append({name: cell for name, cell in zip(header, cells, strict=False) if name})
        places.append(place)
    return clean_cards(cards, places)


def _rows(path: Path) -> list[Row]:
    """The rows that hold something, split by the separator that most of them use."""
    text = read_text(path)
    hint = re.match(r'"?sep=(.)"?\n', text, re.I)
    readings, fault = [], None
    for separator in hint[1] if hint else ",;\t|":
        source = io.StringIO("\n" + text[hint.end() :] if hint else text)
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, row) for row in reader]
        except csv.Error as error:
            fault = f"{path}, row {reader.line_num} cannot be read: {error}."
            continue
        readings.append(
            [row for row in rows if any(map(tidy, row[1])) and not row[1][0].startswith("# ")]
        )
    if not readings:
        raise BadInput(f"{fault} Save it again as CSV.")
    best = max(
        readings, key=lambda rows: (sum(len(c) > 1 for _, c in rows), sum(len(c) for _, c in rows))
    )
    for line, cells in best:
        if any(cell.count("\n") > 1 or cell.endswith("\n") for cell in cells):
            raise BadInput(f"{path}: a quote that opens before row {line} is not closed. Close it.")
    return [(line, [tidy(cell) for cell in cells]) for line, cells in best]


def _header_row(path: Path, rows: list[Row]) -> int:
    """Titles above the table fill fewer cells than its header does."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
    for index, (_, cells) in enumerate(rows[:10]):
        named = _KNOWN & {column_name(cell) for cell in cells}
        if (
            named
            and filled[index] >= min(2, max(filled))
            and filled[index] >= max(filled[: index + 1])
        ):
            return index
    start = next(i for i, count in enumerate(filled) if count >= min(2, max(filled)))
    if filled[start] < max(filled):
        raise BadInput(
            f"{path}, row {rows[start][0]} may be a title or the column names. "
            "Remove the title, or give every column a name."
        )
    if max(filled) == 1:
        raise BadInput(
            f"{path}, row {rows[0][0]} may be a title, a column name or a card. "
            "Head the one column `name` or `rank`."
        )
    return start
