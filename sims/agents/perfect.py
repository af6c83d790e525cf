"""One seat that knows the whole deal: depth-first search, with a table of the positions seen."""

import math

from cardlab.sims.compiler.stdlib.primitives import outlined, words_at
from cardlab.sims.engine import port as p
from cardlab.sims.engine.leaves import leaf_key
from cardlab.sims.engine.state import STORE_SIZE, State
from cardlab.sims.engine.streams import blend

# The table: its number of slots, the number of the search, and then pairs of a key and a mark.
SLOTS, SEARCH, FIRST_SLOT = range(3)
SIGNATURE = 2**32 - 1  # the low half of a mark is a hash of the keys that the position leads to
FIRST_CHECKS, CHECK_EVERY, ROOM = 100, 128, 1 << 20


class Perfect:
    """Positions merge by their facts, sizes and scores. That is checked as it goes, and where two
    such positions differ, the search begins again and merges only equal states."""

    def __init__(self, state: State) -> None:
        self.state, self.table, self.by_facts = state, 0, True
        self.stack: list[tuple[int, int, int, int, int]] = []  # copy, size, slot, count, signature
        self.path: list[int] = []
        self.best: list[int] = []  # the picks of the best game found
        self.is_settled = self.has_facts = False

    def _key(self) -> int:
        state, facts, found = self.state, 0, 0
        for n in range(state.port[p.EVENTS]):
            head, first, second = state.event(n)
            if head & 255 == p.FACT:
                facts = blend(facts, leaf_key(head >> 16 & 255, first, second, state.likeness)) | 1
            elif head & 255 == p.CHOICE:
                found, self.has_facts = blend(facts, second), facts != 0
            elif head & 255 == p.OPTIONS:
                found, facts = blend(blend(found, first), head), 0
        return 1 if state.is_over else found

    def _slot_of(self, key: int) -> int:
        table = words_at(self.table)
        slot = key & table[SLOTS] - 1
        while table[(at := FIRST_SLOT + 2 * slot) + 1] >> 32 == table[SEARCH] and table[at] != key:
            slot = slot + 1 & table[SLOTS] - 1
        return at

    def _signature(self, copy: int) -> int:
        state, found = self.state, 0
        for option in range(state.count):
            state.restore(copy)
            state.apply(option)
            found += blend(self._key(), option)
        return found & SIGNATURE | 1

    @outlined
    def search(self, table: int, budget: int, won: int) -> None:
        """From the choice in hand, which is copied at 0. `won` is a column that is 1 for a win."""
        self.table, self.by_facts, count = table, True, self.state.count
        self.state.set_up(0, p.PICKS, 1)
        if not self._search(budget, won, count):
            self.by_facts = False
            self._search(budget, won, count)

    def _search(self, budget: int, won: int, count: int) -> bool:
        """False if the facts have proved too few."""
        state, table, stack, path = self.state, words_at(self.table), self.stack, self.path
        table[SEARCH] += 1
        stack.clear()
        path.clear()
        self.best.clear()
        stack.append((0, ROOM, -1, count, 0))
        path.append(-1)
        best, positions, hits, self.is_settled = -math.inf, 0, 0, False
        while stack:
            copy, size, slot, count, signature = stack[-1]
            path[-1] += 1
            if path[-1] == count:
                if slot >= 0:
                    table[slot + 1] |= signature & SIGNATURE | 1
                stack.pop()
                path.pop()
                continue
            if path[-1] or slot < 0:  # a position's first option is tried straight after it is met
                state.restore(copy)
            state.apply(path[-1])
            key, free = self._key(), copy + size
            stack[-1] = (copy, size, slot, count, signature + blend(key, path[-1]))
            if state.is_over:
                is_won = won > 0 and state.port[p.ROW + won] == 1
                if is_won or (not state.port[p.ROW] and state.result(0) > best):
                    best = state.result(0)
                    self.best.clear()
                    self.best.extend(path)
                if is_won:
                    break
                continue
            if positions == budget or free + ROOM > state.link[STORE_SIZE]:
                return True
            merges = self.by_facts and self.has_facts
            size = 0 if merges else state.save(free, ROOM)
            slot = self._slot_of(key := key if merges else state.digest(free))
            if table[slot + 1] >> 32 != table[SEARCH]:
                table[slot], table[slot + 1] = key, table[SEARCH] << 32
                positions += 1
                if merges and state.count > 1:
                    size = state.save(free, ROOM)
                stack.append((free, size, slot, state.count, 0))
                path.append(-1)
            elif merges and table[slot + 1] & 1:
                hits += 1
                if hits < FIRST_CHECKS or not hits % CHECK_EVERY:
                    state.save(free, ROOM)
                    if self._signature(free) != table[slot + 1] & SIGNATURE:
                        return False
        self.is_settled = True
        return True
