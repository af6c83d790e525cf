"""Installed copies, run from a folder that has a conf/ and an experiments/ of its own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import played

ROOT = Path(__file__).parents[2]


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A clone, the wheel built from it, and an environment that has only that wheel."""
    home = tmp_path_factory.mktemp("built")
    call("git", "clone", "-q", ROOT, home / "clone")
    call(sys.executable, "-m", "build", "--outdir", home, home / "clone")
    call(sys.executable, "-m", "venv", home / "venv")
    call(home / "venv/bin/pip", "install", "-c", ROOT / "constraints.txt", *home.glob("*.whl"))
    return home


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_main_job(built, folder, source):
    pip, program = built / "venv/bin/pip", built / "venv/bin/cardlab"
    if source == "git":
        call(pip, "uninstall", "-y", "cardlab")
        call(pip, "install", f"git+{(built / 'clone').as_uri()}")
    for name in ("conf/config.yaml", "experiments/__init__.py"):
        (folder / name).parent.mkdir()
        (folder / name).write_text("this is: [not ours")
    bus = json.loads(call(program, "run", "experiment=ride_the_bus", "--json"))
    assert bus["cells"][0]["digest"] == played("game=ride_the_bus game.start=6 trials=1e6").digest
    war = json.loads(call(program, "run", "experiment=war_jokers", "--json"))
    assert [f["verdict"] for f in war["findings"]] == ["holds", "holds", "fails", "holds", "fails"]
    code = "from cardlab.pipeline.execution.worker import CODE; print(CODE)"
    assert call(built / "venv/bin/python", "-c", code) == call(sys.executable, "-c", code)
    assert "Wrote" in call(program, "new", "mine")


def test_an_edit_to_the_kit_meets_no_stale_code(start, store, other_code):
    words = [
        "cardlab",
        "run",
        "game=triads",
        "deck=new_deck",
        "trials=500",
        "resume=false",
        "--json",
    ]
    assert start(*words).json["digest"] != start(*words, env=other_code).json["digest"]
