"""What the players of one real game thought of it, for the measures of a playtest."""

from collections.abc import Iterator

from cardlab.sims.kit.pile import MAX_SEATS

PHASES = 5  # of a game, for the options at its decisions
COLUMNS: tuple[str, ...] = ("decisions", "options", "gap", "comeback", "lateness")
COLUMNS += tuple(f"options_{n}" for n in range(PHASES))
SCALE = 1000


class Diary:
    def __init__(self, cards: int) -> None:
        self.holders = [-1] * cards  # the seat that was dealt each card
        self.widths: list[int] = []
        self.gaps: list[float] = []
        self.leaders: list[int] = []
        # For each option of the decision in hand: tries and scores, in two halves, and wins by seat.
        self.tries: list[int] = []
        self.scores: list[float] = []
        self.wins: list[float] = []
        self.is_kept = False

    def clear(self) -> None:
        self.widths.clear()
        self.gaps.clear()
        self.leaders.clear()
        for card in range(len(self.holders)):
            self.holders[card] = -1

    def card_seen(self, card: int, seats: int) -> None:
        """Dealt means seen by one seat alone before any choice or die, so by pure chance."""
        if seats and not seats & (seats - 1) and self.holders[card] < 0:
            self.holders[card] = seats.bit_length() - 1

    def begin(self, width: int) -> None:
        self.tries.clear()
        self.scores.clear()
        self.wins.clear()
        for _ in range(width * self.is_kept):
            self.tries.extend((0, 0))
            self.scores.extend((0.0, 0.0))
            self.wins.extend((0.0,) * MAX_SEATS)

    def simulated(self, option: int, seat: int, scores: list[float]) -> None:
        if not self.is_kept:
            return
        half = 2 * option + (self.tries[2 * option] > self.tries[2 * option + 1])
        self.tries[half] += 1
        self.scores[half] += scores[seat] if seat < len(scores) else 0.0
        best = max(scores)
        for other, score in enumerate(scores):
            self.wins[option * MAX_SEATS + other] += score == best

    def decided(self, option: int) -> None:
        """The best and the worst option are picked on one half of the simulations, and their gap
        is measured on the other. So choices that mean nothing have a gap of 0 on average."""
        if not self.is_kept:
            return
        tried = [n for n in range(len(self.tries) // 2) if self.tries[2 * n + 1]]
        gap = 0.0
        if tried:
            best = max(tried, key=lambda n: self._mean(2 * n))
            worst = min(tried, key=lambda n: self._mean(2 * n))
            gap = self._mean(2 * best + 1) - self._mean(2 * worst + 1)
        wins = self.wins[option * MAX_SEATS : (option + 1) * MAX_SEATS]
        self.widths.append(len(self.tries) // 2)
        self.gaps.append(gap)
        self.leaders.append(sum((won == max(wins)) << seat for seat, won in enumerate(wins)))

    def picked(self, width: int) -> None:
        """By a player that does not search, and so has no opinion of who leads."""
        if self.is_kept:
            self.widths.append(width)
            self.gaps.append(0.0)
            self.leaders.append(2**MAX_SEATS - 1)

    def _mean(self, half: int) -> float:
        return self.scores[half] / self.tries[half]

    def row(self, scores: list[float]) -> Iterator[int]:
        """COLUMNS, in thousandths, and then the holder of each card."""
        count, best = len(self.widths), max(scores, default=0.0)
        winners = sum((score == best) << seat for seat, score in enumerate(scores))
        behind = [n + 1 for n in range(count) if not self.leaders[n] & winners]
        yield SCALE * count
        yield min(SCALE * sum(self.widths), 10**9)
        yield round(SCALE * max(-1e6, min(sum(self.gaps, 0.0) / max(count, 1), 1e6)))
        yield SCALE * (len(behind) > 0 and 2 * behind[-1] > count)
        yield SCALE * behind[-1] // count if behind else 0
        for phase in range(PHASES):
            yield SCALE * self.widths[(2 * phase + 1) * count // (2 * PHASES)] if count else 0
        yield from self.holders
