"""The two kinds of error that reach a user, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class CardlabError(Exception):
    """An error whose message names the cause and the fix."""


class BadInput(CardlabError):
    """The request is wrong, and no work has started. Exit status 2."""


class Failure(CardlabError):
    """The request was sound, and could not be carried out. Exit status 1."""


class Mistake(Exception):
    """The rules asked for something that cannot be done with cards."""


class TrialFailed(Failure):
    """A game's rules went wrong in one trial."""

    def __init__(self, trial: int, reason: str) -> None:
        super().__init__(trial, reason)
        self.trial, self.reason = trial, reason
        self.notes: list[str] = []  # the moves before it went wrong, in a replay

    def __str__(self) -> str:
        return f"trial {self.trial}: {self.reason}"


class TrialOverdue(TrialFailed):
    """It ran for longer than any trial may."""


def nearest(given: object, known: Iterable[object], most: int = 24) -> str:
    """The end of a message about an unknown name: the closest known one, and the choices."""
    names = {str(name).casefold(): str(name) for name in known}
    if not names:
        return "There are none to choose from."
    close = get_close_matches(str(given).casefold(), names, n=1, cutoff=0.55)
    listed = ", ".join(list(names.values())[:most]) + (", ..." if len(names) > most else "")
    return (f"Did you mean '{names[close[0]]}'? " if close else "") + f"Choose from: {listed}."


def first_line(error: BaseException) -> str:
    """A library's error, cut down to something that fits in one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
