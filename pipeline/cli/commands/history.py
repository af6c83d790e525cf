"""`runs`, `show`, `delete` and `checkpoints`."""

import time
from argparse import Namespace
from pathlib import Path

from cardlab.pipeline.cli.commands import Output
from cardlab.pipeline.reports.text import table
from cardlab.pipeline.tracking.store import PARENT, Store, our_defaults
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.options import Whole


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
            "cells": int(run.data.metrics.get("cells", 0)),
            "trials": int(run.data.metrics.get("trials", 0)),
            "digest": run.data.tags.get("cardlab.digest"),
            "command": run.data.tags.get("cardlab.command"),
        }
        for run in runs
    ]
    output.json({"runs": found})
    rows = [
        [r["run_id"], r["started"], r["status"], f"{r['cells']:,}", f"{r['trials']:,}", r["name"]]
        for r in found
    ]
    if not rows:
        print(f"There are no runs in {store.name}. Try: cardlab run experiment=ride_the_bus")
    elif not output.as_json:
        print(*table(["run", "started", "status", "cells", "games", "name"], rows), sep="\n")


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
    deleted = []
    for run in (run for run in runs.values() if run.data.tags.get(PARENT) not in runs):
        cells = store.delete(run)
        deleted.append({"run_id": run.info.run_id, "cells": cells})
        with_cells = f" and its {cells:,} cell{'s' * (cells > 1)}" if cells else ""
        print(f"Deleted {run.info.run_id} ({run.info.run_name}){with_cells}.")
    print("The MLflow UI can restore deleted runs, until `mlflow gc` frees their space.")
    output.json({"deleted": deleted})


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
