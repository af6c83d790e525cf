"""How earlier releases knew a cell, so that what they stored is still found and explained."""

import hashlib

from cardlab.sims.kit.outcomes import Amount
from cardlab.sims.loading.bots import PERFECT, SOLVED
from cardlab.sims.loading.cell import Cell, digest_of

# Format 1 knew a game by a hash of all the code of its release. These are the first release's.
FIRST_FINGERPRINTS = {
    "beggar_my_neighbour": "0cdae5c57e6f29192239d9856d7e6c37cf0d6278db9be96a169a72c4e913a333",
    "ride_the_bus": "612f41af7123cd5ad9c0a9e476135d5f3ca231b4f5a32270d5f60cc3c0b6e4ce",
    "shed": "01c470935aed2a02ac320b32b0f9ad4cffbcfdcc6272b5d9d06b925dbb3298f7",
    "triads": "70aca39537032bd2fa737380830899e621b6b006e520eb69e28a13e03890b00a",
    "war": "21209c334a4ee3b037ab5bb7e9900dd24910bc3e7415a3888f743750362199ce",
}


def corrections_in_format_3(cell: Cell) -> list[str]:
    """Those since format 2 that can change the cell's counts. Its identity hashed these very words."""
    game, is_users = cell.game, not cell.source.built_in
    plays_note = is_users and {"note", "print"} & game.own_names
    by_name = is_users and cell.shape.scores and not game.calls_on_table("score")
    found = {
        "scores are no longer rounded to hundredths": cell.shape.scores_finely,
        "in a tree of chance, copies of a card lie in the deck's order in a set": (
            cell.counting.orders_copies
        ),
        "a seat that never chooses or scores wins nothing": cell.shape.idle,
        "the kit's methods are known by their type, and not their name": plays_note or by_name,
    }
    return [text for text, applies in found.items() if applies]


def _names_of_cards(cell: Cell) -> list[tuple[str, str]]:
    return [(face.name.casefold(), face.kind.casefold()) for face in cell.deck.faces]


def identity_in_format_3(cell: Cell) -> str:
    deck, seating, counting, built_in = cell.deck, cell.seating, cell.counting, cell.source.built_in
    baseline = seating.baseline and identity_in_format_3(seating.baseline)
    return digest_of(
        [
            cell.stream_key,
            cell.options_as_released,
            _names_of_cards(cell),
            deck.rules,
            deck.default_relation,
            cell.game.version if built_in else cell.game.fingerprint,
            [] if built_in else [hashlib.sha256(data).hexdigest() for _, data in cell.source.files],
            [deck.content_digest, counting.way, counting.units, counting.statistics],
            [baseline, seating.guest and seating.guest.written],
            [cell.bots.written, cell.columns, 1, 4 if cell.searches else 0],
            *([cell.goal, 1] if any(cell.turns[0].bots.scripted) else []),
            *corrections_in_format_3(cell),
            *([cell.classes] if cell.classes else []),
        ]
    )


def counts_as_in_format_3(cell: Cell) -> bool:
    """Whether no correction since can have changed its games that finished.

    No built-in game gives a secret away by its lines, its scores or its dice.
    """
    played = [*cell.turns, *(cell.seating.baseline.turns if cell.seating.baseline else ())]
    if cell.counting.ratios or any(one.bots.has(SOLVED, PERFECT) for one in played):
        return False
    if cell.source.built_in:
        numbers = (value for one in played for value in one.options.values())
        return all(round(value, 2) == value for value in numbers if isinstance(value, float))
    rounded = any(type(kind) is Amount and kind.is_fine for kind in cell.game.outcomes.values())
    has_players = any(any(one.bots.scripted) for one in played)
    return not (rounded or has_players or cell.counting.way == "tree")


def former_identities(cell: Cell) -> list[str]:
    """Those under which earlier releases kept counts that still hold."""
    if not counts_as_in_format_3(cell):
        return []
    found, seating, deck = [identity_in_format_3(cell)], cell.seating, cell.deck
    fingerprint = FIRST_FINGERPRINTS.get(cell.game.name) if cell.source.built_in else None
    is_newer = seating.baseline or seating.guest or cell.counting.statistics
    if fingerprint and cell.game.version == 1 and cell.counting.way != "tree" and not is_newer:
        parts = [cell.stream_key, cell.options, _names_of_cards(cell), deck.rules]
        found.append(digest_of([*parts, deck.default_relation, fingerprint]))
    return found
