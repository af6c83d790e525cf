"""The dealer of a game that players see: it writes what happens to the port, and waits for picks.

Python runs this, and the compiler compiles it with the game. In an imagined game a shuffled pile
holds tokens, which are settled only when a seat or the rules look. So a copy of such a game can be
given another future, without a change to anything that the rules have worked out.
"""

from cardlab.sims.compiler.records import float_bits
from cardlab.sims.compiler.stdlib.primitives import (
    is_users_object,
    number_of,
    only_reported,
    outlined,
    restart_clock,
    suspend,
)
from cardlab.sims.engine import port as p
from cardlab.sims.engine.atoms import DEPTH, KEY_BITS, NO_CARD, AtomKind, atoms_of, identity_of
from cardlab.sims.engine.dealers import StreamDealer
from cardlab.sims.engine.events import NO_PILE, NO_SLOT, PICKED_SO_FAR, Event, EventKind
from cardlab.sims.engine.port import FIRST_TOKEN, Logging, Port
from cardlab.sims.engine.streams import aside, blend
from cardlab.sims.engine.trial import play_rules, row_of, team_score, win_share
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card, index_of
from cardlab.sims.kit.dealer import NO_ADVICE, Dealer, Options
from cardlab.sims.kit.pile import EVERYONE, Pile
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.determinism import users_place

TOO_LONG = f"players follow at most {p.MAX_EVENTS:,} dice, picks and moves of cards in one game"


def users_line() -> int:
    return users_place()[1]


class WatchingDealer(Dealer):
    """`real` has the trial's own chance."""

    cell: Cell

    def __init__(self, real: StreamDealer, port: Port) -> None:
        self.cell, self.real, self.port = real.cell, real, port
        self.piles: list[Pile] = []
        self.slots = self.known = self.hidden = self.luck = self.option_facts = 0
        self.last_first = self.last_unsettled = 0  # of the latest shuffle that left tokens
        self.wake()

    def wake(self) -> None:
        port = self.port
        self.imagined, self.asks, logging = port.imagined, port.asks, port.logging
        self.logs = logging is not Logging.NOTHING
        self.logs_cards = self.logs and logging is not Logging.PICKS
        self.key, self.counter, self.record = port.key, port.counter, port.chance[port.me]
        self.events, self.choices = 0, 0
        restart_clock()

    def wait(self) -> None:
        suspend()

    def report(self, table: Table, with_scores: bool) -> None:
        port = self.port
        port.event_count, port.counter, port.pile_count = self.events, self.counter, len(self.piles)
        port.slots_used, port.hidden_used = self.slots, self.hidden
        if with_scores:
            self._report_scores(table)

    @outlined
    def _report_scores(self, table: Table) -> None:
        port = self.port
        for seat in range(len(table._scores)):
            port.scores[seat] = table._scores[seat] + 0.0
            port.points[seat] = team_score(table, seat) + 0.0
            port.wins[seat] = win_share(table, seat)

    def _line(self) -> int:
        return 0 if self.port.hides_lines else users_line()

    def log(self, kind: EventKind, seats: int) -> Event:
        """A new event, whose other fields the caller fills in. Past the limit it is a spare one."""
        event = self.port.events[self.events]
        if self.events < p.MAX_EVENTS:
            self.events += 1
        elif self.port.logging is not Logging.THE_DEAL:
            raise Mistake(TOO_LONG)
        event.kind, event.seats, event.line, event.card = kind, seats, self._line(), NO_CARD
        return event

    def _log_card(self, kind: EventKind, seats: int, pile: int, card: int) -> None:
        event = self.log(kind, seats)
        event.pile, event.card = pile, card

    def _log_atoms(self, kind: EventKind, seats: int, thing: object, root: int) -> None:
        for atom, path, value in atoms_of(thing, root, DEPTH, kind is EventKind.VALUE):
            if kind is EventKind.VALUE and atom is AtomKind.CARD:
                self._log_card(EventKind.SHOWN, seats, NO_PILE, value)
            else:
                event = self.log(kind, seats)
                event.atom, event.key, event.value = atom, path, value

    # Shuffles

    def random(self) -> int:
        """32 bits of the player's own stream: the trial's would tell the future."""
        self.counter += 1
        return aside(self.key, self.counter)

    def card(self, index: int) -> Card:
        raise NotImplementedError

    def count_cards(self) -> int:
        deck, count = self.cell.deck, self.real.count_cards()
        if deck.jokers and 0 < deck.joker_probability < 1:
            has_jokers = count > deck.plain_size
            if self.imagined:
                has_jokers = self._happens(deck.joker_probability, EVERYONE)
            self._happened(has_jokers, deck.joker_probability, EVERYONE)
            return deck.plain_size + (deck.jokers if has_jokers else 0)
        return count

    def count_jokers(self, cards: int) -> int:
        return self.real.count_jokers(cards)

    def fill(self, stock: Pile, size: int) -> None:
        if self.imagined:
            self.lay_out(stock, 0, size)
            self.imagine_shuffle(stock)
        else:
            self.real.fill(stock, size)
            self._shuffled(stock, NO_SLOT)

    def shuffle(self, pile: Pile) -> None:
        self.luck += 1
        if self.imagined:
            self.imagine_shuffle(pile)
        else:
            self.real.shuffle(pile)
            self._shuffled(pile, NO_SLOT)

    def _shuffled(self, pile: Pile, first: int) -> None:
        if self.logs_cards and len(pile) > 1:
            event = self.log(EventKind.SHUFFLE, EVERYONE)
            event.pile, event.size, event.slot = pile._number, len(pile), first

    def _is_recorded(self, first: int, end: int) -> bool:
        """Whether the record of chance has a shuffle with just these slots."""
        slots, recorded = self.record.slots, self.port.slots
        if end - first < 2 or end > recorded or slots[end - 1].first != first:
            return False
        return end == recorded or slots[end].first != first

    def imagine_shuffle(self, pile: Pile) -> None:
        cards, first, size = pile._cards, self.slots, len(pile)
        if self._is_recorded(first, first + size):
            self._write_source(pile)
            for position in range(size):
                cards[position] = self.card(FIRST_TOKEN + first + position)
            self.slots, self.last_first, self.last_unsettled = first + size, first, size
            self._shuffled(pile, first)
            return
        for last in range(size - 1, 0, -1):
            other = (self.random() * (last + 1)) >> 32
            cards[last], cards[other] = cards[other], cards[last]
        self._shuffled(pile, NO_SLOT)

    def _write_source(self, pile: Pile) -> None:
        """In the deck's order, so that it owes nothing to the pile's. Where the pile has all the
        tokens of the latest shuffle, it has their cards, whichever is which."""
        copies, slots, slot = self.port.copies, self.record.slots, self.slots
        latest = FIRST_TOKEN + self.last_first
        has_all = sum(index_of(card) >= latest for card in pile._cards) == self.last_unsettled
        lowest, highest = FIRST_TOKEN, -1
        for card in pile._cards:
            index = index_of(card)
            if has_all and index >= latest:
                index = self._in_slot(index - FIRST_TOKEN)
            if index >= FIRST_TOKEN:
                slots[slot].source = index
                slot += 1
            else:
                copies[index] += 1
                lowest, highest = min(lowest, index), max(highest, index)
        for index in range(lowest, highest + 1):
            for _ in range(copies[index]):
                slots[slot].source = index
                slot += 1
            copies[index] = 0

    def _in_slot(self, slot: int) -> int:
        slots = self.record.slots
        return slots[slots[slot].order].source

    def look(self, pile: Pile, position: int) -> Card:
        return self._card_at(pile, position)

    def _card_at(self, pile: Pile, position: int) -> Card:
        if index_of(card := pile._cards[position]) >= FIRST_TOKEN:
            pile._cards[position] = card = self.card(self._settled(index_of(card)))
        return card

    @outlined
    def _settled(self, index: int) -> int:
        while index >= FIRST_TOKEN:
            slot = index - FIRST_TOKEN
            if slot >= self.last_first:
                self.last_unsettled -= 1
            index = self._in_slot(slot)
            if self.logs:
                event = self.log(EventKind.SETTLED, 0)
                event.slot, event.card = slot, index
        return index

    def settle(self, pile: Pile) -> None:
        if not pile._seats:  # The cards of a pile that someone sees are settled already.
            for position in range(len(pile)):
                self._card_at(pile, position)

    # Dice

    def _imagined_die(self, seats: int) -> tuple[bool, int]:
        """Whether the seat that imagines it knows its result. Then that, and else 32 random bits."""
        port = self.port
        if seats & (1 << port.me) and self.known < port.known_dice:
            self.known += 1
            return True, self.record.known_dice[self.known - 1]
        self.hidden += 1
        if self.hidden <= port.hidden_dice:
            return False, self.record.hidden_dice[self.hidden - 1]
        return False, self.random()

    def _thrown(self, result: int, lowest: int, probability: float, seats: int) -> int:
        self.luck += 1
        if self.logs:
            event = self.log(EventKind.DIE, seats)
            event.value, event.size, event.probability = result, lowest, probability
        return result

    def _happened(self, happens: bool, probability: float, seats: int) -> bool:
        self._thrown(int(happens), 0, probability + 0.0 if happens else 1.0 - probability, seats)
        return happens

    def _imagined_below(self, n: int, lowest: int, seats: int) -> int:
        is_known, number = self._imagined_die(seats)
        return max(0, min(number - lowest, n - 1)) if is_known else (number * n) >> 32

    def _happens(self, probability: float, seats: int) -> bool:
        is_known, number = self._imagined_die(seats)
        if is_known and 0 < probability < 1:
            return number == 1
        return number < probability * 2**32

    def coin(self, seats: int) -> bool:
        result = self._imagined_below(2, 0, seats) if self.imagined else int(self.real.coin(seats))
        return self._thrown(result, 0, 0.5, seats) == 1

    def _die(self, n: int, lowest: int, seats: int) -> int:
        if self.imagined:
            return (
                self._thrown(self._imagined_below(n, lowest, seats), lowest, 1.0 / n, seats)
                + lowest
            )
        return self._thrown(self.real.below(n, seats), lowest, 1.0 / n, seats) + lowest

    def below(self, n: int, seats: int) -> int:
        return self._die(n, 0, seats)

    def roll(self, sides: int, seats: int) -> int:
        return self._die(sides, 1, seats)

    def chance(self, probability: float, seats: int) -> bool:
        if self.imagined:
            return self._happened(self._happens(probability, seats), probability, seats)
        return self._happened(self.real.chance(probability, seats), probability, seats)

    def draws(self) -> int:
        return self.luck

    # Sight

    def made(self, pile: Pile) -> None:
        pile._line = users_line()
        self.piles.append(pile)

    def arrived(self, pile: Pile, position: int) -> None:
        if pile._seats:
            card = self._card_at(pile, position)
            if self.logs_cards:
                self._log_card(EventKind.ARRIVES, pile._seats, pile._number, index_of(card))

    def left(self, pile: Pile, card: Card) -> None:
        if self.logs_cards and pile._seats:
            self._log_card(EventKind.LEAVES, pile._seats, pile._number, index_of(card))

    def exposed(self, pile: Pile, before: int) -> None:
        if pile._seats:
            for position in range(len(pile)):
                card = self.look(pile, position)
                if self.logs_cards:
                    self._log_card(EventKind.SHOWN, pile._seats, pile._number, index_of(card))

    def shown(self, thing: object, seats: int) -> None:
        if self.logs:
            self._log_atoms(EventKind.VALUE, seats, thing, self._line())

    def listens(self) -> bool:
        return self.logs and self.port.gives_facts

    def told(self, name: str, fact: object) -> None:
        if self.listens():
            self._log_atoms(EventKind.FACT, 0, fact, number_of(name) & KEY_BITS)

    def goes_on(self, picked: int) -> None:
        if self.listens():
            self._log_atoms(EventKind.FACT, 0, picked, PICKED_SO_FAR)

    def weighs_options(self, seat: int) -> bool:
        is_wanted = self.port.gives_views or self.port.audits
        return is_wanted and self.listens() and self.asks & (1 << seat) != 0

    def told_of_option(self, position: int, name: str, fact: object) -> None:
        if self.port.audits:
            self._log_atoms(EventKind.FACT, 0, fact, number_of(name) & KEY_BITS)
        for kind, path, value in atoms_of(fact, number_of(name) & KEY_BITS, DEPTH, False):
            if self.option_facts < p.MAX_ATOMS:
                told = self.port.option_facts[self.option_facts]
                told.option, told.kind, told.path, told.value = position, kind, path, value
                self.option_facts += 1

    # Picks

    def follows(self, seat: int, rule: str) -> bool:
        return self.port.rules[seat] == number_of(rule)

    def may_go_unadvised(self, seat: int) -> bool:
        return self.imagined or self.asks & (1 << seat) != 0

    def decide(self, table: Table, seat: int, options: Options, secret: bool, advised: int) -> int:
        port, count, position = self.port, len(options), p.BY_ITSELF
        seers = 1 << seat if secret else EVERYONE
        self.luck += 1
        self.choices += 1
        port.option_fact_count, self.option_facts = self.option_facts, 0
        if self.logs:
            self._offer(table, seat, options, seers)
        asked = self.asks & (1 << seat) != 0 and count > 1
        if asked or (self.imagined and self.choices > p.MAX_PLAYOUT):
            port.seat, port.count, port.advised = seat, count, advised
            port.secret, port.line = secret, self._line()
            if port.gives_views:
                self._write_view(seat, options)
            self.report(table, port.gives_views or not asked)
            self.wait()
            self.wake()
            position = port.pick
        if position < 0:
            position = self._own_pick(seat, count, advised, position)
        if self.logs:
            key, card = self._identity(options, position)
            event = self.log(EventKind.PICKED, seers)
            event.actor, event.key, event.card, event.value = seat, key, card, position
            if port.gives_views and self.listens():
                self._log_parts(options[position])
        return position

    def _log_parts(self, option: object) -> None:
        if isinstance(option, tuple | list) or is_users_object(option):
            self._log_atoms(EventKind.PART, 0, option, 0)

    def _own_pick(self, seat: int, count: int, advised: int, how: int) -> int:
        if how == p.FROM_THE_TAPE:
            return self._die(count, 0, 0)
        if advised != NO_ADVICE:
            return advised
        if self.imagined:
            return (self.random() * count) >> 32
        # A player that is asked takes nothing from the trial's stream.
        return 0 if self.asks & (1 << seat) else self.real.below(count, 0)

    def _identity(self, options: Options, position: int) -> tuple[int, int]:
        """Objects with equal fields are still different options."""
        key, card = identity_of(option := options[position], self.cell.likeness)
        if is_users_object(option):
            likeness = self.cell.likeness
            key += sum(identity_of(options[n], likeness)[0] == key for n in range(position))
        return key, card

    def _offer(self, table: Table, seat: int, options: Options, seers: int) -> None:
        if len(options) > p.MAX_OPTIONS:
            raise Mistake(
                f"players choose among at most {p.MAX_OPTIONS:,} options. Split the choice"
            )
        sizes = scores = listed = 0
        for pile in self.piles:
            sizes = (sizes * 1031 + len(pile)) & KEY_BITS
        for score in table._scores:
            scores = blend(scores + (score < 0), float_bits(score + 0.0))
        event = self.log(EventKind.CHOICE, seers)
        event.actor, event.key, event.value = seat, blend(0, sizes), scores
        for position in range(len(options)):
            key, card = self._identity(options, position)
            offer = self.port.options[position]
            offer.key, offer.card = key, card
            listed = (listed * 1031 + key) & KEY_BITS
        if self.logs_cards and not (isinstance(options, Pile) and options._seats & (1 << seat)):
            self._reveal_options(seat, len(options))
        event = self.log(EventKind.OPTIONS, 1 << seat)
        event.actor, event.key, event.size = seat, listed, len(options)

    @outlined
    def _reveal_options(self, seat: int, count: int) -> None:
        """To be offered a card is to see it. Those in the seat's own piles need no event."""
        self._mark_own_cards(seat, 1)
        for position in range(count):
            card = self.port.options[position].card
            if card != NO_CARD and not self.port.copies[card]:
                self._log_card(EventKind.OFFERED, 1 << seat, NO_PILE, card)
        self._mark_own_cards(seat, 0)

    def _mark_own_cards(self, seat: int, mark: int) -> None:
        for pile in self.piles:
            if pile._seats & (1 << seat) and pile._seats != EVERYONE:
                for card in pile._cards:
                    self.port.copies[index_of(card)] = mark

    def _write_view(self, seat: int, options: Options) -> None:
        port, cards, atoms = self.port, 0, 0
        for pile in self.piles:
            view = port.piles[pile._number]
            view.line = 0 if port.hides_lines else pile._line
            view.owner, view.seats, view.size = pile._owner, pile._seats, len(pile)
            view.first_card = cards
            if pile._seats & (1 << seat):
                for card in pile._cards:
                    port.cards[cards] = index_of(card)
                    cards += 1
        for position in range(len(options)):
            port.options[position].first_atom = atoms
            for kind, path, value in atoms_of(options[position], 0, DEPTH, False):
                if atoms < p.MAX_ATOMS:
                    atom = port.atoms[atoms]
                    atom.kind, atom.path, atom.value = kind, path, value
                    atoms += 1
            port.options[position].end_atom = atoms

    def ended(self, table: Table) -> None:
        self.report(table, True)


def play_watched(dealer: WatchingDealer, goal_column: int = 0) -> None:
    """A position's key covers what leads to the outcome in `goal_column`, and to no other."""
    table, port = Table(dealer.cell, dealer), dealer.port
    if not dealer.imagined:
        port.trial_key = dealer.real.stream.key & KEY_BITS
    out = play_rules(table)
    if not dealer.imagined:
        for column, value in enumerate(row_of(table, out, dealer.cell.reported)):
            port.row[column] = value if column == goal_column else only_reported(value)
    dealer.ended(table)
