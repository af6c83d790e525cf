"""A trained player as a few ordered rules in the game's own words.

Lists are fitted to the network's preferences, in the positions that the list itself reaches
(DAgger). Which list is kept, and each of its thresholds, is then settled by playing.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from cardlab.sims.agents.learned.training import (
    FIRST_TEST,
    Pupil,
    practice_cell,
    results,
    summed_up,
    tables_of,
)
from cardlab.sims.agents.network import rule_list as r
from cardlab.sims.agents.network.features import Topic
from cardlab.sims.agents.network.layout import GameParts, layout_of
from cardlab.sims.agents.network.model import means_card, means_number
from cardlab.sims.agents.network.weights import Weights
from cardlab.sims.agents.registry import read_bots
from cardlab.sims.agents.seating import Players
from cardlab.sims.agents.strategies import Recipe, Strategy, strategy_for
from cardlab.sims.compiler.records import allocate
from cardlab.sims.compiler.stdlib.primitives import number_of
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.engine.link import HandedBack
from cardlab.sims.loading.bots import Bot, Bots
from cardlab.sims.loading.cell import Cell

MOST_RULES, ROUNDS, MOST_TRIES = 8, 3, 30
LOGGED, MOST_TARGETS, MOST_NUMBERS, CUTS, PHASES = 6000, 40, 80, 8, 3
MOST_REGRET, STEPS, LEAST_GAIN = 6.0, 100, 0.002  # in units of the network's output
FAR = 2**40
T = TypeVar("T")
Number = tuple[int, int, int]  # a reading's topic, and the two parts of its name
NAMED, HIGHEST, LOWEST = map(number_of, r.Taking)
TURN = (number_of(Topic.TURN), 0, 0)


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


def _logged(players: Players, first: int, count: int) -> Iterator[Logged]:
    """The decisions of some games, whose players are pupils."""
    for code in dict.fromkeys([players.code, None]):
        log = r.ChoiceLog(choices=allocate(r.LoggedChoice, r.LOG_WORDS))
        log.options = allocate(r.LoggedOption, r.LOG_WORDS)
        log.readings = allocate(r.LoggedReading, r.LOG_WORDS)
        pupils = {b: replace(p, log=log) for b, p in players.made.items() if isinstance(p, Pupil)}
        logging = Players(players.cell, code, made=pupils)
        with suppress(HandedBack):
            logging.drive(code, logging.job(players.cell.bots, first, count))
            break
    options = iter(log.options.numpy(log.option_count).tolist())
    readings = iter(log.readings.numpy(log.reading_count).tolist())
    for line, offered, read, pick in log.choices.numpy(log.choice_count).tolist():
        identities, meanings, outputs = zip(*islice(options, offered), strict=True)
        regrets = [int(min(max(outputs) - output, MOST_REGRET) * STEPS) for output in outputs]
        named = {reading[:-1]: reading[-1] for reading in islice(readings, read)}
        yield Logged(line, pick, list(identities), list(meanings), regrets, named)


def _taken(one: Logged, way: int, target: int, layout: GameParts) -> int:
    """As `rule_list.by_rules` finds it: the option, or -1."""
    if way == NAMED:
        return one.identities.index(target) if target in one.identities else -1
    sign, amounts = 1 if way == HIGHEST else -1, {}
    for option, meaning in enumerate(one.meanings):
        if means_number(meaning) and target == r.THE_NUMBER:
            amounts[option] = sign * meaning
        elif means_card(meaning) and target != r.THE_NUMBER:
            amounts[option] = sign * layout.amounts[meaning][target]
    return max(amounts, key=amounts.__getitem__, default=-1)


def _commonest(items: Iterator[T], most: int) -> list[T]:
    return [item for item, _ in Counter(items).most_common(most)]


def _fitted(data: Sequence[Logged], layout: GameParts, ordered: bool, style: Style) -> list[Rule]:
    """Greedy: each rule goes where it saves most regret. The sums are whole, so exact anywhere."""
    line, best = data[0].line, (one.identities[one.regrets.index(0)] for one in data)
    targets = [(NAMED, key) for key in _commonest(best, MOST_TARGETS) if key in layout.picks]
    fields = [r.THE_NUMBER, *([r.THE_RANK] if ordered else [])]
    fields += range(r.FIRST_COLUMN, r.FIRST_COLUMN + len(layout.columns))
    targets += [(way, field) for field in fields for way in (HIGHEST, LOWEST)]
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


def _number_in_words(number: Number, layout: GameParts) -> str:
    """With a gap for the amount. Empty where the game has no word for it."""
    kind, (_, first, second) = list(Topic)[number[0]], number
    whose = (
        ["the", "your", "the next player's"][second + 1] if second < 2 else f"player +{second}'s"
    )
    if kind == Topic.FACT and first in layout.facts:
        return layout.facts[first] + (f"[{second}]" if second >= 0 else "") + " is {}"
    if kind == Topic.SIZE and first in layout.roles:
        return f"{whose} {layout.roles[first]} has {{}} cards"
    if kind == Topic.STACK:
        return f"{{}} {layout.picks[first]} are left"
    if kind == Topic.PICKED and first in layout.picks:
        return f"you have picked {layout.picks[first]} {{}} times in line {second}"
    return {Topic.TURN: "you have made {} picks", Topic.LEAD: "your lead is {}"}.get(kind, "")


def in_words(rule: Rule, layout: GameParts) -> str:
    if rule.way == NAMED:
        what = layout.picks[rule.target]
    else:
        fields = {r.THE_NUMBER: "number", r.THE_RANK: "rank"} | dict(
            enumerate(layout.columns, r.FIRST_COLUMN)
        )
        what = f"the {'highest' if rule.way == HIGHEST else 'lowest'} {fields[rule.target]}"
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


def _picks(data: Sequence[Logged], layout: GameParts) -> list[dict[str, object]]:
    """How often each card or word is offered, and taken, early, midway and late in a game."""
    turns = sorted(one.numbers[TURN] for one in data)
    counts: dict[int, np.ndarray] = {}
    for one in data:
        turn = one.numbers[TURN]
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


def write_rules(recipe: Recipe) -> Strategy:
    (teacher,), cell, bot = recipe.needs, practice_cell(recipe), recipe.bot
    network, layout = strategy_for(teacher).arrays, layout_of(cell)
    everyone = Bots.of(teacher.bot)
    weights, code = Weights(network), kernel.compiled(cell, kernel.WATCHED)

    def seated(table: Cell, rules: list[Rule]) -> Players:
        own = {bot: Pupil(weights, _as_array(rules)), teacher.bot: Pupil(weights)}
        return Players(table, code, made=own)

    def play(rules: list[Rule]) -> np.ndarray:
        deals = max(20, min(bot.budget // 100 // cell.seats, 2000))
        return results([seated(table, rules) for table in tables_of(cell, bot, everyone)], deals)

    games = max(10, min(int(LOGGED / max(layout.decisions, 1)), bot.budget))
    own_play = list(_logged(seated(cell.with_seating(bots=everyone), []), 0, games))
    data, results_of = list(own_play), dict[tuple[Rule, ...], float]()
    writers = cell.with_seating(bots=Bots.of(bot))
    for n in range(1, ROUNDS + 1):
        parts = [[one for one in data if one.line == at] for at in sorted({d.line for d in data})]
        for style in STYLES:
            fitted = (_fitted(part, layout, cell.deck.ordered, style) for part in parts)
            if (found := tuple(rule for part in fitted for rule in part)) not in results_of:
                results_of[found] = math.fsum(play(list(found)))
        rules = list(max(results_of, key=results_of.__getitem__))
        data += _logged(seated(writers, rules), n * games, games // 2) if n < ROUNDS else ()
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

    others = {
        n: read_bots(n, cell.shape.rules_of_thumb) for n in ("random", *cell.shape.rules_of_thumb)
    }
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
