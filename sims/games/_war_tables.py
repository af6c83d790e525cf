"""The byte shuffles with which `war_tuned.py` puts won cards in order."""

import itertools
import math
from enum import IntEnum, auto
from functools import cache

import numpy as np


class Pickup(IntEnum):
    """The values of `game.pickup` that the tuned kernel plays."""

    SHUFFLED = auto()
    WINNER_FIRST = auto()
    P1_FIRST = auto()
    LAST_PLAYED_FIRST = auto()
    HIGH_FIRST = auto()


# For each set of eight pairs, the byte shuffle that packs those pairs to the front.
PACK = np.array(
    [
        ([b for n in range(8) if m >> n & 1 for b in (2 * n, 2 * n + 1)] + [0] * 16)[:16]
        for m in range(256)
    ],
    np.uint8,
).reshape(-1)


@cache
def pot_orders(pickup: int, laid: int) -> tuple[np.ndarray, list[int]]:
    """Byte shuffles that order the pot of a single war, from player 1's 8 bytes and player 2's.

    Fixed pickups have one for each winner. A shuffle's nine swaps come in three groups of three,
    with a table for each group; one word's digits choose from them just as they choose the swaps.
    """
    one, two = list(range(laid)), list(range(8, 8 + laid))
    orders, ways = [], [1, 1, 1]
    if pickup == Pickup.SHUFFLED:
        for group in range(3):
            sizes = range(2 * laid - 3 * group, 1, -1)[:3]
            ways[group] = math.prod(sizes)
            for others in itertools.product(*map(range, sizes)):
                orders.append(list(range(16)) if group else one + two)
                for n, other in zip(sizes, others, strict=True):
                    orders[-1][n - 1], orders[-1][other] = orders[-1][other], orders[-1][n - 1]
    else:
        for first, second in ((one, two), (one, two) if pickup == Pickup.P1_FIRST else (two, one)):
            mixed = [card for pair in zip(first[::-1], second[::-1], strict=True) for card in pair]
            orders.append(mixed if pickup == Pickup.LAST_PLAYED_FIRST else first + second)
    return np.array([(order + [0] * 16)[:16] for order in orders], np.uint8), ways
