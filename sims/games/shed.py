"""Shed: lay a card that is related to the top card, or draw one. The first empty hand wins."""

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
    "strategy": PerSeat("random", "keep_options", seats=6, about="how each seat chooses"),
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
    stock, discards = table.deck(), table.pile()
    hands = stock.deal(rules.players, rules.hand)
    discards.put_on_top(stock.draw())
    table.note(f"Turn up {discards.top}")
    seat, passes, leader = 0, 0, -1
    while passes < rules.players:
        hand = hands[seat]
        out.turns += 1
        playable, real_choice = survey(rules, hand, discards.top)
        out.choices += real_choice
        passes = 0 if playable or stock else passes + 1
        if playable:
            if rules.strategy[seat] == "random":
                position = at_random(table, rules, hand, discards.top, playable)
            else:
                position = keep_options(rules, hand, discards.top)
            discards.put_on_top(hand.take(position))
            table.note(f"Player {seat + 1} lays {discards.top}, and holds {hand}")
        elif stock:
            hand.put_under(stock.draw())
            out.drawn += 1
            table.note(f"Player {seat + 1} draws {hand[-1]}")
        else:
            table.note(f"Player {seat + 1} passes")
        if ahead(hands) not in (-1, leader):
            out.lead_changes += leader != -1
            leader = ahead(hands)
        if not hand:
            break
        seat = (seat + 1) % rules.players
    out.blocked = passes == rules.players
    out.winner = SEATS[ahead(hands)] if ahead(hands) != -1 else "tie"


def survey(rules: Rules, hand: Pile, top: Card) -> tuple[int, bool]:
    """How many cards can be laid, and whether they differ: copies of one card are no choice."""
    playable, differ, previous = 0, False, top
    for card in hand:
        if card.related(top, rules.relation):
            differ = differ or (playable > 0 and not card.alike(previous))
            playable, previous = playable + 1, card
    return playable, differ


def at_random(table: Table, rules: Rules, hand: Pile, top: Card, playable: int) -> int:
    position, skip = -1, table.pick(playable)
    while skip >= 0:
        position += 1
        skip -= hand[position].related(top, rules.relation)
    return position


def keep_options(rules: Rules, hand: Pile, top: Card) -> int:
    """The playable card that is related to the fewest others; of equals, the one held longest."""
    best, fewest = -1, len(hand)
    for position in range(len(hand)):
        if hand[position].related(top, rules.relation):
            links = 0
            for other in hand:
                links += hand[position].related(other, rules.relation)
            if links < fewest:
                best, fewest = position, links
    return best


def ahead(hands: tuple[Pile, ...]) -> int:
    """The seat that alone has the smallest hand, or -1."""
    smallest, alone = 0, True
    for seat in range(1, len(hands)):
        if len(hands[seat]) <= len(hands[smallest]):
            smallest, alone = seat, len(hands[seat]) < len(hands[smallest])
    return smallest if alone else -1
