"""Users' games, players and exact answers, on one core."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from kernels import speed
from measuring import Figure, cell_of, in_c, seconds, side_by_side

from cardlab.pipeline.config.planning import make_plan
from cardlab.sims.chunk import play_chunk

NATURAL = Path(__file__).parents[1] / "tests/games/natural"


def poker_in_python() -> Counter[object]:
    """Only sorts the hands into kinds, which is less than naming them."""
    deck = list(itertools.product(range(13), range(4)))
    return Counter(
        (tuple(sorted(Counter(rank for rank, _ in hand).values())), len({s for _, s in hand}) == 1)
        for hand in itertools.combinations(deck, 5)
    )


def figures() -> Iterator[Figure | str]:
    for name in ("blackjack", "eights", "whist", "poker"):
        cell = cell_of(f"game={NATURAL / name}.py")
        plain = replace(cell, plain=True)
        pairs = side_by_side(speed([cell], 200_000), speed([plain], 300), 3)
        yield Figure(f"`{name}.py`, compiled to plain", pairs, "million games/s")

    def oh_hell_in_c(games: int, budget: int) -> float:
        return in_c("oh_hell", games, budget, 13, 5)["games_per_second"] / 1e6

    pairs = side_by_side(
        speed([cell_of("game=oh_hell")], 200_000), partial(oh_hell_in_c, 400_000, 0)
    )
    yield Figure("Oh Hell at random, to `oh_hell.c`", pairs, "million games/s")
    ours = speed([cell_of("game=oh_hell bots=[mcts:1000,random]")], 30)
    pairs = side_by_side(ours, partial(oh_hell_in_c, 120, 1000), 3)
    yield Figure("Oh Hell with one `mcts:1000`, to `oh_hell.c`", pairs, "million games/s")

    (point,) = make_plan(["game=poker_hands", "method=exact"]).points
    play_chunk(point.cell, 0, 1)
    exact = partial(seconds, play_chunk, point.cell, 0, point.trials)
    pairs = side_by_side(partial(seconds, poker_in_python), exact, 1)
    yield Figure("A Python loop over all poker hands, to the exact answer", pairs, "s")
