"""The table that a game's `play` function handles. Python runs this, and the compiler compiles it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from numbers import Integral, Real
from typing import Any

from cardlab.sims.compiler.stdlib.primitives import in_python, number_of
from cardlab.sims.errors import Mistake
from cardlab.sims.kit.card import Card, index_of
from cardlab.sims.kit.dealer import NO_ADVICE, Dealer
from cardlab.sims.kit.outcomes import CAPPED, ENDLESS, FINISHED
from cardlab.sims.kit.pile import (
    EVERYONE,
    MAX_PILES,
    MAX_SEATS,
    MAX_SIDES,
    Pile,
    piles_of,
    seats_named,
    within,
)
from cardlab.sims.kit.setting import Setting
from cardlab.sims.kit.transcript import Transcript

OWN_TEAMS = 0x8040201008040201 - 2**64  # a byte for each seat: its team's seats, as bits
NO_MORE = "no more"  # the option that ends a choice of several


class Table:
    """One trial: its deck, its piles, its dice, its players and its end."""

    def __init__(self, cell: Setting, dealer: Dealer, notes: bool = False) -> None:
        self._cell, self._dealer = cell, dealer
        self._status, self._steps, self._looks, self._pile_count = FINISHED, 0, 0, 0
        self._opened, self._saved_draws = 0, -1
        self._saved: list[Any] = []
        self._scores = [0.0] * cell.seats
        self._teams, self._active = OWN_TEAMS, 0  # the seats that have chosen, scored or teamed up
        self._untold = 0  # a bit for the name of each fact about the next options
        dealer.seated_at(self)
        self._size = dealer.count_cards()
        if in_python():
            self._transcript = Transcript(notes, dealer)
            self._option_facts: dict[str, Callable[[Any], Any]] = {}

    @property
    def size(self) -> int:
        """The number of cards in this game, with its jokers if it has them."""
        return self._size

    @property
    def top_rank(self) -> int:
        """The highest rank in the deck, jokers aside."""
        return self._cell.deck.top_rank

    def deck(self, seat: int | None = None) -> Pile:
        """The shuffled deck, or a seat's own. A game takes each once."""
        ends = self._cell.deck.ends
        if seat is None and not self._cell.deck.ends:
            stock = self._open(0)
            self._dealer.fill(stock, self._size)
            return stock
        part = 0 if seat is None else 1 + within("the seat", seat, 0, MAX_SEATS - 1)
        if part + 1 >= len(ends) or ends[part] == ends[part + 1]:
            raise Mistake("take each seat's deck in every game, and by the name `table.deck`")
        stock = self._open(part)
        stock._owner = part - 1
        self._dealer.lay_out(stock, ends[part], ends[part + 1])
        self._dealer.shuffle(stock)
        return stock

    def sorted_deck(self, points: Mapping[str, int]) -> Pile:
        """The deck unshuffled, most points on top, for a game that uses `draw_any` on it."""
        stock = self._open(0)
        self._dealer.fill_sorted(stock, self._cell.by_points(points), self._size)
        return stock

    def _open(self, part: int) -> Pile:
        if self._opened >> part & 1:
            raise Mistake("there is one deck, and it was taken already. Keep it in a variable")
        self._opened |= 1 << part
        return self.pile()

    def pile(self, limit: int = -1, name: str | None = None, owner: int | None = None) -> Pile:
        """A new, empty pile. With a `limit`, holding more cards is an error.

        `name` and `owner` tell players what it is. Without a name, its variable's is used.
        """
        if self._pile_count == MAX_PILES:
            raise Mistake(
                f"a game has at most {MAX_PILES} piles. Make them before the loop, or use lists"
            )
        limit = (
            self._size if limit == -1 else min(within("the limit", limit, 0, MAX_SIDES), self._size)
        )
        seat = -1 if owner is None else within("the owner", owner, 0, MAX_SEATS - 1)
        made = Pile(self, limit, self._pile_count, seat, name)
        self._pile_count += 1
        if in_python():
            self._transcript.piles.append(made)
        self._dealer.made(made)
        return made

    def piles(self, count: int) -> list[Pile]:
        """Several new piles."""
        return piles_of(within("the count", count, 0, MAX_PILES), lambda _: self.pile())

    def pass_hands(self, hands: Sequence[Pile]) -> None:
        """After hands were passed or swapped: from now on `hands[seat]` is that seat's."""
        for seat in range(within("the number of hands", len(hands), 0, MAX_SEATS)):
            hand = hands[seat]
            former, hand._owner = hand._owner, seat
            if former != seat:
                if former >= 0 and hand._seats == EVERYONE ^ (1 << former):
                    hand._shown_to(EVERYONE ^ (1 << seat))
                elif hand._seats and not hand._seats & (hand._seats - 1):
                    hand._shown_to(1 << seat)

    def coin(self, seen_by: int | Iterable[int] | None = None) -> bool:
        return self._dealer.coin(seats_named(seen_by))

    def pick(self, n: int, seen_by: int | Iterable[int] | None = None) -> int:
        """A number from 0 to n - 1, at random. All see it, or else the seats in `seen_by`."""
        sides = within("the number to pick from", n, 1, MAX_SIDES)
        return self._dealer.below(sides, seats_named(seen_by))

    def roll(self, sides: int, seen_by: int | Iterable[int] | None = None) -> int:
        """A die: from 1 to `sides`."""
        sides = within("the number to pick from", sides, 1, MAX_SIDES)
        return self._dealer.roll(sides, seats_named(seen_by))

    def chance(self, probability: float, seen_by: int | Iterable[int] | None = None) -> bool:
        """True with this probability."""
        if not 0 <= probability <= 1:
            raise Mistake(f"a probability is from 0 to 1, and this one is {probability}")
        return self._dealer.chance(probability, seats_named(seen_by))

    def facts(self, question: str = "", /, **facts: Any) -> None:
        """What the next chooser is asked, and what it knows that bears on its choice.

        A function is a fact about each option.
        """
        self._dealer.ask(question)
        for name, value in facts.items():
            if callable(value):
                self._untold |= _bit_of(name)
                keep_option_fact(self, name, value)
            else:
                self._dealer.told(name, value)

    def _hears_facts(self) -> bool:
        return self._dealer.listens()

    def choose(self, seat: int, options: Any, secret: bool = False, **rules_of_thumb: Any) -> Any:
        """The option that the seat's player picks. All see the pick, unless it is secret.

        Each further argument names a rule of thumb, and is its pick or a function that gives it.
        """
        _check_kind(options)
        if not len(options):
            raise Mistake("there is nothing to choose from. Ask `if options:` first")
        seat, advised = self._seat(seat), NO_ADVICE
        if in_python():
            self._transcript.chose(rules_of_thumb)
        for name, rule in rules_of_thumb.items():
            if self._dealer.follows(seat, name):
                pick = rule() if callable(rule) else rule
                advised = _position_of(pick, options, ())
                if advised == NO_ADVICE and not self._dealer.may_go_unadvised(seat):
                    raise Mistake(
                        f"the rule of thumb '{name}' picks {pick!r}, which is not among the options"
                    )
        self._tell_of(seat, options)
        forget_option_facts(self)
        return options[self._dealer.decide(self, seat, options, bool(secret), advised)]

    def choose_some(
        self,
        seat: int,
        options: Any,
        least: int,
        most: int,
        secret: bool = False,
        **rules_of_thumb: Any,
    ) -> list[Any]:
        """From `least` to `most` of the options, which the seat's player picks one at a time.

        A rule of thumb gives a list.
        """
        _check_kind(options)
        least = within("the least number to choose", least, 0, len(options))
        most = min(within("the most to choose", most, least, MAX_SIDES), len(options))
        seat, is_advised = self._seat(seat), False
        wanted: list[int] = []
        if in_python():
            self._transcript.chose(rules_of_thumb)
        for name, rule in rules_of_thumb.items():
            if self._dealer.follows(seat, name):
                picks = rule() if callable(rule) else rule
                for pick in picks:
                    wanted.append(_position_of(pick, options, wanted))
                is_advised = NO_ADVICE not in wanted and least <= len(wanted) <= most
                if not is_advised and not self._dealer.may_go_unadvised(seat):
                    raise Mistake(
                        f"the rule of thumb '{name}' picks {picks!r}, which is no list of "
                        f"{least} to {most} of the options"
                    )
        positions, left = list(range(len(options))), list(options)
        chosen: list[Any] = []
        while len(chosen) < most:
            advised = _next_wanted(wanted, positions, len(chosen)) if is_advised else NO_ADVICE
            if chosen:
                self._dealer.goes_on(len(chosen))
            self._tell_of(seat, left)
            offered = [*left, NO_MORE] if len(chosen) >= least else left
            position = self._dealer.decide(self, seat, offered, bool(secret), advised)
            if position == len(left):
                break
            del positions[position]
            chosen.append(left.pop(position))
        forget_option_facts(self)
        self._untold = 0
        return chosen

    def _tell_of(self, seat: int, options: Any) -> None:
        """Compiled code has lost a fact that was told in another function, and gives up."""

        def tell(name: str, fact: Callable[[Any], Any]) -> None:
            self._untold &= ~_bit_of(name)
            for position in range(len(options)):
                self._dealer.told_of_option(position, name, fact(options[position]))

        if self._dealer.weighs_options(seat):
            each_option_fact(self, tell)
            assert not self._untold
        self._untold = 0

    def score(self, seat: int, points: float) -> None:
        """Add to what this seat's player tries to make large."""
        if not isinstance(points, Real):
            raise Mistake(f"points are a number, and not {points!r}")
        self._scores[self._known_seat(seat)] += points
        if in_python():
            self._transcript.scored = True

    def team(self, *seats: int) -> None:
        """These seats win or lose together, by the sum of their scores. Nobody is told of it."""
        team = 0
        for seat in seats:
            team |= self._team_of(self._known_seat(seat))
        for seat in range(MAX_SEATS):
            if team & (1 << seat):
                self._teams |= team << (8 * seat)

    def _team_of(self, seat: int) -> int:
        return (self._teams >> (8 * seat)) & EVERYONE

    def _seat(self, seat: int) -> int:
        number = within("the seat", seat, 0, MAX_SEATS - 1)
        self._active |= 1 << number
        return number

    def _known_seat(self, seat: int) -> int:
        if (number := self._seat(seat)) >= len(self._scores):
            raise Mistake(
                f"seat {seat} scores too rarely for cardlab to know of it. "
                f"Begin the game with table.score({seat}, 0)"
            )
        return number

    def show(self, cards: Any, to: int | Iterable[int] | None = None) -> None:
        """A card, several cards, or any value, is seen by all, or by the seats named."""
        self._dealer.shown(cards, seats_named(to))

    def capped(self, limit: int) -> bool:
        """Count a step. After `limit` steps this is True, and the game counts as `capped`."""
        self._steps += 1
        if not self._dealer.is_past(self, limit):
            return False
        self._status = CAPPED
        return True

    def repeats(self, *position: Any) -> bool:
        """True once this position is proved to recur; the game then counts as `endless`.

        Pass all that decides the rest of the game: its piles, and numbers such as whose turn it
        is. Brent's method compares with the position at the last power of two. A position
        counts as new after any random draw.
        """
        if in_python() and self._transcript.listens:
            self._transcript.position((self._dealer.draws(), *self._picture(position)), self._looks)
        self._looks += 1
        if self._saved_draws == self._dealer.draws() and self._is_saved(position):
            self._status = ENDLESS
            return True
        if self._looks & (self._looks - 1) == 0:
            self._saved.clear()
            self._saved.extend(self._picture(position))
            self._saved_draws = self._dealer.draws()
        return False

    def _is_saved(self, position: Any) -> bool:
        at = 0
        for part in self._picture(position):
            if at == len(self._saved) or self._saved[at] != part:
                return False
            at += 1
        return at == len(self._saved)

    def _picture(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, Pile | tuple | list):
            yield -1 - len(thing)
            for part in thing:
                yield from self._picture(part)
        elif isinstance(thing, Card):
            yield self._cell.likeness[index_of(thing)]
        elif isinstance(thing, Integral | str | Enum | None):
            yield thing
        else:
            raise Mistake(f"a position is made of piles, cards and whole numbers, not {thing!r}")

    def note(self, text: str) -> None:
        """A line for `play` and `replay`. Compiled code leaves the call out, so it is free."""
        if in_python():
            self._transcript.note(text)


def _check_kind(options: Any) -> None:
    if not isinstance(options, Pile | list | tuple | range):
        raise Mistake(f"the options are a pile, list, tuple or range, and not {options!r}")


def _position_of(pick: Any, options: Any, taken: Sequence[int]) -> int:
    for position, option in enumerate(options):
        if option == pick and position not in taken:
            return position
    return NO_ADVICE


def _next_wanted(wanted: Sequence[int], left: list[int], chosen: int) -> int:
    """Among the positions that are left. One past them is to pick no more."""
    if chosen < len(wanted):
        for position in wanted:
            if position in left:
                return left.index(position)
    return len(left)


def _bit_of(name: str) -> int:
    return 1 << (number_of(name) & 31)


# The compiler has its own versions of these three, since it cannot store a function.


def keep_option_fact(table: Table, name: str, fact: Callable[[Any], Any]) -> None:
    table._option_facts[name] = fact


def each_option_fact(table: Table, tell: Callable[[str, Callable[[Any], Any]], None]) -> None:
    for name in sorted(table._option_facts):
        tell(name, table._option_facts[name])


def forget_option_facts(table: Table) -> None:
    table._option_facts.clear()
