"""The cells that Calamine reads as empty ones: those with an error, and in ods the merged."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

Place = tuple[int, int, str]  # a row and a column, from 0, and the error
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"


def error_cells(suffix: str, data: bytes, sheet: str) -> Iterator[Place]:
    return {".xls": _in_xls, ".ods": _in_ods}.get(suffix, _in_xlsx)(data, sheet)


def _in_xlsx(data: bytes, sheet: str) -> Iterator[Place]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # of styles
        cells = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)[sheet]
        cells.reset_dimensions()  # a file may claim a million rows
        for cell in (cell for row in cells for cell in row if cell.data_type == "e"):
            yield cell.row - 1, cell.column - 1, cell.value


def _in_xls(data: bytes, sheet: str) -> Iterator[Place]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO())
    for row, cells in enumerate(book.sheet_by_name(sheet).get_rows()):
        for column, cell in enumerate(cells):
            if cell.ctype == xlrd.XL_CELL_ERROR:
                yield row, column, xlrd.error_text_from_code.get(cell.value, "")


def _in_ods(data: bytes, sheet: str) -> Iterator[Place]:
    for row, column, cell in _ods_cells(data, sheet):
        if cell.get(f"{CALC}value-type") == "error":
            yield row, column, "".join(cell.itertext())


def merged_in_ods(data: bytes, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and the last cell of each range."""
    for row, column, cell in _ods_cells(data, sheet):
        down, across = (
            int(cell.get(f"{TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns")
        )
        if down * across > 1:
            yield (row, column), (row + down - 1, column + across - 1)


def _ods_cells(data: bytes, sheet: str) -> Iterator[tuple[int, int, Any]]:
    from defusedxml import ElementTree

    content = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(data)).read("content.xml"))
    table = next(one for one in content.iter(f"{TABLE}table") if one.get(f"{TABLE}name") == sheet)
    row = 0
    for cells in table.iter(f"{TABLE}table-row"):
        column = 0
        for cell in cells:
            yield row, column, cell
            column += int(cell.get(f"{TABLE}number-columns-repeated", 1))
        row += int(cells.get(f"{TABLE}number-rows-repeated", 1))
