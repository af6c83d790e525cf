"""Making the strategies that cells need: side by side on the workers, with checkpoints."""

import time
import zipfile
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cardlab.pipeline.execution.checkpoints import FOLDER
from cardlab.pipeline.execution.progress import LINE_SECONDS, Progress, duration
from cardlab.pipeline.execution.retry import reason_to_give_up, was_lost
from cardlab.pipeline.execution.worker import Reply, make
from cardlab.pipeline.execution.worker_pool import WorkerPool
from cardlab.pipeline.files import replacing
from cardlab.sims.agents.registry import recipes_of
from cardlab.sims.agents.strategies import Recipe, Strategy, held, hold
from cardlab.sims.errors import CardlabError, Failure
from cardlab.sims.loading.bots import LEARNED_RULES, SOLVED
from cardlab.sims.loading.cell import Cell


class StrategyFolder:
    """The folder `players` among the checkpoints. Trouble with it costs only time."""

    def __init__(self, checkpoints: Path) -> None:
        self.folder = checkpoints / "players"
        self.used: set[Path] = set()  # the files that were read or written

    def path_of(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def load(self, recipe: Recipe) -> Strategy | None:
        """A player that format 3 trained for a built-in game is the one that would be trained now."""
        keys = [recipe.key]
        if recipe.cell.source.built_in and not recipe.bot.is_a(SOLVED):
            keys.append(recipe.seed)
        for key in keys:
            with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
                found = Strategy.from_bytes(self.path_of(key).read_bytes())
                if found.key == key:
                    self.used.add(self.path_of(key))
                    return replace(found, key=recipe.key)
        return None

    def save(self, strategy: Strategy) -> None:
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(path := self.path_of(strategy.key)) as spare:
                spare.write_bytes(strategy.to_bytes())
            self.used.add(path)


class StrategyMaker:
    """`stages` has each recipe's strategy so far. Unless `reuse`, all is made anew."""

    def __init__(self, folder: StrategyFolder | None, reuse: bool, progress: Progress) -> None:
        self.folder, self.reuse, self.progress = folder, reuse, progress
        self.stages: dict[Recipe, Strategy | None] = {}

    def is_made(self, recipe: Recipe) -> bool:
        return bool((strategy := self.stages.get(recipe)) and strategy.is_made)

    def missing(self, recipes: Sequence[Recipe]) -> list[Recipe]:
        for recipe in (recipe for recipe in recipes if recipe not in self.stages):
            saved = self.folder.load(recipe) if self.folder and self.reuse else None
            self.stages[recipe] = strategy = saved or (held(recipe.key) if self.reuse else None)
            if strategy and not strategy.is_made:
                self.progress.tell(f"Training goes on from {strategy.about['games']:,} games.")
            elif strategy:
                self._keep(recipe, strategy, save=not saved)
        return [recipe for recipe in recipes if not self.is_made(recipe)]

    def _keep(self, recipe: Recipe, strategy: Strategy, save: bool = True) -> None:
        self.stages[recipe] = strategy
        if strategy.is_made:
            hold(strategy)
        if self.folder and save:
            self.folder.save(strategy)

    def make(
        self, recipes: Sequence[Recipe], pool: WorkerPool, meanwhile: Callable[[], None]
    ) -> None:
        flying: dict[Future[Reply], Recipe] = {}
        attempts, began = dict.fromkeys(recipes, 0), time.monotonic()
        due, epoch, before = began, pool.epoch, self.done(recipes)
        try:
            while left := [recipe for recipe in recipes if not self.is_made(recipe)]:
                pool.check()
                if epoch != pool.epoch:
                    epoch, flying = pool.epoch, {}
                for recipe in left:
                    is_ready = recipe not in flying.values() and all(
                        map(self.is_made, recipe.needs)
                    )
                    if is_ready and len(flying) < pool.cores:
                        flying[pool.submit(make, recipe, self.stages[recipe], is_urgent=True)] = (
                            recipe
                        )
                for future in wait(flying, 0.2, FIRST_COMPLETED).done:
                    recipe = flying.pop(future)
                    if not was_lost(future):
                        self._accept(recipe, future.result())
                        continue
                    attempts[recipe] += 1
                    if reason := reason_to_give_up(future, attempts[recipe]):
                        raise Failure(f"No worker could make {recipe.bot}: {reason}")
                if not flying and not pool.cores:
                    time.sleep(0.05)
                if time.monotonic() > due:
                    due = time.monotonic() + LINE_SECONDS
                    self._tell(left, self.done(recipes), before, time.monotonic() - began)
                meanwhile()
        finally:
            for future in flying:
                future.cancel()

    def _accept(self, recipe: Recipe, reply: Reply) -> None:
        if isinstance(reply.result, CardlabError):
            raise reply.result
        assert isinstance(reply.result, Strategy)
        self._keep(recipe, reply.result)

    def done(self, recipes: Sequence[Recipe]) -> float:
        stages = [self.stages[r] for r in recipes if not r.bot.is_a(LEARNED_RULES)] or [None]
        return sum(float(stage.about["done"]) for stage in stages if stage) / len(stages)

    def _tell(self, left: Sequence[Recipe], done: float, before: float, seconds: float) -> None:
        bot, more = left[0].bot, f", with {len(left) - 1:,} more to make" * (len(left) > 1)
        if bot.is_a(LEARNED_RULES):
            self.progress.tell(f"Writing down what was learned{more}.")
        elif bot.is_a(SOLVED):
            self.progress.tell(
                f"Solving {left[0].cell.game.name}{more}: {duration(seconds)} so far."
            )
        else:
            rest = (
                f", {duration(seconds * (1 - done) / (done - before))} left"
                if done > before + 0.1
                else ""
            )
            self.progress.tell(f"Training {bot}{more}: {done:.0%}{rest}.")


def make_strategies(cell: Cell) -> None:
    """For a command that plays in its own thread. It shares the checkpoints of this folder."""
    maker = StrategyMaker(StrategyFolder(Path(FOLDER).absolute()), True, Progress())
    maker.make(maker.missing(recipes_of(cell)), WorkerPool(), lambda: None)
