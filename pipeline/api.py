"""cardlab from Python. `docs/python.md` is the reference."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.overrides import typed
from cardlab.pipeline.execution.progress import Progress
from cardlab.pipeline.launch import launch
from cardlab.pipeline.plan.expansion import as_playtest, make_plan
from cardlab.pipeline.plan.matchups import matchups_plan
from cardlab.pipeline.plan.plan import Plan
from cardlab.pipeline.reports.study import Study
from cardlab.pipeline.tracking.loading import StoredRun, with_code
from cardlab.pipeline.tracking.store import Store, our_defaults
from cardlab.sims.errors import BadInput, Failure


class StudyFailed(Failure):
    """Some cells, or the study module, failed. `study` has all that did not."""

    def __init__(self, study: Study) -> None:
        super().__init__("\n".join(study.errors))
        self.study = study


def run(
    *overrides: str | Sequence[str],
    client: Any = None,
    store: str | None = None,
    log: bool = True,
    config_dir: str | Path | None = None,
    progress: bool = False,
) -> Study:
    """Play a study, as `cardlab run` does with the same overrides.

    `client` is a `distributed.Client` to play on, which stays open. `store` is an MLflow
    address; by default the same as on the command line. With `log=False` nothing is written:
    no run and no checkpoint.
    """
    folders, shown = [config_dir] if config_dir else [], Progress(progress)
    _check(client)
    return _launch(make_plan(_words(overrides), folders), shown, client, store, log)


def playtest(*overrides: str | Sequence[str], **options: Any) -> Study:
    """As `cardlab playtest`, with the options of `run`. The study's `extras` has the measures."""
    folders = [options["config_dir"]] if options.get("config_dir") else []
    return run(as_playtest(_words(overrides), folders), **options)


def learn(*overrides: str | Sequence[str], **options: Any) -> Study:
    """As `cardlab learn`, with the options of `run`. The study's `cell_extras` has what was learned."""
    return run(*overrides, "study=learn", **options)


def solve(*overrides: str | Sequence[str], **options: Any) -> Study:
    """As `cardlab solve`, with the options of `run`. The study's `cell_extras` has the solutions."""
    return run(*overrides, "study=solve", **options)


def matchups(
    *overrides: str | Sequence[str],
    sides: str | None = None,
    client: Any = None,
    store: str | None = None,
    log: bool = True,
    config_dir: str | Path | None = None,
    progress: bool = False,
) -> Study:
    """As `cardlab matchups`. The study's `extras` has the table and the mix."""
    _check(client)
    plan = matchups_plan(_words(overrides), sides, [config_dir] if config_dir else [])
    return _launch(plan, Progress(progress), client, store, log)


def tune(
    *overrides: str | Sequence[str],
    want: str | Sequence[str] = (),
    client: Any = None,
    store: str | None = None,
    log: bool = True,
    config_dir: str | Path | None = None,
    progress: bool = False,
) -> Study:
    """As `cardlab tune`. The study's `extras` has `best`, `met` and `games`."""
    from cardlab.pipeline.tune.search import Tuner

    _check(client)
    words = _words(overrides) + ([f"want={typed(_words([want]))}"] if want else [])
    shown = Progress(progress)
    search = Tuner(words, [config_dir] if config_dir else [], shown)
    return _launch(search.run(client, checkpoints=log), shown, client, store, log)


def _words(overrides: Sequence[str | Sequence[str]]) -> list[str]:
    return [word for given in overrides for word in ([given] if isinstance(given, str) else given)]


def _check(client: Any) -> None:
    if getattr(client, "asynchronous", False):
        raise BadInput("The client is asynchronous. Give one made without asynchronous=True.")
    if client is not None and getattr(client, "status", None) != "running":
        raise BadInput("`client` is not a running distributed.Client. Give one, or leave it out.")


def _launch(plan: Plan, shown: Progress, client: Any, store: str | None, log: bool) -> Study:
    for note in plan.notes:
        shown.say(note)
    study = launch(plan, Store(store, shown.say) if log else None, shown, client, checkpoints=log)
    if study.errors:
        raise StudyFailed(study)
    return study


def load(run: str | Path = "last", *, store: str | None = None, trust_code: bool = False) -> Study:
    """A stored study or cell, by its run id, a unique prefix of it, or "last"; or an exported folder.

    A study module that is stored with the run makes its figures only with `trust_code`.
    """
    with our_defaults():
        stored = StoredRun(str(run), store)
        return with_code(stored.study(), stored.config(), trust_code)
