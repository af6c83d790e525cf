"""Higher or lower, with one deck object at the top of the file that is reset for each game."""

import random

from cardlab.kit import Count

OUTCOMES = {"streak": Count("right guesses in a row")}


class Deck:
    def __init__(self):
        self.cards = []
        self.build()

    def build(self):
        self.cards = [{"suit": s, "value": v} for s in ("S", "C", "D", "H") for v in range(1, 14)]

    def reset(self):
        self.build()
        random.shuffle(self.cards)

    def draw(self):
        try:
            return self.cards.pop()
        except IndexError:
            return None


deck = Deck()


def play(table, rules, out):
    deck.reset()
    current = deck.draw()
    while True:
        following = deck.draw()
        if following is None:
            break
        guess = "higher" if current["value"] <= 7 else "lower"
        if (guess == "higher" and following["value"] > current["value"]) or (
            guess == "lower" and following["value"] < current["value"]
        ):
            out.streak += 1
            current = following
        else:
            break
