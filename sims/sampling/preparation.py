"""One step in the making of a strategy, whatever its kind."""

from contextlib import suppress

from cardlab.sims.agents.strategies import Recipe, Strategy, held, hold, recipes_of
from cardlab.sims.agents.training.distillation import write_rules
from cardlab.sims.agents.training.stages import practice_cell, train_a_stage
from cardlab.sims.compiler.frontend.lowering import NotCompiled
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.loading.bots import LEARNED_RULES, SOLVED
from cardlab.sims.loading.cell import Cell


def advance(recipe: Recipe, so_far: Strategy | None) -> Strategy:
    """What the recipe needs must be held in this process."""
    if recipe.bot.is_a(SOLVED):
        from cardlab.sims.solvers.best.solution import solve

        return solve(recipe)
    code = None
    with suppress(NotCompiled):  # the launch has said why
        code = None if recipe.cell.plain else kernel.bound(practice_cell(recipe), kernel.WATCHED)
    if recipe.bot.is_a(LEARNED_RULES):
        return write_rules(recipe, code)
    return train_a_stage(recipe, code, so_far)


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
