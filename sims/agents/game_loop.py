"""Whole real games, in which the players make their picks.

This is a driver: it is compiled once, and gets a game through its link.
"""

from cardlab.sims.agents.job import NO_PLAYER, Job, Stop
from cardlab.sims.agents.maths import Dice
from cardlab.sims.agents.network.network import PARTS as NETWORK_PARTS
from cardlab.sims.agents.network.network import NoNetwork
from cardlab.sims.agents.player import Context, Player
from cardlab.sims.agents.statistics import PlayStatistics
from cardlab.sims.compiler.stdlib.primitives import tuple_of
from cardlab.sims.engine.state import Link, State
from cardlab.sims.kit.pile import ALL_SEATS, MAX_SEATS


def _seats_of(job: Job, player: int) -> int:
    return sum(1 << seat for seat in range(MAX_SEATS) if job.seats[seat].player == player)


class GameLoop:
    def __init__(
        self, kinds: tuple[type[Player], ...], network: type[NoNetwork], state: State, job: Job
    ) -> None:
        self.state, self.job = state, job
        self.context = context = Context(state, job, ALL_SEATS ^ _seats_of(job, NO_PLAYER), network)
        self.players: tuple[Player, ...] = tuple_of(
            len(kinds), lambda n: kinds[n](context, _seats_of(job, n))
        )

    def _begin(self, trial: int) -> None:
        context, port = self.context, self.state.port
        context.statistics.begin_game(self.job.keeps_statistics)
        context.network.begin_game()
        for player in self.players:
            if player.seats:
                player.begin()
        port.trial, self.job.picks = trial // self.job.repeats, 0
        self.job.repeat = trial % self.job.repeats
        context.point_at_the_real_game()
        self.state.start()
        context.dice.key, context.dice.counter = port.trial_key + self.job.repeat, 0

    def _hear(self) -> None:
        self.context.statistics.hear(self.state)
        if self.job.model:
            self.context.network.hear(self.job.model)
        for player in self.players:
            if player.seats:
                player.hear()

    def _pick(self) -> int:
        job, seat, pick = self.job, self.job.seats[self.state.seat], 0
        if job.picks < job.scripted:
            return job.script[job.picks]
        if job.picks == job.most_picks:
            job.stop = Stop.WAITING
            return pick
        self.context.dice.counter = (job.picks + 1) << 32  # Each decision has its own dice.
        self.context.state.port.counter = 0
        for number, player in enumerate(self.players):
            if number == seat.player:
                pick = player.pick(seat)
        return pick

    def play(self, trial: int) -> bool:
        """False if it has stopped before the end, and the job says why."""
        state, job = self.state, self.job
        self._begin(trial)
        while True:
            self._hear()
            if state.is_over:
                break
            pick = self._pick()
            if job.stop is not Stop.NOT:
                return False
            if job.script:
                job.script[job.picks] = pick
            job.picks += 1
            state.apply(pick)
        for player in self.players:
            if player.seats:
                player.end()
        return True

    def write_row(self, game: int) -> None:
        state, job, columns = self.state, self.job, self.state.link.columns
        for column in range(columns):
            job.rows[column * job.width + game] = state.port.row[column]
        if job.keeps_statistics:
            for column, value in enumerate(self.context.statistics.row(state), columns):
                job.rows[column * job.width + game] = value


def play_games(
    kinds: tuple[type[Player], ...], network: tuple[type[NoNetwork]], link: Link, job: Job
) -> None:
    loop = GameLoop(kinds, network[0], State(link), job)
    while job.done < job.count and loop.play(job.first + job.done):
        if job.rows:
            loop.write_row(job.done)
        job.done += 1


SINGLES = (GameLoop, Context, Player, PlayStatistics, Dice, *NETWORK_PARTS)
