import json
import os
import shutil
from collections import OrderedDict
from dataclasses import dataclass

import pytest
from hypothesis import settings

from cardlab.pipeline.cli import execute
from cardlab.pipeline.tracking.store import DEFAULTS, Store
from cardlab.sims.agents import strategies

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith(("MLFLOW_", "DASK_"))]:
    del os.environ[name]
os.environ["MLFLOW_DISABLE_TELEMETRY"] = DEFAULTS["MLFLOW_DISABLE_TELEMETRY"]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty current folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "mlflow.db"
    assert Store(f"sqlite:///{path}").client
    return path


@pytest.fixture
def store(folder, empty_database):
    """A real store in the current folder. Copying an empty one saves MLflow's migrations."""
    shutil.copy(empty_database, folder)
    return Store()


@pytest.fixture
def cli(folder, capsys):
    """Runs a command in this process."""

    def run(*words):
        capsys.readouterr()
        status = execute([str(word) for word in words])
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def no_strategies(monkeypatch):
    """Starts with no player made, and keeps those that the test makes from later tests."""
    monkeypatch.setattr(strategies, "_held", OrderedDict())
