"""Jacks or Better, with the 9/6 pay table: the best hold from one hand."""

from collections import Counter

HAND = ("10h", "Jh", "Qh", "Kh", "Ks")


def pay(hand):
    ranks = sorted(card.rank for card in hand)
    counts = sorted(Counter(ranks).values(), reverse=True)
    flush = all(card.suit == hand[0].suit for card in hand)
    broadway = ranks == [1, 10, 11, 12, 13]
    straight = counts[0] == 1 and (ranks[4] - ranks[0] == 4 or broadway)
    if straight and flush:
        return 800 if broadway else 50
    if counts[0] == 4:
        return 25
    if counts[0] == 3:
        return 9 if counts[1] == 2 else 3
    if flush or straight:
        return 6 if flush else 4
    if counts[0] == 2 and counts[1] == 2:
        return 2
    return int(any(ranks.count(rank) == 2 for rank in (1, 11, 12, 13)))


def play(table, rules, out):
    stock = table.deck()
    hand = [stock.pull(name) for name in HAND]
    hold = table.choose(0, range(32))
    kept = [card for n, card in enumerate(hand) if hold >> n & 1]
    table.score(0, pay(kept + list(stock.draw_set(5 - len(kept)))))
