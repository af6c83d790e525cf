"""Which decks of categories and options have a good size, and how connected are they?

The bands and the limits on categories are those of Palmer and Denelsbeck (Bridges 2024). Pairs
are counted by formula, so a design may be far larger than any deck that can be played.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cardlab import Answer, BadInput, Finding, Plot, Sheet, Study
from cardlab.pipeline.reports import charts
from cardlab.pipeline.reports.style import COLOURS, MARKERS
from cardlab.sims.decks.build import size_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BANDS = {"too small": 0, "small": 21, "ideal": 42, "large": 66, "too large": 84}
SHADES = ("#f0f0f0", "#a6cee3", "#08519c", "#fdd49e", "#bdbdbd")
PLAYABLE = range(3, 6)  # fewer categories are dull, and more are unwieldy
CHOSEN = (3, 3, 4)
MOST_PANELS = 12


class Design(NamedTuple):
    categories: int
    options: int
    copies: int
    size: int

    @staticmethod
    def of(keys: Mapping[str, Any]) -> Design:
        return Design(keys["categories"], keys["options"], keys["copies"], size_of(keys))

    def __str__(self) -> str:
        return str(self[:3])

    @property
    def band(self) -> str:
        return [name for name, least in BANDS.items() if self.size >= least][-1]

    @property
    def ideal(self) -> bool:
        return self.band == "ideal" and self.categories in PLAYABLE

    def connection(self, relation: str) -> float:
        c, n, k = self[:3]
        complete = n**c
        among_complete = complete * (complete - 1 - (n - 1) ** c) // 2
        among_single = c * n * math.comb(k, 2) if relation == "shares" else c * math.comb(n * k, 2)
        return (among_complete + complete * c * k + among_single) / max(math.comb(self.size, 2), 1)


def analyse(study: Study) -> Iterator[Answer | Finding | Plot | Sheet]:
    decks = [*study.decks, *(cell.point.cell.deck_keys for cell in study.cells if cell.point)]
    designs = list(dict.fromkeys(Design.of(keys) for keys in decks if keys["type"] == "attributes"))
    if not designs:
        raise BadInput("It needs a deck of categories and options, such as deck=new_deck.")
    ideal = sorted((d for d in designs if d.ideal), key=lambda d: -d.connection("shares"))
    yield Answer(answer(designs, ideal))
    yield from findings(designs, ideal)
    panels = len({design.copies for design in designs})
    size = (10, 0.9 + 2.7 * math.ceil(min(panels, MOST_PANELS) / 3))
    yield Plot(
        "sizes",
        "The number of cards in each design, shaded by its band.",
        partial(sizes, designs),
        size,
    )
    if ideal:
        caption = "How connected each ideal design is: (categories, options, copies), and its size."
        yield Plot("connection", caption, partial(connections, ideal), (8, 1.4 + 0.3 * len(ideal)))
    columns = ["categories", "options", "copies", "Complete cards", "distinct characteristics"]
    columns += ["size", "band", "ideal", "shares", "connects"]
    for name, caption, listed in (
        ("ideal", "The ideal designs", ideal),
        ("designs", "Every design", designs),
    ):
        rows = [
            [*d[:3], d.options**d.categories, d.categories * d.options, d.size, d.band, d.ideal]
            + [d.connection("shares"), d.connection("connects")]
            for d in listed
        ]
        yield Sheet(
            name, f"{caption}, with the exact chance that two cards are related.", columns, rows
        )


def answer(designs: list[Design], ideal: list[Design]) -> str:
    said = f"Of {len(designs):,} designs, {len(ideal)} have a size that Palmer and Denelsbeck call ideal."
    for place, design in enumerate(ideal, 1):
        if design[:3] == CHOSEN:
            said += (
                f" Their own {design.size}-card deck is number {place} of these by connection: "
                f"two of its cards share an option {design.connection('shares'):.0%} of the time."
            )
    return said


def findings(designs: list[Design], ideal: list[Design]) -> Iterator[Finding]:
    listed = "; ".join(f"{d} with {d.size} cards, {d.connection('shares'):.1%}" for d in ideal[:20])
    yield Finding(
        "Some designs are ideal: 42 to 65 cards, in three to five categories.",
        "holds" if ideal else "fails",
        f"{len(ideal)} of {len(designs)} are. As (categories, options, copies), "
        "with the chance that "
        f"two cards share an option: {listed or 'none'}.",
    )
    for chosen in (design for design in designs if design[:3] == CHOSEN):
        evidence = f"It has {chosen.size} cards, which is in the band '{chosen.band}'."
        yield Finding(
            f"The paper's design, {chosen}, is ideal.",
            "holds" if chosen.ideal else "fails",
            evidence,
        )
        if chosen.ideal:
            place = ideal.index(chosen) + 1
            evidence = (
                f"It is number {place} of {len(ideal)}, "
                f"at {chosen.connection('shares'):.1%}. They run "
                f"from {ideal[-1].connection('shares'):.1%} to {ideal[0].connection('shares'):.1%}."
            )
            claim = "It is the most connected of the ideal designs."
            yield Finding(claim, "holds" if place == 1 else "fails", evidence)


def sizes(designs: list[Design], figure: Figure) -> None:
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    found = {design[:3]: design for design in designs}
    categories, options, copies = (sorted({key[n] for key in found}) for n in range(3))
    for ax, k in zip(
        charts.panels(figure, len(copies[:MOST_PANELS]), sharey=True), copies, strict=False
    ):
        table = [[found.get((c, n, k)) for n in options] for c in categories]
        bands = np.array(
            [[list(BANDS).index(d.band) if d else np.nan for d in row] for row in table]
        )
        image = charts.heat_map(
            ax, list(map(str, options)), list(map(str, categories)), bands, limits=(0, 4)
        )
        image.set_cmap(ListedColormap(SHADES))
        for (row, column), _ in np.ndenumerate(bands if len(options) <= 8 else []):
            if design := table[row][column]:
                text = f"{design.size:,}" if design.size < 10**5 else f"{design.size:.0e}"
                charts.label_square(ax, row, column, text, dark=design.band == "ideal")
        ax.set_title(f"{k} {'copy' if k == 1 else 'copies'} of each characteristic")
    figure.supxlabel("options in a category", fontsize=10)
    figure.supylabel("categories", fontsize=10)
    names = [f"{name} (from {least})" if least else name for name, least in BANDS.items()]
    figure.legend(
        [Patch(fc=shade, ec="grey") for shade in SHADES], names, loc="outside upper center", ncols=5
    )


def connections(ideal: list[Design], figure: Figure) -> None:
    ax, names = figure.subplots(), [f"{design}: {design.size} cards" for design in ideal]
    for n, relation in enumerate(("shares", "connects")):
        ax.plot(
            [d.connection(relation) for d in ideal],
            names,
            MARKERS[n],
            color=COLOURS[n],
            label=relation,
        )
    ax.set(xlim=(0, 1), xlabel="exact chance that two cards are related")
    ax.invert_yaxis()
    figure.legend(title="relation", loc="outside right upper")
