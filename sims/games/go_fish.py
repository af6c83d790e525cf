"""Go Fish: ask the others for ranks that you hold, and collect the most books of four."""

from cardlab.kit import Count, Deck, Face, Flag, Outcomes, Pile, Rules, Table, Whole

GOAL = "wins"
OPTIONS = {
    "players": Whole(2, 2, 6, "players"),
    "hand": Whole(7, 1, 12, "cards dealt to each player"),
    "lucky_draw": Flag(True, "whoever fishes the rank that they asked for goes again"),
    "first_out": Flag(False, "the game ends as soon as a hand is empty"),
}
OUTCOMES = {"turns": Count("questions asked")}
Ask = tuple[int, int]  # a seat and a rank


def refuse(deck: Deck, rules: Rules) -> str | None:
    ranks = [face.rank for face in deck.faces]
    if not deck.ordered or len({ranks.count(rank) for rank in ranks}) > 1 or deck.jokers:
        return "it needs equally many cards of each rank, and no jokers."
    if rules.players * rules.hand > len(deck):
        return f"the deal takes more than its {len(deck)} cards. Lower game.hand or game.players."
    return None


def symbol(face: Face, rules: Rules) -> str:
    return str(face.rank)


def held(hand: Pile, rank: int) -> int:
    return sum(card.rank == rank for card in hand)


def move_all(rank: int, source: Pile, target: Pile) -> None:
    for card in [card for card in source if card.rank == rank]:
        source.remove(card)
        target.put_under(card)


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    pond, books = table.deck(), table.pile().face_up()
    hands, seats = pond.deal(rules.players, rules.hand), range(rules.players)
    ranks = range(1, table.top_rank + 1)
    book = table.size // len(ranks)
    # What all have heard: who has shown a rank, and when each was last asked for it.
    has_shown = [[False] * (len(ranks) + 1) for _ in seats]
    asked_at = [[0] * (len(ranks) + 1) for _ in seats]

    def lay_book(seat: int, rank: int) -> None:
        if held(hands[seat], rank) == book:
            move_all(rank, hands[seat], books)
            table.score(seat, 1)

    def promise(ask: Ask) -> tuple[bool, int]:
        """Ask for what a seat is known to hold, or else for what it has not denied for longest."""
        return has_shown[ask[0]][ask[1]], -asked_at[ask[0]][ask[1]]

    for seat in seats:
        for rank in ranks:
            lay_book(seat, rank)
    seat = 0
    while len(books) < table.size and not (rules.first_out and not all(hands)):
        hand = hands[seat]
        if pond and not hand:
            hand.put_under(pond.draw())
            lay_book(seat, hand.top.rank)
        mine = [rank for rank in ranks if held(hand, rank)]
        asks = [(other, rank) for other in seats if other != seat and hands[other] for rank in mine]
        goes_again = False
        if asks:
            if table.capped(2000):
                return
            out.turns += 1
            table.facts(
                "Whom do you ask, and for which rank?",
                held=lambda ask: held(hand, ask[1]),
                is_known=lambda ask: has_shown[ask[0]][ask[1]],
                turns_since_asked=lambda ask: min(out.turns - asked_at[ask[0]][ask[1]], 30),
            )
            other, rank = table.choose(seat, asks, steady=lambda: max(asks, key=promise))
            has_shown[seat][rank], has_shown[other][rank] = True, False
            asked_at[other][rank] = out.turns
            goes_again = held(hands[other], rank) > 0
            move_all(rank, hands[other], hand)
            if pond and not goes_again:
                hand.put_under(card := pond.draw())
                if goes_again := rules.lucky_draw and card.rank == rank:
                    table.show(card)
                rank = card.rank
            lay_book(seat, rank)
        if not goes_again:
            seat = (seat + 1) % rules.players
