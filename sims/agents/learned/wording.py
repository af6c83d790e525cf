"""Written rules as sentences, in the game's own words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cardlab.sims.agents.network import rule_list as r
from cardlab.sims.agents.network.inputs import Topic
from cardlab.sims.agents.network.layout import GameParts
from cardlab.sims.compiler.stdlib.primitives import number_of
from cardlab.sims.loading.cell import Cell

FAR = 2**40
NAMED, HIGHEST, LOWEST = map(number_of, r.Taking)


class Rule(NamedTuple):
    """The fields of a WrittenRule."""

    line: int
    way: int
    target: int
    topic: int = r.ALWAYS
    first: int = 0
    second: int = 0
    low: int = -FAR
    high: int = FAR


def as_array(rules: Sequence[Rule]) -> np.ndarray:
    """The words of a RuleList."""
    return np.array([len(rules), *(word for rule in rules for word in rule)], np.int64)


def from_array(words: np.ndarray) -> list[Rule]:
    return [Rule(*row) for row in words[1:].reshape(-1, len(Rule._fields)).tolist()]


def name_of_choice(cell: Cell, parts: GameParts, line: int) -> str:
    """Its question, or else the variable that gets its pick."""
    if question := parts.questions.get(line):
        return f"“{question}”"
    if not line:
        return "any choice"
    variable = re.search(r": (\w+)(?:, \w+)* = \w+\.choose", cell.source.place(line))
    return f"the choice {f'of `{variable[1]}` ' if variable else ''}in line {line}"


def _amount(rule: Rule) -> str:
    return f"at most {rule.high}" if rule.high < FAR else f"at least {rule.low}"


def _whose(seat: int, pile: str) -> str:
    if seat < 2:
        return f"{('the', 'your', 'the next player’s')[seat + 1]} `{pile}`"
    return f"the `{pile}` of the player {seat} seats on"


def reading_in_words(rule: Rule, parts: GameParts) -> str:
    """Its condition. Empty where the game has no word for it."""
    topic, first, second, amount = list(Topic)[rule.topic], rule.first, rule.second, _amount(rule)
    if topic is Topic.FACT and first in parts.facts:
        name = parts.facts[first]
        if name in parts.yes_or_no:
            return f"`{name}` is {'false' if rule.high < FAR else 'true'}"
        return f"`{name}{f'[{second}]' if second >= 0 else ''}` is {amount}"
    if topic is Topic.SIZE and first in parts.roles:
        return f"there are {amount} cards in {_whose(second, parts.roles[first])}"
    if topic is Topic.STACK:
        return f"{amount} {parts.picks[first]} are left"
    if topic is Topic.PICKED and first in parts.picks:
        return f"you have picked {parts.picks[first]} {amount} times"
    if topic is Topic.TURN:
        return f"you have chosen {amount} so far" if first else f"you have made {amount} picks"
    return f"your lead is {amount}" if topic is Topic.LEAD else ""


def _action(rule: Rule, parts: GameParts) -> str:
    is_card = rule.line in parts.card_lines
    asked = re.fullmatch(r"Which card do you (\w+)\?", parts.questions.get(rule.line) or "")
    verb, thing = asked[1] if asked else "take", "card" if is_card else "option"
    end = "highest" if rule.way == HIGHEST else "lowest"
    if rule.way == NAMED:
        return (
            f"{verb} {parts.picks[rule.target]}"
            if is_card
            else f"take “{parts.picks[rule.target]}”"
        )
    if rule.target == r.THE_NUMBER:
        return f"take the {end} number"
    if rule.target == r.THE_RANK:
        return f"{verb} the {end} card"
    if rule.target in (r.RANK_IN_SUIT, r.RANK_OFF_SUIT):
        how = "of" if rule.target == r.RANK_IN_SUIT else "outside"
        return f"{verb} the {end} card {how} the `{parts.suit_fact}` suit"
    if rule.target < r.FIRST_FACT:
        return f"{verb} the {thing} with the {end} {parts.columns[rule.target - r.FIRST_COLUMN]}"
    name = parts.option_facts[rule.target - r.FIRST_FACT]
    if name in parts.yes_or_no:
        truth = "true" if rule.way == HIGHEST else "false"
        return f"{verb} the first {thing} for which `{name}` is {truth}"
    return f"{verb} the {thing} with the {'most' if rule.way == HIGHEST else 'least'} `{name}`"


def sentences(cell: Cell, parts: GameParts, rules: Sequence[Rule]) -> list[str]:
    """One for each choice. Of its clauses, the first that can be followed counts."""
    found = []
    for line in dict.fromkeys(rule.line for rule in rules):
        clauses = [
            _action(rule, parts)
            + ("" if rule.topic == r.ALWAYS else f" if {reading_in_words(rule, parts)}")
            for rule in rules
            if rule.line == line
        ]
        found.append(f"At {name_of_choice(cell, parts, line)}, {'; otherwise '.join(clauses)}.")
    return found
