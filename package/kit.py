"""Everything that a game's file needs. `docs/kit.md` is the reference."""

from cardlab.sims.cell import Rules
from cardlab.sims.decks.deck import Deck
from cardlab.sims.decks.face import Face
from cardlab.sims.options import Choice, Flag, PerSeat, Points, Real, Relation, Whole
from cardlab.sims.outcomes import Count, Label, YesNo
from cardlab.sims.table import Card, Pile, Table
from cardlab.sims.trial import Outcomes

__all__ = [
    "Card",
    "Choice",
    "Count",
    "Deck",
    "Face",
    "Flag",
    "Label",
    "Outcomes",
    "PerSeat",
    "Pile",
    "Points",
    "Real",
    "Relation",
    "Rules",
    "Table",
    "Whole",
    "YesNo",
]
