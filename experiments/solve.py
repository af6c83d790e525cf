"""What is the best play, and what is it worth?

The study module of `cardlab solve`.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from cardlab import Answer, CellResult, Finding, Plot, Sheet, Study
from cardlab.pipeline.analysis.findings import Item
from cardlab.pipeline.analysis.solutions import (
    agrees,
    honest_result,
    sampled,
    solution_of,
    winnable,
)
from cardlab.pipeline.reports import strategy_charts
from cardlab.pipeline.reports.strategy_charts import in_words, situation
from cardlab.sims.errors import BadInput

PLAYERS, TRIALS = "solved", 100_000
MOST_TOLD, MOST_DRAWN, MOST_MIXED = 8, 3, 4
FIELDS = "values exact exploitability information_sets exploitable strategy method mistakes"


def _of_solution(cell: CellResult, found: dict[str, Any], in_full: bool) -> Iterator[str]:
    whose = "the first seat " * (len(found["values"]) > 1)
    worth = f"{found['values'][0]:.6g}" + (
        " of the wins" if found["result"] == "wins" else " points"
    )
    how = "exactly" if found["exact"] else f"to an exploitability of {found['exploitability']:.2g}"
    yield (
        f"Best play gives {whose}{worth}, solved {how} by {found['method']} "
        f"({found['information_sets']:,} situations with a choice)."
    )
    if not in_full:
        return
    yield f"Played out, it gives {sampled(cell, found).interval()}."
    lost = (
        "Against the best play, this much is lost by"
        if not whose
        else "A best reply gains this much from"
    )
    if losses := ", ".join(f"{name} {gain:.4g}" for name, gain in found["exploitable"].items()):
        yield f"{lost}: {losses}."
    mixed = [row for row in found["strategy"] if len(row["play"]) > 1 and row["reached"]]
    for row in mixed[: MOST_MIXED * (not found["by_facts"] and bool(whose))]:
        yield f"Player {row['seat'] + 1}, with {situation(row)}: {in_words(row['play'])}."
    for rule, mistakes in found["mistakes"].items():
        for row in mistakes[:1]:
            yield (
                f"The costliest mistake of {rule} is to play {row['rule_plays']} with "
                f"{situation(row)}, which loses {row['cost']:.2g} a game."
            )


def _of_patience(cell: CellResult, study: Study) -> Iterator[str]:
    share, left = winnable(cell), cell.tally.notices.get("unsettled", 0)
    yield (
        f"By depth-first search with every card known, the per cent of deals that can be won is "
        f"{share.scaled(100).interval()}. {left:,} deals were not settled, and count both ways."
    )
    if honest := honest_result(cell, study.cells):
        yield honest


def analyse(study: Study) -> Iterator[Item]:
    solved = {cell: found for cell in study.cells if (found := solution_of(cell))}
    patiences = [
        cell for cell in study.cells if "won" in cell.facts and "perfect" in cell.params["bots"]
    ]
    if not solved and not patiences:
        raise BadInput("Nothing in it is solved. Use bots=solved, or bots=perfect for a patience.")
    several, lines, fields = len(solved) + len(patiences) > 1, [], {}
    for cell, found in solved.items():
        fields[cell.label] = {"solution": {name: found[name] for name in FIELDS.split()}}
        fields[cell.label]["solution"] |= {"exact": found["exact"] and agrees(cell, found)}
        first, *rest = _of_solution(cell, found, not several)
        lines += [f"{cell.label}: " * several + first, *rest] if len(fields) <= MOST_TOLD else []
    for cell in patiences:
        method = {"method": "depth-first search", "exact": False}
        share = winnable(cell)
        fields[cell.label] = {
            "solution": method | {"values": [share.value], "winnable": share.to_json()}
        }
        lines.append(f"{cell.label}: " * several + " ".join(_of_patience(cell, study)))
    yield Answer("\n".join(lines), cell_fields=fields)
    rows = [
        [cell.label, f"{f['values'][0]:.7g}", sampled(cell, f), cell.trials, f["information_sets"]]
        for cell, f in solved.items()
    ]
    rows += [[cell.label, None, winnable(cell), cell.trials, None] for cell in patiences]
    caption = "The first seat's value, and its result when the solution is played."
    yield Sheet("values", caption, ["cell", "value", "played", "games", "situations"], rows)
    for cell, found in solved.items():
        if not agrees(cell, found):
            claim = f"The solution of {cell.label} plays to its value."
            yield Finding(claim, "fails", "Its facts must leave out something that matters.")
    for cell, found in list(solved.items())[:MOST_DRAWN]:
        yield from _strategy(found, f" {cell.label}" * several)
    if len(study.axes) == 1 and len(solved) > 1:
        values = {cell.label: found["values"][0] for cell, found in solved.items()}
        draw = partial(strategy_charts.values, values)
        yield Plot(
            "values", "The first seat's value under best play.", draw, (5, 1 + 0.25 * len(values))
        )
    if wrong := [cell.label for cell, found in solved.items() if not agrees(cell, found)]:
        raise BadInput(
            f"The solution of {wrong[0]} does not play to its value. Give it more facts."
        )


def _strategy(found: dict[str, Any], of: str) -> Iterator[Item]:
    yield from strategy_charts.plots(found["strategy"], of)
    names = list(dict.fromkeys(name for row in found["strategy"] for name in row["facts"]))
    rows = [
        [row["seat"] + 1, *(str(row["facts"].get(name, "")) for name in names), move, share]
        for row in found["strategy"]
        for move, share in row["play"].items()
    ]
    shown, size = len(found["strategy"]), found["information_sets"]
    part = f" These are {shown:,} of its {size:,} situations." * (shown < size)
    caption = f"The best play: each move with its share.{part}"
    yield Sheet(f"strategy{of}", caption, ["player", *names, "move", "share"], rows)
    mistakes = [
        [
            rule,
            row["seat"] + 1,
            situation(row),
            row["rule_plays"],
            in_words(row["play"]),
            row["cost"],
        ]
        for rule, listed in found["mistakes"].items()
        for row in listed
    ]
    if mistakes:
        caption = "Where each rule of thumb loses most in a game, against the best reply to it."
        columns = ["rule", "player", "situation", "it plays", "the solution plays", "cost"]
        yield Sheet(f"mistakes{of}", caption, columns, mistakes)
