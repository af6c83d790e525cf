"""The London mulligan, with a deck list as a dictionary."""

import random
from collections import Counter

from cardlab.kit import Count, Whole, YesNo

OPTIONS = {"lands": Whole(24, 10, 40)}
OUTCOMES = {"mulligans": Count("mulligans"), "on_curve": YesNo("three lands on turn three")}


def build(decklist):
    deck = []
    for card, copies in decklist.items():
        deck += [card] * copies
    return deck


def play(table, rules, out):
    decklist = {"Land": rules.lands, "1 CMC": 8, "2 CMC": 12, "Other": 40 - rules.lands}
    for size in [7, 6, 5, 4]:
        deck = build(decklist)
        random.shuffle(deck)
        hand = Counter({name: 0 for name in decklist.keys()})
        for _ in range(7):
            hand[deck.pop(0)] += 1
        if 2 <= hand["Land"] <= 5 or size == 4:
            break
        out.mulligans += 1
    for _ in range(7 - size):
        worst = "Land" if hand["Land"] > 3 else max((c for c in hand if c != "Land"), key=hand.get)
        hand[worst] -= 1
    for turn in range(2, 4):
        hand[deck.pop(0)] += 1
        print(f"Turn {turn}: {dict(hand)}")
    out.on_curve = hand["Land"] >= 3
