"""Rules in plain Python that can wait for a pick."""

from collections.abc import Callable
from contextlib import suppress

from greenlet import getcurrent, greenlet

from cardlab.sims.kit.transcript import Transcript, in_play
from cardlab.sims.loading.guards import own_clock


def wait(message: object = None) -> object:
    """From within the rules. It returns what they are resumed with."""
    return getcurrent().parent.switch(message)


class Coroutine:
    """The game's clock runs, and its `print` is a note, only while it is the one that runs."""

    def __init__(self, play: Callable[[], object]) -> None:
        self._rules = greenlet(lambda _: play())
        self._transcript: Transcript | None = None

    @property
    def is_over(self) -> bool:
        return bool(self._rules.dead)

    def resume(self, message: object = None) -> object:
        """Returns the message of the next `wait`, or else the result of `play`."""
        clock, outer = own_clock(), in_play.transcript
        clock.restart()
        self._rules.parent, clock.running, in_play.transcript = getcurrent(), True, self._transcript
        try:
            return self._rules.switch(message)
        finally:
            self._transcript, clock.running, in_play.transcript = in_play.transcript, False, outer

    def close(self) -> None:
        if self._rules:
            outer, self._rules.parent = in_play.transcript, getcurrent()
            with suppress(Exception):
                self._rules.throw()
            in_play.transcript = outer
