"""The classic games in lock step with OpenSpiel's: the same legal moves, and the same scores."""

import random

import pytest
import spiel
from helpers import slow_but

import cardlab

GAMES = {
    "hearts": (spiel.Hearts, "", {}),
    "hearts with the jack": (spiel.Hearts, "game.jack=true", {"jd_bonus": True}),
    "hearts without limits": (
        spiel.Hearts,
        "game.clean_start=false game.break_hearts=false",
        {"no_pts_on_first_trick": False, "must_break_hearts": False},
    ),
    "euchre": (spiel.Euchre, "game.stick=true", {}),
    "euchre without the stick": (spiel.Euchre, "", {"stick_the_dealer": False}),
    "gin rummy": (spiel.GinRummy, "game.throw_back=true", {}),
    "oklahoma": (spiel.GinRummy, "game.throw_back=true game.oklahoma=true", {"oklahoma": True}),
    "cribbage": (spiel.Cribbage, "game.crib_flush=true", {"winner_bonus_reward": 0.0}),
    "go fish": (spiel.GoFish, "", {}),
    "goofspiel": (spiel.Goofspiel, "", {"returns_type": "total_points"}),
}


@pytest.mark.parametrize("name", slow_but(["hearts", "euchre", "goofspiel"], GAMES))
def test_in_lock_step(name):
    kind, words, parameters = GAMES[name]
    first = cardlab.start(f"game={kind.NAME}", *words.split())
    for trial in range(20):
        game = first.another(trial)
        if kind is spiel.GoFish and any(game.scores):
            continue  # There, a seat that is dealt a book gets four more cards.
        mirror, luck = kind(game, **parameters), random.Random(trial)
        sense = (0, 0.9, 0.5)[trial % 3]  # Random play would seldom knock, or pass twice.
        while not game.is_over:
            mirror.check()
            mirror.apply(
                game.advice("steady") if luck.random() < sense else luck.choice(game.options)
            )
        mirror.check_scores()
