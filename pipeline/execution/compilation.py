"""A user's game is compiled before there is a run, so that all its faults are told at once."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cardlab.pipeline.plan.plan import Point
from cardlab.sims.checks.validation import with_bots
from cardlab.sims.compiler.frontend.lowering import NotCompiled
from cardlab.sims.engine.compiled.kernel import program_for
from cardlab.sims.engine.trial import play_trial
from cardlab.sims.errors import BadInput, TrialFailed
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.chunk import entry_for

MOST_PLAIN_LEAVES = 50_000_000


def _try_plainly(cell: Cell) -> None:
    try:
        play_trial(with_bots(cell, "random"), 0)
    except TrialFailed as failure:
        raise BadInput(failure.reason) from None


def why_plain(cell: Cell) -> str | None:
    """The notice for a game that does not compile. Raises BadInput if Python cannot play it either."""
    try:
        if not program_for(cell, entry_for(cell)).built.can_end:
            _try_plainly(cell)
    except NotCompiled as refusal:
        _try_plainly(cell)
        lines = [
            f"  {cell.source.place(fault.line, fault.file) if fault.line else cell.game.name}\n"
            f"    cannot compile {fault.what}. {fault.instead or 'See docs/kit.md for what compiles.'}"
            for fault in refusal.faults
        ]
        head = f"{cell.game.name} is played in plain Python, which is about 300 times as slow, because of:"
        return "\n".join([head, *lines])
    return None


def ready(points: Sequence[Point], say: Callable[[str], None]) -> dict[Point, Point]:
    """Each point, or a plain one in its place."""
    reasons: dict[object, str | None] = {}
    found = {}
    for point in points:
        cell, found[point] = point.cell, point
        if cell.source.built_in or cell.plain:
            continue
        key = (cell.game, cell.deck.name, entry_for(cell.turns[0]))
        if key not in reasons:
            reason = why_plain(cell.turns[0])
            if reason and reason not in reasons.values():
                say(reason)
            reasons[key] = reason
        if reasons[key]:
            if cell.counting.way and point.trials > MOST_PLAIN_LEAVES:
                raise BadInput(
                    f"In plain Python an exact answer may take {MOST_PLAIN_LEAVES:,} games, and this "
                    f"one takes {point.trials:,}. Change the lines above, or use method=sample."
                )
            found[point] = replace(point, cell=replace(cell, plain=True))
    return found
