"""Euchre: two pairs name trumps, in which the jacks rule, and play for three tricks of five.

One deal, by the fourth seat. What one pair scores, the other loses.
"""

from cardlab.kit import Card, Count, Deck, Flag, Label, Outcomes, Pile, Rules, Table, Whole

DEFAULT_DECK = {"count": dict.fromkeys("2345678", 0)}
OPTIONS = {
    "stick": Flag(False, "the dealer must name trumps if all others pass twice"),
    "alone": Flag(True, "the maker may play without a partner"),
    "loner": Whole(4, 2, 8, "points for all five tricks alone"),
}
OUTCOMES = {
    "turns": Count("calls and cards played"),
    "result": Label("made", "march", "euchred", "passed"),
}
SUITS = ["spades", "hearts", "clubs", "diamonds"]
SAME_COLOUR = {"spades": "clubs", "clubs": "spades", "hearts": "diamonds", "diamonds": "hearts"}
JACK, DEALER, LED, TRUMP = 11, 3, 20, 40
Trick = list[tuple[int, Card]]  # each card with its seat


def refuse(deck: Deck, rules: Rules) -> str | None:
    has_suits = {face.attributes.get("suit") for face in deck.faces} == set(SUITS)
    return None if has_suits and len(deck) > 20 else "it needs over 20 cards, in the four suits."


def suit_of(card: Card, trumps: str) -> str:
    return trumps if card.rank == JACK and card.suit == SAME_COLOUR[trumps] else card.suit


def power(card: Card, trumps: str, led: str = "") -> int:
    height = 14 if card.rank == 1 else card.rank
    if suit_of(card, trumps) != trumps:
        return LED + height if card.suit == led else height
    if card.rank == JACK:
        return TRUMP + (16 if card.suit == trumps else 15)
    return TRUMP + height


def best_of(trick: Trick, trumps: str) -> tuple[int, Card]:
    led = suit_of(trick[0][1], trumps)
    return max(trick, key=lambda play: power(play[1], trumps, led))


def takes(card: Card, trick: Trick, trumps: str) -> bool:
    return best_of([*trick, (-1, card)], trumps)[0] == -1


def strength(cards: list[Card], trumps: str) -> int:
    """About four for each trick: 4 and 3 for the jacks, 2 for another trump, and 1 for an ace."""
    powers = [power(card, trumps) for card in cards]
    return sum(max(p - TRUMP - 12, 2) if p > TRUMP else int(p == 14) for p in powers)


def steady_play(legal: list[Card], trick: Trick, seat: int, maker: int, trumps: str) -> Card:
    """Lead high, trumps only as a maker. Take a trick cheaply, unless the partner has it."""

    def worth(card: Card) -> int:
        return power(card, trumps)

    if not trick:
        others = [card for card in legal if worth(card) < TRUMP]
        return max(legal if seat % 2 == maker % 2 else others or legal, key=worth)
    winners = [card for card in legal if takes(card, trick, trumps)]
    is_ours = best_of(trick, trumps)[0] % 2 == seat % 2
    return min(legal if is_ours else winners or legal, key=worth)


def bid(
    table: Table, rules: Rules, out: Outcomes, hands: list[Pile], turned: Card
) -> tuple[int, str]:
    """The maker and trumps, or no trumps if all pass."""
    for turn in range(8):
        seat, out.turns = turn % 4, turn + 1
        suits = [suit for suit in SUITS if (suit == turned.suit) == (turn < 4)]
        cards = [*hands[seat], turned] if turn == DEALER else list(hands[seat])
        best = max(suits, key=lambda suit: strength(cards, suit))
        is_stuck = rules.stick and turn == 7
        table.facts(
            "Which suit do you name as trumps?",
            turned=turned,
            calls=turn,
            strength=lambda suit: 0 if suit == "pass" else strength(cards, suit),
        )
        steady = best if is_stuck or strength(cards, best) >= 8 else "pass"
        call = table.choose(seat, suits if is_stuck else ["pass", *suits], steady=steady)
        if call != "pass":
            return seat, call
    return 0, ""


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    table.team(0, 2)
    table.team(1, 3)
    kitty, turned, played = table.deck(), table.pile().face_up(), table.pile().face_up()
    hands = kitty.deal(4, 5)
    turned.put_on_top(kitty.draw())
    maker, trumps = bid(table, rules, out, hands, turned.top)
    if not trumps:
        out.result = "passed"
        return
    if trumps == turned.top.suit:
        hand = hands[DEALER]
        table.facts("Which card do you discard?", trumps=trumps, power=lambda c: power(c, trumps))
        weakest = min(hand, key=lambda card: power(card, trumps))
        card = table.choose(DEALER, hand, secret=True, steady=weakest)
        hand.remove(card)
        kitty.put_under(card)
        hand.put_on_top(turned.draw())
    is_alone = False
    if rules.alone:
        held = strength(list(hands[maker]), trumps)
        table.facts("Do you play alone?", trumps=trumps, strength=held)
        steady = "alone" if held >= 12 else "with partner"
        is_alone = table.choose(maker, ["with partner", "alone"], steady=steady) == "alone"
    absent, leader, tricks = (maker + 2) % 4 if is_alone else -1, 0, [0, 0]
    for _ in range(5):
        trick: Trick = []
        for seat in [(leader + n) % 4 for n in range(4) if (leader + n) % 4 != absent]:
            hand, led = hands[seat], suit_of(trick[0][1], trumps) if trick else ""
            legal = [card for card in hand if suit_of(card, trumps) == led] or list(hand)
            table.facts(
                "Which card do you play?",
                trumps=trumps,
                we_named_trumps=seat % 2 == maker % 2,
                our_tricks=tricks[seat % 2],
                their_tricks=tricks[1 - seat % 2],
                cards_in_the_trick=len(trick),
                partner_has_it=bool(trick) and best_of(trick, trumps)[0] % 2 == seat % 2,
                power=lambda card: power(card, trumps),
                takes_the_trick=lambda card: takes(card, trick, trumps),
            )
            card = table.choose(
                seat, legal, steady=lambda: steady_play(legal, trick, seat, maker, trumps)
            )
            hand.remove(card)
            played.put_on_top(card)
            trick.append((seat, card))
            out.turns += 1
        leader = best_of(trick, trumps)[0]
        tricks[leader % 2] += 1
        table.note(f"Player {leader + 1} takes the trick")
    if tricks[maker % 2] == 5:
        out.result, points = "march", rules.loner if is_alone else 2
    elif tricks[maker % 2] >= 3:
        out.result, points = "made", 1
    else:
        out.result, points = "euchred", -2
    table.score(maker, points)
    table.score((maker + 1) % 4, -points)
