"""President: beat the cards on the table with as many of a higher rank, and be first to play out.

One deal, in which the three is lowest and the two highest. A seat scores a point for each seat that
still has cards when it goes out.
"""

from cardlab.kit import Card, Count, Deck, Face, Flag, Outcomes, Pile, Rules, Table, Whole

OPTIONS = {
    "players": Whole(4, 3, 8, "players"),
    "twos_clear": Flag(False, "a single two beats anything, and its player leads anew"),
    "may_match": Flag(False, "the same rank may be played, and not only a higher one"),
}
OUTCOMES = {"turns": Count("turns"), "rounds": Count("times that the table is cleared")}
TWO = 15
Play = tuple[Card, int]  # one of its cards, and their number


def refuse(deck: Deck, rules: Rules) -> str | None:
    if not deck.ordered or deck.jokers or len(deck) < rules.players:
        return "it needs ranks, no jokers, and a card for each player."
    return None


def symbol(face: Face, rules: Rules) -> str:
    return {1: "A", 11: "J", 12: "Q", 13: "K"}.get(face.rank, str(face.rank))


def height(card: Card) -> int:
    return card.rank + 13 if card.rank <= 2 else card.rank


def held(hand: Pile, card: Card) -> int:
    return sum(other.rank == card.rank for other in hand)


def plays_of(hand: Pile, top: int, size: int, rules: Rules) -> list[Play]:
    """`size` cards of the height `top` lie on the table."""
    plays = []
    for n, card in enumerate(hand):
        if n and hand[n - 1].rank == card.rank:
            continue
        if rules.twos_clear and height(card) == TWO:
            plays.append((card, 1))
        elif height(card) + rules.may_match > top:
            plays += [(card, k) for k in range(1, held(hand, card) + 1) if size in (0, k)]
    return plays


def steady_play(hand: Pile, plays: list[Play]) -> Play | str:
    """Play the lowest whole group. Break up a group only of kings or better."""
    good = [(card, k) for card, k in plays if k == held(hand, card)]
    good = good or [(card, k) for card, k in plays if height(card) >= 13]
    return good[0] if good else "pass"


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    hands, played = table.deck().deal(rules.players), table.pile().face_up()
    for hand in hands:
        hand.sort(key=height)
    seat = last = top = size = 0
    left = rules.players
    while left > 1:
        hand = hands[seat]
        if size and seat == last:
            out.rounds, top, size = out.rounds + 1, 0, 0
        if hand:
            out.turns += 1
            plays = plays_of(hand, top, size, rules)
            table.facts(
                "What do you play?",
                height_to_beat=top,
                cards_to_play=size,
                height=lambda play: 0 if play == "pass" else height(play[0]),
                left_of_the_rank=lambda play: (
                    0 if play == "pass" else held(hand, play[0]) - play[1]
                ),
            )
            options = [*plays, "pass"] if size else plays
            chosen = table.choose(seat, options, steady=lambda: steady_play(hand, plays))
            if chosen != "pass":
                card, size = chosen
                for one in [other for other in hand if other.rank == card.rank][:size]:
                    hand.remove(one)
                    played.put_on_top(one)
                top, last = height(card), seat
                if not hand:
                    left -= 1
                    table.score(seat, left)
                if rules.twos_clear and top == TWO:
                    continue
        seat = (seat + 1) % rules.players
