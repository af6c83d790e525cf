"""Playing one cell in short chunks, so that a picture comes soon and the work can be dropped."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from threading import Event

from cardlab.pipeline.analysis.cells import CellResult
from cardlab.pipeline.analysis.study import Study
from cardlab.pipeline.config.plan import Plan
from cardlab.sims.cell import make_cell
from cardlab.sims.chunk import Work, play_chunk
from cardlab.sims.conformance import variations
from cardlab.sims.errors import BadInput
from cardlab.sims.game import built_in, built_in_games
from cardlab.sims.tally import Tally

FIRST_CHUNK, GROWTH = 8, 16
CHUNK_SECONDS, PICTURE_SECONDS = 0.05, 0.4


def refine(plan: Plan, cancelled: Event) -> Iterator[Study]:
    """The study on ever more of its first trials. The last one is that of `cardlab run`."""
    point, parts, done, size = plan.points[0], [], 0, FIRST_CHUNK
    due = time.monotonic() + CHUNK_SECONDS
    while not cancelled.is_set():
        began, stop = time.monotonic(), min(done + size, point.trials)
        parts.append(play_chunk(point.work, done, stop))
        done, now = stop, time.monotonic()
        size = max(1, int(size * min(GROWTH, CHUNK_SECONDS / max(now - began, 1e-6))))
        # The first deals in dictionary order are no sample, so an exact answer comes whole.
        if done == point.trials or (now > due and point.work.method == "sample"):
            parts = [Tally.sum(parts)]
            yield Study.of(plan, [CellResult.of(point, parts[0])])
            if done == point.trials:
                return
            due = time.monotonic() + max(PICTURE_SECONDS, time.monotonic() - now)


def compile_all() -> None:
    """Fill the cache of compiled code. It runs as a process of its own, beside the server."""
    from cardlab.sims.native.runner import Runner

    with suppress(AttributeError):  # not on Windows
        os.nice(19)
    for name in reversed(built_in_games()):
        for deck in ("ranked", "attributes"):
            with suppress(BadInput):
                cell = make_cell(built_in(name), {}, {"type": deck})
                play_chunk(Work(cell), 0, 100)
                for _, varied in variations(cell):
                    Runner(varied)


if __name__ == "__main__":
    compile_all()
