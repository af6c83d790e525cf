"""An option as inputs: what it is, how it stands to what the seat knows, and the facts about it."""

from cardlab.sims.agents.network.groups import likeness
from cardlab.sims.agents.network.inputs import Topic, name_of
from cardlab.sims.agents.network.memory import NO_PLACE, Memory, Note
from cardlab.sims.agents.network.model import (
    FIRST_NUMBER,
    FIRST_SUIT,
    NO_MEANING,
    means_card,
    means_suit,
)
from cardlab.sims.agents.network.state_features import (
    FEW_CARDS,
    LARGEST_HAND,
    MOST_GAPS,
    Hand,
    Named,
    StateFeatures,
    whole,
)
from cardlab.sims.compiler.stdlib.primitives import outlined
from cardlab.sims.engine.atoms import AtomKind, atom_key
from cardlab.sims.engine.port import OptionFact
from cardlab.sims.engine.streams import blend

NO_FACT = -1
MOST_RANGES = 16


class OptionFeatures:
    def __init__(self, known: StateFeatures) -> None:
        self.known, self.state, self.inputs = known, known.state, known.inputs
        # The facts of one option are a chain: its last, and for each the one before.
        self.last_fact: list[int] = []
        self.fact_before: list[int] = []
        self.least: list[Named] = []  # of each fact, among the options
        self.most: list[Named] = []

    @outlined
    def begin(self) -> None:
        """Before the options of one choice."""
        port = self.state.port
        self.last_fact.clear()
        self.fact_before.clear()
        self.least.clear()
        self.most.clear()
        self.last_fact.extend(NO_FACT for _ in range(port.count))
        for n in range(port.option_fact_count):
            fact = port.option_facts[n]
            self.fact_before.append(self.last_fact[fact.option])
            self.last_fact[fact.option] = n
            value, place = whole(fact.kind, fact.value), self._range_of(fact.path)
            if place < len(self.least):
                self.least[place] = Named(fact.path, min(value, self.least[place].value))
                self.most[place] = Named(fact.path, max(value, self.most[place].value))
            elif place < MOST_RANGES:
                self.least.append(Named(fact.path, value))
                self.most.append(Named(fact.path, value))

    def _range_of(self, path: int) -> int:
        for place, one in enumerate(self.least):
            if one.name == path:
                return place
        return len(self.least)

    def fact_of(self, option: int, path: int, otherwise: int) -> int:
        """The number that this fact gives for the option."""
        n = self.last_fact[option]
        while n != NO_FACT:
            fact = self.state.port.option_facts[n]
            if fact.path == path and fact.kind in (AtomKind.NUMBER, AtomKind.FRACTION):
                return whole(fact.kind, fact.value)
            n = self.fact_before[n]
        return otherwise

    def write_value(self, opponents: int) -> None:
        """The state's value is worked out like the score of one more option."""
        self.inputs.are_of_options = True
        self.inputs.add(name_of(Topic.VALUE, 0, opponents), 1.0)
        self.inputs.add(name_of(Topic.VALUE, self.known.line, -1), 1.0)

    @outlined
    def write(self, memory: Memory, option: int) -> int:
        """Returns its meaning, or that of its first part that has one."""
        port, inputs, line = self.state.port, self.inputs, self.known.line
        offer, found, cards = port.options[option], NO_MEANING, 0
        inputs.are_of_options = True
        inputs.add(name_of(Topic.OPTION, line, 0), 1.0)
        if inputs.model.trust and option == port.advised:
            inputs.add(name_of(Topic.ADVICE, line, 0), 1.0)
        first_word = 0  # such as "play" or "discard", which gives the other parts their sense
        for at in range(offer.first_atom, offer.end_atom):
            atom = port.atoms[at]
            name = name_of(Topic.ATTRIBUTE, atom.path + first_word, line)
            meaning = self._of_part(memory, name, atom.kind, atom.value)
            if offer.end_atom - offer.first_atom > 1:
                inputs.add(blend(name, atom.value if meaning == NO_MEANING else meaning), 0.7)
            if atom.kind is AtomKind.WORD and not first_word:
                first_word = atom.value
            cards += means_card(meaning)
            found = meaning if found == NO_MEANING else found
        if cards < 2:  # Sets of cards are too many to be known one by one.
            inputs.add(name_of(Topic.OPTION, offer.key, line), 0.7)
        n = self.last_fact[option]
        while n != NO_FACT:
            self._of_fact(port.option_facts[n])
            n = self.fact_before[n]
        return found

    def _of_part(self, memory: Memory, name: int, kind: AtomKind, value: int) -> int:
        meaning, classes = NO_MEANING, self.state.classes
        if kind is AtomKind.NUMBER:
            self._of_number(memory, name, value)
            return FIRST_NUMBER + max(-1000, min(value, 1 << 40))
        if kind is AtomKind.CARD:
            meaning = classes[value]
        elif kind is AtomKind.WORD:
            meaning = self.inputs.model.layout.meanings.get(atom_key(kind, 0, value, classes))
        if means_card(meaning):
            self._of_card(name, meaning)
        elif means_suit(meaning):
            for hand in self.known.hands:
                self.known.hold_against(hand, Named(name, meaning - FIRST_SUIT))
        return meaning

    def _of_fact(self, fact: OptionFact) -> None:
        """A number counts as it is, and by how far it is from the other options'."""
        inputs, name = self.inputs, name_of(Topic.FACT, fact.path, self.known.line)
        if fact.kind is not AtomKind.NUMBER and fact.kind is not AtomKind.FRACTION:
            return inputs.add(atom_key(fact.kind, name, fact.value, self.state.classes), 1.0)
        value, place = whole(fact.kind, fact.value), self._range_of(fact.path)
        inputs.add_number(name, value)
        if place < len(self.least) and self.most[place].value - self.least[place].value > 1:
            over, under = value - self.least[place].value, self.most[place].value - value
            inputs.add(name_of(Topic.GAP, name, 2 * (over == 0) + (under == 0)), 1.0)
            inputs.add(name_of(Topic.SUM, name, 0), inputs.squashed(over))

    def _of_number(self, memory: Memory, name: int, number: int) -> None:
        """It may be an amount, a seat, a rank, a suit, or a place in a list that the chooser knows."""
        inputs, known = self.inputs, self.known
        inputs.add_level(name, number)
        if 0 <= number < self.state.seats:
            known.of_seat(memory, name_of(Topic.LINK, known.line, 1), number)
        self._of_gaps(name, number)
        for said in known.said:
            sign = (number > said.value) - (number < said.value)
            inputs.add(name_of(Topic.RECENT, name + said.name, sign), 1.0)
        for hand in known.hands:
            if 0 <= number < hand.size <= FEW_CARDS:
                card = known.card_of(hand, number)
                which = known.traits(card).rank or ~card
                inputs.add(name_of(Topic.CONTENT, name + hand.name, which), 1.0)
            self._of_named_cards(name, hand, number)
        for notes in (memory.facts, memory.shown):
            for note in notes:
                if (
                    note.place != NO_PLACE
                    and note.kind is AtomKind.NUMBER
                    and known.sees(note.seats)
                ):
                    self._of_listed(name + known.path_of(note), note, number)

    def _of_named_cards(self, name: int, hand: Hand, number: int) -> None:
        """Those of the hand that have this rank, and those of the suit with this place."""
        known = self.known
        if not known.traits(known.card_of(hand, 0)).rank or hand.size > LARGEST_HAND:
            return
        for is_suit in (False, True):
            first, count = 0, 0
            for position in range(hand.size):
                card = known.traits(face := known.card_of(hand, position))
                if number == (card.suit if is_suit else card.rank):
                    first, count = first if count else face, count + 1
            if count:
                whose = name_of(Topic.COPIES, name + hand.name, is_suit)
                self.inputs.add(blend(whose, count), 0.7)
                known.hold_beside_public_cards(whose, first)

    def _of_gaps(self, name: int, number: int) -> None:
        own = self.known.own
        for n in range(min(len(own), MOST_GAPS)):
            gap = max(-8, min(number - own[n].value, 8))
            self.inputs.add(name_of(Topic.GAP, name + own[n].name, gap), 0.5)

    def _of_listed(self, name: int, note: Note, number: int) -> None:
        if note.place == number:
            self.inputs.add(name_of(Topic.SHOWN, name, max(-30, min(note.value, 30))), 1.0)
        if note.value == number:
            self.inputs.add(name_of(Topic.FACT, name, min(note.place, 1)), 1.0)

    def _of_card(self, name: int, face: int) -> None:
        inputs, known = self.inputs, self.known
        card = known.traits(face)
        for column in range(inputs.model.layout.columns):
            if amount := card.numbers[column]:
                inputs.add(name_of(Topic.SUM, name, column + 1), inputs.squashed(amount))
        known.groups.relate(name, face)
        for suit in known.suits:
            how = 8 * card.rank + likeness(card, known.traits(suit.value))
            inputs.add(name_of(Topic.ORDER, name + suit.name, how), 1.0)
        if not card.rank:
            return
        inputs.add_level(name, card.rank)
        for number in known.own:  # It may be a rank that is asked for.
            if number.value == card.rank:
                inputs.add(name_of(Topic.GAP, name + number.name, 0), 1.0)
        for single in known.singles:
            other = known.traits(single.value)
            order = (card.rank > other.rank) + (card.rank >= other.rank)
            how = ((likeness(card, other) * 3 + order) * 2 + card.is_lowest) * 2 + other.is_lowest
            inputs.add(name_of(Topic.RELATION, name + single.name, how), 1.0)
