"""Writing files so that a crash leaves the old one whole, and text so that it stays text."""

import csv
import io
import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


@contextmanager
def replacing(path: Path, only_if_new: bool = False) -> Iterator[Path]:
    """A spare path to write to. It takes the place of `path` only if all goes well."""
    spare = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
    try:
        yield spare
        if only_if_new:
            with suppress(OSError):  # someone was quicker, or the disk has no hard links
                os.link(spare, path)
        if not (only_if_new and path.exists()):
            os.replace(spare, path)
    finally:
        with suppress(OSError):
            spare.unlink()


def inert(value: object) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([inert(value) for value in row] for row in [columns, *rows])
    return text.getvalue()
