"""The MLflow store: opening it safely, finding runs in it, and outlasting its bad moments.

Only `MlflowClient` is used, so a caller's active run and tracking address are left alone.
"""

import getpass
import os
import re
import shlex
import shutil
import socket
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, unquote

import psutil

from cardlab.pipeline.files import replacing
from cardlab.pipeline.tracking import outages
from cardlab.sims.errors import BadInput, CardlabError, Failure

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

T = TypeVar("T")
KIND, ID, DRIVER, HEARTBEAT = (f"cardlab.{tag}" for tag in ("kind", "id", "driver", "heartbeat"))
PARENT, USER, NOBODY = "mlflow.parentRunId", "mlflow.user", "unknown"
WITH_CELLS = "cardlab.deleted_with_cells"
SHARED = "counts"  # the folder of a study's artifacts that has its checkpoints
ACTIVE, DELETED, EITHER = 1, 2, 3  # MLflow's ViewType
OPEN_SECONDS, STALE_SECONDS = 10.0, 900.0
UI_PORT = 5000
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


def _follow_the_folder(file: Path) -> None:
    """MLflow stores where artifacts are as absolute paths, and has no call that changes one."""
    folder = file.parent / "mlruns" / "cardlab"
    here, elsewhere = folder.as_uri(), "file:%/mlruns/cardlab"
    with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as database, database:
        moved = "artifact_location like ? and artifact_location != ?"
        if not database.execute(
            f"select 1 from experiments where {moved}", (elsewhere, here)
        ).fetchone():
            return
        runs = database.execute("select run_uuid from runs").fetchall()
        database.executemany(
            "update runs set artifact_uri = ? where run_uuid = ?",
            [(f"{here}/{run}/artifacts", run) for (run,) in runs if (folder / run).is_dir()],
        )
        database.execute(
            f"update experiments set artifact_location = ? where {moved}", (here, elsewhere, here)
        )


def _sqlite_uri(file: Path) -> str:
    return "sqlite:///" + re.sub(r"[%?#]", lambda c: quote(c[0]), file.as_posix())


def current_user() -> str:
    with suppress(OSError, KeyError):  # a container's user may have no name
        return os.environ.get("MLFLOW_TRACKING_USERNAME") or getpass.getuser()
    return NOBODY


def owner_of(run: "Run") -> str:
    return str(run.data.tags.get(USER) or NOBODY)


def is_own(run: object) -> bool:
    """The first releases stored no user."""
    return owner_of(run) in (current_user(), NOBODY)


def _experiment_name() -> str:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or "cardlab"


class Store:
    def __init__(self, uri: str | None = None, say: Callable[[str], None] = print) -> None:
        self.was_named = bool(uri or os.environ.get("MLFLOW_TRACKING_URI"))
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
    def client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        def opened() -> "MlflowClient":
            if self.file and not self.file.exists():
                create_database(self.file)
            return MlflowClient(self.uri)

        client = self.patiently(opened)
        if self.file:
            _follow_the_folder(self.file)
        return client

    def patiently(self, call: Callable[..., T], *args: object, **options: object) -> T:
        """Try again while a server is down or a database is locked, for up to `patience`."""
        deadline = time.monotonic() + self.patience
        for attempt in count():
            try:
                return call(*args, **options)
            except CardlabError:
                raise
            except Exception as error:
                is_a_file = self.uri.startswith("sqlite")
                reason, fix = outages.explained(error, self.uri)
                if not outages.may_pass(error, is_a_file) or time.monotonic() > deadline:
                    message = f"The MLflow store {self.name} cannot be used: {reason}. {fix}"
                    raise Failure(message) from error
            if attempt == 1:
                self.say(f"MLflow at {self.name}: {reason}. Trying for {self.patience:g} s.")
            time.sleep(min(0.25 * 2 ** min(attempt, 4), 3))
        raise AssertionError

    def _pages(self, search: Callable[..., Any], *args: Any, **options: Any) -> Iterator[Any]:
        page = self.patiently(search, *args, **options)
        yield from page
        while page.token:
            page = self.patiently(search, *args, **options, page_token=page.token)
            yield from page

    def experiment(self) -> str:
        """The experiment for new runs. A deleted one blocks its name, so the next name is taken."""
        base = _experiment_name()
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
            if found.lifecycle_stage == "active":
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

    def search(
        self, where: str, most: int | None = None, view: int = ACTIVE, named: str = ".*"
    ) -> list[Any]:
        """Runs of the experiments whose names match, the newest first."""
        experiments = self._pages(self.client.search_experiments)
        ids = [e.experiment_id for e in experiments if re.fullmatch(named, e.name, re.DOTALL)]
        options = {
            "run_view_type": view,
            "max_results": min(most or 1000, 1000),
            "order_by": ["attributes.start_time DESC"],
        }
        runs: list[Any] = []
        for start in range(0, len(ids), 500):  # a database takes only so many values in a query
            found = self._pages(self.client.search_runs, ids[start : start + 500], where, **options)
            runs += islice(found, most)
        return sorted(runs, key=lambda run: -run.info.start_time)[:most]

    def studies(self, most: int | None = None) -> "list[Run]":
        return self.search(f"tags.`{KIND}` = 'study'", most)

    def _last(self, view: int) -> "Run":
        """The user's newest study, in their experiment. Of deleted ones, that which went last."""
        where, named = f"tags.`{KIND}` = 'study'", rf"{re.escape(_experiment_name())}(-\d+)?"
        for most in (20, None) if view == ACTIVE else (None,):
            runs = list(filter(is_own, self.search(where, most, view, named)))
            if runs:
                return max(runs, key=lambda run: float(run.data.tags.get(WITH_CELLS, 0)))
        raise BadInput(
            f"There is no run 'last' in {self.name}: {current_user()} has no "
            f"{'' if view == ACTIVE else 'deleted '}study in the experiment {_experiment_name()}. "
            "`cardlab runs` lists everyone's."
        )

    def find(self, name: str, view: int = ACTIVE) -> "Run":
        """A run by its id, a unique prefix of it, or `last`."""
        self.require()
        name = name.strip().lower()
        if name != "last" and not re.fullmatch("[0-9a-f]{1,32}", name):
            raise BadInput(f"'{name}' is no run. Give an id from `cardlab runs`, or `last`.")
        self.reap()
        if name == "last":
            return self._last(DELETED if view == EITHER else view)
        runs = self.search(f"tags.`{ID}` LIKE '{name}%'", 6, view)
        # A run that was killed as it began has no tag with its id.
        studies = () if runs else self.search(f"tags.`{KIND}` = 'study'", view=view)
        runs = runs or [run for run in studies if run.info.run_id.startswith(name)][:6]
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

    def read(self, run: "Run", name: str) -> bytes | None:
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

    def download(self, run: "Run", folder: Path) -> None:
        """A run's artifacts, without its checkpoints."""
        if path := self.local_artifact(run.info.run_id, ""):
            shutil.copytree(path, folder, dirs_exist_ok=True)
        else:
            self.patiently(self.client.download_artifacts, run.info.run_id, "", str(folder))
        shutil.rmtree(folder / SHARED, ignore_errors=True)

    def delete(self, run: "Run") -> int:
        """Returns the number of its cells. They go first, since MLflow would leave them behind."""
        cells = self.search(f"tags.`{PARENT}` = '{run.info.run_id}'")
        for cell in cells:
            self.patiently(self.client.delete_run, cell.info.run_id)
        self.patiently(self.client.set_tag, run.info.run_id, WITH_CELLS, str(time.time()))
        self.patiently(self.client.delete_run, run.info.run_id)
        return len(cells)

    def restore(self, run: "Run") -> int:
        """Returns the number of its cells that it has brought back."""
        if run.info.lifecycle_stage != "active":
            self.patiently(self.client.restore_run, run.info.run_id)
        cells = self.search(f"tags.`{PARENT}` = '{run.info.run_id}'", view=DELETED)
        for cell in cells:
            self.patiently(self.client.restore_run, cell.info.run_id)
        if WITH_CELLS in run.data.tags:
            self.patiently(self.client.delete_tag, run.info.run_id, WITH_CELLS)
        return len(cells)

    @property
    def gc_command(self) -> str | None:
        """That which frees the space of deleted runs. On a server, that is for its owner."""
        if not self.file:
            return None
        places = ["--backend-store-uri", self.uri, "--tracking-uri", self.uri]
        return shlex.join(["mlflow", "gc", *places])

    def reap(self) -> None:
        """Ends the runs whose driver has died, and gives a study that the UI has restored its cells."""
        for run in self.search(f"tags.`{WITH_CELLS}` LIKE '%'"):
            with suppress(Failure):
                self.restore(run)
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
