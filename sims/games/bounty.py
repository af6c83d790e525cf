"""Bounty: the Complete cards are prizes, and the Characteristic cards bid for their traits."""

from cardlab.kit import Card, Count, Deck, Flag, Outcomes, Rules, Table, Whole

OPTIONS = {
    "hand": Whole(5, 2, 15, "Characteristic cards dealt to each player"),
    "row": Whole(5, 1, 9, "Complete cards on offer"),
    "trait": Whole(1, 0, 5, "points for each pair of one's prizes that share a colour"),
    "head_start": Whole(1, 0, 20, "points that the second player starts with"),
    "tie_break": Flag(False, "the second player gets half a point more, and so wins a tie"),
}
LATER_OPTIONS = ("tie_break",)
OUTCOMES = {"prizes": Count("prizes claimed")}
TRAITS = ("pattern", "colour", "shape")


def refuse(deck: Deck, rules: Rules) -> str | None:
    kinds = [face.kind for face in deck.faces]
    enough = (
        kinds.count("Complete") >= rules.row and kinds.count("Characteristic") >= 2 * rules.hand
    )
    if not enough or not set(TRAITS) <= set(deck.attributes):
        return "it needs enough Complete and Characteristic cards. Add deck=new_deck."
    return None


def matches(card: Card, prize: Card) -> bool:
    return any(card.same(prize, trait) for trait in TRAITS)


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    bids, prizes, stock = table.pile(), table.pile(), table.deck()
    while stock:
        (prizes if stock.top.kind == "Complete" else bids).put_under(stock.draw())
    bids.shuffle()
    prizes.shuffle()
    hands, spent = bids.deal(2, rules.hand), table.pile().face_up()
    row, won = table.pile().face_up(), [table.pile().face_up() for _ in range(2)]

    for turn in range(2 * rules.hand):
        seat = turn % 2
        while prizes and len(row) < rules.row:
            row.put_under(prizes.draw())
        table.facts("Which card do you bid?", turns_left=2 * rules.hand - turn)
        card = table.choose(seat, hands[seat])
        hands[seat].remove(card)
        spent.put_on_top(card)
        claimed = [prize for prize in row if matches(card, prize)]
        for prize in claimed:
            row.remove(prize)
            won[seat].put_under(prize)
        out.prizes += len(claimed)
        table.note(f"Player {seat + 1} claims {claimed}")

    for seat, pile in enumerate(won):
        pairs = sum(a.same(b, "colour") for n, a in enumerate(pile) for b in pile[:n])
        table.score(
            seat,
            len(pile) + rules.trait * pairs + (rules.head_start + 0.5 * rules.tie_break) * seat,
        )
