"""A softmax actor-critic with one hidden layer, and how it learns from a finished game.

An option's inputs both shift the hidden units of the state and say how to read them out. All sums
run in a fixed order, so that training gives the same bits on any processor.
"""

import math
from typing import Any

from cardlab.sims.agents.learned.features import MOST_INPUTS, ROW, WEIGHTS, Features
from cardlab.sims.agents.learned.memory import Memory
from cardlab.sims.agents.maths import Dice, exp, ln
from cardlab.sims.compiler.stdlib import primitives as v
from cardlab.sims.compiler.stdlib.primitives import bits_float, float_bits, outlined, words_at
from cardlab.sims.engine import port as p
from cardlab.sims.engine.state import WANTS_WINS, State

# The one setting. A game's length is the mean of one seat's decisions in it.
BATCH_DECISIONS, FIRST_STEP = 400, 0.01  # the step falls in a straight line to zero
FIRST_ENTROPY, LAST_ENTROPY = 1.0, 0.1  # for a whole game, so each decision gets it over the length
HORIZONS, VALUE_WEIGHT = 2.5, 2.0  # lambda is 1 - HORIZONS / length
FIRST_WIN_WEIGHT, LAST_WIN_WEIGHT = 0.3, 0.9  # where wins are the goal; the rest is for the lead
LEAK, OUTPUT_SCALE, SPREAD_MEMORY = 0.1, 0.5, 2000.0
# In play, an option is left out if its chance is less than a share of the likeliest's. The share is
# small among few options, where a rare one may be a bluff, and larger among many, where they add up.
RARE_FOR_A_RIVAL, RARE = 0.1, 0.3

GREEDY, MIXED, EXPLORING = range(3)
# The optimiser's words: addresses, counts, and then a count, mean and variance for each spread.
GRADIENTS, MEANS, SQUARES, AGES, TOUCHED, TOUCHED_COUNT, WAITING, GAMES, ALL_GAMES = range(9)
RESULTS, LEADS, LENGTHS, OPTIMISER_SIZE = range(9, 21, 3)
MOST_HEADS = 1 << 18
STATE, SUM, READOUT, TO_STATE, FIRST_HEAD = range(0, 5 * ROW, ROW)  # in the scratch vectors


class Network:
    def __init__(self, state: State, dice: Dice, features: Features, vectors: int) -> None:
        self.state, self.dice, self.features, self.vectors = state, dice, features, vectors
        self.weights = self.optimiser = self.first_head = 0
        self.spans: list[tuple[int, int]] = []  # of each head's inputs
        self.outputs: list[float] = []
        self.chances: list[float] = []
        self.meanings: list[int] = []  # of the options in hand
        self.decisions: list[tuple[int, int, int, int, int, int]] = []

    def forget(self) -> None:
        self.decisions.clear()
        self._keep_heads(0, 0)

    def _keep_heads(self, heads: int, inputs: int) -> None:
        del self.spans[heads:], self.outputs[heads:], self.chances[heads:]
        self.features.end = inputs

    def _add_rows(self, total: int, first: int, end: int, side: int) -> None:
        inputs, weights = self.features.inputs, self.weights + side
        for at in range(first, end, 2):
            v.vector_add(total, weights + inputs[at], total, bits_float(inputs[at + 1]))

    @outlined
    def _forward(self, first: int) -> None:
        base, end = self.vectors, self.features.end
        hidden = base + FIRST_HEAD + 2 * ROW * len(self.spans)
        v.vector_scale(hidden, base + STATE, hidden, 1.0)
        v.vector_scale(hidden + ROW, base + STATE, hidden, 0.0)
        self._add_rows(hidden, first, end, 0)
        self._add_rows(hidden + ROW, first, end, ROW)
        v.vector_leaky(hidden, hidden, hidden, LEAK)
        self.spans.append((first, end))
        self.outputs.append(OUTPUT_SCALE * v.vector_dot(hidden, hidden + ROW, hidden, 0.0))
        self.chances.append(0.0)

    @outlined
    def score(self, network: int, memory: Memory) -> None:
        """A head for the state's value at `first_head`, and then one for each option."""
        features, count = self.features, self.state.count
        if len(self.spans) + count >= MOST_HEADS or features.end > MOST_INPUTS // 2:
            self.forget()  # a very long game teaches only by its last part
        features.use(network)
        self.weights, self.first_head = words_at(network)[WEIGHTS], len(self.spans)
        first = features.end
        features.of_state(memory)
        v.vector_scale(self.vectors + STATE, self.weights, self.weights, 0.0)
        self._add_rows(self.vectors + STATE, first, features.end, 0)
        self.decisions.append((self.state.seat, count, 0, first, features.end, self.first_head))
        self.meanings.clear()
        for option in range(-1, count):
            first = features.end
            if option < 0:
                features.of_value()
            else:
                self.meanings.append(features.of_option(memory, option))
            self._forward(first)

    def output(self, option: int) -> float:
        return self.outputs[self.first_head + 1 + option]

    def rule_out(self, option: int) -> None:
        self.outputs[self.first_head + 1 + option] = -1e9

    @outlined
    def pick(self, how: int) -> int:
        """After `score`. Only a decision that is EXPLORING is kept to be learnt from."""
        seat, count, _, first, end, head = self.decisions.pop()
        best, total, rare = 0, 0.0, min(RARE, RARE_FOR_A_RIVAL * (count - 1))
        for option in range(count):
            best = option if self.output(option) > self.output(best) else best
        for option in range(count * (how != GREEDY)):
            chance = exp(max(self.output(option) - self.output(best), -30.0))
            self.chances[head + 1 + option] = chance * (how == EXPLORING or chance >= rare)
            total += self.chances[head + 1 + option]
        rest = self.dice.uniform() if how != GREEDY else -1.0
        for option in range(count * (how != GREEDY)):
            self.chances[head + 1 + option] /= total
            best = option if 0 <= rest < self.chances[head + 1 + option] else best
            rest -= self.chances[head + 1 + option]
        if how == EXPLORING:
            self.decisions.append((seat, count, best, first, end, head))
        else:
            self._keep_heads(head, first)
        return best

    # Learning

    def _standardised(self, spread: int, sample: float) -> float:
        words = words_at(self.optimiser)
        words[spread] += 1
        share, mean = 1 / min(words[spread] + 0.0, SPREAD_MEMORY), bits_float(words[spread + 1])
        change = sample - mean
        variance = (1 - share) * (bits_float(words[spread + 2]) + share * change * change)
        mean += share * change
        words[spread + 1], words[spread + 2] = float_bits(mean), float_bits(variance)
        return (sample - mean) / math.sqrt(variance + 1e-6)

    def _reward(self, seat: int, progress: float) -> float:
        """A lead in points tells more about one game than a win does, so it is learnt first."""
        state = self.state
        result = self._standardised(RESULTS, state.result(seat))
        if not state.link[WANTS_WINS]:
            return result
        lead = 0.0
        for other in range(state.seats):
            share = 1.0 if other == seat else -1 / (state.seats - 1)
            lead += share * bits_float(state.port[p.POINTS + other])
        weight = FIRST_WIN_WEIGHT + progress * (LAST_WIN_WEIGHT - FIRST_WIN_WEIGHT)
        return weight * result + (1 - weight) * self._standardised(LEADS, lead)

    @outlined
    def learn(self, network: int, optimiser: int, learners: int) -> None:
        """From the game that has just ended: each seat's lambda-returns, from last to first."""
        self.weights, self.optimiser = words_at(network)[WEIGHTS], optimiser
        words = words_at(optimiser)
        progress = words[GAMES] / words[ALL_GAMES]
        for seat in range(self.state.seats):
            if learners >> seat & 1:
                self._standardised(LENGTHS, sum(d[0] == seat for d in self.decisions) + 0.0)
                decisions = max(bits_float(words[LENGTHS + 1]), 1.0)
                length = max(decisions, HORIZONS)
                # A very short game ends with its whole share too, or its bluffs would not settle.
                last = LAST_ENTROPY * (length / decisions)
                entropy = FIRST_ENTROPY + progress * (last - FIRST_ENTROPY)
                target, kept = self._reward(seat, progress), 1 - HORIZONS / length
                for decision in reversed(self.decisions):
                    if decision[0] == seat:
                        value = self.outputs[decision[5]]
                        self._learn_from(decision, target - value, entropy / length)
                        target = kept * target + (1 - kept) * value
        words[GAMES] += 1
        words[WAITING] += len(self.decisions)
        if words[WAITING] >= BATCH_DECISIONS:
            self._update(FIRST_STEP * (1 - progress))

    def _learn_from(self, decision: Any, advantage: float, entropy_weight: float) -> None:
        _, count, picked, first, end, head = decision
        to_state, entropy = self.vectors + TO_STATE, 0.0
        v.vector_scale(to_state, self.weights, to_state, 0.0)
        for option in range(count):
            entropy -= self.chances[head + 1 + option] * ln(self.chances[head + 1 + option])
        for option in range(-1, count):
            push = VALUE_WEIGHT * advantage
            if option >= 0:
                chance = self.chances[head + 1 + option]
                push = advantage * ((option == picked) - chance)
                push -= entropy_weight * chance * (ln(chance) + entropy)
            if abs(push) > 1e-5:
                self._backward(head + 1 + option, push)
        self._add_gradient(to_state, first, end, 0)

    def _backward(self, head: int, push: float) -> None:
        base, (first, end) = self.vectors, self.spans[head]
        hidden = base + FIRST_HEAD + 2 * ROW * head
        v.vector_scale(base + READOUT, hidden, hidden, push)
        v.vector_scale(base + SUM, hidden + ROW, hidden, push)
        v.vector_leaky(base + SUM, base + SUM, hidden, LEAK)
        v.vector_add(base + TO_STATE, base + SUM, hidden, 1.0)
        self._add_gradient(base + READOUT, first, end, ROW)
        self._add_gradient(base + SUM, first, end, 0)

    @outlined
    def _add_gradient(self, gradient: int, first: int, end: int, side: int) -> None:
        """A row's age is odd while it has a gradient."""
        words, inputs = words_at(self.optimiser), self.features.inputs
        ages, touched, gradients = words_at(words[AGES]), words_at(words[TOUCHED]), words[GRADIENTS]
        for at in range(first, end, 2):
            offset = inputs[at] + side
            if not ages[offset // ROW] & 1:
                ages[offset // ROW] += 1
                touched[words[TOUCHED_COUNT]] = offset
                words[TOUCHED_COUNT] += 1
            v.vector_add(gradients + offset, gradient, gradient, bits_float(inputs[at + 1]))

    def _update(self, step: float) -> None:
        """Adam, on the rows that the batch has touched. Each row has its own correction of bias."""
        words, spare = words_at(self.optimiser), self.vectors + SUM
        ages, touched = words_at(words[AGES]), words_at(words[TOUCHED])
        for n in range(words[TOUCHED_COUNT]):
            offset = touched[n]
            gradient, mean, square = (words[part] + offset for part in (GRADIENTS, MEANS, SQUARES))
            ages[offset // ROW] += 1
            age = min(ages[offset // ROW] // 2, 6000)
            corrected = step * math.sqrt(1 - exp(-0.0010005 * age)) / (1 - exp(-0.1053605 * age))
            v.vector_scale(mean, mean, mean, 0.9)
            v.vector_add(mean, gradient, mean, 0.1)
            v.vector_product(spare, gradient, gradient, 0.001)
            v.vector_scale(square, square, square, 0.999)
            v.vector_add(square, spare, square, 1.0)
            v.vector_over_root(spare, mean, square, 1e-8)
            v.vector_add(self.weights + offset, spare, spare, corrected)
            v.vector_scale(gradient, gradient, gradient, 0.0)
        words[TOUCHED_COUNT] = words[WAITING] = 0
