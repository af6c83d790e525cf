"""The keys by which a solver knows positions, and playing from its table."""

from cardlab.sims.agents.maths import Dice
from cardlab.sims.compiler.stdlib.primitives import bits_float, outlined, words_at
from cardlab.sims.engine import port as p
from cardlab.sims.engine.leaves import leaf_key
from cardlab.sims.engine.state import State
from cardlab.sims.engine.streams import blend

# A table's header: whether it goes by facts, its size, and the addresses of its arrays.
BY_FACTS, SIZE, KEYS, FIRSTS, CHANCES, HEADER_SIZE = range(6)


class PositionKeys:
    """`seen` has the observation histories of two seats. `position` merges them by their facts."""

    def __init__(self) -> None:
        self.seen = [0, 0]
        self.position = self.news = self.observed = self.facts = 0
        self.has_secrets = self.has_facts = False

    def clear(self) -> None:
        self.seen[0] = self.seen[1] = self.position = self.news = self.facts = 0

    @outlined
    def hear(self, state: State) -> None:
        for n in range(state.port[p.EVENTS]):
            head, first, second = state.event(n)
            kind, seats = head & 255, head >> 8 & 3
            for seat in range(min(state.seats, 2)):
                if key := state.as_seen(head, first, second, seat):
                    self.seen[seat] = blend(self.seen[seat], key)
                    if not seat and (kind != p.OPTIONS or state.seats == 1):
                        self.news = blend(self.news, key)
            if kind == p.FACT:
                leaf = leaf_key(head >> 16 & 255, first, second, state.likeness)
                self.facts, self.has_facts = blend(self.facts, leaf) | 1, True
            elif kind == p.OPTIONS:  # a choice without facts is known by the way to it
                known = self.facts or blend(self.position, self.news)
                self.position = blend(blend(known, first), head)
                self.observed, self.news, self.facts = self.news, 0, 0
            else:
                self.has_secrets |= state.seats > 1 and seats in (1, 2)


@outlined
def solved_pick(state: State, keys: PositionKeys, address: int, dice: Dice) -> int:
    """-1 if the table lacks the position."""
    header = words_at(address)
    wanted = keys.position if header[BY_FACTS] else keys.seen[state.seat]
    known, firsts, low, high = words_at(header[KEYS]), words_at(header[FIRSTS]), 0, header[SIZE]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if known[middle] < wanted else (low, middle)
    if low == header[SIZE] or known[low] != wanted:
        return -1
    rest, pick = dice.uniform(), 0
    for option in range(state.count):
        chance = bits_float(words_at(header[CHANCES])[firsts[low] + option])
        pick = option if rest >= 0 and chance > 0 else pick
        rest -= chance
    return pick
