"""cardlab from Python. `docs/python.md` is the reference."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cardlab.pipeline.config.planning import make_plan
from cardlab.pipeline.launch import launch
from cardlab.pipeline.playing.progress import Progress
from cardlab.pipeline.study import Study
from cardlab.pipeline.tracking.loading import load_config, load_run, with_code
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
    words = [word for given in overrides for word in ([given] if isinstance(given, str) else given)]
    if getattr(client, "asynchronous", False):
        raise BadInput("The client is asynchronous. Give one made without asynchronous=True.")
    if client is not None and getattr(client, "status", None) != "running":
        raise BadInput("`client` is not a running distributed.Client. Give one, or leave it out.")
    plan, shown = make_plan(words, [config_dir] if config_dir else []), Progress(progress)
    for note in plan.notes:
        shown.say(note)
    study = launch(plan, Store(store, shown.say) if log else None, shown, client, checkpoints=log)
    if study.errors:
        raise StudyFailed(study)
    return study


def load(run: str = "last", *, store: str | None = None, trust_code: bool = False) -> Study:
    """A stored study or cell, by its run id, a unique prefix of it, or "last".

    A study module that is stored with the run makes its figures only with `trust_code`.
    """
    with our_defaults():
        opened = Store(store)
        found = opened.find(run)
        return with_code(load_run(opened, found), load_config(opened, found), trust_code)
