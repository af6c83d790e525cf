"""`ui`: a light MLflow server on the store."""

import http.client
import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from contextlib import suppress

import psutil

from cardlab.pipeline.commands import Output
from cardlab.pipeline.commands.serving import free_port, reachable
from cardlab.pipeline.tracking.store import UI_PORT, Store, our_defaults
from cardlab.sims.errors import Failure


def _answers(host: str, port: int) -> bool:
    connection = http.client.HTTPConnection(host, port, timeout=2)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status < 500
    except OSError:
        return False
    finally:
        connection.close()


@our_defaults()
def do_ui(args: Namespace, output: Output) -> None:
    store = Store()
    port = UI_PORT if store.remote else free_port(args.host, args.port, UI_PORT)
    store.reap()
    studies = store.studies(1)
    host = reachable(args.host)
    link = store.link(studies[0].info.experiment_id if studies else store.experiment(), port, host)
    if store.remote:
        print(f"The store is a server already: {link}")
        return
    command = [sys.executable, "-m", "mlflow", "server", "--workers", "1", "--no-serve-artifacts"]
    command += ["--host", args.host, "--port", str(port)]
    # In the environment, where other users cannot read a database's password.
    settings = {
        "MLFLOW_BACKEND_STORE_URI": store.uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    print("Starting the MLflow UI ...", flush=True)
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(command, env=settings | os.environ, stdout=log, stderr=log)
        try:
            while server.poll() is None and not _answers(host, port):
                time.sleep(0.3)
            if server.poll() is None:
                print(f"{link}\nCtrl-C stops it.", flush=True)
                server.wait()
            log.seek(0)
            raise Failure(f"The MLflow server stopped:\n{log.read()[-600:]}")
        finally:
            with suppress(psutil.Error):
                parent = psutil.Process(server.pid)
                for process in [*parent.children(recursive=True), parent]:
                    with suppress(psutil.Error):
                        process.kill()
