"""OpenSpiel's games, kept in step with ours. Moves go by the names of our options."""

import pyspiel

from cardlab.sims.engine.witness import option_in_words


def short(card):
    """10h is TH."""
    return card.replace("10", "T").upper()


class Mirror:
    """`ours` is a game from `cardlab.start`, at its first choice."""

    def __init__(self, ours, **parameters):
        self.ours, self.state = ours, pyspiel.load_game(self.NAME, parameters).new_initial_state()
        *self.hands, self.stock = [*(group.split() for group in ours.deal.split("/")), []][
            : self.SEATS + 1
        ]
        self.deal()

    def actions(self, state=None):
        """By the last word of their names."""
        state = state or self.state
        player = state.current_player()
        return {
            state.action_to_string(player, a).split()[-1].upper(): a for a in state.legal_actions()
        }

    def name(self, option):
        return short(option)

    def take(self, *options):
        for option in options:
            self.state.apply_action(self.actions()[self.name(option)])

    def options(self):
        return {option_in_words(option) for option in self.ours.options}

    def check(self):
        assert self.state.current_player() == self.ours.seat
        assert set(self.actions()) == set(map(self.name, self.options()))

    def apply(self, option):
        """In both games."""
        self.ours.apply(option)
        self.take(option_in_words(option))

    def option_for(self, action):
        name = next(name for name, own in self.actions().items() if own == action)
        return next(option for option in self.options() if self.name(option) == name)

    def check_scores(self):
        assert self.state.is_terminal() and self.state.returns() == self.ours.scores


class Hearts(Mirror):
    NAME, SEATS = "hearts", 4

    def deal(self):
        self.take("left", *(card for cards in zip(*self.hands, strict=True) for card in cards))


class Euchre(Mirror):
    NAME, SEATS = "euchre", 4

    def name(self, option):
        return short(option)[::-1] if len(option) <= 3 else option.split()[-1].upper()

    def deal(self):
        self.state.apply_action(3)  # The dealer gets the first card.
        from_the_dealer = zip(self.hands[3], *self.hands[:3], strict=True)
        self.take(*(card for cards in from_the_dealer for card in cards), self.stock[0])

    def check_scores(self):
        first = self.ours.scores[0] + self.ours.scores[2]
        assert self.state.is_terminal() and self.state.returns() == [first, -first] * 2


class GinRummy(Mirror):
    """There, one knocks and then discards, and lays one's melds move by move."""

    NAME, SEATS, KNOCK = "gin_rummy", 2, 55

    def deal(self):
        self.must_knock = False  # There, to take the last discard is to knock.
        self.discard = None  # while we have yet to say whether we knock
        self.take(*self.hands[0], *self.hands[1], self.stock.pop(0))

    def may_knock_with(self, card):
        if self.KNOCK not in self.state.legal_actions():
            return self.must_knock
        return self.name(card) in self.actions(self.state.child(self.KNOCK))

    def check(self):
        if not self.discard:
            theirs = {
                "UPCARD" if name == "KNOCK" and "pass" in self.options() else name
                for name in self.actions()
            }
            assert self.state.current_player() == self.ours.seat
            assert theirs - {"KNOCK"} == set(map(self.name, self.options()))

    def apply(self, option):
        self.ours.apply(option)
        option = option_in_words(option)
        if self.discard:
            self.take(
                *(["knock"] if option == "knock" and not self.must_knock else []), self.discard
            )
            self.discard = None
        elif len(option) <= 3 and self.may_knock_with(option):
            assert "knock" in self.options()
            self.discard = option
        else:
            if "knock" in self.options():
                self.on_a_refused_knock()
            self.must_knock = option == "upcard" and "UPCARD" not in self.actions()
            self.take("knock" if self.must_knock else option)
        if self.state.is_chance_node():
            self.take(self.stock.pop(0))

    def on_a_refused_knock(self):
        raise AssertionError("only we allow this knock")

    def endings(self, state, knocker):
        """For each way in which the knocker can lay, the first seat's result after the best reply."""
        if state.is_terminal():
            return {state.returns()[0]}
        found = set().union(*(self.endings(state.child(a), knocker) for a in state.legal_actions()))
        return found if state.current_player() == knocker else {(max if knocker else min)(found)}

    def check_scores(self):
        assert self.ours.scores[0] in self.endings(self.state, self.state.current_player())


class Cribbage(Mirror):
    """There, a seat that cannot play says so, and a game goes on to the end of its count."""

    NAME, SEATS = "cribbage", 2

    def actions(self, state=None):
        names = {
            a: self.state.action_to_string(self.state.current_player(), a)
            for a in self.state.legal_actions()
        }
        return {" ".join(sorted(name.split()[1:])): action for action, name in names.items()}

    def name(self, option):
        return " ".join(sorted(short(option).split()))

    def deal(self):
        later = self.ours.copy()
        later.apply(later.options[0])
        for game in (self.ours, later):
            self.take(*{repr(card) for pair in game.options for card in pair})

    def apply(self, option):
        super().apply(option)
        while "" in self.actions():
            self.take("")
        if self.state.is_chance_node() and not self.ours.is_over:
            if isinstance(option, tuple):
                self.take(
                    next(p.cards[0] for p in self.ours.observation.piles if p.name == "turned")
                )
            else:
                self.check_scores()
                self.deal()

    def check_scores(self):
        """After each deal. In the last, we stop counting at the target, and they do not."""
        if not self.ours.is_over:
            assert self.state.returns() == self.ours.scores
            return
        while not self.state.is_terminal():
            self.state.apply_action(self.state.legal_actions()[0])
        winner = self.ours.scores.index(max(self.ours.scores))
        assert (
            min(self.ours.scores) < 121 <= self.ours.scores[winner] <= self.state.returns()[winner]
        )


class GoFish(Mirror):
    NAME, SEATS = "go_fish", 2

    def name(self, option):
        *seat, rank = option.split()
        return "".join(seat) + chr(ord("A") + int(rank) - 1)

    def deal(self):
        self.take(*self.hands[0], *self.hands[1])

    def apply(self, option):
        super().apply(option)
        while self.state.is_chance_node():
            self.take(self.stock.pop(0))

    def check_scores(self):
        first, second = self.ours.scores
        assert self.state.is_terminal() and self.state.returns()[0] == (1 if first > second else -1)


class Goofspiel(Mirror):
    """There, the seats bid at once, and the last round plays itself."""

    NAME, SEATS = "goofspiel", 0

    def deal(self):
        self.bids = []
        self.turn_a_prize()

    def turn_a_prize(self):
        if self.state.is_chance_node():
            rank = self.stock.pop(0)[:-1]
            self.state.apply_action("A23456789TJQK".index(short(rank)))

    def check(self):
        if not self.state.is_terminal():
            assert [a + 1 for a in self.state.legal_actions(self.ours.seat)] == self.ours.options

    def apply(self, option):
        self.ours.apply(option)
        self.bids.append(option - 1)
        if len(self.bids) == 2 and not self.state.is_terminal():
            self.state.apply_actions(self.bids)
            self.deal()
