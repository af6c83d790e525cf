"""The records of a network. Their fields lie in the order in which a stored player has them."""

from cardlab.sims.compiler.hash_table import HashTable
from cardlab.sims.compiler.ir.nodes import LANES
from cardlab.sims.compiler.records import Array, Record, inline
from cardlab.sims.kit.pile import MAX_PILES

MOST_ROWS, ROW = 1 << 16, 4 * LANES  # A row of weights is a vector, of this many bytes.
MOST_INPUTS, MOST_COLUMNS = 1 << 21, 8
A_STACK = -1  # the role of a pile whose place among the others changes from game to game

# What an option means: the class of a card, or FIRST_NUMBER more than a number.
NO_MEANING, FIRST_NUMBER = -1, 1 << 20


def means_card(meaning: int) -> bool:
    return 0 <= meaning < FIRST_NUMBER // 2


def means_number(meaning: int) -> bool:
    return meaning >= FIRST_NUMBER // 2


class PileRole(Record):
    line: int
    role: int
    owner: int


class Traits(Record):
    """What a network knows of a card."""

    word: int  # its suit, or its first attribute that is a word
    rank: int
    is_lowest: bool
    numbers: Array[int] = inline(MOST_COLUMNS + 1)


class Layout(Record):
    """A game's parts. After the cards lie the entries of a table of the meanings of options."""

    columns: int  # of numbers, on the cards
    meanings_at: int
    meanings_size: int
    piles: Array[PileRole] = inline(MAX_PILES)
    cards: Array[Traits] = inline(0)


class Input(Record):
    row: int  # where its weights begin, in bytes
    value: float


class Model(Record):
    rows: HashTable  # by the name of an input
    weights: int  # their address
    used: int  # rows
    grows: bool
    layout: Layout
    meanings: HashTable


class Spread(Record):
    """A running mean and variance."""

    count: int
    mean: float
    variance: float


class Optimiser(Record):
    """All else that training keeps from game to game. The first three are addresses of rows."""

    gradients: int
    means: int
    squares: int
    ages: Array[int]  # of each row: twice its updates, and one more while it has a gradient
    touched: Array[int]
    touched_count: int
    waiting: int  # decisions since the last update
    games: int
    all_games: int
    results: Spread = inline()
    leads: Spread = inline()
    lengths: Spread = inline()
