"""Crazy Eights: follow suit or rank, or lay an eight and name a suit. An empty hand wins."""

from collections import Counter

from cardlab.kit import Card, Count, Deck, Label, Outcomes, Pile, Rules, Table, Whole

OPTIONS = {
    "players": Whole(2, 2, 6, "players"),
    "hand": Whole(5, 1, 20, "cards dealt to each player"),
    "wild": Whole(8, 0, 13, "the rank that is wild; 0 for none"),
}
OUTCOMES = {
    "turns": Count("turns taken"),
    "winner": Label("p1", "p2", "p3", "p4", "p5", "p6", "blocked"),
}
SUITS = ("spades", "hearts", "clubs", "diamonds")


def refuse(deck: Deck, rules: Rules) -> str | None:
    if not deck.ordered or {face.attributes.get("suit") for face in deck.faces} != set(SUITS):
        return "it needs ranks, the four usual suits, and no jokers."
    if rules.players * rules.hand >= len(deck):
        return f"the deal takes more than its {len(deck)} cards. Lower game.hand or game.players."
    return None


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    stock, discards = table.deck(), table.pile().face_up()
    hands = stock.deal(rules.players, rules.hand)
    discards.put_on_top(stock.draw())
    table.note(f"Turn up {discards.top}")
    suit, seat, passes = discards.top.suit, 0, 0
    while passes < rules.players:
        hand = hands[seat]
        out.turns += 1
        legal = [c for c in hand if c.suit == suit or c.rank in (rules.wild, discards.top.rank)]
        passes = 0 if legal or stock else passes + 1
        if legal:
            table.facts("Which card do you lay?", suit=suit, top=discards.top)
            card = table.choose(seat, legal, long_suit=lambda: thrifty(rules, hand, legal))
            hand.remove(card)
            discards.put_on_top(card)
            table.note(f"Player {seat + 1} lays {card}")
            if not hand:
                out.winner = f"p{seat + 1}"
                table.score(seat, 1)
                return
            suit = card.suit
            if card.rank == rules.wild:
                table.facts("Which suit do you name?")
                suit = table.choose(seat, SUITS, long_suit=lambda: longest(hand))
        elif stock:
            hand.put_under(stock.draw())
            table.note(f"Player {seat + 1} draws")
        seat = (seat + 1) % rules.players
    out.winner = "blocked"


def longest(hand: Pile) -> str:
    return Counter(card.suit for card in hand).most_common(1)[0][0]


def thrifty(rules: Rules, hand: Pile, legal: list[Card]) -> Card:
    """Keep the wild cards, and lay from the longest suit."""
    held = Counter(card.suit for card in hand)
    return max(legal, key=lambda card: (card.rank != rules.wild, held[card.suit]))
