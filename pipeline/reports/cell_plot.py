"""The one plot that every cell gets. A figure is made once and refilled, since cells are many."""

import io
from functools import cache
from typing import Any

import numpy as np

from cardlab.pipeline.analysis.axes import lead_of
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.reports.charts import bins_for, histogram, whole_ticks
from cardlab.pipeline.reports.style import COLOURS, clipped, png_of, styled


class CellPlotter:
    def __init__(self) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        with styled():
            self.figure = Figure(figsize=(7, 3.8), dpi=100)
            FigureCanvasAgg(self.figure)
            self.ax: Any = self.figure.add_axes((0.115, 0.14, 0.86, 0.7))
            self.steps = self.ax.stairs([0], [0, 1], fill=True, color=COLOURS[0], alpha=0.8)
            self.title = self.figure.text(0.115, 0.97, "", va="top", linespacing=1.5)
            self.ax.set_ylabel("probability")
            # Fixed places spare matplotlib from measuring the tick labels.
            self.ax.xaxis.set_label_coords(0.5, -0.12)
            self.ax.yaxis.set_label_coords(-0.1, 0.5)
            self.ax.set_title("", y=1)
            whole_ticks(self.ax.xaxis)

    def png(self, cell: CellResult, outcome: str | None = None) -> bytes:
        outcome, edges, heights, about = _drawn(cell, outcome)
        with styled():
            self.steps.set_data(heights, edges)
            self.title.set_text(f"{clipped(cell.label, 76)}\n{about}")
            self.ax.set(xlim=(edges[0] - 1, edges[-1] + 1), ylim=(0, 1.05 * heights.max() or 1))
            self.ax.set_xlabel(clipped(cell.columns[outcome].about, 60))
        return png_of(self.figure)


def _drawn(cell: CellResult, outcome: str | None) -> tuple[str, np.ndarray, np.ndarray, str]:
    """The outcome, the edges and heights of its bins, and a line about it."""
    outcome = lead_of(cell, outcome)
    if cell.columns[outcome].words:
        outcome = cell.length
    edges, heights, _ = histogram(cell, outcome, bins_for(cell))
    if not len(heights):
        return outcome, np.array([0, 1]), np.zeros(1), "no game finished"
    n = "exact" if cell.exact else f"n = {cell.outcomes[outcome]['n']:,}"
    n += " finished games" if cell.leaves_games_out(outcome) else ""
    about = f"mean {cell.mean(outcome)}, {n}, largest {cell.outcomes[outcome]['max']:,}"
    return outcome, edges, heights, about


def thumbnail(cell: CellResult, outcome: str | None = None) -> bytes:
    """The same picture, small and plain, in a tenth of the time: for the cells of a large grid."""
    from PIL import Image, ImageDraw

    outcome, edges, heights, about = _drawn(cell, outcome)
    left, right, top, bottom = 10, 350, 44, 150
    image = Image.new("L", (360, 170), "white")
    pen = ImageDraw.Draw(image)
    across = np.interp(edges, edges[[0, -1]], (left, right))
    for start, end, height in zip(across, across[1:], heights / (heights.max() or 1), strict=False):
        pen.rectangle((start, bottom - height * (bottom - top), end, bottom), "gray")
    first, last = (f"{(a + b) / 2:,.4g}" for a, b in (edges[:2], edges[-2:]))
    texts = {
        (left, 2): f"{outcome}: probability, up to {heights.max():.3g}",
        (left, 16): about,
        (left, bottom + 4): first,
        (right - 6 * len(last), bottom + 4): last,
    }
    font = _font()
    for place, text in texts.items():
        pen.text(place, text, "black", font)
    data = io.BytesIO()
    image.save(data, "png", compress_level=1)
    return data.getvalue()


@cache
def _font() -> Any:
    from PIL import ImageFont

    return ImageFont.load_default_imagefont()
