"""A game in play, as every player and solver sees it. This is compiled into their programs.

Between two picks, a compiled game's whole state is its piles and the top of its frame. A copy is
put back where it came from. A plain game has a stand-in frame, and reaches its states by replay.
"""

from collections.abc import Iterator

from cardlab.sims.compiler.ir.nodes import FAILED, FINISHED, StateHeader
from cardlab.sims.compiler.records import Array, Record, inline, move_words
from cardlab.sims.compiler.stack_maps import StackMaps
from cardlab.sims.compiler.stdlib.primitives import call_native, restart_clock
from cardlab.sims.decks.deck import MAX_CARDS
from cardlab.sims.engine.events import Event
from cardlab.sims.engine.port import Logging, Port

COPY_HEADER = 2  # words: the sizes of the piles and of the rest


class Link(Record):
    """How to call a game, where its state lies, and where copies of it go."""

    entry: int  # the address of the game's code
    port: Port  # which is that code's one argument
    host: int
    frame: Array[int]
    header: StateHeader  # at `first_top` of the frame
    first_top: int
    first_pile: int
    pile_words: int
    maps: StackMaps  # null unless its positions have keys
    store: Array[int]
    store_size: int
    seats: int
    cards: int
    columns: int
    wants_wins: bool
    game_failed: bool
    classes: Array[int] = inline(MAX_CARDS)  # for each card, the first of its equivalence class


PORT_AT = Link.FIELDS["port"].offset


class GameFailed(Exception):
    pass


class State:
    def __init__(self, link: Link) -> None:
        self.link, self.port, self.store = link, link.port, link.store
        self.classes, self.seats, self.cards = link.classes, link.seats, link.cards
        self.is_over = False

    def _run(self, resuming: bool) -> None:
        link = self.link
        link.header.resuming = resuming
        restart_clock()  # The time limit is the game's, and not its driver's.
        status = call_native(link.entry, link.frame.address, link.address + 8 * PORT_AT, link.host)
        if status == FAILED:
            link.game_failed = True
            raise GameFailed
        self.is_over = status == FINISHED

    def start(self) -> None:
        """A new game, up to the first choice of a seat that the port asks for."""
        self._run(False)

    def apply(self, position: int) -> None:
        self.port.pick = position
        self._run(True)

    def set_up(self, imagined: bool, logging: Logging, asks: int) -> None:
        self.port.imagined, self.port.logging, self.port.asks = imagined, logging, asks

    @property
    def copy_size(self) -> int:
        link = self.link
        piles = self.port.pile_count * link.pile_words
        return COPY_HEADER + piles + link.header.top - link.first_top

    def save(self, at: int, room: int) -> int:
        """A copy at this place of the store. Returns its size."""
        link, copy, size = self.link, self.store.starting_at(at), self.copy_size
        if size > room:
            raise MemoryError
        rest = link.header.top - link.first_top
        piles = size - COPY_HEADER - rest
        copy[0], copy[1] = piles, rest
        first_pile = link.frame.starting_at(link.first_pile)
        move_words(copy.starting_at(COPY_HEADER).address, first_pile.address, piles)
        move_words(copy.starting_at(COPY_HEADER + piles).address, link.header.address, rest)
        return size

    def size_of_copy(self, at: int) -> int:
        return COPY_HEADER + self.store[at] + self.store[at + 1]

    def restore(self, at: int) -> None:
        """What the game wrote to the port is not restored."""
        link, copy = self.link, self.store.starting_at(at)
        piles, rest = copy[0], copy[1]
        first_pile = link.frame.starting_at(link.first_pile)
        move_words(first_pile.address, copy.starting_at(COPY_HEADER).address, piles)
        move_words(link.header.address, copy.starting_at(COPY_HEADER + piles).address, rest)
        self.is_over = False

    @property
    def seat(self) -> int:
        return self.port.seat

    @property
    def count(self) -> int:
        """Of the options."""
        return self.port.count

    def key(self, position: int) -> int:
        return self.port.options[position].key

    def result(self, seat: int) -> float:
        """What the seat's player wants to be large, when the game is over."""
        if seat >= self.seats:
            return 0.0
        return self.port.wins[seat] if self.link.wants_wins else self.port.points[seat]

    def events(self) -> Iterator[Event]:
        """Those since the last pick. The next pick writes over them."""
        events = self.port.events
        for n in range(self.port.event_count):
            yield events[n]
