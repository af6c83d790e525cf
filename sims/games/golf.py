"""Golf, a patience: clear the columns onto the waste, one rank up or down at a time."""

from cardlab.kit import Count, Deck, Flag, Outcomes, Rules, Table, Whole, YesNo

OPTIONS = {
    "columns": Whole(7, 1, 20, "columns"),
    "height": Whole(5, 1, 20, "cards in a column"),
    "wrap": Flag(False, "the highest rank and the ace are neighbours"),
}
OUTCOMES = {"won": YesNo("the columns are cleared"), "left": Count("cards left in the columns")}


def refuse(deck: Deck, rules: Rules) -> str | None:
    if not deck.ordered or deck.jokers or rules.columns * rules.height >= len(deck):
        return "it needs ranks, no jokers, and more cards than its columns hold."
    return None


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    stock, waste = table.deck(), table.pile().face_up()
    columns = [column.face_up() for column in table.piles(rules.columns)]
    for column in columns:
        for _ in range(rules.height):
            column.put_on_top(stock.draw())
    waste.put_on_top(stock.draw())
    far = table.top_rank - 1 if rules.wrap else 1
    while any(columns):
        top = waste.top.rank
        moves = [
            n for n, one in enumerate(columns, 1) if one and abs(one.top.rank - top) in (1, far)
        ]
        tallest = max(moves, key=lambda n: len(columns[n - 1])) if moves else 0
        moves += [0] * (len(stock) > 0)
        if not moves:
            break
        table.facts("Which column, or 0 to turn a card?", top=top, stock=len(stock))
        table.facts(heights=[len(one) for one in columns])
        move = table.choose(0, moves, tallest=tallest)
        waste.put_on_top((columns[move - 1] if move else stock).draw())
    out.left = sum(len(column) for column in columns)
    out.won = out.left == 0
    table.score(0, -out.left)
