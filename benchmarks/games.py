"""Users' games and exact answers, on one core."""

import itertools
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from kernels import speed
from measuring import ENV, Figure, cell_of, scratch, seconds, side_by_side
from scripts import SCRIPTS

from cardlab.pipeline.plan.expansion import make_plan
from cardlab.sims.sampling.chunk import play_chunk

ROOT, FIRST_RELEASE = Path(__file__).parents[1], "6adf0d0"
NATURAL = ROOT / "tests/games/natural"
# From a game that is read and checked to its first counts. Both sides have their libraries loaded.
COMPILE = """
import time, numba, llvmlite.binding
from cardlab.pipeline.config.{module} import make_plan
from cardlab.sims.sampling.chunk import play_chunk
def first_counts(game):
    (point,) = make_plan([game, "trials=2"]).points
    began = time.process_time()
    play_chunk(point.{part}, 0, 2)
    return time.process_time() - began
first_counts("game=ride_the_bus")
print(first_counts("game=./mine.py"))
"""


def compiling() -> Figure:
    """The first release comes from git's history. Each side compiles its own `war.py`."""
    edits = itertools.count(200_000)
    with scratch() as old, scratch() as new:
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE, "cardlab"], cwd=ROOT)
        (old / "old.tar").write_bytes(archive)
        shutil.unpack_archive(old / "old.tar", old)

        def after_an_edit(folder: Path, war: Path, module: str, part: str) -> float:
            edited = war.read_text("utf-8").replace("rules.max_rounds", str(next(edits)))
            (folder / "mine.py").write_text(edited, "utf-8")
            command = [sys.executable, "-c", COMPILE.format(module=module, part=part)]
            env = ENV | {"XDG_CACHE_HOME": str(folder)}
            return float(subprocess.check_output(command, cwd=folder, env=env))

        ours = partial(after_an_edit, new, ROOT / "sims/games/war.py", "planning", "cell")
        theirs = partial(after_an_edit, old, old / "cardlab/sims/games/war.py", "grid", "work")
        return Figure(
            "Compiling War after an edit, to version 1", side_by_side(ours, theirs, 3), "s"
        )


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
    yield compiling()

    (point,) = make_plan(["game=poker_hands", "method=exact"]).points
    play_chunk(point.cell, 0, 1)
    exact = partial(seconds, play_chunk, point.cell, 0, point.trials)
    pairs = side_by_side(partial(seconds, poker_in_python), exact, 1)
    yield Figure("A Python loop over all poker hands, to the exact answer", pairs, "s")
