"""Pick a card and pass the rest. Each suit scores in its own way."""
import math
from collections import defaultdict
from cardlab.kit import Amount
OUTCOMES = {"spread": Amount(decimals=3)}
SCORING = {
    "spades": lambda ranks: len(ranks) * (len(ranks) + 1) // 2,
    "hearts": lambda ranks: 5 * (len(ranks) // 2),
    "clubs": max,
    "diamonds": lambda ranks: sum(ranks) / 4,
}

def points(cards):
    by_suit = defaultdict(list)
    for card in cards:
        by_suit[card.suit].append(card.rank)
    return sum(SCORING[suit](ranks) for suit, ranks in by_suit.items())

def play(table, rules, out):
    packs = [list(pack) for pack in table.deck().deal(4, 7)]
    picked = [[] for _ in packs]
    while packs[0]:
        for pack, mine in zip(packs, picked):
            best = max(range(len(pack)), key=lambda i: points(mine + [pack[i]]))
            mine.append(pack.pop(best))
        packs = packs[1:] + packs[:1]
    scores = [points(mine) for mine in picked]
    mean = sum(scores) / len(scores)
    out.spread = math.sqrt(sum((s - mean) ** 2 for s in scores) / len(scores))
