"""A dealer for solvers: at each die, and at each card that is looked at, the game waits."""

from cardlab.sims.compiler.ir.types import Pointer
from cardlab.sims.compiler.stdlib.primitives import outlined, set_backwards
from cardlab.sims.engine.compiled.dialect import GameEntry
from cardlab.sims.engine.dealers import StreamDealer
from cardlab.sims.engine.events import NO_SLOT
from cardlab.sims.engine.keyed import KeyedDealer
from cardlab.sims.engine.plain import PlainWatcher
from cardlab.sims.engine.port import CHANCE, FIRST_TOKEN, HORIZON, MAX_OPTIONS, Port, Reach
from cardlab.sims.engine.watching import play_watched
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card, index_of
from cardlab.sims.kit.dealer import Dealer, Options
from cardlab.sims.kit.pile import Pile
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell

MANY_OPTIONS = 16
IN_NO_BAG, POURED = 0, -1


class BranchingDealer(KeyedDealer):
    """A shuffled pile holds tokens of a bag. Cards of one class are one branch."""

    def __init__(self, real: StreamDealer, port: Port) -> None:
        KeyedDealer.__init__(self, real, port)
        self.bags: list[int] = []  # of each card, from the first shuffle on
        self.has_reshuffled = False

    def seated_at(self, table: Table) -> None:
        self.table = table

    def _wait_for(self, who: int, count: int) -> int:
        self.port.seat, self.port.count = who, count
        self.report(self.table, True)
        self.wait()
        self.wake()
        return self.port.pick

    def _branch(self, count: int) -> int:
        return self._wait_for(CHANCE, count) if count > 1 else 0

    def is_past(self, table: Table, limit: int) -> bool:
        if self.port.relevance.steps:
            return table._steps > limit
        self.port.limit = int(max(0, min(limit, 2**53)))
        return self._wait_for(HORIZON, 2) == 1

    def decide(self, table: Table, seat: int, options: Options, secret: bool, advised: int) -> int:
        if len(options) > MANY_OPTIONS:  # The ways to this choice merge before they are all listed.
            self.port.options[0].probability = 1.0
            self._wait_for(CHANCE, 1)
        return KeyedDealer.decide(self, table, seat, options, secret, advised)

    # Dice

    def _imagined_below(self, n: int, lowest: int, seats: int) -> int:
        if n > MAX_OPTIONS:
            raise Mistake(f"a game that is solved has dice of at most {MAX_OPTIONS:,} sides")
        for side in range(n):
            self.port.options[side].probability = 1 / n
        return self._branch(n)

    def _happens(self, probability: float, seats: int) -> bool:
        if not 0 < probability < 1:
            return probability > 0
        self.port.options[0].probability = 1.0 - probability
        self.port.options[1].probability = probability + 0.0
        return self._branch(2) == 1

    # Cards

    def imagine_shuffle(self, pile: Pile) -> None:
        """A bag that lies wholly in the pile is poured in. Of any other, its part is settled."""
        cards, bags = pile._cards, self.bags
        while len(bags) < len(self.cell.likeness):
            bags.append(IN_NO_BAG)
        for position in range(len(pile)):
            token = index_of(cards[position])
            is_first = position == 0 or token != index_of(cards[position - 1])
            if token >= FIRST_TOKEN and is_first and not self._has_all(pile, token):
                for other in range(len(pile)):
                    if index_of(cards[other]) == token:
                        self.look(pile, other)
        poured = 0
        for card in cards:
            if index_of(card) < FIRST_TOKEN:
                bags[index_of(card)] = POURED
            elif index_of(card) != poured:
                poured = index_of(card)
                self._move(poured - FIRST_TOKEN, POURED)
        self._move(POURED, bag := next(n for n in range(1, len(bags) + 2) if n not in bags))
        for position in range(len(pile)):
            cards[position] = self.card(FIRST_TOKEN + bag)
        self.has_reshuffled |= self.luck > 0
        self._shuffled(pile, NO_SLOT)

    def _has_all(self, pile: Pile, token: int) -> bool:
        held = sum(index_of(card) == token for card in pile._cards)
        return held == self.bags.count(token - FIRST_TOKEN)

    def _move(self, old: int, new: int) -> None:
        for index in range(len(self.bags)):
            if self.bags[index] == old:
                self.bags[index] = new

    def _class_of(self, index: int) -> int:
        is_apart = self.has_reshuffled and self.port.copies_apart
        return index if is_apart else self.cell.likeness[index]

    def _list_classes(self, bag: int) -> int:
        """Their number. Each of the port's options gets a card of one, and its probability."""
        options, copies, count, size = self.port.options, self.port.copies, 0, 0
        for index in range(len(self.bags)):
            if self.bags[index] == bag:
                if not copies[self._class_of(index)]:
                    options[count].card = index
                    count += 1
                copies[self._class_of(index)] += 1
                size += 1
        for n in range(count):
            options[n].probability = copies[self._class_of(options[n].card)] / size
            copies[self._class_of(options[n].card)] = 0
        return count

    @outlined
    def _settled(self, index: int) -> int:
        pick = self._branch(self._list_classes(index - FIRST_TOKEN))
        self._list_classes(index - FIRST_TOKEN)
        self.bags[card := self.port.options[pick].card] = IN_NO_BAG
        return card

    def first_with(self, pile: Pile, word: str) -> int:
        """Where a whole bag has one such card, the order of the rest does not depend on its place."""
        token = index_of(pile._cards[0]) if pile else 0
        is_one_bag = token >= FIRST_TOKEN and all(index_of(card) == token for card in pile._cards)
        if is_one_bag and self._has_all(pile, token):
            self._reaches(pile, Reach.ALL_OF_IT)
            inside = (n for n, bag in enumerate(self.bags) if bag == token - FIRST_TOKEN)
            if len(found := [n for n in inside if self.card(n).has(word)]) == 1:
                self.bags[found[0]], pile._cards[0] = IN_NO_BAG, self.card(found[0])
                return 0
        return Dealer.first_with(self, pile, word)

    def put_in_order(self, pile: Pile) -> None:
        """Each card goes to its place as it is settled, so that all orders of a set merge."""
        cards = pile._cards
        self._reaches(pile, Reach.ALL_OF_IT)
        for end in range(len(pile)):
            self._card_at(pile, place := end)
            while place and self._rank_in_a_set(cards[place]) < self._rank_in_a_set(
                cards[place - 1]
            ):
                cards[place], cards[place - 1] = cards[place - 1], cards[place]
                place -= 1

    def _rank_in_a_set(self, card: Card) -> tuple[int, int]:
        return self.cell.deck.first_copies[index_of(card)], index_of(card)


class PlainBrancher(PlainWatcher, BranchingDealer):
    pass


def branching(cell: Cell, port: Port) -> None:
    set_backwards(port.backwards)
    play_watched(BranchingDealer(StreamDealer(cell, 0), port))


BRANCHING = GameEntry(branching, (Pointer(Port),), has_keys=True)
