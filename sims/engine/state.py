"""A game in play, as every player and solver sees it. This is compiled into their programs.

Between two picks, a compiled game's whole state is its piles and the top of its frame. A copy is
put back where it came from. A plain game has a stand-in frame, and reaches its states by replay.
"""

from typing import Any

from cardlab.sims.compiler.ir.nodes import FAILED, FINISHED, RESUMING, TOP
from cardlab.sims.compiler.stdlib.primitives import (
    bits_float,
    call_native,
    move_words,
    restart_clock,
    words_at,
)
from cardlab.sims.engine import port as p
from cardlab.sims.engine.streams import blend

# The link: how to call the game, where its state lies, where copies of it go, and its cards.
ENTRY, FRAME, ARGUMENTS, HOST, PORT, FIRST_TOP = range(6)
FIRST_PILE, PILE_WORDS, STORE, STORE_SIZE = range(6, 10)
SEATS, CARDS, COLUMNS, WANTS_WINS, GAME_FAILED, LINK_ADDRESS = range(10, 16)
LIKENESS = 16
LINK_SIZE = LIKENESS + p.MAX_CARDS


class GameFailed(Exception):
    pass


class State:
    def __init__(self, link: Any) -> None:
        self.link, self.port, self.store = link, words_at(link[PORT]), words_at(link[STORE])
        self.registers = words_at(link[FRAME] + 8 * link[FIRST_TOP])
        self.likeness = words_at(link[LINK_ADDRESS] + 8 * LIKENESS)
        self.seats, self.cards = link[SEATS], link[CARDS]
        self.is_over = False

    def _run(self, resuming: int) -> None:
        link = self.link
        self.registers[RESUMING] = resuming
        restart_clock()  # the time limit is the game's, and not its driver's
        status = call_native(link[ENTRY], link[FRAME], link[ARGUMENTS], link[HOST])
        if status == FAILED:
            link[GAME_FAILED] = 1
            raise GameFailed
        self.is_over = status == FINISHED

    def start(self) -> None:
        """A new game, up to the first choice of a seat that the port asks for."""
        self._run(0)

    def apply(self, position: int) -> None:
        self.port[p.PICK] = position
        self._run(1)

    def set_up(self, imagined: int, logs: int, asks: int) -> None:
        self.port[p.IMAGINED], self.port[p.LOGS], self.port[p.ASKS] = imagined, logs, asks

    def save(self, at: int, room: int) -> int:
        """A copy at this place of the store. Returns its size."""
        link = self.link
        piles, rest = self.port[p.PILES] * link[PILE_WORDS], self.registers[TOP] - link[FIRST_TOP]
        if 2 + piles + rest > room:
            raise MemoryError
        self.store[at], self.store[at + 1] = piles, rest
        move_words(link[STORE] + 8 * (at + 2), link[FRAME] + 8 * link[FIRST_PILE], piles)
        move_words(link[STORE] + 8 * (at + 2 + piles), link[FRAME] + 8 * link[FIRST_TOP], rest)
        return 2 + piles + rest

    def digest(self, at: int) -> int:
        """Of a copy. Equal states may differ in words that are no longer used."""
        found = 0
        for n in range(at, at + 2 + self.store[at] + self.store[at + 1]):
            found = blend(found, self.store[n]) ^ self.store[n] >> 63 & 1
        return found

    def restore(self, at: int) -> None:
        """What the game wrote to the port is not restored."""
        link, piles, rest = self.link, self.store[at], self.store[at + 1]
        move_words(link[FRAME] + 8 * link[FIRST_PILE], link[STORE] + 8 * (at + 2), piles)
        move_words(link[FRAME] + 8 * link[FIRST_TOP], link[STORE] + 8 * (at + 2 + piles), rest)
        self.is_over = False

    @property
    def seat(self) -> int:
        return self.port[p.SEAT]

    @property
    def count(self) -> int:
        """Of the options."""
        return self.port[p.COUNT]

    def key(self, position: int) -> int:
        return self.port[p.OPTION_KEYS + position]

    def result(self, seat: int) -> float:
        """What the seat's player wants to be large, when the game is over."""
        if seat >= self.seats:
            return 0.0
        return bits_float(self.port[(p.WINS if self.link[WANTS_WINS] else p.POINTS) + seat])

    def event(self, n: int) -> tuple[int, int, int]:
        """Of those since the last pick."""
        at = p.LOG + 3 * n
        return self.port[at], self.port[at + 1], self.port[at + 2]

    def as_seen(self, head: int, first: int, second: int, seat: int) -> int:
        """The event's key in the seat's observation history, or 0 if the seat sees nothing of it."""
        kind = head & 255
        if not head >> 8 + seat & 1:
            return blend(kind, first) | 1 if kind in (p.ARRIVES, p.LEAVES) else 0
        if p.ARRIVES <= kind <= p.CARD:
            second = self.likeness[second]
        elif kind in (p.SHUFFLE, p.PICKED):
            second = 0
        # The line of a choice is part of an option's identity, for those who see that option.
        head = head if kind in (p.OPTIONS, p.PICKED) else head & 0xFFFFFF
        return blend(blend(head, second), first) | 1
