"""A game in plain Python behind the same port as a compiled one.

It waits for a pick as a coroutine. A state is the steps that led to it, each with what it read from
the port. To go back to one, the rules are played again from those.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from cardlab.sims.compiler.ir.nodes import FAILED, FINISHED, SUSPENDED, StateHeader
from cardlab.sims.compiler.records import Block, Record, inline, view_of
from cardlab.sims.compiler.runtime.host import Entry
from cardlab.sims.engine.coroutine import Coroutine, wait
from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.engine.port import FIRST_TOKEN, Port
from cardlab.sims.engine.watching import WatchingDealer, play_watched
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.pile import Pile
from cardlab.sims.loading.cell import Cell


class PlainWatcher(WatchingDealer):
    real: PlainDealer

    def __init__(self, real: PlainDealer, port: Port, wait: Callable[[], object]) -> None:
        super().__init__(real, port)
        self.wait = wait  # type: ignore[method-assign,assignment]
        self._cards: dict[int, Card] = {}

    def count_cards(self) -> int:
        count = self.real.count_cards() if self.real.given else super().count_cards()
        self._cards = {card._index: card for card in self.real.pack}
        return count

    def card(self, index: int) -> Card:
        if index >= FIRST_TOKEN:
            token = Card.__new__(Card)
            token._index = index
            return token
        return self._cards.setdefault(index, Card(self.cell, index))

    def fill(self, stock: Pile, size: int) -> None:
        if self.imagined and self.real.given:
            self.real.fill(stock, size)
            self.imagine_shuffle(stock)
        else:
            super().fill(stock, size)

    def fill_sorted(self, stock: Pile, order: Sequence[int], size: int) -> None:
        if self.real.given:
            self.real.fill_sorted(stock, order, size)
        else:
            super().fill_sorted(stock, order, size)

    def any_of(self, pile: Pile) -> int:
        stacked = self.real.given and pile is self.real.stock and not self.imagined
        return self.real.any_of(pile) if stacked else super().any_of(pile)

    def left(self, pile: Pile, card: Card) -> None:
        self.real.left(pile, card)
        super().left(pile, card)

    def deals(self, pile: Pile, hands: Sequence[Pile], dealing_all: bool) -> bool:
        return self.real.deals(pile, hands, dealing_all)


@dataclass(frozen=True, eq=False)
class Step:
    before: Step | None
    read: list[int] = field(default_factory=list)


class _Journal:
    """The port's words, for one run of the rules. While it repeats old steps, it leaves the port alone."""

    def __init__(self, port: Port) -> None:
        self.words = Block(port.address).words
        self.read: list[int] = []
        self.repeating: Iterator[int] | None = None

    def __getitem__(self, at: int) -> int:
        if self.repeating:
            return next(self.repeating)
        self.read.append(word := self.words[at])
        return int(word)

    def __setitem__(self, at: int, word: int) -> None:
        if not self.repeating:
            self.words[at] = word


class StandInFrame(Record):
    header: StateHeader = inline()
    step: int  # the number of the state


class PlainEngine:
    """`entry` can be called as a compiled game's is. What made it fail is left in `error`."""

    def __init__(
        self,
        cell: Cell,
        port: Port,
        given: Sequence[Sequence[int]] = (),
        watcher: Callable[..., PlainWatcher] = PlainWatcher,
    ) -> None:
        self.cell, self.port, self.given, self.watcher = cell, port, given, watcher
        self.frame = StandInFrame()
        self.entry = Entry(self._called)
        self.error: BaseException | None = None
        self.dealer: PlainWatcher  # of the run in hand
        self._steps: list[Step] = []
        self._at: Step | None = None
        self._journal, self._rules = _Journal(port), Coroutine(self._play)

    def _called(self, *_: object) -> int:
        try:
            return self.run(self.frame.header.resuming)
        except BaseException as error:
            self.error, self._at = error, None
            return FAILED

    def run(self, resuming: bool) -> int:
        before = self._steps[self.frame.step] if resuming else None
        if before is None or before is not self._at:
            self._replay(before)
        self._journal.read = (step := Step(before)).read
        self._rules.resume()
        if self._rules.is_over:
            self._at = None
            return FINISHED
        self._at = step
        self.frame.header.top, self.frame.step = StandInFrame.WORDS, len(self._steps)
        self._steps.append(step)
        return SUSPENDED

    def _replay(self, last: Step | None) -> None:
        self.close()
        self._journal, self._rules = _Journal(self.port), Coroutine(self._play)
        steps: list[Step] = []
        while last:
            steps.append(last)
            last = last.before
        for step in reversed(steps):
            self._journal.repeating = iter(step.read)
            self._rules.resume()
        self._journal.repeating = None

    def _play(self) -> None:
        port = view_of(Port, Block(self.port.address, words=self._journal))
        real = PlainDealer(self.cell, port.trial, self.given)
        self.dealer = self.watcher(real, port, wait)
        play_watched(self.dealer)

    def close(self) -> None:
        """Ends the run in hand."""
        self._journal.repeating = iter(int, 1)
        self._rules.close()
