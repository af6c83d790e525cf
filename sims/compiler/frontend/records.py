"""Fields of records, and items of their arrays. Compiled, either is just its address."""

from enum import Enum

from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.numbers import NUMBERS, real
from cardlab.sims.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    NOTHING,
    Member,
    Pointer,
    Slot,
    Type,
    Unsupported,
    Value,
    describe,
    whole,
    with_article,
)
from cardlab.sims.compiler.records import WORD_BYTES, Array, Record, item_of, words_of

_SCALARS: dict[type, Type] = {int: INT, bool: BOOL, float: FLOAT}


def declared_type(kind: type) -> Type:
    """That of a field or a parameter with this annotation."""
    if item := item_of(kind):
        return Pointer(Array, item)
    if issubclass(kind, Enum):
        return Member(kind)
    return Pointer(kind) if issubclass(kind, Record) else _SCALARS[kind]


def _moved(b: Builder, address: Slot, words: Slot) -> Slot:
    return b.out.op("add", address, b.out.op("mul", words, WORD_BYTES))


def _store(b: Builder, address: Slot, offset: Slot, kind: type, value: Value) -> Value:
    wanted = declared_type(kind)
    if wanted is FLOAT and value.type in NUMBERS:
        value = Value(FLOAT, (real(b, value),))
    if value.type != wanted and (wanted, value.type) != (INT, BOOL):
        raise Unsupported(f"{with_article(value.type)} in a field for {describe(wanted)}")
    b.out.emit("raw_store", address, offset, value.slots[0])
    return NOTHING


def read_record(b: Builder, record: Value, name: str) -> Value | None:
    """None if the name is that of no field."""
    assert isinstance(record.type, Pointer)
    (address,), field = record.slots, getattr(record.type.cls, "FIELDS", {}).get(name)
    if name == "address":
        return whole(address)
    if field is None:
        return None
    if field.is_inline:
        return Value(declared_type(field.kind), (_moved(b, address, field.offset),))
    return Value(declared_type(field.kind), (b.out.get("raw_load", address, field.offset),))


def write_record(b: Builder, record: Value, name: str, value: Value) -> Value:
    assert isinstance(record.type, Pointer)
    field = getattr(record.type.cls, "FIELDS", {}).get(name)
    if field is None or field.is_inline:
        raise Unsupported(f"setting `.{name}` of {with_article(record.type)}")
    return _store(b, record.slots[0], field.offset, field.kind, value)


def _item(array: Value, index: Value) -> type:
    if not isinstance(array.type, Pointer) or not array.type.item or index.type not in (INT, BOOL):
        raise Unsupported(f"{with_article(index.type)} as an index of {describe(array.type)}")
    return array.type.item


def array_from(b: Builder, array: Value, index: Value) -> Value:
    words = b.out.op("mul", index.slots[0], words_of(_item(array, index)))
    return Value(array.type, (_moved(b, array.slots[0], words),))


def read_array(b: Builder, array: Value, index: Value) -> Value:
    if issubclass(item := _item(array, index), Record):
        return Value(Pointer(item), array_from(b, array, index).slots)
    return Value(declared_type(item), (b.out.get("raw_load", *array.slots, *index.slots),))


def write_array(b: Builder, array: Value, index: Value, value: Value) -> Value:
    if issubclass(item := _item(array, index), Record):
        raise Unsupported("setting an item of an array of records", "Use `copy_from`.")
    return _store(b, array.slots[0], index.slots[0], item, value)
