"""The games of training that fit into a time, by the work that the game takes."""

from cardlab.sims.agents.work import work_of
from cardlab.sims.loading.cell import Cell

DEFAULT_SECONDS = 200.0  # of one usual core
FEWEST_GAMES, MOST_GAMES = 100, 2_000_000
LEARNING = 2.0  # how much longer a decision takes when it is learnt from


def seconds_of_training(cell: Cell, from_the_rule: bool = True) -> float:
    """For one game. A good player's games are more like the rule's than like random ones.

    But where random games can run to the cap, a learner that starts from nothing stays as slow.
    """
    work = work_of(cell, next(iter(cell.shape.rules_of_thumb), ""))
    if not from_the_rule and work_of(cell).capped:
        work = max(work, work_of(cell), key=lambda one: one.network_seconds)
    return work.seconds + LEARNING * work.network_seconds


def games_in(cell: Cell, seconds: float, from_the_rule: bool = True) -> int:
    games = int(float(f"{seconds / seconds_of_training(cell, from_the_rule):.1e}"))
    return max(FEWEST_GAMES, min(games, MOST_GAMES))


def default_games(cell: Cell, from_the_rule: bool) -> int:
    return games_in(cell, DEFAULT_SECONDS, from_the_rule)
