"""The compiler, taught cards, rules and outcomes.

A card is a number. What it shows is read from tables, which Python fills for each cell by asking
the plain `Card`. Rules are inputs too, so that one compiled game serves a whole grid.
"""

import ast
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cardlab.sims.compiler.frontend.calls import INTRINSICS
from cardlab.sims.compiler.frontend.inlining import Named
from cardlab.sims.compiler.frontend.statements import Statements
from cardlab.sims.compiler.ir.types import (
    BOOL,
    INT,
    NOTHING,
    UNSET,
    WORD,
    Bound,
    Instance,
    Scalar,
    Slot,
    Static,
    Union,
    Unsupported,
    Value,
    class_of,
    packed,
    static,
    whole,
)
from cardlab.sims.engine.compiled import overrides
from cardlab.sims.kit import table
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.options import Choice, Flag
from cardlab.sims.kit.pile import MAX_PILES, Pile
from cardlab.sims.loading.cell import Cell
from cardlab.sims.solvers.chance import lazy

PILE_FIELDS, PILE_WORDS = 6, 8  # a pile is its fields, its ring's head and tail, and then the ring
CARD = Scalar("card", Card)
DATA = (int, float, str, tuple, list, dict, type(None))
ABOUT_TWO = {
    Card.same: ["other", "attribute"],
    Card.related: ["other", "relation"],
    Card.alike: ["other"],
}
ABOUT_ONE = {Card.has: ["word"], Card.points: ["points"]}


@dataclass(frozen=True)
class Given:
    """A part of the cell, such as its rules or its deck, that is read anew for each cell."""

    path: tuple[str, ...] = ()

    def __call__(self, cell: Cell) -> Any:
        found: Any = cell
        for name in self.path:
            found = getattr(found, name)
        return found


def _or_unset(function: Callable[..., Any], *args: Any) -> Any:
    try:
        return function(*args)
    except Exception:
        return UNSET


@dataclass(eq=False)
class Kit:
    """How a table's cards are known. In a tree of chance, looking at a card decides it."""

    singles: tuple[type, ...] = ()
    index_of: Callable[..., Any] | None = None
    same_card: Callable[..., Any] | None = None


class CardCompiler(Statements):
    def __init__(self, cell: Cell, kit: Kit) -> None:
        super().__init__(cell, (table.Table, overrides.Stream, overrides.Out, *kit.singles))
        self.kit, self.room = kit, room_for(cell)
        self.switches = usual_switches(cell)

    def begin_pass(self) -> None:
        super().begin_pass()
        self.rings = self.reserve(MAX_PILES * (PILE_WORDS + self.room))

    def index(self, card: Value) -> Slot:
        if self.kit.index_of:
            return self.run(self.kit.index_of, self.the_table, card).slots[0]
        return card.slots[0]

    @property
    def the_table(self) -> Value:
        return Value(
            next(k for k in self.types.instances.values() if issubclass(k.cls, table.Table))
        )

    def new_object(self, cls: type) -> Value:
        if cls is not Pile:
            return super().new_object(cls)
        kind, (number,) = self.instance(cls), self.field(self.the_table, "_pile_count").slots
        kind.fixed = True
        return Value(
            kind,
            (self.out.op("add", self.out.op("mul", number, PILE_WORDS + self.room), self.rings),),
        )

    def identical(self, a: Value, b: Value) -> Value:
        if a.type is b.type is CARD and self.kit.same_card:
            return self.run(self.kit.same_card, self.the_table, a, b)
        return super().identical(a, b)

    def by_card(self, key: object, shown: Callable[[Cell, Card], Any], card: Value) -> Value:
        def rows(cell: Cell) -> list[Any]:
            return [_or_unset(shown, cell, Card(cell, n)) for n in range(len(cell.deck))]

        return self.look_up(key, rows, self.room, self.index(card))

    def attribute(self, value: Value, name: str) -> Value:
        kind = value.type
        if name == "_cards" and class_of(kind) is Pile:
            return packed([whole(self.out.op("add", value.slots[0], PILE_FIELDS))], overrides.Ring)
        if kind is CARD:
            method = getattr(Card, name, None)
            if method in ABOUT_ONE and name == "points" and not hasattr(self.node, "called"):
                return self.by_card(name, lambda _, card: card._shown(name), value)
            if method in ABOUT_ONE or method in ABOUT_TWO:
                return Value(Bound(method, CARD), value.slots)
            if method is None and name not in self.given.deck.columns:
                raise Unsupported(f"`.{name}` of a card", "No card of this deck has it.")
            return self.by_card(name, lambda _, card: getattr(card, name), value)
        if isinstance(kind, Static) and isinstance(kind.obj, Given):
            inner = Given((*kind.obj.path, name))
            if inner.path[:-1] == ("rules",) and name in self.switches:
                self.assumed[inner] = inner(self.given)
                return self.constant(inner(self.given))
            if not isinstance(_or_unset(inner, self.given), (*DATA, Scalar)):
                return static(inner)
            return self.look_up(inner, lambda cell: [_or_unset(inner, cell)], 1, 0)._replace(
                origin=inner
            )
        return super().attribute(value, name)

    def on_Call(self, node: ast.Call) -> Value:
        node.func.called = True  # type: ignore[attr-defined]
        return super().on_Call(node)

    def set_attribute(self, owner: Value, name: str, value: Value) -> Value:
        users = isinstance(owner.type, Instance) and not self.current.scope.trusted
        if users and issubclass(class_of(owner.type), table.Table):
            raise Unsupported("an attribute of your own on the table", "Keep it in a variable.")
        if users and class_of(owner.type) is overrides.Out:
            kind: Any = self.given.game.outcomes.get(name) or self.fail()
            value = self.call(static(kind.accepted), [self.constant(name), value])
        return super().set_attribute(owner, name, value)

    def _for_cell(self, value: Value) -> tuple[object, Callable[[Cell], Any]] | None:
        """How Python gets this value from the cell, if it is the same in every trial."""
        with suppress(KeyError):
            constant = self.known(value)
            return constant, lambda _: constant
        if isinstance(value.origin, Given):
            return value.origin, value.origin
        return (id(value.origin(self.given)), value.origin) if callable(value.origin) else None

    def call(self, callee: Value, args: list[Value], named: Named | None = None) -> Value:
        target = callee.type.obj if isinstance(callee.type, Static) else None
        if isinstance(target, Given):
            if not all(fixed := [self._for_cell(arg) for arg in args]):
                raise Unsupported("points that vary", "Use one option or constant.")
            key = (target, *(one[0] for one in fixed if one))
            return self.look_up(
                key,
                lambda cell: [_or_unset(target(cell), *(one[1](cell) for one in fixed if one))],
                1,
                0,
            )
        for method in (m for m in (*ABOUT_ONE, *ABOUT_TWO) if m is target):
            names = ["self", *(ABOUT_ONE | ABOUT_TWO)[method]]
            given = {"relation": NOTHING} | self.by_name(names, args, named or {})
            return self._about_cards(target, [given.get(name) or self.fail() for name in names])
        if (
            target in (str, repr, format)
            and args
            and args[0].type is CARD
            and args[1:] in ([], [self.constant("")])
        ):
            return self.by_card("repr", lambda _, card: repr(card), args[0])
        return super().call(callee, args, named)

    def _about_cards(self, method: Any, args: list[Value]) -> Value:
        count = 1 + (method in ABOUT_TWO)
        if any(isinstance(arg.type, Union) and not arg.origin for arg in args):
            return self.split_all(args, lambda plain: self._about_cards(method, plain))
        cards, rest = args[:count], args[count:]
        if any(card.type is not CARD for card in cards):
            self.fail()
        fixed = [one for one in map(self._for_cell, rest) if one]
        if len(fixed) < len(rest):
            if rest[0].type is not WORD:
                raise Unsupported("points that vary", "Give `card.points` one option or constant.")
            numbers = [whole(self.index(card)) for card in cards]
            return self.ask(
                lambda cell, *a: method(*(Card(cell, n) for n in a[:-1]), a[-1]),
                [*numbers, *rest],
                BOOL,
            )
        key, room = (method, *(name for name, _ in fixed)), self.room
        if count == 1:
            return self.by_card(key, lambda cell, card: method(card, fixed[0][1](cell)), cards[0])

        def rows(cell: Cell) -> list[Any]:
            every, more = (
                [Card(cell, n) for n in range(len(cell.deck))],
                [get(cell) for _, get in fixed],
            )
            if (first := _or_unset(method, every[0], every[0], *more)) is UNSET:
                return [first] * room * len(every)
            padding = [False] * (room - len(every))
            return [row for a in every for row in [*(method(a, b, *more) for b in every), *padding]]

        first = self.out.op("mul", self.index(cards[0]), room)
        return self.look_up(key, rows, room * room, self.out.op("add", first, self.index(cards[1])))

    def ask(self, function: Callable[..., Any], args: list[Value], gives: Any = None) -> Value:
        if any(arg.type is CARD for arg in args):
            raise Unsupported("a card in formatted text", "Write `str(card)` or `card.name`.")
        return super().ask(function, args, gives)


def usual_switches(cell: Cell) -> tuple[str, ...]:
    """The choices and flags, if all are at their defaults. They are then compiled in."""
    switches = {n: o for n, o in cell.game.options.items() if type(o) in (Choice, Flag)}
    return tuple(switches) if all(cell.options[n] == o.default for n, o in switches.items()) else ()


def room_for(cell: Cell) -> int:
    return max(64, 1 << len(cell.deck).bit_length())


def _candidates(compiler: CardCompiler, address: Value) -> Value:
    sides = compiler.out.sides(address.slots[0], "fixed")
    return packed([whole(sides[1]), whole(sides[2])] if sides else [address, address])


INTRINSICS.update(
    {
        overrides.as_card: lambda c, number: Value(CARD, number.slots),
        overrides.token_of: lambda c, card: c.split(
            card, lambda one: whole(one.slots[0]) if one.type is CARD else c.fail()
        ),
        lazy.as_fraction: lambda c, *args: c.pure(lazy.as_fraction, list(args), INT),
        overrides.candidates: _candidates,
        overrides.ring_size: lambda c: whole(c.room),
        table.index_of: lambda c, card: c.split(card, lambda one: whole(c.index(one))),
    }
)
