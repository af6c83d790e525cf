"""Random walks, which say what kind of game it is and estimate its size (Knuth, 1975)."""

from typing import Any

from cardlab.sims.agents.maths import Dice
from cardlab.sims.agents.solved import PositionKeys
from cardlab.sims.compiler.stdlib.primitives import float_bits
from cardlab.sims.engine import port as p
from cardlab.sims.engine.state import State
from cardlab.sims.solvers.best.work import begin

WALKS, LONGEST = 400, 3000
# For each walk: its estimates of the endings and of the ways to the first choice, and two results.
ENDINGS, OPENINGS, FIRST_RESULT, SECOND_RESULT, IS_OVER, WALK_SIZE = range(6)
HAS_SECRETS, HAS_FACTS = 0, 1


def survey(link: Any, task: Any, found: Any, kind: Any) -> None:
    state, keys, dice = State(link), PositionKeys(), Dice()
    for walk in range(WALKS):
        begin(state, keys, task)
        endings, openings = 1.0, 0.0
        for _ in range(LONGEST):
            keys.hear(state)
            if state.is_over:
                break
            openings = openings or endings * (state.seat != p.CHANCE)
            endings = min(endings * state.count, 1e250)
            state.apply(dice.below(state.count))
        at = WALK_SIZE * walk
        found[at + ENDINGS], found[at + OPENINGS] = float_bits(endings), float_bits(openings)
        found[at + FIRST_RESULT] = float_bits(state.result(0))
        found[at + SECOND_RESULT] = float_bits(state.result(1))
        found[at + IS_OVER] = float_bits(float(state.is_over))
    kind[HAS_SECRETS], kind[HAS_FACTS] = int(keys.has_secrets), int(keys.has_facts)


SINGLES = (PositionKeys, Dice)
