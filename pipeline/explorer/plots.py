"""The page's two Bokeh plots."""

from bokeh.model import Model
from bokeh.models import (
    BasicTicker,
    BasicTickFormatter,
    ColumnDataSource,
    CustomJS,
    CustomJSTickFormatter,
    FixedTicker,
    PlainText,
    Plot,
    Ticker,
)
from bokeh.plotting import figure

from cardlab.pipeline.explorer.controls import WIDE
from cardlab.pipeline.explorer.picture import Picture
from cardlab.pipeline.reports.style import COLOURS, GREY


def _source(names: str) -> ColumnDataSource:
    return ColumnDataSource({name: [] for name in names.split()})


def _plot(name: str, height: int) -> Plot:
    """No tool starts out active, so that a finger on a plot scrolls the page."""
    tools = "pan,box_zoom,reset,save"
    plot = figure(height=height, tools=tools, active_drag=None, css_classes=[name], **WIDE)
    plot.toolbar.logo, plot.toolbar.autohide = None, True
    plot.axis.axis_label_text_font_style = "normal"
    return plot


def _ticker() -> Ticker:
    return BasicTicker(desired_num_ticks=5, num_minor_ticks=0, min_interval=0)


def _label(plot: Plot, x: str, y: str) -> None:
    for axis, text in ((plot.xaxis[0], x), (plot.yaxis[0], y)):
        if getattr(axis.axis_label, "text", None) != text:
            axis.axis_label = PlainText(text=text)


class Plots:
    def __init__(self) -> None:
        self.points, self.lines = _source("x y colour marker size"), _source("xs ys colour dash")
        self.bars, self.outline = _source("x width top low high"), _source("x y")
        self.scatter, self.histogram = _plot("scatter", 320), _plot("histogram", 320)
        self.scatter.scatter(
            "x", "y", source=self.points, color="colour", marker="marker", size="size", alpha=0.5,
            line_color=None,
        )  # fmt: skip
        self.scatter.multi_line(
            "xs", "ys", source=self.lines, color="colour", line_dash="dash", line_width=2
        )
        self.histogram.vbar(
            "x", "width", "top", source=self.bars, color=COLOURS[0], line_color=None, alpha=0.7
        )
        self.histogram.segment("x", "low", "x", "high", source=self.bars, color=GREY)
        self.histogram.line("x", "y", source=self.outline, color=COLOURS[1], line_width=2)
        self.histogram.yaxis.formatter.use_scientific = False
        self.histogram.y_range.start = 0
        self.histogram.xaxis.ticker = self.numbers = _ticker()
        self.names: list[str] = []  # of the bars
        self.scatter.xaxis.ticker, self.scatter.yaxis.ticker = _ticker(), _ticker()

    def reset_with(self, model: Model, attribute: str) -> None:
        """After a drag or a zoom, a plot would keep its axes for every later view."""
        plots = [self.scatter, self.histogram]
        code = "for (const plot of plots) plot.reset.emit()"
        model.js_on_change(attribute, CustomJS(args={"plots": plots}, code=code))

    def show(self, picture: Picture) -> None:
        if picture.scatter:
            self.points.data, self.lines.data = picture.scatter.points, picture.scatter.lines
            for axis, name in ((self.scatter.xaxis[0], "x"), (self.scatter.yaxis[0], "y")):
                values = picture.scatter.points[name]
                axis.ticker.min_interval = int(all(value == round(value) for value in values))
            _label(self.scatter, *picture.scatter.labels)
        self.bars.data, self.outline.data = picture.bars, picture.outline
        self.numbers.min_interval = int(picture.is_whole)
        axis, names = self.histogram.xaxis[0], list(picture.bar_names)
        if names != self.names:
            self.names = names
            axis.ticker = FixedTicker(ticks=list(range(len(names)))) if names else self.numbers
            worded = CustomJSTickFormatter(args={"names": names}, code="return names[tick]")
            axis.formatter = worded if names else BasicTickFormatter()
        _label(self.histogram, picture.bars_label, "probability")
