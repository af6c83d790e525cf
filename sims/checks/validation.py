"""Making a cell: all that can be checked of a game, its rules, deck and players before any work."""

from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from difflib import get_close_matches
from io import StringIO
from typing import Any

from cardlab.sims.decks.build import build_deck
from cardlab.sims.decks.deck import Deck
from cardlab.sims.decks.face import JOKER
from cardlab.sims.engine.trial import play_at
from cardlab.sims.errors import BadInput, TrialFailed, nearest
from cardlab.sims.kit.options import Points, Relation, read_keys
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.bots import SEATS, Bots, read_bots
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.game import load_game
from cardlab.sims.loading.lint import compared_words
from cardlab.sims.loading.source import Source

SEAT_PROBES = 30


def make_cell(
    source: Source,
    options: Mapping[str, Any],
    deck: Mapping[str, Any],
    seed: int = 0,
    bots: Any = "random",
) -> Cell:
    """A checked cell, or BadInput with the reason why this deck cannot carry this game."""
    game, built = load_game(source), build_deck(deck)
    values = read_keys("game", game.options, options)
    for name, option in game.options.items():
        if isinstance(option, Points):
            _check_points(name, values[name], option, built)
        elif isinstance(option, Relation) and option.default is None:
            relation = built.relation_name(values[name])
            values[name] = None if relation == built.default_relation else relation
    cell = Cell(source, values, built.keys, seed)
    try:
        reason = game.refuse and game.refuse(built, cell.rules)
        _ = reason or cell.symbols
    except Exception as error:
        raise BadInput(source.blame(error)) from None
    if reason:
        raise BadInput(f"game={game.name} cannot be played on deck={built.name}: {reason}")
    for fault, is_slip in unknown_words(cell):
        if is_slip:
            raise BadInput(fault)
    seats = _seats_of(cell) if game.scores or game.chooses else 0
    return with_bots(replace(cell, seats=seats, scored=game.scores and game.reports_scores), bots)


def with_bots(cell: Cell, given: Any) -> Cell:
    game, bots = cell.game, read_bots(given, cell.game.rules_of_thumb)
    if bots != Bots() and not game.chooses:
        raise BadInput(
            f"game={game.name} never calls table.choose, so bots={given} has nothing to decide. "
            "Leave `bots` out."
        )
    if bots.search and not game.scores:
        raise BadInput(
            f"game={game.name} has choices but no scores, so a searching player has no aim. "
            "Call table.score(seat, points) for what each seat wants."
        )
    return replace(cell, bots=bots)


def _seats_of(cell: Cell) -> int:
    """The seats that choose or score in some random games, and at least the rule `players`."""
    players = cell.options.get("players")
    found = min(players, SEATS) if type(players) is int else 0
    probe = replace(cell, seats=SEATS)
    for trial in range(2 if found else SEAT_PROBES):
        table = Table(probe, trial)
        try:
            with redirect_stdout(StringIO()):
                play_at(table, trial)
        except TrialFailed:  # the run will report it
            return max(found, table._seats_met, 1)
        found = max(found, table._seats_met)
    return max(found, 1)


def unknown_words(cell: Cell) -> Iterator[tuple[str, bool]]:
    """Each comparison with a word that no card has, and whether it looks like a slip."""
    deck = cell.deck
    for file, tree in cell.game.trees.items():
        for line, name, word in compared_words(tree):
            shown = dict.fromkeys(v for v in deck.uncut.columns.get(name, ()) if v is not None)
            numbers = name == "rank" or not all(isinstance(value, str) for value in shown)
            if shown and (numbers or word not in [*shown, JOKER]):
                folded = [str(value).casefold() for value in shown]
                slip = numbers or bool(get_close_matches(word.casefold(), folded, cutoff=0.8))
                fix = (
                    f'Its {name} is a number; or ask card.has("{word}").'
                    if numbers
                    else nearest(word, shown)
                )
                place = cell.source.place(line, file)
                yield f"{place}\nNo card of deck={deck.name} has the {name} '{word}'. {fix}", slip


def _check_points(name: str, points: Mapping[str, int], option: Points, deck: Deck) -> None:
    """A short deck may lack some of the default cards, but not all, and not the user's own."""
    default = option.read(name, option.default)
    missing = [word for word in points if word.casefold() not in deck.uncut.words]
    if len(missing) < len(points):
        missing = [word for word in missing if points[word] != default.get(word)]
    if missing:
        words = dict.fromkeys(
            v for face in deck.faces for v in (face.attributes.values() or [face.name])
        )
        fix = "Add deck.jokers=2." if missing == [JOKER.casefold()] else nearest(missing[0], words)
        raise BadInput(
            f"game.{name} names {', '.join(missing)}, which matches no card of deck={deck.name}. "
            f"{fix} For example: 'game.{name}={{{next(iter(words))}:2}}'"
        )
