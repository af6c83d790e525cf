"""Leduc poker: a card each, a public card, and two rounds of betting. Its usual deck has six cards."""

from cardlab.kit import Count, Deck, Outcomes, Rules, Table, Whole

OPTIONS = {"raises": Whole(2, 1, 6, "bets and raises allowed in a round")}
OUTCOMES = {"pot": Count("chips in the pot")}


def refuse(deck: Deck, rules: Rules) -> str | None:
    return None if deck.ordered and len(deck) > 2 else "it needs at least three cards with ranks."


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    stock, board = table.deck(), table.pile().face_up()
    hands, paid = stock.deal(2, 1), [1, 1]

    def who_folds(bet: int) -> int | None:
        """One round of betting."""
        raised = turn = 0
        while turn < 2 or paid[0] != paid[1]:
            seat, owed = turn % 2, max(paid) - paid[turn % 2]
            table.facts("Your bet?", pot=sum(paid), to_call=owed)
            moves = ["fold"] * (owed > 0) + ["call"] + ["raise"] * (raised < rules.raises)
            move = table.choose(seat, moves)
            if move == "fold":
                return seat
            paid[seat] += owed + bet * (move == "raise")
            raised, turn = raised + (move == "raise"), turn + 1
        return None

    loser = who_folds(2)
    if loser is None:
        board.put_on_top(stock.draw())
        loser = who_folds(4)
    if loser is None:
        first, second = ((hand.top.rank == board.top.rank, hand.top.rank) for hand in hands)
        loser = None if first == second else int(first > second)
    out.pot = sum(paid)
    gain = 0 if loser is None else paid[1] if loser else -paid[0]
    table.score(0, gain)
    table.score(1, -gain)
