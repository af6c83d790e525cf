"""The players that are trained: `learned`, `learned_rules` and `exploit`."""

from dataclasses import replace

from cardlab.sims.agents.job import Seat
from cardlab.sims.agents.learned.distillation import write_rules
from cardlab.sims.agents.learned.training import Pupil, train_a_stage
from cardlab.sims.agents.network.layout import layout_of
from cardlab.sims.agents.network.model import Optimiser
from cardlab.sims.agents.network.network import Manner
from cardlab.sims.agents.network.rule_list import (
    ChoiceLog,
    LoggedChoice,
    RuleList,
    by_rules,
    identity,
    log_choice,
)
from cardlab.sims.agents.network.weights import weights_of
from cardlab.sims.agents.player import Player
from cardlab.sims.agents.registry import recipe_of
from cardlab.sims.agents.strategies import Recipe, Strategy, strategy_for
from cardlab.sims.compiler.records import Record, array_over, record_at
from cardlab.sims.kit.options import Whole
from cardlab.sims.loading.bots import EXPLOIT, LEARNED, LEARNED_RULES, Bot, Bots
from cardlab.sims.loading.cell import Cell

SHUNS_NOTHING = -1


class Habits(Record):
    """The last three may be null."""

    manner: Manner
    shunned: int  # the identity of a pick
    written: RuleList
    optimiser: Optimiser
    log: ChoiceLog


class Learner(Player):
    BUDGETS = {  # games of training
        LEARNED: Whole(100_000, 20, 10**9),
        LEARNED_RULES: Whole(100_000, 20, 10**9),
        EXPLOIT: Whole(300_000, 20, 10**9),
    }
    CAN_SHUN = (LEARNED, EXPLOIT)
    READS_HINTS = True

    @classmethod
    def recipe(cls, cell: Cell, bot: Bot) -> Recipe:
        """An `exploit` is trained among the cell's other players."""
        if bot.is_a(LEARNED):
            return Recipe(cell.bare, bot)
        if bot.is_a(LEARNED_RULES):
            return Recipe(cell.bare, bot, (Recipe(cell.bare, replace(bot, name=LEARNED)),))
        hosts = [
            one for one in dict.fromkeys(cell.bots.seats[: cell.seats]) if not one.is_a(EXPLOIT)
        ]
        mixed = Bots(tuple(bot if one.is_a(EXPLOIT) else one for one in cell.bots.seats))
        table = cell.bare.with_seating(bots=Bots.of(hosts[0]) if len(hosts) == 1 else mixed)
        needs = (recipe_of(table, one) for one in dict.fromkeys(table.bots.seats) if one != bot)
        return Recipe(table, bot, tuple(filter(None, needs)))

    @classmethod
    def make(cls, recipe: Recipe, so_far: Strategy | None) -> Strategy:
        return (
            write_rules(recipe) if recipe.bot.is_a(LEARNED_RULES) else train_a_stage(recipe, so_far)
        )

    @classmethod
    def _graduate(cls, cell: Cell, bot: Bot) -> Pupil:
        recipe = cls.recipe(cell, replace(bot, without=""))
        if not bot.is_a(LEARNED_RULES):
            return Pupil(weights_of(strategy_for(recipe)))
        return Pupil(
            weights_of(strategy_for(recipe.needs[0])), strategy_for(recipe).arrays["rules"]
        )

    @classmethod
    def equip(cls, cell: Cell, bot: Bot, seat: Seat, made: object) -> Habits:
        pupil = made if isinstance(made, Pupil) else cls._graduate(cell, bot)
        seat.model = pupil.weights.model
        habits = Habits(manner=Manner.MIXED if bot.is_a(LEARNED) else Manner.GREEDY)
        habits.shunned = layout_of(cell).identity_of(bot.without) if bot.without else SHUNS_NOTHING
        if pupil.rules is not None:
            habits.written = array_over(RuleList, pupil.rules)[0]
        if pupil.optimiser:
            habits.manner, habits.optimiser = Manner.EXPLORING, pupil.optimiser.record
        if pupil.log:
            habits.log = pupil.log
        return habits

    def pick(self, seat: Seat) -> int:
        network, habits = self.context.network, record_at(Habits, seat.equipment)
        network.score(seat.model, network.memory)
        if habits.shunned != SHUNS_NOTHING:
            for option in range(self.state.count):
                if identity(network, option) == habits.shunned:
                    network.rule_out(option)
        logged = log_choice(network, habits.log) if habits.log else record_at(LoggedChoice, 0)
        written = by_rules(network, habits.written) if habits.written else -1
        pick = network.pick(habits.manner)
        if habits.written:
            pick = written
        if logged:
            logged.pick = pick
        self.context.statistics.picked(self.state.count)
        return pick

    def end(self) -> None:
        """The seats that are in training share one network."""
        seats, learners = self.context.job.seats, 0
        for seat in range(self.state.seats):
            if self.seats & (1 << seat) and record_at(Habits, seats[seat].equipment).optimiser:
                learners |= 1 << seat
        if learners:
            one = seats[learners.bit_length() - 1]
            self.context.network.learn(
                one.model, record_at(Habits, one.equipment).optimiser, learners
            )
