"""Which settings give what is wanted?

The study module of `cardlab tune`. Its cells are the best few settings, played on fresh trials.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from cardlab import Answer, Finding, Plot, Sheet, Study
from cardlab.pipeline.analysis.findings import Item
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.reports.answers import plainly
from cardlab.pipeline.reports.style import COLOURS, GREY
from cardlab.pipeline.tune.standing import Standing
from cardlab.pipeline.tune.wants import Want, read_want
from cardlab.sims.errors import BadInput


def analyse(study: Study) -> Iterator[Item]:
    if not (search := study.search):
        raise BadInput("It reports on a search. Use `cardlab tune`.")
    wants, finalists = list(map(read_want, search["wants"])), search["finalists"]
    standings = [
        Standing.of(
            wants,
            [c for c in study.cells if one["label"] in (c.label, c.label.rpartition(": ")[0])],
        )
        for one in finalists
    ]
    place = next((n for n, standing in enumerate(standings) if standing.met), 0)
    best, standing = finalists[place], standings[place]
    games = search["games"] + sum(
        c.trials * (sum(n.endswith("_score") for n in c.columns) if "guest" in c.params else 1)
        for c in study.cells
    )
    shares = _importances(search["history"], wants)
    outcomes = {name: estimate.to_json() for name, estimate in standing.found.items()}
    yield Answer(
        _answer(search, best, standing, games, shares),
        {
            "best": {"params": best["params"], "outcomes": outcomes, "command": best["command"]},
            "met": standing.met,
            "games": games,
            "settings": len(search["history"]),
            "importances": shares,
        },
    )
    for want in (want for want in wants if not want.direction):
        found = standing.found[want.name]
        evidence = f"On fresh games it is {found.interval()}."
        yield Finding(f"{want.text} is met.", found.between(want.low, want.high), evidence, found)
    rows = [
        [one["label"], *s.found.values(), s.met]
        for one, s in zip(finalists, standings, strict=True)
    ]
    caption = "The search's best few, on fresh games, with ± one standard error."
    yield Sheet("finalists", caption, ["setting", *standing.found, "met"], rows)
    keys = [[key, *(f"{by_key[key]:.0%}" for by_key in shares.values())] for key in best["params"]]
    caption = "The share of the variation between the settings tried that each key explains alone."
    yield Sheet("keys", caption, ["key", *shares], keys)
    caption = "Each setting tried, as rough as the search left it. Shading is what is wanted."
    yield Plot(
        "trade_off", caption, partial(_trade_off, search["history"], wants, standing), (5, 4)
    )


def _answer(search: Any, best: Any, standing: Standing, games: int, shares: Any) -> str:
    figures = " and ".join(
        f"{name} {plainly(estimate)}" for name, estimate in standing.found.items()
    )
    missed = [
        w.text
        for w in standing.wants
        if not w.direction and not w.miss(standing.found[w.name].value) <= 0
    ]
    rest = " with the rest" if len(missed) < len(standing.wants) else ""
    start = (
        "The wants are met by"
        if standing.met
        else f"No setting met {' and '.join(missed)}{rest}. The nearest is"
    )
    leading = {
        name: max(by_key, key=by_key.get) for name, by_key in shares.items() if any(by_key.values())
    }
    refused, reason = search["refused"]
    lines = [
        f"{start} {best['label']}, with {figures} on fresh games.",
        " ".join(
            f"For {name}, {key} mattered most."
            for name, key in leading.items()
            if len(best["params"]) > 1
        ),
        f"{len(search['history']):,} of {search['space']:,} settings were tried, in {games:,} games."
        + (f" {refused:,} more could not be played, such as: {reason}" if refused else ""),
        best["command"],
    ]
    return "\n".join(filter(None, lines))


def _importances(history: Sequence[Any], wants: Sequence[Want]) -> dict[str, dict[str, float]]:
    """Omega squared, over up to five groups of each key's values. What chance could give is 0."""
    from scipy.stats import f_oneway

    found: dict[str, dict[str, float]] = {}
    for name in dict.fromkeys(want.name for want in wants):
        known = [(params, seen[name]) for params, seen in history if seen[name] is not None]
        values, found[name] = np.array([value for _, value in known]), {}
        for key in history[0][0]:
            levels = [params[key] for params, _ in known]
            numeric = all(type(level) in (int, float) for level in levels)
            codes = np.unique(
                levels if numeric else list(map(written, levels)), return_inverse=True
            )[1]
            codes = codes * 5 // (codes.max(initial=0) + 1) if numeric else codes
            groups = [values[codes == code] for code in np.unique(codes)]
            found[name][key] = 0.0
            if 1 < len(groups) < len(values) and np.ptp(values):
                test, freedom = f_oneway(*groups), len(groups) - 1
                effect = freedom * (min(test.statistic, 1e12) - 1)
                found[name][key] = (
                    float(effect / (effect + len(values))) if test.pvalue < 0.01 else 0.0
                )
    return found


def _trade_off(history: Sequence[Any], wants: Sequence[Want], best: Standing, figure: Any) -> None:
    ax, shown = figure.subplots(), list({want.name: want for want in wants}.values())[:2]
    series = [np.array([seen[want.name] for _, seen in history], float) for want in shown]
    ax.plot(*series[::-1] if len(shown) > 1 else series, ".", color=GREY, alpha=0.6)
    chosen = [best.found[want.name].value for want in shown]
    ax.plot(
        chosen[1] if chosen[1:] else len(history), chosen[0], "*", color=COLOURS[1], markersize=14
    )
    ax.set(
        ylabel=shown[0].name, xlabel=shown[1].name if shown[1:] else "settings, in the order tried"
    )
    for want, span, (low, high) in zip(
        shown, (ax.axhspan, ax.axvspan), (ax.get_ylim(), ax.get_xlim()), strict=False
    ):
        if not want.direction:
            ends = (
                end if np.isfinite(end) else edge
                for end, edge in ((want.low, low), (want.high, high))
            )
            span(*ends, color=COLOURS[0], alpha=0.25)
