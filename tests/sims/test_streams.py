import itertools
from collections import Counter

import numpy as np
import pytest
from helpers import cell_of, rows_of
from scipy import stats

from cardlab.sims.engine import streams
from cardlab.sims.engine.streams import Stream
from cardlab.sims.loading.cell import Cell

KEY = (12345, 67890)


def test_the_generator_is_splitmix64():
    # The first outputs of Vigna's splitmix64.c for the seed 1234567.
    outputs = [streams.mix(1234567 + n * streams.GAMMA) for n in (1, 2, 3)]
    assert outputs == [6457827717110365317, 3203168211198807973, 9817491932198370423]


@pytest.mark.parametrize("use", [streams.DEAL, streams.WORDS])
@pytest.mark.parametrize("size", [2, 3, 5])
def test_every_order_is_equally_likely(size, use):
    seen = Counter()
    for trial in range(12_000):
        cards = list(range(size))
        Stream(KEY, trial).shuffle(cards, use)
        seen[tuple(cards)] += 1
    assert set(seen) == set(itertools.permutations(range(size)))
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


@pytest.mark.parametrize("size", [52, 70])
def test_every_card_is_equally_likely_at_every_place(size):
    counts = np.zeros((size, size))
    for trial in range(4000):
        cards = list(range(size))
        Stream(KEY, trial).shuffle(cards, streams.DEAL)
        counts[range(size), cards] += 1
    statistic = ((counts - 4000 / size) ** 2).sum() / (4000 / (size - 1))
    assert 0.001 < stats.chi2.sf(statistic, (size - 1) ** 2) < 0.999


@pytest.mark.parametrize("sides", [3, 52, 1000])
def test_a_die_is_exactly_fair(sides):
    """Every 16 bits in turn: each face gets the same number, and the rest are drawn again."""
    stream, faces = Stream(KEY, 0), Counter()
    stream.fair_word = lambda use, ways: -(2**64)
    for bits in range(2**16):
        stream.bits = lambda use, width, bits=bits: bits
        faces[stream.below(sides)] += 1
    assert faces.pop(-sides) == 2**16 % sides
    assert faces == dict.fromkeys(range(sides), 2**16 // sides)


def test_trials_and_cells_are_independent():
    def lengths(words):
        return rows_of(cell_of(f"game=ride_the_bus {words}"), 200_000)[:, 1]

    base = lengths("")
    pairs = [(base[:-lag], base[lag:]) for lag in (1, 2, 32, 1024)]
    pairs += [(base, lengths("seed=1")), (base, lengths("game.start=11"))]
    for a, b in pairs:
        assert abs(np.corrcoef(a, b)[0, 1]) < 4 / np.sqrt(len(a))


def test_a_stream_depends_on_the_cell_and_not_on_the_budget_or_the_spelling():
    key = cell_of("game=war").stream_key
    assert cell_of("game=war trials=7 cluster.workers=1 game.pickup=SHUFFLED").stream_key == key
    others = ["seed=1", "game.face_down=2", "deck.jokers=2", "deck.aces=high"]
    assert len({key, *(cell_of(f"game=war {word}").stream_key for word in others)}) == 5


def test_a_rule_added_at_its_default_moves_no_stream():
    old = cell_of("game=war game.face_down=1")
    text = old.source.text.replace("OPTIONS = {", 'OPTIONS = {"later": Whole(5),')
    source = type(old.source)("war", "war.py", text)
    new = Cell(source, {**old.options, "later": 5}, old.deck_keys)
    assert new.stream_key == old.stream_key
    assert new.identity != old.identity
