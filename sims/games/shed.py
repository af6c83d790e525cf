"""Shed: lay a card that is related to the top card, or draw one. The first empty hand wins."""

from collections.abc import Sequence

from cardlab.kit import (
    Card,
    Count,
    Deck,
    Label,
    Outcomes,
    PerSeat,
    Pile,
    Relation,
    Rules,
    Table,
    Whole,
    YesNo,
)

SEATS = ("p1", "p2", "p3", "p4", "p5", "p6")
OPTIONS = {
    "players": Whole(2, 2, 6, "players"),
    "hand": Whole(7, 1, 499, "cards dealt to each player"),
    "relation": Relation(about="the relation that lets a card be laid"),
    "strategy": PerSeat(
        "random", "keep_options", seats=6, about="`random` leaves the seat to its player in `bots`"
    ),
}
OUTCOMES = {
    "winner": Label(*SEATS, "tie"),
    "turns": Count("turns taken"),
    "blocked": YesNo("the game was blocked"),
    "drawn": Count("cards drawn"),
    "choices": Count("turns with a real choice"),
    "lead_changes": Count("changes of lead"),
}


def refuse(deck: Deck, rules: Rules) -> str | None:
    needed, fewest = rules.players * rules.hand + 1, deck.size_with(min(deck.joker_chances))
    if needed > fewest:
        return f"the deal takes {needed} cards of its {fewest}. Lower game.hand or game.players."
    return None


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    stock, discards = table.deck(), table.pile().face_up()
    hands = stock.deal(rules.players, rules.hand)
    discards.put_on_top(stock.draw())
    table.note(f"Turn up {discards.top}")
    seat, passes, leader = 0, 0, None

    def keeps_options(card: Card) -> int:
        """A card that is related to few others in the hand is the one to be rid of."""
        return sum(card.related(other, rules.relation) for other in hands[seat])

    while passes < rules.players and all(hands):
        hand = hands[seat]
        out.turns += 1
        playable = [card for card in hand if card.related(discards.top, rules.relation)]
        out.choices += any(not card.alike(playable[0]) for card in playable)
        passes = 0 if playable or stock else passes + 1
        if playable:
            if rules.strategy[seat] == "random":
                card = table.choose(seat, playable)
            else:
                card = min(playable, key=keeps_options)
            hand.remove(card)
            discards.put_on_top(card)
            table.note(f"Player {seat + 1} lays {card}, and holds {hand}")
        elif stock:
            hand.put_under(stock.draw())
            out.drawn += 1
            table.note(f"Player {seat + 1} draws {hand[-1]}")
        else:
            table.note(f"Player {seat + 1} passes")
        if (now := ahead(hands)) is not None and now != leader:
            out.lead_changes += leader is not None
            leader = now
        seat = (seat + 1) % rules.players
    out.blocked = passes == rules.players
    winner = ahead(hands)
    out.winner = "tie" if winner is None else SEATS[winner]
    for seat, hand in enumerate(hands):
        table.score(seat, len(hand) == min(map(len, hands)))


def ahead(hands: Sequence[Pile]) -> int | None:
    """The seat that alone has the smallest hand."""
    sizes = [len(hand) for hand in hands]
    return sizes.index(min(sizes)) if sizes.count(min(sizes)) == 1 else None
