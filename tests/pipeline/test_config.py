import shlex
import subprocess
import sys

import pytest

from cardlab.pipeline.studies.registry import make_plan

BAD = [
    ("game=wra", "Did you mean 'war'"),
    ("trails=10", "Did you mean 'trials'"),
    ("game=ride_the_bus game.strat=3", "Did you mean 'game.start'"),
    ("game=ride_the_bus start=3", "Did you mean 'game.start'"),
    ("game.pickup=shufled", "Did you mean 'shuffled'"),
    ("experiment=war_joker", "Did you mean 'war_jokers'"),
    ("trials=0", "whole number from 1"),
    ("trials=2.5", "whole number from 1"),
    ("trials=1e400", "whole number from 1"),
    ("trials=1,000,000", "trials=1_000_000"),
    ("game=ride_the_bus game.start=-1", "whole number from 0"),
    ("deck.jokers=2 deck.joker_probability=1.5", "from 0 to 1"),
    ("deck.joker_probability=0.5", "deck.jokers"),
    ("game=ride_the_bus game.start=range(6,6)", "empty sweep"),
    ("game=ride_the_bus game.start=range(1,5,0)", "never ends"),
    pytest.param(
        "game=shed game.hand=range(1,27) seed=range(20)",
        "In the cell game.hand=26",
        marks=pytest.mark.slow,
    ),
    ("'fits=rounds ~ warz'", "Did you mean 'wars'"),
    ("'fits=result ~ rounds'", "result == 'p1'"),
    ("""'fits=rounds ~ I(open("made", "w"))'""", "is code"),
    ("'fits=rounds ~ wars.__class__'", "is code"),
    ("'fits=rounds ~ I(9**9**9)'", "not allowed"),
    ("experiment=./broken.yaml", "broken.yaml, line 2"),
    ("experiment=./missing.yaml", "cannot be read"),
    ("--config-dir nowhere", "not a folder"),
    ("seed=range(200) game.face_down=range(200)", "limit is 10,000"),
    ("seed=range(1000000000)", "limit is 10,000"),
    ("deck.packs=30", "from 2 to 1,000"),
    ("deck=set deck.categories=9 deck.options=500", "from 2 to 1,000"),
    ("game=war deck=new_deck", "no order"),
    ("game=triads deck=set", "no Characteristic cards"),
    ("game=ride_the_bus game.draws={Joker:5}", "matches no card"),
    ("game=shed game.relation=shares", "no relation 'shares'"),
    ("cluster=remote", "cluster.address"),
    ("cluster.workers=1,2", "cannot be swept"),
    ("precision.outcome=rounds", "precision.absolute"),
    ("precision.outcome=result precision.relative=0.1", "precision.value=p1"),
    ("game=shed study=war_jokers", "needs a game with the outcomes"),
    ("experiment=new_deck deck=set", "does not suit this grid"),
    ("war", "key=value"),
    ("--dryrun", "Did you mean '--dry-run'"),
]


@pytest.mark.parametrize(("words", "message"), BAD)
def test_bad_input_names_the_cause_and_leaves_nothing(cli, folder, words, message):
    (folder / "broken.yaml").write_text("grid: [1\n")
    result = cli("run", *shlex.split(words))
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert len(result.err) < 700
    assert [path.name for path in folder.iterdir()] == ["broken.yaml"]


def values(plan, key):
    return [point.params[key] for point in plan.points]


@pytest.mark.parametrize("text", ["1e6", "1_000_000", "1000000.0", "1E+6"])
def test_ways_to_write_a_million(text):
    assert values(make_plan([f"trials={text}"]), "trials") == [10**6]


def test_sweeps_over_values_and_groups(cli):
    words = ["game=shed", "deck=standard,set", "game.hand=range(2,4)", "-m", "--dry-run", "--json"]
    cells = cli("run", *words).json["cells"]
    labels = ["standard hand=2", "standard hand=3", "set hand=2", "set hand=3"]
    assert [cell["label"] for cell in cells] == labels


def test_a_float_range_stops_before_its_end():
    plan = make_plan(["deck.jokers=2", "deck.joker_probability=range(0.7,1,0.1)"])
    assert values(plan, "deck.joker_probability") == [0.7, 0.8, 0.9]


def test_the_same_cell_named_twice_runs_once():
    plan = make_plan(["game.face_down=1,1.0,2", "game.pickup=shuffled,SHUFFLED"])
    assert (values(plan, "game.face_down"), plan.axes) == ([1, 2], ["game.face_down"])


def test_the_command_line_wins_over_the_experiment():
    plan = make_plan(["experiment=ride_the_bus", "game.start=9", "trials=5"])
    assert (values(plan, "game.start"), values(plan, "trials")) == ([9], [5])


@pytest.mark.parametrize(
    "text",
    [
        "# @package _global_\ndefaults:\n  - override /game: ride_the_bus\n"
        "hydra:\n  sweeper:\n    params:\n      game.start: 3,4\n",
        "\ufeffgame: ride_the_bus\r\ngrid:\r\n  game.start: [3, 4]\r\n",
        "defaults: [game: ride_the_bus]\ngrid: {game: {start: 'range(3,5)'}}",
    ],
)
def test_a_users_experiment(folder, text):
    (folder / "mine/experiment").mkdir(parents=True)
    (folder / "mine/experiment/small.yaml").write_bytes(text.encode())
    assert values(make_plan(["experiment=small"], ["mine"]), "game.start") == [3, 4]
    assert values(make_plan(["experiment=mine/experiment/small.yaml"]), "game.start") == [3, 4]


@pytest.mark.slow
def test_a_users_decks_are_listed_and_swept(cli, folder):
    (folder / "mine/deck").mkdir(parents=True)
    (folder / "mine/deck/piquet.yaml").write_text("ranks: 8\n")
    (folder / "mine/deck/tiny.csv").write_text("rank,count\n1,3\n2,3\n")
    listed = cli("list", "--config-dir", "mine", "--json").json
    assert {"piquet", "tiny", "standard"} <= set(listed["decks"])
    assert listed["games"]["war"]["keys"]["game.face_down"]["default"] == 3
    plan = make_plan(["deck=piquet,tiny"], ["mine"])
    assert [len(point.cell.deck) for point in plan.points] == [32, 6]


def test_draw_rules_are_replaced_whole_or_added_to():
    def draws(*words):
        return values(make_plan(["game=ride_the_bus", "deck.jokers=2", *words]), "game.draws")[0]

    assert draws("game.draws={Joker:5}") == {"joker": 5}
    assert draws("+game.draws.Joker=5") == {"A": 4, "K": 3, "Q": 2, "J": 1, "joker": 5}
    assert draws("game.draws.ace=1") == {"A": 1, "K": 3, "Q": 2, "J": 1}


@pytest.mark.slow
def test_light_commands_load_neither_mlflow_nor_dask(folder):
    script = """
import sys
from cardlab.pipeline.cli import execute
commands = "--help; run --help; list; run --dry-run experiment=war_jokers; run trials=0; play"
statuses = [execute(command.split()) for command in commands.split(";")]
print(statuses, sorted({"mlflow", "dask", "distributed", "numba", "pandas"} & set(sys.modules)))
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert printed.splitlines()[-1] == "[0, 0, 0, 0, 2, 0] []"
