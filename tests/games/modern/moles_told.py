"""Moles, hidden roles and missions."""

from itertools import combinations
from cardlab.kit import Count, Label

OUTCOMES = {"rounds": Count("missions"), "side": Label("loyal", "moles")}
SIZES = (2, 3, 2, 3, 3)


def play(table, rules, out):
    roles = table.deck().deal(5, 1)
    moles = [p for p in range(5) if roles[p].top.name == "Mole"]
    for p in moles:
        table.show(moles, p)
    good = bad = leader = 0
    doubt = [0] * 5
    while good < 3 and bad < 3:
        size = SIZES[out.rounds]
        out.rounds += 1
        for attempt in range(5):
            teams = list(combinations(range(5), size))
            table.facts(good=good, bad=bad, size=size, attempt=attempt, doubt=tuple(doubt))
            team = table.choose(
                leader,
                teams,
                thumb=min((t for t in teams if leader in t), key=lambda t: sum(doubt[p] for p in t)),
            )
            leader = (leader + 1) % 5
            if attempt == 4:
                break
            votes = [
                table.choose(
                    p,
                    ["yes", "no"],
                    secret=True,
                    thumb="yes"
                    if (
                        any(q in moles for q in team)
                        if p in moles
                        else all(doubt[q] == 0 or q == p for q in team)
                    )
                    else "no",
                )
                for p in range(5)
            ]
            table.show(votes)
            if votes.count("yes") >= 3:
                break
        fails = sum(
            table.choose(
                p,
                ["help", "wreck"] if p in moles else ["help"],
                secret=True,
                thumb="wreck" if p in moles else "help",
            )
            == "wreck"
            for p in team
        )
        table.show(fails)
        if fails:
            bad += 1
            for p in team:
                doubt[p] += fails
        else:
            good += 1
    out.side = "loyal" if good == 3 else "moles"
    for p in range(5):
        table.score(p, int((p in moles) == (bad == 3)))
