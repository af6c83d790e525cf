"""A table of cards, in CSV or a workbook, becomes one record for each row."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cardlab.sims.decks.listed import column_name, tidy
from cardlab.sims.decks.roles import KNOWN
from cardlab.sims.errors import BadInput, first_line, nearest
from cardlab.sims.textfiles import MAX_BYTES, MAX_VALUES, read_bytes

Row = tuple[int, list[str]]
END = "\x03"  # a last line, which only an open quote can swallow
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
ERRORS = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"}
TITLE_ROWS = 10  # the header is among the first of these
SAMPLE = 100_000  # characters, from which the separator is judged
UNREAD = "empty, or holds an error such as #N/A, or a formula whose value was not saved"
MOSTLY_FULL, MOST_NAMED = 0.25, 8  # the share of a column that may be empty
NAME_THEM = "name the columns: 'deck.header=[rank,suit]'"


@dataclass
class SheetRows:
    """What a file lists. `places` name the rows in messages, and `doubts` are for the user."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    maybe_aside: list[int] = field(default_factory=list)  # rows that may be a sideboard

    def add(self, row: dict[str, object], place: str) -> None:
        self.rows.append(row)
        self.places.append(place)


def csv_reader(text: str) -> Iterator[list[str]]:
    """Split by the separator that a first line `sep=;` names, or else that fits the first rows best."""
    if hint := re.match(r'"?sep=(.)"?(?=\n)', text, re.I):
        return _split(text[hint.end() :], hint[1])
    return _split(text, max(",;\t|", key=lambda one: _fit(list(_split(text[:SAMPLE], one)))))


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def csv_rows(path: Path, text: str) -> list[Row]:
    """The rows that hold something."""
    rows: list[Row] = []
    try:
        rows.extend(
            row for row in enumerate(csv_reader(f"{text}\n{END}"), 1) if any(map(tidy, row[1]))
        )
    except csv.Error as error:
        line = rows[-1][0] + 1 if rows else 1
        raise BadInput(
            f"{path}, row {line} cannot be read: {error}. Save it again as CSV."
        ) from None
    line, last = rows.pop()
    if last != [END]:
        raise BadInput(f"{path}: a quote that opens in row {line} is not closed. Close it.")
    return [(line, [tidy(cell) for cell in cells]) for line, cells in rows]


def _fit(rows: list[list[str]]) -> tuple[bool, float, int]:
    """The right separator splits the header, and leaves the other rows as wide."""
    rows = [row for row in rows if any(map(tidy, row)) and not row[0].startswith("# ")]
    headed = any(len(row) > 1 and KNOWN & set(map(column_name, row)) for row in rows[:TITLE_ROWS])
    split = sum(len(row) > 1 for row in rows) / max(len(rows), 1)
    return headed, split, sum(map(len, rows))


def workbook_rows(
    path: Path, sheet: str | None, max_bytes: int = MAX_BYTES
) -> tuple[list[Row], list[str]]:
    """One sheet's rows, and any doubt about which sheet is meant."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path, max_bytes)))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    except CalamineError as error:
        raise BadInput(f"{path} is not a workbook: {first_line(error)}. Save it again.") from None
    filled = [name for name, one in sheets.items() if one.height]
    named = [name for name in filled if not sheet or tidy(name).casefold() == sheet.casefold()]
    if not named:
        fix = nearest(sheet, filled) if sheet and filled else "Add the cards."
        raise BadInput(f"{path} has no sheet {f'{sheet!r} ' if sheet else ''}with cards. {fix}")
    hidden = {one.name for one in book.sheets_metadata if one.visible != SheetVisibleEnum.Visible}
    named.sort(key=lambda n: (n in hidden, not _has_header(sheets[n].to_python(nrows=TITLE_ROWS))))
    chosen = sheets[named[0]]
    if chosen.total_height * chosen.total_width > (most := max(MAX_VALUES, max_bytes // 10)):
        raise BadInput(f"{path} has more than {most:,} cells, which is the limit.")
    rows = [[tidy(cell) for cell in row] for row in chosen.to_python(skip_empty_area=False)]
    _fill_merged(rows, chosen.merged_cell_ranges or [])
    numbered = [row for row in enumerate(rows, 1) if any(row[1])]
    doubts = _gaps(path, numbered, knows_merges=chosen.merged_cell_ranges is not None)
    if named[1:]:
        doubts.append(
            f"Only the sheet `{named[0]}` was read. deck.sheet can name: {', '.join(named[1:])}."
        )
    return numbered, doubts


def _gaps(path: Path, rows: list[Row], knows_merges: bool) -> list[str]:
    """The empty cells of columns that are otherwise full. The reader gives nothing else for an error."""
    first = next((n for n, (_, row) in enumerate(rows[:TITLE_ROWS]) if _has_header([row])), 0)
    (_, header), *body = rows[first:] or [(0, [])]
    found = []
    for column, name in enumerate(header):
        empty = [f"{_letters(column)}{number}" for number, row in body if not row[column]]
        is_full = len(empty) <= max(1, len(body) * MOSTLY_FULL) or not knows_merges
        if name and empty and is_full and len(empty) < len(body):
            cells = ", ".join(empty[:MOST_NAMED]) + (" and more" if empty[MOST_NAMED:] else "")
            merged = "" if knows_merges else " In .ods a merged cell counts for its first row only."
            found.append(
                f"{path.name}: `{name}` has nothing in {cells}. Such a cell is {UNREAD}.{merged}"
            )
    return found


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _fill_merged(rows: list[list[str]], ranges: Any) -> None:
    """Below the header, a merged cell's value holds for all that it covers."""
    header = next((n for n, row in enumerate(rows[:TITLE_ROWS]) if _has_header([row])), 0)
    for (top, left), (bottom, right) in ranges:
        if header < top < len(rows) and left < len(rows[top]):
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])


def _has_header(rows: list[list[Any]]) -> bool:
    return any(KNOWN & set(map(column_name, row)) for row in rows)


def table_records(path: Path, rows: list[Row], keys: Mapping[str, Any]) -> SheetRows:
    found = SheetRows()
    if keys["header"]:
        header, body = [tidy(name) for name in keys["header"]], rows
    else:
        spoken = [row for row in rows if not row[1][0].startswith("# ") or _names_columns(row)]
        if len(rows) < 2 or not spoken:
            raise BadInput(f"{path} needs a row of column names, and then a row for each card.")
        line, header = _header_row(path, spoken)
        body = [row for row in rows if row[0] > line]
        found.doubts += _check_header(f"{path}, row {line}", header, body)
    for line, cells in body:
        place = f"{path}, row {line}"
        if list(map(column_name, cells)) == list(map(column_name, header)):
            continue  # the header again, from joining two sheets
        for error in ERRORS.intersection(cells):
            raise BadInput(f"{place} has the error {error}. Mend its formula, or empty the cell.")
        if cells[0].startswith("#") and _is_comment(line, cells, header, keys["comments"], found):
            continue
        _check_row(place, cells, header)
        found.add({name: cell for name, cell in zip(header, cells, strict=False) if name}, place)
    return found


def _names_columns(row: Row) -> bool:
    return len(row[1]) > 1 and bool(KNOWN & set(map(column_name, row[1])))


def _is_comment(
    line: int, cells: list[str], header: list[str], all_: bool, found: SheetRows
) -> bool:
    """A row that starts with # and fills the columns is a card, unless the user says otherwise."""
    named = sum(map(bool, header))
    fills = len(header) >= len(cells) >= named and sum(map(bool, cells)) >= min(2, named)
    if all_ or (cells[0].startswith("# ") and not fills):
        return True
    if not any("deck.comments" in doubt for doubt in found.doubts):
        found.doubts.append(
            f"Row {line} ('{cells[0]}') was read as a card. If rows that start with # are "
            "comments, add deck.comments=true."
        )
    return False


def _check_header(place: str, header: list[str], body: list[Row]) -> list[str]:
    names = [name.casefold() for name in header]
    known = bool(KNOWN & set(map(column_name, header)))
    for column, name in enumerate(names):
        below = {cells[column].casefold() for _, cells in body if column < len(cells)}
        if name and (names.count(name) > 1 or name.isdecimal() or (name in below and not known)):
            raise BadInput(
                f"{place}: '{name}' cannot be a column name here. Add a header row that names "
                f"each column once, such as name,colour,count, or {NAME_THEM}."
            )
    return [] if known else [f"{place} was read as the header. If it is a card, {NAME_THEM}."]


def _check_row(place: str, cells: list[str], header: list[str]) -> None:
    for column, cell in enumerate(cells):
        if cell and (column >= len(header) or not header[column]):
            raise BadInput(
                f"{place} has '{cell}' in column {column + 1}, which has no name. "
                "Name the column, or put quotes round a value that holds the separator."
            )
    first = next(filter(None, cells))
    cut_short = len(cells) < len([n for n in header if n and column_name(n) != "count"])
    if cut_short or re.fullmatch(r"(grand |sub)?totals?:?|sum", first, re.I):
        raise BadInput(
            f"{place} ('{first}') may be a card, a note or a total. Remove it, "
            "or give it a cell, even an empty one, for every column."
        )


def _header_row(path: Path, rows: list[Row]) -> Row:
    """Titles above the table fill fewer cells than its header does."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
    for index, row in enumerate(rows[:TITLE_ROWS]):
        widest = filled[index] >= max(min(2, max(filled)), *filled[: index + 1])
        if widest and KNOWN & set(map(column_name, row[1])):
            return row
    start = next(i for i, count in enumerate(filled) if count >= min(2, max(filled)))
    if filled[start] < max(filled):
        raise BadInput(
            f"{path}, row {rows[start][0]} may be a title or the column names. "
            "Remove the title, or give every column a name."
        )
    if max(filled) == 1:
        raise BadInput(
            f"{path}, row {rows[0][0]} may be a title, a column name or a card. "
            "Head the one column `name` or `rank`, or add 'deck.header=[name]'."
        )
    return rows[start]
