"""The two kinds of error that reach a user, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class CardlabError(Exception):
    """An error whose message names the cause and the fix."""


class BadInput(CardlabError):
    """The request is wrong, and no work has started. Exit status 2."""


class Unsolved(BadInput):
    """A game may have a best play, but the solver cannot reach it. `identity` is that of its cell."""

    def __init__(self, game: str, identity: str, why: str) -> None:
        super().__init__(game, identity, why)
        self.game, self.identity, self.why = game, identity, why

    def __str__(self) -> str:
        return (
            f"game={self.game} cannot be solved: {self.why}.\nTo shrink it, use fewer cards, lower "
            "limits or `draw_set`. For a strong player instead, use `cardlab learn`."
        )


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


class FalseFact(TrialFailed):
    """A fact that does not follow from what the chooser has seen."""

    WHY = (
        "a fact here depends on a card or a secret that the chooser has not seen. Leave it out, or "
        "show it first with table.show"
    )

    def __str__(self) -> str:
        return f"{super().__str__()}\n{self.WHY}"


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
