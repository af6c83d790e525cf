"""Players that learn, on small games whose answers are known."""

from collections import Counter

import numpy as np
import pytest
from helpers import GAMES, case, cell_of, game, near, played

import cardlab
from cardlab.pipeline.execution.checkpoints import FOLDER
from cardlab.pipeline.execution.strategies import StrategyFolder
from cardlab.sims.agents import strategies
from cardlab.sims.agents.learned.pupils import Practice, Pupil
from cardlab.sims.agents.network.layout import layout_of
from cardlab.sims.agents.network.weights import Apprentice, untrained
from cardlab.sims.agents.registry import recipes_of
from cardlab.sims.agents.strategies import Strategy
from cardlab.sims.checks.facts import missing_facts
from cardlab.sims.loading.bots import Bots
from cardlab.sims.sampling.preparation import advance, make_here

KUHN = "game=kuhn deck.ranks=3 deck.suits=1"
slow = pytest.mark.slow


def best_reply_gain(rows):
    """From how often each card pays in each situation. Returns the mean gain of the two seats."""

    def value(first, second):
        total = 0
        for a in (1, 2, 3):
            for b in {1, 2, 3} - {a}:
                win = 1 if a > b else -1
                bet = second["call", b] * 2 * win + 1 - second["call", b]
                answer = first["call", a] * 2 * win - (1 - first["call", a])
                check = second["bet", b] * answer + (1 - second["bet", b]) * win
                total += (first["bet", a] * bet + (1 - first["bet", a]) * check) / 6
        return total

    keys = [(move, card) for move in ("bet", "call") for card in (1, 2, 3)]
    pure = [{key: n >> k & 1 for k, key in enumerate(keys)} for n in range(64)]
    return (max(value(p, rows[1]) for p in pure) - min(value(rows[0], p) for p in pure)) / 2


def kuhn_strategy(bots):
    """Each seat's, read off its games against a random player."""
    seats = []
    for players, bet, call in (
        (f"[{bots},random]", ({"bf", "bc"}, {"cc", "cbf", "cbc"}), ({"cbc"}, {"cbf"})),
        (f"[random,{bots}]", ({"cbf", "cbc"}, {"cc"}), ({"bc"}, {"bf"})),
    ):
        words = f"{case('solve/kuhn')} deck.ranks=3 deck.suits=1 bots={players} trials=30000"
        held = "held2" if seats else "held"
        counts = Counter(
            {
                (h, w): n
                for h, w, n in played(f"{words} joint=[[{held},line]]").counts(held, "line").values
            }
        )
        seats.append({})
        for move, sides in (("bet", bet), ("call", call)):
            for card in (1, 2, 3):
                yes, no = (sum(counts[card, line] for line in side) for side in sides)
                seats[-1][move, card] = yes / max(yes + no, 1)
    return seats


@slow
def test_kuhn_poker_is_hard_to_exploit():
    assert best_reply_gain(kuhn_strategy("random")) == pytest.approx(0.458, abs=0.02)
    assert best_reply_gain(kuhn_strategy("learned:200000")) < 0.1


@slow
def test_exploit_finds_the_best_reply():
    assert near(played(f"{KUHN} bots=[exploit:40000,random] trials=40000").mean("p1_score"), 0.5)


@slow
@pytest.mark.parametrize(
    ("talk", "seed", "value"),
    [("point", 0, 0.8), ("point", 2, 0.8), ("silent", 0, 1 / 3)],
)
def test_partners_find_a_convention_and_nothing_else(talk, seed, value):
    words = f"{case('sight/blind_hand')} deck.ranks=3 deck.suits=2 game.talk={talk} seed={seed}"
    assert played(f"{words} bots=learned:100000 trials=4000").mean("hit").value == pytest.approx(
        value, abs=0.05
    )


@slow
@pytest.mark.parametrize(
    ("riddle", "value"),
    [
        ("hidden_card", 0.5),
        ("in_a_variable", 0.5),
        ("coming_die", 0.5),
        ("secret_choice", 0.5),
        ("remembers", 1),
        ("open_choice", 1),
    ],
)
def test_a_learned_player_knows_what_it_has_seen_and_no_more(riddle, value):
    words = f"game={GAMES}/riddles.py deck.ranks=2 game.riddle={riddle} bots=[exploit:8000,random]"
    assert near(played(f"{words} trials=1000").mean("p1_score"), value)


@slow
def test_plain_python_trains_to_the_same_bits():
    digests = []
    for plain in ("false", "true"):
        strategies._held.clear()
        digests.append(make_here(cell_of(f"{KUHN} bots=learned:600 plain={plain}"))[0].digest)
    assert digests[0] == digests[1]


@slow
def test_training_goes_on_from_its_checkpoint_to_the_same_bits(cli, folder):
    words = f"{KUHN} bots=learned:4000 seed=5"
    (recipe,) = recipes_of(cell := cell_of(words))
    StrategyFolder(folder / FOLDER).save(advance(recipe, advance(recipe, None)))
    assert "goes on from 200 games" in cli("play", *words.split()).err
    resumed = Strategy.from_bytes((folder / FOLDER / "players" / f"{recipe.key}.npz").read_bytes())
    strategies._held.clear()
    assert resumed.is_made and resumed.digest == make_here(cell)[0].digest


@slow
def test_learn_reports_stores_and_reproduces(cli, store, folder):
    body = """
        price = table.roll(9)
        table.facts("Buy?", price=price)
        table.score(0, 4.5 - price if table.choose(0, ("buy", "pass"), always="buy") == "buy" else 0)
    """
    words = [game(folder, "n=Count()", body), "bots=learned:20000", "seed=1,2", "trials=2000"]
    found = cli("learn", *words, "--json").json
    for learned in (cell["learned"] for cell in found["cells"]):
        assert learned["self"]["estimate"] == pytest.approx(8 / 9, abs=0.12)
        assert set(learned["against"]) == set(learned["rules_against"]) == {"random", "always"}
        assert (
            "`price` is at most 4" in learned["rules"][0]
            or "`price` is at least 5" in learned["rules"][0]
        )
    assert len(found["cells"]) == 2 and "Over 2 trainings" in found["answer"]
    assert cli("export", "last", "sent/").status == 0
    stored = sorted((folder / "sent/players").glob("learned_20000*.npz"))
    assert (
        len(stored) == 4 and np.load(stored[0], allow_pickle=False)["weights"].dtype == np.float32
    )
    assert "Training" not in cli("run", *words, "log=false").err
    again = cli("reproduce", "last", "--trust-code", "cluster.workers=1", "--json")
    assert again.json["reproduced"] and "Training" in again.err
    assert cardlab.load().cell_extras == {
        c["label"]: {"learned": c["learned"]} for c in again.json["cells"]
    }


def test_what_it_cannot_see_is_named(folder):
    body = """
        stock, chips, spent = table.deck(), table.roll(9), table.roll(9)
        hidden, told = stock.top.rank, table.roll(4)
        out.n = spent
        table.facts(told=told + 0)
        table.score(0, table.choose(0, (0, 1)) * chips + hidden + told)
    """
    assert list(missing_facts(cell_of(game(folder, "n=Count()", body))).values()) == [["chips"]]


def test_a_rule_of_thumb_keeps_a_name_that_a_player_has_too(folder):
    words = game(folder, "n=Count()", "table.score(0, table.choose(0, (1, 2), perfect=1))")
    assert played(f"{words} bots=perfect trials=9").mean("p1_score").value == 1


@slow
def test_it_beats_the_rule_of_thumb_of_a_deck_builder():
    assert (
        played(f"{case('modern/realm')} bots=[learned:10000,money] trials=600")
        .mean("p1_wins")
        .value
        > 0.6
    )


@slow
def test_a_search_on_top_of_it_is_no_worse():
    found = [
        played(f"game=oh_hell bots=[{bot},random] trials=500").mean("p1_score")
        for bot in ("learned:8000", "mcts:60+learned:8000")
    ]
    assert found[1].value > found[0].value - 2 * found[0].se


@slow
def test_many_long_games_do_not_fill_a_players_memory(folder):
    body = """
        for turn in range(200):
            table.facts(turn=turn)
            table.score(0, table.choose(0, range(60)) == 7)
    """
    assert (
        played(f"{game(folder, '', body)} bots=learned:100 trials=300").statuses["finished"] == 300
    )


@slow
def test_the_gradient_equals_finite_differences(folder):
    """In a game of one decision. The advantage counts as a constant, as in any actor-critic."""
    body = """
        hand, other = table.deck().deal(2, 5)
        other.face_up()
        table.facts(size=3, twice=lambda card: 2 * card.rank)
        table.score(0, table.choose(0, hand, high=max(hand, key=lambda card: card.rank)).rank / 7)
    """
    (recipe,) = recipes_of(cell_of(f"{game(folder, '', body)} bots=learned:100+high"))
    practice, start = Practice(recipe), untrained() | {"spreads": np.array([[1e6, 0.0, 1.0]] * 3)}

    def after_a_game(arrays):
        learner = Apprentice(arrays, layout_of(recipe.cell), trust=1.0, seed=1)
        learner.optimiser.settings.batch, learner.optimiser.settings.penalty = 10**6, 0.3
        pupil = Pupil(learner.weights, optimiser=learner.optimiser)
        practice.rows(practice.players(Bots.of(recipe.bot), {recipe.bot: pupil}), range(1))
        return learner

    start = after_a_game(start).arrays() | {"spreads": start["spreads"]}
    here, luck = after_a_game(start), np.random.default_rng(0)
    gradient = here.gradients[: len(start["weights"])]

    def objective(weights):
        progress = after_a_game(start | {"weights": weights}).optimiser.progress
        advantage = here.optimiser.progress.advantage
        return advantage * progress.log_likelihood - progress.penalty - progress.squared_error / 2

    for _ in range(8):
        step = 2e-4 * luck.standard_normal(gradient.shape)
        rise = (objective(start["weights"] + step) - objective(start["weights"] - step)) / 2
        assert rise == pytest.approx(
            (gradient * step).sum(), abs=0.02 * 2e-4 * float(np.linalg.norm(gradient))
        )
    assert np.linalg.norm(gradient) > 0.01


@slow
def test_a_rule_that_cannot_be_beaten_stays(cli, folder):
    words = game(folder, "", "table.score(0, table.choose(0, range(9), best=8))")
    found = cli("learn", words, "bots=learned:2000+best", "trials=200", "log=false", "--json").json
    assert found["cells"][0]["learned"]["is_the_rule"] and "is that rule" in found["answer"]
    assert found["cells"][0]["outcomes"]["p1_score"]["mean"] == 8


@slow
def test_a_rule_has_no_advice_after_a_pick_that_it_would_not_make():
    words = f"{case('players/two_steps')} bots=learned:4000+trader trials=200"
    assert played(words).mean("p1_score").value >= 10


@slow
def test_it_shows_where_the_rule_goes_wrong(cli, folder):
    body = """
        hand = table.deck().deal(1, 3)[0]
        table.facts("Which card do you keep?")
        table.score(0, table.choose(0, hand, first=hand.top).rank)
        table.facts("Do you stop?")
        table.score(0, table.choose(0, (0, 1), first=1))
    """
    words = [game(folder, "", body), "bots=learned:20000+first", "trials=200", "log=false"]
    found = cli("learn", *words, "--json").json
    learned = found["cells"][0]["learned"]
    gains = {one["choice"]: one["estimate"] for one in learned["gain_by_choice"]}
    assert gains["“Which card do you keep?”"] > 2.5 and abs(gains["“Do you stop?”"]) < 0.05
    assert len(learned["positions"]) == 5 and "keep the highest card" in learned["rules"][0]
    assert found["answer"].startswith("The learned player is better than your rule “first”")


@slow
def test_a_training_has_the_same_bits_on_any_number_of_workers(cli, no_strategies):
    words, digests = [*KUHN.split(), "bots=learned:60000", "trials=50", "log=false", "--json"], []
    for workers in (1, 2):
        strategies._held.clear()
        digests.append(
            cli("run", *words, "resume=false", f"cluster.workers={workers}").json["digest"]
        )
    assert digests[0] == digests[1]
