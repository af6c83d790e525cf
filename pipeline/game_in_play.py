"""A game that a program steps through, which users get from `cardlab.start`."""

import copy
import random
import threading
from collections.abc import Sequence
from functools import lru_cache

from cardlab.pipeline.config.settings import MAX_TRIALS
from cardlab.pipeline.execution.strategies import make_strategies
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.agents.seating import Players, withheld_in
from cardlab.sims.agents.terminal import without_hints
from cardlab.sims.checks.validation import with_bots
from cardlab.sims.engine.notation import read_deal, write_deal
from cardlab.sims.engine.stepping import Stepper, Turn
from cardlab.sims.engine.trial import Trial
from cardlab.sims.engine.witness import in_words, option_in_words
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.dealer import NO_ADVICE
from cardlab.sims.kit.observation import Observation
from cardlab.sims.kit.options import Whole
from cardlab.sims.loading.bots import HUMAN, Bot, Bots
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.chunk import kernels_of

Hands = Sequence[Sequence[int]]


def cell_for(request: Request) -> Cell:
    """Unless `bots` says which seats are human, all are."""
    points = make_plan(request.overrides, request.config_dirs).points
    if len(points) > 1:
        raise BadInput(f"These overrides give {len(points)} cells. Give one value for each key.")
    cell = points[0].cell.turns[0]
    cell = cell.with_seating(stream=cell.stream_key)  # Its deals stay, whoever is asked for advice.
    if not cell.bots.human and cell.bots != Bots():
        raise BadInput(
            "bots has no seat for you. Name yours, as in 'bots=[human,mcts]', or leave bots out."
        )
    return cell if cell.bots.human or not cell.shape.chooses else with_bots(cell, HUMAN)


@lru_cache(maxsize=64)
def _seated(cell: Cell, bot: str, seat: int) -> Cell:
    everywhere = with_bots(cell, bot)
    return everywhere.with_seating(bots=cell.bots.with_guest(everywhere.bots, seat))


@lru_cache(maxsize=64)
def _compiled(cell: Cell) -> Players:
    make_strategies(cell)
    return kernels_of(cell).players


class GameInPlay:
    """It waits at each choice of a human seat, even one with a single option. Seats count from 0."""

    def __init__(self, cell: Cell, trial: int, deal: str | None = None) -> None:
        self._cell, self._trial = cell, Whole(0, 0, MAX_TRIALS - 1).read("trial", trial) or 0
        self._given, overused = read_deal(cell, deal) if deal is not None else ([], [])
        if overused:
            raise BadInput(f"The deal has more of {', '.join(overused)} than the deck has.")
        self._picks: list[int] = []
        self._script: list[int] = []  # those among two options or more
        self._steppers: dict[str, Stepper] = {}  # by the rule of thumb that is asked at each choice
        self._let_the_others_play()

    def _stepper(self, rule: str = "") -> Stepper:
        if rule not in self._steppers or self._steppers[rule].thread != threading.get_ident():
            cell, asked = self._cell, Bot(HUMAN, base=Bot(rule, is_rule=True))
            seats = tuple(asked if rule and bot.is_a(HUMAN) else bot for bot in cell.bots.seats)
            self._steppers[rule] = Stepper(
                cell.with_seating(bots=Bots(seats)), self._trial, self._given
            )
        self._steppers[rule].catch_up(self._picks)
        return self._steppers[rule]

    def _turn(self, rule: str = "") -> Turn:
        if not isinstance(turn := self._stepper(rule).at, Turn):
            raise BadInput("The game is over. Ask `is_over` first.")
        return turn

    def _pick_of_a_player(self, cell: Cell) -> int:
        if len(self.options) == 1:
            return 0
        players = _compiled(cell)
        if self._given:
            players = Players(cell, None, self._given)
        return players.script(self._trial, self._script, most=len(self._script) + 1).picks[-1]

    def _make(self, pick: int) -> None:
        if len(self.options) > 1:
            self._script.append(pick)
        self._picks.append(pick)

    def _let_the_others_play(self) -> None:
        while self.seat is not None and not self._cell.bots.seats[self.seat].is_a(HUMAN):
            self._make(self._pick_of_a_player(self._cell))

    @property
    def is_over(self) -> bool:
        return isinstance(self._stepper().at, Trial)

    @property
    def seat(self) -> int | None:
        """Whose choice it is. None once the game is over."""
        return None if self.is_over else self._turn().seat

    @property
    def options(self) -> list[object]:
        """As the rules offer them: cards, words, numbers, or tuples of those."""
        return [] if self.is_over else list(self._turn().options)

    @property
    def observation(self) -> Observation:
        """All that the seat knows, in words."""
        turn = self._turn()
        seen = self._stepper().witness.observation(turn.table, turn.seat, turn.options)
        return without_hints(seen, withheld_in(self._cell))

    @property
    def scores(self) -> list[float]:
        """Each seat's, so far."""
        return list(self._stepper().at.table._scores)

    @property
    def outcomes(self) -> dict[str, float | str | None]:
        if not isinstance(end := self._stepper().at, Trial):
            raise BadInput("The game has outcomes only once it is over.")
        return end.outcomes

    @property
    def deal(self) -> str:
        """The hands and the stock at the start, as `deal=` reads them."""
        return write_deal(self._cell, self._trial, self._given)

    def apply(self, option: object) -> None:
        """One of the `options`, or its name in the observation."""
        options = self._turn().options
        names = list(map(option_in_words, options))
        same = [n for n, one in enumerate(options) if one is option]
        same = same or [
            n for n, one in enumerate(options) if type(one) is type(option) and one == option
        ]
        name = option_in_words(option)
        if not same and name not in names:
            raise BadInput(f"'{name}' is not among the options. {nearest(name, names)}")
        self._make(same[0] if same else names.index(name))
        self._let_the_others_play()

    def copy(self) -> "GameInPlay":
        """It goes on by itself, with the same cards to come."""
        twin = copy.copy(self)
        twin._picks, twin._script, twin._steppers = list(self._picks), list(self._script), {}
        return twin

    def another(self, trial: int = 0, deal: str | None = None) -> "GameInPlay":
        """A new game with the same rules, which is quicker than to `start` one."""
        return GameInPlay(self._cell, trial, deal)

    def __deepcopy__(self, memo: object) -> "GameInPlay":
        return self.copy()

    def advice(self, bot: str) -> object:
        """The option that this player would take, from what the seat knows.

        Where a rule of thumb has no advice, it is a random one.
        """
        turn = self._turn()
        cell = _seated(self._cell, bot, turn.seat)
        adviser = cell.bots.seats[turn.seat]
        if adviser.is_a(HUMAN):
            raise BadInput("A human gives no advice. Ask a rule of thumb, mcts or learned.")
        if adviser.is_player:
            return turn.options[self._pick_of_a_player(cell)]
        if adviser.is_rule and (advised := self._turn(adviser.name).advised) != NO_ADVICE:
            return turn.options[advised]
        return random.Random(str([self._cell.seed, self._trial, self._picks])).choice(turn.options)

    def __repr__(self) -> str:
        where = (
            f"seat {self.seat} chooses from {in_words(list(map(option_in_words, self.options)))}"
        )
        return f"<{self._cell.game.name}: {f'over, with scores {self.scores}' if self.is_over else where}>"
