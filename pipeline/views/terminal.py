"""A study in words and short tables."""

import math
import re
import shutil
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from cardlab.pipeline.analysis.axes import effects, lead_groups
from cardlab.pipeline.analysis.findings import Sheet, shown
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.config.plan import short_name
from cardlab.pipeline.views.sheets import cells_sheet, outcomes_sheet
from cardlab.pipeline.views.text import table

MOST_ROWS, MOST_FITS, MOST_NAMED = 24, 6, 10


def question_of(study: Results) -> str:
    if study.question:
        return " ".join(study.question.split())
    groups = lead_groups(study)
    games = " and ".join(dict.fromkeys(cell.params["game"] for cell in study.all_cells))
    if len(groups) == 1 and groups[0].axes:
        *first, last = map(short_name, groups[0].axes)
        axes = f"{', '.join(first)} and {last}" if first else last
        return f"In {games}, how does the {groups[0].title} depend on {axes}?"
    return f"How does {games or study.name} play out?"


def headline(study: Results) -> list[str]:
    """The answer in a sentence or two, for a study that has no findings of its own."""
    lines = []
    for group in [] if study.findings else lead_groups(study):
        known = [(e, cell.label) for cell, e in group.values.items() if math.isfinite(e.value)]
        known.sort(key=lambda pair: pair[0].value)
        if len(known) == 1:
            lines.append(f"The {group.title} is {known[0][0].interval()}.")
        elif known:
            ends = [f"{e.interval()} at {label}" for e, label in (known[0], known[-1])]
            most = (
                f" Of the axes, {effects(group)[0].axis} matters most."
                if len(group.axes) > 1
                else ""
            )
            lines.append(f"The {group.title} runs from {ends[0]} to {ends[1]}.{most}")
    return lines


def _some(names: Sequence[str]) -> str:
    more = f", and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return "; ".join(names[:MOST_NAMED]) + more


def notices(study: Results) -> Iterator[str]:
    found: Counter[str] = sum((Counter(cell.tally.notices) for cell in study.cells), Counter())
    games = sum(cell.trials for cell in study.cells) + found["leaves"]
    if found["handed_back"] > max(games / 1000, 2):
        yield (
            f"Compiled code handed {found['handed_back']:,} of {games:,} games back to plain Python, "
            "which is right but slow. The usual causes are a number past 64 bits, deep recursion, "
            "and an exception that the game catches."
        )
    for kind, fault in (("lost", "in no pile"), ("doubled", "in two places")):
        if found[kind]:
            yield (
                f"A card was {kind}: it ended {fault} in {found[kind]:,} of {found['checked']:,} "
                "games that were checked. `cardlab check` shows one."
            )
    if found["without_world"]:
        yield (
            f"In {found['without_world']:,} of {found['decisions']:,} searched decisions no other deal "
            "was found that fits what the player had seen, so it searched on the true cards."
        )
    if found["cut_off"]:
        yield (
            f"{found['cut_off']:,} of {found['playouts']:,} playouts were cut off before the game's "
            "end, and scored as they stood."
        )


def caveats(study: Results) -> list[str]:
    """What a reader of the means must know: unfinished games, and precisions not reached."""
    lines = []
    endless, capped = (sum(c.statuses[s] for c in study.cells) for s in ("endless", "capped"))
    if endless or capped:
        lines.append(
            f"Of {sum(cell.trials for cell in study.cells):,} games, "
            f"{endless:,} were proved endless "
            f"and {capped:,} were capped. Means and distributions of counts cover finished games."
        )
    lines += notices(study)
    budgets = [(cell, cell.precision) for cell in study.cells if cell.precision]
    short = [
        cell.label
        + (f" (needs about {p['needs']:.1e} games)" if p["needs"] else " (too few events)")
        for cell, p in budgets
        if not p["reached"]
    ]
    if budgets:
        reached = (
            f"{len(budgets) - len(short):,} of {len(budgets):,} cells reached "
            f"{budgets[0][1]['target']}."
        )
        lines.append(
            reached + (f" These hit the ceiling of `trials`: {_some(short)}." if short else "")
        )
    return lines


def _narrowed(sheet: Sheet, width: int) -> list[str]:
    """As many of the leading columns as fit."""
    rows: list[Sequence[Any]] = [list(map(shown, row)) for row in sheet.rows[:MOST_ROWS]]
    for count in range(len(sheet.columns), 0, -1):
        lines = table(sheet.columns[:count], [row[:count] for row in rows])
        if count <= 3 or max(map(len, lines)) <= width:
            break
    more = len(sheet.rows) - MOST_ROWS
    return lines + [f"... and {more:,} more rows, in the report"] * (more > 0)


def describe(study: Results) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 120)
    wrap = textwrap.TextWrapper(width, break_on_hyphens=False).fill
    blocks = [wrap(question_of(study))]
    if len(study.cells) == 1:
        blocks.append("\n".join(_narrowed(outcomes_sheet(study.cells[0]), width)))
    elif study.cells:
        blocks.append("\n".join(_narrowed(cells_sheet(study), width)))
    elif study.own_sheets:
        blocks.append("\n".join(_narrowed(study.own_sheets[0], width)))
    blocks += map(wrap, caveats(study))
    fits = [*study.fits, *(study.cells[0].fits if len(study.cells) == 1 else [])]
    blocks.append(
        "\n".join(f"{fit.title}\n    {fit.summary}" for fit in fits[:MOST_FITS])
        + f"\n... and {len(fits) - MOST_FITS} more fits, in the report" * (len(fits) > MOST_FITS)
    )
    indent = " " * 11
    blocks.append(
        "\n".join(
            textwrap.fill(
                text, width, initial_indent=start, subsequent_indent=indent, break_on_hyphens=False
            )
            for finding in study.findings
            for start, text in (
                (f"{finding.verdict.upper():<11}", finding.claim),
                (indent, finding.evidence),
            )
            if text
        )
    )
    text = "\n\n".join(filter(None, blocks))
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "?", text)
