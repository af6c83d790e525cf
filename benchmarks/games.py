"""Users' games and exact answers, on one core."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from kernels import speed
from measuring import ROOT, Figure, cell_of, seconds, side_by_side
from scripts import SCRIPTS

from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.sampling.chunk import play_chunk

NATURAL = ROOT / "tests/games/natural"


def script_speed(script: Callable[[], float], games: int) -> float:
    return games / seconds(lambda: [script() for _ in range(games)]) / 1e6


def poker_in_python() -> Counter[object]:
    """Only sorts the hands into kinds, which is less than naming them."""
    deck = list(itertools.product(range(13), range(4)))
    return Counter(
        (tuple(sorted(Counter(rank for rank, _ in hand).values())), len({s for _, s in hand}) == 1)
        for hand in itertools.combinations(deck, 5)
    )


def figures() -> Iterator[Figure | str]:
    for script in SCRIPTS:
        name = script.__name__
        deck = f"deck={NATURAL}/forest.csv" if name == "lands" else ""
        games = round(0.2 / seconds(lambda s=script: [s() for _ in range(100)]) * 100)
        ours = speed([cell_of(f"game={NATURAL / name}.py {deck}")], 50 * games)
        pairs = side_by_side(ours, partial(script_speed, script, games), 5)
        yield Figure(f"`{name}.py`, to a script", pairs, "million games/s")

    (point,) = make_plan(["game=poker_hands", "method=exact"]).points
    play_chunk(point.cell, 0, 1)
    exact = partial(seconds, play_chunk, point.cell, 0, point.trials)
    pairs = side_by_side(partial(seconds, poker_in_python), exact, 1)
    yield Figure("A Python loop over all poker hands, to the exact answer", pairs, "s")
