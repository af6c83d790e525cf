"""The compiler, taught cards, rules and outcomes.

A card is a number. What it shows is read from tables, which Python fills for each cell by asking
the plain `Card`. Rules are inputs too, so that one compiled game serves a whole grid.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from cardlab.sims.compiler.frontend.builder import Builder, Dialect
from cardlab.sims.compiler.frontend.calls import INTRINSICS
from cardlab.sims.compiler.frontend.constants import (
    ask_python,
    known_value,
    look_up,
    lower_constant,
)
from cardlab.sims.compiler.frontend.flow import split, split_all
from cardlab.sims.compiler.frontend.global_names import Globals, start_globals
from cardlab.sims.compiler.frontend.inlining import by_name
from cardlab.sims.compiler.frontend.memory import FIRST_TOP, instance_type, read_field, reserve
from cardlab.sims.compiler.frontend.scopes import Named
from cardlab.sims.compiler.ir.types import (
    BOOL,
    NOTHING,
    UNSET,
    WORD,
    Bound,
    Instance,
    Scalar,
    Slot,
    Static,
    Type,
    Union,
    Unsupported,
    Value,
    class_of,
    packed,
    static,
    whole,
)
from cardlab.sims.compiler.stdlib.primitives import tuple_of
from cardlab.sims.engine import keyed, watching
from cardlab.sims.engine.compiled import option_facts, overrides
from cardlab.sims.kit import table
from cardlab.sims.kit.card import Card, index_of
from cardlab.sims.kit.dealer import Dealer
from cardlab.sims.kit.options import Choice, Flag
from cardlab.sims.kit.pile import MAX_PILES, Pile, piles_of
from cardlab.sims.kit.table import Table
from cardlab.sims.kit.transcript import dealer_in_play
from cardlab.sims.loading.cell import Cell

FIRST_PILE = 1  # in the frame
PILE_FIELDS, PILE_WORDS = 6, 8  # a pile is its fields, its ring's head and tail, and then the ring
COMPARES_CARDS = "it asks whether two cards are the very same"
READS_PLACES = "it depends on the places of cards in the deck"
SORTS_BY_PLACE = "it puts cards in the deck's order"
A_QUESTION = "card"
CARD = Scalar("card", Card)
DATA = (int, float, str, tuple, list, dict, type(None))
ABOUT_TWO: dict[Any, list[str]] = {
    Card.same: ["other", "attribute"],
    Card.related: ["other", "relation"],
    Card.alike: ["other"],
}
ABOUT_ONE: dict[Any, list[str]] = {Card.has: ["word"], Card.points: ["points"]}
FromCell = tuple[object, Callable[[Cell], Any]]  # a key, and how Python gets a value from a cell


@dataclass(frozen=True)
class Given:
    """A part of the cell, such as its rules or its deck, that is read anew for each cell."""

    path: tuple[str, ...] = ()

    def __call__(self, cell: Cell) -> Any:
        found: Any = cell
        for name in self.path:
            found = getattr(found, name)
        return found


@dataclass(frozen=True, eq=False)
class GameEntry:
    """A function that gets the cell, and then what it `takes`.

    In a tree of chance, looking at a card decides it: `index_of` and `same_card` do that.
    """

    function: Callable[..., object]
    takes: Sequence[Type]
    singles: tuple[type, ...] = ()
    index_of: Callable[..., object] | None = None
    same_card: Callable[..., object] | None = None
    restores_constants: bool = False  # after each trial, where the game changes its module
    has_keys: bool = False  # whether a driver can tell when it is in the same state again


def _or_unset(function: Callable[..., Any], *args: Any) -> Any:
    try:
        return function(*args)
    except Exception:
        return UNSET


def usual_switches(cell: Cell) -> tuple[str, ...]:
    """The choices and flags, if all are at their defaults. They are then compiled in."""
    switches = {n: o for n, o in cell.game.options.items() if type(o) in (Choice, Flag)}
    return tuple(switches) if all(cell.options[n] == o.default for n, o in switches.items()) else ()


def room_for(cell: Cell) -> int:
    """A power of two that holds the deck and two more cards."""
    return max(32, 1 << (len(cell.deck) + 1).bit_length())


def pile_words(cell: Cell) -> int:
    return PILE_WORDS + room_for(cell) // 2


def _the(b: Builder, cls: type) -> Value:
    kinds = (kind for kind in b.types.instances.values() if issubclass(kind.cls, cls))
    return Value(next(kinds))


class CardHooks:
    """With `changing_piles`, the piles of a deal are a list, and not a tuple in registers."""

    def __init__(self, cell: Cell, entry: GameEntry, changing_piles: bool) -> None:
        self.cell, self.entry, self.changing_piles = cell, entry, changing_piles
        self.room, self.switches = room_for(cell), usual_switches(cell)

    def dialect(self) -> Dialect:
        singles = (
            Table,
            Dealer,
            overrides.CompiledStream,
            overrides.Out,
            Globals,
            *self.entry.singles,
        )
        hooks = (self.begin, self.new_object, self.identical, self.attribute, self.assigned)
        silent, optional = (print, Table.note), {Table.facts: Table._hears_facts}
        usual = Dialect(self.cell, singles, *hooks, self.call, self.question, silent, optional)
        restores = self.entry.restores_constants and self.cell.shape.changes_its_module
        usual = replace(
            usual, restores_constants=restores, globals_restart=self.cell.shape.changes_its_module
        )
        return replace(usual, left_out=keyed.LEFT_OUT) if self.entry.has_keys else usual

    def begin(self, b: Builder) -> None:
        assert reserve(b, MAX_PILES * pile_words(self.cell)) == FIRST_PILE

    def index(self, b: Builder, card: Value) -> Slot:
        if self.entry.index_of:
            return b.run(self.entry.index_of, _the(b, Dealer), card).slots[0]
        return card.slots[0]

    def new_object(self, b: Builder, cls: type) -> Value | None:
        if cls is not Pile:
            return None
        kind, (number,) = instance_type(b, cls), read_field(b, _the(b, Table), "_pile_count").slots
        kind.fixed = True
        start = b.out.op("mul", number, pile_words(self.cell))
        return Value(kind, (b.out.op("add", start, FIRST_PILE),))

    def identical(self, b: Builder, left: Value, right: Value) -> Value | None:
        finds_option = any(code.name in ("_position_of", "remove") for code, _ in b.open_calls[-1:])
        if left.type is right.type is CARD and not (finds_option and b.current.scope.trusted):
            b.remarks.add(COMPARES_CARDS)
        if left.type is right.type is CARD and self.entry.same_card:
            return b.run(self.entry.same_card, _the(b, Dealer), left, right)
        return None

    def by_card(
        self, b: Builder, key: object, shown: Callable[[Cell, Card], Any], card: Value
    ) -> Value:
        def rows(cell: Cell) -> list[Any]:
            return [_or_unset(shown, cell, Card(cell, n)) for n in range(len(cell.deck))]

        return look_up(b, key, rows, self.room, self._asked_about(b, card))

    def _asked_about(self, b: Builder, card: Value) -> Slot:
        """The card's place in the deck, marked as the start of a question about what it shows."""
        return b.out.get("copy", self.index(b, card), detail=A_QUESTION)

    def attribute(self, b: Builder, value: Value, name: str) -> Value | None:
        kind = value.type
        if name == "_cards" and class_of(kind) is Pile:
            return packed([whole(b.out.op("add", value.slots[0], PILE_FIELDS))], overrides.Ring)
        if isinstance(kind, Static) and isinstance(kind.obj, Given):
            return self._of_the_cell(b, Given((*kind.obj.path, name)))
        if kind is not CARD:
            return None
        method = getattr(Card, name, None)
        if name == "points" and b.node is not b.called:
            return self.by_card(b, name, lambda _, card: card._shown(name), value)
        if method and (method in ABOUT_ONE or method in ABOUT_TWO):
            return Value(Bound(method, CARD), value.slots)
        if method is None and name not in self.cell.deck.columns:
            raise Unsupported(f"`.{name}` of a card", "No card of this deck has it.")
        return self.by_card(b, name, lambda _, card: getattr(card, name), value)

    def _of_the_cell(self, b: Builder, part: Given) -> Value:
        if part.path == ("game", "play"):
            return static(self.cell.game.play)
        if part.path == ("reported",):
            return packed(list(map(static, self.cell.reported)))
        is_switch = part.path[:-1] == ("rules",) and part.path[-1] in self.switches
        if is_switch or part.path in (("deck", "ends"), ("won_column",)):
            b.assumed[part] = part(self.cell)
            return lower_constant(b, part(self.cell))
        if not isinstance(_or_unset(part, self.cell), (*DATA, Scalar)):
            return static(part)
        return look_up(b, part, lambda cell: [_or_unset(part, cell)], 1, 0)._replace(origin=part)

    def assigned(self, b: Builder, owner: Value, name: str, value: Value) -> Value | None:
        users = isinstance(owner.type, Instance) and not b.current.scope.trusted
        if users and issubclass(class_of(owner.type), Table):
            raise Unsupported("an attribute of your own on the table", "Keep it in a variable.")
        if users and class_of(owner.type) is overrides.Out:
            kind = self.cell.game.outcomes.get(name) or b.fail()
            return b.run(kind.accepted, lower_constant(b, name), value)
        return None

    def _from_cell(self, b: Builder, value: Value) -> FromCell | None:
        """For a value that is the same in every trial."""
        with suppress(KeyError):
            constant = known_value(b, value)
            return constant, lambda _: constant
        if isinstance(value.origin, Given):
            return value.origin, value.origin
        return (id(value.origin(self.cell)), value.origin) if callable(value.origin) else None

    def call(self, b: Builder, callee: Value, args: list[Value], named: Named) -> Value | None:
        target = callee.type.obj if isinstance(callee.type, Static) else None
        if isinstance(target, Given):
            return self._call_in_python(b, target, args)
        if target is Table.repeats or target is Table.sorted_deck:
            b.remarks.add(READS_PLACES)
        if target is Pile.draw_set:
            b.remarks.add(SORTS_BY_PLACE)
        if target is index_of:
            return split(b, args[0], lambda one: whole(self.index(b, one)))
        if target is dealer_in_play:
            return read_field(b, _the(b, Table), "_dealer")
        if target is overrides.ring_size:
            return whole(self.room)
        if target is overrides.constants_that_change:
            first = whole(FIRST_PILE + MAX_PILES * pile_words(self.cell))
            last = whole(b.out.get("late", detail=FIRST_TOP))
            return packed([first, last]) if b.dialect.restores_constants else NOTHING
        if target is overrides.start_globals:
            return start_globals(b, self.cell.game.names)
        if target is piles_of:
            made = b.run(tuple_of, *args)
            return b.run(list, made) if self.changing_piles else made
        if method := next((one for one in [*ABOUT_ONE, *ABOUT_TWO] if one is target), None):
            names = ["self", *(ABOUT_ONE | ABOUT_TWO)[method]]
            given = {"relation": NOTHING} | by_name(b, names, args, named)
            return self._about_cards(b, method, [given.get(name) or b.fail() for name in names])
        is_text = any(target is function for function in (str, repr, format))
        if is_text and args and args[0].type is CARD and args[1:] in ([], [lower_constant(b, "")]):
            return self.by_card(b, "repr", lambda _, card: repr(card), args[0])
        return None

    def _call_in_python(self, b: Builder, target: Given, args: list[Value]) -> Value:
        fixed = [one for arg in args if (one := self._from_cell(b, arg))]
        if len(fixed) < len(args):
            raise Unsupported("points that vary", "Use one option or constant.")

        def rows(cell: Cell) -> list[Any]:
            return [_or_unset(target(cell), *(get(cell) for _, get in fixed))]

        return look_up(b, (target, *(key for key, _ in fixed)), rows, 1, 0)

    def _about_cards(self, b: Builder, method: Callable[..., Any], args: list[Value]) -> Value:
        count = 1 + (method in ABOUT_TWO)
        if any(isinstance(arg.type, Union) and not arg.origin for arg in args):
            return split_all(b, args, lambda plain: self._about_cards(b, method, plain))
        cards, rest = args[:count], args[count:]
        if any(card.type is not CARD for card in cards):
            b.fail()
        fixed = [one for arg in rest if (one := self._from_cell(b, arg))]
        if len(fixed) < len(rest):
            if rest[0].type is not WORD:
                raise Unsupported("points that vary", "Give `card.points` one option or constant.")

            def in_python(cell: Cell, *given: Any) -> Any:
                return method(*(Card(cell, n) for n in given[:-1]), given[-1])

            return ask_python(
                b, in_python, [*(whole(self._asked_about(b, c)) for c in cards), *rest], BOOL
            )
        key, room = (method, *(name for name, _ in fixed)), self.room
        if count == 1:
            return self.by_card(
                b, key, lambda cell, card: method(card, fixed[0][1](cell)), cards[0]
            )

        def rows(cell: Cell) -> list[Any]:
            every, more = (
                [Card(cell, n) for n in range(len(cell.deck))],
                [get(cell) for _, get in fixed],
            )
            if (first := _or_unset(method, every[0], every[0], *more)) is UNSET:
                return [first] * room * len(every)
            padding = [False] * (room - len(every))
            return [row for x in every for row in [*(method(x, y, *more) for y in every), *padding]]

        row, column = (self._asked_about(b, card) for card in cards)
        place = b.out.op("add", b.out.op("mul", row, room), column)
        return look_up(b, key, rows, room * room, place)

    def question(self, b: Builder, args: list[Value]) -> None:
        if any(arg.type is CARD for arg in args):
            raise Unsupported("a card in formatted text", "Write `str(card)` or `card.name`.")


def _candidates(b: Builder, address: Value) -> Value:
    sides = b.out.sides(address.slots[0], "fixed")
    return packed([whole(sides[1]), whole(sides[2])] if sides else [address, address])


def _token_of(b: Builder, card: Value) -> Value:
    return split(b, card, lambda one: whole(one.slots[0]) if one.type is CARD else b.fail())


INTRINSICS[overrides.as_card] = lambda b, number: Value(CARD, number.slots)
INTRINSICS[overrides.token_of], INTRINSICS[overrides.candidates] = _token_of, _candidates
INTRINSICS[watching.users_line] = lambda b: whole(b.line[1])
INTRINSICS[table.keep_option_fact], INTRINSICS[table.each_option_fact] = (
    option_facts.keep,
    option_facts.each,
)
INTRINSICS[table.forget_option_facts] = option_facts.forget
