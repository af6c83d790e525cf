"""Auction: six lots, and one purse each. Bids are sealed, and only the winner pays."""

GOAL = "wins"


def play(table, rules, out):
    lots, sold = table.deck(), table.pile().face_up()
    purses = [12, 12, 12]
    for left in range(6, 0, -1):
        sold.put_on_top(lots.draw())
        worth, bids = sold.top.rank, []
        for seat in range(3):
            table.facts("Your bid?", worth=worth, left=left, purses=tuple(purses))
            share = round(purses[seat] * worth / (worth + 7 * (left - 1) / 3))
            bids.append(table.choose(seat, range(purses[seat] + 1), secret=True, fair_share=share))
        table.show(bids)
        highest = [seat for seat in range(3) if bids[seat] == max(bids)]
        winner = highest[table.pick(len(highest))]
        purses[winner] -= bids[winner]
        table.score(winner, worth)
