"""The cells of a store's studies as one table."""

import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.tracking.artifacts import RESULT
from cardlab.pipeline.tracking.loading import parsed
from cardlab.pipeline.tracking.store import KIND, PARENT, Store
from cardlab.sims.errors import BadInput, Failure

if TYPE_CHECKING:
    from mlflow.entities import Run

OURS = ("mlflow.", "cardlab.", "verdict.")


def _estimates(cell: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    for name, outcome in cell["outcomes"].items():
        yield f"{name}.n", outcome["n"]
        if "mean" in outcome:
            yield from ((f"{name}.{figure}", outcome[figure]) for figure in ("mean", "se", "sd"))
        for word, se in outcome.get("distribution_se", {}).items():
            yield from (
                (f"{name}.{word}", outcome["distribution"][word]),
                (f"{name}.{word}.se", se),
            )
    bounds = {
        f"{n}.at_least": o["at_least"] for n, o in cell["outcomes"].items() if "at_least" in o
    }
    ratios = {f"{name}.ratio": found for name, found in cell.get("ratios", {}).items()}
    for name, found in (bounds | ratios).items():
        yield from (
            (name, found["estimate"]),
            (f"{name}.se", found["se"]),
            (f"{name}.n", found["n"]),
        )


def _cells_of(store: Store, run: "Run") -> dict[str, Mapping[str, Any]]:
    data = store.read(run, RESULT)
    cells = parsed(data, RESULT, f"run {run.info.run_id[:12]}")["cells"] if data else []
    return {cell["run_id"]: cell for cell in cells}


def cell_rows(store: Store, where: str) -> Iterator[dict[str, object]]:
    """The oldest study first. `where` is one of MLflow's filters, on the runs of the cells."""
    if store.file and not store.file.exists():
        return
    studies = {run.info.run_id: run for run in reversed(store.studies())}
    try:
        runs = store.search(" and ".join(filter(None, [f"tags.`{KIND}` = 'cell'", where])))
    except Failure as failure:
        raise BadInput(
            f"filter={where!r} is not one of MLflow's filters: {failure.__cause__}. "
            "Write such as \"tags.ticket = '42' and params.game = 'war'\"."
        ) from None
    by_study: dict[str, list[Any]] = {study: [] for study in studies}
    for run in reversed(runs):
        by_study.setdefault(run.data.tags[PARENT], []).append(run)
    for study, cell_runs in by_study.items():
        cells = _cells_of(store, studies[study]) if cell_runs and study in studies else {}
        for run in cell_runs:
            info, tags = run.info, run.data.tags
            cell = cells.get(info.run_id) or _cells_of(store, run).get(info.run_id)
            yield {
                "study": tags["cardlab.study"],
                "study_id": study,
                "run_id": info.run_id,
                "label": info.run_name,
                "started": time.strftime(
                    "%Y-%m-%d %H:%M:%S", time.localtime(info.start_time / 1000)
                ),
                "user": tags.get("mlflow.user"),
                "status": info.status,
                "digest": tags.get("cardlab.digest"),
                **{f"tags.{k}": v for k, v in tags.items() if not k.startswith(OURS)},
                **(_figures(cell) if cell else {}),
            }


def _figures(cell: Mapping[str, Any]) -> dict[str, object]:
    statuses = {f"trials.{status}": n for status, n in cell["statuses"].items()}
    return {**cell["params"], "trials": cell["trials"], **statuses, **dict(_estimates(cell))}
