"""What is the best play, and what is it worth?

The report of `cardlab solve`.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Answer, Finding, Item, Plot, Sheet
from cardlab.pipeline.analysis.solutions import (
    agrees,
    honest_result,
    sampled,
    solution_of,
    winnable,
)
from cardlab.pipeline.reports import strategy_charts
from cardlab.pipeline.reports.strategy_charts import example, in_words, situation, words_of
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.sims.errors import BadInput

KIND, TRIALS = "solve", 100_000
MOST_TOLD, MOST_DRAWN, MOST_MIXED = 8, 3, 4
FIELDS = "values exact bounds exploitability information_sets exploitable strategy method mistakes"


def _of_solution(cell: CellResult, found: dict[str, Any], in_full: bool) -> Iterator[str]:
    whose = "the first seat " if len(found["values"]) > 1 else ""
    unit = "of the wins" if found["result"] == "wins" else "points a game"
    if len(found.get("team") or ()) > 1:
        whose = "the first seat's team "
    count = found["information_sets"]
    how = f"by {found['method']} ({count:,} situation{'' if count == 1 else 's'} with a choice)"
    if found["exact"]:
        yield f"Best play gives {whose}{found['values'][0]:.6g} {unit}. It is solved exactly, {how}."
    else:
        low, high = found["bounds"]
        yield (
            f"The game is worth from {low:.6g} to {high:.6g} {unit} to the first seat. That is "
            f"proved of a strategy, found {how}, which is not exact: its exploitability is "
            f"{found['exploitability']:.2g}."
        )
    if not in_full:
        return
    if found.get("team", True):
        yield f"Played out, it gives {sampled(cell, found).interval()}."
    are_rivals = found.get("are_rivals", bool(whose))
    lost = (
        "A best reply gains this much from"
        if are_rivals
        else "Against the best play, this much is lost by"
    )
    if losses := ", ".join(f"{name} {gain:.4g}" for name, gain in found["exploitable"].items()):
        yield f"{lost}: {losses}."
    if unjudged := found.get("unjudged"):
        yield f"What is lost by {' and '.join(unjudged)} could not be worked out exactly."
    if found.get("minds_the_cap"):
        yield "The best play changes as the step limit nears. The tables show it at the start."
    if whose and not found.get("is_shared", found.get("by_facts")):
        mixed = [row for row in found["strategy"] if len(row["play"]) > 1 and row["reached"]]
        for row in mixed[:MOST_MIXED]:
            yield f"Player {row['seat'] + 1}, {situation(row)}: {in_words(row['play'])}."
    for rule, mistakes in found["mistakes"].items():
        for row in mistakes[:1]:
            yield (
                f"The costliest mistake of {rule} costs {row['cost']:.2g} {unit}. As player "
                f"{row['seat'] + 1} ({situation(row)}), its move is {row['rule_plays']}, where the "
                f"solution's is {in_words(row['play'])}."
            )


def _of_patience(cell: CellResult, study: StudyResult) -> Iterator[str]:
    share, left = winnable(cell), cell.tally.notices.get("unsettled", 0)
    yield (
        f"By depth-first search with every card known, the per cent of deals that can be won is "
        f"{share.scaled(100).interval()}. {left:,} deals were not settled, and count both ways."
    )
    if honest := honest_result(cell, study.cells):
        yield honest


def _unproved(cell: CellResult, why: str) -> tuple[str, dict[str, Any]]:
    """The sentence and the fields for a learned player that stands in for a solution."""
    result = "wins" if cell.params.get("goal") == "wins" and "p1_wins" in cell.columns else "score"
    played, *others = (cell.result_of(side[0], result) for side in cell.sides)
    whose = "the first seat's team" if "p1_team_score" in cell.columns else "the first seat"
    bounds: list[float | None] = [0.0, 1.0] if result == "wins" else [None, None]
    text = (
        f"It is not solved: {why}. A learned player gives {whose} "
        f"{played.interval()} {'of the wins' if result == 'wins' else 'points'}."
    )
    if "teams" not in cell.facts and all(other == played for other in others):  # no rivals
        bounds[0] = played.low
        text += f" So the game is worth {played.low:.4g} or more, at 95%."
    else:
        text += " That bounds nothing, since a stronger player may sit at either side."
    fields = {"method": "learning", "exact": False, "values": [played.value], "bounds": bounds}
    return text, fields | {"played": played.to_json()}


def analyse(study: StudyResult) -> Iterator[Item]:
    solved = {cell: found for cell in study.cells if (found := solution_of(cell))}
    patiences = [
        cell for cell in study.cells if "won" in cell.facts and "perfect" in cell.params["bots"]
    ]
    reasons = study.search.get("unsolved", {})
    learned = [cell for cell in study.cells if cell.label in reasons and cell not in patiences]
    if not solved and not patiences and not learned:
        raise BadInput("Nothing in it is solved. Use bots=solved, or bots=perfect for a patience.")
    several, lines, fields = len(solved) + len(patiences) + len(learned) > 1, [], {}

    def named(cell: CellResult, text: str) -> str:
        return f"{cell.label}: {text}" if several else text

    for cell, found in solved.items():
        fields[cell.label] = {"solution": {name: found.get(name) for name in FIELDS.split()}}
        fields[cell.label]["solution"] |= {"exact": found["exact"] and agrees(cell, found)}
        first, *rest = _of_solution(cell, found, not several)
        lines += [named(cell, first), *rest] if len(fields) <= MOST_TOLD else []
    for cell in patiences:
        method = {"method": "depth-first search", "exact": False}
        share = winnable(cell)
        fields[cell.label] = {
            "solution": method | {"values": [share.value], "winnable": share.to_json()}
        }
        lines.append(named(cell, " ".join(_of_patience(cell, study))))
    for cell in learned:
        text, solution = _unproved(cell, reasons[cell.label])
        fields[cell.label] = {"solution": solution}
        lines.append(named(cell, text))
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
            yield Finding(claim, "fails", f"It gives {sampled(cell, found)}.")
    for cell, found in list(solved.items())[:MOST_DRAWN]:
        yield from _strategy(found, f" {cell.label}" if several else "")
    if len(study.axes) == 1 and len(solved) > 1:
        values = {cell.label: found["values"][0] for cell, found in solved.items()}
        draw = partial(strategy_charts.values, values)
        yield Plot("values", "The first seat's value.", draw, (5, 1 + 0.25 * len(values)))
    if wrong := [cell.label for cell, found in solved.items() if not agrees(cell, found)]:
        raise BadInput(
            f"The solution of {wrong[0]} does not play to its value. Please report this fault."
        )


def _strategy(found: dict[str, Any], of: str) -> Iterator[Item]:
    yield from strategy_charts.plots(found["strategy"], of)
    strategy = found["strategy"]
    names = list(dict.fromkeys(name for row in strategy for name in words_of(row)))
    columns = {n: [str(words_of(row).get(n, "")) for row in strategy] for n in names}
    if len(found["values"]) > 1:
        columns = {"player": [str(row["seat"] + 1) for row in strategy]} | columns
    columns["best move"] = [in_words(row["play"]) for row in strategy]
    columns["allowed moves"] = [", ".join(row["options"]) for row in strategy]
    if any(examples := [example(row) for row in strategy]):
        columns["for example"] = examples
    shown, size = len(found["strategy"]), found["information_sets"]
    part = f" These are {shown:,} of its {size:,} situations." if shown < size else ""
    caption = (
        f"The {'best play' if found['exact'] else 'strategy'}, a row for each situation.{part}"
    )
    if "for example" in columns:
        caption += " Where the facts do not settle the move, an example of the game so far does."
    yield Sheet(
        f"strategy{of}",
        caption,
        list(columns),
        [list(r) for r in zip(*columns.values(), strict=True)],
    )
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
        caption = (
            "Where each rule of thumb loses most in a game. Among rivals, a cost is a mean over the "
            "two seats, as exploitability is."
        )
        headings = ["rule", "player", "situation", "it plays", "the solution plays", "cost"]
        yield Sheet(f"mistakes{of}", caption, headings, mistakes)
