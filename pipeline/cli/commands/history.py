"""`runs`, `show`, `delete`, `restore` and `checkpoints`."""

import time
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from cardlab.pipeline.cli.commands import Output
from cardlab.pipeline.reports.text import table
from cardlab.pipeline.tracking.store import EITHER, PARENT, Store, is_own, our_defaults, owner_of
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.options import Whole

if TYPE_CHECKING:
    from mlflow.entities import Run


@our_defaults()
def do_runs(args: Namespace, output: Output) -> None:
    store, runs = Store(), []
    limit = Whole(30, 1, 50_000).read("--limit", args.limit) or 0
    if not store.file or store.file.exists():
        store.reap()
        runs = store.studies(limit)
    found = [
        {
            "run_id": run.info.run_id,
            "name": run.data.tags.get("cardlab.name", run.info.run_name),
            "started": time.strftime("%Y-%m-%d %H:%M", time.localtime(run.info.start_time / 1000)),
            "status": run.info.status,
            "user": owner_of(run),
            "cells": int(run.data.metrics.get("cells", 0)),
            "trials": int(run.data.metrics.get("trials", run.data.metrics.get("live.games", 0))),
            "digest": run.data.tags.get("cardlab.digest"),
            "command": run.data.tags.get("cardlab.command"),
        }
        for run in runs
    ]
    output.json({"runs": found})
    said = ("run_id", "started", "user", "status")
    rows = [
        [*(r[key] for key in said), f"{r['cells']:,}", f"{r['trials']:,}", r["name"]] for r in found
    ]
    if not rows:
        print(f"There are no runs in {store.name}. Try: cardlab run experiment=ride_the_bus")
    elif not output.as_json:
        print(*table(["run", *said[1:], "cells", "games", "name"], rows), sep="\n")


@our_defaults()
def do_show(args: Namespace, output: Output) -> None:
    from cardlab.pipeline.cli.commands.run import print_study
    from cardlab.pipeline.tracking.loading import StoredRun

    study = StoredRun(args.run).study()
    if output.as_json:
        output.json(study.to_json() | {"link": study.link})
    else:
        print(study.command)
        print_study(study)


@our_defaults()
def do_delete(args: Namespace, output: Output) -> None:
    """Every name is checked before anything is deleted."""
    store = Store()
    runs = {run.info.run_id: run for run in map(store.find, args.runs)}
    for run in (run for run in runs.values() if run.info.status == "RUNNING"):
        raise BadInput(f"Run {run.info.run_id[:12]} is still playing. Stop its command first.")
    for run in (run for run in runs.values() if not is_own(run) and not args.force):
        raise BadInput(
            f"Run {run.info.run_id[:12]} belongs to {owner_of(run)}. To delete it all the same, "
            "add --force."
        )
    deleted = []
    for run in (run for run in runs.values() if run.data.tags.get(PARENT) not in runs):
        cells = store.delete(run)
        deleted.append({"run_id": run.info.run_id, "cells": cells})
        print(f"Deleted {_with_cells(run, cells)}.")
    print(f"To undo it: cardlab restore {' '.join(run_id[:12] for run_id in runs)}")
    if store.gc_command:
        print(f"To free the space of all deleted runs for good: {store.gc_command}")
    output.json({"deleted": deleted})


def _with_cells(run: "Run", cells: int) -> str:
    name = f"{run.info.run_id} ({run.info.run_name})"
    return f"{name} and its {cells:,} cell{'s' if cells > 1 else ''}" if cells else name


@our_defaults()
def do_restore(args: Namespace, output: Output) -> None:
    store, restored = Store(), []
    for run in [store.find(name, EITHER) for name in args.runs]:
        cells = store.restore(run)
        restored.append({"run_id": run.info.run_id, "cells": cells})
        if cells or run.info.lifecycle_stage != "active":
            print(f"Restored {_with_cells(run, cells)}.")
        else:
            print(f"{_with_cells(run, 0)} is whole, and not deleted.")
    output.json({"restored": restored})


def do_checkpoints(args: Namespace, output: Output) -> None:
    from cardlab.pipeline.execution import checkpoints

    folder = Path(checkpoints.FOLDER)
    if args.clear:
        cleared = checkpoints.clear(folder)
        output.json({"cleared": cleared})
        print(f"Deleted {cleared:,} checkpoints. The runs in MLflow are untouched.")
        return
    found = list(checkpoints.listing(folder))
    output.json({"checkpoints": found})
    rows = [
        [c["game"] or "", c["label"], f"{c['trials'] or 0:,}", c["state"], c["saved"]]
        for c in found
    ]
    if rows:
        print(*table(["game", "cell", "trials", "state", "saved"], rows), sep="\n")
    size = sum(one["bytes"] for one in found) / 1e6
    print(f"{len(found):,} checkpoints in {folder}, {size:.1f} MB. --clear deletes them.")
