"""Scripts as people write them, after the three edits of docs/scripts.md."""

import pytest
from helpers import GAMES, cell_of, game, near, played, slow_but

from cardlab.pipeline.execution.compilation import why_plain
from cardlab.sims.errors import Failure

RIGHT = {
    "fraction": ("hit", 0.3),
    "builtin_base": ("match", 3 / 11),
    "method_by_name": ("hits", 5 / 6),
    "top_level_shuffle": ("match", 3 / 11),
    "lazy_table": ("match", 3 / 11),
    "numpy_draw": ("match", 3 / 11),
    "turn_order": ("second", 2.002),
    "learner_blackjack": ("bust", 0.2816),
    "learner_higher_lower": None,
    "learner_war": ("first", 0.5),
    "stats_bridge": ("void", 0.05107),
    "stats_full_house": ("pair", 0.42257),
    "stats_matching": ("ace", 10.6),
    "stats_ruin": None,
    "hobby_boosters": None,
    "hobby_mulligan": None,
    "hobby_poker": ("pair", 0.42257),
}
NUMPY = "import random, numpy as np\nrng = np.random.default_rng(1)"


def assert_compiled(words, trials):
    assert why_plain(cell_of(words)) is None
    result = played(f"{words} trials={trials}")
    assert set(result.tally.notices) == {"checked"}  # Each of those equalled the plain game.
    return result


@pytest.mark.parametrize("name", slow_but(["top_level_shuffle", "builtin_base"], RIGHT))
def test_a_script_is_compiled_whole_and_gives_the_known_answer(name):
    result = assert_compiled(f"game={GAMES}/scripts/{name}.py", 20_000)
    if RIGHT[name]:
        assert near(result.mean(RIGHT[name][0]), RIGHT[name][1])


def test_no_documented_draw_is_handed_back(folder):
    body = """
        xs = list(range(6))
        random.seed(1), random.shuffle(xs), np.random.seed(2), np.random.shuffle(xs), rng.shuffle(xs)
        draws = [random.sample(xs, 2)[1], random.choice(xs), random.choices(xs, k=2)[0], xs[0]]
        draws += [random.choices(xs, xs)[0] - 7 / 6, random.randint(0, 5), random.randrange(6)]
        draws += [5 * random.random(), random.uniform(0, 5), 5 * np.random.random(), rng.uniform(0, 5)]
        draws += [np.random.permutation(6)[0], rng.permutation(xs)[5], np.random.randint(6)]
        draws += [rng.integers(0, 5, 3, endpoint=True)[2], rng.choice(xs), 5 * rng.random(2)[1]]
        draws += [np.random.choice(6, 3, replace=False)[2], rng.choice([0, 10], p=[0.75, 0.25])]
        out.mean = sum(draws) / len(draws)
    """
    assert near(
        assert_compiled(game(folder, "mean=Amount()", body, NUMPY), 20_000).mean("mean"), 2.5
    )


@pytest.mark.parametrize("name", ["top_level_shuffle", "lazy_table"])
def test_each_trial_starts_from_the_module_as_it_was_loaded(name):
    words = f"game={GAMES}/scripts/{name}.py trials=200"
    assert played(words).digest == played(f"{words} plain=true").digest


@pytest.mark.parametrize(
    ("top", "body", "line"),
    [
        ("wins = 0", "global wins\nwins += 1", "wins += 1"),
        ("log, pack = [], [1, 2, 3]", "random.shuffle(pack)\nlog.append(pack[0])", "log.append"),
        ("shoe = list(range(99))", "random.shuffle(shoe)\nout.n = shoe.pop()", "shoe"),
        (
            "pack = list(range(52))",
            "out.n = pack[:3] == [7, 8, 9]\nrandom.shuffle(pack)",
            "shuffle",
        ),
        (
            "first = []",
            "if not first:\n    first.append(random.randrange(9))\nout.n = first[0]",
            "append",
        ),
    ],
)
def test_what_was_meant_to_carry_on_is_an_error_that_says_to_use_an_outcome(
    folder, top, body, line
):
    with pytest.raises(Failure, match="make it an outcome") as failure:
        played(game(folder, "n=Count()", body, f"import random\n{top}"))
    assert line in str(failure.value)


def test_a_notice_names_the_first_cause_and_no_false_one(folder):
    top = """
        from fractions import Fraction
        class Pot:
            def __init__(self):
                self.share = Fraction(1, 2)
    """
    notice = why_plain(cell_of(game(folder, "n=Count()", "out.n = Pot().share.numerator", top)))
    assert "a call of `Fraction`" in notice and notice.count("cannot compile") == 1
