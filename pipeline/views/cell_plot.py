"""The one plot that every cell gets. A figure is made once and refilled, since cells are many."""

from typing import Any

import numpy as np

from cardlab.pipeline.analysis.axes import lead_of
from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.views.charts import bins_for, histogram, whole_ticks
from cardlab.pipeline.views.style import COLOURS, clipped, png_of, styled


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
        outcome = lead_of(cell, outcome)
        if cell.columns[outcome].words:
            outcome = cell.length
        edges, heights, _ = histogram(cell, outcome, bins_for(cell))
        if len(heights):
            n = "exact" if cell.exact else f"n = {cell.outcomes[outcome]['n']:,}"
            about = f"mean {cell.mean(outcome)}, {n}, largest {cell.outcomes[outcome]['max']:,}"
        else:
            edges, heights, about = np.array([0, 1]), np.zeros(1), "no game finished"
        with styled():
            self.steps.set_data(heights, edges)
            self.title.set_text(f"{clipped(cell.label, 76)}\n{about}")
            self.ax.set(xlim=(edges[0] - 1, edges[-1] + 1), ylim=(0, 1.05 * heights.max() or 1))
            self.ax.set_xlabel(clipped(cell.columns[outcome].about, 60))
        return png_of(self.figure)
