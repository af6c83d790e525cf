"""A Bokeh widget for each type of key."""

from functools import partial
from typing import Any

from bokeh.models import CategoricalSlider, Checkbox, Select, Slider, Spinner, TextInput

from cardlab.pipeline.config.plan import short_name, written
from cardlab.pipeline.explorer.catalogue import Key
from cardlab.sims.options import Choice, Flag, PerSeat, Real, Whole

GAMES = [step * 10**power for power in range(1, 7) for step in (1, 2, 5)][1:-2]
LONGEST_SLIDER = 100
WIDE = {"sizing_mode": "stretch_width"}


def control(name: str, key: Key) -> Any:
    option, value, title = key.option, key.opening, short_name(name).replace("_", " ")
    named = {"name": name, "css_classes": [name.replace(".", "-")], **WIDE}
    slider = partial(Slider, title=title, value=value, tooltips=False, **named)
    if isinstance(option, Flag):
        return Checkbox(label=title, active=value, **named)
    if isinstance(option, Real) and value is not None:
        step = (option.high - option.low) / 20
        return slider(start=option.low, end=option.high, step=step)
    if isinstance(option, Whole) and value is not None:
        # Bounds are often far wider than anyone wants to drag.
        end = min(option.high, max(5 * value + 2, 12))
        if 0 < end - option.low <= LONGEST_SLIDER:
            return slider(start=option.low, end=end, step=1)
        return Spinner(title=title, low=option.low, high=option.high, value=value, **named)
    if isinstance(option, Choice):
        words = list(option.words)
        if isinstance(option, PerSeat):  # and the first seat against all others
            words += [written([a, b]) for a in option.words for b in option.words if a != b]
        words = list(dict.fromkeys([*words, written(value)]))
        return Select(title=title, options=words, value=written(value), **named)
    return TextInput(title=title, value=written(value), **named)


def value_name(widget: Any) -> str:
    return "active" if isinstance(widget, Checkbox) else "value"


def games_slider(trials: int) -> Any:
    start = min(max(trials, GAMES[0]), GAMES[-1])
    steps = [f"{games:,}" for games in sorted({*GAMES, start})]
    return CategoricalSlider(
        title="games",
        categories=steps,
        value=f"{start:,}",
        css_classes=["games"],
        tooltips=False,
        **WIDE,
    )
