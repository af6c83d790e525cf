"""cardlab from Python. `docs/python.md` is the reference."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cardlab.pipeline.config.overrides import typed
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.game_in_play import GameInPlay, cell_for
from cardlab.pipeline.launch import launch
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.reanalysis import Reanalysis
from cardlab.pipeline.reports.study_result import StudyResult
from cardlab.pipeline.studies.registry import kind_named, study_for
from cardlab.pipeline.study import Study
from cardlab.pipeline.tracking.frame import cell_rows
from cardlab.pipeline.tracking.loading import StoredRun, with_code
from cardlab.pipeline.tracking.store import Store, our_defaults
from cardlab.sims.errors import BadInput, Failure

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client


class StudyFailed(Failure):
    """Some cells, or the study module, failed. `study` has all that did not."""

    def __init__(self, study: StudyResult) -> None:
        super().__init__("\n".join(study.errors))
        self.study = study


def run(
    *overrides: str | Sequence[str],
    client: "Client | None" = None,
    store: str | None = None,
    log: bool = True,
    config_dir: str | Path | None = None,
    progress: bool = False,
) -> StudyResult:
    """Play a study, as `cardlab run` does with the same overrides.

    `client` is a `distributed.Client` to play on, which stays open. `store` is an MLflow
    address; by default the same as on the command line. With `log=False` nothing is written:
    no run and no checkpoint.
    """
    return _run(_request(overrides, config_dir), client, store, log, progress)


def _run(
    request: Request,
    client: "Client | None" = None,
    store: str | None = None,
    log: bool = True,
    progress: bool = False,
) -> StudyResult:
    _check(client)
    return _launch(study_for(request), Progress(progress), client, store, log)


def playtest(*overrides: str | Sequence[str], **options: Any) -> StudyResult:
    """As `cardlab playtest`, with the options of `run`. The study's `extras` has the measures."""
    from cardlab.pipeline.studies.playtest.study import as_playtest

    return _run(as_playtest(_request(overrides, options.pop("config_dir", None))), **options)


def learn(*overrides: str | Sequence[str], **options: Any) -> StudyResult:
    """As `cardlab learn`, with the options of `run`. The study's `cell_extras` has what was learned."""
    request = _request(overrides, options.pop("config_dir", None))
    return _run(request.by_verb("learn", "study=learn"), **options)


def solve(*overrides: str | Sequence[str], **options: Any) -> StudyResult:
    """As `cardlab solve`, with the options of `run`. The study's `cell_extras` has the solutions."""
    request = _request(overrides, options.pop("config_dir", None))
    return _run(request.by_verb("solve", "study=solve"), **options)


def matchups(
    *overrides: str | Sequence[str],
    sides: str | None = None,
    client: "Client | None" = None,
    store: str | None = None,
    log: bool = True,
    config_dir: str | Path | None = None,
    progress: bool = False,
) -> StudyResult:
    """As `cardlab matchups`. The study's `extras` has the table and the mix."""
    _check(client)
    study = kind_named("matchups")(_request(overrides, config_dir), sides)
    return _launch(study, Progress(progress), client, store, log)


def tune(
    *overrides: str | Sequence[str],
    want: str | Sequence[str] = (),
    client: "Client | None" = None,
    store: str | None = None,
    log: bool = True,
    config_dir: str | Path | None = None,
    progress: bool = False,
) -> StudyResult:
    """As `cardlab tune`. The study's `extras` has `best`, `met` and `games`."""
    _check(client)
    wants = [f"want={typed(_words([want]))}"] if want else []
    study = kind_named("tune")(_request(overrides, config_dir).adding(*wants))
    return _launch(study, Progress(progress), client, store, log)


def start(
    *overrides: str | Sequence[str],
    trial: int = 0,
    deal: str | None = None,
    config_dir: str | Path | None = None,
) -> GameInPlay:
    """One game, at its first choice. Its chance is that of this trial of a run, or else the `deal`."""
    return GameInPlay(cell_for(_request(overrides, config_dir)), trial, deal)


def _request(overrides: Sequence[str | Sequence[str]], config_dir: str | Path | None) -> Request:
    return Request(_words(overrides), [config_dir] if config_dir else [])


def _words(overrides: Sequence[str | Sequence[str]]) -> list[str]:
    return [word for given in overrides for word in ([given] if isinstance(given, str) else given)]


def _check(client: "Client | None") -> None:
    if getattr(client, "asynchronous", False):
        raise BadInput("The client is asynchronous. Give one made without asynchronous=True.")
    if client is not None and getattr(client, "status", None) != "running":
        raise BadInput("`client` is not a running distributed.Client. Give one, or leave it out.")


def _launch(
    asked: Study, shown: Progress, client: "Client | None", store: str | None, log: bool
) -> StudyResult:
    for note in (*asked.plan.notes, *asked.plan.tips):
        shown.say(note)
    study = launch(asked, Store(store, shown.say) if log else None, shown, client, checkpoints=log)
    if study.errors:
        raise StudyFailed(study)
    return study


def load(
    run: str | Path = "last", *, store: str | None = None, trust_code: bool = False
) -> StudyResult:
    """A stored study or cell, by its run id, a unique prefix of it, or "last"; or an exported folder.

    A study module that is stored with the run makes its figures only with `trust_code`.
    """
    with our_defaults():
        stored = StoredRun(str(run), store)
        return with_code(stored.study(), stored.config(), trust_code)


def analyse(
    run: str | Path | StudyResult,
    *overrides: str | Sequence[str],
    store: str | None = None,
    log: bool = True,
    trust_code: bool = False,
    progress: bool = False,
) -> StudyResult:
    """A new run from a stored one, as `cardlab analyse` makes it."""
    if isinstance(run, StudyResult) and not run.run_id:
        raise BadInput("This study was not recorded. Play it again without log=False.")
    name, shown = run.run_id if isinstance(run, StudyResult) else run, Progress(progress)
    with our_defaults():
        asked = Reanalysis(StoredRun(str(name), store), _request(overrides, None), trust_code)
        study = asked.launch(Store(store, shown.say) if log else None, shown)
    if study.errors:
        raise StudyFailed(study)
    return study


def runs(filter: str = "", *, store: str | None = None) -> "pd.DataFrame":
    """A row for each cell of the store's studies, with its keys, tags and estimates.

    `filter` is one of MLflow's, such as "tags.ticket = '42'".
    """
    import pandas as pd

    with our_defaults():
        rows = list(cell_rows(Store(store), filter))
    frame = pd.DataFrame(rows, columns=None if rows else ["study", "run_id", "label", "started"])
    return frame.assign(started=pd.to_datetime(frame["started"]))
