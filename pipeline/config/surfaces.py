"""Formulas that cardlab writes itself, for the cells of a grid."""

import itertools
import re
from collections.abc import Container, Iterator, Mapping, Sequence

from cardlab.pipeline.config.formulas import MAX_LENGTH, MAX_NAMES

Cells = Sequence[Mapping[str, object]]  # each one's keys, as a formula names them
SPLINE_TERMS = 5


def formula_name(key: str, cell: Mapping[str, object], outcomes: Container[str]) -> str | None:
    """The shortest name by which a formula knows the key, if there is one."""
    whole = re.sub(r"[^\w.]+", "_", key)
    short = whole.rpartition(".")[2]
    same = [
        name for name in cell if name.endswith(f".{short}") and name.startswith(("game", "deck"))
    ]
    names = [short, whole] if len(same) <= 1 else [whole]
    usable = (n for n in names if re.fullmatch(r"[A-Za-z][\w.]*", n) and n not in outcomes)
    return next((name for name in usable if name in cell), None)


def _levels(name: str, cells: Cells) -> int:
    return len({str(cell.get(name)) for cell in cells})


def _numbers(names: Sequence[str], cells: Cells) -> list[str]:
    return [name for name in names if all(type(cell.get(name)) in (int, float) for cell in cells)]


def _powers(names: Sequence[str], cells: Cells, most: int) -> list[str]:
    return [
        f"I({name}**{power})"
        for power in range(2, most + 1)
        for name in _numbers(names, cells)
        if _levels(name, cells) > power
    ]


def _pairs(names: Sequence[str]) -> list[str]:
    return [f"{one}:{other}" for one, other in itertools.combinations(names, 2)]


def quadratic(left: str, names: Sequence[str], cells: Cells) -> list[str]:
    """The fullest formula of second degree that leaves cells over to test it. None, if none does."""
    names = [name for name in names if all(name in cell for cell in cells)]
    squares = _powers(names, cells, 2)
    for terms in ([*names, *squares, *_pairs(_numbers(names, cells))], [*names, *squares], names):
        formula = f"{left} ~ {' + '.join(terms)}"
        if (
            0 < 2 * len(terms) <= len(cells)
            and len(formula) <= MAX_LENGTH
            and len(names) < MAX_NAMES
        ):
            return [formula]
    return []


def right_sides(names: Sequence[str], cells: Cells) -> Iterator[list[str]]:
    """Terms to try on these keys, the simplest first. The last gives each cell a term of its own."""
    numbers = _numbers(names, cells)
    positive = [n for n in numbers if min(float(str(cell[n])) for cell in cells) > 0]
    logarithms = [f"log({name})" if name in positive else name for name in names]
    yield list(names)
    yield logarithms
    yield [*names, *_powers(names, cells, 2)]
    yield [*names, *_pairs(names)]
    yield [*names, *_powers(names, cells, 2), *_pairs(names)]
    yield [*names, *_powers(names, cells, 3), *_pairs(names)]
    for size in (SPLINE_TERMS, 2 * SPLINE_TERMS):
        smooth = [name for name in numbers if _levels(name, cells) > size + 1]
        if smooth:
            yield [f"cr({name}, df={size})" if name in smooth else name for name in names]
    yield [" * ".join(f"C({name})" if name in numbers else name for name in names)]
