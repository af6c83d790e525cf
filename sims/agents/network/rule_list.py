"""Playing by a few ordered rules, and logging decisions so that such rules can be found."""

from enum import Enum, auto

from cardlab.sims.agents.network.inputs import Topic, name_of
from cardlab.sims.agents.network.memory import NO_PLACE
from cardlab.sims.agents.network.model import (
    FIRST_NUMBER,
    MOST_COLUMNS,
    MOST_OPTION_FACTS,
    means_card,
    means_number,
)
from cardlab.sims.agents.network.network import Network
from cardlab.sims.compiler.records import Array, Record, inline, record_at
from cardlab.sims.compiler.stdlib.primitives import number_of, outlined

ALWAYS = -1  # in place of a topic
# The amounts of an option, of which a rule may take the highest or the lowest.
# Two are for the ranks of the cards that are, and are not, of the suit that a fact names.
THE_NUMBER, THE_RANK, RANK_IN_SUIT, RANK_OFF_SUIT, FIRST_COLUMN = 0, 1, 2, 3, 4
FIRST_FACT = FIRST_COLUMN + MOST_COLUMNS
AMOUNTS = FIRST_FACT + MOST_OPTION_FACTS
NO_AMOUNT = -(2**40)
MOST_OPTIONS = 64  # of a decision that is logged
MOST_LOGGED = 1 << 17  # options, and readings four times as many


class Taking(Enum):
    NAMED = auto()  # The target is a pick's identity.
    HIGHEST = auto()  # The target is one of the amounts.
    LOWEST = auto()


class WrittenRule(Record):
    """In this line, take that, if this reading lies from `low` to `high`."""

    line: int
    taking: Taking
    target: int
    topic: int
    first: int
    second: int
    low: int
    high: int


class RuleList(Record):
    count: int
    rules: Array[WrittenRule] = inline(0)


class LoggedOption(Record):
    identity: int
    output: float
    amounts: Array[int] = inline(AMOUNTS)


class LoggedReading(Record):
    topic: Topic
    first: int
    second: int
    value: int


class LoggedChoice(Record):
    line: int
    options: int
    readings: int
    trial: int
    number: int  # among the picks of its game
    advised: int
    pick: int


class ChoiceLog(Record):
    """Each choice's options and readings follow those of the one before."""

    choices: Array[LoggedChoice]
    options: Array[LoggedOption]
    readings: Array[LoggedReading]
    choice_count: int
    option_count: int
    reading_count: int


def identity(network: Network, option: int) -> int:
    """A card and the word that names it are one pick. Other options are known by their keys."""
    meaning = network.meanings[option]
    return meaning if means_card(meaning) else network.state.key(option)


@outlined
def _amount(network: Network, option: int, target: int) -> int:
    meaning, layout = network.meanings[option], network.inputs.model.layout
    if target >= FIRST_FACT:
        return network.options.fact_of(option, layout.option_facts[target - FIRST_FACT], NO_AMOUNT)
    if target == THE_NUMBER:
        return meaning - FIRST_NUMBER if means_number(meaning) else NO_AMOUNT
    if not means_card(meaning):
        return NO_AMOUNT
    card = layout.cards[meaning]
    if target in (RANK_IN_SUIT, RANK_OFF_SUIT):
        for suit in network.known.suits:
            if suit.name == name_of(Topic.FACT, layout.suit_fact, NO_PLACE):
                is_in_suit = layout.cards[suit.value].suit == card.suit
                return card.rank if is_in_suit == (target == RANK_IN_SUIT) else NO_AMOUNT
        return NO_AMOUNT
    return card.rank if target == THE_RANK else card.numbers[target - FIRST_COLUMN]


def _applies(network: Network, rule: WrittenRule) -> bool:
    number = 0
    for topic, first, second, value in network.known.readings:
        if (number_of(topic), first, second) == (rule.topic, rule.first, rule.second):
            number = value
    return rule.line == network.known.line and rule.low <= number <= rule.high


def _taken(network: Network, rule: WrittenRule) -> int:
    """The option, or -1."""
    found, best = -1, NO_AMOUNT
    for option in range(network.state.count):
        if rule.taking is Taking.NAMED:
            amount = 0 if identity(network, option) == rule.target else NO_AMOUNT
        else:
            amount = _amount(network, option, rule.target)
            if amount != NO_AMOUNT and rule.taking is Taking.LOWEST:
                amount = -amount
        if amount > best:
            found, best = option, amount
    return found


@outlined
def by_rules(network: Network, written: RuleList) -> int:
    """After `score`. The first rule that applies and finds its option; else any option."""
    for n in range(written.count):
        rule = written.rules[n]
        if _applies(network, rule) and (found := _taken(network, rule)) >= 0:
            return found
    return network.dice.below(network.state.count)


@outlined
def log_choice(network: Network, log: ChoiceLog) -> LoggedChoice:
    """After `score`. Returns the entry, which still lacks its pick, or null if it does not fit."""
    count, readings = network.state.count, network.known.readings
    is_full = (
        log.option_count + count > MOST_LOGGED
        or log.reading_count + len(readings) > 4 * MOST_LOGGED
    )
    if count > MOST_OPTIONS or is_full:
        return record_at(LoggedChoice, 0)
    for n in range(count):
        option = log.options[log.option_count + n]
        option.identity, option.output = identity(network, n), network.output(n)
        for target in range(AMOUNTS):
            option.amounts[target] = _amount(network, n, target)
    for n, one in enumerate(readings, log.reading_count):
        logged = log.readings[n]
        logged.topic, logged.first, logged.second, logged.value = one
    choice = log.choices[log.choice_count]
    choice.line, choice.options, choice.readings = network.known.line, count, len(readings)
    choice.trial, choice.advised = network.state.port.trial, network.state.port.advised
    log.choice_count += 1
    log.option_count += count
    log.reading_count += len(readings)
    return choice
