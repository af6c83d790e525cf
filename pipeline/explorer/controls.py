"""A Bokeh widget for each type of key, and the panel that keeps them in step with a view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any

from bokeh.layouts import column, row
from bokeh.models import (
    CategoricalSlider,
    Checkbox,
    Div,
    Select,
    Slider,
    Spinner,
    TextInput,
    Widget,
)

from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.explorer.catalogue import COUNT, MOST_COUNTS, Key
from cardlab.pipeline.explorer.view import SEAT
from cardlab.pipeline.plan.plan import short_name
from cardlab.sims.kit.options import Choice, Flag, PerSeat, Real, Whole

GAMES = [step * 10**power for power in range(1, 7) for step in (1, 2, 5)][1:-2]
LONGEST_SLIDER = 100
WIDE: dict[str, Any] = {"sizing_mode": "stretch_width"}


def _widget(name: str, key: Key, text: str) -> Widget:
    option, title = key.option, short_name(name).replace("_", " ")
    named = {"name": name, "css_classes": [name.replace(".", "-").replace(" ", "-")]}
    value = key.read(name, text)
    if name.startswith(COUNT):
        title = name.removeprefix(COUNT)
        return Spinner(title=title, low=0, value=value, width=max(66, 7 * len(title)), **named)
    named |= WIDE
    slider = partial(Slider, title=title, value=value, tooltips=False, **named)
    if isinstance(option, Flag):
        return Checkbox(label=title, active=value, **named)
    if isinstance(option, Real) and value is not None:
        return slider(start=option.low, end=option.high, step=(option.high - option.low) / 20)
    if isinstance(option, Whole) and value is not None:
        # Bounds are often far wider than anyone wants to drag.
        end = min(option.high, max(5 * (key.default or 0) + 2, 2 * value, 12))
        if 0 < end - option.low <= LONGEST_SLIDER:
            return slider(start=option.low, end=end, step=1)
        return Spinner(title=title, low=option.low, high=option.high, value=value, **named)
    if isinstance(option, Choice):
        words = list(option.words)
        if isinstance(option, PerSeat):  # and the first seat against all others
            words += [written([a, b]) for a in option.words for b in option.words if a != b]
        title = f"player {name.removeprefix(SEAT)}" if name.startswith(SEAT) else title
        return Select(
            title=title, options=list(dict.fromkeys([*words, value])), value=value, **named
        )
    return TextInput(title=title, value=text, **named)


def value_name(widget: object) -> str:
    return "active" if isinstance(widget, Checkbox) else "value"


def games_slider(trials: int) -> Widget:
    steps = [f"{games:,}" for games in sorted({*GAMES, trials})]
    return CategoricalSlider(
        title="games",
        categories=steps,
        value=f"{trials:,}",
        css_classes=["games"],
        tooltips=False,
        **WIDE,
    )


def small_print(text: str) -> Div:
    look = {"color": "#555", "font-size": "12px"}
    return Div(text=escape(text), disable_math=True, styles=look, margin=(-4, 5, 4, 5), **WIDE)


@dataclass
class Control:
    made_for: str  # its key's type, bounds and default
    text: str
    widget: Any
    parts: list[Any]


class Panel:
    """A control stays as long as its key and its value do, so that a drag is never cut off."""

    def __init__(self, changed: Callable[[str, str | None], None]) -> None:
        self.changed = changed
        self.controls: dict[str, Control] = {}
        self.lead, self.rest = column(**WIDE), column(**WIDE)
        self.counts = row(styles={"flex-wrap": "wrap"}, **WIDE)
        self.about_counts = small_print("")

    def show(self, keys: Mapping[str, Key], values: Mapping[str, str], lead: str) -> None:
        """`lead` is the key that the opening question is about."""
        self.controls = {
            name: self._control(name, key, values.get(name, written(key.default)))
            for name, key in keys.items()
        }
        counted = [name for name in keys if name.startswith(COUNT)]
        first = [name for name in keys if name == lead and name not in counted]
        rest = [name for name in keys if name not in (*first, *counted)]
        for box, names in ((self.lead, first), (self.rest, rest), (self.counts, counted)):
            box.children = [part for name in names for part in self.controls[name].parts]
        most = f", for the first {MOST_COUNTS} kinds" if len(counted) >= MOST_COUNTS else ""
        self.about_counts.text = f"copies of each card in the deck{most}" if counted else ""

    def seat(self, seats: int) -> None:
        for name, control in self.controls.items():
            if name.startswith(SEAT):
                control.widget.visible = int(name.removeprefix(SEAT)) <= seats

    def _control(self, name: str, key: Key, text: str) -> Control:
        made_for = repr((type(key.option), vars(key.option), key.default))
        old = self.controls.get(name)
        if old and (old.made_for, old.text) == (made_for, text):
            return old
        widget, about = _widget(name, key, text), key.option.about
        control = Control(
            made_for, text, widget, [widget, small_print(about)] if about else [widget]
        )

        def moved(attr: str, before: object, now: object) -> None:
            control.text = written(key.default if now in (None, "") else now)
            self.changed(name, None if control.text == written(key.default) else control.text)

        widget.on_change(value_name(widget), moved)
        return control
