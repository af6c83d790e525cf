"""A deck's cards and its relation matrices. Nothing in them depends on telling colours apart."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from cardlab.pipeline.analysis.findings import Plot
from cardlab.pipeline.reports.charts import panels
from cardlab.pipeline.reports.style import COLOURS, GREY, clipped
from cardlab.sims.decks.deck import Deck
from cardlab.sims.decks.face import Face

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SUITS = {"spades": "♠", "hearts": "♡", "clubs": "♣", "diamonds": "♢"}
SHAPES = {"circle": "o", "square": "s", "triangle": "^", "star": "*", "cross": "P", "hexagon": "h"}
FILLS = {"filled": "full", "partial": "left", "hollow": "none"}
INKS = {
    "red": COLOURS[1],
    "green": COLOURS[2],
    "blue": COLOURS[0],
    "purple": COLOURS[3],
    "orange": COLOURS[4],
}
MOST_RELATIONS, MOST_NAMES = 6, 64


def deck_plots(deck: Deck) -> list[Plot]:
    copies = Counter(face.name for face in deck.faces)
    faces = list({face.name: face for face in deck.faces}.values())
    if deck.keys["type"] == "ranked":
        suits = {
            suit: n for n, suit in enumerate(dict.fromkeys(f.attributes.get("suit") for f in faces))
        }
        faces.sort(key=lambda face: suits[face.attributes.get("suit")])
    across = deck.keys.get("ranks", 0) if deck.keys["type"] == "ranked" else 9
    across = (
        across
        if 6 <= across <= 20 and len(faces) < 12 * across
        else max(9, math.ceil(1.2 * len(faces) ** 0.5))
    )
    size = (0.8 * across, 0.4 + 1.1 * math.ceil(len(faces) / across))
    relations = list(deck.rules)[:MOST_RELATIONS]
    wide = min(len(relations), 3)
    square = (6.2 * wide, 6.3 * math.ceil(len(relations) / wide))
    return [
        Plot(
            "cards",
            f"The cards of {deck.name}.",
            partial(_cards, deck, faces, copies, across),
            size,
        ),
        Plot(
            "relations",
            "Black marks two cards that go together.",
            partial(_matrices, deck, relations, wide),
            square,
        ),
    ]


def _cards(
    deck: Deck, faces: list[Face], copies: Counter[str], across: int, figure: Figure
) -> None:
    from matplotlib.patches import FancyBboxPatch

    ax = figure.subplots()
    ax.set(xlim=(0, across), ylim=(math.ceil(len(faces) / across), 0))
    ax.set_title(f"{clipped(deck.name)}: {len(deck)} cards")
    ax.axis("off")
    for n, face in enumerate(faces):
        y, x = divmod(n, across)
        ax.add_patch(
            FancyBboxPatch(
                (x + 0.1, y + 0.09), 0.8, 0.82, boxstyle="round,pad=0.04", fc="white", ec=GREY
            )
        )
        _face(ax, face, x + 0.5, y)
        if copies[face.name] > 1:
            ax.text(x + 0.9, y + 0.09, f"×{copies[face.name]}", ha="right", va="top", fontsize=7)


def _face(ax: Axes, face: Face, x: float, y: float) -> None:
    """What can be drawn is drawn, and every option is written too."""
    values = list(face.attributes.values())
    words = {value.casefold() for value in values}
    ink = next((INKS[word] for word in INKS if word in words), "black")
    suit = face.attributes.get("suit", "")
    if (
        "rank" in face.attributes
        and not face.joker
        and set(face.attributes) <= {"rank", "suit", "colour"}
    ):
        mark = SUITS.get(suit.casefold())
        ax.text(
            x, y + 0.38, face.attributes["rank"], ha="center", va="center", fontsize=15, color=ink
        )
        ax.text(
            x,
            y + 0.7,
            mark or clipped(suit, 9),
            ha="center",
            va="center",
            fontsize=15 if mark else 7,
            color=ink,
        )
        return
    shape = next((SHAPES[word] for word in SHAPES if word in words), None)
    fill = next((FILLS[word] for word in FILLS if word in words), "full")
    drawn = bool(shape or words & {*FILLS, *INKS})
    if drawn:
        ax.plot(
            x,
            y + 0.3,
            marker=shape or "d",
            fillstyle=fill,
            color=ink,
            markersize=15 if shape else 11,
        )
    lines = (
        values
        if face.name == "-".join(values)
        else [face.name, *(v for v in values if v != face.name)]
    )
    text = "\n".join(clipped(line, 11) for line in lines[: 4 if drawn else 6])
    ax.text(
        x,
        y + (0.68 if drawn else 0.53),
        text,
        ha="center",
        va="center",
        fontsize=6.5,
        linespacing=1.05,
    )


def _matrices(deck: Deck, relations: list[str], wide: int, figure: Figure) -> None:
    by_kind = deck.ordered and len({face.kind for face in deck.faces}) > 1
    runs, start = [], 0
    for name, group in itertools.groupby(
        face.kind if by_kind else face.name for face in deck.faces
    ):
        size = len(list(group))
        runs.append((start + (size - 1) / 2, clipped(name, 24)))
        start += size
    places, names = zip(*runs[:: math.ceil(len(runs) / MOST_NAMES)], strict=True)
    for ax, name in zip(panels(figure, len(relations), wide), relations, strict=True):
        ax.imshow(deck.related(name), cmap="Greys", vmin=0, vmax=1, interpolation="antialiased")
        ax.set_title(f"{clipped(name)}: black pairs go together ({deck.connection(name):.1%})")
        font = 9 if len(names) <= 20 else 5.5
        ax.set_xticks(places, names, rotation=90 * (max(map(len, names)) > 2), fontsize=font)
        ax.set_yticks(places, names, fontsize=font)
        ax.grid(False)
        ax.spines[:].set_visible(True)
