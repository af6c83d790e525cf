"""Go Fish."""
from collections import Counter
from cardlab.kit import Count, Label
OUTCOMES = {"turns": Count(), "winner": Label("Ann", "Bob", "Cy")}

class Player:
    books = 0
    def __init__(self, name, cards):
        self.name, self.hand = name, list(cards)
    def give(self, rank):
        given = [c for c in self.hand if c.rank == rank]
        self.hand = [c for c in self.hand if c.rank != rank]
        return given
    def take(self, cards):
        self.hand += cards
        for rank, n in Counter(c.rank for c in self.hand).items():
            if n == 4:
                self.give(rank)
                self.books += 1
    def __lt__(self, other):
        return (self.books, self.name) < (other.books, other.name)

def play(table, rules, out):
    pond = table.deck()
    players = [Player(name, hand) for name, hand in zip("Ann Bob Cy".split(), pond.deal(3, 7))]
    while sum(p.books for p in players) < 13 and not table.capped(2000):
        me, *others = players
        out.turns += 1
        got = me.hand and others[table.pick(2)].give(me.hand[table.pick(len(me.hand))].rank)
        me.take(got or ([pond.draw()] if pond else []))
        if not got:
            players = others + [me]
    out.winner = max(players).name
