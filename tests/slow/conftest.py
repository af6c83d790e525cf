import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import point_of
from processes import Process, until

from cardlab.sims.chunk import play_chunk
from cardlab.sims.tally import Tally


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
    with (root / "cardlab/sims/streams.py").open("a") as file:
        file.write("GAMMA += 2\n")
    return {"PYTHONPATH": str(root)}
