"""Is it fair, is it skill, and which card is too strong?

The report of `cardlab playtest`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import UNKNOWN, Answer, Estimate, Finding, Item, Plot, Sheet
from cardlab.pipeline.analysis.training import Training
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.pipeline.reports.style import GREY, MARKERS
from cardlab.pipeline.studies.playtest import verdict
from cardlab.pipeline.studies.playtest.cures import cures_of
from cardlab.pipeline.studies.playtest.measures import Playtest
from cardlab.pipeline.studies.playtest.standings import WITHOUT, is_clear
from cardlab.sims.errors import BadInput

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHOOSES_ITS_CELLS = True
ABOUT = {
    "first_seat_advantage": "share of wins above an even one",
    **{f"seat_{n}_advantage": "the same" for n in range(2, 9)},
    "first_seat_advantage_in_points": "score above the mean of the seats",
    "length": "turns, or else real choices",
    "length_at_least": "the same, with each capped game at its length so far",
    "stalemates": "share of games that reach the cap, or never end",
    "skill": "0 is pure luck, and 1 always wins",
    "skill_in_points": "score of the best player, less a random one's",
    "skill_together_in_points": "the same, with its own kind for partners",
    **{f"gain_of_mcts_{n}": "against a table of the budget below" for n in (8, 32, 128)},
    "decisions": "real choices in a game",
    "options": "at a decision",
    "choice_gap": "points between the best and the worst option",
    "drama": "share of games whose winner trailed in the second half",
    "lateness": "how far into the game the winner last trailed",
    "worth_of_secrets": "what seeing every card gains",
    "worth_of_secrets_in_points": "the same, in points",
}
COMPARED = (
    "first_seat_advantage",
    "first_seat_advantage_in_points",
    "skill",
    "skill_in_points",
    "skill_together_in_points",
    "length",
    "stalemates",
)
BARS = "Bars are 95% intervals."


def variants(study: StudyResult) -> list[Playtest]:
    groups: dict[str, list[CellResult]] = {}
    for cell in study.cells:
        if not cell.purpose.change:
            groups.setdefault(cell.purpose.subject, []).append(cell)
    return [Playtest(label or cells[0].params["game"], cells) for label, cells in groups.items()]


def _verdict(test: Playtest) -> list[str]:
    notes = " ".join([verdict.trust(test), *verdict.left_out(test)]).strip()
    return [*(f"- {one}" for one in verdict.judgements(test)), *([notes] if notes else [])]


def _changes(first: Playtest, other: Playtest) -> str:
    both = [name for name in COMPARED if name in first.measures and name in other.measures]
    pairs = {name.replace("_", " "): (first.measures[name], other.measures[name]) for name in both}
    pairs |= {
        f"the need of {n}": (e, other.needs[n]) for n, e in first.needs.items() if n in other.needs
    }
    moved = [
        f"{name} goes from {a.value:.3g} to {b.value:.3g}"
        for name, (a, b) in pairs.items()
        if is_clear(a - b, len(pairs))
    ]
    return (
        f"From {first.label} to {other.label}, {'; '.join(moved) or 'no measure changes clearly'}."
    )


def analyse(study: StudyResult) -> Iterator[Item]:
    tests = variants(study)
    trials = [cell for cell in study.cells if cell.purpose.change]
    if "overrides" not in study.search:
        raise BadInput("It reports on a playtest. Use `cardlab playtest`.")
    asked = Request(study.search["overrides"], study.search["config_dirs"]), study.search["effort"]
    cures = (
        list(cures_of(tests[0], trials))
        if len(tests) == 1 and (tests[0].host or trials or not tests[0].matches)
        else []
    )
    advice = [{"text": verdict.advice(tests[0], c), "command": c.command(*asked)} for c in cures]
    fields = [_fields(test) | {"advice": advice} for test in tests]
    if len(tests) == 1:
        lines = _verdict(tests[0])
        lines += ["Advice:", *(text for one in advice for text in one.values())] if advice else []
    else:
        lines = [_changes(tests[0], other) for other in tests[1:]]
        lines += [line for test in tests for line in (f"{test.label}:", *_verdict(test))]
    yield Answer("\n".join(lines), fields[0] | {"points": fields})
    for test in tests:
        yield from _findings(test, f" ({test.label})" if len(tests) > 1 else "")
    names = [name for name in ABOUT if any(name in test.measures for test in tests)]
    rows = [[n.replace("_", " "), *(t.measures.get(n) for t in tests), ABOUT[n]] for n in names]
    games = ", ".join(f"{test.equal.trials:,}" for test in tests if test.equal)
    caption = f"With ± one standard error. Games between equals: {games}. The JSON has each n."
    yield Sheet("measures", caption, ["measure", *(t.label for t in tests), "meaning"], rows)
    yield from _sections(tests[: len(MARKERS)])
    for test in tests:
        yield from _sheets(test, f" {test.label}" if len(tests) > 1 else "")


def _picks(test: Playtest) -> list[dict[str, Any]]:
    training = test.training
    counts = {pick["name"]: pick for pick in (training.picks if training else ())}
    none = {"offered": [0] * 3, "taken": [0] * 3}
    return [
        {
            "name": name,
            **{key: sum(counts.get(name, none)[key]) for key in none},
            **{f"{key}_by_phase": counts.get(name, none)[key] for key in none},
            **need.to_json(),
        }
        for name, need in test.needs.items()
    ]


def _fields(test: Playtest) -> dict[str, Any]:
    measures = {name: e.to_json() for name, e in test.measures.items()}
    if test.rungs:  # a count of clear gains, which has no error of its own
        measures["depth"] = {
            "estimate": test.depth,
            "se": 0.0,
            "n": test.depth_deals,
            "of": len(test.rungs),
        }
    training = test.training
    name = test.equal.params.get("bots") if test.equal else None
    return {
        "label": test.label,
        "params": test.cells[0].params,
        "goal": test.goal,
        "sides": [[seat + 1 for seat in side] for side in test.sides],
        "judgements": verdict.judgements(test),
        "player": {"name": name, "beaten_by": test.beaten_by},
        "measures": measures,
        "picks": _picks(test),
        "needed": test.needed,
        "never_worth_taking": test.never_worth,
        "rules": training.rules if training else [],
        "cards": [{"name": name, **e.to_json()} for name, e in test.worth["card"].items()],
        "groups": [{"name": name, **e.to_json()} for name, e in test.worth["group"].items()],
    }


def _findings(test: Playtest, of: str) -> Iterator[Finding]:
    if test.edges:
        edge, room = (
            max(test.edges, key=lambda e: (round(abs(e.value), 9), e.value)),
            test.tolerance,
        )
        verdicts = {e.between(-room, room) for e in test.edges}
        unfair = "fails" in verdicts and is_clear(edge, len(test.edges))
        shares = ", ".join(str(share.scaled(100)) for share in test.shares)
        even = (
            "a point of an even share"
            if test.result == "wins"
            else f"{room:.2g} points of the mean score"
        )
        yield Finding(
            f"Every seat is within {even}{of}.",
            "fails" if unfair else "holds" if verdicts == {"holds"} else "undecided",
            f"The largest edge is {edge}. Per cent of wins by seat: {shares} (n = {test.shares[0].n:,}).",
            edge,
        )
    if skill := verdict.skill_of(test):
        yield Finding(
            f"Skill matters{of}.",
            skill.between(0) if is_clear(skill) else "undecided",
            f"Skill is {skill.interval()}. {test.depth} of {len(test.rungs)} larger searches clearly "
            f"gain, in {test.depth_deals:,} deals or more.",
            skill,
        )


def _rows(
    series: Sequence[dict[str, Estimate]],
    names: list[str],
    unit: str,
    line: tuple[float, str],
    figure: Figure,
) -> None:
    ax, labels = figure.subplots(), list(dict.fromkeys(key for one in series for key in one))
    shifts = [0.6 * (n - (len(series) - 1) / 2) / len(series) for n in range(len(series))]
    drawn = [
        charts.intervals(ax, labels, [one.get(k, UNKNOWN) for k in labels], n, shifts[n])
        for n, one in enumerate(series)
    ]
    charts.reference_line(ax, *line)
    ax.set_xlabel(unit)
    ax.locator_params("x", nbins=5)
    if len(series) > 1:
        figure.legend(drawn, names, loc="outside upper left", ncols=2)


def _ends(worths: Sequence[dict[str, Estimate]]) -> list[str]:
    """The strongest cards and the weakest, by their best worth in any variant."""
    every = [(estimate.value, name) for worth in worths for name, estimate in worth.items()]
    names = list(dict.fromkeys(name for _, name in sorted(every, reverse=True)))
    return names[:8] + names[8:][-4:]


def _by_side(test: Playtest, result: str) -> dict[str, Estimate]:
    found = test.shares if result == "wins" else test.advantages_in_points
    names = (
        f"seat{'s' if side[1:] else ''} {' and '.join(str(seat + 1) for seat in side)}"
        for side in test.sides
    )
    return dict(zip(names, found, strict=False))


def _over_random(test: Playtest, result: str, together: bool) -> dict[str, Estimate]:
    """A share of wins is given whole, as in the sentence."""
    even = Estimate(-test.even("random", "wins").value if result == "wins" else 0, 0)
    gains = test.gains_over_random(result, together)
    return {verdict.in_words(name): gain - even for name, gain in gains.items()}


def _sections(tests: Sequence[Playtest]) -> Iterator[Plot]:
    first, cards = tests[0], _ends([test.worth["card"] for test in tests])
    unit = "share of wins" if first.result == "wins" else "points"

    def section(
        name: str,
        heading: str,
        sentence: Any,
        found: Any,
        axis: str,
        line: tuple[float, str],
        method: str,
    ) -> Iterator[Plot]:
        series = [
            {k: e for k, e in found(test).items() if math.isfinite(e.value)} for test in tests
        ]
        if rows := len({key for one in series for key in one}):
            draw = partial(_rows, series, [test.label for test in tests], axis, line)
            size = (5.0, 1.2 + rows * (0.2 + 0.06 * len(tests)) + 0.15 * len(tests))
            said = " ".join(
                f"{test.label}: {sentence(test)}" if tests[1:] else sentence(test) for test in tests
            )
            yield Plot(name, f"{method} {BARS}", draw, size, heading, said)

    even = 0.0
    if first.result == "wins" and first.shares:
        even = first.shares[0].value - first.advantages[0].value
    yield from section(
        "seats", "Fairness", verdict.fairness,
        lambda test: _by_side(test, first.result),
        unit if first.result == "wins" else "points above the average", (even, "even"),
        "The strongest player sits in every seat.",
    )  # fmt: skip
    if first.matches:
        result, together = verdict.skill_is_told_in(first)
        luck = first.even("random", "wins").value
        yield from section(
            "skill", "Skill", verdict.skill, lambda test: _over_random(test, result, together),
            "share of wins against random players" if result == "wins" else "points above random play",
            (luck, "luck") if result == "wins" else (0, "random play"),
            "Each player plays with its own kind for partners." if together
            else "Each player takes each side in turn, among random players.",
        )  # fmt: skip
    for length in dict.fromkeys(test.length for test in tests if test.length):
        alike = [test for test in tests if test.length == length]
        method = "The lengths of the finished games between equals."
        yield Plot(
            length,
            method,
            partial(_lengths, alike, length),
            (5, 3.2),
            "Length",
            verdict.length(first),
        )
    yield from section(
        "picks", "Cards that are picked", verdict.picks, lambda test: test.needs,
        f"{unit} lost without it", (0, "not missed"),
        "One learned player never takes the pick while it has another option, and is not trained "
        "again for that. It plays the same deals with the pick.",
    )  # fmt: skip
    training = first.training
    if (
        training
        and training.kept is not None
        and (shown := [pick for pick in training.picks if pick["name"] in first.needs])
    ):
        said, rules = verdict.way_of_playing(first), " ".join(training.rules)
        method = (
            "How often the learned player takes a pick when it is offered, by thirds of a game."
        )
        if (training.kept or 0) >= verdict.DOMINANT:
            said += f" {rules}"
        else:
            method += f" The best rules that were found: {rules}"
        size = (5, 1.2 + 0.26 * len(shown))
        yield Plot("phases", method, partial(charts.phases, shown), size, "Ways of playing", said)
    yield from section(
        "cards", "Cards that are dealt", verdict.dealt,
        lambda test: {name: test.worth["card"].get(name, UNKNOWN) for name in cards},
        "gain in share of wins" if first.dealt_result == "wins" else "gain in score", (0, "no gain"),
        "The slope of a seat's result on the copies that it is dealt: the best and the worst cards.",
    )  # fmt: skip
    if training:
        method = (
            f"The learned player against {training.about['against']} as it trains, with a 95% band."
        )
        yield Plot(
            "training",
            method,
            partial(_curve, first, training),
            (5, 3),
            "How far to trust it",
            verdict.trust(first),
        )


def _curve(test: Playtest, training: Training, figure: Figure) -> None:
    ax, rival = figure.subplots(), training.about["against"]
    charts.band(ax, [point["games"] for point in training.about["curve"]], training.curve)
    ax.axhline(
        test.even(rival, training.result).value,
        color=GREY,
        linewidth=1,
        label=f"as good as {rival}",
    )
    ax.set(
        xlabel="games of training",
        ylabel="share of wins" if training.result == "wins" else "points",
    )
    ax.locator_params("x", nbins=4)
    ax.legend()


def _lengths(tests: Sequence[Playtest], length: str, figure: Figure) -> None:
    cells: list[Any] = [test.equal for test in tests]
    charts.distributions(
        ax := figure.subplots(), cells, length, names=[test.label for test in tests]
    )
    for cell in cells:
        if not cell.is_censored(length):
            charts.reference_line(ax, cell.mean(length).value, "mean" if cell is cells[0] else "")


def _sheets(test: Playtest, of: str) -> Iterator[Sheet]:
    if pairs := [pair for pair in test.matches if WITHOUT not in pair[0]]:
        what = "share of wins" if test.result == "wins" else "score"
        rows = [[*pair, e := test.standing(*pair), e.n] for pair in pairs]
        caption = f"A player's {what}, in each seat in turn, at a table of others."
        yield Sheet(f"players{of}", caption, ["player", "among", what, "deals"], rows)
    if picks := _picks(test):
        caption = "How often the learned player is offered a pick and takes it, and what it loses without it."
        listed = [
            [p["name"], p["offered"], p["taken"], test.needs[p["name"]], p["n"]] for p in picks
        ]
        yield Sheet(f"picks{of}", caption, ["pick", "offered", "taken", "need", "deals"], listed)
    for kind, worth in test.worth.items():
        if worth:
            caption = "The change in a seat's result from being dealt one more."
            cards = [[name, e, e.n] for name, e in worth.items()]
            yield Sheet(f"{kind}s{of}", caption, [kind, "worth", "games"], cards)
