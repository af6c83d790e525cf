"""Is it fair, is it skill, and which card is too strong?

The study module of `cardlab playtest`.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from cardlab import Answer, CellResult, Estimate, Finding, Plot, Sheet, Study
from cardlab.pipeline.analysis.axes import mean_of
from cardlab.pipeline.analysis.findings import UNKNOWN, Item
from cardlab.pipeline.playtest.measures import Playtest, is_clear
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.answers import plainly
from cardlab.pipeline.reports.style import GREY, MARKERS

SEATS = "first second third fourth fifth sixth seventh eighth".split()
RANKS = {"A": "ace", "J": "jack", "Q": "queen", "K": "king"}
FAIR = 0.01
ABOUT = {
    "first_seat_advantage": "share of wins above an even one",
    **{f"seat_{n}_advantage": "the same" for n in range(2, 9)},
    "length": "turns, or else real choices",
    "stalemates": "share of games that never end",
    "skill": "0 is pure luck, and 1 always wins",
    "skill_in_points": "score of a searching player, less a random one's",
    **{f"gain_of_mcts_{n}": "against a table of the budget below" for n in (8, 32, 128)},
    "decisions": "real choices in a game",
    "options": "at a decision",
    "choice_gap": "points between the best and the worst option",
    "drama": "share of games whose winner trailed in the second half",
    "lateness": "how far into the game the winner last trailed",
    "worth_of_secrets": "what seeing every card gains",
}


def variants(study: Study) -> list[Playtest]:
    groups: dict[str, list[CellResult]] = {}
    for cell in study.cells:
        groups.setdefault(cell.label.rpartition(": ")[0], []).append(cell)
    return [Playtest(label or cells[0].params["game"], cells) for label, cells in groups.items()]


def analyse(study: Study) -> Iterator[Item]:
    tests = variants(study)
    fields = [_fields(test) for test in tests]
    lines = [
        (f"{test.label}: " if len(tests) > 1 else "") + " ".join(_sentences(test)) for test in tests
    ]
    yield Answer("\n".join(lines), fields[0] | {"points": fields})
    for test in tests:
        yield from _findings(test, f" ({test.label})" if len(tests) > 1 else "")
    names = [name for name in ABOUT if any(name in test.measures for test in tests)]
    rows = [[n.replace("_", " "), *(t.measures.get(n) for t in tests), ABOUT[n]] for n in names]
    games = ", ".join(f"{test.equal.trials:,}" for test in tests if test.equal)
    caption = f"With ± one standard error. Games between equals: {games}. The JSON has each n."
    yield Sheet("measures", caption, ["measure", *(t.label for t in tests), "meaning"], rows)
    yield from _plots(tests[: len(MARKERS)])
    for test in tests:
        yield from _sheets(test, f" {test.label}" if len(tests) > 1 else "")


def _fields(test: Playtest) -> dict[str, Any]:
    measures = {name: e.to_json() for name, e in test.measures.items()}
    if test.matches:  # a count of clear gains, which has no error of its own
        games = min(gain.n for gain in test.rungs.values())
        measures["depth"] = {"estimate": test.depth, "se": 0.0, "n": games, "of": len(test.rungs)}
    return {
        "label": test.label,
        "params": test.cells[0].params,
        "measures": measures,
        "cards": [{"name": name, **e.to_json()} for name, e in test.worth["card"].items()],
        "groups": [{"name": name, **e.to_json()} for name, e in test.worth["group"].items()],
    }


def _amount(test: Playtest, estimate: Estimate) -> str:
    if test.result == "wins":
        return f"{100 * estimate.value:.1f} points of winning chance"
    return f"{estimate.value:.3g} points of score"


def _sentences(test: Playtest) -> Iterator[str]:
    found = test.measures
    if test.advantages:
        seat, edge = max(enumerate(test.advantages), key=lambda pair: abs(pair[1].value + 1e-9))
        most = 100 * max(max(e.high, -e.low) for e in test.advantages)
        if is_clear(edge, len(test.advantages)) and abs(edge.value) > FAIR / 2:
            how = "often" if edge.value > 0 else "seldom"
            yield f"The {SEATS[seat]} seat wins {100 * abs(edge.value):.1f} points too {how}."
        elif math.isfinite(most):
            claim = "The seats are fair" if most < 5 else "No seat has a clear edge"
            yield f"{claim}, to within {most:.1f} points."
    if "stalemates" in found and found["stalemates"].value:
        yield f"{100 * found['stalemates'].value:.2g}% of games never end."
    if skill := found.get("skill") or found.get("skill_in_points"):
        standing = test.standing("mcts:128", "random").value
        did = (
            f"wins {standing:.0%} against random ones, where luck gives {1 / test.seats:.0%}"
            if test.by_shares
            else f"scores {skill.value:.3g} more than a random one"
        )
        helps = skill.value > 0 and is_clear(skill)
        yield f"{'Skill matters' if helps else 'No sign of skill'}: a searching player {did}."
    else:
        if not test.advantages and "length" in found and test.length and test.equal:
            about = test.equal.columns[test.length].about
            yield f"The {mean_of(about)} is {plainly(found['length'])}."
        yield "There are no scored choices, so skill, depth and drama do not apply."
    if test.seats and not test.by_shares:
        yield "With no shares of wins to compare, fairness does not apply."
    worth = test.worth["card"] | test.worth["group"]
    clear = {n: e for n, e in worth.items() if e.value > 0 and is_clear(e, len(worth))}
    if clear:
        name = max(clear, key=lambda name: clear[name].value - 4 * clear[name].se)
        attribute, _, value = name.partition("=")
        who = (
            f"The {RANKS.get(value, value)}s are"
            if attribute == "rank"
            else f"Cards with {name} are"
        )
        yield f"{who if value else f'{name} is'} worth the most: {_amount(test, clear[name])}."
    elif worth:
        yield "No card stands out."


def _findings(test: Playtest, of: str) -> Iterator[Finding]:
    if test.advantages:
        edge = max(test.advantages, key=lambda e: abs(e.value))
        verdicts = {e.between(-FAIR, FAIR) for e in test.advantages}
        unfair = "fails" in verdicts and is_clear(edge, len(test.advantages))
        shares = ", ".join(str(share.scaled(100)) for share in test.shares)
        yield Finding(
            f"Every seat is within a point of an even share{of}.",
            "fails" if unfair else "holds" if verdicts == {"holds"} else "undecided",
            f"Per cent of wins by seat: {shares} (n = {edge.n:,}).",
            edge,
        )
    if skill := test.measures.get("skill") or test.measures.get("skill_in_points"):
        yield Finding(
            f"Skill matters{of}.",
            skill.between(0) if is_clear(skill) else "undecided",
            f"Skill is {skill.interval()}. {test.depth} of {len(test.rungs)} larger budgets gain.",
            skill,
        )


def _rows(series: Sequence[dict[str, Estimate]], names: list[str], unit: str, figure: Any) -> None:
    ax, labels = figure.subplots(), list(dict.fromkeys(key for one in series for key in one))
    drawn = [
        charts.intervals(
            ax,
            labels,
            [one.get(k, UNKNOWN) for k in labels],
            n,
            0.6 * (n - (len(series) - 1) / 2) / len(series),
        )
        for n, one in enumerate(series)
    ]
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_xlabel(unit)
    ax.locator_params("x", nbins=5)
    if len(series) > 1:
        figure.legend(drawn, names, loc="outside upper left", ncols=2)


def _ends(worths: Sequence[dict[str, Estimate]]) -> list[str]:
    """The strongest cards and the weakest, by their best worth in any variant."""
    every = [(estimate.value, name) for worth in worths for name, estimate in worth.items()]
    names = list(dict.fromkeys(name for _, name in sorted(every, reverse=True)))
    return names[:8] + names[8:][-4:]


def _plots(tests: Sequence[Playtest]) -> Iterator[Plot]:
    def some(*names: str) -> Any:
        return lambda test: {n: test.measures[n] for n in names if n in test.measures}

    cards = _ends([test.worth["card"] for test in tests])
    gain = "gain in share of wins" if tests[0].result == "wins" else "gain in score"
    pictures: list[tuple[str, str, str, Any]] = [
        ("seats", "Each seat between equal players.", "share of wins above an even one",
         lambda test: {f"seat {n}": e for n, e in enumerate(test.advantages, 1)}),
        ("skill", "Skill, drama and stalemates.", "from 0 to 1",
         some("skill", "drama", "lateness", "stalemates")),
        ("depth", "Each budget against a table of the one below, and what secrets are worth.", gain,
         lambda test: test.rungs | some("worth_of_secrets")(test)),
        ("length", "The mean length, and the real choices in a game.", "for each game",
         some("length", "decisions")),
        ("choice", "The options at a decision, through the game.", "options",
         lambda test: {f"{20 * n + 10}% through": e for n, e in enumerate(test.options)}),
        ("cards", "The strongest and the weakest cards to be dealt.", gain,
         lambda test: {name: test.worth["card"].get(name, UNKNOWN) for name in cards}),
    ]  # fmt: skip
    for name, caption, unit, measured in pictures:
        found = [measured(test) for test in tests]
        known = {key for one in found for key, e in one.items() if math.isfinite(e.value)}
        series = [{key: e for key, e in one.items() if key in known} for one in found]
        if rows := len(known):
            draw = partial(_rows, series, [test.label for test in tests], unit)
            size = (5.0, 1.0 + rows * (0.2 + 0.06 * len(tests)) + 0.15 * len(tests))
            yield Plot(name, f"{caption} Bars are 95% intervals.", draw, size)
    for length in dict.fromkeys(test.length for test in tests if test.length):
        alike = [test for test in tests if test.length == length][: len(MARKERS)]
        yield Plot(length, "How long a game is.", partial(_lengths, alike, length), (5.0, 3.2))


def _lengths(tests: Sequence[Playtest], length: str, figure: Any) -> None:
    cells: list[Any] = [test.equal for test in tests]
    charts.distributions(figure.subplots(), cells, length, names=[test.label for test in tests])


def _sheets(test: Playtest, of: str) -> Iterator[Sheet]:
    if test.matches:
        guests, hosts = (list(dict.fromkeys(side)) for side in zip(*test.matches, strict=True))
        rows = [
            [
                guest,
                *(test.standing(guest, h) if (guest, h) in test.matches else None for h in hosts),
            ]
            for guest in guests
        ]
        what = "share of wins" if test.by_shares else "score"
        caption = f"The row's {what}, in each seat in turn, at a table of the column's players."
        yield Sheet(f"players{of}", caption, ["player", *hosts], rows)
    for kind, worth in test.worth.items():
        if worth:
            caption = "The change in a seat's result from being dealt one more."
            cards = [[name, e, e.n] for name, e in worth.items()]
            yield Sheet(f"{kind}s{of}", caption, [kind, "worth", "games"], cards)
