"""A deck as a PDF: every copy of every card at real size, nine to a page, with cut marks."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from cardlab.pipeline.files import replacing
from cardlab.pipeline.reports.card_faces import HEIGHT, WIDTH, Pen, draw_face
from cardlab.sims.decks.deck import Deck
from cardlab.sims.decks.face import Face
from cardlab.sims.errors import BadInput

PAPERS = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}


def _page(deck: Deck, faces: Sequence[Face], paper: str) -> Figure:
    wide, high = PAPERS[paper]
    figure = Figure(figsize=(wide / 25.4, high / 25.4))
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, wide), ylim=(0, high))
    ax.axis("off")
    xs = [(wide - 3 * WIDTH) / 2 + n * WIDTH for n in range(4)]
    ys = [(high + 3 * HEIGHT) / 2 - n * HEIGHT for n in range(4)]
    for start, end in ((0, ys[-1] - 1), (ys[0] + 1, high)):
        ax.vlines(xs, start, end, "black", lw=0.3)
    for start, end in ((0, xs[0] - 1), (xs[-1] + 1, wide)):
        ax.hlines(ys, start, end, "black", lw=0.3)
    ax.plot(xs * 4, [y for y in ys for _ in xs], "k+", markersize=7, markeredgewidth=0.3)
    for n, face in enumerate(faces):
        draw_face(Pen(ax, xs[n % 3], ys[n // 3 + 1]), deck, face)
    return figure


def print_deck(deck: Deck, path: Path, paper: str) -> int:
    """Returns the number of pages."""
    pages = [deck.faces[start : start + 9] for start in range(0, len(deck), 9)]
    with warnings.catch_warnings(), rc_context({"pdf.fonttype": 42}), replacing(path) as spare:
        warnings.filterwarnings("error", "Glyph .* missing from")
        try:
            with PdfPages(spare, metadata={"Title": deck.name, "CreationDate": None}) as pdf:
                for faces in pages:
                    pdf.savefig(_page(deck, faces, paper))
        except UserWarning as fault:
            raise BadInput(
                f"A card cannot be printed: {fault} Name a font that has it, as font.family in a "
                "file `matplotlibrc` in this folder."
            ) from None
    return len(pages)
