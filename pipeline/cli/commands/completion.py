"""Tab completion, by Hydra's own flag: `eval "$(cardlab -sc install=bash)"`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from cardlab.pipeline.cli.commands.composed_config import composed
from cardlab.pipeline.config.compose import Files
from cardlab.pipeline.config.grid import Grid
from cardlab.pipeline.config.overrides import GROUPS
from cardlab.pipeline.config.settings import CELL, STUDY
from cardlab.sims.errors import BadInput, CardlabError, nearest
from cardlab.sims.kit.options import Choice, Flag
from cardlab.sims.loading.game import load_game

# Bash splits a word at `=`, so it is given only what follows that.
_BASH = """_cardlab() {
  local line=${COMP_LINE:0:COMP_POINT} IFS=$'\\n'
  COMPREPLY=($(COMP_LINE=$line cardlab -sc query=bash))
  if [[ ${line##* } == *=* ]]; then COMPREPLY=("${COMPREPLY[@]#*=}"); fi
  if [[ ${COMPREPLY[0]} == *[=.] ]]; then compopt -o nospace 2>/dev/null; fi
}
complete -o default -F _cardlab cardlab"""
SCRIPTS = {
    "install=bash": _BASH,
    "install=zsh": f"autoload -U +X bashcompinit && bashcompinit\n{_BASH}",
    "install=fish": "complete -c cardlab -a '(COMP_LINE=(commandline -cp) cardlab -sc query=fish)'",
    "uninstall=bash": "complete -r cardlab",
    "uninstall=zsh": "compdef -d cardlab",
    "uninstall=fish": "complete -e -c cardlab",
}


def do_completion(request: str, flags: Mapping[str, Sequence[str]]) -> None:
    """`flags` has each command's."""
    if request.startswith("query="):
        print(*completions(os.environ.get("COMP_LINE", ""), flags), sep="\n")
    elif request in SCRIPTS:
        print(SCRIPTS[request])
    else:
        raise BadInput(f"--shell-completion cannot do '{request}'. {nearest(request, SCRIPTS)}")


def completions(line: str, flags: Mapping[str, Sequence[str]]) -> list[str]:
    *before, word = [*line.split(), *([""] if line.endswith(" ") else [])][1:] or [""]
    offers: list[str] = []
    if not before or word.startswith("-"):
        offers += flags.get(before[0], []) if before else flags
    elif "--config-dir" in flags.get(before[0], []):
        with suppress(CardlabError):  # what is typed so far may be wrong
            offers.extend(_overrides([text.strip("'\"") for text in before[1:]], word))
    return sorted(offer for offer in set(offers) if offer.startswith(word))


def _overrides(before: Sequence[str], word: str) -> Iterator[str]:
    folders = [b for a, b in zip(before, before[1:], strict=False) if a in ("-cd", "--config-dir")]
    key, equals, value = word.partition("=")
    start = word.removesuffix(value.rpartition(",")[2])
    if equals and key in GROUPS:
        yield from (start + name for name in Files(folders).options(key))
        return
    grid = Grid([text for text in before if "=" in text and text[0] != "-"], folders)
    config = composed(grid, resolved=False)
    if equals:
        rules = load_game(grid.game(config)[0]).options if config["game"] else {}
        option = ({f"game.{name}": o for name, o in rules.items()} | CELL | STUDY).get(key)
        words: Any = ("true", "false") if isinstance(option, Flag) else ()
        yield from (start + one for one in (option.words if isinstance(option, Choice) else words))
        return
    yield from (f"{group}=" for group in GROUPS)
    for name, inner in config.items():
        if name in ("game", "deck", "cluster", "precision"):
            yield from [f"{name}.{k}=" for k in inner or ()] if "." in word else [f"{name}."]
        elif name not in ("grid", "also"):
            yield f"{name}="
