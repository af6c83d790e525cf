"""The protocol of a player. A kind of player is a subclass, and a line of `registry.PLAYERS`."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from cardlab.sims.agents.job import Job, Seat
from cardlab.sims.agents.maths import Dice
from cardlab.sims.agents.network.network import NoNetwork
from cardlab.sims.agents.statistics import PlayStatistics
from cardlab.sims.agents.strategies import Recipe, Strategy
from cardlab.sims.compiler.records import Record
from cardlab.sims.engine.port import Logging
from cardlab.sims.engine.state import State
from cardlab.sims.kit.options import Whole
from cardlab.sims.kit.pile import MAX_SEATS
from cardlab.sims.loading.bots import Bot
from cardlab.sims.loading.cell import Cell

ROOM = 1 << 20  # words of the store for one copy of a game
REAL = 0  # where the real game is copied while a player thinks


class Context:
    """What the players at one table share. `asked` has their seats, as bits."""

    def __init__(self, state: State, job: Job, asked: int, network: type[NoNetwork]) -> None:
        self.state, self.job, self.asked = state, job, asked
        self.dice, self.statistics = Dice(), PlayStatistics(state.cards)
        self.network = network(state, self.dice, job.inputs, job.vectors)

    def point_at_the_real_game(self) -> None:
        """At the start, and after a player has imagined others."""
        job, port = self.job, self.state.port
        logging = Logging.EVERYTHING if job.hears_all else Logging.PICKS
        self.state.set_up(False, logging if self.asked else Logging.THE_DEAL, self.asked)
        port.gives_views, port.audits = bool(job.model), bool(job.audit)
        port.gives_facts = job.gives_facts
        port.hides_lines, port.hides_scores = job.hides_lines, job.hides_scores
        for seat in range(MAX_SEATS):
            port.rules[seat] = job.seats[seat].rule


class Player:
    """Its constants and class methods are for Python. Its other methods are compiled."""

    BUDGETS: ClassVar[Mapping[str, Whole]] = {}  # the N of `name:N`, by the name
    TAKES_BASE: ClassVar[bool] = False  # `name+BASE`
    CAN_SHUN: ClassVar[tuple[str, ...]] = ()  # the names that take `/-PICK`
    NEEDS_SCORES: ClassVar[bool] = True
    HEARS_ALL: ClassVar[bool] = False  # and not only picks, dice and what is shown
    READS_HINTS: ClassVar[bool] = False  # lines of the code, scores and facts
    IS_LIGHT: ClassVar[bool] = False  # Light players are also compiled apart, to start sooner.
    NEEDS_KEYS: ClassVar[bool] = False  # of positions
    PARTS: ClassVar[tuple[type, ...]] = ()  # the classes of which it makes just one object

    @classmethod
    def checked(cls, cell: Cell) -> Cell:
        """The cell as this player needs it. Raises BadInput if it cannot play there."""
        return cell

    @classmethod
    def fitted(cls, cell: Cell, bot: Bot) -> Bot:
        """With its budget, if that was left to the game."""
        return bot

    @classmethod
    def recipe(cls, cell: Cell, bot: Bot) -> Recipe | None:
        """What must be made before the bot can play."""
        return None

    @classmethod
    def explaining(cls, recipe: Recipe) -> list[Recipe]:
        """What else must be made, for a study that explains the player."""
        return []

    @classmethod
    def shards(cls, recipe: Recipe, so_far: Strategy | None) -> int:
        """The parts of its next stage, which can be made side by side."""
        return 1

    @classmethod
    def make(cls, recipe: Recipe, so_far: Strategy | None, shard: int) -> Strategy:
        """One of those parts. The strategies that the recipe needs are in this process."""
        raise NotImplementedError

    @classmethod
    def join(cls, recipe: Recipe, so_far: Strategy | None, parts: Sequence[Strategy]) -> Strategy:
        return parts[0]

    @classmethod
    def equip(cls, cell: Cell, bot: Bot, seat: Seat, made: object) -> Record | None:
        """The seat's `equipment`. `made` stands in for a strategy that is still being made."""
        return None

    def __init__(self, context: Context, seats: int) -> None:
        """One object plays all the `seats` of its kind, which are bits."""
        self.context, self.state, self.seats = context, context.state, seats

    def begin(self) -> None:
        """Before each game."""

    def hear(self) -> None:
        """After each pick, and after the deal. What has happened is in `state.events()`."""

    def pick(self, seat: Seat) -> int:
        """The position of an option, of `state.count`."""
        raise NotImplementedError

    def end(self) -> None:
        """After each game."""
