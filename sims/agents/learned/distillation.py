"""A trained player as a few ordered rules.

Lists are fitted to the network's preferences, in the positions that the list itself reaches
(DAgger). Which list is kept, and each of its thresholds, is then settled by playing.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from cardlab.sims.agents.learned.decisions import Decision
from cardlab.sims.agents.learned.wording import FAR, HIGHEST, LOWEST, NAMED, Rule, reading_in_words
from cardlab.sims.agents.network import rule_list as r
from cardlab.sims.agents.network.layout import GameParts

MOST_RULES, MOST_TRIES, MOST_TARGETS, MOST_READINGS, CUTS = 6, 16, 24, 60, 8
MOST_REGRET, STEPS, LEAST_GAIN = 6.0, 100, 0.004  # in units of the network's output
T = TypeVar("T")
Target = tuple[int, int]  # a way of taking, and what it takes by


class Style(NamedTuple):
    """How much one bad pick can weigh, and what a rule with a condition is worth beside one without."""

    most_regret: int
    discount: float


STYLES = (Style(600, 1.0), Style(600, 0.75), Style(200, 1.0), Style(200, 0.5))


def _commonest(items: Iterable[T], most: int) -> list[T]:
    return [item for item, _ in Counter(items).most_common(most)]


def _taken(one: Decision, named: Sequence[int]) -> np.ndarray:
    """As `rule_list.by_rules` finds them: the option of each target, or -1."""
    has = one.amounts != r.NO_AMOUNT
    highest, lowest = one.amounts.argmax(0), np.where(has, one.amounts, FAR).argmin(0)
    by_name = [one.identities.index(key) if key in one.identities else -1 for key in named]
    return np.array([*by_name, *np.where(has.any(0), [highest, lowest], -1).ravel()], int)


def _conditions(data: Sequence[Decision], parts: GameParts) -> Iterator[tuple[Rule, np.ndarray]]:
    """Each with the decisions in which it holds. The first always does."""
    always = Rule(data[0].line, 0, 0)
    yield always, np.ones(len(data), bool)
    for reading in _commonest((name for one in data for name in one.readings), MOST_READINGS):
        values = np.array([one.readings.get(reading, 0) for one in data])
        levels = np.unique(values)[:-1]
        cuts = levels if len(levels) <= 2 * CUTS else np.sort(values)[:: len(data) // CUTS // 2 + 1]
        test = always._replace(topic=reading[0], first=reading[1], second=reading[2])
        for cut in np.unique(cuts).tolist() if reading_in_words(test, parts) else ():
            yield test._replace(high=cut), values <= cut
            yield test._replace(low=cut + 1), values > cut


def _fitted(data: Sequence[Decision], parts: GameParts, style: Style) -> list[Rule]:
    """Greedy: each rule goes where it saves most regret. The sums are whole, so exact anywhere."""
    best = (one.identities[one.outputs.argmax()] for one in data)
    named = [key for key in _commonest(best, MOST_TARGETS) if key in parts.picks]
    targets: list[Target] = [(NAMED, key) for key in named]
    targets += [(way, amount) for way in (HIGHEST, LOWEST) for amount in range(r.AMOUNTS)]
    taken = np.array([_taken(one, named) for one in data])
    varies = np.any([np.ptp(one.amounts, axis=0) > 0 for one in data], axis=0).tolist()
    is_useful = np.array([*[True] * len(named), *varies, *varies])
    targets, taken = (
        [t for t, kept in zip(targets, is_useful, strict=True) if kept],
        taken[:, is_useful],
    )
    if not targets:
        return []
    regrets = [
        (np.minimum(one.outputs.max() - one.outputs, MOST_REGRET) * STEPS)
        .astype(int)
        .clip(max=style.most_regret)
        for one in data
    ]
    offered, costs = (
        taken >= 0,
        np.array([own[row] for own, row in zip(regrets, taken, strict=True)]),
    )
    tests, holds = zip(*_conditions(data, parts), strict=True)
    matrix, chosen = np.array(holds, float), list[tuple[int, int]]()
    at_random = np.array([own.sum() // len(own) for own in regrets])

    def played(rules: Sequence[tuple[int, int]]) -> tuple[np.ndarray, np.ndarray]:
        regret, place = at_random.copy(), np.full(len(data), len(rules))
        for n, (test, target) in reversed(list(enumerate(rules))):
            fires = holds[test] & offered[:, target]
            regret[fires], place[fires] = costs[fires, target], n
        return regret, place

    least = LEAST_GAIN * at_random.sum() + 1
    for _ in range(2 * MOST_RULES):
        regret, place = played(chosen)
        savings, gains = (regret[:, None] - costs) * offered, []
        for at in range(len(chosen) + 1):
            gain = matrix @ (savings * (place >= at)[:, None])
            gain[1:] = gain[1:] * style.discount - least  # a condition must earn its words
            gains.append((gain.max(), at, np.unravel_index(gain.argmax(), gain.shape)))
        gain, at, (test, target) = max(gains)
        if gain < least:
            break
        chosen.insert(at, (int(test), int(target)))
        without = [played(chosen[:n] + chosen[n + 1 :])[0].sum() for n in range(len(chosen))]
        if len(chosen) > MOST_RULES or min(without) < played(chosen)[0].sum() + least:
            del chosen[int(np.argmin(without))]
    return [tests[t]._replace(way=targets[n][0], target=targets[n][1]) for t, n in chosen]


def fitted(data: Sequence[Decision], parts: GameParts, style: Style) -> list[Rule]:
    by_line = ([one for one in data if one.line == line] for line in sorted({d.line for d in data}))
    return [rule for some in by_line for rule in _fitted(some, parts, style)]


def _variations(rules: list[Rule]) -> Iterator[list[Rule]]:
    for n, rule in enumerate(rules):
        if rule.topic != r.ALWAYS:
            yield [*rules[:n], *rules[n + 1 :]]
            for step in (1,) if rule.high == 0 else (-1, 1):
                end = {"high": rule.high + step} if rule.high < FAR else {"low": rule.low + step}
                yield [*rules[:n], rule._replace(**end), *rules[n + 1 :]]


def improved(
    rules: list[Rule], play: Callable[[list[Rule]], np.ndarray]
) -> tuple[list[Rule], float]:
    """With their result. On the same deals, a new threshold must gain a standard error, and a rule
    must gain at all."""
    kept, tried = play(rules), {tuple(rules)}
    while len(tried) < MOST_TRIES:
        if not (other := next((v for v in _variations(rules) if tuple(v) not in tried), None)):
            break
        tried.add(tuple(other))
        gains = (found := play(other)) - kept
        needed = math.sqrt(math.fsum(gains**2)) if len(other) == len(rules) else -1e-9
        if math.fsum(gains) > needed:
            rules, kept = other, found
    return rules, math.fsum(kept)
