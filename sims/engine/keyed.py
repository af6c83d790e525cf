"""Positions that can be known again, by a key that covers all that can change the rest of the game.

The compiler's stack maps cover the game's variables. This dealer adds the piles and the table. It
leaves out the cards of a pile, or all but the top one, until the rules are seen to look there.
Then it says that the older keys are void, and its driver begins again. So a walk that ends has
merged no two positions by leaving out something that the rules read.
"""

from cardlab.sims.compiler.records import float_bits
from cardlab.sims.compiler.stack_maps import StateKeys
from cardlab.sims.compiler.stdlib.primitives import number_of, outlined
from cardlab.sims.engine.port import FIRST_TOKEN, Reach
from cardlab.sims.engine.state import State
from cardlab.sims.engine.streams import blend
from cardlab.sims.engine.watching import WatchingDealer
from cardlab.sims.kit.card import Card, index_of
from cardlab.sims.kit.outcomes import ENDLESS
from cardlab.sims.kit.pile import Pile
from cardlab.sims.kit.table import Table

# Fields that the stack maps leave out: the dealer's own counts, and what `table_key` sees to.
LEFT_OUT: dict[type, list[str]] = {
    WatchingDealer: "piles slots known hidden luck last_first last_unsettled imagined asks logs "
    "logs_cards key counter record events choices".split(),
    Table: "_scores _steps _looks _saved _saved_draws".split(),
}


class KeyedDealer(WatchingDealer):
    def _reaches(self, pile: Pile, reach: Reach) -> None:
        relevance = self.port.relevance
        if number_of(relevance.piles[pile._number]) < number_of(reach):
            relevance.piles[pile._number], relevance.has_grown = reach, True

    def look(self, pile: Pile, position: int) -> Card:
        self._reaches(pile, Reach.ALL_OF_IT if position else Reach.THE_TOP)
        return self._card_at(pile, position)

    def arrived(self, pile: Pile, position: int) -> None:
        if pile._seats and index_of(pile._cards[position]) >= FIRST_TOKEN:
            self._reaches(pile, Reach.ALL_OF_IT)  # The game may wait before all have arrived.
        WatchingDealer.arrived(self, pile, position)

    def left(self, pile: Pile, card: Card) -> None:
        self._reaches(pile, Reach.ALL_OF_IT)
        WatchingDealer.left(self, pile, card)

    def settle(self, pile: Pile) -> None:
        self._reaches(pile, Reach.ALL_OF_IT)
        WatchingDealer.settle(self, pile)

    def shuffle(self, pile: Pile) -> None:
        self._reaches(pile, Reach.ALL_OF_IT)
        WatchingDealer.shuffle(self, pile)

    def turned_over(self, pile: Pile) -> None:
        self._reaches(pile, Reach.ALL_OF_IT)

    def report(self, table: Table, with_scores: bool) -> None:
        WatchingDealer.report(self, table, True)
        self.port.teams, self.port.table_key = table._teams, self._table_key(table)

    def ended(self, table: Table) -> None:
        relevance = self.port.relevance
        if table._status == ENDLESS and not relevance.looks:
            relevance.looks = relevance.has_grown = True
        self.report(table, True)

    @outlined
    def _table_key(self, table: Table) -> int:
        relevance, key = self.port.relevance, 0
        for pile in self.piles:
            key = blend(blend(key, pile._limit), (len(pile) * 16 + pile._owner) * 256 + pile._seats)
            reach = relevance.piles[pile._number]
            if reach is Reach.ALL_OF_IT:
                for card in pile._cards:
                    key = blend(key, index_of(card))
            elif reach is Reach.THE_TOP and pile:
                key = blend(key, index_of(pile._cards[0]))
        if relevance.steps:
            key = blend(key, table._steps)
        if relevance.looks:
            key = blend(key, table._looks)
        if relevance.scores or relevance.lead:
            for points in table._scores:
                counted = points - (0.0 if relevance.scores else table._scores[0])
                key = blend(blend(key, counted < 0), float_bits(counted + 0.0))
        return key


class PositionKeys:
    """For a driver. Without stack maps, as in plain Python, no two positions have one key."""

    def __init__(self, state: State) -> None:
        self.state, self.serial = state, 0
        self.keys = StateKeys(state.link.maps, state.link.frame, state.link.first_top)
        self.merges = state.link.maps.address != 0

    def key(self) -> int:
        """Of the game that waits."""
        if self.merges:
            return self.keys.key_of(self.state.link.header.top, self.state.port.table_key)
        self.serial += 1
        return blend(0, self.serial)

    def are_void(self) -> bool:
        """Whether the keys since this was last asked have left out something that matters."""
        relevance = self.state.port.relevance
        has_grown, relevance.has_grown = relevance.has_grown, False
        return has_grown and self.merges
