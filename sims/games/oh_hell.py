"""Oh Hell: bid the tricks that you will take, and take exactly that many."""

from cardlab.kit import Card, Count, Deck, Outcomes, Rules, Table, Whole

OPTIONS = {
    "players": Whole(3, 2, 8, "players"),
    "hand": Whole(5, 1, 25, "cards dealt to each player"),
    "bonus": Whole(10, 0, 100, "points for an exact bid"),
}
OUTCOMES = {"exact_bids": Count("bids that were met")}


def refuse(deck: Deck, rules: Rules) -> str | None:
    if not deck.ordered or "suit" not in deck.attributes or deck.jokers:
        return "it needs ranks and suits, and no jokers."
    if rules.players * rules.hand >= len(deck):
        return f"the deal takes more than its {len(deck)} cards. Lower game.hand or game.players."
    return None


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    stock, laid = table.deck(), table.pile().face_up()
    hands = stock.deal(rules.players, rules.hand)
    laid.put_on_top(stock.draw())
    trumps = laid.top.suit
    table.note(f"Turn up {laid.top}")

    bids: list[int] = []
    for seat in range(rules.players):
        barred = rules.hand - sum(bids) if seat == rules.players - 1 else None
        table.facts("How many tricks will you take?", trumps=trumps, bid_so_far=sum(bids))
        bids.append(table.choose(seat, [n for n in range(rules.hand + 1) if n != barred]))
    table.note(f"The bids are {bids}")

    def power(card: Card) -> tuple[bool, bool, int]:
        return card.suit == trumps, card.suit == led, 1000 if card.rank == 1 else card.rank

    tricks, leader = [0] * rules.players, 0
    for _ in range(rules.hand):
        trick: list[Card] = []
        led = None
        for turn in range(rules.players):
            seat = (leader + turn) % rules.players
            following = [card for card in hands[seat] if card.suit == led]
            table.facts(
                "Which card do you play?",
                trumps=trumps,
                needed=[bid - taken for bid, taken in zip(bids, tricks, strict=True)],
                in_trick=turn,
                best=max(trick, key=power) if trick else None,
                led=led,
            )
            card = table.choose(seat, following or hands[seat])
            hands[seat].remove(card)
            laid.put_on_top(card)
            trick.append(card)
            led = trick[0].suit
        leader = (leader + trick.index(max(trick, key=power))) % rules.players
        tricks[leader] += 1
        table.note(f"Player {leader + 1} takes {trick}")

    for seat, (bid, taken) in enumerate(zip(bids, tricks, strict=True)):
        out.exact_bids += bid == taken
        table.score(seat, taken + rules.bonus * (bid == taken))
