"""Hydra's defaults lists choose the files, and their contents merge into one plain tree.

Hydra is given a repository of our own, and none of its global state is set. So a caller's Hydra
application is left alone, files read as people save them, and a path can stand for an option.
"""

import copy
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cardlab.pipeline.config.overrides import GROUPS, parser
from cardlab.sims.decks.files import SUFFIXES, read_deck_file
from cardlab.sims.errors import BadInput, first_line, nearest
from cardlab.sims.game import built_in_games
from cardlab.sims.textfiles import parse_yaml, read_text

CONF = Path(__file__).parents[2] / "conf"
YAML = (".yaml", ".yml")
FILES = {"experiment": YAML, "cluster": YAML, "game": (*YAML, ".py"), "deck": SUFFIXES}
Tree = dict[str, Any]
_lock = threading.Lock()


@contextmanager
def _hydra_version() -> Iterator[None]:
    with _lock:
        base = version.VersionBase.instance()
        callers = base.version_base
        version.setbase("1.3")
        try:
            yield
        finally:
            base.version_base = callers


def merge(base: Tree, new: Mapping[str, Any], depth: int = 2) -> Tree:
    """Groups merge key by key. A key's own value, such as a draw rule, is replaced whole."""
    for key, value in new.items():
        if depth > 1 and isinstance(value, Mapping) and isinstance(base.get(key), dict):
            merge(base[key], value, depth - 1)
        else:
            base[key] = dict(value) if isinstance(value, Mapping) else value
    return base


def beside(folder: Path, value: Any) -> Any:
    """A path written in a file means the file next to it, if there is one."""
    if isinstance(value, str) and value.lower().endswith((*SUFFIXES, ".py")):
        return str(folder / value) if (folder / value).exists() else value
    return value


class Files:
    """The options of each group: a user's folders first, then ours. Hydra's config source."""

    provider = "cardlab"

    def __init__(self, config_dirs: Sequence[str | Path] = ()) -> None:
        self.paths: dict[str, Path] = {"config": CONF / "config.yaml"}
        self.bodies: dict[str, Tree] = {}
        self._trees: dict[object, Tree] = {}
        for folder in (Path(folder).expanduser() for folder in config_dirs):
            if not any((folder / group).is_dir() for group in GROUPS):
                raise BadInput(
                    f"--config-dir {folder} is not a folder with any of {'/, '.join(GROUPS)}/ "
                    "in it. For a single file, write experiment=./FILE.yaml or deck=./FILE.csv."
                )
        for folder in [*(Path(folder).expanduser() for folder in config_dirs), CONF]:
            for group, suffixes in FILES.items():
                for suffix in suffixes:
                    for path in sorted((folder / group).rglob(f"*{suffix}")):
                        name = path.relative_to(folder).with_suffix("").as_posix()
                        self.paths.setdefault(name, path)
        for game in built_in_games():
            self.paths.setdefault(f"game/{game}", Path(game))

    def options(self, group: str) -> list[str]:
        found = (name.partition("/") for name in self.paths)
        return sorted(name for g, _, name in found if g == group and not name.startswith("_"))

    def option(self, group: str, given: Any) -> str | None:
        """The name by which Hydra knows a choice. A path gets a name of its own."""
        text = str(given).strip()
        if given is None and group in ("game", "experiment"):
            return None
        if f"{group}/{text}" in self.paths:
            return text
        path = Path(text).expanduser()
        if path.suffix.lower() not in FILES[group]:
            example = {"game": ".py", "deck": ".csv"}.get(group, ".yaml")
            raise BadInput(
                f"There is no {group} '{text}'. {nearest(text, self.options(group))} "
                f"A file of your own is named by its path: {group}=./FILE{example}"
            )
        if not path.is_file() and f"{group}/{path.with_suffix('')}" in self.paths:
            return str(path.with_suffix(""))
        for name, known in self.paths.items():
            if known == path and name.startswith(f"{group}/_"):
                return name.partition("/")[2]
        name = f"_file{len(self.paths)}"
        self.paths[f"{group}/{name}"] = path
        return name

    def is_group(self, config_path: str) -> bool:
        return config_path in GROUPS

    def is_config(self, config_path: str) -> bool:
        group, _, name = config_path.removesuffix(".yaml").rpartition("/")
        if group in GROUPS and name != "None":  # which is how Hydra asks about a null
            self.option(group, name)
        return config_path.removesuffix(".yaml") in self.paths

    def load_config(self, config_path: str) -> ConfigResult:
        name = config_path.removesuffix(".yaml")
        group, path = name.partition("/")[0], self.paths[name]
        body = self._read(group, path)
        defaults = body.pop("defaults", None) or []
        if not isinstance(defaults, list):
            raise BadInput(
                f"{path}: `defaults` is a list, with lines like `- override /game: war`."
            )
        entries = [self._entry(entry, path) for entry in defaults if "hydra/" not in str(entry)]
        if group == "experiment":
            chosen = [g for g in GROUPS[1:] if g in body and not isinstance(body[g], dict)]
            entries += [self._entry({g: body.pop(g)}, path) for g in chosen]
            body = {"folder": path.parent, "name": path.stem, **body}
        self.bodies[name] = body
        package = group if group in GROUPS[1:] else "_global_"
        config = OmegaConf.create({"defaults": entries})
        return ConfigResult(self.provider, str(path), config, {"package": package})

    def _entry(self, entry: Any, path: Path) -> Any:
        """In an experiment, `- game: war` can only mean `- override /game: war`."""
        if isinstance(entry, dict) and len(entry) == 1 and path != self.paths["config"]:
            ((key, value),) = entry.items()
            group = str(key).split()[-1].strip("/")
            if group in GROUPS[1:]:
                return {f"override /{group}": self.option(group, beside(path.parent, value))}
        return entry

    def _read(self, group: str, path: Path) -> Tree:
        if group == "deck":
            return read_deck_file(path)
        if group == "game" and path.suffix.lower() not in YAML:
            return {"name": str(path)}
        body = {str(key): value for key, value in parse_yaml(read_text(path), path).items()}
        if group == "experiment" and not body:
            raise BadInput(f"{path} is empty. Give it at least a game, such as `game: war`.")
        if group == "game" and "name" in body:
            body["name"] = beside(path.parent, body["name"])
        return body

    def compose(self, choices: Mapping[str, Any]) -> Tree:
        """The merged files for one choice of groups. Hydra is asked once for each such choice."""
        options = {group: self.option(group, given) for group, given in choices.items()}
        chosen = tuple(f"{group}='{option}'" for group, option in options.items() if option)
        if chosen not in self._trees:
            self._trees[chosen] = self._compose(list(chosen))
        tree = {key: copy.copy(value) for key, value in self._trees[chosen].items()}
        return tree | {"game": None} if options.get("game", "") is None else tree

    def _compose(self, chosen: list[str]) -> Tree:
        repository = ConfigRepository.__new__(ConfigRepository)
        repository.sources = [self]  # type: ignore[list-item]
        try:
            with _hydra_version():
                overrides = parser().parse_overrides(chosen)
                found = create_defaults_list(repository, "config", overrides, False, False)
        except RecursionError:
            raise BadInput("A `defaults` list includes its own file. Rename the file.") from None
        except (HydraException, OmegaConfBaseException, ValueError) as error:
            raise BadInput(
                f"A `defaults` list cannot be used: {first_line(error)}. "
                "Its lines look like `- override /game: war`."
            ) from None
        tree: Tree = {}
        for default in found.defaults:
            name = str(default.config_path).removesuffix(".yaml")
            group, body = name.partition("/")[0], self.bodies[name]
            merge(tree, {group: body} if group in GROUPS[1:] else _nested(body))
        return tree


def _nested(body: Tree) -> Tree:
    """An experiment may write `game.start: 6` as it would on the command line."""
    tree: Tree = {}
    for key, value in body.items():
        group, dot, inner = key.partition(".")
        merge(tree, {group: {inner: value}} if dot else {key: value})
    return tree


def resolve(tree: Tree) -> Tree:
    """Fill in `${...}`. A deck's cards are a user's text, and stay as they are."""
    deck = tree.get("deck", {})
    cards = {"cards": deck.pop("cards")} if "cards" in deck else {}
    if "${" in repr(tree):
        try:
            tree = OmegaConf.to_container(OmegaConf.create(tree), resolve=True)  # type: ignore[assignment]
        except OmegaConfBaseException as error:
            raise BadInput(
                f"{first_line(error)}. `${{...}}` can name only a key that the config sets."
            ) from None
    return merge(tree, {"deck": cards})
