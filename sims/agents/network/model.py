"""The records of a network, and of its training."""

from cardlab.sims.compiler.hash_table import HashTable
from cardlab.sims.compiler.ir.nodes import LANES
from cardlab.sims.compiler.records import Array, Record, inline
from cardlab.sims.kit.pile import MAX_PILES

MOST_ROWS, ROW = 1 << 17, 4 * LANES  # A row of weights is a vector, of this many bytes.
INITIAL_ROWS = 4096  # of random weights, among which a new input's name picks
MOST_INPUTS, MOST_COLUMNS, MOST_WORDS, MOST_OPTION_FACTS = 1 << 21, 8, 3, 12
MOST_SUITS, TOP_RANK = 8, 58  # Cards beyond these count as the last.
A_STACK = -1  # the role of a pile whose place among the others changes from game to game

# What an option means: the class of a card, FIRST_SUIT more than a card of the suit that it names,
# or FIRST_NUMBER more than a number.
NO_MEANING, FIRST_SUIT, FIRST_NUMBER = -1, 1 << 18, 1 << 20


def means_card(meaning: int) -> bool:
    return 0 <= meaning < FIRST_SUIT


def means_suit(meaning: int) -> bool:
    return FIRST_SUIT <= meaning < 2 * FIRST_SUIT


def means_number(meaning: int) -> bool:
    return meaning >= 2 * FIRST_SUIT


class PileRole(Record):
    line: int
    role: int
    owner: int


class Traits(Record):
    """What a network knows of a card."""

    suit: int  # the place of its first word among those of the deck
    rank: int  # 0 in a deck without order
    is_lowest: bool  # An ace may well be high.
    words: Array[int] = inline(MOST_WORDS)
    numbers: Array[int] = inline(MOST_COLUMNS)


class Layout(Record):
    """A game's parts."""

    columns: int  # of numbers, on the cards
    suits: int
    has_copies: bool
    ranks: Array[int] = inline(MOST_SUITS)  # those of each suit, as bits
    option_facts: Array[int] = inline(MOST_OPTION_FACTS)  # the paths of their names
    suit_fact: int  # that of the first fact that names a suit, such as trumps
    piles: Array[PileRole] = inline(MAX_PILES)
    cards: Array[Traits]
    meanings: HashTable  # by the key of an option


class Input(Record):
    row: int  # where its weights begin, in bytes
    value: float


class Model(Record):
    rows: HashTable  # by the name of an input
    weights: int  # their address
    used: int  # rows
    layout: Layout
    trust: float  # how far the pick of the rule of thumb starts ahead. With 0, it is not seen
    # These two are null unless it grows.
    labels: Array[int]  # of each row: twice its input's name, and 1 more for the second of two
    initial: int


class Spread(Record):
    """A running mean and variance."""

    count: int
    mean: float
    variance: float


class Settings(Record):
    """Of training, at its present stage."""

    step: float
    batch: int  # decisions for one update
    penalty: float  # the weight of the cross-entropy from the first policy, over a whole game
    decay: float  # of the weights, for each unit of the step
    horizons: float  # lambda is 1 less this, over the length of a game
    win_weight: float  # where wins are the goal; the rest is for the lead
    opponents: int  # a number for them, which only the critic is told


class Progress(Record):
    """Sums over the decisions so far. They show whether training works."""

    decisions: int
    log_likelihood: float
    penalty: float
    advantage: float
    squared_error: float  # of the critic


class Optimiser(Record):
    gradients: int  # the address of their rows
    squares: Array[float]  # for each row, the running mean square of its gradient
    updates: Array[int]
    is_touched: Array[int]
    touched: Array[int]
    touched_count: int
    waiting: int  # decisions since the last update
    settings: Settings = inline()
    progress: Progress = inline()
    results: Spread = inline()
    leads: Spread = inline()
    lengths: Spread = inline()
