"""Reading a stored run. No stored code is run unless the caller trusts it."""

import gzip
import json
import re
import shutil
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.plan.plan import Purpose, study_source
from cardlab.pipeline.plan.stored import check_format, from_config, source_of
from cardlab.pipeline.reports.study_result import StudyResult, analysed
from cardlab.pipeline.studies.former import with_purposes
from cardlab.pipeline.tracking.artifacts import CONFIG, REPORT, RESULT, TALLIES
from cardlab.pipeline.tracking.store import KIND, Store
from cardlab.sims.errors import BadInput, Failure
from cardlab.sims.sampling.tally import Tally
from cardlab.sims.textfiles import AsStored, parse_yaml, read_bytes

MAX_BYTES = 4_000_000_000


def parsed(data: bytes, name: str, title: str) -> Any:
    what = f"{name} of {title}"
    try:
        text = (gzip.decompress(data) if name.endswith(".gz") else data).decode("utf-8-sig")
        content = parse_yaml(text, Path(what), AsStored) if name == CONFIG else json.loads(text)
    except (OSError, EOFError, ValueError, zlib.error):
        raise Failure(f"{what} is damaged. `cardlab reproduce` makes the run again.") from None
    check_format(content, what)
    return content


class StoredRun:
    """A run of a store, by its id, a prefix of it or `last`; or a folder that `export` wrote."""

    def __init__(self, name: str, store: str | None = None) -> None:
        folder = Path(name).expanduser()
        self.folder = folder if is_folder(name) else None
        if self.folder:
            self.name = self.title = str(folder)
            if not (folder / RESULT).is_file():
                raise BadInput(
                    f"{folder} is no exported run: it has no {RESULT}. "
                    "`cardlab export RUN FOLDER/` writes one."
                )
        else:
            self.store = Store(store)
            self.run = self.store.find(name)
            self.name, self.title = self.run.info.run_id, f"run {self.run.info.run_id[:12]}"

    def _bytes(self, name: str) -> bytes:
        if self.folder:
            return read_bytes(self.folder / name, MAX_BYTES)
        data, info = self.store.read(self.run, name), self.run.info
        if data is None and info.status != "FINISHED":
            raise Failure(
                f"Run {info.run_id[:12]} has no results: it is {info.status}. "
                "The command that launched it goes on from the saved counts."
            )
        if data is None:
            raise Failure(
                f"{name} of {self.title} is missing. Restore the store's artifacts: {info.artifact_uri}"
            )
        return data

    def _artifact(self, name: str) -> Any:
        return parsed(self._bytes(name), name, self.title)

    def config(self) -> dict[str, Any]:
        return with_purposes(self._artifact(CONFIG))

    def study(self) -> StudyResult:
        stored = self._artifact(RESULT)
        try:
            tallies = map(Tally.from_json, self._artifact(TALLIES)["tallies"])
            cells = [CellResult.from_json(*p) for p in zip(stored["cells"], tallies, strict=True)]
            purposes = {c["label"]: Purpose(**c["purpose"]) for c in self.config()["cells"]}
            cells = [replace(c, purpose=purposes.get(c.label, Purpose())) for c in cells]
            study = StudyResult.from_json(stored, cells)
        except (KeyError, IndexError, TypeError, ValueError):
            raise Failure(
                f"The files of {self.title} do not belong together. Export it again."
            ) from None
        if self.folder:
            page = (self.folder / REPORT).absolute()
            return replace(study, report=page.as_uri() if page.exists() else None)
        experiment = self.run.info.experiment_id
        is_study = self.run.data.tags.get(KIND) == "study"
        report = self.store.report_link(experiment, self.name) if is_study else None
        return replace(study, link=self.store.link(experiment), report=report)

    def copy_to(self, folder: Path) -> None:
        self.study()  # an unfinished or damaged run is refused
        if self.folder:
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        else:
            self.store.download(self.run, folder)


def is_folder(name: str) -> bool:
    """A folder that is called `last` needs a slash."""
    path = Path(name).expanduser()
    could_be_id = re.fullmatch("[0-9a-f]{1,32}", name) and not (path / RESULT).is_file()
    return "/" in name or (path.is_dir() and name != "last" and not could_be_id)


def with_code(study: StudyResult, config: dict[str, Any], trust_code: bool) -> StudyResult:
    """With its games, and its study module's figures and tables. The stored findings stand."""
    study = replace(
        study, decks=[] if study.all_cells else config["decks"], search=config.get("search", {})
    )
    with suppress(BadInput):  # without trust, the study has the common figures
        pairs = zip(study.all_cells, from_config(config, trust_code).points, strict=True)
        study = replace(study, all_cells=[replace(cell, point=point) for cell, point in pairs])
    with suppress(BadInput):
        module = config["study"] and source_of(config["study"], trust_code, study_source)
        again = analysed(replace(study, module=module))
        study = replace(again, findings=study.findings, faults=study.faults)
    return study
