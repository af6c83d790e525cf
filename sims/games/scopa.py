"""Scopa: capture cards that add up to your own, and sweep the table.

One deal for two. A point each goes to the most cards, the most diamonds, the seven of diamonds, the
best prime, and every sweep. What one seat scores, the other loses.
"""

from cardlab.kit import Card, Count, Deck, Flag, Outcomes, Pile, Rules, Table

DEFAULT_DECK = {"ranks": 10}
OPTIONS = {
    "ace_takes_all": Flag(False, "an ace takes the whole table, unless an ace lies there"),
    "napola": Flag(False, "a run of three or more diamonds from the ace scores its length"),
}
OUTCOMES = {"captures": Count("turns with a capture"), "sweeps": Count("sweeps")}
PRIME = {7: 21, 6: 18, 1: 16, 5: 15, 4: 14, 3: 13, 2: 12}  # Any other rank is worth 10.
SUITS, COINS = ("spades", "hearts", "clubs", "diamonds"), "diamonds"
Cards = list[Card]


def refuse(deck: Deck, rules: Rules) -> str | None:
    has_suits = {face.attributes.get("suit") for face in deck.faces} == set(SUITS)
    if not (deck.ordered and has_suits and len(deck) >= 10 and len(deck) % 6 == 4):
        return "it needs the four suits, and four cards more than a multiple of six, such as 40."
    return None


def adding_up_to(total: int, cards: Cards) -> list[Cards]:
    found = []
    for n, card in enumerate(cards):
        if card.rank == total:
            found.append([card])
        elif card.rank < total:
            found += [[card, *rest] for rest in adding_up_to(total - card.rank, cards[n + 1 :])]
    return found


def captures(card: Card, layout: Pile, rules: Rules) -> list[Cards]:
    """A card of the same rank must be taken, if there is one. Without any capture, it takes nothing."""
    if same := [[other] for other in layout if other.rank == card.rank]:
        return same
    if rules.ace_takes_all and card.rank == 1:
        return [list(layout)]
    return adding_up_to(card.rank, list(layout)) or [[]]


def worth(card: Card) -> int:
    is_coin, is_seven = card.suit == COINS, card.rank == 7
    return 1 + 2 * is_coin + 4 * is_seven + 2 * (card.rank == 6) + 10 * (is_coin and is_seven)


def left_after(card: Card, taken: Cards, layout: Pile) -> int:
    """The sum of the ranks on the table."""
    change = -sum(other.rank for other in taken) if taken else card.rank
    return sum(other.rank for other in layout) + change


def gain(card: Card, taken: Cards, layout: Pile) -> int:
    """Take valuable cards and sweeps, lay down cheap ones, and leave no sweep."""
    left = left_after(card, taken, layout)
    cards = worth(card) + sum(worth(other) for other in taken) if taken else -worth(card)
    return cards + (12 if left == 0 else -4 if left <= 10 else 0)


def prime(pile: Pile) -> int:
    """The best card of each suit. Without all four suits, it is worth nothing."""
    best = [max([PRIME.get(c.rank, 10) for c in pile if c.suit == s], default=0) for s in SUITS]
    return sum(best) if all(best) else 0


def points_of(pile: Pile, other: Pile, rules: Rules) -> int:
    coins = [card.rank for card in pile if card.suit == COINS]
    points = (len(pile) > len(other)) + (7 in coins) + (prime(pile) > prime(other))
    points += len(coins) > sum(card.suit == COINS for card in other)
    run = 0
    while rules.napola and run + 1 in coins:
        run += 1
    return points + (run if run >= 3 else 0)


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    stock, layout = table.deck(), table.pile().face_up()
    hands, won = stock.deal(2, 3), [table.pile(owner=seat).face_up() for seat in range(2)]
    for _ in range(4):
        layout.put_under(stock.draw())

    def score(seat: int, points: int) -> None:
        table.score(seat, points)
        table.score(1 - seat, -points)

    last = 0
    for turn in range(table.size - 4):
        seat = turn % 2
        if not hands[seat]:
            for n in range(6):
                hands[n % 2].put_under(stock.draw())
        plays = [(card, taken) for card in hands[seat] for taken in captures(card, layout, rules)]
        table.facts(
            "Which card do you play, and what does it take?",
            cards_taken=lambda play: len(play[1]),
            gain=lambda play: gain(play[0], play[1], layout),
            left_on_the_table=lambda play: left_after(play[0], play[1], layout),
        )
        card, taken = table.choose(
            seat, plays, steady=lambda: max(plays, key=lambda play: gain(play[0], play[1], layout))
        )
        hands[seat].remove(card)
        if not taken:
            layout.put_under(card)
            continue
        for other in taken:
            layout.remove(other)
        won[seat].put_under(card, taken)
        out.captures, last = out.captures + 1, seat
        adds_up = sum(other.rank for other in taken) == card.rank
        if not layout and adds_up and (stock or hands[1]):
            out.sweeps += 1
            score(seat, 1)
    won[last].put_under(layout)
    score(0, points_of(won[0], won[1], rules) - points_of(won[1], won[0], rules))
