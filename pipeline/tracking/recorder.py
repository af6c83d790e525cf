"""Writing a study into MLflow: one parent run, and a child run for each cell as it finishes."""

import json
import math
import re
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.results import Results
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.plan.plan import Plan
from cardlab.pipeline.plan.stored import FORMAT, dump_config, has_code, of_one_cell, to_config
from cardlab.pipeline.reports.answers import headline, question_of
from cardlab.pipeline.reports.cell_plot import CellPlotter, thumbnail
from cardlab.pipeline.reports.fit_charts import fit_plots
from cardlab.pipeline.reports.report import shared_params
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.pipeline.reports.style import figure_of, png_of
from cardlab.pipeline.reports.terminal import caveats
from cardlab.pipeline.tracking import artifacts, metrics
from cardlab.pipeline.tracking.live import LiveCurves
from cardlab.pipeline.tracking.names import distinct, spelled_key
from cardlab.pipeline.tracking.store import (
    DRIVER,
    HEARTBEAT,
    ID,
    KIND,
    PARENT,
    USER,
    Store,
    current_user,
    driver_tag,
)

DETAILED_CELLS, PLOTTED_CELLS = 100, 6
HEARTBEAT_SECONDS = 60.0
MAX_TEXT = 4900
DESCRIPTION = "mlflow.note.content"


def plain(text: str) -> str:
    """Text that Markdown leaves as it is."""
    text = re.sub(r"([\\`*\[\]#|~$]|\b_|_\b)", r"\\\1", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def description(study: Results) -> str:
    found = [
        f"- **{f.verdict}**: {plain(f.claim)} {plain(f.evidence)}" for f in study.surprises_first
    ]
    if sum(map(len, found)) > MAX_TEXT - 1000:
        found = [f"- **{f.verdict}**: {plain(f.claim)}" for f in study.surprises_first]
    lines = map(plain, [*study.errors[:5], *caveats(study)])
    opening = [f"**{plain(question_of(study))}**", *map(plain, headline(study))]
    parts = [*opening, "\n".join(found), *lines]
    return "\n\n".join([*filter(None, parts), "The whole answer is report.html, under Artifacts."])


def status_after(error: BaseException) -> str:
    return "FAILED" if isinstance(error, Exception) else "KILLED"


def _as_mlflows(measured: Iterable[metrics.Metric]) -> list[Any]:
    from mlflow.entities import Metric

    now = int(time.time() * 1000)
    known = {(n, step): v for n, v, step in measured if v is not None and math.isfinite(v)}
    return [Metric(name, float(value), now, step) for (name, step), value in known.items()]


@dataclass(frozen=True)
class Manifest:
    """What is known of a study before its results."""

    config: Mapping[str, Any]
    params: Sequence[Mapping[str, Any]]  # of each cell
    tags: Mapping[str, str]  # of the study's run alone
    patience: float

    @staticmethod
    def of(plan: Plan, tags: Mapping[str, str]) -> "Manifest":
        return Manifest(to_config(plan), [p.params for p in plan.points], tags, plan.patience)

    @property
    def study_params(self) -> dict[str, str]:
        """The keys that all cells share, and each axis's values."""
        axes = self.config["axes"]
        params = shared_params(self.params) | {"axes": ", ".join(axes) or "none"}
        for axis in (axis for axis in axes if axis not in params):
            params[axis] = ",".join(dict.fromkeys(written(one.get(axis)) for one in self.params))
        return params


class Recorder:
    """Making one opens the store and starts the parent run."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.store, self.manifest, self.client = store, manifest, store.client
        config = manifest.config
        store.reap()
        self.experiment = store.experiment()
        self.common = {
            **config.get("tags", {}),
            "cardlab.format": str(FORMAT),
            "cardlab.version": artifacts.versions()["cardlab"],
            "cardlab.versions": json.dumps(artifacts.versions()),
            USER: current_user(),
            "mlflow.source.name": "cardlab",
            DRIVER: driver_tag(),
        }
        self.open_runs: list[str] = []
        tags = {KIND: "study", "cardlab.name": config["name"], "cardlab.command": config["command"]}
        name = f"{config['name'][:200]} {time.strftime('%b %d %H:%M:%S')}"
        self.run_id = self._start(name, {**tags, **manifest.tags})
        store.patience = manifest.patience  # it has answered, so it is worth waiting for
        self._beat_at = time.monotonic() + HEARTBEAT_SECONDS
        self._cell_runs: dict[CellResult, str] = {}
        self._plotter: CellPlotter | None = None
        self._ready: dict[str, bytes] = {}
        trust = " --trust-code" if has_code(config) else ""
        self.reproduce = f"cardlab reproduce {artifacts.CONFIG}{trust}"

    def describe(self) -> None:
        """Logs what the study is. By now the caller holds this recorder, and can `abandon` it."""
        config = self.manifest.config
        cells = metrics.Metric("cells", len(config["cells"]))
        self._log(self.run_id, self.manifest.study_params, [cells], {})
        self._upload(self.run_id, {artifacts.CONFIG: dump_config(config)})

    def _start(self, name: str, tags: Mapping[str, str]) -> str:
        tags = {key: value[:MAX_TEXT] for key, value in (self.common | dict(tags)).items()}
        run = self.store.patiently(self.client.create_run, self.experiment, None, tags, name[:240])
        self.open_runs.append(run.info.run_id)
        return str(run.info.run_id)

    def _log(
        self,
        run_id: str,
        params: Mapping[str, object],
        measured: Iterable[metrics.Metric],
        tags: Mapping[str, str],
    ) -> None:
        from mlflow.entities import Param, RunTag

        named = zip(distinct(map(spelled_key, params)), params.values(), strict=True)
        batch = (
            _as_mlflows(measured),
            [Param(key, written(value)[:MAX_TEXT]) for key, value in named],
            [RunTag(key, value[:MAX_TEXT]) for key, value in {ID: run_id, **tags}.items()],
        )
        self.store.patiently(self.client.log_batch, run_id, *batch, synchronous=True)

    def _upload(self, run_id: str, files: Mapping[str, str | bytes]) -> None:
        """Best done before the metrics are logged, since MLflow reads the whole run back."""
        self.store.patiently(self._send_files, run_id, files)

    def _send_files(self, run_id: str, files: Mapping[str, str | bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                path = Path(folder) / name
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(
                    content if isinstance(content, bytes) else content.encode(errors="replace")
                )
            self.client.log_artifacts(run_id, folder)

    def _end(self, run_id: str, status: str) -> None:
        self.store.patiently(self.client.set_terminated, run_id, status)
        self.open_runs.remove(run_id)

    def beat(self, curves: LiveCurves) -> None:
        """Adds to the live curves, and tells other machines that this run is alive."""
        if curves.due:
            began = time.thread_time()
            with suppress(Exception):  # a point that is missed is only a gap in a curve
                self.client.log_batch(self.run_id, _as_mlflows(curves.points()), synchronous=True)
            curves.rest(time.thread_time() - began)
        if time.monotonic() > self._beat_at:
            self._beat_at = time.monotonic() + HEARTBEAT_SECONDS
            with suppress(Exception):
                self.client.set_tag(self.run_id, HEARTBEAT, str(time.time()))

    def cell(self, position: int, cell: CellResult) -> None:
        config = self.manifest.config
        cells, outcome = len(config["cells"]), config["outcome"]
        tags = {KIND: "cell", PARENT: self.run_id, "cardlab.study": config["name"]}
        tags |= {"cardlab.digest": cell.digest or "none"}
        if cell.error:
            tags[DESCRIPTION] = plain(f"Failed in {cell.error['message']}")
        else:
            tags["mlflow.loggedArtifacts"] = json.dumps(
                [{"path": artifacts.TABLE, "type": "table"}]
            )
        run_id = self._cell_runs[cell] = self._start(cell.label, tags)
        alone = Results(
            cell.label,
            config["command"],
            [replace(cell, run_id=run_id)],
            outcome=outcome,
            run_id=run_id,
            whole=False,
        )
        files, measured = artifacts.core_files(of_one_cell(config, position), alone), []
        if not cell.error:
            files |= artifacts.cell_files(cell, cells <= DETAILED_CELLS)
            if cells <= DETAILED_CELLS:
                self._plotter = self._plotter or CellPlotter()
                files["distribution.png"] = self._plotter.png(cell, outcome)
            else:
                files["distribution.png"] = thumbnail(cell, outcome)
            plots = fit_plots(cell.fits, cell) if cells <= PLOTTED_CELLS else []
            drawn = [(plot.name, png_of(figure_of(plot))) for plot in plots]
            files |= artifacts.named("", ".png", drawn)
            self._ready = dict(drawn) if cells == 1 and len(dict(drawn)) == len(drawn) else {}
            measured = list(metrics.cell_metrics(cell, cells <= DETAILED_CELLS, outcome))
        self._upload(run_id, files)
        self._log(run_id, cell.params, measured, {})
        self._end(run_id, "FAILED" if cell.error else "FINISHED")

    def finish(self, study: StudyResult) -> StudyResult:
        """Records all that is not recorded yet. Returns the study with its runs' ids."""
        for position, cell in enumerate(study.all_cells):
            if cell not in self._cell_runs:
                self.cell(position, cell)
        drawn, faults = artifacts.draw(study, self._ready)
        study = replace(
            study,
            all_cells=[replace(cell, run_id=self._cell_runs[cell]) for cell in study.all_cells],
            run_id=self.run_id,
            link=self.store.link(self.experiment),
            report=self.store.report_link(self.experiment, self.run_id),
            faults=[*study.faults, *faults],
        )
        files = artifacts.study_files(study, drawn, self.reproduce)
        files |= artifacts.core_files(self.manifest.config, study)
        tags = {"cardlab.digest": study.digest, DESCRIPTION: description(study)}
        named = zip(metrics.finding_names(study), study.findings, strict=True)
        tags |= {f"verdict.{name}": finding.verdict for name, finding in named}
        self._upload(self.run_id, files)
        self._log(self.run_id, {}, metrics.study_metrics(study), tags)
        self._end(self.run_id, "FAILED" if study.errors else "FINISHED")
        return study

    def abandon(self, status: str, games: int = 0) -> None:
        """One quick try. What it misses, the next command that opens the store will end."""
        if games:
            with suppress(Exception):
                self.client.log_metric(self.run_id, "trials", games)
        for run_id in self.open_runs:
            with suppress(Exception):
                self.client.set_terminated(run_id, status)
        self.open_runs.clear()
