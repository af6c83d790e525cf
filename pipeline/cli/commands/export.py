"""`export`: a run's files, or its rows, which are played again and written block by block."""

import os
import shlex
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.cli.commands import Output
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.files import csv_text, inert, replacing
from cardlab.pipeline.plan.plan import Point, choose_cell
from cardlab.pipeline.plan.stored import from_config
from cardlab.pipeline.reports.sheets import summary_sheet
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.pipeline.tracking.loading import StoredRun
from cardlab.pipeline.tracking.store import our_defaults
from cardlab.sims.errors import BadInput, Failure
from cardlab.sims.kit.outcomes import ENDLESS, FINISHED, LEFT_OUT, STATUSES
from cardlab.sims.sampling.chunk import blocks
from cardlab.sims.sampling.scales import to_hundredths
from cardlab.sims.sampling.tally import Tally, with_capped_apart
from cardlab.sims.solvers.chance.deals import all_deals

if TYPE_CHECKING:
    from pyarrow import RecordBatch, Schema


def _schema(study: StudyResult, cells: Sequence[CellResult]) -> "Schema":
    """Cells of different games share one table, with gaps."""
    import pyarrow as pa

    fields = {"cell": pa.string()}
    outcomes = {name: column for cell in cells for name, column in cell.columns.items()}
    for axis in (axis for axis in study.axes if axis not in outcomes):
        kinds = {type(cell.params[axis]) for cell in cells if axis in cell.params}
        fields[axis] = (
            pa.int64() if kinds == {int} else pa.float64() if kinds == {float} else pa.string()
        )
    fields |= {"trial": pa.int64(), "status": pa.string()}
    if any(cell.exact for cell in cells):
        fields["probability"] = pa.float64()
    for name in outcomes:
        words = any(name in cell.columns and cell.columns[name].words for cell in cells)
        amount = any(name in cell.columns and cell.columns[name].scale > 1 for cell in cells)
        fields[name if name not in fields else f"outcome.{name}"] = (
            pa.string() if words else pa.float64() if amount else pa.int32()
        )
    return pa.schema(fields)


def _batches(
    schema: "Schema", cell: CellResult, point: Point, text: Any
) -> "Iterator[RecordBatch]":
    """Each block is counted as it passes, and the sum must be the run's tally."""
    import pyarrow as pa

    from cardlab.sims.sampling.native.counting import count

    views, tally = [(name,) for name in cell.columns], Tally()
    groups = all_deals(point.cell) if point.cell.counting.way == "deals" else []
    weights = [deals.weight * deals.count for deals in groups]
    steps = {
        name: point.cell.outcomes[name].scale // one.scale for name, one in cell.columns.items()
    }
    for first, rows, weight in blocks(point.cell, 0, cell.trials):
        size = rows.shape[1]
        tables = count(rows, [[0, n + 1] for n in range(len(views))])
        tally += Tally(size, {v: t.times(weight) for v, t in zip(views, tables, strict=True)})
        data = {
            "trial": pa.array(np.arange(first, first + size)),
            "status": pa.array(STATUSES).take(rows[0]),
        }
        for values, (name, column) in zip(rows[1:], cell.columns.items(), strict=True):
            key = f"outcome.{name}" if f"outcome.{name}" in schema.names else name
            lacks = values == LEFT_OUT
            if not column.at_deal:
                lacks |= rows[0] == ENDLESS if column.is_length else rows[0] != FINISHED
            if column.words:
                data[key] = pa.array(list(map(text, column.words))).take(
                    pa.array(values, mask=lacks)
                )
            else:
                data[key] = pa.array(column.number(values // steps[name]), mask=lacks)
        same = {
            **cell.params,
            "cell": cell.label,
            "probability": weight / sum(weights) if weights else None,
        }
        for field in (field for field in schema if field.name not in data):
            value = same.get(field.name)
            value = (
                text(written(value)) if field.type == pa.string() and value is not None else value
            )
            data[field.name] = pa.repeat(pa.scalar(value, field.type), size)
        yield pa.record_batch(
            [data[field.name].cast(field.type) for field in schema], schema=schema
        )
    if to_hundredths(point.cell, with_capped_apart(point.cell, tally))[0].digest != cell.digest:
        raise Failure(
            f"{cell.label} no longer gives the stored counts, so nothing was written. "
            "`cardlab reproduce` says what has changed."
        )


def _write_rows(
    path: Path, parquet: bool, study: StudyResult, pairs: Sequence[tuple[CellResult, Point]]
) -> int:
    import pyarrow.csv
    import pyarrow.parquet

    schema, progress = _schema(study, [cell for cell, _ in pairs]), Progress()
    done, total = 0, sum(cell.trials for cell, _ in pairs)
    progress.start(done, total)
    with (pyarrow.parquet.ParquetWriter if parquet else pyarrow.csv.CSVWriter)(
        str(path), schema
    ) as writer:
        for cell, point in pairs:
            for batch in _batches(schema, cell, point, str if parquet else inert):
                writer.write_batch(batch)
                done += len(batch)
                progress.update(done, total)
    return done


def _to_folder(args: Namespace, folder: Path) -> None:
    """It appears whole or not at all."""
    if args.summary or args.cell is not None:
        raise BadInput("A folder takes the whole run. Remove --summary and --cell.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} exists, and is not an empty folder. Name a new one.")
    run = StoredRun(args.run)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as spare:
        (made := Path(spare) / "run").mkdir()
        run.copy_to(made)
        made.replace(folder)
    print(f"Wrote {folder}. Whoever has it can type: cardlab show {shlex.quote(str(folder))}")


@our_defaults()
def do_export(args: Namespace, output: Output) -> None:
    path = Path(args.file).expanduser()
    if args.file.endswith(("/", os.sep)) or path.is_dir():
        return _to_folder(args, path)
    parquet = path.suffix.lower() == ".parquet"
    if not parquet and path.suffix.lower() != ".csv":
        raise BadInput(
            f"{path} has no known format. End its name with .parquet or .csv, or with / for a folder."
        )
    if not path.parent.is_dir():
        raise BadInput(f"{path} cannot be written. Give a file's name in a folder that exists.")
    run = StoredRun(args.run)
    study = run.study()
    chosen = study.cells
    if args.cell is not None or not study.all_cells:
        chosen = [study.all_cells[choose_cell([cell.label for cell in study.all_cells], args.cell)]]
    for cell in (cell for cell in study.all_cells if cell.error):
        print(f"{cell.label} failed, and has no rows.")
    chosen = [cell for cell in chosen if not cell.error]
    part = replace(study, all_cells=chosen)
    with replacing(path) as spare:
        if args.summary:
            columns, rows = summary_sheet(part).flat()
            count = len(rows)
            if parquet:
                part.summary().to_parquet(spare)
            else:
                spare.write_text(csv_text(columns, rows), "utf-8")
        else:
            for cell in (cell for cell in chosen if not cell.trials):
                raise BadInput(
                    f"{cell.label} was solved, so it has no trials. Add --summary, or --cell."
                )
            plan = from_config({**run.config(), "study": None, "outcome": None}, args.trust_code)
            pairs = [
                pair for pair in zip(study.all_cells, plan.points, strict=True) if pair[0] in chosen
            ]
            count = _write_rows(spare, parquet, study, pairs)
    print(f"Wrote {count:,} rows to {path}.")
