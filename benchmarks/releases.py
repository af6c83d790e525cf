"""Today's cardlab beside the last release, which comes from git's history. Each side is a process."""

from collections.abc import Iterator
from functools import partial

from measuring import LAST_RELEASE, ROOT, Figure, printed, side_by_side

REALM = f"game={ROOT}/tests/games/modern/realm.py deck={ROOT}/tests/games/modern/realm.csv"
HEAD = """
import sys, time
try:
    from cardlab.pipeline.studies.registry import make_plan
except ImportError:
    from cardlab.pipeline.plan.expansion import make_plan
from cardlab.sims.agents import strategies
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.preparation import make_here
games, cell = int(sys.argv[1]), make_plan(sys.argv[2:]).points[0].cell
make_here(cell)
play_chunk(cell, 0, max(games, 2))  # loads all the code that so many games need
began = time.process_time()
"""
PLAYING = HEAD + "play_chunk(cell, 10**7, 10**7 + games)\nprint(time.process_time() - began)"
MAKING = HEAD + "strategies._held.clear()\nmake_here(cell)\nprint(time.process_time() - began)"
WORK = {
    "War": (PLAYING, 2_000_000, "game=war"),
    "Realm with its rule of thumb": (PLAYING, 50_000, f"{REALM} bots=money"),
    "Oh Hell with a search": (PLAYING, 600, "game=oh_hell bots=[mcts:100,random]"),
    "Oh Hell with `mcts:32`": (
        PLAYING,
        1000,
        "game=oh_hell deck.ranks=7 game.hand=9 bots=[mcts:32,random]",
    ),
    "Solving Pig to 100": (MAKING, 0, "game=pig bots=solved"),
}


def figures(rounds: int = 3) -> Iterator[Figure]:
    for name, (script, games, words) in WORK.items():
        today = partial(printed, script, games, *words.split())
        pairs = side_by_side(today, partial(today, commit=LAST_RELEASE), rounds)
        yield Figure(f"{name}, to 3.0.0", pairs, "s")
