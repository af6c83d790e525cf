"""Kuhn poker: one card each, an ante of 1, and one bet of 1. Its usual deck has three cards."""

from cardlab.kit import Count, Deck, Outcomes, Rules, Table

OUTCOMES = {"pot": Count("chips in the pot")}


def refuse(deck: Deck, rules: Rules) -> str | None:
    return None if deck.ordered and len(deck) > 1 else "it needs at least two cards with ranks."


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    hands = table.deck().deal(2, 1)
    ranks = [hand.top.rank for hand in hands]
    gain, stake = (ranks[0] > ranks[1]) - (ranks[0] < ranks[1]), 1

    def pays(seat: int, no: str, yes: str) -> bool:
        """`honest` pays only with the highest rank."""
        table.facts(f"Do you {no} or {yes}?", rank=ranks[seat])
        honest = yes if ranks[seat] == table.top_rank else no
        return bool(table.choose(seat, (no, yes), honest=honest) == yes)

    for seat in (0, 1):
        if pays(seat, "check", "bet"):
            if pays(1 - seat, "fold", "call"):
                stake = 2
            else:
                gain = 1 - 2 * seat
            break
    out.pot = 2 * stake
    table.score(0, gain * stake)
    table.score(1, -gain * stake)
