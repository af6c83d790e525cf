"""Cards that are decided only when the rules look at them.

A shuffle makes a bag, and gives each place of the pile a new token. A bag's slots are its cards,
with alike ones side by side as a group. A token that is looked at takes a slot of its bag. Which
card of an earlier bag that slot is matters only if the rules compare the two, and is decided then.
"""

from typing import Any

from cardlab.sims.compiler.stdlib.primitives import outlined, reserved

ROOM = 200_000
# A token's state, unless it is its slot. To an undecided token that is HELD the rules may refer.
FREE, HELD, MARKED = -1, -2, -3
LAID_OUT = 1 << 30  # added to the slot of a token that is known, and that the rules never held


class Bags:
    """`walk.branch(n)` picks one of n branches, and `walk.weigh(a, b)` gives it the weight a/b."""

    def __init__(self, walk: Any, likeness: Any) -> None:
        self.walk, self.likeness = walk, likeness
        self.tokens, self.all_free = reserved(ROOM), [FREE] * len(likeness)
        self.first_token, self.first_group, self.undecided = (
            reserved(ROOM),
            reserved(ROOM),
            reserved(ROOM),
        )
        self.first_slot, self.sizes, self.left = reserved(ROOM), reserved(ROOM), reserved(ROOM)
        self.cards, self.parents, self.links = reserved(ROOM), reserved(ROOM), reserved(ROOM)
        self.deck_size = self.deck_groups = 0
        self.of_the_deck = reserved(ROOM)  # the groups of bag 0
        self.ranked = reserved(ROOM)  # slots of the deck, with their places among their copies
        self.groups = reserved(ROOM)  # those from which a set is being drawn

    def begin(self, size: int) -> None:
        """Bag 0 is the deck. Its slots are kept from leaf to leaf."""
        if size != self.deck_size:
            self._cut_back(0, 0)
            self._group([(card, -1) for card in range(size)])
            self.deck_size, self.deck_groups = size, len(self.sizes)
            self.of_the_deck.clear()
            self.of_the_deck.extend(range(self.deck_groups))
        self._cut_back(size, self.deck_groups)
        for part in (self.tokens, self.first_token, self.first_group, self.undecided, self.left):
            part.clear()
        self.ranked.clear()
        self.left.extend(self.sizes)
        self._open(0, size)

    def _cut_back(self, slots: int, groups: int) -> None:
        while len(self.cards) > slots:
            for part in (self.cards, self.parents, self.links):
                part.pop()
        while len(self.sizes) > groups:
            self.sizes.pop()
            self.first_slot.pop()

    def _group(self, members: list[tuple[int, int]]) -> None:
        members.sort(key=lambda member: self.likeness[member[0]])
        for n, (card, parent) in enumerate(members):
            if not n or self.likeness[card] != self.likeness[members[n - 1][0]]:
                self.first_slot.append(len(self.cards))
                self.sizes.append(0)
            self.sizes[-1] += 1
            self.cards.append(card)
            self.parents.append(parent)
            self.links.append(-1)

    def _open(self, first_group: int, size: int) -> None:
        self.first_token.append(len(self.tokens))
        self.first_group.append(first_group)
        self.undecided.append(size)
        self.tokens.extend(self.all_free)
        del self.tokens[len(self.tokens) - len(self.all_free) + size :]

    def bag_of(self, token: int) -> int:
        bag = len(self.first_token) - 1
        while self.first_token[bag] > token:
            bag -= 1
        return bag

    def groups_of(self, bag: int) -> range:
        last = bag + 1 == len(self.first_group)
        return range(self.first_group[bag], len(self.sizes) if last else self.first_group[bag + 1])

    def hold(self, token: int) -> None:
        state = self.tokens[token]
        if not 0 <= state < LAID_OUT:
            self.tokens[token] = HELD if state < 0 else state - LAID_OUT

    def lay_out(self, token: int, card: int) -> None:
        """For a deck that is not shuffled."""
        self.tokens[token] = self.cards.index(card) + LAID_OUT
        self.undecided[0] = 0

    def _take(self, token: int, bag: int, group: int) -> None:
        slot = self.first_slot[group] + self.sizes[group] - self.left[group]
        other = slot + self.walk.any_twin(self.left[group])
        self.cards[slot], self.cards[other] = self.cards[other], self.cards[slot]
        self.tokens[token] = slot
        self.left[group] -= 1
        self.undecided[bag] -= 1

    def slot(self, token: int) -> int:
        state = self.tokens[token]
        return self._decide(token) if state < 0 else state % LAID_OUT

    @outlined
    def _decide(self, token: int) -> int:
        bag = self.bag_of(token)
        groups = self.groups_of(bag)
        self.walk.offer(self.left, groups)
        skip, group = self.walk.branch(sum(self.left[g] > 0 for g in groups)), groups.start
        while skip or not self.left[group]:
            skip -= self.left[group] > 0
            group += 1
        self.walk.weigh(self.left[group], self.undecided[bag])
        self._take(token, bag, group)
        return self.tokens[token]

    def decide_as_set(self, tokens: list[int]) -> None:
        """Free tokens of one bag: which group comes next, and how many cards of it."""
        bag, walk = self.bag_of(tokens[0]), self.walk
        if not bag and self.undecided[0] == self.deck_groups == self.deck_size:
            return self._combination(tokens)
        groups = self.groups
        groups.clear()
        if self.undecided[bag] == self.deck_size and not bag:
            groups.extend(self.of_the_deck)
        else:
            groups.extend(group for group in self.groups_of(bag) if self.left[group])
        walk.begin_set(self.left, groups, len(tokens))
        total, start, done, last, behind = self.undecided[bag], 0, 0, len(groups), 0
        for n in range(len(tokens)):
            walk.weigh(n + 1, total - n)
        while done < len(tokens):
            needed = len(tokens) - done
            while (
                behind < needed
            ):  # the last group that can begin the rest, and the cards from it on
                last -= 1
                behind += self.left[groups[last]]
            while behind - self.left[groups[last]] >= needed:
                behind -= self.left[groups[last]]
                last += 1
            start += walk.branch(last - start + 1)
            group, have = groups[start], self.left[groups[start]]
            fewest = max(1, needed - (behind - have)) if start == last else 1
            count = fewest + walk.branch(min(have, needed) - fewest + 1)
            if start == last:
                behind, last = behind - have, last + 1
            for n in range(count):
                walk.weigh(have - n, n + 1)
                self._take(tokens[done + n], bag, group)
            start, done = start + 1, done + count
        walk.end_set()

    def _combination(self, tokens: list[int]) -> None:
        """The same from a whole deck of different cards, where a group is a slot."""
        walk, size, slot, needed = self.walk, self.deck_size, 0, len(tokens)
        walk.begin_set(self.left, self.of_the_deck, needed)
        for token in tokens:
            slot += walk.branch(size - needed - slot + 1)
            walk.weigh(needed, size - needed + 1)
            self.tokens[token], self.left[slot] = slot, 0
            slot, needed = slot + 1, needed - 1
        self.undecided[0] -= len(tokens)
        walk.end_set()

    def are_free(self, tokens: list[int]) -> bool:
        """Whether nothing tells them apart."""
        in_one_bag = len(self.first_token) == 1 or self.bag_of(min(tokens)) == self.bag_of(
            max(tokens)
        )
        return in_one_bag and all(self.tokens[token] == FREE for token in tokens)

    def are_alike(self, a: int, b: int) -> bool:
        x, y = self.tokens[a], self.tokens[b]
        if x >= LAID_OUT and y >= LAID_OUT:
            return (
                self.likeness[self.cards[x % LAID_OUT]] == self.likeness[self.cards[y % LAID_OUT]]
            )
        return x == y == FREE and self.bag_of(a) == self.bag_of(b)

    def reshuffle(self, tokens: list[int]) -> int:
        """A new bag of these cards. Returns its first token."""
        members = []
        for bag in range(len(self.first_token)):
            inside = [t for t in tokens if self.tokens[t] < 0 and self.bag_of(t) == bag]
            if inside and 2 * len(inside) < self.undecided[bag]:
                for token in inside:
                    self._decide(token)
            elif inside:  # with the others decided, the rest of the bag is known as a whole
                self._decide_others(bag, inside)
                for group in self.groups_of(bag):
                    end = self.first_slot[group] + self.sizes[group]
                    members += [(self.cards[s], s) for s in range(end - self.left[group], end)]
        members += [(self.cards[self.slot(t)], self.slot(t)) for t in tokens if self.tokens[t] >= 0]
        first = len(self.sizes)
        self._group(members)
        self.left.extend(self.sizes[first:])
        self._open(first, len(members))
        return self.first_token[-1]

    def _decide_others(self, bag: int, inside: list[int]) -> None:
        for token in inside:
            self.tokens[token] = MARKED
        token = self.first_token[bag]
        while self.undecided[bag] > len(inside):
            if self.tokens[token] in (FREE, HELD):
                self._decide(token)
            token += 1
        for token in inside:
            self.tokens[token] = HELD

    def are_one_card(self, a: int, b: int) -> bool:
        if a == b or self.bag_of(a) == self.bag_of(b):
            return a == b
        x, y = self.slot(a), self.slot(b)
        if self.likeness[self.cards[x]] != self.likeness[self.cards[y]]:
            return False
        return self._in_the_deck(x) == self._in_the_deck(y)

    def place_among_copies(self, token: int) -> int:
        """Which of its copies it is. That is decided only when they are put in order."""
        slot = self._in_the_deck(self.slot(token))
        for known, place in self.ranked:
            if known == slot:
                return place
        group = max(g for g in range(self.deck_groups) if self.first_slot[g] <= slot)
        first, size = self.first_slot[group], self.sizes[group]
        taken = [place for known, place in self.ranked if first <= known < first + size]
        free = [place for place in range(size) if place not in taken]
        self.ranked.append((slot, place := free[self.walk.branch(len(free))]))
        self.walk.weigh(1, len(free))
        return place

    def take_known(self, token: int, group: int) -> None:
        """For a card that is searched for: its place among the free tokens does not matter."""
        self._take(token, self.bag_of(token), group)

    def _in_the_deck(self, slot: int) -> int:
        while slot >= self.deck_size:
            if self.links[slot] < 0:
                group = len(self.sizes) - 1
                while self.first_slot[group] > slot:
                    group -= 1
                alike = range(self.first_slot[group], self.first_slot[group] + self.sizes[group])
                free = [s for s in alike if all(self.links[other] != s for other in alike)]
                self.links[slot] = free[self.walk.branch(len(free))]
                self.walk.weigh(1, len(free))
            slot = self.parents[self.links[slot]]
        return slot
