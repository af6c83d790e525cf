"""The parts of `functools`, `operator`, `copy`, `bisect`, `heapq` and `statistics` that games use."""

import bisect
import collections
import copy
import functools
import heapq
import operator
import statistics
import typing
from collections.abc import Callable, Iterable
from typing import Any

from cardlab.sims.compiler.stdlib.primitives import (
    NOT_GIVEN,
    Operation,
    T,
    copy_of_object,
    extra,
    is_users_class,
    is_users_object,
    new,
    number_of,
    push,
    replaces,
    set_extra,
    tuple_of,
    unsupported,
)
from cardlab.sims.compiler.stdlib.sets import unordered


@replaces(functools.reduce)
def reduce(function: Operation, items: Iterable[object], start: object = NOT_GIVEN) -> object:
    started = start is not NOT_GIVEN
    if started:
        so_far = start
    for item in items:
        so_far, started = function(so_far, item) if started else item, True
    if not started:
        raise TypeError
    return so_far


@replaces(functools.partial)
def partial(
    function: Callable[..., object], /, *first: object, **named: object
) -> Callable[..., object]:
    return lambda *rest, **more: function(*first, *rest, **named, **more)


@replaces(operator.itemgetter)
def itemgetter(*keys: object) -> Callable[[Any], object]:
    return lambda x: x[keys[0]] if len(keys) == 1 else tuple_of(len(keys), lambda n: x[keys[n]])


@replaces(operator.attrgetter)
def attrgetter(*names: object) -> Callable[[Any], object]:
    return lambda x: (
        getattr(x, names[0])
        if len(names) == 1
        else tuple_of(len(names), lambda n: getattr(x, names[n]))
    )


@replaces(operator.not_)
def not_(value: object) -> bool:
    return not value


@replaces(operator.ne)
def differ(a: object, b: object) -> bool:
    return a != b


@replaces(typing.cast)
def cast(kind: object, value: object) -> object:
    return value


# Copies


def _refuse_a_subclass(value: object) -> None:
    if isinstance(value, list | dict) and is_users_class(type(value)):
        unsupported("a copy of your own kind of list or dict", "Make a new one from its items.")


@replaces(copy.copy)
def copy_(value: object) -> object:
    _refuse_a_subclass(value)
    if isinstance(value, list | dict | set | collections.deque):
        return value.copy()
    return (
        copy_of_object(value, lambda field: field) if is_users_object(value) else _unchanging(value)
    )


@replaces(copy.deepcopy)
def deepcopy(value: object) -> object:
    return _deep(value, [])


def _deep(value: object, met: list[int]) -> object:
    _refuse_a_subclass(value)
    if type(value) is tuple:
        return tuple_of(len(value), lambda n: _deep(value[n], met))
    if isinstance(value, tuple):
        return type(value)(*tuple_of(len(value), lambda n: _deep(value[n], met)))
    if not (isinstance(value, list | dict | set | collections.deque) or is_users_object(value)):
        return _unchanging(value)
    if number_of(value) in met:
        raise RuntimeError  # Python's copy would share this part too
    met.append(number_of(value))
    if is_users_object(value):
        return copy_of_object(value, lambda field: _deep(field, met))
    made = new(value)
    set_extra(made, extra(value))
    if isinstance(value, dict):
        for key, item in value.items():
            push(made, (_deep(key, met), _deep(item, met)))
    else:
        for item in unordered(value):
            push(made, (_deep(item, met), None) if isinstance(value, set) else _deep(item, met))
    return made


def _unchanging(value: object) -> object:
    if hasattr(value, "__iter__") and not isinstance(value, str | tuple | frozenset | range):
        unsupported("a copy of this", "For a pile write `list(pile)`, and for an array `.copy()`.")
    return value


# Sorted lists and heaps


@replaces(bisect.bisect_left)
def bisect_left(a: list[Any], x: object) -> int:
    return _first_where(len(a), lambda n: not a[n] < x)


@replaces(bisect.bisect_right)
def bisect_right(a: list[Any], x: object) -> int:
    return _first_where(len(a), lambda n: x < a[n])


def _first_where(high: int, test: Callable[[int], bool]) -> int:
    low = 0
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if test(middle) else (middle + 1, high)
    return low


@replaces(bisect.insort_right)
def insort(a: list[Any], x: object) -> None:
    a.insert(bisect_right(a, x), x)


@replaces(heapq.heappush)
def heappush(heap: list[Any], item: object) -> None:
    heap.append(item)
    _rise(heap, len(heap) - 1, 0)


@replaces(heapq.heappop)
def heappop(heap: list[Any]) -> object:
    least, heap[0] = heap[0], heap[-1]
    heap.pop()
    _sink(heap, 0)
    return least


@replaces(heapq.heapify)
def heapify(heap: object) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, top)


def _rise(heap: list[Any], place: int, top: int) -> None:
    while top < place < len(heap) and heap[place] < heap[above := (place - 1) // 2]:
        heap[place], heap[above] = heap[above], heap[place]
        place = above


def _sink(heap: list[Any], top: int) -> None:
    """Down to a leaf and then up again, since that leaves equal items where Python does."""
    place = top
    while (below := 2 * place + 1) < len(heap):
        below += below + 1 < len(heap) and not heap[below] < heap[below + 1]
        heap[place], heap[below] = heap[below], heap[place]
        place = below
    _rise(heap, place, top)


@replaces(heapq.nsmallest)
def nsmallest(n: int, iterable: object, key: object = None) -> list[object]:
    return _leading(n, sorted(iterable, key=key))


@replaces(heapq.nlargest)
def nlargest(n: int, iterable: object, key: object = None) -> list[object]:
    return _leading(n, sorted(iterable, key=key, reverse=True))


def _leading(n: int, items: list[T]) -> list[T]:
    if n <= 0:
        raise RuntimeError  # Python would not have read the items
    return items[:n]


# Averages


@replaces(statistics.mean)
def mean(data: object) -> float:
    """Whole where it can be, as Python's is."""
    total, count = _total_of_wholes(data)
    return total // count if total % count == 0 else total / count


@replaces(statistics.fmean)
def fmean(data: object) -> float:
    total, count = _total_of_wholes(data)
    return total / count


def _total_of_wholes(data: object) -> tuple[int, int]:
    total = count = 0
    for item in unordered(data):
        total, count = total + _small_whole(item), count + 1
    return total, count


def _small_whole(item: Any) -> int:
    if type(item) is not int:
        unsupported("the mean of what is not a whole number", "Write `sum(items) / len(items)`.")
    if abs(item) > 2**31:
        raise OverflowError
    return item


@replaces(statistics.median)
def median(data: object) -> float:
    items = sorted(data)
    half = len(items) // 2
    return items[half] if len(items) % 2 else operator.add(items[half - 1], items[half]) / 2
