"""Which cards a compiled game cannot tell apart, so that exact methods need no `symbol`.

Compiled code learns what a card shows only from tables, and the IR marks each such question. What
follows from one card and from constants alone is worked out here for every card of the deck. Two
cards are equivalent if all of that which the rest of the program uses is the same for both. So
`card.name == "Meadow"` sorts the deck into two classes. In doubt, cards are apart.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from cardlab.sims.compiler.frontend.lowering import NotCompiled
from cardlab.sims.compiler.ir.nodes import Function, Instruction
from cardlab.sims.compiler.ir.types import Register, Slot
from cardlab.sims.engine.compiled.dialect import A_QUESTION, READS_PLACES, SORTS_BY_PLACE, GameEntry
from cardlab.sims.engine.compiled.kernel import program_for
from cardlab.sims.loading.cell import Cell

_OPERATIONS: dict[str, Callable[..., np.ndarray]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "xor", "eq", "ne")},
    **{f"s{name}": getattr(operator, name) for name in ("lt", "le", "gt", "ge")},
    "and": operator.and_,
    "or": operator.or_,
    "ult": lambda a, b: a.astype(np.uint64) < b.astype(np.uint64),
    "select": np.where,
    "copy": np.copy,
}
_known: dict[object, tuple[int, ...]] = {}


class _Answers:
    """For each register that follows from one question, or from none, its value for every card."""

    def __init__(self, function: Function, image: np.ndarray, cards: int) -> None:
        self.function, self.image, self.cards = function, image, cards
        self.values: dict[Slot, np.ndarray] = {}
        self.questions: dict[Slot, Instruction] = {}
        self.escaped: list[np.ndarray] = []
        self.worked_out = {one for one in function.instructions() if self._work_out(one)}

    def _is_known(self, slot: Slot) -> bool:
        return isinstance(slot, int) or slot in self.values

    def _value(self, slot: Slot) -> np.ndarray:
        return np.full(self.cards, slot, np.int64) if isinstance(slot, int) else self.values[slot]

    def _work_out(self, one: Instruction) -> bool:
        if one.opcode == "copy" and one.detail == A_QUESTION:
            self._keep(one.results[0], np.arange(self.cards), {one})
            return False  # Its argument is a card, which may itself be an answer.
        if not all(map(self._is_known, one.args)):
            return False
        asked = {self.questions[slot] for slot in one.args if slot in self.questions}
        if len(asked) > 1:
            return False
        args = list(map(self._value, one.args))
        if one.opcode == "load" and one.detail == "input":
            self._keep(one.results[0], self.image.take(args[0], mode="clip"), asked)
        elif one.opcode in _OPERATIONS:
            self._keep(one.results[0], _OPERATIONS[one.opcode](*args), asked)
        else:
            return False
        return True

    def _keep(self, register: Register, value: np.ndarray, asked: set[Instruction]) -> None:
        if register not in self.function.mutable:
            self.values[register] = value.astype(np.int64)
            if asked:
                (self.questions[register],) = asked
        elif asked:  # It is set in several places, so its uses cannot be followed.
            self.escaped.append(value.astype(np.int64))

    def used(self) -> Iterator[np.ndarray]:
        """The answers that the rest of the program gets."""
        uses: set[Slot] = set()
        for block in self.function.blocks:
            uses.update(block.end_args)
            uses.update(slot for phi in block.phis for slot in phi.sources.values())
            uses.update(s for one in block.code if one not in self.worked_out for s in one.args)
        yield from (self.values[slot] for slot in uses if slot in self.questions)
        yield from self.escaped


def classes_of(cell: Cell, entry: GameEntry) -> tuple[int, ...]:
    """For each card, the first that plays as it does. Empty if that is no more than `likeness`."""
    cell = replace(cell, classes=())
    key = (entry, replace(cell, seed=0).bare.identity, cell.columns)
    if key not in _known:
        _known[key] = _classes_of(cell, entry)
    return _known[key]


def _classes_of(cell: Cell, entry: GameEntry) -> tuple[int, ...]:
    if cell.game.symbol:
        return ()
    try:
        program = program_for(cell, entry)
    except NotCompiled:
        return ()
    if READS_PLACES in program.built.remarks:
        return ()
    image, cards = program.image(cell), len(cell.deck)
    answers = [np.array([face.joker for face in cell.deck.faces], np.int64)]
    for function in program.ir.functions:
        answers += _Answers(function, image, cards).used()
    keys: list[object] = list(map(tuple, np.transpose(answers).tolist()))
    if SORTS_BY_PLACE in program.built.remarks:
        keys = _runs(keys, cell.deck.first_copies)
    first: dict[object, int] = {}
    found = [first.setdefault(key, card) for card, key in enumerate(keys)]
    is_coarser = all(found[card] == found[alike] for card, alike in enumerate(cell.likeness))
    return tuple(found) if is_coarser and found != cell.likeness else ()


def _runs(keys: list[object], first_copies: list[int]) -> list[object]:
    """In a set that lies in the deck's order, a card's place tells it from all but its neighbours."""
    found: list[object] = [0] * len(keys)
    run, last = 0, None
    for card in sorted(range(len(keys)), key=first_copies.__getitem__):
        if keys[card] != last:
            run, last = run + 1, keys[card]
        found[card] = run
    return found
