"""One card's face, drawn in millimetres from its lower left corner. No meaning rests on colour."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from cardlab.sims.decks.deck import Deck
from cardlab.sims.decks.face import Face
from cardlab.sims.errors import BadInput

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH, HEIGHT, POINT = 63.0, 88.0, 25.4 / 72
INK, GROUND, NEUTRAL = "#1a1a1a", "#ddd8cc", "#555555"
COLOURS = ("#c8102e", "#14803c", "#1f5fbf", "#d9a400", "#7b3294", "#e66a00", "#0e9aa7", "#7a4a21")
PICTURES = "♥♣❄☀☾✿☂☕"
HATCHES = ("full", "half", "", "---", "...", "+++", "///", "ooo")
SUITS = {"spades": "♠", "hearts": "♥", "clubs": "♣", "diamonds": "♦"}
MORE_SUITS = "★●▲■✚☾✿⚑"


def _cross() -> Path:
    arm = np.array([(1, -0.36), (1, 0.36), (0.36, 0.36)])
    corners = [Affine2D().rotate_deg(90 * turn).transform(arm) for turn in range(4)]
    return Path(np.concatenate([*corners, arm[:1]]), closed=True)


SQUARE = Path.unit_rectangle().transformed(Affine2D().translate(-0.5, -0.5).scale(1.7))
SHAPES = (
    Path.unit_circle(),
    SQUARE,
    Path.unit_regular_polygon(3).transformed(Affine2D().scale(1.15).translate(0, -0.25)),
    Path.unit_regular_star(5, 0.5).transformed(Affine2D().scale(1.1)),
    _cross(),
    Path.unit_regular_polygon(6),
    Path.unit_regular_polygon(4).transformed(Affine2D().scale(0.7, 1.1)),
    Path.wedge(0, 180).transformed(Affine2D().translate(0, -0.45)),
)


@cache
def _width(text: str, bold: bool) -> float:
    """At a size of one point."""
    font = FontProperties(size=100, weight="bold" if bold else "normal")
    return float(text_to_path.get_text_width_height_descent(text, font, False)[0]) * POINT / 100


def _wrapped(text: str, room: float, bold: bool) -> Iterator[str]:
    line = ""
    for word in text.split():
        if line and _width(f"{line} {word}", bold) > room:
            yield line
            line = ""
        line = f"{line} {word}".strip()
        while _width(line, bold) > room:
            cut = max(1, int(0.9 * len(line) * room / _width(line, bold)))
            yield line[:cut]
            line = line[cut:]
    yield line


class Pen:
    """Draws on one card of a page."""

    def __init__(self, ax: "Axes", x: float, y: float) -> None:
        self.ax, self.place = ax, Affine2D().translate(x, y) + ax.transData

    def text(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        style = {"ha": "center", "va": "center", "color": INK, **style}
        self.ax.text(x, y, text, fontsize=size, transform=self.place, parse_math=False, **style)

    def panel(self, left: float, colour: str) -> None:
        size = (WIDTH - left - 6, HEIGHT - 12)
        box = FancyBboxPatch((left, 6), *size, "round,pad=2", fc=colour, lw=0, transform=self.place)
        self.ax.add_artist(box)

    def shape(self, path: Path, x: float, y: float, r: float, ink: str, fill: str = "full") -> None:
        place = Affine2D().scale(r).translate(x, y) + self.place
        style: dict[str, Any] = {"transform": place, "ec": ink, "lw": min(2.5, 0.35 * r)}
        hatch = None if fill in ("full", "half") else fill
        outline = PathPatch(path, fc=ink if fill == "full" else "white", hatch=hatch, **style)
        self.ax.add_artist(outline)
        if fill == "half":
            half = PathPatch(Path([(-2, -2), (0, -2), (0, 2), (-2, 2)]), fc=ink, **style)
            self.ax.add_artist(half)
            half.set_clip_path(outline)


def draw_face(pen: Pen, deck: Deck, face: Face) -> None:
    if deck.keys["type"] == "attributes":
        _symbols(pen, deck, face)
    elif face.joker or (
        "rank" in face.attributes and {*face.attributes} <= {"rank", "suit", "colour"}
    ):
        _ranked(pen, deck, face)
    else:
        _written(pen, face)


def _option(deck: Deck, face: Face, category: str) -> int | None:
    options = list(dict.fromkeys(filter(None, deck.uncut.columns.get(category, ()))))
    if len(options) > len(SHAPES):
        raise BadInput(
            f"{len(options)} options cannot be told apart in print. "
            f"Give deck.options={len(SHAPES)} or fewer."
        )
    return options.index(face.attributes[category]) if category in face.attributes else None


def _symbols(pen: Pen, deck: Deck, face: Face) -> None:
    """The index in the margin has a fixed place for each category."""
    pen.panel(15, GROUND)
    if not face.attributes:
        return _truth(pen, face.name)
    pattern, colour, shape, number, *_ = [
        _option(deck, face, name) for name in [*deck.uncut.attributes, "", "", ""]
    ]
    for place, category in enumerate(deck.uncut.attributes):
        y, option = HEIGHT - 9 - 8.6 * place, _option(deck, face, category)
        if option is None:
            pen.text(7.5, y, "·", 9, color="#999999")
        elif place == 0:
            pen.shape(SQUARE, 7.5, y, 3.3, INK, HATCHES[option])
        elif place == 1:
            pen.text(7.5, y, PICTURES[option], 20, color=COLOURS[option])
        elif place == 2:
            pen.shape(SHAPES[option], 7.5, y, 3, INK, "")
        else:
            pen.text(7.5, y, f"{chr(61 + place) * (place > 3)}{option + 1}", 13, weight="bold")
    ink, middle = NEUTRAL if colour is None else COLOURS[colour], (36, 46)
    if pattern is not None:
        outline = SQUARE if shape is None else SHAPES[shape]
        for x, y, radius in _spread(1 if number is None else number + 1):
            pen.shape(outline, x, y, radius, ink, HATCHES[pattern])
    elif colour is not None:
        pen.panel(15, ink)
        pen.text(*middle, PICTURES[colour], 80, color="white")
    elif shape is not None:
        pen.shape(SHAPES[shape], *middle, 16, "white")
    else:
        place = deck.uncut.attributes.index(next(iter(face.attributes)))
        option = _option(deck, face, deck.uncut.attributes[place]) or 0
        pen.text(*middle, f"{chr(61 + place) * (place > 3)}{option + 1}", 64, weight="bold")
    words = " ".join(list(face.attributes.values())[:4])
    light = pattern is None and colour is not None
    pen.text(36, 9, words, min(8, 42 / _width(words, False)), color="white" if light else INK)


def _spread(count: int) -> list[tuple[float, float, float]]:
    across = 1 + (count > 3)
    rows = -(-count // across)
    radius = min(16, 19 / across - 1, 27 / rows)
    return [
        (
            36 + 21 * (n % across - (across - 1) / 2),
            47 + 66 / rows * ((rows - 1) / 2 - n // across),
            radius,
        )
        for n in range(count)
    ]


def _truth(pen: Pen, name: str) -> None:
    """One image: in colour for True, and in black and white for False."""
    inks = COLOURS[:3] if name == "True" else (INK, NEUTRAL, "white")
    for ink, radius in zip(inks, (18, 12, 6), strict=True):
        pen.shape(SHAPES[0], 36, 46, radius, ink)
    pen.text(7.5, HEIGHT - 9, name[0], 16, weight="bold")
    pen.text(36, 9, name, 8)


def _pips(count: int) -> list[tuple[float, float]]:
    """Two outer columns, and the rest between their rows. Both coordinates run from -1 to 1."""
    if count <= 3:
        return [(0, y) for y in (np.linspace(1, -1, count) if count > 1 else [0])]
    rows = {4: 2, 5: 2, 6: 3, 7: 3, 8: 3}.get(count, max(4, (count + 3) // 3))
    heights = np.linspace(1, -1, rows)
    between = list((heights[1:] + heights[:-1]) / 2)
    middle = {9: [0.0], 10: between[::2]}.get(count, between[: count - 2 * rows])
    return [(x, y) for x in (-1, 1) for y in heights] + [(0, y) for y in middle]


def _ranked(pen: Pen, deck: Deck, face: Face) -> None:
    suit = face.attributes.get("suit", "")
    others = dict.fromkeys(f.attributes.get("suit", "") for f in deck.uncut.faces if not f.joker)
    marks = dict(zip((s for s in others if s.casefold() not in SUITS), MORE_SUITS, strict=False))
    mark = "★" if face.joker else SUITS.get(suit.casefold()) or marks.get(suit)
    if not mark:
        raise BadInput(f"{len(others)} suits cannot be told apart in print. Use 12 or fewer.")
    red = face.attributes.get("colour", "red" if mark in "♥♦" else "").casefold() == "red"
    ink, rank = COLOURS[0] if red else INK, "" if face.joker else face.attributes["rank"]
    for side, turn in ((1, 0), (-1, 180)):
        x, style = WIDTH / 2 - side * 24.5, {"color": ink, "rotation": turn}
        size = min(17, 8 / _width(rank or "J", True))
        pen.text(x, HEIGHT / 2 + side * 36, rank or mark, size, weight="bold", **style)
        pen.text(x, HEIGHT / 2 + side * 29.5, mark, 15, **style)
    if rank.isdecimal() and int(rank) <= 20 or rank == "A":
        pips = _pips(1 if rank == "A" else int(rank))
        size = 80 if len(pips) == 1 else 36 if len(pips) <= 10 else 26
        for x, y in pips:
            pen.text(
                31.5 + 11.5 * x, 44 + 26 * y, mark, size, color=ink, rotation=180 * (y < -0.01)
            )
    else:
        word = rank or face.name
        pen.text(31.5, 52, word, min(70, 34 / _width(word, True)), color=ink, weight="bold")
        pen.text(31.5, 31, mark, 44, color=ink)
    own_name = deck.keys["type"] == "listed" and face.name != "-".join(face.attributes.values())
    label = face.name if own_name else suit * (suit in marks and deck.keys["type"] == "listed")
    pen.text(31.5, 6, label, min(8, 36 / (_width(label, False) if label else 1)), color=ink)


def _written(pen: Pen, face: Face) -> None:
    """The name, short attributes, and then the long ones, at the largest size that holds them."""
    pen.panel(6, "#f3f0e8")
    shown = {k: v for k, v in face.attributes.items() if v != face.name}
    prose = [k for k, v in shown.items() if len(v) > 30 or k in ("text", "rules", "description")]
    parts = [(face.name, 1.4, True)]
    parts += [
        (f"{k}: {v.replace(';', ', ') if k in face.tagged else v}", 1, False)
        for k, v in shown.items()
        if k not in prose
    ]
    parts += [(shown[k], 1, False) for k in prose]
    for size in (10, 9, 8, 7, 6, 5, 4):
        lines = [list(_wrapped(text, 50 / (size * scale), bold)) for text, scale, bold in parts]
        steps = [1.25 * size * scale * POINT for _, scale, _ in parts]
        if sum((len(some) + 0.35) * step for some, step in zip(lines, steps, strict=True)) <= 75:
            break
    else:
        raise BadInput(f"The text of '{face.name}' does not fit on a card. Shorten it.")
    y = HEIGHT - 6.5
    for some, step, (_, scale, bold) in zip(lines, steps, parts, strict=True):
        for line in some:
            y -= step
            pen.text(
                6.5,
                y,
                line,
                size * scale,
                ha="left",
                va="baseline",
                weight="bold" if bold else "normal",
            )
        y -= 0.35 * step
