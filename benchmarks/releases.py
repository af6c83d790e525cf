"""Today's cardlab beside earlier releases, which come from git's history. Each side is a process."""

import itertools
from collections.abc import Iterator
from functools import partial

from measuring import (
    FIRST_RELEASE,
    ROOT,
    SECOND_RELEASE,
    Figure,
    printed,
    release,
    scratch,
    side_by_side,
)

REALM = [
    f"{key}={ROOT}/tests/games/modern/realm.{end}" for key, end in (("game", "py"), ("deck", "csv"))
]
HEAD = """
import importlib, sys, time, numba, llvmlite.binding
def found(name, *modules):
    for module in modules:
        try:
            return getattr(importlib.import_module("cardlab." + module), name)
        except (ImportError, AttributeError):
            continue
make_plan = found("make_plan", "pipeline.plan.expansion", "pipeline.config.planning", "pipeline.config.grid")
play_chunk = found("play_chunk", "sims.sampling.chunk", "sims.chunk", "sims.work")
def cell(*words):
    (point,) = make_plan([*words, "trials=2"]).points
    return point.work if hasattr(point, "work") else point.cell
def seconds(work, start, stop):
    began = time.process_time()
    play_chunk(work, start, stop)
    return time.process_time() - began
"""
FIRST_GAME = (
    HEAD + 'seconds(cell("game=ride_the_bus"), 0, 2)\nprint(seconds(cell(*sys.argv[1:]), 0, 1))'
)
RATE = (
    HEAD
    + """
games, work = int(sys.argv[1]), cell(*sys.argv[2:])
seconds(work, 0, 2)
print(games / seconds(work, 10**7, 10**7 + games))
"""
)


def figures() -> Iterator[Figure]:
    edits = itertools.count(200_000)
    with scratch() as folder:

        def copy(name: str, commit: str, edited: bool = False) -> str:
            """Each side has its own release's file, as a user's."""
            text = (
                (release(commit) / "cardlab" if commit else ROOT) / f"sims/games/{name}.py"
            ).read_text("utf-8")
            text = text.replace("rules.bonus", str(next(edits))) if edited else text
            (folder / "mine.py").write_text(text, "utf-8")
            return f"game={folder}/mine.py"

        def war(commit: str) -> float:
            return printed(RATE, 400_000, copy("war", commit), commit=commit)

        def first_search(commit: str) -> float:
            return printed(
                FIRST_GAME, copy("oh_hell", commit, True), "bots=[mcts:100,random]", commit=commit
            )

        pairs = side_by_side(partial(war, ""), partial(war, FIRST_RELEASE))
        yield Figure("War as a user's file, to version 1", pairs, "games/s")
        first_search("")  # the players themselves are compiled once for each version
        pairs = side_by_side(partial(first_search, ""), partial(first_search, SECOND_RELEASE), 5)
        yield Figure("From an edit of Oh Hell to its first searched game, to version 2", pairs, "s")
    realm = partial(printed, RATE, 20_000, *REALM, "bots=money")
    pairs = side_by_side(realm, partial(realm, commit=SECOND_RELEASE))
    yield Figure("Realm with its rule of thumb, to version 2", pairs, "games/s")
