"""The real game so far as one seat knows it, and the worlds that may take its place."""

from cardlab.sims import streams
from cardlab.sims.compiler.library.primitives import reserved

ROOM = 200_000
# How much is known of a place in a shuffled pile.
UNTOUCHED, UNSEEN, REVEALED, HELD = range(4)
# Ways to think of a new world, from the most forgetful on. BLIND also forgets from which hidden
# place an openly shown card came.
BLIND, FRESH, WALK = range(3)


class Record:
    """A slot is a place in a shuffle's result. An event is a shuffle, a die, a pick or a choice."""

    def __init__(self, cards: int) -> None:
        self.seat = self.key = self.counter = self.options_key = 0
        self.starts, self.truth, self.levels = reserved(ROOM), reserved(ROOM), reserved(ROOM)
        self.slot_of, self.pick_of = [-1] * cards, [-1] * cards
        # For each event: a hash of all that was seen before it, and what came of it. A hidden pick
        # has its true position, and the key of its card once the seat has seen that card.
        self.trail, self.values, self.forced = reserved(ROOM), reserved(ROOM), reserved(ROOM)
        self.hidden = reserved(ROOM)  # the events that are hidden picks
        # The world in hand, and the last one that was found to fit.
        self.world, self.picks = reserved(ROOM), reserved(ROOM)
        self.kept_world, self.kept_picks = reserved(ROOM), reserved(ROOM)
        self.in_play, self.chosen = reserved(ROOM), reserved(ROOM)

    def clear(self) -> None:
        for part in (self.starts, self.truth, self.levels, self.values, self.forced, self.hidden):
            part.clear()
        self.trail.clear()
        self.starts.append(0)
        for card in range(len(self.slot_of)):
            self.slot_of[card] = self.pick_of[card] = -1

    def random(self, n: int) -> int:
        """From the player's own stream: the trial's would tell the future."""
        self.counter += 1
        return (streams.aside(self.key, self.counter) * n) >> 32

    def touch(self, card: int) -> None:
        slot = self.slot_of[card]
        if slot >= 0 and self.levels[slot] == UNTOUCHED:
            self.levels[slot] = UNSEEN

    def see(self, card: int, openly: bool) -> None:
        slot = self.slot_of[card]
        if slot >= 0 and self.levels[slot] < REVEALED:
            self.levels[slot] = REVEALED if openly else HELD
        if self.pick_of[card] >= 0:
            self.forced[self.pick_of[card]] = card

    def begin_with_the_truth(self) -> None:
        _copy(self.truth, self.world)
        self.picks.clear()
        for event in self.hidden:
            self.picks.append(self.values[event])
        self.keep()
        self.in_play.clear()
        for slot, level in enumerate(self.levels):
            if level == UNSEEN:
                self.in_play.append(slot)

    def keep(self) -> None:
        _copy(self.world, self.kept_world)
        _copy(self.picks, self.kept_picks)

    def take_back(self) -> None:
        _copy(self.kept_world, self.world)
        _copy(self.kept_picks, self.picks)

    def secrets(self) -> int:
        """How many things the rules have used that the seat has not seen."""
        return len(self.in_play) + sum(self.forced[event] < 0 for event in self.hidden)

    def can_differ(self) -> bool:
        """Whether there is any other deal to think of."""
        for number in range(len(self.starts) - 1):
            self._choose_slots(number, UNTOUCHED, UNSEEN)
            if len(self.chosen) > 1:
                return True
        return self.secrets() > len(self.in_play)

    def _choose_slots(self, shuffle: int, lowest: int, highest: int) -> None:
        self.chosen.clear()
        for slot in range(self.starts[shuffle], self.starts[shuffle + 1]):
            if lowest <= self.levels[slot] <= highest:
                self.chosen.append(slot)

    def mix_up(self, lowest: int, highest: int) -> None:
        """Within each shuffle, deal anew the cards in the slots of these levels."""
        for number in range(len(self.starts) - 1):
            self._choose_slots(number, lowest, highest)
            for last in range(len(self.chosen) - 1, 0, -1):
                self._swap(self.chosen[last], self.chosen[self.random(last + 1)])

    def _swap(self, a: int, b: int) -> None:
        self.world[a], self.world[b] = self.world[b], self.world[a]

    def redeal(self, way: int) -> None:
        """A world that owes nothing to the true one, but for the cards that were seen."""
        _copy(self.truth, self.world)
        self.mix_up(UNTOUCHED, UNSEEN)
        if way == BLIND:
            self.mix_up(UNSEEN, REVEALED)
        for n in range(len(self.picks)):
            self.picks[n] = self.random(1 << 30)

    def step(self) -> bool:
        """Change one hidden pick, or swap a card in play with another. False if nothing changed."""
        n = self.random(len(self.in_play) + len(self.picks))
        if n >= len(self.in_play):
            self.picks[n - len(self.in_play)] = self.random(1 << 30)
            return self.forced[self.hidden[n - len(self.in_play)]] < 0
        slot, number = self.in_play[n], 0
        while self.starts[number + 1] <= slot:
            number += 1
        self._choose_slots(number, UNTOUCHED, UNSEEN if self.random(8) else REVEALED)
        other = self.chosen[self.random(len(self.chosen))]
        self._swap(slot, other)
        return other != slot


def _copy(source: list[int], target: list[int]) -> None:
    target.clear()
    target.extend(source)
