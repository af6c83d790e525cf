"""What a game reports about one trial."""

from dataclasses import dataclass

# How a trial ended. Every tally counts this column, so no game is dropped in silence.
STATUS = "_status"
STATUSES = ("finished", "endless", "capped")
FINISHED, ENDLESS, CAPPED = range(3)
UNDECIDED = -1  # from a kernel that hands the trial back; never counted
MAX_COUNT = 10**9


@dataclass(frozen=True)
class Count:
    """A whole number that starts at 0. `about` labels it on plots.

    An unfinished game has no counts, except those that are already known `at_deal`.
    """

    about: str = ""
    at_deal: bool = False


@dataclass(frozen=True)
class YesNo(Count):
    """True or False, counted as 1 or 0, so that its mean is a probability."""


class Label:
    """One of a few words. An unfinished game gets `endless` or `capped` instead."""

    at_deal = True  # every trial has one

    def __init__(self, *words: str, about: str = "") -> None:
        self.declared = tuple(word for word in dict.fromkeys(words) if word not in STATUSES[1:])
        if not self.declared or not all(isinstance(word, str) for word in words):
            raise TypeError('a Label lists its words: Label("won", "lost")')
        self.words = (*self.declared, *STATUSES[1:])
        self.about = about


Outcome = Count | Label
