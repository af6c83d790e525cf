"""The loop that plays a range of trials with the compiled kit, and the tables that it reads."""

import re
import threading
from collections import namedtuple
from typing import Any

import numpy as np
from numba import types
from numba.core.errors import NumbaError, UnsupportedBytecodeError

import cardlab.sims.native.table  # noqa: F401  (gives the kit's types their methods)
from cardlab.sims import streams
from cardlab.sims.cell import Cell
from cardlab.sims.errors import BadInput, TrialFailed
from cardlab.sims.game import Game
from cardlab.sims.lint import Spinning
from cardlab.sims.native import draws, layout
from cardlab.sims.native.branches import usual_ways
from cardlab.sims.native.draws import JOKERS, RING
from cardlab.sims.native.jit import inline, kernel, renamed
from cardlab.sims.native.layout import Fault, new_pile, new_table
from cardlab.sims.native.memory import Shared, offset, stack, start
from cardlab.sims.native.translate import Translation
from cardlab.sims.options import Choice, Flag, PerSeat, Points, Real, Relation
from cardlab.sims.outcomes import FINISHED, MAX_COUNT, UNDECIDED, Label
from cardlab.sims.table import MAX_PILES
from cardlab.sims.trial import play_trial

_state = stack(layout.STATE)
_compiling = threading.Lock()
_compiled: dict[tuple[Game, bool], tuple[Any, Translation]] = {}
# Stand-ins: each game's kernel is a copy of `_play_range` with its own functions under these names.
play: Any = None
read_rules: Any = None
new_outcomes: Any = None
clear: Any = None
write: Any = None


def _play_range(
    key: Any,
    first: int,
    deck: Any,
    values: Any,
    facts: Any,
    stacked: Any,
    cards: Any,
    saved: Any,
    rows: Any,
    at: Any,
) -> None:
    state, out, rules = _state(), new_outcomes(), read_rules(start(values))
    pile = new_pile((state, start(facts), start(cards)))
    state.full, jokers, threshold, state.top_rank = deck[0], deck[1], deck[2], deck[3]
    state.ordered, state.vocabulary, state.stacked = deck[4], deck[5], stacked.shape[1]
    key0, key1, column, width = key[0], key[1], start(rows), rows.strides[0] // 4
    for n in range(rows.shape[1]):
        at[0] = n
        state.key = draws.trial_key(key0, key1, first + n)
        state.words = state.coins = state.dice = state.piles = state.opened = 0
        state.status = state.steps = state.looks = 0
        state.saved_draws = -1
        order = start(facts)
        if state.stacked:
            state.size, order = state.stacked, offset(start(stacked), n * state.stacked)
        elif jokers and not draws.happens(draws.word(state.key, JOKERS, 0), threshold):
            state.size = state.full - jokers
        else:
            state.size = state.full
        clear(out)
        play(new_table((pile, order, start(saved))), rules, out)
        out.jokers = state.size - state.full + jokers
        if state.stacked and state.words + state.coins + state.dice:
            state.status = UNDECIDED
        write(out, state.status, offset(column, n), width)


def _switches(game: Game) -> dict[str, Any]:
    """The default of each Choice and Flag.

    A game has two kernels: one with these as constants, and one for any rules.
    """
    return {name: o.default for name, o in game.options.items() if type(o) in (Choice, Flag)}


def _glue(game: Game, numbers: dict[Any, int], fixed: dict[str, Any]) -> str:
    """Source for the three functions that depend on the names of a game's options and outcomes."""
    reads, slot = [], 0
    for name, option in game.options.items():
        seats = option.seats if isinstance(option, PerSeat) else 1
        form = {Real: "v[{}]", Flag: "v[{}] != 0"}.get(type(option), "int(v[{}])")
        form = repr(numbers.get(fixed[name], fixed[name])) if name in fixed else form
        items = "".join(form.format(slot + n) + ", " for n in range(seats))
        reads.append(f"({items}), " if isinstance(option, PerSeat) else items)
        slot += seats
    lines = [f"def read_rules(v):\n return Rules({''.join(reads)}0)", "def clear(out):"]
    lines += [f" out.{name} = 0" for name in game.outcomes]
    lines += ["def write(out, status, row, width):", " row[0] = status"]
    for column, (name, kind) in enumerate(game.outcomes.items(), 1):
        if isinstance(kind, Label):
            lines.append(f" value = {len(kind.declared) - 1} + status if status > 0 else -1")
            lines += [
                f" if status <= 0 and out.{name} == {numbers[w]}: value = {n}"
                for n, w in enumerate(kind.declared)
            ]
            lines.append(" if value < 0: raise Fault")
        else:
            lines.append(f" if abs(out.{name}) > {MAX_COUNT}: raise Fault")
            lines.append(f" value = out.{name} if {kind.at_deal} or status == {FINISHED} else 0")
        lines.append(f" row[{column} * width] = value")
    return "\n".join(lines)


def _compile(cell: Cell, any_rules: bool) -> tuple[Any, Translation]:
    """The kernel serves other cells of the game too. This one only shows what is usual."""
    game = cell.game
    translation = Translation(game)
    usual = usual_ways(cell, translation.functions.values())
    names = {"__name__": __name__, "Fault": Fault}
    names["Rules"] = namedtuple("Rules", [*game.options, "name"])
    exec(_glue(game, translation.numbers, {} if any_rules else _switches(game)), names)
    tag = game.fingerprint[:24] + "_any" * any_rules
    glue = {
        name: inline(renamed(names[name], tag, names)) for name in ("read_rules", "clear", "write")
    }
    outcomes = Shared(dict.fromkeys(game.outcomes, types.int64))
    compiled = kernel(
        _play_range,
        tag,
        play=translation.play(usual, tag, any_rules),
        new_outcomes=stack(outcomes),
        **glue,
    )
    i4, i8 = types.int32, types.int64
    try:
        compiled.compile(
            (
                types.uint64[::1],
                i8,
                i8[::1],
                types.float64[::1],
                i4[::1],
                i4[:, ::1],
                i8[::1],
                i8[::1],
                i4[:, :],
                i8[::1],
            )
        )
    except (NumbaError, UnsupportedBytecodeError, NotImplementedError, NameError) as error:
        try:
            play_trial(cell, 0)
        except TrialFailed as failure:  # then it is wrong in any Python, which says it better
            raise BadInput(failure.reason) from None
        raise _explain(translation, str(error)) from None
    compiled.disable_compile()
    return compiled, translation


def _explain(translation: Translation, report: str) -> BadInput:
    """Numba's long report, as the user's line and one sentence."""
    report = re.sub(r"\x1b\[\d*m", "", report)
    file = re.escape(translation.game.source.filename.replace("\\", "/").rsplit("/")[-1])
    line = re.search(rf'{file}(?:", line | \()(\d+)', report)
    sentences = [
        s.strip() for s in report.splitlines() if s.strip() and not s.startswith("Failed in")
    ]
    call = re.search(r">>> (.*)", report)
    reason = f"there is no {call[1]}" if call else sentences[0].rstrip(".")
    if "whole_number(" in reason:
        reason = "an outcome must be a whole number, or a word of its Label"
    reason = re.sub(r"Literal\[\w+\]\(\d*\)|u?int\d\d", "number", reason)[:200]
    return translation.refusal(
        int(line[1]) if line else translation.functions["play"].lineno, reason
    )


def card_codes(cell: Cell) -> np.ndarray:
    ranks = np.array([face.rank for face in cell.deck.faces])
    likeness = np.array(cell.likeness) << layout.LIKENESS_SHIFT
    return (ranks << layout.RANK_SHIFT | likeness | np.arange(len(ranks))).astype(np.int32)


def _facts(cell: Cell, words: list[Any]) -> np.ndarray:
    """What each word of the game means for each card of this deck."""
    deck, faces, size = cell.deck, cell.deck.faces, len(cell.deck)
    rows = np.full((layout.CARD_ROWS + len(words) * layout.FACTS, RING), layout.UNKNOWN, np.int32)
    rows[layout.CODES, :size] = codes = card_codes(cell)
    rows[layout.IS_JOKER, :size] = [face.joker for face in faces]
    rows[layout.ATTRIBUTES, :size] = [len(face.attributes) for face in faces]
    parts = [rows.reshape(-1)]
    for word, facts in zip(
        words, rows[layout.CARD_ROWS :].reshape(-1, layout.FACTS, RING), strict=True
    ):
        meaning = getattr(cell.rules, word[0]) if isinstance(word, tuple) else word
        if isinstance(meaning, dict):
            facts[layout.POINTS, :size] = [face.points(meaning) for face in faces]
            facts[layout.SORTED, :size] = codes[
                np.argsort(-facts[layout.POINTS, :size], kind="stable")
            ]
            continue
        meaning = (deck.default_relation if meaning is None else meaning).casefold()
        if meaning in cell.known_words:
            facts[layout.HAS, :size] = [meaning in face.words for face in faces]
        if meaning in deck.attributes:
            values = [face.attributes.get(meaning, "") for face in faces]
            facts[layout.VALUE, :size] = np.unique(["", *values], return_inverse=True)[1][1:]
        if meaning in deck.rules:
            facts[layout.RELATION, 0] = sum(map(len, parts))
            parts.append(deck.related(meaning).reshape(-1))
    return np.concatenate(parts, dtype=np.int32)


class Runner:
    """Plays one cell's trials with its game's readable rules, compiled."""

    def __init__(self, cell: Cell) -> None:
        variant = (cell.game, any(cell.options[n] != v for n, v in _switches(cell.game).items()))
        with _compiling:
            if variant not in _compiled:
                _compiled[variant] = _compile(cell, any_rules=variant[1])
        self.kernel, translation = _compiled[variant]
        self.cell, deck, values = cell, cell.deck, []
        for name, option in cell.game.options.items():
            value = (name,) if isinstance(option, Points | Relation) else getattr(cell.rules, name)
            for item in value if isinstance(option, PerSeat) else [value]:
                values.append(
                    translation.numbers[item]
                    if isinstance(option, Choice | Points | Relation)
                    else item
                )
        threshold, words = streams.threshold(deck.joker_probability), translation.words
        self.key = np.array(cell.stream_key, np.uint64)
        self.tables = (
            np.array(
                [len(deck), deck.jokers, threshold, deck.top_rank, deck.ordered, len(words)],
                np.int64,
            ),
            np.array([*values, 0], np.float64),
            _facts(cell, words),
        )

    def __call__(self, first: int, rows: np.ndarray, stacked: np.ndarray | None = None) -> None:
        """Fill a column of `rows` for each trial. `stacked` gives each its deck as card codes."""
        decks = np.empty((0, 0), np.int32) if stacked is None else stacked
        cards, saved = (
            np.empty(MAX_PILES * layout.STRIDE, np.int64),
            np.empty(layout.SAVED, np.int64),
        )
        at = np.zeros(1, np.int64)
        try:
            self.kernel(self.key, first, *self.tables, decks, cards, saved, rows, at)
        except Spinning as spinning:
            reason = f"{self.cell.source.place(spinning.args[0])}\n{spinning}"
            raise TrialFailed(first + int(at[0]), reason) from None
        except Exception as error:
            trial = first + int(at[0])
            play_trial(
                self.cell, trial, [(decks[at[0]] & layout.INDEX).tolist()] if decks.size else ()
            )
            reason = f"it fails only when compiled ({type(error).__name__}). Add plain=true"
            raise TrialFailed(trial, reason) from None
