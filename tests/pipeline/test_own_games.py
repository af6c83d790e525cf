"""A user's game or study module, and the mistakes in them."""

import textwrap

import pytest
from helpers import cell_of, played, rows_of

import cardlab
from cardlab.sims.checks import conformance
from cardlab.sims.engine.trial import play_trial
from cardlab.sims.errors import TrialFailed

HEAD = """from cardlab.kit import *
OPTIONS = {"hand": Whole(3, 1, 60), "mode": Choice("a", "b")}
OUTCOMES = {"turns": Count(), "result": Label("won", "lost")}
def play(table, rules, out):
    stock, pile = table.deck(), table.pile()
    out.result = "won"
"""


def write(folder, body, head=HEAD):
    """The body begins at line 7."""
    (folder / "mine.py").write_text(
        head + textwrap.indent(textwrap.dedent(body).strip(), "    ") + "\n"
    )
    return "game=./mine.py"


@pytest.mark.slow
def test_a_new_game_from_its_file_to_a_reproduced_run(cli, store, folder):
    assert cli("new", "mine").status == 0
    assert cli("new", "mine").status == 2
    assert "passes" in cli("check", "mine.py").out
    assert len(cli("run", "experiment=mine.yaml", "--dry-run", "--json").json["cells"]) == 12
    words = ["run", "game=./mine.py", "game.hand=3,4", "trials=300", "--json"]
    first = cli(*words).json
    assert cli(*words, "plain=true", "resume=false").json["digest"] == first["digest"]

    game = folder / "mine.py"
    game.write_text(game.read_text().replace("out.turns += 1", "out.turns += 2"))
    edited = cli(*words).json["cells"][0]
    assert edited["played"] == 300
    assert edited["outcomes"]["turns"]["mean"] == 2 * first["cells"][0]["outcomes"]["turns"]["mean"]

    game.unlink()
    for command in (["reproduce"], ["replay", "--trial", "0", "--cell", "0"]):
        refused = cli(*command, first["run_id"])
        assert (refused.status, "--trust-code" in refused.err) == (2, True)
        assert cli(*command, first["run_id"], "--trust-code").status == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("out.turn = 1", "line 7: out.turn = 1\n'turn' is not in OUTCOMES. Did you mean 'turns'"),
        ("out.turns = rules.hands", "Did you mean 'hand'"),
        ("out.turns = rules.mode == 'c'", "mode is never 'c'"),
        ("import secrets", "cannot be replayed"),
        ("out.turns = (", "line 7"),
        ("table.note(stock.draw())", "A note may not change the game"),
        ("out.turns = 1\nstock.drow()", "line 8.*\n.*Did you mean 'draw'"),
        ("out.turns = stock.top.suit == 'Hearts'", "line 7.*\n.*Did you mean 'hearts'"),
        ("out.turns = stock.top.rank in ('K', 'Q')", "Its rank is a number"),
        ("out.turns = stock.top.sute == 1", "Did you mean 'suit'"),
        ("out.turns = 2.5", "line 7.*\n.*whole number"),
    ],
)
def test_a_mistake_that_can_be_seen_is_bad_input(folder, body, message):
    with pytest.raises(cardlab.BadInput, match=message) as caught:
        cardlab.run(write(folder, body))
    assert len(str(caught.value)) < 400
    assert not (folder / "mlflow.db").exists()


MISTAKES = """
if rules.hand == 1:
    while True: stock.draw()
elif rules.hand == 2:
    for _ in range(60): pile.put_under(stock.top)
elif rules.hand == 3:
    out.result = "drawn"
elif rules.hand == 4:
    while stock: out.result = "lost"
elif rules.hand == 5:
    out.turns = stock[52].rank
elif rules.hand == 6:
    out.turns = 5 // len(pile)
elif rules.hand == 7:
    out.turns = stock.top.has("harts")
elif rules.hand == 8:
    if pile: late = 1
    out.turns = late
elif rules.hand == 9:
    out.turns = 2**40
elif rules.hand == 10:
    table.pile(limit=2).put_under(stock)
elif rules.hand == 11 and table.chance(0.001):
    out.turns = table.roll(0)
elif rules.hand == 12:
    stock.draw()
elif rules.hand == 13:
    pile.put_under(stock.top)
"""


@pytest.mark.parametrize(
    ("hand", "message"),
    [
        (1, "line 8.*\nthe pile is empty"),
        (2, "line 10.*\nthe pile is overfilled"),
        (3, "line 12.*\nout.result cannot be 'drawn'"),
        pytest.param(4, "line 14.*\nthis loop went round", marks=pytest.mark.slow),
        (5, "line 16.*\nthe position is 52"),
        (6, "line 18.*\nZeroDivisionError"),
        (7, "line 20.*\n.*Did you mean 'hearts'"),
        (8, "line 23.*\nUnboundLocalError"),
        (9, "line 25.*\n.*past the limit"),
        (10, "line 27.*\n.*at most 2 cards"),
    ],
)
def test_a_mistake_in_play_gives_the_line_and_the_trial(folder, hand, message):
    with pytest.raises(TrialFailed, match=f"trial 30: mine.py, {message}"):
        rows_of(cell_of(f"{write(folder, MISTAKES)} game.hand={hand}"), 40, start=30)


@pytest.mark.parametrize(("hand", "message"), [(12, "ended in no pile"), (13, "in two places")])
def test_check_finds_lost_and_doubled_cards(cli, folder, hand, message):
    write(folder, MISTAKES)
    result = cli("check", "mine.py", f"game.hand={hand}")
    assert (result.status, message in result.err) == (1, True)


@pytest.mark.slow
def test_a_cell_that_fails_names_its_trial_and_the_others_finish(cli, store, folder):
    game = write(folder, MISTAKES)
    result = cli("run", game, "game.hand=11,20", "trials=50_000", "cluster.chunk=300")
    assert result.status == 1
    failed, fine = cardlab.load().all_cells
    assert (fine.trials, fine.error, store.client.get_run(failed.run_id).info.status) == (
        50_000,
        None,
        "FAILED",
    )
    cell, trial = cell_of(f"{game} game.hand=11"), failed.error["trial"]
    assert len(rows_of(cell, trial)) == trial  # it is the first that fails
    command = next(line for line in result.err.splitlines() if line.startswith("To replay it"))
    assert "line 29" in cli(*command.split()[4:]).err
    assert "line 29" in cli("replay", "last", "--cell", "0", "--trial", trial, "--trust-code").err


def test_all_of_the_kit_is_the_same_compiled_and_plain(folder):
    head = HEAD.replace(
        '"mode"', '"odds": Real(0.3), "wild": Flag(True), "worth": Points({"K": 2}), "mode"'
    )
    body = """
    hands = stock.deal(2, rules.hand)
    out.turns = sum(card.rank for card in stock if card.has("red")) + max([1, len(hands)])
    for hand in hands:
        hand.sort()
        hand.reverse()
    while stock and not table.capped(45):
        card = stock.draw_any() if table.chance(rules.odds) else stock.take(-1)
        out.turns += table.roll(6) + table.pick(5000) + table.coin() + card.points(rules.worth)
        out.turns += card.has("red") + card.is_joker + card.attributes + table.top_rank
        hand = hands[out.turns % 2]
        if card.same(hand.top, "suit") or card.related(hand[-1], "sequence") or card.alike(hand[0]):
            hand.put_on_top(card)
        else:
            pile.put_under(card)
        if len(pile) > 4 and rules.wild:
            pile.shuffle()
            hand.put_on_top(pile)
    out.result = "won" if hands[0].top.rank > 6 and rules.mode == "a" else "lost"
    """
    game = write(folder, body, head)
    words = f"{game} deck.jokers=2 deck.joker_probability=0.5 game.hand=4"
    for _, cell in conformance.variations(cell_of(words)):
        conformance.check(cell, 40)
    assert {play_trial(cell, n).status for n in range(40)} == {"finished", "capped"}
    assert played(f"{words} trials=40").digest == played(f"{words} trials=40 plain=true").digest


STUDY = '''"""Is it long?"""
from cardlab import Finding, Plot, Sheet

def analyse(study):
    mean = study.cells[0].mean("dealt")
    yield Finding("It is long.", mean.between(30), mean.interval(), mean)
    yield Sheet("mine", "A table.", ["mean"], [[mean]])
    yield Plot("dot", "A dot.", lambda figure: figure.subplots().plot(mean.value, "o"))
    if study.cells[0].trials == 777:
        study.cells[0].mean("delt")
'''


def test_a_users_study_module(cli, store, folder):
    (folder / "long.py").write_text(STUDY)
    found = cli("run", "game=ride_the_bus", "study=./long.py", "trials=2000", "--json").json
    assert (found["question"], found["findings"][0]["verdict"]) == ("Is it long?", "holds")
    assert (
        "**holds**: It is long."
        in store.client.get_run(found["run_id"]).data.tags["mlflow.note.content"]
    )
    broken = cli("run", "game=ride_the_bus", "study=./long.py", "trials=777")
    assert broken.status == 1 and "long.py, line 10" in broken.err and "HOLDS" in broken.out
    (folder / "long.py").unlink()
    assert "dot" not in cardlab.load(found["run_id"]).figures()
    assert "dot" in cardlab.load(found["run_id"], trust_code=True).figures()
