"""Short pieces of everyday Python, and the corners where a compiler would slip.

In games/idioms.txt `--` parts the cases, and `==` the top of a file from the body of its `play`.
The last line is the outcome. A case must compile and equal plain Python, unless its first line
says that it is refused, or that some trials are handed back.
"""

import numpy as np
import pytest
from helpers import GAMES, cell_of, game

from cardlab.sims.compiler.program import NotCompiled
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.engine.trial import play_trial

CASES = (GAMES / "idioms.txt").read_text("utf-8").strip().split("\n--\n")
IMPORTS = """
import bisect, copy, enum, functools, heapq, itertools, math, operator, statistics, typing
import numpy as np
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import *
from typing import NamedTuple
"""
DEAL = """
deck = table.deck()
hand = deck[:7]
r = [c.rank for c in hand]
a, b, k = r[0], r[1], r[2] % 4
"""


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=str(n), marks=[pytest.mark.slow] * (n % 20 > 0))
        for n, case in enumerate(CASES)
    ],
)
def test_an_idiom_equals_plain_python(folder, case):
    top, _, body = case.rpartition("\n==\n")
    before, _, last = body.rpartition("\n")
    last = last if last.startswith(("out.", "setattr")) else f"out.n = {last}"
    cell = cell_of(game(folder, "n=Amount(decimals=4)", f"{DEAL}{before}\n{last}", IMPORTS + top))
    plain = [list(play_trial(cell, trial).row) for trial in range(60)]
    if case.startswith("# refused"):
        with pytest.raises(NotCompiled):
            kernel.bound(cell, kernel.SAMPLE)
        return
    rows = np.zeros((len(cell.columns), len(plain)), np.int64)
    handed_back = kernel.play_rows(
        cell, kernel.bound(cell, kernel.SAMPLE), 0, rows, plain.__getitem__
    )
    assert rows.T.tolist() == plain
    assert bool(handed_back) == case.startswith("# handed back")
