"""Kuhn poker on three cards, and stopping at will among red and black cards."""
from cardlab.kit import Choice

OPTIONS = {"which": Choice("none", "kuhn", "stopping")}

def kuhn(table):
    hands = table.deck().deal(2, 1)
    high = 1 if hands[0].top.rank > hands[1].top.rank else -1
    if table.choose(0, ("check", "bet")) == "bet":
        gain = 2 * high if table.choose(1, ("fold", "call")) == "call" else 1
    elif table.choose(1, ("check", "bet")) == "check":
        gain = high
    else:
        gain = 2 * high if table.choose(0, ("fold", "call")) == "call" else -1
    table.score(0, gain)
    table.score(1, -gain)

def stopping(table):
    stock, turned = table.deck(), table.pile().face_up()
    table.score(0, 0)
    while stock and table.choose(0, ("stop", "turn")) == "turn":
        turned.put_on_top(stock.draw())
        table.score(0, 1 if turned.top.has("red") else -1)

def play(table, rules, out):
    kuhn(table) if rules.which == "kuhn" else stopping(table)
