"""Poker hands: the best five of the cards that are dealt."""

from cardlab.kit import Deck, Label, Outcomes, Pile, Rules, Table, Whole

HANDS = (
    "high",
    "pair",
    "two_pair",
    "trips",
    "straight",
    "flush",
    "full_house",
    "quads",
    "straight_flush",
)
OPTIONS = {"cards": Whole(5, 5, 9, "cards dealt")}
OUTCOMES = {"hand": Label(*HANDS)}


def refuse(deck: Deck, rules: Rules) -> str | None:
    keys = deck.keys
    if keys["type"] != "ranked" or deck.jokers or keys["packs"] > 1 or keys["aces"] == "high":
        return "it needs one pack with ranks, its aces low (they count as high too), and no jokers."
    return f"it has only {len(deck)} cards." if len(deck) < rules.cards else None


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    hand = table.deck().draw_set(rules.cards)
    table.note(f"Deal {hand}")
    out.hand = best(hand, table.top_rank)


def best(hand: Pile, top_rank: int) -> str:
    # Sets of ranks, as bits: those held at least once, twice, three and four times.
    once = twice = thrice = four = 0
    for card in hand:
        bit = 1 << card.rank
        once, twice, thrice, four = (
            once | bit,
            twice | once & bit,
            thrice | twice & bit,
            four | thrice & bit,
        )
    flush = suited(hand) if once.bit_count() >= 5 else 0
    if runs(flush, top_rank):
        return "straight_flush"
    if four:
        return "quads"
    if thrice and twice.bit_count() > 1:
        return "full_house"
    if flush:
        return "flush"
    if runs(once, top_rank):
        return "straight"
    return "trips" if thrice else ("high", "pair", "two_pair")[min(twice.bit_count(), 2)]


def suited(hand: Pile) -> int:
    """The ranks of a suit with five cards or more, as bits. One of those lies before the last four."""
    for first in range(len(hand) - 4):
        suit = hand[first].suit
        ranks = sum((card.suit == suit) << card.rank for card in hand)
        if ranks.bit_count() >= 5:
            return ranks
    return 0


def runs(ranks: int, top_rank: int) -> bool:
    """Whether five ranks follow one another. The ace is low, and high too."""
    ranks |= (ranks >> 1 & 1) << top_rank + 1
    return bool(ranks & ranks >> 1 & ranks >> 2 & ranks >> 3 & ranks >> 4)
