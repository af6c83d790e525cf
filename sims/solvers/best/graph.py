"""The records of a solver's drivers. In each list, an item's parts end where the next one's begin."""

from enum import Enum, auto

from cardlab.sims.compiler.hash_table import HashTable
from cardlab.sims.compiler.records import Array, Record, inline
from cardlab.sims.engine.atoms import AtomKind
from cardlab.sims.engine.events import Event
from cardlab.sims.kit.pile import ALL_SEATS, MAX_SEATS

END = NONE = -1  # in place of a world, and of any other item
MIXED_ADVICE = -2  # A rule of thumb picks differently in worlds that look alike.
MOST_TOLD, MOST_STORY = 200_000, 4_000_000  # positions whose events are kept, and those events


class Verdict(Enum):
    DONE = auto()
    TOO_LARGE = auto()
    SECRETS = auto()  # The seats do not know the same, or not the steps of `table.capped`.
    FALSE_FACT = auto()


class World(Record):
    """A state of the game, in which a seat, CHANCE or a HORIZON is to move."""

    seat: int
    first: int  # transition
    count: int
    line: int
    advised: int
    limit: int  # of a horizon
    options_key: int
    facts_key: int  # of those since the last pick
    last_fact: int


class Transition(Record):
    target: int
    chance: float
    reward: float  # the first seat's
    first_event: int
    end_event: int


class FactAtom(Record):
    previous: int
    line: int
    kind: AtomKind
    path: int
    value: int


class Relations(Record):
    """How each seat's results go with the first seat's, over all endings."""

    not_partners: int  # seats, as bits, whose results are not the first's plus a constant
    not_rivals: int  # nor a constant less the first's
    endings: int
    largest: float  # of any result
    first_results: Array[float] = inline(MAX_SEATS)  # in the first ending


class WorldGraph(Record):
    """World 0 comes before the game begins."""

    rule: int  # of thumb, whose picks are noted as `advised`
    counts_steps: bool  # in the state, and not at horizons
    copies_apart: bool
    most_worlds: int
    most_transitions: int
    most_events: int
    places: HashTable  # of the worlds
    news: HashTable  # the first of each run of events
    worlds: Array[World]
    transitions: Array[Transition]
    option_keys: Array[int]  # of the transitions that are picks
    events: Array[Event]
    facts: Array[FactAtom]
    points: Array[float]  # each seat's, in the copy that stands for each world

    verdict: Verdict
    world_count: int
    transition_count: int
    event_count: int
    fact_count: int
    deciders: int  # the seats, as bits, that ever have a real choice
    relations: Relations = inline()
    audiences: Array[bool] = inline(ALL_SEATS + 1)  # whether just these seats ever see something


class Position(Record):
    """What a seat knows: the worlds that fit what it has seen, with their probabilities."""

    seat: int
    first_option: int
    limit: int
    world: int  # one of them
    advised: int
    parent: int  # The position, or in a tree the option, from which it was first reached.
    label: int  # In a tree, that of the way to it.
    first_told: int  # These two are places in the story.
    end_told: int


class Action(Record):
    """An option of a position."""

    first_edge: int
    reward: float


class Arc(Record):
    label: int
    target: int
    chance: float


class Ending(Record):
    """Of a history. An action is a sequence, and action 0 that of no pick."""

    sequences: Array[int] = inline(2)
    chance: float
    result: float  # the first seat's
    reaches: Array[float] = inline(2)  # how often each seat's rule of thumb leads there


class Positions(Record):
    graph: WorldGraph
    viewer: int  # Where seats know the same, one of them.
    among_several: bool
    most_positions: int
    most_actions: int
    most_links: int  # arcs or endings
    places: HashTable  # of the positions
    label_places: HashTable
    positions: Array[Position]
    actions: Array[Action]
    arcs: Array[Arc]
    endings: Array[Ending]
    labels: Array[int]
    story: Array[int]  # the numbers of events
    spare: Array[int]  # room for the driver's own use

    verdict: Verdict
    line: int  # of a false fact
    position_count: int
    action_count: int
    link_count: int
    story_count: int

    def label_number(self, label: int) -> int:
        if (number := self.label_places.get(label)) == NONE:
            self.label_places.put(label, number := self.label_places.count)
            self.labels[number] = label
        return number

    def tell(self, event: int) -> None:
        """One more event on the way to the newest position."""
        if self.position_count <= MOST_TOLD and self.story_count < MOST_STORY:
            self.story[self.story_count] = event
            self.story_count += 1
        self.positions[self.position_count - 1].end_told = self.story_count

    def add(self, seat: int, world: int, parent: int) -> Position:
        position, source = self.positions[self.position_count], self.graph.worlds[world]
        self.position_count += 1
        position.seat, position.world, position.parent = seat, world, parent
        position.limit, position.advised = source.limit, source.advised
        position.first_told = position.end_told = self.story_count
        return position

    def also_has(self, position: Position, world: World) -> None:
        """The seat cannot tell this world from the position's first."""
        first = self.graph.worlds[position.world]
        if world.advised != first.advised:
            position.advised = MIXED_ADVICE
        if world.facts_key != first.facts_key:
            self.verdict = Verdict.FALSE_FACT
            self.line = self.graph.facts[max(world.last_fact, first.last_fact)].line
