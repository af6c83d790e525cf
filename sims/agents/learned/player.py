"""The players that are trained: `learned`, `learned_rules` and `exploit`."""

from collections.abc import Sequence
from dataclasses import replace

from cardlab.sims.agents.job import Seat
from cardlab.sims.agents.learned import explanation, training
from cardlab.sims.agents.learned.budget import default_games
from cardlab.sims.agents.learned.pupils import ANY_LINE, Pupil, trained_weights
from cardlab.sims.agents.network.gradients import Gradients
from cardlab.sims.agents.network.layout import layout_of
from cardlab.sims.agents.network.model import Optimiser
from cardlab.sims.agents.network.network import NO_CRITIC, Manner, Network
from cardlab.sims.agents.network.rule_list import (
    ChoiceLog,
    LoggedChoice,
    RuleList,
    by_rules,
    identity,
    log_choice,
)
from cardlab.sims.agents.player import Context, Player
from cardlab.sims.agents.registry import recipe_of
from cardlab.sims.agents.strategies import Recipe, Strategy, strategy_for
from cardlab.sims.compiler.records import Record, array_over, record_at
from cardlab.sims.kit.dealer import NO_ADVICE
from cardlab.sims.kit.options import Whole
from cardlab.sims.loading.bots import EXPLOIT, LEARNED, LEARNED_RULES, LEARNERS, Bot, Bots
from cardlab.sims.loading.cell import Cell

SHUNS_NOTHING = -1


class Habits(Record):
    """The last three may be null."""

    manner: Manner
    shunned: int  # the identity of a pick
    own_line: int
    written: RuleList
    optimiser: Optimiser
    log: ChoiceLog


class Learner(Player):
    BUDGETS = dict.fromkeys(LEARNERS, Whole(None, 20, 10**9))  # games of training
    CAN_SHUN = (LEARNED, EXPLOIT)
    TAKES_BASE = READS_HINTS = True
    PARTS = (Gradients,)

    @classmethod
    def fitted(cls, cell: Cell, bot: Bot) -> Bot:
        return bot if bot.budget else replace(bot, budget=default_games(cell, bool(bot.base)))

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
    def explaining(cls, recipe: Recipe) -> list[Recipe]:
        """Its written rules. Beside a player that starts from nothing, one starts from the game's rule."""
        if not recipe.bot.is_a(LEARNED):
            return []
        rules = () if recipe.bot.base else recipe.cell.shape.rules_of_thumb[:1]
        bots = [recipe.bot, *(replace(recipe.bot, base=Bot(rule, is_rule=True)) for rule in rules)]
        return [cls.recipe(recipe.cell, replace(bot, name=LEARNED_RULES)) for bot in bots]

    @classmethod
    def shards(cls, recipe: Recipe, so_far: Strategy | None) -> int:
        if recipe.bot.is_a(LEARNED_RULES):
            return len(explanation.tasks(recipe, so_far))
        return training.shards_for(recipe)

    @classmethod
    def make(cls, recipe: Recipe, so_far: Strategy | None, shard: int) -> Strategy:
        if recipe.bot.is_a(LEARNED_RULES):
            return explanation.tasks(recipe, so_far)[shard]()
        return training.train(recipe, so_far, shard)

    @classmethod
    def join(cls, recipe: Recipe, so_far: Strategy | None, parts: Sequence[Strategy]) -> Strategy:
        maker = explanation if recipe.bot.is_a(LEARNED_RULES) else training
        return maker.join(recipe, so_far, parts)

    @classmethod
    def _graduate(cls, cell: Cell, bot: Bot) -> Pupil:
        recipe = cls.recipe(cell, replace(bot, without=""))
        if not bot.is_a(LEARNED_RULES):
            return Pupil(trained_weights(recipe))
        return Pupil(trained_weights(recipe.needs[0]), strategy_for(recipe).arrays["rules"])

    @classmethod
    def equip(cls, cell: Cell, bot: Bot, seat: Seat, made: object) -> Habits:
        pupil = made if isinstance(made, Pupil) else cls._graduate(cell, bot)
        seat.model = pupil.weights.model
        habits = Habits(manner=Manner.MIXED if bot.is_a(LEARNED) else Manner.GREEDY)
        habits.shunned = layout_of(cell).identity_of(bot.without) if bot.without else SHUNS_NOTHING
        habits.own_line = pupil.own_line
        if pupil.rules is not None:
            habits.written = array_over(RuleList, pupil.rules)[0]
        if pupil.optimiser:
            habits.manner, habits.optimiser = Manner.EXPLORING, pupil.optimiser
        if pupil.log:
            habits.log = pupil.log
        return habits

    def __init__(self, context: Context, seats: int) -> None:
        Player.__init__(self, context, seats)
        assert isinstance(context.network, Network)
        self.network, self.gradients = context.network, Gradients(context.network)

    def pick(self, seat: Seat) -> int:
        network, port, habits = self.network, self.state.port, record_at(Habits, seat.equipment)
        opponents = habits.optimiser.settings.opponents if habits.optimiser else NO_CRITIC
        network.score(seat.model, network.memory, opponents)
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
            logged.pick, logged.number = pick, self.context.job.picks
        self.context.statistics.picked(self.state.count)
        defers = habits.own_line not in (ANY_LINE, port.line) and port.advised != NO_ADVICE
        return port.advised if defers else pick

    def end(self) -> None:
        """The seats that are in training share one network."""
        job, learners = self.context.job, 0
        for seat in range(self.state.seats):
            if self.seats & (1 << seat) and record_at(Habits, job.seats[seat].equipment).optimiser:
                learners |= 1 << seat
        if learners:
            one = job.seats[learners.bit_length() - 1]
            optimiser = record_at(Habits, one.equipment).optimiser
            self.gradients.learn(one.model, optimiser, learners)
