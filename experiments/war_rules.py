"""Does what jokers do to War depend on the house rules?

The five parts of the joker hypothesis, judged under each rule of the grid.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from cardlab import Answer, Estimate, Finding, Plot, Sheet, Study
from cardlab.experiments import _joker_question
from cardlab.experiments._joker_question import CLAIMS, Question, questions
from cardlab.pipeline.analysis.findings import Verdict, proportion
from cardlab.pipeline.reports import charts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

JOINT = _joker_question.JOINT
CHANGES = ("change in mean rounds", "change in R²", "change in residual sd")
MOST_NAMED = 4


def analyse(study: Study) -> Iterator[Answer | Finding | Plot | Sheet]:
    asked = questions(study.cells, study.axes)
    yield Answer(answer(asked))
    for part in range(len(CLAIMS)):
        yield everywhere(asked, part)
    size = (10.5, 1.5 + 0.27 * min(len(asked), 40))
    caption = "What jokers change under each rule, in finished games, with 95% intervals."
    yield Plot("effects", caption, partial(effects, asked), size)
    caption = (
        "Under each rule: the mean length of finished games, and the share that do not finish."
    )
    yield Plot("lengths", caption, partial(lengths, asked), size)
    rows = [[question.label, *question.verdicts] for question in asked]
    columns = ["rules", "1 linear", "2 wars lengthen", "3 jokers shorten", "4 raise R²", "5 closer"]
    yield Sheet("verdicts", "Each part of the hypothesis under each rule.", columns, rows)
    numbers = [[q.label, q.lines[2].n, *q.estimates, *unfinished(q)] for q in asked]
    columns = ["rules", "finished games", "bend", "rounds a war", *CHANGES]
    columns += ["unfinished, no jokers", "unfinished, jokers"]
    yield Sheet(
        "effects", "What decided each verdict, with ± one standard error.", columns, numbers
    )


def answer(asked: list[Question]) -> str:
    changes = {question.label: question.estimates[2] for question in asked}
    clear = {label: e.value for label, e in changes.items() if e.differs_from(0, len(asked))}
    if not clear:
        return f"Under none of these {len(asked)} rules do jokers clearly change the game's length."
    said = []
    for how, sign in (("longer", 1), ("shorter", -1)):
        rules = [label for label, change in clear.items() if sign * change > 0]
        named = f" ({'; '.join(rules)})" if len(rules) <= 2 else ""
        said += [f"{how} under {len(rules)}{named}"] if rules else []
    return f"Of {len(asked)} rules, jokers make the games that finish {', and '.join(said)}."


def everywhere(asked: list[Question], part: int) -> Finding:
    under: dict[Verdict, list[str]] = {"holds": [], "fails": [], "undecided": []}
    for question in asked:
        under[question.verdicts[part]].append(question.label)
    sentences = [
        f"It {'is undecided' if verdict == 'undecided' else verdict} under {len(rules)} of {len(asked)}"
        + (f" ({'; '.join(rules)})." if len(rules) <= MOST_NAMED else ".")
        for verdict, rules in under.items()
        if rules
    ]
    known = sorted(
        (q.estimates[part] for q in asked if math.isfinite(q.estimates[part].value)),
        key=lambda e: e.value,
    )
    if known:
        what = ("bend", "number of rounds for each war", *CHANGES)[part]
        sentences.append(f"The {what} runs from {known[0].interval()} to {known[-1].interval()}.")
    verdict: Verdict = "fails" if under["fails"] else "undecided" if under["undecided"] else "holds"
    return Finding(f"{CLAIMS[part][:-1]}, under every rule.", verdict, " ".join(sentences))


def unfinished(question: Question) -> list[Estimate]:
    """The share of endless and capped games, without jokers and with them."""
    shares = []
    for jokers in (False, True):
        tables = [cell.tally.table("jokers") for cell in question.cells]
        kept = [table.where((table.keys[:, 1] > 0) == jokers) for table in tables]
        n, done = (
            sum(int(t.counts.sum()) for t in ts) for ts in (kept, [t.finished() for t in kept])
        )
        share, exact = (n - done) / (n or 1), question.cells[0].exact
        shares.append(Estimate(share, 0.0) if exact and n else proportion(n - done, n))
    return shares


def _names(asked: list[Question]) -> list[str]:
    return [q.label.replace("pickup=", "").replace(" short_war=", ", ") for q in asked]


def effects(asked: list[Question], figure: Figure) -> None:
    for ax, part, change in zip(
        figure.subplots(1, 3, sharey=True), (2, 3, 4), CHANGES, strict=True
    ):
        charts.intervals(ax, _names(asked), [question.estimates[part] for question in asked])
        ax.axvline(0, color="black", linewidth=1)
        ax.set_xlabel(change)


def lengths(asked: list[Question], figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    drawn = []
    for side, shift in ((0, -0.15), (1, 0.15)):
        drawn.append(
            charts.intervals(
                left, _names(asked), [q.sides("mean_x")[side] for q in asked], side, shift
            )
        )
        charts.intervals(right, _names(asked), [unfinished(q)[side] for q in asked], side, shift)
    left.set(xlabel="mean rounds played", xlim=(0, None))
    right.set_xlabel("share of games that are endless or capped")
    figure.legend(drawn, ["no jokers", "jokers"], loc="outside upper center", ncols=2)
