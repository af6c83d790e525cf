"""The port: the record through which a player drives a game, and hears what happens in it.

A compiled game and a plain one use it alike, so players are compiled once and serve all games.
"""

from enum import Enum, auto

from cardlab.sims.compiler.records import Array, Record, inline
from cardlab.sims.decks.deck import MAX_CARDS
from cardlab.sims.engine.atoms import AtomKind
from cardlab.sims.engine.events import Event
from cardlab.sims.kit.pile import MAX_PILES, MAX_SEATS

MAX_EVENTS, MAX_OPTIONS = 500_000, 100_000  # of one game, and of one choice
MAX_ATOMS = 5 * MAX_OPTIONS  # of all the options of a choice
MAX_COLUMNS = 64
MAX_PLAYOUT = 100_000  # choices, after which a playout is scored as it stands
FIRST_TOKEN = 1 << 12  # from here on, a card's number stands for a slot that is not settled yet

BY_ITSELF, FROM_THE_TAPE = -1, -2  # picks: by the seat's rule or at random, and as a hidden die
CHANCE, HORIZON = -1, -2  # in place of a seat, for a solver: at a die or a card, and at `capped`


class Logging(Enum):
    NOTHING = auto()
    PICKS = auto()  # and all else, but for shuffles and moves of cards
    EVERYTHING = auto()
    THE_DEAL = auto()  # everything, for as long as there is room


class Knowledge(Enum):
    """What an imagined game has done with a slot."""

    FREE = auto()  # Nothing has looked at it.
    SETTLED = auto()  # It was looked at, but not by the seat.
    PINNED = auto()  # The seat has seen it.
    FROZEN = auto()  # It lies before the copy at which replays begin.


class ShuffleSlot(Record):
    """A place in the result of a shuffle."""

    first: int  # the first slot of its shuffle
    source: int  # the slots of a shuffle list here what was shuffled
    order: int  # the slot whose `source` lands in this place
    knowledge: Knowledge


class ChanceRecord(Record):
    """The outcomes of chance in one seat's determinization."""

    slots: Array[ShuffleSlot] = inline(MAX_EVENTS)
    known_dice: Array[int] = inline(MAX_EVENTS)  # their results
    hidden_dice: Array[int] = inline(MAX_EVENTS)  # 32 random bits each; secret picks too


class Offer(Record):
    """An option, or for a solver an outcome of chance."""

    key: int
    card: int
    probability: float
    first_atom: int  # these two only with views
    end_atom: int


class Atom(Record):
    kind: AtomKind
    path: int
    value: int


class OptionFact(Record):
    """A part of a fact about one option."""

    option: int
    kind: AtomKind
    path: int
    value: int


class PileView(Record):
    line: int
    owner: int
    seats: int
    size: int
    first_card: int  # in the port's `cards`, if the chooser sees them


class Reach(Enum):
    """How far the rules have been seen to look into a pile."""

    NOT_AT_ALL = auto()
    THE_TOP = auto()
    ALL_OF_IT = auto()


class Relevance(Record):
    """The parts of a state that are left out of its key until they are found to matter."""

    piles: Array[Reach] = inline(MAX_PILES)
    steps: bool  # of `table.capped`
    scores: bool
    lead: bool  # the differences between the scores
    looks: bool  # of `table.repeats`
    has_grown: bool  # since this was last cleared, so that older keys are void


class Port(Record):
    # The player sets these. Chance is the trial's own unless it is `imagined`. Then it follows the
    # seat's record of chance as far as that goes, and after that the stream of `key` and `counter`.
    imagined: bool
    trial: int
    backwards: bool  # whether sets are gone through from their end
    key: int
    counter: int
    me: int  # the seat that imagines
    slots: int  # these three are the lengths of its record of chance
    known_dice: int
    hidden_dice: int
    logging: Logging
    asks: int  # the seats, as bits, at whose real choices the game waits
    gives_views: bool  # of the piles, the options and the scores, at those choices
    gives_facts: bool
    audits: bool  # whether facts about options are events too
    hides_lines: bool  # where they can give a secret away
    hides_scores: bool
    copies_apart: bool  # whether a card that is shuffled back is unlike its copies
    rules: Array[int] = inline(MAX_SEATS)  # each seat's rule of thumb, as the number of its name
    pick: int

    # The game sets these, when it waits for a pick and when it ends.
    seat: int
    count: int  # of the options
    advised: int  # the position of the pick of the seat's rule of thumb, or NO_ADVICE
    secret: bool
    line: int
    limit: int  # at a HORIZON
    option_fact_count: int
    event_count: int  # since the last pick
    pile_count: int
    slots_used: int
    hidden_used: int
    trial_key: int
    table_key: int  # of the piles and the table, in a game whose positions have keys
    teams: int
    relevance: Relevance = inline()
    scores: Array[float] = inline(MAX_SEATS)
    points: Array[float] = inline(MAX_SEATS)  # of the seat's team
    wins: Array[float] = inline(MAX_SEATS)
    row: Array[int] = inline(MAX_COLUMNS)
    copies: Array[int] = inline(MAX_CARDS)  # the game's own counts of cards, all 0 between uses

    # These are long, and are not cleared between two jobs.
    piles: Array[PileView] = inline(MAX_PILES)
    cards: Array[int] = inline(MAX_PILES * MAX_CARDS)
    options: Array[Offer] = inline(MAX_OPTIONS)
    atoms: Array[Atom] = inline(MAX_ATOMS)
    option_facts: Array[OptionFact] = inline(MAX_ATOMS)
    events: Array[Event] = inline(MAX_EVENTS + 1)
    chance: Array[ChanceRecord] = inline(MAX_SEATS)
