"""Tiny games whose right rate is known. Seat 0 guesses, and scores 1 if it is right."""
from cardlab.kit import Choice

COLOURS = ("red", "black")

def guess(table, truth, options=COLOURS):
    table.score(0, table.choose(0, options) == truth)

def hidden_card(table, stock):
    guess(table, stock.top.colour)

def in_a_variable(table, stock):
    card = stock.draw()
    guess(table, card.colour)

def worked_out(table, stock):
    odd = sum(card.rank for card in stock[:3]) % 2
    guess(table, odd, (0, 1))

def coming_die(table, stock):
    call = table.choose(0, (False, True))
    table.score(0, call == table.coin())

def secret_choice(table, stock):
    guess(table, table.choose(1, COLOURS, secret=True))

def picked_blind(table, stock):
    two = table.pile().face_up()
    two.put_under(*[next(c for c in stock if c.colour == colour) for colour in COLOURS])
    guess(table, two.face_down().draw_any().colour)

def forgets_a_shuffle(table, stock):
    table.show(list(stock))
    stock.shuffle()
    guess(table, stock.top.colour)

def shown_after_a_shuffle(table, stock):
    card = stock.top
    stock.shuffle()
    table.show(card)
    guess(table, stock.top.colour)

def with_replacement(table, stock):
    def draw():
        stock.shuffle()
        stock.put_under(card := stock.draw())
        return card
    *mine, hidden = [draw() for _ in range(5)]
    table.show(mine)
    guess(table, hidden.colour)

def picked_twice(table, stock):
    def draw():
        stock.put_under(card := stock.draw_any())
        return card
    *mine, hidden = [draw() for _ in range(4)]
    table.show(mine)
    guess(table, hidden.colour)

def whose_was_higher(table, stock):
    a, b = stock.draw(), stock.draw()
    table.show(max(a, b, key=lambda card: card.name))
    guess(table, a.name > b.name, (False, True))

def remembers(table, stock):
    card = stock.draw()
    table.show(card, to=0)
    table.choose(1, (1, 2))
    guess(table, card.colour)

def counts_cards(table, stock):
    gone = table.pile().face_up()
    while len(stock) > 1:
        gone.put_under(stock.draw())
    guess(table, stock.top.colour)

def deduces_a_void(table, stock):
    _, hand = stock.deal(2, 2)
    table.choose(1, [card for card in hand if card.colour == "red"] or hand)
    guess(table, any(card.colour == "red" for card in hand), (False, True))

def after_a_reshuffle(table, stock):
    pile = stock.draw_set(3).face_up().face_down()
    pile.shuffle()
    table.show([pile.draw(), pile.draw()])
    guess(table, pile.top.colour)

def open_choice(table, stock):
    guess(table, table.choose(1, COLOURS))

def revealed_secret(table, stock):
    pick = table.choose(1, COLOURS, secret=True)
    table.show(pick)
    guess(table, pick)

def partners(table, stock):
    mine, _ = stock.deal(2, 1)
    right = table.choose(0, COLOURS) == table.choose(1, COLOURS)
    table.score(0, right)
    table.score(1, right)

RIDDLES = {f.__name__: f for f in (hidden_card, in_a_variable, worked_out, coming_die, secret_choice,
    picked_blind, forgets_a_shuffle, shown_after_a_shuffle, with_replacement, picked_twice,
    whose_was_higher, remembers, counts_cards, deduces_a_void,
    after_a_reshuffle, open_choice, revealed_secret, partners)}
OPTIONS = {"riddle": Choice("none", *RIDDLES)}

def play(table, rules, out):
    RIDDLES.get(rules.riddle, hidden_card)(table, table.deck())
