"""The real game so far as one seat knows it, and the worlds that may take its place."""

from cardlab.sims.compiler.stdlib.primitives import reserved
from cardlab.sims.engine import streams

ROOM = 200_000
# How much is known of a place in a shuffled pile.
UNTOUCHED, UNSEEN, REVEALED, HELD = range(4)
# Whether the rules have handled a card, and if so whether the seat saw it.
NEVER, IN_SIGHT, IN_SECRET = range(3)
# Ways to think of a new world, from the most forgetful on. BLIND also forgets from which hidden
# place an openly shown card came.
BLIND, FRESH, WALK = range(3)


class Record:
    """A slot is a place in a shuffle's result. An event is a shuffle, a die, a pick or a choice."""

    def __init__(self, cards: int) -> None:
        self.seat = self.key = self.counter = self.options_key = 0
        self.starts, self.truth, self.levels = reserved(ROOM), reserved(ROOM), reserved(ROOM)
        self.slot_of, self.pick_of = [-1] * cards, [-1] * cards
        # For each card: how much the seat knew of it before its last shuffle or hidden pick, how
        # much it knows since, and whether the rules hold it outside every pile.
        self.earlier, self.lately, self.held = [NEVER] * cards, [NEVER] * cards, [False] * cards
        # For each event: a hash of all that was seen before it, and what came of it. A hidden pick
        # has its true position, and the key of its card once the seat has seen that card.
        self.trail, self.values, self.forced = reserved(ROOM), reserved(ROOM), reserved(ROOM)
        self.hidden = reserved(ROOM)  # the events that are hidden picks
        self.unanswered = 0  # how many of the last ones are simultaneous with the decision in hand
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
            self.earlier[card] = self.lately[card] = NEVER
            self.held[card] = False

    def random(self, n: int) -> int:
        """From the player's own stream: the trial's would tell the future."""
        self.counter += 1
        return (streams.aside(self.key, self.counter) * n) >> 32

    def rewind(self, decision: int, visit: int) -> None:
        """Each option's n-th playout gets the same dice."""
        self.counter = streams.aside(self.key, (decision << 32) + (1 << 31) + visit) << 15

    def shuffled(self, card: int) -> None:
        """The card lies in the next slot."""
        self._lose_track(card)
        self.slot_of[card], self.pick_of[card] = len(self.truth), -1
        self.truth.append(card)
        self.levels.append(UNTOUCHED)

    def picked(self, card: int, event: int) -> None:
        if self.pick_of[card] >= 0:
            self._lose_track(card)
        self.pick_of[card] = event

    def _lose_track(self, card: int) -> None:
        self.earlier[card], self.lately[card] = max(self.earlier[card], self.lately[card]), NEVER

    def touch(self, card: int) -> None:
        slot = self.slot_of[card]
        self.lately[card] = self.lately[card] or IN_SECRET
        if slot >= 0 and self.levels[slot] == UNTOUCHED:
            self.levels[slot] = UNSEEN

    def see(self, card: int, openly: bool, in_a_pile: bool) -> None:
        """Holds the card to its slot and its pick in every world, if it surely came from there.

        A variable may remember a card that has been put back and shuffled, as in a draw with
        replacement. Showing that card tells nothing of where it lies now.
        """
        earlier = self.earlier[card]
        if not (in_a_pile or earlier == NEVER or (earlier == IN_SIGHT and self.held[card])):
            return
        slot, self.lately[card] = self.slot_of[card], IN_SIGHT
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
        self._list_cards_in_play()

    def adopt_world(self) -> None:
        """The world in hand takes the truth's place, since the seat cannot tell the two apart.
        Fresh deals then leave each revealed card where this world has it."""
        for number in range(len(self.starts) - 1):
            self._choose_slots(number, UNSEEN, REVEALED)
            revealed = [self.truth[slot] for slot in self.chosen if self.levels[slot] == REVEALED]
            for slot in self.chosen:
                self.levels[slot] = REVEALED if self.world[slot] in revealed else UNSEEN
        _copy(self.world, self.truth)
        self._list_cards_in_play()

    def _list_cards_in_play(self) -> None:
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
        self.guess_picks(len(self.picks))

    def guess_picks(self, last: int) -> None:
        for n in range(len(self.picks) - last, len(self.picks)):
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
