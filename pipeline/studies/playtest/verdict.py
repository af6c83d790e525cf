"""A playtest in a designer's words: a judgement for each question, with its evidence."""

import math
from collections.abc import Iterator, Sequence

from cardlab.pipeline.analysis.findings import Estimate, proportion
from cardlab.pipeline.reports.answers import listed, plainly
from cardlab.pipeline.studies.playtest.cells import LADDER
from cardlab.pipeline.studies.playtest.cures import Cure, flaws_of
from cardlab.pipeline.studies.playtest.measures import Playtest
from cardlab.pipeline.studies.playtest.standings import is_clear, is_learner, is_rule, is_search

SEATS = "first second third fourth fifth sixth seventh eighth".split()
RANKS = {"A": "ace", "J": "jack", "Q": "queen", "K": "king"}
MOST_NAMED, DOMINANT = 4, 0.9


def in_words(player: str) -> str:
    search, _, base = player.partition("+")
    if is_search(player):
        searching = f"a search of {search.partition(':')[2]}"
        if player.startswith("peek:"):
            searching += " that sees all cards"
        return f"{in_words(base)} with {searching}" if base else searching
    if is_rule(player):
        return f"your rule “{player}”"
    return {"random": "random play", "solved": "the solved strategy"}.get(
        player, "the learned player"
    )


def side_in_words(test: Playtest, side: int) -> str:
    seats = [SEATS[seat] for seat in test.sides[side]]
    return f"the team of the {listed(seats)} seats" if seats[1:] else f"the {seats[0]} seat"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _amount(test: Playtest, value: float, result: str | None = None) -> str:
    if (result or test.result) == "wins":
        return f"{100 * value:.{0 if abs(value) > 0.1 else 1}f} games in 100"
    return f"{value:.{3 if abs(value) > 1 else 2}g} points"


def _bound(test: Playtest, value: float) -> str:
    """An upper bound, which rounding must not turn into nothing."""
    return _amount(test, max(value, 0.001))


def _evidence(estimate: Estimate, result: str = "score") -> str:
    """Where all games ended alike, the error is that which the interval allows for."""
    se = (estimate.se or (estimate.high - estimate.low) / 4) * (100 if result == "wins" else 1)
    return f"(± {float(f'{se:.2g}'):g}, n = {estimate.n:,})"


def _measured(test: Playtest, estimate: Estimate, result: str | None = None) -> str:
    result = result or test.result
    return f"{_amount(test, estimate.value, result)} {_evidence(estimate, result)}"


def _against(test: Playtest, player: str, rival: str) -> str:
    """How a player does beside a rival, as a clause."""
    gain, title = test.gain(player, rival), in_words(rival)
    if not math.isfinite(gain.value):
        gain = test.strengths[player] - test.strengths[rival]
    if not (gain.value > 0 and gain.differs_from(0)):
        return f"is not clearly better than {title}"
    wins = test.standing(player, rival, "wins")
    if test.result == "wins" and math.isfinite(wins.value):
        luck = 100 * test.even(rival, "wins").value
        return f"wins {_measured(test, wins)} against {title}, where {luck:.0f} would be even"
    return f"gains {_measured(test, gain)} on {title}"


def trust(test: Playtest) -> str:
    player = str(test.equal.params.get("bots", "")) if test.equal else ""
    if not test.host or player not in test.strengths:
        return f"Played by {player}." if player else ""
    if player == "solved":
        return "Played with the strategy that the solver found."
    if player != test.player:
        return f"Played by {in_words(player)}, since {in_words(test.player)} is too slow."
    beaten = listed(list(map(in_words, test.beaten_by))) if test.beaten_by else ""
    if is_rule(player) or player == "random":
        rivals = f"loses to {beaten}" if beaten else "no computer player has clearly beaten"
        return f"Played by {in_words(player)}, which {rivals}."
    if is_learner(player) and test.training and test.training.is_the_rule:
        return f"Played by {in_words(test.training.rule)}, since training found nothing better."
    rival = next(filter(is_rule, test.strengths), "random")
    text = f"Played by {in_words(player)}, which {_against(test, player, rival)}."
    if is_learner(player) and test.training and test.training.is_improving:
        text += " It was still improving."
    return f"{text} But it loses to {beaten}." if beaten else text


def _edge(test: Playtest, side: int) -> str:
    who = side_in_words(test, side)
    if test.result == "wins":
        even = 100 * (test.shares[side].value - test.advantages[side].value)
        return f"{who} wins {_measured(test, test.shares[side])}, where {even:.0f} would be even"
    return (
        f"{who} scores {_measured(test, test.edges[side])} a game more than the average, and wins "
        f"{_measured(test, test.shares[side], 'wins')}"
    )


def _largest_edge(test: Playtest) -> float:
    return max((max(edge.high, -edge.low) for edge in test.edges), default=math.nan)


def fairness(test: Playtest) -> str:
    if not test.edges:
        if test.seats and not test.by_shares:
            return "With no seats that play against each other, fairness does not apply."
        return ""
    games = f"(n = {test.shares[0].n:,})"
    if (side := test.favoured) is not None:
        how = "unfair" if test.edges[side].low > test.tolerance else "slightly uneven"
        text = f"The game is {how}. {_sentence(_edge(test, side))}"
    elif not math.isfinite(most := _largest_edge(test)):
        return ""
    elif most < 5 * test.tolerance:
        text = f"The seats are fair, to within {_bound(test, most)} {games}."
    else:
        text = f"No seat has a clear edge, though one of {_amount(test, most)} is possible {games}."
    return " ".join([text, *_with_other_players(test)])


def _with_other_players(test: Playtest) -> Iterator[str]:
    opening = "That depends on who plays: with"
    for other in (other for other in test.others if other.edges):
        gaps = [a - b for a, b in zip(test.edges, other.edges, strict=True)]
        who = in_words(other.player)
        if any(is_clear(gap, len(gaps)) and abs(gap.value) > test.tolerance for gap in gaps):
            side = next(one for one in (other.favoured, test.favoured, 0) if one is not None)
            yield f"{opening} {who}, {_edge(other, side)}."
            opening = "With"
        elif test.favoured is None and 3 * _largest_edge(other) < _largest_edge(test):
            bound = _bound(test, _largest_edge(other))
            yield f"With {who}, no edge is above {bound} (n = {other.shares[0].n:,})."


def skill_of(test: Playtest) -> Estimate | None:
    own = test.measures.get("skill" if test.result == "wins" else "skill_in_points")
    return test.measures.get("skill_together_in_points", own)


def _is_gain(estimate: Estimate | None) -> bool:
    return bool(estimate and estimate.value > 0 and is_clear(estimate))


def skill_is_told_in(test: Playtest) -> tuple[str, bool]:
    """The result, which is the players' goal unless only the other shows skill, and whether
    partners play together."""
    other = "score" if test.result == "wins" else "wins"
    shows = _is_gain(test.measures.get("skill" if other == "wins" else "skill_in_points"))
    result = other if shows and not _is_gain(skill_of(test)) else test.result
    return result, "skill_together_in_points" in test.measures


def skill(test: Playtest) -> str:
    if not skill_of(test):
        return "There are no scored choices, so skill, depth and drama do not apply."
    result, together = skill_is_told_in(test)
    player, gain = test.best_over_random(result, together)
    if not _is_gain(gain):
        return (
            "No sign of skill: no player that was tried does clearly better than random play. "
            f"The best gains {_measured(test, gain, result)}."
        )
    if result == "wins":
        even = test.even("random", "wins").value
        return (
            f"Skill matters: {in_words(player)} wins {even + gain.value:.0%} "
            f"{_evidence(gain, result)} against random players, where luck gives {even:.0%}."
        )
    more = _measured(test, gain, result)
    return f"Skill matters: {in_words(player)} scores {more} more than a random player."


def length(test: Playtest) -> str:
    if not (cell := test.equal):
        return ""
    parts, what = [], test.length.replace("_", " ") if test.length else "choices"
    for key, bound in (("length", ""), ("length_at_least", "at least ")):
        if mean := test.measures.get(key):
            game = "A finished game" if test.length and cell.statuses["endless"] else "A game"
            if not bound and test.length and cell.statuses["capped"]:
                game = "A finished game"
            unit = what.removesuffix("s") if mean.value == 1 else what
            parts.append(f"{game} has {bound}{plainly(mean)} {unit} on average {_evidence(mean)}.")
    for status, fate in (("capped", "reach the cap"), ("endless", "never end")):
        if (share := proportion(cell.statuses[status], cell.trials)).value:
            percent = float(f"{100 * share.value:.2g}")
            parts.append(f"{percent:g}% of games {fate} {_evidence(share, 'wins')}.")
    return " ".join(parts)


def _some(names: Sequence[str]) -> str:
    more = [f"{len(names) - MOST_NAMED} more"] if len(names) > MOST_NAMED else []
    return listed([*names[:MOST_NAMED], *more])


def picks(test: Playtest) -> str:
    if not test.needs:
        return ""
    if test.overrated:
        return (
            "The picks are not judged, since the learned player does better without "
            f"{_some(test.overrated)}, which it often takes."
        )
    deals = min(need.n for need in test.needs.values())
    parts = [f"No one pick is clearly needed to do well (n ≥ {deals:,})."]
    if needed := test.needed:
        loss = _measured(test, test.needs[needed[0]])
        parts = [f"A player needs {_some(needed)}: to go without {needed[0]} costs {loss}."]
    strong = [flaw.pick for flaw in flaws_of(test) if flaw.kind == "strong"]
    parts[:0] = [f"{name} is too strong." for name in strong]
    if unused := test.never_worth:
        most = _bound(test, max(test.needs[name].high for name in unused))
        parts.append(
            f"{_some(unused)} {'are' if unused[1:] else 'is'} never worth taking: to go without "
            f"costs at most {most} (n ≥ {deals:,})."
        )
    return " ".join(parts)


def way_of_playing(test: Playtest) -> str:
    training = test.training
    if not training or training.kept is None or test.outplays_learner:
        return ""
    kept = f"a few rules keep {max(0.0, min(training.kept, 1.0)):.0%} of the learned player's gain"
    if training.kept >= DOMINANT:
        return f"One way of playing dominates: {kept} over random play."
    return f"No short recipe was found: {kept} over random play."


def dealt(test: Playtest) -> str:
    """Cards with names of their own, such as are picked, are not spoken of as a group."""
    has_names = test.needs.keys() & test.worth["card"].keys()
    worth = test.worth["card"] | ({} if has_names else test.worth["group"])
    if not worth:
        return ""
    clear = {n: e for n, e in worth.items() if e.value > 0 and is_clear(e, len(worth))}
    if not clear:
        return f"No card stands out in the deal (n = {max(e.n for e in worth.values()):,})."
    name = max(clear, key=lambda name: clear[name].value - 4 * clear[name].se)
    attribute, _, value = name.partition("=")
    who = f"each {RANKS.get(value, value)}" if attribute == "rank" else f"each card with {name}"
    amount = _measured(test, clear[name], test.dealt_result)
    return f"The deal matters: to be dealt {who if value else name} is worth {amount}."


def left_out(test: Playtest) -> Iterator[str]:
    if stronger := test.outplays_learner:
        yield (
            "The picks are not judged, since the learned player that would measure them is weaker "
            f"than {in_words(stronger)}. A higher playtest= trains it for longer."
        )
    lacking = {
        "the full measure of depth": len(test.rungs) < len(LADDER) - 1,
        "the worth of secrets": "worth_of_secrets" not in test.measures,
        "drama": test.seats > 1 and "drama" not in test.measures,
    }
    if test.host and (names := [name for name, is_lacking in lacking.items() if is_lacking]):
        yield f"Left out, since searches are too slow for this effort: {listed(names)}."


def judgements(test: Playtest) -> list[str]:
    recipe = way_of_playing(test) if test.training and (test.training.kept or 0) >= DOMINANT else ""
    found = [fairness(test), skill(test), recipe, picks(test), dealt(test), length(test)]
    return list(filter(None, found))


def advice(test: Playtest, cure: Cure) -> str:
    flaw, after, side = cure.flaw, cure.after, test.favoured or 0
    if flaw.kind == "seat":
        problem = f"the edge of {side_in_words(test, side)}"
    elif flaw.kind == "stalemates":
        problem = "the games that do not finish"
    else:
        problem = f"the {'strength' if flaw.kind == 'strong' else 'weakness'} of {flaw.pick}"
    if not after:
        text = f"No option, and no number of the deck, bears on {problem}."
        if cure.tried:
            text = f"No change that was tried removes most of {problem}: {', '.join(cure.tried)}."
        if flaw.kind == "stalemates" and test.equal and not test.equal.statuses["endless"]:
            return f"{text} Raise the number in `table.capped`, and look again:"
        return f"{text} Give the game an option for it, and look again with more games:"
    if flaw.kind == "seat":
        now = _edge(after, side)
    elif flaw.pick:
        now = f"to go without it costs {_measured(test, flaw.size(after))}"
    else:
        now = f"they are {_measured(test, flaw.size(after), 'wins')}"
    return f"For {problem}, try {cure.change}. With that, {now}:"
