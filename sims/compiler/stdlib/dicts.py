"""Dicts: pairs of key and value in the order of their coming.

All dicts share one hash table of hints: where each key was last found. A wrong hint costs a search
from the start, so the table needs no upkeep, and is no part of a game's state. The extra number
of the box counts its changes, since Python refuses a loop over a dict that changes.
"""

import collections
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

from cardlab.sims.compiler.stdlib.primitives import (
    NOT_GIVEN,
    T,
    at,
    extra,
    factory_of,
    hashable,
    hint,
    is_below,
    matches,
    new,
    new_with_factory,
    push,
    put,
    raises_as_python,
    replaces,
    set_extra,
    set_hint,
    shrink,
    size,
)
from cardlab.sims.compiler.stdlib.sequences import in_turn, push_all, remove_at

KEYS, VALUES, ITEMS = type({}.keys()), type({}.values()), type({}.items())


def find(box: object, key: object) -> int:
    hashable(key)
    guess = hint(key)
    if is_below(guess, size(box)) and matches(at(box, guess)[0], key):
        return guess
    n = 0
    while n < size(box):
        if matches(at(box, n)[0], key):
            set_hint(key, n)
            return n
        n += 1
    return -1


def add(box: object, key: object, value: object) -> None:
    push(box, (key, value))
    set_extra(box, extra(box) + 1)


def drop(box: object, n: int) -> tuple[object, object]:
    pair = at(box, n)
    remove_at(box, n)
    set_extra(box, extra(box) + 1)
    return pair


def pairs(box: object) -> Iterator[tuple[Any, Any]]:
    n, changes = 0, extra(box)
    while n < size(box):
        yield at(box, n)
        if extra(box) != changes:
            raise RuntimeError
        n += 1


class Keyed:
    def __len__(self) -> int:
        return size(self)

    def __iter__(self) -> Iterator[object]:
        for key, _ in pairs(self):
            yield key

    def __contains__(self, key: object) -> bool:
        return find(self, key) >= 0

    def copy(self) -> Self:
        return push_all(new(self), pairs(self))


class Keys(NamedTuple):
    box: Any

    def __len__(self) -> int:
        return size(self.box)

    def __iter__(self) -> Iterator[object]:
        return iter(self.box)

    def __eq__(self, other: object) -> bool:
        return set(self) == (set(other) if isinstance(other, KEYS) else other)

    def __and__(self, other: Iterable[object]) -> set[object]:
        return set(self) & set(other)

    def __or__(self, other: Iterable[object]) -> Any:
        return set(self) | set(other)

    def __sub__(self, other: Iterable[object]) -> set[object]:
        return set(self) - set(other)


class Values(NamedTuple):
    box: Any

    def __len__(self) -> int:
        return size(self.box)

    def __iter__(self) -> Iterator[object]:
        for _, value in pairs(self.box):
            yield value

    def __eq__(self, other: object) -> bool:
        raise TypeError


class Items(NamedTuple):
    box: Any

    def __len__(self) -> int:
        return size(self.box)

    def __iter__(self) -> Iterator[object]:
        return pairs(self.box)

    def __eq__(self, other: object) -> bool:
        raise TypeError


Keys.STANDS_FOR, Values.STANDS_FOR, Items.STANDS_FOR = KEYS, VALUES, ITEMS  # type: ignore[attr-defined]


class Places(NamedTuple):
    """A dict or a view of one, read by position while no key comes or goes."""

    box: Any
    view: Any
    changes: int

    def __len__(self) -> int:
        if extra(self.box) != self.changes:
            raise RuntimeError
        return size(self.box)

    def __getitem__(self, n: Any) -> Any:
        pair = at(self.box, n)
        if isinstance(self.view, ITEMS):
            return pair
        return pair[1] if isinstance(self.view, VALUES) else pair[0]

    def __iter__(self) -> Iterator[object]:
        return in_turn(self)


def places_of(view: Any) -> Places:
    box = view if isinstance(view, dict) else view.box
    return Places(box, view, extra(box))


class Dict(Keyed):
    STANDS_FOR: Any = dict

    @raises_as_python
    def __getitem__(self, key: object) -> Any:
        n = find(self, key)
        return at(self, n)[1] if n >= 0 else self._missing(key)

    def _missing(self, key: object) -> object:
        raise KeyError

    def __setitem__(self, key: object, value: object) -> None:
        n = find(self, key)
        if n < 0:
            add(self, key, value)
        else:
            put(self, n, (at(self, n)[0], value))

    def __delitem__(self, key: object) -> None:
        self.pop(key)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, dict):
            return NotImplemented
        return size(self) == size(other) and all(
            k in other and matches(v, other[k]) for k, v in pairs(self)
        )

    def __or__(self, other: Iterable[object]) -> Any:
        made = dict(self) if isinstance(self, collections.Counter) else self.copy()
        return made.__ior__(other) if type(other) is dict else NotImplemented

    def __ior__(self, other: object) -> Self:
        self.update(other)
        return self

    def get(self, key: object, default: object = None) -> object:
        n = find(self, key)
        return at(self, n)[1] if n >= 0 else default

    def setdefault(self, key: object, default: object = None) -> object:
        n = find(self, key)
        if n >= 0:
            return at(self, n)[1]
        add(self, key, default)
        return default

    @raises_as_python
    def pop(self, key: object, default: object = NOT_GIVEN) -> object:
        n = find(self, key)
        if n >= 0:
            return drop(self, n)[1]
        if default is NOT_GIVEN:
            raise KeyError
        return default

    def popitem(self) -> tuple[object, object]:
        if not size(self):
            raise KeyError
        return drop(self, size(self) - 1)

    def update(self, items: Iterable[tuple[object, object]] = (), /, **named: object) -> None:
        for key, value in pairs(items) if isinstance(items, dict) else items:
            self[key] = value
        for key, value in named.items():
            self[key] = value

    def clear(self) -> None:
        shrink(self, 0)
        set_extra(self, extra(self) + 1)

    def keys(self) -> Keys:
        return Keys(self)

    def values(self) -> Values:
        return Values(self)

    def items(self) -> Items:
        return Items(self)


class DefaultDict(Dict):
    STANDS_FOR = collections.defaultdict

    def _missing(self, key: object) -> object:
        self[key] = value = factory_of(self)()
        return value


@replaces(dict)
def dict_(items: Iterable[tuple[object, object]] = (), /, **named: object) -> Dict:
    made = new(Dict)
    made.update(items)
    made.update(named.items())
    return made


@replaces(dict.fromkeys)
def from_keys(keys: Iterable[T], value: object = None) -> dict[T, object]:
    return {key: value for key in keys}


@replaces(collections.defaultdict)
def default_dict(
    factory: Callable[[], object], items: Iterable[tuple[object, object]] = ()
) -> DefaultDict:
    made = new_with_factory(DefaultDict, factory)
    made.update(items)
    return made
