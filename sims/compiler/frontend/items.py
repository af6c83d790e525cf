"""Indexing and iteration, on values of any type."""

from __future__ import annotations

from contextlib import suppress
from enum import EnumMeta
from functools import partial

from cardlab.sims.compiler.frontend.attributes import bare_value, method_of, refuse
from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.constants import (
    choose_item,
    known_value,
    lower_constant,
)
from cardlab.sims.compiler.frontend.flow import split
from cardlab.sims.compiler.frontend.records import read_array, write_array
from cardlab.sims.compiler.ir.types import (
    BOOL,
    INT,
    LAZY,
    NOTHING,
    RAW32,
    Body,
    Pointer,
    Static,
    Tuple,
    Union,
    Value,
    class_of,
    packed,
    truth_value,
    unpacked,
    whole,
)
from cardlab.sims.compiler.stdlib import functions, ranges, sequences


def get_item(b: Builder, holder: Value, key: Value) -> Value:
    kind = holder.type
    if isinstance(kind, Union):
        return split(b, holder, lambda one: get_item(b, one, key))
    if kind is RAW32:
        return whole(b.out.get("raw_load32", *holder.slots, *key.slots))
    if isinstance(kind, Pointer):
        return read_array(b, holder, key)
    if found := method_of(b, holder, "__getitem__"):
        return found(key)
    if isinstance(kind, Tuple):
        return split(b, key, lambda one: _of_tuple(b, holder, bare_value(b, one)))
    if isinstance(getattr(kind, "obj", None), EnumMeta):
        return b.run(functions.member_named, holder, key)
    return refuse(b, "an index into", holder)


def _of_tuple(b: Builder, holder: Value, key: Value) -> Value:
    items = unpacked(holder)
    if class_of(key.type) is slice:
        with suppress(KeyError):
            return packed(items[slice(*map(partial(known_value, b), unpacked(key)))])
        return b.run(sequences.LongTuple.__getitem__, b.run(tuple, holder, truth_value(1)), key)
    if key.type not in (INT, BOOL) or not items:
        return b.fail()
    (index,) = key.slots
    if isinstance(index, int):
        return items[index] if -len(items) <= index < len(items) else b.fail()
    return choose_item(b, items, b.run(ranges.position, key, whole(len(items))).slots[0])


def set_item(b: Builder, holder: Value, key: Value, value: Value) -> Value:
    if isinstance(holder.type, Union):
        return split(b, holder, lambda one: set_item(b, one, key, value))
    if isinstance(holder.type, Pointer):
        return write_array(b, holder, key, value)
    found = method_of(b, holder, "__setitem__")
    return found(key, value) if found else refuse(b, "setting an item of", holder)


def for_each(b: Builder, source: Value, body: Body, unroll: bool = True) -> Value:
    """Writes the loop over `source`, with `body` for its item."""
    kind = source.type
    if isinstance(kind, Union):
        return split(b, source, lambda one: for_each(b, one, body, unroll))
    if kind is LAZY:
        source.origin(body)
    elif found := method_of(b, source, "__iter__"):
        for_each(b, found(), body)
    elif isinstance(kind, Tuple) and (unroll or len(kind.items) < 3):
        for item in unpacked(source):
            with b.inside(b.site("item")):
                body(item)
    elif isinstance(kind, Tuple):
        for_each(b, b.run(sequences.in_turn, source), body)
    elif isinstance(kind, Static) and isinstance(kind.obj, EnumMeta):
        for_each(b, lower_constant(b, tuple(kind.obj)), body, unroll=False)
    else:
        refuse(b, "a loop over", source)
    return NOTHING
