"""A deck for each seat. All their cards make one Deck, in which each has its range."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from cardlab.sims.decks.deck import Deck
from cardlab.sims.errors import BadInput, nearest

SEATED, DIALS = "seated", ("count", "fill", "numbers")


def with_seats(keys: Mapping[str, Any], seats: int) -> dict[str, Any]:
    """The last deck fills the later seats."""
    decks = list(keys["decks"])
    return {**keys, "decks": (decks + decks[-1:] * seats)[:seats]}


def _own_dials(
    dials: Mapping[str, object], deck: Deck, prefixes: list[str], used: set[str]
) -> dict[str, Any]:
    """Those that name a card of this deck: `Scout`, or for it alone `p1_Scout` or `red_Scout`."""
    found = {}
    for word, value in sorted(dials.items(), key=lambda pair: len(pair[0])):
        folded = word.casefold()
        bare = next((word[len(p) + 1 :] for p in prefixes if folded.startswith(f"{p}_")), word)
        if {bare.casefold(), bare.casefold().replace("_", " ")} & deck.uncut.words:
            found[bare] = value
            used.add(word)
    return found


def parts_of(
    keys: Mapping[str, Any], build: Callable[[Mapping[str, Any]], Deck]
) -> list[Deck | None]:
    """The common deck if there is one, and then each seat's."""
    parts, used = list[Deck | None](), set[str]()
    for seat, own in enumerate([keys["common"], *keys["decks"]]):
        if not own:
            parts.append(None)
            continue
        deck, changed = build(own), dict(own)
        prefixes = [f"p{seat}", deck.name.casefold()]
        for key in ("count", "fill"):
            if dials := _own_dials(keys.get(key, {}), deck, prefixes, used):
                changed[key] = {**own.get(key, {}), **dials}
        for column, values in keys.get("numbers", {}).items():
            if dials := _own_dials(values, deck, prefixes, used):
                changed["numbers"] = {**changed.get("numbers", {}), column: dials}
        parts.append(deck := build(changed))
        if deck.joker_probability != 1:
            raise BadInput("Where seats have decks of their own, deck.joker_probability must be 1.")
    named = [*keys.get("count", {}), *keys.get("fill", {})]
    named += [word for values in keys.get("numbers", {}).values() for word in values]
    for word in set(named) - used:
        names = dict.fromkeys(face.name for deck in parts if deck for face in deck.faces)
        raise BadInput(f"No seat's deck has the card '{word}'. {nearest(word, names)}")
    return parts


def joined(keys: Mapping[str, object], parts: list[Deck | None]) -> Deck:
    decks, ends = [deck for deck in parts if deck], [0]
    for deck in parts:
        ends.append(ends[-1] + len(deck or ()))
    rules = {name: rule for deck in reversed(decks) for name, rule in deck.rules.items()}
    faces = tuple(face for deck in decks for face in deck.faces)
    whole = Deck(keys, faces, rules, decks[0].default_relation, all(d.ordered for d in decks), 1.0)
    uncut = tuple(face for deck in decks for face in deck.uncut.faces)
    return replace(whole, ends=tuple(ends), before=replace(whole, faces=uncut))
