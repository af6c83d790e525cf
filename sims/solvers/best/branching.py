"""A dealer for solvers: at each die, and at each card that is looked at, the game waits."""

from typing import Any

from cardlab.sims.compiler.ir.types import RAW64
from cardlab.sims.compiler.stdlib.primitives import float_bits, outlined
from cardlab.sims.engine import port as p
from cardlab.sims.engine.compiled.dialect import GameEntry
from cardlab.sims.engine.dealers import StreamDealer
from cardlab.sims.engine.plain import PlainWatcher
from cardlab.sims.engine.watching import WatchingDealer, play_watched
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import index_of
from cardlab.sims.kit.pile import Pile
from cardlab.sims.kit.table import Table


class BranchingDealer(WatchingDealer):
    """A shuffled pile holds tokens of a bag. Cards of one class are one branch."""

    def __init__(self, real: StreamDealer, port: Any) -> None:
        WatchingDealer.__init__(self, real, port)
        self.bags = [0] * len(self.cell.likeness)  # of each card, or 0 once it is settled
        self.has_reshuffled = False

    def report(self, table: Table, with_scores: bool) -> None:
        WatchingDealer.report(self, table, True)

    def _branch(self, count: int) -> int:
        if count == 1:
            return 0
        port = self.port
        port[p.SEAT], port[p.COUNT] = p.CHANCE, count
        port[p.EVENTS], port[p.PILES] = self.events, len(self.piles)
        self.wait()
        self.wake()
        return port[p.PICK]

    def _imagined_below(self, n: int, seats: int) -> int:
        if n > p.MAX_OPTIONS:
            raise Mistake(f"a game that is solved has dice of at most {p.MAX_OPTIONS:,} sides")
        for side in range(n):
            self.port[p.OPTION_KEYS + side] = float_bits(1 / n)
        return self._branch(n)

    def _happens(self, probability: float, seats: int) -> bool:
        if not 0 < probability < 1:
            return probability > 0
        self.port[p.OPTION_KEYS] = float_bits(1.0 - probability)
        self.port[p.OPTION_KEYS + 1] = float_bits(probability + 0.0)
        return self._branch(2) == 1

    def imagine_shuffle(self, pile: Pile) -> None:
        """A bag that lies wholly in the pile is poured in. Of any other, its part is settled."""
        cards, bags = pile._cards, self.bags
        for position in range(len(pile)):
            token = index_of(cards[position])
            is_new = token >= p.FIRST_TOKEN and (
                not position or token != index_of(cards[position - 1])
            )
            if is_new and sum(index_of(c) == token for c in cards) < bags.count(
                token - p.FIRST_TOKEN
            ):
                for other in range(len(pile)):
                    if index_of(cards[other]) == token:
                        self.look(pile, other)
        poured = 0
        for card in cards:
            if index_of(card) < p.FIRST_TOKEN:
                bags[index_of(card)] = -1
            elif index_of(card) != poured:
                poured = index_of(card)
                self._move(poured - p.FIRST_TOKEN, -1)
        self._move(-1, bag := next(n for n in range(1, len(bags) + 2) if n not in bags))
        for position in range(len(pile)):
            cards[position] = self.card(p.FIRST_TOKEN + bag)
        self.has_reshuffled |= self.luck > 0
        self._shuffled(pile, -1)

    def _move(self, old: int, new: int) -> None:
        for index in range(len(self.bags)):
            if self.bags[index] == old:
                self.bags[index] = new

    def _class_of(self, index: int) -> int:
        return (
            index
            if self.has_reshuffled and self.port[p.COPIES_APART]
            else self.cell.likeness[index]
        )

    def _list_classes(self, bag: int) -> int:
        """Their number. OPTION_CARDS gets a card of each, and OPTION_KEYS its probability."""
        port, count, size = self.port, 0, 0
        for index in range(len(self.bags)):
            if self.bags[index] == bag:
                port[p.OPTION_CARDS + count] = index
                count += port[p.COPIES + self._class_of(index)] == 0
                port[p.COPIES + self._class_of(index)] += 1
                size += 1
        for n in range(count):
            copies = p.COPIES + self._class_of(port[p.OPTION_CARDS + n])
            port[p.OPTION_KEYS + n], port[copies] = float_bits(port[copies] / size), 0
        return count

    @outlined
    def _settled(self, index: int) -> int:
        pick = self._branch(self._list_classes(index - p.FIRST_TOKEN))
        self._list_classes(index - p.FIRST_TOKEN)
        self.bags[card := self.port[p.OPTION_CARDS + pick]] = 0
        return card


class PlainBrancher(PlainWatcher, BranchingDealer):
    pass


def branching(cell: Any, port: Any) -> None:
    play_watched(BranchingDealer(StreamDealer(cell, 0), port))


BRANCHING = GameEntry(branching, (RAW64,))
