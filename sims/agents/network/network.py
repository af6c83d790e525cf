"""A softmax policy and its critic, with one hidden layer.

Every input has two rows of weights. Those of an option's input shift the hidden units of the state,
and say how to read them out. Those of the state's are for the policy and for the critic: if the two
shared them, the critic's errors would move the policy about.

All sums run in a fixed order, so that a network gives the same bits on any processor.
"""

from enum import Enum, auto
from typing import NamedTuple

from cardlab.sims.agents.maths import Dice, exp, ln
from cardlab.sims.agents.network.groups import Groups
from cardlab.sims.agents.network.inputs import Inputs
from cardlab.sims.agents.network.memory import Memory
from cardlab.sims.agents.network.model import MOST_INPUTS, ROW, Input, Model
from cardlab.sims.agents.network.option_features import OptionFeatures
from cardlab.sims.agents.network.state_features import StateFeatures
from cardlab.sims.compiler.records import Array
from cardlab.sims.compiler.stdlib import primitives as v
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.state import State
from cardlab.sims.kit.dealer import NO_ADVICE

LEAK, OUTPUT_SCALE = 0.1, 0.5
# In play, an option is left out if its chance is less than a share of the likeliest's. The share is
# small among few options, where a rare one may be a bluff, and larger among many, where they add up.
RARE_FOR_A_RIVAL, RARE = 0.1, 0.3
MOST_HEADS, SPARE_VECTORS = 1 << 18, 4
NO_CRITIC = -1


class Manner(Enum):
    GREEDY = auto()
    MIXED = auto()
    EXPLORING = auto()


class Span(NamedTuple):
    """Of the inputs."""

    first: int
    end: int


class Choice(NamedTuple):
    """A decision. It has a head for the state's value, and then one for each option."""

    seat: int
    options: int
    picked: int
    advised: int
    inputs: Span  # of the state
    value_head: int


def head_start(model: Model, options: int) -> float:
    """Of the rule of thumb's pick, so that its odds against all the others are the same in any choice."""
    return model.trust + ln(options - 1.0)


class NoNetwork:
    """For a table without one, whose players then compile in less time."""

    def __init__(self, state: State, dice: Dice, inputs: Array[Input], vectors: int) -> None:
        pass

    def begin_game(self) -> None:
        pass

    def hear(self, model: Model) -> None:
        pass

    def advice(self, model: Model) -> int:
        return NO_ADVICE

    def begin_playout(self, seat: int) -> None:
        pass

    def playout_pick(self, model: Model) -> int:
        return NO_ADVICE


class Network(NoNetwork):
    """`vectors` is the address of room for the spare vectors, and then two for each head."""

    def __init__(self, state: State, dice: Dice, inputs: Array[Input], vectors: int) -> None:
        self.state, self.dice, self.inputs = state, dice, Inputs(inputs)
        self.memory, self.imagined = Memory(), Memory()
        self.known = StateFeatures(state, self.inputs)
        self.options = OptionFeatures(self.known)
        self.of_state, self.heads = vectors, vectors + SPARE_VECTORS * ROW
        self.weights = 0
        self.spans: list[Span] = []  # These three have an item for each head.
        self.outputs: list[float] = []
        self.chances: list[float] = []
        self.meanings: list[int] = []  # of the options in hand
        self.in_hand = Choice(0, 0, 0, NO_ADVICE, Span(0, 0), 0)
        self.choices: list[Choice] = []  # to be learnt from

    def begin_game(self) -> None:
        self.memory.clear()
        self._forget()

    def hear(self, model: Model) -> None:
        self.memory.hear(self.state, model.layout)

    def advice(self, model: Model) -> int:
        self.score(model, self.memory, NO_CRITIC)
        return self.pick(Manner.MIXED)

    def begin_playout(self, seat: int) -> None:
        """Its players know only what this seat has seen so far."""
        self.imagined.become(self.memory, seat)

    def playout_pick(self, model: Model) -> int:
        self.imagined.hear(self.state, model.layout)
        self.score(model, self.imagined, NO_CRITIC)
        return self.pick(Manner.GREEDY)

    def _forget(self) -> None:
        self.choices.clear()
        self._keep_heads(0, 0)

    def _keep_heads(self, heads: int, inputs: int) -> None:
        del self.spans[heads:], self.outputs[heads:], self.chances[heads:]
        self.inputs.end = inputs

    def _add_rows(self, total: int, span: Span, weights: int) -> None:
        written = self.inputs.written
        for n in range(span.first, span.end):
            v.vector_add(total, weights + written[n].row, total, written[n].value)

    def hidden_of(self, head: int) -> int:
        """Its readout follows."""
        return self.heads + 2 * ROW * head

    @outlined
    def _forward(self, span: Span, lead: float) -> None:
        """One more head, on the sum that is in `of_state`."""
        hidden = self.hidden_of(len(self.spans))
        readout = hidden + ROW
        v.vector_scale(hidden, self.of_state, hidden, 1.0)
        v.vector_scale(readout, self.of_state, hidden, 0.0)
        self._add_rows(hidden, span, self.weights)
        self._add_rows(readout, span, self.weights + ROW)
        v.vector_leaky(hidden, hidden, hidden, LEAK)
        self.spans.append(span)
        self.outputs.append(lead + OUTPUT_SCALE * v.vector_dot(hidden, readout, hidden, 0.0))
        self.chances.append(0.0)

    @outlined
    def score(self, model: Model, memory: Memory, opponents: int) -> None:
        """The heads of the decision in hand."""
        state, inputs = self.state, self.inputs
        if len(self.spans) + state.count >= MOST_HEADS or inputs.end > MOST_INPUTS // 2:
            self._forget()  # A very long game teaches only by its last part.
        inputs.model, self.weights, first = model, model.weights, inputs.end
        self.known.write(memory)
        advised, span = state.port.advised if model.trust else NO_ADVICE, Span(first, inputs.end)
        self.in_hand = Choice(state.seat, state.count, 0, advised, span, len(self.spans))
        first = inputs.end
        v.vector_scale(self.of_state, self.weights, self.weights, 0.0)
        if opponents != NO_CRITIC:
            self._add_rows(self.of_state, span, self.weights + ROW)
            self.options.write_value(opponents)
        self._forward(Span(first, inputs.end), 0.0)
        v.vector_scale(self.of_state, self.weights, self.weights, 0.0)
        self._add_rows(self.of_state, span, self.weights)
        self.meanings.clear()
        self.options.begin()
        for option in range(state.count):
            first = inputs.end
            self.meanings.append(self.options.write(memory, option))
            self._forward(
                Span(first, inputs.end),
                head_start(model, state.count) if option == advised else 0.0,
            )

    def output(self, option: int) -> float:
        return self.outputs[self.in_hand.value_head + 1 + option]

    def rule_out(self, option: int) -> None:
        self.outputs[self.in_hand.value_head + 1 + option] = -1e9

    @outlined
    def pick(self, manner: Manner) -> int:
        """After `score`. Only a decision that is EXPLORING is kept to be learnt from."""
        seat, count, _, advised, inputs, head = self.in_hand
        best = 0
        for option in range(count):
            if self.output(option) > self.output(best):
                best = option
        if manner is not Manner.GREEDY:
            rare = min(RARE, RARE_FOR_A_RIVAL * (count - 1)) if manner is Manner.MIXED else 0.0
            best = self._draw(best, rare)
        if manner is Manner.EXPLORING:
            self.choices.append(Choice(seat, count, best, advised, inputs, head))
        else:
            self._keep_heads(head, inputs.first)
        return best

    def _draw(self, best: int, rare: float) -> int:
        """By the softmax of the outputs, which is left in `chances`."""
        count, first, total = self.in_hand.options, self.in_hand.value_head + 1, 0.0
        for option in range(count):
            chance = exp(max(self.output(option) - self.output(best), -30.0))
            self.chances[first + option] = chance if chance >= rare else 0.0
            total += self.chances[first + option]
        rest = self.dice.uniform()
        for option in range(count):
            self.chances[first + option] /= total
            if 0 <= rest < self.chances[first + option]:
                best = option
            rest -= self.chances[first + option]
        return best


PARTS = (NoNetwork, Inputs, Groups, StateFeatures, OptionFeatures)  # of each there is one object
