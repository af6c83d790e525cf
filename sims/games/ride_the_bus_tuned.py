"""Ride the Bus, 32 trials in step, with the same outcomes as `ride_the_bus.py` trial for trial.

The rules pick the u-th unseen card of a deck sorted by draws. So all that a trial needs is,
for each number of draws, how many unseen cards draw at least that many.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from cardlab.sims import streams
from cardlab.sims.cell import Cell
from cardlab.sims.native import draws, simd
from cardlab.sims.native.draws import DICE, GAMMA, JOKERS
from cardlab.sims.native.jit import inline, kernel, part
from cardlab.sims.native.memory import stack, start
from cardlab.sims.native.simd import Vector, lowest, number, store, where

LANES = 32
MAX_LEVELS = 64
STEPS = np.arange(LANES, dtype=np.uint64)

load_words, load_small = simd.loader(Vector(64, LANES)), simd.loader(Vector(16, LANES))
small, wide = simd.converter(Vector(16, LANES)), simd.converter(Vector(32, LANES))
quarter0, quarter1, quarter2, quarter3 = (simd.picker(16, range(n, 4 * LANES, 4)) for n in range(4))
new_words, new_small = stack(types.uint64, 2 * LANES), stack(types.uint16, (MAX_LEVELS + 3) * LANES)
new_column = stack(types.int32, LANES)
PICKS, LOWS, LEFT = (LANES * (MAX_LEVELS + n) for n in range(3))


@part
def redraw(doubtful: int, scratch: Any, keys: Any) -> None:
    """Replace the dice that fairness rejects. After the keys come the counts of words used."""
    while doubtful:
        lane = lowest(doubtful)
        doubtful &= doubtful - 1
        left = np.int64(scratch[LEFT + lane])
        if scratch[LOWS + lane] < 0x10000 % left:
            used = np.int64(keys[LANES + lane])
            scratch[PICKS + lane], keys[LANES + lane] = draws.below_from_words(
                keys[lane], used, left
            )


@inline
def turn(
    bits: Any, step: int, dealt: Any, turned: Any, size: Any, rises: Any, scratch: Any, keys: Any
) -> Any:
    """Turn one card in every trial that still goes on."""
    going, left = (dealt > step) & (dealt < size), size - step
    pick, low = small((wide(bits) * wide(left)) >> 16), bits * left
    doubtful = number((low < left) & going)
    if doubtful:
        store(scratch, PICKS, pick)
        store(scratch, LOWS, low)
        store(scratch, LEFT, left)
        redraw(doubtful, scratch, keys)
        pick = load_small(scratch, PICKS)
    more = dealt
    for level in range(len(rises)):
        unseen = load_small(scratch, level * LANES)
        among = pick < unseen
        store(scratch, level * LANES, where(among, unseen - 1, unseen))
        more = where(among, more + rises[level], more)
    return where(going, more, dealt), where(going, turned + 1, turned)


@inline
def write(rows: Any, column: int, at: int, values: Any) -> None:
    if at + LANES <= rows.shape[1]:
        store(start(rows), column * rows.shape[1] + at, wide(values))
    else:
        last = new_column()
        store(last, 0, wide(values))
        for lane in range(rows.shape[1] - at):
            rows[column, at + lane] = last[lane]


def play_range(key: Any, first: int, setup: Any, rises: Any, counts: Any, rows: Any) -> None:
    opening, plain, jokers, threshold = setup[0], setup[1], setup[2], setup[3]
    scratch, keys, steps = new_small(), new_words(), load_words(start(STEPS), 0)
    for at in range(0, rows.shape[1], LANES):
        trial_keys = simd.mix((steps + (first + at + 1)) * GAMMA + key[0]) ^ key[1]
        store(keys, 0, trial_keys)
        store(keys, LANES, steps * 0)
        coin = simd.mix(trial_keys + draws.address(JOKERS, 0)) >> (64 - streams.CHANCE_BITS)
        with_jokers = coin < threshold
        size = where(with_jokers, small(plain + jokers), plain)
        for level in range(len(rises)):
            store(
                scratch,
                level * LANES,
                where(with_jokers, small(counts[1, level]), counts[0, level]),
            )
        dealt, turned, step = small(opening), small(0), 0
        while number((dealt > step) & (dealt < size)):
            bits = simd.mix(trial_keys + draws.address(DICE, step >> 2))
            dealt, turned = turn(
                quarter0(bits, bits), step, dealt, turned, size, rises, scratch, keys
            )
            dealt, turned = turn(
                quarter1(bits, bits), step + 1, dealt, turned, size, rises, scratch, keys
            )
            dealt, turned = turn(
                quarter2(bits, bits), step + 2, dealt, turned, size, rises, scratch, keys
            )
            dealt, turned = turn(
                quarter3(bits, bits), step + 3, dealt, turned, size, rises, scratch, keys
            )
            step += 4
        write(rows, 0, at, small(0))
        write(rows, 1, at, where(dealt < size, dealt, size))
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
