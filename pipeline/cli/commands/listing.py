"""`list`: all that can be named in an override, read from the schemas themselves."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from cardlab.pipeline.cli.commands import Output
from cardlab.pipeline.config.compose import Files
from cardlab.pipeline.config.overrides import written
from cardlab.pipeline.config.settings import CELL, CLUSTERS, PRECISION, STUDY
from cardlab.pipeline.reports.text import table
from cardlab.sims.decks.build import COMMON, TYPES, deck_keys, size_of
from cardlab.sims.errors import BadInput
from cardlab.sims.kit.options import Option
from cardlab.sims.loading.game import declared_by
from cardlab.sims.textfiles import read_text


def _keys(prefix: str, schema: Mapping[str, Option], given: Mapping[str, object]) -> dict[str, Any]:
    return {
        prefix + key: {
            "default": given.get(key, o.default),
            "allowed": o.allowed(),
            "about": o.about,
        }
        for key, o in schema.items()
    }


def _comment(files: Files, name: str) -> str:
    path = files.paths[name]
    lines = read_text(path).splitlines() if path.suffix in (".yaml", ".yml") else []
    comments = [
        line[1:].strip() for line in lines if line.startswith("#") and "@package" not in line
    ]
    return comments[0] if comments else ""


def _entry(files: Files, group: str, name: str) -> dict[str, Any]:
    given = files.keys_of(group, name)
    if group == "game":
        about, options, outcomes = declared_by(str(given.get("name")))
        return {"about": about, "keys": _keys("game.", options, given), "outcomes": outcomes}
    about = _comment(files, f"{group}/{name}")
    if group == "deck":
        deck = deck_keys(given)
        schema = {key: option for key, option in TYPES[deck["type"]].items() if key != "cards"}
        return {"about": about or f"{size_of(deck)} cards", "keys": _keys("deck.", schema, deck)}
    if group == "cluster":
        schema = CLUSTERS.get(str(given.get("kind")), CLUSTERS["local"])
        return {"about": about, "keys": _keys("cluster.", schema, given)}
    return {"about": about, "keys": {}}


def _print_keys(keys: Mapping[str, Any], indent: str) -> None:
    rows = [
        [
            f"{key}={written(k['default'])}",
            f"{k['about']}: {k['allowed']}" if k["about"] else k["allowed"],
        ]
        for key, k in keys.items()
    ]
    for line in table(["", ""], rows)[1:]:
        print(indent + line)


def do_list(args: Namespace, output: Output) -> None:
    files = Files(args.config_dir)
    found: dict[str, dict[str, Any]] = {}
    for group in ("game", "deck", "experiment", "cluster"):
        for name in files.options(group):
            try:
                entry = _entry(files, group, name)
            except BadInput as error:
                entry = {"about": f"cannot be read: {error}", "keys": {}}
            found.setdefault(f"{group}s", {})[name] = entry
    any_deck = {key: COMMON[key] for key in ("relation", "relations")}
    keys = (
        _keys("", CELL | STUDY, {})
        | _keys("precision.", PRECISION, {})
        | _keys("deck.", any_deck, {})
    )
    keys["fits"] = {
        "default": None,
        "allowed": "formulas",
        "about": "regressions; by default the game's",
    }
    output.json(found | {"keys": keys})
    if output.as_json:
        return
    for title, entries in found.items():
        print(title.capitalize())
        explained = set()
        for name, entry in entries.items():
            print(f"  {title[:-1]}={name}: {entry['about']}")
            if title == "decks" and tuple(entry["keys"]) in explained:
                print(
                    "     ", *(f"{key}={written(k['default'])}" for key, k in entry["keys"].items())
                )
            else:
                _print_keys(entry["keys"], " " * 6)
            explained.add(tuple(entry["keys"]))
            if "outcomes" in entry:
                print("      outcomes:", ", ".join(entry["outcomes"]))
        print()
    print("Other keys")
    _print_keys(keys, "  ")
