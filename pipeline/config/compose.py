"""The files of conf/ and of users, served to Hydra, which composes them into one plain tree."""

import copy
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import hydra
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cardlab.pipeline.config.hydra_keys import SWEEP, flattened, notice_for
from cardlab.pipeline.config.hydra_state import own_hydra
from cardlab.pipeline.config.overrides import GROUPS
from cardlab.pipeline.config.settings import CONF
from cardlab.sims.decks.reading import SUFFIXES, read_deck_file
from cardlab.sims.errors import BadInput, first_line, nearest
from cardlab.sims.loading.game import built_in_games
from cardlab.sims.textfiles import parse_yaml, read_text

YAML = (".yaml", ".yml")
FILES = {"experiment": YAML, "cluster": YAML, "game": (*YAML, ".py"), "deck": SUFFIXES}
WHOLE = "\0whole "  # stands in for a value that Hydra must neither merge nor read
Tree = dict[str, Any]


def beside(folder: Path, value: object) -> Any:
    """A path written in a file means the file next to it, if there is one."""
    if isinstance(value, str) and value.lower().endswith((*SUFFIXES, ".py")):
        return str(folder / value) if (folder / value).exists() else value
    return value


class Files:
    """The options of each group: a user's folders first, then ours."""

    def __init__(self, config_dirs: Sequence[str | Path] = ()) -> None:
        self.paths: dict[str, Path] = {"config": CONF / "config.yaml"}
        self.notices: dict[str, None] = {}
        self.given: set[str] = set()  # the top-level keys that files other than config.yaml set
        self._wholes: list[Any] = []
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
            for path in sorted(p for suffix in YAML for p in folder.rglob(f"*{suffix}")):
                self.paths.setdefault(path.relative_to(folder).with_suffix("").as_posix(), path)
        self.overridden: set[str] = set()  # the groups of which some file has made the choice
        self._decks: dict[Path, Tree] = {}
        for game in built_in_games():
            self.paths.setdefault(f"game/{game}", Path(game))

    def options(self, group: str) -> list[str]:
        found = (name.partition("/") for name in self.paths)
        return sorted(name for g, _, name in found if g == group and not name.startswith("_"))

    def option(self, group: str, given: object) -> str | None:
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

    def deck_with(self, keys: Tree) -> str:
        """A name for a deck that has no file."""
        for path, known in self._decks.items():
            if known == keys:
                return path.name
        path = Path(f"_keys{len(self._decks)}")
        self.paths[f"deck/{path}"], self._decks[path] = path, keys
        return path.name

    def is_group(self, name: str) -> bool:
        return any(path.startswith(f"{name}/") for path in self.paths)

    def is_config(self, name: str) -> bool:
        group, _, option = name.rpartition("/")
        if group in GROUPS and option != "None":  # which is how Hydra asks about a null
            self.option(group, option)
        return name in self.paths

    def load(self, name: str) -> ConfigResult:
        group, path = name.partition("/")[0], self.paths[name]
        text = read_text(path) if path.suffix.lower() in YAML else ""
        body = self._read(group, path, text)
        defaults = body.pop("defaults", None) or []
        if not isinstance(defaults, list):
            raise BadInput(
                f"{path}: `defaults` is a list, with lines like `- override /game: war`."
            )
        header = re.match(r"(?:\s*#.*\n)*?\s*#\s*@package\s+(\S+)", text)
        usual = "_global_" if group in ("experiment", "config") else name.rpartition("/")[0]
        package = header[1] if header else group if group in GROUPS[1:] else usual or "_global_"
        depth = len([part for part in package.split(".") if part != "_global_"])
        if not depth:
            chosen = [g for g in GROUPS[1:] if g in body and not isinstance(body[g], dict)]
            defaults += [{g: body.pop(g)} for g in chosen]
            body = self._top_level(body)
            self.given |= set() if group == "config" else set(body)
        if group == "experiment" and not depth:
            body = {"folder": str(path.parent), "name": path.stem, **body}
        if group in ("deck", "game") and package != group and "name" in body and depth > 1:
            del body["name"]  # a file of one key's entries has no name of its own
        entries = [self._entry(entry, path, group) for entry in defaults]
        content = {"defaults": [entry for entry in entries if entry], **self._wrap(body, depth)}
        if content["defaults"] and "_self_" not in content["defaults"]:
            place = sum("override " not in str(entry) for entry in content["defaults"])
            content["defaults"].insert(place, "_self_")
        return ConfigResult("cardlab", str(path), OmegaConf.create(content), {"package": package})

    def _top_level(self, body: Tree) -> Tree:
        """Takes Hydra's keys out. A file may write `game.start: 6`, as the command line does."""
        tree: Tree = {}
        for key, value in body.items():
            group, dot, inner = key.partition(".")
            if group == "hydra":
                for name, setting in flattened(value, key):
                    if name == SWEEP:
                        tree["sweep"] = setting
                    else:
                        self.notices[notice_for(name, setting)] = None
            elif dot or isinstance(value, dict):
                tree[group] = {**(tree.get(group) or {}), **({inner: value} if dot else value)}
            else:
                tree[key] = value
        return tree

    def _wrap(self, body: Tree, depth: int) -> Tree:
        """Groups merge key by key. A key's own value, such as a draw rule, is replaced whole."""
        wrapped = {}
        for key, value in body.items():
            if isinstance(value, dict) and not depth:
                value = self._wrap(value, 1)
            elif isinstance(value, dict | list):
                self._wholes.append(value)
                value = f"{WHOLE}{len(self._wholes) - 1}"
            wrapped[str(key)] = value
        return wrapped

    def _unwrap(self, value: object) -> Any:
        if isinstance(value, str) and value.startswith(WHOLE):
            return self._wholes[int(value.removeprefix(WHOLE))]
        return {k: self._unwrap(v) for k, v in value.items()} if isinstance(value, dict) else value

    def _entry(self, entry: Any, path: Path, within: str) -> Any:
        """In an experiment, `- game: war` can only mean `- override /game: war`."""
        single = isinstance(entry, dict) and len(entry) == 1
        key, value = next(iter(entry.items())) if single else (entry, None)
        group = (str(key).split() or [""])[-1].strip("/")
        if group.startswith("hydra/"):
            self.notices[notice_for(group, value)] = None
            return None
        if single and group in GROUPS[1:] and within != "config":
            self.overridden.add(group)
            return {f"override /{group}": self.option(group, beside(path.parent, value))}
        return entry

    def _read(self, group: str, path: Path, text: str) -> Tree:
        if group == "deck":
            return dict(self._decks[path]) if path in self._decks else read_deck_file(path)
        if group == "game" and path.suffix.lower() not in YAML:
            return {"name": str(path)}
        body = {str(key): value for key, value in parse_yaml(text, path).items()}
        if group == "experiment" and not body:
            raise BadInput(f"{path} is empty. Give it at least a game, such as `game: war`.")
        if group == "game" and "name" in body:
            body["name"] = beside(path.parent, body["name"])
        return body

    def keys_of(self, group: str, name: str) -> Tree:
        """Those of one option. Hydra is asked only if its file leans on another."""
        path = self.paths[f"{group}/{name}"]
        text = read_text(path) if path.suffix.lower() in YAML else ""
        body = self._read(group, path, text)
        match body.pop("defaults", None):
            case _ if group == "experiment":
                return body
            case None if "@package" not in text:
                return body
            case [str(first), "_self_"] if first != name and path.is_relative_to(CONF):
                return self.keys_of(group, first) | body
        return dict(self.compose({group: name})[group])

    def compose(self, choices: Mapping[str, object]) -> Tree:
        """The merged files for one choice of groups. Hydra is asked once for each such choice."""
        options = {g: self.option(g, v) if g in GROUPS else v for g, v in choices.items()}
        chosen = tuple(f"{group}='{option}'" for group, option in options.items() if option)
        if chosen not in self._trees:
            self._trees[chosen] = self._compose(list(chosen))
        tree = {key: copy.copy(value) for key, value in self._trees[chosen].items()}
        return tree | {"game": None} if options.get("game", "") is None else tree

    def _compose(self, chosen: list[str]) -> Tree:
        try:
            with own_hydra(self):
                return dict(self._unwrap(OmegaConf.to_container(hydra.compose("config", chosen))))
        except RecursionError:
            raise BadInput("A `defaults` list includes its own file. Rename the file.") from None
        except (HydraException, OmegaConfBaseException, ValueError) as error:
            raise BadInput(
                f"The config cannot be composed: {first_line(error)}. "
                "A line of `defaults` looks like `- override /game: war`."
            ) from None

    def resolve(self, tree: Tree, complete: Tree) -> Tree:
        """Fill in `${...}` from the complete tree, which has the game's and the deck's defaults."""
        try:
            with own_hydra(self):
                config = OmegaConf.create(without_text(complete))
                found: Any = OmegaConf.to_container(config, resolve=True)
        except (OmegaConfBaseException, RecursionError) as error:
            raise BadInput(
                f"{first_line(error)}. `${{...}}` can name a key that `--cfg job` shows."
            ) from None
        return dict(_resolved(tree, found))


def without_text(tree: Tree) -> Tree:
    """A deck's cards are a user's text, and a grid's values are resolved cell by cell."""
    kept = {k: v for k, v in tree.items() if k not in ("grid", "also", "sweep")}
    deck = {k: v for k, v in (tree.get("deck") or {}).items() if (k, type(v)) != ("cards", list)}
    return dict(_plain(kept | {"deck": deck}))


def _plain(value: object) -> Any:
    return {k: _plain(v) for k, v in value.items()} if isinstance(value, dict) else value


def _resolved(given: Any, found: Any) -> Any:
    """What was given, in its own shape and types, with the values that were found."""
    if not isinstance(given, dict):
        return found
    return type(given)({k: _resolved(v, found[k]) if k in found else v for k, v in given.items()})
