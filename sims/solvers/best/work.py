"""What the solver's drivers share: the words of their task, and how they begin a game."""

from typing import Any

from cardlab.sims.agents.solved import PositionKeys
from cardlab.sims.engine import port as p
from cardlab.sims.engine.state import State
from cardlab.sims.kit.pile import MAX_SEATS

# Given: a rule of thumb whose picks are wanted, and limits. Found: a verdict, and counts.
RULE, COPIES_APART, MOST_STEPS, VERDICT, STEPS, NODES, OPTIONS, EDGES, WORDS, SPLIT = range(10)
TASK_SIZE = 16
DONE, TOO_LARGE, SECRETS, FALSE_FACT, TOO_FEW_FACTS = range(5)
MOST_POSITIONS, MOST_OPTIONS, MOST_EDGES, MOST_WORDS = 4_000_000, 12_000_000, 40_000_000, 60_000_000
MOST_ENDINGS, ROOM = 4_000_000, 1 << 18


def begin(state: State, keys: PositionKeys, task: Any) -> None:
    state.set_up(1, p.EVERYTHING, p.ALL_SEATS | p.EVEN_ONE_OPTION)
    state.port[p.COPIES_APART] = task[COPIES_APART]
    for seat in range(MAX_SEATS):
        state.port[p.RULES + seat] = task[RULE]
    keys.clear()
    state.start()
