"""Trees of chance, against published counts, icepool, brute force and sampling."""

import math
import random
from fractions import Fraction

import icepool
import pytest
from helpers import GAMES, game, near, played, point_of

from cardlab import BadInput, CellResult
from cardlab.pipeline.studies.registry import make_plan
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Tally

FOREST = f"deck={GAMES}/natural/forest.csv"


def fractions(words, outcome="n"):
    found = played(f"{words} method=exact").outcomes[outcome]["fractions"]
    return {value: Fraction(chance) for value, chance in found.items()}


def of_die(die):
    return {str(int(value)): die.probability(value) for value in die.outcomes()}


@pytest.mark.slow
def test_five_card_poker():
    counts = [1302540, 1098240, 123552, 54912, 10200, 5108, 3744, 624, 40]
    assert [p * math.comb(52, 5) for p in fractions("game=poker_hands", "hand").values()] == counts


@pytest.mark.slow
def test_seven_card_poker(cli, store):
    (cell,) = cli("run", "game=poker_hands", "game.cards=7", "method=exact", "--json").json["cells"]
    found = [Fraction(p) * math.comb(52, 7) for p in cell["outcomes"]["hand"]["fractions"].values()]
    assert found == [
        23294460,
        58627800,
        31433400,
        6461620,
        6180020,
        4047644,
        3473184,
        224848,
        41584,
    ]


@pytest.mark.slow
def test_bridge(folder):
    top = "from collections import Counter\ndef symbol(face, rules): return face.attributes['suit']"
    body = "out.n = sorted(Counter(c.suit for c in table.deck().draw_set(13)).values()) == [2, 3, 4, 4]"
    assert fractions(game(folder, "n=Count()", body, top))["1"] == Fraction(
        136_852_887_600, 635_013_559_600
    )
    top = "WORTH = dict(A=4, K=3, Q=2, J=1)\ndef symbol(face, rules): return face.points(WORTH)"
    points = fractions(
        game(
            folder,
            "n=Count()",
            "out.n = sum(c.points(WORTH) for c in table.deck().draw_set(13))",
            top,
        )
    )
    assert sum(int(n) * p for n, p in points.items()) == 10
    assert sum((int(n) - 10) ** 2 * p for n, p in points.items()) == Fraction(290, 17)


@pytest.mark.slow
def test_the_dealers_busts_from_a_real_shoe(folder):
    body = """
        shoe, hard, ace = table.deck(), 0, False
        while hard + 10 * (ace and hard <= 11) < 17:
            rank = min(shoe.draw().rank, 10)
            hard, ace = hard + rank, ace or rank == 1
        out.n = hard > 21
    """

    def busts(left, hard=0, ace=False):
        if hard + 10 * (ace and hard <= 11) >= 17:
            return Fraction(hard > 21)
        after = ([n - (k == rank) for k, n in enumerate(left)] for rank in range(10))
        return sum(
            Fraction(left[r], sum(left)) * busts(rest, hard + r + 1, ace or not r)
            for r, rest in enumerate(after)
            if left[r]
        )

    words = game(folder, "n=Count()", body, "def symbol(face, rules): return min(face.rank, 10)")
    assert fractions(f"{words} deck.packs=6")["1"] == busts([24] * 9 + [96])


@pytest.mark.slow
def test_lands_with_mulligans(folder):
    body = """
        library = table.deck()
        for taken in range(3):
            hand = library.draw_set(7)
            if 2 <= sum(c.type == "land" for c in hand) <= 5 or taken == 2:
                break
            library.put_under(hand)
            library.shuffle()
        out.n = sum(c.type == "land" for c in [*hand, library.draw(), library.draw()]) >= 3
    """

    def chance(k, size=7, lands=24, cards=60):
        return Fraction(
            math.comb(lands, k) * math.comb(cards - lands, size - k), math.comb(cards, size)
        )

    good = [
        chance(k) * sum(chance(j, 2, 24 - k, 53) for j in range(3) if j + k >= 3) for k in range(8)
    ]
    again = 1 - sum(map(chance, range(2, 6)))
    words = game(
        folder,
        "n=Count()",
        body,
        "def symbol(face, rules): return face.attributes['type'] == 'land'",
    )
    assert (
        fractions(f"{words} {FOREST}")["1"] == sum(good[2:6]) * (1 + again) + sum(good) * again**2
    )


@pytest.mark.slow
def test_dice_and_cards_against_icepool(folder):
    body = "out.n = sum(sorted(table.roll(6) for _ in range(4))[1:]) + 20 * table.chance(0.1)"
    tenth = icepool.Die({0: 9, 20: 1})
    assert fractions(game(folder, "n=Count()", body)) == of_die(icepool.d6.highest(4, 3) + tenth)
    body = "stock = table.deck()\nburnt = [stock.draw() for _ in range(20)]\n"
    body += "out.n = sum(c.rank for c in stock.deal(4, 3)[2])"
    words = game(folder, "n=Count()", body, "def symbol(face, rules): return face.rank")
    assert fractions(words) == of_die(icepool.Deck(range(1, 14), times=4).deal(3).sum())


@pytest.mark.parametrize("deck", ["deck.ranks=2", "deck.ranks=1 deck.packs=2"])
def test_a_card_that_is_put_back(deck):
    assert fractions(f"game={GAMES}/wrong/replace.py {deck}", "same")["1"] == Fraction(1, 8)


STEPS = [
    "a.put_under(stock.draw())",
    "a.put_on_top(stock.draw_any())",
    "a.put_under(stock.draw_set(2))",
    "stock.put_under(a)",
    "stock.shuffle()",
    "a.shuffle()",
    "a.sort()",
    "held = stock.top",
    "held = stock[-1]",
    "out.n = out.n * 3 + (held == stock.top) + (held in a)",
    "out.n += held.rank",
    "out.n += a[-1].rank if a else table.roll(2)",
    "out.n += table.choose(0, stock[:2]).rank",
    "if table.coin(): stock.reverse()",
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_generated_games_agree_with_sampling(folder, seed):
    rng = random.Random(seed)
    cases = ["; ".join(s for s in rng.choices(STEPS[:-1], k=7)) for _ in range(4)]
    body = "stock, a = table.deck(), table.pile()\nheld = stock.top\n"
    body += "".join(f"if rules.case == {n}: {case}\n" for n, case in enumerate(cases))
    body += f"{STEPS[-1]}\nout.n = out.n * 2 + (held == stock.top)"
    words = game(folder, "n=Count()", body, "OPTIONS = dict(case=Whole(0))")
    for case in range(4):
        cell = f"{words} game.case={case} deck.ranks=3 deck.suits=1 deck.packs=3"
        exact, sampled = fractions(cell), played(cell)
        assert set(sampled.outcomes["n"]["distribution"]) <= set(exact)
        assert all(near(sampled.probability("n", v), float(p), 1e-5) for v, p in exact.items()), (
            cases[case]
        )


@pytest.mark.slow
def test_any_chunks_and_plain_python_give_the_same_counts(folder):
    words = game(
        folder,
        "n=Count()",
        "s = table.deck()\nout.n = sum(c.rank for c in s.draw_set(2)) * table.roll(3)"
        " + 3 ** (45 * (s.top.rank == 1)) % 5",
    )
    point = point_of(f"{words} deck.ranks=3 method=exact")
    cuts = [0, 1, 2, point.trials // 3, point.trials - 1, point.trials]
    parts = [play_chunk(point.cell, a, b) for a, b in zip(cuts, cuts[1:], strict=False)]
    whole = CellResult.of(point, Tally.from_json(Tally.sum(parts).to_json()))
    assert whole.digest == played(f"{words} deck.ranks=3 method=exact plain=true").digest
    assert whole.tally.notices["handed_back"] > 0 and whole.tally.notices["leaves"] == 6 * 3 * 3


def test_an_exact_run_of_the_first_release_keeps_its_digest_by_the_tree(folder):
    words = game(
        folder, "n=Count()", "s = table.deck()\nout.n = s.draw_any().rank + s.draw_any().rank"
    )
    by_tree = played(f"{words} deck.ranks=2 method=exact")
    words = game(folder, "n=Count()", "s = table.deck()\nout.n = s.draw().rank + s.draw().rank")
    by_deals = played(f"{words} deck.ranks=2 method=exact")
    assert (by_tree.trials, by_deals.trials, by_tree.digest) == (0, 40_320, by_deals.digest)


@pytest.mark.parametrize(
    ("top", "body", "message"),
    [
        (
            "",
            "out.n = sum(c.rank for c in table.deck()[:9])",
            r"about 1\.\de\+10 leaves.*symbol.*draw_set",
        ),
        ("", "while table.roll(6) != 6: out.n += 1", "no exact answer"),
        ("", "while table.coin(): out.n += 1", "no exact answer"),
        (
            "def symbol(f, rules): return f.rank",
            "out.n = table.deck().top.name == 'Qs'",
            "same `symbol`",
        ),
    ],
)
def test_what_has_no_exact_answer_is_refused_before_any_work(folder, top, body, message):
    with pytest.raises(BadInput, match=message):
        point_of(f"{game(folder, 'n=Count()', body, top)} method=exact")


def test_a_cap_gives_bounds_and_sampling_points_to_a_quick_exact_answer(folder):
    body = "while not table.capped(9) and table.chance(5 / 6): pass\nout.end = 'six'"
    words = game(folder, "end=Label('six')", body)
    assert fractions(words, "end")["capped"] == Fraction(5, 6) ** 9
    assert "add method=exact" in make_plan([words]).tips[0]
    assert not make_plan(["game=war"]).tips
