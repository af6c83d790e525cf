"""War, 16 rounds at a stroke, with the same outcomes as `war.py` trial for trial.

Both players lay cards in step, so the hands are two rows of ranks that share one head. A stroke
compares up to 16 cards of each, stops at the first tie, and packs the won pairs under the
winners with byte shuffles. Several games take turns, so that the processor has other work
while one waits, and those that met a tie are listed and then fight without a jump.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from cardlab.sims.compiler.runtime.jit import inline, kernel, part
from cardlab.sims.engine import streams
from cardlab.sims.engine.streams import COINS, DEAL, JOKERS, WORDS
from cardlab.sims.games import _war_tables as tables
from cardlab.sims.games._war_tables import PACK, Pickup
from cardlab.sims.kit.outcomes import ENDLESS, FINISHED, UNDECIDED
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.native import draws, simd
from cardlab.sims.sampling.native.draws import GAMMA, u64
from cardlab.sims.sampling.native.memory import Pointer, offset, record_viewer, stack, start, viewer
from cardlab.sims.sampling.native.simd import (
    Lanes,
    Vector,
    lookup,
    lowest,
    number,
    ones,
    store,
    where,
)

GAMES = 8
REACH = 448  # when the head passes this, the hands move back to the start of their rows
DRAW = 2  # as a result, after the two players

GAME = np.dtype(
    [
        ("head", int),  # of both hands
        ("tails", int, 2),
        ("pairs", int),  # the rounds without a war, which are also the coins used
        ("pairs_won", int),
        ("coin_base", int),
        ("mark", int),
        ("key", int),
        ("used", int),
        ("wars", int),
        ("wars_won", int, 2),
        ("trial", int),
        ("result", int),
        ("saved_at", int),
        ("coin_words", int, 17),
    ]
)
GAME_BYTES = GAME.itemsize
SETUP = np.dtype(
    [
        *((name, int) for name in ("plain", "joker_count", "threshold", "top_rank")),
        *((name, int) for name in ("face_down", "pickup", "needed", "max_rounds", "row", "quick")),
        ("pot_ways", int),
        ("pot_rejects", int),
        ("ways", int, 3),
        *((name, int) for name in ("first", "started", "done")),
    ]
)
# A game's rows of ranks: the two hands, the saved position, and room for the deck or the pot.
SAVED, SPARE, ROWS = 2, 3, 4

STEPS = np.arange(16, dtype=u64)

load, load32 = simd.loader(Vector(8, 16)), simd.loader(Vector(8, 32))
load_words, load_coins = simd.loader(Vector(64, 16)), simd.loader(Vector(8, 4))
low_pairs = simd.picker(8, [n // 2 + 16 * (n % 2) for n in range(16)])
high_pairs = simd.picker(8, [8 + n // 2 + 16 * (n % 2) for n in range(16)])
evens, odds = simd.picker(8, range(0, 32, 2)), simd.picker(8, range(1, 32, 2))
fronts = simd.picker(64, [0, 2])
as_bytes, bytes_at = simd.picker(8, range(16)), viewer(types.uint8)
new_games, new_list = stack(types.uint8, GAMES * GAME_BYTES), stack(types.int64, GAMES + 1)
game_at = record_viewer(GAME)


@inline
def rounds_of(game: np.record) -> int:
    return game.pairs + game.wars_won[0] + game.wars_won[1] + (game.result == DRAW)


@inline
def refill_coins(game: np.record) -> None:
    first = game.pairs >> 6
    places = load_words(start(STEPS), 0) * GAMMA + (u64(game.key) + draws.address(COINS, first))
    store(start(game.coin_words), 0, simd.mix(places))
    game.coin_base = first << 6


@inline
def begin(
    game: np.record,
    hands: Pointer,
    cell: np.record,
    key: np.ndarray,
    decks: np.ndarray,
    rows: np.ndarray,
) -> None:
    trial, row = cell.started, cell.row
    cell.started += 1
    trial_key = draws.trial_key(key[0], key[1], cell.first + trial)
    with_jokers = draws.happens(draws.word(trial_key, JOKERS, 0), cell.threshold)
    size, deck = cell.plain + cell.joker_count * with_jokers, offset(hands, SPARE * row)
    for at in range(0, size, 32):
        store(deck, at, load32(decks, with_jokers * row + at))
    draws.shuffle(trial_key, DEAL, 0, deck, size, 0, -1)
    jokers1 = jokers2 = top1 = top2 = sum1 = sum2 = 0
    for at in range(0, size, 32):
        cards = load32(deck, at)
        a, b = evens(cards, cards), odds(cards, cards)
        store(hands, at >> 1, a)
        store(hands, row + (at >> 1), b)
        jokers1, jokers2 = (
            jokers1 + ones(number(a > cell.top_rank)),
            jokers2 + ones(number(b > cell.top_rank)),
        )
        top1, top2 = (
            top1 + ones(number(a == cell.top_rank)),
            top2 + ones(number(b == cell.top_rank)),
        )
        sum1, sum2 = sum1 + simd.total(a), sum2 + simd.total(b)
    rows[8, trial], rows[9, trial], rows[10, trial], rows[11, trial] = jokers1, jokers2, top1, top2
    rows[12, trial], rows[13, trial], rows[14, trial] = sum1, sum2, size - cell.plain
    game.head = game.pairs = game.pairs_won = game.used = game.saved_at = 0
    game.wars = game.wars_won[0] = game.wars_won[1] = 0
    game.tails[0], game.tails[1], game.key = (size + 1) >> 1, size >> 1, np.int64(trial_key)
    game.trial, game.result, game.mark = trial, -1, -1
    refill_coins(game)


@inline
def mark_of(hands: Pointer, row: int, head: int, tail1: int) -> Any:
    """Enough of a position to tell it from nearly all others."""
    return (tail1 - head) << 16 | np.int64(hands[head]) << 8 | np.int64(hands[row + head])


@inline
def compare_or_save(game: np.record, hands: Pointer, row: int, save: bool) -> bool:
    at = SAVED * row
    for player in range(2):
        for card in range(player * row + game.head, player * row + game.tails[player]):
            if save:
                hands[at] = hands[card]
            elif hands[at] != hands[card]:
                return False
            at += 1
    return True


@inline
def proved_by(seen: int, seen_again: int) -> int:
    """The round by which `table.repeats` is sure to prove a cycle that showed at these two."""
    saved = 1
    while saved <= max(seen, seen_again - seen):
        saved *= 2
    return saved + seen_again - seen


@part
def attend(
    game: np.record,
    hands: Pointer,
    cell: np.record,
    key: np.ndarray,
    decks: np.ndarray,
    rows: np.ndarray,
) -> None:
    """The rare events: a game that ends, may have repeated, or needs room. Then the next game."""
    head, row, rounds, trial = game.head, cell.row, rounds_of(game), game.trial
    fixed, status = cell.pickup != Pickup.SHUFFLED, FINISHED
    if trial >= 0:
        if rounds > cell.max_rounds:
            status = UNDECIDED  # It has played past the cap, so its counts there are lost.
        elif min(game.tails[0], game.tails[1]) > head:
            if game.mark != mark_of(hands, row, head, game.tails[0]) or not compare_or_save(
                game, hands, row, False
            ):
                if head > REACH:
                    move_back(game, hands, row, fixed and rounds >= 2 * game.saved_at)
                return
            in_time = proved_by(game.saved_at, rounds) <= cell.max_rounds
            status = ENDLESS if in_time else UNDECIDED
        result = game.result if game.result >= 0 else np.int64(game.tails[0] == head)
        rows[0, trial], rows[1, trial] = status, result
        rows[2, trial], rows[3, trial] = rounds, game.wars
        rows[4, trial] = game.pairs_won + game.wars_won[0]
        rows[5, trial] = game.pairs - game.pairs_won + game.wars_won[1]
        rows[6, trial], rows[7, trial] = game.wars_won[0], game.wars_won[1]
        if status != FINISHED:
            rows[1, trial] = DRAW + status
            for column in range(2, 8):
                rows[column, trial] = 0
        cell.done += 1
    if cell.started < rows.shape[1]:
        begin(game, hands, cell, key, decks, rows)
    else:
        game.trial, game.head, game.tails[0], game.tails[1] = -1, 0, 0, 0
        game.pairs = game.coin_base = 0


@inline
def move_back(game: np.record, hands: Pointer, row: int, save: bool) -> None:
    head = game.head
    if save:
        compare_or_save(game, hands, row, True)
        game.mark, game.saved_at = mark_of(hands, row, head, game.tails[0]), rounds_of(game)
    for at in range(0, game.tails[0] + game.tails[1] - 2 * head, 32):
        store(hands, at, load32(hands, head + at))
        store(hands, row + at, load32(hands, row + head + at))
    game.head, game.tails[0], game.tails[1] = 0, game.tails[0] - head, game.tails[1] - head
    refill_coins(game)


@inline
def pack_under(hand: Pointer, tail: int, low: Lanes, high: Lanes, won: int) -> int:
    store(hand, tail, lookup(low, load(start(PACK), (won & 0xFF) * 16)))
    store(hand, tail + 2 * ones(won & 0xFF), lookup(high, load(start(PACK), (won >> 8) * 16)))
    return tail + 2 * ones(won)


@inline
def stroke(
    game: np.record, hands: Pointer, coins: Pointer, row: int, by_coin: int, by_winner: int
) -> Any:
    """Up to 16 rounds. True if they stopped at a tie."""
    head, tail1, tail2, pairs, pairs_won = (
        game.head,
        game.tails[0],
        game.tails[1],
        game.pairs,
        game.pairs_won,
    )
    most = min(min(tail1, tail2) - head, 16)
    a, b = load(hands, head), load(hands, row + head)
    played = lowest(number(a == b) | 1 << most)
    every = (1 << played) - 1
    won1 = number(a > b) & every
    coin = pairs - game.coin_base
    swap = (number(load_coins(coins, coin >> 3)) >> (coin & 7)) & by_coin | ~won1 & by_winner
    first, second = where(swap, b, a), where(swap, a, b)
    low, high = low_pairs(first, second), high_pairs(first, second)
    game.tails[0] = pack_under(hands, tail1, low, high, won1)
    game.tails[1] = pack_under(offset(hands, row), tail2, low, high, won1 ^ every)
    game.head, game.pairs, game.pairs_won = head + played, pairs + played, pairs_won + ones(won1)
    return played < most


@inline
def quick_war(game: np.record, hands: Pointer, cell: np.record, orders: np.ndarray) -> bool:
    """One war that both can fight and that decides: the pot is put in order by table."""
    head, row, laid = game.head, cell.row, cell.face_down + 2
    if not cell.quick or min(game.tails[0], game.tails[1]) - head < laid:
        return False
    up1, up2 = hands[head + laid - 1], hands[row + head + laid - 1]
    if up1 == up2:
        return False
    winner, both = np.int64(up2 > up1), fronts(load(hands, head), load(hands, row + head))
    pot = as_bytes(both, both)
    if cell.pickup == Pickup.SHUFFLED:
        bits = draws.word(u64(game.key), WORDS, game.used)
        if bits * u64(cell.pot_ways) < u64(cell.pot_rejects):
            return False
        game.used += 1
        table = 0
        for group in range(3):
            ways = cell.ways[group]
            pot = lookup(pot, load(orders, 16 * (table + draws.high(bits, ways))))
            bits, table = bits * u64(ways), table + ways
    else:
        pot = lookup(pot, load(orders, 16 * winner))
    store(hands, winner * row + game.tails[winner], pot)
    game.tails[winner] += 2 * laid
    game.wars_won[winner] += 1
    game.head, game.wars = head + laid, game.wars + 1
    return True


@part
def any_war(game: np.record, hands: Pointer, cell: np.record) -> None:
    row, began = cell.row, game.head
    end1 = end2 = began + 1
    while hands[end1 - 1] == hands[row + end2 - 1]:
        game.wars += 1
        left1, left2 = game.tails[0] - end1, game.tails[1] - end2
        if min(left1, left2) < cell.needed:
            game.result = DRAW if left1 == left2 else np.int64(left2 > left1)
            game.wars_won[0] += left1 > left2
            game.wars_won[1] += left2 > left1
            game.tails[0] = game.tails[1] = began
            return
        end1, end2 = end1 + min(cell.face_down + 1, left1), end2 + min(cell.face_down + 1, left2)
    winner, pickup = np.int64(hands[row + end2 - 1] > hands[end1 - 1]), cell.pickup
    game.wars_won[winner] += 1
    game.head = head = max(end1, end2)
    game.tails[0], game.tails[1] = max(game.tails[0], head), max(game.tails[1], head)
    one, two = (offset(hands, began), end1 - began), (offset(hands, row + began), end2 - began)
    if winner and (pickup == Pickup.WINNER_FIRST or pickup == Pickup.LAST_PLAYED_FIRST):
        one, two = two, one
    pot, size = offset(hands, winner * row + game.tails[winner]), 0
    if pickup == Pickup.LAST_PLAYED_FIRST:
        for back in range(1, head - began + 1):
            for cards, count in (one, two):
                if back <= count:
                    pot[size], size = cards[count - back], size + 1
    else:
        for cards, count in (one, two):
            for at in range(0, count, 16):
                store(pot, size + at, load(cards, at))
            size += count
    if pickup == Pickup.SHUFFLED:
        game.used = draws.shuffle(u64(game.key), WORDS, game.used, pot, size, 0, -1)
    elif pickup == Pickup.HIGH_FIRST:
        for at in range(1, size):
            while at and pot[at - 1] < pot[at]:
                pot[at - 1], pot[at], at = pot[at], pot[at - 1], at - 1
    game.tails[winner] += size


def play_range(
    key: np.ndarray,
    setup: np.ndarray,
    decks: np.ndarray,
    orders: np.ndarray,
    space: np.ndarray,
    rows: np.ndarray,
) -> None:
    games, tied, cell = new_games(), new_list(), setup[0]
    row, fixed = cell.row, cell.pickup != Pickup.SHUFFLED
    by_coin, by_winner = 0 if fixed else -1, -1 if fixed and cell.pickup != Pickup.P1_FIRST else 0
    for byte in range(GAMES * GAME_BYTES):
        games[byte] = 0
    for slot in range(GAMES):
        game_at(games, slot).trial = -1
    while cell.done < rows.shape[1]:
        ties = 0
        for slot in range(GAMES):
            game, hands = game_at(games, slot), offset(start(space), slot * ROWS * row)
            head, tail1 = game.head, game.tails[0]
            if (
                min(tail1, game.tails[1]) == head
                or head > REACH
                or (fixed and game.mark == mark_of(hands, row, head, tail1))
            ):
                attend(game, hands, cell, start(key), start(decks), rows)
            tied[ties] = slot
            ties += stroke(
                game, hands, bytes_at(start(game.coin_words), 0), row, by_coin, by_winner
            )
        for tie in range(ties):
            game, hands = (
                game_at(games, tied[tie]),
                offset(start(space), tied[tie] * ROWS * row),
            )
            if not quick_war(game, hands, cell, start(orders)):
                any_war(game, hands, cell)


_kernel = kernel(play_range)


def prepare(cell: Cell) -> Callable[[int, np.ndarray], None] | None:
    """None where the readable rules do the work: `reshuffle`, ranks past a byte, a low cap."""
    deck, rules = cell.deck, cell.rules
    ranks = [face.rank for face in deck.faces]
    if rules.pickup.upper() not in Pickup.__members__ or max(ranks) > 255 or deck.size_with(0) < 2:
        return None
    pickup, laid = Pickup[rules.pickup.upper()], rules.face_down + 2
    if rules.max_rounds < 10 * REACH:
        return None
    quick = pickup != Pickup.HIGH_FIRST and laid <= (5 if pickup == Pickup.SHUFFLED else 8)
    orders, ways = tables.pot_orders(pickup, laid if quick else 2)
    row = (REACH + 2 * len(deck) + 96) | 63
    decks = np.zeros((2, row), np.uint8)
    decks[0, : deck.size_with(0)], decks[1, : len(deck)] = ranks[: deck.size_with(0)], ranks
    setup = np.rec.array(np.zeros(1, SETUP))
    setup.plain, setup.joker_count, setup.top_rank = deck.size_with(0), deck.jokers, deck.top_rank
    setup.threshold = streams.threshold(deck.joker_probability)
    setup.face_down, setup.pickup, setup.max_rounds = rules.face_down, pickup, rules.max_rounds
    setup.needed = laid - 1 if rules.short_war == "lose" else 1
    setup.row, setup.quick, setup.ways = row, quick, ways
    setup.pot_ways, setup.pot_rejects = math.prod(ways), 2**64 % math.prod(ways)
    key = np.array(cell.stream_key, u64)

    def play(first: int, rows: np.ndarray) -> None:
        space = np.zeros(GAMES * ROWS * row, np.uint8)
        own = np.array(setup, SETUP)
        own["first"] = first
        _kernel(key, own, decks, orders, space, rows)

    return play
