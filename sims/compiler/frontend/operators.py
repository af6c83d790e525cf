"""Python's operators, on values of any type."""

from __future__ import annotations

import operator
from enum import EnumMeta
from functools import partial

from cardlab.sims.compiler.frontend import numbers
from cardlab.sims.compiler.frontend.attributes import (
    bare_value,
    get_attribute,
    method_of,
    refuse,
    split_both,
)
from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.classes import (
    ABSENT,
    compared_fields,
    defined,
)
from cardlab.sims.compiler.frontend.constants import (
    call_pure,
)
from cardlab.sims.compiler.frontend.flow import either, split
from cardlab.sims.compiler.frontend.numbers import NUMBERS
from cardlab.sims.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    LAZY,
    NONE,
    NOTHING,
    WORD,
    Instance,
    Slot,
    Static,
    Tuple,
    Union,
    Unsupported,
    Value,
    class_of,
    packed,
    truth_value,
    unpacked,
    whole,
    with_article,
)
from cardlab.sims.compiler.stdlib import functions

REFLECTED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
YES, NO = truth_value(1), truth_value(0)


def truth_of(b: Builder, value: Value) -> Slot:
    kind = value.type
    if kind is BOOL:
        return value.slots[0]
    if isinstance(kind, Union):
        return split(b, value, lambda one: truth_value(truth_of(b, one))).slots[0]
    if found := method_of(b, value, "__bool__"):
        return truth_of(b, found())
    if kind in (INT, WORD):
        return b.out.op("ne", value.slots[0], 0)
    if kind is FLOAT:
        return b.out.negate(numbers.compare(b, "eq", value, whole(0)))
    if (
        isinstance(kind, Tuple)
        and class_of(kind) is not range
        and not method_of(b, value, "__len__")
    ):
        return int(bool(kind.items))
    if found := method_of(b, value, "__len__"):
        return truth_of(b, found())
    if (bare := bare_value(b, value)) is not value:
        return truth_of(b, bare)
    if isinstance(kind, Static) and not callable(kind.obj):
        return int(bool(kind.obj))
    return int(kind is not NONE)


def length_of(b: Builder, value: Value) -> Value:
    if isinstance(value.type, Union):
        return split(b, value, partial(length_of, b))
    if found := method_of(b, value, "__len__"):
        return found()
    if isinstance(value.type, Tuple):
        return whole(len(value.type.items))
    if isinstance(getattr(value.type, "obj", None), EnumMeta):
        return call_pure(b, len, [value])
    return refuse(b, "`len` of", value)


# Comparing


def identical(b: Builder, left: Value, right: Value) -> Value:
    if special := b.dialect.identical(b, left, right):
        return special
    if isinstance(left.type, Union) and not right.type.width and right.type is not LAZY:
        tags = [n for n, member in enumerate(left.type.members) if member == right.type]
        return truth_value(b.out.op("eq", left.slots[0], tags[0]) if tags else 0)
    if isinstance(left.type, Union) or isinstance(right.type, Union):
        return split_both(b, left, right, partial(identical, b))
    if b.types.family(left.type) != b.types.family(right.type):
        return NO
    if left.type in (INT, FLOAT, WORD, LAZY) or issubclass(
        class_of(left.type) or int, tuple | range
    ):
        raise Unsupported(f"`is` on {with_article(left.type)}", "Write `==`.")
    return same_slots(b, left, right)


def same_slots(b: Builder, left: Value, right: Value) -> Value:
    found: Slot = 1
    for x, y in zip(left.slots, right.slots, strict=True):
        same = b.out.op("eq", x, y)
        found = same if found == 1 else b.out.op("and", found, same)
    return truth_value(found)


def _compared(b: Builder, value: Value, option: str) -> Value | None:
    names = isinstance(value.type, Instance) and compared_fields(value.type.cls, option)
    return packed([get_attribute(b, value, n) for n in names]) if isinstance(names, list) else None


def equal(b: Builder, left: Value, right: Value) -> Value:
    if isinstance(left.type, Union) or isinstance(right.type, Union):
        return split_both(b, left, right, partial(equal, b))
    if left.type in NUMBERS and right.type in NUMBERS:
        return truth_value(numbers.compare(b, "eq", left, right))
    if isinstance(left.type, Tuple) and isinstance(right.type, Tuple) and _are_tuples(left, right):
        fit = len(left.type.items) == len(right.type.items)
        return _all_equal(b, unpacked(left), unpacked(right)) if fit else NO
    for x, y in ((left, right), (right, left)):
        if (found := method_of(b, x, "__eq__")) and (answer := _implemented(b, found(y))):
            return truth_value(truth_of(b, answer))
    if left.type != right.type:
        x, y = bare_value(b, left), bare_value(b, right)
        return NO if x is left and y is right else equal(b, x, y)
    if mine := _compared(b, left, "eq"):
        return equal(b, mine, _compared(b, right, "eq") or NOTHING)
    return identical(b, left, right) if left.type is not WORD else same_slots(b, left, right)


def matches(b: Builder, left: Value, right: Value) -> Value:
    """Equality within a container, where a thing equals itself whatever `==` says."""
    if isinstance(left.type, Union) or isinstance(right.type, Union):
        return split_both(b, left, right, partial(matches, b))
    if left.type is right.type is FLOAT:  # nan equals only the very same nan
        b.require(b.out.op("or", *(equal(b, x, x).slots[0] for x in (left, right))))
    if isinstance(left.type, Instance) and left.type == right.type and method_of(b, left, "__eq__"):
        same = same_slots(b, left, right).slots[0]
        return either(b, same, lambda: YES, partial(equal, b, left, right))
    return equal(b, left, right)


def _implemented(b: Builder, answer: Value) -> Value | None:
    """None for NotImplemented. Where that depends on the trial, the trial fails."""
    if answer.type == Static(NotImplemented):
        return None
    return split(b, answer, lambda x: b.fail() if x.type == Static(NotImplemented) else x)


def _all_equal(b: Builder, these: list[Value], those: list[Value]) -> Value:
    if not these:
        return YES
    first, rest = (
        matches(b, these[0], those[0]),
        partial(_all_equal, b, these[1:], those[1:]),
    )
    if all(item.type in (BOOL, INT, WORD) for item in (*these, *those)):
        return truth_value(b.out.op("and", first.slots[0], rest().slots[0]))
    return either(b, first.slots[0], rest, lambda: NO)


def compare_order(b: Builder, name: str, left: Value, right: Value) -> Value:
    """`name` is lt, le, gt or ge."""
    if isinstance(left.type, Union) or isinstance(right.type, Union):
        return split_both(b, left, right, partial(compare_order, b, name))
    if isinstance(left.type, Tuple) and isinstance(right.type, Tuple) and _are_tuples(left, right):
        return _in_order(b, name, unpacked(left), unpacked(right))
    for x, y, how in ((left, right, name), (right, left, REFLECTED[name])):
        if (found := method_of(b, x, f"__{how}__")) and (answer := _implemented(b, found(y))):
            return truth_value(truth_of(b, answer))
    left, right = bare_value(b, left), bare_value(b, right)
    if left.type in NUMBERS and right.type in NUMBERS:
        return truth_value(numbers.compare(b, name, left, right))
    if left.type is right.type is WORD:
        return _order_of_words(b, name, left, right)
    if left.type == right.type and (mine := _compared(b, left, "order")):
        return compare_order(b, name, mine, _compared(b, right, "order") or NOTHING)
    return b.fail()


def _order_of_words(b: Builder, name: str, left: Value, right: Value) -> Value:
    """A word's number begins with its first letters, and Python is asked only where those agree."""
    by_python = partial(call_pure, b, getattr(operator, name), [left, right], BOOL)
    if _constants(left, right):
        return by_python()
    x, y = (b.out.op("lshr", side.slots[0], 32) for side in (left, right))
    unknown = b.out.op("and", b.out.op("eq", x, y), b.out.op("ne", left.slots[0], right.slots[0]))
    return either(b, unknown, by_python, lambda: truth_value(b.out.op(f"s{name}", x, y)))


def _in_order(b: Builder, name: str, these: list[Value], those: list[Value]) -> Value:
    if not these or not those:
        return truth_value(getattr(operator, name)(len(these), len(those)))
    same, rest = (
        matches(b, these[0], those[0]),
        partial(_in_order, b, name, these[1:], those[1:]),
    )
    first = partial(compare_order, b, name, these[0], those[0])
    if all(item.type in (BOOL, INT) for item in (*these, *those)):
        return truth_value(b.out.select(same.slots[0], rest().slots[0], first().slots[0]))
    return either(b, same.slots[0], rest, first)


def contains(b: Builder, holder: Value, item: Value) -> Value:
    if isinstance(holder.type, Union):
        return split(b, holder, lambda one: contains(b, one, item))
    found = method_of(b, holder, "__contains__") or partial(b.run, functions.is_among, holder)
    return truth_value(truth_of(b, found(item)))


# Arithmetic


def binary(
    b: Builder, name: str, left: Value, right: Value, in_place: bool = False, wraps: bool = False
) -> Value:
    """`name` is that of the function in `operator`."""
    if isinstance(left.type, Union) or isinstance(right.type, Union):
        return split_both(b, left, right, lambda x, y: binary(b, name, x, y, in_place, wraps))
    if left.type in NUMBERS and right.type in NUMBERS:
        if name == "pow" and FLOAT not in (left.type, right.type) and not _constants(left, right):
            return b.run(functions.whole_power, left, right)
        return numbers.arithmetic(b, name, left, right, wraps)
    if isinstance(left.type, Static) and not right.type.width and name == "or_":
        return call_pure(b, operator.or_, [left, right])
    if isinstance(left.type, Tuple) and _are_tuples(left):
        if name == "add" and isinstance(right.type, Tuple) and _are_tuples(right):
            return packed(unpacked(left) + unpacked(right))
        if (
            name == "mul"
            and right.type is INT
            and isinstance(n := right.slots[0], int)
            and -8 <= n <= 32
        ):
            return packed(unpacked(left) * n)
    short = name.rstrip("_")
    for x, y, dunder in [(left, right, f"i{short}")][:in_place] + [
        (left, right, short),
        (right, left, f"r{short}"),
    ]:
        if (found := method_of(b, x, f"__{dunder}__")) and (answer := _implemented(b, found(y))):
            return answer
    x, y = bare_value(b, left), bare_value(b, right)
    if x is not left or y is not right:
        return binary(b, name, x, y)
    if left.type is WORD and name == "mod" and isinstance(right.type, Tuple):
        return call_pure(b, lambda text, *items: text % items, [left, *unpacked(right)], WORD)
    if (
        WORD in (left.type, right.type)
        and name in ("add", "mul", "mod")
        and NONE not in (left.type, right.type)
    ):
        return call_pure(b, getattr(operator, name), [left, right], WORD)
    return refuse(b, f"the operator `{short}` on", left, right)


def unary(b: Builder, name: str, value: Value) -> Value:
    if isinstance(value.type, Union):
        return split(b, value, partial(unary, b, name))
    if found := method_of(b, value, f"__{name}__"):
        return found()
    value = bare_value(b, value)
    if value.type not in NUMBERS or (value.type is FLOAT and name == "invert"):
        return refuse(b, f"the operator `{name}` on", value)
    if name == "invert":
        return binary(b, "sub", whole(-1), value)
    return binary(b, "mul", value, whole(-1 if name == "neg" else 1))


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
