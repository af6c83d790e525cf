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
from cardlab.sims.games import _war_tables as tables
from cardlab.sims.games._war_tables import (
    HIGH_FIRST,
    LAST_PLAYED_FIRST,
    P1_FIRST,
    PACK,
    SHUFFLED,
    WINNER_FIRST,
)
from cardlab.sims.kit.outcomes import CAPPED, ENDLESS, FINISHED, UNDECIDED
from cardlab.sims.loading.cell import Cell
from cardlab.sims.sampling.native import draws, simd
from cardlab.sims.sampling.native.draws import COINS, DEAL, GAMMA, JOKERS, WORDS, u64
from cardlab.sims.sampling.native.memory import offset, stack, start, viewer
from cardlab.sims.sampling.native.simd import Vector, lookup, lowest, number, ones, store, where

GAMES = 8
REACH = 448  # when the head passes this, the hands move back to the start of their rows
P1, P2, DRAW = range(3)

# A game's numbers. PAIRS counts the rounds without a war, which are also the coins used.
HEAD, TAIL1, TAIL2, PAIRS, PAIRS_WON, COIN_BASE, MARK, KEY = range(8)
USED, WARS, WARS_WON1, WARS_WON2, TRIAL, RESULT, SAVED_AT, COIN_WORDS = range(8, 16)
FIELDS = COIN_WORDS + 17
# A cell's numbers.
PLAIN, JOKER_COUNT, THRESHOLD, TOP_RANK, FACE_DOWN, PICKUP, NEEDED, MAX_ROUNDS = range(8)
ROW, QUICK, POT_WAYS, POT_REJECTS, WAYS1, WAYS2, WAYS3, FIRST, STARTED, DONE = range(8, 18)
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
new_games, new_list = stack(types.int64, GAMES * FIELDS), stack(types.int64, GAMES + 1)


@inline
def rounds_of(game: Any) -> Any:
    return game[PAIRS] + game[WARS_WON1] + game[WARS_WON2] + (game[RESULT] == DRAW)


@inline
def refill_coins(game: Any) -> None:
    first = game[PAIRS] >> 6
    places = load_words(start(STEPS), 0) * GAMMA + (u64(game[KEY]) + draws.address(COINS, first))
    store(game, COIN_WORDS, simd.mix(places))
    game[COIN_BASE] = first << 6


@inline
def begin(game: Any, hands: Any, cell: Any, key: Any, decks: Any, rows: Any) -> None:
    trial, row = cell[STARTED], cell[ROW]
    cell[STARTED] += 1
    trial_key = draws.trial_key(key[0], key[1], cell[FIRST] + trial)
    with_jokers = draws.happens(draws.word(trial_key, JOKERS, 0), cell[THRESHOLD])
    size, deck = cell[PLAIN] + cell[JOKER_COUNT] * with_jokers, offset(hands, SPARE * row)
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
            jokers1 + ones(number(a > cell[TOP_RANK])),
            jokers2 + ones(number(b > cell[TOP_RANK])),
        )
        top1, top2 = (
            top1 + ones(number(a == cell[TOP_RANK])),
            top2 + ones(number(b == cell[TOP_RANK])),
        )
        sum1, sum2 = sum1 + simd.total(a), sum2 + simd.total(b)
    rows[8, trial], rows[9, trial], rows[10, trial], rows[11, trial] = jokers1, jokers2, top1, top2
    rows[12, trial], rows[13, trial], rows[14, trial] = sum1, sum2, size - cell[PLAIN]
    for field in range(COIN_WORDS):
        game[field] = 0
    game[TAIL1], game[TAIL2], game[KEY] = (size + 1) >> 1, size >> 1, np.int64(trial_key)
    game[TRIAL], game[RESULT], game[MARK] = trial, -1, -1
    refill_coins(game)


@inline
def mark_of(hands: Any, row: int, head: int, tail1: int) -> Any:
    """Enough of a position to tell it from nearly all others."""
    return (tail1 - head) << 16 | np.int64(hands[head]) << 8 | np.int64(hands[row + head])


@inline
def compare_or_save(game: Any, hands: Any, row: int, save: bool) -> bool:
    at = SAVED * row
    for player in range(2):
        for card in range(player * row + game[HEAD], player * row + game[TAIL1 + player]):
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
def attend(game: Any, hands: Any, cell: Any, key: Any, decks: Any, rows: Any) -> None:
    """The rare events: a game that ends, may have repeated, or needs room. Then the next game."""
    head, row, rounds, trial = game[HEAD], cell[ROW], rounds_of(game), game[TRIAL]
    fixed, status = cell[PICKUP] != SHUFFLED, FINISHED
    if trial >= 0:
        if rounds > cell[MAX_ROUNDS]:
            status = UNDECIDED if fixed else CAPPED
        elif min(game[TAIL1], game[TAIL2]) > head:
            if game[MARK] != mark_of(hands, row, head, game[TAIL1]) or not compare_or_save(
                game, hands, row, False
            ):
                if head > REACH:
                    move_back(game, hands, row, fixed and rounds >= 2 * game[SAVED_AT])
                return
            in_time = proved_by(game[SAVED_AT], rounds) <= cell[MAX_ROUNDS]
            status = ENDLESS if in_time else UNDECIDED
        result = game[RESULT] if game[RESULT] >= 0 else np.int64(game[TAIL1] == head)
        kept = status == FINISHED
        rows[0, trial], rows[1, trial] = status, result if kept else DRAW + status
        rows[2, trial], rows[3, trial] = rounds * kept, game[WARS] * kept
        rows[4, trial] = (game[PAIRS_WON] + game[WARS_WON1]) * kept
        rows[5, trial] = (game[PAIRS] - game[PAIRS_WON] + game[WARS_WON2]) * kept
        rows[6, trial], rows[7, trial] = game[WARS_WON1] * kept, game[WARS_WON2] * kept
        cell[DONE] += 1
    if cell[STARTED] < rows.shape[1]:
        begin(game, hands, cell, key, decks, rows)
    else:
        game[TRIAL], game[HEAD], game[TAIL1], game[TAIL2] = -1, 0, 0, 0
        game[PAIRS] = game[COIN_BASE] = 0


@inline
def move_back(game: Any, hands: Any, row: int, save: bool) -> None:
    head = game[HEAD]
    if save:
        compare_or_save(game, hands, row, True)
        game[MARK], game[SAVED_AT] = mark_of(hands, row, head, game[TAIL1]), rounds_of(game)
    for at in range(0, game[TAIL1] + game[TAIL2] - 2 * head, 32):
        store(hands, at, load32(hands, head + at))
        store(hands, row + at, load32(hands, row + head + at))
    game[HEAD], game[TAIL1], game[TAIL2] = 0, game[TAIL1] - head, game[TAIL2] - head
    refill_coins(game)


@inline
def pack_under(hand: Any, tail: int, low: Any, high: Any, won: int) -> Any:
    store(hand, tail, lookup(low, load(start(PACK), (won & 0xFF) * 16)))
    store(hand, tail + 2 * ones(won & 0xFF), lookup(high, load(start(PACK), (won >> 8) * 16)))
    return tail + 2 * ones(won)


@inline
def stroke(game: Any, hands: Any, coins: Any, row: int, by_coin: int, by_winner: int) -> Any:
    """Up to 16 rounds. True if they stopped at a tie."""
    head, tail1, tail2, pairs, pairs_won = (
        game[HEAD],
        game[TAIL1],
        game[TAIL2],
        game[PAIRS],
        game[PAIRS_WON],
    )
    most = min(min(tail1, tail2) - head, 16)
    a, b = load(hands, head), load(hands, row + head)
    played = lowest(number(a == b) | 1 << most)
    every = (1 << played) - 1
    won1 = number(a > b) & every
    coin = pairs - game[COIN_BASE]
    swap = (number(load_coins(coins, coin >> 3)) >> (coin & 7)) & by_coin | ~won1 & by_winner
    first, second = where(swap, b, a), where(swap, a, b)
    low, high = low_pairs(first, second), high_pairs(first, second)
    game[TAIL1] = pack_under(hands, tail1, low, high, won1)
    game[TAIL2] = pack_under(offset(hands, row), tail2, low, high, won1 ^ every)
    game[HEAD], game[PAIRS], game[PAIRS_WON] = head + played, pairs + played, pairs_won + ones(won1)
    return played < most


@inline
def quick_war(game: Any, hands: Any, cell: Any, orders: Any) -> bool:
    """One war that both can fight and that decides: the pot is put in order by table."""
    head, row, laid = game[HEAD], cell[ROW], cell[FACE_DOWN] + 2
    if not cell[QUICK] or min(game[TAIL1], game[TAIL2]) - head < laid:
        return False
    up1, up2 = hands[head + laid - 1], hands[row + head + laid - 1]
    if up1 == up2:
        return False
    winner, both = np.int64(up2 > up1), fronts(load(hands, head), load(hands, row + head))
    pot = as_bytes(both, both)
    if cell[PICKUP] == SHUFFLED:
        bits = draws.word(u64(game[KEY]), WORDS, game[USED])
        if bits * u64(cell[POT_WAYS]) < u64(cell[POT_REJECTS]):
            return False
        game[USED] += 1
        table = 0
        for group in range(3):
            ways = cell[WAYS1 + group]
            pot = lookup(pot, load(orders, 16 * (table + draws.high(bits, ways))))
            bits, table = bits * u64(ways), table + ways
    else:
        pot = lookup(pot, load(orders, 16 * winner))
    store(hands, winner * row + game[TAIL1 + winner], pot)
    game[TAIL1 + winner] += 2 * laid
    game[WARS_WON1 + winner] += 1
    game[HEAD], game[WARS] = head + laid, game[WARS] + 1
    return True


@part
def any_war(game: Any, hands: Any, cell: Any) -> None:
    row, began = cell[ROW], game[HEAD]
    end1 = end2 = began + 1
    while hands[end1 - 1] == hands[row + end2 - 1]:
        game[WARS] += 1
        left1, left2 = game[TAIL1] - end1, game[TAIL2] - end2
        if min(left1, left2) < cell[NEEDED]:
            game[RESULT] = DRAW if left1 == left2 else np.int64(left2 > left1)
            game[WARS_WON1] += left1 > left2
            game[WARS_WON2] += left2 > left1
            game[TAIL1] = game[TAIL2] = began
            return
        end1, end2 = end1 + min(cell[FACE_DOWN] + 1, left1), end2 + min(cell[FACE_DOWN] + 1, left2)
    winner, pickup = np.int64(hands[row + end2 - 1] > hands[end1 - 1]), cell[PICKUP]
    game[WARS_WON1 + winner] += 1
    game[HEAD] = head = max(end1, end2)
    game[TAIL1], game[TAIL2] = max(game[TAIL1], head), max(game[TAIL2], head)
    one, two = (offset(hands, began), end1 - began), (offset(hands, row + began), end2 - began)
    if winner and pickup in (WINNER_FIRST, LAST_PLAYED_FIRST):
        one, two = two, one
    pot, size = offset(hands, winner * row + game[TAIL1 + winner]), 0
    if pickup == LAST_PLAYED_FIRST:
        for back in range(1, head - began + 1):
            for cards, count in (one, two):
                if back <= count:
                    pot[size], size = cards[count - back], size + 1
    else:
        for cards, count in (one, two):
            for at in range(0, count, 16):
                store(pot, size + at, load(cards, at))
            size += count
    if pickup == SHUFFLED:
        game[USED] = draws.shuffle(u64(game[KEY]), WORDS, game[USED], pot, size, 0, -1)
    elif pickup == HIGH_FIRST:
        for at in range(1, size):
            while at and pot[at - 1] < pot[at]:
                pot[at - 1], pot[at], at = pot[at], pot[at - 1], at - 1
    game[TAIL1 + winner] += size


def play_range(key: Any, setup: Any, decks: Any, orders: Any, space: Any, rows: Any) -> None:
    games, tied, cell = new_games(), new_list(), start(setup)
    row, fixed = cell[ROW], cell[PICKUP] != SHUFFLED
    by_coin, by_winner = 0 if fixed else -1, -1 if fixed and cell[PICKUP] != P1_FIRST else 0
    for field in range(GAMES * FIELDS):
        games[field] = -1 if field % FIELDS == TRIAL else 0
    while cell[DONE] < rows.shape[1]:
        ties = 0
        for slot in range(GAMES):
            game, hands = offset(games, slot * FIELDS), offset(start(space), slot * ROWS * row)
            head, tail1 = game[HEAD], game[TAIL1]
            if (
                min(tail1, game[TAIL2]) == head
                or head > REACH
                or (fixed and game[MARK] == mark_of(hands, row, head, tail1))
            ):
                attend(game, hands, cell, start(key), start(decks), rows)
            tied[ties] = slot
            ties += stroke(game, hands, bytes_at(game, COIN_WORDS), row, by_coin, by_winner)
        for tie in range(ties):
            game, hands = (
                offset(games, tied[tie] * FIELDS),
                offset(start(space), tied[tie] * ROWS * row),
            )
            if not quick_war(game, hands, cell, start(orders)):
                any_war(game, hands, cell)


_kernel = kernel(play_range)


def prepare(cell: Cell) -> Callable[[int, np.ndarray], None] | None:
    """None where the readable rules do the work: `reshuffle`, ranks past a byte, a low cap."""
    deck, rules = cell.deck, cell.rules
    ranks = [face.rank for face in deck.faces]
    if rules.pickup not in tables.PICKUPS or max(ranks) > 255 or deck.size_with(0) < 2:
        return None
    pickup, laid = tables.PICKUPS.index(rules.pickup), rules.face_down + 2
    if pickup != SHUFFLED and rules.max_rounds < 10 * REACH:
        return None
    quick = pickup != HIGH_FIRST and laid <= (5 if pickup == SHUFFLED else 8)
    orders, ways = tables.pot_orders(pickup, laid if quick else 2)
    row = (REACH + 2 * len(deck) + 96) | 63
    decks = np.zeros((2, row), np.uint8)
    decks[0, : deck.size_with(0)], decks[1, : len(deck)] = ranks[: deck.size_with(0)], ranks
    setup = [
        deck.size_with(0),
        deck.jokers,
        streams.threshold(deck.joker_probability),
        deck.top_rank,
    ]
    setup += [
        rules.face_down,
        pickup,
        laid - 1 if rules.short_war == "lose" else 1,
        rules.max_rounds,
    ]
    setup += [row, quick, math.prod(ways), 2**64 % math.prod(ways), *ways]
    key = np.array(cell.stream_key, u64)

    def play(first: int, rows: np.ndarray) -> None:
        space = np.zeros(GAMES * ROWS * row, np.uint8)
        _kernel(key, np.array([*setup, first, 0, 0], np.int64), decks, orders, space, rows)

    return play
