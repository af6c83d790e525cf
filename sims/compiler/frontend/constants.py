"""Values that come from Python: constants of the file, a cell's inputs, and answers to questions."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, Flag
from functools import partial
from typing import Any

import numpy as np

from cardlab.sims.compiler.frontend.builder import Builder
from cardlab.sims.compiler.frontend.classes import is_plain
from cardlab.sims.compiler.frontend.flow import convert, split_all, without_unset
from cardlab.sims.compiler.frontend.memory import (
    build_box,
    instance_type,
    read_at,
    reserve,
    widen_field,
)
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
    Register,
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
from cardlab.sims.compiler.records import float_bits
from cardlab.sims.compiler.runtime.host import (
    SCALARS,
    HostCall,
    Input,
    as_python,
    fields_of,
    items_of,
    python_class,
)
from cardlab.sims.compiler.stdlib import arrays, counters, dicts, ranges, sequences, sets
from cardlab.sims.compiler.stdlib.primitives import USERS_MODULES

WIDEST_CONSTANT = 40
CONTAINERS: dict[Any, Any] = {
    list: sequences.List,
    tuple: sequences.LongTuple,
    deque: sequences.Deque,
    dict: dicts.Dict,
    Counter: counters.Counter,
    defaultdict: dicts.DefaultDict,
    set: sets.Set,
    frozenset: sets.FrozenSet,
}


def type_of(b: Builder, obj: object, site: object = None) -> Type:
    """Containers with one `site` share a type. By default each has its own."""
    obj = as_python(obj)
    if isinstance(obj, int) and not -(2**63) <= obj < 2**63:
        raise Unsupported(f"the number {obj}, which is past 64 bits", "Use a smaller one.")
    if type(obj) in SCALARS or obj is UNSET:
        return SCALARS.get(type(obj), UNSET)
    if isinstance(obj, Enum) and not isinstance(obj, Flag):
        return Member(type(obj))
    if isinstance(obj, range):
        return Tuple((INT, INT, INT), ranges.Range)
    if isinstance(obj, tuple) and (site is None or type(obj) is not tuple):
        short = Tuple(
            tuple(map(partial(type_of, b), obj)), None if type(obj) is tuple else type(obj)
        )
        if short.cls or short.width <= WIDEST_CONSTANT:
            return short
    if python_class(obj) in CONTAINERS or isinstance(obj, np.ndarray):
        return _box_for(b, obj, site)
    if type(obj).__module__.startswith(USERS_MODULES):
        return _instance_for(b, obj)
    return Static(obj)


def _box_for(b: Builder, obj: Any, site: object) -> Box:
    if getattr(obj, "maxlen", None) is not None or getattr(obj, "ndim", 1) == 0:
        raise Unsupported(f"the constant {obj!r}", "Use a list.")
    cls = (
        arrays.array_class(obj.dtype)
        if isinstance(obj, np.ndarray)
        else CONTAINERS[python_class(obj)]
    )
    factory = Static(as_python(obj.default_factory)) if isinstance(obj, defaultdict) else None
    known = (("constant", id(obj)), cls) in b.types.boxes and site is None
    box = b.types.box(("constant", site or id(obj)), cls, factory)
    if not known:
        b.known.kept.append(obj)
        b.types.mark_constant(box)
        items = items_of(obj)
        b.known.kept.append(items)
        for item in items:
            pair = isinstance(obj, dict | set | frozenset)
            inner = site and (site, "item")
            kind = (
                Tuple(tuple(type_of(b, x, inner) for x in item))
                if pair
                else type_of(b, item, inner)
            )
            b.types.hold(box, kind)
    return box.root


def _instance_for(b: Builder, obj: object) -> Instance:
    if not is_plain(type(obj)):
        raise Unsupported(
            f"an object of {type(obj).__name__}", "Use a class of plain fields and methods."
        )
    kind = instance_type(b, type(obj))
    if not any(obj is other for other in b.known.kept):
        b.known.kept.append(obj)
        b.types.mark_constant(kind)
        for name, value in fields_of(obj).items():
            widen_field(b, kind, name, type_of(b, value))
    return kind


def lower_constant(b: Builder, obj: Any) -> Value:
    obj = as_python(obj)
    kind = type_of(b, obj)
    if isinstance(kind, Tuple):
        items = (obj.start, obj.stop, obj.step) if isinstance(obj, range) else obj
        return packed(list(map(partial(lower_constant, b), items)), kind.cls)._replace(
            origin=lambda _: obj
        )
    if isinstance(kind, Box | Instance):
        address = input_table(b, ("constant", id(obj)), lambda _: [obj], 1, kind).address
        return read_at(b, address, kind, "input")._replace(origin=lambda _: obj)
    if isinstance(kind, Member):
        return Value(kind, (list(kind.cls).index(obj),))
    if isinstance(kind, Static) or not kind.width:
        return Value(kind)
    slot = b.words.number(obj) if kind is WORD else float_bits(obj) if kind is FLOAT else obj
    return Value(kind, (int(slot),))


def input_table(
    b: Builder,
    key: object,
    rows: Callable[[object], Sequence[object]],
    room: int,
    kind: Type | None = None,
) -> Input:
    if kind is None and key not in b.known.rows:
        found = rows(b.dialect.given)
        plain = {type(row): row for row in found if type(row) in SCALARS}
        others = [row for row in found if type(row) not in SCALARS]
        kinds = [type_of(b, row, key) for row in [*plain.values(), *others]]
        b.known.rows[key] = (found, b.types.join_all(kinds) or UNSET)
    if key not in b.inputs:
        kind = kind or b.known.rows[key][1]
        b.inputs[key] = Input(rows, kind, reserve(b, room * kind.width), room)
    return b.inputs[key]


def look_up(
    b: Builder, key: object, rows: Callable[[Any], Sequence[Any]], room: int, index: Slot
) -> Value:
    """A row of a table that Python makes. Where Python raised, the row is UNSET, and fails."""
    table = input_table(b, key, rows, room)
    address = b.out.op("add", b.out.op("mul", index, table.type.width), table.address)
    return without_unset(b, read_at(b, address, table.type, "input"))


def known_value(b: Builder, value: Value) -> Any:
    """The Python value of a constant that cannot change. Raises KeyError for any other."""
    kind = value.type
    if isinstance(kind, Static):
        return kind.obj
    if any(isinstance(slot, Register) for slot in value.slots):
        raise KeyError
    if isinstance(kind, Tuple) and not kind.cls:
        return tuple(map(partial(known_value, b), unpacked(value)))
    if kind is NONE:
        return None
    if (kind in SCALARS.values() or isinstance(kind, Member)) and isinstance(value.slots[0], int):
        return b.words.read(kind, value.slots[0])
    raise KeyError


def fresh_value(b: Builder, obj: object) -> Value:
    """The result of a function that was called while compiling."""
    if type(obj) is list:
        box = b.types.box(b.site("list"), sequences.List)
        return build_box(b, box, list(map(partial(fresh_value, b), obj)))
    b.known.kept.append(obj)
    return lower_constant(b, obj)


def ask_python(
    b: Builder, function: Callable[..., object], args: list[Value], gives: Type | None = None
) -> Value:
    """Python's own answer, for a pure function of scalars that gets the program's input first."""
    b.dialect.question(b, args)
    if any(isinstance(arg.type, Union) for arg in args):
        return split_all(b, args, lambda plain: ask_python(b, function, plain, gives))
    fixed: dict[int, Any] = {}
    for n, arg in enumerate(args):
        with suppress(KeyError):
            fixed[n] = known_value(b, arg)
    free = [arg for n, arg in enumerate(args) if n not in fixed]

    def bound(given: object, *values: object) -> Any:
        rest = iter(values)
        return function(given, *(fixed[n] if n in fixed else next(rest) for n in range(len(args))))

    for arg in free:
        if arg.type.width != 1 or isinstance(arg.type, Box | Instance | Tuple) or len(free) > 4:
            raise Unsupported(
                f"{with_article(arg.type)} in text or in `math`",
                "Use its numbers and words, or put the text in `table.note` or `print`.",
            )
    gives = gives or _result_type(b, bound, free)
    b.questions.append(HostCall(bound, tuple(arg.type for arg in free), gives))
    slots = [len(b.questions), *(arg.slots[0] for arg in free), 0, 0, 0, 0][:5]
    answer, answered = b.out.emit("ask", *slots)
    b.out.fail_unless(answered)
    return Value(gives, (answer,))


def _result_type(b: Builder, function: Callable[..., object], free: list[Value]) -> Type:
    """By trying it. An answer of another type fails when it is given."""
    for word, number in (("1", 1), ("a", 0), ("", 2), ("A1 b", -1)):
        with suppress(Exception):
            samples = [
                word
                if a.type is WORD
                else number / 2
                if a.type is FLOAT
                else b.words.read(a.type, number)
                for a in free
            ]
            result = function(b.dialect.given, *samples)
            break
    else:
        b.fail()
    if type(result) not in SCALARS or result is None:
        raise Unsupported(
            f"making a {type(result).__name__} from a word or number that varies",
            "Keep the parts apart from the start.",
        )
    return SCALARS[type(result)]


def call_pure(
    b: Builder, function: Callable[..., object], args: list[Value], gives: Type | None = None
) -> Value:
    """As `ask`, for a function that needs no input. On constants it is called now."""
    try:
        values = list(map(partial(known_value, b), args))
    except KeyError:
        return ask_python(b, lambda _, *rest: function(*rest), args, gives)
    try:
        return fresh_value(b, function(*values))
    except (Unsupported, Dead):
        raise
    except Exception:
        return b.fail()


def choose_item(b: Builder, items: list[Value], index: Slot) -> Value:
    """The item of a tuple at a position that is known to be within it."""
    kind = b.types.join_all(item.type for item in items)
    assert kind is not None
    with suppress(KeyError):
        if len(items) > 3:
            rows = list(map(partial(known_value, b), items))
            return look_up(b, ("rows", repr(rows)), lambda _: rows, len(rows), index)
    converted = [convert(b, item, kind) for item in items]
    slots, places = converted[-1].slots, len(items) == 2 and getattr(kind, "fixed", False)
    for n, item in enumerate(converted[:-1]):
        here = b.out.op("eq", index, n)
        slots = tuple(
            b.out.select(here, a, c, places) for a, c in zip(item.slots, slots, strict=True)
        )
    return b.born(Value(kind, slots))
