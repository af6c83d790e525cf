"""Games a second on one core, tallying included, against baseline.c."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from measuring import Figure, baseline, cell_of, seconds, side_by_side

from cardlab.sims.checks.validation import make_cell
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.tally import Tally

WAR_GAMES, BUS_GAMES, STARTS = 500_000, 2_000_000, range(6, 14)
FIRST = 10**7  # early in a run, many trials of a user's game are played in plain Python as well


def speed(cells: list[Cell], games: int) -> Callable[[], float]:
    """Millions of games a second, over all the cells together."""
    for cell in cells:
        play_chunk(cell, FIRST - games, FIRST)  # compiles
    return lambda: (
        len(cells) * games / sum(seconds(play_chunk, w, FIRST, FIRST + games) for w in cells) / 1e6
    )


def c_war(jokers: int = 0) -> float:
    return baseline("war", WAR_GAMES // 2, jokers)["games_per_second"] / 1e6


def c_bus() -> float:
    rates = [baseline("bus", BUS_GAMES // 4, start)["games_per_second"] for start in STARTS]
    return len(rates) / sum(1 / rate for rate in rates) / 1e6


def mean_rounds(tally: Tally) -> float:
    """The rounds of endless games are played too, but not counted."""
    table = tally.table("rounds").finished()
    return float(table.keys[:, 1] @ table.counts / tally.trials)


def figures() -> Iterator[Figure]:
    for jokers in (0, 2):
        pairs = side_by_side(
            speed([cell_of(f"game=war deck.jokers={jokers}")], WAR_GAMES), partial(c_war, jokers)
        )
        yield Figure(f"War, {jokers} jokers", pairs, "million games/s")

    cells = [cell_of(f"game=ride_the_bus game.start={start}") for start in STARTS]
    pairs = side_by_side(speed(cells, BUS_GAMES), c_bus)
    yield Figure("Ride the Bus, start 6 to 13", pairs, "million games/s")

    fixed = cell_of("game=war game.face_down=0 game.pickup=last_played_first")
    ours, theirs = mean_rounds(play_chunk(fixed, 0, 200_000)), baseline("war", 200_000, 0)["mean"]
    pairs = [(a * ours, b * theirs) for a, b in side_by_side(speed([fixed], WAR_GAMES), c_war)]
    yield Figure("War, fixed pickup, cycles detected", pairs, "million rounds/s")

    war = cell_of("game=war")  # as a user's copy of war.py, which has no tuned kernel
    source = replace(war.source, built_in=False, text=f"{war.source.text}# mine")
    copy = make_cell(source, {}, war.deck_keys)
    pairs = side_by_side(speed([copy], WAR_GAMES // 2), c_war)
    yield Figure("War written with the kit", pairs, "million games/s")
