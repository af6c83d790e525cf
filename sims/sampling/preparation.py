"""The making of a strategy, whatever its kind: stage by stage, and each stage in shards."""

from collections.abc import Sequence

from cardlab.sims.agents.registry import kind_named, recipes_of
from cardlab.sims.agents.strategies import Recipe, Strategy, held, hold
from cardlab.sims.loading.cell import Cell


def shards_of(recipe: Recipe, so_far: Strategy | None) -> range:
    return range(kind_named(recipe.bot.name).shards(recipe, so_far))


def make_shard(recipe: Recipe, so_far: Strategy | None, shard: int) -> Strategy:
    """What the recipe needs must be held in this process."""
    return kind_named(recipe.bot.name).make(recipe, so_far, shard)


def joined(recipe: Recipe, so_far: Strategy | None, parts: Sequence[Strategy]) -> Strategy:
    return kind_named(recipe.bot.name).join(recipe, so_far, parts)


def advance(recipe: Recipe, so_far: Strategy | None) -> Strategy:
    """One stage, in this thread."""
    return joined(
        recipe, so_far, [make_shard(recipe, so_far, n) for n in shards_of(recipe, so_far)]
    )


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
