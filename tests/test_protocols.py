"""A new player and a new study each take one file. Both are the examples of docs/architecture.md."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import game

import cardlab
from cardlab.pipeline import studies
from cardlab.pipeline.studies.registry import STUDIES

PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text("utf-8")
PLAYER, STUDY = re.findall(r"```python\n(.*?)```", PAGE, re.S)
WITH_THE_PLAYER = """
import sys
import cardlab
from cardlab.sims import agents
from cardlab.sims.agents.registry import PLAYERS

agents.__path__.append(".")
PLAYERS["last"] = "last:Last"
study = cardlab.run(sys.argv[1], "bots=last", "trials=50", "cluster.workers=1", log=False)
print(study.cells[0].mean("p1_score").value)
"""


@pytest.mark.slow
def test_a_new_player(folder):
    """In a process of its own, since all players are compiled together."""
    (folder / "last.py").write_text(PLAYER)
    words = game(folder, "n=Count()", "table.score(0, table.choose(0, (1, 2, 7)))")
    assert float(subprocess.check_output([sys.executable, "-c", WITH_THE_PLAYER, words])) == 7


def test_a_new_study(folder, monkeypatch):
    (folder / "rematch.py").write_text(f'{STUDY}\nKIND = "rematch"\ndef analyse(study): pass')
    monkeypatch.setattr(studies, "__path__", [*studies.__path__, str(folder)])
    monkeypatch.setitem(STUDIES, "rematch", "rematch:Rematch")
    words = "game=ride_the_bus game.start=3,9 trials=200 study=./rematch.py cluster.workers=1"
    *_, again = cardlab.run(words.split(), log=False).cells
    assert (again.label, again.params["game.start"], again.params["seed"]) == ("again", 9, 1)
