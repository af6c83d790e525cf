"""Formats 1 to 3 said what a cell was for only in its label. This reads it from there."""

import shlex
from collections.abc import Mapping
from typing import Any


def _purpose(study: str | None, cell: Mapping[str, object]) -> dict[str, object]:
    label = str(cell["label"])
    if study == "matchups":
        subject, _, rival = label.partition(" v ")
        return {"subject": subject, "rival": rival}
    if study == "playtest" and " | " in label:
        return {"change": label.partition(" | ")[0]}
    if study == "playtest":
        shuns = "/-" in str(cell.get("guest"))
        return {
            "subject": (label.rpartition("without ")[0] if shuns else label).rpartition(": ")[0]
        }
    if study == "tune":
        return {"subject": label.rpartition(": ")[0] if cell.get("guest") else label}
    if label.endswith(": honest"):
        return {"subject": label.removesuffix(": honest"), "is_companion": True}
    return {}


def _asked_of_playtest(command: str) -> dict[str, object]:
    words = [word for word in shlex.split(command)[2:] if word not in ("playtest=1", "study=null")]
    efforts = [float(word.partition("=")[2]) for word in words if word.startswith("playtest=")]
    return {"overrides": words, "config_dirs": [], "effort": max(efforts, default=1)}


def with_purposes(config: Mapping[str, Any]) -> dict[str, Any]:
    """A stored config, as format 4 would have it. One that is incomplete is left to its reader."""
    try:
        if config["format"] >= 4:
            return dict(config)
        study = config["study"] and config["study"]["name"]
        cells = [{**cell, "purpose": _purpose(study, cell)} for cell in config["cells"]]
        search = {"search": _asked_of_playtest(config["command"])} if study == "playtest" else {}
        return {**config, "cells": cells, **search}
    except (KeyError, TypeError, ValueError):
        return dict(config)
