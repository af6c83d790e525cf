"""Samples of a grid that is too large to play whole, or that has intervals for axes."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

from cardlab.pipeline.config.overrides import Interval, Setting
from cardlab.sims.errors import BadInput

GRID = "grid"
DESIGNS = (GRID, "sobol", "latin", "random")
Step = list[Setting]  # settings that move together


def is_axis(step: Step) -> bool:
    return len(step[0].values) > 1 or any(isinstance(v, Interval) for v in step[0].values)


def _places(design: str, axes: int, points: int, seed: int) -> list[list[float]]:
    """For each axis, where each point lies along it, from 0 to below 1."""
    import numpy as np
    from scipy.stats import qmc

    generator = np.random.default_rng(seed)
    if design == "random":
        return generator.random((axes, points)).tolist()
    sampler = qmc.Sobol if design == "sobol" else qmc.LatinHypercube
    with warnings.catch_warnings(action="ignore"):  # that Sobol is at its best with powers of 2
        return list(sampler(axes, seed=generator).random(points).T.tolist())


def value_at(span: Interval, place: float, is_whole: bool) -> float:
    """Both ends of a span of whole numbers are as likely as the numbers between."""
    low, high = sorted((span.low, span.high))
    if is_whole:
        low, high = math.ceil(low), math.floor(high) + 1
    value = low * (high / low) ** place if span.log else low + (high - low) * place
    return min(math.floor(value), int(high) - 1) if is_whole else float(f"{value:.5g}")


def sampled(
    steps: Sequence[Step], design: str, points: int, seed: int, takes_whole: Callable[[str], bool]
) -> list[Step]:
    """The same settings, with all the axes in one step that has a value for each point."""
    axes = [step for step in steps if is_axis(step)]
    if not axes:
        raise BadInput(
            f"design={design} samples a grid, and there is no axis. Give a key some values: "
            "'game.start=interval(2,20)'."
        )

    def values(setting: Setting, places: Sequence[float]) -> tuple[object, ...]:
        if isinstance(span := setting.values[0], Interval):
            is_whole = span.whole or takes_whole(setting.key)
            return tuple(value_at(span, place, is_whole) for place in places)
        return tuple(setting.values[int(place * len(setting.values))] for place in places)

    together = [
        replace(setting, values=values(setting, places))
        for step, places in zip(axes, _places(design, len(axes), points, seed), strict=True)
        for setting in step
    ]
    return [*(step for step in steps if not is_axis(step)), together]
