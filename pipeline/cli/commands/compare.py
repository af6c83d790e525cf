"""`compare`: what differs between two runs."""

from argparse import Namespace
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.comparison import (
    changed_keys,
    differences,
    left_out,
    pair_up,
    shared_trials,
)
from cardlab.pipeline.analysis.findings import Estimate, rounded
from cardlab.pipeline.cli.commands import Output
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.reports.text import table
from cardlab.pipeline.tracking.loading import StoredRun
from cardlab.pipeline.tracking.store import our_defaults

MOST_PAIRS = 20


def _pair_json(a: CellResult, b: CellResult, among: int) -> dict[str, Any]:
    return {
        "cells": [a.label, b.label],
        "config": changed_keys(a, b),
        "shared_trials": shared_trials(a, b),
        "moved_by_capped_games": left_out(a, b),
        "independent": not shared_trials(a, b),
        "outcomes": {
            name: {
                "a": x.to_json(),
                "b": y.to_json(),
                "difference": gap.to_json(),
                "differs": gap.differs_from(0, among),
            }
            for name, x, y, gap in differences(a, b)
        },
    }


def _interval(gap: Estimate, among: int) -> list[str]:
    step, mark = gap.se or (gap.high - gap.low) / 4, "differs" if gap.differs_from(0, among) else ""
    return [f"{rounded(gap.low, step)} to {rounded(gap.high, step)}" if step > 0 else "", mark]


def _print_pair(a: CellResult, b: CellResult, among: int) -> None:
    sizes = ["exact" if cell.exact else f"n = {cell.trials:,}" for cell in (a, b)]
    print(f"\nA: {a.label} ({sizes[0]})    B: {b.label} ({sizes[1]})")
    changed = changed_keys(a, b)
    for key, (old, new) in changed.items():
        print(f"  {key}: {written(old)} -> {written(new)}")
    if not changed:
        print("  The configs are the same.")
    if shared := shared_trials(a, b):
        print(
            f"  They share their first {shared:,} trials, so they are not independent. "
            "The intervals "
            "allow for that; another seed gives an independent check."
        )
    if moved := left_out(a, b):
        print(
            f"  Capped games could move {', '.join(moved)} by more than the error, so no gap is given."
        )
    if any(cell.statuses["finished"] < cell.trials for cell in (a, b)):
        print("  The means of counts are those of the finished games.")
    rows = [
        [name, str(x), str(y), str(gap), *_interval(gap, among)]
        for name, x, y, gap in differences(a, b)
    ]
    print(
        "",
        *table(["outcome", "A", "B", "B - A", "95% interval", ""], rows)
        if rows
        else ["They have no outcome in common."],
        sep="\n",
    )


@our_defaults()
def do_compare(args: Namespace, output: Output) -> None:
    first, second = (StoredRun(name).study() for name in (args.run, args.other))
    pairs = pair_up(first.cells, second.cells, [axis for axis in first.axes if axis in second.axes])
    paired = {cell for pair in pairs for cell in pair}
    alone = [[c.label for c in study.all_cells if c not in paired] for study in (first, second)]
    among = sum(gap.se > 0 for a, b in pairs for *_, gap in differences(a, b))
    if output.as_json:
        listed = [_pair_json(a, b, among) for a, b in pairs]
        output.json({"runs": [first.run_id, second.run_id], "pairs": listed, "unpaired": alone})
        return
    for letter, study in (("A", first), ("B", second)):
        print(f"{letter}: {study.run_id}  {study.command}")
    for a, b in pairs[:MOST_PAIRS]:
        _print_pair(a, b, among)
    if pairs:
        print(
            f"\n'differs' allows for all {among:,} comparisons, so chance marks any in 1 run of 20."
        )
    if len(pairs) > MOST_PAIRS:
        print(f"\n... and {len(pairs) - MOST_PAIRS:,} more pairs of cells; --json has them all.")
    for letter, labels in zip("AB", alone, strict=True):
        if labels:
            print(f"\nOnly in {letter}: {'; '.join(labels[:20])}{'; ...' if labels[20:] else ''}")
    if not pairs:
        print("\nNo cells match. To compare two cells, give their own run ids (`show --json`).")
