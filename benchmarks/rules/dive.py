"""Dive, for one seat: turn cards and add their ranks, but a rank turned twice loses the dive."""


def play(table, rules, out):
    stock, spent = table.deck(), table.pile().face_up()
    for _ in range(4):
        haul, total = table.pile().face_up(), 0
        while stock:
            table.facts("Deeper?", total=total)
            if (
                table.choose(0, ("dive", "stop"), four="dive" if len(haul) < 4 else "stop")
                == "stop"
            ):
                break
            card = stock.draw()
            is_lost = any(other.rank == card.rank for other in haul)
            haul.put_on_top(card)
            total = 0 if is_lost else total + card.rank
            if is_lost:
                break
        spent.put_on_top(haul)
        table.score(0, total)
