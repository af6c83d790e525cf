"""Packs until a set is complete, with a pool that is built on first use and a cached price."""

import functools
import random
from dataclasses import dataclass

from cardlab.kit import Amount, Count

OUTCOMES = {"packs": Count("packs opened"), "spent": Amount("money spent")}
ODDS = {"common": 70, "rare": 25, "epic": 5}
SIZES = {"common": 12, "rare": 6, "epic": 2}
_pool = None


@dataclass(frozen=True)
class Card:
    rarity: str
    number: int


def pool():
    global _pool
    if _pool is None:
        _pool = {r: [Card(r, n) for n in range(size)] for r, size in SIZES.items()}
    return _pool


@functools.lru_cache(maxsize=None)
def price(packs):
    return round(packs * 1.49 * (0.9 if packs >= 10 else 1), 2)


def play(table, rules, out):
    rng = random.Random()
    owned = set()
    while len(owned) < sum(SIZES.values()):
        out.packs += 1
        for rarity in rng.choices(list(ODDS), weights=list(ODDS.values()), k=5):
            owned.add(rng.choice(pool()[rarity]))
    out.spent = price(out.packs)
