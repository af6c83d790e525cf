"""From overrides and files to one tree of keys for each cell of the grid."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cardlab.pipeline.config import overrides as grammar
from cardlab.pipeline.config.compose import Files, Tree, beside, without_text
from cardlab.pipeline.config.designs import GRID, is_axis, sampled
from cardlab.pipeline.config.hydra_keys import notice_for
from cardlab.pipeline.config.overrides import GROUPS, MAX_CELLS, Setting, written
from cardlab.pipeline.config.settings import CELL, STUDY, group_of
from cardlab.sims.decks.build import LISTED, TYPES, default_keys
from cardlab.sims.decks.reading import with_cards
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.options import Points, Whole
from cardlab.sims.loading.game import game_source, load_game
from cardlab.sims.loading.source import Source

STRUCTURE = ("game", "deck", "cluster", "precision", "fits", "grid", "also", "sweep", "folder")
Block = list[list[Setting]]  # a grid: the settings of one inner list move together


class Additions(dict[str, Any]):
    """Entries for a mapping whose other entries are the game's defaults."""


def apply(tree: Tree, setting: Setting, value: object) -> None:
    *parents, last = setting.key.split(".", 2)
    node = tree
    for depth, name in enumerate(parents):
        inner = node.get(name)
        if inner is not None and not isinstance(inner, dict):
            raise BadInput(f"{setting.key} is not a key: {name} has no keys of its own.")
        node[name] = type(inner)(inner) if inner is not None else Additions() if depth else {}
        node = node[name]
    old = node.get(last)
    if not setting.values and len(parents) == 2 and parents[0] == "game":
        node[last] = 0  # a card's points: without an entry, the game's default would come back
    elif not setting.values:
        node.pop(last, None)
        node.pop(f"+{last}", None)
    elif setting.prefix == "+" and last == "fits":
        node["+fits"] = [*node.get("+fits", []), *(value if isinstance(value, list) else [value])]
    elif setting.prefix and isinstance(value, dict):
        node[last] = type(old)(old | value) if isinstance(old, dict) else Additions(value)
    else:
        node[last] = value
        node.pop(f"+{last}", None)


def each_experiment(overrides: Sequence[str], folders: Sequence[str | Path]) -> list[list[str]]:
    """The overrides once for each experiment that they name."""
    named = [text for text in overrides if text.lstrip("+").startswith("experiment=")]
    names = grammar.parse(named[-1], Files(folders).options).values if named else ()
    if len(names) < 2:
        return [list(overrides)]
    rest = [text for text in overrides if text not in named]
    return [[f"experiment={written(name)}", *rest] for name in dict.fromkeys(names)]


class Grid:
    """The trees of a launch, one a cell, before any is checked."""

    def __init__(
        self,
        overrides: Sequence[str],
        config_dirs: Sequence[str | Path] = (),
        searched: bool = False,
    ) -> None:
        """A grid that is `searched` may have intervals, and any number of cells."""
        self.files = files = Files(config_dirs)
        self.typed = typed = list(self._parsed(overrides))
        self.fixed = {s.key: self._only(s) for s in typed if s.key in ("experiment", "cluster")}
        self.base = files.compose(self.fixed)
        self.folder = Path(self.base.get("folder", ""))
        self._sources: dict[str, Source] = {}
        listed = self._read(self.base.get("sweep") or {}) + self._read(self.base.get("grid") or {})
        adding = [s for s in typed if s.prefix == "+"]
        kept = {s.key: s for s in listed} | {s.key: s for s in typed if s.prefix != "+"}
        self.settings = [*kept.values(), *adding]
        self._in_files = {s.key: s.values for s in listed}
        shared = [s for s in typed if s.key.partition(".")[0] not in ("game", "deck")]
        also = self.base.get("also") or []
        self.also = [
            [*shared, *self._further(g)] for g in (also if isinstance(also, list) else [also])
        ]
        for setting in itertools.chain(self.settings, *self.also):
            if setting.key.partition(".")[0] not in ("game", "deck", "precision", *CELL):
                self._only(setting)
        self.blocks = _in_step([self.settings, *self.also], self._value_of("together") or [])
        if not searched:
            self._sample()
            self._check_size()

    def _value_of(self, key: str) -> Any:
        """That of a key at the top of the config. If it is an axis, its first."""
        given = (s.values[0] for s in reversed(self.settings) if s.key == key and s.values)
        return next(given, self.base[key])

    def _sample(self) -> None:
        design, points, seed = (
            (STUDY | CELL)[key].read(key, self._value_of(key))
            for key in ("design", "points", "seed")
        )
        if design != GRID:
            self.blocks[0] = sampled(self.blocks[0], design, points, seed, self.takes_whole)
        elif self.sets("points"):
            raise BadInput("`points` is the size of a sample. Add design=sobol, latin or random.")

    def _check_size(self) -> None:
        for setting in (setting for block in self.blocks for step in block for setting in step):
            if any(isinstance(value, grammar.Interval) for value in setting.values):
                raise BadInput(
                    f"{setting.key}=interval(...) has no end of values. Give a step, "
                    "range(0,1,0.1), sample it with design=sobol, or search it with `cardlab tune`."
                )
        cells = sum(math.prod(len(s[0].values) or 1 for s in block) for block in self.blocks)
        if cells > MAX_CELLS:
            raise grammar.too_many_cells(cells)

    def takes_whole(self, key: str) -> bool:
        """Whether the key has only whole numbers for values."""
        group, name, *_ = [*key.split("."), ""]
        if group == "game":
            _, tree = next(self.expanded([[s] for s in self.settings if s.key == "game"]))
            option = load_game(self.game(tree)[0]).options.get(name)
        elif group == "deck":
            option = next((keys[name] for keys in TYPES.values() if name in keys), None)
        else:
            option = CELL.get(key)
        return isinstance(option, Whole | Points) or (group == "deck" and name in ("count", "fill"))

    def _parsed(self, overrides: Sequence[str]) -> Iterator[Setting]:
        for text in overrides:
            key, _, value = text.lstrip("+~").partition("=")
            if key.startswith(("hydra.", "hydra/")):
                self.files.notices[notice_for(key, value)] = None
            elif key.partition(".")[0] in ("grid", "also", "sweep", "folder", "defaults"):
                raise BadInput(f"{key} belongs in an experiment file. Here, write key=1,2,3.")
            else:
                yield grammar.parse(text, self.files.options)

    def _further(self, entry: object) -> list[Setting]:
        """An entry of `also` is a grid, and may hold one under `grid` as an experiment does."""
        if not isinstance(entry, Mapping):
            return self._read(entry)
        if "also" in entry:
            raise BadInput("An entry of `also` cannot hold another `also`. List them side by side.")
        own = {key: value for key, value in entry.items() if key != "grid"}
        found = self._read(own) + self._read(entry.get("grid") or {})
        for key in (s.key for s in found if s.key.partition(".")[0] in (*STUDY, "fits", "cluster")):
            raise BadInput(f"{key} is the same for a whole study. Move it out of `also`.")
        return found

    def _read(self, grid: object) -> list[Setting]:
        return [
            replace(setting, values=tuple(beside(self.folder, value) for value in setting.values))
            for setting in grammar.read_grid(grid, self.files.options)
        ]

    @staticmethod
    def _only(setting: Setting) -> Any:
        if len(setting.values) > 1:
            known = [*STUDY, *CELL, *GROUPS, *STRUCTURE[:5]]
            if setting.key.partition(".")[0] not in known:
                raise BadInput(f"{setting.key} is not a key. {nearest(setting.key, known)}")
            raise BadInput(
                f"{setting.key} is the same for a whole study, so it cannot be swept. "
                "Give one value, and launch once for each."
            )
        return setting.values[0] if setting.values else None

    @property
    def swept(self) -> list[str]:
        settings = itertools.chain(self.settings, *self.also)
        return list(dict.fromkeys(s.key for s in settings if is_axis([s])))

    def trees(self) -> Iterator[tuple[str, Tree]]:
        """Each cell's tree, with the words that tell it from the others."""
        for words, tree in self.unresolved():
            yield words, self.resolve(tree)

    def unresolved(self) -> Iterator[tuple[str, Tree]]:
        for block in self.blocks:
            yield from self.expanded(block, main=block is self.blocks[0])

    def expanded(self, block: Block, main: bool = True) -> Iterator[tuple[str, Tree]]:
        for words, given in combinations(block):
            yield words, self.tree(given, main)

    def tree(self, given: Sequence[tuple[Setting, object]], main: bool = True) -> Tree:
        choices = {s.key: value for s, value in given if s.key in ("game", "deck")}
        tree = self._with_its_deck(self.fixed | choices, "deck" in self.files.overridden)
        if not main:  # takes no game or deck keys from the experiment
            bare = self._with_its_deck(choices, False)
            tree |= {"game": bare.get("game"), "deck": bare["deck"]}
        return self.changed(tree, given)

    def _with_its_deck(self, choices: Mapping[str, object], has_deck: bool) -> Tree:
        """Unless a deck is chosen, the game's own takes the place of the standard one."""
        tree = self.files.compose(choices)
        if has_deck or "deck" in choices or "name" not in group_of(tree, "game"):
            return tree
        source = self.game(tree)[0]
        if (deck := load_game(source).default_deck) is None:
            return tree
        if isinstance(deck, dict):
            deck = self.files.deck_with({**default_keys(deck), "name": source.name, **deck})
        return self.files.compose({**choices, "deck": beside(Path(source.filename).parent, deck)})

    def changed(self, tree: Tree, given: Sequence[tuple[Setting, object]]) -> Tree:
        for setting, value in given:
            if setting.prefix == "~" and setting.key not in GROUPS:
                self._check_deletion(tree, setting)
            if setting.key not in GROUPS:
                apply(tree, setting, value)
        return tree

    def sets(self, key: str) -> bool:
        """Whether an override or a user's file gives this key, be it at its default."""
        typed = any(s.key == key and s.values for s in itertools.chain(self.settings, *self.also))
        return typed or key in self.files.given

    def _check_deletion(self, tree: Tree, setting: Setting) -> None:
        found: Any = self.complete(tree)
        for name in setting.key.split(".", 2):
            known = (
                {str(k).casefold(): v for k, v in found.items()} if isinstance(found, dict) else {}
            )
            if name.casefold() not in known:
                raise BadInput(f"~{setting.key} deletes nothing. {nearest(name, known)}")
            found = known[name.casefold()]
        found, wanted = self._in_files.get(setting.key, [found])[0], setting.deletes_only
        if wanted is not None and written(wanted) != written(found):
            raise BadInput(
                f"~{setting.key}={written(wanted)} deletes nothing: it is {written(found)}. "
                f"Write ~{setting.key}."
            )

    def resolve(self, tree: Tree) -> Tree:
        if "${" not in repr(without_text(tree)):
            return tree
        return self.files.resolve(tree, self.complete(tree))

    def complete(self, tree: Tree) -> Tree:
        """The tree with every key of its game and its deck."""
        deck = group_of(tree, "deck")
        whole = tree | {"deck": default_keys(deck) | deck}
        if tree.get("game"):
            source, rules = self.game(tree)
            defaults = {name: option.default for name, option in load_game(source).options.items()}
            whole["game"] = {"name": tree["game"]["name"], **defaults, **rules}
        return whole

    def game(self, tree: Tree) -> tuple[Source, dict[str, Any]]:
        rules = group_of(tree, "game")
        if "name" not in rules:
            raise BadInput("No game is named. Add game=war, or `name: war` in a game's YAML file.")
        name = str(beside(self.folder, rules.pop("name")))
        if name not in self._sources:
            self._sources[name] = game_source(name)
        for key, option in load_game(self._sources[name]).options.items():
            if isinstance(rules.get(key), Additions) and isinstance(option.default, Mapping):
                rules[key] = {**option.default, **rules[key]}
        return self._sources[name], rules

    def study(self, name: str) -> Source | None:
        """The study module of this name, if the grid has brought its source along."""
        return None

    def deck(self, tree: Tree) -> dict[str, Any]:
        keys = group_of(tree, "deck")
        if isinstance(keys.get("cards"), str):
            path = Path(beside(self.folder, keys["cards"])).expanduser()
            keys |= (
                {"database": beside(self.folder, keys["database"])} if keys.get("database") else {}
            )
            keys, lines = with_cards(keys, path)
            self.files.notices |= dict.fromkeys(lines)
        return keys

    def decks(self, tree: Tree, names: Sequence[str]) -> tuple[Tree, list[Tree]]:
        """The deck, and those of the seats. Keys that say how to read a file hold for all."""
        keys = group_of(tree, "deck")
        reading = {key: keys[key] for key in keys if key in LISTED} if names else {}
        if reading and "cards" not in keys:
            tree = tree | {"deck": {key: keys[key] for key in keys if key not in reading}}
        files = (self.files.compose({"deck": beside(self.folder, name)})["deck"] for name in names)
        own = [self.deck({"deck": one | (reading if "cards" in one else {})}) for one in files]
        return self.deck(tree), own


def combinations(block: Block) -> Iterator[tuple[str, list[tuple[Setting, Any]]]]:
    """A value for each setting, with the words that tell these from the others."""
    for steps in itertools.product(*(range(len(s[0].values) or 1) for s in block)):
        given = [
            (setting, setting.values[step] if setting.values else None)
            for settings, step in zip(block, steps, strict=True)
            for setting in settings
        ]
        yield (
            " ".join(f"{s.key}={written(value)}" for s, value in given if len(s.values) > 1),
            given,
        )


def _in_step(grids: Sequence[Sequence[Setting]], together: object) -> list[Block]:
    """`together` is a list of axes, or several such lists."""
    if not isinstance(together, list):
        raise BadInput("together is a list of axes: 'together=[game.players,game.hand]'.")
    groups = together if all(isinstance(group, list) for group in together) else [together]
    axes = [s.key for settings in grids for s in settings if len(s.values) > 1]
    for key in (key for group in groups for key in group if key not in axes):
        raise BadInput(f"together names {key}, which is no axis. {nearest(key, axes)}")
    blocks = []
    for settings in grids:
        block: dict[object, list[Setting]] = {}
        for n, setting in enumerate(settings):
            joined = (tuple(g) for g in groups if setting.key in g and len(setting.values) > 1)
            block.setdefault(next(joined, n), []).append(setting)
        for step in (step for step in block.values() if len({len(s.values) for s in step}) > 1):
            counts = ", ".join(f"{s.key} has {len(s.values)}" for s in step)
            raise BadInput(f"Axes that move together need equally many values: {counts}.")
        blocks.append(list(block.values()))
    return blocks
