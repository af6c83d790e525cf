"""What a user waits for at every command, in processor time, beside the last release."""

import resource
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measuring import ENV, LAST_RELEASE, Figure, release, scratch, side_by_side

FIRST_SEARCH = "run game=oh_hell bots=[mcts:32,random] trials=10 log=false"
COMMANDS = (
    "list",
    "run game=war trials=10 log=false",
    "run game=ride_the_bus trials=10 log=false",
    "run game=war trials=10 resume=false",
)


def processor_time(words: str, folder: Path, commit: str = "", cache: Path | None = None) -> float:
    env = {"PYTHONPATH": str(release(commit))} if commit else {}
    env |= {"XDG_CACHE_HOME": str(cache)} if cache else {}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "cardlab", *words.split()]
    subprocess.run(command, cwd=folder, env=ENV | env, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def with_an_empty_cache(commit: str = "") -> float:
    with scratch() as folder:
        return processor_time(FIRST_SEARCH, folder, commit, folder / "cache")


def figures() -> Iterator[Figure]:
    with scratch() as ours, scratch() as theirs:
        for words in COMMANDS:
            sides = (
                partial(processor_time, words, ours),
                partial(processor_time, words, theirs, LAST_RELEASE),
            )
            yield Figure(
                f"`{words}`, to 3.0.0", side_by_side(*sides, 4)[1:], "s"
            )  # The first compiles.
    pairs = side_by_side(with_an_empty_cache, partial(with_an_empty_cache, LAST_RELEASE), 1)
    yield Figure("A first search with an empty cache, to 3.0.0", pairs, "s")
