"""Names that MLflow can hold. It refuses brackets, commas, `=` and `+`, and a database may fold case."""

import re
from collections.abc import Iterable

MOST_LETTERS = 80


def spelled(text: str) -> str:
    """Its letters and digits, in any alphabet. A sign before a number becomes a word."""
    text = re.sub(r"(?<![\w)])\+(?=\d)", " plus ", text.replace("~", "on"))
    text = re.sub(r"(?<![\w)])[-−](?=\d)", " minus ", text)
    return re.sub(r"[\W_]+", "_", text).strip("_")[:MOST_LETTERS] or "unnamed"


def spelled_key(key: str) -> str:
    return re.sub(r"[^\w. -]", "_", key)[: 3 * MOST_LETTERS]


def distinct(names: Iterable[str]) -> list[str]:
    """The same names, with a number after each one that an earlier one has taken."""
    taken: set[str] = set()
    found = []
    for name in names:
        free, number = name, 1
        while free.casefold() in taken:
            number += 1
            free = f"{name}_{number}"
        taken.add(free.casefold())
        found.append(free)
    return found
