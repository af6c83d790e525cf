"""Playing the rules again on a seat's tapes, to learn whether the seat would have seen the same."""

from typing import Any

from cardlab.sims.agents.history import FREE, FROZEN, PINNED, SETTLED, History
from cardlab.sims.agents.maths import Dice, ln
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine import port as p
from cardlab.sims.engine.leaves import leaf_key
from cardlab.sims.engine.state import State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

ROOM = 1 << 20  # words of the store for a copy
REAL, ROOT, FIRST_BASE = 0, ROOM, 2 * ROOM  # places in the store
RULE_SLIP, BASE_SLIP = 1e-6, 0.1  # how often a seat is taken to leave its rule, or its base
# Why a replay has left the history.
FITS, WRONG_CARD, MISSING_PICK, BROKEN_RULE, OTHER = range(5)
MISSING = -3  # in place of a pick


class Replay:
    """What one replay found. Its lists run side by side, with an entry for each settled slot."""

    def __init__(self) -> None:
        self.slots: list[int] = []
        self.levels: list[int] = []
        self.seers: list[int] = []  # the other seats that saw the card
        self.holders: list[int] = []  # those that saw it first
        self.earlier: list[int] = []  # the entry of the same card in an earlier shuffle, or -1
        self.suspects: list[int] = []  # the entries of the cards that were last offered
        self.secrets = [0] * MAX_SEATS  # a hash of what each seat has seen, and not all have
        self.fault = self.reached = self.culprit = self.actor = self.facts = self.fact_line = 0
        self.choices = self.cost = self.slots_used = self.hidden = 0
        self.weight = 0.0  # the logarithm of the chance of the other seats' picks


class Replayer:
    def __init__(self, state: State, dice: Dice, rules: Any, slips: list[float]) -> None:
        """By seat: the rule that it is known to follow, and how often it leaves that."""
        self.state, self.dice, self.rules, self.slips = state, dice, rules, slips
        self.entry_of = [-1] * state.cards
        self.chance, self.with_secrets = 1.0, False

    def point_at(self, history: History) -> None:
        port = self.state.port
        self.state.set_up(1, p.EVERYTHING, p.ALL_SEATS)
        port[p.ME], port[p.TAPES], port[p.VIEWS] = history.seat, history.tapes, 0
        port[p.SLOTS], port[p.KNOWN_DICE] = history.slots, history.known_dice
        port[p.HIDDEN_DICE], port[p.KEY] = history.hidden_dice, self.dice.key
        for seat in range(MAX_SEATS):
            port[p.RULES + seat] = self.rules[seat]

    @outlined
    def run(self, history: History, found: Replay, strict: bool, new_base: int) -> None:
        """With `strict`, a pick against its seat's rule does not fit. After `new_base` choices,
        if that is above 0, it stops and keeps the game as the base."""
        state = self.state
        while True:
            self._begin(history, found)
            while self._follow(history, found) and not self._has_arrived(history, found):
                if new_base and found.choices == new_base:
                    return self._rebase(history, found)
                found.choices += 1
                if (position := self._pick(history, found, strict)) == MISSING:
                    break
                state.apply(position)
            found.slots_used, found.hidden = state.port[p.SLOTS_USED], state.port[p.HIDDEN_USED]
            found.weight += ln(self.chance)
            if found.hidden <= history.hidden_dice or history.hidden_dice == p.MAX_EVENTS:
                found.hidden = min(found.hidden, history.hidden_dice)
                return
            for _ in range(history.hidden_dice, min(2 * found.hidden + 8, p.MAX_EVENTS)):
                state.port[history.tapes + p.HIDDEN + history.hidden_dice] = self.dice.bits()
                history.hidden_dice += 1

    def _begin(self, history: History, found: Replay) -> None:
        found.slots.clear()
        found.levels.clear()
        found.seers.clear()
        found.holders.clear()
        found.earlier.clear()
        found.suspects.clear()
        found.fault, found.reached, found.culprit, found.actor = FITS, history.base, -1, 0
        found.choices, found.cost, found.weight, found.facts, self.chance = 0, 10, 0.0, 0, 1.0
        for seat in range(MAX_SEATS):
            found.secrets[seat] = history.base_secrets[seat] if history.base else 0
        for card in range(len(self.entry_of)):
            self.entry_of[card] = -1
        self.point_at(history)
        if history.base:
            self.state.restore(FIRST_BASE + history.seat * ROOM)
            self.state.apply(history.base_pick)
        else:
            self.state.start()

    def _has_arrived(self, history: History, found: Replay) -> bool:
        """Or has gone wrong, by ending."""
        if self.state.is_over:
            found.fault = OTHER
        return self.state.is_over or found.reached == len(history.keys)

    def _follow(self, history: History, found: Replay) -> bool:
        """Holds the events since the last pick to the history."""
        state, me, waiting = self.state, history.seat, len(found.slots)
        found.cost += state.port[p.EVENTS] + 3
        for n in range(state.port[p.EVENTS]):
            head, first, second = state.event(n)
            kind, seats = head & 255, head >> 8 & 255
            if kind == p.SETTLED:
                self._settle(found, first, second, waiting)
                waiting = waiting if second >= p.FIRST_TOKEN else len(found.slots)
                continue
            if kind == p.FACT:
                found.facts = blend(
                    found.facts, leaf_key(head >> 16 & 255, first, second, state.likeness)
                )
                found.fact_line = head >> 24
            elif kind == p.PICKED:
                found.facts = 0
            has_card = p.ARRIVES <= kind <= p.CARD or (kind == p.PICKED and second >= 0)
            entry = self.entry_of[second] if has_card else -1
            if key := state.as_seen(head, first, second, me):
                if found.reached == len(history.keys) or key != history.keys[found.reached]:
                    is_card = entry >= 0 and seats >> me & 1 and found.reached < len(history.keys)
                    is_card = is_card and history.faces[found.reached] not in (
                        -1,
                        state.likeness[second],
                    )
                    found.fault, found.culprit = (WRONG_CARD, entry) if is_card else (OTHER, -1)
                    return False
                found.reached += 1
            if entry >= 0:
                found.seers[entry] |= seats
                found.holders[entry] = found.holders[entry] or seats
                while entry >= 0 and seats >> me & 1 and found.levels[entry] != PINNED:
                    found.levels[entry], entry = PINNED, found.earlier[entry]
            if self.with_secrets and seats != EVERYONE:
                for seat in range(state.seats):
                    if seats >> seat & 1:
                        found.secrets[seat] = blend(
                            found.secrets[seat], state.as_seen(head, first, second, seat)
                        )
        return True

    def _settle(self, found: Replay, slot: int, card: int, first_of_chain: int) -> None:
        """A slot may hold a token of an earlier shuffle. Then that slot is settled next."""
        found.slots.append(slot)
        found.levels.append(SETTLED)
        found.seers.append(0)
        found.holders.append(0)
        if card >= p.FIRST_TOKEN:
            found.earlier.append(len(found.slots))
        else:
            found.earlier.append(self.entry_of[card])
            self.entry_of[card] = first_of_chain

    def _pick(self, history: History, found: Replay, strict: bool) -> int:
        """The pick that the history has next. A seat's pick is evidence of what it could choose from."""
        state, seat = self.state, self.state.seat
        advised, found.actor = state.port[p.ADVISED], seat
        if seat != history.seat:
            self._note_suspects(found)
            if state.port[p.SECRET]:
                return advised if advised >= 0 else p.FROM_THE_TAPE
        wanted, position, copies = history.picks[found.reached], MISSING, 0
        for option in range(state.count - 1, -1, -1):
            if state.key(option) == wanted:
                position, copies = option, copies + 1
        if not copies:
            found.fault = MISSING_PICK
        elif seat != history.seat:
            slip, follows = (
                (self.slips[seat], state.key(advised) == wanted) if advised >= 0 else (1.0, False)
            )
            if strict and advised >= 0 and not follows and not history.forgiven[found.reached]:
                found.fault = BROKEN_RULE
                return MISSING
            position = advised if follows else position
            self.chance *= slip * copies / state.count + (1 - slip) * follows
            if self.chance < 1e-200:
                found.weight, self.chance = found.weight + ln(self.chance), 1.0
        return position

    def _note_suspects(self, found: Replay) -> None:
        found.suspects.clear()
        for option in range(self.state.count):
            card = self.state.port[p.OPTION_CARDS + option]
            if card >= 0 and self.entry_of[card] >= 0:
                found.suspects.append(self.entry_of[card])

    def _rebase(self, history: History, found: Replay) -> None:
        state, levels = self.state, history.tapes + p.LEVELS
        if (position := self._pick(history, found, False)) == MISSING:
            return
        state.save(FIRST_BASE + history.seat * ROOM, ROOM)
        history.base, history.base_pick = found.reached, position
        history.base_slots, history.base_hidden = (
            state.port[p.SLOTS_USED],
            state.port[p.HIDDEN_USED],
        )
        for seat in range(MAX_SEATS):
            history.base_secrets[seat] = found.secrets[seat]
        for slot in history.settled:
            state.port[levels + slot] = FREE
        history.settled.clear()
        for slot in found.slots:
            state.port[levels + slot] = FROZEN
