"""`explore`: a Bokeh server for the live page."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from threading import Event

from cardlab.pipeline.cli.commands import Output, warn
from cardlab.pipeline.cli.commands.ports import free_port, reachable
from cardlab.pipeline.explorer import refining
from cardlab.pipeline.explorer.catalogue import Catalogue
from cardlab.pipeline.tracking.store import our_defaults

USUAL_PORT = 5006


@our_defaults()
def do_explore(args: Namespace, output: Output) -> None:
    catalogue = Catalogue(args.overrides, args.config_dir)
    port = free_port(args.host, args.port, USUAL_PORT)
    print("Starting the explorer ...", flush=True)
    from cardlab.pipeline.explorer.page import Page
    from cardlab.pipeline.explorer.server import started

    for note in catalogue.opening.notes:
        warn(note)
    catalogue.keys(catalogue.opening.view)
    opening = catalogue.plan(replace(catalogue.opening.view, trials=20, exact=False))
    with refining.quick_session(opening) as session:
        # So that the first picture waits neither for the compiler nor for statsmodels.
        for study in refining.refine(session, opening, Event()):
            _ = study.cells[0].fits
        server = started(partial(Page, catalogue, session), args.host, port)
        print(f"http://{reachable(args.host)}:{port}/\nCtrl-C stops it.", flush=True)
        server.io_loop.start()
