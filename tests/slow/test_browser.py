"""The report and the MLflow link in a browser."""

import re
import signal
import socket
from contextlib import closing
from http.client import HTTPConnection

from playwright.sync_api import expect
from processes import LOOPBACK, free_port, listens, until

from cardlab.pipeline.tracking.store import Store


def test_the_report_reads_offline_on_a_phone(store, cli, page):
    found = cli(
        "run", "experiment=war_question", "name=<img src=x onerror=alert(1)>", "--json"
    ).json
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 375, "height": 700})
    url = store.local_artifact(found["run_id"], "report.html").as_uri()
    page.goto(url)
    expect(page.locator(".findings li")).to_have_count(5)
    expect(page.get_by_text("<img src=x onerror=alert(1)>").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert [one for one in requests if not one.startswith("data:")] == [url]


def test_the_printed_link_opens_on_the_runs(start, store, cli, page):
    found = cli("run", "experiment=ride_the_bus", "trials=2000", "game.start=6,7", "--json").json
    server = start("cardlab", "ui", "--port", 0)
    link = server.says(r"http://\S+")
    assert link.partition("#")[2] == found["link"].partition("#")[2]
    assert server.addresses() == {LOOPBACK}
    page.goto(link)
    page.get_by_role("gridcell", name="ride_the_bus").get_by_role("button").click()
    for name in ("start=6", "start=7"):
        expect(page.get_by_role("link", name=name)).to_be_visible()
    page.get_by_role("link", name=re.compile(r"^ride_the_bus \w{3} \d")).click()
    expect(page.get_by_text("A larger start deals more cards.")).to_be_visible()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("report.html", exact=True).click()
    expect(page.frame_locator("iframe").locator(".findings li")).to_have_count(3)
    server.popen.send_signal(signal.SIGINT)
    assert (server.status, server.group()) == (130, [])


def test_the_ui_answers_another_machines_browser_but_no_other_site(start, store):
    server = start("cardlab", "ui", "--port", 0, "--host", "127.0.0.2", "--allow", "lab.example")
    port = int(server.says(r"(?<=127.0.0.2:)\d+"))

    def status(host, origin):
        headers = {"Host": f"{host}:{port}", "Origin": f"http://{origin}:{port}"}
        headers["Content-Type"] = "application/json"
        with closing(HTTPConnection("127.0.0.2", port)) as connection:
            path = "/ajax-api/2.0/mlflow/experiments/search"
            connection.request("POST", path, '{"max_results": 1}', headers)
            return connection.getresponse().status

    for name in (socket.gethostname(), "192.168.7.20", "lab.example"):
        assert status(name, name) == 200
    assert (
        status("lab.example", "192.168.other.example")
        == status("other.example", "lab.example")
        == 403
    )


def test_a_servers_run_is_live_and_its_link_shows_the_report(start, page, long_run):
    port = free_port()
    words = ["--host", LOOPBACK, "--port", port, "--workers", 1]
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    start("mlflow", "server", "--backend-store-uri", "sqlite:///served.db", *words, env=quiet)
    until(lambda: listens(port))
    served = Store(f"http://{LOOPBACK}:{port}")
    served.patience = 120
    served.studies()
    process = start(
        *long_run.words[:-1], "cluster.workers=1", env={"MLFLOW_TRACKING_URI": served.uri}
    )
    (run,) = until(lambda: [run for run in served.studies() if "live.dealt.se" in run.data.metrics])
    assert run.info.status == "RUNNING" and run.data.params["game"] == "ride_the_bus"
    page.goto(process.says(r"(?<=Report: )\S+"))
    expect(page.frame_locator("iframe").get_by_text("How does ride_the_bus")).to_be_visible()
    assert len(served.client.get_metric_history(run.info.run_id, "live.games")) > 1
