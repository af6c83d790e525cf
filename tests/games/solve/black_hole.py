"""Black Hole: play seventeen fans of three onto the ace of spades, one rank up or down at a time."""

from cardlab.kit import YesNo

OUTCOMES = {"won": YesNo("the fans are cleared")}


def play(table, rules, out):
    stock, hole = table.deck(), table.pile().face_up()
    hole.put_on_top(stock.pull("As"))
    fans = [fan.face_up() for fan in table.piles(17)]
    for fan in fans:
        for _ in range(3):
            fan.put_on_top(stock.draw())
    while True:
        top = hole.top.rank
        moves = [n for n, fan in enumerate(fans) if fan and abs(fan.top.rank - top) in (1, 12)]
        if not moves:
            break
        table.facts(top=top)
        hole.put_on_top(fans[table.choose(0, moves)].draw())
    out.won = len(hole) == 52
    table.score(0, len(hole))
