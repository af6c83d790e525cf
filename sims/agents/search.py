"""One real game with searching players: play it up to a decision, simulate, and play it again."""

from typing import Any

from cardlab.sims.agents.diary import Diary
from cardlab.sims.agents.record import (
    BLIND,
    FRESH,
    REVEALED,
    ROOM,
    UNSEEN,
    UNTOUCHED,
    WALK,
    Record,
)
from cardlab.sims.agents.tree import Tree
from cardlab.sims.agents.watched import IN_TREE, PLAYOUT, REAL, REPLAY, WatchedTable
from cardlab.sims.compiler.stdlib.primitives import apart, attempt, in_python, reserved
from cardlab.sims.engine.streams import blend
from cardlab.sims.engine.trial import new_outcomes, row_of
from cardlab.sims.errors import Mistake

FIRST_TRIES = 24  # redeals of each way, before the next way is tried
TRIES, STEPS = 8, 6  # redeals for a round of simulations, and else steps of the walk
STEPS_TO_FORGET = 8  # for each secret, when a walk must start from the true deal
COUNTERS = ("decisions", "without_world", "playouts", "cut_off")


class Stop(BaseException):
    """Ends one run of the rules. No `except Exception` of a game's can catch it."""


class Search:
    def __init__(self, cell: Any, play: Any, reported: Any) -> None:
        self.cell, self.play, self.reported = cell, play, reported
        self.record, self.tree, self.diary = Record(cell.deck.size), Tree(), Diary(cell.deck.size)
        self.script = reserved(ROOM)  # the picks of the seats that search or are human
        self.row, self.scores = reserved(ROOM), reserved(16)
        self.counters = [0] * len(COUNTERS)
        self.trial = self.waiting = self.width = self.first_move = 0
        self.way = self.tries = self.found = 0  # of finding worlds, with its redeals and its fits
        self.stopped = self.fits = self.plays_on = self.flat = self.options_differ = False
        if in_python():
            self.given: Any = ()
            self.audited = -1  # the event at which the real game pauses, whoever plays

    def begin(self, trial: int) -> None:
        self.trial = trial
        self.script.clear()
        self.diary.clear()
        for n in range(len(self.counters)):
            self.counters[n] = 0

    # What the table calls

    def stop(self) -> int:
        self.stopped = True
        raise Stop

    def cut_off(self) -> None:
        self.counters[3] += 1
        self.stop()

    def pause(self, seat: int, width: int, options_key: int) -> None:
        self.waiting, self.width, self.record.options_key = seat, width, options_key
        self.stop()

    def explore(self, table: WatchedTable, seat: int, count: int, options_key: int) -> int:
        """The move of a simulation, at the decision in hand or after it."""
        record, tree = self.record, self.tree
        if table._mode == REPLAY:
            self.fits = options_key == record.options_key
            self.options_differ |= not self.fits
            if not (self.fits and self.plays_on):
                self.stop()
            record.rewind(len(self.script), tree.visits[self.first_move])
            move = self.first_move
        else:
            first = -1
            if count > 1 and not tree.left >> seat & 1 and self.cell.bots.names[seat] != "random":
                first = tree.edges_of(
                    blend(blend(table._public, table._private[seat]), seat), count
                )
            move = tree.descend(seat, first, count, record) if first >= 0 else record.random(count)
        table._mode = PLAYOUT if self.flat or tree.left >> record.seat & 1 else IN_TREE
        return move

    # Running the rules

    @apart
    def run(self, mode: int, plays_on: bool) -> bool:
        """Whether the game came to its end."""

        def game() -> None:
            table, out = WatchedTable(self, mode), new_outcomes(self.cell, self.reported)

            def rules() -> None:
                self.play(table, self.cell.rules, out)

            ended = attempt(rules, Stop)
            self.scores.clear()
            self.scores.extend(table._scores)
            if mode == REAL:
                self.record.key = table._stream.key
                self.row.clear()
                if ended:
                    self.row.extend(row_of(table, out, self.reported))
            if not ended and not self.stopped:
                raise Mistake

        self.stopped, self.fits, self.plays_on = False, False, plays_on
        if mode == REAL:
            self.record.clear()
        if not attempt(game, Stop):
            raise Mistake
        return not self.stopped

    def real_game_ends(self) -> bool:
        """If not, it waits for a decision, and the record is that of the deciding seat."""
        for _ in range(2):
            if self.run(REAL, False):
                return True
            if self.waiting == self.record.seat:
                break
            self.record.seat = self.waiting
        self.record.counter = len(self.script) << 32
        self.record.begin_with_the_truth()
        return False

    def try_world(self, plays_on: bool) -> bool:
        """The world in hand is kept if it fits, and else taken back."""
        self.run(REPLAY, plays_on)
        if not self.fits:
            self.record.take_back()
            return False
        self.record.keep()
        if plays_on:
            self.counters[2] += 1
            self.tree.learn(self.scores)
            self.diary.simulated(self.first_move, self.waiting, self.scores)
        return True

    def walk(self, steps: int) -> bool:
        """Whether any step led to another world."""
        moved = False
        for _ in range(steps if self.record.secrets() else 0):
            if self.record.step():
                moved |= self.try_world(False)
        return moved

    def first_world(self) -> int:
        """Leave the true deal behind, and return the way of finding worlds that worked."""
        record = self.record
        hides_places = REVEALED in record.levels and UNSEEN in record.levels
        for way in range(BLIND if hides_places else FRESH, WALK):
            for _ in range(FIRST_TRIES):
                record.redeal(way)
                if self.try_world(False):
                    return way
        if not self.walk(STEPS_TO_FORGET * record.secrets() + FIRST_TRIES) and record.can_differ():
            self.counters[1] += 1
        return WALK

    def plays_in_a_new_world(self) -> bool:
        """If no fresh deal fits, it walks to another world, where the caller is to play."""
        record, done = self.record, False
        for _ in range(TRIES if self.way != WALK else 0):
            record.redeal(self.way)
            self.tries, done = self.tries + 1, self.try_world(True)
            if done:
                self.found += 1
                break
        if self.tries > 5 and (3 if self.way == BLIND else 8) * self.found < self.tries:
            if self.way == BLIND:
                record.adopt_world()
            self.way, self.tries, self.found = self.way + 1, 0, 0
        if not done:
            self.walk(STEPS)
            record.mix_up(UNTOUCHED, UNTOUCHED)
            record.guess_picks(record.unanswered)
        return done

    def decide(self) -> None:
        """Add the waiting seat's pick to the script."""
        record, bots, seat = self.record, self.cell.bots, self.waiting
        self.flat, peeks = bots.names[seat] == "flat", bots.names[seat] == "peek"
        self.tree.clear(bots.budgets[seat], self.width, record)
        self.diary.begin(self.width)
        self.counters[0] += 1
        self.way, self.tries, self.found = WALK if peeks else self.first_world(), 0, 0
        for _ in range(bots.budgets[seat]):
            # The options of one round meet the same world, so luck favours none of them.
            self.first_move = self.tree.set_out(seat, self.flat)
            if self.tree.turn == 1 and not peeks and self.plays_in_a_new_world():
                continue
            if not self.try_world(True) and not self.try_world(True):
                raise Mistake(
                    "the game does not replay to the same point. Keep no state outside `play`"
                )
        self.script.append(self.tree.best())
        self.diary.decided(self.script[-1])
