"""One browser tab: its controls, its plots, and the thread that plays for it."""

import threading
from collections.abc import Callable
from html import escape
from typing import Any

from bokeh.layouts import column, row
from bokeh.models import Button, Checkbox, ColumnDataSource, Div, PlainText, Select
from bokeh.plotting import figure

from cardlab.pipeline.config.plan import Plan
from cardlab.pipeline.explorer import controls
from cardlab.pipeline.explorer.catalogue import Catalogue
from cardlab.pipeline.explorer.controls import WIDE
from cardlab.pipeline.explorer.picture import Picture, picture_of
from cardlab.pipeline.explorer.refining import refine
from cardlab.pipeline.launch import launch
from cardlab.pipeline.playing.progress import Progress
from cardlab.pipeline.session import Session
from cardlab.pipeline.tracking.store import Store
from cardlab.pipeline.views.report import TEMPLATES
from cardlab.pipeline.views.style import COLOURS, GREY
from cardlab.sims.errors import CardlabError, first_line
from cardlab.sims.outcomes import Label

STYLE = (TEMPLATES / "style.css").read_text("utf-8") + (
    ".bk-clearfix { display: block !important; width: 100%; } p { margin: .25rem 0; } "
    ".findings { margin: 0; } .findings li { margin: .5rem 0; } .findings p { font-size: 12px; }"
)
SLOW_SECONDS = 1.5
COMPILING = "Playing. A game is compiled on its first use, which takes a few seconds."
_logging = threading.Lock()


def _text(name: str) -> Any:
    return Div(
        disable_math=True,
        stylesheets=[STYLE],
        styles={"font-size": "14px"},
        css_classes=[name],
        **WIDE,
    )


def _plot(height: int) -> Any:
    plot = figure(height=height, tools="pan,box_zoom,reset,save", **WIDE)
    plot.toolbar.logo, plot.toolbar.autohide = None, True
    plot.axis.axis_label_text_font_style = "normal"
    return plot


def _flexible(*parts: Any, least: int) -> Any:
    """Side by side where there is room, and one under the other where there is not."""
    return column(*parts, styles={"flex": f"1 1 {least}px", "min-width": "0"}, **WIDE)


class Page:
    def __init__(self, catalogue: Catalogue, session: Session, document: Any) -> None:
        self.catalogue, self.session, self.document = catalogue, session, document
        self.cancelled = threading.Event()
        self.plan: Plan | None = None
        self.adjusting = False  # while the page itself sets a control
        self.widgets: dict[str, Any] = {}
        self.game, self.deck, self.outcome, self.fit = (
            Select(title=name, css_classes=[name], **WIDE)
            for name in ("game", "deck", "outcome", "fit")
        )
        self.game.update(options=catalogue.games, value=catalogue.game)
        self.deck.update(options=catalogue.decks, value=catalogue.deck)
        self.games = controls.games_slider(catalogue.opening.trials)
        self.exact = Checkbox(label="exact, where that is quick", active=True)
        self.log = Button(label="Log this view to MLflow", button_type="primary", **WIDE)
        names = "question status message answer legend table command logged"
        self.texts = {name: _text(name) for name in names.split()}
        self._make_plots()
        for widget in (self.game, self.deck):
            widget.on_change("value", lambda attr, old, new: self._rebuild())
        for widget in (self.games, self.exact, self.outcome, self.fit):
            self._watch(widget)
        self.log.on_click(self._log)
        self._lay_out()  # Bokeh misses a click handler that comes after this
        document.on_session_destroyed(lambda context: self.cancelled.set())
        self._rebuild()

    def _make_plots(self) -> None:
        self.points, self.lines, self.bars = (
            ColumnDataSource({name: [] for name in names.split()})
            for names in ("x y colour marker size", "xs ys colour dash", "x width top low high")
        )
        self.scatter, self.histogram = _plot(390), _plot(300)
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
        self.histogram.yaxis.formatter.use_scientific = False
        self.histogram.y_range.start = 0

    def _lay_out(self) -> None:
        texts, wrap = self.texts, {"styles": {"flex-wrap": "wrap"}, **WIDE}
        self.first, self.rest = column(**WIDE), column(**WIDE)
        side = column(
            *(self.game, self.deck, self.first, self.games, self.rest, self.exact),
            *(self.outcome, self.fit, self.log, texts["logged"]),
            width=250,
        )
        self.fitted = _flexible(self.scatter, texts["legend"], least=480)
        self.results = column(
            row(self.fitted, _flexible(texts["answer"], least=380), **wrap),
            row(_flexible(self.histogram, least=440), _flexible(texts["table"], least=540), **wrap),
            **WIDE,
        )
        head = (texts[name] for name in ("question", "status", "command", "message"))
        self.document.title = "cardlab explorer"
        main = _flexible(*head, self.results, least=340)
        self.document.add_root(
            row(side, main, styles={"flex-wrap": "wrap", "padding": "12px", "gap": "16px"}, **WIDE)
        )

    def _watch(self, widget: Any) -> None:
        def changed(attr: str, old: Any, new: Any) -> None:
            if not self.adjusting:
                self._restart()

        widget.on_change(controls.value_name(widget), changed)

    def _rebuild(self) -> None:
        """A new game or deck brings its own controls, at their defaults."""
        try:
            keys = self.catalogue.keys(self.game.value, self.deck.value)
        except CardlabError:
            keys = {}  # `_play` meets the same error, and shows it
        self.widgets = {name: controls.control(name, key) for name, key in keys.items()}
        for widget in self.widgets.values():
            self._watch(widget)
        # First what the opening question is about, and then the game's rules before the deck's.
        lead = [name for name, key in keys.items() if key.opening != key.default][-1:]
        rest = sorted((name for name in keys if name not in lead), key=lambda n: n[0] == "d")
        self.first.children = [self.widgets[name] for name in lead]
        self.rest.children = [self.widgets[name] for name in rest]
        self._restart()

    def _restart(self) -> None:
        self.cancelled.set()
        self.cancelled = cancelled = threading.Event()
        self.plan, self.log.disabled = None, True
        values = {n: getattr(w, controls.value_name(w)) for n, w in self.widgets.items()}
        trials = int(self.games.value.replace(",", ""))
        setting = (self.game.value, self.deck.value, values, trials, self.exact.active)
        views = (self.outcome.value, self.fit.value)
        threading.Thread(target=self._play, args=(setting, views, cancelled), daemon=True).start()
        self.texts["status"].text = "Playing …"

        def still_waiting() -> None:
            if not cancelled.is_set() and self.texts["status"].text == "Playing …":
                self.texts["status"].text = COMPILING

        self.document.add_timeout_callback(still_waiting, 1000 * SLOW_SECONDS)

    def _soon(self, cancelled: threading.Event, change: Callable[..., None], *args: Any) -> None:
        """Only the server's own thread may touch the page."""

        def if_still_wanted() -> None:
            if not cancelled.is_set():
                change(*args)

        if not cancelled.is_set():
            self.document.add_next_tick_callback(if_still_wanted)

    def _play(self, setting: Any, views: tuple[str, str], cancelled: threading.Event) -> None:
        try:
            plan = self.catalogue.plan(*setting)
            point, cell = plan.points[0], plan.points[0].cell
            counts = [name for name, kind in cell.outcomes.items() if not isinstance(kind, Label)]
            fits = [fit.formula for fit in point.fits if fit.scope == "cell"]
            outcome = views[0] if views[0] in counts else cell.length
            fit = views[1] if views[1] in fits else "".join(fits[:1])
            self._soon(cancelled, self._planned, plan, (counts, outcome), (fits, fit))
            for study in refine(self.session, plan, cancelled):
                if not cancelled.is_set():
                    picture = picture_of(study, outcome, fit)
                    status = _status(plan, study.cells[0].trials, study.digest)
                    self._soon(cancelled, self._show, picture, status)
        except CardlabError as error:
            self._soon(cancelled, self._refuse, str(error))
        except Exception as error:  # or the page would wait for ever
            self._soon(cancelled, self._refuse, f"{type(error).__name__}: {first_line(error)}")

    def _planned(self, plan: Plan, *choices: tuple[list[str], str]) -> None:
        self.plan, self.log.disabled = plan, _logging.locked()
        self.games.disabled = plan.points[0].cell.method == "exact"
        self.texts["command"].text = f"<pre>{escape(plan.command)}</pre>"
        self.adjusting = True
        for select, (options, value) in zip((self.outcome, self.fit), choices, strict=True):
            select.update(options=options, value=value, visible=bool(options))
        self.adjusting = False

    def _show(self, picture: Picture, status: str) -> None:
        self.document.hold("collect")
        self.results.visible, self.fitted.visible = True, picture.scatter is not None
        texts = {name: getattr(picture, name) for name in ("question", "answer", "table")}
        if picture.scatter:
            self.points.data, self.lines.data = picture.scatter.points, picture.scatter.lines
            _label(self.scatter, *picture.scatter.labels)
            texts["legend"] = picture.scatter.legend
        self.bars.data = picture.bars
        _label(self.histogram, picture.bars_label, "probability")
        for name, text in (texts | {"message": "", "status": status}).items():
            self.texts[name].text = text
        self.document.unhold()

    def _refuse(self, reason: str) -> None:
        self.results.visible, self.log.disabled = False, True
        self.texts["message"].text = f'<pre class="error">{escape(reason)}</pre>'
        self.texts["question"].text = "<h1>This cannot be played</h1>"
        self.texts["status"].text = self.texts["command"].text = ""

    def _log(self) -> None:
        def record(plan: Plan) -> None:
            try:
                with _logging:
                    study = launch(plan, Store(), Progress(shown=False))
                link = f'<a href="{escape(study.link or "")}" target="_blank">in MLflow</a>'
                text = (
                    f"Logged as run {study.run_id}: see it {link}, after <code>cardlab ui</code>."
                )
            except (CardlabError, OSError) as error:
                text = f'<pre class="error">{escape(str(error))}</pre>'
            self._soon(threading.Event(), done, text)

        def done(text: str) -> None:
            self.texts["logged"].text, self.log.disabled = text, self.plan is None

        if self.plan:
            self.texts["logged"].text, self.log.disabled = "Logging …", True
            threading.Thread(target=record, args=(self.plan,), daemon=True).start()


def _label(plot: Any, x: str, y: str) -> None:
    for axis, text in ((plot.xaxis[0], x), (plot.yaxis[0], y)):
        if getattr(axis.axis_label, "text", None) != text:
            axis.axis_label = PlainText(text=text)


def _status(plan: Plan, played: int, digest: str) -> str:
    point = plan.points[0]
    if played < point.trials:
        return f"{played:,} of {point.trials:,} games so far …"
    games = f"{played:,} games. Whiskers are 95% intervals"
    return f"{'Exact' if point.cell.method == 'exact' else games}. Digest {digest[:16]}."
