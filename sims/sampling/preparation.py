"""One step in the making of a strategy, whatever its kind."""

from cardlab.sims.agents.registry import kind_named, recipes_of
from cardlab.sims.agents.strategies import Recipe, Strategy, held, hold
from cardlab.sims.loading.cell import Cell


def advance(recipe: Recipe, so_far: Strategy | None) -> Strategy:
    """What the recipe needs must be held in this process."""
    return kind_named(recipe.bot.name).make(recipe, so_far)


def make_here(cell: Cell) -> list[Strategy]:
    """All that the cell's players need, with no cluster and no checkpoints."""
    found = []
    for recipe in recipes_of(cell):
        strategy = held(recipe.key)
        while not (strategy and strategy.is_made):
            strategy = advance(recipe, strategy)
        hold(strategy)
        found.append(strategy)
    return found
