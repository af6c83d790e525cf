"""`--cfg job`: the composed config, with the game's and the deck's keys."""

import json
from argparse import Namespace
from typing import Any

import yaml

from cardlab.pipeline.cli.commands import warn
from cardlab.pipeline.config.grid import Grid, each_experiment
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.errors import BadInput, nearest


def composed(grid: Grid, resolved: bool) -> dict[str, Any]:
    """A grid shows its first cell, and its axes under `grid`."""
    tree = next(grid.unresolved())[1]
    tree = grid.complete(grid.resolve(tree) if resolved else tree)
    tree["grid"] = {s.key: list(s.values) for s in grid.settings if len(s.values) > 1}
    return {key: value for key, value in tree.items() if key not in ("folder", "sweep")}


def print_config(args: Namespace) -> int:
    for overrides in each_experiment(args.overrides, args.config_dir):
        for note in make_plan(overrides, args.config_dir).notes:
            warn(note)
        config: Any = composed(Grid(overrides, args.config_dir), args.resolve)
        for name in args.package.split(".") if args.package else ():
            if not isinstance(config, dict) or name not in config:
                known = config if isinstance(config, dict) else ()
                raise BadInput(
                    f"--package {args.package} is not in the config. {nearest(name, known)}"
                )
            config = config[name]
        if len(overrides) and overrides != args.overrides:
            print("---")
        print(
            yaml.safe_dump(json.loads(json.dumps(config)), sort_keys=False, allow_unicode=True),
            end="",
        )
    return 0
