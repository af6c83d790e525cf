"""The walk through a tree of chance, as an entry of a compiled game."""

from cardlab.sims.compiler.frontend.calls import INTRINSICS
from cardlab.sims.compiler.frontend.constants import call_pure
from cardlab.sims.compiler.ir.types import INT, Pointer
from cardlab.sims.compiler.stdlib.primitives import replaces, set_backwards
from cardlab.sims.engine.compiled import overrides
from cardlab.sims.engine.compiled.dialect import GameEntry
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.chance import lazy
from cardlab.sims.solvers.chance.bags import Bags
from cardlab.sims.solvers.chance.walk import Tour, Walk


def walking(cell: Cell, backwards: int, tour: Tour) -> None:
    set_backwards(backwards)
    Walk(cell).count_leaves(tour)


replaces(lazy.token_of)(overrides.token_of)
replaces(lazy.TreeDealer.card)(overrides.card_at)
INTRINSICS[lazy.as_fraction] = lambda b, *args: call_pure(b, lazy.as_fraction, list(args), INT)
WALKING = GameEntry(
    walking, (INT, Pointer(Tour)), (Walk, Bags), lazy.TreeDealer.index_of, lazy.TreeDealer.same_card
)
