"""The job: what Python tells the game loop to play, and what it hears came of it."""

from enum import Enum, auto

from cardlab.sims.agents.network.model import Input, Model
from cardlab.sims.compiler.records import Array, Record, inline
from cardlab.sims.kit.pile import MAX_SEATS

NO_PLAYER = -1  # The game picks for the seat, by its rule of thumb or at random.
NO_LIMIT = -1
MOST_RATINGS = 1 << 20


class Seat(Record):
    player: int  # the place of its kind among the job's, or NO_PLAYER
    budget: int
    rule: int  # the number of the name of its rule of thumb
    model: Model  # its network, or that of its rollout policy
    equipment: int  # the address of a record that is the player's own


class Rating(Record):
    """What a search found of one option."""

    pick: int  # the number of the decision
    visits: int
    mean: float
    gain: float  # over the base's pick, in the same rounds
    gain_se: float


class SearchCounts(Record):
    decisions: int
    without_world: int
    playouts: int
    cut_off: int
    unmixed: int


class Stop(Enum):
    """Why a game was left before its end."""

    NOT = auto()
    WAITING = auto()  # for a person, or because enough was played
    FALSE_FACT = auto()
    UNSOLVED = auto()


class Audit(Record):
    """Whether a hint was seen to differ between two games in which a seat saw the same."""

    lines_tell: bool
    scores_tell: bool
    work_left: int


class Job(Record):
    first: int  # trial
    count: int
    repeats: int  # So many trials in a row have one deal, and only the players' dice differ.
    rows: Array[int]  # column c of game n is at c * width + n
    width: int
    seats: Array[Seat] = inline(MAX_SEATS)
    hears_all: bool
    gives_facts: bool
    keeps_statistics: bool
    hides_lines: bool
    hides_scores: bool
    audit: Audit  # With this, searchers only look at their hints, and pick at random.

    script: Array[int]  # if the picks are wanted. The first `scripted` of them are given
    scripted: int
    most_picks: int  # or NO_LIMIT
    ratings: Array[Rating]  # if they are wanted

    model: Model  # of any seat that has one. Only then are the next two given
    inputs: Array[Input]
    vectors: int

    # What came of it.
    done: int  # games
    picks: int  # of the last game
    repeat: int
    rated: int
    stop: Stop
    line: int  # of a false fact, or of a position that is unsolved
    counts: SearchCounts = inline()
