"""The MLflow store: opening it safely, finding runs in it, and outlasting its bad moments.

Only `MlflowClient` is used, so a caller's active run and tracking address are left alone.
"""

import os
import re
import shutil
import socket
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from importlib.resources import files
from itertools import count, islice
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import psutil

from cardlab.pipeline.files import replacing
from cardlab.sims.errors import BadInput, CardlabError, Failure, first_line

T = TypeVar("T")
KIND, ID, DRIVER, HEARTBEAT = (f"cardlab.{tag}" for tag in ("kind", "id", "driver", "heartbeat"))
PARENT = "mlflow.parentRunId"
OPEN_SECONDS, STALE_SECONDS = 10.0, 900.0
UI_PORT = 5000
PASSING: tuple[str, ...] = ("TEMPORARILY_UNAVAILABLE", "INTERNAL_ERROR", "REQUEST_LIMIT_EXCEEDED")
PASSING += ("RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED")  # with the above: HTTP's 429 and 5xx
DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_CONFIGURE_LOGGING": "false",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # `patiently` retries, and says so
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}


@contextmanager
def our_defaults() -> Iterator[None]:
    """MLflow reads its settings from the environment. A user's own values win."""
    added = {name: value for name, value in DEFAULTS.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def driver_tag() -> str:
    return f"{socket.gethostname()} {os.getpid()} {_born(os.getpid())}"


def _born(pid: int) -> int | None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return round(process.create_time() - psutil.boot_time())
    return None


def create_database(file: Path) -> None:
    """It appears whole or not at all, whether launches race or one is killed."""
    from mlflow import MlflowClient

    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file, only_if_new=True) as spare:
        spare.touch()  # fails early in a read-only folder
        MlflowClient(_sqlite_uri(spare))


def _sqlite_uri(file: Path) -> str:
    return "sqlite:///" + re.sub(r"[%?#]", lambda c: quote(c[0]), file.as_posix())


def _is_of_a_newer_mlflow(error: Exception) -> bool:
    """Whether the database's schema is one that no migration of this MLflow knows."""
    found = re.search(r"out-of-date database schema \(found version (\w+)", str(error))
    migrations = Path(str(files("mlflow"))).glob("store/db_migrations/versions/*.py")
    known = (found and found[1] in path.read_text("utf-8") for path in migrations)
    return found is not None and found[1] != "None" and not any(known)


class Store:
    def __init__(self, uri: str | None = None, say: Callable[[str], None] = print) -> None:
        uri = str(uri or os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db").strip()
        self.say, self.patience = say, OPEN_SECONDS
        self.file: Path | None = None
        if uri.startswith("sqlite:///") and "?" not in uri:
            self.file = Path(unquote(uri.removeprefix("sqlite:///"))).absolute()
            uri = _sqlite_uri(self.file)
        elif "://" not in uri and not uri.startswith("databricks") or uri.startswith("file:"):
            raise BadInput(
                f"MLFLOW_TRACKING_URI={uri} is a folder, and MLflow needs a database or a server. "
                "Write sqlite:///PATH/mlflow.db or http://HOST:5000, or unset it."
            )
        self.uri, self.remote = uri, uri.startswith(("http://", "https://"))
        self.name = str(self.file or re.sub(r"//[^/]*@", "//", uri))  # without a password

    @property
    def is_at_hand(self) -> bool:
        """Whether it is a local database that can be written, as far as shows without MLflow,
        which takes seconds to load."""
        if not self.file or not os.access(self.file.parent, os.W_OK):
            return False
        if not self.file.exists():
            return True
        with suppress(sqlite3.Error), closing(sqlite3.connect(self.file, timeout=0)) as database:
            database.execute("select 1 from experiments")
            return os.access(self.file, os.W_OK)
        return False

    def require(self) -> None:
        if self.file and not self.file.exists():
            raise BadInput(
                f"There are no runs yet: {self.file} does not exist. "
                "Launch one with `cardlab run`, "
                "change to the folder where you did, or set MLFLOW_TRACKING_URI."
            )

    @cached_property
    def client(self) -> Any:
        from mlflow import MlflowClient

        def opened() -> Any:
            if self.file and not self.file.exists():
                create_database(self.file)
            return MlflowClient(self.uri)

        return self.patiently(opened)

    def patiently(self, call: Callable[..., T], *args: Any, **options: Any) -> T:
        """Try again while a server is down or a database is locked, for up to `patience`."""
        deadline = time.monotonic() + self.patience
        for attempt in count():
            try:
                return call(*args, **options)
            except CardlabError:
                raise
            except Exception as error:
                down = self._is_outage(error)
                if not (down or "is locked" in str(error)) or time.monotonic() > deadline:
                    raise Failure(self._explain(error, down)) from error
            if attempt == 1:
                self.say(f"MLflow at {self.name} does not answer. Trying for {self.patience:g} s.")
            time.sleep(min(0.25 * 2 ** min(attempt, 4), 3))
        raise AssertionError

    def _is_outage(self, error: Exception) -> bool:
        from sqlalchemy.exc import OperationalError

        if self.remote:
            return getattr(error, "error_code", "INTERNAL_ERROR") in PASSING
        lost = isinstance(error, OperationalError) or getattr(error, "error_code", "") == PASSING[0]
        return lost and not self.uri.startswith("sqlite")

    def _pages(self, search: Callable[..., Any], *args: Any, **options: Any) -> Iterator[Any]:
        page = self.patiently(search, *args, **options)
        yield from page
        while page.token:
            page = self.patiently(search, *args, **options, page_token=page.token)
            yield from page

    def _explain(self, error: Exception, down: bool) -> str:
        reason, fix = re.sub(r"//[^/ ]*@", "//", first_line(error)), "Check MLFLOW_TRACKING_URI."
        if down:
            reason, fix = "it does not answer", "Start the server, or check MLFLOW_TRACKING_URI."
        elif _is_of_a_newer_mlflow(error):
            reason, fix = "a newer MLflow wrote it", "Upgrade MLflow here: pip install -U mlflow."
        elif "out-of-date database schema" in str(error):
            reason = "an older MLflow wrote it"
            fix = f"Copy it, then run `mlflow db upgrade {'URI' if '@' in self.uri else self.uri}`."
        elif re.search(
            "read-?only|full|space|denied|unable to open|I/O|too large", str(error), re.I
        ):
            fix = "Make room on the disk, or use a folder that can be written to."
        return f"The MLflow store {self.name} cannot be used: {reason.rstrip('.')}. {fix}"

    def experiment(self) -> str:
        """The experiment for new runs. A deleted one blocks its name, so the next name is taken."""
        base = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "cardlab"
        folder = (self.file.parent / "mlruns" / "cardlab").as_uri() if self.file else None
        for number in count(1):
            name = base if number == 1 else f"{base}-{number}"
            found = self.patiently(self.client.get_experiment_by_name, name)
            if found is None:
                try:
                    tags = {"mlflow.experimentKind": "custom_model_development"}
                    return str(self.patiently(self.client.create_experiment, name, folder, tags))
                except Failure:  # another launch may have been quicker
                    if (found := self.patiently(self.client.get_experiment_by_name, name)) is None:
                        raise
            place = found.artifact_location
            moved = folder and place != folder and place.endswith("/mlruns/cardlab")
            if found.lifecycle_stage == "active" and not moved:
                return str(found.experiment_id)
        raise AssertionError

    def link(self, experiment: str, port: int = UI_PORT, host: str = "127.0.0.1") -> str:
        server = self.name.rstrip("/") if self.remote else f"http://{host}:{port}"
        return f"{server}/#/experiments/{experiment}/runs?workflowType=machine_learning"

    def report_link(self, experiment: str, run_id: str) -> str | None:
        """A server shows the page among the run's artifacts."""
        if self.remote:
            run = f"{self.name.rstrip('/')}/#/experiments/{experiment}/runs/{run_id}"
            return f"{run}/artifacts/report.html"
        path = self._artifacts(run_id)
        return (path / "report.html").as_uri() if path else None

    def _artifacts(self, run_id: str) -> Path | None:
        return self.file and self.file.parent / "mlruns" / "cardlab" / run_id / "artifacts"

    def search(self, where: str, most: int | None = None) -> list[Any]:
        """Runs of all experiments, the newest first."""
        ids = [e.experiment_id for e in self._pages(self.client.search_experiments)]
        options = {
            "max_results": min(most or 1000, 1000),
            "order_by": ["attributes.start_time DESC"],
        }
        runs: list[Any] = []
        for start in range(0, len(ids), 500):  # a database takes only so many values in a query
            found = self._pages(self.client.search_runs, ids[start : start + 500], where, **options)
            runs += islice(found, most)
        return sorted(runs, key=lambda run: -run.info.start_time)[:most]

    def studies(self, most: int | None = None) -> list[Any]:
        return self.search(f"tags.`{KIND}` = 'study'", most)

    def find(self, name: str) -> Any:
        """A run by its id, a unique prefix of it, or `last`."""
        self.require()
        name = name.strip().lower()
        if name != "last" and not re.fullmatch("[0-9a-f]{1,32}", name):
            raise BadInput(f"'{name}' is no run. Give an id from `cardlab runs`, or `last`.")
        self.reap()
        runs = self.studies(1) if name == "last" else self.search(f"tags.`{ID}` LIKE '{name}%'", 6)
        # A run that was killed as it began has no tag with its id.
        runs = runs or [run for run in self.studies() if run.info.run_id.startswith(name)][:6]
        if not runs:
            raise BadInput(f"There is no run '{name}' in {self.name}. `cardlab runs` lists them.")
        if len(runs) > 1:
            ids = ", ".join(run.info.run_id[:12] for run in runs)
            raise BadInput(f"'{name}' begins several runs: {ids}. Give more of the id.")
        return runs[0]

    def local_artifact(self, run_id: str, name: str) -> Path | None:
        """Looked for beside the database, so a store that moved with its folder keeps its files."""
        folder = self._artifacts(run_id)
        return folder / name if folder and (folder / name).exists() else None

    def read(self, run: Any, name: str) -> bytes | None:
        """An artifact, or None."""
        if path := self.local_artifact(run.info.run_id, name):
            return path.read_bytes()
        if name not in [
            a.path for a in self.patiently(self.client.list_artifacts, run.info.run_id)
        ]:
            return None
        with tempfile.TemporaryDirectory() as folder:
            found = self.patiently(self.client.download_artifacts, run.info.run_id, name, folder)
            return Path(found).read_bytes()

    def download(self, run: Any, folder: Path) -> None:
        """All of a run's artifacts."""
        if path := self.local_artifact(run.info.run_id, ""):
            shutil.copytree(path, folder, dirs_exist_ok=True)
        else:
            self.patiently(self.client.download_artifacts, run.info.run_id, "", str(folder))

    def delete(self, run: Any) -> int:
        """Returns the number of its cells. They go first, since MLflow would leave them behind."""
        cells = self.search(f"tags.`{PARENT}` = '{run.info.run_id}'")
        for one in [*cells, run]:
            self.patiently(self.client.delete_run, one.info.run_id)
        return len(cells)

    def reap(self) -> None:
        """End the runs whose driver has died, so that none stays RUNNING for ever."""
        for run in self.search(f"attributes.status = 'RUNNING' and tags.`{DRIVER}` LIKE '%'"):
            host, pid, born = run.data.tags[DRIVER].rsplit(" ", 2)
            last = float(run.data.tags.get(HEARTBEAT, run.info.start_time / 1000))
            if host == socket.gethostname():
                alive = abs((_born(int(pid)) or -9) - int(born)) <= 2
            else:
                alive = time.time() - last < STALE_SECONDS
            if not alive:
                with suppress(Exception):  # a read-only store can still be read
                    self.client.set_terminated(run.info.run_id, "KILLED")
