"""Reading a stored run. No stored code is run unless the caller trusts it."""

import gzip
import json
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.config.plan import study_source
from cardlab.pipeline.config.stored import check_format, from_config, source_of
from cardlab.pipeline.study import Study, analysed
from cardlab.pipeline.tracking.artifacts import CONFIG, RESULT, TALLIES
from cardlab.pipeline.tracking.store import Store
from cardlab.sims.errors import BadInput, Failure
from cardlab.sims.tally import Tally
from cardlab.sims.textfiles import AsStored, parse_yaml


def _artifact(store: Store, run: Any, name: str) -> Any:
    data, what = store.read(run, name), f"{name} of run {run.info.run_id[:12]}"
    if data is None and run.info.status != "FINISHED":
        raise Failure(
            f"Run {run.info.run_id[:12]} has no results: it is {run.info.status}. "
            "The command that launched it goes on from the saved counts."
        )
    if data is None:
        raise Failure(f"{what} is missing. Restore the store's artifacts: {run.info.artifact_uri}")
    try:
        text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()
        content = parse_yaml(text, Path(what), AsStored) if name == CONFIG else json.loads(text)
    except (OSError, EOFError, ValueError, zlib.error):
        raise Failure(f"{what} is damaged. `cardlab reproduce` makes the run again.") from None
    check_format(content, what)
    return content


def load_config(store: Store, run: Any) -> dict[str, Any]:
    return dict(_artifact(store, run, CONFIG))


def load_run(store: Store, run: Any) -> Study:
    stored = _artifact(store, run, RESULT)
    tallies = map(Tally.from_json, _artifact(store, run, TALLIES)["tallies"])
    cells = [CellResult.from_json(*pair) for pair in zip(stored["cells"], tallies, strict=True)]
    return replace(Study.from_json(stored, cells), link=store.link(run.info.experiment_id))


def with_code(study: Study, config: dict[str, Any], trust_code: bool) -> Study:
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
