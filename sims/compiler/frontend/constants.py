"""Values that come from Python: constants of the file, a cell's inputs, and answers to questions."""

from __future__ import annotations

import dataclasses
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, Flag
from typing import Any

import numpy as np

from cardlab.sims.compiler.frontend.classes import USERS_MODULES, is_plain
from cardlab.sims.compiler.frontend.memory import Memory
from cardlab.sims.compiler.ir.builder import bits_of
from cardlab.sims.compiler.ir.types import (
    FLOAT,
    INT,
    NONE,
    UNSET,
    WORD,
    Box,
    Dead,
    Instance,
    Member,
    Slot,
    Static,
    Tuple,
    Type,
    Union,
    Unsupported,
    Value,
    packed,
    unpacked,
    with_article,
)
from cardlab.sims.compiler.runtime.host import (
    SCALARS,
    Question,
    Words,
    as_python,
    fields_of,
    items_of,
)
from cardlab.sims.compiler.stdlib import arrays, dicts, sequences, sets

WIDEST_CONSTANT = 40
CONTAINERS: dict[Any, Any] = {
    list: sequences.List,
    tuple: sequences.LongTuple,
    deque: sequences.Deque,
    dict: dicts.Dict,
    Counter: dicts.Counter,
    defaultdict: dicts.DefaultDict,
    set: sets.Set,
    frozenset: sets.FrozenSet,
}


@dataclasses.dataclass(frozen=True)
class Input:
    """Rows of one type at a fixed address. `rows` gets them from what the program is given."""

    rows: Callable[[Any], Sequence[Any]]
    type: Type
    address: int
    room: int


class Constants(Memory):
    def __init__(self, given: Any, singles: tuple[type, ...]) -> None:
        super().__init__(singles)
        self.given, self.words = given, Words()
        self._kept: list[object] = []  # so that no other object gets the id of one of these
        self._rows: dict[object, tuple[Sequence[Any], Type]] = {}

    def begin_pass(self) -> None:
        super().begin_pass()
        self.inputs: dict[object, Input] = {}
        self.questions: list[Question] = []
        self.assumed: dict[Callable[[Any], Any], Any] = {}  # inputs compiled in as constants

    def type_of(self, obj: Any, site: object = None) -> Type:
        """Containers with one `site` share a type. By default each has its own."""
        obj = as_python(obj)
        if isinstance(obj, int) and not -(2**63) <= obj < 2**63:
            raise Unsupported(f"the number {obj}, which is past 64 bits", "Use a smaller one.")
        if type(obj) in SCALARS or obj is UNSET:
            return SCALARS.get(type(obj), UNSET)
        if isinstance(obj, Enum) and not isinstance(obj, Flag):
            return Member(type(obj))
        if isinstance(obj, range):
            return Tuple((INT, INT, INT), sequences.Range)
        if isinstance(obj, tuple) and (site is None or type(obj) is not tuple):
            short = Tuple(tuple(map(self.type_of, obj)), None if type(obj) is tuple else type(obj))
            if short.cls or short.width <= WIDEST_CONSTANT:
                return short
        if type(obj) in CONTAINERS or isinstance(obj, np.ndarray):
            return self._box_for(obj, site)
        if type(obj).__module__.startswith(USERS_MODULES):
            return self._instance_for(obj)
        return Static(obj)

    def _box_for(self, obj: Any, site: object) -> Box:
        if getattr(obj, "maxlen", None) is not None or getattr(obj, "ndim", 1) == 0:
            raise Unsupported(f"the constant {obj!r}", "Use a list.")
        cls = (
            arrays.array_class(obj.dtype) if isinstance(obj, np.ndarray) else CONTAINERS[type(obj)]
        )
        factory = Static(obj.default_factory) if isinstance(obj, defaultdict) else None
        known = (("constant", id(obj)), cls) in self.types.boxes and site is None
        box = self.types.box(("constant", site or id(obj)), cls, factory)
        if not known:
            self._kept.append(obj)
            self.types.mark_constant(box)
            items = items_of(obj)
            self._kept.append(items)
            for item in items:
                pair = isinstance(obj, dict | set | frozenset)
                inner = site and (site, "item")
                kind = (
                    Tuple(tuple(self.type_of(x, inner) for x in item))
                    if pair
                    else self.type_of(item, inner)
                )
                self.types.hold(box, kind)
        return box.root

    def _instance_for(self, obj: Any) -> Instance:
        if not is_plain(type(obj)):
            raise Unsupported(
                f"an object of {type(obj).__name__}", "Use a class of plain fields and methods."
            )
        kind = self.instance(type(obj))
        if not any(obj is other for other in self._kept):
            self._kept.append(obj)
            self.types.mark_constant(kind)
            for name, value in fields_of(obj).items():
                self.widen_field(kind, name, self.type_of(value))
        return kind

    def constant(self, obj: Any) -> Value:
        obj = as_python(obj)
        kind = self.type_of(obj)
        if isinstance(kind, Tuple):
            items = (obj.start, obj.stop, obj.step) if isinstance(obj, range) else obj
            return packed(list(map(self.constant, items)), kind.cls)._replace(origin=lambda _: obj)
        if isinstance(kind, Box | Instance):
            address = self.input(("constant", id(obj)), lambda _: [obj], 1, kind).address
            return self.read_at(address, kind, "input")._replace(origin=lambda _: obj)
        if isinstance(kind, Member):
            return Value(kind, (list(kind.cls).index(obj),))
        if isinstance(kind, Static) or not kind.width:
            return Value(kind)
        slot = self.words.number(obj) if kind is WORD else bits_of(obj) if kind is FLOAT else obj
        return Value(kind, (int(slot),))

    def input(
        self, key: object, rows: Callable[[Any], Sequence[Any]], room: int, kind: Type | None = None
    ) -> Input:
        if kind is None and key not in self._rows:
            found = rows(self.given)
            plain = {type(row): row for row in found if type(row) in SCALARS}
            others = [row for row in found if type(row) not in SCALARS]
            kinds = [self.type_of(row, key) for row in [*plain.values(), *others]]
            self._rows[key] = (found, self.types.join_all(kinds) or UNSET)
        if key not in self.inputs:
            kind = kind or self._rows[key][1]
            self.inputs[key] = Input(rows, kind, self.reserve(room * kind.width), room)
        return self.inputs[key]

    def look_up(
        self, key: object, rows: Callable[[Any], Sequence[Any]], room: int, index: Slot
    ) -> Value:
        """A row of a table that Python makes. Where Python raised, the row is UNSET, and fails."""
        table = self.input(key, rows, room)
        address = self.out.op("add", self.out.op("mul", index, table.type.width), table.address)
        return self.without_unset(self.read_at(address, table.type, "input"))

    def known(self, value: Value) -> Any:
        """The Python value of a constant that cannot change. Raises KeyError for any other."""
        kind = value.type
        if isinstance(kind, Static):
            return kind.obj
        if any(isinstance(slot, str) for slot in value.slots):
            raise KeyError
        if isinstance(kind, Tuple) and not kind.cls:
            return tuple(map(self.known, unpacked(value)))
        if kind is NONE:
            return None
        if kind in SCALARS.values() or isinstance(kind, Member):
            return self.words.read(kind, int(value.slots[0]))
        raise KeyError

    def fresh(self, obj: Any) -> Value:
        """The result of a function that was called while compiling."""
        if type(obj) is list:
            box = self.types.box(self.site("list"), sequences.List)
            return self.build(box, list(map(self.fresh, obj)))
        self._kept.append(obj)
        return self.constant(obj)

    def ask(
        self, function: Callable[..., Any], args: list[Value], gives: Type | None = None
    ) -> Value:
        """Python's own answer, for a pure function of scalars that gets the program's input first."""
        if any(isinstance(arg.type, Union) for arg in args):
            return self.split_all(args, lambda plain: self.ask(function, plain, gives))
        fixed: dict[int, Any] = {}
        for n, arg in enumerate(args):
            with suppress(KeyError):
                fixed[n] = self.known(arg)
        free = [arg for n, arg in enumerate(args) if n not in fixed]

        def bound(given: Any, *values: Any) -> Any:
            rest = iter(values)
            return function(
                given, *(fixed[n] if n in fixed else next(rest) for n in range(len(args)))
            )

        for arg in free:
            if arg.type.width != 1 or isinstance(arg.type, Box | Instance | Tuple) or len(free) > 4:
                raise Unsupported(
                    f"{with_article(arg.type)} in text or in `math`",
                    "Use its numbers and words, or put the text in `table.note` or `print`.",
                )
        gives = gives or self._result_type(bound, free)
        self.questions.append(Question(bound, tuple(arg.type for arg in free), gives))
        slots = [len(self.questions), *(arg.slots[0] for arg in free), 0, 0, 0, 0][:5]
        pair = self.out.get(
            f"call {{i64, i1}} @ask(ptr %host, {', '.join(f'i64 {s}' for s in slots)})"
        )
        self.out.fail_unless(self.out.get(f"extractvalue {{i64, i1}} {pair}, 1"))
        return Value(gives, (self.out.get(f"extractvalue {{i64, i1}} {pair}, 0"),))

    def _result_type(self, function: Callable[..., Any], free: list[Value]) -> Type:
        """By trying it. An answer of another type fails when it is given."""
        for word, number in (("1", 1), ("a", 0), ("", 2), ("A1 b", -1)):
            with suppress(Exception):
                samples = [
                    word
                    if a.type is WORD
                    else number / 2
                    if a.type is FLOAT
                    else self.words.read(a.type, number)
                    for a in free
                ]
                result = function(self.given, *samples)
                break
        else:
            self.fail()
        if type(result) not in SCALARS or result is None:
            raise Unsupported(
                f"making a {type(result).__name__} from a word or number that varies",
                "Keep the parts apart from the start.",
            )
        return SCALARS[type(result)]

    def pure(
        self, function: Callable[..., Any], args: list[Value], gives: Type | None = None
    ) -> Value:
        """As `ask`, for a function that needs no input. On constants it is called now."""
        try:
            values = list(map(self.known, args))
        except KeyError:
            return self.ask(lambda _, *rest: function(*rest), args, gives)
        try:
            return self.fresh(function(*values))
        except (Unsupported, Dead):
            raise
        except Exception:
            return self.fail()

    def choose_item(self, items: list[Value], index: Slot) -> Value:
        """The item of a tuple at a position that is known to be within it."""
        kind = self.types.join_all(item.type for item in items)
        assert kind is not None
        with suppress(KeyError):
            if len(items) > 3:
                rows = list(map(self.known, items))
                return self.look_up(("rows", repr(rows)), lambda _: rows, len(rows), index)
        converted = [self.convert(item, kind) for item in items]
        slots, places = converted[-1].slots, len(items) == 2 and getattr(kind, "fixed", False)
        for n, item in enumerate(converted[:-1]):
            here = self.out.compare("eq", index, n)
            slots = tuple(
                self.out.select(here, a, b, places) for a, b in zip(item.slots, slots, strict=True)
            )
        return Value(kind, slots)
