"""A store that several people use: whose runs are whose, and counts that all can go on from."""

import shlex
import shutil
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from cardlab.pipeline.execution.keys import new_keys
from cardlab.pipeline.tracking.store import Store
from cardlab.sims.errors import Failure

SMALL = ["game=ride_the_bus", "game.start=6,7", "trials=200"]


@pytest.mark.slow
def test_last_is_ones_own_and_anothers_run_needs_force(store, cli, monkeypatch):
    def run_as(user, experiment):
        monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", user)
        monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", experiment)
        return cli("run", "game=ride_the_bus", "trials=50", "--json").json["run_id"]

    mine, _, theirs = run_as("me", "a"), run_as("me", "b"), run_as("other", "a")
    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "me")
    assert [run["user"] for run in cli("runs", "--json").json["runs"]] == ["other", "me", "me"]
    assert cli("delete", "last", "--json").json["deleted"][0]["run_id"] == mine
    assert cli("delete", "last").status == 2
    assert "belongs to other" in cli("delete", theirs).err and len(store.studies()) == 2
    assert cli("delete", theirs, "--force").status == 0 and len(store.studies()) == 1


def test_a_study_is_restored_with_its_cells(store, cli):
    name = cli("run", *SMALL, "--json").json["run_id"]
    cli("delete", name)
    assert cli("restore", "last", "--json").json == {"restored": [{"run_id": name, "cells": 2}]}
    cli("delete", name)
    store.client.restore_run(name)  # as the UI does
    cli("runs")
    assert len(store.search("")) == 3


@pytest.mark.slow
def test_the_printed_gc_command_frees_the_space(store, cli, folder):
    cli("run", *SMALL)
    command = shlex.split(cli("delete", "last").out.partition("for good: ")[2])
    subprocess.run([sys.executable, "-m", *command], check=True)
    assert not list(folder.glob("mlruns/**/*.yaml"))


@pytest.mark.slow
def test_a_renamed_folder_keeps_its_experiment_and_artifacts(
    folder, empty_database, cli, monkeypatch
):
    (folder / "old").mkdir()
    shutil.copy(empty_database, folder / "old")
    monkeypatch.chdir(folder / "old")
    first = cli("run", *SMALL, "--json").json["run_id"]
    monkeypatch.chdir((folder / "old").rename(folder / "new"))
    cli("run", *SMALL)
    store = Store(f"sqlite:///{folder}/new/mlflow.db")
    assert len({run.info.experiment_id for run in store.studies()}) == 1
    assert "report.html" in [file.path for file in store.client.list_artifacts(first)]


@pytest.mark.slow
def test_another_folder_goes_on_from_the_stores_counts(store, cli, folder, monkeypatch):
    def played(place, *words):
        (folder / place).mkdir()
        monkeypatch.chdir(folder / place)
        return [cell["played"] for cell in cli(*words, "--json").json["cells"]]

    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    assert played("a", "run", *SMALL) == [200, 200]
    assert played("b", "run", *SMALL, "game.start=7,8", "trials=300") == [100, 300]
    assert played("c", "run", *SMALL, "resume=false") == [200, 200]
    assert played("d", "reproduce", "last") == [200, 200]
    for path in folder.glob("mlruns/**/counts/*"):
        path.write_bytes(path.read_bytes()[:-9])
    assert played("e", "run", *SMALL) == [200, 200]


def refusal_by(status, context=None):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        said = []
        store = Store(f"http{'s' if context else ''}://127.0.0.1:{server.server_port}", said.append)
        with pytest.raises(Failure) as failure:
            store.experiment()
        server.shutdown()
    assert not said
    return str(failure.value)


def test_a_refusal_is_told_at_once_with_its_reason(folder, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    assert "status 403" in refusal_by(403) and "larger uploads" in refusal_by(413)
    keys, context = new_keys(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    Path("both.pem").write_text(keys.tls_worker_key + keys.tls_worker_cert)
    context.load_cert_chain("both.pem")
    assert "certificate is not accepted" in refusal_by(200, context)
    with pytest.raises(Failure, match="pip install not_installed"):
        Store("http://127.0.0.1:1").patiently(__import__, "not_installed")
