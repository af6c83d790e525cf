"""Addressed randomness, in plain Python. This file defines the streams; kernels must agree with it.

The generator is SplitMix64 (Steele, Lea and Flood, 2014), whose n-th output is a function of n.
Every word has an address (cell, trial, use, position), so no trial depends on another. Bounded
draws are Lemire's (2019), and shuffles take several from one word (Brackett-Rozinsky and Lemire,
2024). Both reject, so neither is biased.
"""

import math
from typing import Any

GAMMA = 0x9E3779B97F4A7C15
MIX1, MIX2 = 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
MASK = 2**64 - 1

# Each use has its own 2**48 positions in a trial's stream. Every digest rests on these numbers.
JOKERS = 0
DEAL = 1
WORDS = 2
COINS = 3
DICE = 4
PLAYERS = 5
USE_SHIFT = 48
SMALL_DIE = 1024  # up to this many sides, a die takes 16 bits
CHANCE_BITS = 53


def mix(z: int) -> int:
    z &= MASK
    z = ((z ^ (z >> 30)) * MIX1) & MASK
    z = ((z ^ (z >> 27)) * MIX2) & MASK
    return z ^ (z >> 31)


def aside(key: int, position: int) -> int:
    """32 bits for a searching player. They tell nothing of the trial's own cards and dice."""
    return mix(key + ((PLAYERS << USE_SHIFT) + position + 1) * GAMMA) >> 32


def blend(so_far: int, number: int) -> int:
    """A hash of a sequence of numbers, in 63 bits. It is the same where numbers wrap round."""
    product = (so_far * 0x1E3779B97F4A7C15 + number + 1) * 0x3F58476D1CE4E5B9 & 0x7FFFFFFFFFFFFFFF
    return product ^ product >> 32


def swaps_per_word(cards: int) -> int:
    """How many swaps one word pays for while `cards` are left to shuffle."""
    return min(9 if cards <= 64 else 5, cards - 1)


def swap_range(cards: int) -> int:
    """The number of ways in which those swaps can fall."""
    return math.perm(cards, swaps_per_word(cards))


def threshold(probability: float) -> int:
    """An event has this probability when CHANCE_BITS random bits are below the threshold."""
    return int(probability * 2**CHANCE_BITS)


class Stream:
    """All the randomness of one trial."""

    def __init__(self, cell_key: tuple[int, int], trial: int) -> None:
        self.key = mix(cell_key[0] + (trial + 1) * GAMMA) ^ cell_key[1]
        self.used = [0] * 5

    def word(self, use: int, position: int) -> int:
        return mix(self.key + ((use << USE_SHIFT) + position + 1) * GAMMA)

    def bits(self, use: int, width: int = 64) -> int:
        """The next `width` bits of a use, from the low end of its words."""
        position, part = divmod(self.used[use], 64 // width)
        self.used[use] += 1
        return (self.word(use, position) >> (part * width)) & (2**width - 1)

    def fair_word(self, use: int, ways: int) -> int:
        """The next word that gives every one of `ways` results the same chance."""
        while True:
            word = self.bits(use)
            if (word * ways) & MASK >= 2**64 % ways:
                return word

    def coin(self) -> bool:
        return bool(self.bits(COINS, 1))

    def chance(self, probability: float, use: int = WORDS) -> bool:
        return self.bits(use) >> (64 - CHANCE_BITS) < threshold(probability)

    def below(self, n: int) -> int:
        """A number from 0 to n - 1. A rejected die moves no later die: it is redrawn elsewhere."""
        if n <= SMALL_DIE:
            product = self.bits(DICE, 16) * n
            if product & 0xFFFF >= 2**16 % n:
                return product >> 16
        return (self.fair_word(WORDS, n) * n) >> 64

    def shuffle(self, cards: Any, use: int = WORDS) -> None:
        """Fisher and Yates's shuffle. After the deal, two cards take just a coin."""
        n = len(cards)
        if n == 2 and use != DEAL:
            if self.coin():
                cards.reverse()
            return
        while n > 1:
            word = self.fair_word(use, swap_range(n))
            for _ in range(swaps_per_word(n)):
                other, word = divmod(word * n, 2**64)
                n -= 1
                cards[n], cards[other] = cards[other], cards[n]

    @property
    def drawn_since_deal(self) -> int:
        return self.used[WORDS] + self.used[COINS] + self.used[DICE]
