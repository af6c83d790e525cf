"""One seat's observation history, and the determinization that it has found for it so far."""

from cardlab.sims.agents.maths import Dice
from cardlab.sims.engine import port as p
from cardlab.sims.engine.state import State
from cardlab.sims.kit.pile import EVERYONE, MAX_SEATS

FREE, SETTLED, PINNED, FROZEN = range(4)  # a slot: not looked at, not seen by the seat, seen, fixed


class History:
    """This is all that a searching seat ever gets of the real game."""

    def __init__(self, seat: int) -> None:
        self.seat, self.tapes = seat, p.FIRST_TAPES + seat * p.TAPES_SIZE
        # For each event that it saw: its key, the face of its card, and the key of its pick.
        self.keys: list[int] = []
        self.faces: list[int] = []
        self.picks: list[int] = []
        self.forgiven: list[bool] = []  # picks that no deal could explain by their seat's rule
        self.shuffles: list[int] = []  # the first slot of each that may still be dealt anew
        self.slots = self.known_dice = self.hidden_dice = self.facts = 0
        # Replays of a long game begin at a copy, and all that was settled before it stays.
        self.base = self.base_slots = self.base_hidden = self.base_pick = self.span = 0
        self.base_secrets = [0] * MAX_SEATS
        self.settled: list[int] = []  # the slots that were looked at since the base
        self.gains = [0.0] * 5  # of each kind of move of the sampler
        self.tries = [0.0] * 5
        self.has_secrets = False  # whether it has seen what not all have

    def clear(self) -> None:
        self.keys.clear()
        self.faces.clear()
        self.picks.clear()
        self.forgiven.clear()
        self.shuffles.clear()
        self.settled.clear()
        self.has_secrets = False
        self.slots = self.known_dice = self.hidden_dice = self.facts = 0
        self.base = self.base_slots = self.base_hidden = self.base_pick = self.span = 0
        for kind in range(len(self.gains)):
            self.gains[kind] = self.tries[kind] = 0.0

    def add(self, state: State, dice: Dice, head: int, first: int, second: int) -> None:
        if not (key := state.as_seen(head, first, second, self.seat)):
            return
        kind, port, sees = head & 255, state.port, head >> 8 + self.seat & 1
        if max(len(self.keys), self.slots + (first & 4095) * (kind == p.SHUFFLE)) >= p.MAX_EVENTS:
            raise MemoryError
        has_card = sees and (p.ARRIVES <= kind <= p.CARD or (kind == p.PICKED and second >= 0))
        self.has_secrets |= sees == 1 and head >> 8 & 255 != EVERYONE and kind < p.CHOICE
        self.keys.append(key)
        self.faces.append(state.likeness[second] if has_card else -1)
        self.picks.append(first if kind == p.PICKED else -1)
        self.forgiven.append(False)
        if kind == p.DIE:
            port[self.tapes + p.KNOWN + self.known_dice] = second
            self.known_dice += 1
        elif kind == p.SHUFFLE:
            self.shuffles.append(self.slots)
            lay_out_shuffle(port, self.tapes, self.slots, first & 4095, dice)
            self.slots += first & 4095


def lay_out_shuffle(port: list[int], tapes: int, first: int, size: int, dice: Dice) -> None:
    order = tapes + p.ORDER
    for slot in range(first, first + size):
        other = first + dice.below(slot - first + 1)
        port[order + slot] = port[order + other]
        port[order + other] = slot
        port[tapes + p.FIRSTS + slot], port[tapes + p.LEVELS + slot] = first, FREE
