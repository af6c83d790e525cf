"""What a learned player cannot see: variables that its seat knows, and that no fact tells it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum

from cardlab.sims.checks.sight import Twin
from cardlab.sims.compiler.frontend.lowering import NotCompiled
from cardlab.sims.compiler.stdlib.primitives import is_users_object
from cardlab.sims.engine.compiled import kernel
from cardlab.sims.engine.variables import users_variables
from cardlab.sims.engine.witness import in_words
from cardlab.sims.kit.card import Card
from cardlab.sims.kit.dealer import Options
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.determinism import users_place

GAMES, MOST_CHOICES, LONGEST_LIST, MOST_NAMED = 10, 60, 10, 10
TWINS, MOST_MOMENTS, DEEPEST = 12, 3000, 2
Place = tuple[str, int]


@dataclass(frozen=True)
class Moment:
    place: Place
    seat: int
    event: int
    values: dict[str, str]  # by the expression that gives each
    given: set[tuple[str, str]]  # what the seat knows anyway, each with its source


def _is_plain(value: object) -> bool:
    return isinstance(value, int | float | str | Enum | Card | None)


def _can_be_told(value: object, depth: int = DEEPEST) -> bool:
    if isinstance(value, list | tuple) and depth and len(value) <= LONGEST_LIST:
        return all(_can_be_told(part, depth - 1) for part in value)
    return _is_plain(value)


def _expressions(text: str, value: object, depth: int = 1) -> Iterator[tuple[str, object]]:
    if _is_plain(value):
        yield text, value
    elif isinstance(value, dict) and _can_be_told(parts := list(value.values())):
        yield f"tuple({text}.values())", parts
    elif _can_be_told(value):
        yield f"tuple({text})", value
    elif is_users_object(value) and depth:
        for name, part in getattr(value, "__dict__", {}).items():
            yield from _expressions(f"{text}.{name}", part, 0)


def _shown_by_piles(game: Twin, seat: int) -> Iterator[tuple[str, object]]:
    """By a pile's line, and then by the way in which a variable may repeat it."""
    for pile in game.piles:
        yield f"{pile._line} size", len(pile)
        if pile._seats >> seat & 1:
            yield from (
                (f"{pile._line} all", cards)
                for cards in (list(pile._cards), list(reversed(pile._cards)))
            )
            yield f"{pile._line} top", pile._cards[0] if pile else None
    for line in {pile._line for pile in game.piles}:
        yield f"{line} sizes", [len(pile) for pile in game.piles if pile._line == line]


def _moments(game: Twin) -> list[Moment]:
    found: list[Moment] = []

    def at_choice(table: Table, seat: int, options: Options) -> None:
        variables = users_variables(innermost=True).items()
        named = {t: v for n, one in variables for t, v in _expressions(n, one)}
        values, facts = {t: in_words(v) for t, v in named.items()}, list(game.facts.values())
        by_parts = (
            v for v in named.values() if isinstance(v, list | tuple) and all(p in facts for p in v)
        )
        told = (("told", thing) for thing in (seat, options, *facts, *by_parts))
        given = {
            (source, in_words(thing)) for source, thing in (*told, *_shown_by_piles(game, seat))
        }
        if len(options) > 1:
            found.append(Moment(users_place(), seat, len(game.events), values, given))

    game.at_choice = at_choice
    game.play()
    return found


def _is_given(text: str, moments: Sequence[Moment]) -> bool:
    """By one source, at all these moments."""
    sources = [{s for s, value in one.given if value == one.values[text]} for one in moments]
    return bool(set.intersection(*sources))


def _live(cell: Cell) -> dict[int, set[str]] | None:
    """By line, the variables that the rules may still read after the choice."""
    with suppress(NotCompiled):
        if not cell.plain:
            return kernel.program_for(cell, kernel.WATCHED).live
    return None


def _compared(game: Twin, ours: list[Moment], last: Moment) -> Iterator[tuple[Moment, Moment]]:
    """The seat's choices in a game and in a twin, for as long as it cannot tell the two apart."""
    twin = game.in_the_dark(last.seat, last.event)
    theirs = _moments(twin)
    views = zip(game.seen_by(last.seat), twin.seen_by(last.seat), strict=False)
    alike = next((a[0] for a, b in views if a[1] != b[1]), len(game.events))
    own = ([moment for moment in one if moment.seat == last.seat] for one in (ours, theirs))
    yield from (pair for pair in zip(*own, strict=False) if pair[0].event <= alike)


def missing_facts(cell: Cell) -> dict[Place, list[str]]:
    """For each choice, expressions for `table.facts`. One is known to the chooser if it stays the
    same in games that differ only in what the chooser has not seen. In doubt, it is left out."""
    cell, moments, work = cell.bare, list[Moment](), 0
    secrets, compared = set[str](), set[Place]()
    for trial in range(GAMES):
        moments += (ours := _moments(game := Twin(cell, trial, MOST_CHOICES)))
        lasts = [*ours[:1], *game.luck.sample(ours, min(len(ours), 3))]
        for last in lasts * (TWINS if work < MOST_MOMENTS else 1):
            work += len(ours)
            for one, other in _compared(game, ours, last):
                compared.add(one.place)
                secrets |= {
                    text for text, v in one.values.items() if other.values.get(text, v) != v
                }
    live, found = _live(cell), dict[Place, list[str]]()
    for place in dict.fromkeys(moment.place for moment in moments):
        here = [moment for moment in moments if moment.place == place]
        wanted = [
            text
            for text in here[0].values
            if all(text in moment.values for moment in here)
            and place in compared
            and text not in secrets
            and len({moment.values[text] for moment in here}) > 1
            and not _is_given(text, here)
            and (live is None or _variable(text) in live.get(place[1], ()))
        ]
        found |= {place: wanted[:MOST_NAMED]} if wanted else {}
    return found


def _variable(text: str) -> str:
    return text.removeprefix("tuple(").partition(".")[0].rstrip(")")


def suggestions(cell: Cell) -> Iterator[str]:
    for (file, line), texts in missing_facts(cell).items():
        bare = (t.removeprefix("tuple(").removesuffix(".values())").rstrip(")") for t in texts)
        pairs = (f"{name.replace('.', '_')}={t}" for name, t in zip(bare, texts, strict=True))
        yield (
            f"{cell.source.place(line, file)}\nA learned player cannot see these variables, which "
            f"its seat knows. To tell it, put this before the choice:\n"
            f"    table.facts({', '.join(pairs)})"
        )
