"""The solvers on one core, with compiled code in the cache, beside programs written for one game."""

from collections.abc import Iterator
from functools import cache, partial

import pyspiel
from measuring import Figure, cell_of, seconds, side_by_side

from cardlab.sims.agents.registry import recipes_of
from cardlab.sims.engine.notation import write_deal
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.preparation import advance, make_here

RANKS = {"A": 1, "J": 11, "Q": 12, "K": 13}


def solver(words: str) -> partial[float]:
    make_here(cell := cell_of(f"{words} bots=solved"))
    return partial(seconds, advance, recipes_of(cell)[0], None)


@cache
def iterations_of_cfr_plus() -> int:
    """To an exploitability of 0.001. Measuring that is not timed."""
    game, count = pyspiel.load_game("leduc_poker"), 0
    cfr = pyspiel.CFRPlusSolver(game)
    while not count or pyspiel.exploitability(game, cfr.average_policy()) > 0.001:
        count += len([cfr.evaluate_and_update_policy() for _ in range(25)])
    return count


def leduc_in_openspiel() -> None:
    cfr = pyspiel.CFRPlusSolver(pyspiel.load_game("leduc_poker"))
    for _ in range(iterations_of_cfr_plus()):
        cfr.evaluate_and_update_policy()


def pig_in_python(goal: int = 100) -> float:
    """Value iteration, by sums of the two scores from the highest down (Neller and Presser, 2004)."""
    wins = [[[0.0] * goal + [1.0] * 6 for _ in range(goal)] for _ in range(goal)]
    for total in range(2 * goal - 2, -1, -1):
        change = 1.0
        while change > 1e-12:
            change = 0.0
            for mine in range(max(0, total - goal + 1), min(total, goal - 1) + 1):
                ours, theirs = wins[mine][total - mine], wins[total - mine]
                for score in range(goal - 1, mine - 1, -1):
                    roll = (1 - theirs[mine][total - mine] + sum(ours[score + 2 : score + 7])) / 6
                    best = max(roll, 1 - theirs[score][total - mine]) if score > mine else roll
                    change, ours[score] = max(change, abs(best - ours[score])), best
    return wins[0][0][0]


def golf_in_python(deal: str) -> bool:
    ranks = [RANKS.get(card[:-1]) or int(card[:-1]) for card in deal.split()]
    piles, stock, seen = [ranks[5 * n : 5 * n + 5] for n in range(7)], ranks[35:], set()

    def clears(heights: tuple[int, ...], turned: int, top: int) -> bool:
        if (heights, turned, top) in seen:
            return False
        seen.add((heights, turned, top))
        for n, left in enumerate(heights):
            fits = left and abs(piles[n][left - 1] - top) == 1
            if fits and clears(
                (*heights[:n], left - 1, *heights[n + 1 :]), turned, piles[n][left - 1]
            ):
                return True
        return not any(heights) or (
            turned < len(stock) and clears(heights, turned + 1, stock[turned])
        )

    return clears((5,) * 7, 1, stock[0])


def figures() -> Iterator[Figure | str]:
    iterations_of_cfr_plus()
    pairs = side_by_side(
        partial(seconds, leduc_in_openspiel), solver("game=leduc deck.ranks=3 deck.suits=2"), 2
    )
    yield Figure("OpenSpiel's CFR+ on Leduc poker to 0.001, to the exact equilibrium", pairs, "s")
    pairs = side_by_side(partial(seconds, pig_in_python), solver("game=pig"), 1)
    yield Figure("Pig to 100 in plain Python, to `solve`", pairs, "s")
    golf = cell_of("game=golf bots=perfect")
    play_chunk(golf, 0, 1)
    deals = [write_deal(golf, n) for n in range(40)]
    plainly = partial(seconds, lambda: list(map(golf_in_python, deals)))
    pairs = side_by_side(plainly, partial(seconds, play_chunk, golf, 0, len(deals)), 1)
    yield Figure("40 deals of Golf in plain Python, to `perfect`", pairs, "s")
    unsettled = play_chunk(golf, 0, 1000).notices.get("unsettled", 0)
    yield f"| Deals of Golf that are not settled | **{unsettled}** | of 1,000 |"
