"""Sparse inputs. Each is named by a hash, and gets its weights when it is first met."""

from enum import Enum, auto

from cardlab.sims.agents.maths import ln
from cardlab.sims.agents.network.model import (
    INITIAL_ROWS,
    MOST_INPUTS,
    MOST_ROWS,
    ROW,
    Input,
    Model,
)
from cardlab.sims.compiler.hash_table import ABSENT
from cardlab.sims.compiler.records import Array, record_at
from cardlab.sims.compiler.stdlib import primitives as v
from cardlab.sims.compiler.stdlib.primitives import number_of, outlined
from cardlab.sims.engine.atoms import KEY_BITS
from cardlab.sims.engine.streams import blend

HIGHEST_LEVEL = 56


class Topic(Enum):
    """What an input is about. The order is part of a stored network's names."""

    FACT = auto()
    SIZE = auto()
    STACK = auto()
    PICKED = auto()
    TURN = auto()
    LEAD = auto()
    BASIC = auto()
    CONTENT = auto()
    SUM = auto()
    RECENT = auto()
    GAP = auto()
    SHOWN = auto()
    OPTION = auto()
    ATTRIBUTE = auto()
    RELATION = auto()
    VALUE = auto()
    COMPANY = auto()
    ORDER = auto()
    COPIES = auto()
    PLACE = auto()
    LINK = auto()
    ADVICE = auto()


def name_of(topic: Topic, first: int, second: int) -> int:
    return blend(first, second * 32 + number_of(topic))


class Inputs:
    """It writes `written`, up to `end`."""

    def __init__(self, written: Array[Input]) -> None:
        self.written, self.end = written, 0
        self.model = record_at(Model, 0)
        self.are_of_options = False  # or else of the state
        self.logs = [0.5 * ln(1.0 + n) for n in range(256)]

    @outlined
    def squashed(self, number: int) -> float:
        size = self.logs[abs(number)] if -256 < number < 256 else 0.5 * ln(1.0 + abs(number + 0.0))
        return size if number >= 0 else -size

    @outlined
    def add(self, name: int, value: float) -> None:
        key = (name + self.are_of_options) & KEY_BITS
        if (row := self.model.rows.get(key)) == ABSENT:
            row = self._new_row(key)
        if row != ABSENT and self.end < MOST_INPUTS:
            self.written[self.end].row, self.written[self.end].value = row, value
            self.end += 1

    @outlined
    def _new_row(self, key: int) -> int:
        """Its first weights follow from its name, so that all shards of a training agree on them."""
        model = self.model
        if not model.labels or model.used + 2 > MOST_ROWS:
            return ABSENT
        model.rows.put(key, first := model.used * ROW)
        for side in range(2):
            initial = model.initial + ROW * (blend(key, side) % INITIAL_ROWS)
            v.vector_scale(model.weights + ROW * model.used, initial, initial, 1.0)
            model.labels[model.used] = 2 * key + side
            model.used += 1
        return first

    @outlined
    def add_number(self, name: int, number: int) -> None:
        """The exact value can carry a threshold, and the logarithm a trend."""
        self.add(blend(name, max(-200, min(number, 200))), 1.0)
        if number:
            self.add(name, self.squashed(number))

    @outlined
    def add_level(self, name: int, level: int) -> None:
        """An input for its level and for coarser ones, so that neighbours share what they learn."""
        level = max(-1, min(level, HIGHEST_LEVEL))
        self.add(name_of(Topic.ATTRIBUTE, name, 4 * level), 0.7)
        self.add(name_of(Topic.ATTRIBUTE, name, 4 * (level // 3) + 1), 0.7)
        self.add(name_of(Topic.ATTRIBUTE, name, 2), min(level, HIGHEST_LEVEL // 2) / 7 - 1)
