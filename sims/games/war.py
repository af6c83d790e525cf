"""War: both players lay their top card, and the higher rank takes the pot."""

from cardlab.kit import Card, Choice, Count, Deck, Face, Label, Outcomes, Pile, Rules, Table, Whole

OPTIONS = {
    "face_down": Whole(3, 0, 500, "cards laid face down in a war"),
    "pickup": Choice(
        "shuffled",
        "winner_first",
        "p1_first",
        "last_played_first",
        "high_first",
        "reshuffle",
        about="the order in which the winner picks up the pot",
    ),
    "short_war": Choice("lose", "last_card", about="what a player too short for a war does"),
    "max_rounds": Whole(100_000, 1, 5_000_000, "rounds after which a game counts as capped"),
}
OUTCOMES = {
    "result": Label("p1", "p2", "draw"),
    "rounds": Count("rounds played"),
    "wars": Count("wars fought"),
    "p1_rounds_won": Count("rounds won by player 1"),
    "p2_rounds_won": Count("rounds won by player 2"),
    "p1_wars_won": Count("wars won by player 1"),
    "p2_wars_won": Count("wars won by player 2"),
    "p1_jokers": Count("jokers dealt to player 1", at_deal=True),
    "p2_jokers": Count("jokers dealt to player 2", at_deal=True),
    "p1_top_cards": Count("top cards dealt to player 1", at_deal=True),
    "p2_top_cards": Count("top cards dealt to player 2", at_deal=True),
    "p1_rank_sum": Count("sum of ranks dealt to player 1", at_deal=True),
    "p2_rank_sum": Count("sum of ranks dealt to player 2", at_deal=True),
}
FITS = [
    {"formula": "p1_rounds_won ~ rounds", "by": "jokers"},
    {"formula": "p1_wars_won ~ wars", "by": "jokers"},
]


def refuse(deck: Deck, rules: Rules) -> str | None:
    if deck.ordered:
        return None
    unranked = next(face.name for face in deck.faces if not face.rank and not face.joker)
    columns = [c for c, v in deck.columns.items() if isinstance(v[0], int)]
    fix = f", or add deck.rank_column={columns[0]}" if columns else ""
    return f"its cards have no order, since {unranked} has no rank. Choose a deck with ranks{fix}."


def symbol(face: Face, rules: Rules) -> str:
    return face.attributes["rank"]


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    p1, p2 = table.deck().deal(2)
    won1, won2 = table.piles(2) if rules.pickup == "reshuffle" else (p1, p2)
    laid1, laid2 = table.piles(2)
    out.p1_jokers, out.p1_top_cards, out.p1_rank_sum = strength(table, p1)
    out.p2_jokers, out.p2_top_cards, out.p2_rank_sum = strength(table, p2)
    can_cycle = rules.pickup not in ("shuffled", "reshuffle")

    while can_lay(p1, won1) and can_lay(p2, won2):
        if (can_cycle and table.repeats(p1, p2)) or table.capped(rules.max_rounds):
            return
        out.rounds += 1
        a, b = p1.draw(), p2.draw()
        table.note(f"Round {out.rounds}: {a} against {b}")
        if a.rank != b.rank:  # the higher card takes both
            p1_wins = a.rank > b.rank
            (won1 if p1_wins else won2).put_under(
                *((b, a) if b_first(table, rules, a, b) else (a, b))
            )
        else:  # war
            laid1.put_under(a)
            laid2.put_under(b)
            lead = fight(table, rules, out, (p1, won1, laid1), (p2, won2, laid2))
            out.p1_wars_won += lead > 0
            out.p2_wars_won += lead < 0
            if laid1[-1].rank == laid2[-1].rank:  # someone had too few cards to fight on
                out.p1_rounds_won += lead > 0
                out.p2_rounds_won = out.rounds - out.p1_rounds_won - (lead == 0)
                out.result = "p1" if lead > 0 else "p2" if lead < 0 else "draw"
                return
            p1_wins = lead > 0
            (won1 if p1_wins else won2).put_under(pot(rules, laid1, laid2, p1_wins))
        out.p1_rounds_won += p1_wins
        table.note(f"  player {2 - p1_wins} wins: {held(p1, won1)} to {held(p2, won2)}")
    out.p2_rounds_won = out.rounds - out.p1_rounds_won
    out.result = "p1" if held(p1, won1) else "p2"


def fight(table: Table, rules: Rules, out: Outcomes, *players: tuple[Pile, Pile, Pile]) -> int:
    """Wars until the tie is broken or a player is short. Above 0 if player 1 wins, below if 2."""
    (hand1, won1, laid1), (hand2, won2, laid2) = players
    needed = rules.face_down + 1 if rules.short_war == "lose" else 1
    while laid1[-1].rank == laid2[-1].rank:
        out.wars += 1
        left1, left2 = held(hand1, won1), held(hand2, won2)
        if min(left1, left2) < needed:
            table.note(f"  war, but with {left1} cards against {left2} it cannot be fought")
            return left1 - left2
        for hand, won, laid in players:
            for _ in range(rules.face_down + 1):
                if can_lay(hand, won):
                    laid.put_under(hand.draw())
        table.note(f"  war: {laid1} against {laid2}")
    return laid1[-1].rank - laid2[-1].rank


def held(hand: Pile, won: Pile) -> int:
    """Won cards go under the hand itself, except with `reshuffle`."""
    return len(hand) + (0 if won is hand else len(won))


def can_lay(hand: Pile, won: Pile) -> bool:
    """An empty hand takes up its won pile, shuffled."""
    if not hand and won:
        won.shuffle()
        hand.put_under(won)
    return bool(hand)


def b_first(table: Table, rules: Rules, a: Card, b: Card) -> bool:
    """Whether player 2's card is picked up before player 1's."""
    if rules.pickup == "shuffled":
        return table.coin()
    return rules.pickup not in ("p1_first", "reshuffle") and b.rank > a.rank


def pot(rules: Rules, laid1: Pile, laid2: Pile, p1_wins: bool) -> Pile:
    """The cards of a war, gathered on one of the two piles in the order of the pickup."""
    by_winner = rules.pickup in ("winner_first", "last_played_first")
    first, second = (laid2, laid1) if by_winner and not p1_wins else (laid1, laid2)
    if rules.pickup == "last_played_first":
        in_turn = []
        while first or second:
            in_turn += [pile.take(-1) for pile in (first, second) if pile]
        first.put_under(in_turn)
    first.put_under(second)
    if rules.pickup == "shuffled":
        first.shuffle()
    elif rules.pickup == "high_first":
        first.sort()
    return first


def strength(table: Table, hand: Pile) -> tuple[int, int, int]:
    return (
        sum(card.is_joker for card in hand),
        sum(card.rank == table.top_rank for card in hand),
        sum(card.rank for card in hand),
    )
