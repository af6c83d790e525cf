import json
import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import point_of
from playwright.sync_api import expect, sync_playwright
from processes import LOOPBACK, Process, until

from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Tally


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.slow)


@pytest.fixture
def start(folder):
    """Starts processes, and kills what is left of them after the test."""
    started = []

    def process(*words, **options):
        started.append(Process(*words, **options))
        return started[-1]

    yield process
    for one in started:
        one.kill()


@pytest.fixture
def open_to_strangers(start):
    def ports_among(ports, **options):
        tests = {"PYTHONPATH": str(Path(__file__).parents[1])}
        return json.loads(start("stranger", *ports, env=tests, **options).says(r"(?m)^\[.*\]$"))

    return ports_among


@pytest.fixture(scope="session")
def long_run():
    """A run that keeps one core of this machine busy for a while, and its unbroken digest."""
    work, sample = point_of("game=ride_the_bus").cell, 20_000_000
    play_chunk(work, 0, 100)
    began = time.process_time()
    play_chunk(work, 0, sample)
    chunks = round(14 / (time.process_time() - began))
    with ThreadPoolExecutor(2) as pool:
        parts = pool.map(lambda n: play_chunk(work, n * sample, (n + 1) * sample), range(chunks))
        digest = Tally.sum(parts).digest

    def check(process):
        (cell,) = process.json["cells"]
        assert cell["digest"] == digest
        return cell["played"] / cell["trials"]

    return SimpleNamespace(
        words=["cardlab", "run", "game=ride_the_bus", f"trials={chunks * sample}", "--json"],
        check=check,
        under_way=lambda: until(lambda: list(Path().glob("cardlab-checkpoints/*/*.gz"))),
    )


@pytest.fixture
def other_code(tmp_path_factory):
    """The environment of a machine with another cardlab."""
    root, tree = tmp_path_factory.mktemp("other"), Path(__file__).parents[2]
    for name in ("package", "conf", "experiments", "pipeline", "sims"):
        place = root / "cardlab" / name.replace("package", "")
        shutil.copytree(tree / name, place, ignore=shutil.ignore_patterns("__pycache__"))
    with (root / "cardlab/sims/engine/streams.py").open("a") as file:
        file.write("GAMMA += 2\n")
    return {"PYTHONPATH": str(root)}


@pytest.fixture
def new_page():
    """Opens tabs in Chromium that reach only this machine. CHROMIUM may name its program."""
    program = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    )
    assert program, "Install Chromium, or set CHROMIUM to its path."
    quiet = "background-networking component-update sync quic".split()
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in quiet]
        browser = playwright.chromium.launch(executable_path=program, args=flags)

        def page(phone=False):
            size = {"width": 390, "height": 760} if phone else {"width": 1500, "height": 950}
            made = browser.new_context(viewport=size, is_mobile=phone, has_touch=phone).new_page()
            made.route(re.compile(rf"^https?://(?!{LOOPBACK})"), lambda route: route.abort())
            return made

        yield page
        browser.close()


@pytest.fixture
def page(new_page):
    return new_page()
