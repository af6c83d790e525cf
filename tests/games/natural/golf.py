"""Golf patience, with a search for the longest run."""
from cardlab.kit import Count
OUTCOMES = {"left": Count("cards left")}

def longest(columns, rank):
    best = []
    for n, column in enumerate(columns):
        if column and abs(column[-1].rank - rank) == 1:
            card = column.pop()
            best = max(best, [n] + longest(columns, card.rank), key=len)
            column.append(card)
    return best

def play(table, rules, out):
    stock = table.deck()
    columns = [list(hand) for hand in stock.deal(7, 5)]
    for card in stock:
        for n in longest(columns, card.rank):
            columns[n].pop()
    out.left = sum(map(len, columns))
