"""Oh Hell's players on one core: their strength, and their speed beside C and OpenSpiel."""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial

import pyspiel
from kernels import speed
from measuring import Figure, cell_of, in_c, seconds, side_by_side

from cardlab.pipeline.analysis.pairing import of_means
from cardlab.pipeline.studies.playtest.cells import match
from cardlab.sims.checks.validation import make_cell
from cardlab.sims.loading.source import Source
from cardlab.sims.sampling.chunk import kernels_of, play_chunk

SMALL_DECK = "game=oh_hell deck.ranks=7 game.hand=9"


def strength(words: str, deals: int) -> str:
    """Each deal is played with the searching player in each of the three seats."""
    cell = match(cell_of(words), "mcts:100", "random")
    tally, scale = play_chunk(cell, 0, deals), cell.outcomes["p1_score"].scale
    score = of_means(tally.moments["guest score"], lambda means: means[1] / means[0] / scale)
    return f"**{score.value:.2f}** ± {score.se:.2f} | {3 * deals:,} games"


def in_openspiel(games: int) -> float:
    """Games a second, with the settings at which its ISMCTS plays best."""
    rules = {"players": 3, "num_suits": 4, "num_cards_per_suit": 7, "num_tricks_fixed": 9}
    game, evaluator = pyspiel.load_game("oh_hell", rules), pyspiel.RandomRolloutEvaluator(1, 0)
    most_visited = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    bot = pyspiel.ISMCTSBot(0, evaluator, 7, 1000, -1, most_visited)

    def play() -> None:
        state = game.new_initial_state()
        while not state.is_terminal():
            legal = state.legal_actions()
            searches = state.current_player() == 0 and len(legal) > 1
            state.apply_action(bot.step(state) if searches else random.choice(legal))

    return games / sum(seconds(play) for _ in range(games))


def games_in_c(games: int, budget: int) -> float:
    return in_c("oh_hell", games, budget, 7, 9)["games_per_second"]


# A searcher always goes on, and a random playout soon stops. So about as many moves are left in
# every simulation, however long the real game has lasted.
LONG = """
def play(table, rules, out):
    stock, laid = table.deck(), table.pile().face_up()
    hands = stock.deal(2, 5)
    for turn in range(4000):
        if turn % 10 == 9 and table.choose(0, ["go on", "stop"]) == "stop":
            break
        hand = hands[turn % 2]
        following = [card for card in hand if laid and card.suit == laid.top.suit] or list(hand)
        card = table.choose(turn % 2, following)
        hand.remove(card)
        laid.put_on_top(card)
        table.score(turn % 2, card.rank)
        if not stock:
            stock.put_under(laid)
            stock.shuffle()
        hand.put_under(stock.draw())
"""
SEARCHES_A_MOVE = 0.42  # the searcher has half of the moves, and some of those are forced


def late(moves: int, games: int) -> Callable[[], float]:
    """Microseconds for a simulation, with the sampler's work, from this move to half as many more."""
    cell = make_cell(Source("long", "long.py", LONG), {}, {}, bots=["mcts:1000", "random"])
    players, searches = kernels_of(cell).players, round(moves * SEARCHES_A_MOVE)

    def time_of(picks: int) -> float:
        began = time.thread_time()
        assert all(len(players.script(n, most=picks).picks) == picks for n in range(games))
        return time.thread_time() - began

    more = searches // 2
    return lambda: 1e3 * (time_of(searches + more) - time_of(searches)) / more / games


def figures() -> Iterator[Figure | str]:
    yield f"| Score of `mcts:100`, 28 cards, hand 9 | {strength(SMALL_DECK, 1500)} |"
    yield f"| The same, 52 cards, hand 5 | {strength('game=oh_hell', 3000)} |"

    at_random = speed([cell_of(SMALL_DECK)], 200_000)
    pairs = side_by_side(lambda: 1e6 * at_random(), partial(games_in_c, 400_000, 0))
    yield Figure("Random games, to `oh_hell.c`", pairs, "games/s")

    searching = speed([cell_of(f"{SMALL_DECK} bots=[mcts:1000,random]")], 30)
    for name, theirs in (
        ("`oh_hell.c`", partial(games_in_c, 120, 1000)),
        ("OpenSpiel's ISMCTS", partial(in_openspiel, 10)),
    ):
        pairs = side_by_side(lambda: 1e6 * searching(), theirs, 5)
        yield Figure(f"Games with one `mcts:1000`, to {name}", pairs, "games/s")

    yield Figure(
        "A simulation after 2,000 moves, to one after 20",
        side_by_side(late(2000, 1), late(20, 20), 15),
        "µs",
    )
