"""The decisions of a pupil's games, as it saw and judged them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from cardlab.sims.agents.learned.pupils import Practice
from cardlab.sims.agents.network import rule_list as r
from cardlab.sims.compiler.records import allocate, array_over
from cardlab.sims.engine.link import HandedBack
from cardlab.sims.loading.bots import Bots

Reading = tuple[int, int, int]  # its topic, and the two parts of its name
FIRST_AMOUNT = r.LoggedOption.FIELDS["amounts"].offset


@dataclass(frozen=True, eq=False)
class Decision:
    line: int
    trial: int
    number: int  # among the picks of its game
    advised: int
    pick: int
    identities: list[int]
    outputs: np.ndarray
    amounts: np.ndarray  # a row for each option
    readings: dict[Reading, int]


def decisions_in(practice: Practice, bots: Bots, trials: range) -> Iterator[Decision]:
    for code in dict.fromkeys([practice.code, None]):
        words = np.zeros((r.MOST_LOGGED, r.LoggedOption.WORDS), np.int64)
        log = r.ChoiceLog(choices=allocate(r.LoggedChoice, r.MOST_LOGGED))
        log.options = array_over(r.LoggedOption, words)
        log.readings = allocate(r.LoggedReading, 4 * r.MOST_LOGGED)
        players = practice.players(
            bots, {b: replace(p, log=log) for b, p in practice.pupils.items()}
        )
        with suppress(HandedBack):
            players.drive(code, players.job(bots, trials.start, len(trials)))
            break
    options, first = log.options.numpy(log.option_count), 0
    readings = iter(log.readings.numpy(log.reading_count).tolist())
    for line, count, read, *place in log.choices.numpy(log.choice_count).tolist():
        own, named = slice(first, first + count), {x[:-1]: x[-1] for x in islice(readings, read)}
        found = options["identity"][own].tolist(), options["output"][own], words[own, FIRST_AMOUNT:]
        trial, number, advised, pick = place
        yield Decision(line, trial, number, advised, pick, *found, named)
        first += count
