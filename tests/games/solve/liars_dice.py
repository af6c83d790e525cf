"""Liar's dice with one die each. Sixes are wild, and a bid must be higher than the last."""

BIDS = [(count, face) for count in (1, 2) for face in range(1, 7)]


def play(table, rules, out):
    dice = [table.roll(6, seen_by=seat) for seat in (0, 1)]
    seat, last = 0, -1
    while True:
        bid = table.choose(seat, [*range(last + 1, len(BIDS)), *[-1] * (last >= 0)])
        if bid < 0:
            break
        seat, last = 1 - seat, bid
    count, face = BIDS[last]
    winner = 1 - seat if sum(die in (face, 6) for die in dice) >= count else seat
    table.score(winner, 1)
    table.score(1 - winner, -1)
