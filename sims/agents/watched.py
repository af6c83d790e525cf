"""A table that notes who sees what. It plays the real game, or replays it in a world and plays on."""

from collections.abc import Sequence
from enum import Enum
from typing import Any

from cardlab.sims.compiler.stdlib.primitives import in_python, number_of
from cardlab.sims.engine.streams import blend
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS, Pile
from cardlab.sims.kit.table import Table, index_of

REAL, REPLAY, IN_TREE, PLAYOUT = range(4)
SHUFFLE, DIE, PICK, CHOICE, SECRET = range(5)
SEARCHED = 1 << MAX_SEATS  # among a round's seats: the decision that is being searched
MAX_EVENTS = 5000  # of one playout, after which it is cut off


def key_of(thing: Any) -> int:
    """Equal for equal options."""
    if isinstance(thing, Card):
        return blend(-1, index_of(thing))
    if isinstance(thing, tuple | list | Pile):
        key = blend(-2, len(thing))
        for part in thing:
            key = blend(key, key_of(part))
        return key
    if isinstance(thing, int):
        return blend(-3, int(thing))
    if isinstance(thing, str | float | Enum | None):
        return blend(-4, number_of(thing))
    raise Mistake(f"an option is a card, a number, a word or a tuple of these, and not {thing!r}")


class WatchedTable(Table):
    """`search` is told of each decision, and has the record and the tree."""

    WATCHED = True

    def __init__(self, search: Any, mode: int) -> None:
        if in_python():
            Table.__init__(self, search.cell, search.trial, search.given)
            self._by_index = {card._index: card for card in self._pack}
        else:
            Table.__init__(self, search.cell, search.trial)
        self._search, self._record, self._mode = search, search.record, mode
        self._public, self._private = 0, [0] * MAX_SEATS
        self._events = self._shuffles = self._hidden = self._scripted = self._luck = 0
        self._round = 0  # the seats that have picked in secret since anything was shown to all

    def _key(self, thing: Any) -> int:
        """In the tree, cards that the game cannot tell apart lead to the same node."""
        if isinstance(thing, Card) and self._mode == IN_TREE:
            return blend(-1, self._cell.likeness[index_of(thing)])
        return key_of(thing)

    def _card_with(self, index: int) -> Card:
        return self._by_index[index] if in_python() else self._card(index)

    # Sight

    def _read(self, card: Card) -> Card:
        if self._mode == REAL:
            self._record.touch(index_of(card))
        return card

    def _moved(self, pile: Pile, card: Card, arrives: bool) -> None:
        """All see that a hand grows or shrinks."""
        if in_python():
            Table._moved(self, pile, card, arrives)
        if self._mode == REAL:
            self._record.held[index_of(card)] = not arrives
            if not arrives:
                self._record.touch(index_of(card))
        if pile._seats and self._mode != PLAYOUT:
            self._public = blend(self._public, 2 * pile._number + arrives)
            self._show(card, pile._seats, True)

    def _show(self, thing: Any, seats: int, in_a_pile: bool = False) -> None:
        if self._mode != PLAYOUT:
            self._tell(self._key(thing), seats)
            if self._mode == REAL:
                self._note_cards(thing, seats, in_a_pile)

    def _tell(self, key: int, seats: int) -> None:
        if seats == EVERYONE:
            self._public, self._round = blend(self._public, key), 0
            return
        while seats:
            seat = (seats & -seats).bit_length() - 1
            self._private[seat] = blend(self._private[seat], key)
            seats &= seats - 1

    def _note_cards(self, thing: Any, seats: int, in_a_pile: bool) -> None:
        if isinstance(thing, Card):
            self._search.diary.card_seen(index_of(thing), seats, self._events - self._shuffles)
            if seats >> self._record.seat & 1:
                self._record.see(index_of(thing), seats == EVERYONE, in_a_pile)
        elif isinstance(thing, tuple | list | Pile):
            for part in thing:
                self._note_cards(part, seats, in_a_pile or isinstance(thing, Pile))

    def _event(self, kind: int, about: int) -> int:
        """In a replay, all that the seat has seen until now must be as it was."""
        self._events += 1
        self._luck += 1
        if kind == DIE:
            self._round = 0
        if self._mode >= IN_TREE:
            if self._events > len(self._record.trail) + MAX_EVENTS:
                self._search.cut_off()
            return -1
        record, event = self._record, self._events - 1
        mark = blend(blend(self._public, self._private[record.seat]), about * 8 + kind)
        if self._mode == REAL:
            record.trail.append(mark)
            record.values.append(0)
            record.forced.append(-1)
        elif record.trail[event] != mark:
            self._search.stop()
        return event

    def _draws(self) -> int:
        return self._luck

    # Chance

    def _fill(self, stock: Pile) -> None:
        if self._mode == REAL:
            self._event(SHUFFLE, self._size)
            Table._fill(self, stock)
            self._write_down(stock)
            return
        for index in range(self._size):
            stock._cards.append(self._card(index))
        self._shuffle(stock)

    def _shuffle(self, pile: Pile) -> None:
        self._event(SHUFFLE, len(pile))
        if self._mode == REAL:
            Table._shuffle(self, pile)
            self._write_down(pile)
        elif self._mode == REPLAY:
            self._as_in_the_world(pile)
        else:
            for last in range(len(pile) - 1, 0, -1):
                other = self._record.random(last + 1)
                pile._cards[last], pile._cards[other] = pile._cards[other], pile._cards[last]

    def _write_down(self, pile: Pile) -> None:
        record = self._record
        self._shuffles += 1
        for card in pile._cards:
            record.shuffled(index_of(card))
        record.starts.append(len(record.truth))

    def _as_in_the_world(self, pile: Pile) -> None:
        """In another world other cards may come to a reshuffle. They take the absent ones' places."""
        record, start = self._record, self._record.starts[self._shuffles]
        self._shuffles += 1
        if len(pile) == self._size:
            for position in range(len(pile)):
                pile._cards[position] = self._card_with(record.world[start + position])
            return
        true, here = record.truth[start : start + len(pile)], [index_of(c) for c in pile._cards]
        strangers = [card for card in here if card not in true]
        absent = [card for card in true if card not in here]
        for position in range(len(pile)):
            card = record.world[start + position]
            card = strangers[absent.index(card)] if card in absent else card
            pile._cards[position] = self._card_with(card)

    def _die(self, sides: int, thrown: Any) -> int:
        """`thrown` gives the real result."""
        event = self._event(DIE, sides)
        if self._mode == REAL:
            self._record.values[event] = int(thrown())
        value = self._record.values[event] if event >= 0 else self._record.random(sides)
        self._public = blend(self._public, value)
        return value

    def _coin(self) -> bool:
        return self._die(2, lambda: Table._coin(self)) == 1

    def _below(self, n: int) -> int:
        return self._die(n, lambda: Table._below(self, n))

    def _chance(self, probability: float) -> bool:
        if self._mode < IN_TREE:
            return self._die(0, lambda: Table._chance(self, probability)) == 1
        self._event(DIE, 0)
        happens = self._record.random(1 << 30) < probability * (1 << 30)
        self._public = blend(self._public, int(happens))
        return happens

    def _any_of(self, pile: Pile) -> int:
        """Nobody sees from where the card is taken."""
        event = self._event(PICK, 0)
        if event < 0:
            return self._record.random(len(pile))
        if self._mode == REPLAY:
            return self._hidden_pick(event, pile)
        stacked = in_python() and pile is self._stock and self._given
        return self._hide(event, 0 if stacked else Table._below(self, len(pile)), pile)

    def _hide(self, event: int, position: int, options: Any) -> int:
        self._record.values[event] = position
        self._record.hidden.append(event)
        self._note_pick(options[position], event)
        return position

    def _note_pick(self, pick: Any, event: int) -> None:
        if isinstance(pick, Card):
            self._record.picked(index_of(pick), event)

    def _hidden_pick(self, event: int, options: Any) -> int:
        record = self._record
        self._hidden += 1
        if record.forced[event] >= 0:
            return self._position_of(blend(-1, record.forced[event]), options)
        return record.picks[self._hidden - 1] % len(options)

    def _position_of(self, key: int, options: Any) -> int:
        for position, option in enumerate(options):
            if key_of(option) == key:
                return position
        return self._search.stop()

    # Choices

    def _takes_advice(self) -> bool:
        return self._mode == REAL

    def _decide(self, seat: int, options: Any, secret: bool, advised: int) -> int:
        event, record = self._event(SECRET if secret else CHOICE, seat), self._record
        if self._mode == PLAYOUT:
            return record.random(len(options))
        if self._round >> seat & 1:
            self._round = 0
        seen = 0
        if self._mode == IN_TREE or seat == record.seat:
            for option in options:
                seen = blend(seen, self._key(option))
            self._tell(seen, 1 << seat)
        hidden = secret and seat != record.seat
        if self._mode == REAL:
            record.unanswered = self._round.bit_count()
            position = self._real_pick(seat, options, seen, advised)
            if hidden:
                self._hide(event, position, options)
            else:
                record.values[event] = key_of(options[position])
        elif self._round & SEARCHED:
            # Earlier picks of this round are guessed at random. So are later ones, or the seats of
            # a game with simultaneous choices would not be played alike.
            position = record.random(len(options))
        elif self._mode == IN_TREE or event + 1 == len(record.trail):
            self._round |= SEARCHED if self._mode == REPLAY else 0
            position = self._search.explore(self, seat, len(options), seen)
        elif hidden:
            position = self._hidden_pick(event, options)
        else:
            position = self._position_of(record.values[event], options)
        self._round |= 1 << seat
        self._show(options[position], 1 << seat if secret else EVERYONE)
        return position

    def _real_pick(self, seat: int, options: Sequence[Any], seen: int, advised: int) -> int:
        search, bots = self._search, self._cell.bots
        self._note_cards(options, 1 << seat, False)
        if in_python() and search.audited == self._events:
            search.pause(seat, len(options), seen)
        if advised >= 0:
            return advised
        if not bots.scripted[seat]:
            return Table._below(self, len(options))
        if len(options) == 1:
            return 0
        if self._scripted == len(search.script):
            search.pause(seat, len(options), seen)
        self._scripted += 1
        return search.script[self._scripted - 1]
