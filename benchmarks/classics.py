"""The classic games at random, on one core, beside C and OpenSpiel's C++."""

from collections.abc import Iterator
from functools import partial

import pyspiel
from kernels import speed
from measuring import ROOT, Figure, cell_of, in_c, seconds, side_by_side

# With the options that match OpenSpiel's rules, and the games of one measurement on our side.
GAMES = {
    "hearts": ("", 100_000),
    "euchre": ("game.stick=true", 200_000),
    "gin_rummy": ("game.throw_back=true", 4000),
    "cribbage": ("game.crib_flush=true", 20_000),
    "go_fish": ("", 20_000),
    "goofspiel": ("", 200_000),
}


def in_openspiel(name: str, games: int) -> float:
    """Millions of games a second. Each is one call, and runs wholly in C++."""
    game = pyspiel.load_game_as_turn_based(name)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(game.num_players())]
    states = [game.new_initial_state() for _ in range(games)]
    return (
        games
        / seconds(lambda: [pyspiel.evaluate_bots(s, bots, n) for n, s in enumerate(states)])
        / 1e6
    )


def hearts_in_c() -> float:
    return in_c("hearts", 500_000)["games_per_second"] / 1e6


def figures() -> Iterator[Figure]:
    queens = speed([cell_of(f"game={ROOT}/tests/games/players/queens.py")], 300_000)
    yield Figure(
        "`queens.py`, to `hearts.c`", side_by_side(queens, hearts_in_c, 5), "million games/s"
    )
    for name, (words, games) in GAMES.items():
        ours = speed([cell_of(f"game={name} {words}")], games)
        pairs = side_by_side(ours, partial(in_openspiel, name, min(games // 20, 2000)), 3)
        yield Figure(f"`{name}`, to OpenSpiel", pairs, "million games/s")
