"""Which settings give what is wanted?

The report of `cardlab tune`. Its cells are the best few settings, played on fresh trials.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.findings import Answer, Finding, Item, Plot, Sheet
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.reports.answers import plainly
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.pipeline.reports.style import COLOURS, GREY
from cardlab.pipeline.studies.tune.standing import Standing
from cardlab.pipeline.studies.tune.wants import Want, read_want
from cardlab.sims.errors import BadInput

if TYPE_CHECKING:
    from statsmodels.regression.linear_model import RegressionResults

CHOOSES_ITS_CELLS = True
VERDICTS = {"holds": "met", "undecided": "undecided", "fails": "not met"}


def _verdict(standing: Standing) -> str:
    return max(map(standing.verdict, standing.wants), key=list(VERDICTS).index)


def _evidence(standing: Standing, want: Want) -> str:
    text = (
        f"It must be {want.room}, and on fresh games it is {standing.found[want.name].interval()}."
    )
    if standing.is_spoilt(want):
        return (
            f"{text} But that leaves out the {100 * standing.capped[want.name]:.2g}% of games that were "
            "capped or endless. Raise the game's limit, or make it end sooner."
        )
    if standing.verdict(want) == "undecided" and math.isfinite(
        games := standing.games_to_settle(want)
    ):
        return (
            f"{text} About {games:,.0f} games would settle it: raise `trials`, or allow more room."
        )
    return f"{text} More room would settle it." if standing.verdict(want) == "undecided" else text


def analyse(study: StudyResult) -> Iterator[Item]:
    if not (search := study.search):
        raise BadInput("It reports on a search. Use `cardlab tune`.")
    wants, finalists = list(map(read_want, search["wants"])), search["finalists"]
    standings = [
        Standing.of(
            wants,
            [c for c in study.cells if c.purpose.subject == one["label"]],
        )
        for one in finalists
    ]
    place = min(range(len(standings)), key=lambda n: list(VERDICTS).index(_verdict(standings[n])))
    best, standing = finalists[place], standings[place]
    games = search["games"] + sum(
        c.trials * (len(c.sides) if "guest" in c.params else 1) for c in study.cells
    )
    shares = _importances(search["history"], wants)
    outcomes = {name: estimate.to_json() for name, estimate in standing.found.items()}
    yield Answer(
        _answer(search, best, standing, games, shares),
        {
            "best": {"params": best["params"], "outcomes": outcomes, "command": best["command"]},
            "met": standing.met,
            "verdict": VERDICTS[_verdict(standing)],
            "games": games,
            "settings": len(search["history"]),
            "importances": shares,
        },
    )
    for want in (want for want in wants if not want.direction):
        found = standing.found[want.name]
        yield Finding(
            f"{want.text} is met.", standing.verdict(want), _evidence(standing, want), found
        )
    rows = [
        [one["label"], *s.found.values(), s.met, VERDICTS[_verdict(s)]]
        for one, s in zip(finalists, standings, strict=True)
    ]
    caption = "The search's best few, on fresh games, with ± one standard error."
    yield Sheet("finalists", caption, ["setting", *standing.found, "met", "verdict"], rows)
    keys = [[key, *(f"{by_key[key]:.0%}" for by_key in shares.values())] for key in best["params"]]
    caption = "The share of the variation between the settings tried that only this key explains."
    yield Sheet("keys", caption, ["key", *shares], keys)
    caption = "Each setting tried, as rough as the search left it. Shading is what is wanted."
    yield Plot(
        "trade_off", caption, partial(_trade_off, search["history"], wants, standing), (5, 4)
    )


def _answer(search: Any, best: Any, standing: Standing, games: int, shares: Any) -> str:
    figures = " and ".join(
        f"{name} {plainly(estimate)}" for name, estimate in standing.found.items()
    )
    verdict = _verdict(standing)
    missed = [want for want in standing.wants if standing.verdict(want) == verdict]
    named = " and ".join(want.text for want in missed)
    rest = " with the rest" if len(missed) < len(standing.wants) else ""
    start = {
        "holds": "The wants are met by",
        "undecided": f"It is undecided whether any setting gives {named}. The best found is",
        "fails": f"No setting met {named}{rest}. The nearest is",
    }[verdict]
    leading = {
        name: max(by_key, key=by_key.get)
        for name, by_key in shares.items()
        if max(by_key.values()) > 0.05
    }
    refused, reason = search["refused"]
    lines = [
        f"{start} {best['label']}, with {figures} on fresh games.",
        *(_evidence(standing, want) for want in missed[: verdict != "holds"] if not want.direction),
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
    """What each key adds to a model of all the keys, over up to five groups of each key's values.

    It is omega squared: chance gives 0 on average. A key's noise is what the other keys leave.
    """
    from statsmodels.regression.linear_model import OLS

    found: dict[str, dict[str, float]] = {}
    for name in dict.fromkeys(want.name for want in wants):
        known = [(params, seen[name]) for params, seen in history if seen[name] is not None]
        values, found[name] = (
            np.array([value for _, value in known]),
            dict.fromkeys(history[0][0], 0.0),
        )
        if len(values) < 3 or not np.ptp(values):
            continue
        groups = {key: _groups([params[key] for params, _ in known]) for key in history[0][0]}

        def fitted(keys: Iterable[str]) -> "RegressionResults":
            columns = np.column_stack([np.ones(len(values)), *(groups[key] for key in keys)])  # noqa: B023
            return OLS(values, columns).fit()  # noqa: B023

        whole = fitted(groups)
        noise = whole.ssr / whole.df_resid if whole.df_resid else 0.0
        for key in groups:
            rest = fitted(set(groups) - {key})
            added = rest.ssr - whole.ssr - (rest.df_resid - whole.df_resid) * noise
            found[name][key] = max(0.0, float(added / (whole.centered_tss + noise)))
    return found


def _groups(levels: list[Any]) -> np.ndarray:
    """A column for each group but the first."""
    numeric = all(type(level) in (int, float) for level in levels)
    codes = np.unique(levels if numeric else list(map(written, levels)), return_inverse=True)[1]
    codes = codes * 5 // (codes.max() + 1) if numeric else codes
    return (codes[:, None] == np.unique(codes)[1:]).astype(float)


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
