"""Clock patience, which comes out once in 13 games."""
from collections import deque
from cardlab.kit import Count, YesNo
OUTCOMES = {"turned": Count(), "won": YesNo()}

def play(table, rules, out):
    deck = table.deck()
    hours = {hour: deque(deck[4 * hour - 4:4 * hour]) for hour in range(1, 14)}
    hour = 13
    while hours[hour]:
        hour = hours[hour].popleft().rank
        out.turned += 1
    out.won = not any(hours.values())
