"""Attributes and methods, of values of any type."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from functools import cached_property, partial
from types import FunctionType
from typing import Any

from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.classes import (
    ABSENT,
    classes_of,
    defined,
    is_frozen,
)
from cardlab.sims.compiler.frontend.constants import (
    choose_item,
    lower_constant,
)
from cardlab.sims.compiler.frontend.flow import either, split
from cardlab.sims.compiler.frontend.memory import fields_of_box, has_field, read_field, set_field
from cardlab.sims.compiler.frontend.records import read_record, write_record
from cardlab.sims.compiler.ir.types import (
    NONE,
    NOTHING,
    Bound,
    Instance,
    Member,
    Pointer,
    Scalar,
    Static,
    Tuple,
    Union,
    Unsupported,
    Value,
    class_of,
    describe,
    static,
    unpacked,
    with_article,
)
from cardlab.sims.errors import nearest


def method_of(b: Builder, value: Value, name: str) -> Callable[..., Value] | None:
    for cls in classes_of(value.type):
        if isinstance(found := defined(cls, name), FunctionType):
            return partial(b.run, found, value)
    return None


def split_both(
    b: Builder, left: Value, right: Value, arm: Callable[[Value, Value], Value]
) -> Value:
    return split(b, left, lambda x: split(b, right, lambda y: arm(x, y)))


def refuse(b: Builder, what: str, *values: Value) -> Value:
    """With None, Python raises too. That is often on a path that no game takes."""
    if any(value.type is NONE for value in values):
        b.fail()
    raise Unsupported(f"{what} {' and '.join(with_article(v.type) for v in values)}", by_type=True)


def bare_value(b: Builder, value: Value) -> Value:
    """A member of an IntEnum or a StrEnum as its number or word."""
    mixed = isinstance(value.type, Member) and issubclass(value.type.cls, int | str | float)
    return get_attribute(b, value, "value") if mixed else value


def get_attribute(b: Builder, value: Value, name: str) -> Value:
    if special := b.dialect.attribute(b, value, name):
        return special
    kind = value.type
    if isinstance(kind, Union):
        return split(b, value, lambda one: get_attribute(b, one, name))
    if isinstance(kind, Static):
        if not hasattr(kind.obj, name):
            raise Unsupported(f"`{name}`, which {describe(kind)} does not have")
        return fresh_or_constant(b, getattr(kind.obj, name))
    if isinstance(kind, Pointer) and (field := read_record(b, value, name)):
        return field
    if name == "__class__":
        return static(class_of(kind))
    if isinstance(kind, Tuple) and name in (names := list(getattr(kind.cls, "_fields", ()))):
        return unpacked(value)[names.index(name)]
    found = next((f for cls in classes_of(kind) if (f := defined(cls, name)) is not ABSENT), ABSENT)
    if (fields := fields_of_box(b, value)) and not (callable(found) or isinstance(found, property)):
        return get_attribute(b, fields, name)
    if isinstance(kind, Instance) and isinstance(found, cached_property):
        return either(
            b,
            has_field(b, value, name),
            partial(read_field, b, value, name),
            partial(_first_value, b, value, name, found.func),
        )
    if isinstance(kind, Instance) and not isinstance(found, property):
        shared = partial(from_class, b, value, found) if found is not ABSENT else b.fail
        if name in kind.fields or found is not ABSENT:
            return either(b, has_field(b, value, name), partial(read_field, b, value, name), shared)
        has_field(b, value, name)
    elif isinstance(kind, Member) and (found is ABSENT or isinstance(found, Enum)):
        if all(hasattr(member, name) for member in kind.cls):
            rows = [lower_constant(b, getattr(member, name)) for member in kind.cls]
            return choose_item(b, rows, value.slots[0])
    elif found is not ABSENT:
        return from_class(b, value, found)
    elif isinstance(kind, Scalar) and callable(getattr(kind.stands_for, name, None)):
        return Value(Bound(getattr(kind.stands_for, name), kind), value.slots)
    if kind is NONE:
        b.fail()
    known = [*getattr(kind, "fields", ()), *(n for cls in classes_of(kind) for n in dir(cls))]
    raise Unsupported(
        f"`.{name}` of {with_article(kind)}",
        nearest(name, (n for n in known if n[0] != "_"), 12),
        by_type=True,
    )


def _first_value(b: Builder, owner: Value, name: str, function: Callable[..., object]) -> Value:
    set_field(b, owner, name, value := b.run(function, owner))
    return value


def fresh_or_constant(b: Builder, obj: object) -> Value:
    b.known.kept.append(obj)
    return lower_constant(b, obj)


def from_class(b: Builder, value: Value, found: Any) -> Value:
    if isinstance(found, property):
        return b.call(static(found.fget), [value])
    if isinstance(found, FunctionType):
        return Value(Bound(found, value.type), value.slots)
    if isinstance(found, classmethod | staticmethod):
        return static(found.__get__(None, class_of(value.type)))
    return lower_constant(b, found)


def set_attribute(b: Builder, owner: Value, name: str, value: Value) -> Value:
    kind = owner.type
    if isinstance(kind, Union):
        return split(b, owner, lambda one: set_attribute(b, one, name, value))
    if isinstance(kind, Pointer):
        return write_record(b, owner, name, value)
    if fields := fields_of_box(b, owner):
        return set_attribute(b, fields, name, value)
    if not isinstance(kind, Instance):
        return refuse(b, f"setting `.{name}` of", owner)
    value = b.dialect.assigned(b, owner, name, value) or value
    found = defined(kind.cls, name)
    if isinstance(found, property):
        return b.run(found.fset, owner, value) if found.fset else b.fail()
    slotted = all("__slots__" in vars(base) for base in kind.cls.__mro__[:-1])
    if is_frozen(kind.cls) or (slotted and not hasattr(kind.cls, name)):
        b.fail()
    set_field(b, owner, name, value)
    return NOTHING
