"""Flare, cooperative, you see every hand but your own."""

from cardlab.kit import Count, Whole, YesNo

OPTIONS = {"players": Whole(2, 2, 5, "players"), "hints": Whole(8, 0, 12, "hint tokens")}
OUTCOMES = {"turns": Count("turns"), "lit": Count("cards played"), "bust": YesNo("three misfires")}
COLOURS = ("red", "green", "blue", "white", "yellow")


def play(table, rules, out):
    n = rules.players
    deck = table.deck()
    hands = deck.deal(n, 5 if n < 4 else 4)
    for p in range(n):
        hands[p].seen_by(*[q for q in range(n) if q != p])
    shown, bin_ = table.pile().face_up(), table.pile().face_up()
    height = dict.fromkeys(COLOURS, 0)
    marked = [[False] * len(h) for h in hands]  # convention: a hint means "play the newest card touched"
    hints, fuses, last, seat = rules.hints, 3, n, 0
    while fuses and last and out.lit < 25:
        out.turns += 1
        if not deck:
            last -= 1
        hand = hands[seat]
        moves = [("play", i, 0) for i in range(len(hand))] + [("discard", i, 0) for i in range(len(hand))]
        thumb = ("discard", len(hand) - 1, 0)
        if hints:
            for q in range(n):
                if q != seat:
                    for move in [("colour", q, k) for k in range(5)] + [("value", q, v) for v in range(1, 6)]:
                        hit = [
                            i
                            for i, c in enumerate(hands[q])
                            if (c.colour == COLOURS[move[2]] if move[0] == "colour" else c.value == move[2])
                        ]
                        if hit:
                            moves.append(move)
                            c = hands[q][hit[0]]
                            if c.value == height[c.colour] + 1 and not any(marked[q]):
                                thumb = move
        if any(marked[seat]):
            thumb = ("play", marked[seat].index(True), 0)
        table.facts(height=tuple(height.values()), marked=tuple(marked), hints=hints, fuses=fuses)
        kind, a, b = table.choose(seat, moves, convention=thumb)
        if kind in ("colour", "value"):
            hints -= 1
            hit = [
                i
                for i, c in enumerate(hands[a])
                if (c.colour == COLOURS[b] if kind == "colour" else c.value == b)
            ]
            table.show(hit)
            marked[a][hit[0]] = True
        else:
            card = hand.take(a)
            del marked[seat][a]
            if kind == "play" and card.value == height[card.colour] + 1:
                height[card.colour] += 1
                out.lit += 1
                shown.put_on_top(card)
                if card.value == 5:
                    hints = min(rules.hints, hints + 1)
            else:
                bin_.put_on_top(card)
                if kind == "play":
                    fuses -= 1
                else:
                    hints = min(rules.hints, hints + 1)
            if deck:
                hand.put_on_top(deck.draw())
                marked[seat].insert(0, False)
        seat = (seat + 1) % n
    out.bust = fuses == 0
    for p in range(n):
        table.score(p, out.lit)
