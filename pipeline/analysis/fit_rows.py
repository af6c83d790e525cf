"""The weighted rows that a fit is made on, and its groups."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.design import CannotFit
from cardlab.pipeline.analysis.summary import capped_counts, shares
from cardlab.pipeline.config.formulas import SURVIVAL, Fit, identifier
from cardlab.pipeline.config.overrides import written
from cardlab.sims.kit.outcomes import ENDLESS
from cardlab.sims.sampling.tally import Counts

if TYPE_CHECKING:
    import pandas as pd


def key_value(cell: Counted, name: str) -> float | str:
    value = cell.variables[name]
    if type(value) is bool:
        return int(value)
    return value if type(value) in (int, float) else written(value)


def outcomes_in(fit: Fit, cell: Counted) -> list[str]:
    return [name for name in cell.columns if name in fit.names]


def _unfinished(fit: Fit, cell: Counted) -> Iterator[pd.DataFrame]:
    """A capped game is censored at its length so far. An endless one is at risk throughout."""
    names, statuses = outcomes_in(fit, cell), cell.tally.statuses
    everyone = sum(statuses.values())
    if cell.columns[fit.left].at_deal:
        return
    if statuses["capped"]:
        if (capped := capped_counts(cell.tally, *names)) is None:
            raise CannotFit("the lengths of its capped games were not kept. Play it again")
        if not capped.keys[:, 1 + names.index(fit.left)].any():
            raise CannotFit(f"{fit.left} is 0 in every capped game. Count it as the game goes")
        weights = (
            shares(capped.counts) * (statuses["capped"] / everyone) if cell.exact else capped.counts
        )
        yield cell.frame_of(Counts(capped.keys, weights), names, names)
    if statuses["endless"]:
        for name in (name for name in names if name != fit.left and not cell.columns[name].at_deal):
            raise CannotFit(
                f"endless games have no {name}. If the deal fixes it, declare it at_deal"
            )
        whole = cell.tally.table(*names)
        table = Counts(whole.keys, shares(whole.counts) if cell.exact else whole.counts)
        endless = cell.frame_of(table.where(whole.keys[:, 0] == ENDLESS).counted(), names, names)
        yield endless.assign(**{fit.left: np.finfo(float).max})


def rows_of(fit: Fit, cells: Sequence[Counted]) -> pd.DataFrame:
    """With `_count`, `_cell`, and for a survival fit whether the games have `_ended`."""
    import pandas as pd

    frames = []
    for number, cell in enumerate(cells):
        own = [cell.counts(*outcomes_in(fit, cell))]
        if fit.model == SURVIVAL:
            own = [
                own[0].assign(_ended=True),
                *(f.assign(_ended=False) for f in _unfinished(fit, cell)),
            ]
        for frame in own:
            for name in (name for name in fit.names if name not in cell.columns):
                frame[identifier(name)] = key_value(cell, name)
            frame["_cell"] = np.int16(number)
        frames += own
    return pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]


def refuse_if_censored(fit: Fit, cells: Sequence[Counted]) -> None:
    """A regression on the finished games is not the regression, once the cap has left many out.

    Shifts that are small beside each cell's error may add up over the cells.
    """
    for name in outcomes_in(fit, cells[0]) if fit.model != SURVIVAL else ():
        shift = sum(cell.capped_shift(name) for cell in cells)
        error = math.hypot(*(cell.outcomes[name].get("se") or 0 for cell in cells))
        if shift > error or any(cell.is_censored(name) for cell in cells):
            tallies = (cell.tally.statuses for cell in cells)
            most = max(statuses["capped"] / sum(statuses.values()) for statuses in tallies)
            raise CannotFit(
                f"{'up to ' if cells[1:] else ''}{100 * most:.3g}% of games were capped, and a fit "
                f"on the finished ones would mislead about {name}. Raise the game's cap, or fit a "
                "length with `model: survival`"
            )


def groups_of(fit: Fit, cells: Sequence[Counted]) -> list[dict[str, Any]]:
    """The groups that were seen, and those that the jokers promise though no game fell in them."""
    found: set[tuple[Any, ...]] = set()
    for cell in cells if fit.by else ():
        outcomes = [name for name in fit.by if name in cell.columns]
        keys = {name: key_value(cell, name) for name in fit.by if name not in outcomes}
        seen: list[dict[str, Any]] = [{}]
        if outcomes == ["jokers"]:
            chance = cell.params.get("deck.joker_probability", 1)
            seen = [
                {"jokers": n} for n, p in ((0, 1 - chance), (cell.facts["jokers"], chance)) if p
            ]
        elif outcomes:
            seen = cell.counts(*outcomes)[outcomes].to_dict("records")
        found.update(tuple((keys | row)[name] for name in fit.by) for row in seen)
    return [dict(zip(fit.by, values, strict=True)) for values in sorted(found)]
