"""Everything that a game's file needs. `docs/kit.md` is the reference."""

from cardlab.sims.card import Card
from cardlab.sims.cell import Rules
from cardlab.sims.decks.deck import Deck
from cardlab.sims.decks.face import Face
from cardlab.sims.options import Choice, Flag, PerSeat, Points, Real, Relation, Whole
from cardlab.sims.outcomes import Amount, Count, Label, YesNo
from cardlab.sims.pile import Pile
from cardlab.sims.table import Table
from cardlab.sims.trial import Outcomes

__all__ = [
    "Amount",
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
