"""War, as a course on classes writes it."""

from random import shuffle

from cardlab.kit import Count, YesNo

OUTCOMES = {"rounds": Count("rounds"), "first": YesNo("the first player wins")}
SUITS = "H D S C".split()
RANKS = "2 3 4 5 6 7 8 9 10 J Q K A".split()


class Card:
    values = {rank: n for n, rank in enumerate(RANKS, 2)}

    def __init__(self, rank, suit):
        self.rank = rank
        self.suit = suit
        self.value = Card.values[rank]

    def __str__(self):
        return "{} of {}".format(self.rank, self.suit)

    def __gt__(self, other):
        return self.value > other.value


class Hand(list):
    def __init__(self, name, cards=()):
        list.__init__(self, cards)
        self.name = name

    def deal_one(self):
        return self.pop(0)

    def win(self, pot):
        shuffle(pot)
        self.extend(pot)

    def __str__(self):
        return "%s has %d cards" % (self.name, len(self))


def play(table, rules, out):
    cards = [Card(r, s) for s in SUITS for r in RANKS]
    shuffle(cards)
    one, two = Hand("One", cards[:26]), Hand("Two", cards[26:])
    pot = []
    while one and two:
        out.rounds += 1
        a, b = one.deal_one(), two.deal_one()
        pot += [a, b]
        if a > b:
            one.win(pot)
            pot = []
        elif b > a:
            two.win(pot)
            pot = []
        else:
            print("WAR!", one, two)
            for _ in range(min(3, len(one) - 1, len(two) - 1)):
                pot.extend([one.deal_one(), two.deal_one()])
    out.first = len(one) > 0
