"""The statistics of one real game's play, for the measures of a playtest."""

from collections.abc import Iterator
from typing import NamedTuple

from cardlab.sims.engine.events import EventKind
from cardlab.sims.engine.state import State
from cardlab.sims.kit.pile import ALL_SEATS, MAX_SEATS

PHASES = 5  # of a game, for the options at its decisions
COLUMNS: tuple[str, ...] = ("decisions", "options", "gap", "comeback", "lateness")
COLUMNS += tuple(f"options_{n}" for n in range(PHASES))
SCALE = 1000
NOBODY = -1


class Decision(NamedTuple):
    options: int
    gap: float  # in points, between the best option and the worst
    leaders: int  # the seats, as bits, that were expected to win


class Half(NamedTuple):
    """Every other simulation of one option."""

    tries: int
    points: float


class PlayStatistics:
    def __init__(self, cards: int) -> None:
        self.holders = [NOBODY] * cards  # the seat that was dealt each card
        self.decisions: list[Decision] = []
        # For each option of the decision in hand: two halves, and the wins of each seat.
        self.halves: list[Half] = []
        self.wins: list[float] = []
        self.is_kept = self.is_dealing = False

    def begin_game(self, is_kept: bool) -> None:
        self.is_kept = self.is_dealing = is_kept
        self.decisions.clear()
        if is_kept:
            for card in range(len(self.holders)):
                self.holders[card] = NOBODY

    def hear(self, state: State) -> None:
        """Dealt means seen by one seat alone before any choice or die, so by pure chance."""
        if not self.is_dealing:
            return
        for event in state.events():
            if event.kind is EventKind.DIE or event.kind is EventKind.CHOICE:
                self.is_dealing = False
                return
            is_private = event.has_card and event.seats.bit_count() == 1
            if is_private and self.holders[event.card] == NOBODY:
                self.holders[event.card] = event.seats.bit_length() - 1

    def begin_search(self, options: int) -> None:
        self.halves.clear()
        self.wins.clear()
        if self.is_kept:
            for _ in range(options):
                self.halves.extend((Half(0, 0.0), Half(0, 0.0)))
                self.wins.extend((0.0,) * MAX_SEATS)

    def simulated(self, option: int, seat: int, state: State) -> None:
        if not self.is_kept:
            return
        points, place = state.port.points, 2 * option
        if self.halves[place].tries > self.halves[place + 1].tries:
            place += 1
        half, own = self.halves[place], points[seat] if seat < state.seats else 0.0
        self.halves[place] = Half(half.tries + 1, half.points + own)
        winners = _winners(state)
        for other in range(state.seats):
            if winners & (1 << other):
                self.wins[option * MAX_SEATS + other] += 1.0

    def searched(self, option: int) -> None:
        """The best and the worst option are picked on one half of the simulations, and their gap
        is measured on the other. So choices that mean nothing have a gap of 0 on average."""
        if not self.is_kept:
            return
        options, gap = len(self.halves) // 2, 0.0
        if tried := [n for n in range(options) if self.halves[2 * n + 1].tries]:
            best = max(tried, key=lambda n: self._mean(2 * n))
            worst = min(tried, key=lambda n: self._mean(2 * n))
            gap = self._mean(2 * best + 1) - self._mean(2 * worst + 1)
        wins = self.wins[option * MAX_SEATS : (option + 1) * MAX_SEATS]
        leaders = sum(1 << seat for seat, won in enumerate(wins) if won == max(wins))
        self.decisions.append(Decision(options, gap, leaders))

    def picked(self, options: int) -> None:
        """By a player that does not search, and so has no opinion of who leads."""
        if self.is_kept:
            self.decisions.append(Decision(options, 0.0, ALL_SEATS))

    def _mean(self, half: int) -> float:
        return self.halves[half].points / self.halves[half].tries

    def row(self, state: State) -> Iterator[int]:
        """At the end: COLUMNS, in thousandths, and then the holder of each card."""
        decisions, count, winners = self.decisions, len(self.decisions), _winners(state)
        behind = [n + 1 for n in range(count) if not decisions[n].leaders & winners]
        last_behind = behind[-1] if behind else 0
        gap = sum((one.gap for one in decisions), 0.0) / max(count, 1)
        yield SCALE * count
        yield min(SCALE * sum(one.options for one in decisions), 10**9)
        yield round(SCALE * max(-1e6, min(gap, 1e6)))
        yield SCALE if 2 * last_behind > count else 0
        yield SCALE * last_behind // max(count, 1)
        for phase in range(PHASES):
            middle = (2 * phase + 1) * count // (2 * PHASES)
            yield SCALE * decisions[middle].options if count else 0
        yield from self.holders


def _winners(state: State) -> int:
    points = state.port.points
    best = max((points[seat] for seat in range(state.seats)), default=0.0)
    return sum(1 << seat for seat in range(state.seats) if points[seat] == best)
