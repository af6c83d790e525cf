"""The kinds of player by name, and what follows from a cell's `bots`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

from cardlab.sims.agents.player import Player
from cardlab.sims.agents.strategies import Recipe
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.loading.bots import LEARNED, RANDOM, SEARCHERS, SEATS, Bot, Bots
from cardlab.sims.loading.cell import Cell

# Each name, with its module in this package and its class. `random` and the rules of thumb are
# played by the game itself.
PLAYERS = {
    "flat": "search.player:Searcher",
    "mcts": "search.player:Searcher",
    "peek": "search.player:Searcher",
    "learned": "learned.player:Learner",
    "learned_rules": "learned.player:Learner",
    "exploit": "learned.player:Learner",
    "solved": "solved:Solved",
    "perfect": "perfect:Perfect",
    "human": "human:Human",
}
RESERVED = (RANDOM, "flat", "mcts", "peek", "human")  # A rule of thumb may take any other name.


def kind_named(name: str) -> type[Player]:
    module, cls = PLAYERS[name].split(":")
    return getattr(import_module(f"{__package__}.{module}"), cls)


def all_kinds() -> tuple[type[Player], ...]:
    return tuple(dict.fromkeys(map(kind_named, PLAYERS)))


def kind_of(bot: Bot) -> type[Player] | None:
    return kind_named(bot.name) if bot.is_player else None


def kinds_among(bots: Bots) -> list[type[Player]]:
    """With those of the players' bases."""
    every = (one for bot in bots.seats for one in (bot, bot.base) if one)
    return list(dict.fromkeys(filter(None, map(kind_of, every))))


def recipe_of(cell: Cell, bot: Bot) -> Recipe | None:
    """That of the bot or of its base."""
    bot = replace(bot.quick, without="")
    kind = kind_of(bot)
    return kind.recipe(cell, bot) if kind else None


def recipes_of(cell: Cell) -> list[Recipe]:
    """All that a trial of the cell needs, each after those that it needs itself."""
    turns = [*cell.turns, *(cell.seating.baseline.turns if cell.seating.baseline else ())]
    seated = [(turn, bot) for turn in turns for bot in dict.fromkeys(turn.bots.seats[: turn.seats])]
    found = [recipe for turn, bot in seated if (recipe := recipe_of(turn, bot))]
    for recipe in list(found) if cell.counting.explained else ():
        found += kind_named(recipe.bot.name).explaining(recipe)
    return list(dict.fromkeys(one for recipe in found for one in (*recipe.needs, recipe)))


def fitted(cell: Cell, bots: Bots) -> Bots:
    """With the budgets that are left to the game."""

    def one(bot: Bot) -> Bot:
        bot = replace(bot, base=bot.base and one(bot.base))
        kind = kind_of(bot)
        return kind.fitted(cell, bot) if kind else bot

    found = {bot: one(bot) for bot in set(bots.seats)}
    return Bots(tuple(found[bot] for bot in bots.seats))


def read_bots(given: object, rules_of_thumb: Sequence[str] = ()) -> Bots:
    """By seat. The last one given fills the later seats."""
    words = list(given) if isinstance(given, list | tuple) else [given]
    if not 1 <= len(words) <= SEATS:
        raise BadInput(
            f"bots names {len(words)} players. Give from 1 to {SEATS}, as in 'bots=[mcts,random]'."
        )
    words += words[-1:] * (SEATS - len(words))
    return Bots(tuple(_read_bot(_as_typed(word), rules_of_thumb) for word in words))


def _as_typed(word: object) -> str:
    """YAML reads `mcts: 100` as a mapping."""
    if isinstance(word, dict) and word:
        return ":".join(map(str, next(iter(word.items()))))
    return str(word)


def _read_bot(text: str, rules_of_thumb: Sequence[str]) -> Bot:
    known = {name.casefold(): name for name in (*PLAYERS, *rules_of_thumb, *RESERVED)}
    first, _, without = text.partition("/-")
    first, *bases = re.split(r"(?<!\de)\+", first, maxsplit=1)
    name, colon, count = (part.strip() for part in first.casefold().partition(":"))
    if name not in known:
        raise BadInput(
            f"bots has '{text}', which is no player of this game. {nearest(name, known.values())}"
        )
    bot = Bot(known[name], is_rule=known[name] in rules_of_thumb and name not in RESERVED)
    kind = kind_of(bot) or Player
    budget = kind.BUDGETS.get(name)
    if (
        (colon and not budget)
        or (bases and not kind.TAKES_BASE)
        or (without and name not in kind.CAN_SHUN)
    ):
        numbered = ", ".join(name for one in all_kinds() for name in one.BUDGETS)
        raise BadInput(
            f"bots has '{text}', but only {numbered} take a number or a base, "
            f"and only a learned player can go without a pick. Write {name}."
        )
    if not budget:
        return bot
    number = budget.read(f"{name}:N", count) if colon else budget.default
    base = _read_bot(bases[0], rules_of_thumb) if bases else None
    if base and not (base.is_rule or (base.is_a(LEARNED) and name in SEARCHERS)):
        hint = nearest(bases[0], [*rules_of_thumb, LEARNED])
        raise BadInput(
            f"bots has '{text}', but a base is a rule of thumb, or for a search learned. {hint}"
        )
    return Bot(name, number or 0, base, without.strip())
