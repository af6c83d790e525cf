"""How every plot looks, and how it becomes a PNG. The caller's matplotlib settings are restored."""

from __future__ import annotations

import io
import re
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.analysis.findings import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart without colour vision. Markers and dashes differ too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
DASHES: tuple[Any, ...] = (
    "-",
    "--",
    "-.",
    ":",
    (0, (5, 1)),
    (0, (3, 1, 1, 1, 1, 1)),
    (0, (1, 1)),
    (0, (8, 2)),
)
GREY = "#555555"
DPI = 110
_SETTINGS: Any = {
    "text.parse_math": False,  # a user's $ is a dollar
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-6, 9),
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.linewidth": 1.6,
}
_lock = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    import matplotlib

    with _lock, matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(action="ignore"):
        yield


def figure_of(plot: Plot) -> Figure:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    with styled():
        figure = Figure(figsize=plot.size, dpi=DPI, layout="constrained")
        FigureCanvasAgg(figure)
        plot.draw(figure)
    return figure


def png_of(figure: Figure) -> bytes:
    """Drawn once: `savefig` would lay the figure out in a pass of its own."""
    from PIL import Image

    canvas: Any = figure.canvas
    with styled():
        canvas.draw()
    data, image = (
        io.BytesIO(),
        Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()),
    )
    image.convert("RGB").save(data, "png", compress_level=3)
    return data.getvalue()


def ordered_colours(count: int) -> list[Any]:
    """Dark to light, so that the order shows in grey as well."""
    from matplotlib import colormaps

    return [colormaps["viridis"](0.85 * n / max(count - 1, 1)) for n in range(count)]


def clipped(text: object, width: int = 32) -> str:
    text = str(text)
    return text if len(text) <= width else text[: width - 1] + "…"


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=3, placeholder="…")


def slug(text: str) -> str:
    """Safe as a file name, and as the name of an MLflow metric."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text.replace("~", "on")).strip("_")[:80] or "unnamed"
