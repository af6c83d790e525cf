"""`ui`: a light MLflow server on the store."""

import http.client
import os
import socket
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from contextlib import suppress

import psutil

from cardlab.pipeline.cli.commands import Output
from cardlab.pipeline.cli.commands.ports import free_port, reachable
from cardlab.pipeline.tracking.store import UI_PORT, Store, our_defaults
from cardlab.sims.errors import Failure

# A router or a container may give this machine an address that it does not know of.
PRIVATE_NETWORKS = ("10", "192.168", *(f"172.{n}" for n in range(16, 32)))
BACK = "If the page shows traces and no runs, choose Model training, not GenAI, at its top left."


def _answers(host: str, port: int) -> bool:
    connection = http.client.HTTPConnection(host, port, timeout=2)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status < 500
    except OSError:
        return False
    finally:
        connection.close()


def _own_names(host: str) -> list[str]:
    """By which another machine's browser may know this one."""
    cards = (address for card in psutil.net_if_addrs().values() for address in card)
    numbers = [address.address for address in cards if address.family == socket.AF_INET]
    name = socket.gethostname()
    return ["localhost", host, name, f"{name}.local", socket.getfqdn(), *numbers]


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
    if args.host != "127.0.0.1" or args.allow:
        names = [*_own_names(args.host), *args.allow]
        places = [place for name in names for place in (name, f"{name}:{port}")]
        places += [f"{start}.*[0-9]:*" for start in PRIVATE_NETWORKS]
        settings["MLFLOW_SERVER_ALLOWED_HOSTS"] = ",".join(places)
        origins = (f"{scheme}://{place}" for place in places for scheme in ("http", "https"))
        settings["MLFLOW_SERVER_CORS_ALLOWED_ORIGINS"] = ",".join(origins)
    print("Starting the MLflow UI ...", flush=True)
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(command, env=settings | os.environ, stdout=log, stderr=log)
        try:
            while server.poll() is None and not _answers(host, port):
                time.sleep(0.3)
            if server.poll() is None:
                print(f"{link}\n{BACK}\nCtrl-C stops it.", flush=True)
                server.wait()
            log.seek(0)
            raise Failure(f"The MLflow server stopped:\n{log.read()[-600:]}")
        finally:
            with suppress(psutil.Error):
                parent = psutil.Process(server.pid)
                processes = [*parent.children(recursive=True), parent]
                for process in processes:
                    with suppress(psutil.Error):
                        process.kill()
                psutil.wait_procs(processes, timeout=2)  # so that the port is free when this ends
