"""The streams of `sims/streams.py`, compiled. Counters go in and come back as plain values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder
from numba import types
from numba.extending import intrinsic

from cardlab.sims.compiler.runtime.jit import inline, part
from cardlab.sims.engine import streams
from cardlab.sims.engine.streams import WORDS
from cardlab.sims.sampling.native.memory import Pointer

if TYPE_CHECKING:
    from numba.core.base import BaseContext
    from numba.core.typing import Signature

    from cardlab.sims.sampling.native.memory import Typed

u64 = np.uint64
GAMMA, MIX1, MIX2 = u64(streams.GAMMA), u64(streams.MIX1), u64(streams.MIX2)
RING = 1024  # a pile's storage: the power of two above the largest deck
RANGES = np.array([streams.swap_range(max(n, 1)) for n in range(RING + 1)], u64)
REJECTS = np.array([2**64 % int(ways) for ways in RANGES], u64)


@intrinsic
def high(context: BaseContext, a: types.Type, b: types.Type) -> Typed:
    """The upper 64 bits of a product."""

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.int64(types.uint64, types.uint64), emit


@inline
def mix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> u64(30))) * MIX1
    z = (z ^ (z >> u64(27))) * MIX2
    return z ^ (z >> u64(31))


@inline
def trial_key(key0: np.uint64, key1: np.uint64, trial: int) -> np.uint64:
    return mix(key0 + u64(trial + 1) * GAMMA) ^ key1


@inline
def address(use: int, position: int) -> np.uint64:
    return u64((use << streams.USE_SHIFT) + position + 1) * GAMMA


@inline
def word(key: np.uint64, use: int, position: int) -> np.uint64:
    return mix(key + address(use, position))


@inline
def happens(bits: np.uint64, threshold: int) -> Any:
    return np.int64(bits >> u64(64 - streams.CHANCE_BITS)) < threshold


@part
def below_from_words(key: np.uint64, used: int, n: int) -> tuple[int, int]:
    """A number below n, and the new count of words used."""
    while True:
        bits = word(key, WORDS, used)
        used += 1
        if bits * u64(n) >= (u64(0) - u64(n)) % u64(n):
            return high(bits, n), used


@inline
def shuffle_word(key: np.uint64, use: int, used: int, n: int) -> tuple[Any, int]:
    """The word for the next swaps among n cards, and the new count of words used."""
    while True:
        bits = word(key, use, used)
        used += 1
        if bits * RANGES[u64(n)] >= REJECTS[u64(n)]:
            return bits, used


@inline
def shuffle(
    key: np.uint64, use: int, used: int, cards: Pointer, n: int, top: int, wrap: int
) -> int:
    """Shuffle n cards from `top` on, in a ring of `wrap` + 1. Return the count of words used."""
    while n > 1:
        bits, used = shuffle_word(key, use, used, n)
        stop = max(n - (9 if n <= 64 else 5), 1)
        while n > stop:
            other = high(bits, n)
            bits *= u64(n)
            n -= 1
            a, b = (top + n) & wrap, (top + other) & wrap
            cards[a], cards[b] = cards[b], cards[a]
    return used
