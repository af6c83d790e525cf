"""Short ways to make and play cells."""

import math
import textwrap
from pathlib import Path

import numpy as np
import pytest

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.sampling.chunk import blocks, play_chunk
from cardlab.sims.sampling.preparation import make_here

GAMES = Path(__file__).parent / "games"


def slow_but(quick, cases):
    """Parameters, of which `make test` runs only the quick ones."""
    return [pytest.param(case, marks=[pytest.mark.slow] * (case not in quick)) for case in cases]


def slow_if_long(cases):
    """The same, where the slow ones are those that name a game which is long to compile."""
    long = ("gin_rummy", "cribbage", "president", "euchre", "scopa", "go_fish")
    return slow_but([case for case in cases if not any(name in case for name in long)], cases)


def game(folder, outcomes, body, top="", name="mine"):
    """Writes a game whose `play` has this body, and returns its override."""
    head = f"from cardlab.kit import *\n{textwrap.dedent(top)}\nOUTCOMES = dict({outcomes})\n"
    rules = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    (folder / f"{name}.py").write_text(f"{head}def play(table, rules, out):\n{rules}\n")
    return f"game={folder / name}.py"


def point_of(words):
    (point,) = make_plan(words.split() if isinstance(words, str) else words).points
    return point


def cell_of(words):
    return point_of(words).cell


def case(name):
    """The overrides of a game in `games/`, with the deck of the same name."""
    decks = [path for path in GAMES.glob(f"{name}.*") if path.suffix != ".py"]
    return " ".join([f"game={GAMES / name}.py", *(f"deck={path}" for path in decks)])


def played(words):
    """One cell, played here and now with no cluster."""
    point = point_of(words)
    make_here(point.cell)
    return CellResult.of(point, play_chunk(point.cell, 0, point.trials))


def rows_of(cell, stop, start=0):
    """One row a trial, from the kernel that a run would use."""
    return np.hstack([rows.copy() for _, rows, _ in blocks(cell, start, stop)]).T


def near(estimate, value, se=0.0):
    """Within four standard errors."""
    return abs(estimate.value - value) <= 4 * math.hypot(estimate.se, se)
