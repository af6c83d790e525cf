"""The compiled kit's types, and how they lie in memory.

`card.py`, `pile.py` and `table.py` give them the methods of `sims/table.py`.
Every misuse raises Fault. The trial is then played again in plain Python, to say what and where.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from cardlab.sims.native.draws import RING
from cardlab.sims.native.memory import Shared, Struct, fields_behind, struct
from cardlab.sims.table import MAX_PILES

# A card is rank << 20 | likeness << 10 | index, and a word of the game is WORD + its number.
RANK_SHIFT, LIKENESS_SHIFT, INDEX = 20, 10, RING - 1
WORD = 2**30
# `facts` has a row of RING numbers for each word and each of these. UNKNOWN marks a misuse.
HAS, VALUE, POINTS, SORTED, RELATION, FACTS = range(6)
UNKNOWN = -(2**31)
# Before those come the rows for the cards themselves.
CODES, IS_JOKER, ATTRIBUTES, CARD_ROWS = range(4)
# A pile is its marks, and then its ring of cards at two to a 64-bit word.
MARKS = ("_head", "_tail", "_limit", "_number")
STRIDE = RING // 2 + 40  # so that two hands played in step do not share cache sets
SAVED = MAX_PILES * (RING + 1)

_FIELDS = "words coins dice size full top_rank ordered vocabulary stacked"
_FIELDS += " piles opened status steps looks saved_draws"
STATE = Shared(
    dict.fromkeys(["key", "coin_bits"], types.uint64) | dict.fromkeys(_FIELDS.split(), types.int64)
)
_numbers, _cards = types.CPointer(types.int64), types.CPointer(types.int32)


class Fault(Exception):
    pass


class Card(Struct):
    pass


class Table(Struct):
    pass


class _Sequence(Struct, types.IterableType):
    item: type[Struct]

    @property
    def iterator_type(self) -> "_Walk":
        return _Walk(self)


class Pile(_Sequence):
    item = Card


class Piles(_Sequence):
    item = Pile


new_card = struct(Card, _state=STATE, _facts=_cards, _code=types.int64)
new_pile = struct(Pile, _state=STATE, _facts=_cards, _marks=_numbers)
fields_behind(Pile, "marks", MARKS)
new_piles = struct(Piles, _first=Pile(), _count=types.int64)
new_table = struct(Table, _first=Pile(), _order=_cards, _saved=_numbers)


class _Walk(types.SimpleIteratorType):
    """`for item in sequence`, by position."""

    def __init__(self, sequence: _Sequence) -> None:
        self.sequence = sequence
        super().__init__(f"walk({sequence})", sequence.item())


@register_model(_Walk)
class _WalkModel(models.StructModel):
    def __init__(self, manager: Any, walk: _Walk) -> None:
        members = [("sequence", walk.sequence), ("position", types.EphemeralPointer(types.int64))]
        super().__init__(manager, walk, members)


@lower_builtin("getiter", _Sequence)
def _begin(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    walk = cgutils.create_struct_proxy(signature.return_type)(context, builder)
    walk.sequence = args[0]
    walk.position = cgutils.alloca_once_value(builder, context.get_constant(types.int64, 0))
    return walk._getvalue()


@lower_builtin("iternext", _Walk)
@iternext_impl(RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    def call(function: Any, kinds: tuple[Any, ...], values: tuple[Any, ...]) -> Any:
        callee = context.typing_context.resolve_value_type(function)
        found = callee.get_call_type(context.typing_context, kinds, {})
        return context.get_function(callee, found)(builder, values)

    kind = signature.args[0].sequence
    walk = cgutils.create_struct_proxy(signature.args[0])(context, builder, value=args[0])
    position = builder.load(walk.position)
    more = builder.icmp_signed("<", position, call(len, (kind,), (walk.sequence,)))
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(call(operator.getitem, (kind, types.int64), (walk.sequence, position)))
        builder.store(builder.add(position, position.type(1)), walk.position)
