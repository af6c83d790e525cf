"""Ride the Bus: turn a face-down pile card by card, while court cards and aces add to it."""

from cardlab.kit import Count, Outcomes, Points, Rules, Table, Whole, YesNo

OPTIONS = {
    "start": Whole(10, 0, 1_000_000, "cards dealt at the start"),
    "draws": Points({"A": 4, "K": 3, "Q": 2, "J": 1}, about="cards that a turned card deals"),
}
OUTCOMES = {
    "dealt": Count("cards dealt"),
    "turned": Count("cards turned"),
    "emptied": YesNo("the deck ran out"),
}


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    # A face-down card is as unknown as one in the deck. So the pile is only a number,
    # dealt - turned, and each card is picked at random at the moment when it is turned.
    unseen, face_up = table.sorted_deck(rules.draws), table.pile()
    out.dealt = min(rules.start, table.size)
    table.note(f"Deal {out.dealt} cards face down")
    while out.turned < out.dealt < table.size:
        card = unseen.draw_any()
        face_up.put_on_top(card)
        out.turned += 1
        more = min(card.points(rules.draws), table.size - out.dealt)
        out.dealt += more
        table.note(f"Turn {card}, deal {more}: {out.dealt - out.turned} face down")
    out.emptied = out.dealt == table.size
