"""A strategy for people: in words, and drawn over its facts."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.findings import Plot
from cardlab.pipeline.reports.style import COLOURS, GREY, clipped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = Mapping[str, Any]
MOST_CHARTS, MOST_BARS, MOST_LETTERED, MOST_ACROSS = 4, 30, 22, 13
Squares = dict[tuple[int, int], Row]
WIDTH = 4.2  # inches, so that the words can be read on a phone
COUNTS = "no one two three four five six seven eight nine ten".split()


def _listed(facts: Mapping[str, object]) -> str:
    starts = {"cards": "holding", "so_far": "after"}
    told = (f"{starts.get(n, n.replace('_', ' '))} {v}" for n, v in facts.items() if v != "")
    return ", ".join(told)


def words_of(row: Row) -> Mapping[str, object]:
    return row.get("words", row["facts"])  # A solution of format 1 has only the facts.


def example(row: Row) -> str:
    return _listed(row.get("example", {}))


def situation(row: Row) -> str:
    return _listed(words_of(row)) or "nothing seen"


def move_in_words(move: str) -> str:
    """A bare number would run into the share that follows it."""
    return f"pick {move}" if move.lstrip("-")[:1].isdigit() else move


def in_words(play: Mapping[str, float]) -> str:
    """`bet one time in three, else check`"""
    *rare, (usual, _) = sorted(play.items(), key=lambda pair: pair[1])
    parts = []
    for move, share in rare:
        near = Fraction(share).limit_denominator(10)
        often = f"{share:.0%} of the time" if share >= 0.005 else f"{100 * share:.1g}% of the time"
        if near and abs(near - share) < 0.005:
            times = "time" if near.numerator == 1 else "times"
            often = f"{COUNTS[near.numerator]} {times} in {COUNTS[near.denominator]}"
        named = move_in_words(move)
        parts.append(f"{named} {often}" if named == move else f"{named} ({often})")
    return ", ".join([*parts, f"else {move_in_words(usual)}" if rare else usual])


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
        if shown := [row for row in rows if row["reached"]][:MOST_BARS]:
            caption = "The share of each move, in the first situations that best play reaches."
            size = (WIDTH, 1.4 + 0.45 * len(shown))
            yield Plot(f"strategy{of}", caption, partial(_bars, shown, moves), size)
        return
    up, across = sorted(axes, key=numbers.index)
    slices: dict[str, Squares] = {}
    for row in sorted(alike, key=lambda row: (len(row["options"]), row.get("visits", 0))):
        rest = _listed({n: v for n, v in row["facts"].items() if n not in axes})
        slices.setdefault(rest, {})[row["facts"][up], row["facts"][across]] = row
    for rest in sorted(slices, key=lambda rest: -len(slices[rest]))[:MOST_CHARTS]:
        chart = Chart(slices[rest], (up, across), moves)
        caption = f"{chart.title}. Where moves tie, the first is shown."
        if any(len(row["options"]) < len(chart.options) for row in alike):
            caption += " Where fewer moves are allowed, see the table."
        if any(map(example, chart.squares.values())):
            caption += " Where the cards seen matter too, the commonest case is shown."
        name = f"strategy{of}, with {rest}" if rest else f"strategy{of}"
        yield Plot(name, caption, chart.draw, (WIDTH, 4.8))


def _colour(moves: Sequence[str], move: str) -> Any:
    return COLOURS[moves.index(move) % len(COLOURS)]


def _legend(figure: Figure, moves: Sequence[str], used: set[str]) -> None:
    from matplotlib.patches import Patch

    patches = [Patch(color=_colour(moves, m), label=clipped(m, 14)) for m in moves if m in used]
    figure.legend(handles=patches[:12], loc="outside lower left", ncols=4)


@dataclass(frozen=True)
class Chart:
    """The best move over two facts, the first upwards."""

    squares: Squares
    facts: tuple[str, str]
    moves: Sequence[str]

    @property
    def options(self) -> set[str]:
        return {move for row in self.squares.values() for move in row["options"]}

    def axis(self, side: int) -> tuple[str, dict[int, str]]:
        """Its name, and the text of each level: the game's own words where it has them."""
        rows = {place[side]: row for place, row in sorted(self.squares.items())}
        for name in words_of(next(iter(rows.values()))):
            texts = {level: str(words_of(row).get(name)) for level, row in rows.items()}
            pairs = ((texts[p[side]], words_of(r).get(name)) for p, r in self.squares.items())
            if len(set(texts.values())) == len(rows) > 1 and all(a == str(b) for a, b in pairs):
                return name, texts
        return self.facts[side], {level: str(level) for level in rows}

    @property
    def title(self) -> str:
        names, row = [self.axis(side)[0] for side in (0, 1)], next(iter(self.squares.values()))
        rest = _listed({n: v for n, v in words_of(row).items() if n not in names})
        by = " and ".join(names).replace("_", " ")
        return f"The best move by {by}, with {rest}" if rest else f"The best move by {by}"

    def draw(self, figure: Any) -> None:
        from matplotlib.colors import to_rgb

        ax, (up, ys), (across, xs) = figure.subplots(), self.axis(0), self.axis(1)
        ys, xs = dict(sorted(ys.items())), dict(sorted(xs.items()))
        image, used = np.ones((len(ys), len(xs), 3)), set()
        for (y, x), row in self.squares.items():
            used.add(move := max(row["play"], key=row["play"].get))
            down, right = list(ys).index(y), list(xs).index(x)
            image[down, right] = to_rgb(_colour(self.moves, move))
            if max(len(xs), len(ys)) <= MOST_LETTERED:
                shared = sum(other[0] == move[0] for other in self.moves) > 1
                style = {"ha": "center", "va": "center", "color": "white", "fontsize": 9}
                ax.text(right, down, move[: 1 + shared].capitalize(), **style)
        ax.imshow(image, origin="lower", aspect="auto", interpolation="nearest")
        for axis, texts, most in ((ax.xaxis, xs, MOST_ACROSS), (ax.yaxis, ys, MOST_LETTERED)):
            step = 1 if len(texts) <= most else -(-len(texts) // 10)
            axis.set_ticks(range(0, len(texts), step), list(texts.values())[::step])
        ax.grid(False)
        ax.set(xlabel=across.replace("_", " "), ylabel=up.replace("_", " "))
        ax.set_title(textwrap.fill(self.title, 36))
        _legend(figure, self.moves, used)


def _bars(rows: Sequence[Row], moves: Sequence[str], figure: Figure) -> None:
    ax = figure.subplots()
    for n, row in enumerate(rows):
        left = 0.0
        for move, share in row["play"].items():
            ax.barh(n, share, 0.35, left, color=_colour(moves, move))
            left += share
        ax.text(0, n - 0.25, clipped(f"P{row['seat'] + 1} {situation(row)}", 62), fontsize=8.5)
    ax.set(yticks=[], xlim=(0, 1), ylim=(len(rows) - 0.6, -0.8), xlabel="share of the time")
    ax.grid(False)
    ax.set_title("The best play in each situation")
    _legend(figure, moves, {move for row in rows for move in row["play"]})


def values(by_cell: Mapping[str, float], figure: Figure) -> None:
    ax = figure.subplots()
    ax.plot(
        list(by_cell.values()), [clipped(label, 28) for label in by_cell], "o", color=COLOURS[0]
    )
    ax.invert_yaxis()
    ax.set(xlabel="exact value", title="The first seat's value")
    ax.locator_params("x", nbins=4)
    ax.grid(color=GREY, alpha=0.2)
