"""The examples in the docs, run as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```", re.S)


@pytest.mark.parametrize("page", ["tutorial", "decks", "grids", "python", "scripts"])
def test_the_examples_run(store, folder, page):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for file, language, code in BLOCK.findall((DOCS / f"{page}.md").read_text("utf-8")):
        if file:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(code, "utf-8")
            continue
        program = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}[language]
        done = subprocess.run([*program, code], env=env, capture_output=True, text=True)
        assert done.returncode == 0, code + done.stderr
        printed += done.stdout + done.stderr
    assert store.studies() and "cannot be fitted" not in printed
    if page == "tutorial":
        promised = [
            "length=3",
            "Checkpoints hold 800,000",
            "game.relation: rank_or_colour -> rank_or_suit",
        ]
        assert [text for text in promised if text not in printed] == []
