"""The graph of all a game's states, breadth first. This is a driver.

Two states are one world if they have one key, and the same facts are waiting to be told. Points that
only add are no part of a state: each transition has those that it brings.
"""

from cardlab.sims.compiler.hash_table import ABSENT
from cardlab.sims.compiler.records import move_words
from cardlab.sims.compiler.stack_maps import StateKeys
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.events import Event, EventKind
from cardlab.sims.engine.keyed import PositionKeys
from cardlab.sims.engine.link import Driver
from cardlab.sims.engine.port import CHANCE, Logging
from cardlab.sims.engine.state import Link, State
from cardlab.sims.engine.streams import blend
from cardlab.sims.kit.dealer import NO_ADVICE
from cardlab.sims.kit.pile import ALL_SEATS, MAX_SEATS
from cardlab.sims.solvers.best.graph import END, NONE, Transition, Verdict, World, WorldGraph

ROUNDING = 1e-11  # of the largest result, within which two sums of points are the same


def _is_news(event: Event) -> bool:
    return event.seats != 0 and event.kind is not EventKind.OFFERED


class Explorer:
    """The copies of the worlds that wait to be expanded lie in the store, from `head` to `tail`."""

    def __init__(self, state: State, graph: WorldGraph) -> None:
        self.state, self.graph, self.keys = state, graph, PositionKeys(state)
        self.head = self.tail = self.teams = 0
        self.is_void = False

    def explore(self) -> None:
        """Until a whole walk has found nothing more that matters."""
        port, graph = self.state.port, self.graph
        self.state.set_up(True, Logging.EVERYTHING, ALL_SEATS)
        self.state.port.gives_facts, self.state.port.audits = True, False
        port.copies_apart, port.relevance.steps = graph.copies_apart, graph.counts_steps
        if self.state.link.wants_wins:
            port.relevance.lead, port.relevance.scores = True, self.state.seats > 2
        for seat in range(MAX_SEATS):
            port.rules[seat] = graph.rule
        self.is_void = True
        while self.is_void:
            self._begin()
            self._expand_all()

    def _begin(self) -> None:
        graph, relations = self.graph, self.graph.relations
        graph.places.clear()
        graph.news.clear()
        graph.world_count = graph.transition_count = 1
        graph.event_count = graph.fact_count = relations.endings = 0
        graph.verdict, self.is_void = Verdict.DONE, False
        self.head = self.tail = self.teams = 0
        start = graph.worlds[0]
        start.seat, start.count, start.last_fact, graph.transitions[0].chance = CHANCE, 1, NONE, 1.0
        self.state.start()
        self.keys.are_void()  # No key is older than this.
        self._arrive(0, graph.transitions[0])

    @property
    def _goes_on(self) -> bool:
        return self.graph.verdict is Verdict.DONE and not self.is_void

    def _expand_all(self) -> None:
        state, graph, source = self.state, self.graph, 1
        while source < graph.world_count and self._goes_on:
            world = graph.worlds[source]
            for pick in range(world.count):
                state.restore(self.head)
                state.apply(pick)
                self._arrive(source, graph.transitions[world.first + pick])
                if not self._goes_on:
                    return
            self._drop_head()
            source += 1

    def _drop_head(self) -> None:
        """Now and then the rest move to the front, since fresh memory is slow to get."""
        store = self.state.store
        self.head += self.state.size_of_copy(self.head)
        waiting = self.tail - self.head
        if self.head > min(2 * waiting, self.state.link.store_size - self.tail):
            move_words(store.address, store.starting_at(self.head).address, waiting)
            self.head, self.tail = 0, waiting

    @outlined
    def _arrive(self, source: int, transition: Transition) -> None:
        state, graph = self.state, self.graph
        self._watch_the_teams()
        if self.keys.are_void():
            self.is_void = True
            return
        transition.reward = self._standing(0) - graph.points[source * state.seats]
        transition.first_event = transition.end_event = 0
        if state.is_over:
            transition.target = END
            return self._note_ending()
        if not self._has_room():
            graph.verdict = Verdict.TOO_LARGE
            return
        self._note_news(transition)
        facts_key = self._facts_key(graph.worlds[source])
        key = blend(self.keys.key(), facts_key)
        if (target := graph.places.get(key)) == ABSENT:
            graph.places.put(key, target := graph.world_count)
            self._add_world(graph.worlds[source], facts_key)
        else:
            self._note_merge(target)
        transition.target = target

    def _has_room(self) -> bool:
        state, graph = self.state, self.graph
        return (
            graph.world_count < graph.most_worlds
            and graph.transition_count + state.count <= graph.most_transitions
            and graph.event_count + state.port.event_count <= graph.most_events
            and graph.fact_count + state.port.event_count <= graph.most_transitions
            and self.tail + state.copy_size <= state.link.store_size
        )

    def _add_world(self, source: World, facts_key: int) -> None:
        state, port, graph = self.state, self.state.port, self.graph
        world = graph.worlds[graph.world_count]
        world.seat, world.first, world.count = state.seat, graph.transition_count, state.count
        world.line, world.limit, world.facts_key = port.line, port.limit, facts_key
        world.advised, world.options_key, world.last_fact = NO_ADVICE, 0, source.last_fact
        for event in state.events():
            if event.kind is EventKind.OPTIONS:
                world.options_key = event.key
            elif event.kind is EventKind.PICKED:
                world.last_fact = NONE
            elif event.kind is EventKind.FACT:
                self._add_fact(world, event)
        if state.seat >= 0:
            world.advised = port.advised
            graph.deciders |= 1 << state.seat
        for pick in range(state.count):
            if state.seat >= 0:
                graph.option_keys[world.first + pick] = state.key(pick)
            chance = port.options[pick].probability if state.seat == CHANCE else 1.0
            graph.transitions[world.first + pick].chance = chance
        for seat in range(state.seats):
            graph.points[graph.world_count * state.seats + seat] = self._standing(seat)
        graph.world_count += 1
        graph.transition_count += state.count
        self.tail += state.save(self.tail, state.copy_size)

    # What is seen

    def _note_news(self, transition: Transition) -> None:
        """Equal runs of events are kept once."""
        state, graph, key, count = self.state, self.graph, 0, 0
        for event in state.events():
            if _is_news(event):
                key = blend(key, event.key_for(event.seats.bit_length() - 1, state.classes))
                count += 1
        if (first := graph.news.get(key)) == ABSENT:
            graph.news.put(key, first := graph.event_count)
            for event in state.events():
                if _is_news(event):
                    graph.events[graph.event_count].copy_from(event)
                    graph.event_count += 1
                    graph.audiences[event.seats] |= event.kind is not EventKind.OPTIONS
        transition.first_event, transition.end_event = first, first + count

    def _facts_key(self, source: World) -> int:
        key = source.facts_key
        for event in self.state.events():
            if event.kind is EventKind.PICKED:
                key = 0
            elif event.kind is EventKind.FACT:
                key = blend(key, event.fact_key(self.state.classes))
        return key

    def _add_fact(self, world: World, event: Event) -> None:
        atom = self.graph.facts[self.graph.fact_count]
        atom.previous, atom.line = world.last_fact, event.line
        atom.kind, atom.path, atom.value = event.atom, event.key, event.value
        world.last_fact = self.graph.fact_count
        self.graph.fact_count += 1

    # Results

    def _standing(self, seat: int) -> float:
        """What the seat has of its result so far."""
        return (
            self.state.result(seat) if self.state.is_over or not self.state.link.wants_wins else 0.0
        )

    def _watch_the_teams(self) -> None:
        """A team that forms after points were scored brings them together. So they are state."""
        port = self.state.port
        if not port.relevance.scores and any(port.scores[n] for n in range(self.state.seats)):
            if self.teams and self.teams != port.teams:
                port.relevance.scores = port.relevance.has_grown = True
            self.teams = port.teams

    def _relate(self, seat: int, own_change: float, first_seats_change: float) -> None:
        relations = self.graph.relations
        relations.largest = max(
            relations.largest, abs(self._standing(seat)), abs(self._standing(0))
        )
        if abs(own_change - first_seats_change) > ROUNDING * relations.largest:
            relations.not_partners |= 1 << seat
        if abs(own_change + first_seats_change) > ROUNDING * relations.largest:
            relations.not_rivals |= 1 << seat

    def _note_ending(self) -> None:
        relations, results = self.graph.relations, self.graph.relations.first_results
        if not relations.endings:
            for seat in range(self.state.seats):
                results[seat] = self._standing(seat)
        relations.endings += 1
        for seat in range(1, self.state.seats):
            self._relate(seat, self._standing(seat) - results[seat], self._standing(0) - results[0])

    def _note_merge(self, world: int) -> None:
        """Each ending from here on differs by as much from one that the walk has, or will have."""
        points = self.graph.points.starting_at(world * self.state.seats)
        for seat in range(1, self.state.seats):
            self._relate(seat, self._standing(seat) - points[seat], self._standing(0) - points[0])


def explore(link: Link, graph: WorldGraph) -> None:
    Explorer(State(link), graph).explore()


EXPLORING = Driver(explore, (Explorer, PositionKeys, StateKeys))
