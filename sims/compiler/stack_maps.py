"""The key of a suspended program's state: the same for two states only if they go on alike.

As for a garbage collector, stack maps say which saved words are still needed, and which of those
refer to containers and objects. The key covers all that they reach, and not where it lies.
`frontend/mapping.py` makes the maps. `StateKeys` runs compiled.
"""

from cardlab.sims.compiler.ir.nodes import BoxHeader
from cardlab.sims.compiler.records import Array, Record
from cardlab.sims.compiler.stdlib.primitives import outlined, shifted_right

LENGTH, DATA, EXTRA = (BoxHeader.FIELDS[name].offset for name in ("length", "data", "extra"))
KEY_BITS = 2**63 - 1


class MappedWord(Record):
    offset: int
    is_reference: bool


class WordMap(Record):
    """Of a function's saved registers, of the state, of an object, or of one item of a container."""

    words: Array[MappedWord]
    count: int
    width: int  # with the words that are not needed
    kind: int  # the same for shapes that differ only in where they were made
    is_box: bool
    has_extra: bool  # whether a container's `extra` matters
    is_innermost: bool


class StackMaps(Record):
    state: WordMap
    suspensions: Array[WordMap]
    shapes: Array[WordMap]


class StateKeys:
    def __init__(self, maps: StackMaps, frame: Array[int], first_top: int) -> None:
        """What lies below `first_top` never changes, and is known by its place."""
        self.maps, self.frame, self.first_top = maps, frame, first_top
        self.found: list[tuple[int, int]] = []  # containers and objects, with their shapes
        self.key = 0

    def _add(self, word: int) -> None:
        product = (self.key ^ word) * 0x3F58476D1CE4E5B9 + 1
        product = (product ^ shifted_right(product, 32)) * 0x1E3779B97F4A7C15
        self.key = product ^ shifted_right(product, 29)

    def _add_words(self, start: int, layout: WordMap) -> None:
        """A thing is numbered when it is first met. Until the end, that stands in for its shape."""
        frame, words = self.frame, layout.words
        for n in range(layout.count):
            word = frame[start + words[n].offset]
            if words[n].is_reference and word > self.first_top:
                if frame[word - 1] >= 0:
                    self.found.append((word, frame[word - 1]))
                    frame[word - 1] = -len(self.found)
                word = frame[word - 1]
            self._add(word)

    def _add_thing(self, address: int, shape: WordMap) -> None:
        self._add(shape.kind)
        if not shape.is_box:
            return self._add_words(address, shape)
        length, data = self.frame[address + LENGTH], self.frame[address + DATA]
        self._add(length)
        if shape.has_extra:
            self._add(self.frame[address + EXTRA])
        for n in range(length):
            self._add_words(data + n * shape.width, shape)

    @outlined
    def key_of(self, top: int, beside: int) -> int:
        """Of the program that is suspended with its frame full up to `top`, and of another key."""
        self.key = beside
        self.found.clear()
        self._add_words(self.first_top, self.maps.state)
        while True:
            self._add(number := self.frame[top - 1])
            saved = self.maps.suspensions[number]
            top -= 1 + saved.width
            self._add_words(top, saved)
            if saved.is_innermost:
                break
        for address, shape in self.found:  # It grows meanwhile.
            self._add_thing(address, self.maps.shapes[shape])
        for address, shape in self.found:
            self.frame[address - 1] = shape
        return self.key & KEY_BITS
