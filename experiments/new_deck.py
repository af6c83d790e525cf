"""Do the published figures for the new deck agree with exact counts?

They are from Palmer and Denelsbeck, "The Mathematics and Design of a New Deck of Playing Cards",
Bridges 2024. The paper uses `connects` for its percentages and `shares` for its distances.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cardlab import Answer, BadInput, Finding, Plot, Sheet, Study
from cardlab.pipeline.reports.deck_pictures import deck_plots
from cardlab.pipeline.reports.style import COLOURS, MARKERS
from cardlab.sims.decks.build import build_deck
from cardlab.sims.decks.connections import bridges, distances
from cardlab.sims.decks.deck import Deck
from cardlab.sims.decks.face import CHARACTERISTIC, COMPLETE
from cardlab.sims.decks.relations import matrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ITSELF = "The paper seems to divide by the whole deck, the card itself included"


class Published(NamedTuple):
    """`claim` has {} where the figure goes. `reason` is a guess at why the two might differ."""

    claim: str
    published: int
    computed: float
    reason: str = ""

    @property
    def unit(self) -> str:
        return "%" if "{}%" in self.claim else ""

    @property
    def agrees(self) -> bool:
        """To the digits that the paper gives."""
        return (
            round(self.computed) == self.published if self.unit else self.computed == self.published
        )

    @property
    def exact(self) -> str:
        return f"{self.computed:.1f}%" if self.unit else f"{self.computed:.4g}"


def each(
    related: np.ndarray,
    cards: slice | np.ndarray = slice(None),
    others: slice | np.ndarray = slice(None),
) -> float:
    """How many of `others` one of `cards` is related to, on average."""
    return float(related[cards][:, others].sum(1).mean())


def ranked_figures(deck: Deck) -> Iterator[Published]:
    percent = 100 / (len(deck) - 1)
    for attribute, published in (("rank", 3), ("colour", 25), ("suit", 12)):
        same = matrix(deck.faces, {"same": attribute}, attribute)
        yield Published(
            f"A standard card matches {{}} others in {attribute}.", published, each(same)
        )
    by_colour, by_suit, sequence = map(deck.related, ("rank_or_colour", "rank_or_suit", "sequence"))
    twice = "Adding 3 and 25 counts twice the one card that has the same rank and the same colour."
    yield Published(
        "A standard card is related to {} others by rank or colour.", 28, each(by_colour), twice
    )
    yield Published(
        "Two standard cards relate by rank or colour with chance {}%.",
        53,
        each(by_colour) * percent,
    )
    yield Published(
        "Two standard cards relate by rank or suit with chance {}%.", 29, each(by_suit) * percent
    )
    middle = float(sequence.sum(1).max())
    yield Published("A card of middle rank has {} neighbours in sequence.", 8, middle)
    yield Published(
        "A middle rank's neighbours are {}% of the other cards.", 15, middle * percent, f"{ITSELF}."
    )
    yield Published(
        "Over all ranks, a standard card's neighbours are about {}% of the others.",
        14,
        each(sequence) * percent,
    )
    apart = distances(by_suit)
    yield Published("A standard card has {} cards at distance 0.", 15, each(apart == 0))
    itself = "Taking 15 from 52 leaves the card itself among the rest."
    yield Published("A standard card has {} cards at distance 1.", 37, each(apart == 1), itself)


def attribute_figures(deck: Deck) -> Iterator[Published]:
    percent = 100 / (len(deck) - 1)
    whole, single = (
        np.array([f.kind == kind for f in deck.faces]) for kind in (COMPLETE, CHARACTERISTIC)
    )
    shares, connects = deck.related("shares"), deck.related("connects")
    common = np.sum([matrix(deck.faces, {"same": name}, name) for name in deck.attributes], axis=0)
    down = f"{ITSELF}, and to round down."
    yield Published(
        "A Complete card shares with {} Complete cards.", 18, each(shares, whole, whole)
    )
    yield Published(
        "A Complete card shares two options with {} Complete cards.",
        6,
        each(common == 2, whole, whole),
    )
    yield Published(
        "A Complete card shares with {} Characteristic cards.", 12, each(shares, whole, single)
    )
    yield Published("In all, a Complete card connects with {} cards.", 30, each(connects, whole))
    yield Published(
        "A Complete card connects with {}% of the other cards.",
        47,
        each(connects, whole) * percent,
        down,
    )
    yield Published(
        "A Characteristic card connects with {} copies of itself.", 3, each(shares, single, single)
    )
    yield Published(
        "A Characteristic card connects with {} others of its category.",
        8,
        each(connects & ~shares, single),
    )
    yield Published(
        "A Characteristic card connects with {} Complete cards.", 9, each(shares, single, whole)
    )
    yield Published(
        "In all, a Characteristic card connects with {} cards.", 20, each(connects, single)
    )
    yield Published(
        "A Characteristic card connects with {}% of the other cards.",
        31,
        each(connects, single) * percent,
        down,
    )
    average = "The paper seems to average its two rounded figures, and to round down again."
    yield Published(
        "Any two cards of the new deck connect with chance {}%.",
        37,
        each(connects) * percent,
        average,
    )
    apart, through = distances(shares), bridges(shares)

    def over(values: np.ndarray, pairs: np.ndarray) -> float:
        return float(values[pairs].mean()) if pairs.any() else 0.0

    for kind, others, cards, ways in ((COMPLETE, whole, 8, 12), (CHARACTERISTIC, single, 24, 5)):
        near = np.outer(whole, others) & (apart == 1)
        yield Published(
            f"{{}} {kind} cards are at distance 1 from a Complete card.", cards, each(near, whole)
        )
        yield Published(
            f"A {kind} card at distance 1 from a Complete card is reached through any of {{}}.",
            ways,
            over(through, near),
        )
    across = np.outer(single, single) & ~connects & ~np.eye(len(deck), dtype=bool)
    yield Published(
        "Characteristic cards of two categories are at distance {}.", 1, over(apart, across)
    )
    yield Published(
        "Characteristic cards of two categories are joined through any of {} cards.",
        3,
        over(through, across),
    )
    within = connects & ~shares
    yield Published(
        "Different Characteristic cards of one category are at distance {}.", 2, over(apart, within)
    )


def analyse(study: Study) -> Iterator[Answer | Finding | Plot | Sheet]:
    decks = [build_deck(keys) for keys in study.decks]
    ranked = [deck for deck in decks if deck.keys["type"] == "ranked"][:1]
    new = [deck for deck in decks if deck.keys["type"] == "attributes" and deck.keys["copies"]][:1]
    if not ranked and not new:
        raise BadInput("It needs deck=standard,new_deck, or decks of their kinds, and no game.")
    figures = []
    for deck in ranked + new:
        as_published = deck.content_digest == build_deck({"type": deck.keys["type"]}).content_digest
        for figure in ranked_figures(deck) if deck in ranked else attribute_figures(deck):
            figures.append(
                figure if as_published else figure._replace(reason="This is not the paper's deck.")
            )
    agree = sum(figure.agrees for figure in figures)
    yield Answer(
        f"Of {len(figures)} figures in Palmer and Denelsbeck's paper (Bridges 2024), {agree} agree "
        f"with an exact count."
        + (f" The other {len(figures) - agree} come first below." if agree < len(figures) else "")
    )
    for figure in figures:
        evidence = f"Published: {figure.published}{figure.unit}. Exact count: {figure.exact}."
        if not figure.agrees:
            evidence += f" {figure.reason}"
        yield Finding(
            figure.claim.format(figure.published), "holds" if figure.agrees else "fails", evidence
        )
    shares = [figure for figure in figures if figure.unit]
    caption = "The paper's percentages beside the exact ones."
    yield Plot("percentages", caption, partial(percentages, shares), (9, 1.3 + 0.36 * len(shares)))
    yield from (plot for deck in new for plot in deck_plots(deck))
    rows = [
        [f.claim.format("…"), f.published, f.computed, f.agrees, "" if f.agrees else f.reason]
        for f in figures
    ]
    yield Sheet(
        "figures",
        "Published beside computed.",
        ["figure", "published", "exact", "agrees", "likely reason"],
        rows,
    )


def percentages(figures: list[Published], figure: Figure) -> None:
    ax, rows = figure.subplots(), range(len(figures))
    ax.plot(
        [f.published for f in figures],
        rows,
        MARKERS[0],
        color=COLOURS[0],
        markersize=9,
        fillstyle="none",
        label="published",
    )
    ax.plot([f.computed for f in figures], rows, MARKERS[1], color=COLOURS[1], label="exact")
    ax.set_yticks(rows, [f.claim.format(f.published) for f in figures])
    ax.set(xlim=(0, None), xlabel="per cent")
    ax.invert_yaxis()
    ax.legend()
