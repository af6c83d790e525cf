"""Everything that a game's file needs. `docs/kit.md` is the reference."""

from cardlab.sims.decks.deck import Deck
from cardlab.sims.decks.face import Face
from cardlab.sims.engine.trial import Outcomes
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.options import Choice, Flag, PerSeat, Points, Real, Relation, Whole
from cardlab.sims.kit.outcomes import Amount, Count, Label, YesNo
from cardlab.sims.kit.pile import Pile
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Rules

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
