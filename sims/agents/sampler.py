"""Determinizations for one seat: shuffles, hidden dice and secret picks that fit what it has seen.

It never meets the true ones, so whatever it fails to do, it cannot tell the seat too much. A first
determinization is found by repairing a random one, fault by fault. From there a Markov chain
(Metropolis and Hastings) visits the others as often as they are likely.
"""

from cardlab.sims.agents.history import FREE, PINNED, SETTLED, History
from cardlab.sims.agents.maths import Dice, ln
from cardlab.sims.agents.replay import (
    BROKEN_RULE,
    FITS,
    MISSING_PICK,
    ROOM,
    ROOT,
    WRONG_CARD,
    Replay,
    Replayer,
)
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine import port as p
from cardlab.sims.engine.state import State
from cardlab.sims.kit.pile import EVERYONE

# The moves of the chain, and what a success of each is worth.
ALL_ANEW, UNSEEN_ANEW, SWAP_UNSEEN, SWAP_ANY, ONE_SECRET = range(5)
WORTH = (6.0, 4.0, 1.0, 0.5, 1.0)
WINDOW = 128  # choices that a replay of a long game has at least, and half of what it has at most
NEAR = 40  # settled cards, within which two may be of one hand
OLD_SHUFFLES = 8  # from before the base, which are still dealt anew
FORGIVE_AFTER, THAW_AFTER, GIVE_UP_AFTER = 60, 200, 1500  # repairs that bring no progress


class Sampler:
    """`kept` is the replay of the determinization in hand. If it fits, its game is copied at ROOT."""

    def __init__(self, state: State, dice: Dice, replayer: Replayer, history: History) -> None:
        self.state, self.dice, self.replayer, self.history = state, dice, replayer, history
        self.kept, self.tried = Replay(), Replay()
        self.undo: list[tuple[int, int]] = []  # words of the tapes, with what they were
        self.source: list[int] = []  # of the kept one's shuffles, which each replay writes over
        self.chosen: list[int] = []
        self.free: list[int] = []  # the slots that nothing has looked at
        self.cost = self.steps = self.moves = self.renewals = self.width = 0
        self.source_is_spoilt = self.free_is_stale = False

    # The tapes

    def _level(self, slot: int) -> int:
        return self.state.port[self.history.tapes + p.LEVELS + slot]

    def _first_of(self, slot: int) -> int:
        return self.state.port[self.history.tapes + p.FIRSTS + slot]

    def _face_in(self, slot: int) -> int:
        port, tapes, index = self.state.port, self.history.tapes, p.FIRST_TOKEN + slot
        while index >= p.FIRST_TOKEN:
            index = port[tapes + p.SOURCE + port[tapes + p.ORDER + index - p.FIRST_TOKEN]]
        return self.state.likeness[index]

    def _write(self, at: int, word: int) -> None:
        self.undo.append((at, self.state.port[at]))
        self.state.port[at] = word

    def _swap(self, one: int, other: int) -> None:
        port, order = self.state.port, self.history.tapes + p.ORDER
        first, second = port[order + one], port[order + other]
        self._write(order + one, second)
        self._write(order + other, first)

    def _choose_slots(self, first: int, highest: int) -> None:
        """Those of one shuffle, up to a level."""
        self.chosen.clear()
        slot = first
        while slot < self.history.slots and self._first_of(slot) == first:
            if self._level(slot) <= highest:
                self.chosen.append(slot)
            slot += 1

    def _deal_anew(self, highest: int) -> None:
        for first in self.history.shuffles:
            self._choose_slots(first, highest)
            for last in range(len(self.chosen) - 1, 0, -1):
                self._swap(self.chosen[last], self.chosen[self.dice.below(last + 1)])

    def _secrets_anew(self, start: int, stop: int) -> None:
        for n in range(start, stop):
            self._write(self.history.tapes + p.HIDDEN + n, self.dice.bits())

    @outlined
    def _try(self, strict: bool) -> None:
        self.replayer.run(self.history, self.tried, strict, 0)
        self.cost += self.tried.cost
        self.source_is_spoilt = True

    @outlined
    def _keep(self) -> None:
        port, history, found = self.state.port, self.history, self.tried
        self.kept, self.tried = found, self.kept
        for slot in history.settled:
            port[history.tapes + p.LEVELS + slot] = FREE
        history.settled.clear()
        for entry, slot in enumerate(found.slots):
            port[history.tapes + p.LEVELS + slot] = found.levels[entry]
            history.settled.append(slot)
        self.source.clear()
        for slot in range(history.base_slots, found.slots_used):
            self.source.append(port[history.tapes + p.SOURCE + slot])
        self.undo.clear()
        self.source_is_spoilt, self.free_is_stale = False, True
        if found.fault == FITS:
            self.state.save(ROOT, ROOM)
            self.width = self.state.count

    def _take_back(self) -> None:
        port, start = self.state.port, self.history.tapes + p.SOURCE + self.history.base_slots
        while self.undo:
            at, word = self.undo.pop()
            port[at] = word
        for n in range(len(self.source) if self.source_is_spoilt else 0):
            port[start + n] = self.source[n]
        self.source_is_spoilt = False

    # The first determinization

    @outlined
    def begin(self, history: History) -> bool:
        """Whether one was found that fits the whole history."""
        self.history, self.cost, self.steps, self.moves = history, 0, 0, 0
        self.renewals = 0
        self.undo.clear()
        for kind in range(len(WORTH)):
            history.gains[kind] *= 0.5
            history.tries[kind] *= 0.5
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
        while self.kept.fault != FITS and stalled < GIVE_UP_AFTER:
            before, stalled = self.kept.reached, stalled + 1
            if self.kept.fault == BROKEN_RULE and stalled > FORGIVE_AFTER:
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
                stalled *= self.tried.reached == before
                self._keep()
            else:
                self._take_back()
        history.span = self.kept.choices if self.kept.fault == FITS else 0
        return self.kept.fault == FITS

    def _thaw(self) -> None:
        history = self.history
        history.base = history.base_slots = history.base_hidden = 0
        history.shuffles.clear()
        for slot in range(history.slots):
            self.state.port[history.tapes + p.LEVELS + slot] = FREE
            if self._first_of(slot) == slot:
                history.shuffles.append(slot)

    def _repair(self) -> bool:
        """Changes the tapes where that may help. False if there is nothing to change."""
        kept, dice = self.kept, self.dice
        face = self.history.faces[kept.reached] if kept.reached < len(self.history.faces) else -1
        if face >= 0 and dice.below(8):
            entry = kept.culprit if kept.fault == WRONG_CARD else -1
            entry = self._unseen_entry(1 << kept.actor) if kept.fault == MISSING_PICK else entry
            while entry >= 0 and kept.levels[entry] != PINNED:
                if self._bring(face, kept.slots[entry]):
                    return True
                entry = kept.earlier[entry]
        if dice.below(2) and self._put_off():
            return True
        secrets, entry = kept.hidden - self.history.base_hidden, -1
        if kept.suspects and not dice.below(3):
            entry = kept.suspects[dice.below(len(kept.suspects))]
        if entry < 0 or kept.levels[entry] == PINNED:
            entry = self._unseen_entry(1 << kept.actor if dice.below(2) else 0)
        if secrets and (entry < 0 or not dice.below(3)):
            late = kept.hidden - 1 - dice.below(1 + dice.below(min(secrets, 4 << dice.below(8))))
            self._secrets_anew(late, late + 1)
            return True
        any_card = entry < 0 or not dice.below(16)
        if any_card and not kept.slots:
            return False
        slot = kept.slots[dice.below(len(kept.slots)) if any_card else entry]
        self._choose_slots(self._first_of(slot), PINNED if any_card else SETTLED)
        self._swap(slot, self.chosen[dice.below(len(self.chosen))])
        return True

    def _put_off(self) -> bool:
        """For a fault in the order of another seat's cards: one of them moves past some others,
        which keep their order. If it is unseen, it becomes the next card that is to be revealed."""
        history, kept, dice = self.history, self.kept, self.dice
        entry = self._unseen_entry(EVERYONE)
        if entry < 0:
            return False
        holders, way, passes = kept.holders[entry], 1 if dice.below(2) else -1, dice.below(9)
        if is_seen := not dice.below(3):
            entry = self._entry_held_by(holders, entry)
        slot = kept.slots[entry]
        while passes and 0 <= (entry := entry + way) < len(kept.slots):
            other = kept.slots[entry]
            if kept.holders[entry] == holders and self._first_of(other) == self._first_of(slot):
                self._swap(slot, other)
                slot, passes = other, passes - 1
        if is_seen:
            return True
        for ahead in range(self.kept.reached, min(self.kept.reached + 4, len(history.faces))):
            if history.faces[ahead] >= 0:
                if self._face_in(slot) != history.faces[ahead]:
                    self._bring(history.faces[ahead], slot)
                break
        return True

    def _entry_held_by(self, holders: int, near: int) -> int:
        found, count = near, 0
        for entry in range(max(near - NEAR, 0), min(near + NEAR, len(self.kept.slots))):
            count += self.kept.holders[entry] == holders
            if self.kept.holders[entry] == holders and not self.dice.below(count):
                found = entry
        return found

    def _unseen_entry(self, seers: int) -> int:
        """A settled card that the seat has not seen, but if possible that these others have."""
        kept, found, best, count = self.kept, -1, 0, 0
        for entry in range(len(kept.slots)):
            merit = (kept.levels[entry] == SETTLED) * (1 + (kept.seers[entry] & seers != 0))
            count = 1 if merit > best else count + (merit == best)
            if merit and merit >= best and not self.dice.below(count):
                found, best = entry, merit
        return found

    def _bring(self, face: int, slot: int) -> bool:
        self._choose_slots(self._first_of(slot), SETTLED)
        found = count = 0
        for other in self.chosen:
            if other != slot and self._face_in(other) == face:
                count += 1
                found = found if self.dice.below(count) else other
        if count:
            self._swap(slot, found)
        return count > 0

    # The chain

    @property
    def can_move(self) -> bool:
        return len(self.kept.slots) > 0 or self.kept.hidden > self.history.base_hidden

    @property
    def has_unknowns(self) -> bool:
        return SETTLED in self.kept.levels or self.kept.hidden > self.history.base_hidden

    @property
    def is_stuck(self) -> bool:
        """Whether it has tried for a while, and no card that the seat has not seen has changed."""
        return self.steps >= 12 and not self.moves and SETTLED in self.kept.levels

    @outlined
    def step(self) -> bool:
        """One move. True if it led to a determinization that owes little to the last."""
        history, kept, dice = self.history, self.kept, self.dice
        kind, secrets = self._kind_of_move(), kept.hidden - history.base_hidden
        history.tries[kind] += 1
        self.steps += 1
        one = other = -1
        if kind == ALL_ANEW:
            self._deal_anew(PINNED)
            self._secrets_anew(history.base_hidden, history.hidden_dice)
        elif kind == UNSEEN_ANEW:
            self._deal_anew(SETTLED)
            # Where no card is unseen, to keep all the secrets would be no move at all.
            latest = max(dice.below(2 << dice.below(4)), int(SETTLED not in kept.levels))
            self._secrets_anew(kept.hidden - min(secrets, latest), kept.hidden)
        elif kind == ONE_SECRET:
            one = history.base_hidden + dice.below(secrets)
            self._secrets_anew(one, one + 1)
        else:
            highest = SETTLED if kind == SWAP_UNSEEN else PINNED
            one = kept.slots[
                self._unseen_entry(0) if kind == SWAP_UNSEEN else dice.below(len(kept.slots))
            ]
            self._choose_slots(self._first_of(one), highest)
            other = self.chosen[dice.below(len(self.chosen))]
            if one == other:
                return False
            self._swap(one, other)
        changes = other < 0 or self._face_in(one) != self._face_in(other)
        self._try(False)
        odds = self._odds_of_the_way_back(kind, one, other) if self.tried.fault == FITS else 0.0
        if not odds or ln(dice.uniform() / odds) > self.tried.weight - kept.weight:
            self._take_back()
            return False
        self._keep()
        history.gains[kind] += WORTH[kind] * (1.0 if changes else 0.3)
        self.moves += changes and kind != ONE_SECRET
        self.renewals += kind <= UNSEEN_ANEW
        return kind <= UNSEEN_ANEW

    def _kind_of_move(self) -> int:
        """Those that have brought most of late are tried most."""
        history, total, found = self.history, 0.0, ALL_ANEW
        for kind in range(len(WORTH)):
            possible = (
                SETTLED in self.kept.levels if kind == SWAP_UNSEEN else len(self.kept.slots) > 0
            )
            possible = self.kept.hidden > history.base_hidden if kind == ONE_SECRET else possible
            if possible or kind <= UNSEEN_ANEW:
                share = (history.gains[kind] + 1) / (history.tries[kind] + 2)
                total += share
                found = kind if self.dice.uniform() * total < share else found
        return found

    def _odds_of_the_way_back(self, kind: int, one: int, other: int) -> float:
        """How much likelier the opposite move is than this one: Hastings's factor."""
        kept, tried, base = self.kept, self.tried, self.history.base_hidden
        if kind == ALL_ANEW:
            return 1.0
        if kind == ONE_SECRET:
            return (kept.hidden - base) / (tried.hidden - base) if one < tried.hidden else 0.0
        pinned, pinned_before = tried.levels.count(PINNED), kept.levels.count(PINNED)
        if kind != SWAP_ANY:  # the way back is open only if the same slots are seen
            for entry, slot in enumerate(tried.slots):
                if tried.levels[entry] == PINNED and self._level(slot) != PINNED:
                    return 0.0
            if pinned != pinned_before or kind == UNSEEN_ANEW:
                return float(pinned == pinned_before and tried.hidden == kept.hidden)
        left_out = pinned * (kind == SWAP_UNSEEN)
        forth = (1 + (self._level(other) != FREE)) / (len(kept.slots) - left_out)
        return (
            ((one in tried.slots) + (other in tried.slots))
            / max(len(tried.slots) - left_out, 1)
            / forth
        )

    def new_future(self) -> None:
        """Deals anew the slots that nothing has looked at, on which the copy at ROOT cannot depend."""
        port, order = self.state.port, self.history.tapes + p.ORDER
        if self.free_is_stale:
            self.free_is_stale = False
            self.free.clear()
            for first in self.history.shuffles:
                self._choose_slots(first, FREE)
                self.free.extend(self.chosen)
        start = 0
        for n, slot in enumerate(self.free):
            start = start if self._first_of(slot) == self._first_of(self.free[start]) else n
            other = self.free[start + self.dice.below(n - start + 1)]
            port[order + slot], port[order + other] = port[order + other], port[order + slot]
