"""Five-card hands by name, with a check for each kind. A pair is 42.26% of them."""

import itertools
import random
from collections import defaultdict
from enum import Enum

from cardlab.kit import Label, YesNo

KINDS = ["flush", "straight", "trips", "two_pair", "pair"]
OUTCOMES = {"best": Label(*KINDS, "nothing"), "pair": YesNo("one pair")}
ORDER = "23456789TJQKA"


class Suit(Enum):
    SPADES = "s"
    HEARTS = "h"
    DIAMONDS = "d"
    CLUBS = "c"


DECK = ["".join(pair) for pair in itertools.product(ORDER, [suit.value for suit in Suit])]


class PokerHand:
    def __init__(self, cards):
        self.cards = cards
        self.counts = defaultdict(int)
        for rank, suit in cards:
            self.counts[rank] += 1

    def has_pair(self):
        return 2 in self.counts.values()

    def has_two_pair(self):
        return list(self.counts.values()).count(2) == 2

    def has_trips(self):
        return max(self.counts.values()) >= 3

    def has_flush(self):
        return len(set(card[1] for card in self.cards)) == 1

    def has_straight(self):
        ranks = "".join(sorted(self.counts, key=ORDER.index))
        return len(ranks) == 5 and (ranks in ORDER or ranks == "2345A")

    def classify(self):
        for kind in KINDS:
            if getattr(self, f"has_{kind}")():
                return kind
        return "nothing"


def play(table, rules, out):
    out.best = PokerHand(random.sample(DECK, 5)).classify()
    out.pair = out.best == "pair"
