"""Blackjack: one player against the dealer, with hit, stand and double."""

from cardlab.kit import Amount, Card, Deck, Flag, Label, Outcomes, Real, Rules, Table, Whole, YesNo

OPTIONS = {
    "stand": Whole(17, 12, 21, "the total on which the rule of thumb `threshold` stands"),
    "double": Flag(True, "the player may double on any two cards"),
    "hit_soft_17": Flag(False, "the dealer hits a soft 17"),
    "natural": Real(1.5, 0, 3, "what a natural pays"),
    "replacement": Flag(False, "each card goes back at once, as if the shoe had no end"),
}
OUTCOMES = {
    "payoff": Amount("units won"),
    "result": Label("win", "push", "lose"),
    "dealer_busts": YesNo("the dealer's hand, played out, busts"),
}


def refuse(deck: Deck, rules: Rules) -> str | None:
    if not deck.ordered or deck.jokers or len(deck) < 26:
        return "it needs at least 26 cards, with ranks and without jokers."
    return None


def value(hand: list[Card]) -> tuple[int, bool]:
    """The best total, and whether it is soft: an ace in it counts 11."""
    hard = sum(1 if card.has("A") else min(card.rank, 10) for card in hand)
    soft = hard <= 11 and any(card.has("A") for card in hand)
    return hard + 10 * soft, soft


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    shoe = table.deck()

    def draw() -> Card:
        if rules.replacement:
            shoe.shuffle()
            return shoe.top
        return shoe.draw()

    def dealer_plays() -> None:
        while value(dealer)[0] < 17 or (rules.hit_soft_17 and value(dealer) == (17, True)):
            dealer.append(draw())

    mine, dealer = [draw(), draw()], [draw(), draw()]
    table.show([*mine, dealer[0]])
    naturals = (value(mine)[0] == 21) - (dealers_natural := value(dealer)[0] == 21)
    # The dealer plays first, face down, and so has the same hand in paired cells however many
    # cards the player takes. With replacement the shuffles would give away how many it drew.
    if not rules.replacement:
        dealer_plays()
    table.note(f"The player has {mine}, and the dealer shows {dealer[0]}")

    stake = 1
    while not naturals and not dealers_natural and stake == 1 and value(mine)[0] < 21:
        moves = ["stand", "hit", "double"] if rules.double and len(mine) == 2 else ["stand", "hit"]
        move = table.choose(0, moves, threshold="hit" if value(mine)[0] < rules.stand else "stand")
        if move == "stand":
            break
        stake = 2 if move == "double" else 1
        mine.append(draw())
        table.show(mine[-1])
        table.note(f"The player takes {mine[-1]}")

    dealer_plays()
    total, theirs = value(mine)[0], value(dealer)[0]
    table.note(f"The dealer has {dealer}: {total} against {theirs}")
    if naturals or dealers_natural:
        pay = rules.natural if naturals > 0 else naturals
    else:
        pay = stake * (
            -1 if total > 21 else 1 if theirs > 21 else (total > theirs) - (total < theirs)
        )
    out.payoff, out.dealer_busts = pay, theirs > 21
    out.result = "win" if pay > 0 else "lose" if pay < 0 else "push"
    table.score(0, pay)
