"""One browser tab: its view, and the thread that plays for it."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import Any

from bokeh.document import Document
from bokeh.layouts import column, row
from bokeh.models import Button, Checkbox, CustomJS, Div, LayoutDOM, Select, Widget

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.execution.session import Session
from cardlab.pipeline.explorer.catalogue import Catalogue, Key, misfits
from cardlab.pipeline.explorer.controls import WIDE, Panel, games_slider
from cardlab.pipeline.explorer.picture import Picture, as_html, picture_of
from cardlab.pipeline.explorer.pins import Pin, Pinned
from cardlab.pipeline.explorer.plots import Plots
from cardlab.pipeline.explorer.refining import refine
from cardlab.pipeline.explorer.view import View
from cardlab.pipeline.launch import launch
from cardlab.pipeline.plan.plan import Plan
from cardlab.pipeline.reports.report import TEMPLATES
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.pipeline.study import Study
from cardlab.pipeline.tracking.store import Store
from cardlab.sims.errors import CardlabError, first_line

TEXT_STYLE = "".join(
    (TEMPLATES / name).read_text("utf-8") for name in ("style.css", "explorer_text.css")
)
LAYOUT = (TEMPLATES / "explorer.css").read_text("utf-8")
LOW_ON_A_PHONE = (
    "@media (max-width: 700px) { :host { max-height: 30vh; min-height: 0 !important; } }"
)
TEMPLATE = """{% block postamble %}
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>html, body { height: auto; display: block; }</style>
{% endblock %}"""
SLOW_MS, WATCH_MS = 1500, 500
PIN_LABELS = ("Pin this view", "Unpin")
PLAYING = "Playing …"
COMPILING = "Playing. A game is compiled on its first use, which takes a few seconds."
STALE = {
    "opacity": "0.25",
    "transition": "opacity 0s 0.4s",
}  # late, so that a drag does not flicker
_logging = threading.Lock()


def _text(name: str) -> Div:
    look = {"stylesheets": [TEXT_STYLE], "styles": {"font-size": "14px"}, "margin": (0, 5)}
    return Div(disable_math=True, css_classes=[name], **look, **WIDE)


def _error(text: str) -> str:
    return f'<pre class="error">{as_html(text)}</pre>'


class Page:
    def __init__(self, catalogue: Catalogue, session: Session, document: Document) -> None:
        self.catalogue, self.session, self.document = catalogue, session, document
        query = document.session_context.request.arguments
        asked = {key: values[-1].decode(errors="replace") for key, values in query.items()}
        self.view, self.saved = catalogue.opening.view.at_address(asked), catalogue.saved()
        self.cancelled = threading.Event()  # of the view in hand
        self.plan: Plan | None = None
        self.adjusting = False  # while the page itself sets a control
        names = "question notes message headline status command answer legend table logged"
        self.texts = {name: _text(name) for name in names.split()}
        self.panel, self.plots = Panel(self._set), Plots()
        self._make_controls()
        self._lay_out()  # Bokeh misses a click handler that comes after this
        document.on_session_destroyed(lambda context: self.cancelled.set())
        document.add_periodic_callback(self._follow_files, WATCH_MS)
        known = catalogue.last_keys.get((self.view.game, self.view.deck))
        if known and not any(misfits(self.view, known)):
            self._show_controls(self.view, known, [])
        self._restart()

    def _make_controls(self) -> None:
        view = self.view
        self.game, self.deck, self.outcome, self.fit = (
            Select(title=name, css_classes=[name], **WIDE)
            for name in ("game", "deck", "outcome", "fit")
        )
        self.outcome.update(sizing_mode=None, width=130)
        self.fit.update(sizing_mode=None, width=210)
        self.game.update(options=self.catalogue.games, value=view.game)
        self.deck.update(options=self.catalogue.decks, value=view.deck)
        self.games = games_slider(view.trials)
        self.exact = Checkbox(label="exact, where that is quick", active=view.exact)
        self.log = Button(label="Log this view to MLflow", button_type="primary", align="end")
        self.pin = Button(label=PIN_LABELS[bool(view.pin)], align="end")
        self._watch(self.game, self._with_game)
        self._watch(self.deck, self._with_deck)
        self._watch(self.games, lambda text: replace(self.view, trials=int(text.replace(",", ""))))
        self._watch(self.exact, lambda on: replace(self.view, exact=on), "active")
        self._watch(self.outcome, lambda name: replace(self.view, outcome=name))
        self._watch(self.fit, lambda formula: replace(self.view, fit=formula))
        self.log.on_click(self._log)
        self.pin.on_click(self._pin)

    def _lay_out(self) -> None:
        def box(name: str, *parts: LayoutDOM) -> LayoutDOM:
            shown = (self.texts[part] if isinstance(part, str) else part for part in parts)
            return column(*shown, css_classes=[name], **WIDE)

        panel = self.panel
        controls = box(
            "controls",
            *(panel.lead, self.games, row(self.game, self.deck, **WIDE), panel.rest),
            *(panel.counts, panel.about_counts, self.exact),
        )
        self.plots.histogram.stylesheets = [LOW_ON_A_PHONE]
        self.lead = box("lead", "message", "headline", self.plots.histogram)
        self.fitted = box("fitted", self.plots.scatter, "legend")
        self.results = box("results", "answer", "table")
        tools = (self.outcome, self.fit, self.pin, self.log)
        together = box("together", controls, self.lead)
        self.root = column(
            box("head", "question", "status", "notes"),
            box("tools", row(*tools, styles={"flex-wrap": "wrap"}, **WIDE), "logged"),
            *(together, self.fitted, self.results, box("tail", "command")),
            **WIDE,
        )
        together.stylesheets = [LAYOUT]
        self.root.stylesheets = [LAYOUT]
        self.root.css_classes = ["explorer"]
        keep_address = CustomJS(code="history.replaceState(null, '', cb_obj.tags[0])")
        self.root.js_on_change("tags", keep_address)
        self.plots.reset_with(self.root, "tags")
        self.document.title, self.document.template = "cardlab explorer", TEMPLATE
        self.document.add_root(self.root)

    # What changes the view

    def _watch(self, widget: Widget, view_for: Callable[[Any], View], name: str = "value") -> None:
        def changed(attr: str, old: object, new: object) -> None:
            if not self.adjusting:
                self._change(view_for(new))

        widget.on_change(name, changed)

    def _set(self, key: str, text: str | None) -> None:
        self._change(self.view.with_value(key, text))

    def _with_game(self, game: str) -> View:
        """Another game starts from its defaults."""
        opening = self.catalogue.opening.view
        values = opening.of_game() if game == opening.game else {}
        if (game, self.view.deck) == (opening.game, opening.deck):
            values |= opening.of_deck()
        return replace(self.view, game=game, values=values, outcome="", fit="")

    def _with_deck(self, deck: str) -> View:
        """The game keeps its options and its players."""
        opening, values = self.catalogue.opening.view, self.view.of_game()
        if (self.view.game, deck) == (opening.game, opening.deck):
            values |= opening.of_deck()
        return replace(self.view, deck=deck, values=values)

    def _change(self, view: View) -> None:
        self.view, self.texts["notes"].text = view, ""
        self.root.tags = [view.address]
        self._restart()

    def _follow_files(self) -> None:
        before, self.saved = self.saved, self.saved | self.catalogue.saved()
        if any(self.saved[path] != then for path, then in before.items()):
            self._change(self.view)

    def _pin(self) -> None:
        if not self.view.pin:
            if not self.plan:
                return
            self.catalogue.pins[self.view.address] = Pin(replace(self.plan, study=None))
        self.pin.label = PIN_LABELS[not self.view.pin]
        self._change(replace(self.view, pin="" if self.view.pin else self.view.address))

    # Playing

    def _restart(self) -> None:
        self.cancelled.set()
        self.cancelled = cancelled = threading.Event()
        self.plan, self.log.disabled, self.pin.disabled = None, True, not self.view.pin
        self._dim(STALE)
        self.texts["status"].text, self.texts["logged"].text = PLAYING, ""
        threading.Thread(target=self._play, args=(self.view, cancelled), daemon=True).start()

        def still_waiting() -> None:
            if not cancelled.is_set() and self.texts["status"].text == PLAYING:
                self.texts["status"].text = COMPILING

        self.document.add_timeout_callback(still_waiting, SLOW_MS)

    def _dim(self, styles: dict[str, str]) -> None:
        for box in (self.lead, self.fitted, self.results):
            box.styles = dict(styles)

    def _soon(self, cancelled: threading.Event, change: Callable[..., None], *args: object) -> None:
        """Only the server's own thread may touch the page."""

        def if_still_wanted() -> None:
            if not cancelled.is_set():
                change(*args)

        if not cancelled.is_set():
            self.document.add_next_tick_callback(if_still_wanted)

    def _play(self, view: View, cancelled: threading.Event) -> None:
        try:
            keys = self.catalogue.keys(view)
            dropped = dict(misfits(view, keys))
            view = replace(view, values={k: v for k, v in view.values.items() if k not in dropped})
            self._soon(cancelled, self._show_controls, view, keys, list(dropped.values()))
            plan = self.catalogue.plan(view)
            fits = [fit.formula for fit in plan.points[0].fits if fit.scope == "cell"]
            fit = view.fit if view.fit in fits else "".join(fits[:1])
            self._soon(cancelled, self._planned, plan, fits, fit)
            self._draw(plan, view, fit, cancelled)
        except CardlabError as error:
            self._soon(cancelled, self._refuse, str(error))
        except Exception as error:  # or the page would wait for ever
            self._soon(cancelled, self._refuse, f"{type(error).__name__}: {first_line(error)}")

    def _draw(self, plan: Plan, view: View, fit: str, cancelled: threading.Event) -> None:
        """The pinned view comes last."""

        def tell(status: str) -> None:
            self._soon(cancelled, setattr, self.texts["status"], "text", escape(status))

        def played(plan: Plan | None) -> CellResult | None:
            studies = list(refine(self.session, plan, cancelled, tell)) if plan else []
            return studies[-1].cells[0] if studies and not cancelled.is_set() else None

        study = None
        for study in refine(self.session, plan, cancelled, tell):
            if not cancelled.is_set():
                status = "Playing the pinned view too …" if view.pin else _status(plan, study)
                self._soon(cancelled, self._show, picture_of(study, fit), status)
        try:
            if study and (pin := self.catalogue.pin_of(view)):
                pin.result = pin.result or played(pin.plan)
                paired = played(pin.on_the_deals_of(plan))
                if pin.result:
                    picture = picture_of(study, fit, Pinned(pin.result, paired))
                    self._soon(cancelled, self._show, picture, _status(plan, study))
        except CardlabError as error:
            tell(f"The pinned view cannot be played, so unpin it. {error}")

    def _show_controls(self, view: View, keys: Mapping[str, Key], notes: Sequence[str]) -> None:
        self.view = view
        if notes:
            self.root.tags = [view.address]
            self.texts["notes"].text = "".join(f"<p>{as_html(note)}</p>" for note in notes)
        opening = self.catalogue.opening.view
        lead = "".join(list(opening.values)[-1:]) if view.game == opening.game else ""
        self.panel.show(keys, view.values, lead)

    def _planned(self, plan: Plan, fits: list[str], fit: str) -> None:
        cell = plan.points[0].cell
        self.texts["logged"].text = self.catalogue.logged.get(_logged_as(plan), "")
        self.plan, self.log.disabled = plan, _logged_as(plan) in self.catalogue.logged
        self.pin.disabled = False
        self.texts["notes"].text += "".join(
            f'<p class="quiet">{as_html(note)}</p>' for note in plan.notes
        )
        self.games.disabled = cell.counting.method == "exact"
        self.panel.seat(cell.seats)
        self.texts["command"].text = f"<pre>{escape(plan.command)}</pre>"
        self.adjusting = True
        self.outcome.update(options=list(cell.outcomes), value=plan.outcome or self.outcome.value)
        self.fit.update(options=fits, value=fit, visible=bool(fits))
        self.adjusting = False

    def _show(self, picture: Picture, status: str) -> None:
        self.adjusting = True
        self.outcome.value = picture.outcome  # unless one is asked for, the first that varies
        self.adjusting = False
        self.document.hold("collect")
        self.results.visible = self.plots.histogram.visible = True
        self.fitted.visible = picture.scatter is not None
        self.lead.css_classes = ["lead"] if picture.scatter else ["lead", "alone"]
        self.plots.show(picture)
        self._dim({})
        for name, text in (picture.texts | {"message": "", "status": status}).items():
            self.texts[name].text = text
        self.document.unhold()

    def _refuse(self, reason: str) -> None:
        """The controls stay, so that the view can be mended."""
        self.results.visible = self.fitted.visible = self.plots.histogram.visible = False
        self.log.disabled, self.lead.css_classes = True, ["lead", "alone"]
        self.pin.disabled = not self.view.pin
        self._dim({})
        self.texts["message"].text = _error(reason)
        self.texts["question"].text = "<h1>This cannot be played</h1>"
        self.texts["status"].text = self.texts["command"].text = self.texts["headline"].text = ""

    def _log(self) -> None:
        """A view is logged once, however often the button is pressed, in whichever tab."""
        logged = self.catalogue.logged

        def record(plan: Plan, cancelled: threading.Event) -> None:
            try:
                with _logging:
                    study = launch(Study(plan), Store(), Progress(shown=False))
            except (CardlabError, OSError) as error:
                del logged[_logged_as(plan)]
                self._soon(threading.Event(), failed, str(error))  # whatever the view is by now
                self._soon(cancelled, offer_again, plan)
                return
            link = f'<a href="{escape(study.link or "")}" target="_blank">in MLflow</a>'
            text = f"Logged as run {study.run_id}: see it {link}, after <code>cardlab ui</code>."
            logged[_logged_as(plan)] = text
            self._soon(threading.Event(), done, plan, text)

        def done(plan: Plan, text: str) -> None:
            if self.plan and _logged_as(self.plan) == _logged_as(plan):
                self.texts["logged"].text = text

        def failed(reason: str) -> None:
            self.texts["logged"].text = _error(reason)

        def offer_again(plan: Plan) -> None:
            self.plan, self.log.disabled = plan, False

        if self.plan and _logged_as(self.plan) not in logged:
            logged[_logged_as(self.plan)] = self.texts["logged"].text = "Logging …"
            threading.Thread(target=record, args=(self.plan, self.cancelled), daemon=True).start()
            self.log.disabled = True


def _logged_as(plan: Plan) -> tuple[str, str]:
    """After an edit to a file, the same command has another identity."""
    return plan.command, plan.points[0].cell.identity


def _status(plan: Plan, study: StudyResult) -> str:
    point, played = plan.points[0], study.cells[0].trials
    if point.cell.counting.method == "exact":
        return f"Exact. Digest {study.digest[:16]}."
    if played < point.trials:
        return f"{played:,} of {point.trials:,} games so far …"
    return f"{played:,} games. Whiskers are 95% intervals. Digest {study.digest[:16]}."
