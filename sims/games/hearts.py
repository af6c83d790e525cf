"""Hearts: avoid the hearts and the queen of spades, or take them all.

One deal for four. A seat scores 26 less its penalty.
"""

from cardlab.kit import Card, Choice, Count, Deck, Flag, Outcomes, Pile, Rules, Table, YesNo

OPTIONS = {
    "passing": Choice("left", "right", "across", "none", about="where each passes three cards"),
    "jack": Flag(False, "the jack of diamonds takes ten off its taker's penalty"),
    "clean_start": Flag(True, "no penalty card may be thrown on the first trick"),
    "break_hearts": Flag(True, "a heart may be led only once a penalty card has been played"),
}
OUTCOMES = {
    "tricks": Count("tricks until the last penalty card is taken"),
    "moon": YesNo("one seat takes every penalty card"),
}
STEPS = {"left": 1, "across": 2, "right": 3}
JACK, QUEEN, ALL_PENALTIES = 11, 12, 26


def refuse(deck: Deck, rules: Rules) -> str | None:
    is_standard = len({face.name for face in deck.faces}) == len(deck) == 52 and deck.ordered
    return None if is_standard and "suit" in deck.attributes else "it needs the standard 52 cards."


def height(card: Card) -> int:
    return 14 if card.rank == 1 else card.rank


def penalty(card: Card) -> int:
    if card.suit == "hearts":
        return 1
    return 13 if card.suit == "spades" and card.rank == QUEEN else 0


def danger(card: Card) -> int:
    """The high spades are the worst cards to hold."""
    is_high_spade = card.suit == "spades" and height(card) >= QUEEN
    return height(card) + penalty(card) + (20 if is_high_spade else 0)


def worst_three(hand: Pile) -> list[Card]:
    return sorted(hand, key=danger)[-3:]


def takes(card: Card, trick: list[Card]) -> bool:
    """Whether it would be the best card so far."""
    led = trick[0].suit if trick else card.suit
    return card.suit == led and all(c.suit != led or height(c) < height(card) for c in trick)


def steady_play(legal: list[Card], trick: list[Card]) -> Card:
    """Lead low, play as high as still loses the trick, and throw off the most dangerous card."""
    if not trick:
        return min(legal, key=danger)
    if losers := [card for card in legal if not takes(card, trick)]:
        return max(losers, key=danger)
    safe = [card for card in legal if penalty(card) < 13] or legal
    return max(safe, key=height) if len(trick) == 3 else min(safe, key=height)


def legal_cards(
    hand: Pile, trick: list[Card], is_first: bool, is_broken: bool, rules: Rules
) -> list[Card]:
    if trick:
        led = trick[0].suit
        legal = [card for card in hand if card.suit == led]
        if not legal and is_first and rules.clean_start:
            legal = [card for card in hand if not penalty(card)]
    elif is_first:
        legal = [card for card in hand if card.suit == "clubs" and card.rank == 2]
    else:
        legal = [card for card in hand if card.suit != "hearts" or is_broken]
    return legal or list(hand)


def pass_cards(table: Table, hands: list[Pile], steps: int) -> None:
    passed = []
    for seat, hand in enumerate(hands):
        table.facts("Which card do you pass?", danger=danger)
        cards = table.choose_some(seat, hand, 3, 3, secret=True, steady=lambda: worst_three(hand))
        passed.append(cards)
    for seat, cards in enumerate(passed):
        for card in cards:
            hands[seat].remove(card)
    for seat, cards in enumerate(passed):
        hands[(seat + steps) % 4].put_under(cards)


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    hands, played = table.deck().deal(4), table.pile().face_up()
    if rules.passing != "none":
        pass_cards(table, hands, STEPS[rules.passing])
    leader = next(s for s in range(4) if any(c.suit == "clubs" and c.rank == 2 for c in hands[s]))
    table.show(leader)
    taken, bonus, is_broken = [0] * 4, [0] * 4, not rules.break_hearts
    for number in range(13):
        trick: list[Card] = []
        for turn in range(4):
            seat = (leader + turn) % 4
            legal = legal_cards(hands[seat], trick, number == 0, is_broken, rules)
            table.facts(
                "Which card do you play?",
                trick=tuple(trick),
                penalties=tuple(taken),
                at_stake=sum(penalty(card) for card in trick),
                takes_the_trick=lambda card: takes(card, trick),
                danger=danger,
            )
            card = table.choose(seat, legal, steady=lambda: steady_play(legal, trick))
            hands[seat].remove(card)
            played.put_on_top(card)
            trick.append(card)
        led = trick[0].suit
        best = max(range(4), key=lambda n: height(trick[n]) if trick[n].suit == led else 0)
        leader = (leader + best) % 4
        table.note(f"Player {leader + 1} takes {trick}")
        if points := sum(penalty(card) for card in trick):
            taken[leader] += points
            is_broken, out.tricks = True, number + 1
        if rules.jack and any(card.suit == "diamonds" and card.rank == JACK for card in trick):
            bonus[leader] = 10
    out.moon = max(taken) == ALL_PENALTIES
    for seat in range(4):
        table.score(seat, bonus[seat] + (taken[seat] if out.moon else ALL_PENALTIES - taken[seat]))
