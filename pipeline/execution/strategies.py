"""Making the strategies that cells need: side by side on the workers, with checkpoints."""

import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cardlab.pipeline.execution.checkpoints import FOLDER
from cardlab.pipeline.execution.progress import Forecast, Progress, duration
from cardlab.pipeline.execution.retry import reason_to_give_up, was_lost
from cardlab.pipeline.execution.worker import Reply, make
from cardlab.pipeline.execution.worker_pool import WorkerPool
from cardlab.pipeline.files import replacing
from cardlab.sims.agents.registry import recipes_of
from cardlab.sims.agents.strategies import Recipe, Strategy, held, hold
from cardlab.sims.errors import CardlabError, Failure
from cardlab.sims.loading.bots import LEARNED_RULES, SOLVED
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.preparation import joined, shards_of

SAVE_SECONDS = 5.0


class Shard(NamedTuple):
    recipe: Recipe
    number: int


class StrategyFolder:
    """The folder `players` among the checkpoints. Trouble with it costs only time."""

    def __init__(self, checkpoints: Path) -> None:
        self.folder = checkpoints / "players"
        self.used: set[Path] = set()  # the files that were read or written

    def path_of(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def load(self, recipe: Recipe) -> Strategy | None:
        with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            found = Strategy.from_bytes((path := self.path_of(recipe.key)).read_bytes())
            if found.key == recipe.key:
                self.used.add(path)
                return found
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
            if strategy and not strategy.is_made and "games" in strategy.about:
                self.progress.tell(f"Training goes on from {strategy.about['games']:,} games.")
            elif strategy and strategy.is_made:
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
        """Each shard starts as soon as its recipe's last stage is joined."""
        flying: dict[Future[Reply], Shard] = {}
        parts: dict[Recipe, list[Strategy | None]] = {}  # of the stages in hand
        attempts, epoch, saved = Counter[Recipe](), pool.epoch, dict[Recipe, float]()
        forecast = Forecast(self.done(recipes))
        try:
            while left := [recipe for recipe in recipes if not self.is_made(recipe)]:
                pool.check()
                if epoch != pool.epoch:
                    epoch, flying = pool.epoch, {}
                for shard in self._waiting(left, parts, set(flying.values())):
                    if len(flying) < pool.window and pool.cores:
                        stage = self.stages[shard.recipe]
                        flying[
                            pool.submit(make, shard.recipe, stage, shard.number, is_urgent=True)
                        ] = shard
                for future in wait(flying, 0.2, FIRST_COMPLETED).done:
                    recipe, number = flying.pop(future)
                    if was_lost(future):
                        attempts[recipe] += bool(pool.cores)
                        if reason := reason_to_give_up(future, attempts[recipe]):
                            raise Failure(f"No worker could make {recipe.bot}: {reason}")
                        continue
                    parts[recipe][number], attempts[recipe] = _made(future.result()), 0
                    if all(parts[recipe]):
                        stage = joined(
                            recipe, self.stages[recipe], list(filter(None, parts.pop(recipe)))
                        )
                        is_due = (
                            stage.is_made or time.monotonic() > saved.get(recipe, 0) + SAVE_SECONDS
                        )
                        self._keep(recipe, stage, is_due)
                        saved |= {recipe: time.monotonic()} if is_due else {}
                if not flying and not pool.cores:
                    time.sleep(0.05)
                forecast.note(self.done(recipes))
                if forecast.is_due():
                    self._tell(left, self.done(recipes), forecast)
                meanwhile()
        finally:
            for future in flying:
                future.cancel()

    def _waiting(
        self, left: Sequence[Recipe], parts: dict[Recipe, list[Strategy | None]], flying: set[Shard]
    ) -> Iterator[Shard]:
        for recipe in (recipe for recipe in left if all(map(self.is_made, recipe.needs))):
            if recipe not in parts:
                parts[recipe] = [None for _ in shards_of(recipe, self.stages[recipe])]
            lacking = (Shard(recipe, n) for n, part in enumerate(parts[recipe]) if not part)
            yield from (shard for shard in lacking if shard not in flying)

    def done(self, recipes: Sequence[Recipe]) -> float:
        stages = [self.stages[r] for r in recipes if not r.bot.is_a(LEARNED_RULES)] or [None]
        return sum(float(stage.about["done"]) for stage in stages if stage) / len(stages)

    def _tell(self, left: Sequence[Recipe], done: float, forecast: Forecast) -> None:
        bot, more = left[0].bot, f", with {len(left) - 1:,} more to make" if left[1:] else ""
        spent = duration(forecast.seconds_so_far)
        if bot.is_a(LEARNED_RULES):
            self.progress.tell(f"Writing down what was learned{more}: {spent} so far.")
        elif bot.is_a(SOLVED):
            self.progress.tell(f"Solving {left[0].cell.game.name}{more}: {spent} so far.")
        elif not self.stages[left[0]]:
            self.progress.tell(
                f"Training {bot}{more}. On first use, the players are compiled first."
            )
        else:
            trainings = [recipe for recipe in left if not recipe.bot.is_a(LEARNED_RULES)]
            seconds = None if trainings[1:] else forecast.seconds_left
            self.progress.tell(
                f"Training {bot}{more}: {done:.0%}{f', {duration(seconds)} left' if seconds else ''}."
            )


def _made(reply: Reply) -> Strategy:
    if isinstance(reply.result, CardlabError):
        raise reply.result
    assert isinstance(reply.result, Strategy)
    return reply.result


def make_strategies(cell: Cell) -> None:
    """For a command that plays in its own thread. It shares the checkpoints of this folder."""
    maker = StrategyMaker(StrategyFolder(Path(FOLDER).absolute()), True, Progress())
    maker.make(maker.missing(recipes_of(cell)), WorkerPool(), lambda: None)
