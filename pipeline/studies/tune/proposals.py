"""Which settings a search tries next. The same seed and the same results give the same proposals.

Optuna's TPE knows only how good each setting was, and so explores. A smooth surface through the
values themselves (of radial basis functions) also knows which way each key pushes each want, and
so finds the few settings at which narrow wants cross. Each proposes half of a batch.
"""

from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np
import optuna

from cardlab.pipeline.analysis.findings import Estimate
from cardlab.pipeline.studies.tune.standing import Standing
from cardlab.pipeline.studies.tune.wants import Space

AT_RANDOM = 24  # settings, before either method has enough to go on
LEADERS, POOL, MOST_FITTED = 8, 3000, 500
REFUSED = 1000.0  # the loss of a setting that cannot be played
Positions = tuple[int, ...]  # a setting: its place along each axis


class Proposer:
    def __init__(self, space: Space, seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        axes = [step[0] for step in space.axes]
        self.sizes = np.array([len(axis.values) for axis in axes])
        self.numeric = [all(type(value) in (int, float) for value in a.values) for a in axes]
        self.kinds: dict[str, optuna.distributions.BaseDistribution] = {
            axis.key: optuna.distributions.IntDistribution(0, size - 1)
            if numeric
            else optuna.distributions.CategoricalDistribution(range(size))
            for axis, size, numeric in zip(axes, self.sizes.tolist(), self.numeric, strict=True)
        }
        sampler = optuna.samplers.TPESampler(
            seed=seed % 2**32, n_startup_trials=AT_RANDOM, multivariate=True
        )
        self.study, self.dice = optuna.create_study(sampler=sampler), np.random.default_rng(seed)

    def batch(
        self, count: int, standings: Mapping[Positions, Standing], known: Container[Positions]
    ) -> list[Positions]:
        """Up to `count` settings that are not `known`."""
        found = self._by_surface(standings, known)[: count // 2]
        for _ in range(count - len(found)):
            trial = self.study.ask(self.kinds)
            self.study.tell(trial, state=optuna.trial.TrialState.FAIL)  # `learn` has the result
            wanted = tuple(trial.params[key] for key in self.kinds)
            walk = (one for one in self._walk(wanted) if one not in known and one not in found)
            found += filter(None, [next(walk, None)])
        return found

    def learn(self, setting: Positions, loss: float) -> None:
        """Optuna hears of what was played, which may be a neighbour of what it asked for."""
        params = dict(zip(self.kinds, setting, strict=True))
        trial = optuna.create_trial(params=params, distributions=self.kinds, value=loss)
        self.study.add_trial(trial)

    def _walk(self, setting: Positions) -> Iterator[Positions]:
        for _ in range(20 * self.sizes.sum()):
            yield setting
            axis = int(self.dice.integers(len(setting)))
            moved = np.clip(setting[axis] + self.dice.choice((-1, 1)), 0, self.sizes[axis] - 1)
            setting = (*setting[:axis], int(moved), *setting[axis + 1 :])

    def _by_surface(
        self, standings: Mapping[Positions, Standing], known: Container[Positions]
    ) -> list[Positions]:
        """Unknown settings, those that the surfaces expect most of first."""
        usable = [s for s, one in standings.items() if one.is_measured]
        usable = sorted(usable, key=lambda setting: standings[setting].loss())[:MOST_FITTED]
        if len(usable) < AT_RANDOM:
            return []
        if not (pool := [one for one in self._pool(usable[:LEADERS]) if one not in known]):
            return []
        first = standings[usable[0]]
        guesses = {
            name: self._surface(usable, [standings[s].found[name] for s in usable], pool)
            for name in first.found
        }

        def expected_loss(n: int) -> float:
            found = {name: Estimate(values[n], 0.0) for name, values in guesses.items()}
            return round(Standing(first.wants, found).loss(), 5)  # no last bit may steer

        return [pool[n] for n in sorted(range(len(pool)), key=expected_loss)]

    def _pool(self, leaders: Sequence[Positions]) -> list[Positions]:
        """Settings round the leaders: some one step away, and some across the space."""
        shape = (POOL, len(self.sizes))
        centres = np.array(leaders)[self.dice.integers(len(leaders), size=POOL)]
        reach = 0.6 + self.sizes * self.dice.choice((0.01, 0.05, 0.15, 0.4), size=(POOL, 1))
        moved = np.clip(np.rint(centres + reach * self.dice.normal(size=shape)), 0, self.sizes - 1)
        return list(dict.fromkeys(map(tuple, moved.astype(int).tolist())))

    def _surface(
        self, tried: Sequence[Positions], found: Sequence[Estimate], pool: Sequence[Positions]
    ) -> list[float]:
        """It passes closer to a value the better that is known."""
        from scipy.interpolate import RBFInterpolator

        values, errors = np.array([(e.value, (e.high - e.low) / 4) for e in found]).T
        smoothing = 1e-6 + (errors / (values.std() or 1)) ** 2
        surface = RBFInterpolator(
            self._places(tried), values, smoothing=smoothing, kernel="multiquadric", epsilon=1.5
        )
        return list(surface(self._places(pool)).tolist())

    def _places(self, settings: Sequence[Positions]) -> np.ndarray:
        """Numbers run from 0 to 1. Words are all equally far from each other."""
        columns = [
            column[:, None] / (size - 1) if numeric else 0.5 * np.eye(size)[column]
            for column, size, numeric in zip(
                np.array(settings).T, self.sizes, self.numeric, strict=True
            )
        ]
        return np.hstack(columns)
