"""Pig: roll to add to the turn's total, or hold to bank it. A 1 loses the turn's total."""

from cardlab.kit import Count, Outcomes, Rules, Table, Whole

GOAL = "wins"
OPTIONS = {
    "goal": Whole(100, 2, 200, "points to win"),
    "hold": Whole(20, 1, 200, "the total at which the rule of thumb `hold_at` holds"),
}
OUTCOMES = {"turns": Count("turns of both players")}


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    mine, yours, seat = 0, 0, 0
    while True:
        out.turns += 1
        turn = 0
        while mine + turn < rules.goal:
            table.facts("Roll or hold?", mine=mine, yours=yours, turn=turn)
            moves = ("roll", "hold") if turn else ("roll",)
            if table.choose(seat, moves, hold_at="roll" if turn < rules.hold else "hold") == "hold":
                break
            die = table.roll(6)
            turn = 0 if die == 1 else turn + die
            if die == 1:
                break
        table.note(f"Player {seat + 1} banks {turn}, and has {mine + turn}")
        if mine + turn >= rules.goal:
            table.score(seat, 1)
            table.score(1 - seat, 0)
            return
        mine, yours, seat = yours, mine + turn, 1 - seat
