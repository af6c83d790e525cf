"""Python's operators, attributes and iteration, on values of any type."""

from __future__ import annotations

import operator
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, EnumMeta
from functools import cached_property, partial
from types import FunctionType
from typing import Any

from cardlab.sims.compiler.frontend import numbers
from cardlab.sims.compiler.frontend.classes import (
    ABSENT,
    classes_of,
    compared_fields,
    defined,
    is_frozen,
)
from cardlab.sims.compiler.frontend.constants import Constants
from cardlab.sims.compiler.frontend.numbers import NUMBERS
from cardlab.sims.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    LAZY,
    NONE,
    NOTHING,
    RAW32,
    RAW64,
    WORD,
    Body,
    Bound,
    Instance,
    Member,
    Scalar,
    Slot,
    Static,
    Tuple,
    Union,
    Unsupported,
    Value,
    class_of,
    describe,
    packed,
    static,
    truth_value,
    unpacked,
    whole,
    with_article,
)
from cardlab.sims.compiler.stdlib import functions, sequences
from cardlab.sims.errors import nearest

REFLECTED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
YES, NO = truth_value(1), truth_value(0)


class Operators(Constants):
    def call(
        self, callee: Value, args: list[Value], named: dict[str, Value] | None = None
    ) -> Value:
        raise NotImplementedError

    def run(self, function: Callable[..., Any], *args: Value) -> Value:
        return self.call(static(function), list(args))

    def method(self, value: Value, name: str) -> Callable[..., Value] | None:
        for cls in classes_of(value.type):
            if isinstance(found := defined(cls, name), FunctionType):
                return partial(self.run, found, value)
        return None

    def both(self, a: Value, b: Value, arm: Callable[[Value, Value], Value]) -> Value:
        return self.split(a, lambda x: self.split(b, lambda y: arm(x, y)))

    def refuse(self, what: str, *values: Value) -> Value:
        """With None, Python raises too. That is often on a path that no game takes."""
        if any(value.type is NONE for value in values):
            self.fail()
        raise Unsupported(f"{what} {' and '.join(with_article(v.type) for v in values)}")

    def bare(self, value: Value) -> Value:
        """A member of an IntEnum or a StrEnum as its number or word."""
        mixed = isinstance(value.type, Member) and issubclass(value.type.cls, int | str | float)
        return self.attribute(value, "value") if mixed else value

    def truth(self, value: Value) -> Slot:
        kind = value.type
        if kind is BOOL:
            return value.slots[0]
        if isinstance(kind, Union):
            return self.split(value, lambda one: truth_value(self.truth(one))).slots[0]
        if found := self.method(value, "__bool__"):
            return self.truth(found())
        if kind in (INT, WORD):
            return self.out.compare("ne", value.slots[0], 0)
        if kind is FLOAT:
            return self.out.negate(numbers.compare(self, "eq", value, whole(0)))
        if (
            isinstance(kind, Tuple)
            and class_of(kind) is not range
            and not self.method(value, "__len__")
        ):
            return int(bool(kind.items))
        if found := self.method(value, "__len__"):
            return self.truth(found())
        if (bare := self.bare(value)) is not value:
            return self.truth(bare)
        if isinstance(kind, Static) and not callable(kind.obj):
            return int(bool(kind.obj))
        return int(kind is not NONE)

    def length(self, value: Value) -> Value:
        if isinstance(value.type, Union):
            return self.split(value, self.length)
        if found := self.method(value, "__len__"):
            return found()
        if isinstance(value.type, Tuple):
            return whole(len(value.type.items))
        if isinstance(getattr(value.type, "obj", None), EnumMeta):
            return self.pure(len, [value])
        return self.refuse("`len` of", value)

    # Comparing

    def identical(self, a: Value, b: Value) -> Value:
        if isinstance(a.type, Union) and not b.type.width and b.type is not LAZY:
            tags = [n for n, member in enumerate(a.type.members) if member == b.type]
            return truth_value(self.out.compare("eq", a.slots[0], tags[0]) if tags else 0)
        if isinstance(a.type, Union) or isinstance(b.type, Union):
            return self.both(a, b, self.identical)
        if self.types.family(a.type) != self.types.family(b.type):
            return NO
        if a.type in (INT, FLOAT, WORD, LAZY) or issubclass(class_of(a.type) or int, tuple | range):
            raise Unsupported(f"`is` on {with_article(a.type)}", "Write `==`.")
        return self.same_slots(a, b)

    def same_slots(self, a: Value, b: Value) -> Value:
        found: Slot = 1
        for x, y in zip(a.slots, b.slots, strict=True):
            same = self.out.compare("eq", x, y)
            found = same if found == 1 else self.out.op("and", found, same)
        return truth_value(found)

    def _fields(self, value: Value, option: str) -> Value | None:
        names = isinstance(value.type, Instance) and compared_fields(value.type.cls, option)
        return (
            packed([self.attribute(value, n) for n in names]) if isinstance(names, list) else None
        )

    def equal(self, a: Value, b: Value) -> Value:
        if isinstance(a.type, Union) or isinstance(b.type, Union):
            return self.both(a, b, self.equal)
        if a.type in NUMBERS and b.type in NUMBERS:
            return truth_value(numbers.compare(self, "eq", a, b))
        if isinstance(a.type, Tuple) and isinstance(b.type, Tuple) and _are_tuples(a, b):
            fit = len(a.type.items) == len(b.type.items)
            return self._all_equal(unpacked(a), unpacked(b)) if fit else NO
        for x, y in ((a, b), (b, a)):
            if (found := self.method(x, "__eq__")) and (answer := self._implemented(found(y))):
                return truth_value(self.truth(answer))
        if a.type != b.type:
            x, y = self.bare(a), self.bare(b)
            return NO if x is a and y is b else self.equal(x, y)
        if mine := self._fields(a, "eq"):
            return self.equal(mine, self._fields(b, "eq") or NOTHING)
        return self.identical(a, b) if a.type is not WORD else self.same_slots(a, b)

    def matches(self, a: Value, b: Value) -> Value:
        """Equality within a container, where a thing equals itself whatever `==` says."""
        if isinstance(a.type, Union) or isinstance(b.type, Union):
            return self.both(a, b, self.matches)
        if a.type is b.type is FLOAT:  # nan equals only the very same nan
            self.require(self.out.op("or", *(self.equal(x, x).slots[0] for x in (a, b))))
        if isinstance(a.type, Instance) and a.type == b.type and self.method(a, "__eq__"):
            same = self.same_slots(a, b).slots[0]
            return self.either(same, lambda: YES, partial(self.equal, a, b))
        return self.equal(a, b)

    def _implemented(self, answer: Value) -> Value | None:
        """None for NotImplemented. Where that depends on the trial, the trial fails."""
        if answer.type == Static(NotImplemented):
            return None
        return self.split(answer, lambda x: self.fail() if x.type == Static(NotImplemented) else x)

    def _all_equal(self, these: list[Value], those: list[Value]) -> Value:
        if not these:
            return YES
        first, rest = (
            self.matches(these[0], those[0]),
            partial(self._all_equal, these[1:], those[1:]),
        )
        if all(item.type in (BOOL, INT, WORD) for item in (*these, *those)):
            return truth_value(self.out.op("and", first.slots[0], rest().slots[0]))
        return self.either(first.slots[0], rest, lambda: NO)

    def order(self, name: str, a: Value, b: Value) -> Value:
        """`name` is lt, le, gt or ge."""
        if isinstance(a.type, Union) or isinstance(b.type, Union):
            return self.both(a, b, partial(self.order, name))
        if isinstance(a.type, Tuple) and isinstance(b.type, Tuple) and _are_tuples(a, b):
            return self._in_order(name, unpacked(a), unpacked(b))
        for x, y, how in ((a, b, name), (b, a, REFLECTED[name])):
            if (found := self.method(x, f"__{how}__")) and (answer := self._implemented(found(y))):
                return truth_value(self.truth(answer))
        a, b = self.bare(a), self.bare(b)
        if a.type in NUMBERS and b.type in NUMBERS:
            return truth_value(numbers.compare(self, name, a, b))
        if a.type is b.type is WORD:
            return self.pure(getattr(operator, name), [a, b], BOOL)
        if a.type == b.type and (mine := self._fields(a, "order")):
            return self.order(name, mine, self._fields(b, "order") or NOTHING)
        return self.fail()

    def _in_order(self, name: str, these: list[Value], those: list[Value]) -> Value:
        if not these or not those:
            return truth_value(getattr(operator, name)(len(these), len(those)))
        same, rest = (
            self.matches(these[0], those[0]),
            partial(self._in_order, name, these[1:], those[1:]),
        )
        first = partial(self.order, name, these[0], those[0])
        if all(item.type in (BOOL, INT) for item in (*these, *those)):
            return truth_value(self.out.select(same.slots[0], rest().slots[0], first().slots[0]))
        return self.either(same.slots[0], rest, first)

    def contains(self, holder: Value, item: Value) -> Value:
        if isinstance(holder.type, Union):
            return self.split(holder, lambda one: self.contains(one, item))
        found = self.method(holder, "__contains__") or partial(self.run, functions.is_among, holder)
        return truth_value(self.truth(found(item)))

    # Arithmetic

    def binary(
        self, name: str, a: Value, b: Value, in_place: bool = False, wraps: bool = False
    ) -> Value:
        """`name` is that of the function in `operator`."""
        if isinstance(a.type, Union) or isinstance(b.type, Union):
            return self.both(a, b, lambda x, y: self.binary(name, x, y, in_place, wraps))
        if a.type in NUMBERS and b.type in NUMBERS:
            if name == "pow" and FLOAT not in (a.type, b.type) and not _constants(a, b):
                return self.run(functions.whole_power, a, b)
            return numbers.arithmetic(self, name, a, b, wraps)
        if isinstance(a.type, Static) and not b.type.width and name == "or_":
            return self.pure(operator.or_, [a, b])
        if isinstance(a.type, Tuple) and _are_tuples(a):
            if name == "add" and isinstance(b.type, Tuple) and _are_tuples(b):
                return packed(unpacked(a) + unpacked(b))
            if name == "mul" and b.type is INT and b.slots[0] in range(-8, 33):
                return packed(unpacked(a) * int(b.slots[0]))
        short = name.rstrip("_")
        for x, y, dunder in [(a, b, f"i{short}")][:in_place] + [(a, b, short), (b, a, f"r{short}")]:
            if (found := self.method(x, f"__{dunder}__")) and (
                answer := self._implemented(found(y))
            ):
                return answer
        x, y = self.bare(a), self.bare(b)
        if x is not a or y is not b:
            return self.binary(name, x, y)
        if a.type is WORD and name == "mod" and isinstance(b.type, Tuple):
            return self.pure(lambda text, *items: text % items, [a, *unpacked(b)], WORD)
        if (
            WORD in (a.type, b.type)
            and name in ("add", "mul", "mod")
            and NONE not in (a.type, b.type)
        ):
            return self.pure(getattr(operator, name), [a, b], WORD)
        return self.refuse(f"the operator `{short}` on", a, b)

    def unary(self, name: str, value: Value) -> Value:
        if isinstance(value.type, Union):
            return self.split(value, partial(self.unary, name))
        if found := self.method(value, f"__{name}__"):
            return found()
        value = self.bare(value)
        if value.type not in NUMBERS or (value.type is FLOAT and name == "invert"):
            return self.refuse(f"the operator `{name}` on", value)
        if name == "invert":
            return self.binary("sub", whole(-1), value)
        return self.binary("mul", value, whole(-1 if name == "neg" else 1))

    # Items

    def raw_place(self, array: Value, index: Value) -> tuple[str, str]:
        kind = "i32" if array.type is RAW32 else "i64"
        start = self.out.get(f"inttoptr i64 {array.slots[0]} to ptr")
        return kind, self.out.get(f"getelementptr {kind}, ptr {start}, i64 {index.slots[0]}")

    def get_item(self, holder: Value, key: Value) -> Value:
        kind = holder.type
        if isinstance(kind, Union):
            return self.split(holder, lambda one: self.get_item(one, key))
        if kind in (RAW32, RAW64):
            slot = self.out.get("load {}, ptr {}".format(*self.raw_place(holder, key)))
            return whole(self.out.get(f"sext i32 {slot} to i64") if kind is RAW32 else slot)
        if found := self.method(holder, "__getitem__"):
            return found(key)
        if isinstance(kind, Tuple):
            return self.split(key, lambda one: self._of_tuple(holder, self.bare(one)))
        if isinstance(getattr(kind, "obj", None), EnumMeta):
            return self.run(functions.member_named, holder, key)
        return self.refuse("an index into", holder)

    def _of_tuple(self, holder: Value, key: Value) -> Value:
        items = unpacked(holder)
        if class_of(key.type) is slice:
            with suppress(KeyError):
                return packed(items[slice(*map(self.known, unpacked(key)))])
            return self.run(sequences.LongTuple.__getitem__, self.run(tuple, holder, YES), key)
        if key.type not in (INT, BOOL) or not items:
            return self.fail()
        (index,) = key.slots
        if isinstance(index, int):
            return items[index] if -len(items) <= index < len(items) else self.fail()
        return self.choose_item(
            items, self.run(sequences.position, key, whole(len(items))).slots[0]
        )

    def set_item(self, holder: Value, key: Value, value: Value) -> Value:
        if isinstance(holder.type, Union):
            return self.split(holder, lambda one: self.set_item(one, key, value))
        if holder.type in (RAW32, RAW64):
            kind, place = self.raw_place(holder, key)
            slot = (
                self.out.get(f"trunc i64 {value.slots[0]} to i32")
                if kind == "i32"
                else value.slots[0]
            )
            self.out.do(f"store {kind} {slot}, ptr {place}")
            return NOTHING
        found = self.method(holder, "__setitem__")
        return found(key, value) if found else self.refuse("setting an item of", holder)

    # Attributes

    def attribute(self, value: Value, name: str) -> Value:
        kind = value.type
        if isinstance(kind, Union):
            return self.split(value, lambda one: self.attribute(one, name))
        if isinstance(kind, Static):
            if not hasattr(kind.obj, name):
                raise Unsupported(f"`{name}`, which {describe(kind)} does not have")
            return self.fresh_or_constant(getattr(kind.obj, name))
        if name == "__class__":
            return static(class_of(kind))
        if isinstance(kind, Tuple) and name in getattr(kind.cls, "_fields", ()):
            return unpacked(value)[kind.cls._fields.index(name)]
        found = next(
            (f for cls in classes_of(kind) if (f := defined(cls, name)) is not ABSENT), ABSENT
        )
        if isinstance(kind, Instance) and isinstance(found, cached_property):
            return self.either(
                self.has_field(value, name),
                partial(self.field, value, name),
                partial(self._first_value, value, name, found.func),
            )
        if isinstance(kind, Instance) and not isinstance(found, property):
            shared = partial(self.from_class, value, found) if found is not ABSENT else self.fail
            if name in kind.fields or found is not ABSENT:
                return self.either(
                    self.has_field(value, name), partial(self.field, value, name), shared
                )
            self.has_field(value, name)
        elif isinstance(kind, Member) and (found is ABSENT or isinstance(found, Enum)):
            if all(hasattr(member, name) for member in kind.cls):
                rows = [self.constant(getattr(member, name)) for member in kind.cls]
                return self.get_item(packed(rows), whole(value.slots[0]))
        elif found is not ABSENT:
            return self.from_class(value, found)
        elif isinstance(kind, Scalar) and callable(getattr(kind.stands_for, name, None)):
            return Value(Bound(getattr(kind.stands_for, name), kind), value.slots)
        if kind is NONE:
            self.fail()
        known = [*getattr(kind, "fields", ()), *(n for cls in classes_of(kind) for n in dir(cls))]
        raise Unsupported(
            f"`.{name}` of {with_article(kind)}",
            nearest(name, (n for n in known if n[0] != "_"), 12),
        )

    def _first_value(self, owner: Value, name: str, function: Callable[..., Any]) -> Value:
        self.set_field(owner, name, value := self.run(function, owner))
        return value

    def fresh_or_constant(self, obj: Any) -> Value:
        self._kept.append(obj)
        return self.constant(obj)

    def from_class(self, value: Value, found: Any) -> Value:
        if isinstance(found, property):
            return self.call(static(found.fget), [value])
        if isinstance(found, FunctionType):
            return Value(Bound(found, value.type), value.slots)
        if isinstance(found, classmethod | staticmethod):
            return static(found.__get__(None, class_of(value.type)))
        return self.constant(found)

    def set_attribute(self, owner: Value, name: str, value: Value) -> Value:
        kind = owner.type
        if isinstance(kind, Union):
            return self.split(owner, lambda one: self.set_attribute(one, name, value))
        if not isinstance(kind, Instance):
            return self.refuse(f"setting `.{name}` of", owner)
        found = defined(kind.cls, name)
        if isinstance(found, property):
            return self.run(found.fset, owner, value) if found.fset else self.fail()
        slotted = all("__slots__" in vars(base) for base in kind.cls.__mro__[:-1])
        if is_frozen(kind.cls) or (slotted and not hasattr(kind.cls, name)):
            self.fail()
        self.set_field(owner, name, value)
        return NOTHING

    # Iterating

    def each(self, source: Value, body: Body, unroll: bool = True) -> Value:
        """Writes the loop over `source`, with `body` for its item."""
        kind = source.type
        if isinstance(kind, Union):
            return self.split(source, lambda one: self.each(one, body, unroll))
        if kind is LAZY:
            source.origin(body)
        elif found := self.method(source, "__iter__"):
            self.each(found(), body)
        elif isinstance(kind, Tuple) and (unroll or len(kind.items) < 3):
            for item in unpacked(source):
                with self.inside(self.site("item")):
                    body(item)
        elif isinstance(kind, Tuple):
            self.each(self.run(sequences.in_turn, source), body)
        elif isinstance(kind, Static) and isinstance(kind.obj, EnumMeta):
            self.each(self.constant(tuple(kind.obj)), body, unroll=False)
        else:
            self.refuse("a loop over", source)
        return NOTHING


def _are_tuples(*values: Value) -> bool:
    """Tuples that compare and add as tuples do."""
    classes = [getattr(value.type, "cls", None) or tuple for value in values]
    own = (
        defined(cls, name)
        for cls in classes
        for name in ("STANDS_FOR", "__eq__", "__lt__", "__add__")
    )
    return all(found is ABSENT for found in own)


def _constants(*values: Value) -> bool:
    return all(isinstance(slot, int) for value in values for slot in value.slots)
