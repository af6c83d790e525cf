"""Ride the Bus, 16 trials in step, with the same outcomes as `ride_the_bus.py` trial for trial.

The rules pick the u-th unseen card of a deck sorted by draws. So all that a trial needs is,
for each number of draws, how many unseen cards draw at least that many. The picks do not depend
on the game, so the four that one word pays for are made together.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from cardlab.sims.compiler.runtime.jit import inline, kernel, part
from cardlab.sims.engine import streams
from cardlab.sims.engine.streams import DICE, JOKERS
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.native import draws, simd
from cardlab.sims.sampling.native.draws import GAMMA
from cardlab.sims.sampling.native.memory import Pointer, stack, start
from cardlab.sims.sampling.native.simd import Lanes, Vector, less, number, store, where

LANES = 16
MAX_LEVELS = 64
# Each trial's place among the 64-bit lanes. In this order its four dice reach the 16-bit lanes by
# shuffles that stay within 128 bits, which are the cheap ones.
PLACES = [n // 16 * 16 + n % 8 // 2 * 4 + n % 16 // 8 * 2 + n % 2 for n in range(LANES)]
STEPS = np.argsort(PLACES).astype(np.uint64) * GAMMA
PLACE_OF = np.array(PLACES)

load_words, load_small = simd.loader(Vector(64, LANES)), simd.loader(Vector(16, LANES))
small, wide = simd.converter(Vector(16, LANES)), simd.converter(Vector(32, LANES))
die0, die1, die2, die3 = (simd.picker(16, [4 * at + n for at in PLACES]) for n in range(4))
new_words, new_small = stack(types.uint64, 2 * LANES), stack(types.uint16, (MAX_LEVELS + 9) * LANES)
new_column = stack(types.int32, LANES)
PICKS, LOWS, SIZES = (LANES * (MAX_LEVELS + n) for n in (0, 4, 8))


@part
def redraw(doubtful: int, step: int, scratch: Pointer, keys: Pointer) -> None:
    """Replace the dice that fairness rejects. After the keys come the counts of words used."""
    while doubtful:
        lane = simd.lowest(doubtful)
        doubtful &= doubtful - 1
        for die in range(4):
            left, at = np.int64(scratch[SIZES + lane]) - step - die, die * LANES + lane
            if left > 0 and scratch[LOWS + at] < left and scratch[LOWS + at] < 0x10000 % left:
                key, used = keys[PLACE_OF[lane]], np.int64(keys[LANES + lane])
                scratch[PICKS + at], keys[LANES + lane] = draws.below_from_words(key, used, left)


@inline
def throw(bits: Lanes, left: Lanes, die: int, scratch: Pointer) -> Any:
    """Notes the pick, and returns the low half of the product, which says whether it is fair."""
    store(scratch, PICKS + die * LANES, small((wide(bits) * wide(left)) >> 16))
    store(scratch, LOWS + die * LANES, bits * left)
    return bits * left


@inline
def smaller(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, b)


@inline
def pick_four(step: int, size: Lanes, scratch: Pointer, keys: Pointer) -> None:
    bits, left = simd.mix(load_words(keys, 0) + draws.address(DICE, step >> 2)), size - step
    low = smaller(
        throw(die0(bits, bits), left, 0, scratch), throw(die1(bits, bits), left - 1, 1, scratch)
    )
    low = smaller(low, throw(die2(bits, bits), left - 2, 2, scratch))
    low = smaller(low, throw(die3(bits, bits), left - 3, 3, scratch))
    doubtful = number(low < left)
    if doubtful:
        redraw(doubtful, step, scratch, keys)


@inline
def meet(die: int, scratch: Pointer, unseen: Lanes, more: Lanes, rise: Lanes) -> Any:
    """If the picked card is among this level's unseen ones, it draws `rise` more."""
    among = less(load_small(scratch, PICKS + die * LANES), unseen)
    return unseen + among, more + (among & rise)


@inline
def turn(more: Lanes, dealt: Lanes, turned: Lanes, size: Lanes) -> Any:
    """Turn one card in every trial that still goes on."""
    going = less(turned, dealt) & less(dealt, size)
    return dealt + (more & going), turned - going


@inline
def turn_four(dealt: Lanes, turned: Lanes, size: Lanes, rises: np.ndarray, scratch: Pointer) -> Any:
    first = second = third = fourth = small(0)
    for level in range(len(rises)):
        unseen, rise = load_small(scratch, level * LANES), small(rises[level])
        unseen, first = meet(0, scratch, unseen, first, rise)
        unseen, second = meet(1, scratch, unseen, second, rise)
        unseen, third = meet(2, scratch, unseen, third, rise)
        unseen, fourth = meet(3, scratch, unseen, fourth, rise)
        store(scratch, level * LANES, unseen)
    dealt, turned = turn(first, dealt, turned, size)
    dealt, turned = turn(second, dealt, turned, size)
    dealt, turned = turn(third, dealt, turned, size)
    return turn(fourth, dealt, turned, size)


@inline
def write(rows: np.ndarray, column: int, at: int, values: Lanes) -> None:
    if at + LANES <= rows.shape[1]:
        store(start(rows), column * rows.shape[1] + at, wide(values))
    else:
        last = new_column()
        store(last, 0, wide(values))
        for lane in range(rows.shape[1] - at):
            rows[column, at + lane] = last[lane]


def play_range(
    key: np.ndarray,
    first: int,
    setup: np.ndarray,
    rises: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
) -> None:
    opening, plain, jokers, threshold = setup[0], setup[1], setup[2], setup[3]
    scratch, keys, steps = new_small(), new_words(), load_words(start(STEPS), 0)
    for at in range(0, rows.shape[1], LANES):
        trial_keys = simd.mix(steps + (np.uint64(first + at + 1) * GAMMA + key[0])) ^ key[1]
        store(keys, 0, trial_keys)
        store(keys, LANES, steps * 0)
        size = small(plain)
        if jokers:
            coin = simd.mix(trial_keys + draws.address(JOKERS, 0)) >> (64 - streams.CHANCE_BITS)
            extra = where(coin < threshold, steps * 0 + jokers, 0)
            size += die0(extra, extra)
        store(scratch, SIZES, size)
        for level in range(len(rises)):
            unseen = where(size > plain, small(counts[1, level]), counts[0, level])
            store(scratch, level * LANES, unseen)
        dealt, turned, step = small(opening), small(0), 0
        while number((turned < dealt) & (dealt < size)):
            pick_four(step, size, scratch, keys)
            dealt, turned = turn_four(dealt, turned, size, rises, scratch)
            step += 4
        write(rows, 0, at, small(0))
        write(rows, 1, at, smaller(dealt, size))
        write(rows, 2, at, turned)
        write(rows, 3, at, where(dealt < size, small(0), 1))
        write(rows, 4, at, size - plain)


_kernel = kernel(play_range)


def prepare(cell: Cell) -> Callable[[int, np.ndarray], None] | None:
    deck = cell.deck
    points = np.array([min(face.points(cell.rules.draws), len(deck)) for face in deck.faces])
    levels = np.unique(points[points > 0])
    if len(levels) > MAX_LEVELS:
        return None
    plain = deck.size_with(0)
    counts = np.array(
        [(cards[:, None] >= levels).sum(0) for cards in (points[:plain], points)], np.int64
    )
    threshold = streams.threshold(deck.joker_probability)
    setup = np.array([min(cell.rules.start, len(deck)), plain, deck.jokers, threshold], np.int64)
    key, rises = np.array(cell.stream_key, np.uint64), np.diff(levels, prepend=0).astype(np.int64)
    return lambda first, rows: _kernel(key, first, setup, rises, counts, rows)
