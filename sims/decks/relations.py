"""Relations are data: a rule such as `{same: [rank, suit]}` becomes a matrix over the cards."""

from collections.abc import Mapping, Sequence

import numpy as np

from cardlab.sims.decks.face import Face
from cardlab.sims.errors import BadInput, nearest

RULES = ("same", "different", "adjacent", "pairs", "siblings", "any", "all")


def matrix(faces: Sequence[Face], rule: object, where: str) -> np.ndarray:
    related = _apply(faces, rule, where)
    np.fill_diagonal(related, False)
    return related


def _apply(faces: Sequence[Face], rule: object, where: str) -> np.ndarray:
    if not isinstance(rule, Mapping) or len(rule) != 1:
        raise BadInput(
            f"{where} is {rule}, and must be one rule, such as {{same: suit}}. "
            "Join several with {any: [...]} or {all: [...]}."
        )
    ((name, argument),) = rule.items()
    name = str(name).strip().casefold()
    items = argument if isinstance(argument, list) else [argument]
    if name not in RULES:
        raise BadInput(f"{where} has the unknown rule '{name}'. {nearest(name, RULES)}")
    if name in ("any", "all"):
        parts = [_apply(faces, item, where) for item in items]
    elif name == "pairs":
        parts = [_pair(faces, item, where) for item in items]
    else:
        parts = [_compare(faces, name, str(item).strip().casefold(), where) for item in items]
    if not parts:
        return np.zeros((len(faces), len(faces)), bool)
    return np.all(parts, axis=0) if name == "all" else np.any(parts, axis=0)


def _compare(faces: Sequence[Face], how: str, attribute: str, where: str) -> np.ndarray:
    known = dict.fromkeys(name for face in faces for name in face.attributes)
    if attribute not in known:
        raise BadInput(f"{where} names no attribute '{attribute}'. {nearest(attribute, known)}")
    shown = np.array([attribute in face.attributes for face in faces])
    values = [face.attributes.get(attribute, "").casefold() for face in faces]
    if how == "siblings":
        shown &= np.array([face.kind == "Characteristic" for face in faces])
        return np.outer(shown, shown)
    if how == "adjacent":
        shown &= np.array([not face.joker for face in faces])
        try:
            numbers = np.array(
                [
                    face.rank if attribute == "rank" and face.rank else float(value or 0)
                    for face, value in zip(faces, values, strict=True)
                ]
            )
        except ValueError:
            raise BadInput(
                f"{where}: 'adjacent' needs numbers, and '{attribute}' has words."
            ) from None
        return np.outer(shown, shown) & (abs(numbers[:, None] - numbers) == 1)
    holders: dict[str, list[int]] = {}
    for position, face in enumerate(faces):
        for value in face.values(attribute):
            holders.setdefault(value.casefold(), []).append(position)
    same = np.zeros((len(faces), len(faces)), bool)
    for positions in holders.values():
        same[np.ix_(positions, positions)] = True
    return np.outer(shown, shown) & (same == (how == "same"))


def _pair(faces: Sequence[Face], pair: object, where: str) -> np.ndarray:
    if not isinstance(pair, list) or len(pair) != 2:
        raise BadInput(f"{where}: write pairs as [[rock, paper], [paper, scissors]], not {pair}.")
    sides = []
    for word in pair:
        sides.append(np.array([str(word).strip().casefold() in face.words for face in faces]))
        if not sides[-1].any():
            known = sorted({w for face in faces for w in face.words if "=" not in w})
            raise BadInput(f"{where}: '{word}' matches no card. {nearest(word, known)}")
    return np.outer(sides[0], sides[1]) | np.outer(sides[1], sides[0])
