"""What runs on a worker: plain values in, a tally out."""

import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.resources import files
from pathlib import Path

from cardlab.sims.agents.registry import recipes_of
from cardlab.sims.agents.strategies import Recipe, Strategy, held, hold
from cardlab.sims.cache import fingerprint_of, names_used
from cardlab.sims.errors import CardlabError, Failure, first_line
from cardlab.sims.loading.cell import Cell, digest_of
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.preparation import make_shard
from cardlab.sims.sampling.tally import Tally

# Taken at import, so that it describes the code that is loaded, whatever is installed later.
# The packages are named, since they lie side by side in a checkout and nested in a wheel.
CODE = digest_of(
    [
        fingerprint_of(Path(str(files(f"cardlab.{name}"))))
        for name in ("sims", "pipeline", "experiments")
    ]
    + [files("cardlab").joinpath(name).read_text("utf-8") for name in ("__init__.py", "kit.py")]
)
Sent = Sequence[Strategy]
ASK_CODE = f"__import__('importlib').import_module('{__name__}').CODE"


@dataclass(frozen=True)
class Reply:
    result: Tally | Strategy | CardlabError | list[str]  # or the strategies that the worker lacks
    seconds: float
    compiled: tuple[str, ...] = ()  # the names of the machine code that the worker has


@lru_cache(maxsize=64)
def _unpacked(cell: bytes) -> tuple[Cell, list[Recipe]]:
    return (found := pickle.loads(cell)), recipes_of(found)


def _check(code: str) -> None:
    if code != CODE:
        raise RuntimeError("this worker has other cardlab code")


def _run(
    work: Callable[[], Tally | Strategy], what: str, needs: Sequence[Recipe], sent: Sent
) -> Reply:
    for strategy in sent:
        hold(strategy)
    if lacking := [recipe.key for recipe in needs if not held(recipe.key)]:
        return Reply(lacking, 0)
    began = time.perf_counter()
    result: Tally | Strategy | CardlabError
    try:
        result = work()
    except CardlabError as error:
        result = error
    except Exception as error:
        result = Failure(f"{what}: {type(error).__name__}: {first_line(error)}")
    return Reply(result, time.perf_counter() - began, names_used())


def play(cell: bytes, start: int, stop: int, code: str, sent: Sent = ()) -> Reply:
    _check(code)
    unpacked, needs = _unpacked(cell)
    return _run(
        partial(play_chunk, unpacked, start, stop), f"trials {start} to {stop}", needs, sent
    )


def make(recipe: Recipe, so_far: Strategy | None, shard: int, code: str, sent: Sent = ()) -> Reply:
    _check(code)
    return _run(
        partial(make_shard, recipe, so_far, shard), f"making {recipe.bot}", recipe.needs, sent
    )
