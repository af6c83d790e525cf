"""The dealer of a game that players see: it writes what happens to the port, and waits for picks.

Python runs this, and the compiler compiles it with the game. In an imagined game a shuffled pile
holds tokens, which are settled only when a seat or the rules look. So a copy of such a game can be
given another future, without a change to anything that the rules have worked out.
"""

from typing import Any

from cardlab.sims.compiler.stdlib.primitives import (
    float_bits,
    is_users_object,
    number_of,
    outlined,
    restart_clock,
    suspend,
)
from cardlab.sims.engine import port as p
from cardlab.sims.engine.dealers import StreamDealer
from cardlab.sims.engine.leaves import DEPTH, KEY_BITS, identity_of, leaves_of
from cardlab.sims.engine.streams import aside, blend
from cardlab.sims.engine.trial import play_rules, row_of, team_score, win_share
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card, index_of
from cardlab.sims.kit.dealer import Dealer
from cardlab.sims.kit.pile import EVERYONE, Pile
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.determinism import users_place

TOO_LONG = f"players follow at most {p.MAX_EVENTS:,} dice, picks and moves of cards in one game"


def users_line() -> int:
    return users_place()[1]


class WatchingDealer(Dealer):
    """`real` has the trial's own chance."""

    def __init__(self, real: StreamDealer, port: Any) -> None:
        self.cell, self.real, self.port = real.cell, real, port
        self.piles: list[Pile] = []
        self.slots = self.known = self.hidden = self.luck = 0
        self.last_first = self.last_unsettled = 0  # of the latest shuffle that left tokens
        self.wake()

    def wake(self) -> None:
        port = self.port
        self.imagined, self.logs, self.asks = port[p.IMAGINED], port[p.LOGS], port[p.ASKS]
        self.key, self.counter, self.tapes = port[p.KEY], port[p.COUNTER], port[p.TAPES]
        self.events, self.choices = 0, 0
        restart_clock()

    def wait(self) -> None:
        suspend()

    def report(self, table: Table, with_scores: bool) -> None:
        port = self.port
        port[p.EVENTS], port[p.COUNTER], port[p.PILES] = self.events, self.counter, len(self.piles)
        port[p.SLOTS_USED], port[p.HIDDEN_USED] = self.slots, self.hidden
        if with_scores:
            self._report_scores(table)

    @outlined
    def _report_scores(self, table: Table) -> None:
        port = self.port
        for seat in range(len(table._scores)):
            port[p.SCORES + seat] = float_bits(table._scores[seat] + 0.0)
            port[p.POINTS + seat] = float_bits(team_score(table, seat) + 0.0)
            port[p.WINS + seat] = float_bits(win_share(table, seat))

    def log(self, kind: int, seats: int, actor: int, first: int, second: int) -> None:
        if self.events == p.MAX_EVENTS:
            if self.logs != p.THE_DEAL:
                raise Mistake(TOO_LONG)
            return
        at = p.LOG + 3 * self.events
        self.port[at] = kind | seats << 8 | actor << 16 | users_line() << 24
        self.port[at + 1], self.port[at + 2] = first, second
        self.events += 1

    def log_leaves(self, kind: int, seats: int, thing: Any, path: int) -> None:
        for tag, where, value in leaves_of(thing, path, DEPTH, kind == p.VALUE):
            if kind == p.VALUE and tag == p.A_CARD:
                self.log(p.CARD, seats, 0, -1, value)
            else:
                self.log(kind, seats, tag, where, value)

    # Chance

    def random(self) -> int:
        """32 bits of the player's own stream: the trial's would tell the future."""
        self.counter += 1
        return aside(self.key, self.counter)

    def card(self, index: int) -> Card:
        raise NotImplementedError

    def count_cards(self) -> int:
        deck, count = self.cell.deck, self.real.count_cards()
        if deck.jokers and 0 < deck.joker_probability < 1:
            has = count > deck.plain_size
            has = self._happens(deck.joker_probability, EVERYONE) if self.imagined else has
            self._thrown(~float_bits(deck.joker_probability + 0.0), int(has), EVERYONE)
            return deck.plain_size + deck.jokers * has
        return count

    def count_jokers(self, cards: int) -> int:
        return self.real.count_jokers(cards)

    def fill(self, stock: Pile, size: int) -> None:
        if self.imagined:
            self.lay_out(stock, 0, size)
            self.imagine_shuffle(stock)
        else:
            self.real.fill(stock, size)
            self._shuffled(stock, -1)

    def shuffle(self, pile: Pile) -> None:
        self.luck += 1
        if self.imagined:
            self.imagine_shuffle(pile)
        else:
            self.real.shuffle(pile)
            self._shuffled(pile, -1)

    def _shuffled(self, pile: Pile, first: int) -> None:
        if self.logs > p.PICKS and len(pile) > 1:
            self.log(p.SHUFFLE, EVERYONE, 0, pile._number << 12 | len(pile), first)

    def imagine_shuffle(self, pile: Pile) -> None:
        port, cards, first, size = self.port, pile._cards, self.slots, len(pile)
        end, firsts = first + size, self.tapes + p.FIRSTS
        taped = size > 1 and end <= port[p.SLOTS] and port[firsts + end - 1] == first
        if taped and (end == port[p.SLOTS] or port[firsts + end] != first):
            self._write_source(pile)
            for position in range(size):
                cards[position] = self.card(p.FIRST_TOKEN + first + position)
            self.slots, self.last_first, self.last_unsettled = end, first, size
            self._shuffled(pile, first)
            return
        for last in range(size - 1, 0, -1):
            other = self.random() * (last + 1) >> 32
            cards[last], cards[other] = cards[other], cards[last]
        self._shuffled(pile, -1)

    def _write_source(self, pile: Pile) -> None:
        """In the deck's order, so that it owes nothing to the pile's. Where the pile has all the
        tokens of the latest shuffle, it has their cards, whichever is which."""
        port, at, latest = (
            self.port,
            self.tapes + p.SOURCE + self.slots,
            p.FIRST_TOKEN + self.last_first,
        )
        has_all = sum(index_of(card) >= latest for card in pile._cards) == self.last_unsettled
        lowest, highest = p.FIRST_TOKEN, -1
        for card in pile._cards:
            index = index_of(card)
            index = self._in_slot(index - p.FIRST_TOKEN) if has_all and index >= latest else index
            if index >= p.FIRST_TOKEN:
                port[at] = index
                at += 1
            else:
                port[p.COPIES + index] += 1
                lowest, highest = min(lowest, index), max(highest, index)
        for index in range(lowest, highest + 1):
            for _ in range(port[p.COPIES + index]):
                port[at] = index
                at += 1
            port[p.COPIES + index] = 0

    def _in_slot(self, slot: int) -> int:
        return self.port[self.tapes + p.SOURCE + self.port[self.tapes + p.ORDER + slot]]

    def look(self, pile: Pile, position: int) -> Card:
        if index_of(card := pile._cards[position]) >= p.FIRST_TOKEN:
            pile._cards[position] = card = self.card(self._settled(index_of(card)))
        return card

    @outlined
    def _settled(self, index: int) -> int:
        while index >= p.FIRST_TOKEN:
            slot = index - p.FIRST_TOKEN
            self.last_unsettled -= slot >= self.last_first
            index = self._in_slot(slot)
            if self.logs:
                self.log(p.SETTLED, 0, 0, slot, index)
        return index

    def settle(self, pile: Pile) -> None:
        for position in range(0 if pile._seats else len(pile)):
            self.look(pile, position)

    def _imagined_die(self, seats: int) -> tuple[bool, int]:
        """Whether the seat that imagines it knows its result. Then that, and else 32 random bits."""
        port = self.port
        if seats >> port[p.ME] & 1 and self.known < port[p.KNOWN_DICE]:
            self.known += 1
            return True, port[self.tapes + p.KNOWN + self.known - 1]
        self.hidden += 1
        if self.hidden <= port[p.HIDDEN_DICE]:
            return False, port[self.tapes + p.HIDDEN + self.hidden - 1]
        return False, self.random()

    def _thrown(self, sides: int, result: int, seats: int) -> int:
        self.luck += 1
        if self.logs:
            self.log(p.DIE, seats, 0, sides, result)
        return result

    def _imagined_below(self, n: int, seats: int) -> int:
        is_known, number = self._imagined_die(seats)
        return min(number, n - 1) if is_known else number * n >> 32

    def _happens(self, probability: float, seats: int) -> bool:
        is_known, number = self._imagined_die(seats)
        if is_known and 0 < probability < 1:
            return number == 1
        return number < probability * 2**32

    def coin(self, seats: int) -> bool:
        result = self._imagined_below(2, seats) if self.imagined else int(self.real.coin(seats))
        return self._thrown(2, result, seats) == 1

    def below(self, n: int, seats: int) -> int:
        result = self._imagined_below(n, seats) if self.imagined else self.real.below(n, seats)
        return self._thrown(n, result, seats)

    def chance(self, probability: float, seats: int) -> bool:
        happens = (
            self._happens(probability, seats)
            if self.imagined
            else self.real.chance(probability, seats)
        )
        return self._thrown(~float_bits(probability + 0.0), int(happens), seats) == 1

    def draws(self) -> int:
        return self.luck

    # Sight

    def made(self, pile: Pile) -> None:
        pile._line = users_line()
        self.piles.append(pile)

    def arrived(self, pile: Pile, position: int) -> None:
        if pile._seats:
            card = self.look(pile, position)
            if self.logs > p.PICKS:
                self.log(p.ARRIVES, pile._seats, 0, pile._number, index_of(card))

    def left(self, pile: Pile, card: Card) -> None:
        if self.logs > p.PICKS and pile._seats:
            self.log(p.LEAVES, pile._seats, 0, pile._number, index_of(card))

    def exposed(self, pile: Pile, before: int) -> None:
        for position in range(len(pile) if pile._seats else 0):
            card = self.look(pile, position)
            if self.logs > p.PICKS:
                self.log(p.CARD, pile._seats, 0, pile._number, index_of(card))

    def shown(self, thing: Any, seats: int) -> None:
        if self.logs:
            self.log_leaves(p.VALUE, seats, thing, users_line())

    def listens(self) -> bool:
        return bool(self.logs)

    def told(self, question: str, facts: Any) -> None:
        if self.logs:
            for name, value in facts:
                self.log_leaves(p.FACT, 0, value, number_of(name) & KEY_BITS)

    # Picks

    def follows(self, seat: int, rule: str) -> bool:
        return self.port[p.RULES + seat] == number_of(rule)

    def decide(self, table: Table, seat: int, options: Any, secret: bool, advised: int) -> int:
        port, count, position = self.port, len(options), p.BY_ITSELF
        self.luck += 1
        self.choices += 1
        if self.logs:
            self._offer(table, seat, options, secret)
        asked = self.asks >> seat & 1 and (count > 1 or self.asks & p.EVEN_ONE_OPTION)
        if asked or (self.imagined and self.choices > p.MAX_PLAYOUT):
            port[p.SEAT], port[p.COUNT], port[p.ADVISED] = seat, count, advised
            port[p.SECRET], port[p.PLACE] = int(secret), users_line()
            if port[p.VIEWS]:
                self._write_view(seat, options)
            self.report(table, port[p.VIEWS] or not asked)
            self.wait()
            self.wake()
            position = port[p.PICK]
        if position == p.FROM_THE_TAPE:
            position = self._thrown(count, self._imagined_below(count, 0), 0)
        elif position < 0 and advised >= 0:
            position = advised
        elif position < 0 and self.imagined:
            position = self.random() * count >> 32
        elif position < 0:  # a player that is asked takes nothing from the trial's stream
            position = 0 if self.asks >> seat & 1 else self.real.below(count, 0)
        if self.logs:
            key, card = self._identity(options, position)
            self.log(p.PICKED, 1 << seat if secret else EVERYONE, seat, key, card)
        return position

    def _identity(self, options: Any, position: int) -> tuple[int, int]:
        """Objects with equal fields are still different options."""
        key, card = identity_of(option := options[position], self.cell.likeness)
        if is_users_object(option):
            likeness = self.cell.likeness
            key += sum(identity_of(options[n], likeness)[0] == key for n in range(position))
        return key, card

    def _offer(self, table: Table, seat: int, options: Any, secret: bool) -> None:
        if len(options) > p.MAX_OPTIONS:
            raise Mistake(
                f"players choose among at most {p.MAX_OPTIONS:,} options. Split the choice"
            )
        now = listed = 0
        for pile in self.piles:
            now = now * 1031 + len(pile) & KEY_BITS
        for score in table._scores:
            now = blend(now, float_bits(score + 0.0))
        self.log(p.CHOICE, EVERYONE, seat, int(secret), now)
        for position in range(len(options)):
            key, card = self._identity(options, position)
            self.port[p.OPTION_KEYS + position], self.port[p.OPTION_CARDS + position] = key, card
            listed = listed * 1031 + key & KEY_BITS
        if self.logs > p.PICKS and not (isinstance(options, Pile) and options._seats >> seat & 1):
            self._reveal_options(seat, len(options))
        self.log(p.OPTIONS, 1 << seat, seat, listed, len(options))

    @outlined
    def _reveal_options(self, seat: int, count: int) -> None:
        """To be offered a card is to see it. Those in the seat's own piles need no event."""
        self._mark_own_cards(seat, 1)
        for position in range(count):
            card = self.port[p.OPTION_CARDS + position]
            if card >= 0 and not self.port[p.COPIES + card]:
                self.log(p.CARD, 1 << seat, 1, -1, card)
        self._mark_own_cards(seat, 0)

    def _mark_own_cards(self, seat: int, mark: int) -> None:
        for pile in self.piles:
            if pile._seats >> seat & 1 and pile._seats != EVERYONE:
                for card in pile._cards:
                    self.port[p.COPIES + index_of(card)] = mark

    def _write_view(self, seat: int, options: Any) -> None:
        port, at = self.port, p.VIEW
        for pile in self.piles:
            port[at], port[at + 1] = pile._line, pile._owner
            port[at + 2], port[at + 3] = pile._seats, len(pile)
            at += 4
            for position in range(len(pile) if pile._seats >> seat & 1 else 0):
                port[at] = index_of(pile._cards[position])
                at += 1
        for position in range(len(options)):
            start, at = at, at + 1
            for tag, path, value in leaves_of(options[position], 0, DEPTH, False):
                if at + 4 + len(options) < p.LOG:
                    port[at], port[at + 1], port[at + 2] = tag, path, value
                    at += 3
            port[start] = (at - start) // 3


def play_watched(dealer: WatchingDealer, notes: bool = False) -> Table:
    table, port = Table(dealer.cell, dealer, notes), dealer.port
    if not dealer.imagined:
        port[p.TRIAL_KEY] = dealer.real.stream.key & KEY_BITS
    out = play_rules(table)
    if not dealer.imagined:
        for column, value in enumerate(row_of(table, out, dealer.cell.reported)):
            port[p.ROW + column] = value
    dealer.report(table, True)
    return table
