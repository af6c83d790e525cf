"""Does the best play that cardlab finds from the rules agree with the published figures?"""

from collections.abc import Iterator
from typing import NamedTuple

from cardlab import CellResult, Estimate, Finding, Sheet, Study
from cardlab.pipeline.analysis.findings import Item
from cardlab.pipeline.analysis.solutions import agrees, sampled, solution_of, winnable
from cardlab.pipeline.reports import strategy_charts

KIND, TRIALS = "solve", 200_000


class KnownValue(NamedTuple):
    """It holds for the cells that have these keys. `room` is half of its last digit."""

    what: str
    keys: dict[str, object]
    value: float
    room: float
    source: str


def _blackjack(double: bool, split: bool) -> dict[str, object]:
    rules = {
        "replacement": True,
        "double": double,
        "split": split,
        "hit_soft_17": False,
        "natural": 1.5,
    }
    return {"game": "blackjack", "deck.ranks": 13} | {f"game.{k}": v for k, v in rules.items()}


APART = "a calculation for this game alone"
KNOWN = [
    KnownValue("blackjack with hit and stand", _blackjack(False, False), -0.0242081, 5e-8, APART),
    KnownValue("blackjack with doubling", _blackjack(True, False), -0.0108674, 5e-8, APART),
    KnownValue("blackjack with a split", _blackjack(True, True), -0.0057039, 5e-8, APART),
    KnownValue(
        "Pig to 100", {"game": "pig", "game.goal": 100}, 0.5306, 5e-5, "Neller and Presser (2004)"
    ),
    KnownValue(
        "Kuhn poker",
        {"game": "kuhn", "deck.ranks": 3, "deck.suits": 1},
        -1 / 18,
        1e-9,
        "Kuhn (1950)",
    ),
    KnownValue(
        "Leduc poker",
        {"game": "leduc", "deck.ranks": 3, "deck.suits": 2, "game.raises": 2},
        -0.08561,
        5e-6,
        "Southey and others (2005), and OpenSpiel",
    ),
    KnownValue(
        "Golf (the share of deals that can be won)",
        {
            "game": "golf",
            "bots": "perfect:2000000",
            "game.wrap": False,
            "game.columns": 7,
            "game.height": 5,
        },
        0.451,
        5e-4,
        "Blake and Gent, JAIR 85",
    ),
]


def _finding(known: KnownValue, cell: CellResult) -> Finding:
    if found := solution_of(cell):
        value, played = Estimate(found["values"][0], 0.0), agrees(cell, found)
        evidence = (
            f"cardlab finds {value.value:.7g}, and playing it gives {sampled(cell, found)} "
            f"(n = {cell.trials:,})."
        )
    else:
        value, played = winnable(cell), True
        evidence = f"cardlab finds {value.interval()}."
    holds = played and value.low - known.room <= known.value <= value.high + known.room
    claim = f"The value of {known.what} is {known.value:.6g}."
    return Finding(claim, "holds" if holds else "fails", f"{evidence} From {known.source}.", value)


def analyse(study: Study) -> Iterator[Item]:
    pairs = [
        (k, cell) for k in KNOWN for cell in study.cells if k.keys.items() <= cell.params.items()
    ]
    findings = [_finding(*pair) for pair in pairs]
    yield from findings
    rows = [
        [k.what, f"{k.value:.6g}", f.estimate, k.source]
        for (k, _), f in zip(pairs, findings, strict=True)
    ]
    yield Sheet("figures", "The first seat's value.", ["game", "known", "cardlab", "from"], rows)
    for known, cell in pairs:
        if known.what in ("blackjack with doubling", "Pig to 100", "Kuhn poker") and (
            found := solution_of(cell)
        ):
            yield from strategy_charts.plots(found["strategy"], f" of {known.what}")
