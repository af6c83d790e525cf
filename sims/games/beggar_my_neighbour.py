"""Beggar-my-neighbour: court cards and aces demand cards, and a paid demand takes the pile."""

from cardlab.kit import Count, Face, Label, Outcomes, Points, Rules, Table, Whole

OPTIONS = {
    "demands": Points({"J": 1, "Q": 2, "K": 3, "A": 4}, about="cards that a card demands"),
    "max_tricks": Whole(100_000, 1, 5_000_000, "tricks after which a game counts as capped"),
}
OUTCOMES = {
    "result": Label("p1", "p2"),
    "cards": Count("cards laid"),
    "tricks": Count("tricks"),
}


def symbol(face: Face, rules: Rules) -> str:
    if not face.points(rules.demands):
        return "-"
    by_rank = set(rules.demands) <= {"J", "Q", "K", "A"}
    return face.attributes.get("rank", face.name) if by_rank else face.name


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    hands, pile, turn = table.deck().deal(2), table.pile(), 0
    while hands[0] and hands[1]:
        if table.repeats(hands, turn) or table.capped(rules.max_tricks):
            return
        out.tricks += 1
        owed = 0
        while hands[turn]:
            card = hands[turn].draw()
            pile.put_under(card)
            out.cards += 1
            if card.points(rules.demands) or not owed:
                owed = card.points(rules.demands)
                turn = 1 - turn
            else:
                owed -= 1
                if not owed:
                    break
        turn = 1 - turn  # the other player either was paid, or met an empty hand
        table.note(f"Trick {out.tricks}: player {turn + 1} takes {pile}")
        hands[turn].put_under(pile)
    out.result = "p1" if hands[0] else "p2"
