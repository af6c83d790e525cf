"""Playing by a few ordered rules, and logging decisions so that such rules can be found."""

from typing import Any

from cardlab.sims.agents.learned import memory as m
from cardlab.sims.agents.learned.network import Network
from cardlab.sims.compiler.stdlib.primitives import float_bits, outlined, words_at

# After their count, each rule: its line, what it takes, and the range that a number must lie in.
LINE, WAY, TARGET, KIND, FIRST, SECOND, LOW, HIGH, RULE_SIZE = range(9)
NAMED, HIGHEST, LOWEST = range(3)  # the target is a pick's identity, or else a field of the faces
ALWAYS, THE_NUMBER = -1, -1  # as a kind; and as a field, for options that are numbers
NO_AMOUNT = -(2**40)
MOST_LOGGED = 64  # options of a decision


def identity(network: Network, option: int) -> int:
    """A card and the word that names it are one pick. Other options are known by their keys."""
    meaning = network.meanings[option]
    return meaning if 0 <= meaning < m.FIRST_NUMBER // 2 else network.state.key(option)


def _amount(network: Network, option: int, field: int) -> int:
    meaning = network.meanings[option]
    if meaning >= m.FIRST_NUMBER // 2:
        return meaning - m.FIRST_NUMBER if field == THE_NUMBER else NO_AMOUNT
    return network.features.face(meaning, field) if meaning >= 0 and field >= 0 else NO_AMOUNT


@outlined
def by_rules(network: Network, address: int) -> int:
    """After `score`. The first rule that applies and finds its option; else any option."""
    rules, count = words_at(address), network.state.count
    for at in range(1, 1 + RULE_SIZE * rules[0], RULE_SIZE):
        number, found, best = 0, -1, NO_AMOUNT
        for kind, first, second, value in network.features.numbers:
            if (kind, first, second) == (rules[at + KIND], rules[at + FIRST], rules[at + SECOND]):
                number = value
        applies = rules[at + LINE] == network.features.line
        for option in range(count * (applies and rules[at + LOW] <= number <= rules[at + HIGH])):
            if rules[at + WAY] == NAMED:
                amount = 0 if identity(network, option) == rules[at + TARGET] else NO_AMOUNT
            elif (amount := _amount(network, option, rules[at + TARGET])) != NO_AMOUNT:
                amount = amount if rules[at + WAY] == HIGHEST else -amount
            if amount > best:
                found, best = option, amount
        if found >= 0:
            return found
    return network.dice.below(count)


@outlined
def log_decision(network: Network, log: Any, at: int, room: int) -> int:
    """After `score`: the line, both counts, a word for the pick, the options and the numbers.

    Returns where it ends, which is `at` if it does not fit.
    """
    count, numbers = network.state.count, network.features.numbers
    if count > MOST_LOGGED or at + 4 + 3 * count + 4 * len(numbers) > room:
        return at
    log[at], log[at + 1], log[at + 2] = network.features.line, count, len(numbers)
    at += 4
    for option in range(count):
        log[at], log[at + 1] = identity(network, option), network.meanings[option]
        log[at + 2] = float_bits(network.output(option))
        at += 3
    for kind, first, second, value in numbers:
        log[at], log[at + 1], log[at + 2], log[at + 3] = kind, first, second, value
        at += 4
    return at
