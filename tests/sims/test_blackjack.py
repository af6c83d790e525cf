"""Blackjack from a shoe with no end, against a solver written for the test."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from helpers import cell_of, near, played

from cardlab.sims.engine.trial import play_with
from cardlab.sims.engine.witness import Witness
from cardlab.sims.sampling.chunk import kernels_of

pytestmark = pytest.mark.slow
CHANCES = {points: (4 if points == 10 else 1) / 13 for points in range(1, 11)}
BEST = {False: -0.0242081, True: -0.0108674}  # without and with doubling


def total(cards):
    return sum(cards) + 10 * (1 in cards and sum(cards) <= 11)


def more(cards):
    return [(tuple(sorted((*cards, card))), chance) for card, chance in CHANCES.items()]


@cache
def dealer_ends(cards):
    """The chance of each total, given that the dealer has no natural."""
    if total(cards) >= 17:
        return {total(cards): 1.0}
    hands = [(hand, p) for hand, p in more(cards) if len(hand) > 2 or total(hand) < 21]
    ends = Counter()
    for hand, p in hands:
        for end, q in dealer_ends(hand).items():
            ends[end] += p * q / sum(p for _, p in hands)
    return ends


def standing(cards, up):
    mine = total(cards)
    if mine > 21:
        return -1
    return sum(
        p * (1 if end > 21 else np.sign(mine - end)) for end, p in dealer_ends((up,)).items()
    )


@cache
def worth(cards, up, double):
    """Of each move that is on offer."""
    moves = {"stand": standing(cards, up)}
    if total(cards) < 21:
        moves["hit"] = sum(p * max(worth(hand, up, double).values()) for hand, p in more(cards))
        if double and len(cards) == 2:
            moves["double"] = sum(2 * p * standing(hand, up) for hand, p in more(cards))
    return moves


@pytest.mark.parametrize("double", [False, True])
def test_the_solver_gives_the_published_values(double):
    value = 0
    for up, p in CHANCES.items():
        natural = {1: CHANCES[10], 10: CHANCES[1]}.get(up, 0)
        for first, q in CHANCES.items():
            for hand, r in more((first,)):
                best = max(worth(hand, up, double).values())
                gain = 1.5 * (1 - natural) if total(hand) == 21 else best * (1 - natural) - natural
                value += p * q * r * gain
    assert value == pytest.approx(BEST[double], abs=1e-7)


@pytest.mark.parametrize("double", [False, True])
def test_a_searching_player_comes_near_the_best_play(double):
    """Each move is priced by the solver, which tells far more than the hand's payoff does."""
    rules = f"game.replacement=true game.double={double} deck.suits=2"
    cell = cell_of(f"game=blackjack {rules} bots=mcts:2000")

    losses = []
    for trial in range(500):
        witness = Witness(cell, trial, script=kernels_of(cell).players.script(trial).picks)
        play_with(witness, trial)
        seen, loss = [], 0
        for event in witness.events:
            if event.kind == "shown":
                seen += [min(card.rank, 10) for card in event.cards]
            elif event.kind == "pick":
                moves = worth(tuple(sorted(seen[:2] + seen[3:])), seen[2], double)
                loss += max(moves.values()) - moves[event.text]
        losses.append(loss)
    assert np.mean(losses) < 0.01  # the dealer's own rule loses 0.033 and 0.046


def test_a_searching_player_cannot_beat_the_best_play():
    found = played("game=blackjack game.replacement=true deck.suits=2 bots=mcts:150 trials=2e4")
    assert found.mean("payoff").low < BEST[True]


@pytest.mark.parametrize(("soft", "busts"), [("false", 0.281593), ("true", 0.285419)])
def test_the_dealers_rule(soft, busts):
    result = played(
        f"game=blackjack game.replacement=true game.hit_soft_17={soft} bots=threshold trials=5e5"
    )
    assert near(result.mean("dealer_busts"), busts)
    assert soft == "true" or near(result.mean("payoff"), -0.0567463)
