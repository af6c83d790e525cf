"""What a user has asked for, before any study has made a plan of it."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.compose import Tree
from cardlab.pipeline.config.grid import STRUCTURE, Grid, each_experiment
from cardlab.pipeline.config.overrides import GROUPS
from cardlab.pipeline.config.settings import CELL, STUDY, group_of
from cardlab.pipeline.plan.origin import Origin, StoredGrid
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import read_keys


def top_level(grid: Grid, tree: Tree) -> dict[str, Any]:
    given = {key: value for key, value in tree.items() if key.lstrip("+") not in STRUCTURE}
    for key in set(given) - {*CELL, *STUDY}:
        whole = grid.complete(tree)
        close = [f"{group}.{key}" for group in ("game", "deck") if key in group_of(whole, group)]
        known = close or [*CELL, *STUDY, *GROUPS, "precision", "fits", "grid"]
        raise BadInput(f"{key} is not a key. {nearest(close[0] if close else key, known)}")
    return read_keys("", CELL | STUDY, given)


@dataclass(frozen=True)
class Request:
    overrides: Sequence[str]
    config_dirs: Sequence[str | Path] = ()
    origin: Origin | None = None  # a stored config, in place of conf/
    verb: str = "run"  # the command that was typed
    implied: Sequence[str] = ()  # the overrides that the verb stands for

    @cached_property
    def grid(self) -> Grid:
        overrides = [*self.overrides, *self.implied]
        if self.origin:
            return StoredGrid(self.origin, overrides, self.config_dirs)
        return Grid(overrides, self.config_dirs)

    @cached_property
    def keys(self) -> dict[str, Any]:
        """Those at the top of the first cell's config."""
        return top_level(self.grid, next(self.grid.trees())[1])

    def adding(self, *overrides: str) -> "Request":
        return replace(self, overrides=[*self.overrides, *overrides])

    def by_verb(self, verb: str, *implied: str) -> "Request":
        return replace(self, verb=verb, implied=implied)

    def without(self, *keys: str) -> "Request":
        kept = [one for one in self.overrides if one.lstrip("+").partition("=")[0] not in keys]
        return replace(self, overrides=kept)

    def each_experiment(self) -> Iterator["Request"]:
        """One for each name of `experiment=a,b`."""
        for overrides in each_experiment(self.overrides, self.config_dirs):
            yield replace(self, overrides=overrides)

    def command(self, verb: str) -> str:
        flags = [word for folder in self.config_dirs for word in ("--config-dir", str(folder))]
        origin = self.origin.words if self.origin else []
        return shlex.join(["cardlab", verb, *origin, *self.overrides, *flags])
