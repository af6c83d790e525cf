"""Six games of tests/games/natural as stand-alone scripts. Each gives its game's first outcome."""

import random
from collections import Counter, deque

DECK = [(rank, suit) for suit in "cdhs" for rank in range(1, 14)]
FOREST = [None] * 24 + [1] * 12 + [2] * 10 + [3] * 8 + [5] * 6  # costs, and None for a land
SHAPES = {(4, 1): 7, (3, 2): 6, (3, 1, 1): 3, (2, 2, 1): 2, (2, 1, 1, 1): 1}


def shuffled(cards):
    cards = list(cards)
    random.shuffle(cards)
    return cards


def blackjack():
    def value(hand):
        total = sum(min(rank, 10) for rank, _ in hand)
        return total + 10 if total <= 11 and any(rank == 1 for rank, _ in hand) else total

    shoe = shuffled(DECK)
    me, dealer = [shoe.pop(), shoe.pop()], [shoe.pop(), shoe.pop()]
    if 21 in (value(me), value(dealer)):
        return 0 if value(me) == value(dealer) else 1.5 if value(me) == 21 else -1
    for hand in (me, dealer):
        while value(hand) < 17:
            hand.append(shoe.pop())
    a, b = value(me), value(dealer)
    return -1 if a > 21 else 1 if b > 21 else (a > b) - (a < b)


def eights():
    stock = shuffled(DECK)
    hands = [[stock.pop() for _ in range(5)] for _ in range(2)]
    (rank, suit), turns, passes = stock.pop(), 0, 0
    while passes < 2:
        hand = hands[turns % 2]
        turns += 1
        if legal := [card for card in hand if card[0] in (8, rank) or card[1] == suit]:
            rank, suit = card = random.choice(legal)
            hand.remove(card)
            if not hand:
                break
            if rank == 8:
                suit = Counter(card[1] for card in hand).most_common(1)[0][0]
            passes = 0
        elif stock:
            hand.append(stock.pop())
        else:
            passes += 1
    return turns


def lands():
    library = shuffled(FOREST)
    for taken in range(3):
        hand = library[:7]
        if 2 <= hand.count(None) <= 5 or taken == 2:
            break
        random.shuffle(library)
    hand = sorted(hand, key=lambda cost: cost or 0)[: 7 - taken] + library[7:9]
    return hand.count(None)


def poker():
    """The kind of hand, from 0 for a high card."""
    hand = shuffled(DECK)[:5]
    ranks = sorted(rank for rank, _ in hand)
    shape = tuple(sorted(Counter(ranks).values(), reverse=True))
    flush = len({suit for _, suit in hand}) == 1
    straight = ranks[4] - ranks[0] == 4 or ranks == [1, 10, 11, 12, 13]
    return SHAPES.get(shape) or (8 if flush and straight else 5 if flush else 4 * straight)


def war_for_several():
    cards = shuffled(rank for rank, _ in DECK)
    hands, pot, rounds = [deque(cards[seat::3]) for seat in range(3)], [], 0
    while len(fighting := [hand for hand in hands if hand]) > 1:
        rounds += 1
        while len(fighting) > 1:
            up = [hand.popleft() for hand in fighting]
            pot += up
            best = max(up)
            fighting = [hand for hand, rank in zip(fighting, up, strict=True) if rank == best]
            if len(fighting) > 1:
                pot += [hand.popleft() for hand in fighting if hand]
                fighting = [hand for hand in fighting if hand]
        if fighting:
            random.shuffle(pot)
            fighting[0].extend(pot)
            pot.clear()
    return rounds


def whist():
    cards = shuffled(DECK)
    trump, hands = cards[-1][1], [cards[seat::4] for seat in range(4)]
    lead = north_south = 0
    for _ in range(13):
        trick, led = [], None
        for turn in range(4):
            hand = hands[(lead + turn) % 4]
            rank, suit = card = random.choice([card for card in hand if card[1] == led] or hand)
            hand.remove(card)
            led = led or suit
            trick.append((suit == trump, suit == led, rank))
        lead = (lead + trick.index(max(trick))) % 4
        north_south += lead % 2 == 0
    return north_south


SCRIPTS = (blackjack, eights, lands, poker, war_for_several, whist)
