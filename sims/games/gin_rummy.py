"""Gin Rummy: draw and discard until your cards lie in sets and runs, and then knock.

One deal. Melds are laid, and cards laid off, in the best way. What one seat scores, the other loses.
"""

from cardlab.kit import Card, Count, Deck, Flag, Label, Outcomes, Pile, Rules, Table, Whole

OPTIONS = {
    "knock": Whole(10, 0, 10, "the most deadwood with which one may knock"),
    "oklahoma": Flag(False, "the first upcard gives that limit instead, and an ace demands gin"),
    "gin": Whole(25, 0, 100, "the bonus for gin"),
    "undercut": Whole(25, 0, 100, "the bonus for an undercut"),
    "throw_back": Flag(False, "the upcard that was just taken may be discarded"),
}
OUTCOMES = {"turns": Count("turns"), "ending": Label("knock", "gin", "undercut", "draw")}
HAND, WALL, MOST_UPCARDS = 10, 2, 50  # The last two cards of the stock are never drawn.
Cards = list[Card]


def refuse(deck: Deck, rules: Rules) -> str | None:
    is_one_pack = len({face.name for face in deck.faces}) == len(deck) > 2 * HAND + WALL + 1
    if not (is_one_pack and deck.ordered and "suit" in deck.attributes) or deck.jokers:
        return "it needs one pack of 24 cards or more, with ranks and suits, and no jokers."
    return None


def pips(card: Card) -> int:
    return min(card.rank, 10)


def run_from(cards: Cards, start: Card, step: int) -> Cards:
    """The cards that follow on from this one in its suit, up or down."""
    run: Cards = []
    while following := [
        c for c in cards if c.suit == start.suit and c.rank == start.rank + step * (len(run) + 1)
    ]:
        run.append(following[0])
    return run


def melds_in(cards: Cards) -> list[Cards]:
    melds = []
    for card in cards:
        run = run_from(cards, card, 1)
        melds += [[card, *run[:length]] for length in range(2, len(run) + 1)]
        same = [c for c in cards if c.rank == card.rank]
        if len(same) >= 3 and card == same[0]:
            melds.append(same)
        if len(same) >= 4:
            melds.append([c for c in same if c != card])
    return melds


def best_melds(melds: list[Cards]) -> list[Cards]:
    """Those without a card in common that have the most pips."""
    best: list[Cards] = []
    for n, meld in enumerate(melds):
        apart = [other for other in melds[n + 1 :] if not any(card in meld for card in other)]
        found = [meld, *best_melds(apart)]
        if melded(found) > melded(best):
            best = found
    return best


def melded(melds: list[Cards]) -> int:
    return sum(pips(card) for meld in melds for card in meld)


def deadwood(cards: Cards, melds: list[Cards]) -> int:
    return sum(pips(card) for card in cards) - melded(best_melds(melds))


def left_without(cards: Cards, melds: list[Cards], card: Card) -> int:
    """The deadwood after this discard."""
    return deadwood(cards, [meld for meld in melds if card not in meld]) - pips(card)


def least_with(hand: Pile, upcard: Card) -> int:
    """The deadwood after taking the upcard, and the best discard."""
    cards = [*hand, upcard]
    melds = melds_in(cards)
    return min(left_without(cards, melds, card) for card in cards)


def lay_offs(cards: Cards, melds: list[Cards]) -> list[Cards]:
    """The groups of these cards that can be added to the knocker's melds."""
    found = []
    for meld in melds:
        if meld[0].rank == meld[1].rank:
            found += [[card] for card in cards if card.rank == meld[0].rank]
        else:
            for run in (run_from(cards, meld[0], -1), run_from(cards, meld[-1], 1)):
                found += [run[:length] for length in range(1, len(run) + 1)]
    return found


def would_meld(hand: Pile, upcard: Card) -> bool:
    return any(upcard in meld for meld in best_melds(melds_in([*hand, upcard])))


def neighbours(cards: Cards, card: Card) -> int:
    """The other cards with which it may yet make a meld."""
    near = (c for c in cards if c.rank == card.rank or c.suit == card.suit)
    return sum(c != card and abs(c.rank - card.rank) <= 2 for c in near)


def show_down(table: Table, rules: Rules, out: Outcomes, hands: list[Pile], seat: int) -> None:
    ours, theirs = list(hands[seat].face_up()), list(hands[1 - seat].face_up())
    melds = best_melds(melds_in(ours))
    left = deadwood(ours, melds)
    gain = deadwood(theirs, melds_in(theirs) + lay_offs(theirs, melds if left else [])) - left
    if not left:
        out.ending, gain = "gin", gain + rules.gin
    elif gain > 0:
        out.ending = "knock"
    else:
        out.ending, gain = "undercut", gain - rules.undercut
    table.note(f"Player {seat + 1} lays {melds}, with {left} in deadwood")
    table.score(seat, gain)
    table.score(1 - seat, -gain)


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    stock, discards = table.deck(), table.pile().face_up()
    hands = stock.deal(2, HAND)
    discards.put_on_top(stock.draw())
    limit = rules.knock
    if rules.oklahoma:
        limit = 0 if discards.top.rank == 1 else pips(discards.top)
    out.ending = "draw"
    seat, passes, upcards, thrown_back = 1, 0, 0, 0
    while upcards < MOST_UPCARDS and thrown_back < 2:
        seat = 1 - seat
        hand, upcard, is_last = hands[seat], discards.top, len(stock) == WALL
        if is_last:  # The last discard may be taken only to knock.
            sources = ["upcard", "pass"] if least_with(hand, upcard) <= limit else ["pass"]
        elif not out.turns:  # The first upcard is offered to each in turn.
            sources = ["upcard", "pass"] if passes < 2 else ["stock"]
        else:
            sources = ["upcard", "stock"]
        table.facts(
            "Where do you draw from?",
            upcard=upcard,
            upcard_melds=would_meld(hand, upcard),
            gain=deadwood(list(hand), melds_in(list(hand))) - least_with(hand, upcard),
        )
        source = table.choose(
            seat,
            sources,
            steady=lambda: sources[0] if is_last or would_meld(hand, upcard) else sources[-1],
        )
        if source == "pass":
            if is_last:
                return
            passes += 1
            continue
        out.turns += 1
        upcards += source == "upcard"
        if upcards == MOST_UPCARDS:
            return
        hand.put_on_top(discards.draw() if source == "upcard" else stock.draw())
        cards = list(hand)
        melds = melds_in(cards)
        legal = [card for card in cards if card != upcard or rules.throw_back or is_last]
        if is_last:
            legal = [card for card in legal if left_without(cards, melds, card) <= limit]

        def cost(card: Card) -> int:
            left = left_without(cards, melds, card)
            return left if left <= limit else left + 2 * neighbours(cards, card)

        table.facts(
            "Which card do you discard?",
            limit=limit,
            deadwood=lambda card: left_without(cards, melds, card),
            neighbours=lambda card: neighbours(cards, card),
        )
        card = table.choose(seat, legal, steady=lambda: min(legal, key=cost))
        hand.remove(card)
        discards.put_on_top(card)
        thrown_back = thrown_back + 1 if card == upcard else 0
        if (left := left_without(cards, melds, card)) <= limit:
            table.facts("Do you knock?", deadwood=left)
            calls = ["knock"] if is_last else ["knock", "play on"]
            if table.choose(seat, calls, secret=True, steady="knock") == "knock":
                return show_down(table, rules, out, hands, seat)
