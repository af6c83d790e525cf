"""Faults of a user's game that no single trial shows: state that lasts, and cards that go astray."""

import ast
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cardlab.sims.engine.trial import Trial
from cardlab.sims.errors import Failure
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.game import Game, load_game
from cardlab.sims.loading.snapshot import snapshot
from cardlab.sims.loading.source import Source

FIRST_CHECKED, WIDEST_GAP = 20, 1 << 17
OUTLIVES = (
    "this changes something that outlives the trial, so later trials would depend on it. "
    "Make it inside `play`. To add something up over the trials, make it an outcome"
)
DRAWS = ("draw", "take", "draw_any")


def checked_trials(start: int, stop: int) -> Iterator[int]:
    """Those that are played both ways: the first ones, and others all through the run."""
    while start < stop:
        gap = 1 if start < FIRST_CHECKED else min(WIDEST_GAP, 1 << start.bit_length() - 3)
        start += -start % gap
        if start < stop:
            yield start
        start += 1


def _has_changed(cell: Cell) -> bool:
    same_rules = vars(cell.rules) == vars(replace(cell).rules)
    game = cell.game
    held = game.copies.fingerprint() if cell.shape.changes_its_module else snapshot(game.names)
    return not same_rules or held != game.fingerprint


def check_state(cell: Cell, replay: Callable[[Cell], object]) -> None:
    """Raises if the game's modules or rules have changed. `replay` plays the suspects on a fresh copy."""
    game = cell.game
    if cell.source.built_in or not (game.spoilt or _has_changed(cell)):
        return
    if not game.spoilt:
        load_game.cache_clear()
        fresh = replace(cell, shape=replace(cell.shape, changes_its_module=False))
        _ = fresh.rules  # loads the game, whose top lines are not to be traced
        place = line_that_changes(cell.source, lambda: replay(fresh), lambda: _has_changed(fresh))
        game.spoilt.append(f"{place}\n{OUTLIVES}")
        load_game.cache_clear()
    raise Failure(game.spoilt[0])


class _Found(BaseException):
    pass


def line_that_changes(
    source: Source, play: Callable[[], object], has_changed: Callable[[], bool]
) -> str:
    last = [(1, source.filename)]

    def trace(frame: Any, event: str, arg: object) -> Any:
        if "__source__" not in frame.f_globals:
            return None
        if has_changed():
            raise _Found
        frame = (
            frame.f_back if event == "return" and "__source__" in frame.f_back.f_globals else frame
        )
        last[0] = (frame.f_lineno, frame.f_code.co_filename)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        with suppress(Exception):
            play()
    except _Found:
        return source.place(*last[0])
    finally:
        sys.settrace(before)
    return f"{source.name}: `play`"


def holds_cards_in_lists(game: Game) -> bool:
    """Such a game may drop a card that it is done with, so no card of it counts as lost."""
    holders = ast.List | ast.ListComp | ast.DictComp | ast.SetComp | ast.GeneratorExp | ast.Dict
    for node in (node for tree in game.trees.values() for node in ast.walk(tree)):
        adds = getattr(getattr(node, "func", None), "attr", "") in (
            "append",
            "add",
            "insert",
            "extend",
        )
        called = (getattr(getattr(n, "func", None), "attr", "") for n in ast.walk(node))
        if adds or (isinstance(node, holders) and any(name in DRAWS for name in called)):
            return True
    return False


def astray(trial: Trial) -> tuple[str, str] | None:
    """`lost` or `doubled`, and a sentence."""
    lost, doubled = trial.lost_and_doubled()
    if doubled:
        return "doubled", f"{' '.join(doubled[:8])} ended in two places. Draw a card to move it"
    if lost and not holds_cards_in_lists(trial.cell.game):
        return "lost", f"{' '.join(lost[:8])} ended in no pile. Put drawn cards on a pile"
    return None
