"""A study in words and short tables."""

import re
import shutil
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from cardlab.pipeline.analysis.findings import Sheet, shown
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.analysis.solutions import honest_result, winnable
from cardlab.pipeline.reports.answers import headline, listed, question_of
from cardlab.pipeline.reports.sheets import cells_sheet, differences_sheet, outcomes_sheet
from cardlab.pipeline.reports.text import table

MOST_ROWS, MOST_NAMED = 24, 10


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
            "and an `except` that is not compiled."
        )
    for kind, fault in (("lost", "in no pile"), ("doubled", "in two places")):
        if found[kind]:
            yield (
                f"A card was {kind}: it ended {fault} in {found[kind]:,} of {found['checked']:,} "
                "games that were checked. `cardlab check` shows one."
            )
    if found["without_world"]:
        yield (
            f"In {found['without_world']:,} of {found['decisions']:,} searched decisions no deal was "
            "found that fits what the player had seen, so it played its base, or at random."
        )
    if found["unmixed"] > found["decisions"] / 100:
        yield (
            f"In {found['unmixed']:,} of {found['decisions']:,} searched decisions only one deal was "
            "found that fits what the player had seen. It was found without a look at the true "
            "one, so the player may know less than it could, and never more."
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
    censored = (n for c in study.cells for n in (*c.columns, *c.ratios) if c.is_censored(n))
    if moved := list(dict.fromkeys(censored)):
        lines.append(
            f"The capped games could move {listed(moved[:MOST_NAMED])} by more than the error, so a "
            "mean over finished games is not the mean of all. Raise the game's cap to get that."
        )
    lines += notices(study)
    for name in dict.fromkeys(
        n for c in study.cells for n, one in c.outcomes.items() if not one["n"]
    ):
        if (
            not any(c.outcomes[name]["distribution"] for c in study.cells if name in c.outcomes)
            and not endless + capped
        ):
            lines.append(f"No game counts for {name}, so it has no value.")
    patiences = [cell for cell in study.cells if "won" in cell.facts and not study.answer]
    for cell in patiences[:MOST_NAMED]:
        lines.append(
            f"In {cell.label}, with unsettled deals counted both ways, the per cent that can be won "
            f"is {winnable(cell).scaled(100).interval()}. "
            + (
                honest_result(cell, study.cells)
                or "`cardlab solve` sets an honest player beside it."
            )
        )
    if not study.answer and any("curve" in about for c in study.cells for about in c.made.values()):
        lines.append(
            "These results are those of one training of each learned player. See `cardlab learn`."
        )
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


def _folded(sheet: Sheet, width: int) -> str:
    """Columns that do not fit go on below, beside the first ones that tell the rows apart."""
    rows: list[Sequence[Any]] = [list(map(shown, row)) for row in sheet.rows[:MOST_ROWS]]

    def lines(columns: list[int]) -> list[str]:
        return table(
            [sheet.columns[n] for n in columns], [[row[n] for n in columns] for row in rows]
        )

    keys = next((n for n in (1, 2, 3) if len({tuple(row[:n]) for row in rows}) == len(rows)), 1)
    parts = [list(range(keys))]
    for column in (n for n in range(keys, len(sheet.columns)) if any(row[n] for row in rows)):
        if len(parts[-1]) > keys and max(map(len, lines([*parts[-1], column]))) > width:
            parts.append(list(range(keys)))
        parts[-1].append(column)
    more = len(sheet.rows) - MOST_ROWS
    text = "\n\n".join("\n".join(lines(part)) for part in parts)
    return text + (f"\n... and {more:,} more rows, in the report" if more > 0 else "")


def _main_sheets(study: Results) -> list[Sheet]:
    of_one_game = len({cell.params["game"] for cell in study.cells}) == 1
    cells_make_a_table = of_one_game and len(study.cells) <= MOST_ROWS
    if study.own_sheets and (
        study.extras or any(study.cell_extras.values()) or not cells_make_a_table
    ):
        return [study.own_sheets[0]]
    if len(study.cells) == 1:
        return [outcomes_sheet(study.cells[0])]
    sheet = cells_sheet(study)
    pairs = zip(study.cells, sheet.rows, strict=True)
    rows = [[f"{study.all_cells.index(cell)}: {row[0]}", *row[1:]] for cell, row in pairs]
    return [s for s in (replace(sheet, rows=rows), differences_sheet(study)) if s.rows]


def _indented(summary: str, width: int) -> str:
    """Broken only between terms, unless it is a sentence."""
    if "±" not in summary:
        return textwrap.fill(summary, width, initial_indent="    ", subsequent_indent="    ")
    terms = re.sub(r"(?<!,) ", "\0", summary)
    lines = textwrap.wrap(terms, width - 4, break_long_words=False, break_on_hyphens=False)
    return "\n".join(f"    {line}" for line in lines).replace("\0", " ")


def _wrapped(line: str, width: int) -> str:
    """A command stays on one line, so that it can be copied."""
    if line.startswith(("cardlab ", "    ")):
        return line
    indent = "  " if line.startswith("- ") else ""
    joined = re.sub(r"(?<=±) |(?<=\bn) (?=[=≥])|(?<=\bn [=≥]) ", "\0", line)
    text = textwrap.fill(joined, width, subsequent_indent=indent, break_on_hyphens=False)
    return text.replace("\0", " ")


def describe(study: Results) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 120)
    wrap = textwrap.TextWrapper(width, break_on_hyphens=False).fill
    answer = (_wrapped(line, width) for line in headline(study))
    blocks = ["\n".join([wrap(question_of(study)), *answer])]
    blocks += [_folded(sheet, width) for sheet in _main_sheets(study)]
    blocks += map(wrap, caveats(study))
    fits = [(fit.title, fit) for fit in study.fits]
    for cell in study.cells:
        place = f" in {cell.label}" if len(study.cells) > 1 else ""
        asked = [fit for fit in cell.fits if not place or fit.fit in cell.requested]
        fits += [(fit.title + place, fit) for fit in asked]
    lines = []
    for title, fit in fits[:MOST_ROWS]:
        lines += [title, _indented(fit.summary, width)]
        lines += textwrap.wrap(
            fit.suitability, width, initial_indent="    ", subsequent_indent="    "
        )
    if more := len(fits[MOST_ROWS:]):
        lines.append(f"... and {more} more fits, in the report")
    blocks.append("\n".join(lines))
    indent = " " * 11
    blocks.append(
        "\n".join(
            textwrap.fill(
                text, width, initial_indent=start, subsequent_indent=indent, break_on_hyphens=False
            )
            for finding in study.surprises_first
            for start, text in (
                (f"{finding.verdict.upper():<11}", finding.claim),
                (indent, finding.evidence),
            )
            if text
        )
    )
    text = "\n\n".join(filter(None, blocks))
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "?", text)
