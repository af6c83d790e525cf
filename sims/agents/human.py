"""A person. The game stops at their turn, and `terminal` asks them."""

from cardlab.sims.agents.job import Seat, Stop
from cardlab.sims.agents.player import Player


class Human(Player):
    NEEDS_SCORES, IS_LIGHT = False, True
    READS_HINTS = True

    def pick(self, seat: Seat) -> int:
        self.context.job.stop = Stop.WAITING
        return 0
