"""Python's sets, `hash` and NumPy's numbers as a plain game gets them: the same in every process."""

import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from cardlab.sims.compiler.runtime.host import fields_of
from cardlab.sims.compiler.stdlib.primitives import word_number
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card


class SetOrder(threading.local):
    """Each use of a set's order is noted, so that the trial can be played the other way round."""

    def __init__(self) -> None:
        self.uses: dict[tuple[str, int], None] = {}
        self.backwards: set[tuple[str, int]] = set()


set_order = SetOrder()


def users_place() -> tuple[str, int]:
    """The file and line of the game that is being run."""
    frame: Any = sys._getframe(1)
    while frame and "__source__" not in frame.f_globals:
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)


def _sort_key(item: Any, depth: int = 4) -> Any:
    if isinstance(item, tuple | frozenset | list):
        keys = [_sort_key(part, depth) for part in _plainly(item)]
        return "tuple", sorted(keys) if isinstance(item, frozenset) else keys
    if isinstance(item, int | float):
        return "number", item
    for number in ("_index", "_number"):  # of a card, or of a pile
        if type(item).__module__.startswith("cardlab.") and hasattr(item, number):
            return type(item).__name__, getattr(item, number)
    if isinstance(item, str | bytes):
        return "text", item
    if isinstance(item, Enum | None):
        return type(item).__name__, getattr(item, "name", "")
    parts = sorted(fields_of(item).items()) if depth else []
    return type(item).__name__, [(name, _sort_key(part, depth - 1)) for name, part in parts]


def _plainly(items: Any) -> Iterator[Any]:
    """In Python's own order, which counts as no use."""
    base = getattr(items, "STANDS_FOR", None)
    return base.__iter__(items) if base in (set, frozenset) else iter(items)


def _in_order(items: Any) -> Iterator[Any]:
    place = users_place() if len(items) > 1 else ("", 0)
    if place[0]:
        set_order.uses[place] = None
    order = sorted(_plainly(items), key=_sort_key, reverse=place in set_order.backwards)
    for item in order:
        yield item
        if len(items) != len(order):
            raise RuntimeError("Set changed size during iteration")


class _StandsIn(type):
    def __instancecheck__(cls, value: object) -> bool:
        return (
            isinstance(value, cls.__mro__[1])
            if cls in OWN_SETS.values()
            else super().__instancecheck__(value)
        )


def _ordered(base: type) -> type:
    """The class with a known order. What Python's operators make of it is of that class again."""

    def keeping(method: Callable[..., object]) -> Callable[..., Any]:
        return lambda *args: own_set(method(*args))

    def pop(self: Any) -> Any:
        if not self:
            raise KeyError("pop from an empty set")
        self.remove(first := next(iter(self)))
        return first

    def text(self: Any) -> str:
        listed = "{" + ", ".join(map(repr, self)) + "}" if self else ""
        return listed if base is set and self else f"{base.__name__}({listed})"

    makers = "copy union intersection difference symmetric_difference".split()
    makers += [f"__{side}{name}__" for side in ("", "r") for name in ("and", "or", "sub", "xor")]
    methods: dict[str, Any] = {name: keeping(getattr(base, name)) for name in makers}
    methods |= {"STANDS_FOR": base, "__iter__": _in_order, "__repr__": text, "__slots__": ()}
    return _StandsIn(base.__name__, (base,), methods | ({"pop": pop} if base is set else {}))


OWN_SETS: dict[type, type] = {}
OWN_SETS |= {base: _ordered(base) for base in (set, frozenset)}


def own_set(value: object) -> Any:
    return OWN_SETS[type(value)](value) if type(value) in OWN_SETS else value


def unordered(items: object) -> Any:
    """For a use that the order cannot change, so that the trial need not be played again."""
    return list(_plainly(items)) if type(items) in OWN_SETS.values() else items


def stable_hash(value: object) -> int:
    """Python's own differs between processes for words, None and objects."""
    if isinstance(value, str | bytes | Enum | None):
        return hash(word_number(value if type(value) is str else repr(value)))
    if isinstance(value, tuple | frozenset):
        return hash(
            (tuple if isinstance(value, tuple) else frozenset)(map(stable_hash, _plainly(value)))
        )
    if isinstance(value, Card):
        return value._index
    if is_dataclass(value) and type(value).__hash__ not in (None, object.__hash__):
        return stable_hash(tuple(getattr(value, f.name) for f in fields(value) if f.compare))
    if type(value).__hash__ is object.__hash__:
        raise Mistake("the hash of this object is its address, which differs from run to run")
    return hash(value)
