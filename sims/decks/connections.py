"""How the cards of a deck hang together under a relation. Every figure is an exact count."""

from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np

from cardlab.sims.decks.deck import Deck
from cardlab.sims.errors import BadInput, nearest

UNREACHABLE = -1


def distances(related: np.ndarray) -> np.ndarray:
    """The number of cards needed between two cards to chain them: 0 for related cards."""
    from scipy.sparse.csgraph import shortest_path

    steps = shortest_path(related, unweighted=True, directed=False)
    return np.where(np.isfinite(steps), steps - 1, UNREACHABLE).astype(int)


def bridges(related: np.ndarray) -> np.ndarray:
    """For each pair, the number of cards that are related to both."""
    weights = related.astype(np.float32)
    return (weights @ weights).astype(int)


def _counted(values: np.ndarray) -> dict[str, int]:
    counts = sorted(Counter(values.tolist()).items(), key=lambda item: (item[0] < 0, item[0]))
    return {"unreachable" if value < 0 else str(value): count for value, count in counts}


def describe(deck: Deck, relation: str) -> dict[str, Any]:
    related = deck.related(relation)
    apart, bridged = distances(related), bridges(related)
    upper = np.triu(np.ones_like(related), 1)
    pairs, of = int(related[upper].sum()), int(upper.sum())
    kinds = np.array([face.kind for face in deck.faces])
    names, index = np.unique(kinds, return_inverse=True)
    member = np.eye(len(names))[index]
    links = member.T @ related @ member
    by_kind = {}
    for kind in dict.fromkeys(kinds.tolist()):
        row, cards = links[names == kind][0], int((kinds == kind).sum())
        by_kind[kind] = {
            "cards": cards,
            "related": row.sum() / cards,
            "probability": row.sum() / cards / (len(deck) - 1),
            "related_by_kind": {str(k): n / cards for k, n in zip(names, row, strict=True) if n},
        }
    return {
        "pairs": pairs,
        "of": of,
        "probability": pairs / of,
        "fraction": str(Fraction(pairs, of)),
        "by_kind": by_kind,
        "distances": _counted(apart[upper]),
        "bridges": _counted(bridged[upper & ~related]),
    }


def find_card(deck: Deck, name: str, other_than: int = -1) -> int:
    """The card with this name, or the only face that has all these words: `king hearts`."""
    words = {w for w in name.casefold().replace("-", " ").replace(",", " ").split() if w != "of"}
    found = [i for i, face in enumerate(deck.faces) if face.name.casefold() == name.casefold()]
    found = found or [i for i, face in enumerate(deck.faces) if words and words <= face.words]
    names = dict.fromkeys(deck.faces[i].name for i in found)
    if len(names) != 1:
        problem = "could be several cards" if found else "is no card"
        known = names or (face.name for face in deck.faces)
        raise BadInput(f"'{name}' {problem} of deck={deck.name}. {nearest(name, known, 12)}")
    return next((i for i in found if i != other_than), found[0])


def chain(deck: Deck, relation: str, start: str, end: str) -> list[str] | None:
    """A shortest chain of related cards, both ends included; None where there is none."""
    from scipy.sparse.csgraph import breadth_first_order

    card = find_card(deck, start)
    goal = find_card(deck, end, other_than=card)
    towards = breadth_first_order(deck.related(relation), goal, directed=False)[1]
    path = [card]
    while card != goal:
        card = towards[card]
        if card < 0:
            return None
        path.append(card)
    return [deck.faces[i].name for i in path]
