"""Determinizations for one seat: shuffles, hidden dice and secret picks that fit what it has seen.

It never meets the true ones, so whatever it fails to do, it cannot tell the seat too much. A first
determinization is found by repairing a random one, fault by fault. From there a Markov chain
(Metropolis and Hastings) visits the others as often as they are likely.
"""

from typing import NamedTuple

from cardlab.sims.agents.maths import Dice, ln
from cardlab.sims.agents.player import ROOM
from cardlab.sims.agents.search.history import History, Move
from cardlab.sims.agents.search.replay import NO_ENTRY, ROOT, Fault, Replay, Replayer
from cardlab.sims.compiler.stdlib.primitives import number_of, outlined
from cardlab.sims.engine.atoms import NO_CARD
from cardlab.sims.engine.port import FIRST_TOKEN, Knowledge, ShuffleSlot
from cardlab.sims.engine.state import State
from cardlab.sims.kit.pile import EVERYONE

FREE, SETTLED, PINNED = Knowledge.FREE, Knowledge.SETTLED, Knowledge.PINNED
WORTH = (6.0, 4.0, 1.0, 0.5, 1.0)  # of a success of each Move
WINDOW = 128  # choices that a replay of a long game has at least, and half of what it has at most
NEAR = 40  # settled cards, within which two may be of one hand
OLD_SHUFFLES = 8  # from before the base, which are still dealt anew
FORGIVE_AFTER, THAW_AFTER, GIVE_UP_AFTER = 60, 200, 1500  # repairs that bring no progress


class Swap(NamedTuple):
    one: int
    other: int


class OldSecret(NamedTuple):
    place: int
    bits: int


class Sampler:
    """`kept` is the replay of the determinization in hand. If it fits, its game is copied at ROOT."""

    def __init__(self, state: State, dice: Dice, replayer: Replayer, history: History) -> None:
        self.state, self.dice, self.replayer, self.history = state, dice, replayer, history
        self.kept, self.tried = Replay(), Replay()
        self.swaps: list[Swap] = []  # These two are the changes since the kept one.
        self.old_secrets: list[OldSecret] = []
        self.source: list[int] = []  # of the kept one's shuffles, which each replay writes over
        self.chosen: list[int] = []
        self.free: list[int] = []  # the slots that nothing has looked at
        self.cost = self.steps = self.moves = self.renewals = self.width = 0
        self.source_is_spoilt = self.free_is_stale = False

    # The record of chance

    def _slot(self, number: int) -> ShuffleSlot:
        return self.history.record.slots[number]

    def _face_in(self, slot: int) -> int:
        index = FIRST_TOKEN + slot
        while index >= FIRST_TOKEN:
            index = self._slot(self._slot(index - FIRST_TOKEN).order).source
        return self.state.classes[index]

    def _exchange(self, one: int, other: int) -> None:
        first, second = self._slot(one), self._slot(other)
        first.order, second.order = second.order, first.order

    def _swap(self, one: int, other: int) -> None:
        self.swaps.append(Swap(one, other))
        self._exchange(one, other)

    def _choose_slots(self, first: int, most: Knowledge) -> None:
        """Those of one shuffle, of which no more than this is known."""
        self.chosen.clear()
        slot = first
        while slot < self.history.slots and self._slot(slot).first == first:
            if number_of(self._slot(slot).knowledge) <= number_of(most):
                self.chosen.append(slot)
            slot += 1

    def _deal_anew(self, most: Knowledge) -> None:
        for first in self.history.shuffles:
            self._choose_slots(first, most)
            for last in range(len(self.chosen) - 1, 0, -1):
                self._swap(self.chosen[last], self.chosen[self.dice.below(last + 1)])

    def _secrets_anew(self, start: int, stop: int) -> None:
        secrets = self.history.record.hidden_dice
        for place in range(start, stop):
            self.old_secrets.append(OldSecret(place, secrets[place]))
            secrets[place] = self.dice.bits()

    def _forget_changes(self) -> None:
        self.swaps.clear()
        self.old_secrets.clear()

    @outlined
    def _try(self, strict: bool) -> None:
        self.replayer.run(self.history, self.tried, strict, 0)
        self.cost += self.tried.cost
        self.source_is_spoilt = True

    @outlined
    def _keep(self) -> None:
        history, found = self.history, self.tried
        self.kept, self.tried = found, self.kept
        for slot in history.settled:
            self._slot(slot).knowledge = FREE
        history.settled.clear()
        for entry, slot in enumerate(found.slots):
            self._slot(slot).knowledge = found.knowledge[entry]
            history.settled.append(slot)
        self.source.clear()
        for slot in range(history.base_slots, found.slots_used):
            self.source.append(self._slot(slot).source)
        self._forget_changes()
        self.source_is_spoilt, self.free_is_stale = False, True
        if found.fits:
            self.state.save(ROOT, ROOM)
            self.width = self.state.count

    def _take_back(self) -> None:
        for one, other in reversed(self.swaps):
            self._exchange(one, other)
        for place, bits in reversed(self.old_secrets):
            self.history.record.hidden_dice[place] = bits
        self._forget_changes()
        if self.source_is_spoilt:
            for slot, source in enumerate(self.source, self.history.base_slots):
                self._slot(slot).source = source
        self.source_is_spoilt = False

    # The first determinization

    @outlined
    def begin(self, history: History) -> bool:
        """Whether one was found that fits the whole history."""
        self.history, self.cost, self.steps, self.moves = history, 0, 0, 0
        self.renewals = 0
        self._forget_changes()
        for move in range(len(Move)):
            history.gains[move] *= 0.5
            history.tries[move] *= 0.5
        if history.span > 2 * WINDOW:
            self.replayer.run(history, self.tried, False, history.span - WINDOW)
            while (
                len(history.shuffles) > OLD_SHUFFLES
                and history.shuffles[OLD_SHUFFLES] < history.base_slots
            ):
                history.shuffles.pop(0)
        self._try(True)
        self._keep()
        stalled = 0
        while not self.kept.fits and stalled < GIVE_UP_AFTER:
            before, stalled = self.kept.reached, stalled + 1
            if self.kept.fault is Fault.BROKEN_RULE and stalled > FORGIVE_AFTER:
                history.forgiven[before] = True
            elif history.base and stalled > THAW_AFTER:
                self._thaw()
                before = 0
            elif not self._repair():
                stalled += FORGIVE_AFTER
            elif stalled > FORGIVE_AFTER:  # perhaps no one change helps, but several at once do
                for _ in range(self.dice.below(3)):
                    self._repair()
            self._try(True)
            if self.tried.reached >= before:
                if self.tried.reached > before:
                    stalled = 0
                self._keep()
            else:
                self._take_back()
        history.span = self.kept.choices if self.kept.fits else 0
        return self.kept.fits

    def _thaw(self) -> None:
        history = self.history
        history.base = history.base_slots = history.base_hidden = 0
        history.shuffles.clear()
        for slot in range(history.slots):
            self._slot(slot).knowledge = FREE
            if self._slot(slot).first == slot:
                history.shuffles.append(slot)

    def _repair(self) -> bool:
        """Changes the record of chance where that may help. False if there is nothing to change."""
        kept, dice = self.kept, self.dice
        face = self.history.face_at(kept.reached)
        if face != NO_CARD and dice.below(8):
            entry = kept.culprit
            if kept.fault is Fault.MISSING_PICK:
                entry = self._unseen_entry(1 << kept.actor)
            while entry != NO_ENTRY and kept.knowledge[entry] is not PINNED:
                if self._bring(face, kept.slots[entry]):
                    return True
                entry = kept.earlier[entry]
        if dice.below(2) and self._put_off():
            return True
        secrets, entry = kept.hidden - self.history.base_hidden, NO_ENTRY
        if kept.suspects and not dice.below(3):
            entry = kept.suspects[dice.below(len(kept.suspects))]
        if entry == NO_ENTRY or kept.knowledge[entry] is PINNED:
            entry = self._unseen_entry(1 << kept.actor if dice.below(2) else 0)
        if secrets and (entry == NO_ENTRY or not dice.below(3)):
            late = kept.hidden - 1 - dice.below(1 + dice.below(min(secrets, 4 << dice.below(8))))
            self._secrets_anew(late, late + 1)
            return True
        any_card = entry == NO_ENTRY or not dice.below(16)
        if any_card and not kept.slots:
            return False
        slot = kept.slots[dice.below(len(kept.slots)) if any_card else entry]
        self._choose_slots(self._slot(slot).first, PINNED if any_card else SETTLED)
        self._swap(slot, self.chosen[dice.below(len(self.chosen))])
        return True

    def _put_off(self) -> bool:
        """For a fault in the order of another seat's cards: one of them moves past some others,
        which keep their order. If it is unseen, it becomes the next card that is to be revealed."""
        history, kept, dice = self.history, self.kept, self.dice
        entry = self._unseen_entry(EVERYONE)
        if entry == NO_ENTRY:
            return False
        holders, way, passes = kept.holders[entry], 1 if dice.below(2) else -1, dice.below(9)
        if is_seen := not dice.below(3):
            entry = self._entry_held_by(holders, entry)
        slot = kept.slots[entry]
        while passes and 0 <= (entry := entry + way) < len(kept.slots):
            other = kept.slots[entry]
            if kept.holders[entry] == holders and self._slot(other).first == self._slot(slot).first:
                self._swap(slot, other)
                slot, passes = other, passes - 1
        if is_seen:
            return True
        for ahead in range(self.kept.reached, self.kept.reached + 4):
            if (face := history.face_at(ahead)) != NO_CARD:
                if self._face_in(slot) != face:
                    self._bring(face, slot)
                break
        return True

    def _entry_held_by(self, holders: int, near: int) -> int:
        found, count = near, 0
        for entry in range(max(near - NEAR, 0), min(near + NEAR, len(self.kept.slots))):
            if self.kept.holders[entry] == holders:
                count += 1
                if not self.dice.below(count):
                    found = entry
        return found

    def _unseen_entry(self, seers: int) -> int:
        """A settled card that the seat has not seen, but if possible that these others have."""
        kept, found, best, count = self.kept, NO_ENTRY, 0, 0
        for entry in range(len(kept.slots)):
            merit = 2 if kept.seers[entry] & seers else 1
            if kept.knowledge[entry] is SETTLED and merit >= best:
                count = 1 if merit > best else count + 1
                if not self.dice.below(count):
                    found, best = entry, merit
        return found

    def _bring(self, face: int, slot: int) -> bool:
        self._choose_slots(self._slot(slot).first, SETTLED)
        found = count = 0
        for other in self.chosen:
            if other != slot and self._face_in(other) == face:
                count += 1
                if not self.dice.below(count):
                    found = other
        if count:
            self._swap(slot, found)
        return count > 0

    # The chain

    @property
    def can_move(self) -> bool:
        return len(self.kept.slots) > 0 or self.kept.hidden > self.history.base_hidden

    @property
    def has_unknowns(self) -> bool:
        return SETTLED in self.kept.knowledge or self.kept.hidden > self.history.base_hidden

    @property
    def is_stuck(self) -> bool:
        """Whether it has tried for a while, and no card that the seat has not seen has changed."""
        return self.steps >= 12 and not self.moves and SETTLED in self.kept.knowledge

    @outlined
    def step(self) -> bool:
        """One move. True if it led to a determinization that owes little to the last."""
        history, kept, dice, move = self.history, self.kept, self.dice, self._next_move()
        history.tries[number_of(move)] += 1
        self.steps += 1
        one, other = self._make(move)
        is_swap = move is Move.SWAP_UNSEEN or move is Move.SWAP_ANY
        if is_swap and one == other:
            return False
        changes = not is_swap or self._face_in(one) != self._face_in(other)
        self._try(False)
        tried = self.tried
        odds = self._odds_of_the_way_back(move, one, other) if tried.fits else 0.0
        gain = (tried.picks_weight - kept.picks_weight) + (tried.dice_weight - kept.dice_weight)
        if not odds or ln(dice.uniform() / odds) > gain:
            self._take_back()
            return False
        self._keep()
        history.gains[number_of(move)] += WORTH[number_of(move)] * (1.0 if changes else 0.3)
        if changes and move is not Move.ONE_SECRET:
            self.moves += 1
        if renews := move is Move.ALL_ANEW or move is Move.UNSEEN_ANEW:
            self.renewals += 1
        return renews

    def _make(self, move: Move) -> Swap:
        """Returns the slots of a swap, or twice the place of one secret."""
        history, kept, dice = self.history, self.kept, self.dice
        secrets, one, other = kept.hidden - history.base_hidden, 0, 0
        if move is Move.ALL_ANEW:
            self._deal_anew(PINNED)
            self._secrets_anew(history.base_hidden, history.hidden_dice)
        elif move is Move.UNSEEN_ANEW:
            self._deal_anew(SETTLED)
            # Where no card is unseen, to keep all the secrets would be no move at all.
            latest = max(dice.below(2 << dice.below(4)), 0 if SETTLED in kept.knowledge else 1)
            self._secrets_anew(kept.hidden - min(secrets, latest), kept.hidden)
        elif move is Move.ONE_SECRET:
            one = other = history.base_hidden + dice.below(secrets)
            self._secrets_anew(one, one + 1)
        else:
            only_unseen = move is Move.SWAP_UNSEEN
            one = kept.slots[self._unseen_entry(0) if only_unseen else dice.below(len(kept.slots))]
            self._choose_slots(self._slot(one).first, SETTLED if only_unseen else PINNED)
            other = self.chosen[dice.below(len(self.chosen))]
            self._swap(one, other)
        return Swap(one, other)

    def _is_possible(self, move: Move) -> bool:
        if move is Move.SWAP_UNSEEN:
            return SETTLED in self.kept.knowledge
        if move is Move.ONE_SECRET:
            return self.kept.hidden > self.history.base_hidden
        return move is not Move.SWAP_ANY or len(self.kept.slots) > 0

    def _next_move(self) -> Move:
        """Those that have brought most of late are tried most."""
        history, total, found = self.history, 0.0, Move.ALL_ANEW
        for move in Move:
            if self._is_possible(move):
                share = (history.gains[number_of(move)] + 1) / (history.tries[number_of(move)] + 2)
                total += share
                if self.dice.uniform() * total < share:
                    found = move
        return found

    def _odds_of_the_way_back(self, move: Move, one: int, other: int) -> float:
        """How much likelier the opposite move is than this one: Hastings's factor."""
        kept, tried, base = self.kept, self.tried, self.history.base_hidden
        if move is Move.ALL_ANEW:
            return 1.0
        if move is Move.ONE_SECRET:
            return (kept.hidden - base) / (tried.hidden - base) if one < tried.hidden else 0.0
        pinned, pinned_before = tried.knowledge.count(PINNED), kept.knowledge.count(PINNED)
        if move is not Move.SWAP_ANY:  # The way back is open only if the same slots are seen.
            for entry, slot in enumerate(tried.slots):
                if tried.knowledge[entry] is PINNED and self._slot(slot).knowledge is not PINNED:
                    return 0.0
            if pinned != pinned_before:
                return 0.0
            if move is Move.UNSEEN_ANEW:
                return 1.0 if tried.hidden == kept.hidden else 0.0
        left_out = pinned if move is Move.SWAP_UNSEEN else 0
        ways_forth = 1 if self._slot(other).knowledge is FREE else 2
        ways_back = (one in tried.slots) + (other in tried.slots)
        forth = ways_forth / (len(kept.slots) - left_out)
        return ways_back / max(len(tried.slots) - left_out, 1) / forth

    def new_future(self) -> None:
        """Deals anew the slots that nothing has looked at, on which the copy at ROOT cannot depend."""
        if self.free_is_stale:
            self.free_is_stale = False
            self.free.clear()
            for first in self.history.shuffles:
                self._choose_slots(first, FREE)
                self.free.extend(self.chosen)
        start = 0
        for n, slot in enumerate(self.free):
            if self._slot(slot).first != self._slot(self.free[start]).first:
                start = n
            self._exchange(slot, self.free[start + self.dice.below(n - start + 1)])
