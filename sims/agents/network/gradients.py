"""How a network learns from a finished game: an actor-critic with lambda-returns, and RMSprop.

Its objective for one decision is the advantage times the log of the pick's chance, less a penalty for
straying from its first policy, less half the critic's squared error.
"""

import math

from cardlab.sims.agents.maths import exp, ln
from cardlab.sims.agents.network.model import ROW, Model, Optimiser, Spread
from cardlab.sims.agents.network.network import (
    LEAK,
    OUTPUT_SCALE,
    Choice,
    Network,
    Span,
    head_start,
)
from cardlab.sims.compiler.ir.nodes import LANES
from cardlab.sims.compiler.stdlib import primitives as v
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.kit.dealer import NO_ADVICE

SPREAD_MEMORY, SQUARES_MEMORY = 2000.0, 500


class Gradients:
    def __init__(self, network: Network) -> None:
        self.network, self.state = network, network.state

    @outlined
    def learn(self, model: Model, optimiser: Optimiser, learners: int) -> None:
        """From the game that has just ended. `learners` are seats, as bits."""
        for seat in range(self.state.seats):
            if learners & (1 << seat):
                self._learn_seat(model, optimiser, seat)
        optimiser.waiting += len(self.network.choices)
        if optimiser.waiting >= optimiser.settings.batch:
            self._update(model, optimiser)

    def _reward(self, optimiser: Optimiser, seat: int) -> float:
        """A lead in points tells more about one game than a win does, so it is learnt first."""
        state = self.state
        result = _standardised(optimiser.results, state.result(seat))
        if not state.link.wants_wins:
            return result
        lead, weight = 0.0, optimiser.settings.win_weight
        for other in range(state.seats):
            share = 1.0 if other == seat else -1 / (state.seats - 1)
            lead += share * state.port.points[other]
        return weight * result + (1 - weight) * _standardised(optimiser.leads, lead)

    def _learn_seat(self, model: Model, optimiser: Optimiser, seat: int) -> None:
        """From its last decision to its first."""
        network, settings = self.network, optimiser.settings
        _standardised(optimiser.lengths, sum(one.seat == seat for one in network.choices) + 0.0)
        length = max(optimiser.lengths.mean, 1.0)
        target, kept = self._reward(optimiser, seat), max(0.0, 1 - settings.horizons / length)
        for choice in reversed(network.choices):
            if choice.seat == seat:
                value = network.outputs[choice.value_head]
                self._teach_the_critic(optimiser, choice, target - value)
                self._teach_the_policy(model, optimiser, choice, target - value)
                target = kept * target + (1 - kept) * value

    def _teach_the_critic(self, optimiser: Optimiser, choice: Choice, error: float) -> None:
        to_state = self.network.of_state
        v.vector_scale(to_state, to_state, to_state, 0.0)
        self._backward(optimiser, choice.value_head, error)
        self._add_gradient(optimiser, to_state, choice.inputs, ROW)
        optimiser.progress.squared_error += error * error

    def _teach_the_policy(
        self, model: Model, optimiser: Optimiser, choice: Choice, advantage: float
    ) -> None:
        """The penalty is the cross-entropy from the first policy, which keeps all options in play."""
        network, progress, first = self.network, optimiser.progress, choice.value_head + 1
        weight, to_state = (
            optimiser.settings.penalty / max(optimiser.lengths.mean, 1.0),
            network.of_state,
        )
        odds = 1.0 if choice.advised == NO_ADVICE else exp(head_start(model, choice.options))
        v.vector_scale(to_state, to_state, to_state, 0.0)
        for option in range(choice.options):
            chance, taken = network.chances[first + option], 1.0 if option == choice.picked else 0.0
            at_first = (odds if option == choice.advised else 1.0) / (odds + choice.options - 1)
            self._backward(
                optimiser,
                first + option,
                advantage * (taken - chance) + weight * (at_first - chance),
            )
            progress.penalty -= weight * at_first * ln(chance)
        self._add_gradient(optimiser, to_state, choice.inputs, 0)
        progress.decisions += 1
        progress.log_likelihood += ln(network.chances[first + choice.picked])
        progress.advantage += advantage

    @outlined
    def _backward(self, optimiser: Optimiser, head: int, push: float) -> None:
        network = self.network
        hidden, to_state = network.hidden_of(head), network.of_state
        to_hidden, to_readout = to_state + ROW, to_state + 2 * ROW
        v.vector_scale(to_readout, hidden, hidden, OUTPUT_SCALE * push)
        v.vector_scale(to_hidden, hidden + ROW, hidden, OUTPUT_SCALE * push)
        v.vector_leaky(to_hidden, to_hidden, hidden, LEAK)
        v.vector_add(to_state, to_hidden, hidden, 1.0)
        self._add_gradient(optimiser, to_readout, network.spans[head], ROW)
        self._add_gradient(optimiser, to_hidden, network.spans[head], 0)

    @outlined
    def _add_gradient(self, optimiser: Optimiser, gradient: int, span: Span, side: int) -> None:
        written, gradients = self.network.inputs.written, optimiser.gradients
        for n in range(span.first, span.end):
            row = written[n].row + side
            if not optimiser.is_touched[row // ROW]:
                optimiser.is_touched[row // ROW] = 1
                optimiser.touched[optimiser.touched_count] = row // ROW
                optimiser.touched_count += 1
            v.vector_add(gradients + row, gradient, gradient, written[n].value)

    def _update(self, model: Model, optimiser: Optimiser) -> None:
        """Of the rows that the batch has touched. All the weights of a row share one step size."""
        for n in range(optimiser.touched_count):
            row = optimiser.touched[n]
            gradient = optimiser.gradients + ROW * row
            optimiser.is_touched[row] = 0
            optimiser.updates[row] += 1
            square = v.vector_dot(gradient, gradient, gradient, 0.0) / LANES
            share = 1 / min(optimiser.updates[row], SQUARES_MEMORY)
            optimiser.squares[row] += share * (square - optimiser.squares[row])
            # A sudden large gradient makes no larger a step than a usual one.
            step = optimiser.settings.step / math.sqrt(max(optimiser.squares[row], square) + 1e-5)
            weights, settings = model.weights + ROW * row, optimiser.settings
            v.vector_scale(weights, weights, weights, 1 - settings.step * settings.decay)
            v.vector_add(weights, gradient, gradient, step)
            v.vector_scale(gradient, gradient, gradient, 0.0)
        optimiser.touched_count = optimiser.waiting = 0


def _standardised(spread: Spread, sample: float) -> float:
    """The sample joins the spread, and is given in its standard deviations from its mean."""
    spread.count += 1
    share, change = 1 / min(spread.count + 0.0, SPREAD_MEMORY), sample - spread.mean
    spread.variance = (1 - share) * (spread.variance + share * change * change)
    spread.mean += share * change
    return (sample - spread.mean) / math.sqrt(spread.variance + 1e-6)
