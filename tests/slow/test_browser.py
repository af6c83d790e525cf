"""The explorer, the report and the MLflow link in Chromium. CHROMIUM may name its program."""

import os
import re
import shlex
import shutil
import signal

import pytest
from playwright.sync_api import expect, sync_playwright
from processes import LOOPBACK

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=90_000)


@pytest.fixture
def page():
    program = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    )
    assert program, "Install Chromium, or set CHROMIUM to its path."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=[*QUIET, "--disable-quic"]
        )
        page = browser.new_page(viewport={"width": 1500, "height": 950})
        page.route(re.compile(rf"^https?://(?!{LOOPBACK})"), lambda route: route.abort())
        yield page
        browser.close()


def text(page, name):
    return page.locator(f".{name} .bk-clearfix")


def drag(page, name, share):
    box = page.locator(f".{name}").bounding_box()
    page.mouse.click(box["x"] + 2 + share * (box["width"] - 4), box["y"] + box["height"] - 9)


def test_the_explorer(start, store, cli, page):
    server = start("cardlab", "explore", "--port", 0)
    page.goto(server.says(r"http://\S+"))
    assert server.addresses() == {LOOPBACK}
    expect(text(page, "status")).to_contain_text("200 games.")
    expect(page.locator(".findings li")).to_have_count(5)
    expect(page.locator(".findings li").nth(2)).to_have_class("undecided")
    expect(text(page, "legend")).to_contain_text(
        re.compile(r"jokers=0: p1_rounds_won = .*R².*jokers=2")
    )

    drag(page, "games", 1)
    expect(text(page, "status")).to_contain_text("1,000,000 games. ")
    expect(page.locator(".findings li.undecided")).to_have_count(0)
    before = text(page, "table").inner_text()
    drag(page, "deck-joker_probability", 0.25)
    expect(text(page, "command")).to_contain_text("joker_probability=0.25")
    expect(text(page, "table")).not_to_have_text(before)
    expect(text(page, "status")).to_contain_text("1,000,000 games. ")

    page.get_by_role("button", name="Log this view").click()
    expect(text(page, "logged")).to_contain_text("Logged as run")
    logged = cli("show", "last", "--json").json
    assert logged["digest"][:16] in text(page, "status").inner_text()
    command = shlex.split(text(page, "command").inner_text())
    assert start(*command, "resume=false", "--json").json["digest"] == logged["digest"]

    page.locator(".game-pickup select").select_option("p1_first")
    expect(text(page, "answer")).to_contain_text("were proved endless")
    page.locator(".deck select").select_option("new_deck")
    expect(text(page, "message")).to_contain_text("its cards have no order")
    page.locator(".deck select").select_option("standard")
    page.locator(".game select").select_option("ride_the_bus")
    expect(text(page, "answer")).to_contain_text("32.358 (exact)")
    expect(text(page, "message")).to_be_empty()

    server.popen.send_signal(signal.SIGINT)
    assert (server.status, server.group()) == (130, [])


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
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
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
