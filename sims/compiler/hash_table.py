"""The one hash table of code that runs compiled: open addressing, with linear probing."""

import numpy as np

from cardlab.sims.compiler.records import Array, Record, allocate, array_over
from cardlab.sims.compiler.stdlib.primitives import outlined

ABSENT = -1  # as a key it marks a vacant entry, and `get` gives it for a key that is missing
FIRST_SIZE = 64


class Entry(Record):
    key: int
    value: int


class HashTable(Record):
    """From keys that are hashes, and not negative, to numbers.

    Each time that it is half full, it moves on in its `room` to entries twice as many. So a table
    that stays small stays in the processor's cache, however much room it has.
    """

    room: Array[Entry]
    entries: Array[Entry]
    size: int  # a power of two
    count: int
    most: int  # keys

    def clear(self) -> None:
        self.entries, self.size, self.count = self.room, FIRST_SIZE, 0
        self._vacate()

    def _vacate(self) -> None:
        entries = self.entries
        for place in range(self.size):
            entries[place].key = ABSENT

    def entry_for(self, key: int) -> Entry:
        """The one that has the key, or else the vacant one where it belongs."""
        entries, mask = self.entries, self.size - 1
        place = key & mask
        while entries[place].key != key and entries[place].key != ABSENT:
            place = (place + 1) & mask
        return entries[place]

    def get(self, key: int) -> int:
        entry = self.entry_for(key)
        return entry.value if entry.key == key else ABSENT

    def put(self, key: int, value: int) -> None:
        entry = self.entry_for(key)
        entry.value = value
        if entry.key != key:
            self._fill(entry, key)

    def add(self, key: int) -> bool:
        """For a table that is a set. Whether the key is new."""
        entry = self.entry_for(key)
        if is_new := entry.key != key:
            self._fill(entry, key)
        return is_new

    def _fill(self, entry: Entry, key: int) -> None:
        if self.is_full:
            raise MemoryError
        entry.key = key
        self.count += 1
        if 2 * self.count > self.size:
            self._grow()

    @property
    def is_full(self) -> bool:
        return self.count == self.most

    @outlined
    def _grow(self) -> None:
        old, old_size = self.entries, self.size
        self.entries, self.size = old.starting_at(old_size), 2 * old_size
        self._vacate()
        for place in range(old_size):
            if old[place].key != ABSENT:
                entry = self.entry_for(old[place].key)
                entry.key, entry.value = old[place].key, old[place].value


def hash_table(most: int) -> HashTable:
    """An empty one for this many keys. Only the memory that it comes to use is touched."""
    table = allocate(HashTable, 1)[0]
    largest = max(FIRST_SIZE, 1 << (2 * most - 1).bit_length())
    table.room, table.most = allocate(Entry, 2 * largest), most
    table.clear()
    return table


def fixed_table(entries: np.ndarray) -> HashTable:
    """In Python, over these rows of a key and a value. It never grows, and may be half filled."""
    table = HashTable(entries=array_over(Entry, entries), size=len(entries), most=len(entries) // 2)
    table.count = int((entries[:, 0] != ABSENT).sum())
    return table


def entries_of(keys: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """The rows of a `fixed_table` of this size, which has these distinct keys."""
    entries, places = np.full((size, 2), ABSENT, np.int64), keys & (size - 1)
    while len(keys):
        vacant = np.flatnonzero(entries[places, 0] == ABSENT)
        first = vacant[np.unique(places[vacant], return_index=True)[1]]
        entries[places[first], 0], entries[places[first], 1] = keys[first], values[first]
        keys, values, places = (np.delete(a, first) for a in (keys, values, (places + 1) % size))
    return entries
