"""A softmax actor-critic with one hidden layer, and how it learns from a finished game.

An option's inputs both shift the hidden units of the state and say how to read them out. All sums
run in a fixed order, so that training gives the same bits on any processor.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

from cardlab.sims.agents.maths import Dice, exp, ln
from cardlab.sims.agents.network.features import Features
from cardlab.sims.agents.network.memory import Memory
from cardlab.sims.agents.network.model import MOST_INPUTS, ROW, Input, Model, Optimiser, Spread
from cardlab.sims.compiler.records import Array
from cardlab.sims.compiler.stdlib import primitives as v
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.state import State

# The one setting. A game's length is the mean of one seat's decisions in it.
BATCH_DECISIONS, FIRST_STEP = 400, 0.01  # the step falls in a straight line to zero
FIRST_ENTROPY, LAST_ENTROPY = 1.0, 0.1  # for a whole game, so each decision gets it over the length
HORIZONS, VALUE_WEIGHT = 2.5, 2.0  # lambda is 1 - HORIZONS / length
FIRST_WIN_WEIGHT, LAST_WIN_WEIGHT = 0.3, 0.9  # where wins are the goal; the rest is for the lead
LEAK, OUTPUT_SCALE, SPREAD_MEMORY = 0.1, 0.5, 2000.0
# In play, an option is left out if its chance is less than a share of the likeliest's. The share is
# small among few options, where a rare one may be a bluff, and larger among many, where they add up.
RARE_FOR_A_RIVAL, RARE = 0.1, 0.3
MOST_HEADS = 1 << 18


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
    inputs: Span  # of the state
    value_head: int


class Network:
    """`vectors` is the address of room for four vectors, and then two for each head."""

    def __init__(self, state: State, dice: Dice, inputs: Array[Input], vectors: int) -> None:
        self.state, self.dice = state, dice
        self.features, self.memory = Features(state, inputs), Memory()
        self.of_state, self.to_hidden, self.to_readout = vectors, vectors + ROW, vectors + 2 * ROW
        self.to_state, self.heads = vectors + 3 * ROW, vectors + 4 * ROW
        self.weights = 0
        self.spans: list[Span] = []  # These three have an item for each head.
        self.outputs: list[float] = []
        self.chances: list[float] = []
        self.meanings: list[int] = []  # of the options in hand
        self.in_hand = Choice(0, 0, 0, Span(0, 0), 0)
        self.choices: list[Choice] = []  # to be learnt from

    def begin_game(self) -> None:
        self.memory.clear()
        self._forget()

    def _forget(self) -> None:
        self.choices.clear()
        self._keep_heads(0, 0)

    def _keep_heads(self, heads: int, inputs: int) -> None:
        del self.spans[heads:], self.outputs[heads:], self.chances[heads:]
        self.features.end = inputs

    def _add_rows(self, total: int, span: Span, weights: int) -> None:
        inputs = self.features.inputs
        for n in range(span.first, span.end):
            v.vector_add(total, weights + inputs[n].row, total, inputs[n].value)

    def _hidden_of(self, head: int) -> int:
        """Its readout follows."""
        return self.heads + 2 * ROW * head

    @outlined
    def _forward(self, span: Span) -> None:
        hidden = self._hidden_of(len(self.spans))
        readout = hidden + ROW
        v.vector_scale(hidden, self.of_state, hidden, 1.0)
        v.vector_scale(readout, self.of_state, hidden, 0.0)
        self._add_rows(hidden, span, self.weights)
        self._add_rows(readout, span, self.weights + ROW)
        v.vector_leaky(hidden, hidden, hidden, LEAK)
        self.spans.append(span)
        self.outputs.append(OUTPUT_SCALE * v.vector_dot(hidden, readout, hidden, 0.0))
        self.chances.append(0.0)

    @outlined
    def score(self, model: Model, memory: Memory) -> None:
        """The heads of the decision in hand."""
        features, count = self.features, self.state.count
        if len(self.spans) + count >= MOST_HEADS or features.end > MOST_INPUTS // 2:
            self._forget()  # A very long game teaches only by its last part.
        features.model, self.weights, first = model, model.weights, features.end
        features.of_state(memory)
        self.in_hand = Choice(self.state.seat, count, 0, Span(first, features.end), len(self.spans))
        v.vector_scale(self.of_state, self.weights, self.weights, 0.0)
        self._add_rows(self.of_state, self.in_hand.inputs, self.weights)
        first = features.end
        features.of_value()
        self._forward(Span(first, features.end))
        self.meanings.clear()
        for option in range(count):
            first = features.end
            self.meanings.append(features.of_option(memory, option))
            self._forward(Span(first, features.end))

    def output(self, option: int) -> float:
        return self.outputs[self.in_hand.value_head + 1 + option]

    def rule_out(self, option: int) -> None:
        self.outputs[self.in_hand.value_head + 1 + option] = -1e9

    @outlined
    def pick(self, manner: Manner) -> int:
        """After `score`. Only a decision that is EXPLORING is kept to be learnt from."""
        seat, count, _, inputs, head = self.in_hand
        best = 0
        for option in range(count):
            if self.output(option) > self.output(best):
                best = option
        if manner is not Manner.GREEDY:
            rare = min(RARE, RARE_FOR_A_RIVAL * (count - 1)) if manner is Manner.MIXED else 0.0
            best = self._draw(best, rare)
        if manner is Manner.EXPLORING:
            self.choices.append(Choice(seat, count, best, inputs, head))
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

    # Learning

    def _reward(self, optimiser: Optimiser, seat: int, progress: float) -> float:
        """A lead in points tells more about one game than a win does, so it is learnt first."""
        state = self.state
        result = _standardised(optimiser.results, state.result(seat))
        if not state.link.wants_wins:
            return result
        lead = 0.0
        for other in range(state.seats):
            share = 1.0 if other == seat else -1 / (state.seats - 1)
            lead += share * state.port.points[other]
        weight = FIRST_WIN_WEIGHT + progress * (LAST_WIN_WEIGHT - FIRST_WIN_WEIGHT)
        return weight * result + (1 - weight) * _standardised(optimiser.leads, lead)

    @outlined
    def learn(self, model: Model, optimiser: Optimiser, learners: int) -> None:
        """From the game that has just ended. `learners` are seats, as bits."""
        self.weights, progress = model.weights, optimiser.games / optimiser.all_games
        for seat in range(self.state.seats):
            if learners & (1 << seat):
                self._learn_seat(optimiser, seat, progress)
        optimiser.games += 1
        optimiser.waiting += len(self.choices)
        if optimiser.waiting >= BATCH_DECISIONS:
            self._update(optimiser, FIRST_STEP * (1 - progress))

    def _learn_seat(self, optimiser: Optimiser, seat: int, progress: float) -> None:
        """Its lambda-returns, from last to first."""
        _standardised(optimiser.lengths, sum(one.seat == seat for one in self.choices) + 0.0)
        decisions = max(optimiser.lengths.mean, 1.0)
        length = max(decisions, HORIZONS)
        # A very short game ends with its whole share too, or its bluffs would not settle.
        last = LAST_ENTROPY * (length / decisions)
        entropy = FIRST_ENTROPY + progress * (last - FIRST_ENTROPY)
        target, kept = self._reward(optimiser, seat, progress), 1 - HORIZONS / length
        for choice in reversed(self.choices):
            if choice.seat == seat:
                value = self.outputs[choice.value_head]
                self._learn_from(optimiser, choice, target - value, entropy / length)
                target = kept * target + (1 - kept) * value

    def _learn_from(
        self, optimiser: Optimiser, choice: Choice, advantage: float, entropy_weight: float
    ) -> None:
        first, entropy = choice.value_head + 1, 0.0
        v.vector_scale(self.to_state, self.weights, self.to_state, 0.0)
        for head in range(first, first + choice.options):
            entropy -= self.chances[head] * ln(self.chances[head])
        self._backward(optimiser, choice.value_head, VALUE_WEIGHT * advantage)
        for option in range(choice.options):
            chance, taken = self.chances[first + option], 1.0 if option == choice.picked else 0.0
            push = advantage * (taken - chance) - entropy_weight * chance * (ln(chance) + entropy)
            self._backward(optimiser, first + option, push)
        self._add_gradient(optimiser, self.to_state, choice.inputs, 0)

    def _backward(self, optimiser: Optimiser, head: int, push: float) -> None:
        if abs(push) <= 1e-5:
            return
        hidden = self._hidden_of(head)
        v.vector_scale(self.to_readout, hidden, hidden, push)
        v.vector_scale(self.to_hidden, hidden + ROW, hidden, push)
        v.vector_leaky(self.to_hidden, self.to_hidden, hidden, LEAK)
        v.vector_add(self.to_state, self.to_hidden, hidden, 1.0)
        self._add_gradient(optimiser, self.to_readout, self.spans[head], ROW)
        self._add_gradient(optimiser, self.to_hidden, self.spans[head], 0)

    @outlined
    def _add_gradient(self, optimiser: Optimiser, gradient: int, span: Span, side: int) -> None:
        inputs, ages, gradients = self.features.inputs, optimiser.ages, optimiser.gradients
        for n in range(span.first, span.end):
            row = inputs[n].row + side
            if ages[row // ROW] % 2 == 0:
                ages[row // ROW] += 1
                optimiser.touched[optimiser.touched_count] = row
                optimiser.touched_count += 1
            v.vector_add(gradients + row, gradient, gradient, inputs[n].value)

    def _update(self, optimiser: Optimiser, step: float) -> None:
        """Adam, on the rows that the batch has touched. Each row has its own correction of bias."""
        spare = self.to_hidden
        for n in range(optimiser.touched_count):
            row = optimiser.touched[n]
            gradient = optimiser.gradients + row
            mean, square = optimiser.means + row, optimiser.squares + row
            optimiser.ages[row // ROW] += 1
            age = min(optimiser.ages[row // ROW] // 2, 6000)
            corrected = step * math.sqrt(1 - exp(-0.0010005 * age)) / (1 - exp(-0.1053605 * age))
            v.vector_scale(mean, mean, mean, 0.9)
            v.vector_add(mean, gradient, mean, 0.1)
            v.vector_product(spare, gradient, gradient, 0.001)
            v.vector_scale(square, square, square, 0.999)
            v.vector_add(square, spare, square, 1.0)
            v.vector_over_root(spare, mean, square, 1e-8)
            v.vector_add(self.weights + row, spare, spare, corrected)
            v.vector_scale(gradient, gradient, gradient, 0.0)
        optimiser.touched_count = optimiser.waiting = 0


def _standardised(spread: Spread, sample: float) -> float:
    """The sample joins the spread, and is given in its standard deviations from its mean."""
    spread.count += 1
    share, change = 1 / min(spread.count + 0.0, SPREAD_MEMORY), sample - spread.mean
    spread.variance = (1 - share) * (spread.variance + share * change * change)
    spread.mean += share * change
    return (sample - spread.mean) / math.sqrt(spread.variance + 1e-6)
