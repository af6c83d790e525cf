"""Every kernel against `plain.py`, trial for trial, under every rule option."""

import itertools

import numpy as np
import plain
import pytest
from helpers import cell_of, rows_of, slow_but

from cardlab.sims.engine.compiled import kernel
from cardlab.sims.engine.compiled.kernel import SAMPLE, bound, play_rows
from cardlab.sims.engine.trial import Trial, play_trial
from cardlab.sims.sampling.chunk import kernels_of

PICKUPS = ["shuffled", "winner_first", "p1_first", "last_played_first", "high_first", "reshuffle"]
WAR_DECKS = [
    "deck.jokers=2 deck.joker_probability=0.5 deck.aces=high",
    "deck.ranks=3 deck.suits=5",
    "deck=pairs deck.ranks=6",
]


def kernel_outcomes(cell, trials):
    """From the default kernel, which must equal the compiled readable rules."""
    rows = rows_of(cell, trials)
    readable = np.empty(rows.T.shape, np.int64)
    assert play_rows(cell, bound(cell, SAMPLE), 0, readable, None) == 0
    assert np.array_equal(rows, readable.T)
    return [Trial(cell, tuple(row), None, None).outcomes for row in rows.tolist()]


def check_war(cell, trials):
    faces = cell.deck.faces
    for trial, found in enumerate(kernel_outcomes(cell, trials)):
        stream, cards = plain.shuffled(cell, trial)
        ranks = [faces[card].rank for card in cards]
        expected = plain.war(ranks, **cell.options, shuffle=stream.shuffle)
        top = max(face.rank for face in faces if not face.joker)
        for seat, hand in (("p1", ranks[0::2]), ("p2", ranks[1::2])):
            expected[f"{seat}_jokers"] = hand.count(top + 1)
            expected[f"{seat}_top_cards"] = hand.count(top)
            expected[f"{seat}_rank_sum"] = sum(hand)
        expected["jokers"] = ranks.count(top + 1)
        assert {k: v for k, v in found.items() if v is not None} == expected, trial


@pytest.mark.parametrize("short_war", slow_but(["lose"], ["lose", "last_card"]))
@pytest.mark.parametrize("pickup", slow_but(["shuffled"], PICKUPS))
def test_war(pickup, short_war):
    for deck, face_down in itertools.product(WAR_DECKS, (0, 1, 3, 7)):
        rules = f"game.pickup={pickup} game.short_war={short_war} game.face_down={face_down}"
        check_war(cell_of(f"game=war {rules} {deck}"), 6 if "jokers" in deck else 30)


@pytest.mark.parametrize(
    "words",
    [
        "game.max_rounds=150",
        "game.max_rounds=1 deck.ranks=1 deck.suits=2",
        "deck.ranks=250 game.max_rounds=3000",
        "deck.ranks=500 deck.suits=2 game.max_rounds=500",
        "deck.ranks=2 deck.suits=500 game.face_down=40 game.short_war=last_card",
    ],
)
def test_war_at_the_limits(words):
    check_war(cell_of(f"game=war {words}"), 12)


@pytest.mark.parametrize("pickup", PICKUPS[:5])
def test_tuned_war_equals_the_readable_rules_in_rare_games_too(pickup):
    words = f"game=war game.pickup={pickup} deck.jokers=2 deck.joker_probability=0.5"
    assert len(kernel_outcomes(cell_of(words), 4000)) == 4000
    assert (
        len(kernel_outcomes(cell_of(f"{words} game.max_rounds=5000 game.face_down=0"), 999)) == 999
    )


@pytest.mark.parametrize(
    "words",
    [
        *(f"game.start={start}" for start in (0, 1, 6, 12, 13, 51, 52, 60)),
        "deck.jokers=2 deck.joker_probability=0.3 game.draws={Joker:9,A:1,red:1}",
        "deck=new_deck deck.true_false=true game.draws={Filled:2,Red:1} game.start=4",
        "deck.ranks=250 game.start=600 game.draws={hearts:1,A:70}",
    ],
)
def test_ride_the_bus(words):
    cell = cell_of(f"game=ride_the_bus {words}")
    draws = [face.points(cell.rules.draws) for face in cell.deck.faces]
    for trial, found in enumerate(kernel_outcomes(cell, 5000)[: 20_000 // len(draws)]):
        stream, cards = plain.pack(cell, trial)
        unseen = sorted((draws[card] for card in cards), reverse=True)
        order = [unseen.pop(stream.below(len(unseen))) for _ in cards]
        expected = plain.ride_the_bus(order, cell.rules.start)
        assert found == expected | {"jokers": len(cards) - cell.deck.size_with(0)}, trial


@pytest.mark.parametrize("strategy", ["random", "keep_options", "[keep_options,random]"])
@pytest.mark.parametrize(
    "words",
    [
        "deck.jokers=2 deck.joker_probability=0.5",
        "game.relation=sequence game.players=3 game.hand=2",
        "deck=new_deck game.players=6 deck.true_false=true",
        "deck=new_deck game.relation=connects game.players=4",
        "deck=pairs game.players=5 game.hand=10",
        pytest.param("deck.ranks=125 deck.packs=2 game.hand=30", marks=pytest.mark.slow),
    ],
)
def test_shed(words, strategy):
    cell = cell_of(f"game=shed game.strategy={strategy} {words}")
    rules, same = cell.rules, [face.name for face in cell.deck.faces]
    related = cell.deck.related(rules.relation).tolist()
    for trial, found in enumerate(kernel_outcomes(cell, 25)):
        stream, cards = plain.shuffled(cell, trial)
        del found["jokers"]
        assert found == plain.shed(
            cards, related, same, rules.players, rules.hand, rules.strategy, stream.below
        )


@pytest.mark.parametrize(
    "words",
    [
        "",
        "deck.true_false=true deck.copies=1",
        pytest.param("deck.categories=2 deck.options=30 deck.copies=1", marks=pytest.mark.slow),
    ],
)
def test_triads(words):
    cell = cell_of(f"game=triads deck=new_deck {words}")
    for trial, found in enumerate(kernel_outcomes(cell, 60)):
        faces = [cell.deck.faces[card] for card in plain.shuffled(cell, trial)[1]]
        assert found["turned"] == plain.triads(faces)["turned"]


@pytest.mark.parametrize("words", ["", "deck.suits=1", "deck=set game.demands={Red:1,Hollow:2}"])
def test_beggar_my_neighbour(words):
    cell = cell_of(f"game=beggar_my_neighbour {words}")
    demands = [face.points(cell.rules.demands) for face in cell.deck.faces]
    for trial, found in enumerate(kernel_outcomes(cell, 100)):
        expected = plain.beggar_my_neighbour([demands[c] for c in plain.shuffled(cell, trial)[1]])
        assert {k: v for k, v in found.items() if v is not None} == expected | {"jokers": 0}


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "game.start=12",
        "deck.jokers=3 deck.joker_probability=0.4 +game.draws.Joker=9",
        "deck.packs=19 game.start=200",
        "deck.ranks=2 deck.suits=1 game.start=1 game.draws={A:1}",
    ],
)
def test_tuned_ride_the_bus_equals_the_readable_rules_when_dice_are_rejected_too(words):
    cell = cell_of(f"game=ride_the_bus {words}")
    readable = np.empty((len(cell.columns), 30_003), np.int64)
    kernel.play_rows(cell, kernels_of(cell).code, 5, readable, None)
    assert (rows_of(cell, 30_008, 5) == readable.T).all()


@pytest.mark.parametrize("game", ["war", "ride_the_bus", "beggar_my_neighbour"])
def test_a_late_trial_is_the_same_compiled_and_plain(game):
    cell, first = cell_of(f"game={game}"), 10**15 - 3
    expected = [list(play_trial(cell, first + n).row) for n in range(3)]
    assert rows_of(cell, first + 3, first).tolist() == expected
