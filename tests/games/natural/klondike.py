"""Klondike, turning one card, with a greedy player."""
from cardlab.kit import Count, YesNo
OUTCOMES = {"home": Count("cards on the foundations"), "won": YesNo()}

def fits(card, column):
    if not column:
        return card.rank == 13
    return column[-1].rank == card.rank + 1 and column[-1].colour != card.colour

def play(table, rules, out):
    cards = list(table.deck())
    down = [[cards.pop() for _ in range(n)] for n in range(7)]
    up = [[cards.pop()] for _ in range(7)]
    home = dict.fromkeys(["spades", "hearts", "clubs", "diamonds"], 0)
    moved = True
    while moved:
        moved = False
        for hidden, column in zip(down, up):
            if column and home[column[-1].suit] + 1 == column[-1].rank:
                home[column.pop().suit] += 1
                moved = True
            elif column and hidden:
                target = next((other for other in up if other is not column and fits(column[0], other)), None)
                if target is not None:
                    target.extend(column)
                    del column[:]
                    moved = True
            if hidden and not column:
                column.append(hidden.pop())
        for card in cards[::-1]:
            if home[card.suit] + 1 == card.rank:
                home[card.suit] += 1
            elif places := [column for column in up if fits(card, column)]:
                places[0].append(card)
            else:
                continue
            cards.remove(card)
            moved = True
    out.home = sum(home.values())
    out.won = all(rank == 13 for rank in home.values())
