"""Cribbage: lay two cards in the dealer's crib, peg to 31, and count fifteens, pairs and runs.

Six cards for two players. The first seat deals first.
"""

from itertools import combinations

from cardlab.kit import Card, Count, Deck, Flag, Outcomes, Pile, Rules, Table, Whole, YesNo

GOAL = "wins"
OPTIONS = {
    "target": Whole(121, 1, 361, "points to win: 61 is once round the board"),
    "head_start": Whole(0, 0, 30, "points for the seat that does not deal first"),
    "crib_flush": Flag(False, "four cards of a suit score in the crib too, without the starter"),
}
OUTCOMES = {"deals": Count("deals"), "skunk": YesNo("the loser is over 30 points short")}
JACK = 11
Cards = list[Card]


def refuse(deck: Deck, rules: Rules) -> str | None:
    if not deck.ordered or "suit" not in deck.attributes or deck.jokers or len(deck) < 13:
        return "it needs 13 cards or more, with ranks and suits, and no jokers."
    return None


def pips(card: Card) -> int:
    return min(card.rank, 10)


def fifteens(cards: Cards) -> int:
    ways = [1] + [0] * 15  # to make each total
    for card in cards:
        for total in range(15, pips(card) - 1, -1):
            ways[total] += ways[total - pips(card)]
    return ways[15]


def runs(cards: Cards) -> int:
    """Their points. A run counts once for each way to pick it."""
    ranks, points = [card.rank for card in cards], 0
    for low in ranks:
        if low - 1 not in ranks:
            length, ways = 1, 1
            while copies := ranks.count(low + length):
                length, ways = length + 1, ways * copies
            points += length * ways if length >= 3 else 0
    return points


def count(cards: Cards) -> int:
    pairs = sum(one.rank == other.rank for one, other in combinations(cards, 2))
    return 2 * fifteens(cards) + 2 * pairs + runs(cards)


def show(cards: Cards, starter: Card, four_may_flush: bool = True) -> int:
    points = count([*cards, starter])
    points += any(card.rank == JACK and card.suit == starter.suit for card in cards)
    if all(card.suit == cards[0].suit for card in cards):
        points += 5 if starter.suit == cards[0].suit else 4 if four_may_flush else 0
    return points


def pegged(laid: Cards) -> int:
    """The points for the last of these cards."""
    points = 2 if sum(pips(card) for card in laid) in (15, 31) else 0
    same = 1
    while same < len(laid) and laid[-1 - same].rank == laid[-1].rank:
        same += 1
    for length in range(len(laid), 2, -1):
        ranks = [card.rank for card in laid[-length:]]
        if max(ranks) - min(ranks) == length - 1 and all(ranks.count(r) == 1 for r in ranks):
            return points + length
    return points + same * (same - 1)


def kept_without(hand: Pile, away: tuple[Card, Card]) -> int:
    return count([card for card in hand if card not in away])


def steady_peg(legal: Cards, laid: Cards) -> Card:
    """Take the most points, leave neither 5 nor 21, and get rid of high cards."""
    total = sum(pips(card) for card in laid)
    return max(legal, key=lambda c: (pegged([*laid, c]), total + pips(c) not in (5, 21), pips(c)))


class Board:
    def __init__(self, table: Table, target: int) -> None:
        self.table, self.target, self.points = table, target, [0, 0]

    def peg(self, seat: int, points: int) -> None:
        """Nothing counts once a seat has reached the target."""
        if points and not self.is_over():
            self.table.note(f"Player {seat + 1} pegs {points}")
            self.table.score(seat, points)
            self.points[seat] += points

    def is_over(self) -> bool:
        return max(self.points) >= self.target


def the_play(table: Table, board: Board, hands: list[Pile], played: Pile, dealer: int) -> None:
    seat, last, total = 1 - dealer, dealer, 0
    laid: Cards = []
    while (hands[0] or hands[1]) and not board.is_over():
        if legal := [card for card in hands[seat] if total + pips(card) <= 31]:
            table.facts(
                "Which card do you play?",
                total=total,
                is_dealer=seat == dealer,
                points=lambda card: pegged([*laid, card]),
                new_total=lambda card: total + pips(card),
            )
            card = table.choose(seat, legal, steady=lambda: steady_peg(legal, laid))
            hands[seat].remove(card)
            played.put_on_top(card)
            laid.append(card)
            total, last = total + pips(card), seat
            board.peg(seat, pegged(laid))
        if not any(total + pips(card) <= 31 for hand in hands for card in hand):
            table.show("go")
            board.peg(last, int(total < 31))
            seat, total, laid = last, 0, []
        seat = 1 - seat


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    stock, crib = table.deck(), table.pile()
    turned, played = table.pile().face_up(), table.pile().face_up()
    hands, board, dealer = stock.deal(2, 6), Board(table, rules.target), 0
    board.peg(1, rules.head_start)
    while not board.is_over():
        out.deals += 1
        for seat, hand in enumerate(hands):
            pairs, sign = list(combinations(hand, 2)), 1 if seat == dealer else -1
            table.facts(
                "Which two cards do you lay in the crib?",
                is_dealer=seat == dealer,
                points_kept=lambda away: kept_without(hand, away),
                points_in_the_crib=lambda away: count(list(away)),
            )
            for card in table.choose(
                seat,
                pairs,
                secret=True,
                steady=lambda: max(
                    pairs, key=lambda p: kept_without(hand, p) + sign * count(list(p))
                ),
            ):
                hand.remove(card)
                crib.put_on_top(card)
        turned.put_on_top(stock.draw())
        starter, held = turned.top, [list(hand) for hand in hands]
        board.peg(dealer, 2 if starter.rank == JACK else 0)
        the_play(table, board, hands, played, dealer)
        board.peg(1 - dealer, show(held[1 - dealer], starter))
        board.peg(dealer, show(held[dealer], starter))
        board.peg(dealer, show(list(crib.face_up()), starter, rules.crib_flush))
        if not board.is_over():
            stock.put_under(crib, turned, played)
            stock.shuffle()
            crib.face_down()
            for n in range(12):
                hands[n % 2].put_under(stock.draw())
            dealer = 1 - dealer
    out.skunk = min(board.points) < rules.target - 30
