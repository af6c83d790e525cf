"""A playtest in a designer's words: a sentence for each question."""

import math
from collections.abc import Sequence

from cardlab.pipeline.analysis.findings import Estimate
from cardlab.pipeline.reports.answers import listed
from cardlab.pipeline.studies.playtest.cures import Cure
from cardlab.pipeline.studies.playtest.measures import Playtest, is_clear, is_search

SEATS = "first second third fourth fifth sixth seventh eighth".split()
RANKS = {"A": "ace", "J": "jack", "Q": "queen", "K": "king"}
MOST_NAMED, DOMINANT = 4, 0.9


def _is_rule(player: str) -> bool:
    return not (
        is_search(player) or player.startswith("learned:") or player in ("solved", "random")
    )


def in_words(player: str) -> str:
    search, _, base = player.partition("+")
    if is_search(player):
        sees = " that sees all cards" * player.startswith("peek:")
        return f"search {search.partition(':')[2]}{sees}" + (
            f" on {in_words(base)}" if base else ""
        )
    if _is_rule(player):
        return f"your rule “{player}”"
    return {"random": "random play", "solved": "the best play"}.get(player, "the learned player")


def _amount(test: Playtest, value: float, result: str | None = None) -> str:
    if (result or test.result) == "wins":
        return f"{100 * value:.{0 if abs(value) > 0.1 else 1}f} games in 100"
    return f"{value:.{3 if abs(value) > 1 else 2}g} points"


def trust(test: Playtest) -> str:
    player, training = test.player, test.training
    if not test.host or test.equal is not test.tables.get(player):
        name = test.equal.params.get("bots") if test.equal else None
        return f"Played by {name}." if name else ""
    if player == "solved":
        return "Played with the best strategy, which was solved."
    if _is_rule(player):
        return f"Played by {in_words(player)}, which no computer player has clearly beaten."
    if player == "random":
        return "Played at random, since no computer player did better."
    quick = player.partition("+")[2] if player.partition("+")[2] in test.strengths else player
    rival = next((name for name in test.strengths if _is_rule(name) and name != quick), "random")
    title = in_words(rival)
    kind = (
        f"a computer player that searches ahead{f' from {in_words(quick)}' * _is_rule(quick)}"
        if is_search(player)
        else "a computer player"
    )
    gain = test.gain(player if (player, rival) in test.matches else quick, rival)
    if not math.isfinite(gain.value):
        gain = test.strengths[player] - test.strengths[rival]
    link = "and" if is_search(player) else "that"
    if not (gain.value > 0 and gain.differs_from(0)):
        how = f"{link} does about as well as {title}"
    elif (
        test.by_shares
        and math.isfinite(
            wins := test.standing(
                player if (player, rival) in test.matches else quick, rival, "wins"
            ).value
        )
        and test.result == "wins"
    ):
        luck = f" (luck gives {100 * test.even(rival, 'wins').value:.0f})" * (test.seats > 2)
        how = f"{link} wins {100 * wins:.0f} games in 100 against {title}{luck}"
    elif test.result == "wins":
        how = f"{link} wins {_amount(test, gain.value).replace('games', 'more games')} than {title}"
    else:
        how = f"{link} gains {_amount(test, gain.value)} a game on {title}"
    improving = ", and was still improving" * bool(
        "learned" in player and training and training.is_improving
    )
    beaten = (
        f" But it loses to {listed(list(map(in_words, test.beaten_by)))}." if test.beaten_by else ""
    )
    return f"Played by {kind} {how}{improving}.{beaten}"


def _seat(test: Playtest, seat: int) -> str:
    if test.result == "wins":
        even = 100 * (test.shares[seat].value - test.advantages[seat].value)
        return (
            f"wins {100 * test.shares[seat].value:.0f} games in 100, where {even:.0f} would be even"
        )
    return f"scores {_amount(test, test.edges[seat].value)} a game more than the average seat"


def _largest_edge(test: Playtest) -> float:
    return max((max(edge.high, -edge.low) for edge in test.edges), default=math.nan)


def fairness(test: Playtest) -> str:
    if not test.edges:
        return "With no seats that play against each other, fairness does not apply." * bool(
            test.seats
        )
    if (seat := test.favoured) is not None:
        text = f"The {SEATS[seat]} seat {_seat(test, seat)}."
    elif math.isfinite(most := _largest_edge(test)):
        claim = "The seats are fair" if most < 5 * test.tolerance else "No seat has a clear edge"
        text = f"{claim}, to within {_amount(test, most)}."
    else:
        return ""
    other = test.second
    gaps = [a - b for a, b in zip(test.edges, other.edges, strict=True)] if other else []
    if other and other.favoured != seat and any(gap.differs_from(0, len(gaps)) for gap in gaps):
        then = (
            "no seat has a clear edge"
            if other.favoured is None
            else f"the {SEATS[other.favoured]} seat {_seat(other, other.favoured)}"
        )
        text += f" This depends on who plays: with the next best player, {in_words(other.player)}, {then}."
    elif other and seat is None and 3 * _largest_edge(other) < _largest_edge(test):
        bound = _amount(test, _largest_edge(other))
        text += f" With {in_words(other.player)}, in more games, no edge is above {bound}."
    return text


def skill_of(test: Playtest) -> Estimate | None:
    own = test.measures.get("skill" if test.result == "wins" else "skill_in_points")
    return test.measures.get("skill_together_in_points", own)


def skill(test: Playtest) -> str:
    if not (found := skill_of(test)):
        return "There are no scored choices, so skill, depth and drama do not apply."
    other = test.measures.get("skill_in_points" if test.result == "wins" else "skill")
    if not any(e and e.value > 0 and is_clear(e) for e in (found, other)):
        return "No sign of skill: no player that was tried does clearly better than random play."
    if test.result == "wins" or not (found.value > 0 and is_clear(found)):
        even = test.even("random", "wins").value
        wins = even + test.over_random("wins").value
        return f"Skill matters: a good player wins {wins:.0%} against random ones; luck gives {even:.0%}."
    return (
        f"Skill matters: a good player scores {_amount(test, found.value)} more than a random one."
    )


def length(test: Playtest) -> str:
    found, parts = test.measures, []
    if "length" in found:
        what = test.length.replace("_", " ") if test.length else "choices"
        mean = found["length"].value
        what = what.removesuffix("s") if mean == 1 else what
        parts.append(f"A game has {round(mean, int(mean < 100)):,.10g} {what} on average.")
    if "stalemates" in found and found["stalemates"].value:
        parts.append(f"{100 * found['stalemates'].value:.2g}% of games never end.")
    return " ".join(parts)


def _some(names: Sequence[str]) -> str:
    return listed(
        [*names[:MOST_NAMED], *[f"{len(names) - MOST_NAMED} more"] * (len(names) > MOST_NAMED)]
    )


def picks(test: Playtest) -> str:
    if not test.needs:
        return ""
    parts = ["No one pick is needed to do well."]
    if needed := test.needed:
        loss = _amount(test, test.needs[needed[0]].value)
        parts = [f"A player needs {_some(needed)}: to go without {needed[0]} costs {loss}."]
    if unused := test.never_worth:
        parts.append(f"{_some(unused)} {'are' if unused[1:] else 'is'} never worth taking.")
    if test.overrated:
        parts.append(
            f"Trust this less: the learned player takes {_some(test.overrated)} too often."
        )
    elif test.learner_lags:
        parts.append("That is so for the learned player, which is not the strongest.")
    return " ".join(parts)


def way_of_playing(test: Playtest) -> str:
    if not (training := test.training) or training.kept is None:
        return ""
    claim = "One way of playing" if training.kept >= DOMINANT else "No short recipe"
    kept = max(0.0, min(training.kept, 1.0))
    return f"{claim} dominates: a few rules keep {kept:.0%} of the learned player's strength."


def dealt(test: Playtest) -> str:
    """Cards with names of their own, such as are picked, are not spoken of as a group."""
    has_names = test.needs.keys() & test.worth["card"].keys()
    worth = test.worth["card"] | ({} if has_names else test.worth["group"])
    clear = {n: e for n, e in worth.items() if e.value > 0 and is_clear(e, len(worth))}
    if not clear:
        return "No card stands out in the deal." * bool(worth)
    name = max(clear, key=lambda name: clear[name].value - 4 * clear[name].se)
    attribute, _, value = name.partition("=")
    who = f"The {RANKS.get(value, value)}s are" if attribute == "rank" else f"Cards with {name} are"
    amount = _amount(test, clear[name].value, test.dealt_result)
    return f"{who if value else f'{name} is'} worth the most to be dealt: {amount}."


def advice(test: Playtest, cure: Cure) -> str:
    flaw, after, size = cure.flaw, cure.after, cure.flaw.size(test)
    problem = {
        "seat": lambda: f"The {SEATS[test.favoured or 0]} seat {_seat(test, test.favoured or 0)}.",
        "stalemates": lambda: f"{size.value:.1%} of games never end.",
        "strong": lambda: (
            f"{flaw.pick} is needed far more than any other pick: {_amount(test, size.value)}."
        ),
        "weak": lambda: f"{flaw.pick} is never worth taking.",
    }[flaw.kind]()
    if not after:
        tried = (
            f"None of the {cure.tried} changes tried helped clearly."
            if cure.tried
            else "No option or number of the deck bears on it."
        )
        return (
            f"{problem} {tried} Give the game an option for it, and check the flaw with more games:"
        )
    now = after.edges[test.favoured or 0] if flaw.kind == "seat" else flaw.size(after)
    if flaw.kind == "seat" and test.result == "wins":
        now = after.shares[test.favoured or 0]
    shown = now.scaled(100 if test.result == "wins" or flaw.kind == "stalemates" else 1)
    what = "going without it costs" if flaw.pick else "it is"
    unit = "" if not flaw.pick else " games in 100" if test.result == "wins" else " points"
    return f"{problem} With {cure.change} {what} {shown}{unit} (n = {now.n:,}):"
