"""`explore`: a Bokeh server for the live page."""

import socket
from argparse import Namespace
from dataclasses import replace
from functools import partial
from threading import Event

import psutil

from cardlab.pipeline.cli.commands import Output, warn
from cardlab.pipeline.cli.commands.ports import free_port, reachable
from cardlab.pipeline.explorer import refining
from cardlab.pipeline.explorer.catalogue import Catalogue
from cardlab.pipeline.tracking.store import our_defaults

USUAL_PORT = 5006


def _own_names(host: str) -> set[str]:
    """Only a page that was loaded from one of these may talk to the server."""
    names = {host, "127.0.0.1", "localhost"}
    if host == "0.0.0.0":
        addresses = (a for found in psutil.net_if_addrs().values() for a in found)
        names |= {
            socket.gethostname(),
            *(a.address for a in addresses if a.family == socket.AF_INET),
        }
    return names


@our_defaults()
def do_explore(args: Namespace, output: Output) -> None:
    catalogue = Catalogue(args.overrides, args.config_dir)
    port = free_port(args.host, args.port, USUAL_PORT)
    print("Starting the explorer ...", flush=True)
    from bokeh.server.server import Server

    from cardlab.pipeline.explorer.page import Page

    for note in catalogue.opening.notes:
        warn(note)
    catalogue.keys(catalogue.opening.view)
    opening = catalogue.plan(replace(catalogue.opening.view, trials=20, exact=False))
    with refining.quick_session(opening) as session:
        # So that the first picture waits neither for the compiler nor for statsmodels.
        for study in refining.refine(session, opening, Event()):
            _ = study.cells[0].fits
        server = Server(
            {"/": partial(Page, catalogue, session)},
            address=args.host,
            port=port,
            allow_websocket_origin=[f"{name}:{port}" for name in _own_names(args.host)],
        )
        server.start()
        print(f"http://{reachable(args.host)}:{port}/\nCtrl-C stops it.", flush=True)
        server.io_loop.start()
