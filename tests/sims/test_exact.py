"""Solvers and enumeration against brute force over every order of a tiny deck."""

import itertools
from collections import Counter
from fractions import Fraction

import plain
import pytest
from helpers import near, played, point_of

from cardlab import BadInput


def brute_force(cell, play):
    """Each outcome's distribution. `play` gives one order's outcomes, each with its chance."""
    found = {}
    for jokers, chance in cell.deck.joker_chances.items():
        orders = list(itertools.permutations(range(cell.deck.size_with(jokers))))
        counts = Counter()
        for order in orders:
            for outcomes, weight in play(order):
                counts.update(dict.fromkeys(outcomes.items(), weight))
        for (name, value), count in counts.items():
            found.setdefault(name, Counter())[str(value)] += (
                Fraction(str(chance)) * count / len(orders)
            )
    return {n: {v: p / c.total() for v, p in c.items()} for n, c in found.items()}


def check(words, play):
    result = played(f"{words} method=exact")
    cell = result.point.cell
    for name, expected in brute_force(cell, lambda order: [(play(cell, order), 1)]).items():
        assert {k: Fraction(v) for k, v in result.outcomes[name]["fractions"].items()} == expected


@pytest.mark.parametrize("start", range(8))
@pytest.mark.parametrize(
    "deck",
    [
        "deck.ranks=3 deck.suits=2 game.draws={A:2,2:1}",
        "deck.ranks=5 deck.suits=1 deck.jokers=2 deck.joker_probability=0.25 "
        "game.draws={Joker:1,A:3}",
        "deck.ranks=3 deck.suits=2 game.draws={red:1,black:1,A:9}",
    ],
)
def test_the_solver_of_ride_the_bus(deck, start):
    def play(cell, order):
        draws = [cell.deck.faces[card].points(cell.rules.draws) for card in order]
        return plain.ride_the_bus(draws, start)

    check(f"game=ride_the_bus game.start={start} {deck}", play)


@pytest.mark.parametrize(
    "deck",
    [
        "deck.categories=2 deck.options=2 deck.copies=1",
        "deck.categories=2 deck.options=1 deck.copies=3",
    ],
)
def test_the_solver_of_triads(deck):
    check(
        f"game=triads deck=new_deck {deck}",
        lambda cell, order: plain.triads([cell.deck.faces[card] for card in order]),
    )


@pytest.mark.slow
def test_enumerated_war_with_a_chance_of_jokers():
    check(
        "game=war deck.ranks=3 deck.suits=2 deck.jokers=1 deck.joker_probability=0.1 "
        "game.pickup=p1_first game.face_down=1 game.short_war=last_card",
        lambda cell, order: plain.war([cell.deck.faces[c].rank for c in order], **cell.options),
    )


def shed(cell, order, pick=None):
    related, rules = cell.deck.related().tolist(), cell.rules
    return plain.shed(order, related, range(99), rules.players, rules.hand, rules.strategy, pick)


def test_enumerated_shed():
    check("game=shed deck.ranks=3 deck.suits=2 game.hand=2 game.strategy=keep_options", shed)


def test_sampled_shed_with_random_play_against_every_deal_and_every_choice():
    result = played("game=shed deck.ranks=3 deck.suits=2 game.hand=2 trials=200_000")

    def branches(order, picks=()):
        asked = []

        def pick(n):
            asked.append(n)
            return picks[len(asked) - 1] if len(asked) <= len(picks) else 0

        outcomes = shed(result.point.cell, order, pick)
        if len(asked) == len(picks):
            return [(outcomes, Fraction(1))]
        n = asked[len(picks)]
        return [(o, p / n) for first in range(n) for o, p in branches(order, (*picks, first))]

    for name, expected in brute_force(result.point.cell, branches).items():
        assert set(result.outcomes[name]["distribution"]) == set(expected)
        assert all(near(result.probability(name, v), float(p)) for v, p in expected.items())


@pytest.mark.parametrize(
    "words",
    [
        "game=triads deck=new_deck",
        "game=ride_the_bus deck=new_deck game.draws={Filled:2,Red:1} game.start=7",
        "game=ride_the_bus deck.packs=2 deck.jokers=4 deck.joker_probability=0.5 game.start=30",
    ],
)
def test_solvers_agree_with_sampling_at_full_size(words):
    exact, sampled = played(f"{words} method=exact"), played(f"{words} trials=100_000")
    for name, summary in exact.outcomes.items():
        assert sum(map(Fraction, summary["fractions"].values())) == 1
        assert near(sampled.mean(name), summary["mean"], 1e-5)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("game=war game.pickup=high_first", "leaves"),
        ("game=war deck.ranks=3", "leaves|no end"),
        ("game=triads deck=new_deck deck.categories=2 deck.options=20", "solver would take"),
    ],
)
def test_what_cannot_finish_is_refused_with_its_size(words, reason):
    with pytest.raises(BadInput, match=f"(?s)({reason}).*method=sample"):
        point_of(f"{words} method=exact")
