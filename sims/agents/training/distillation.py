"""A trained player as a few ordered rules in the game's own words.

Lists are fitted to the network's preferences, in the positions that the list itself reaches
(DAgger). Which list is kept, and each of its thresholds, is then settled by playing.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cardlab.sims.agents.equipment import Equipment
from cardlab.sims.agents.learned import features as f
from cardlab.sims.agents.learned import memory as m
from cardlab.sims.agents.learned import rule_list as r
from cardlab.sims.agents.learned.layout import Layout, layout_of
from cardlab.sims.agents.learned.weights import Weights
from cardlab.sims.agents.seating import Players
from cardlab.sims.agents.strategies import Recipe, Strategy, strategy_for
from cardlab.sims.agents.training.stages import (
    FIRST_TEST,
    practice_cell,
    results,
    summed_up,
    tables_of,
)
from cardlab.sims.compiler.runtime.machine_code import Runnable
from cardlab.sims.loading.bots import Bot, Bots, read_bots
from cardlab.sims.loading.cell import Cell

MOST_RULES, ROUNDS, MOST_TRIES = 8, 3, 30
LOGGED, MOST_TARGETS, MOST_NUMBERS, CUTS, PHASES = 6000, 40, 80, 8, 3
MOST_REGRET, STEPS, LEAST_GAIN = 6.0, 100, 0.002  # in units of the network's output
FAR = 2**40
Number = tuple[int, int, int]


class Style(NamedTuple):
    """How much one bad pick can weigh, and what a rule with a condition is worth beside one without."""

    most_regret: int
    discount: float


STYLES = (Style(600, 1.0), Style(600, 0.75), Style(200, 1.0), Style(200, 0.5))


class Rule(NamedTuple):
    line: int
    way: int
    target: int
    kind: int = r.ALWAYS
    first: int = 0
    second: int = 0
    low: int = -FAR
    high: int = FAR


@dataclass(frozen=True)
class Logged:
    line: int
    pick: int
    identities: list[int]
    meanings: list[int]
    regrets: list[int]
    numbers: dict[Number, int]


def _read(log: np.ndarray) -> Iterator[Logged]:
    words, at = log.tolist(), 0
    while at < len(words):
        line, count, numbers, pick = words[at : at + 4]
        first, at = at + 4, at + 4 + 3 * count + 4 * numbers
        outputs = log[first + 2 : first + 3 * count : 3].view(float)
        regrets = np.minimum(outputs.max() - outputs, MOST_REGRET) * STEPS
        named = {tuple(words[n : n + 3]): words[n + 3] for n in range(first + 3 * count, at, 4)}
        options = (words[first + n : first + 3 * count : 3] for n in (0, 1))
        yield Logged(line, pick, *options, regrets.astype(int).tolist(), named)  # type: ignore[call-arg]


def _taken(one: Logged, way: int, target: int, layout: Layout) -> int:
    """As `rule_list.by_rules` finds it: the option, or -1."""
    if way == r.NAMED:
        return one.identities.index(target) if target in one.identities else -1
    sign, amounts = 1 if way == r.HIGHEST else -1, {}
    for option, meaning in enumerate(one.meanings):
        if meaning >= m.FIRST_NUMBER // 2 and target == r.THE_NUMBER:
            amounts[option] = sign * meaning
        elif 0 <= meaning < m.FIRST_NUMBER // 2 and target != r.THE_NUMBER:
            amounts[option] = sign * int(layout.words[m.FACES + m.FACE_SIZE * meaning + target])
    return max(amounts, key=amounts.__getitem__, default=-1)


def _commonest(items: Iterator[Any], most: int) -> list[Any]:
    counts: dict[Any, int] = {}
    for item in items:
        counts[item] = counts.get(item, 0) + 1
    return sorted(counts, key=lambda item: -counts[item])[:most]


def _fitted(data: Sequence[Logged], layout: Layout, ordered: bool, style: Style) -> list[Rule]:
    """Greedy: each rule goes where it saves most regret. The sums are whole, so exact anywhere."""
    line, best = data[0].line, (one.identities[one.regrets.index(0)] for one in data)
    targets = [(r.NAMED, key) for key in _commonest(best, MOST_TARGETS) if key in layout.picks]
    fields = [r.THE_NUMBER, *[m.RANK] * ordered, *range(m.NUMBERS, m.NUMBERS + len(layout.columns))]
    targets += [(way, field) for field in fields for way in (r.HIGHEST, r.LOWEST)]
    taken = [[_taken(one, *target, layout) for target in targets] for one in data]
    offered = np.array(taken) >= 0
    costs = np.array([[one.regrets[n] for n in row] for one, row in zip(data, taken, strict=True)])
    costs = costs.clip(max=style.most_regret)
    tests, holds = [Rule(line, 0, 0)], [np.ones(len(data), bool)]
    for number in _commonest((name for one in data for name in one.numbers), MOST_NUMBERS):
        values = np.array([one.numbers.get(number, 0) for one in data])
        levels = np.unique(values)[:-1]
        cuts = levels if len(levels) <= 2 * CUTS else np.sort(values)[:: len(data) // CUTS // 2 + 1]
        for cut in np.unique(cuts).tolist() if _number_in_words(number, layout) else ():
            test = Rule(line, 0, 0, number[0], number[1], number[2])
            tests += [test._replace(high=cut), test._replace(low=cut + 1)]
            holds += [values <= cut, values > cut]
    matrix, chosen = np.array(holds, float), list[tuple[int, int]]()
    at_random = np.array(
        [sum(min(x, style.most_regret) for x in one.regrets) // len(one.regrets) for one in data]
    )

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


def _number_in_words(number: Number, layout: Layout) -> str:
    """With a gap for the amount. Empty where the game has no word for it."""
    kind, first, second = number
    whose = (
        ["the", "your", "the next player's"][second + 1] if second < 2 else f"player +{second}'s"
    )
    if kind == f.FACT and first in layout.facts:
        return layout.facts[first] + f"[{second}]" * (second >= 0) + " is {}"
    if kind == f.SIZE and first in layout.roles:
        return f"{whose} {layout.roles[first]} has {{}} cards"
    if kind == f.STACK:
        return f"{{}} {layout.picks[first]} are left"
    if kind == f.PICKED and first in layout.picks:
        return f"you have picked {layout.picks[first]} {{}} times in line {second}"
    return {f.TURN: "you have made {} picks", f.LEAD: "your lead is {}"}.get(kind, "")


def in_words(rule: Rule, layout: Layout) -> str:
    if rule.way == r.NAMED:
        what = layout.picks[rule.target]
    else:
        fields = {r.THE_NUMBER: "number", m.RANK: "rank"} | dict(
            enumerate(layout.columns, m.NUMBERS)
        )
        what = f"the {'highest' if rule.way == r.HIGHEST else 'lowest'} {fields[rule.target]}"
    if rule.kind == r.ALWAYS:
        return what
    amount = f"at most {rule.high}" if rule.high < FAR else f"at least {rule.low}"
    test = _number_in_words((rule.kind, rule.first, rule.second), layout)
    return f"{what} if {test.replace('{}', amount).replace(f' in line {rule.line}', '')}"


def _variations(rules: list[Rule]) -> Iterator[list[Rule]]:
    for n, rule in enumerate(rules):
        if rule.kind != r.ALWAYS:
            yield [*rules[:n], *rules[n + 1 :]]
        for step in (-1, 1)[rule.high == 0 :] if rule.kind != r.ALWAYS else ():
            end = {"high": rule.high + step} if rule.high < FAR else {"low": rule.low + step}
            yield [*rules[:n], rule._replace(**end), *rules[n + 1 :]]


def _improved(rules: list[Rule], play: Callable[[list[Rule]], np.ndarray]) -> list[Rule]:
    """On the same deals, a new threshold must gain a standard error, and a rule must gain at all."""
    kept, tried = play(rules), {tuple(rules)}
    while len(tried) < MOST_TRIES:
        if not (other := next((v for v in _variations(rules) if tuple(v) not in tried), None)):
            break
        tried.add(tuple(other))
        gains = (found := play(other)) - kept
        needed = math.sqrt(math.fsum(gains**2)) if len(other) == len(rules) else -1e-9
        if math.fsum(gains) > needed:
            rules, kept = other, found
    return rules


def _picks(data: Sequence[Logged], layout: Layout) -> list[dict[str, Any]]:
    """How often each card or word is offered, and taken, early, midway and late in a game."""
    turns = sorted(one.numbers[f.TURN, 0, 0] for one in data)
    counts: dict[int, np.ndarray] = {}
    for one in data:
        turn = one.numbers[f.TURN, 0, 0]
        phase = sum(turn > turns[n * len(turns) // PHASES] for n in range(1, PHASES))
        for key in dict.fromkeys(one.identities) if len(set(one.identities)) > 1 else ():
            row = counts.setdefault(key, np.zeros((2, PHASES), int))
            row[:, phase] += 1, one.identities[one.pick] == key
    names = layout.picks
    return [
        {"name": names[key], "offered": row[0].tolist(), "taken": row[1].tolist()}
        for key, row in sorted(counts.items(), key=lambda pair: -pair[1][1].sum())
        if key in names
    ]


def write_rules(recipe: Recipe, code: Runnable | None) -> Strategy:
    (teacher,), cell, bot = recipe.needs, practice_cell(recipe), recipe.bot
    network, layout = strategy_for(teacher).arrays, layout_of(cell)
    everyone = Bots((teacher.bot,) * len(cell.bots.seats))
    weights = Weights(network)

    def seated(table: Cell, rules: list[Rule]) -> Players:
        own = {bot: Equipment(weights, _as_array(rules)), teacher.bot: Equipment(weights)}
        return Players(table, code, own=own)

    def play(rules: list[Rule]) -> np.ndarray:
        deals = max(20, min(bot.budget // 100 // cell.seats, 2000))
        return results([seated(table, rules) for table in tables_of(cell, bot, everyone)], deals)

    games = max(10, min(int(LOGGED / max(layout.decisions, 1)), bot.budget))
    own_play = list(_read(seated(replace(cell, bots=everyone), []).log(0, games)))
    data, results_of = list(own_play), dict[tuple[Rule, ...], float]()
    writers = replace(cell, bots=Bots((bot,) * len(cell.bots.seats)))
    for n in range(1, ROUNDS + 1):
        parts = [[one for one in data if one.line == at] for at in sorted({d.line for d in data})]
        for style in STYLES:
            fitted = (_fitted(part, layout, cell.deck.ordered, style) for part in parts)
            if (found := tuple(rule for part in fitted for rule in part)) not in results_of:
                results_of[found] = math.fsum(play(list(found)))
        rules = list(max(results_of, key=results_of.__getitem__))
        data += _read(seated(writers, rules).log(n * games, games // 2)) if n < ROUNDS else ()
    rules = _improved(rules, play)
    texts = [
        f"{layout.questions.get(line) or f'In line {line}'}: take "
        + "; else ".join(in_words(rule, layout) for rule in rules if rule.line == line)
        + "."
        for line in dict.fromkeys(rule.line for rule in rules)
    ]

    def judged(guest: Bot, hosts: Bots) -> dict[str, float]:
        deals = max(50, min(bot.budget // 12 // cell.seats, 5000))
        tables = [seated(table, rules) for table in tables_of(cell, guest, hosts)]
        return summed_up(results(tables, deals, 2 * FIRST_TEST))

    others = {n: read_bots(n, cell.rules_of_thumb) for n in ("random", *cell.rules_of_thumb)}
    ladder = {"random": Bot(), "rules": bot, "learned": teacher.bot}
    about = {
        "done": 1,
        "rules": texts,
        "picks": _picks(own_play, layout),
        "logged_games": games,
        "against": {name: judged(teacher.bot, hosts) for name, hosts in others.items()},
        "rules_against": {name: judged(bot, hosts) for name, hosts in others.items()},
        "tables": {name: judged(hosts.seats[0], hosts) for name, hosts in others.items()},
        "among_learned": {name: judged(guest, everyone) for name, guest in ladder.items()},
    }
    return Strategy(recipe.key, {"rules": _as_array(rules)}, about)


def _as_array(rules: list[Rule]) -> np.ndarray:
    return np.array([len(rules), *(word for rule in rules for word in rule)], np.int64)
