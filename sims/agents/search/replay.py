"""Playing the rules again on a record of chance, to learn if its seat would have seen the same."""

from enum import Enum, auto

from cardlab.sims.agents.job import NO_PLAYER, Job
from cardlab.sims.agents.maths import Dice, ln
from cardlab.sims.agents.player import REAL, ROOM
from cardlab.sims.agents.search.history import History
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine import port as p
from cardlab.sims.engine.atoms import NO_CARD
from cardlab.sims.engine.events import Event, EventKind
from cardlab.sims.engine.port import Knowledge, Logging
from cardlab.sims.engine.state import State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.dealer import NO_ADVICE
from cardlab.sims.kit.pile import ALL_SEATS, MAX_SEATS

ROOT, FIRST_BASE = REAL + ROOM, REAL + 2 * ROOM  # places in the store
RULE_SLIP, BASE_SLIP = 1e-6, 0.1  # how often a seat is taken to leave its rule, or its base
MISSING = -3  # in place of a pick
NO_ENTRY = -1


class Fault(Enum):
    """Why a replay has left the history."""

    NONE = auto()
    WRONG_CARD = auto()
    MISSING_PICK = auto()
    BROKEN_RULE = auto()
    OTHER = auto()


class Hints:
    """The facts since the last pick, and the scores at the last choice."""

    def __init__(self) -> None:
        self.facts = self.fact_line = self.scores = 0

    def hear(self, state: State, event: Event) -> None:
        if event.kind is EventKind.FACT:
            self.facts, self.fact_line = (
                blend(self.facts, event.fact_key(state.classes)),
                event.line,
            )
        elif event.kind is EventKind.PICKED:
            self.facts = 0
        elif event.kind is EventKind.CHOICE:
            self.scores = event.value


class Replay:
    """What one replay found. Its first lists have an entry for each slot that was settled."""

    def __init__(self) -> None:
        self.slots: list[int] = []
        self.knowledge: list[Knowledge] = []
        self.seers: list[int] = []  # the seats that saw the card
        self.holders: list[int] = []  # those that saw it first
        self.earlier: list[int] = []  # the entry of the same card in an earlier shuffle
        self.suspects: list[int] = []  # the entries of the cards that were last offered
        self.secrets = [0] * MAX_SEATS  # a hash of what each seat has seen, and not all have
        self.fault, self.hints, self.lines_differ = Fault.NONE, Hints(), False
        self.reached = self.culprit = self.actor = 0
        self.choices = self.cost = self.slots_used = self.hidden = 0
        # The logarithms of the chances of the other seats' picks, and of the dice that were seen.
        self.picks_weight = self.dice_weight = 0.0

    @property
    def fits(self) -> bool:
        return self.fault is Fault.NONE

    def clear(self) -> None:
        self.slots.clear()
        self.knowledge.clear()
        self.seers.clear()
        self.holders.clear()
        self.earlier.clear()
        self.suspects.clear()
        self.fault, self.culprit, self.actor, self.lines_differ = Fault.NONE, NO_ENTRY, 0, False
        self.choices, self.cost, self.hints.facts = 0, 10, 0
        self.picks_weight = self.dice_weight = 0.0


class Replayer:
    def __init__(self, state: State, dice: Dice, job: Job) -> None:
        self.state, self.dice, self.job = state, dice, job
        self.entry_of = [NO_ENTRY] * state.cards
        self.picks_chance = self.dice_chance = 1.0  # what is not yet in the replay's weights
        self.with_secrets = False

    def _point_at(self, history: History) -> None:
        port = self.state.port
        self.state.set_up(True, Logging.EVERYTHING, ALL_SEATS)
        port.me, port.gives_views, port.key = history.seat, False, self.dice.key
        port.gives_facts = port.audits
        port.slots, port.known_dice = history.slots, history.known_dice
        port.hidden_dice = history.hidden_dice
        for seat in range(MAX_SEATS):
            port.rules[seat] = self.job.seats[seat].rule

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
            found.slots_used, found.hidden = state.port.slots_used, state.port.hidden_used
            found.picks_weight += ln(self.picks_chance)
            found.dice_weight += ln(self.dice_chance)
            if found.hidden <= history.hidden_dice or history.hidden_dice == p.MAX_EVENTS:
                found.hidden = min(found.hidden, history.hidden_dice)
                return
            while history.hidden_dice < min(2 * found.hidden + 8, p.MAX_EVENTS):
                history.record.hidden_dice[history.hidden_dice] = self.dice.bits()
                history.hidden_dice += 1

    def _begin(self, history: History, found: Replay) -> None:
        found.clear()
        found.reached, self.picks_chance, self.dice_chance = history.base, 1.0, 1.0
        for seat in range(MAX_SEATS):
            found.secrets[seat] = history.base_secrets[seat] if history.base else 0
        for card in range(len(self.entry_of)):
            self.entry_of[card] = NO_ENTRY
        self._point_at(history)
        if history.base:
            self.state.restore(FIRST_BASE + history.seat * ROOM)
            self.state.apply(history.base_pick)
        else:
            self.state.start()

    def _has_arrived(self, history: History, found: Replay) -> bool:
        """Or has gone wrong, by ending."""
        if self.state.is_over:
            found.fault = Fault.OTHER
        return self.state.is_over or found.reached == len(history.sightings)

    def _follow(self, history: History, found: Replay) -> bool:
        """Holds the events since the last pick to the history."""
        state, me, first_of_chain = self.state, history.seat, len(found.slots)
        found.cost += state.port.event_count + 3
        for event in state.events():
            if event.kind is EventKind.SETTLED:
                self._settle(found, event.slot, event.card, first_of_chain)
                if event.card < p.FIRST_TOKEN:
                    first_of_chain = len(found.slots)
                continue
            found.hints.hear(state, event)
            entry = self.entry_of[event.card] if event.has_card else NO_ENTRY
            key = event.key_for(me, state.classes)
            if key and not self._is_next(history, found, event, key, entry):
                return False
            if entry != NO_ENTRY:
                self._note_seers(found, entry, event, me)
            if self.with_secrets and not event.is_public:
                for seat in range(state.seats):
                    if event.is_seen_by(seat):
                        seen = event.key_for(seat, state.classes)
                        found.secrets[seat] = blend(found.secrets[seat], seen)
        return True

    def _is_next(self, history: History, found: Replay, event: Event, key: int, entry: int) -> bool:
        """Whether the history goes on with this event. If not, the replay has the fault."""
        if found.reached == len(history.sightings) or key != history.sightings[found.reached].key:
            is_seen_card = entry != NO_ENTRY and event.is_seen_by(history.seat)
            face = history.face_at(found.reached)
            if is_seen_card and face not in (NO_CARD, self.state.classes[event.card]):
                found.fault, found.culprit = Fault.WRONG_CARD, entry
            else:
                found.fault = Fault.OTHER
            return False
        found.lines_differ |= event.line != history.sightings[found.reached].line
        found.reached += 1
        if event.kind is EventKind.DIE:  # Its result was given, so its odds are evidence.
            self.dice_chance *= max(event.probability, 1e-100)
            if self.dice_chance < 1e-200:
                found.dice_weight, self.dice_chance = found.dice_weight + ln(self.dice_chance), 1.0
        return True

    def _note_seers(self, found: Replay, entry: int, event: Event, me: int) -> None:
        found.seers[entry] |= event.seats
        found.holders[entry] = found.holders[entry] or event.seats
        if event.is_seen_by(me):
            while entry != NO_ENTRY and found.knowledge[entry] is not Knowledge.PINNED:
                found.knowledge[entry], entry = Knowledge.PINNED, found.earlier[entry]

    def _settle(self, found: Replay, slot: int, card: int, first_of_chain: int) -> None:
        """A slot may hold a token of an earlier shuffle. Then that slot is settled next."""
        found.slots.append(slot)
        found.knowledge.append(Knowledge.SETTLED)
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
        advised, found.actor = state.port.advised, seat
        has_advice = advised != NO_ADVICE
        if seat != history.seat:
            self._note_suspects(found)
            if state.port.secret:
                return advised if has_advice else p.FROM_THE_TAPE
        wanted, position, copies = history.sightings[found.reached].pick, MISSING, 0
        for option in range(state.count - 1, -1, -1):
            if state.key(option) == wanted:
                position, copies = option, copies + 1
        if not copies:
            found.fault = Fault.MISSING_PICK
        if not copies or seat == history.seat:
            return position
        follows = has_advice and state.key(advised) == wanted
        if strict and has_advice and not follows and not history.forgiven[found.reached]:
            found.fault = Fault.BROKEN_RULE
            return MISSING
        slip = self._slip_of(seat) if has_advice else 1.0
        self.picks_chance *= slip * copies / state.count + (1 - slip if follows else 0.0)
        if self.picks_chance < 1e-200:
            found.picks_weight, self.picks_chance = found.picks_weight + ln(self.picks_chance), 1.0
        return advised if follows else position

    def _slip_of(self, seat: int) -> float:
        return RULE_SLIP if self.job.seats[seat].player == NO_PLAYER else BASE_SLIP

    def _note_suspects(self, found: Replay) -> None:
        found.suspects.clear()
        for option in range(self.state.count):
            card = self.state.port.options[option].card
            if card != NO_CARD and self.entry_of[card] != NO_ENTRY:
                found.suspects.append(self.entry_of[card])

    def _rebase(self, history: History, found: Replay) -> None:
        state, slots = self.state, history.record.slots
        if (position := self._pick(history, found, False)) == MISSING:
            return
        state.save(FIRST_BASE + history.seat * ROOM, ROOM)
        history.base, history.base_pick = found.reached, position
        history.base_slots, history.base_hidden = state.port.slots_used, state.port.hidden_used
        for seat in range(MAX_SEATS):
            history.base_secrets[seat] = found.secrets[seat]
        for slot in history.settled:
            slots[slot].knowledge = Knowledge.FREE
        history.settled.clear()
        for slot in found.slots:
            slots[slot].knowledge = Knowledge.FROZEN
