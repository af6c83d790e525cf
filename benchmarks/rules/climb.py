"""Climb: beat the last card or pass. After a pass the other seat leads. An empty hand wins."""

GOAL = "wins"


def play(table, rules, out):
    hands, laid = table.deck().deal(2, 8), table.pile().face_up()
    seat = to_beat = 0
    while hands[0] and hands[1]:
        higher = [card for card in hands[seat] if card.rank > to_beat]
        table.facts("Your card?", to_beat=to_beat)
        lowest = min(higher, key=lambda card: card.rank) if higher else "pass"
        card = table.choose(seat, higher + ["pass"] * (to_beat > 0), lowest=lowest)
        to_beat = 0
        if card != "pass":
            hands[seat].remove(card)
            laid.put_on_top(card)
            to_beat = card.rank
        seat = 1 - seat
    for seat in (0, 1):
        table.score(seat, -len(hands[seat]))
