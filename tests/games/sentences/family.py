"""Dice for two sides, whose truth is in its options.

`edge` gives the first side a point. With `skill`, the pick "high" is worth two; without it no pick
matters. "secret" is offered so seldom that nothing can be said of it. The card is a decoy.
"""

from cardlab.kit import Count, Flag, Whole

GOAL = "wins"
OPTIONS = {"edge": Whole(0, 0, 1), "skill": Whole(0, 0, 1), "teams": Flag(False), "cap": Flag(False)}
OUTCOMES = {"rounds": Count("rounds")}


def play(table, rules, out):
    seats = 4 if rules.teams else 2
    if rules.teams:
        table.team(0, 2)
        table.team(1, 3)
    table.deck().deal(seats, 1)
    table.score(0, rules.edge)
    while not table.capped(2 if rules.cap else 200):
        out.rounds += 1
        for seat in range(seats):
            options = ["low", "high", "secret"] if table.chance(0.0005) else ["low", "high"]
            pick = table.choose(seat, options)
            table.score(seat, table.roll(6) + (2 * rules.skill if pick != "low" else 0))
        if table.coin():
            return
