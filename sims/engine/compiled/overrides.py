"""What compiled code has in place of the plain kit's streams and deques. Python never runs this."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cardlab.sims.compiler.ir.builder import signed
from cardlab.sims.compiler.stdlib.primitives import (
    declared,
    high_product,
    is_below,
    peek,
    peek32,
    poke,
    poke32,
    replaces,
    restart_clock,
    shifted_right,
    unsigned_rest,
)
from cardlab.sims.decks.deck import MAX_CARDS
from cardlab.sims.engine import dealers, streams, trial, watching
from cardlab.sims.engine.streams import COINS, DEAL, DICE, SMALL_DIE, USE_SHIFT, WORDS
from cardlab.sims.kit import pile
from cardlab.sims.kit.dealer import Dealer
from cardlab.sims.kit.outcomes import Label

GAMMA, MIX1, MIX2 = map(signed, (streams.GAMMA, streams.MIX1, streams.MIX2))
RANGES = [streams.swap_range(max(n, 1)) for n in range(MAX_CARDS + 1)]

as_card = declared("(number): the card that it stands for")
token_of = declared("(card): that number")
ring_size = declared("(): a power of two that holds the deck and two more cards")
constants_that_change = declared("(): where they begin and end in the frame, or None")
start_globals = declared("(): gives the names that the game binds anew their first values")
candidates = declared("(address): the two that it was chosen from, or else itself twice")


@replaces(streams.mix)
def mix(z: int) -> int:
    z = (z ^ shifted_right(z, 30)) * MIX1
    z = (z ^ shifted_right(z, 27)) * MIX2
    return z ^ shifted_right(z, 31)


@replaces(streams.aside)
def aside(key: int, position: int) -> int:
    return shifted_right(mix(key + ((streams.PLAYERS << USE_SHIFT) + position + 1) * GAMMA), 32)


@replaces(dealers.stream_of)
class CompiledStream:
    def __init__(self, cell: Any, number: int) -> None:
        self.key = mix(cell.signed_key[0] + (number + 1) * GAMMA) ^ cell.signed_key[1]
        self.words = self.coins = self.dice = self.coin_bits = self.dice_bits = 0

    def word(self, use: int, position: int) -> int:
        return mix(self.key + ((use << USE_SHIFT) + position + 1) * GAMMA)

    def coin(self) -> bool:
        if not self.coins & 63:
            self.coin_bits = self.word(COINS, self.coins >> 6)
        bits, self.coin_bits = self.coin_bits, self.coin_bits >> 1
        self.coins += 1
        return bits & 1 == 1

    def chance(self, probability: float, use: int = WORDS) -> bool:
        word = self.word(use, self.words if use == WORDS else 0)
        self.words += use == WORDS
        return shifted_right(word, 64 - streams.CHANCE_BITS) < streams.threshold(probability)

    def below(self, n: int) -> int:
        if n <= SMALL_DIE:
            if not self.dice & 3:
                self.dice_bits = self.word(DICE, self.dice >> 2)
            product, self.dice_bits = (self.dice_bits & 0xFFFF) * n, self.dice_bits >> 16
            self.dice += 1
            if product & 0xFFFF >= n or product & 0xFFFF >= unsigned_rest(0x10000, n):
                return product >> 16
        word, self.words = self.fair_word(WORDS, self.words, n)
        return high_product(word, n)

    def fair_word(self, use: int, used: int, ways: int) -> tuple[int, int]:
        while True:
            word = self.word(use, used)
            used += 1
            if not is_below(word * ways, ways) or not is_below(
                word * ways, unsigned_rest(0 - ways, ways)
            ):
                return word, used

    def shuffle(self, cards: Any, use: int = WORDS) -> None:
        n, used = len(cards), self.words if use == WORDS else 0
        if n == 2 and use != DEAL:
            turned = int(self.coin())
            cards[0], cards[1] = cards[turned], cards[1 - turned]
            return
        while n > 1:
            word, used = self.fair_word(use, used, RANGES[n])
            stop = n - streams.swaps_per_word(n)
            while n > stop:
                other, word = high_product(word, n), word * n
                n -= 1
                cards[n], cards[other] = cards[other], cards[n]
        if use == WORDS:
            self.words = used

    @property
    def drawn_since_deal(self) -> int:
        return self.words + self.coins + self.dice


class Ring(NamedTuple):
    """A pile's cards: the counts of its head and tail, and then half words that wrap round."""

    address: int

    def __len__(self) -> int:
        return peek(self.address + 1, "fixed tail") - peek(self.address, "fixed head")

    def _place(self, count: int) -> int:
        return 2 * self.address + 4 + (count & (ring_size() - 1))

    def __getitem__(self, position: Any) -> Any:
        return as_card(peek32(self._place(peek(self.address, "fixed head") + position), "card"))

    def __setitem__(self, position: int, card: Any) -> None:
        poke32(self._place(peek(self.address, "fixed head") + position), "card", token_of(card))

    def __iter__(self) -> Iterator[Any]:
        for position in range(len(self)):
            yield self[position]

    def __delitem__(self, position: int) -> None:
        if position and position == len(self) - 1:
            return self.pop()
        while position:
            self[position] = self[position - 1]
            position -= 1
        poke(self.address, "fixed head", peek(self.address, "fixed head") + 1)

    def pop(self) -> None:
        poke(self.address + 1, "fixed tail", peek(self.address + 1, "fixed tail") - 1)

    def clear(self) -> None:
        poke(self.address, "fixed head", 0)
        poke(self.address + 1, "fixed tail", 0)

    def remove(self, card: Any) -> None:
        """Neither a jump nor a store depends on where the card lies."""
        found, last = False, len(self) - 1
        for position in range(last):
            here, following = self[position], self[position + 1]
            found |= token_of(here) == token_of(card)
            self[position] = (here, following)[found]
        if last < 0 or not found | (token_of(self[last]) == token_of(card)):
            raise ValueError
        self.pop()

    def append(self, card: Any) -> None:
        self.extend((card,))

    def extend(self, cards: tuple[Any, ...]) -> None:
        """Where this is one of two piles, the cards are written past the end of both. That does no
        harm, and the processor need not wait to learn which pile is meant."""
        for address in candidates(self.address):
            Ring(address)._write_past_the_end(cards)
        poke(self.address + 1, "fixed tail", peek(self.address + 1, "fixed tail") + len(cards))

    def _write_past_the_end(self, cards: tuple[Any, ...]) -> None:
        count = peek(self.address + 1, "fixed tail")
        for card in cards:
            poke32(self._place(count), "card", token_of(card))
            count += 1

    def appendleft(self, card: Any) -> None:
        poke(self.address, "fixed head", peek(self.address, "fixed head") - 1)
        self[0] = card

    def reverse(self) -> None:
        last = len(self) - 1
        for low in range(len(self) // 2):
            self[low], self[last - low] = self[last - low], self[low]


@replaces(pile.Pile._make_room)
def empty_ring(self: Any) -> None:
    self._cards.clear()


@replaces(dealers.StreamDealer.card, watching.WatchingDealer.card)
def card_at(self: Any, index: int) -> Any:
    return as_card(index)


@replaces(Dealer.lay_out)
def lay_out(self: Any, stock: Any, first: int, stop: int) -> None:
    """On a new pile, four cards at a time."""
    pair = first + (first + 1 << 32)
    for word in range(
        stock._cards.address + 2, stock._cards.address + 2 + (stop - first + 1 >> 1), 2
    ):
        poke(word, "card", pair)
        poke(word + 1, "card", pair + 0x200000002)
        pair += 0x400000004
    poke(stock._cards.address + 1, "fixed tail", stop - first)


class Out:
    """`out`. The compiler checks what a game assigns to it."""


@replaces(trial.play_rules)
def play_rules(table: Any) -> Out:
    cell, out = table._cell, Out()
    for one in cell.reported:
        if one.seat is None:
            setattr(out, one.name, None if isinstance(one.kind, Label) else 0)
    restart_clock()
    start_globals()
    cell.game.play(table, cell.rules, out)
    return out
