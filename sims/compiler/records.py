"""Records: memory that Python and compiled code share, declared once as a class.

    class Move(Record):
        seat: int
        chance: float
        cards: Array[int] = inline(5)

A field is one 64-bit word: a whole number, a fraction, a truth value, a member of an enum, or the
address of another record or array. A record or an array that is `inline` lies in the record itself.
Nothing checks an index or a null address, on either side.
"""

from __future__ import annotations

import ctypes
import struct
import typing
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np

T = TypeVar("T")
WORD_BYTES = 8


def float_bits(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0])


def bits_float(bits: int) -> float:
    return float(struct.unpack("d", struct.pack("q", bits))[0])


def move_words(to: int, source: int, count: int) -> None:
    """By their addresses. The two ranges may overlap."""
    ctypes.memmove(to, source, WORD_BYTES * count)


class Words(Protocol):
    def __getitem__(self, at: int, /) -> int: ...

    def __setitem__(self, at: int, word: int, /) -> None: ...


class Block:
    """Words at an address. It keeps alive its `owner`, and whatever Python has made it refer to."""

    def __init__(self, address: int, owner: object = None, words: Words | None = None) -> None:
        self.address, self.owner = address, owner
        self.words: Words = words or ctypes.cast(address, ctypes.POINTER(ctypes.c_int64))
        self.referred: dict[int, View] = {}


class View:
    """A place in a block. It is false where its address is null."""

    _block: Block
    _at: int

    @property
    def address(self) -> int:
        return self._block.address + WORD_BYTES * self._at

    def __bool__(self) -> bool:
        return self.address != 0


@dataclass(frozen=True)
class Field:
    """`offset` and `words` count words. An inline field is the thing, and any other its address."""

    kind: type
    offset: int = 0
    words: int = 1
    is_inline: bool = False

    def __get__(self, record: Record | None, owner: type) -> object:
        if record is None:
            return self
        place = (self.kind, record._block, record._at + self.offset)
        return view_of(*place) if self.is_inline else _read(*place)

    def __set__(self, record: Record, value: object) -> None:
        if self.is_inline:
            raise AttributeError("an inline field is changed by its parts")
        _write(self.kind, record._block, record._at + self.offset, value)


def inline(length: int = 1) -> Any:
    """A record, or an array of this length, that lies in the record. A last array may have 0."""
    return length


class Record(View):
    """In Python, calling the class gives a record of zeros, but for the fields that are named."""

    FIELDS: ClassVar[dict[str, Field]] = {}
    WORDS: ClassVar[int] = 0

    def __init_subclass__(cls) -> None:
        cls.FIELDS = dict(cls.FIELDS)
        hints = typing.get_type_hints(cls)
        for name in vars(cls).get("__annotations__", ()):
            kind, length = hints[name], vars(cls).get(name)
            words = 1 if length is None else length * words_of(item_of(kind) or kind)
            cls.FIELDS[name] = Field(kind, cls.WORDS, words, length is not None)
            setattr(cls, name, cls.FIELDS[name])
            cls.WORDS += words

    def __init__(self, **fields: object) -> None:
        memory = np.zeros(self.WORDS, np.int64)
        self._block, self._at = Block(memory.ctypes.data, memory), 0
        for name, value in fields.items():
            self.FIELDS[name].__set__(self, value)

    def keep(self, other: View) -> int:
        """In Python: the other's address, which stays good for as long as this record lives."""
        self._block.referred[~len(self._block.referred)] = other
        return other.address

    def copy_from(self, other: Self) -> None:
        move_words(self.address, other.address, self.WORDS)


class Array(View, Generic[T]):
    """Numbers or records, side by side. It does not know its length."""

    _item: type

    def __getitem__(self, index: int) -> T:
        if issubclass(self._item, Record):
            return typing.cast(T, view_of(self._item, self._block, self._place(index)))
        return typing.cast(T, _read(self._item, self._block, self._at + index))

    def __setitem__(self, index: int, value: T) -> None:
        _write(self._item, self._block, self._at + index, value)

    def _place(self, index: int) -> int:
        return self._at + index * words_of(self._item)

    def starting_at(self, index: int) -> Array[T]:
        return _array(self._item, self._block, self._place(index))

    def numpy(self, length: int) -> np.ndarray:
        """In Python: the same memory, with a column for each field of a record."""
        return np.asarray(_Exported(self, length * words_of(self._item))).view(dtype_of(self._item))


class _Exported:
    """For NumPy, which keeps this alive, and with it the memory."""

    def __init__(self, view: View, words: int) -> None:
        self.view = view
        self.__array_interface__ = {
            "shape": (words,),
            "typestr": "<i8",
            "data": (view.address, False),
        }


def allocate(item: type[T], length: int) -> Array[T]:
    """In Python, zeros. Compiled, it holds anything at first, and lasts until the program ends."""
    return array_over(item, np.zeros(max(1, length * words_of(item)), np.int64))


def record_at(kind: type[T], address: int) -> T:
    return view_of(kind, Block(address))


def array_over(item: type[T], memory: np.ndarray) -> Array[T]:
    return _array(item, Block(memory.ctypes.data, memory), 0)


def item_of(kind: object) -> type | None:
    """That of `Array[item]`."""
    return typing.get_args(kind)[0] if typing.get_origin(kind) is Array else None


def is_view(kind: type) -> bool:
    return item_of(kind) is not None or issubclass(kind, Record)


def words_of(item: type) -> int:
    return item.WORDS if issubclass(item, Record) else 1


@cache
def dtype_of(item: type) -> np.dtype:
    if not issubclass(item, Record):
        return np.dtype(np.float64 if item is float else np.int64)
    fields = item.FIELDS
    return np.dtype(
        {
            "names": list(fields),
            "formats": list(map(_dtype_of_field, fields.values())),
            "offsets": [WORD_BYTES * field.offset for field in fields.values()],
            "itemsize": WORD_BYTES * item.WORDS,
        }
    )


def _dtype_of_field(field: Field) -> np.dtype:
    if not field.is_inline:
        return np.dtype(np.float64 if field.kind is float else np.int64)
    item = item_of(field.kind) or field.kind
    return np.dtype((dtype_of(item), field.words // words_of(item)))


def view_of(kind: type[T], block: Block, at: int = 0) -> T:
    if item := item_of(kind):
        return typing.cast(T, _array(item, block, at))
    record = kind.__new__(kind)
    vars(record).update(_block=block, _at=at)
    return record


def _array(item: type[T], block: Block, at: int) -> Array[T]:
    array = Array.__new__(Array)
    array._item, array._block, array._at = item, block, at
    return array


@cache
def members_of(kind: type[Enum]) -> list[Enum]:
    """A member is stored as its place in this list."""
    return list(kind)


def _read(kind: type, block: Block, at: int) -> object:
    word = block.words[at]
    if kind is int:
        return word
    if kind is bool:
        return word != 0
    if kind is float:
        return bits_float(word)
    if not is_view(kind):
        return members_of(kind)[word]
    known = block.referred.get(at)
    return known if known and known.address == word else view_of(kind, Block(word, block))


def _write(kind: type, block: Block, at: int, value: Any) -> None:
    if kind is int or kind is bool:
        block.words[at] = int(value)
    elif kind is float:
        block.words[at] = float_bits(value)
    elif not is_view(kind):
        block.words[at] = members_of(kind).index(value)
    else:
        block.words[at], block.referred[at] = value.address, value
