"""Blackjack: one player against the dealer, with hit, stand, double and split."""

from cardlab.kit import Amount, Card, Deck, Flag, Label, Outcomes, Real, Rules, Table, Whole, YesNo

OPTIONS = {
    "stand": Whole(17, 12, 21, "the total on which the rule of thumb `threshold` stands"),
    "double": Flag(True, "the player may double on any two cards"),
    "split": Flag(False, "the player may split a pair once; split aces get one card each"),
    "hit_soft_17": Flag(False, "the dealer hits a soft 17"),
    "natural": Real(1.5, 0, 3, "what a natural pays"),
    "replacement": Flag(False, "each card goes back at once, as if the shoe had no end"),
}
LATER_OPTIONS = ("split",)
OUTCOMES = {
    "payoff": Amount("units won"),
    "result": Label("win", "push", "lose"),
    "dealer_busts": YesNo("the dealer's hand, played out, busts"),
}


def refuse(deck: Deck, rules: Rules) -> str | None:
    if not deck.ordered or deck.jokers or len(deck) < 26:
        return "it needs at least 26 cards, with ranks and without jokers."
    return None


def name_facts(total: int, soft: bool, dealer: int, **others: object) -> dict[str, object]:
    hand = f"{'soft' if soft else 'hard'} {total}"
    return {"hand": hand, "dealer": "ace" if dealer == 1 else dealer, **others}


def points(card: Card) -> int:
    return 1 if card.has("A") else min(card.rank, 10)


def with_card(total: int, soft: bool, card: int) -> tuple[int, bool]:
    """The best total, and whether it is soft: an ace in it counts 11."""
    hard = total - 10 * soft + card
    soft = hard <= 11 and (soft or card == 1)
    return hard + 10 * soft, soft


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    shoe, dealt, ahead = table.deck(), table.pile(), 0

    def draw(shown: bool = True) -> int:
        if rules.replacement:
            shoe.shuffle()
            card = shoe.top
        else:
            dealt.put_on_top(card := shoe.take(ahead))
        if shown:
            table.show(card)
        table.note(f"{'Face up' if shown else 'For the dealer'}: {card}")
        return points(card)

    def dealer_plays(total: int, soft: bool) -> int:
        """From a shoe, its cards are only looked at, so that nobody learns how many it takes."""
        nonlocal ahead
        while total < 17 or (rules.hit_soft_17 and total == 17 and soft):
            card = draw(False) if rules.replacement else points(shoe[ahead])
            ahead += not rules.replacement
            total, soft = with_card(total, soft, card)
        return total

    def player_plays(
        first: int, second: int, other: tuple[int, int], split: str
    ) -> tuple[int, int]:
        """The hand's total, with all below 17 alike, and its stake. A stake of 0 asks to split."""
        total, soft = with_card(*with_card(0, False, first), second)
        pair = first if rules.split and first == second and split == "no" else 0
        stake, is_new, stands = 1, True, split != "no" and first == 1
        waiting = first if split == "first" else 0
        while stake == 1 and total < 21 and not stands:
            moves = (
                ["stand", "hit"] + ["double"] * (rules.double and is_new) + ["split"] * (pair > 0)
            )
            table.facts("Your move?", total=total, soft=soft, dealer=up)
            if rules.split:
                table.facts(pair=pair, next_hand=waiting, last_hand=other)
            move = table.choose(0, moves, threshold="hit" if total < rules.stand else "stand")
            if move == "split":
                return 0, 0
            stands, stake, is_new, pair = move == "stand", 1 + (move == "double"), False, 0
            if not stands:
                total, soft = with_card(total, soft, draw())
        table.note(f"The player has {total}")
        return max(16, min(total, 22)), stake

    first, second, up = draw(), draw(), draw()
    theirs, soft = with_card(*with_card(0, False, up), draw(False))
    natural, their_natural = first + second == 11 and min(first, second) == 1, theirs == 21
    # The dealer plays first, face down, and so has the same hand in paired cells however many
    # cards the player takes. With replacement the shuffles would give away how many it drew.
    if not rules.replacement:
        theirs, soft = dealer_plays(theirs, soft), False
    one = two = (0, 0)
    if not natural and not their_natural:
        one = player_plays(first, second, two, "no")
        if one[1] == 0:
            one = player_plays(first, draw(), two, "first")
            two = player_plays(first, draw(), one, "second")
    theirs = dealer_plays(theirs, soft)
    table.note(f"The dealer has {theirs}")

    pay = rules.natural if natural > their_natural else natural - their_natural
    for total, stake in (one, two):
        pay += stake * (
            -1 if total > 21 else 1 if theirs > 21 else (total > theirs) - (total < theirs)
        )
    out.payoff, out.dealer_busts = pay, theirs > 21
    out.result = "win" if pay > 0 else "lose" if pay < 0 else "push"
    table.score(0, pay)
