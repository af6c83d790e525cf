"""Goofspiel: bid in secret for each prize, and use each of your bids once.

The deck is the prizes. Each player has the bids from 1 to their number.
"""

from cardlab.kit import Count, Deck, Flag, Outcomes, Rules, Table, Whole

GOAL = "wins"
DEFAULT_DECK = {"suits": 1}
OPTIONS = {
    "players": Whole(2, 2, 6, "players"),
    "carry_over": Flag(False, "a prize whose bids tie is added to the next, and not lost"),
}
OUTCOMES = {"rounds": Count("rounds until the winner is sure"), "ties": Count("tied rounds")}


def refuse(deck: Deck, rules: Rules) -> str | None:
    return None if deck.ordered and not deck.jokers else "it needs ranks, and no jokers."


def nearest(bids: list[int], aim: int) -> int:
    return min(bids, key=lambda bid: abs(bid - aim))


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    prizes, turned, seats = table.deck(), table.pile().face_up(), range(rules.players)
    bids = [list(range(1, table.size + 1)) for _ in seats]
    points, stake, left = [0] * rules.players, 0, sum(card.rank for card in prizes)
    while prizes:
        out.rounds += sum(max(points) - total <= left + stake for total in points) > 1
        turned.put_on_top(prizes.draw())
        stake, left = stake + turned.top.rank, left - turned.top.rank
        made = []
        for seat in seats:
            rivals = [bids[other] for other in seats if other != seat]
            table.facts(
                "What do you bid?",
                stake=stake,
                over_the_stake=lambda bid: bid - stake,
                rival_bids_above=lambda bid: sum(b >= bid for rival in rivals for b in rival),
            )
            # The rule of thumb bids about what is at stake, and is not quite predictable.
            aim = stake + table.pick(3, seen_by=seat)
            bid = table.choose(
                seat, bids[seat], secret=True, steady=lambda: nearest(bids[seat], aim)
            )
            made.append(bid)
        table.show(made)
        for seat in seats:
            bids[seat].remove(made[seat])
        if made.count(max(made)) == 1:
            winner = made.index(max(made))
            table.score(winner, stake)
            points[winner] += stake
            stake = 0
        else:
            out.ties += 1
            stake = stake if rules.carry_over else 0
