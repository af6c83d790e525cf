"""Python's side of a running program: its words, the answers that it asks for, and its frame."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from cardlab.sims.compiler.ir.nodes import BoxHeader
from cardlab.sims.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    UNSET,
    WORD,
    Box,
    Instance,
    Member,
    Scalar,
    Static,
    Tuple,
    Type,
    Union,
    class_of,
)
from cardlab.sims.compiler.records import Array, Record, bits_float, float_bits, inline, record_at
from cardlab.sims.compiler.stdlib.primitives import fields_in, word_number

MAX_WORDS, CACHE_LINES = 1_000_000, 16_384
HINT_BITS = 12


class CachedAnswer(Record):
    question: int  # 0 until it is answered
    arguments: Array[int] = inline(4)
    answer: int


class Host(Record):
    """What a running program shares with its thread. `runtime.ll` reads the first two fields."""

    callback: int
    answers: Array[CachedAnswer] = inline(CACHE_LINES)
    seconds: int  # counts up from `limit`, which is negative. At 0 the time is over
    limit: int
    line: int  # of a failure
    hints: Array[int] = inline(1 << HINT_BITS)  # where dictionaries last found their keys


SECONDS, LIMIT, LINE, HINTS = (Host.FIELDS[n].offset for n in ("seconds", "limit", "line", "hints"))
LENGTH, DATA, END, BASE, EXTRA = (field.offset for field in BoxHeader.FIELDS.values())
HEADER = BoxHeader.WORDS
Entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
Callback = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)
SCALARS = {type(None): NONE, bool: BOOL, int: INT, float: FLOAT, str: WORD}


class TypeMismatch(Exception):
    """A value is not of the type that the code was compiled for."""


def as_python(obj: object) -> Any:
    """Plain games have stand-ins for `set` and `print`, which compiled code knows as Python's own."""
    if isinstance(obj, type | FunctionType) and obj.__module__.startswith("cardlab.sims.loading."):
        return getattr(obj, "STANDS_FOR", obj)
    return obj.item() if isinstance(obj, np.generic) else obj


def python_class(obj: object) -> type:
    return as_python(type(obj))


def items_of(obj: Any) -> list[Any]:
    """What a box holds for this container."""
    if isinstance(obj, set | frozenset):
        return [(item, None) for item in sorted(obj, key=repr)]
    return list(obj.items() if isinstance(obj, Mapping) else obj)


def fields_of(obj: Any) -> dict[str, Any]:
    return dict(fields_in(obj))


class WordTable:
    """The words that a program has met, by their numbers. Equal words are equal numbers."""

    def __init__(self) -> None:
        self.texts = {0: ""}

    def number(self, text: str) -> int:
        number = word_number(text)
        if len(self.texts) >= MAX_WORDS or self.texts.setdefault(number, text) != text:
            raise TypeMismatch  # so Python plays the trial
        return number

    def read(self, kind: Type, slot: int) -> Any:
        if isinstance(kind, Member):
            return list(kind.cls)[slot]
        readers: dict[Any, Any] = {BOOL: bool, FLOAT: bits_float, WORD: self.texts.__getitem__}
        return readers.get(kind, int)(slot)


class Image:
    """The start of a frame: fixed places, and after them the containers that the program is given."""

    def __init__(self, words: WordTable, size: int) -> None:
        self.words, self.slots = words, [0] * size
        self._placed: dict[int, tuple[int, object]] = {}

    def put(self, address: int, slots: Sequence[int]) -> None:
        self.slots[address : address + len(slots)] = slots

    def encode(self, obj: Any, kind: Type | None) -> list[int]:
        obj = as_python(obj)
        if isinstance(kind, Union):
            for tag, member in enumerate(kind.members):
                with suppress(TypeMismatch):
                    slots = [tag, *self.encode(obj, member)]
                    return slots + [0] * (kind.width - len(slots))
        elif isinstance(kind, Scalar):
            return self._scalar(obj, kind)
        elif isinstance(kind, Static) and Static(obj) == kind:
            return []
        elif isinstance(kind, Member) and type(obj) is kind.cls:
            return [list(type(obj)).index(obj)]
        elif isinstance(kind, Tuple) and type(obj) is class_of(kind) is range:
            return [obj.start, obj.stop, obj.step]
        elif (
            isinstance(kind, Tuple) and type(obj) is class_of(kind) and len(obj) == len(kind.items)
        ):
            return [
                slot for pair in zip(obj, kind.items, strict=True) for slot in self.encode(*pair)
            ]
        elif isinstance(kind, Box | Instance) and kind.cls is container_class(obj, kind):
            if id(obj) not in self._placed:
                self._placed[id(obj)] = (len(self.slots), obj)
                self._box(obj, kind.root) if isinstance(kind, Box) else self._instance(obj, kind)
            return [self._placed[id(obj)][0]]
        raise TypeMismatch

    def _scalar(self, obj: Any, kind: Scalar) -> list[int]:
        if obj is UNSET is kind or (obj is None and kind is NONE):
            return []
        if SCALARS.get(type(obj)) is not kind or (kind is INT and not -(2**63) <= obj < 2**63):
            raise TypeMismatch
        return [
            self.words.number(obj)
            if kind is WORD
            else float_bits(obj)
            if kind is FLOAT
            else int(obj)
        ]

    def _box(self, obj: object, box: Box) -> None:
        items, data = items_of(obj), len(self.slots) + HEADER
        end = data + len(items) * (box.item.width if box.item else 0)
        self.slots += [len(items), data, end, data, 0, *[0] * (end - data)]
        self.put(data, [slot for item in items for slot in self.encode(item, box.item)])

    def _instance(self, obj: object, kind: Instance) -> None:
        start, given = len(self.slots), fields_of(obj)
        self.slots += [0] * (1 + sum(field.width for field in kind.fields.values()))
        at = start + 1
        for n, (name, field) in enumerate(kind.fields.items()):
            if name in given:
                self.slots[start] |= 1 << n
                self.put(at, self.encode(given[name], field))
            at += field.width


def container_class(obj: object, kind: Box | Instance) -> type | None:
    """The type's own class if it suits the object, and else None."""
    suits = (
        python_class(obj) is class_of(kind)
        or isinstance(obj, np.ndarray)
        and class_of(kind) is np.ndarray
    )
    return kind.cls if suits else None


@dataclass(frozen=True)
class Input:
    """Rows of one type at a fixed address. `rows` gets them from what the program is given."""

    rows: Callable[[Any], Sequence[Any]]
    type: Type
    address: int
    room: int


@dataclass(frozen=True)
class HostCall:
    """A pure function of a few scalars, which gets the program's input first."""

    function: Callable[..., Any]
    takes: tuple[Type, ...]
    gives: Type


def answerer(questions: Sequence[HostCall], words: WordTable, given: object) -> Any:
    """The callback of `@ask`. It marks the line as answered only if all goes well."""

    def answer(number: int, address: int) -> None:
        question, line = questions[number - 1], record_at(CachedAnswer, address)
        with suppress(Exception):
            args = [words.read(kind, line.arguments[n]) for n, kind in enumerate(question.takes)]
            line.answer = Image(words, 0).encode(question.function(given, *args), question.gives)[0]
            line.question = number

    return Callback(answer)
