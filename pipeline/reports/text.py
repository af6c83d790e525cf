"""Plain tables for the terminal."""

import re
from collections.abc import Sequence


def table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Columns of numbers are set to the right."""
    lines = [list(columns), *map(list, rows)]
    for n in range(len(columns)):
        width = max(len(line[n]) for line in lines)
        numeric = all(re.fullmatch(r"[-+\d][-+\d,.e%± ?]*|exact|none|", row[n]) for row in rows)
        for line in lines:
            line[n] = line[n].rjust(width) if numeric else line[n].ljust(width)
    return ["  ".join(line).rstrip() for line in lines]
