"""Playing by a few ordered rules, and logging decisions so that such rules can be found."""

from enum import Enum, auto

from cardlab.sims.agents.network.features import Topic
from cardlab.sims.agents.network.model import FIRST_NUMBER, Traits, means_card, means_number
from cardlab.sims.agents.network.network import Network
from cardlab.sims.compiler.records import Array, Record, inline, record_at
from cardlab.sims.compiler.stdlib.primitives import number_of, outlined

ALWAYS = -1  # in place of a topic
THE_NUMBER, THE_RANK = -1, Traits.FIELDS["rank"].offset  # Other targets are columns of numbers.
FIRST_COLUMN = Traits.FIELDS["numbers"].offset
NO_AMOUNT = -(2**40)
MOST_OPTIONS = 64  # of a decision that is logged
LOG_WORDS = 1 << 22


class Taking(Enum):
    NAMED = auto()  # The target is a pick's identity.
    HIGHEST = auto()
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
    meaning: int
    output: float


class LoggedReading(Record):
    topic: Topic
    first: int
    second: int
    value: int


class LoggedChoice(Record):
    line: int
    options: int
    readings: int
    pick: int


class ChoiceLog(Record):
    """Each choice's options and readings follow those of the one before."""

    choices: Array[LoggedChoice]
    options: Array[LoggedOption]
    readings: Array[LoggedReading]
    choice_count: int
    option_count: int
    reading_count: int
    words: int  # in all three


def identity(network: Network, option: int) -> int:
    """A card and the word that names it are one pick. Other options are known by their keys."""
    meaning = network.meanings[option]
    return meaning if means_card(meaning) else network.state.key(option)


def _amount(network: Network, option: int, target: int) -> int:
    meaning = network.meanings[option]
    if means_number(meaning) and target == THE_NUMBER:
        return meaning - FIRST_NUMBER
    if not means_card(meaning) or target == THE_NUMBER:
        return NO_AMOUNT
    card = network.features.traits(meaning)
    return card.rank if target == THE_RANK else card.numbers[target - FIRST_COLUMN]


def _applies(network: Network, rule: WrittenRule) -> bool:
    number = 0
    for topic, first, second, value in network.features.readings:
        if (number_of(topic), first, second) == (rule.topic, rule.first, rule.second):
            number = value
    return rule.line == network.features.line and rule.low <= number <= rule.high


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
        if (
            _applies(network, written.rules[n])
            and (found := _taken(network, written.rules[n])) >= 0
        ):
            return found
    return network.dice.below(network.state.count)


@outlined
def log_choice(network: Network, log: ChoiceLog) -> LoggedChoice:
    """After `score`. Returns the entry, which still lacks its pick, or null if it does not fit."""
    count, readings = network.state.count, network.features.readings
    words = LoggedChoice.WORDS + count * LoggedOption.WORDS + len(readings) * LoggedReading.WORDS
    if count > MOST_OPTIONS or log.words + words > LOG_WORDS:
        return record_at(LoggedChoice, 0)
    log.words += words
    for n in range(count):
        option = log.options[log.option_count + n]
        option.identity, option.meaning = identity(network, n), network.meanings[n]
        option.output = network.output(n)
    for n, one in enumerate(readings, log.reading_count):
        logged = log.readings[n]
        logged.topic, logged.first, logged.second, logged.value = one
    choice = log.choices[log.choice_count]
    choice.line, choice.options, choice.readings = network.features.line, count, len(readings)
    log.choice_count += 1
    log.option_count += count
    log.reading_count += len(readings)
    return choice
