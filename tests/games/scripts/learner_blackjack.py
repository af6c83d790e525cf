"""A first blackjack, with globals and cards as strings. The dealer busts about 28% of the time."""

import random

from cardlab.kit import Label, YesNo

OUTCOMES = {"result": Label("win", "lose", "push"), "bust": YesNo("the dealer busts")}

suits = ["Hearts", "Diamonds", "Clubs", "Spades"]
ranks = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "Jack", "Queen", "King", "Ace"]
deck = []


def new_deck():
    global deck
    deck = []
    for suit in suits:
        for rank in ranks:
            deck.append(rank + " of " + suit)
    random.shuffle(deck)


def card_value(card):
    rank = card.split(" ")[0]
    if rank in ["Jack", "Queen", "King"]:
        return 10
    elif rank == "Ace":
        return 11
    else:
        return int(rank)


def hand_value(hand):
    total = 0
    aces = 0
    for card in hand:
        total += card_value(card)
        if card.startswith("Ace"):
            aces += 1
    while total > 21 and aces > 0:
        total -= 10
        aces -= 1
    return total


def play(table, rules, out):
    new_deck()
    player = [deck.pop(), deck.pop()]
    dealer = [deck.pop(), deck.pop()]
    while hand_value(player) < 17:
        player.append(deck.pop())
    while hand_value(dealer) < 17:
        dealer.append(deck.pop())
    print("Player has " + str(hand_value(player)) + ", dealer has " + str(hand_value(dealer)))
    out.bust = hand_value(dealer) > 21
    if hand_value(player) > 21:
        out.result = "lose"
    elif out.bust or hand_value(player) > hand_value(dealer):
        out.result = "win"
    elif hand_value(player) == hand_value(dealer):
        out.result = "push"
    else:
        out.result = "lose"
