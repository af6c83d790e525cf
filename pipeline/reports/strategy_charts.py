"""A strategy for people: in words, and drawn over its facts."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from cardlab.pipeline.analysis.findings import Plot
from cardlab.pipeline.reports.style import COLOURS, GREY, clipped

Row = Mapping[str, Any]
MOST_CHARTS, MOST_BARS, MOST_LETTERED = 4, 30, 22
COUNTS = "no one two three four five six seven eight nine ten".split()


def situation(row: Row) -> str:
    facts = row["facts"].items()
    return ", ".join(f"{n.replace('_', ' ')} {v}" for n, v in facts if v != "") or "nothing seen"


def in_words(play: Mapping[str, float]) -> str:
    """`bet one time in three, else check`"""
    *rare, (usual, _) = sorted(play.items(), key=lambda pair: pair[1])
    parts = []
    for move, share in rare:
        near = Fraction(share).limit_denominator(10)
        times = f"{COUNTS[near.numerator]} time{'s' * (near.numerator > 1)} in {COUNTS[near.denominator]}"
        parts.append(
            f"{move} {times if near and abs(near - share) < 0.005 else f'{share:.0%} of the time'}"
        )
    return ", ".join([*parts, f"else {usual}" if rare else usual])


def plots(rows: Sequence[Row], of: str) -> Iterator[Plot]:
    """Over the two numbers that vary most, for the commonest values of the other facts."""
    moves = list(dict.fromkeys(move for row in rows for move in row["options"]))
    shapes: dict[object, list[Row]] = {}
    for row in rows:
        shapes.setdefault((row["seat"], row["line"], *row["facts"]), []).append(row)
    alike = max(shapes.values(), key=len, default=[])
    numbers = [
        n
        for n in (alike[0]["facts"] if alike else ())
        if all(type(r["facts"][n]) is int for r in alike)
    ]
    axes = sorted(numbers, key=lambda n: -len({row["facts"][n] for row in alike}))[:2]
    if len(axes) < 2 or len(alike) < MOST_BARS // 2:
        shown = [row for row in rows if row["reached"]][:MOST_BARS]
        caption = "The share of each move, in the first situations that best play reaches."
        size = (5, 1.1 + 0.42 * len(shown))
        yield from (
            [Plot(f"strategy{of}", caption, partial(_bars, shown, moves), size)] if shown else ()
        )
        return
    up, across = sorted(axes, key=numbers.index)
    slices: dict[str, dict[tuple[int, int], Row]] = {}
    for row in sorted(alike, key=lambda row: len(row["options"])):
        rest = situation({"facts": {n: v for n, v in row["facts"].items() if n not in axes}})
        slices.setdefault(rest, {})[row["facts"][up], row["facts"][across]] = row
    largest = sorted(slices, key=lambda rest: -len(slices[rest]))[:MOST_CHARTS]
    for rest in largest:
        where = f", with {rest}" * (len(alike[0]["facts"]) > 2)
        draw = partial(_chart, slices[rest], moves, across, up)
        caption = f"The best move by {up} and {across}{where}. Where moves tie, the first is shown."
        yield Plot(f"strategy{of}{where}", caption, draw, (5, 4.8))


def _colour(moves: Sequence[str], move: str) -> Any:
    return COLOURS[moves.index(move) % len(COLOURS)]


def _legend(figure: Any, moves: Sequence[str], used: set[str]) -> None:
    from matplotlib.patches import Patch

    patches = [Patch(color=_colour(moves, m), label=clipped(m, 14)) for m in moves if m in used]
    figure.legend(handles=patches[:12], loc="outside upper left", ncols=4)


def _chart(
    squares: Mapping[tuple[int, int], Row], moves: Sequence[str], across: str, up: str, figure: Any
) -> None:
    from matplotlib.colors import to_rgb

    ax, (ys, xs) = figure.subplots(), (sorted(set(side)) for side in zip(*squares, strict=True))
    image, used = np.ones((len(ys), len(xs), 3)), set()
    for (y, x), row in squares.items():
        used.add(move := max(row["play"], key=row["play"].get))
        image[ys.index(y), xs.index(x)] = to_rgb(_colour(moves, move))
        if max(len(xs), len(ys)) <= MOST_LETTERED:
            shared = sum(other[0] == move[0] for other in moves) > 1
            style = {"ha": "center", "va": "center", "color": "white", "fontsize": 8}
            ax.text(xs.index(x), ys.index(y), move[: 1 + shared].capitalize(), **style)
    ax.imshow(image, origin="lower", aspect="auto", interpolation="nearest")
    for axis, levels in ((ax.xaxis, xs), (ax.yaxis, ys)):
        step = 1 if len(levels) <= MOST_LETTERED else -(-len(levels) // 10)
        axis.set_ticks(range(0, len(levels), step), list(map(str, levels[::step])))
    ax.grid(False)
    ax.set(xlabel=across, ylabel=up)
    _legend(figure, moves, used)


def _bars(rows: Sequence[Row], moves: Sequence[str], figure: Any) -> None:
    ax = figure.subplots()
    for n, row in enumerate(rows):
        left = 0.0
        for move, share in row["play"].items():
            ax.barh(n, share, 0.35, left, color=_colour(moves, move))
            left += share
        ax.text(0, n - 0.25, clipped(f"Player {row['seat'] + 1}: {situation(row)}", 64), fontsize=8)
    ax.set(yticks=[], xlim=(0, 1), ylim=(len(rows) - 0.6, -0.8), xlabel="share of the time")
    ax.grid(False)
    _legend(figure, moves, {move for row in rows for move in row["play"]})


def values(by_cell: Mapping[str, float], figure: Any) -> None:
    ax = figure.subplots()
    ax.plot(
        list(by_cell.values()), [clipped(label, 28) for label in by_cell], "o", color=COLOURS[0]
    )
    ax.invert_yaxis()
    ax.set_xlabel("exact value")
    ax.locator_params("x", nbins=4)
    ax.grid(color=GREY, alpha=0.2)
