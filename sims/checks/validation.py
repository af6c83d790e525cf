"""A checked cell: all that can be checked of a game, its rules, deck and players before any work."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from cardlab.sims.agents.registry import fitted, kinds_among, read_bots
from cardlab.sims.checks.carrying import changes_its_module
from cardlab.sims.decks.build import as_seated, build_deck
from cardlab.sims.decks.deck import MAX_CARDS, Deck
from cardlab.sims.decks.face import JOKER
from cardlab.sims.decks.seated import SEATED, with_seats
from cardlab.sims.engine.dealers import PlainDealer
from cardlab.sims.engine.trial import failure_of, run_rules
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import Points, Relation, read_keys
from cardlab.sims.kit.outcomes import HUNDREDTHS
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.bots import SEATS, Bots
from cardlab.sims.loading.cell import Cell, Shape
from cardlab.sims.loading.game import load_game
from cardlab.sims.loading.guards import Overdue
from cardlab.sims.loading.lint import compared_words
from cardlab.sims.loading.source import Source

SEAT_PROBES, IDLE_PROBES = 30, 300  # more games, while some seat has not played


def make_cell(
    source: Source,
    options: Mapping[str, Any],
    deck: Mapping[str, Any],
    seed: int = 0,
    bots: object = "random",
    decks: Sequence[Mapping[str, Any]] = (),
) -> Cell:
    """A checked cell, or BadInput with the reason why this deck cannot carry this game."""
    game = load_game(source)
    values = read_keys("game", game.options, options)
    built = build_deck(_with_a_deck_for_each_seat(Cell(source, values, deck), decks))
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
    return with_bots(_with_its_shape(_probing(cell, Shape())), bots)


def _probing(cell: Cell, shape: Shape) -> Cell:
    changes = changes_its_module(replace(cell, shape=Shape(SEATS)))
    return replace(cell, shape=replace(shape, changes_its_module=changes))


def _with_a_deck_for_each_seat(cell: Cell, decks: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    """The deck's keys, with as many seats as some random games take a deck for."""
    game, keys = cell.game, cell.deck_keys
    calls = game.calls_on_table("deck") if "deck" in game.own_names else game.calls("deck")
    own = [call for call in calls if call.args or call.keywords]
    if decks and not own:
        raise BadInput(
            f"game={game.name} never calls table.deck(seat), so `decks` has no use. Write deck=FILE."
        )
    if keys.get("type") == SEATED or not own:
        return keys
    keys = as_seated(keys, decks, len(own) < len(calls))
    largest = max(len(build_deck(one)) for one in filter(None, [*keys["decks"], keys["common"]]))
    room = with_seats(keys, max(1, min(SEATS, MAX_CARDS // largest - bool(keys["common"]))))
    tables = itertools.islice(
        _probes(_probing(replace(cell, deck_keys=room), Shape(SEATS))), SEAT_PROBES
    )
    seats = max(table._opened for table in tables).bit_length() - 1
    if len(decks) > seats > 0:
        raise BadInput(
            f"decks names {len(decks)} decks, and game={game.name} takes {seats}. "
            "To set each against each other, use `cardlab matchups`."
        )
    return with_seats(keys, max(seats, 1))


def with_bots(cell: Cell, given: object) -> Cell:
    name, bots = cell.game.name, read_bots(given, cell.shape.rules_of_thumb)
    if bots != Bots() and not cell.shape.chooses:
        raise BadInput(
            f"game={name} never calls table.choose, so bots={given} has nothing to decide. "
            "Leave `bots` out."
        )
    kinds = kinds_among(bots)
    if any(kind.NEEDS_SCORES for kind in kinds) and not cell.shape.scores:
        raise BadInput(
            f"game={name} has choices but no scores, so a computer player has no aim. "
            "Call table.score(seat, points) for what each seat wants."
        )
    for kind in kinds:
        cell = kind.checked(cell)
    return cell.with_seating(bots=fitted(cell, bots))


def _with_its_shape(cell: Cell) -> Cell:
    """Its seats, its rules of thumb and how finely it scores, from its text and some random games."""
    game, players = cell.game, cell.options.get("players")
    choices, scores = game.choices, bool(game.surely_calls("score"))
    if not any(
        re.search(r"\.(score|choose|choose_some)\b", text) for text in game.source.texts().values()
    ):
        return cell
    rules = dict.fromkeys(game.rules_named)
    stated = min(players, SEATS) if type(players) is int else 0
    chooses, active, fine, teamings = bool(choices), 0, False, set[tuple[int, ...]]()
    for count, table in enumerate(_probes(_probing(cell, Shape(SEATS))), 1):
        active, rules = active | table._active, rules | table._transcript.rules_of_thumb
        chooses, scores = (
            chooses or table._transcript.decisions > 0,
            scores or table._transcript.scored,
        )
        fine |= any(
            abs(HUNDREDTHS * score - round(HUNDREDTHS * score)) > 1e-6
            for score in table._scores
            if math.isfinite(score)
        )
        teamings.add(tuple(map(table._team_of, range(SEATS))))
        seats = max(stated, active.bit_length(), 1)
        is_plain = stated and active and not game.calls("team")
        if active in (0, 2**seats - 1) and count >= (2 if is_plain else SEAT_PROBES):
            break
    if not (chooses or scores):
        return cell
    seats = max(stated, active.bit_length(), 1)
    idle = (2**seats - 1) & ~active if scores and active else 0
    has_teams = any(team.bit_count() > 1 for teaming in teamings for team in teaming)
    teams = _teams(teamings.pop(), seats) if has_teams and len(teamings) == 1 else ()
    shape = Shape(
        seats,
        chooses,
        scores,
        fine,
        tuple(rules),
        idle,
        cell.shape.changes_its_module,
        has_teams,
        teams,
    )
    return replace(cell, shape=shape).with_counting(scored=scores and game.reports_scores)


def _teams(teaming: Sequence[int], seats: int) -> tuple[tuple[int, ...], ...]:
    """`teaming` has each seat's team, as bits."""
    teams = dict.fromkeys(teaming[:seats])
    return tuple(tuple(seat for seat in range(seats) if team & (1 << seat)) for team in teams)


def _probes(cell: Cell) -> Iterator[Table]:
    """The tables of the first games, up to one that fails."""
    for trial in range(IDLE_PROBES):
        table = Table(cell, PlainDealer(cell, trial))
        try:
            run_rules(table)
        except Overdue as error:
            raise failure_of(cell, trial, error) from None
        except (Exception, SystemExit):  # the run will report it
            yield table
            return
        yield table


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
