"""The habits of someone who knows Hydra."""

import ast
import os
import re
import shlex
import subprocess
import sys
import time
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import hydra
import pytest
import yaml
from helpers import point_of

from cardlab import BadInput
from cardlab.pipeline.config.settings import CELL, DEFAULTS, STUDY
from cardlab.pipeline.plan.request import Request
from cardlab.pipeline.studies.registry import make_plan, study_for
from cardlab.sims.decks.build import default_keys

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]


def experiment(folder, text):
    (folder / "mine.yaml").write_text(text)
    return make_plan(["experiment=./mine.yaml"])


def values(plan, key):
    return [point.params[key] for point in plan.points]


def test_stock_hydra_composes_the_tree():
    with hydra.initialize_config_module("cardlab.conf", version_base="1.3"):
        words = ["trials=5", "deck=raj", "deck.jokers=2", "precision.absolute=1", "cluster.chunk=9"]
        config = hydra.compose("config", words)
        assert (config.trials, config.deck.ranks, config.deck.jokers) == (5, 15, 2)
        for name in ("standard", "new_deck", "pairs"):
            shown = dict(hydra.compose("config", [f"deck={name}"]).deck)
            assert shown.items() <= default_keys(shown).items()
    assert all(option.default == DEFAULTS[key] for key, option in (CELL | STUDY).items())


def test_cfg_job_shows_the_keys_of_the_game_and_the_deck(cli):
    words = ["run", "game.face_down=1,2", "name=n${trials}", "trials=7", "--cfg", "job"]
    config = yaml.safe_load(cli(*words).out)
    assert (config["game"]["pickup"], config["deck"]["aces"]) == ("shuffled", "low")
    assert (config["name"], config["grid"]) == ("n${trials}", {"game.face_down": [1, 2]})
    assert cli(*words, "--resolve", "-p", "name").out.split()[0] == "n7"


def test_interpolation():
    plan = make_plan(["name=${game.face_down} ${trials} ${now:%Y}", "deck.jokers=${deck.suits}"])
    assert (plan.name, values(plan, "deck.jokers")) == (f"3 100000 {time.strftime('%Y')}", [4])


def test_package_headers(folder):
    for name, text in {
        "game/wild.yaml": "# @package _global_\ngame: {name: war}\ndeck: {jokers: 2}\ntrials: 9",
        "experiment/short.yaml": "# @package game\nface_down: 1",
    }.items():
        (folder / name).parent.mkdir()
        (folder / name).write_text(text)
    (point,) = make_plan(["game=wild", "experiment=short"], ["."]).points
    assert (point.trials, point.params["game.face_down"]) == (9, 1)


def test_prefixes():
    assert point_of("++fits=[]").fits == ()
    assert [len(point_of(f"{p}fits=rounds~wars").fits) for p in ("+", "++")] == [3, 1]
    assert point_of("experiment=war_question ~trials=200").trials == 100_000
    for words in ("~trails", "experiment=war_question ~trials=5"):
        with pytest.raises(BadInput, match="deletes nothing"):
            point_of(words)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("defaults: [override /hydra/sweeper: optuna]", "hydra/sweeper=optuna"),
        ("defaults: [/hydra/launcher/joblib]", "hydra/launcher/joblib"),
        ("hydra: {sweeper: {n_trials: 20}}", "hydra.sweeper.n_trials"),
        ("also: [{game: war, fits: [[rounds ~ wars]]}]", "fits is the same"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(folder, text, named):
    with pytest.raises(BadInput, match=named):
        experiment(folder, text)


def test_nothing_else_is_dropped(folder):
    assert "hydra.run.dir has no effect" in experiment(folder, "hydra: {run: {dir: x}}").notes[0]
    assert "hydra.verbose has no effect" in make_plan(["hydra.verbose=true"]).notes[0]
    (folder / "hydra").mkdir()
    (folder / "hydra/few.yaml").write_text("ranks: 5")
    plan = experiment(folder, "defaults: [override /deck: ./hydra/few.yaml]")
    assert values(plan, "deck.ranks") == [5]
    text = (
        "grid: {game.face_down: '0,1'}\nalso: [{game: ride_the_bus, grid: {game.start: '6,7,8'}}]"
    )
    assert len(experiment(folder, text).points) == 5


def test_a_value_reads_in_a_file_as_on_the_command_line(folder):
    text = "name: 1.10\ngrid: {seed: [007,008,009,010]}\ncluster: {kind: slurm, walltime: 12:00:00}"
    plan = experiment(folder, text)
    assert (values(plan, "seed"), plan.name) == ([7, 8, 9, 10], "1.10")
    assert (plan.cluster.walltime, plan.cluster.workers) == ("12:00:00", 32)


def test_several_experiments_globs_and_axes_in_step(folder):
    request = Request(["experiment=ride_the_bus,war_question", "trials=9"])
    plans = [study_for(one).plan for one in request.each_experiment()]
    assert [(len(p.points), p.points[0].trials) for p in plans] == [(8, 9), (1, 9)]
    for ranks in (5, 6):
        (folder / f"d{ranks}.yaml").write_text(f"ranks: {ranks}")
    assert values(make_plan(["deck=glob(./d*.yaml)"]), "deck.ranks") == [5, 6]
    words = shlex.split(
        "game=shed game.players=2,3 game.hand=7,5 together=[game.players,game.hand]"
    )
    assert [p.label for p in make_plan(words).points] == ["players=2 hand=7", "players=3 hand=5"]
    with pytest.raises(BadInput, match="equally many"):
        make_plan([*words, "game.hand=1,2,3"])


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("cardlab rep", "replay reproduce"),
        ("cardlab run deck=s", "set standard"),
        ("cardlab run game=shed game.p", "game.players="),
        ("cardlab run game.short_war=la", "last_card"),
        ("cardlab run --dr", "--dry-run"),
    ],
)
@pytest.mark.slow
def test_tab_completion_in_bash(line, offers):
    script = 'eval "$(cardlab -sc install=bash)"; _cardlab; echo "${COMPREPLY[@]}"'
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "COMP_LINE": line, "COMP_POINT": str(len(line))}
    assert subprocess.check_output(["bash", "-c", script], env=env, text=True).strip() == offers


@pytest.mark.slow
def test_every_import_is_declared_and_none_is_private_to_hydra():
    declared = (
        PROJECT["project"]["dependencies"] + PROJECT["project"]["optional-dependencies"]["slurm"]
    )
    names = {re.match(r"[\w-]+", line)[0] for line in declared}
    owners, modules = packages_distributions(), set()
    for path in (path for folder in FOLDERS.values() for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            modules |= {a.name for a in node.names} if isinstance(node, ast.Import) else set()
            modules |= {node.module} if isinstance(node, ast.ImportFrom) else set()
    assert not [module for module in modules if module.startswith("hydra._")]
    for top in {m.partition(".")[0] for m in modules} - {"cardlab", *sys.stdlib_module_names}:
        assert {owner.lower().replace("_", "-") for owner in owners[top]} & names, top


def test_every_package_is_listed_for_the_wheel():
    found = {
        ".".join([package, *path.parent.relative_to(ROOT / folder).parts])
        for package, folder in FOLDERS.items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert found == set(PROJECT["tool"]["setuptools"]["packages"])
